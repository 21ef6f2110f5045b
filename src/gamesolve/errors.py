"""The errors that gamesolve raises. Exceptions from a game's own rules pass through unchanged."""

from collections.abc import Iterable
from typing import Any

__all__ = [
    "CacheError",
    "CompileError",
    "CycleError",
    "GameSolveError",
    "InputError",
    "LimitError",
    "RulesError",
]


class GameSolveError(Exception):
    """The base of every error below."""


class InputError(GameSolveError, ValueError):
    """A state, a move, an option or some text is not what was expected."""


class RulesError(GameSolveError):
    """A game breaks the contract of `Game` or `ChanceGame`."""


class CycleError(RulesError):
    """The search met a repeating position. The last state of `cycle` leads back to the first.

    `tabulate` solves such games, and `Bot` plays them.
    """

    def __init__(self, message: str, *, cycle: Iterable[Any] = ()) -> None:
        super().__init__(message)
        self.cycle: tuple[Any, ...] = tuple(cycle)


class LimitError(GameSolveError):
    """A limit was reached.

    The value of the state asked about is proven to lie between `lower` and `upper`, and `move` is
    proven to be worth at least `lower`. Each is `None` where nothing is known.
    """

    def __init__(
        self, message: str, *, lower: int | None = None, upper: int | None = None, move: Any = None
    ) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper
        self.move = move


class CacheError(GameSolveError):
    """A cache file is damaged or not ours, or a cache cannot store these rules or this key."""


class CompileError(GameSolveError):
    """The compiled engine cannot run this game."""
