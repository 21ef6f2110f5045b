"""The compiled exploration, retrograde analysis and sorting of a whole game."""
