"""Lines of Connect Four moves, each perhaps with a score, typed by hand or in a table's columns."""

import re

from gamesolve import InputError
from gamesolve._core.text import brief

_QUOTES = "\"'\u2018\u2019\u201c\u201d"
_CELL_BORDER = re.compile(r"[,;\t]")
# Spaces part cells too, and then only quotes can show an empty one.
_CELL = re.compile(rf"(?<!\S)[{_QUOTES}]\s*[{_QUOTES}](?!\S)|([^\s{_QUOTES}\u200b]+)")
_SCORE = re.compile(r"[-+\u2212]?([0-9]{1,9})")
_HEADERS = (["moves"], ["moves", "score"], ["score", "moves"])


class MoveLines:
    """Reads lines of moves, and learns their columns, since a score such as 12 reads as moves too."""

    def __init__(self, max_score: int) -> None:
        self._max_score = max_score
        self._header: dict[str, int] = {}
        self._borders = 0  # Between the header's cells.
        self._leftmost: int | None = None  # The first column in which moves have stood.
        self._indent: int | None = None  # That of the last line with nothing but spaces before its score.

    def moves_on(self, text: str) -> str | None:
        """The moves on a line, or `None` for a header or an empty row."""
        cells = filled_cells(text)
        if not cells:
            return None
        indent = len(text) - len(text.lstrip(" "))
        if len(cells) > 1 and not _CELL_BORDER.search(text):
            self._indent = indent
        if is_plain_header(text):
            self._header = {cell.lower(): column for column, cell in cells.items()}
            self._borders = len(_CELL_BORDER.findall(text))
            return None
        if self._has_index(text):
            cells.pop(0, None)
        column = self._header.get("moves", min(cells, default=0))
        moves = cells.pop(column, None)
        if moves is None:
            raise InputError(f"{brief(text)} has nothing in the column of moves; the empty board is -")
        if len(cells) > 1 or not all(
            self._is_score(cell) and (place > column or place == self._header.get("score"))
            for place, cell in cells.items()
        ):
            raise InputError(
                f"in {brief(text)}, expected columns with nothing between them, "
                "such as 4455, and at most a score"
            )
        if not cells and self._is_score(moves) and self._may_follow_an_empty_cell(column, indent):
            raise InputError(
                f"{brief(text)} could be moves, or a score whose moves are missing; "
                "write - for the empty board, or start the line with the moves"
            )
        self._leftmost = column if self._leftmost is None else min(self._leftmost, column)
        return moves

    def _has_index(self, text: str) -> bool:
        """Whether the first column is one that the header leaves unnamed, as pandas does its index."""
        return 0 not in self._header.values() and 0 < self._borders == len(_CELL_BORDER.findall(text))

    def _may_follow_an_empty_cell(self, column: int, indent: int) -> bool:
        if self._indent is not None and indent > self._indent:
            return True
        return not self._header and column > (self._leftmost or 0)

    def _is_score(self, cell: str) -> bool:
        match = _SCORE.fullmatch(cell)
        return match is not None and int(match[1]) <= self._max_score


def is_plain_header(text: str) -> bool:
    """Whether the line names the moves, and at most the score."""
    return [cell.lower() for cell in filled_cells(text).values()] in _HEADERS


def filled_cells(text: str) -> dict[int, str]:
    """The cells that hold something, by their columns."""
    cells = (cell for part in _CELL_BORDER.split(text) for cell in _CELL.findall(part) or [""])
    return {column: cell for column, cell in enumerate(cells) if cell}
