"""What the search needs beyond Python: raw memory, atomics, and states as rows of words."""

import itertools
from collections.abc import Callable
from typing import Any

from gamesolve._compiler import arithmetic, sequences
from gamesolve._compiler.arithmetic import from_flag, word_of
from gamesolve._compiler.builder import OUTGROWS, Builder
from gamesolve._compiler.objects import Primitive
from gamesolve._compiler.shapes import (
    MAX_WORD,
    SHORT,
    Choice,
    Known,
    Record,
    Shape,
    Table,
    UnsupportedError,
    Value,
    as_record,
    class_of,
    describe,
    is_storable,
    items_of,
    known,
    loosen,
    number,
    record,
    variants_of,
    within,
)
from gamesolve._packing.records import objection

MAX_ITEMS = 256
"""The longest tuple that a state or a key may hold."""

_NOTHING = known(None)


def _intrinsic(emit: Callable[..., Value]) -> Callable[..., Any]:
    return Primitive(emit)  # type: ignore[return-value]


def _text(value: Value) -> str:
    assert isinstance(value.shape, Known)
    return str(value.shape.value)


def _word_at(b: Builder, address: Value, index: Value) -> str:
    return b.at(b.pointer(word_of(b, address)), word_of(b, index))


@_intrinsic
def load(b: Builder, address: Value, index: Value) -> Value:
    return number(b.load(_word_at(b, address, index)))


@_intrinsic
def store(b: Builder, address: Value, index: Value, word: Value) -> Value:
    b.store(_word_at(b, address, index), 0, word_of(b, word))
    return _NOTHING


@_intrinsic
def load_shared(b: Builder, address: Value, index: Value) -> Value:
    """Read a word that another thread may be writing."""
    return number(b.op(f"load atomic i64, ptr {_word_at(b, address, index)} monotonic, align 8"))


@_intrinsic
def store_shared(b: Builder, address: Value, index: Value, word: Value) -> Value:
    b.do(f"store atomic i64 {word_of(b, word)}, ptr {_word_at(b, address, index)} monotonic, align 8")
    return _NOTHING


@_intrinsic
def fence(b: Builder, ordering: Value) -> Value:
    b.do(f"fence {_text(ordering)}")
    return _NOTHING


def _half_at(b: Builder, address: Value, index: Value) -> str:
    return b.op(f"getelementptr i32, ptr {b.pointer(word_of(b, address))}, i64 {word_of(b, index)}")


def _half_of(b: Builder, word: Value) -> str:
    return b.op(f"trunc i64 {word_of(b, word)} to i32")


@_intrinsic
def load_half(b: Builder, address: Value, index: Value) -> Value:
    """Like `load_shared`, for a row of signed 32-bit numbers."""
    half = b.op(f"load atomic i32, ptr {_half_at(b, address, index)} monotonic, align 4")
    return number(b.op(f"sext i32 {half} to i64"))


@_intrinsic
def store_half(b: Builder, address: Value, index: Value, word: Value) -> Value:
    b.do(f"store atomic i32 {_half_of(b, word)}, ptr {_half_at(b, address, index)} monotonic, align 4")
    return _NOTHING


@_intrinsic
def exchange_half(b: Builder, address: Value, expected: Value, word: Value) -> Value:
    """Store `word` if the address holds `expected`, in one step, and say whether it did."""
    pointer, old, new = b.pointer(word_of(b, address)), _half_of(b, expected), _half_of(b, word)
    pair = b.op(f"cmpxchg ptr {pointer}, i32 {old}, i32 {new} acquire monotonic, align 4")
    return from_flag(b, b.op(f"extractvalue {{i32, i1}} {pair}, 1"))


@_intrinsic
def prefetch(b: Builder, address: Value) -> Value:
    b.do(f"call void @llvm.prefetch.p0(ptr {b.pointer(word_of(b, address))}, i32 0, i32 3, i32 1)")
    return _NOTHING


@_intrinsic
def high_product(b: Builder, left: Value, right: Value) -> Value:
    """The upper 64 bits of the product of two words read as unsigned."""
    x, y = (b.op(f"zext i64 {word_of(b, value)} to i128") for value in (left, right))
    high = b.op(f"lshr i128 {b.op(f'mul i128 {x}, {y}')}, 64")
    return number(b.op(f"trunc i128 {high} to i64"))


@_intrinsic
def pick(b: Builder, condition: Value, if_true: Value, otherwise: Value) -> Value:
    """A conditional expression without a branch, for conditions that the processor cannot predict."""
    flag, first, second = (
        b.compare("ne", word_of(b, condition), 0),
        word_of(b, if_true),
        word_of(b, otherwise),
    )
    return number(b.op(f"select i1 {flag}, i64 {first}, i64 {second}, !unpredictable !{{}}"))


