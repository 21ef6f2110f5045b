"""Text files in the encodings that editors, shells and spreadsheets write, a line at a time."""

import codecs
import errno
import os
import re
from collections.abc import Iterator

from gamesolve import InputError

_MAX_LINE = 10_000
_BLOCK_BYTES = 65_536
_STANDARD_INPUT = 0
# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_LINE_END = re.compile("\r\n?|[\n\x85\u2028\u2029]")
# A terminal's colours, Excel's line that names the separator, and the fence around a block of Markdown.
_DECORATION = re.compile(r"\x1b\[[0-9;]*m|^sep=.$|^```\w*\s*$")
# These would pass for comments, and the rest of the row would go missing without a word.
_FAILED_CELL = re.compile(r"#(?:N/A\b|NAME\?|(?:DIV/0|NULL|NUM|REF|SPILL|VALUE)!)")
_STRAY = {
    # A byte that is not UTF-8 most likely comes from Windows-1252.
    **{0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)},
    0xFEFF: "",  # Files joined with cat have a byte-order mark in the middle.
    0x1A: "",  # The end-of-file mark of DOS.
}


def read_lines(path: str) -> Iterator[str]:
    """The lines of a file, or of standard input for "-", each as soon as it has arrived."""
    number, rest, after_return = 1, "", False
    for text in _decoded(_blocks(path)):
        *lines, rest = _LINE_END.split(rest + (text.removeprefix("\n") if after_return else text))
        after_return = text.endswith("\r")
        for line in lines:
            yield _checked(line, number)
            number += 1
        _checked(rest, number)
    if rest:
        yield _checked(rest, number)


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


def _decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    head = b""
    for block in blocks:
        head += block
        if len(head) > 1 and not any(mark.startswith(head) for mark in _MARKS):
            break
    encoding = _encoding_of(head)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if "8" in encoding else "replace")
    yield decoder.decode(head)
    yield from filter(None, map(decoder.decode, blocks))
    yield decoder.decode(b"", final=True)


def _encoding_of(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows by the zero byte that it puts beside each ASCII character.
    even, odd = head[0:64:2].count(0), head[1:64:2].count(0)
    if 8 * abs(even - odd) > len(head[:64]):
        return "utf-16-be" if even else "utf-16-le"
    return "utf-8"
