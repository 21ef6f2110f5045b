"""The names of moves in a strategy's file. They may never change; see docs/strategies.md."""

import dataclasses
import enum
import numbers
from typing import Any

import attrs

from gamesolve._core.objects import memo_names, stored_attributes
from gamesolve._core.text import brief
from gamesolve.errors import CacheError


def name_of(move: Any) -> str:
    """A move's value as text, which is the same on every Python and under every hash seed."""
    try:
        return _name(move)
    except (RecursionError, ValueError):  # Python refuses to print integers of thousands of digits.
        raise CacheError(
            f"a strategy's file cannot name the move {brief(move)}, which is too large or holds itself; "
            "use numbers, text, tuples or frozen records as moves"
        ) from None


def _name(value: Any) -> str:
    if type(value) is int or value is None:
        return str(value)
    if isinstance(value, tuple | list):
        return f"({','.join([_name(item) for item in value])})"
    if isinstance(value, str):
        return ascii(str.__str__(value))
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, set | frozenset | dict):
        members = value.items() if isinstance(value, dict) else value
        return f"{{{','.join(sorted([_name(member) for member in members]))}}}"
    return f"{type(value).__name__}({','.join([_name(part) for part in _parts(value)])})"


def _parts(value: Any) -> list[Any]:
    cls: Any = type(value)
    if isinstance(value, enum.Enum):
        return [value.name]
    if dataclasses.is_dataclass(cls):
        return [getattr(value, field.name) for field in dataclasses.fields(cls) if field.compare]
    if attrs.has(cls):
        return [getattr(value, field.name) for field in attrs.fields(cls) if field.eq]
    if isinstance(value, bytes):
        return [value.hex()]
    if isinstance(value, numbers.Number):
        return [str(value)]
    if hasattr(value, "__qualname__"):
        return [value.__name__]
    attributes = stored_attributes(value)
    if attributes or cls.__repr__ is object.__repr__:
        return [attributes[name] for name in sorted(attributes.keys() - memo_names(cls))]
    return [str(value)]
