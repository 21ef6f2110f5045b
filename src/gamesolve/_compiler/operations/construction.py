"""Builds records and enum members, as a call of their class would."""

import contextlib
import dataclasses
import enum
import inspect
import operator
from typing import Any

import attrs

from gamesolve._compiler.backend.builder import DeadEndError
from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.operations.arithmetic import is_number, word_of
from gamesolve._compiler.operations.boxes import instantiate, is_box
from gamesolve._compiler.types.shapes import (
    INT,
    Known,
    Number,
    UnsupportedError,
    Value,
    as_number,
    as_record,
    describe,
    items_of,
    known,
    number,
    record,
)
from gamesolve._core.records import declared_fields
from gamesolve._packing.fitting import MAX_SYMBOLS
from gamesolve._packing.mutables import instance_objection, is_instance_class
from gamesolve._packing.records import field_names, objection


def replace(b: Context, original: Value, /, **changes: Value) -> Value:
    """Translate `attrs.evolve`, `dataclasses.replace` or a NamedTuple's `_replace`."""

    def one(case: Value) -> Value:
        cls = case.cls
        names = field_names(cls)
        if names is None or (as_record(case.shape) is None and not is_box(case)):
            raise UnsupportedError(f"a copy of {describe(case.shape)} with changes")
        items = [b.run(getattr, case, known(name)) for name in names] if is_box(case) else items_of(case)
        if attrs.has(cls):
            names = tuple(field.alias for field in attrs.fields(cls))
        fields = dict(zip(names, items, strict=True)) | changes
        return (instantiate if is_instance_class(cls) else construct)(b, cls, [], fields)

    return b.split(one, original)


def enum_member(b: Context, cls: Any, value: Value) -> Value:
    b.guard_class(cls)
    members = sorted(cls)
    if not is_number(value) or not members or any(as_number(Known(int(each))) != INT for each in members):
        raise UnsupportedError(f"{cls.__name__}({describe(value.shape)})")
    word = word_of(b, value)
    missing: Word = 1
    for member in members:
        missing = b.both(missing, b.compare("ne", word, int(member)))
    b.fail_if(missing, f"a number is not a {cls.__name__}")
    return number(word, Number(cls))


def member_by_value(b: Context, cls: Any, value: Value) -> Value:
    """Translate `cls(value)`, for an enum class whose members are not plain integers."""
    b.guard_class(cls)
    if issubclass(cls, enum.Flag) or not 0 < len(cls) <= MAX_SYMBOLS:
        raise UnsupportedError(f"{cls.__name__}({describe(value.shape)})")

    def one(case: Value) -> Value:
        if case.is_known:
            return b.fold(cls, case)
        found = []
        for member in cls:
            is_equal = b.run(bool, b.run(operator.eq, case, b.fold(getattr, known(member), known("_value_"))))
            yes, b.block = b.branch(b.compare("ne", word_of(b, is_equal), 0))
            found.append((yes, known(member)))
        with contextlib.suppress(DeadEndError):
            b.fail(f"a value is not a {cls.__name__}")
        return b.merge(found)

    return b.split(one, value)


def construct(b: Context, cls: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """Call a record class: its defaults, converters, validators and post-init hook included."""
    b.guard_class(cls)
    names = field_names(cls)
    if names is None:
        reason = objection(cls) if declared_fields(cls) is not None else instance_objection(cls)
        raise UnsupportedError(f"a call to {cls.__name__}, which {reason}")
    constructor = cls.__new__ if issubclass(cls, tuple) else cls.__init__
    # The constructor's defaults are the ones that count, and they are among the reads.
    for name in "__defaults__", "__kwdefaults__":
        b.get(constructor, name)
    signature = inspect.signature(constructor)
    try:
        given = signature.bind(None, *arguments, **keywords).arguments
    except TypeError:
        b.fail(f"{cls.__name__} is called with the wrong arguments")
    if len(signature.parameters) != len(names) + 1:
        raise UnsupportedError(f"a call to {cls.__name__}, whose constructor takes more than its fields")
    if issubclass(cls, tuple):
        return record(cls, (given.get(name) or known(signature.parameters[name].default) for name in names))

    for name, parameter in list(signature.parameters.items())[1:]:
        is_made = parameter.default is attrs.NOTHING or type(parameter.default).__module__ == "dataclasses"
        if name not in given and not is_made:
            given[name] = known(parameter.default)
    if attrs.has(cls):
        made = record(cls, [_attrs_field(b, field, given.get(field.alias)) for field in attrs.fields(cls)])
        for field, item in zip(attrs.fields(cls), items_of(made), strict=True):
            if field.validator is not None:
                b.run(field.validator, made, known(field), item)
    else:
        made = record(cls, [given.get(f.name) or b.run(f.default_factory) for f in dataclasses.fields(cls)])
    hook = "__attrs_post_init__" if attrs.has(cls) else "__post_init__"
    if hook in cls.__init__.__code__.co_names:
        b.run(b.member(cls, hook), made)
    return made


def _attrs_field(b: Context, field: Any, given: Value | None) -> Value:
    if given is None:
        if field.default.takes_self:
            raise UnsupportedError(f"the default of the field {field.name}, which takes self; pass its value")
        given = b.run(field.default.factory)
    return given if field.converter is None else b.run(field.converter, given)
