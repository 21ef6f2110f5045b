"""Packed words to states, as `_packing.layouts` does in Python."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

from gamesolve._compiler.backend.ir import Register, Word
from gamesolve._compiler.backend.pool import as_signed
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations import bitmasks, boxes, dict_fields, lists, sequences
from gamesolve._compiler.operations.arithmetic import is_numpy, word_of
from gamesolve._compiler.prelude.byte_strings import ByteArray, Bytes
from gamesolve._compiler.prelude.deques import Deque
from gamesolve._compiler.prelude.dicts import Counter, Dict
from gamesolve._compiler.prelude.probing import FEW, board_index, index_for
from gamesolve._compiler.prelude.sets import BitSet, FrozenSet, Set
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    NONE,
    TEXT,
    UNSIGNED,
    Array,
    Buffer,
    Known,
    Number,
    Record,
    Shape,
    Value,
    items_of,
    join,
    known,
    number,
    record,
    signed_shape,
    variants_of,
    within,
)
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
    is_mutable,
)
from gamesolve._packing.mutables import COLLECTIONS, DICTS, Absent

_NO_INDEX = Value(Array(list, INT), (0, 0))
_STAND_INS: dict[Any, Any] = {cls.imitates: cls for cls in (Dict, Counter, Set, Deque, ByteArray)}
ABSENT = known(Absent.ABSENT)


@primitive
def unpack(b: Context, layout: Value, address: Value) -> Value:
    """Unpack the state at this address. Strings, collections and objects are built in the arena."""
    if is_mutable(layout.constant):
        b.begin_state()
    return _read(b, layout.constant, b.pointer(word_of(b, address)), 0)


@functools.lru_cache(maxsize=1024)
def shape_of(layout: Layout) -> Shape:
    """Give the shape of the values that `unpack` makes of this layout."""
    if isinstance(layout, Integer):
        if layout.bits - bool(layout.low) < 64:
            return INT if layout.cls is int else Number(layout.cls)
        return UNSIGNED if layout.bits == 64 else signed_shape(layout.bits + (not layout.low))
    if isinstance(layout, Label):
        return TEXT
    if isinstance(layout, Instance):
        return Buffer(layout.cls, (layout, 0))
    if not isinstance(layout, Union) and layout.cls in COLLECTIONS:
        parts = [Buffer(list, (layout, place)) for place in range(1 + (layout.cls in DICTS))]
        parts += [Buffer(list, lists.INTEGERS)] * (layout.cls in (set, *DICTS))
        return parts[0] if layout.cls is list else Record(_STAND_INS[layout.cls], tuple(parts))
    assert not isinstance(layout, Keyed)
    if isinstance(layout, Symbol):
        return CHAR if layout.cls is str else functools.reduce(join, map(Known, layout.values))  # type: ignore[arg-type]
    if isinstance(layout, Union):
        return functools.reduce(join, map(shape_of, layout.variants or [Integer(int, 0, 0)]))
    if isinstance(layout, Fields):
        items = tuple(map(shape_of, layout.items))
        # The rules will index a board's rows, which is quicker in memory.
        is_board = (
            layout.cls is tuple
            and len(items) > 2
            and len(set(items)) == 1
            and not isinstance(items[0], Number)
        )
        return Array(tuple, items[0]) if is_board else Record(layout.cls, items)
    if layout.cls is str:
        return CHAR if layout.shortest == layout.longest == 1 else TEXT
    if layout.is_bitmask and layout.bits <= bitmasks.MOST_BITS and (shape := _bitmask_shape(layout.item)):
        return shape
    item = shape_of(layout.item)
    if layout.cls is bytes:
        return Record(Bytes, (Array(list, item),))
    return (
        Array(tuple, item) if layout.cls is tuple else Record(FrozenSet, (Array(list, item), _NO_INDEX.shape))
    )


@functools.lru_cache(maxsize=1024)
def _bitmask_shape(member: Layout) -> Shape | None:
    """Give the shape of a set that stays a bitmask, or `None` if members of this layout do not allow that."""
    fields, waiting = [], [member]
    while waiting:
        layout = waiting.pop()
        if isinstance(layout, Fields) and isinstance(shape_of(layout), Record):
            waiting += reversed(layout.items)
        elif isinstance(layout, Series) and shape_of(layout) == CHAR:
            waiting.append(layout.item)
        elif isinstance(layout, Integer) or (
            type(layout) is Symbol and layout.cls.__eq__ in (object.__eq__, str.__eq__)
        ):
            fields += [layout] * shape_of(layout).width
        else:
            return None
    bits = max(64, 1 << member.bits)
    cls = type("BitSet", (BitSet,), {"member_shape": shape_of(member), "fields": tuple(fields), "bits": bits})
    return Record(cls, (Number(int, bits),))


def word_and_bit(b: Context, offset: Word) -> tuple[Word, Word]:
    return (
        divmod(offset, 64)
        if isinstance(offset, int)
        else (b.binary("lshr", offset, 6), b.binary("and", offset, 63))
    )


def in_groups(
    b: Context, layout: Series, count: Word, group: Callable[[Word, Word, Word, int], object]
) -> None:
    """Call `group(first item, its offset, items, bits)` for each run of items that fills at most a word."""
    bits = layout.item.bits
    per = max(1, 64 // max(bits, 1))

    def one(index: Word) -> None:
        first = b.binary("mul", index, per)
        size = b.extreme("min", b.binary("sub", count, first), per)
        group(first, b.binary("mul", first, bits), size, min(per, layout.longest) * bits)

    if layout.longest <= per:
        one(0)
    elif isinstance(count, int) and count <= 4 * per:
        for index in range(-(-count // per)):
            one(index)
    else:
        b.repeat(b.binary("udiv", b.binary("add", count, per - 1), per), one)


def _get(b: Context, words: Register, offset: Word, bits: int) -> Word:
    """Load a bit field of up to 64 bits."""
    if not bits:
        return 0
    index, shift = word_and_bit(b, offset)
    code = b.binary("lshr", b.load(words, index), shift)
    if not isinstance(shift, int) or shift + bits > 64:
        # The word that holds the field's last bit. If that is the first word again, the mask drops it.
        last = b.load(words, word_and_bit(b, b.binary("add", offset, bits - 1))[0])
        code = b.binary("or", code, b.binary("shl", b.binary("shl", last, 1), b.binary("sub", 63, shift)))
    return b.binary("and", code, as_signed((1 << bits) - 1))


def _read(b: Context, layout: Layout, words: Register, offset: Word) -> Value:
    shape = shape_of(layout)
    if isinstance(layout, Integer):
        return _read_integer(b, layout, words, offset)
    if isinstance(layout, Symbol):
        code = _get(b, words, offset, layout.bits)
        if isinstance(layout, Label):
            return _label(b, layout, code)
        if layout.cls is not str:
            return Value(shape, (code,) * shape.width)
        return sequences.item_within(b, known("".join(layout.values) or " "), code)
    if isinstance(layout, Union):
        if not layout.variants:
            return number(0)
        tags = b.switch(_get(b, words, offset, layout.tag_bits), len(layout.variants))
        at = b.binary("add", offset, layout.tag_bits)
        cases = list(zip(tags, map(known, layout.variants), strict=True))
        return b.merge(
            b.each(cases, lambda case: Value(shape, b.conform(_read(b, case.constant, words, at), shape)))
        )
    if isinstance(layout, Series):
        return _read_series(b, layout, words, offset)
    if isinstance(layout, Keyed):
        return _read_keyed(b, layout, words, offset)
    items = []
    for item in layout.items:
        value = _read(b, item, words, offset)
        items.append(Value(shape_of(item), b.conform(value, shape_of(item))))
        offset = b.binary("add", offset, item.bits)
    b.guard_class(layout.cls)
    if isinstance(layout, Instance):
        return _box_of(b, layout, items)
    return (
        sequences.as_array(b, record(tuple, items)) if isinstance(shape, Array) else record(layout.cls, items)
    )


def _label(b: Context, layout: Label, code: Word) -> Value:
    words = b.conform(known(layout.values[0]), TEXT)
    for place, label in enumerate(layout.values[1:], 1):
        pairs = zip(b.conform(known(label), TEXT), words, strict=True)
        words = tuple([b.select(b.compare("eq", code, place), *pair) for pair in pairs])
    return Value(TEXT, words)


def _site(b: Context, layout: Layout, place: int = 0) -> Hashable:
    """The site of a state's list or box. A dict has one for its keys, and one for its values."""
    b.assumptions.note(("unpacked", (layout, place)))
    return layout, place


