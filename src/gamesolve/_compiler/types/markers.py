"""The kinds of record that the translator makes for itself: iterators, functions and the like."""

import types
from typing import Any

import attrs

from gamesolve._compiler.types.shapes import Record, Shape, TaggedUnion, within


@attrs.frozen
class PythonRoutine:
    """A Python function's code object, and the globals that it reads."""

    code: types.CodeType = attrs.field(eq=id)
    namespace: dict[str, Any] = attrs.field(eq=id)


@attrs.frozen
class Closure:
    """A function made at run time. Items: a tuple of defaults, a tuple of the variables it captures."""

    routine: PythonRoutine


@attrs.frozen
class Suspended:
    """A generator that goes on at instruction `index`. Items: its live variables, then its stack."""

    routine: PythonRoutine
    index: int
    boxed: frozenset[str] = frozenset()
    """The variables that live in memory. Which variables are live depends on these."""


@attrs.frozen
class CopyMemo:
    """The memo that a `__deepcopy__` is given, which stands for the copy under way. It has no items."""

    copier: Any = attrs.field(eq=id)


@attrs.frozen
class IteratorKind:
    """The kind of an iterator that is not a generator."""

    name: str


OVER_RANGE = IteratorKind("range")  # Items: the next number, the stop, the step.
OVER_SEQUENCE = IteratorKind("sequence")  # Items: the sequence, the next index.
# A dict's keys or a deque's items, and a set's members. Items: their list, the next index, its stamp.
OVER_KEYS, OVER_MEMBERS = IteratorKind("keys"), IteratorKind("members")
OVER_BITS = IteratorKind("bits")  # Items: a bitmask of the members left, whether their order is arbitrary.
ZIP, STRICT_ZIP = IteratorKind("zip"), IteratorKind("strict zip")  # Items: iterators.
METHOD = "method"  # Items: a function, its first argument.
BINARY_DIGITS = "binary digits"  # What `bin` gives. Items: the number.
SUPER = "super"  # What `super` gives. Items: the class after which the search starts, the instance.
EXCEPTION = "exception"  # Items: its class.
ATTRIBUTES = "attributes"  # The `__dict__` of a box. Items: the box.
IDENTITY = "identity"  # What `id` gives in a `__deepcopy__`, as a key of its memo. Items: the object.
CONTENTS = "contents"  # The key of a state that is packed as its own key. Items: the state.
FRAME = "frame"  # Items: live variables, then the stack.
CELL = "cell"  # The class of a `Buffer` that holds one variable, which a closure shares.


def is_iterator(shape: Shape) -> bool:
    return isinstance(shape, Record) and isinstance(shape.cls, Suspended | IteratorKind)


def holds_iterator(shape: Shape) -> bool:
    """Whether the shape has an iterator in it.

    An iterator's position is part of its value, so such a value must never be copied.
    """
    return isinstance(shape, Record | TaggedUnion) and any(map(is_iterator, within(shape)))


def routines_in(shape: Shape) -> list[PythonRoutine]:
    return [
        inner.cls.routine
        for inner in within(shape)
        if isinstance(inner, Record) and isinstance(inner.cls, Closure | Suspended)
    ]
