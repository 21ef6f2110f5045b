"""Othello as other programs write it: transcripts of moves, and boards of one line."""

import re
from collections.abc import Iterable
from typing import Any

from gamesolve import Game, InputError
from gamesolve.games._replay import illegal_move
from gamesolve.games._text import quoted

PASS = "pass"

_PASSES = (PASS, "pa", "ps")
# Each match is a move's number, which is dropped, or else a move or whatever stands in its place.
_WORD = re.compile(r"[0-9]{1,2}\.|(pass|pa|ps|[a-z][0-9]|[^\s,\ufeff]+)", re.IGNORECASE)
_BOARD = re.compile(r"[\s\ufeff]*([-.*xo][^;0-9]*)(?:;(.*))?", re.IGNORECASE | re.DOTALL)
_TURNS = {"X": 0, "O": 1}


def moves_in(game: Game[Any, str], state: Any, record: Iterable[Any]) -> list[str]:
    """The moves of a transcript or of a list, with the forced passes that it leaves out before a move."""
    game.validate(state)
    entries = filter(None, _WORD.findall(record)) if isinstance(record, str) else record
    moves = []
    for number, entry in enumerate(entries, 1):
        legal, move = list(game.moves(state)), entry
        if isinstance(entry, str) and entry not in legal:
            move = PASS if entry.lower() in _PASSES else entry.lower()
        if legal == [PASS] and move != PASS:
            moves.append(PASS)
            state = game.play(state, PASS)
            legal = list(game.moves(state))
        if move not in legal:
            raise illegal_move(game, state, number, entry)
        moves.append(legal[legal.index(move)])
        state = game.play(state, moves[-1])
    return moves


def board_in(text: str, rows: int, columns: int) -> tuple[list[str], int] | None:
    """The rows and the turn of a board in OBF, or `None` if the text is not a board."""
    match = _BOARD.fullmatch(text)
    if match is None:
        return None
    if len((match[2] or "").rstrip().splitlines()) > 1:
        raise InputError(f"{quoted(text)} goes on for several lines; parse one position at a time")
    marks, size = "".join(match[1].split()).upper().replace("*", "X"), rows * columns
    if len(marks) != size + 1 or marks[-1] not in _TURNS:
        raise InputError(
            f"{quoted(text)} has {len(marks)} marks, the last of them {marks[-1]!r}; expected {size} squares "
            "and then the side to move, X or O"
        )
    return [marks[start : start + columns] for start in range(0, size, columns)], _TURNS[marks[-1]]


def without_labels(lines: list[Any], columns: int) -> tuple[list[Any], int | None]:
    """A board's rows without the letters and numbers that `show` prints, and the turn if it is given."""
    words = [line.upper().split() if isinstance(line, str) else [] for line in lines]
    turn = _TURNS.get(words[-1][0]) if words and words[-1][1:] == ["TO", "MOVE"] else None
    if turn is not None:
        lines = lines[:-1]
    if words and "".join(words[0]) == "ABCDEFGH"[:columns]:
        lines = [
            line.strip().removeprefix(str(number)) if isinstance(line, str) else line
            for number, line in enumerate(lines[1:], 1)
        ]
    return lines, turn
