"""What is known about a value at compile time. The rest of it is a row of 64-bit words."""

import enum
import types
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from gamesolve._packing.records import is_number_type, put_together, take_apart

MAX_WORD = 2**63 - 1
SHORT = 8  # Constant tuples up to this length are handled item by item, and longer ones as tables.
_MAX_VARIANTS = 64


class UnsupportedError(Exception):
    """Something is not on the allow-list. The message says what."""


def _identity(value: Any) -> object:
    kind = type(value)
    if kind in (int, bool, str):
        return kind, value
    if kind is range:
        return kind, value.start, value.stop, value.step
    if kind is tuple and len(value) <= SHORT:
        return tuple(map(_identity, value))
    if kind is types.MethodType:
        return kind, id(value.__func__), id(value.__self__)
    return id(value)


@attrs.frozen
class Known:
    """A constant: any Python object."""

    value: Any = attrs.field(eq=_identity)
    width = 0


@attrs.frozen
class Number:
    """An int, a bool or a member of an IntEnum."""

    cls: type[int]
    width = 1


@attrs.frozen
class Record:
    """A fixed row of items. `cls` is a tuple or record class, or one of the translator's own markers."""

    cls: Any
    items: tuple["Shape", ...]
    width: int = attrs.field(init=False, eq=False)

    @width.default
    def _add_widths(self) -> int:
        return sum(item.width for item in self.items)


@attrs.frozen
class Table:
    """A sequence read where it lies: its place in the constant pool or its address, and its length."""

    cls: type
    item: "Shape"
    in_pool: bool = True
    width = 2


@attrs.frozen
class Buffer:
    """A list or tuple built at run time: its address. Those built at one `site` hold one shape of item."""

    cls: type
    site: Hashable
    width = 1


@attrs.frozen
class Choice:
    """One of several shapes: the variant's index, then its words, padded with zeros."""

    variants: tuple["Shape", ...]

    @property
    def width(self) -> int:
        return 1 + max(variant.width for variant in self.variants)


Shape = Known | Number | Record | Table | Buffer | Choice
INT, BOOL = Number(int), Number(bool)


class Value(NamedTuple):
    """A shape, and the LLVM operands that hold its words."""

    shape: Shape
    words: tuple[str, ...] = ()


def known(value: Any) -> Value:
    return Value(Known(value))


def number(word: str | int, shape: Number = INT) -> Value:
    return Value(shape, (str(word),))


def record(cls: Any, items: Iterable[Value]) -> Value:
    items = list(items)
    return Value(
        Record(cls, tuple(item.shape for item in items)), tuple(w for item in items for w in item.words)
    )


def items_of(value: Value) -> list[Value]:
    """The items of a record, or of a constant that `as_record` takes apart."""
    shape = as_record(value.shape)
    assert shape is not None
    items, start = [], 0
    for item in shape.items:
        items.append(Value(item, value.words[start : start + item.width]))
        start += item.width
    return items


def class_of(shape: Shape) -> Any:
    assert not isinstance(shape, Choice)
    return type(shape.value) if isinstance(shape, Known) else shape.cls


def describe(shape: Shape) -> str:
    if isinstance(shape, Choice):
        return " or ".join(map(describe, shape.variants))
    cls = class_of(shape)
    return "None" if cls is type(None) else getattr(cls, "__name__", "an iterator or a function")


def as_number(shape: Shape) -> Number | None:
    if isinstance(shape, Known) and is_number_type(class_of(shape)):
        return Number(type(shape.value)) if -MAX_WORD - 1 <= shape.value <= MAX_WORD else None
    return shape if isinstance(shape, Number) else None


def as_record(shape: Shape) -> Record | None:
    if isinstance(shape, Known):
        value = shape.value
        items = (value.start, value.stop, value.step) if type(value) is range else take_apart(value)
        return None if items is None else Record(type(value), tuple(map(Known, items)))
    return shape if isinstance(shape, Record) else None


