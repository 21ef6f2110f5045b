"""Frozensets that stay in the form in which a state stores them: a bit for each possible member.

A member's code, which is the index of its bit, is its fields side by side, with the first lowest:

    (row, column) = (2, 5), with three bits for each, has the code 0b101_010
"""

import itertools
from collections.abc import Callable
from typing import ClassVar

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations import sequences
from gamesolve._compiler.operations.arithmetic import compare, from_flag, from_integer, to_integer, word_of
from gamesolve._compiler.types.markers import OVER_BITS
from gamesolve._compiler.types.shapes import (
    Array,
    Number,
    Record,
    Shape,
    StandIn,
    Value,
    items_of,
    known,
    loosen,
    number,
    record,
)
from gamesolve._packing.layouts import Integer, Symbol

MOST_BITS = 512
_OPCODES = {"|": "or", "&": "and", "^": "xor", "-": "and"}


class Bitmask(StandIn):
    """The base of the stand-ins for such sets. Each layout of a member has a subclass of its own."""

    __match_args__ = ("mask",)
    member_shape: ClassVar[Shape]
    fields: ClassVar[tuple[Integer | Symbol, ...]]
    """The layouts of a member's words, in order."""
    bits: ClassVar[int]
    """The bits of the mask, which fill whole words."""


def is_bitmask(value: Value) -> bool:
    return isinstance(value.cls, type) and issubclass(value.cls, Bitmask)


def _mask(b: Context, bitmask: Value) -> Word:
    return to_integer(b, items_of(bitmask)[0], bitmask.cls.bits)


def _with_mask(b: Context, like: Value, mask: Word) -> Value:
    return Value(like.shape, from_integer(b, mask, like.cls.bits).words)


def _offsets(cls: type[Bitmask]) -> list[int]:
    return [0, *itertools.accumulate(field.bits for field in cls.fields)][:-1]


def size(b: Context, bitmask: Value) -> Word:
    total: Word = 0
    for word in bitmask.words:
        total = b.binary("add", total, b.intrinsic("i64", "ctpop.i64", ("i64", word)))
    return total


def take_first(b: Context, bitmask: Value, offsets: list[int] | None = None) -> tuple[Value, Value]:
    """Split a set that is not empty into the member with the lowest code and the rest."""
    cls, mask, kind = bitmask.cls, _mask(b, bitmask), f"i{bitmask.cls.bits}"
    code = from_integer(b, b.intrinsic(kind, f"cttz.{kind}", (kind, mask), ("i1", 1)), cls.bits).words[0]
    words = []
    for field, offset in zip(cls.fields, offsets or _offsets(cls), strict=True):
        word = b.binary("and", b.binary("lshr", code, offset), (1 << field.bits) - 1)
        if isinstance(field, Integer):
            word = b.binary("add", word, field.low)
        elif field.cls is str:
            word = sequences.item_within(b, known("".join(field.values)), word).words[0]
        words.append(word)
    rest = b.op(f"and {kind} {mask}, {b.op(f'sub {kind} {mask}, 1')}")
    return Value(cls.member_shape, tuple(words)), _with_mask(b, bitmask, rest)


def for_each(
    b: Context, bitmask: Value, body: Callable[[Word, Value], object], offsets: list[int] | None = None
) -> None:
    """Emit the loop `for index, member in enumerate(bitmask): body(index, member)`."""
    left = b.variable(bitmask.shape.width)
    b.write(left, bitmask, bitmask.shape)

    def one(index: Word) -> None:
        member, rest = take_first(b, b.read(left, bitmask.shape), offsets)
        b.write(left, rest, bitmask.shape)
        body(index, member)

    b.repeat(size(b, bitmask), one)


def as_array(b: Context, bitmask: Value, offsets: list[int] | None = None) -> Value:
    shape, count = bitmask.cls.member_shape, size(b, bitmask)
    address = b.allocate(b.binary("mul", count, shape.width))

    def store(index: Word, member: Value) -> None:
        b.write(b.at(b.pointer(address), b.binary("mul", index, shape.width)), member, shape)

    for_each(b, bitmask, store, offsets)
    return Value(Array(list, shape), (address, count))


def _is_like(shape: Shape, member: Shape) -> bool:
    """Whether a value of this shape can equal a member only by having the same fields, of the same types."""
    if isinstance(shape, Record) and isinstance(member, Record):
        is_alike = shape.cls is member.cls and len(shape.items) == len(member.items)
        return is_alike and all(map(_is_like, shape.items, member.items))
    return shape == member or (isinstance(shape, Number) and shape.cls is member.cls is int)


def _scalars(value: Value) -> list[Value]:
    if isinstance(value.shape, Record):
        return [scalar for item in items_of(value) for scalar in _scalars(item)]
    return [value] if value.words else []


# For the prelude


