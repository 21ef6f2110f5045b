"""Text files in the encodings that editors, shells and spreadsheets write, a line at a time."""

import contextlib
import errno
import io
import itertools
import os
import re
from collections.abc import Iterator

from gamesolve import InputError

_MAX_LINE = 10_000
_BLOCK_BYTES = io.DEFAULT_BUFFER_SIZE
_STANDARD_INPUT = 0
# Byte-order marks. UTF-32's little-endian one starts with UTF-16's, so it comes first.
_MARKS = {"\ufeff".encode(name): name for name in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")}
_LINE_END = re.compile("[\n\x85\u2028\u2029]")  # The text layer knows only ASCII's.
# A terminal's colours, Excel's line that names the separator, and the fence around a block of Markdown.
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|^sep=.$|^```\w*\s*$")
# These would pass for comments, and the rest of the row would go missing without a word.
_FAILED_CELL = re.compile(r"#(?:N/A\b|NAME\?|(?:CALC|DIV/0|ERROR|NULL|NUM|REF|SPILL|VALUE)!)")
_STRAY = {
    # A byte that is not UTF-8 most likely comes from Windows-1252.
    **{0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)},
    0xFEFF: "",  # A byte-order mark, which files joined with cat have in the middle too.
    0x1A: "",  # The end-of-file mark of DOS.
}


def read_lines(path: str) -> Iterator[str]:
    """The lines of a file, or of standard input for "-", each as soon as it has arrived."""
    text, number, rest = _as_text(_blocks(path)), 1, ""
    while piece := text.readline(_MAX_LINE):
        *lines, rest = _LINE_END.split(rest + piece)
        for line in lines:
            yield _checked(line, number)
            number += 1
        _checked(rest, number)
    if rest:
        yield _checked(rest, number)


@contextlib.contextmanager
def blamed_on(number: int) -> Iterator[None]:
    """Put the line's number in front of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def _checked(line: str, number: int) -> str:
    if len(line) > _MAX_LINE:
        raise InputError(f"line {number}: {line[:30]!r}... is longer than {_MAX_LINE:,} characters")
    if "\0" in line:
        raise InputError(f"line {number}: {line[:30]!r} is not text; save the file as plain text or CSV")
    if "#" in line and (failed := _FAILED_CELL.match(line, line.index("#"))):
        raise InputError(f"line {number}: a cell holds the spreadsheet error {failed[0]}")
    return _DECORATION.sub("", line.translate(_STRAY))


def _blocks(path: str) -> Iterator[bytes]:
    # Unbuffered, so that a read returns what has arrived, and holds no lock that would block Python's exit.
    try:
        with open(_STANDARD_INPUT if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
            while block := file.read(_BLOCK_BYTES):
                yield block
            if block is None:
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
    except OSError as error:
        name = "standard input" if path == "-" else repr(path)
        raise InputError(f"cannot read {name}: {error.strerror}") from None


class _Stream(io.BufferedIOBase):
    """A file that reads from blocks of bytes, since a pipe cannot be rewound to test its encoding."""

    name = "input"

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks

    def readable(self) -> bool:
        return True

    def read1(self, size: int = -1) -> bytes:
        return next(self._blocks, b"")


def _as_text(blocks: Iterator[bytes]) -> io.TextIOWrapper:
    head = b""
    for block in blocks:
        head += block
        if len(head) > 1 and not any(mark.startswith(head) for mark in _MARKS):
            break
    encoding = _encoding_of(head[:64])
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    return io.TextIOWrapper(_Stream(itertools.chain([head], blocks)), encoding, errors)


def _encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows by the zero byte that it puts beside each ASCII character.
    even, odd = head[0::2].count(0), head[1::2].count(0)
    if 8 * abs(even - odd) > len(head):
        return "utf-16-be" if even else "utf-16-le"
    return "utf-8"
