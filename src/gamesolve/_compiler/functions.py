"""The allow-list of built-in and library functions, and what stands for each."""

import bisect
import collections
import copy
import dataclasses
import functools
import heapq
import itertools
import math
import operator
import types
import typing
from typing import Any

import attrs

from gamesolve._compiler import (
    arithmetic,
    construction,
    floats,
    formatting,
    iteration,
    lists,
    objects,
    operators,
    sequences,
)
from gamesolve._compiler.arithmetic import as_int, is_number, is_numpy, word_of
from gamesolve._compiler.containers import STAND_IN_CLASSES
from gamesolve._compiler.context import Context, Primitive
from gamesolve._compiler.markers import BINARY_DIGITS, METHOD, STRICT_ZIP, ZIP
from gamesolve._compiler.numpy_scalars import apply
from gamesolve._compiler.prelude import (
    combinatorics,
    copying,
    deques,
    dicts,
    iterables,
    numbers,
    ordered_lists,
    rounding,
    rows,
    sets,
    sorting,
    strings,
)
from gamesolve._compiler.prelude.support import NOTHING
from gamesolve._compiler.shapes import (
    CHAR,
    INT,
    UnsupportedError,
    Value,
    as_number,
    describe,
    folded,
    is_real,
    items_of,
    known,
    number,
    record,
    variants_of,
)

_FALSE, _ZERO, _ONE, _EMPTY, _NOTHING = known(False), known(0), known(1), known(()), known(NOTHING)
_COMMUTATIVE = operator.add, operator.mul, operator.and_, operator.or_, operator.xor, max, min, math.gcd


def _range(b: Context, first: Value, /, *rest: Value) -> Value:
    if len(rest) > 2:
        b.fail("range is called with the wrong arguments")
    parts = (first, *rest, _ONE)[:3] if rest else (_ZERO, first, _ONE)
    words = [word_of(b, part) for part in parts]
    b.fail_if(b.compare("eq", words[2], 0), "the step of a range is zero")
    return record(
        range,
        (folded(word) if part.is_known else number(word) for word, part in zip(words, parts, strict=True)),
    )


def _extreme(which: str, b: Context, first: Value, /, *rest: Value, **options: Value) -> Value:
    largest = known(which == "max")
    if rest and not options:
        if all(as_number(value.shape) == INT for value in (first, *rest)):
            return number(
                functools.reduce(functools.partial(b.extreme, which), (word_of(b, v) for v in (first, *rest)))
            )
        return functools.reduce(functools.partial(b.run, iterables.better, largest), rest, first)
    if rest and "default" in options:
        b.fail("min or max is called with the wrong arguments")
    return b.call(
        known(iterables.extreme), [largest, record(tuple, (first, *rest)) if rest else first], options
    )


def _zip(b: Context, first: Value, /, *rest: Value, strict: Value = _FALSE) -> Value:
    if not strict.is_known:
        raise UnsupportedError("a zip whose strictness varies")
    return record(
        STRICT_ZIP if strict.constant else ZIP, [operators.unary(b, "iter", each) for each in (first, *rest)]
    )


def _map(b: Context, function: Value, first: Value, /, *rest: Value) -> Value:
    if rest:
        return b.run(iterables.starmap, function, _zip(b, first, *rest))
    return b.run(iterables.map_, function, first)


def _chain(b: Context, *parts: Value) -> Value:
    return functools.reduce(
        functools.partial(b.run, iterables.chain), parts, operators.unary(b, "iter", _EMPTY)
    )


def _product(b: Context, *factors: Value, repeat: Value = _ONE) -> Value:
    if not repeat.is_known or repeat.cls is not int or repeat.constant < 0:
        return b.run(combinatorics.product, record(tuple, factors), repeat)
    pools = [b.run(tuple, factor) for factor in factors if repeat.constant] * repeat.constant
    return functools.reduce(
        functools.partial(b.run, combinatorics.lengthen), pools, operators.unary(b, "iter", known(((),)))
    )


