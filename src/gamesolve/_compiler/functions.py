"""The allow-list of built-in and library functions, and what stands for each."""

import builtins
import dataclasses
import functools
import itertools
import math
import operator
import types
import typing
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._compiler import objects, operators, prelude, sequences
from gamesolve._compiler.arithmetic import is_number, word_of
from gamesolve._compiler.markers import BINARY_DIGITS, STRICT_ZIP, ZIP
from gamesolve._compiler.objects import Primitive
from gamesolve._compiler.shapes import (
    Choice,
    Known,
    Number,
    UnsupportedError,
    Value,
    as_number,
    class_of,
    describe,
    items_of,
    known,
    number,
    record,
)

if TYPE_CHECKING:
    from gamesolve._compiler.translator import Translator

_FALSE, _ZERO, _ONE, _EMPTY = known(False), known(0), known(1), known(())


def _range(b: "Translator", first: Value, /, *rest: Value) -> Value:
    if len(rest) > 2:
        b.fail("range is called with the wrong arguments")
    parts = (first, *rest, _ONE)[:3] if rest else (_ZERO, first, _ONE)
    words = [word_of(b, part) for part in parts]
    b.fail_if(b.compare("eq", words[2], 0), "the step of a range is zero")
    return record(range, (number(word) if word.startswith("%") else known(int(word)) for word in words))


def _extreme(largest: bool, b: "Translator", first: Value, /, *rest: Value, **options: Value) -> Value:
    shapes = {as_number(value.shape) for value in (first, *rest)}
    shape = shapes.pop()
    if rest and not options and not shapes and isinstance(shape, Number):
        best = word_of(b, first)
        for word in (word_of(b, value) for value in rest):
            best = b.select(b.compare("sgt" if largest else "slt", word, best), word, best)
        return number(best, shape)
    if rest and not options:
        return functools.reduce(functools.partial(b.run, prelude.better, known(largest)), rest, first)
    if rest and "default" in options:
        b.fail("min or max is called with the wrong arguments")
    items = record(tuple, (first, *rest)) if rest else first
    return b.call(known(prelude.extreme), [known(largest), items], options)


def _zip(b: "Translator", first: Value, /, *rest: Value, strict: Value = _FALSE) -> Value:
    if not isinstance(strict.shape, Known):
        raise UnsupportedError("a zip whose strictness varies")
    iterators = [operators.unary(b, "iter", each) for each in (first, *rest)]
    return record(STRICT_ZIP if strict.shape.value else ZIP, iterators)


def _map(b: "Translator", function: Value, first: Value, /, *rest: Value) -> Value:
    if rest:
        return b.run(prelude.starmap, function, _zip(b, first, *rest))
    return b.run(prelude.map_, function, first)


def _chain(b: "Translator", *parts: Value) -> Value:
    return functools.reduce(
        functools.partial(b.run, prelude.chain), parts, operators.unary(b, "iter", _EMPTY)
    )


def _product(b: "Translator", *factors: Value, repeat: Value = _ONE) -> Value:
    if not isinstance(repeat.shape, Known) or repeat.shape.value < 0:
        raise UnsupportedError("a product whose repeat varies or is negative")
    pools = [b.run(tuple, factor) for factor in factors] * repeat.shape.value
    one_empty_row = operators.unary(b, "iter", known(((),)))
    return functools.reduce(functools.partial(b.run, prelude.lengthen), pools, one_empty_row)


def _indexable(b: "Translator", items: Value, /) -> Value:
    def one(case: Value) -> Value:
        if not sequences.is_sequence(case) and class_of(case.shape) is not range:
            raise UnsupportedError(f"{describe(case.shape)} where a tuple or a list is needed")
        return case

    return b.split(one, items)


def _tuple(b: "Translator", items: Value = _EMPTY, /) -> Value:
    if not isinstance(items.shape, Choice) and sequences.is_fixed(items):
        return record(tuple, items_of(items))
    return b.run(prelude.tuple_, items)


def _type(b: "Translator", value: Value, /) -> Value:
    def one(case: Value) -> Value:
        if not isinstance(class_of(case.shape), type):
            raise UnsupportedError(f"the type of {describe(case.shape)}")
        return known(class_of(case.shape))

    return b.split(one, value)


