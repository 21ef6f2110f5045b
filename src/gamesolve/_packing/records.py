"""Which classes can be taken apart into fields: tuples, NamedTuples, attrs classes and dataclasses."""

import dataclasses
import enum
import functools
import inspect
import types
from typing import Any

import attrs

from gamesolve._core.records import is_from_attrs, is_from_dataclasses

_OPERATORS = frozenset(
    f"__{prefix}{name}__"
    for name in "add sub mul floordiv mod divmod pow lshift rshift and or xor".split()  # noqa: SIM905
    for prefix in ("", "r", "i")
) | frozenset(
    f"__{name}__"
    for name in (  # noqa: SIM905
        "eq ne lt le gt ge neg pos abs invert bool int index len iter reversed getitem contains getattribute"
    ).split()
)


def _owner(cls: type, name: str) -> type:
    return next(owner for owner in cls.__mro__ if name in vars(owner))


def _is_by_attrs(method: object) -> bool:
    return bool(getattr(method, "__globals__", {}).get("__name__") == "attr._make")


def _overridden(cls: type, names: frozenset[str]) -> str | None:
    for owner in cls.__mro__:
        if owner.__module__ not in ("builtins", "enum"):
            for name in sorted(names & vars(owner).keys()):
                if not _is_by_attrs(vars(owner)[name]):
                    return name
    return None


@functools.lru_cache(maxsize=256)
def is_number_type(cls: type) -> bool:
    """Whether the class's values behave as plain integers do."""
    if not issubclass(cls, enum.IntEnum):
        return cls in (int, bool)
    plain = all(type(member.value) is int and member.value == int(member) for member in cls)
    return plain and not _overridden(cls, _OPERATORS)


@functools.lru_cache(maxsize=256)
def _field_names(cls: Any) -> tuple[str, ...] | None:
    return _declared_fields(cls) if objection(cls) is None else None


def field_names(cls: object) -> tuple[str, ...] | None:
    """The fields of a class whose instances are nothing but their fields, otherwise `None`."""
    return _field_names(cls) if isinstance(cls, type) else None


def _declared_fields(cls: Any) -> tuple[str, ...] | None:
    if issubclass(cls, tuple):
        return getattr(cls, "_fields", None)
    if attrs.has(cls):
        return tuple(field.name for field in attrs.fields(cls))
    if dataclasses.is_dataclass(cls):
        return tuple(field.name for field in dataclasses.fields(cls))
    return None


def objection(cls: Any) -> str | None:
    """Why the class cannot be compiled as a record, if it cannot."""
    names = _declared_fields(cls)
    if names is None:
        return "is not an int, a tuple, a NamedTuple, or a frozen attrs class or dataclass"
    if _owner(type(cls), "__call__") is not type:
        return "has a metaclass that builds its instances"
    if any(isinstance(inspect.getattr_static(cls, name, None), property) for name in names):
        return "hides a field behind a property"
    if issubclass(cls, tuple):
        method = _overridden(cls, _OPERATORS | {"__init__"})
        if "_fields" not in vars(_owner(cls, "__new__")):
            method = "__new__"
        return method and f"has its own {method}"
    method = _overridden(cls, frozenset(("__new__", "__getattribute__", "__ne__", "__attrs_pre_init__")))
    for name in ("__init__", "__eq__"):
        if not _is_generated(cls, name):
            method = name
    if method:
        return f"has its own {method}" if method != "__eq__" else "has its own equality"
    if attrs.has(cls):
        plain = all(field.init and field.eq and field.eq_key is None for field in attrs.fields(cls))
    else:
        plain = all(field.init and field.compare for field in dataclasses.fields(cls))
    return None if plain else "has a field that is left out of its constructor or its equality"


def _is_generated(cls: type, name: str) -> bool:
    """Whether attrs or dataclasses wrote this method, for the fields that the class has."""
    owner = _owner(cls, name)
    method = vars(owner)[name]
    generated = is_from_attrs(method) or is_from_dataclasses(method)
    return generated and _declared_fields(owner) == _declared_fields(cls)


def orders_by_fields(cls: Any, name: str) -> bool:
    """Whether a method such as `__lt__` is the generated one, which compares all the fields as a tuple."""
    if field_names(cls) is None:
        return False
    if not attrs.has(cls):
        return _is_generated(cls, name)
    owner = _owner(cls, name)
    return (
        _is_by_attrs(vars(owner)[name])
        and _declared_fields(owner) == _declared_fields(cls)
        and all(field.order and field.order_key is None for field in attrs.fields(owner))
    )


def cached_getter(cls: Any, name: str) -> Any:
    """The function under a cached property, otherwise `None`."""
    member = inspect.getattr_static(cls, name, None)
    if type(member) is functools.cached_property:
        return member.func
    if isinstance(member, types.MemberDescriptorType):
        # In a class with slots, attrs makes it a slot that a `__getattr__` of its own fills.
        filler = vars(member.__objclass__).get("__getattr__")
        getters = filler and inspect.signature(filler).parameters.get("cached_properties")
        return getters.default.get(name) if getters else None
    return None


def take_apart(value: Any) -> tuple[Any, ...] | None:
    """The items of a tuple or the fields of a record, otherwise `None`."""
    if type(value) is tuple:
        return value
    names = field_names(type(value))
    return None if names is None else tuple(getattr(value, name) for name in names)


def put_together(cls: Any, items: list[Any]) -> Any:
    """The reverse of `take_apart`. The fields have been through the class's converters already."""
    if issubclass(cls, tuple):
        return tuple.__new__(cls, items)
    record = object.__new__(cls)
    for name, item in zip(field_names(cls) or (), items, strict=True):
        object.__setattr__(record, name, item)
    if "_attrs_cached_hash" in getattr(cls.__init__, "__code__").co_consts:  # noqa: B009
        object.__setattr__(record, "_attrs_cached_hash", None)
    return record
