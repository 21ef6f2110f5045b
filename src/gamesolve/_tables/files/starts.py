"""A table's starts as JSON, from which they come back with their own classes. See docs/file-formats.md."""

import array
import collections
import enum
import json
import sys
import types
from collections.abc import Callable, Container, Sequence
from typing import Any

from gamesolve._core.backup import put_attributes, put_items
from gamesolve._core.contents import overridden_memos
from gamesolve._core.naming import full_name, is_findable, is_library_class
from gamesolve._core.objects import hides_data, is_users_data, memo_names, stored_attributes
from gamesolve._core.records import declared_fields, is_frozen
from gamesolve._core.text import brief
from gamesolve._packing.records import is_only_fields, put_together
from gamesolve.errors import CacheError

_COLLECTIONS: dict[str, Any] = {cls.__name__: cls for cls in (tuple, list, frozenset, set)}
_MAPPINGS: dict[str, Any] = {
    cls.__name__: cls for cls in (dict, collections.Counter, collections.OrderedDict)
}
_BASES = (list, set, *_MAPPINGS.values())
_FIRST_KINDS = frozenset((*_COLLECTIONS, "int", "bytes", "float", "dict", "enum", "record"))
"""All that format 1 has."""


def encode_starts(
    starts: Sequence[Any], outside: Callable[[], Container[int]], *, keeps_sharing: bool
) -> tuple[bytes, int]:
    """The starts as JSON, and the first version of the format that has all that they hold.

    `outside` gives the `id` of each object that the rules reach, for which no copy could stand.
    """
    encoder = _Encoder(outside, keeps_sharing)
    try:
        text = json.dumps(list(map(encoder.start, starts)), separators=(",", ":"))
    except RecursionError:
        raise CacheError("cannot save a table whose start is nested this deeply, or holds itself") from None
    return text.encode(), 1 if encoder.kinds <= _FIRST_KINDS else 2


def state_encoder(outside: Callable[[], Container[int]]) -> Callable[[Any], str]:
    """A function from any state to JSON. It refuses one that `decode_starts` could not rebuild here."""
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode

    def text_of(state: Any) -> str:
        encoder = _Encoder(outside, keeps_sharing=True)
        try:
            text = encode(encoder.start(state))
        except RecursionError:
            raise CacheError("cannot store a state that is nested this deeply, or holds itself") from None
        for cls in encoder.classes:
            if not is_library_class(cls) and not is_findable(cls):
                raise unfindable(cls.__qualname__)
        return text

    return text_of


def unfindable(name: str) -> CacheError:
    return CacheError(
        f"cannot store a state or a key that holds a {name}, since that name does not lead to the class in "
        "every process; define it once, at the top level of a module (for Dask, not the main script)"
    )


def decode_starts(data: bytes) -> list[Any]:
    return [_Decoder().value(start) for start in json.loads(data)]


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


class _Encoder:
    def __init__(self, outside: Callable[[], Container[int]], keeps_sharing: bool) -> None:
        self._outside, self._keeps_sharing = outside, keeps_sharing
        self.kinds: set[str] = set()
        self.classes: set[type] = set()

    def start(self, state: Any) -> Any:
        self._written: dict[int, list[Any]] = {}
        """The JSON of each mutable part of this start, by `id`."""
        self._shared = 0
        return self.value(state)

    def value(self, value: Any) -> Any:
        cls: Any = type(value)
        if value is None or cls in (bool, str) or (cls is int and value.bit_length() < 53):
            return value
        if (first := self._written.get(id(value))) is not None:
            if first[0] != "shared":
                first[:] = "shared", self._shared, first[:]
                self._shared += 1
            self.kinds.add("same")
            return ["same", first[1]]
        item = self._item(value, cls)
        self.kinds.add(item[0])
        self.classes.add(cls)
        is_mutable = cls.__hash__ is None or (item[0] in ("object", "record") and not _is_constant(cls))
        if is_mutable and self._keeps_sharing:
            self._written[id(value)] = item
        return item

    def _item(self, value: Any, cls: Any) -> list[Any]:
        numpy = sys.modules.get("numpy")
        if cls is int:
            return ["int", f"{value:x}"]
        if cls in (bytes, float, bytearray):
            return [cls.__name__, value.hex()]
        if cls in _COLLECTIONS.values():
            return [cls.__name__, *map(self.value, cls.__iter__(value))]
        if cls in _MAPPINGS.values():
            return [cls.__name__, *map(self.value, cls.items(value))]
        if cls is collections.defaultdict:
            return ["defaultdict", self.value(value.default_factory), *map(self.value, cls.items(value))]
        if cls is collections.deque:
            return ["deque", value.maxlen, *map(self.value, cls.__iter__(value))]
        if cls is array.array:
            return ["array", value.typecode, *map(self.value, value)]
        if cls is range:
            return ["range", *map(self.value, (value.start, value.stop, value.step))]
        if cls is types.SimpleNamespace:
            return ["SimpleNamespace", self._attributes(value)]
        if (
            numpy
            and (cls is numpy.ndarray or issubclass(cls, numpy.generic))
            and value.dtype.kind in "biufSUO"
        ):
            shape = list(value.shape) if cls is numpy.ndarray else None
            return ["numpy", value.dtype.str[1:], shape, *map(self.value, value.ravel().tolist())]
        if isinstance(value, enum.Enum):
            return ["enum", full_name(cls), value.value if isinstance(value, enum.Flag) else value.name]
        if isinstance(value, type | types.FunctionType) and is_findable(value):
            return ["global", full_name(value)]
        fields = declared_fields(cls)
        if fields is not None and all(hasattr(value, f) for f in fields) and is_only_fields(value, fields):
            return ["record", full_name(cls), {field: self.value(getattr(value, field)) for field in fields}]
        if not _is_rebuildable(cls):
            raise CacheError(
                f"cannot save a table whose start holds {brief(value)}, of type {cls.__qualname__}; expected "
                "numbers, str, bytes, None, containers, arrays, enums, or objects that are only attributes"
            )
        if id(value) in self._outside():
            raise CacheError(
                f"cannot save a table whose start holds {brief(value)}, which counts by identity, since the "
                "rules reach it through the game or a global; put its name or its number in the state"
            )
        base = _container_under(cls)
        return ["object", full_name(cls), self._attributes(value), base and self._item(value, base)]

    def _attributes(self, value: Any) -> dict[str, Any]:
        memos = memo_names(type(value)) - overridden_memos(value)
        return {
            name: self.value(item) for name, item in stored_attributes(value).items() if name not in memos
        }