def variants_of(shape: Shape) -> tuple[Shape, ...]:
    return shape.variants if isinstance(shape, Choice) else (shape,)


def family(shape: Shape) -> Hashable:
    """Shapes of one family join into one shape; others make a `Choice`."""
    if isinstance(shape, Known) and type(shape.value) is tuple and len(shape.value) > SHORT:
        return shape
    if row := as_record(shape):
        return row.cls, len(row.items)
    return as_number(shape) or shape


def join(first: Shape | None, second: Shape) -> Shape:
    """The narrowest shape that holds the values of both."""
    if first is None or first == second:
        return second
    if isinstance(first, Choice) or isinstance(second, Choice) or family(first) != family(second):
        variants = {family(variant): variant for variant in variants_of(first)}
        for variant in variants_of(second):
            variants[family(variant)] = join(variants.get(family(variant)), variant)
        if len(variants) > _MAX_VARIANTS:
            raise UnsupportedError("a value that takes too many different forms")
        return Choice(tuple(variants.values()))
    left, right = as_record(first), as_record(second)
    if left is not None and right is not None:
        return Record(left.cls, tuple(map(join, left.items, right.items)))
    return as_number(first) or first


def loosen(shape: Shape, longest: int = SHORT) -> Shape:
    """The shape with its constant numbers made variable."""
    if isinstance(shape, Choice):
        return Choice(tuple(loosen(variant, longest) for variant in shape.variants))
    if isinstance(shape, Known) and type(shape.value) is tuple and len(shape.value) > longest:
        return shape
    row = as_record(shape)
    if row is not None and isinstance(row.cls, type):
        return Record(row.cls, tuple(loosen(item, longest) for item in row.items))
    return as_number(shape) or shape


def within(shape: Shape) -> Iterator[Shape]:
    """The shape, and every shape inside it."""
    yield shape
    if isinstance(shape, Record | Choice):
        for inner in shape.items if isinstance(shape, Record) else shape.variants:
            yield from within(inner)


def is_storable(shape: Shape) -> bool:
    """Whether values of this shape are equal when their words are, and outlive the call that made them."""
    if isinstance(shape, Known):
        return shape.value is None or isinstance(shape.value, enum.Enum)
    if isinstance(shape, Record):
        return isinstance(shape.cls, type) and shape.cls not in (range, slice)
    return isinstance(shape, Number | Choice)


def encode(value: Any, shape: Shape, pool: Callable[[Sequence[Any], Shape], int] | None = None) -> list[int]:
    """A Python object as words. `ValueError` if it does not have this shape."""
    if isinstance(shape, Number):
        if type(value) is shape.cls and -MAX_WORD - 1 <= value <= MAX_WORD:
            return [int(value)]
    elif isinstance(shape, Record):
        if type(value) is shape.cls:
            items = (value.start, value.stop, value.step) if shape.cls is range else take_apart(value)
            words = []
            for item, item_shape in zip(items or (), shape.items, strict=True):
                words += encode(item, item_shape, pool)
            return words
    elif isinstance(shape, Table):
        if pool is not None:
            return [pool(value, shape.item), len(value)]
    elif isinstance(shape, Choice):
        for tag, variant in enumerate(shape.variants):
            try:
                return [tag, *encode(value, variant, pool)] + [0] * (shape.width - 1 - variant.width)
            except ValueError:
                continue
    elif shape == Known(value):
        return []
    raise ValueError("the value has another shape")


def decode(words: Sequence[int], shape: Shape) -> Any:
    """The reverse of `encode`, for storable shapes."""
    if isinstance(shape, Known):
        return shape.value
    if isinstance(shape, Choice):
        return decode(words[1:], shape.variants[words[0]])
    if isinstance(shape, Record):
        items, start = [], 0
        for item in shape.items:
            items.append(decode(words[start:], item))
            start += item.width
        return put_together(shape.cls, items)
    return shape.cls(words[0])
