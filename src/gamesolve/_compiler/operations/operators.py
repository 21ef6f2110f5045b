"""Python's operators, dispatched on the shapes of their operands."""

import collections
import enum
import operator
import types
from typing import Any

from gamesolve._compiler.backend.pool import is_array
from gamesolve._compiler.interpreter.context import Context, has_mixin
from gamesolve._compiler.interpreter.folding import fold_call
from gamesolve._compiler.operations import (
    arithmetic,
    comparing,
    copying,
    dict_fields,
    floats,
    iteration,
    lists,
    numpy_scalars,
    sequences,
)
from gamesolve._compiler.operations.arithmetic import COMPARISONS, from_flag, is_number, is_numpy, word_of
from gamesolve._compiler.operations.boxes import is_box
from gamesolve._compiler.operations.containers import lifted
from gamesolve._compiler.operations.sequences import is_fixed, is_indexable, is_sequence
from gamesolve._compiler.prelude import arrays, iterables, numbers, strings
from gamesolve._compiler.types.markers import CopyMemo
from gamesolve._compiler.types.shapes import (
    BOOL,
    CHAR,
    NONE,
    REAL,
    Known,
    Number,
    TaggedUnion,
    UnsupportedError,
    Value,
    as_number,
    describe,
    folded,
    is_real,
    items_of,
    known,
    loosen,
    number,
    python_class,
    record,
    span,
    variants_of,
)
from gamesolve._identity.anatomy import VIEWS
from gamesolve._packing.records import is_number_type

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
    "@": operator.matmul,
    "[]": operator.getitem,
    **{symbol: function for symbol, (_, function) in COMPARISONS.items()},
}
UNARY_FUNCTIONS: dict[str, Any] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}
_LONGEST_RECORD = 16


def _special_name(function: Any, prefix: str = "") -> str:
    return f"__{prefix}{function.__name__.strip('_')}__"


def special_method(b: Context, owner: Value, name: str) -> types.FunctionType | None:
    """Find a method such as `__len__`, if the owner's class has one that is written in Python."""
    method = b.member(owner.cls, name)
    return method if isinstance(method, types.FunctionType) else None


def truth(b: Context, value: Value) -> Value:
    """Translate `bool(value)`, to a constant or a number."""
    shape = value.shape
    if shape is BOOL or shape == BOOL:
        return value
    if isinstance(shape, TaggedUnion):
        return b.split(lambda case: truth(b, case), value)
    if isinstance(shape, Known):
        return known(bool(shape.value)) if shape.cls in (bool, int, str, tuple, list) else b.fold(bool, value)
    if isinstance(shape, Number):
        return arithmetic.compare(b, "!=", value, known(0))
    if shape == REAL:
        return floats.binary(b, "!=", value, known(0))
    if method := special_method(b, value, "__bool__"):
        return b.split(
            lambda case: case if case.cls is bool else b.fail("__bool__ gives no bool"), b.run(method, value)
        )
    if is_array(shape.cls) or shape.cls is slice or isinstance(shape.cls, CopyMemo):
        raise UnsupportedError(f"the truth of {describe(shape)}")
    if shape.cls is range or b.member(shape.cls, "__len__"):
        return from_flag(b, b.compare("ne", word_of(b, unary(b, "len", value)), 0))
    return known(True)


def negation(b: Context, value: Value) -> Value:
    flag = truth(b, value)
    return known(not flag.constant) if flag.is_known else number(b.binary("xor", flag.words[0], 1), BOOL)


