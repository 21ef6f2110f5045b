"""Python's operators, dispatched on the shapes of their operands."""

import enum
import inspect
import operator
import types
from typing import TYPE_CHECKING, Any

from gamesolve._compiler import arithmetic, iteration, prelude, sequences
from gamesolve._compiler.arithmetic import COMPARISONS, from_flag, is_number, word_of
from gamesolve._compiler.markers import holds_iterator
from gamesolve._compiler.sequences import is_fixed, is_sequence
from gamesolve._compiler.shapes import (
    BOOL,
    Buffer,
    Choice,
    Known,
    Number,
    UnsupportedError,
    Value,
    as_record,
    class_of,
    describe,
    items_of,
    known,
    number,
    record,
)
from gamesolve._packing.records import orders_by_fields

if TYPE_CHECKING:
    from gamesolve._compiler.translator import Translator

FUNCTIONS: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "[]": operator.getitem,
    "in": lambda item, container: item in container,
    **{symbol: function for symbol, (_, function) in COMPARISONS.items()},
}
_UNARY_FUNCTIONS: dict[str, Any] = {"-": operator.neg, "+": operator.pos, "~": lambda x: ~(x + 0), "len": len}
_LONGEST_ROW = 256
_MOST_KEYS = 256  # Keys are compared one by one, so a larger dict would be slower than in Python.


def truth(b: "Translator", value: Value) -> Value:
    """`bool(value)`: a constant, or a number."""
    shape = value.shape
    if isinstance(shape, Choice):
        return b.split(lambda case: truth(b, case), value)
    if isinstance(shape, Known):
        return b.fold(bool, value)
    if isinstance(shape, Number):
        return value if shape == BOOL else from_flag(b, b.compare("ne", value.words[0], 0))
    if is_sequence(value) or shape.cls is range:
        return truth(b, unary(b, "len", value))
    if hasattr(shape.cls, "__bool__") or hasattr(shape.cls, "__len__"):
        raise UnsupportedError(f"the truth of {describe(shape)}")
    return known(True)


def unary(b: "Translator", symbol: str, value: Value) -> Value:
    if isinstance(value.shape, Choice):
        return b.split(lambda case: unary(b, symbol, case), value)
    if symbol == "bool":
        return truth(b, value)
    if symbol == "not":
        flag = truth(b, value)
        if isinstance(flag.shape, Known):
            return known(not flag.shape.value)
        return number(b.binary("xor", flag.words[0], 1), BOOL)
    if symbol == "iter":
        return iteration.start(b, value)
    if symbol == "freeze":
        return sequences.freeze(value) if _is_list(value) else value
    if symbol == "is_sequence":
        if is_sequence(value) or is_number(value) or value == known(None):
            return known(is_sequence(value))
        raise UnsupportedError(f"a sequence pattern for {describe(value.shape)}")
    if isinstance(value.shape, Known):
        return b.fold(_UNARY_FUNCTIONS[symbol], value)
    if symbol == "len":
        return b.run(prelude.range_length, value) if value.shape.cls is range else sequences.length(b, value)
    return arithmetic.unary(b, symbol, value)


