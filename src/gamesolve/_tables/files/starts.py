"""A table's starts as JSON, from which they come back with their own classes. See docs/file-formats.md."""

import enum
import json
import sys
from collections.abc import Sequence
from typing import Any

from gamesolve._core.naming import full_name
from gamesolve._core.records import declared_fields
from gamesolve._core.text import brief
from gamesolve._packing.records import is_only_fields, put_together
from gamesolve.errors import CacheError

_COLLECTIONS: dict[str, Any] = {cls.__name__: cls for cls in (tuple, list, frozenset, set)}


def encode_starts(starts: Sequence[Any]) -> bytes:
    try:
        return json.dumps(list(map(_encode, starts)), separators=(",", ":")).encode()
    except RecursionError:
        raise CacheError("cannot save a table whose start is nested this deeply") from None


def decode_starts(data: bytes) -> list[Any]:
    return list(map(_decode, json.loads(data)))


def find_imported(name: str) -> Any:
    """What has this `full_name` in the modules already imported, or `None`. No code of theirs runs."""
    module, _, path = name.partition(":")
    for home in module, "__main__", "__mp_main__":
        found: Any = sys.modules.get(home)
        for part in path.split("."):
            found = getattr(found, "__dict__", {}).get(part)
        if hasattr(found, "__qualname__") and full_name(found) == name:
            return found
    return None


def _encode(value: Any) -> Any:
    cls = type(value)
    if value is None or cls in (bool, str) or (cls is int and value.bit_length() < 53):
        return value
    if cls is int:
        return ["int", f"{value:x}"]
    if cls in (bytes, float):
        return [cls.__name__, value.hex()]
    if cls in _COLLECTIONS.values():
        return [cls.__name__, *map(_encode, value)]
    if cls is dict:
        return ["dict", *map(_encode, value.items())]
    if isinstance(value, enum.Enum):
        return ["enum", full_name(cls), value.value if isinstance(value, enum.Flag) else value.name]
    fields = declared_fields(cls)
    if (
        fields is None
        or not all(hasattr(value, field) for field in fields)
        or not is_only_fields(value, fields)
    ):
        raise CacheError(
            f"cannot save a table whose start holds {brief(value)}, of type {cls.__qualname__}; expected "
            "numbers, str, bytes, None, tuples, lists, sets, dicts, enums, or NamedTuples, attrs classes and "
            "dataclasses that are only their fields"
        )
    return ["record", full_name(cls), {field: _encode(getattr(value, field)) for field in fields}]


def _decode(item: Any) -> Any:
    match item:
        case ["int", digits]:
            return int(digits, 16)
        case ["bytes", digits]:
            return bytes.fromhex(digits)
        case ["float", digits]:
            return float.fromhex(digits)
        case ["dict", *pairs]:
            return dict(map(_decode, pairs))
        case ["enum", name, member]:
            cls = _class_named(name)
            if issubclass(cls, enum.Flag) and type(member) is int:
                return cls(member)
            if issubclass(cls, enum.Enum) and member in cls.__members__:
                return cls[member]
            raise CacheError(f"the table's starts hold {member!r} of {name}, which has no such member now")
        case ["record", name, fields]:
            cls = _class_named(name)
            if declared_fields(cls) != tuple(fields):
                raise CacheError(f"the table's starts hold a {name}, whose fields have changed")
            return put_together(cls, list(map(_decode, fields.values())))
        case [kind, *items]:
            return _COLLECTIONS[kind](map(_decode, items))
    return item


def _class_named(name: str) -> Any:
    cls = find_imported(name)
    if not isinstance(cls, type):
        raise CacheError(
            f"the table's starts hold a {name}, which is not at the top level of any module imported so "
            "far; import it before iterating"
        )
    return cls
