"""Constants as words in memory.

Small tables are part of the LLVM text, where the optimiser can read them. Large ones, and settings, are data
that the machine code is handed when it is called, so the same code serves other contents.
"""

import math
import struct
from array import array
from collections.abc import Callable, Sequence
from typing import Any

from gamesolve._compiler.backend.ir import Register, Word
from gamesolve._compiler.types.pacing import paced
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    TEXT,
    Array,
    Char,
    Known,
    Number,
    Real,
    Record,
    Shape,
    StandIn,
    TaggedUnion,
    is_stand_in,
    join,
    loosen,
)
from gamesolve._packing.fitting import SHORT
from gamesolve._packing.layouts import MisfitError
from gamesolve._packing.records import take_apart

Lift = Callable[[Any], StandIn | None]
"""A function that converts a constant set or dict to the prelude's stand-in for it."""


class Offset(int):
    """A word that is to hold the address of the word at this index of its image."""

    __slots__ = ()


def is_array(cls: object) -> bool:
    return isinstance(cls, type) and cls.__module__ == "numpy" and cls.__name__ == "ndarray"


def common_shape(values: Sequence[Any], lift: Lift) -> Shape:
    """Infer one shape that holds all of a table's items."""
    by_class: dict[type, list[Any]] = {}
    if len(classes := set(map(type, paced(values)))) == 1:
        by_class[classes.pop()] = list(paced(values))
    else:
        for value in paced(values):
            by_class.setdefault(type(value), []).append(value)
    shape: Shape | None = None
    for cls, group in by_class.items():
        shape = join(shape, _shape_of_class(cls, group, lift))
    return shape or INT


def _shape_of_class(cls: type, values: list[Any], lift: Lift) -> Shape:
    if cls is int:
        return loosen(join(Known(min(paced(values))), Known(max(paced(values)))))
    if cls is str:
        return CHAR if set(map(len, paced(values))) == {1} else TEXT
    is_short = cls is tuple and len(set(map(len, paced(values)))) == 1 and len(values[0]) <= SHORT
    if not is_short and (
        cls in (tuple, list) or (is_array(cls) and all(value.ndim for value in paced(values)))
    ):
        return Array(cls, common_shape([item for value in paced(values) for item in paced(value)], lift))
    if lift(values[0]) is not None:
        lifted: list[Any] = list(map(lift, paced(values)))
        return _record_of(type(lifted[0]), [_parts(each) for each in paced(lifted)], lift)
    rows = list(map(take_apart, paced(values)))
    if None not in paced(rows):
        return _record_of(cls, rows, lift)
    shape = loosen(Known(values[0]))
    for value in paced(values):
        shape = join(shape, loosen(Known(value)))
    return shape


def _record_of(cls: type, rows: list[Any], lift: Lift) -> Record:
    columns = ([row[place] for row in paced(rows)] for place in range(len(rows[0])))
    return Record(cls, tuple(common_shape(column, lift) for column in columns))


class Image:
    """The memory image of a constant: words that may point to one another, before they have an address."""

    def __init__(self, lift: Lift) -> None:
        self.words: list[int] = []
        self._lift = lift
        self._placed: dict[tuple[int, Shape], tuple[Offset, object]] = {}

    def place(self, values: Sequence[Any], item: Shape) -> Offset:
        """Lay out a sequence. One object has one address, which no other has."""
        if (id(values), item) not in self._placed:
            if type(values) is str and item == CHAR:
                words = list(map(ord, paced(values)))
            elif item == INT and _are_words(values):
                words = list(paced(values))
            else:
                words = [word for value in paced(values) for word in self.encode(value, item)]
            self._placed[id(values), item] = Offset(len(self.words)), values
            self.words += words or [0]
        return self._placed[id(values), item][0]

    def encode(self, value: Any, shape: Shape) -> list[int]:
        """Encode a Python object as words, or raise `MisfitError` if it does not have this shape."""
        if isinstance(shape, TaggedUnion):
            for tag, variant in enumerate(shape.variants):
                try:
                    return [tag, *self.encode(value, variant)] + [0] * (shape.width - 1 - variant.width)
                except MisfitError:
                    continue
            raise MisfitError
        if is_stand_in(shape.cls):
            value = self._lift(value)
        if type(value) is not shape.cls:
            raise MisfitError
        if isinstance(shape, Number):
            return _number_words(int(value), shape)
        if isinstance(shape, Real) and not math.isnan(value):
            return [bits_of(value)]
        if isinstance(shape, Array):
            return [self.place(value, shape.item), len(value)]
        if isinstance(shape, Char) and len(value) == 1:
            return [ord(value)]
        if isinstance(shape, Record):
            items = _parts(value)
            if items is not None and len(items) == len(shape.items):
                return [word for pair in zip(items, shape.items, strict=False) for word in self.encode(*pair)]
        if shape != Known(value):
            raise MisfitError
        return []

    def in_memory(self) -> "array[int]":
        memory = array("q", paced(self.words))
        if Offset in map(type, paced(self.words)):
            start = memory.buffer_info()[0]
            for index, word in enumerate(paced(self.words)):
                if type(word) is Offset:
                    memory[index] = start + 8 * word
        return memory

    def in_text(self, name: str) -> str:
        words = ", ".join(
            [f"i64 {address_in(name, word) if type(word) is Offset else word}" for word in self.words]
        )
        return f"@{name} = private unnamed_addr constant [{len(self.words)} x i64] [{words}]"


def address_in(name: str, index: int) -> Word:
    return Register(f"ptrtoint (ptr getelementptr (i64, ptr @{name}, i64 {index}) to i64)")


def _parts(value: Any) -> Sequence[Any] | None:
    if isinstance(value, StandIn):
        return tuple(vars(value).values())
    return (value.start, value.stop, value.step) if type(value) is range else take_apart(value)


def _are_words(values: Sequence[Any]) -> bool:
    are_ints = set(map(type, paced(values))) == {int}
    return are_ints and -(2**63) <= min(paced(values)) <= max(paced(values)) < 2**63


def _number_words(value: int, shape: Number) -> list[int]:
    if value >> shape.bits - shape.signed not in (0, -shape.signed):
        raise MisfitError
    return [as_signed(value >> 64 * place) for place in range(shape.width)]


def as_signed(value: int) -> int:
    """Read the lowest 64 bits of an integer as a signed word."""
    return (value + 2**63) % 2**64 - 2**63


def bits_of(value: float) -> int:
    return int(struct.unpack("q", struct.pack("d", value))[0])


def shape_of_items(sequence: Any, lift: Lift) -> Shape:
    return CHAR if type(sequence) is str else common_shape(sequence, lift)
