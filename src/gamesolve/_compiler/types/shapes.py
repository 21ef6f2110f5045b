"""Shapes are the interpreter's abstract values: what is known of a value at compile time.

The rest of the value is a fixed number of 64-bit words.
"""

import enum
import math
import types
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import attrs

from gamesolve._compiler.backend.ir import Word
from gamesolve._packing.fitting import MAX_INTEGER_BITS, MAX_SYMBOLS, SHORT
from gamesolve._packing.records import is_number_type, take_apart

MAX_WORD = 2**63 - 1
_MOST_PARTS = 20_000


class UnsupportedError(Exception):
    """Something does not compile. The message says what, and if it can, what to write instead."""


class TooLargeError(Exception):
    """The translation, with all its attempts, has used up its budget of work, or one shape would."""


def _count_of_parts(inner: Callable[[Any], Iterable["Shape"]]) -> Any:
    def count(owner: Any) -> int:
        parts = 1 + sum([getattr(shape, "parts", 1) for shape in inner(owner)])
        if parts > _MOST_PARTS:
            raise TooLargeError
        return parts

    return attrs.field(init=False, eq=False, default=attrs.Factory(count, takes_self=True))


class StandIn:
    """The base of the prelude's classes that take the place of `set`, `dict` and the like.

    An instance is a `Record` of the fields that the class names in `__match_args__`.
    """

    imitates: ClassVar[Any]
    __match_args__: ClassVar[tuple[str, ...]]

    def __init__(self, *fields: Any) -> None:
        vars(self).update(zip(self.__match_args__, fields, strict=True))


def _identity(value: Any) -> object:
    kind = type(value)
    if kind is int or kind is bool or kind is str:
        return kind, value
    if kind is float and not math.isnan(value):
        return kind, value.hex()
    if kind is range:
        return kind, value.start, value.stop, value.step
    if kind is tuple and len(value) <= SHORT:
        return tuple(map(_identity, value))
    if kind is types.MethodType:
        return kind, id(value.__func__), id(value.__self__)
    return id(value)


class Known:
    """The shape of a constant, which may be any Python object."""

    __slots__ = ("cls", "identity", "value")
    width = 0

    def __init__(self, value: Any) -> None:
        self.value = value
        self.cls: Any = type(value)
        self.identity = _identity(value)

    def __eq__(self, other: object) -> bool:
        return type(other) is Known and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)


@attrs.frozen
class Number:
    """An int, a bool, a member of an IntEnum or one of NumPy's integers. The lowest word comes first."""

    cls: Any
    bits: int = 64
    signed: bool = True

    @property
    def width(self) -> int:
        return (self.bits + 63) // 64


@attrs.frozen
class Real:
    """The shape of a float that is not NaN, whose word holds its bits."""

    cls: ClassVar[Any] = float
    width = 1


@attrs.frozen
class Char:
    """The shape of a string of one character, whose word is its code point."""

    cls: ClassVar[Any] = str
    width = 1


@attrs.frozen(cache_hash=True)
class Record:
    """A fixed sequence of items. `cls` is a tuple or record class, a stand-in, or one of the `markers`."""

    cls: Any
    items: tuple["Shape", ...]
    width: int = attrs.field(init=False, eq=False)
    parts: int = _count_of_parts(lambda self: self.items)

    @width.default
    def _add_widths(self) -> int:
        return sum([item.width for item in self.items])


@attrs.frozen
class Array:
    """A sequence that never changes, such as a string or a constant table: its address and its length."""

    cls: Any
    item: "Shape"
    parts: int = _count_of_parts(lambda self: [self.item])
    width = 2


@attrs.frozen
class Buffer:
    """The shape of a list, a closure's cell or an object's box, whose word is its address.

    Those from one allocation `site` hold one shape of item.
    """

    cls: Any
    site: Hashable
    width = 1