def unary(b: Context, symbol: str, value: Value) -> Value:
    if symbol in ("bool", "not"):
        return truth(b, value) if symbol == "bool" else negation(b, value)
    if isinstance(value.shape, TaggedUnion):
        return b.split(lambda case: unary(b, symbol, case), value)
    value = b.plain(value)
    if symbol == "iter":
        return iteration.start(b, value)
    if symbol == "freeze":
        return lists.freeze(b, value) if value.cls is list else value
    if symbol == "len":
        return _length(b, value)
    if symbol == "is_sequence":
        if (
            is_sequence(value)
            or not issubclass(_class_or_refusal(value), collections.abc.Sequence)
            or value.cls is str
        ):
            return known(is_sequence(value))
        raise UnsupportedError(f"a sequence pattern for {describe(value.shape)}")
    function = UNARY_FUNCTIONS[symbol]
    if value.is_known and (
        result := fold_call(b, function, [known(+value.constant) if value.cls is bool else value])
    ):
        return result
    if is_real(value.shape):
        return floats.unary(b, function, value)
    if not is_number(value):
        if method := special_method(b, value, _special_name(function)):
            return b.run(method, value)
        raise UnsupportedError(f"{symbol} before {describe(value.shape)}")
    if is_numpy(value.cls):
        return numpy_scalars.apply(b, symbol, function, value)
    value = arithmetic.as_int(b, value)
    return (
        value
        if symbol == "+"
        else arithmetic.invert(b, value)
        if symbol == "~"
        else binary(b, "-", known(0), value)
    )


def _class_or_refusal(value: Value) -> type:
    cls = python_class(value.shape)
    if not isinstance(cls, type):
        raise UnsupportedError(f"the type of {describe(value.shape)}")
    return cls


def _length(b: Context, value: Value) -> Value:
    if is_indexable(value):
        return folded(sequences.length(b, value))
    if value.is_known:
        return b.fold(len, value)
    if value.cls is range:
        return b.run(numbers.range_length, value)
    if method := special_method(b, value, "__len__"):
        size = word_of(b, b.run(method, value))
        b.fail_if(b.compare("slt", size, 0), "__len__ gives a negative number")
        return folded(size)
    raise UnsupportedError(f"len of {describe(value.shape)}")


def binary(b: Context, symbol: str, left: Value, right: Value) -> Value:
    if symbol != "is" and not (type(left.shape) is Number and type(right.shape) is Number):
        left = b.plain(left) if symbol != "in" or right.cls in (str, range) else left
        right = b.plain(right) if has_mixin(right.shape) and _is_built_in_operation(symbol, left) else right
    if isinstance(left.shape, TaggedUnion) or isinstance(right.shape, TaggedUnion):
        quick = comparing.of_symbols(b, symbol, left, right)
        return quick or b.split(lambda first, second: binary(b, symbol, first, second), left, right)
    if symbol == "is":
        return comparing.identical(b, left, right)
    if symbol == "in":
        return _contains(b, right, left)
    if symbol not in FUNCTIONS:
        symbol = symbol[:-1]
        if not is_number(left) and (result := _in_place(b, symbol, left, right)):
            return result
    function = FUNCTIONS[symbol]
    if left.is_known and right.is_known:
        is_item = symbol == "[]" and right.cls is not slice and left.cls in (list, tuple, dict)
        if result := b.fold(function, left, right) if is_item else fold_call(b, function, [left, right]):
            return result
    if symbol == "[]":
        return _subscript(b, lifted(b, left), right)
    if (symbol == "/" or float in (left.cls, right.cls)) and all(map(floats.is_operand, (left, right))):
        return floats.binary(b, symbol, left, right)
    if is_number(left) and is_number(right):
        return _on_numbers(b, symbol, left, right)
    left, right = lifted(b, left), lifted(b, right)
    if symbol in ("==", "!="):
        same = comparing.equal(b, left, right)
        return same if symbol == "==" else negation(b, same)
    if symbol in COMPARISONS and (result := comparing.ordered(b, symbol, left, right)):
        return result
    if result := _on_sequences(b, symbol, left, right) or _by_method(b, function, left, right):
        return result
    raise comparing.refusal(symbol, left, right)


def _is_built_in_operation(symbol: str, left: Value) -> bool:
    """Whether the operator can see no more of its right operand than its string or its number."""
    return all(
        isinstance(cls := python_class(shape), type)
        and (cls.__module__ in ("builtins", "numpy") or is_number_type(cls) or symbol in ("==", "!=", "in"))
        and not (cls is str and symbol[0] == "%")
        and not (symbol == "[]" and issubclass(cls, dict))
        for shape in variants_of(left.shape)
    )


