"""Finds the tightest layout for some sample values, and then leaves room for those not yet met."""

import collections
import enum
import itertools
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

import attrs

from gamesolve._core.records import declared_fields, is_frozen
from gamesolve._packing.layouts import (
    NOTHING,
    Fields,
    Instance,
    Integer,
    Keyed,
    Label,
    Layout,
    Series,
    Symbol,
    Union,
    Unordered,
    Variant,
    word_count,
)
from gamesolve._packing.mutables import (
    COLLECTIONS,
    DICTS,
    HASHED,
    MOST_ATTRIBUTES,
    Absent,
    attributes_of,
    instance_objection,
    is_instance_class,
    is_mutable_part,
    walk,
)
from gamesolve._packing.records import is_number_type, objection, take_apart

MAX_BITS = 2**15
TOO_LARGE = f"more than {MAX_BITS // 8:,} bytes"
MAX_INTEGER_BITS = 512
SHORT = 8
"""Each item of a tuple up to this long has a layout of its own."""
MAX_SYMBOLS = 64
_FROZEN, _MAY_CHANGE, _IN_MUTABLE = range(3)
"""Where a value lies. Table files have no form for a `Label`, so only a mutable part has those."""
_MOST_LABELS = 8
_MOST_PARTS = 2**15
_SERIES = COLLECTIONS | {str, bytes, tuple, frozenset}
_ABSENT = Symbol(Absent, (Absent.ABSENT,))
_BY_IDENTITY = (
    "that counts by identity, as one that the game or a module holds does; store a copy, an index or an "
    "enum member, or read it from there"
)
_REMEDIES = {
    "float": "is not stored; use an int, such as a count of halves",
    "defaultdict": "gains keys as it is read; use a dict, and its get method",
    "OrderedDict": "is not stored; use a dict, which keeps its order too",
    "range": "is not stored; use a tuple",
}


class UnstorableError(Exception):
    """No layout can hold the value. The message says what it holds."""


def obstacles(value: Any, name: str, pinned: Container[int] = ()) -> dict[str, str]:
    """Each kind of part that keeps a value from being stored, with the path of the first of its kind.

    `pinned` has the `id` of each part that counts by identity.
    """
    found: dict[str, str] = {}
    for count, (path, part, first) in enumerate(walk(value, name)):
        cls = type(part)
        if count > _MOST_PARTS:
            return found | {TOO_LARGE: name}
        if first is not None:
            kind = f"one {cls.__name__} in two places; build a new one for each place"
            if path.startswith((f"{first}.", f"{first}[")):
                kind = f"a {cls.__name__} that holds itself; refer to it by an index or a name"
                found.pop(f"a {cls.__name__} {_BY_IDENTITY}", None)  # The cycle is why.
            found.setdefault(kind, f"{first} and {path}")
        elif path.endswith(HASHED) and any(is_mutable_part(inner) for _, inner, _ in walk(part, name)):
            found.setdefault(
                f"a {cls.__name__} that may change, in a set or as a key; freeze its class", path
            )
        elif (reason := _objection(part)) is not None:
            found.setdefault(f"a {cls.__name__}, which {reason}", path)
        elif id(part) in pinned:
            found.setdefault(f"a {cls.__name__} {_BY_IDENTITY}", path)
    return found


def _objection(value: Any) -> str | None:
    cls: Any = type(value)
    if cls is collections.deque and value.maxlen is not None:
        return "has a maxlen; use a list"
    if cls in _SERIES or is_number_type(cls) or issubclass(cls, enum.Enum) or is_instance_class(cls):
        return None
    if take_apart(value) is not None:
        return None
    if cls.__module__ == "numpy" or is_frozen(cls) or (issubclass(cls, tuple) and declared_fields(cls)):
        return objection(cls) or "has attributes beside its fields"
    is_standard = cls.__module__ in ("builtins", "collections")
    remedy = _REMEDIES.get(cls.__name__) if is_standard else None
    return remedy or instance_objection(cls) or "has attributes beside its fields"


def fit(values: Iterable[Any], known: Layout = NOTHING, *, may_change: bool = True) -> Layout:
    """The tightest layout for these values and all that `known` holds.

    If they `may_change`, they must be free of `obstacles`. Otherwise a mutable part is refused.
    """
    return _fit(values, _MAY_CHANGE if may_change else _FROZEN, known)


