"""Finds the tightest layout for some sample values, and then leaves room for those not yet met."""

import enum
from collections.abc import Iterable, Sequence
from typing import Any

from gamesolve._packing.layouts import (
    NOTHING,
    Fields,
    Integer,
    Layout,
    Series,
    Symbol,
    Union,
    Variant,
    word_count,
)
from gamesolve._packing.records import is_number_type, objection, take_apart

MAX_BITS = 2**15
MAX_INTEGER_BITS = 512
SHORT = 8
"""Each item of a tuple up to this long has a layout of its own."""
MAX_SYMBOLS = 64


class UnstorableError(Exception):
    """No layout can hold the value. The message says what it holds."""


def fit(values: Iterable[Any], known: Layout = NOTHING) -> Layout:
    """The tightest layout for these values and all that `known` holds."""
    by_class: dict[type, list[Any]] = {}
    for value in values:
        by_class.setdefault(type(value), []).append(value)
    for cls, group in by_class.items():
        known = join_layouts(known, _fit_class(cls, group))
    if known.bits > MAX_BITS:
        raise UnstorableError(f"more than {MAX_BITS // 8:,} bytes")
    return known


def _fit_class(cls: type, values: list[Any]) -> Variant:
    if is_number_type(cls):
        every: Any = cls if issubclass(cls, enum.Enum) else (False, True) if cls is bool else values
        if cls.__module__ == "numpy" and int(max(every)) >= 2**63:
            raise UnstorableError("a NumPy integer of more than 63 bits; convert it with int() or tolist()")
        return _spanning(cls, int(min(every)), int(max(every)))
    if cls is type(None):
        return Symbol(cls, (None,))
    if issubclass(cls, enum.Enum):
        return _symbol(cls, [*(cls if len(cls) <= MAX_SYMBOLS else ()), *values])
    if cls in (str, tuple, frozenset):
        lengths = set(map(len, values))
        if max(lengths) > MAX_BITS:
            raise UnstorableError(f"a {cls.__name__} of more than {MAX_BITS:,} items")
        if cls is not tuple or len(lengths) > 1 or len(values[0]) > SHORT:
            item = (
                _symbol(str, "".join(values)) if cls is str else fit(item for row in values for item in row)
            )
            return Series(cls, item, min(lengths), max(lengths))
    rows: list[Any] = list(map(take_apart, values))
    if None in rows:
        raise UnstorableError(
            f"a {cls.__name__}, which {objection(cls) or 'has attributes beside its fields'}"
        )
    return _fields(cls, [fit(column) for column in zip(*rows, strict=True)])


def _spanning(cls: type, low: int, high: int) -> Integer:
    """Fit a layout to a range of integers.

    It starts at 0 or is symmetric, so that most samples of one game give the same layout.
    """
    bits = max(high, ~low, 0).bit_length() + (low < 0)
    if bits >= MAX_INTEGER_BITS:
        raise UnstorableError(f"a number that outgrows {MAX_INTEGER_BITS} bits")
    return Integer(cls, -(1 << bits - 1) if low < 0 else 0, bits)


def _symbol(cls: type, values: Iterable[Any]) -> Symbol:
    if cls is str:
        return Symbol(cls, tuple(sorted(set(values))))
    distinct = tuple(dict.fromkeys(values))
    if len(distinct) > MAX_SYMBOLS:
        raise UnstorableError(f"more than {MAX_SYMBOLS} members of {cls.__name__}")
    return Symbol(cls, distinct)


def _fields(cls: type, items: Sequence[Layout]) -> Fields:
    """Lay out a record.

    A board's rows, a row's cells and two players' sets share the range that was seen in any of them.
    """
    shared: dict[object, Layout] = {}
    kinds = [_kind(item, is_cell=cls is tuple and len(items) > 2) for item in items]
    for kind, item in zip(kinds, items, strict=True):
        shared[kind] = join_layouts(shared.get(kind, NOTHING), item) if kind else NOTHING
    return Fields(cls, tuple(shared[kind] if kind else item for kind, item in zip(kinds, items, strict=True)))