def _isinstance(b: "Translator", value: Value, classes: Value, /) -> Value:
    if not isinstance(classes.shape, Known):
        raise UnsupportedError("isinstance with classes that vary")
    return b.split(lambda cls: b.fold(issubclass, cls, classes), _type(b, value))


def _int(b: "Translator", value: Value = _ZERO, /) -> Value:
    return number(word_of(b, value))


def _abs(b: "Translator", value: Value, /) -> Value:
    return b.run(
        prelude.abs_, value if not isinstance(value.shape, Choice) and is_number(value) else _int(b, value)
    )


def _next(b: "Translator", iterator: Value, /, *default: Value) -> Value:
    if operators.unary(b, "iter", iterator).shape != iterator.shape:
        raise UnsupportedError(f"next of {describe(iterator.shape)}")
    return b.run(prelude.next_, iterator, *default)


def _present(b: "Translator", value: Value) -> Value:
    return b.split(
        lambda case: b.fail("a value is missing") if case == known(prelude.NOTHING) else case, value
    )


def _operator(symbol: str) -> Primitive:
    return Primitive(lambda b, left, right, /: operators.binary(b, symbol, left, right))


STAND_INS: dict[Any, Any] = {
    abs: Primitive(_abs),
    all: prelude.all_,
    any: prelude.any_,
    bin: Primitive(lambda b, value, /: record(BINARY_DIGITS, [_int(b, value)])),
    bool: Primitive(lambda b, value=_FALSE, /: operators.truth(b, value)),
    divmod: prelude.divmod_,
    enumerate: prelude.enumerate_,
    filter: prelude.filter_,
    int: Primitive(_int),
    isinstance: Primitive(_isinstance),
    iter: Primitive(lambda b, value, /: operators.unary(b, "iter", value)),
    len: Primitive(lambda b, value, /: operators.unary(b, "len", value)),
    list: prelude.list_,
    map: Primitive(_map),
    max: Primitive(functools.partial(_extreme, True)),
    min: Primitive(functools.partial(_extreme, False)),
    next: Primitive(_next),
    pow: _operator("**"),
    range: Primitive(_range),
    reversed: prelude.reversed_,
    sorted: prelude.sorted_,
    sum: prelude.sum_,
    tuple: Primitive(_tuple),
    type: Primitive(_type),
    zip: Primitive(_zip),
    attrs.evolve: Primitive(objects.replace),
    dataclasses.replace: Primitive(objects.replace),
    functools.reduce: prelude.reduce,
    itertools.chain: Primitive(_chain),
    itertools.chain.from_iterable: prelude.flatten,
    itertools.combinations: prelude.combinations,
    itertools.pairwise: prelude.pairwise,
    itertools.product: Primitive(_product),
    itertools.starmap: prelude.starmap,
    math.gcd: prelude.gcd,
    math.isqrt: prelude.isqrt,
    math.prod: prelude.prod,
    operator.index: Primitive(_int),
    typing.cast: Primitive(lambda b, _, value, /: value),
    prelude.indexable: Primitive(_indexable),
    prelude.present: Primitive(_present),
    prelude.freeze: Primitive(lambda b, items: sequences.freeze(items)),
    prelude.drop_last: Primitive(lambda b, items: b.split(lambda case: sequences.drop_last(b, case), items)),
    **{function: _operator(symbol) for symbol, function in operators.FUNCTIONS.items()},
}

_PURE = frozenset((*STAND_INS, builtins.super, getattr, hasattr, frozenset, round, str, float, ord)) - {
    next,
    iter,
    prelude.freeze,
    prelude.drop_last,
    prelude.indexable,
    prelude.present,
}


def stand_in(function: Any) -> Any:
    """The `Primitive` or prelude function for a callable on the allow-list, otherwise `None`."""
    if isinstance(function, types.FunctionType | types.BuiltinFunctionType | type):
        return STAND_INS.get(function)
    return objects.builtin_method(function)


def is_pure(function: Any) -> bool:
    """Whether it is a library function that may be called while translating, given constant arguments."""
    if isinstance(function, types.FunctionType | types.BuiltinFunctionType | type):
        return function in _PURE or getattr(function, "__module__", None) == "math"
    return False