def _reduce(b: Context, function: Value, /, *rest: Value) -> Value:
    is_commutative = function.is_known and any(function.constant is each for each in _COMMUTATIVE)
    return b.run(iterables.reduce_commutative if is_commutative else iterables.reduce, function, *rest)


def _list(b: Context, items: Value = _EMPTY, /) -> Value:
    made = lists.new_list(b)
    operators.extend(b, made, items)
    return made


def _tuple(b: Context, items: Value = _EMPTY, /) -> Value:
    if items.cls is tuple:
        return items
    return record(tuple, items_of(items)) if sequences.is_fixed(items) else lists.freeze(b, _list(b, items))


def _int(b: Context, value: Value = _ZERO, /, base: Value = _NOTHING) -> Value:
    def one(case: Value) -> Value:
        if case.cls is str or base != _NOTHING:
            return b.run(strings.parse, case, base)
        return floats.truncated(b, case) if case.cls is float else as_int(b, case)

    return b.split(one, value)


def _sum(b: Context, items: Value, /, start: Value = _ZERO) -> Value:
    """That it is a sum of floats is found by trial."""
    fact = "floats", b.new_site()
    total = b.run(rounding.sum_ if b.findings.holds(fact) else iterables.sum_, items, start)
    if any(shape.cls is float for shape in variants_of(total.shape)):
        b.findings.note(fact)
    return total


def _of_all(function: Any, start: int) -> Primitive:
    return Primitive(
        lambda b, *values: functools.reduce(functools.partial(b.run, function), values, known(start))
    )


def _index(b: Context, value: Value, /) -> Value:
    return b.split(lambda case: as_int(b, case) if case.cls is int else folded(word_of(b, case)), value)


def _abs(b: Context, value: Value, /) -> Value:
    def one(case: Value) -> Value:
        if is_number(case) and is_numpy(case.cls):
            return apply(b, "abs", abs, case)
        return floats.unary(b, abs, case) if is_real(case.shape) else b.run(numbers.abs_, as_int(b, case))

    return b.split(one, value)


def _divmod(b: Context, left: Value, right: Value, /) -> Value:
    def one(x: Value, y: Value) -> Value:
        as_int(b, x), as_int(b, y)
        return b.run(numbers.divmod_, x, y)

    return b.split(one, left, right)


def _next(b: Context, iterator: Value, /, *default: Value) -> Value:
    checked = b.split(lambda case: iteration.require_iterator(case, "next of"), iterator)
    return b.run(iterables.next_, checked, *default)


def _getattr(b: Context, owner: Value, name: Value, /, *default: Value) -> Value:
    def one(case: Value) -> Value:
        if default and case.is_known and not b.fold(hasattr, case, name).constant:
            return default[0]
        return objects.attribute(b, case, name.constant)

    if not name.is_known or name.cls is not str or len(default) > 1:
        raise UnsupportedError("getattr with a name that varies; use if, or a dict")
    return b.split(one, owner)


def _chr(b: Context, code: Value, /) -> Value:
    word = word_of(b, code)
    b.fail_if(b.compare("ugt", word, 0x10FFFF), "chr is given a number that is no character")
    return number(word, CHAR)


def _operator(symbol: str) -> Primitive:
    return Primitive(lambda b, left, right, /: operators.binary(b, symbol, left, right))


def _unary(symbol: str) -> Primitive:
    return Primitive(lambda b, value, /: operators.unary(b, symbol, value))


def _on_each(emit: Any) -> Primitive:
    return Primitive(lambda b, value, /: b.split(lambda case: emit(b, case), value))


def _digits(base: int, prefix: str) -> Primitive:
    return Primitive(lambda b, value, /: b.run(strings.digits, _index(b, value), known(base), known(prefix)))


def _partial(b: Context, function: Value, /, *arguments: Value) -> Value:
    return functools.reduce(lambda inner, argument: record(METHOD, (inner, argument)), arguments, function)


