"""Lengths and items of tuples, constant tables and lists. Every index is checked.

A list lives in an arena that the search empties after each node:

    header: | length | capacity in words | address of the items | ...room for the first items
"""

from collections.abc import Sequence
from typing import Any

from gamesolve._compiler.arithmetic import word_of
from gamesolve._compiler.builder import Builder
from gamesolve._compiler.markers import holds_iterator, routines_in
from gamesolve._compiler.shapes import (
    INT,
    SHORT,
    Buffer,
    Known,
    Record,
    Shape,
    Table,
    UnsupportedError,
    Value,
    as_record,
    class_of,
    describe,
    encode,
    items_of,
    join,
    known,
    loosen,
    number,
)

_LENGTH, _CAPACITY, _ITEMS, _HEADER = range(4)
_FIRST_CAPACITY = 29
_OUT_OF_RANGE = "an index is out of range"


def is_sequence(value: Value) -> bool:
    """Whether it is a list, a tuple or a NamedTuple."""
    cls = class_of(value.shape)
    if cls in (list, tuple):
        return True
    return isinstance(cls, type) and issubclass(cls, tuple) and as_record(value.shape) is not None


def is_fixed(value: Value) -> bool:
    """Whether it is a tuple whose length is known now."""
    return (
        is_sequence(value) and class_of(value.shape) is not list and isinstance(value.shape, Known | Record)
    )


def length(b: Builder, sequence: Value) -> Value:
    shape = sequence.shape
    if not is_sequence(sequence):
        raise UnsupportedError(f"{describe(shape)} where a tuple or a list is needed")
    if isinstance(shape, Known | Record):
        return known(len(shape.value if isinstance(shape, Known) else shape.items))
    if isinstance(shape, Table):
        return number(sequence.words[1])
    return number(b.load(b.pointer(sequence.words[0]), _LENGTH))


def item(b: Builder, sequence: Value, index: Value) -> Value:
    size = length(b, sequence)
    if isinstance(size.shape, Known) and isinstance(index.shape, Known):
        place = int(word_of(b, index))
        if not -size.shape.value <= place < size.shape.value:
            b.fail(_OUT_OF_RANGE)
        if isinstance(sequence.shape, Known):
            return known(sequence.shape.value[place])
        return items_of(sequence)[place]
    return item_within(b, sequence, _checked_index(b, index, word_of(b, size)))


def _checked_index(b: Builder, index: Value, size: str) -> str:
    place = word_of(b, index)
    place = b.select(b.compare("slt", place, 0), b.binary("add", place, size), place)
    b.fail_if(b.compare("uge", place, size), _OUT_OF_RANGE)
    return place


def item_within(b: Builder, sequence: Value, index: str) -> Value:
    """The item at an index that is known to be in range."""
    shape = sequence.shape
    element: Shape | None = None
    if isinstance(shape, Known):
        offset, element = _table(b, shape.value)
        start = b.at("@pool", offset)
    elif isinstance(shape, Table):
        start = b.at("@pool", sequence.words[0]) if shape.in_pool else b.pointer(sequence.words[0])
        element = shape.item
    elif isinstance(shape, Buffer):
        start, element = b.pointer(b.load(b.pointer(sequence.words[0]), _ITEMS)), b.shape_at(shape.site)
    else:
        items = items_of(sequence)
        for each in items:
            element = join(element, each.shape)
        if element is not None and holds_iterator(element):
            raise UnsupportedError("a tuple of iterators")
        if element is not None:
            start = b.variable(len(items) * element.width)
            for place, each in enumerate(items):
                b.write(b.at(start, place * element.width), each, element)
    if element is None:
        b.fail(_OUT_OF_RANGE)
    return b.read(b.at(start, b.binary("mul", index, element.width)), element)


def _table(b: Builder, values: Sequence[Any]) -> tuple[int, Shape]:
    """A constant sequence's place in the pool, and the shape of its items."""
    constants, pool = b.findings.constants, b.findings.pool

    def place(values: Sequence[Any], shape: Shape) -> int:
        words = [word for value in values for word in encode(value, shape, place)]
        pool.extend(words)
        return len(pool) - len(words)

    key = "table", Known(values)
    if key not in constants:
        shape = _common_shape(values)
        constants[key] = place(values, shape), shape
    return constants[key]  # type: ignore[no-any-return]