def _box_of(b: Context, layout: Instance, items: list[Value]) -> Value:
    site = _site(b, layout)
    for name, item in zip(layout.names, items, strict=True):
        for variant in variants_of(item.shape):
            if variant != ABSENT.shape:
                boxes.declare(b, site, name, variant)
    box = boxes.new_box(b, layout.cls, site)

    def put(name: str, value: Value) -> Value:
        if value != ABSENT:
            boxes.put(b, box, name, value)
        return NONE

    for name, item in zip(layout.names, items, strict=True):
        if ABSENT.shape in variants_of(item.shape):
            b.split(functools.partial(put, name), item)
        else:
            put(name, item)
    return box


def _read_keyed(b: Context, layout: Keyed, words: Register, offset: Word) -> Value:
    values = _read(b, layout.values, words, offset)
    if isinstance(layout.values, Fields):
        for name, item in zip(layout.names, layout.values.items, strict=True):
            dict_fields.declare(b, name, shape_of(item))
    parts = []
    for place, source in enumerate((known(layout.names), values)):
        array, site = sequences.as_array(b, source, is_kept=False), _site(b, layout, place)
        parts.append(lists.list_of(b, site, array))
    return _collection(b, layout.cls, parts, len(layout.names))


def _collection(b: Context, cls: type, parts: list[Value], longest: int) -> Value:
    """Make a collection of its items' list, or a dict of the lists of its keys and its values."""
    if cls in (set, *DICTS):
        key = sequences.item_shape(sequences.as_array(b, parts[0]))
        is_board = longest > 8 and all(isinstance(each, Number | Record) for each in within(key))
        parts = [*parts, b.run(board_index if is_board else index_for, parts[0])]
    return parts[0] if cls is list else record(_STAND_INS[cls], parts)


