"""Files of Connect Four positions, as moves or as boards."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase
from typing import Any

from gamesolve import InputError
from gamesolve._cli.lines import blamed_on
from gamesolve._cli.move_lines import MoveLines, filled_cells, is_plain_header
from gamesolve._cli.tables import Header, find_heading, header_on
from gamesolve._core.text import brief
from gamesolve.games.connect_four import ConnectFour, Position

_EMPTY_BOARD = "-"
_UCI_MARKS = {"x": "X", "o": "O", "b": "."}
_ROWS = re.compile(r"\s*([.XO]+(?:/[.XO]+)+)(?:\s+-?[0-9]+)?")  # A board as an answer gives it.

_Entry = tuple[str, Position]
"""A position as the answer repeats it, and its state."""


def read_positions(game: ConnectFour, lines: Iterable[str]) -> Iterator[_Entry]:
    """Each position as soon as its line has been read. An `InputError` gives the line's number."""
    squares = [f"{column}{row + 1}" for column in ascii_lowercase[: game.width] for row in range(game.height)]

    def heading_on(text: str, line: int) -> Header | int | None:
        """A table's header, or the number of a line above which there can only be a title."""
        content = _content(text)
        if is_plain_header(content) or _is_json(content) or _is_uci(content) or _ROWS.fullmatch(content):
            return line
        return header_on(text, line, ["moves"]) or header_on(text, line, squares)

    heading, lines = find_heading(lines, heading_on, is_data=lambda _: False)  # Moves have no letters.
    if isinstance(heading, Header):
        for number, cells in heading.rows(lines):
            with blamed_on(number):
                entry = _from_uci(game, cells) if heading.wanted is squares else _from_moves(game, cells[0])
            yield entry
    else:
        yield from _read_lines(game, lines, first=heading or 1)


def _read_lines(game: ConnectFour, lines: Iterable[str], first: int) -> Iterator[_Entry]:
    move_lines = MoveLines(max_score=game.width * game.height // 2)
    for number, line in enumerate(lines, 1):
        text = _content(line) if number >= first else ""
        with blamed_on(number):
            if _is_json(text):
                entry = _from_json(game, line)
            elif _is_uci(text):
                entry = _from_uci(game, list(filled_cells(text).values()))
            elif rows := _ROWS.fullmatch(text):
                entry = _from_grid(game, rows[1].split("/"))
            elif len(filled_cells(text)) >= max(game.width * game.height, 4):  # Moves have up to 3 cells.
                raise InputError(
                    f"{brief(text)} could be a board by rows or by columns; write its cells as x, o and b, "
                    'column by column from the bottom, or as JSON with a "board"'
                )
            elif (moves := move_lines.moves_on(text)) is not None:
                entry = _from_moves(game, moves)
            else:
                continue
        yield entry


def _content(line: str) -> str:
    return unicodedata.normalize("NFKC", line.partition("#")[0]).rstrip()


def _from_moves(game: ConnectFour, moves: str) -> _Entry:
    moves = "".join(moves.replace(",", "").split()).strip("'")
    if re.fullmatch(r"[0-9]{1,15}\.0+", moves):  # A column of floats. A longer one may have been rounded.
        moves = moves.partition(".")[0]
    if not moves:
        raise InputError("the row has nothing in the column of moves; the empty board is -")
    return moves, game.start() if moves == _EMPTY_BOARD else game.parse(moves)


def _from_grid(game: ConnectFour, rows: Iterable[Iterable[Any]]) -> _Entry:
    state = game.from_grid(rows)
    return "/".join(game.show(state).replace(" ", "").split("\n")[: game.height]), state


def _is_uci(text: str) -> bool:
    return sum(cell.lower() in _UCI_MARKS for cell in filled_cells(text).values()) > 2


def _from_uci(game: ConnectFour, row: Sequence[str]) -> _Entry:
    """A row of the UCI data set has the cells side by side, column by column from the bottom."""
    size, marks = game.width * game.height, (_UCI_MARKS.get(cell.lower(), " ") for cell in row)
    board = max("".join(marks).split(), key=len, default="")
    if len(board) != size:
        raise InputError(f"the board has {len(board)} cells of x, o or b in a row; expected {size}")
    rows = [board[row :: game.height] for row in reversed(range(game.height))]
    try:
        return _from_grid(game, rows)
    except InputError as error:
        raise InputError(f"{error} (read by columns from the bottom, this is {'/'.join(rows)})") from None


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def _from_json(game: ConnectFour, line: str) -> _Entry:
    """An object with a "board", row by row from the top, or with "moves"; or such a board alone."""
    try:
        value, end = json.JSONDecoder(parse_float=_whole_if_it_is).raw_decode(line := line.strip())
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{brief(line)} is not JSON ({error}); expected one whole object on each line"
        ) from None
    if _content(line[end:]).strip(", "):
        raise InputError(f"{brief(line[end:])} follows the JSON; expected one object on each line")
    fields: dict[str, Any] = value if isinstance(value, dict) else {"board": value}
    rows = board = fields.get("board")
    if board is None and type(fields.get("moves")) in (str, int):
        return _from_moves(game, str(fields["moves"]) or _EMPTY_BOARD)
    if board is None:  # Programs that list the moves count columns from 0 as often as from 1.
        raise InputError(f'expected a "board", or "moves" as text such as "4455", in {brief(line)}')
    if isinstance(board, list) and any(isinstance(each, dict) for each in board):
        raise InputError(f"{brief(line)} is a list of objects; expected one object on each line")
    size = game.width * game.height
    if isinstance(board, list | str) and len(board) == size:
        rows = [board[start : start + game.width] for start in range(0, size, game.width)]
    elif not (isinstance(board, list) and all(isinstance(row, list | str) for row in board)):
        found = f"{len(board)} cells" if isinstance(board, list | str) else brief(board)
        raise InputError(f'expected a "board" of {size} numbers, row by row from the top, not {found}')
    return _from_grid(game, rows or ())


def _whole_if_it_is(text: str) -> int | str:
    whole, _, fraction = text.partition(".")
    return int(whole) if set(fraction) == {"0"} else text
