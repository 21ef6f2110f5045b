"""Slow, plain checks for a game or a cache of your own."""

from gamesolve.testing._reference import count_states, reference_value

__all__ = ["count_states", "reference_value"]