@primitive
def listed(b: Context, members: Value) -> Value:
    """Give the members of a set that may be a bitmask on one path and a list on another."""

    def one(case: Value) -> Value:
        return (
            b.run(bits_of, case, known(False))
            if is_bitmask(case)
            else b.run(sequences.view, items_of(case)[0])
        )

    return b.split(one, members)


@primitive
def can_encode(b: Context, bitmask: Value, key: Value) -> Value:
    """Whether `singleton` takes this key."""
    return known(_is_like(loosen(key.shape), bitmask.cls.member_shape))


@primitive
def can_encode_all(b: Context, bitmask: Value, other: Value) -> Value:
    """Whether `singleton` takes every member of another set."""
    if not isinstance(other.shape, Record):
        return known(False)
    if is_bitmask(other):
        return known(_is_like(loosen(other.cls.member_shape), bitmask.cls.member_shape))
    members = b.run(sequences.view, items_of(other)[0]).shape
    return known(isinstance(members, Array) and _is_like(loosen(members.item), bitmask.cls.member_shape))


@primitive
def singleton(b: Context, like: Value, key: Value) -> Value:
    """Make the set of one key, or the empty set if the key is outside the range of the layout."""
    cls, shape = like.cls, loosen(key.shape)
    code: Word = 0
    fits: Word = 1
    scalars = _scalars(Value(shape, b.conform(key, shape)))
    for field, offset, scalar in zip(cls.fields, _offsets(cls), scalars, strict=True):
        word = scalar.words[0]
        if isinstance(field, Integer):
            if shape != cls.member_shape:  # The scalar may be wider than a word.
                fits = b.both(fits, b.compare("ne", word_of(b, compare(b, "==", scalar, number(word))), 0))
            word = b.binary("sub", word, field.low)
            fits = b.both(fits, b.compare("ult", word, 1 << field.bits))
        elif field.cls is str:
            word = -1
            for place, char in enumerate(field.values):
                word = b.select(b.compare("eq", scalar.words[0], ord(char)), place, word)
            fits = b.both(fits, b.compare("ne", word, -1))
        code = b.binary("or", code, b.binary("shl", word, offset))
    bit, index = b.binary("shl", b.widened(fits), b.binary("and", code, 63)), b.binary("lshr", code, 6)
    if cls.bits == 64:
        return Value(like.shape, (bit,))
    return Value(
        like.shape, tuple(b.select(b.compare("eq", index, at), bit, 0) for at in range(cls.bits // 64))
    )


@primitive
def combined(b: Context, left: Value, symbol: Value, right: Value) -> Value:
    """Apply `|`, `&`, `^` or `-` to two sets of one class."""
    others = [b.binary("xor", word, -(symbol.constant == "-")) for word in right.words]
    pairs = zip(left.words, others, strict=True)
    return Value(left.shape, tuple(b.binary(_OPCODES[symbol.constant], *pair) for pair in pairs))


@primitive
def is_empty(b: Context, bitmask: Value) -> Value:
    return from_flag(b, b.op(f"icmp eq i{bitmask.cls.bits} {_mask(b, bitmask)}, 0"))


@primitive
def are_alike(b: Context, first: Value, second: Value) -> Value:
    """Whether two sets are bitmasks of one layout."""
    return known(is_bitmask(first) and first.cls is second.cls)


@primitive
def sorts_by_fields(b: Context, value: Value) -> Value:
    """Whether the value is a bitmask, and the codes of each of its members' fields rise with the values."""
    return known(is_bitmask(value) and all(isinstance(f, Integer) or f.cls is str for f in value.cls.fields))


@primitive
def ascending(b: Context, bitmask: Value) -> Value:
    """List the members by their first field, then by their second, and so on.

    That is the order of codes that have the first field highest. Exchanging two bits in every code is one
    delta swap of the mask.
    """
    cls, mask, kind = bitmask.cls, _mask(b, bitmask), f"i{bitmask.cls.bits}"
    spans = [range(at, at + field.bits) for field, at in zip(cls.fields, _offsets(cls), strict=True)]
    wanted = [bit for span in reversed(spans) for bit in span]
    present = sorted(wanted)
    for low, bit in enumerate(wanted):
        if (high := present.index(bit)) != low:
            present[low], present[high] = bit, present[low]
            delta = (1 << high) - (1 << low)
            movers = sum(1 << code for code in range(cls.bits) if code >> low & 1 > code >> high & 1)
            change = b.op(f"xor {kind} {mask}, {b.op(f'lshr {kind} {mask}, {delta}')}")
            change = b.op(f"and {kind} {change}, {movers}")
            change = b.op(f"or {kind} {change}, {b.op(f'shl {kind} {change}, {delta}')}")
            mask = b.op(f"xor {kind} {mask}, {change}")
    return as_array(b, _with_mask(b, bitmask, mask), [len(wanted) - span.stop for span in spans])


count = primitive(lambda b, bitmask: number(size(b, bitmask)))
bits_of = primitive(lambda b, bitmask, is_unordered: record(OVER_BITS, (bitmask, is_unordered)))
"""Make an iterator over the members, in the order of their codes."""