def _refuse_print(b: Context, *_: Value, **__: Value) -> Value:
    raise UnsupportedError("a call to print; rules run millions of times, so take it out")


STAND_INS: dict[Any, Any] = {
    abs: Primitive(_abs),
    all: iterables.all_,
    any: iterables.any_,
    bin: Primitive(lambda b, value, /: record(BINARY_DIGITS, [_index(b, value)])),
    bool: Primitive(lambda b, value=_FALSE, /: operators.truth(b, value)),
    chr: Primitive(_chr),
    dict: dicts.new_dict,
    divmod: Primitive(_divmod),
    enumerate: iterables.enumerate_,
    filter: iterables.filter_,
    float: _on_each(floats.as_float),
    format: Primitive(formatting.format_),
    frozenset: sets.new_frozenset,
    getattr: Primitive(_getattr),
    hex: _digits(16, "0x"),
    int: Primitive(_int),
    isinstance: Primitive(objects.is_instance),
    iter: _unary("iter"),
    len: _unary("len"),
    list: Primitive(_list),
    map: Primitive(_map),
    max: Primitive(lambda b, first, /, *rest, **options: _extreme("max", b, first, *rest, **options)),
    min: Primitive(lambda b, first, /, *rest, **options: _extreme("min", b, first, *rest, **options)),
    next: Primitive(_next),
    ord: _on_each(lambda b, text: number(sequences.code_point(b, text))),
    pow: numbers.power,
    range: Primitive(_range),
    repr: Primitive(lambda b, value, /: formatting.convert(b, repr, value)),
    reversed: iterables.reversed_,
    round: rounding.round_,
    set: sets.new_set,
    sorted: sorting.sorted_,
    str: Primitive(lambda b, value=known(""), /: formatting.convert(b, str, value)),  # noqa: B008
    sum: Primitive(_sum),
    tuple: Primitive(_tuple),
    type: Primitive(objects.type_of),
    zip: Primitive(_zip),
    attrs.evolve: Primitive(construction.replace),
    bisect.bisect_left: ordered_lists.bisect_left,
    bisect.bisect_right: ordered_lists.bisect_right,
    bisect.insort_left: ordered_lists.insort_left,
    bisect.insort_right: ordered_lists.insort_right,
    collections.Counter: dicts.new_counter,
    collections.defaultdict: dicts.new_defaultdict,
    collections.deque: deques.new_deque,
    copy.copy: copying.copy,
    copy.deepcopy: copying.deepcopy,
    dataclasses.replace: Primitive(construction.replace),
    dict.fromkeys: dicts.fromkeys,
    functools.partial: Primitive(_partial),
    functools.reduce: Primitive(_reduce),
    heapq.heapify: ordered_lists.heapify,
    heapq.heappop: ordered_lists.heappop,
    heapq.heappush: ordered_lists.heappush,
    heapq.nlargest: ordered_lists.nlargest,
    heapq.nsmallest: ordered_lists.nsmallest,
    itertools.accumulate: iterables.accumulate,
    itertools.chain: Primitive(_chain),
    itertools.chain.from_iterable: iterables.flatten,
    itertools.combinations: combinatorics.combinations,
    itertools.combinations_with_replacement: combinatorics.combinations_with_replacement,
    itertools.count: iterables.count,
    itertools.islice: iterables.islice,
    itertools.pairwise: iterables.pairwise,
    itertools.permutations: combinatorics.permutations,
    itertools.product: Primitive(_product),
    itertools.repeat: iterables.repeat,
    itertools.starmap: iterables.starmap,
    itertools.takewhile: iterables.takewhile,
    math.ceil: rounding.ceil,
    math.comb: numbers.comb,
    math.factorial: numbers.factorial,
    math.floor: rounding.floor,
    math.gcd: _of_all(numbers.gcd, 0),
    math.isfinite: rounding.isfinite,
    math.isinf: rounding.isinf,
    math.isqrt: numbers.isqrt,
    math.lcm: _of_all(numbers.lcm, 1),
    math.perm: numbers.perm,
    math.prod: iterables.prod,
    math.sqrt: floats.square_root,
    math.trunc: rounding.trunc,
    operator.index: Primitive(_index),
    operator.not_: _unary("not"),
    typing.cast: Primitive(lambda b, _, value, /: value),
    **{function: _operator(symbol) for symbol, function in operators.FUNCTIONS.items()},
    **{function: _unary(symbol) for symbol, function in operators.UNARY_FUNCTIONS.items()},
}
_METHODS: dict[Any, Any] = {
    **strings.METHODS,
    str.format: Primitive(formatting.format_method),
    str.__mod__: Primitive(formatting.percent),
    int.bit_count: _on_each(arithmetic.bit_count),
    int.bit_length: _on_each(arithmetic.bit_length),
    tuple.count: rows.count,
    tuple.index: rows.index,
    list.append: Primitive(lambda b, to, item, /: b.split(lambda case: lists.append(b, case, item), to)),
    list.clear: rows.clear,
    list.copy: Primitive(_list),
    list.count: rows.count,
    list.extend: Primitive(operators.extend),
    list.index: rows.index,
    list.insert: rows.insert,
    list.pop: rows.pop,
    list.remove: rows.remove,
    list.reverse: rows.reverse,
    list.sort: sorting.sort,
}

