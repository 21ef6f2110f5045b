"""Strategies: building one from a solver or a table, checking it against the rules, and its file."""
