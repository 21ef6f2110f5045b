"""The built-in functions that the translator carries out itself, or hands on to the prelude."""

import functools
import math
import operator

from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.operations import boxes, floats, iteration, lists, objects, operators, sequences
from gamesolve._compiler.operations.arithmetic import as_int, is_number, is_numpy, word_of
from gamesolve._compiler.operations.numpy_scalars import apply
from gamesolve._compiler.prelude import (
    combinatorics,
    dicts,
    iterables,
    numbers,
    rounding,
    strings,
)
from gamesolve._compiler.prelude.support import NOTHING
from gamesolve._compiler.types.markers import METHOD, STRICT_ZIP, ZIP
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    NONE,
    Array,
    UnsupportedError,
    Value,
    as_number,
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


def range_(b: Context, first: Value, /, *rest: Value) -> Value:
    if len(rest) > 2:
        b.fail("range is called with the wrong arguments")
    parts = (first, *rest, _ONE)[:3] if rest else (_ZERO, first, _ONE)
    words = [word_of(b, part) for part in parts]
    b.fail_if(b.compare("eq", words[2], 0), "the step of a range is zero")
    return record(
        range,
        (folded(word) if part.is_known else number(word) for word, part in zip(words, parts, strict=True)),
    )


def extreme(which: str, b: Context, first: Value, /, *rest: Value, **options: Value) -> Value:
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


def zip_(b: Context, first: Value, /, *rest: Value, strict: Value = _FALSE) -> Value:
    if not strict.is_known:
        raise UnsupportedError("a zip whose strictness varies")
    return record(
        STRICT_ZIP if strict.constant else ZIP, [operators.unary(b, "iter", each) for each in (first, *rest)]
    )


def map_(b: Context, function: Value, first: Value, /, *rest: Value) -> Value:
    if rest:
        return b.run(iterables.starmap, function, zip_(b, first, *rest))
    return b.run(iterables.map_, function, first)


def chain(b: Context, *parts: Value) -> Value:
    return functools.reduce(
        functools.partial(b.run, iterables.chain), parts, operators.unary(b, "iter", _EMPTY)
    )


def product(b: Context, *factors: Value, repeat: Value = _ONE) -> Value:
    if not repeat.is_known or repeat.cls is not int or repeat.constant < 0:
        return b.run(combinatorics.product, record(tuple, factors), repeat)
    pools = [b.run(tuple, factor) for factor in factors if repeat.constant] * repeat.constant
    return functools.reduce(
        functools.partial(b.run, combinatorics.lengthen), pools, operators.unary(b, "iter", known(((),)))
    )


def reduce(b: Context, function: Value, /, *rest: Value) -> Value:
    is_commutative = function.is_known and any(function.constant is each for each in _COMMUTATIVE)
    return b.run(iterables.reduce_commutative if is_commutative else iterables.reduce, function, *rest)


def list_(b: Context, items: Value = _EMPTY, /) -> Value:
    if isinstance(items.shape, Array):
        return sequences.concatenation(b, list, items)
    made = lists.new_list(b)
    operators.extend(b, made, items)
    return made


def dict_(b: Context, /, *pairs: Value, **named: Value) -> Value:
    made = b.run(dicts.new_dict, *pairs)
    update_by_name(b, made, **named)
    return made


def update_by_name(b: Context, target: Value, /, *pairs: Value, **named: Value) -> Value:
    """Translate `target.update(pairs, name=value)`."""
    if pairs:
        b.run(dicts.Dict.update, target, *pairs)
    for name, value in named.items():
        operators.assign(b, target, known(name), value)
    return NONE


def tuple_(b: Context, items: Value = _EMPTY, /) -> Value:
    if items.cls is tuple:
        return items
    return record(tuple, items_of(items)) if sequences.is_fixed(items) else lists.freeze(b, list_(b, items))


def int_(b: Context, value: Value = _ZERO, /, base: Value = _NOTHING) -> Value:
    def one(case: Value) -> Value:
        if case.cls is str or base != _NOTHING:
            return b.run(strings.parse, case, base)
        return floats.truncated(b, case) if case.cls is float else as_int(b, case)

    return b.split(one, b.plain(value))


def sum_(b: Context, items: Value, /, start: Value = _ZERO) -> Value:
    """Translate `sum`, which is assumed to be of integers until a float turns up."""
    fact = "floats", b.new_site()
    total = b.run(rounding.sum_ if b.assumptions.holds(fact) else iterables.sum_, items, start)
    if any(shape.cls is float for shape in variants_of(total.shape)):
        b.assumptions.note(fact)
    return total


def index(b: Context, value: Value, /) -> Value:
    return b.split(lambda case: as_int(b, case) if case.cls is int else folded(word_of(b, case)), value)


def abs_(b: Context, value: Value, /) -> Value:
    def one(case: Value) -> Value:
        if is_number(case) and is_numpy(case.cls):
            return apply(b, "abs", abs, case)
        return floats.unary(b, abs, case) if is_real(case.shape) else b.run(numbers.abs_, as_int(b, case))

    return b.split(one, value)


def divmod_(b: Context, left: Value, right: Value, /) -> Value:
    def one(x: Value, y: Value) -> Value:
        as_int(b, x), as_int(b, y)
        return b.run(numbers.divmod_, x, y)

    return b.split(one, left, right)


def next_(b: Context, iterator: Value, /, *default: Value) -> Value:
    checked = b.split(lambda case: iteration.require_iterator(case, "next of"), iterator)
    return b.run(iterables.next_, checked, *default)


def getattr_(b: Context, owner: Value, name: Value, /, *default: Value) -> Value:
    def one(case: Value) -> Value:
        if default and case.is_known and not b.fold(hasattr, case, name).constant:
            return default[0]
        if default and boxes.is_box(case):
            return b.run(_attribute_or, case, name, default[0])
        return objects.attribute(b, case, name.constant)

    if not name.is_known or name.cls is not str or len(default) > 1:
        raise UnsupportedError("getattr with a name that varies; use if, or a dict")
    return b.split(one, owner)


def _attribute_or(owner: object, name: str, default: object) -> object:
    return getattr(owner, name) if hasattr(owner, name) else default


def chr_(b: Context, code: Value, /) -> Value:
    word = word_of(b, code)
    b.fail_if(b.compare("ugt", word, 0x10FFFF), "chr is given a number that is no character")
    return number(word, CHAR)


def partial(b: Context, function: Value, /, *arguments: Value) -> Value:
    return functools.reduce(lambda inner, argument: record(METHOD, (inner, argument)), arguments, function)


def refuse_print(b: Context, *_: Value, **__: Value) -> Value:
    raise UnsupportedError("a call to print; rules run millions of times, so take it out")
