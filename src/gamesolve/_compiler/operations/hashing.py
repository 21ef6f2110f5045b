"""The hash of compiled dicts and sets, in machine code, and in Python for constants. It is not `hash`."""

import enum
from typing import Any

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.backend.pool import as_signed
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations import bitmasks, lists, sequences
from gamesolve._compiler.operations.arithmetic import is_number
from gamesolve._compiler.operations.boxes import is_box
from gamesolve._compiler.types.pacing import paced
from gamesolve._compiler.types.shapes import (
    NONE,
    Buffer,
    Char,
    Known,
    Record,
    UnsupportedError,
    Value,
    describe,
    items_of,
    number,
    python_class,
    within,
)
from gamesolve._packing.records import is_number_type, take_apart, without_enum

_MIX = as_signed(0x9E3779B97F4A7C15)


def hash_constant(value: Any) -> int:
    value = without_enum(value) if isinstance(value, enum.Enum) else value
    cls: Any = type(value)
    if is_number_type(cls):
        return as_signed(int(value))
    if type(value) is frozenset:
        return as_signed(sum(spread_constant(member) for member in paced(value)))
    if isinstance(value, str) and cls.__eq__ is str.__eq__:
        parts: Any = map(ord, paced(value))
    elif cls is bytes:
        parts = paced(value)
    elif (items := take_apart(value)) is not None:
        parts = map(hash_constant, paced(items))
    elif value is None or cls.__eq__ is object.__eq__:
        return hash_constant(value.name) if isinstance(value, enum.Enum) else 0
    else:
        raise UnsupportedError(f"a {type(value).__name__} in a set or as a key")
    total = 0
    for part in parts:
        total = as_signed(total * _MIX + part)
    return total


def spread_constant(value: Any) -> int:
    """Hash a constant to 31 bits, of which the lowest depend on all of `hash_constant`."""
    hashed = hash_constant(value) % 2**64
    return (hashed ^ hashed >> 32) * _MIX % 2**64 >> 33


def _spread(b: Context, word: Word) -> Word:
    return b.binary("lshr", b.binary("mul", b.binary("xor", word, b.binary("lshr", word, 32)), _MIX), 33)


def _hash(b: Context, value: Value) -> Word:
    def one(case: Value) -> Value:
        if case.is_known:
            return number(hash_constant(case.constant))
        if is_number(case) or isinstance(case.shape, Char):
            return number(case.words[0])
        if bitmasks.is_bitmask(case):
            return number(_over_items(b, case, is_set=True))
        if python_class(case.shape) is frozenset:
            return b.split(lambda members: number(_over_items(b, members, is_set=True)), items_of(case)[0])
        if not isinstance(case.shape, Record):
            return number(_over_items(b, case, is_set=False))
        total: Word = 0
        for item in items_of(case):
            total = b.binary("add", b.binary("mul", total, _MIX), _hash(b, item))
        return number(total)

    return b.split(one, value).words[0]


def _over_items(b: Context, sequence: Value, *, is_set: bool) -> Word:
    total = b.variable(1)
    b.store(total, 0, 0)

    def add(_: Word, item: Value) -> None:
        word, before = _hash(b, item), b.load(total)
        parts = (before, _spread(b, word)) if is_set else (b.binary("mul", before, _MIX), word)
        b.store(total, 0, b.binary("add", *parts))

    if bitmasks.is_bitmask(sequence):
        bitmasks.for_each(b, sequence, add)
    else:
        b.repeat(sequences.length(b, sequence), lambda at: add(at, sequences.item_within(b, sequence, at)))
    return b.load(total)


def _is_hashable(shape: Any) -> bool:
    if isinstance(shape, Known):
        try:
            hash(shape.value)
        except TypeError:
            return False
        return True
    cls = python_class(shape)
    return cls is None or (isinstance(cls, type) and cls.__hash__ is not None and cls not in (range, slice))


def require_hashable(b: Context, value: Value) -> Value:
    def one(case: Value) -> Value:
        if is_box(case):
            what = describe(case.shape)
            raise UnsupportedError(f"a {what}, which may change, in a set or as a key; use a frozen class")
        if not _is_hashable(case.shape):
            raise UnsupportedError(f"a {describe(case.shape)} where a hashable value is needed")
        if python_class(case.shape) in (frozenset, bytes, str) or case.is_known or is_number(case):
            return NONE
        lists.require_order(b, case)
        if isinstance(case.shape, Record):
            for item in items_of(case):
                require_hashable(b, item)
        elif not all(map(_is_simple, within(sequences.item_shape(sequences.as_array(b, case))))):
            b.repeat(
                sequences.length(b, case), lambda at: require_hashable(b, sequences.item_within(b, case, at))
            )
        return NONE

    return NONE if all(map(_is_simple, within(value.shape))) else b.split(one, value)


def _is_simple(shape: Any) -> bool:
    return not isinstance(shape, Buffer) and _is_hashable(shape)


hashable = primitive(require_hashable)


@primitive
def spread(b: Context, value: Value) -> Value:
    """Hash a `hashable` value in machine code, to the same 31 bits as `spread_constant`."""
    return number(_spread(b, _hash(b, value)))


@primitive
def rough_hash(b: Context, value: Value) -> Value:
    """Hash a value as `spread` does, but give 0 for one that has no hash."""

    def one(case: Value) -> Value:
        try:
            for inner in within(case.shape):
                if not _is_simple(inner) and not (
                    inner.cls is list and python_class(case.shape) is frozenset
                ):
                    return number(0)
                if isinstance(inner, Known):
                    hash_constant(inner.value)
        except UnsupportedError:
            return number(0)
        return number(_spread(b, _hash(b, case)))

    return b.split(one, value)