def _fit(values: Iterable[Any], place: int, known: Layout = NOTHING) -> Layout:
    by_class: dict[type, list[Any]] = {}
    for value in values:
        by_class.setdefault(type(value), []).append(value)
    for cls, group in by_class.items():
        is_mutable = cls in COLLECTIONS or (cls not in _SERIES and is_instance_class(cls))
        if is_mutable and place == _FROZEN:
            raise UnstorableError(f"a {cls.__name__}, which may change")
        known = join_layouts(known, _fit_class(cls, group, _IN_MUTABLE if is_mutable else place))
    if known.bits > MAX_BITS:
        raise UnstorableError(TOO_LARGE)
    return known


def _fit_class(cls: type, values: list[Any], place: int) -> Variant:
    if is_number_type(cls):
        every: Any = cls if issubclass(cls, enum.Enum) else (False, True) if cls is bool else values
        if cls.__module__ == "numpy" and int(max(every)) >= 2**63:
            raise UnstorableError("a NumPy integer of more than 63 bits; convert it with int() or tolist()")
        return _spanning(cls, int(min(every)), int(max(every)))
    if cls is type(None):
        return Symbol(cls, (None,))
    if issubclass(cls, enum.Enum):
        return _symbol(cls, [*(cls if len(cls) <= MAX_SYMBOLS else ()), *values])
    if cls in _SERIES:
        lengths = set(map(len, values))
        if max(lengths) > MAX_BITS:
            raise UnstorableError(f"a {cls.__name__} of more than {MAX_BITS:,} items")
        if cls in DICTS:
            return _fit_dicts(cls, values)
        if cls is str:
            return _labels(values) if place == _IN_MUTABLE and lengths != {1} else _text(values)
        if cls is not tuple or len(lengths) > 1 or len(values[0]) > SHORT:
            item = _fit(itertools.chain.from_iterable(values), place)
            return Series(cls, item, min(lengths), max(lengths))
    if is_instance_class(cls):
        return _fit_instances(cls, list(map(attributes_of, values)))
    rows: list[Any] = list(map(take_apart, values))
    if None in rows:
        raise UnstorableError(f"a {cls.__name__}, which {_objection(values[rows.index(None)])}")
    return _fields(cls, [_fit(column, place) for column in zip(*rows, strict=True)])


def _text(values: Sequence[str]) -> Series:
    return Series(str, _symbol(str, "".join(values)), min(map(len, values)), max(map(len, values)))


def _labels(values: Sequence[str]) -> Label | Series:
    distinct = tuple(sorted(set(values)))
    return Label(str, distinct) if len(distinct) <= _MOST_LABELS else _text(distinct)


def _fit_instances(cls: type, rows: list[dict[str, Any]]) -> Instance:
    names = tuple(sorted(set().union(*rows)))
    if len(names) > MOST_ATTRIBUTES:
        raise UnstorableError(f"a {cls.__name__} with more than {MOST_ATTRIBUTES} attributes")
    items = [_fit((row.get(name, Absent.ABSENT) for row in rows), _IN_MUTABLE) for name in names]
    return Instance(cls, _fields(cls, items).items, names=names)


