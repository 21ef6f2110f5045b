"""`Game.replay` for games in which a position may have too many moves to list."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from gamesolve import Game, InputError
from gamesolve._core.text import brief

_State = TypeVar("_State")
_Move = TypeVar("_Move")


def replay_by_test(
    game: Game[_State, _Move],
    state: _State,
    moves: Iterable[Any],
    is_legal: Callable[[_State, object], bool],
    move_type: Callable[..., _Move],
) -> _State:
    """Play the moves that pass `is_legal`. A plain tuple is played as a `move_type`."""
    game.validate(state)
    for number, move in enumerate(moves, 1):
        if not is_legal(state, move):
            raise InputError(f"move {number}, {brief(move)}, is not legal in {brief(state)}")
        state = game.play(state, move_type(*move))
    return state
