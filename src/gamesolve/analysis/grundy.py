"""Sprague-Grundy values."""

from gamesolve._core.checks import not_impartial
from gamesolve._core.meter import Meter
from gamesolve._core.rules import rules_of
from gamesolve._identity.keying import run_from
from gamesolve._search.nim_values import NimValues
from gamesolve.game import ImpartialGame, Move, State

__all__ = ["grundy"]

_MEMORY_BYTES = 2**31


def grundy(game: ImpartialGame[State, Move], state: State) -> int:
    """The Sprague-Grundy value: the size of the Nim heap that plays like this state. 0 is a loss."""
    rules = rules_of(game)
    if not rules.impartial:
        raise not_impartial(game)
    return run_from(rules, state, lambda keyed: NimValues(keyed, Meter(), _MEMORY_BYTES).of(state))
