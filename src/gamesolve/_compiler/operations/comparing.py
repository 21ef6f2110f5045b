"""`==`, `is` and `<` between values that are not both numbers."""

import collections
import enum
import operator
import types
from typing import Any

from gamesolve._compiler.backend.pool import is_array
from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.operations import sequences
from gamesolve._compiler.operations.arithmetic import COMPARISONS, from_flag, is_number, is_numpy, word_of
from gamesolve._compiler.operations.boxes import is_box, site_of
from gamesolve._compiler.operations.sequences import is_fixed, is_sequence
from gamesolve._compiler.prelude import arrays
from gamesolve._compiler.types.markers import holds_iterator
from gamesolve._compiler.types.shapes import (
    CHAR,
    Buffer,
    Known,
    TaggedUnion,
    UnsupportedError,
    Value,
    as_record,
    describe,
    is_real,
    items_of,
    known,
    loosen,
    python_class,
    record,
    variants_of,
)
from gamesolve._packing.fitting import SHORT
from gamesolve._packing.records import field_names, member_of, orders_by_fields

_FAMILIES = (
    (set, frozenset),
    (dict, collections.Counter, collections.defaultdict),
    (collections.deque,),
    (bytes, bytearray),
)


def refusal(symbol: str, left: Value, right: Value) -> UnsupportedError:
    return UnsupportedError(f"{describe(left.shape)} {symbol} {describe(right.shape)}")


def _is_by_identity(cls: Any) -> bool:
    return cls is types.NoneType or (
        isinstance(cls, type) and member_of(cls, "__eq__") is vars(object)["__eq__"]
    )


def of_symbols(b: Context, symbol: str, left: Value, right: Value) -> Value | None:
    """Compare a tagged union by its tag alone, or give `None` if the answer depends on more."""
    if symbol not in ("is", "==", "!="):
        return None
    if not isinstance(left.shape, TaggedUnion):
        left, right = right, left
    cases = variants_of(left.shape)
    for each in {case.cls for case in (*cases, *variants_of(right.shape))}:
        b.guard_class(each)
    predicate = "ne" if symbol == "!=" else "eq"
    are_symbols = all(isinstance(case, Known) and _is_by_identity(case.cls) for case in cases)
    if are_symbols and left.shape == right.shape:
        return from_flag(b, b.compare(predicate, left.words[0], right.words[0]))
    is_none_test = symbol == "is" and right.cls is types.NoneType
    if right.is_known and _is_by_identity(right.cls) and (are_symbols or is_none_test):
        tag = cases.index(right.shape) if right.shape in cases else -1
        return known(symbol == "!=") if tag < 0 else from_flag(b, b.compare(predicate, left.words[0], tag))
    return None


def _family(value: Value) -> tuple[type, ...] | None:
    return next(
        (family for family in _FAMILIES if python_class(value.shape) in family and not value.is_known), None
    )


def _is_plain(value: Value) -> bool:
    """Whether the value's `==` is one of those that `equal` knows."""
    cls = value.cls
    if cls is range or cls is slice or not isinstance(cls, type) or holds_iterator(value.shape):
        return False
    if cls is not python_class(value.shape):
        return _family(value) is not None
    return (
        is_number(value)
        or is_real(value.shape)
        or is_sequence(value)
        or cls is str
        or _is_by_identity(cls)
        or bool(as_record(value.shape))
    )


def _ask_in_turn(b: Context, pairs: list[tuple[Value, Value]], left: Value, right: Value) -> Value:
    """Call `__eq__` on each pair until one gives an answer, and in the end compare by identity."""
    if not pairs:
        return identical(b, left, right)
    (owner, other), method = pairs[0], b.member(python_class(pairs[0][0].shape), "__eq__")
    is_record = field_names(owner.cls) is not None and owner.cls is not other.cls
    if not isinstance(method, types.FunctionType) or is_record:
        if not isinstance(owner.cls, type) or is_array(owner.cls) or is_numpy(owner.cls):
            raise refusal("==", left, right)
        return _ask_in_turn(b, pairs[1:], left, right)
    return b.split(
        lambda case: _ask_in_turn(b, pairs[1:], left, right) if case == known(NotImplemented) else case,
        b.run(method, owner, other),
    )


