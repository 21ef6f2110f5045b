"""Reads a recorded game, whose moves may be in any form that the game's `replay` takes, or as they print."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any

from gamesolve._core.checks import is_iterable
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve.errors import InputError


def own_moves(rules: Rules, state: Any, record: Iterable[Any]) -> list[Any]:
    """The game's own object for each move. `InputError` names the first illegal one."""
    if not is_iterable(record):
        raise InputError(f"moves is {brief(record)}; expected an iterable of moves")
    # A bundled game whose records are not one entry to a move hands over the reader that its `replay` uses.
    if (moves_in := getattr(rules.game.replay, "_moves_in", None)) is not None:
        return list(moves_in(rules.game, state, record))
    written: list[Any] = []  # The record so far, in a form that `replay` takes.
    moves: list[Any] = []
    start = state
    for entry in _entries(rules, state, record) if isinstance(record, str) else record:
        meant, is_replayed = _meant_by(rules, state, entry)
        if not meant:
            # Replaying from the start makes the error count the moves as the record does.
            rules.game.replay(start, [*written, entry])
        if len(meant) != 1:
            named = f"move {len(moves) + 1}, {brief(entry)},"
            raise InputError(
                f"{named} could be any of {brief(meant)}; write it as one of them"
                if meant
                else f"replay takes {named} but moves gives none like it"
            )
        moves += meant
        written += [entry] if is_replayed else meant
        state = rules.guarded(state).play(state, meant[0])
    return moves


def _entries(rules: Rules, state: Any, text: str) -> Sequence[str]:
    """The words of a text, or its characters where each is a move, as in "4455"."""
    legal, words = rules.legal_moves(state), text.replace(",", " ").split()
    if text[:1] in legal:
        with contextlib.suppress(InputError):
            rules.game.replay(state, text)
            return text
    if len(words) == 1 and all(len(str(move)) == 1 for move in legal) and words[0][0] in map(str, legal):
        return words[0]
    return words


def _meant_by(rules: Rules, state: Any, entry: Any) -> tuple[list[Any], bool]:
    """The legal moves that an entry may stand for, and whether `replay` takes it as it is."""
    legal = rules.legal_moves(state)
    if equal := [move for move in legal if move == entry]:
        return equal[:1], True
    try:
        after = rules.frozen(rules.game.replay(state, [entry]))
    except InputError:
        return [move for move in legal if str(move) == entry], False
    leading_there = [move for move in legal if rules.frozen(rules.play(state, move)) == after]
    leading_there = [move for move in leading_there if str(move) == entry] or leading_there
    # Moves to one state are as good as each other, unless they differ in the reward or in who moves next.
    effects = {rules.guarded(state).step(state, move)[1:] for move in leading_there}
    return leading_there if len(effects) > 1 else leading_there[:1], True
