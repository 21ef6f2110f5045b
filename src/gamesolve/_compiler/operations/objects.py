"""Attributes, and class patterns."""

import abc
import enum
import functools
import types
from typing import Any

from gamesolve._compiler.interpreter.context import Context, Primitive
from gamesolve._compiler.operations import boxes, construction, formatting, lists
from gamesolve._compiler.operations.arithmetic import bit_count, from_flag
from gamesolve._compiler.operations.containers import STAND_IN_CLASSES, lifted
from gamesolve._compiler.types.markers import ATTRIBUTES, BINARY_DIGITS, METHOD, SUPER
from gamesolve._compiler.types.shapes import (
    NONE,
    Number,
    Record,
    UnsupportedError,
    Value,
    describe,
    is_stand_in,
    items_of,
    known,
    number,
    python_class,
    record,
)
from gamesolve._compiler.types.trust import is_own, is_own_module
from gamesolve._identity.indirect import CACHED_FUNCTION
from gamesolve._packing.records import cached_getter, field_names

_REPLACE = Primitive(construction.replace)
_NO_INITIALISER = Primitive(lambda b: NONE)
_INHERITED = types.FunctionType, property, staticmethod, classmethod
_BUILT_IN_CLASSES = (int, tuple, list, str, range)
_MATCH_THEMSELVES = (bool, int, float, str, tuple, list, set, frozenset, dict)


def bound(function: Any, owner: Value) -> Value:
    return record(METHOD, (known(function), owner))


def attribute(b: Context, owner: Value, name: str) -> Value:
    if owner.is_known and (
        is_own(owner.cls) or (owner.cls is types.ModuleType and is_own_module(owner.constant.__name__))
    ):
        return known(getattr(owner.constant, name))
    if owner.cls == BINARY_DIGITS:
        return bound(Primitive(_count_digits), owner)
    if boxes.is_box(owner):
        return _of_box(b, owner, name)
    if owner.cls == SUPER:
        return _inherited(b, name, *items_of(owner))
    if owner.cls == ATTRIBUTES:
        if name != "update":
            raise UnsupportedError(f"__dict__.{name}; use copy.copy, and assign attributes by name")
        return bound(Primitive(_update_attributes), owner)
    in_prelude = not b.calls[-1].is_users
    if is_stand_in(owner.cls) or (in_prelude and owner.cls in STAND_IN_CLASSES):
        return _of_stand_in(b, lifted(b, owner), name, in_prelude)
    cls, member = owner.cls, b.member(owner.cls, name)
    is_built_in = isinstance(member, types.MethodDescriptorType) and member.__objclass__ in _BUILT_IN_CLASSES
    if is_built_in and not (owner.is_known and name in getattr(owner.constant, "__dict__", ())):
        return bound(member, owner)
    if cls in STAND_IN_CLASSES and callable(member) and name != "fromkeys":
        return bound(
            member if isinstance(member, types.MethodDescriptorType) else Primitive(method_of_stand_in(name)),
            owner,
        )
    if name == "_replace" and getattr(member, "__module__", None) == "collections":
        return bound(_REPLACE, owner)
    if not owner.is_known:
        return _of_variable(b, owner, name, member)
    # A property is a call: each reading may make a list or a generator of its own.
    if (
        type(member) is property
        and cls is not super
        and not isinstance(b.member(cls, "__getattribute__"), types.FunctionType)
    ):
        return b.run(member.fget, owner)
    return b.keep(b.try_call(getattr, (owner, known(name)), {}), may_vary=True)


def _of_stand_in(b: Context, owner: Value, name: str, in_prelude: bool) -> Value:
    cls = owner.cls
    in_prelude |= getattr(cls, "imitates", None) is object  # A kernel's own class.
    if in_prelude and name in getattr(cls, "__match_args__", ()):
        return items_of(owner)[int(cls.__match_args__.index(name))]
    member = b.member(cls, name)
    if in_prelude and isinstance(member, property):
        return b.run(member.fget, owner)
    if isinstance(member, types.FunctionType) and (
        in_prelude or (hasattr(cls.imitates, name) and name[0] != "_")
    ):
        return bound(member, owner)
    raise UnsupportedError(f"the attribute {name} of {describe(owner.shape)}")


def method_of_stand_in(name: str) -> Any:
    """Give the function that translates a method such as `dict.get`, for any owner, constant or not."""

    def emit(b: Context, owner: Value, /, *arguments: Value, **keywords: Value) -> Value:
        def one(case: Value) -> Value:
            if not is_stand_in(lifted(b, case).cls):
                raise UnsupportedError(f"the attribute {name} of {describe(case.shape)}")
            return b.call(_of_stand_in(b, lifted(b, case), name, False), list(arguments), keywords)

        return b.split(one, owner)

    return emit