def _on_numbers(b: Context, symbol: str, left: Value, right: Value) -> Value:
    for side in left, right:
        if side.cls is not int and side.cls is not bool:
            b.guard_class(side.cls)
    if is_numpy(left.cls) or is_numpy(right.cls):
        return numpy_scalars.apply(b, symbol, FUNCTIONS[symbol], left, right)
    if symbol in COMPARISONS:
        return arithmetic.compare(b, symbol, left, right)
    if symbol == "**":
        return b.run(numbers.pow_, left, right)
    result = arithmetic.binary(b, symbol, left, right)
    if result is None:
        result = items_of(b.run(numbers.wide_divmod, left, right))[symbol == "%"]
        if symbol == "%" and span(right.shape)[0] <= 64:
            result = number(result.words[0])
    return result


def _in_place(b: Context, symbol: str, left: Value, right: Value) -> Value | None:
    """Translate an operator such as `+=` that changes its left operand, or give `None` if it does not."""
    if symbol == "+" and left.cls is list and not is_array(right.cls):
        extend(b, left, right)
        return left
    name, left = _special_name(FUNCTIONS[symbol], "i"), lifted(b, left)
    if (
        left.cls is not python_class(left.shape)
        and hasattr(left.cls.imitates, name)
        and (method := special_method(b, left, name))
    ):
        return b.run(method, left, lifted(b, right))
    if is_box(left) and (result := _by_method(b, getattr(operator, name), left, right)):
        return result
    if b.member(python_class(left.shape), name):
        raise UnsupportedError(f"{symbol}= on this {describe(left.shape)}")
    return None


def _by_method(b: Context, function: Any, left: Value, right: Value) -> Value | None:
    """Translate an operator that the left operand's class defines, unless a subclass on the right could take
    it.
    """
    method, classes = (
        special_method(b, left, _special_name(function)),
        [python_class(v.shape) for v in (left, right)],
    )
    if method is None or (
        left.cls is classes[0]
        and classes[0] is not classes[1]
        and isinstance(classes[1], type)
        and issubclass(*classes[::-1])
    ):
        return None

    def implemented(case: Value) -> Value:
        if case == known(NotImplemented):
            raise comparing.refusal(function.__name__, left, right)
        return case

    return b.split(implemented, b.run(method, left, right))


def extend(b: Context, target: Value, more: Value) -> Value:
    def one(items: Value, case: Value) -> Value:
        lists.require_local(items)
        if not is_indexable(case):
            return b.run(arrays.extend, items, case)
        sequences.extend(b, items, case)
        return NONE

    return b.split(one, target, more)


def assign(b: Context, target: Value, index: Value, value: Value | None) -> Value:
    """Translate `target[index] = value`, or without a value `del target[index]`."""

    def one(items: Value, place: Value) -> Value:
        if value and copying.remember(items, place):
            return NONE
        items = lifted(b, items)
        method = special_method(b, items, "__setitem__" if value else "__delitem__")
        if method is not None and (is_box(items) or items.cls is not python_class(items.shape)):
            if value:
                dict_fields.note_store(b, place, value)
            b.run(method, items, place, *[value] if value else [])
            return NONE
        lists.require_local(items)
        if place.cls is not slice:
            return lists.set_item(b, items, place, value) if value else b.run(arrays.pop, items, place)
        start, stop, step = _parts_of(place)
        if step != NONE:
            raise UnsupportedError("a change to a slice with a step; use a loop")
        return b.run(arrays.set_slice, items, start, stop, value or known(()))

    return b.split(one, target, index)


def _parts_of(part: Value) -> list[Value]:
    if part.is_known:
        return [known(getattr(part.constant, name)) for name in ("start", "stop", "step")]
    return items_of(part)


def _kind(value: Value) -> type | None:
    """Tell whether the value is a `str`, a `list` or a `tuple`, or give `None` if it is none of them."""
    return value.cls if value.cls in (str, list) else tuple if is_sequence(value) else None


def _as_kind(b: Context, kind: type | None, made: Value) -> Value:
    return made if kind is list else lists.as_text(b, made) if kind is str else lists.freeze(b, made)


