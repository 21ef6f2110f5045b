"""`Game.replay` for games whose moves are too many to list, or have more than one spelling."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, TypeVar

from gamesolve import Game, InputError
from gamesolve.games._text import quoted

_State = TypeVar("_State")
_Move = TypeVar("_Move")

_MOVES_NAMED = 13


def replay_by(
    read: Callable[[_State, Any], _Move | None],
    game: Game[_State, _Move],
    state: _State,
    record: Iterable[Any],
    spell: Callable[[object], str] = quoted,
) -> _State:
    """Play a record. `read` gives the legal move that an entry stands for, or `None`."""
    game.validate(state)
    for number, entry in enumerate(record, 1):
        move = read(state, entry)
        if move is None:
            raise illegal_move(game, state, number, entry, spell)
        state = game.play(state, move)
    return state


def illegal_move(
    game: Game[_State, Any], state: _State, number: int, entry: Any, spell: Callable[[object], str] = quoted
) -> InputError:
    """The error for a record whose entry of this number cannot be played in the state."""
    legal = [spell(each) for each in islice(game.moves(state), _MOVES_NAMED + 1)]
    legal[_MOVES_NAMED:] = ["..."] if legal[_MOVES_NAMED:] else []
    advice = f"the legal moves are {', '.join(legal)}" if legal else "the game is over"
    return InputError(f"move {number}, {spell(entry)}, is not legal; {advice}:\n{game.show(state)}")
