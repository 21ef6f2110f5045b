"""Lengths, items and slices of tuples, strings, tables and lists. Every index is checked."""

import functools

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.backend.pool import is_array
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations import lists
from gamesolve._compiler.operations.arithmetic import word_of
from gamesolve._compiler.types.markers import holds_iterator
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    TEXT,
    Array,
    Buffer,
    Char,
    Known,
    Record,
    Shape,
    UnsupportedError,
    Value,
    as_record,
    describe,
    folded,
    items_of,
    join,
    known,
    loosen,
)


def is_sequence(value: Value) -> bool:
    """Whether the value is a list, a tuple or a NamedTuple."""
    cls = value.cls
    if cls is list or cls is tuple:
        return True
    return isinstance(cls, type) and issubclass(cls, tuple) and as_record(value.shape) is not None


def is_indexable(value: Value) -> bool:
    return is_sequence(value) or value.cls is str or is_array(value.cls)


def is_fixed(value: Value) -> bool:
    """Whether the value is a tuple of known length, which `items_of` can take apart."""
    return isinstance(value.shape, Known | Record) and value.cls is not list and is_sequence(value)


def length(b: Context, sequence: Value) -> Word:
    shape = sequence.shape
    if not is_indexable(sequence):
        raise UnsupportedError(f"{describe(shape)} where a tuple or a list is needed")
    if isinstance(shape, Known | Record):
        return len(shape.value if isinstance(shape, Known) else shape.items)
    if isinstance(shape, Buffer):
        return lists.length(b, sequence)
    return 1 if isinstance(shape, Char) else sequence.words[1]


def as_array(b: Context, sequence: Value, *, is_kept: bool = True) -> Value:
    """Give a sequence's current items as an array, even if it is unordered.

    Unless `is_kept`, the array may be on the stack.
    """
    shape, size = sequence.shape, length(b, sequence)
    if isinstance(shape, Known):
        is_table = shape.cls in (list, tuple, str) or is_array(shape.cls)
        return b.encode(shape if is_table else Known(tuple(shape.value)))
    if isinstance(shape, Char):
        return Value(TEXT, b.conform(sequence, TEXT))
    if isinstance(shape, Buffer):
        return lists.view(b, sequence)
    if isinstance(shape, Array):
        return sequence
    items, element = items_of(sequence), None
    for each in items:
        element = join(element, loosen(each.shape))
    element = element or INT
    if holds_iterator(element):
        raise UnsupportedError("a tuple of iterators; make each a list")
    words = len(items) * element.width
    address = b.allocate(words) if is_kept else b.op(f"ptrtoint ptr {b.variable(words)} to i64")
    start = b.pointer(address)
    for place, each in enumerate(items):
        b.write(b.at(start, place * element.width), each, element)
    return Value(Array(tuple, element), (address, size))


def item_shape(array: Value) -> Shape:
    assert isinstance(array.shape, Array)
    return array.shape.item


def item(b: Context, sequence: Value, index: Value) -> Value:
    size, place = length(b, sequence), word_of(b, index)
    lists.require_order(b, sequence)
    return item_within(b, sequence, lists.checked_index(b, place, size))


def item_within(b: Context, sequence: Value, index: Word) -> Value:
    """Load the item at an index that the caller has checked.

    A constant index into a constant length is checked here.
    """
    shape = sequence.shape
    if isinstance(shape, Char):
        return sequence
    if isinstance(index, int) and isinstance(shape, Known | Record) and not is_array(shape.cls):
        if index >= int(length(b, sequence)):
            b.fail(lists.OUT_OF_RANGE)
        return known(shape.value[index]) if isinstance(shape, Known) else items_of(sequence)[index]
    if (
        length(b, sequence) == 0
        if not isinstance(shape, Buffer)
        else b.assumptions.shape_at(shape.site) is None
    ):
        b.fail(lists.OUT_OF_RANGE)
    array = as_array(b, sequence, is_kept=False)
    element = item_shape(array)
    return b.read(b.at(b.pointer(array.words[0]), b.binary("mul", index, element.width)), element)


