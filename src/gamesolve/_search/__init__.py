"""The solver's queries, and the search behind them on both engines."""