@_intrinsic
def fail(b: Builder, message: Value) -> Value:
    b.fail(_text(message))


@_intrinsic
def use_arena(b: Builder, start: Value, end: Value) -> Value:
    """Build lists in this memory from here on. Whatever was built there is forgotten."""
    b.store(b.arena_top, 0, word_of(b, start))
    b.store(b.arena_end, 0, word_of(b, end))
    return _NOTHING


@_intrinsic
def arena_top(b: Builder) -> Value:
    return number(b.load(b.arena_top))


def _finite(b: Builder, word: str) -> Value:
    """The largest words stand for open bounds, so no score may be one."""
    b.fail_if(b.compare("ugt", b.binary("add", word, MAX_WORD - 1), -4), OUTGROWS)
    return number(word)


@_intrinsic
def score(b: Builder, value: Value) -> Value:
    return _finite(b, word_of(b, value))


@_intrinsic
def combine(b: Builder, left: Value, opcode: Value, right: Value) -> Value:
    """The checked sum ("add") or difference ("sub") of two scores."""
    b.trusted = False
    word = arithmetic.checked(b, _text(opcode), word_of(b, left), word_of(b, right))
    b.trusted = True
    return _finite(b, word)


@_intrinsic
def blend(b: Builder, value: Value) -> Value:
    """A number that depends on all of a value's words, unless they are addresses."""

    def one(case: Value) -> Value:
        total, shape = "0", loosen(case.shape)
        for word in b.conform(case, shape) if all(map(is_storable, within(shape))) else ():
            total = b.binary("add", b.binary("mul", total, 61), word)
        return number(total)

    return b.split(one, value)


def _layout(b: Builder, name: Value) -> Shape:
    shape = b.shape_at(_text(name))
    assert shape is not None
    return shape


@_intrinsic
def width(b: Builder, name: Value) -> Value:
    """How many words a "state" or a "key" takes."""
    return known(_layout(b, name).width)


@_intrinsic
def read(b: Builder, name: Value, address: Value) -> Value:
    return _read(b, word_of(b, address), _layout(b, name))


def _read(b: Builder, address: str, shape: Shape) -> Value:
    """A long tuple, such as a board, stays where it is, since the rules will index it."""
    if not isinstance(shape, Record):
        return b.read(b.pointer(address), shape)
    if shape.cls is tuple and len(shape.items) > SHORT and len(set(shape.items)) == 1:
        return Value(Table(tuple, shape.items[0], in_pool=False), (address, str(len(shape.items))))
    offsets = itertools.accumulate((8 * item.width for item in shape.items), initial=0)
    parts = zip(offsets, shape.items, strict=False)
    return record(shape.cls, [_read(b, b.binary("add", address, offset), item) for offset, item in parts])


@_intrinsic
def write(b: Builder, name: Value, address: Value, value: Value) -> Value:
    """Store a "state" or a "key", and give it back as it is stored."""
    value = _fixed(b, value, _layout(b, name), _text(name))
    layout = b.widen(_text(name), storable(value.shape, _text(name)))
    b.write(b.pointer(word_of(b, address)), value, layout)
    return _read(b, word_of(b, address), layout)


def storable(shape: Shape, what: str) -> Shape:
    """The shape as it is laid out in memory."""
    shape = loosen(shape, MAX_ITEMS)
    for inner in within(shape):
        if not is_storable(inner):
            cls = class_of(inner)
            if cls is int:
                raise UnsupportedError(f"a {what} in which {OUTGROWS}")
            reason = (
                f"has over {MAX_ITEMS} items" if cls is tuple else isinstance(cls, type) and objection(cls)
            )
            raise UnsupportedError(
                f"a {what} that holds a {describe(inner)}, which {reason or 'cannot be stored'}"
            )
    return shape


def _fixed(b: Builder, value: Value, model: Shape, what: str) -> Value:
    """The value, with each tuple of varying length checked to be as long as the model's."""
    if isinstance(value.shape, Choice):
        return b.split(lambda case: _fixed(b, case, model, what), value)
    cls = class_of(value.shape)
    row = next((v for v in variants_of(model) if isinstance(v, Record) and v.cls is cls), None)
    if cls is tuple and row is not None:
        items = sequences.exactly(b, value, len(row.items), f"a tuple in a {what} changes its length")
    elif row is not None and as_record(value.shape) is not None:
        items = items_of(value)
    else:
        return value
    return record(cls, (_fixed(b, item, inner, what) for item, inner in zip(items, row.items, strict=True)))
