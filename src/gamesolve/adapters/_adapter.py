"""What the adapters share: a state that holds the other library's position, and whose turn it is."""

from abc import abstractmethod
from collections.abc import Callable, Hashable
from typing import Any, Self, TypeVar

import attrs

from gamesolve import Game, InputError
from gamesolve._core.text import brief
from gamesolve.adapters._outside import Outside

_Position = TypeVar("_Position", bound="Wrapped")
_Move = TypeVar("_Move")


@attrs.frozen
class Wrapped:
    """A private copy of the other library's position. Nothing changes it once it is here."""

    contents: Hashable
    """The position's default key. Only this is compared, so that `check_game` can test a user's key."""
    theirs: Any = attrs.field(eq=False)
    turn: int = attrs.field(eq=False)
    pending: dict[Any, Any] = attrs.field(eq=False, factory=dict, kw_only=True)
    """The next state for a move, from when `plays_again` makes it until `play` asks for it."""
    outside: Outside = attrs.field(eq=False, factory=Outside, kw_only=True)

    def __deepcopy__(self, memo: object) -> Self:
        return self


# It sets no `version`, which would stand for the wrapped game's code too.
class Adapter(Game[_Position, _Move]):
    def __init__(self, key: Callable[[Any], Hashable] | None) -> None:
        if key is not None and not callable(key):
            raise InputError(f"key is {brief(key)}; expected a function that takes a position")
        self._key = key

    @abstractmethod
    def _after(self, state: _Position, move: _Move) -> _Position:
        """The position after a move, which is made in a copy."""

    def play(self, state: _Position, move: _Move) -> _Position:
        child: _Position | None = state.pending.pop(move, None)
        return self._after(state, move) if child is None else child

    def plays_again(self, state: _Position, move: _Move) -> bool:
        """Whether the mover moves again. Finding out makes the move, so the result is kept for `play`."""
        child = state.pending[move] = self._after(state, move)
        return child.turn == state.turn


def whole_number(score: Any, source: str, state: Wrapped) -> int:
    """A score as an int. Both libraries score in floats, which often hold integers."""
    try:
        if int(score) == score:
            return int(score)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(
        f"{source} is {brief(score)} in {brief(state)}; expected a whole number, since fractional scores "
        "cannot be solved exactly"
    )
