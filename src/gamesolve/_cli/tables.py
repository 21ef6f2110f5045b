"""CSV whose header names the columns, in any order and among others."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

import attrs

from gamesolve import InputError
from gamesolve._core.text import brief

_Heading = TypeVar("_Heading")

_DELIMITERS = "\t;,"
_MAX_TITLE_LINES = 50
_PROSE = re.compile(r"[^\W\d_]{3}")


def find_heading(
    lines: Iterable[str], read: Callable[[str, int], _Heading | None], is_data: Callable[[str], bool]
) -> tuple[_Heading | None, Iterator[str]]:
    """What `read` makes of the first line that it knows, if only a title is above that, and all the lines.

    It reads no further than the first line of data, which may be waiting for its answer.
    """
    rest, seen, heading, title_lines = iter(lines), [], None, 0
    for number, text in enumerate(rest, 1):
        seen.append(text)
        heading, content = read(text, number), text.partition("#")[0]
        is_blank = not content.strip(f"{_DELIMITERS}\"' ")
        may_be_title = is_blank or (_PROSE.search(content) and not is_data(content))
        title_lines += not is_blank
        if heading is not None or not may_be_title or title_lines > _MAX_TITLE_LINES:
            break
    return heading, chain(seen, rest)


@attrs.frozen
class Header:
    """Where a table starts, and where its wanted columns are."""

    line: int
    delimiter: str
    names: tuple[str, ...]
    wanted: Sequence[str]

    def rows(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """The line number and the wanted cells of each row, given the lines of the whole file."""
        numbered, columns = enumerate(lines, 1), [self.names.index(name) for name in self.wanted]
        for number, text in numbered:
            if number <= self.line or self._is_comment(text):
                continue
            try:  # A quoted cell may run on to further lines.
                cells = _cells(chain([text], (more for _, more in numbered)), self.delimiter)
            except csv.Error as error:
                raise InputError(
                    f"line {number}: the quotes in {brief(text)} do not pair up ({error})"
                ) from None
            width = len(self.names)  # Further cells may be the rest of a comment that follows those read.
            if any(cells[width:]) and "#" not in "".join(cells[max(columns) : width]):
                raise InputError(
                    f"line {number}: {brief(text)} has more cells than the header; "
                    f"put quotes around a cell that holds {self.delimiter!r}"
                )
            row = [
                cells[column].partition("#")[0].strip() if column < len(cells) else "" for column in columns
            ]
            if any(cells) and list(map(_name, row)) != list(self.wanted):  # Joined files repeat the header.
                yield number, row

    def _is_comment(self, text: str) -> bool:
        """Whether a line is a comment. A first column that is not read may hold such things as #12."""
        may_be_cell = (
            self.names[0] not in self.wanted and self.delimiter in text and text.lstrip()[:2] != "# "
        )
        return text.lstrip().startswith("#") and not may_be_cell


def header_on(text: str, line: int, wanted: Sequence[str]) -> Header | None:
    """The header, if this line names all the wanted columns."""
    if re.match(r"\s*#[^,;\t]|\s*[0-9].*#", text):  # The names are in a comment.
        return None
    for delimiter in _DELIMITERS:
        try:
            names = tuple(map(_name, _cells([text], delimiter)))
        except csv.Error:
            continue
        if len(names) > 1 and set(wanted) <= set(names):
            if twice := [name for name in wanted if names.count(name) > 1]:
                raise InputError(f"line {line}: two columns are named {twice[0]!r}; rename one of them")
            return Header(line, delimiter, names, wanted)
    return None


def _cells(lines: Iterable[str], delimiter: str) -> list[str]:
    ended = (f"{line.rstrip(' ')}\n" for line in lines)
    row = next(csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True))
    return [unicodedata.normalize("NFKC", cell).replace("\u200b", "").strip() for cell in row]


def _name(cell: str) -> str:
    return re.sub(r"(['\u2019]s)?[ _](hand|cards)$", "", cell.casefold().strip("': "))