def _common_shape(values: Sequence[Any]) -> Shape:
    kinds = set(map(type, values))
    if kinds == {tuple} and len(set(map(len, values))) == 1 and len(values[0]) <= SHORT:
        return Record(tuple, tuple(map(_common_shape, zip(*values, strict=True))))
    if kinds in ({tuple}, {list}):
        return Table(kinds.pop(), _common_shape([inner for value in values for inner in value]))
    if kinds <= {int} and all(value.bit_length() < 64 for value in values):
        return INT
    shape = loosen(Known(values[0]))
    for value in values:
        shape = join(shape, loosen(Known(value)))
    return shape


def new_list(b: Builder, items: Sequence[Value] = ()) -> Value:
    address = _allocate(b, str(_HEADER + _FIRST_CAPACITY))
    header = b.pointer(address)
    b.store(header, _LENGTH, 0)
    b.store(header, _CAPACITY, _FIRST_CAPACITY)
    b.store(header, _ITEMS, b.binary("add", address, 8 * _HEADER))
    made = Value(Buffer(list, b.site), (address,))
    for each in items:
        append(b, made, each)
    return made


def _allocate(b: Builder, words: str) -> str:
    address = b.load(b.arena_top)
    top = b.binary("add", address, b.binary("mul", words, 8))
    b.fail_if(b.compare("ugt", top, b.load(b.arena_end)), "the lists built for one position are too long")
    b.store(b.arena_top, 0, top)
    return address


def freeze(value: Value) -> Value:
    """A list that nothing else refers to, as a tuple."""
    assert isinstance(value.shape, Buffer)
    return Value(Buffer(tuple, value.shape.site), value.words)


def require_local_list(target: Value) -> None:
    if not isinstance(target.shape, Buffer) or target.shape.cls is not list:
        raise UnsupportedError(f"a change to a {describe(target.shape)} that is not a local list")


def _open_for(b: Builder, target: Value, value: Value) -> tuple[str, Shape]:
    """The header of a list that may be changed, and the shape of its items once it holds `value`."""
    require_local_list(target)
    assert isinstance(target.shape, Buffer)
    if holds_iterator(value.shape) or routines_in(value.shape):
        raise UnsupportedError("a list of iterators or functions")
    return b.pointer(target.words[0]), b.widen(target.shape.site, loosen(value.shape))


def append(b: Builder, target: Value, value: Value) -> Value:
    header, element = _open_for(b, target, value)
    size = b.load(header, _LENGTH)
    used = b.binary("mul", size, element.width)
    needed = b.binary("add", used, element.width)
    b.block, roomy = b.branch(b.compare("ugt", needed, b.load(header, _CAPACITY)), rarely=True)
    capacity = b.binary("mul", needed, 2)
    moved = _allocate(b, capacity)
    old, size_in_bytes = b.pointer(b.load(header, _ITEMS)), b.binary("mul", used, 8)
    b.do(
        f"call void @llvm.memcpy.p0.p0.i64(ptr {b.pointer(moved)}, ptr {old}, i64 {size_in_bytes}, i1 false)"
    )
    b.store(header, _CAPACITY, capacity)
    b.store(header, _ITEMS, moved)
    b.merge([(b.block, known(None)), (roomy, known(None))])
    b.write(b.at(b.pointer(b.load(header, _ITEMS)), used), value, element)
    b.store(header, _LENGTH, b.binary("add", size, 1))
    return known(None)


def set_item(b: Builder, target: Value, index: Value, value: Value) -> Value:
    header, element = _open_for(b, target, value)
    place = b.binary("mul", _checked_index(b, index, b.load(header, _LENGTH)), element.width)
    b.write(b.at(b.pointer(b.load(header, _ITEMS)), place), value, element)
    return known(None)


def drop_last(b: Builder, target: Value) -> Value:
    """Shorten a list that is not empty."""
    require_local_list(target)
    header = b.pointer(target.words[0])
    b.store(header, _LENGTH, b.binary("sub", b.load(header, _LENGTH), 1))
    return known(None)


def exactly(b: Builder, sequence: Value, count: int, complaint: str) -> list[Value]:
    """The items of a sequence that must have `count` of them."""
    size = length(b, sequence)
    if isinstance(size.shape, Known):
        if size.shape.value != count:
            b.fail(complaint)
        return [item(b, sequence, known(index)) for index in range(count)]
    b.fail_if(b.compare("ne", size.words[0], count), complaint)
    return [item_within(b, sequence, str(index)) for index in range(count)]
