"""Records: NamedTuples, attrs classes and dataclasses, and the methods that are generated for them."""

import dataclasses
import functools
import types
from typing import Any

import attrs

_FROZEN_SETATTR = attrs.make_class("Frozen", [], frozen=True).__setattr__


def declared_fields(cls: Any) -> tuple[str, ...] | None:
    """The names of a record's fields, in order. `None` for any other class."""
    if issubclass(cls, tuple):
        return getattr(cls, "_fields", None)
    fields = field_objects(cls)
    return None if fields is None else tuple(field.name for field in fields)


def field_objects(cls: Any) -> tuple[Any, ...] | None:
    """The fields of an attrs class or a dataclass, as its library describes them."""
    if attrs.has(cls):
        return tuple(attrs.fields(cls))
    return dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else None


def is_frozen(cls: Any) -> bool:
    """Whether it is a frozen attrs class or dataclass."""
    parameters = getattr(cls, "__dataclass_params__", None)
    return cls.__setattr__ is _FROZEN_SETATTR or (parameters is not None and parameters.frozen)


def is_from_attrs(function: Any) -> bool:
    is_function = type(function) is types.FunctionType
    return is_function and function.__code__.co_filename.startswith("<attrs generated")


def is_from_dataclasses(function: Any) -> bool:
    return type(function) is types.FunctionType and function.__code__.co_qualname.startswith("__create_fn__")


def cached_getters(cls: type) -> dict[str, Any]:
    """The function under each cached property that this very class defines."""
    members = vars(cls)
    getters = {name: member.func for name, member in members.items() if _is_cached_property(member)}
    # In a class with slots, attrs makes each a slot that a `__getattr__` of its own fills.
    if is_from_attrs(filler := members.get("__getattr__")):
        for default in filler.__defaults__ or ():  # type: ignore[union-attr]
            getters |= default if type(default) is dict else {}
    return getters


def _is_cached_property(member: object) -> bool:
    return issubclass(type(member), functools.cached_property)
