"""The expected values of a game with chance."""
