"""Attributes, and the building of records and enum members."""

import dataclasses
import enum
import functools
import inspect
import types
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._compiler import arithmetic, operators, prelude, sequences
from gamesolve._compiler.arithmetic import is_number, word_of
from gamesolve._compiler.markers import BINARY_DIGITS, METHOD
from gamesolve._compiler.shapes import (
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
from gamesolve._packing.records import cached_getter, field_names, objection

if TYPE_CHECKING:
    from gamesolve._compiler.translator import Translator

CACHED_FUNCTION = type(functools.cache(abs))


@attrs.frozen
class Primitive:
    """A function that the translator carries out itself: `emit(translator, *values, **values)`."""

    emit: Any


def replace(b: "Translator", original: Value, /, **changes: Value) -> Value:
    """`attrs.evolve`, `dataclasses.replace` and a NamedTuple's `_replace`."""

    def one(case: Value) -> Value:
        cls = class_of(case.shape)
        names = field_names(cls)
        if names is None:
            raise UnsupportedError(f"a copy of {describe(case.shape)} with changes")
        if attrs.has(cls):
            names = tuple(field.alias for field in attrs.fields(cls))
        return construct(b, cls, [], dict(zip(names, items_of(case), strict=True)) | changes)

    return b.split(one, original)


def _count_ones(b: "Translator", digits: Value, wanted: Value, /) -> Value:
    if wanted != known("1"):
        raise UnsupportedError('any use of bin but bin(x).count("1")')
    return arithmetic.bit_count(b, *items_of(digits))


def _view(method: Any) -> Primitive:
    return Primitive(lambda b, table, /: b.fold(method, table))


_METHODS: dict[Any, Any] = {
    dict.get: prelude.get,
    dict.items: _view(dict.items),
    dict.keys: _view(dict.keys),
    dict.values: _view(dict.values),
    int.bit_count: Primitive(arithmetic.bit_count),
    int.bit_length: Primitive(arithmetic.bit_length),
    tuple.count: prelude.count,
    tuple.index: prelude.index,
    list.append: Primitive(lambda b, to, item: b.split(lambda case: sequences.append(b, case, item), to)),
    list.clear: prelude.clear,
    list.copy: prelude.list_,
    list.count: prelude.count,
    list.extend: Primitive(operators.extend),
    list.index: prelude.index,
    list.insert: prelude.insert,
    list.pop: prelude.pop,
    list.remove: prelude.remove,
    list.reverse: prelude.reverse,
    list.sort: prelude.sort,
}
_REPLACE = Primitive(replace)


def builtin_method(descriptor: Any) -> Any:
    """What stands for a method such as `list.append`, or `None`."""
    return _METHODS.get(descriptor) if isinstance(descriptor, types.MethodDescriptorType) else None


def attribute(b: "Translator", owner: Value, name: str) -> Value:
    cls = class_of(owner.shape)
    member = inspect.getattr_static(cls, name, None) if isinstance(cls, type) else None
    method = builtin_method(member)
    if name == "_replace" and getattr(member, "__module__", None) == "collections":
        method = _REPLACE
    if cls == BINARY_DIGITS and name == "count":
        method = Primitive(_count_ones)
    if method is not None:
        return record(METHOD, (known(method), owner))
    if isinstance(owner.shape, Known):
        # A property is a call: each reading may make a list or a generator of its own.
        return b.run(member.fget, owner) if type(member) is property else b.fold(getattr, owner, known(name))
    names = ("start", "stop", "step") if cls is range else field_names(cls)
    if names and name in names:
        return items_of(owner)[names.index(name)]
    if isinstance(owner.shape, Number) and cls not in (int, bool):
        if member is vars(enum.Enum)["value"] or name == "_value_":
            return number(owner.words[0])
        if any(name in vars(each) for each in cls):
            member = None
    if isinstance(member, types.FunctionType | CACHED_FUNCTION):
        return record(METHOD, (known(member), owner))
    if type(member) is property:
        return b.run(member.fget, owner)
    if getter := cached_getter(cls, name):
        return b.run(getter, owner)
    if name == "__class__" and isinstance(cls, type):
        return known(cls)
    if isinstance(member, staticmethod | classmethod) or (
        member is not None and not hasattr(member, "__get__")
    ):
        return b.fold(getattr, known(cls), known(name))
    raise UnsupportedError(f"the attribute {name} of {describe(owner.shape)}")


def enum_member(b: "Translator", cls: Any, value: Value) -> Value:
    members = sorted(cls)
    if not is_number(value) or not members or any(as_number(Known(member)) is None for member in members):
        raise UnsupportedError(f"{cls.__name__}({describe(value.shape)})")
    word = word_of(b, value)
    missing = "true"
    for member in members:
        missing = b.op(f"and i1 {missing}, {b.compare('ne', word, int(member))}")
    b.fail_if(missing, f"a number is not a {cls.__name__}")
    return number(word, Number(cls))


def construct(b: "Translator", cls: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """Call a record class: its defaults, converters, validators and post-init hook included."""
    names = field_names(cls)
    if names is None:
        raise UnsupportedError(f"a call to {cls.__name__}, which {objection(cls)}")
    signature = inspect.signature(cls.__new__ if issubclass(cls, tuple) else cls.__init__)
    try:
        given = signature.bind(None, *arguments, **keywords).arguments
    except TypeError:
        b.fail(f"{cls.__name__} is called with the wrong arguments")
    if len(signature.parameters) != len(names) + 1:
        raise UnsupportedError(f"a call to {cls.__name__}, whose constructor takes more than its fields")
    if issubclass(cls, tuple):
        return record(cls, (given.get(name) or known(signature.parameters[name].default) for name in names))

    if attrs.has(cls):
        made = record(cls, [_attrs_field(b, field, given.get(field.alias)) for field in attrs.fields(cls)])
        for field, item in zip(attrs.fields(cls), items_of(made), strict=True):
            if field.validator is not None:
                b.run(field.validator, made, known(field), item)
    else:
        made = record(cls, [given.get(f.name) or _dataclass_default(b, f) for f in dataclasses.fields(cls)])
    hook = "__attrs_post_init__" if attrs.has(cls) else "__post_init__"
    if hook in cls.__init__.__code__.co_names:
        b.run(getattr(cls, hook), made)
    return made


def _attrs_field(b: "Translator", field: Any, given: Value | None) -> Value:
    if given is None and type(field.default).__name__ == "Factory":
        if field.default.takes_self:
            raise UnsupportedError(f"the default of the field {field.name}, which takes self; pass its value")
        given = b.run(field.default.factory)
    value = given or known(field.default)
    return value if field.converter is None else b.run(field.converter, value)


def _dataclass_default(b: "Translator", field: Any) -> Value:
    return b.run(field.default_factory) if field.default is dataclasses.MISSING else known(field.default)
