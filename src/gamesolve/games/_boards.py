"""What the board games share: checks on sizes and positions, grids, and the symmetries of a rectangle."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

from gamesolve import InputError
from gamesolve.games._text import quoted

_MAX_SIDE = 100
_MAX_MIRRORED = 256  # On a board with more places, the tables of images would cost more than they save.
_OWNERS = {
    "X": 0,
    "x": 0,
    "1": 0,
    1: 0,
    "O": 1,
    "o": 1,
    "2": 1,
    2: 1,
    ".": None,
    "-": None,
    "0": None,
    0: None,
}

Symmetry = tuple[tuple[int, ...], ...]
"""For each byte of a bitmask, the image of each value that the byte can have."""


def side(_: object, field: Any, value: Any) -> None:
    """An attrs validator for a board's dimension."""
    if type(value) is not int or not 1 <= value <= _MAX_SIDE:
        raise InputError(f"{field.name} is {quoted(value)}; expected an integer from 1 to {_MAX_SIDE}")


def size_tag(first: int, second: int) -> int:
    """A position carries this, so that a game can tell its own positions from those of another size."""
    return first * 1000 + second


def sizes_in(tag: int) -> tuple[int, int]:
    """The two numbers that `size_tag` was given."""
    return divmod(tag, 1000)


def require_position(game: object, state: Any, cls: type, tag: int) -> None:
    if not isinstance(state, cls):
        raise InputError(f"expected a Position of {game!r}, such as its start(), not {quoted(state)}")
    if getattr(state, "_size") != tag:  # noqa: B009
        raise InputError(f"{quoted(state)} is a position of a board of another size than {game!r}")


def bits_of(mask: int) -> Iterator[int]:
    """The numbers of the bits that are set, from the lowest."""
    while mask:
        yield (mask & -mask).bit_length() - 1
        mask &= mask - 1


@functools.lru_cache(maxsize=32)
def symmetries(places: tuple[tuple[int, int], ...], *, turning: bool) -> tuple[Symmetry, ...]:
    """The ways to flip a rectangle, other than leaving it be. Bit n stands for `places[n]`.

    With `turning`, a square may also have its rows and columns exchanged.
    """
    if len(places) > _MAX_MIRRORED:
        return ()
    bottom, right = (max(coordinates) for coordinates in zip(*places, strict=True))
    layouts = [
        [(bottom - row if down else row, right - column if across else column) for row, column in places]
        for down in (False, True)
        for across in (False, True)
    ]
    if turning and bottom == right:
        layouts += [[(column, row) for row, column in layout] for layout in layouts]
    return tuple(_by_bytes([1 << places.index(place) for place in layout]) for layout in layouts[1:])


def _by_bytes(images: Sequence[int]) -> Symmetry:
    tables = []
    for start in range(0, len(images), 8):
        table = [0]
        for image in images[start : start + 8]:
            table += [known | image for known in table]
        tables.append(tuple(table))
    return tuple(tables)


def image(symmetry: Symmetry, mask: int) -> int:
    result = 0
    for table in symmetry:
        result |= table[mask & 255]
        mask >>= 8
    return result


def least_image(all_symmetries: tuple[Symmetry, ...], mask: int) -> int:
    least = mask
    for symmetry in all_symmetries:
        least = min(least, image(symmetry, mask))
    return least


def cells(rows: int, columns: int) -> tuple[tuple[int, int], ...]:
    """A grid's cells in reading order."""
    return tuple((row, column) for row in range(rows) for column in range(columns))


def lines_of(grid: object, rows: int) -> list[Any]:
    """A grid's lines, from one text or from an iterable, less those that are blank."""
    if not isinstance(grid, Iterable):
        raise _not_a_grid(grid, rows)
    lines = grid.removeprefix("\ufeff").splitlines() if isinstance(grid, str) else grid
    return [line for line in lines if not isinstance(line, str) or line.strip()]


def _not_a_grid(grid: object, rows: int) -> InputError:
    return InputError(f"the grid is {quoted(grid)}; expected {rows} rows, as strings or lists")


def read_grid(lines: list[Any], rows: int, columns: int) -> tuple[list[tuple[int, int]], ...]:
    """The cells of the first player and those of the second, from a grid's rows as strings or lists."""
    if len(lines) != rows:
        raise _not_a_grid(lines, rows)
    held: tuple[list[tuple[int, int]], ...] = [], []
    for row, line in enumerate(lines):
        spaceless = "".join(line.split()) if isinstance(line, str) else line  # As `draw_grid` spaces them.
        marks = list(spaceless) if isinstance(spaceless, Iterable) else []
        if len(marks) != columns:
            raise InputError(
                f"row {row + 1} is {quoted(line)}; expected {columns} cells, with . for an empty one"
            )
        for column, mark in enumerate(marks):
            if not isinstance(mark, str | Integral) or mark not in _OWNERS:
                raise InputError(
                    f"row {row + 1} holds {quoted(mark)}; expected X, x or 1 for the first player, "
                    "O, o or 2 for the second, and ., - or 0 for an empty cell"
                )
            if (owner := _OWNERS[mark]) is not None:
                held[owner].append((row, column))
    return held


def draw_grid(marks: Sequence[str], columns: int) -> str:
    return "\n".join(" ".join(marks[start : start + columns]) for start in range(0, len(marks), columns))
