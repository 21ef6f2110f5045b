"""The methods of strings. A string is built as a list of characters, and then `joined`."""

from operator import index
from typing import Any

from gamesolve._compiler.operations.lists import joined
from gamesolve._compiler.operations.sequences import at, holds_chars, is_char
from gamesolve._compiler.prelude.support import NOTHING, by_variant, fault, plain

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"


def _text(value: Any) -> Any:
    value = plain(value)
    if type(value) is not str:
        raise TypeError
    return value


# Searching


def _is_at(text: str, part: str, place: int) -> bool:
    if is_char(part):
        return at(text, place) == part  # type: ignore[no-any-return]
    for offset in range(len(part)):  # noqa: SIM110
        if at(text, place + offset) != at(part, offset):
            return False
    return True


def _window(size: int, start: int | None, end: int | None) -> tuple[int, int]:
    first, last = 0 if start is None else index(start), size if end is None else index(end)
    return max(0, first + size) if first < 0 else first, max(0, last + size) if last < 0 else min(last, size)


def contains(text: str, part: str) -> bool:
    for place in range(len(text) - len(_text(part)) + 1):  # noqa: SIM110
        if _is_at(text, part, place):
            return True
    return False


def find(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    first, last = _window(len(text), start, end)
    for place in range(first, last - len(_text(part)) + 1):
        if _is_at(text, part, place):
            return place
    return -1


def rfind(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    first, last = _window(len(text), start, end)
    for place in range(last - len(_text(part)), first - 1, -1):
        if _is_at(text, part, place):
            return place
    return -1


def _found(place: int) -> int:
    if place < 0:
        raise ValueError
    return place


def index_(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    return _found(find(text, part, start, end))


def rindex(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    return _found(rfind(text, part, start, end))


def count(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    (place, last), total = _window(len(text), start, end), 0
    if is_char(part):
        for each in range(place, last):
            total += at(text, each) == part
        return total
    while place <= last - len(_text(part)):
        is_there = _is_at(text, part, place)
        total += is_there
        place += max(1, len(part)) if is_there else 1
    return total


def _has_end(text: str, part: Any, start: int | None, end: int | None, is_first: bool) -> bool:
    first, last = _window(len(text), start, end)
    for each in part if isinstance(part, tuple) else (part,):
        each = _text(each)
        if len(each) <= last - first and _is_at(text, each, first if is_first else last - len(each)):
            return True
    return False


def startswith(text: str, part: Any, start: int | None = None, end: int | None = None, /) -> bool:
    return _has_end(text, part, start, end, True)


def endswith(text: str, part: Any, start: int | None = None, end: int | None = None, /) -> bool:
    return _has_end(text, part, start, end, False)


# Building


def join(separator: str, parts: Any, /) -> Any:
    made: list[str] = []
    if separator:
        # Python takes all the parts before it looks at any.
        for place, part in enumerate(list(parts)):
            if place:
                made += separator
            made += _text(part)
    elif holds_chars(parts):
        made += parts
    else:
        for part in parts:
            made += _text(part)
    return joined(made)


def replace(text: str, old: str, new: str, count: int = -1, /) -> Any:
    made: list[str] = []
    place, left, size = 0, index(count), len(_text(old))
    new = _text(new)
    while place <= len(text):
        is_there = left != 0 and place + size <= len(text) and _is_at(text, old, place)
        if is_there:
            made += new
            place, left = place + size, left - 1
        if not (is_there and size):
            if place < len(text):
                made.append(at(text, place))
            place += 1
    return joined(made)


def split(text: str, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    parts, left = [], index(maxsplit)
    if sep is None:
        text = lstrip(text)
        while text:
            end = 0
            while end < len(text) and not (left and _is_space(at(text, end))):
                end += 1
            parts.append(text[:end])
            text, left = lstrip(text[end:]), left - 1
        return parts
    if not _text(sep):
        raise ValueError
    while left and (end := find(text, sep)) >= 0:
        parts.append(text[:end])
        text, left = text[end + len(sep) :], left - 1
    parts.append(text[:])
    return parts


def partition(text: str, sep: str, /) -> tuple[str, str, str]:
    if not _text(sep):
        raise ValueError
    place = find(text, sep)
    return (text, "", "") if place < 0 else (text[:place], sep, text[place + len(sep) :])


def _is_stripped(char: str, chars: str | None) -> bool:
    return _is_space(char) if chars is None else char in chars


def lstrip(text: str, chars: str | None = None, /) -> str:
    first, chars = 0, None if chars is None else _text(chars)
    while first < len(text) and _is_stripped(at(text, first), chars):
        first += 1
    return text[first:]


def rstrip(text: str, chars: str | None = None, /) -> str:
    end, chars = len(text), None if chars is None else _text(chars)
    while end and _is_stripped(at(text, end - 1), chars):
        end -= 1
    return text[:end]


def strip(text: str, chars: str | None = None, /) -> str:
    return lstrip(rstrip(text, chars), chars)


def removeprefix(text: str, part: str, /) -> str:
    return text[len(part) if startswith(text, _text(part)) else 0 :]


def removesuffix(text: str, part: str, /) -> str:
    return text[: len(text) - (len(part) if endswith(text, _text(part)) else 0)]


def _padding(text: str, width: int, fill: str) -> str:
    return chr(ord(fill)) * (index(width) - len(text))


def ljust(text: str, width: int, fill: str = " ", /) -> str:
    return text + _padding(text, width, fill)


def rjust(text: str, width: int, fill: str = " ", /) -> str:
    return _padding(text, width, fill) + text


def zfill(text: str, width: int, /) -> str:
    sign = int(text[:1] in ("+", "-"))
    return text[:sign] + _padding(text, width, "0") + text[sign:]


def maketrans(x: Any, y: Any = NOTHING, z: Any = "", /) -> dict[int, Any]:
    table: dict[int, Any] = {}
    if y is NOTHING:
        if type(x) is not dict:
            raise TypeError
        for key, image in x.items():
            table[by_variant(_code, key)] = image
        return table
    for old, new in zip(_text(x), _text(y), strict=True):
        table[ord(old)] = ord(new)
    for dropped in _text(z):
        table[ord(dropped)] = None
    return table


def _code(key: Any) -> int:
    if not isinstance(key, (str, int)):
        raise TypeError
    return ord(key) if isinstance(key, str) else key


def translate(text: str, table: Any, /) -> Any:
    if type(table) is not dict:
        raise TypeError
    made: list[str] = []
    for char in text:
        image = table.get(ord(char), char)
        if isinstance(image, int):
            made.append(chr(image))
        elif image is not None:
            made += _text(image)
    return joined(made)


# Classes of characters


def _ascii(char: str) -> int:
    """Give a character's ASCII code, or 0 for a board symbol, which is no letter, digit or space either."""
    code = ord(char)
    if code < 128:
        return code
    if not (0x2500 <= code < 0x2776 or code == 0xB7):
        fault("the case and the class of a letter compile only within ASCII")
    return 0


def _is_space(char: str) -> bool:
    code = _ascii(char)
    return 9 <= code <= 13 or 28 <= code <= 32


def _is_upper(char: str) -> bool:
    return 65 <= _ascii(char) <= 90


def _is_lower(char: str) -> bool:
    return 97 <= _ascii(char) <= 122


def _is_letter(char: str) -> bool:
    return 97 <= _ascii(char) | 32 <= 122


def _is_digit(char: str) -> bool:
    return 48 <= _ascii(char) <= 57


def _is_all(text: str, test: Any) -> bool:
    for char in text:
        if not test(char):
            return False
    return len(text) > 0


def _is_cased(text: str, wanted: Any, other: Any) -> bool:
    if is_char(text):
        return wanted(text)  # type: ignore[no-any-return]
    return any(wanted(char) for char in text) and not any(other(char) for char in text)


def isupper(text: str, /) -> bool:
    return _is_cased(text, _is_upper, _is_lower)


def islower(text: str, /) -> bool:
    return _is_cased(text, _is_lower, _is_upper)


def isalpha(text: str, /) -> bool:
    return _is_all(text, _is_letter)


def isdigit(text: str, /) -> bool:
    return _is_all(text, _is_digit)


def isalnum(text: str, /) -> bool:
    return _is_all(text, lambda char: _is_letter(char) or _is_digit(char))


def isspace(text: str, /) -> bool:
    return _is_all(text, _is_space)


def _flipped(text: str, test: Any) -> Any:
    if is_char(text):
        return chr(ord(text) ^ 32 * test(text))
    made = []
    for char in text:
        made.append(chr(ord(char) ^ 32 * test(char)))
    return joined(made)


def upper(text: str, /) -> Any:
    return _flipped(text, _is_lower)


def lower(text: str, /) -> Any:
    return _flipped(text, _is_upper)


def swapcase(text: str, /) -> Any:
    return _flipped(text, _is_letter)


def capitalize(text: str, /) -> Any:
    return upper(text[:1]) + lower(text[1:])


def title(text: str, /) -> Any:
    made, in_word = [], False
    for char in text:
        made.append(lower(char) if in_word else upper(char))
        in_word = _is_letter(char)
    return joined(made)


# Numbers and text


def digits(number: int, base: int, prefix: str = "") -> Any:
    made: list[str] = []
    rest = abs(number)
    while rest or not made:
        made.append(_DIGITS[rest % base])
        rest //= base
    made += prefix[::-1]
    if number < 0:
        made.append("-")
    made.reverse()
    return joined(made)


def parse(text: str, base: Any = NOTHING) -> int:
    """Give `int(text)`, for plain digits after an optional sign."""
    radix, text, number = 10 if base is NOTHING else index(base), strip(_text(text)), 0
    sign = -1 if text[:1] == "-" else 1
    text = text[1:] if text[:1] in ("+", "-") else text
    if not text or not 2 <= radix <= 36:
        raise ValueError
    for char in text:
        digit = ord(char) - 48 if _is_digit(char) else (ord(char) | 32) - 87 if _is_letter(char) else radix
        if digit >= radix:
            fault("int is given more than a sign and digits")
        number = number * radix + sign * digit
    return number


def represent(value: Any) -> Any:
    """Give the `repr` of a string, a list or a plain tuple."""
    if isinstance(value, str):
        for char in value:
            if not 32 <= ord(char) < 127 or char in "'\\":
                fault("repr compiles only for strings that need no escapes")
        return "'" + value + "'"
    inner = ", ".join([repr(item) for item in value])
    if isinstance(value, list):
        return "[" + inner + "]"
    return "(" + inner + (",)" if len(value) == 1 else ")")


METHODS = {
    **{
        getattr(str, method.__name__): method
        for method in (
            *(capitalize, count, endswith, find, isalnum, isalpha, isdigit, islower, isspace, isupper, join),
            *(ljust, lower, lstrip, partition, removeprefix, removesuffix, replace, rfind, rindex, rjust),
            *(rstrip, split, startswith, strip, swapcase, title, translate, upper, zfill),
        )
    },
    str.casefold: lower,
    str.index: index_,
    str.isdecimal: isdigit,
    str.isnumeric: isdigit,
}
