"""`str`, `repr`, `format`, f-strings, `%` and `str.format`, with constant templates and specifications."""

import enum
import re
import string
from collections.abc import Callable

from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.operations import sequences
from gamesolve._compiler.operations.arithmetic import as_int, is_number, word_of
from gamesolve._compiler.prelude import strings
from gamesolve._compiler.types.shapes import Number, UnsupportedError, Value, describe, items_of, known

_SPECIFICATION = re.compile(r"(?:(.)?([<>]))?(0)?([1-9][0-9]*)?([dbxos])?")
_PERCENT = re.compile(r"%(0?[1-9][0-9]*)?(.?)")
_BASES = {None: 10, "d": 10, "b": 2, "o": 8, "x": 16}
_NO_SPECIFICATION = known("")


def by_member(b: Context, value: Value, operation: Callable[[Value], Value]) -> Value:
    """Apply an operation to each constant that a bool or a member of an IntEnum may be."""
    members = list(value.cls) if issubclass(value.cls, enum.Enum) else [False, True]
    tag, word = 0, word_of(b, value)
    for place, member in enumerate(members):
        tag = b.select(b.compare("eq", word, int(member)), place, tag)  # type: ignore[assignment]
    return b.merge(
        b.each(list(zip(b.switch(tag, len(members)), map(known, members), strict=True)), operation)
    )


def _has_few_values(value: Value) -> bool:
    return isinstance(value.shape, Number) and issubclass(value.cls, bool | enum.Enum)


def convert(b: Context, function: object, value: Value) -> Value:
    """Translate `str(value)` or `repr(value)`."""

    def one(case: Value) -> Value:
        if case.is_known:
            return b.fold(function, case)  # type: ignore[arg-type]
        if _has_few_values(case):
            return by_member(b, case, one)
        if case.cls is int or (is_number(case) and function is str and case.cls.__name__ != "bool"):
            return b.run(strings.digits, as_int(b, case), known(10))
        if case.cls is str and function is str:
            return case
        if case.cls in (str, tuple, list):
            return b.run(strings.represent, case)
        raise UnsupportedError(f"{describe(case.shape)} as text")

    return b.split(one, value)


def format_(b: Context, value: Value, specification: Value = _NO_SPECIFICATION, /) -> Value:
    def one(case: Value) -> Value:
        if case.is_known:
            return b.fold(format, case, specification)
        if _has_few_values(case):
            return by_member(b, case, one)
        if not specification.constant:
            return convert(b, str, case)
        match = _SPECIFICATION.fullmatch(specification.constant)
        fill, align, zero, width, kind = match.groups() if match else [None] * 5
        if match and case.cls is int and kind != "s" and not (zero and align):
            text = b.run(strings.digits, case, known(_BASES[kind]))
        elif match and case.cls is str and kind in (None, "s") and not zero:
            text, align = case, align or "<"
        else:
            raise UnsupportedError(f"the format {specification.constant!r} for {describe(case.shape)}")
        if not width:
            return text
        if zero:
            return b.run(strings.zfill, text, known(int(width)))
        return b.run(
            strings.ljust if align == "<" else strings.rjust, text, known(int(width)), known(fill or " ")
        )

    if not specification.is_known or specification.cls is not str:
        raise UnsupportedError("a format that varies; use rjust or zfill")
    return b.split(one, value)


def concatenate(b: Context, parts: list[Value]) -> Value:
    if all(part.is_known for part in parts):
        return known("".join(part.constant for part in parts))
    return sequences.concatenation(b, str, *parts)


def _template(value: Value) -> str:
    if not value.is_known:
        raise UnsupportedError("a template that varies; use an f-string")
    return str(value.constant)


def percent(b: Context, template: Value, values: Value, /) -> Value:
    pieces = _PERCENT.split(_template(template))
    count = sum(kind != "%" for kind in pieces[2::3])
    if sequences.is_sequence(values) and values.cls is not list:
        items = sequences.exactly(b, values, count, "% is given too many or too few values")
    elif count == 1:
        items = [values]
    else:
        raise UnsupportedError("% with these values; use an f-string")
    parts = [known(pieces[0])]
    for width, kind, literal in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if kind == "%" and not width:
            parts.append(known("%"))
        elif kind in ("d", "x"):
            number = b.split(lambda case: as_int(b, case), items.pop(0))
            parts.append(format_(b, number, known(f"{width or ''}{kind}")))
        elif kind in ("s", "r"):
            text = convert(b, str if kind == "s" else repr, items.pop(0))
            parts.append(b.run(strings.rjust, text, known(int(width))) if width else text)
        else:
            raise UnsupportedError(f"the format %{kind}; use an f-string")
        parts.append(known(literal))
    return concatenate(b, parts)


def format_method(b: Context, template: Value, /, *values: Value) -> Value:
    fields = list(string.Formatter().parse(_template(template)))
    names = [name for _, name, _, _ in fields if name is not None]
    places = iter(map(int, names) if all(map(str.isdigit, names)) else range(len(names) * (not any(names))))
    parts = []
    for literal, name, specification, conversion in fields:
        parts.append(known(literal))
        if name is not None:
            place = next(places, len(values))
            if place >= len(values) or conversion or "{" in str(specification):
                raise UnsupportedError("this template; use an f-string")
            parts.append(format_(b, values[place], known(specification)))
    return concatenate(b, parts)


def binary_digits(b: Context, digits: Value) -> Value:
    """Turn the pending result of `bin` into a string."""
    return b.run(strings.digits, *items_of(digits), known(2), known("0b"))