@attrs.frozen(cache_hash=True)
class TaggedUnion:
    """The shape of a value that has one of several shapes.

    Its words are the variant's index, then the variant's words, padded with zeros.
    """

    variants: tuple["Shape", ...]
    width: int = attrs.field(init=False, eq=False)
    parts: int = _count_of_parts(lambda self: self.variants)
    cls: ClassVar[Any] = None

    @width.default
    def _widest(self) -> int:
        return 1 + max(variant.width for variant in self.variants)


Shape = Known | Number | Real | Char | Record | Array | Buffer | TaggedUnion
INT, BOOL, REAL, CHAR = Number(int), Number(bool), Real(), Char()
UNSIGNED, NATURAL = Number(int, 64, signed=False), Number(int, 63, signed=False)
TEXT = Array(str, CHAR)


class Value(NamedTuple):
    """A shape, and the operands that hold its words."""

    shape: Shape
    words: tuple[Word, ...] = ()

    @property
    def cls(self) -> Any:
        """The class as the compiler sees it, perhaps a stand-in or a marker. `None` for a `TaggedUnion`."""
        return self.shape.cls

    @property
    def is_known(self) -> bool:
        return type(self.shape) is Known

    @property
    def constant(self) -> Any:
        assert isinstance(self.shape, Known)
        return self.shape.value


def known(value: Any) -> Value:
    return Value(Known(value))


NONE = known(None)


def number(word: Word, shape: Shape = INT) -> Value:
    return Value(shape, (word,))


def folded(word: Word) -> Value:
    """Make an int of a word, which is a constant if the word is."""
    return known(word) if isinstance(word, int) else number(word)


def record(cls: Any, items: Iterable[Value]) -> Value:
    shapes: list[Shape] = []
    words: list[Word] = []
    for item in items:
        shapes.append(item.shape)
        words += item.words
    return Value(Record(cls, tuple(shapes)), tuple(words))


def items_of(value: Value) -> list[Value]:
    """The items of a record, or of a constant that `as_record` takes apart."""
    shape = as_record(value.shape)
    assert shape is not None
    items, start, words = [], 0, value.words
    for item in shape.items:
        end = start + item.width
        items.append(Value(item, words[start:end]))
        start = end
    return items


def is_stand_in(cls: object) -> bool:
    return isinstance(cls, type) and issubclass(cls, StandIn)


def python_class(shape: Shape) -> Any:
    """Give the shape's class as Python sees it, which for a stand-in is the class that it imitates."""
    return shape.cls.imitates if is_stand_in(shape.cls) else shape.cls


def describe(shape: Shape) -> str:
    if isinstance(shape, TaggedUnion):
        return " or ".join(dict.fromkeys(map(describe, shape.variants)))
    cls = python_class(shape)
    if getattr(cls, "__module__", None) == "numpy":
        return f"NumPy's {cls.__name__}"
    return "None" if cls is type(None) else getattr(cls, "__name__", "an iterator or a function")


def signed_shape(bits: int) -> Number:
    """The narrowest int that has this many bits, its sign included."""
    return INT if bits <= 64 else Number(int, 1 << (bits - 1).bit_length())


def span(shape: Shape) -> tuple[int, bool]:
    """The bits that a number takes with a sign, and whether it may be negative."""
    if isinstance(shape, Known):
        value = int(shape.value)
        return max(value, ~value).bit_length() + 1, value < 0
    assert isinstance(shape, Number)
    return shape.bits + (not shape.signed), shape.signed and shape.cls is not bool


def as_number(shape: Shape) -> Number | None:
    if not isinstance(shape, Known):
        return shape if isinstance(shape, Number) else None
    if not is_number_type(shape.cls):
        return None
    bits, is_negative = span(shape)
    if bits <= 64:
        return INT if shape.cls is int else Number(shape.cls)
    if shape.cls is not int or bits > MAX_INTEGER_BITS:
        return None
    return UNSIGNED if bits == 65 and not is_negative else signed_shape(bits)