def _of_variable(b: Context, owner: Value, name: str, member: Any) -> Value:
    cls = owner.cls
    names = ("start", "stop", "step") if cls is range else field_names(cls)
    if names and name in names and isinstance(owner.shape, Record):
        return items_of(owner)[names.index(name)]
    if isinstance(owner.shape, Number) and issubclass(cls, enum.Enum):
        if member is vars(enum.Enum)["value"] or name == "_value_":
            return number(owner.words[0])
        if name == "name" or any(b.fold(_has_own, known(each), known(name)).constant for each in cls):
            return formatting.by_member(b, owner, lambda case: attribute(b, case, name))
    if isinstance(member, types.FunctionType | CACHED_FUNCTION):
        return bound(member, owner)
    if type(member) is property:
        return b.run(member.fget, owner)
    if isinstance(cls, type) and (getter := cached_getter(cls, name)):
        return lists.without_cache(b, name, [owner], lambda: b.run(getter, owner))
    if name == "__class__" and isinstance(cls, type):
        return known(cls)
    is_shared = isinstance(member, staticmethod | classmethod) or not hasattr(member, "__get__")
    if member is not None and is_shared and b.member(type(cls), name) is None:
        return b.fold(getattr, known(cls), known(name))
    raise UnsupportedError(f"the attribute {name} of {describe(owner.shape)}")


def _has_own(instance: object, name: str) -> bool:
    return name in vars(instance)


def _is_slot(member: object) -> bool:
    return type(member) is types.MemberDescriptorType


def _of_box(b: Context, box: Value, name: str) -> Value:
    member = b.member(box.cls, name)
    if name == "__dict__" and not any(getattr(base, "__slots__", ()) for base in box.cls.__mro__):
        return record(ATTRIBUTES, [box]) if member is not None else b.fail("an attribute is missing")
    if name == "__class__" or (hasattr(type(member), "__set__") and not _is_slot(member)):
        return _of_class(b, box, name, member)
    is_own = boxes.has(b, box, name)
    if _is_slot(member) or not any(name in vars(base) for base in box.cls.__mro__):
        if is_own == 0:
            b.fail(f"the attribute {name} is missing")
        b.fail_if(b.op(f"xor i1 {is_own}, 1"), f"the attribute {name} is missing")
        return boxes.load(b, box, name)
    if is_own == 0:
        return _of_class(b, box, name, member)
    branches = list(zip(b.branch(is_own), (known(True), known(False)), strict=True))
    return b.merge(
        b.each(
            branches,
            lambda own: boxes.load(b, box, name) if own.constant else _of_class(b, box, name, member),
        )
    )


def _of_class(b: Context, instance: Value, name: str, member: Any) -> Value:
    """Bind what a class defines to an instance that has no such attribute of its own."""
    if isinstance(member, functools.cached_property):
        raise UnsupportedError(f"the cached property {name} of an object that may change; use a property")
    if isinstance(member, staticmethod | classmethod):
        function = b.get(member, "__func__")
        return known(function) if isinstance(member, staticmethod) else bound(function, known(instance.cls))
    if name == "__new__":
        return known(member)
    if not hasattr(type(member), "__get__"):
        return known(member) if member is None else b.fold(_itself, known(member))
    return _of_variable(b, instance, name, member)


def _itself(value: Any) -> Any:
    return value


def super_(b: Context, cls: Value, instance: Value, /) -> Value:
    def one(case: Value) -> Value:
        if case.is_known:
            return b.fold(super, cls, case)
        if not cls.is_known or cls.constant not in getattr(case.cls, "__mro__", ()):
            raise UnsupportedError(f"super of {describe(case.shape)}")
        return record(SUPER, (cls, case))

    return b.split(one, instance)


def _inherited(b: Context, name: str, start: Value, instance: Value) -> Value:
    def one(cls: Value, case: Value) -> Value:
        b.guard_class(case.cls)
        bases = case.cls.__mro__
        owner = next((base for base in bases[bases.index(cls.constant) + 1 :] if name in vars(base)), None)
        if owner is object and name == "__init__":
            return known(_NO_INITIALISER)
        if owner is None or not isinstance(vars(owner)[name], _INHERITED):
            raise UnsupportedError(f"the attribute {name} of super()")
        member = vars(owner)[name]
        if isinstance(member, property):
            return b.run(member.fget, case)
        return (
            bound(member, case)
            if callable(member) and not hasattr(member, "__func__")
            else _of_class(b, case, name, member)
        )

    return b.split(one, start, instance)


