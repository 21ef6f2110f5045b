"""Slow, plain checks for a game or a cache of your own."""

from gamesolve.testing._check_cache import check_cache
from gamesolve.testing._check_game import Coverage, check_game
from gamesolve.testing._reference import count_states, reference_value

__all__ = ["Coverage", "check_cache", "check_game", "count_states", "reference_value"]