# These make an iterator or a collection, or take one over, so their results are never constants.
_NEVER_FOLDED = frozenset(
    (
        *(enumerate, filter, iter, list, map, next, reversed, zip),
        *(
            copy.copy,
            copy.deepcopy,
            functools.partial,
            collections.defaultdict,
            itertools.chain.from_iterable,
        ),
        *(bisect.insort_left, bisect.insort_right, heapq.heapify, heapq.heappop, heapq.heappush),
        *(function for function in STAND_INS if getattr(function, "__module__", None) == "itertools"),
    )
)
_ONLY_FOLDED = super, hasattr, slice, str.maketrans, operator.itemgetter, operator.attrgetter
_PURE = frozenset((*STAND_INS, *_ONLY_FOLDED)) - _NEVER_FOLDED
_READING_METHODS = frozenset(
    (
        *("count", "difference", "get", "index", "intersection", "isdisjoint", "issubset", "issuperset"),
        *("items", "keys", "symmetric_difference", "union", "values"),
    )
)
_CALLABLES = types.FunctionType, types.BuiltinFunctionType, type
_DESCRIPTORS = types.MethodDescriptorType, types.WrapperDescriptorType


def stand_in(b: Context, function: Any, arguments: list[Value]) -> Any:
    """The `Primitive` or prelude function for a callable on the allow-list, otherwise `None`."""
    if isinstance(function, _CALLABLES):
        return Primitive(_refuse_print) if function is print else STAND_INS.get(function)
    if not isinstance(function, _DESCRIPTORS) or not arguments:
        return None
    owner = function.__objclass__

    def require_owner(case: Value) -> Value:
        cls = objects.type_of(b, case).constant
        is_plain = owner not in (str, *STAND_IN_CLASSES) or cls is owner or cls in STAND_IN_CLASSES
        is_overridden = owner in STAND_IN_CLASSES and b.member(cls, function.__name__) is not function
        if not issubclass(cls, owner) or not is_plain or is_overridden:
            raise UnsupportedError(f"{function.__qualname__} on {describe(case.shape)}")
        return case

    arguments[0] = b.split(require_owner, arguments[0])
    if owner in STAND_IN_CLASSES:
        return Primitive(objects.method_of_stand_in(function.__name__))
    return _METHODS.get(function)


def is_pure(function: Any) -> bool:
    """Whether it is a library function that may be called while translating, given constant arguments."""
    if isinstance(function, _CALLABLES):
        return function in _PURE or getattr(function, "__module__", None) == "math"
    if isinstance(function, types.MethodDescriptorType):
        return function.__objclass__ in (int, str, tuple, range) or function.__name__ in _READING_METHODS
    return False