def has_attribute(b: Context, owner: Value, name: Value, /) -> Value:
    def one(case: Value) -> Value:
        if case.is_known and name.is_known:
            return b.fold(hasattr, case, name)
        if not boxes.is_box(case) or not name.is_known or name.cls is not str:
            raise UnsupportedError(f"hasattr of {describe(case.shape)}, or with a name that varies")
        member = b.member(case.cls, name.constant)
        if _is_slot(member) or not any(name.constant in vars(base) for base in case.cls.__mro__):
            return from_flag(b, boxes.has(b, case, name.constant))
        attribute(b, case, name.constant)  # A property is run.
        return known(True)

    return b.split(one, owner)


def store_attribute(b: Context, owner: Value, name: str, value: Value) -> Value:
    """Translate an assignment to an attribute of a box, or of a kernel's view of memory."""
    member = b.member(owner.cls, name)
    if type(member) is property and member.fset and (is_own(owner.cls) or boxes.is_box(owner)):
        b.run(member.fset, owner, value)
        return NONE
    if not boxes.is_box(owner):
        advice = "build a new object instead"
        raise UnsupportedError(f"an assignment to an attribute of a constant or of a frozen value; {advice}")
    if not _is_slot(member):
        if hasattr(type(member), "__set__") or isinstance(member, functools.cached_property):
            raise UnsupportedError(f"an assignment to the attribute {name} of {describe(owner.shape)}")
        if b.member(owner.cls, "__dict__") is None:
            b.fail(f"{name} is not among the __slots__")
    return boxes.assign(b, owner, name, value)


def _update_attributes(b: Context, target: Value, source: Value, /) -> Value:
    """Translate `target.__dict__.update(source.__dict__)`."""

    def one(to: Value, given: Value) -> Value:
        def copy(name: str) -> None:
            boxes.assign(b, to, name, boxes.load(b, given, name))

        for name in boxes.names_in(b, given):
            b.when(boxes.has(b, given, name), functools.partial(copy, name))
        return NONE

    if source.cls != ATTRIBUTES:
        raise UnsupportedError("an update of __dict__ from a dict; assign each attribute")
    return b.split(one, *items_of(target), *items_of(source))


def _count_digits(b: Context, digits: Value, wanted: Value, /) -> Value:
    if wanted == known("1"):
        return bit_count(b, *items_of(digits))
    return b.run(str.count, formatting.binary_digits(b, digits), wanted)


def type_of(b: Context, value: Value, /) -> Value:
    def one(case: Value) -> Value:
        cls = python_class(case.shape)
        if not isinstance(cls, type) and b.calls[-1].is_users:
            raise UnsupportedError(f"the type of {describe(case.shape)}")
        return known(cls if isinstance(cls, type) else object)

    return b.split(one, value)


def _is_plain_test(classes: Any) -> bool:
    """Whether `isinstance` would ask nothing of the instance but its class."""
    if isinstance(classes, tuple | types.UnionType):
        return all(map(_is_plain_test, classes if isinstance(classes, tuple) else classes.__args__))
    check = getattr(type(classes), "__instancecheck__", None)
    return (
        check in (type.__instancecheck__, abc.ABCMeta.__instancecheck__)
        or type(classes).__module__ == "typing"
    )


def is_instance(b: Context, value: Value, classes: Value, /) -> Value:
    if not classes.is_known or not _is_plain_test(classes.constant):
        raise UnsupportedError("isinstance with classes that vary, or that have a test of their own")

    def one(case: Value) -> Value:
        if not b.calls[-1].is_users:  # The prelude asks only about built-in classes.
            cls = python_class(case.shape)
            return known(isinstance(cls, type) and issubclass(cls, classes.constant))
        return b.fold(issubclass, type_of(b, case), classes)

    return b.split(one, value)


def match_class(b: Context, subject: Value, cls: Value, count: int, keywords: tuple[str, ...]) -> Value:
    """The attributes that a class pattern compares, or `None` if the subject is of another class."""

    def one(case: Value) -> Value:
        if not is_instance(b, case, cls).constant:
            return NONE
        positional = b.get(cls.constant, "__match_args__") if b.member(cls.constant, "__match_args__") else ()
        matches_itself = count == 1 and not positional and issubclass(cls.constant, _MATCH_THEMSELVES)
        names = (*positional[:count], *keywords)
        if len(set(names)) + matches_itself != count + len(keywords):
            b.fail("a class pattern has too many parts")
        if case.is_known and not all(b.fold(hasattr, case, known(name)).constant for name in names):
            return NONE
        return record(tuple, [*[case] * matches_itself, *(attribute(b, case, name) for name in names)])

    if not isinstance(cls.constant if cls.is_known else None, type):
        raise UnsupportedError("a class pattern whose class varies")
    return b.split(one, subject)
