"""Records: NamedTuples, attrs classes and dataclasses, and the methods that are generated for them."""

import dataclasses
import types
from typing import Any

import attrs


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


def is_from_attrs(function: Any) -> bool:
    is_function = type(function) is types.FunctionType
    return is_function and function.__code__.co_filename.startswith("<attrs generated")


def is_from_dataclasses(function: Any) -> bool:
    return type(function) is types.FunctionType and function.__code__.co_qualname.startswith("__create_fn__")
