"""Reads a recorded game, whose moves may be in any form that the game's `replay` takes."""

from collections.abc import Iterable
from typing import Any

from gamesolve._core.checks import is_iterable
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve.errors import InputError


def own_moves(rules: Rules, state: Any, record: Iterable[Any]) -> list[Any]:
    """The game's own object for each move. `InputError` names the first illegal one."""
    if not is_iterable(record):
        raise InputError(f"moves is {brief(record)}; expected an iterable of moves")
    if isinstance(record, str) and record[:1] not in rules.legal_moves(state):
        record = record.replace(",", " ").split()
    written: list[Any] = []
    moves, start = [], state
    for entry in record:
        written.append(entry)
        legal = rules.legal_moves(state)
        move = next((known for known in legal if known == entry), None)
        if move is None:
            # Replaying from the start makes the error count the moves as the record does.
            after = rules.frozen(rules.game.replay(start, written))
            move = next((known for known in legal if rules.frozen(rules.play(state, known)) == after), None)
        if move is None:
            raise InputError(
                f"replay takes move {len(written)}, {brief(entry)}, but moves gives none like it"
            )
        moves.append(move)
        state = rules.guarded(state).play(state, move)
    return moves