def _kind(layout: Layout, *, is_cell: bool) -> object:
    if isinstance(layout, Series):
        inner = frozenset(variant.cls for variant in _variants(layout.item))
        return layout.cls, inner, layout.shortest == layout.longest and layout.longest
    if isinstance(layout, Fields):
        return layout.cls, tuple(tuple(variant.cls for variant in _variants(item)) for item in layout.items)
    return int if is_cell and isinstance(layout, Integer) and layout.cls is int and layout.bits <= 8 else None


def _variants(layout: Layout) -> tuple[Variant, ...]:
    return layout.variants if isinstance(layout, Union) else (layout,)


def join_layouts(first: Layout, second: Layout) -> Layout:
    if first == second:
        return first
    variants = {variant.cls: variant for variant in _variants(first)}
    for variant in _variants(second):
        variants[variant.cls] = _join_variants(variants.get(variant.cls, variant), variant)
    ordered = sorted(variants.values(), key=lambda variant: variant.cls.__qualname__)
    return ordered[0] if len(ordered) == 1 else Union(tuple(ordered))


def _join_variants(first: Any, second: Any) -> Variant:
    if isinstance(first, Integer):
        high = max(each.low + (1 << each.bits) - 1 for each in (first, second))
        return _spanning(first.cls, min(first.low, second.low), high)
    if isinstance(first, Symbol):
        return _symbol(first.cls, first.values + second.values)
    if isinstance(first, Fields) and isinstance(second, Fields) and len(first.items) == len(second.items):
        return Fields(first.cls, tuple(map(join_layouts, first.items, second.items)))
    first, second = _as_series(first), _as_series(second)
    lengths = min(first.shortest, second.shortest), max(first.longest, second.longest)
    return Series(first.cls, join_layouts(first.item, second.item), *lengths)


def _as_series(layout: Fields | Series) -> Series:
    if isinstance(layout, Series):
        return layout
    item: Layout = NOTHING
    for each in layout.items:
        item = join_layouts(item, each)
    return Series(layout.cls, item, len(layout.items), len(layout.items))


def with_room(tight: Layout, misfits: int) -> Layout:
    """Widen a layout to leave spare range, since outgrowing one costs a compilation.

    The least room doubles with each of the `misfits` so far. Past that, all that the last word has is used.
    """
    lone, repeated = 2 << 2 * misfits, (1 << misfits) // 2
    words = word_count(_relaxed(tight, lone, repeated))
    while repeated < 4 and word_count(_relaxed(tight, lone, repeated + 1)) == words:
        repeated += 1
    while lone < 64 and word_count(_relaxed(tight, lone + 1, repeated)) == words:
        lone += 1
    return _relaxed(tight, lone, repeated)


def in_whole_words(tight: Layout, misfits: int) -> Layout:
    """Widen the layout of a value that no table holds, where quick packing counts for more than size."""
    return _relaxed(tight, 64, 1 << misfits)


def _relaxed(layout: Layout, lone: int, repeated: int) -> Layout:
    """Give `lone` more bits to each integer that stands alone, and `repeated` to each in a series."""
    if isinstance(layout, Integer):
        return _wider(layout, lone) if layout.cls is int else layout
    if isinstance(layout, Fields):
        return Fields(layout.cls, tuple(_relaxed(item, lone, repeated) for item in layout.items))
    if isinstance(layout, Union):
        variants: Any = tuple(_relaxed(variant, lone, repeated) for variant in layout.variants)
        return Union(variants)
    if isinstance(layout, Symbol):
        return layout
    # A bit more for each member would double a bitmask.
    item = layout.item if layout.is_bitmask else _relaxed(layout.item, min(repeated, 2 * lone), repeated)
    if layout.shortest == layout.longest:
        return Series(layout.cls, item, layout.shortest, layout.longest)
    return Series(layout.cls, item, 0, layout.longest + repeated * (1 + layout.longest // 4))


def _wider(layout: Integer, more: int) -> Integer:
    """Give an integer more bits, but no more words than it had. The second new bit is a sign."""
    if layout.bits == 64 or not more:
        return layout
    bits = min(layout.bits + more, 64 if layout.bits < 64 else 64 << (layout.bits // 64).bit_length())
    is_signed = layout.low < 0 or more > 1 or bits % 64 == 0
    return Integer(int, -(1 << bits - 1) if is_signed else 0, bits)
