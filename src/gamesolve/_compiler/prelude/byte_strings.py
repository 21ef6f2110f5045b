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

    def __contains__(self, code: Any) -> bool:
        return _byte(code) in self.codes

    def __eq__(self, other: Any) -> bool:
        return arrays.equal(self.codes, _operand(other))

    def __add__(self, other: Any) -> Any:
        return self.of(self.codes + _operand(other))

    def __mul__(self, times: int) -> Any:
        return self.of(self.codes * index(times))

    def count(self, code: int, /) -> int:
        return arrays.count(self.codes, _byte(code))

    def index(self, code: int, /) -> int:
        return arrays.index(self.codes, _byte(code))


class ByteArray(Bytes):
    imitates = bytearray

    def of(self, codes: Any) -> Any:
        return ByteArray(codes)

    def __setitem__(self, place: int, code: int) -> None:
        self.codes[index(place)] = _byte(code)

    def append(self, code: int, /) -> None:
        self.codes.append(_byte(code))

    def pop(self, place: int = -1, /) -> Any:
        return self.codes.pop(place)

    def copy(self) -> Any:
        return ByteArray(list(self.codes))
