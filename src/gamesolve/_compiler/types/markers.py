"""The kinds of record that the translator makes for itself: iterators, functions and the like."""

import types
from typing import Any

import attrs

from gamesolve._compiler.types.shapes import Record, Shape, TaggedUnion, within


@attrs.frozen
class PythonRoutine:
    """Code, and the globals that it reads."""

    code: types.CodeType = attrs.field(eq=id)
    namespace: dict[str, Any] = attrs.field(eq=id)


@attrs.frozen
class Closure:
    """A function made at run time. Items: a tuple of defaults, a tuple of the variables it captures."""

    routine: PythonRoutine


@attrs.frozen
class Paused:
    """A generator that goes on at instruction `index`. Items: its live variables, then its stack."""

    routine: PythonRoutine
    index: int
    boxed: frozenset[str] = frozenset()
    """The variables that live in memory, on which it depends which are live."""


@attrs.frozen
class Walk:
    """Any other iterator."""

    name: str


OVER_RANGE = Walk("range")  # Items: the next number, the stop, the step.
OVER_SEQUENCE = Walk("sequence")  # Items: the sequence, the next index.
# A dict's keys or a deque's items, and a set's members. Items: their list, the next index, its stamp.
OVER_KEYS, OVER_MEMBERS = Walk("keys"), Walk("members")
ZIP, STRICT_ZIP = Walk("zip"), Walk("strict zip")  # Items: iterators.
METHOD = "method"  # Items: a function, its first argument.
BINARY_DIGITS = "binary digits"  # What `bin` gives. Items: the number.
FRAME = "frame"  # Items: live variables, then the stack.
CELL = "cell"  # The class of a `Buffer` that holds one variable, which a closure shares.


def is_iterator(shape: Shape) -> bool:
    return isinstance(shape, Record) and isinstance(shape.cls, Paused | Walk)


def holds_iterator(shape: Shape) -> bool:
    """An iterator's position is part of its value, so such a value must never be copied."""
    return isinstance(shape, Record | TaggedUnion) and any(map(is_iterator, within(shape)))


def routines_in(shape: Shape) -> list[PythonRoutine]:
    return [
        inner.cls.routine
        for inner in within(shape)
        if isinstance(inner, Record) and isinstance(inner.cls, Closure | Paused)
    ]