def _on_sequences(b: Context, symbol: str, left: Value, right: Value) -> Value | None:
    if symbol == "*" and is_number(left):
        left, right = right, left
    kind = _kind(left)
    if symbol == "%" and kind is str:
        return b.run(str.__mod__, left, right)
    if symbol == "*" and kind and is_number(right) and not is_numpy(right.cls):
        return _as_kind(b, kind, b.run(arrays.repeat, left, right))
    if symbol != "+" or kind is None or kind is not _kind(right):
        return None
    if is_fixed(left) and is_fixed(right):
        items = items_of(left) + items_of(right)
        # A tuple that grows in a loop has no one length.
        size = b.assumptions.widen(("length", b.calls[-1].site, b.calls[-1].index), Known(len(items)))
        if isinstance(size, Known) and len(items) <= _LONGEST_RECORD:
            return record(tuple, items)
    return sequences.concatenation(b, kind, left, right)


def _subscript(b: Context, sequence: Value, index: Value) -> Value:
    if sequence.cls is range and is_number(index):
        return b.run(numbers.range_item, sequence, number(word_of(b, index)))
    if not is_indexable(sequence):
        if method := special_method(b, sequence, "__getitem__"):
            found = b.run(method, sequence, index)
            return dict_fields.narrowed(b, index, found) if python_class(sequence.shape) is dict else found
        raise UnsupportedError(f"an index into {describe(sequence.shape)}; use a tuple")
    if is_array(sequence.cls):
        return _array_item(b, sequence, index)
    if index.cls is not slice:
        return sequences.item(b, sequence, index)
    if index.is_known and is_fixed(sequence):
        items = items_of(sequence)
        places = b.fold(operator.getitem, known(range(len(items))), index).constant
        return record(tuple, (items[place] for place in places))
    start, stop, step = _parts_of(index)
    if step == NONE:
        return sequences.part(b, sequence, start, stop)
    return _as_kind(b, _kind(sequence), b.run(arrays.slice_, sequence, start, stop, step))


def _array_item(b: Context, array: Value, index: Value) -> Value:
    if index.cls is slice and _parts_of(index)[2] == NONE:
        return sequences.part(b, array, *_parts_of(index)[:2])
    places = items_of(index) if index.cls is tuple and is_fixed(index) else [index]
    for place in places:
        if not is_array(array.cls) or not is_number(place) or place.cls is bool:
            raise UnsupportedError("an index into a NumPy array with anything but integers")
        array = sequences.item(b, array, place)
    return array


def _contains(b: Context, container: Value, item: Value) -> Value:
    if container.cls is enum.EnumType:  # Its meaning differs between Pythons.
        raise UnsupportedError("in with an enum class; use a tuple of its members")
    if container.is_known and item.is_known and not isinstance(container.constant, collections.abc.Iterator):
        return b.fold(operator.contains, container, item)
    if container.cls is range and is_number(item):
        return b.run(numbers.range_contains, container, arithmetic.as_int(b, item))
    if container.cls is str:
        return b.run(strings.contains, container, item)
    if container.is_known and container.cls is VIEWS[0]:
        container = b.fold(frozenset, container)
    if (
        container.is_known
        and container.cls in (tuple, frozenset, list)
        and (quick := _among_few(b, container, item))
    ):
        return quick
    container = lifted(b, container)
    if method := special_method(b, container, "__contains__"):
        return truth(b, b.run(method, container, item))
    if is_array(container.cls) and not is_number(item):
        raise comparing.refusal("in", item, container)
    return b.run(iterables.contains, container, item)


def _among_few(b: Context, constants: Value, item: Value) -> Value | None:
    """Translate `in` with no loop, if the container holds a few constant numbers or characters."""
    if len(constants.constant) > _LONGEST_RECORD or not (item.shape == CHAR or is_number(item)):
        return None
    if not all(loosen(Known(each)) == CHAR or as_number(Known(each)) for each in constants.constant):
        return None
    found = known(False)
    for each in (
        constants.constant if constants.cls is not frozenset else sorted(constants.constant, key=repr)
    ):
        found = binary(b, "|", found, truth(b, binary(b, "==", item, known(each))))
    return found