def binary(b: "Translator", symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left.shape, Choice) or isinstance(right.shape, Choice):
        return b.split(lambda first, second: binary(b, symbol, first, second), left, right)
    if symbol == "is":
        return _identical(b, left, right)
    if symbol not in FUNCTIONS:  # In place, as in +=.
        symbol = symbol[:-1]
        if symbol == "+" and isinstance(left.shape, Buffer) and left.shape.cls is list:
            extend(b, left, right)
            return left
        if hasattr(class_of(left.shape), f"__i{FUNCTIONS.get(symbol, abs).__name__.strip('_')}__"):
            raise UnsupportedError(f"{symbol}= on this {describe(left.shape)}")
    if symbol in FUNCTIONS and isinstance(left.shape, Known) and isinstance(right.shape, Known):
        result = b.fold(FUNCTIONS[symbol], left, right)
        # A new list must be built anew each time, since its owner may change it.
        if class_of(result.shape) is not list or (symbol == "[]" and class_of(right.shape) is not slice):
            return result
    if symbol == "[]":
        return _subscript(b, left, right)
    if symbol == "in":
        return _contains(b, right, left)
    if is_number(left) and is_number(right):
        if symbol in COMPARISONS:
            return arithmetic.compare(b, symbol, left, right)
        return (
            b.run(prelude.pow_, left, right) if symbol == "**" else arithmetic.binary(b, symbol, left, right)
        )
    if symbol in ("==", "!="):
        same = _equal(b, left, right)
        return same if symbol == "==" else unary(b, "not", same)
    cls = class_of(left.shape)
    if (
        symbol in COMPARISONS
        and cls is class_of(right.shape)
        and orders_by_fields(cls, f"__{FUNCTIONS[symbol].__name__}__")
    ):
        left, right = record(tuple, items_of(left)), record(tuple, items_of(right))
    return _on_sequences(b, symbol, left, right)


def extend(b: "Translator", target: Value, more: Value) -> Value:
    def by(case: Value) -> Value:
        return b.run(
            prelude.extend_by_list if isinstance(case.shape, Buffer) else prelude.extend, target, case
        )

    return b.split(by, more)


def assign(b: "Translator", target: Value, index: Value, value: Value | None) -> Value:
    """`target[index] = value`, or without a value `del target[index]`."""

    def one(items: Value, place: Value) -> Value:
        sequences.require_local_list(items)
        if class_of(place.shape) is not slice:
            return sequences.set_item(b, items, place, value) if value else b.run(prelude.pop, items, place)
        start, stop, step = _parts_of(place)
        if step != known(None):
            raise UnsupportedError("a change to a slice with a step; use a loop")
        return b.run(prelude.set_slice, items, start, stop, value or known(()))

    return b.split(one, target, index)


def _parts_of(part: Value) -> list[Value]:
    if isinstance(part.shape, Known):
        return [known(getattr(part.shape.value, name)) for name in ("start", "stop", "step")]
    return items_of(part)


def _refusal(symbol: str, left: Value, right: Value) -> UnsupportedError:
    advice = "; floats are refused, so use integers" * (
        float in (class_of(left.shape), class_of(right.shape))
    )
    return UnsupportedError(f"{describe(left.shape)} {symbol} {describe(right.shape)}{advice}")


def _is_list(value: Value) -> bool:
    return class_of(value.shape) is list


def _like(model: Value, made: Value) -> Value:
    return made if _is_list(model) else sequences.freeze(made)


def _on_sequences(b: "Translator", symbol: str, left: Value, right: Value) -> Value:
    if symbol == "*" and is_number(left):
        left, right = right, left
    if symbol == "*" and is_sequence(left) and is_number(right):
        return _like(left, b.run(prelude.repeat, left, right))
    if not (is_sequence(left) and is_sequence(right) and _is_list(left) == _is_list(right)):
        raise _refusal(symbol, left, right)
    if symbol in COMPARISONS:
        first, second = (left, right) if "<" in symbol else (right, left)
        return _precedes(b, first, second, or_equal="=" in symbol)
    if symbol != "+":
        raise _refusal(symbol, left, right)
    if is_fixed(left) and is_fixed(right):
        items = items_of(left) + items_of(right)
        # A tuple that grows in a loop has no one length.
        if isinstance(b.widen(("length", b.site), Known(len(items))), Known) and len(items) <= _LONGEST_ROW:
            return record(tuple, items)
    return _like(left, b.run(prelude.concatenate, left, right))


def _precedes(b: "Translator", first: Value, second: Value, *, or_equal: bool) -> Value:
    if not all(is_fixed(side) and all(map(is_number, items_of(side))) for side in (first, second)):
        return b.run(prelude.precedes, first, second, known(or_equal))
    firsts, seconds = items_of(first), items_of(second)
    result = known(len(firsts) < len(seconds) + or_equal)
    for x, y in reversed(list(zip(firsts, seconds, strict=False))):
        result = binary(b, "|", binary(b, "<", x, y), binary(b, "&", binary(b, "==", x, y), result))
    return result


