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

from gamesolve._compiler.interpreter.context import Context, Primitive
from gamesolve._compiler.operations import (
    arithmetic,
    boxes,
    built_ins,
    construction,
    copying,
    floats,
    formatting,
    lists,
    objects,
    operators,
    sequences,
)
from gamesolve._compiler.operations.containers import STAND_IN_CLASSES
from gamesolve._compiler.prelude import (
    arrays,
    byte_strings,
    combinatorics,
    deques,
    dicts,
    iterables,
    numbers,
    ordered_lists,
    rounding,
    sets,
    sorting,
    strings,
)
from gamesolve._compiler.types.markers import BINARY_DIGITS
from gamesolve._compiler.types.shapes import (
    UnsupportedError,
    Value,
    describe,
    known,
    number,
    record,
)


def _of_all(function: Any, start: int) -> Primitive:
    return Primitive(
        lambda b, *values: functools.reduce(functools.partial(b.run, function), values, known(start))
    )


def _operator(symbol: str) -> Primitive:
    return Primitive(lambda b, left, right, /: operators.binary(b, symbol, left, right))


def _unary(symbol: str) -> Primitive:
    return Primitive(lambda b, value, /: operators.unary(b, symbol, value))


def _on_each(emit: Any) -> Primitive:
    return Primitive(lambda b, value, /: b.split(lambda case: emit(b, case), value))


def _digits(base: int, prefix: str) -> Primitive:
    return Primitive(
        lambda b, value, /: b.run(strings.digits, built_ins.index(b, value), known(base), known(prefix))
    )


STAND_INS: dict[Any, Any] = {
    abs: Primitive(built_ins.abs_),
    all: iterables.all_,
    any: iterables.any_,
    bin: Primitive(lambda b, value, /: record(BINARY_DIGITS, [built_ins.index(b, value)])),
    bool: Primitive(lambda b, value=known(False), /: operators.truth(b, value)),  # noqa: B008
    bytearray: byte_strings.new_bytearray,
    bytes: byte_strings.new_bytes,
    chr: Primitive(built_ins.chr_),
    dict: Primitive(built_ins.dict_),
    divmod: Primitive(built_ins.divmod_),
    enumerate: iterables.enumerate_,
    filter: iterables.filter_,
    float: _on_each(floats.as_float),
    format: Primitive(formatting.format_),
    frozenset: sets.new_frozenset,
    getattr: Primitive(built_ins.getattr_),
    hasattr: Primitive(objects.has_attribute),
    hex: _digits(16, "0x"),
    id: Primitive(copying.identity),
    int: Primitive(built_ins.int_),
    isinstance: Primitive(objects.is_instance),
    iter: _unary("iter"),
    len: _unary("len"),
    list: Primitive(built_ins.list_),
    map: Primitive(built_ins.map_),
    max: Primitive(
        lambda b, first, /, *rest, **options: built_ins.extreme("max", b, first, *rest, **options)
    ),
    min: Primitive(
        lambda b, first, /, *rest, **options: built_ins.extreme("min", b, first, *rest, **options)
    ),
    next: Primitive(built_ins.next_),
    ord: _on_each(lambda b, text: number(sequences.code_point(b, text))),
    pow: numbers.power,
    range: Primitive(built_ins.range_),
    repr: Primitive(lambda b, value, /: formatting.convert(b, repr, value)),
    reversed: iterables.reversed_,
    round: rounding.round_,
    set: sets.new_set,
    sorted: sorting.sorted_,
    str: Primitive(lambda b, value=known(""), /: formatting.convert(b, str, value)),  # noqa: B008
    sum: Primitive(built_ins.sum_),
    super: Primitive(objects.super_),
    object.__new__: Primitive(boxes.blank),
    tuple: Primitive(built_ins.tuple_),
    type: Primitive(objects.type_of),
    zip: Primitive(built_ins.zip_),
    attrs.evolve: Primitive(construction.replace),
    bisect.bisect_left: ordered_lists.bisect_left,
    bisect.bisect_right: ordered_lists.bisect_right,
    bisect.insort_left: ordered_lists.insort_left,
    bisect.insort_right: ordered_lists.insort_right,
    collections.Counter: dicts.new_counter,
    collections.defaultdict: dicts.new_defaultdict,
    collections.deque: deques.new_deque,
    copy.copy: Primitive(copying.copy),
    copy.deepcopy: Primitive(copying.deepcopy),
    dataclasses.replace: Primitive(construction.replace),
    dict.fromkeys: dicts.fromkeys,
    str.maketrans: strings.maketrans,
    functools.partial: Primitive(built_ins.partial),
    functools.reduce: Primitive(built_ins.reduce),
    heapq.heapify: ordered_lists.heapify,
    heapq.heappop: ordered_lists.heappop,
    heapq.heappush: ordered_lists.heappush,
    heapq.nlargest: ordered_lists.nlargest,
    heapq.nsmallest: ordered_lists.nsmallest,
    itertools.accumulate: iterables.accumulate,
    itertools.chain: Primitive(built_ins.chain),
    itertools.chain.from_iterable: iterables.flatten,
    itertools.combinations: combinatorics.combinations,
    itertools.combinations_with_replacement: combinatorics.combinations_with_replacement,
    itertools.count: iterables.count,
    itertools.islice: iterables.islice,
    itertools.pairwise: iterables.pairwise,
    itertools.permutations: combinatorics.permutations,
    itertools.product: Primitive(built_ins.product),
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
    operator.index: Primitive(built_ins.index),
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
    tuple.count: arrays.count,
    tuple.index: arrays.index,
    list.append: Primitive(lambda b, to, item, /: b.split(lambda case: lists.append(b, case, item), to)),
    list.clear: arrays.clear,
    list.copy: Primitive(built_ins.list_),
    list.count: arrays.count,
    list.extend: Primitive(operators.extend),
    list.index: arrays.index,
    list.insert: arrays.insert,
    list.pop: arrays.pop,
    list.remove: arrays.remove,
    list.reverse: arrays.reverse,
    list.sort: sorting.sort,
}

# These make an iterator or a collection, or take one over, so their results are never constants.
_NEVER_FOLDED = frozenset(
    (
        *(object.__new__, bytearray, enumerate, filter, id, iter, list, map, next, reversed, zip),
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
_ONLY_FOLDED = slice, operator.itemgetter, operator.attrgetter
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
        return Primitive(built_ins.refuse_print) if function is print else STAND_INS.get(function)
    if not isinstance(function, _DESCRIPTORS) or not arguments:
        return None
    owner = function.__objclass__
    if owner is str and function.__name__ not in ("format", "__mod__", "partition"):  # These keep the class.
        arguments[:] = map(b.plain, arguments)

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
    """Whether the function is a library's that may be called while translating, given constant arguments."""
    if isinstance(function, _CALLABLES):
        return function in _PURE or getattr(function, "__module__", None) == "math"
    if isinstance(function, types.MethodDescriptorType):
        return function.__objclass__ in (int, str, tuple, range) or function.__name__ in _READING_METHODS
    return False
