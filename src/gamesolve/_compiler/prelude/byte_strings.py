"""`bytes` and `bytearray`, as lists of small integers."""

from operator import index
from typing import Any, ClassVar

from gamesolve._compiler.operations.sequences import in_order, view
from gamesolve._compiler.prelude import arrays
from gamesolve._compiler.prelude.support import refuse
from gamesolve._compiler.types.shapes import StandIn


def new_bytes(source: Any = (), /) -> Any:
    return source if type(source) is bytes else Bytes(view(_codes(source)))


def new_bytearray(source: Any = (), /) -> Any:
    return ByteArray(_codes(source))


def _codes(source: Any) -> Any:
    if isinstance(source, int):
        if source < 0:
            raise ValueError
        return [0] * source
    if isinstance(source, (bytes, bytearray)):
        return list(source.codes)  # type: ignore[union-attr]
    if type(source).__module__ != "builtins" or isinstance(source, str):
        refuse("bytes of anything but a count or some integers")
    return in_order([_byte(code) for code in source])


def _byte(code: Any) -> int:
    if not 0 <= index(code) < 256:
        raise ValueError
    return index(code)


def _operand(other: Any) -> Any:
    if not isinstance(other, (bytes, bytearray)):
        refuse("an operator between bytes and something else")
    return other.codes


def _text(source: Any) -> str:
    """The string with the same codes, whose methods then serve for bytes."""
    return "".join([chr(code) for code in _operand(source)])


def _part(wanted: Any) -> str:
    return chr(_byte(wanted)) if isinstance(wanted, int) else _text(wanted)


class Bytes(StandIn):
    imitates: ClassVar[Any] = bytes
    __match_args__ = ("codes",)
    codes: Any

    def of(self, codes: Any) -> Any:
        """Make a value of this class, from a list that nothing else refers to."""
        return Bytes(view(codes))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Any:
        return iter(self.codes)

    def __getitem__(self, place: Any) -> Any:
        return self.of(self.codes[place]) if isinstance(place, slice) else self.codes[place]

    def __contains__(self, part: Any) -> bool:
        return _byte(part) in self.codes if isinstance(part, int) else _text(part) in _text(self)

    def __eq__(self, other: Any) -> bool:
        return arrays.equal(self.codes, _operand(other))

    def __add__(self, other: Any) -> Any:
        return self.of(self.codes + _operand(other))

    def __mul__(self, times: int) -> Any:
        return self.of(self.codes * index(times))

    def count(self, part: Any, /) -> int:
        if isinstance(part, int):
            return arrays.count(self.codes, _byte(part))
        return _text(self).count(_text(part))

    def index(self, part: Any, /) -> int:
        if isinstance(part, int):
            return arrays.index(self.codes, _byte(part))
        return _text(self).index(_text(part))

    def find(self, part: Any, start: int | None = None, end: int | None = None, /) -> int:
        return _text(self).find(_part(part), start, end)

    def startswith(self, part: Any, start: int | None = None, end: int | None = None, /) -> bool:
        return _text(self).startswith(_text(part), start, end)

    def replace(self, old: Any, new: Any, count: int = -1, /) -> Any:
        return self.of([ord(char) for char in _text(self).replace(_text(old), _text(new), count)])


class ByteArray(Bytes):
    imitates = bytearray

    def of(self, codes: Any) -> Any:
        return ByteArray(codes)

    def __setitem__(self, place: Any, given: Any) -> None:
        if isinstance(place, slice):
            if isinstance(given, int):
                raise TypeError
            self.codes[place] = _codes(given)
        else:
            self.codes[index(place)] = _byte(given)

    def append(self, code: int, /) -> None:
        self.codes.append(_byte(code))

    def pop(self, place: int = -1, /) -> Any:
        return self.codes.pop(place)

    def copy(self) -> Any:
        return ByteArray(list(self.codes))