def _fit_dicts(cls: type, dicts: list[Any]) -> Keyed | Series:
    names = [tuple(each) for each in dicts]
    if names[0] and all(each == names[0] for each in names):
        keys = _fit(names, _IN_MUTABLE)
        if len(codes := set(map(keys.pack, names))) == 1:
            size = len(names[0])
            if size <= 2 * SHORT and all(type(name) is str for name in names[0]):  # It is used as a record.
                columns = [_fit((each[name] for each in dicts), _IN_MUTABLE) for name in names[0]]
                return Keyed(cls, keys, codes.pop(), _fields(tuple, columns))
            item = _fit((value for each in dicts for value in each.values()), _IN_MUTABLE)
            return Keyed(cls, keys, codes.pop(), Series(tuple, item, size, size))
    pair = _fit((pair for each in dicts for pair in each.items()), _IN_MUTABLE)
    return Series(cls, pair, min(map(len, dicts)), max(map(len, dicts)))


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
    if isinstance(layout, Keyed):
        return layout.keys, layout.code
    if isinstance(layout, Instance):
        return layout.cls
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
    if isinstance(first, Label) and isinstance(second, Label):
        return _labels(first.values + second.values)
    if type(first) is Symbol:
        return _symbol(first.cls, first.values + second.values)
    if isinstance(first, Instance):
        names = tuple(sorted({*first.names, *second.names}))
        ours, theirs = (dict(zip(each.names, each.items, strict=True)) for each in (first, second))
        items = [join_layouts(ours.get(name, _ABSENT), theirs.get(name, _ABSENT)) for name in names]
        return Instance(first.cls, tuple(items), names=names)
    if type(first) is type(second) is Keyed and (first.keys, first.code) == (second.keys, second.code):
        values: Any = _join_variants(first.values, second.values)
        return attrs.evolve(first, values=values)
    if isinstance(first, Fields) and isinstance(second, Fields) and len(first.items) == len(second.items):
        return Fields(first.cls, tuple(map(join_layouts, first.items, second.items)))
    first, second = _as_series(first), _as_series(second)
    lengths = min(first.shortest, second.shortest), max(first.longest, second.longest)
    return Series(first.cls, join_layouts(first.item, second.item), *lengths)


def _as_series(layout: Any) -> Series:
    if isinstance(layout, Series):
        return layout
    if isinstance(layout, Label):
        return _text(layout.values)
    if isinstance(layout, Keyed):
        keys, values = _as_series(layout.keys), _as_series(layout.values)
        return Series(layout.cls, Fields(tuple, (keys.item, values.item)), keys.longest, keys.longest)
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
    if not isinstance(layout, Series):
        return _with_each(layout, lambda inner: _relaxed(inner, lone, repeated))
    # A bit more for each member would double a bitmask.
    is_tight = layout.is_bitmask or (layout.cls in DICTS and attrs.evolve(layout, cls=set).is_bitmask)
    item = layout.item if is_tight else _relaxed(layout.item, min(repeated, 2 * lone), repeated)
    if layout.cls in (bytes, bytearray) and isinstance(item, Integer):
        item = Integer(int, 0, min(8, item.bits))
    if layout.shortest == layout.longest:
        return Series(layout.cls, item, layout.shortest, layout.longest)
    return Series(layout.cls, item, 0, layout.longest + repeated * (1 + layout.longest // 4))


def without_order(layout: Layout, ignored: Callable[[type], Iterable[str]]) -> Layout:
    """The layout of a key that leaves out the order of dicts, and some attributes of each class."""
    if isinstance(layout, Instance) and (unused := tuple(ignored(layout.cls))):
        kept = {
            name: item for name, item in zip(layout.names, layout.items, strict=True) if name not in unused
        }
        layout = Instance(layout.cls, tuple(kept.values()), names=tuple(kept), ignored=unused)
    layout = _with_each(layout, lambda inner: without_order(inner, ignored))
    if isinstance(layout, Series) and layout.cls in DICTS:
        return Unordered(layout.cls, layout.item, layout.shortest, layout.longest)
    return layout


def _with_each(layout: Layout, change: Callable[[Any], Any]) -> Layout:
    """Change each layout that is directly inside this one."""
    if isinstance(layout, Fields):
        return attrs.evolve(layout, items=tuple(map(change, layout.items)))
    if isinstance(layout, Union):
        return Union(tuple(map(change, layout.variants)))
    if isinstance(layout, Keyed):
        return attrs.evolve(layout, values=change(layout.values))
    return attrs.evolve(layout, item=change(layout.item)) if isinstance(layout, Series) else layout


def _wider(layout: Integer, more: int) -> Integer:
    """Give an integer more bits, but no more words than it had. The second new bit is a sign."""
    if layout.bits == 64 or not more:
        return layout
    bits = min(layout.bits + more, 64 if layout.bits < 64 else 64 << (layout.bits // 64).bit_length())
    is_signed = layout.low < 0 or more > 1 or bits % 64 == 0
    return Integer(int, -(1 << bits - 1) if is_signed else 0, bits)