def exactly(b: Context, sequence: Value, count: int, complaint: str, cause: object = None) -> list[Value]:
    """Give the items of a sequence, with a fault unless it has `count` of them."""
    size = length(b, sequence)
    if isinstance(size, int) and size != count:
        b.fail(complaint, cause)
    b.fail_if(b.compare("ne", size, count), complaint, cause)
    if is_fixed(sequence):
        return items_of(sequence)
    lists.require_order(b, sequence)
    return [item_within(b, sequence, index) for index in range(count)]


def _clipped(b: Context, bound: Value, default: Word, size: Word) -> Word:
    def one(case: Value) -> Value:
        if case.cls is type(None):
            return folded(default)
        place = word_of(b, case)
        if (is_negative := b.compare("slt", place, 0)) == 0:
            return folded(b.extreme("min", place, size))
        from_end = b.extreme("max", b.binary("add", place, size), 0)
        return folded(b.select(is_negative, from_end, b.extreme("min", place, size)))

    return word_of(b, b.split(one, bound))


def part(b: Context, sequence: Value, start: Value, stop: Value) -> Value:
    """Translate `sequence[start:stop]`, which copies only a list."""
    lists.require_order(b, sequence)
    array = as_array(b, sequence)
    (address, size), element = array.words, item_shape(array)
    first = _clipped(b, start, 0, size)
    count = b.extreme("max", b.binary("sub", _clipped(b, stop, size, size), first), 0)
    cls = sequence.cls if sequence.cls in (list, str) or is_array(sequence.cls) else tuple
    array = Value(
        Array(cls, element), (b.binary("add", address, b.binary("mul", first, 8 * element.width)), count)
    )
    return concatenation(b, list, array) if cls is list else array


def extend(b: Context, target: Value, more: Value) -> None:
    """Add a sequence's items to a local list. The two may be one list."""
    if (is_fixed(more) and int(length(b, more)) <= 2) or isinstance(more.shape, Char):
        for each in [more] if isinstance(more.shape, Char) else items_of(more):
            lists.append(b, target, each)
    elif length(b, more) != 0 and not (
        isinstance(more.shape, Buffer) and b.assumptions.shape_at(more.shape.site) is None
    ):
        lists.add_array(b, target, as_array(b, more, is_kept=False), lists.is_unordered(b, more))


def concatenation(b: Context, cls: type, *parts: Value) -> Value:
    """Make a list, tuple or string of the items of these sequences."""
    size = functools.reduce(functools.partial(b.binary, "add"), [length(b, each) for each in parts])
    made = lists.new_list(b, room=size)
    for each in parts:
        extend(b, made, each)
    return made if cls is list else lists.freeze(b, made) if cls is tuple else lists.as_text(b, made)


def code_point(b: Context, text: Value) -> Word:
    """Translate `ord(text)`."""
    text = b.plain(text)
    if text.cls is not str:
        raise UnsupportedError(f"ord of {describe(text.shape)}")
    (char,) = exactly(b, text, 1, "ord is given a string that is not one character")
    return b.conform(char, CHAR)[0]


# For the prelude


@primitive
def at(b: Context, sequence: Value, index: Value) -> Value:
    """Give the item at an index that is in range, even if the sequence is unordered."""
    return b.split(lambda case: item_within(b, case, word_of(b, index)), sequence)


@primitive
def view(b: Context, sequence: Value) -> Value:
    """Give a sequence's items as a read-only list, which is valid until the sequence changes."""

    def one(case: Value) -> Value:
        array = as_array(b, case)
        return Value(Array(list, item_shape(array)), array.words)

    return b.split(one, sequence)


@primitive
def in_order(b: Context, sequence: Value) -> Value:
    """Give a sequence back, with a fault if its order is arbitrary. A dict is refused."""

    def one(case: Value) -> Value:
        if case.cls is not range:
            length(b, case)
        lists.require_order(b, case)
        return case

    return b.split(one, sequence)


@primitive
def is_char(b: Context, value: Value) -> Value:
    """Whether the value is known at compile time to be a string of one character."""
    return known(loosen(value.shape) == CHAR)


@primitive
def holds_chars(b: Context, value: Value) -> Value:
    """Whether the value is known at compile time to be a list or a tuple of strings of one character."""
    shape = value.shape
    item = b.assumptions.shape_at(shape.site) if isinstance(shape, Buffer) else getattr(shape, "item", None)
    return known(item == CHAR)
