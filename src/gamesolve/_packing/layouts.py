"""How a state or a key is stored: as one unsigned number of a fixed width, with the first part lowest.

A layout is canonical. Values with the same number are equal, and equal values of the same types have the
same number, so a table compares keys by their words alone. Only a dict's order tells equal values apart,
unless its layout is `Unordered`. A number does not say which mutable parts are one object, so none may appear
twice.

A layout takes only values of its exact classes. The subclasses that read table files also take values that
equal those, by overriding `coerce`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, ClassVar

import attrs

from gamesolve._packing.mutables import COLLECTIONS, DICTS, Absent, attributes_of
from gamesolve._packing.records import put_together, take_apart


class MisfitError(ValueError):
    """The value is outside what the layout can hold."""


def bits_for(count: int) -> int:
    """The bits that tell `count` things apart."""
    return max(count - 1, 0).bit_length()


def _part(code: int, offset: int, bits: int) -> int:
    return code >> offset & (1 << bits) - 1


def _derived(function: Callable[[Any], Any]) -> Any:
    """An attrs field that is worked out once from the fields before it."""
    return attrs.field(init=False, eq=False, repr=False, default=attrs.Factory(function, takes_self=True))


@attrs.frozen(cache_hash=True)
class Integer:
    """An int, a bool or a member of an IntEnum, as its distance above `low`."""

    cls: Any
    low: int
    bits: int

    def pack(self, value: Any) -> int:
        code = (value if type(value) is int is self.cls else self.coerce(value)) - self.low
        if code >> self.bits:
            raise MisfitError
        return code

    def coerce(self, value: Any) -> int:
        if type(value) is not self.cls:
            raise MisfitError
        return int(value)

    def unpack(self, code: int) -> Any:
        return self.cls(code + self.low)


@attrs.frozen(cache_hash=True)
class Symbol:
    """One of a few constants of one class, as its index: `None`, enum members, or a string's characters."""

    cls: Any
    values: tuple[Any, ...]
    bits: int = _derived(lambda self: bits_for(len(self.values)))
    codes: Mapping[Any, int] = _derived(lambda self: {each: code for code, each in enumerate(self.values)})

    def pack(self, value: Any) -> int:
        code = self.codes.get(value if type(value) is self.cls else self.coerce(value))
        if code is None:
            raise MisfitError
        return code

    def coerce(self, value: Any) -> Any:
        raise MisfitError

    def unpack(self, code: int) -> Any:
        return self.values[code]


@attrs.frozen(cache_hash=True)
class Label(Symbol):
    """One of a few whole strings, such as "black" and "white", as its index."""


@attrs.frozen(cache_hash=True)
class Fields:
    """A record or a short tuple, as its items side by side."""

    cls: Any
    items: tuple["Layout", ...]
    bits: int = _derived(lambda self: sum(item.bits for item in self.items))

    def pack(self, value: Any) -> int:
        parts = value if type(value) is tuple is self.cls else self.coerce(value)
        if parts is None or len(parts) != len(self.items):
            raise MisfitError
        code = offset = 0
        for item, part in zip(self.items, parts, strict=False):
            code |= item.pack(part) << offset
            offset += item.bits
        return code

    def coerce(self, value: Any) -> Any:
        """The items of a value, or `None` if it is not of this layout's class."""
        return take_apart(value) if type(value) is self.cls else None

    def unpack(self, code: int) -> Any:
        parts = []
        for item in self.items:
            parts.append(item.unpack(_part(code, 0, item.bits)))
            code >>= item.bits
        return self.assemble(parts)

    def assemble(self, parts: list[Any]) -> Any:
        return put_together(self.cls, parts)


@attrs.frozen(cache_hash=True)
class Instance(Fields):
    """An object that may change, as its attributes side by side."""

    names: tuple[str, ...] = attrs.field(kw_only=True)
    ignored: tuple[str, ...] = attrs.field(kw_only=True, default=())
    """The attributes that a key leaves out."""

    def coerce(self, value: Any) -> Any:
        if type(value) is not self.cls:
            return None
        found = attributes_of(value)
        parts = [found.pop(name, Absent.ABSENT) for name in self.names]
        return None if found.keys() - self.ignored else parts

    def assemble(self, parts: list[Any]) -> Any:
        instance = object.__new__(self.cls)
        for name, part in zip(self.names, parts, strict=True):
            if part is not Absent.ABSENT:
                setattr(instance, name, part)
        return instance


@attrs.frozen(cache_hash=True)
class Keyed:
    """A dict that always has the same keys in the same order, as the tuple of its values."""

    cls: Any
    keys: "Layout"
    code: int
    """The number that `keys` gives to the tuple of the keys."""
    values: "Fields | Series"
    bits: int = _derived(lambda self: self.values.bits)
    names: tuple[Any, ...] = _derived(lambda self: self.keys.unpack(self.code))

    def pack(self, value: Any) -> int:
        if type(value) is not self.cls or self.keys.pack(tuple(value)) != self.code:
            raise MisfitError
        return self.values.pack(tuple(value.values()))

    def unpack(self, code: int) -> Any:
        return self.cls(dict(zip(self.names, self.values.unpack(code), strict=True)))