def equal(b: Context, left: Value, right: Value) -> Value:
    b.guard_class(left.cls)
    b.guard_class(right.cls)
    if is_box(left) or is_box(right):
        is_derived = right.cls is not left.cls and left.cls in getattr(right.cls, "__mro__", ())
        return _ask_in_turn(b, [(left, right), (right, left)][:: -1 if is_derived else 1], left, right)
    if not (_is_plain(left) and _is_plain(right)):
        raise refusal("==", left, right)
    if any(
        is_numpy(one.cls) and other.cls is not types.NoneType for one, other in ((left, right), (right, left))
    ):
        raise refusal("==", left, right)
    if _family(left) or _family(right):
        if _family(left) != _family(right):
            return known(False)
        return b.run(left.cls.__eq__, left, right)
    if left.cls is right.cls is str:
        if loosen(left.shape) == loosen(right.shape) == CHAR:
            return from_flag(
                b, b.compare("eq", sequences.code_point(b, left), sequences.code_point(b, right))
            )
        return b.run(arrays.equal, left, right)
    if is_sequence(left) and is_sequence(right):
        if (left.cls is list) != (right.cls is list):
            return known(False)
        if not (is_fixed(left) and is_fixed(right)) or int(sequences.length(b, left)) > 2 * SHORT:
            return b.run(arrays.equal, left, right)
    elif left.cls is not right.cls:
        return known(False)
    firsts, seconds = items_of(left), items_of(right)
    same = known(len(firsts) == len(seconds))
    for first, second in zip(firsts, seconds, strict=True) if same.constant else ():
        is_same = b.run(bool, b.run(operator.eq, first, second))
        same = is_same if same == known(True) else b.run(operator.and_, same, is_same)
    return same


def ordered(b: Context, symbol: str, left: Value, right: Value) -> Value | None:
    """Translate `<` and its like between strings, tuples, lists, or records ordered by their fields."""
    predicate, function = COMPARISONS[symbol]
    b.guard_class(left.cls)
    if (
        left.cls is right.cls
        and orders_by_fields(left.cls, f"__{function.__name__}__")
        and as_record(left.shape)
        and as_record(right.shape)
    ):
        left, right = record(tuple, items_of(left)), record(tuple, items_of(right))
    if left.cls is right.cls is str:
        if loosen(left.shape) == loosen(right.shape) == CHAR:
            return from_flag(
                b, b.compare(predicate, sequences.code_point(b, left), sequences.code_point(b, right))
            )
    elif not (is_sequence(left) and is_sequence(right) and (left.cls is list) == (right.cls is list)):
        return None
    first, second = (left, right) if "<" in symbol else (right, left)
    or_equal = "=" in symbol
    if not (is_fixed(first) and is_fixed(second)) or int(sequences.length(b, first)) > SHORT:
        return b.run(arrays.precedes, first, second, known(or_equal))
    return _precedes(b, items_of(first), items_of(second), or_equal)


def _precedes(b: Context, firsts: list[Value], seconds: list[Value], or_equal: bool) -> Value:
    if not firsts or not seconds:
        return known(len(firsts) < len(seconds) + or_equal)
    x, y = firsts[0], seconds[0]
    if all(is_number(each) and not is_numpy(each.cls) for each in (*firsts, *seconds)):
        rest = b.run(operator.and_, b.run(operator.eq, x, y), _precedes(b, firsts[1:], seconds[1:], or_equal))
        return b.run(operator.or_, b.run(operator.lt, x, y), rest)
    same, different = b.branch(b.compare("ne", word_of(b, b.run(bool, b.run(operator.eq, x, y))), 0))
    branches = [(same, known(True)), (different, known(False))]
    return b.merge(
        b.each(
            branches,
            lambda case: (
                _precedes(b, firsts[1:], seconds[1:], or_equal) if case.constant else b.run(operator.lt, x, y)
            ),
        )
    )


def identical(b: Context, left: Value, right: Value) -> Value:
    cls = python_class(left.shape)
    if cls != python_class(right.shape):
        if isinstance(cls, type) != isinstance(right.cls, type):  # One is a function or an iterator.
            constant = left if isinstance(cls, type) else right
            if not callable(constant.constant if constant.is_known else None):
                return known(False)
        elif isinstance(cls, type):
            return known(False)
    elif is_number(left) and cls is not int and not is_numpy(cls):
        if left.is_known and right.is_known:
            return known(left.constant is right.constant)
        return from_flag(b, b.compare("eq", word_of(b, left), word_of(b, right)))
    elif isinstance(left.shape, Buffer) and isinstance(right.shape, Buffer) and (cls is list or is_box(left)):
        if not b.assumptions.holds(("cached", left.shape.site)):  # Each call makes a cached list anew.
            return from_flag(b, b.compare("eq", left.words[0], right.words[0]))
    elif (is_box(left) and right.is_known) or (is_box(right) and left.is_known):
        # An object that was unpacked may be a copy of the constant.
        if not b.assumptions.holds(("unpacked", site_of(left if is_box(left) else right))):
            return known(False)
    # Whether equal numbers or tuples are one object is an accident, which folding would not repeat.
    elif left.is_known and right.is_known and (_is_by_identity(cls) or issubclass(cls, enum.Enum)):
        return known(True) if left.shape == right.shape else b.fold(operator.is_, left, right)
    raise UnsupportedError(f"{describe(left.shape)} is {describe(right.shape)}; use ==")