def _subscript(b: "Translator", sequence: Value, index: Value) -> Value:
    if class_of(sequence.shape) is range and is_number(index):
        return b.run(prelude.range_item, sequence, index)
    if isinstance(sequence.shape, Known) and type(sequence.shape.value) is dict:
        if len(sequence.shape.value) > _MOST_KEYS:
            raise UnsupportedError(f"an index into a dict of over {_MOST_KEYS} keys; use a tuple")
        values = b.fold(tuple, b.fold(dict.values, sequence))
        return sequences.item(b, values, b.run(prelude.index, b.fold(tuple, sequence), index))
    if not is_sequence(sequence):
        method = inspect.getattr_static(class_of(sequence.shape), "__getitem__", None)
        if isinstance(method, types.FunctionType) and as_record(sequence.shape) is not None:
            return b.run(method, sequence, index)
        raise UnsupportedError(f"an index into {describe(sequence.shape)}; use a tuple")
    if class_of(index.shape) is not slice:
        return sequences.item(b, sequence, index)
    if isinstance(index.shape, Known) and is_fixed(sequence):
        places = b.fold(operator.getitem, known(range(len(items_of(sequence)))), index).shape
        assert isinstance(places, Known)
        return record(tuple, (items_of(sequence)[place] for place in places.value))
    return _like(sequence, b.run(prelude.slice_, sequence, *_parts_of(index)))


def _contains(b: "Translator", container: Value, item: Value) -> Value:
    if class_of(container.shape) is range and is_number(item):
        return b.run(prelude.range_contains, container, item)
    if class_of(container.shape) is enum.EnumType:  # Its meaning differs between Pythons.
        raise UnsupportedError("in with an enum class; use a tuple of its members")
    return b.run(prelude.contains, container, item)


def _is_plain(value: Value) -> bool:
    """Whether its `==` is one of those that `_equal` knows."""
    cls = class_of(value.shape)
    if cls is range or not isinstance(cls, type) or holds_iterator(value.shape):
        return False
    plain_constant = cls in (str, types.NoneType) or getattr(cls, "__eq__") is object.__eq__  # noqa: B009
    return is_number(value) or is_sequence(value) or as_record(value.shape) is not None or plain_constant


def _equal(b: "Translator", left: Value, right: Value) -> Value:
    if not (_is_plain(left) and _is_plain(right)):
        raise _refusal("==", left, right)
    if is_sequence(left) and is_sequence(right):
        if _is_list(left) != _is_list(right):
            return known(False)
        if not (is_fixed(left) and is_fixed(right)):
            return b.run(prelude.equal, left, right)
    elif class_of(left.shape) is not class_of(right.shape):
        return known(False)
    firsts, seconds = items_of(left), items_of(right)
    same = known(len(firsts) == len(seconds))
    for first, second in zip(firsts, seconds, strict=False):
        same = binary(b, "&", same, truth(b, binary(b, "==", first, second)))
    return same


def _identical(b: "Translator", left: Value, right: Value) -> Value:
    cls = class_of(left.shape)
    if cls != class_of(right.shape):
        if isinstance(cls, type) or isinstance(class_of(right.shape), type):
            return known(False)
    elif is_number(left) and cls is not int:
        if isinstance(left.shape, Known) and isinstance(right.shape, Known):
            return known(left.shape.value is right.shape.value)
        return from_flag(b, b.compare("eq", word_of(b, left), word_of(b, right)))
    elif isinstance(left.shape, Known) and isinstance(right.shape, Known):
        # Whether equal numbers or tuples are one object is an accident, which folding would not repeat.
        has_identity = cls not in (int, str, float, list) and as_record(left.shape) is None
        if has_identity:
            return known(left.shape.value is right.shape.value)
    raise UnsupportedError(f"{describe(left.shape)} is {describe(right.shape)}; use ==")
