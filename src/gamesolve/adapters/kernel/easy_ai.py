"""The rules of `EasyAI` on the bare `TwoPlayerGame`, which call its methods in the order that easyAI does."""

import copy
from typing import Any, NamedTuple

from gamesolve._compiler import may_assign, may_change, may_share
from gamesolve._runtime.kernel.intrinsics import fail


class _Listed(NamedTuple):
    """A move that is a list, in a form that has a hash for the ordering of moves."""

    items: tuple[Any, ...]


def moves(game: Any, theirs: Any) -> Any:
    found: list[Any] = []
    for move in _possible_moves(theirs):
        kept = _Listed(tuple(move)) if type(move) is list and not may_share(move, theirs) else move
        if kept not in found:
            found.append(kept)
    return found


def _possible_moves(theirs: Any) -> list[Any]:
    found: list[Any] = []
    if not theirs.is_over():
        found.extend(theirs.possible_moves())
        if not found:
            fail("possible_moves gives nothing, but is_over is false")
    return found


def play(game: Any, theirs: Any, move: Any) -> Any:
    after = _after(theirs, move)
    # These methods may write for the next. They are called again for the moves, and must then say the same.
    if may_change(_possible_moves, after) and _possible_moves(after) != _possible_moves(after):
        fail("possible_moves or is_over gives another answer when it is asked again")
    return after


def _after(theirs: Any, move: Any) -> Any:
    after, their_move = copy.deepcopy((theirs, move))
    after.make_move(list(their_move.items) if type(their_move) is _Listed else their_move)
    after.switch_player()
    return after


def _all_but_the_switch(theirs: Any, move: Any) -> None:
    after, their_move = copy.deepcopy((theirs, move))
    after.make_move(list(their_move.items) if type(their_move) is _Listed else their_move)
    _possible_moves(after)


def plays_again(game: Any, theirs: Any, move: Any) -> Any:
    return play(game, theirs, move).current_player == theirs.current_player


def plays_again_in_turns(game: Any, theirs: Any, move: Any) -> Any:
    """As `plays_again`, for a game that has easyAI's own `switch_player`, which always changes the player."""
    return (
        plays_again(game, theirs, move)
        if may_assign("current_player", _all_but_the_switch, theirs, move)
        else False
    )


def final_score(game: Any, theirs: Any) -> int:
    ended = copy.deepcopy(theirs)
    ended.is_over()
    score = ended.scoring()
    if int(score) != score:
        fail("scoring gives a fraction")
    return int(score)


def key(game: Any, theirs: Any) -> Any:
    return game._key(theirs)