def is_real(shape: Shape) -> bool:
    return shape.cls is float and not (isinstance(shape, Known) and math.isnan(shape.value))


def as_record(shape: Shape) -> Record | None:
    if isinstance(shape, Known):
        value = shape.value
        items = (value.start, value.stop, value.step) if shape.cls is range else take_apart(value)
        if items is not None and len(items) >= _MOST_PARTS:
            raise TooLargeError
        return None if items is None else Record(shape.cls, tuple(map(Known, items)))
    return shape if isinstance(shape, Record) else None


def _as_text(shape: Shape) -> Shape:
    return shape if not isinstance(shape, Known) else CHAR if len(shape.value) == 1 else TEXT


def variants_of(shape: Shape) -> tuple[Shape, ...]:
    return shape.variants if isinstance(shape, TaggedUnion) else (shape,)


def _is_long_tuple(shape: Shape) -> bool:
    return isinstance(shape, Known) and shape.cls is tuple and len(shape.value) > SHORT


def family(shape: Shape) -> Hashable:
    """Give a key that is equal for shapes that join into one.

    Shapes with different keys join into a `TaggedUnion`.
    """
    if shape.cls is str or as_number(shape) or is_real(shape):
        return shape.cls  # type: ignore[no-any-return]
    fields = None if _is_long_tuple(shape) else as_record(shape)
    return shape if fields is None else (fields.cls, len(fields.items))


def join(first: Shape | None, second: Shape) -> Shape:
    """The narrowest shape that holds the values of both."""
    if first is None or first is second or first == second:
        return second
    if isinstance(first, TaggedUnion) or isinstance(second, TaggedUnion) or family(first) != family(second):
        variants = {family(variant): variant for variant in variants_of(first)}
        for variant in variants_of(second):
            variants[family(variant)] = join(variants.get(family(variant)), variant)
        if len(variants) > MAX_SYMBOLS + SHORT:
            raise UnsupportedError("a value that takes too many different forms")
        return TaggedUnion(tuple(variants.values()))
    if first.cls is float:
        return REAL
    if first.cls is str:
        return CHAR if _as_text(first) == _as_text(second) == CHAR else TEXT
    left, right = as_record(first), as_record(second)
    if left is not None and right is not None:
        return Record(left.cls, tuple(map(join, left.items, right.items)))
    if first.cls is not int:
        return Number(first.cls)
    (bits, signed), (other_bits, other_signed) = span(first), span(second)
    bits = max(bits, other_bits)
    if signed or other_signed or bits > 65:
        return signed_shape(bits)
    return UNSIGNED if bits == 65 else NATURAL if NATURAL in (first, second) else INT


def loosen(shape: Shape) -> Shape:
    """The shape with its constant numbers, floats, strings and enum members made variable."""
    if isinstance(shape, TaggedUnion):
        loose = None
        for variant in shape.variants:
            loose = join(loose, loosen(variant))
        return loose or shape
    if shape.cls is str:
        return _as_text(shape)
    fields = None if _is_long_tuple(shape) else as_record(shape)
    if fields is not None and isinstance(fields.cls, type) and not is_stand_in(fields.cls):
        return Record(fields.cls, tuple(map(loosen, fields.items)))
    if isinstance(shape, Known) and isinstance(shape.value, enum.Enum) and not as_number(shape):
        members = tuple(map(Known, shape.cls))
        return TaggedUnion(members) if shape in members and 1 < len(members) <= MAX_SYMBOLS else shape
    return REAL if is_real(shape) else as_number(shape) or shape


def within(shape: Shape) -> Iterator[Shape]:
    """The shape, and every shape inside it short of a `Buffer`'s items."""
    waiting = [shape]
    while waiting:
        shape = waiting.pop()
        yield shape
        if isinstance(shape, Record):
            waiting += shape.items
        elif isinstance(shape, TaggedUnion):
            waiting += shape.variants
        elif isinstance(shape, Array):
            waiting.append(shape.item)
