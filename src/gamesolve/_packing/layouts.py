"""How a state or a key is stored: as one unsigned number of a fixed width, with the first part lowest.

A layout is canonical. Values with the same number are equal, and equal values of the same types have the
same number, so a table compares keys by their words alone.
"""

from collections.abc import Iterable
from typing import Any

import attrs

from gamesolve._packing.records import put_together, take_apart


class MisfitError(ValueError):
    """The value is outside what the layout can hold."""


def bits_for(count: int) -> int:
    """The bits that tell `count` things apart."""
    return max(count - 1, 0).bit_length()


def _part(code: int, offset: int, bits: int) -> int:
    return code >> offset & (1 << bits) - 1


@attrs.frozen(cache_hash=True)
class Integer:
    """An int, a bool or a member of an IntEnum, as its distance above `low`."""

    cls: Any
    low: int
    bits: int

    def pack(self, value: Any) -> int:
        code = int(value) - self.low if self.cls is type(value) else -1
        if code >> self.bits:
            raise MisfitError
        return code

    def unpack(self, code: int) -> Any:
        return self.cls(code + self.low)


@attrs.frozen(cache_hash=True)
class Symbol:
    """One of a few constants of one class, as its index: `None`, enum members, or a string's characters."""

    cls: Any
    values: tuple[Any, ...]
    bits: int = attrs.field(init=False, default=attrs.Factory(lambda self: bits_for(len(self.values)), True))

    def pack(self, value: Any) -> int:
        if type(value) is not self.cls or value not in self.values:
            raise MisfitError
        return self.values.index(value)

    def unpack(self, code: int) -> Any:
        return self.values[code]


@attrs.frozen(cache_hash=True)
class Fields:
    """A record or a short tuple, as its items side by side."""

    cls: Any
    items: tuple["Layout", ...]
    bits: int = attrs.field(
        init=False, default=attrs.Factory(lambda self: sum(i.bits for i in self.items), True)
    )

    def pack(self, value: Any) -> int:
        parts = take_apart(value) if type(value) is self.cls else None
        if parts is None or len(parts) != len(self.items):
            raise MisfitError
        code = offset = 0
        for item, part in zip(self.items, parts, strict=False):
            code |= item.pack(part) << offset
            offset += item.bits
        return code

    def unpack(self, code: int) -> Any:
        parts = []
        for item in self.items:
            parts.append(item.unpack(_part(code, 0, item.bits)))
            code >>= item.bits
        return put_together(self.cls, parts)


@attrs.frozen(cache_hash=True)
class Series:
    """A string, a tuple or a frozenset: its length above `shortest`, then its items, padded with zeros.

    A frozenset's items are in the order of their numbers. If there are few possible items, it is instead a
    bitmask with a bit for each number.
    """

    cls: Any
    item: "Layout"
    shortest: int
    longest: int

    @property
    def length_bits(self) -> int:
        return bits_for(self.longest - self.shortest + 1)

    @property
    def is_bitmask(self) -> bool:
        return self.cls is frozenset and 1 << self.item.bits <= max(64, 2 * self.longest * self.item.bits)

    @property
    def bits(self) -> int:
        return 1 << self.item.bits if self.is_bitmask else self.length_bits + self.longest * self.item.bits

    def pack(self, value: Any) -> int:
        if self.cls is not type(value):
            raise MisfitError
        codes = list(map(self.item.pack, value))
        if self.is_bitmask:
            return sum(1 << code for code in codes)
        if not self.shortest <= len(codes) <= self.longest:
            raise MisfitError
        total, bits = 0, self.item.bits
        for code in reversed(sorted(codes) if self.cls is frozenset else codes):
            total = total << bits | code
        return total << self.length_bits | len(codes) - self.shortest

    def unpack(self, code: int) -> Any:
        codes: Iterable[int]
        if self.is_bitmask:
            codes = (place for place in range(code.bit_length()) if code >> place & 1)
        else:
            length, bits = self.shortest + _part(code, 0, self.length_bits), self.item.bits
            codes = (_part(code, self.length_bits + place * bits, bits) for place in range(length))
        items = map(self.item.unpack, codes)
        return "".join(items) if self.cls is str else self.cls(items)


@attrs.frozen(cache_hash=True)
class Union:
    """A value of one of several classes: the index of its variant, then that variant's number."""

    variants: tuple["Variant", ...]

    @property
    def tag_bits(self) -> int:
        return bits_for(len(self.variants))

    @property
    def bits(self) -> int:
        return self.tag_bits + max((variant.bits for variant in self.variants), default=0)

    def pack(self, value: Any) -> int:
        for tag, variant in enumerate(self.variants):
            if variant.cls is type(value):
                return variant.pack(value) << self.tag_bits | tag
        raise MisfitError

    def unpack(self, code: int) -> Any:
        return self.variants[_part(code, 0, self.tag_bits)].unpack(code >> self.tag_bits)


Variant = Integer | Symbol | Fields | Series
Layout = Variant | Union
NOTHING = Union(())
"""The layout of the items of collections that have all been empty."""


def word_count(layout: Layout) -> int:
    return max(1, -(-layout.bits // 64))


def to_bytes(layout: Layout, value: Any) -> bytes:
    """The value as little-endian 64-bit words. `MisfitError` if the layout cannot hold it."""
    return layout.pack(value).to_bytes(8 * word_count(layout), "little")


def from_bytes(layout: Layout, data: bytes) -> Any:
    return layout.unpack(int.from_bytes(data, "little"))