@attrs.frozen(cache_hash=True)
class Series:
    """A string or a collection: its length above `shortest`, then its items, padded with zeros.

    A dict's items are its pairs. A set's items are in the order of their numbers. If there are few possible
    items, it is instead a bitmask with a bit for each number.
    """

    cls: Any
    item: "Layout"
    shortest: int
    longest: int
    length_bits: int = _derived(lambda self: bits_for(self.longest - self.shortest + 1))
    is_bitmask: bool = _derived(lambda self: self.suits_bitmask())

    @property
    def bits(self) -> int:
        return 1 << self.item.bits if self.is_bitmask else self.length_bits + self.longest * self.item.bits

    @property
    def is_sorted(self) -> bool:
        return self.cls in (frozenset, set)

    def suits_bitmask(self) -> bool:
        return self.is_sorted and 1 << self.item.bits <= max(64, 2 * self.longest * self.item.bits)

    def pack(self, value: Any) -> int:
        items = value if type(value) is self.cls else self.coerce(value)
        if getattr(items, "maxlen", None) is not None:
            raise MisfitError
        items = items.items() if self.cls in DICTS else items
        if self.is_bitmask:
            return sum(1 << code for code in map(self.item.pack, items))
        if not self.shortest <= len(items) <= self.longest:
            raise MisfitError
        codes, total, bits = list(map(self.item.pack, items)), 0, self.item.bits
        for code in reversed(sorted(codes) if self.is_sorted else codes):
            total = total << bits | code
        return total << self.length_bits | len(codes) - self.shortest

    def coerce(self, value: Any) -> Any:
        raise MisfitError

    def unpack(self, code: int) -> Any:
        codes: Iterable[int]
        if self.is_bitmask:
            codes = (place for place in range(code.bit_length()) if code >> place & 1)
        else:
            length, bits = self.shortest + _part(code, 0, self.length_bits), self.item.bits
            codes = (_part(code, self.length_bits + place * bits, bits) for place in range(length))
        items = map(self.item.unpack, codes)
        return "".join(items) if self.cls is str else self.cls(dict(items) if self.cls in DICTS else items)


@attrs.frozen(cache_hash=True)
class Unordered(Series):
    """A dict whose order is left out, as the set of its pairs."""

    @property
    def is_sorted(self) -> bool:
        return True


@attrs.frozen(cache_hash=True)
class Union:
    """A value of one of several classes: the index of its variant, then that variant's number."""

    variants: tuple["Variant", ...]
    tag_bits: int = _derived(lambda self: bits_for(len(self.variants)))
    bits: int = _derived(lambda self: self.tag_bits + max((each.bits for each in self.variants), default=0))
    coerces: ClassVar[bool] = False
    """Whether a variant may take a value of another class than its own."""

    def pack(self, value: Any) -> int:
        for tag, variant in enumerate(self.variants):
            if self.coerces or variant.cls is type(value):
                try:
                    return variant.pack(value) << self.tag_bits | tag
                except MisfitError:
                    continue
        raise MisfitError

    def unpack(self, code: int) -> Any:
        return self.variants[_part(code, 0, self.tag_bits)].unpack(code >> self.tag_bits)


Variant = Integer | Symbol | Fields | Keyed | Series
Layout = Variant | Union
NOTHING = Union(())
"""The layout of the items of collections that have all been empty."""


def layouts_in(layout: Layout) -> Iterator[Layout]:
    """The layout, and every layout inside it."""
    yield layout
    if isinstance(layout, Series | Keyed):
        yield from layouts_in(layout.item if isinstance(layout, Series) else layout.values)
    elif isinstance(layout, Fields | Union):
        for inner in layout.items if isinstance(layout, Fields) else layout.variants:
            yield from layouts_in(inner)


def is_mutable(layout: Layout) -> bool:
    """Whether some part of a value in this layout can be changed."""
    return any(
        isinstance(inner, Instance) or getattr(inner, "cls", None) in COLLECTIONS
        for inner in layouts_in(layout)
    )


def word_count(layout: Layout) -> int:
    return max(1, -(-layout.bits // 64))


def to_bytes(layout: Layout, value: Any) -> bytes:
    """The value as little-endian 64-bit words. `MisfitError` if the layout cannot hold it."""
    return layout.pack(value).to_bytes(8 * word_count(layout), "little")


def from_bytes(layout: Layout, data: bytes) -> Any:
    return layout.unpack(int.from_bytes(data, "little"))