def _is_constant(cls: Any) -> bool:
    return issubclass(cls, tuple) or (is_frozen(cls) and cls.__eq__ is not object.__eq__)


def _container_under(cls: type) -> type | None:
    """The built-in container that a class of the user's derives from, if any."""
    return next((base for base in cls.__mro__ if base in _BASES), None)


def _is_rebuildable(cls: type) -> bool:
    """Whether an object is no more than its attributes, and the items of a list, set or dict."""
    has_native_data = any(hides_data(base) for base in cls.__mro__[:-1] if base not in _BASES)
    return is_users_data(cls) and not has_native_data


class _Decoder:
    def __init__(self) -> None:
        self._shared: dict[int, Any] = {}

    def value(self, item: Any) -> Any:
        if type(item) is not list:
            return item
        match item:
            case [kind, *items] if kind in _COLLECTIONS:
                return _COLLECTIONS[kind](map(self.value, items))
            case ["int", digits]:
                return int(digits, 16)
            case ["bytes", digits]:
                return bytes.fromhex(digits)
            case ["bytearray", digits]:
                return bytearray.fromhex(digits)
            case ["float", digits]:
                return float.fromhex(digits)
            case ["shared", number, value]:
                return self._shared.setdefault(number, self.value(value))
            case ["same", number]:
                return self._shared[number]
            case ["defaultdict", factory, *pairs]:
                return collections.defaultdict(self.value(factory), map(self.value, pairs))
            case ["deque", longest, *items]:
                return collections.deque(map(self.value, items), longest)
            case ["array", code, *items]:
                return array.array(code, map(self.value, items))
            case ["range", *bounds]:
                return range(*map(self.value, bounds))
            case ["SimpleNamespace", attributes]:
                return types.SimpleNamespace(**self._attributes(attributes))
            case ["numpy", dtype, shape, *items]:
                import numpy

                flat = numpy.fromiter(map(self.value, items), dtype, len(items))
                return flat[0] if shape is None else flat.reshape(shape)
            case ["global", name]:
                return _named(name, object)
            case ["enum", name, member]:
                cls = _named(name, type)
                if issubclass(cls, enum.Flag) and type(member) is int:
                    return cls(member)
                if issubclass(cls, enum.Enum) and member in cls.__members__:
                    return cls[member]
                raise CacheError(
                    f"the table's starts hold {member!r} of {name}, which has no such member now"
                )
            case ["record", name, fields]:
                cls = _named(name, type)
                if declared_fields(cls) != tuple(fields):
                    raise CacheError(f"the table's starts hold a {name}, whose fields have changed")
                return put_together(cls, list(map(self.value, fields.values())))
            case ["object", name, attributes, items]:
                cls = _named(name, type)
                base: Any = _container_under(cls)
                if not _is_rebuildable(cls) or (base is None) != (items is None):
                    raise CacheError(f"the table's starts hold a {name}, whose class has changed")
                instance = (base or object).__new__(cls)
                put_attributes(instance, self._attributes(attributes))
                if base is not None:
                    put_items(instance, self.value(items))
                return instance
            case [kind, *pairs] if kind in _MAPPINGS:
                return _MAPPINGS[kind](dict(map(self.value, pairs)))
        raise CacheError(f"the table's starts hold {brief(item)}, which gamesolve does not write")

    def _attributes(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return {name: self.value(item) for name, item in attributes.items()}


def _named(name: str, kind: type) -> Any:
    found = find_imported(name)
    if found is None or not isinstance(found, kind):
        raise CacheError(
            f"the table's starts hold a {name}, which is not at the top level of any module imported so "
            "far; import it before iterating"
        )
    return found