def _read_integer(b: Context, layout: Integer, words: Register, offset: Word) -> Value:
    shape = shape_of(layout)
    b.has_numpy_state |= is_numpy(layout.cls)
    parts = [
        _get(b, words, b.binary("add", offset, start), min(64, layout.bits - start))
        for start in range(0, layout.bits, 64)
    ]
    if layout.low:
        parts[-1] = b.binary("sub", parts[-1], as_signed(1 << (layout.bits - 1) % 64))
    sign = b.binary("ashr", parts[-1], 63) if layout.low and len(parts) < shape.width else 0
    return Value(shape, (*parts, *[sign] * (shape.width - len(parts))))


def _read_series(b: Context, layout: Series, words: Register, offset: Word) -> Value:
    element, bits = shape_of(layout.item), layout.item.bits
    if shape_of(layout) == CHAR:
        return _read(b, layout.item, words, offset)
    masks = [
        _get(b, words, b.binary("add", offset, at), min(64, layout.bits))
        for at in range(0, layout.bits * layout.is_bitmask, 64)
    ]
    if bitmasks.is_bitmask(whole := Value(shape_of(layout), tuple(masks))):
        for inner in within(element):
            b.guard_class(inner.cls)
        return whole
    sizes = [b.intrinsic("i64", "ctpop.i64", ("i64", mask)) for mask in masks]
    count: Word = 0 if masks else b.binary("add", _get(b, words, offset, layout.length_bits), layout.shortest)
    for size in sizes:
        count = b.binary("add", count, size)
    if layout.cls in COLLECTIONS:
        shapes = [element]
        if layout.cls in DICTS:
            shapes = list(element.items) if isinstance(element, Record) else [INT, INT]
        columns = [
            lists.filled(b, _site(b, layout, at), None if layout.item == NOTHING else shape, count)
            for at, shape in enumerate(shapes)
        ]
    else:
        columns = [(NONE, b.allocate(b.binary("mul", count, element.width)), element)]
    address, code = columns[0][1], b.variable(1)

    def store(index: Word, source: Register, at: Word) -> None:
        item = _read(b, layout.item, source, at)
        for (_, start, shape), part in zip(
            columns, items_of(item) if layout.cls in DICTS else [item], strict=True
        ):
            b.write(b.at(b.pointer(start), b.binary("mul", index, shape.width)), part, shape)

    def group(first: Word, at: Word, size: Word, most_bits: int) -> None:
        at = b.binary("add", b.binary("add", offset, layout.length_bits), at)
        if bits > 32:
            b.repeat(size, lambda _: store(first, words, at))
            return
        # The last group may be short, and a whole one would then be read from past the end.
        total = (
            _get(b, words, at, size * bits if isinstance(size, int) else most_bits)
            if isinstance(size, int) or first == 0
            else None
        )

        def one(index: Word) -> None:
            shift = b.binary("mul", index, bits)
            b.store(
                code,
                0,
                _get(b, words, b.binary("add", at, shift), bits)
                if total is None
                else b.binary("lshr", total, shift),
            )
            store(b.binary("add", first, index), code, 0)

        b.repeat(size, one)

    done: Word = 0
    for place, (mask, size) in enumerate(zip(masks, sizes, strict=True) if layout.item != NOTHING else ()):
        rest = b.variable(1)
        b.store(rest, 0, mask)

        def member(index: Word, place: int = place, rest: Register = rest, done: Word = done) -> None:
            left = b.load(rest)
            b.store(
                code, 0, b.binary("add", b.intrinsic("i64", "cttz.i64", ("i64", left), ("i1", 1)), 64 * place)
            )
            b.store(rest, 0, b.binary("and", left, b.binary("sub", left, 1)))
            store(b.binary("add", done, index), code, 0)

        b.repeat(size, member)
        done = b.binary("add", done, size)
    if not masks and layout.longest and layout.item != NOTHING:
        in_groups(b, layout, count, group)
    if layout.cls in COLLECTIONS:
        return _collection(b, layout.cls, [made for made, _, _ in columns], layout.longest)
    if layout.cls is bytes:
        return Value(shape_of(layout), (address, count))
    if layout.cls is not frozenset:
        return Value(Array(layout.cls, element), (address, count))
    members = Value(Array(list, element), (address, count))
    is_small = (layout.bits if masks else layout.longest) <= 2 * FEW + 16
    return record(
        FrozenSet, (members, _NO_INDEX if is_small else b.run(sequences.view, b.run(index_for, members)))
    )
