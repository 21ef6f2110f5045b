"""Keys and bounds as ASCII text, the same in every process and release. See docs/file-formats.md.

Two keys share a text only if they are equal. So a class is encoded by what its `__eq__` compares,
and one whose `__eq__` was written by hand is refused.
"""

import enum
import os
import re
import warnings
import weakref
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NoReturn

from gamesolve._core.contents import Itself
from gamesolve._core.naming import full_name, is_findable
from gamesolve._core.objects import equality_owner
from gamesolve._core.records import field_objects, is_from_attrs, is_from_dataclasses, is_frozen
from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve._identity import LocalId
from gamesolve.errors import CacheError

_Writer = Callable[[Any], str]

_UNSAFE = re.compile(r"[^A-Za-z0-9_.:]")


def encode_bounds(bounds: Bounds) -> str:
    lower, upper = bounds
    return ("N," if lower is None else f"{lower:x},") + ("N" if upper is None else f"{upper:x}")


def decode_bounds(text: str) -> Bounds:
    lower, upper = text.split(",")
    return None if lower == "N" else int(lower, 16), None if upper == "N" else int(upper, 16)


class KeyEncoder(dict[type, _Writer]):
    """Maps each class to the function that writes its values, which it works out on first use."""

    def __init__(self) -> None:
        self._classes: dict[str, type] = {}
        self._last_head: tuple[object, str] = object(), ""
        self[int] = "{:x}".format
        self[type(None)] = lambda _: "N"

    def encode(self, key: Any) -> str:
        try:
            if type(key) is not tuple or len(key) != 2:
                return self[type(key)](key)
            # The solver's keys are pairs, which all start with the same id.
            head, tail = key
            last_head, prefix = self._last_head
            if head is not last_head:
                prefix = f"({self[type(head)](head)},"
                self._last_head = head, prefix
            return f"{prefix}{self[type(tail)](tail)})"
        except RecursionError:
            raise CacheError("SqliteCache cannot store a key that is nested this deeply") from None

    def __missing__(self, cls: type) -> _Writer:
        writer = self[cls] = self._writer_for(cls)
        return writer

    def _writer_for(self, cls: type) -> _Writer:
        if cls is LocalId:
            return _refuse_rules
        if cls is Itself:
            return _refuse_identity
        # A bool, an IntEnum or a NamedTuple equals the plain value, and so is written as that.
        owner: Any = equality_owner(cls)
        if owner is int:
            return lambda number: int.__format__(number, "x")
        if owner is str:
            return _write_str
        if owner is bytes:
            return lambda data: f"'{bytes.hex(data)}'"
        if owner is tuple:
            return self._write_tuple
        if owner is frozenset:
            return self._write_frozenset
        if issubclass(cls, enum.Enum):
            return self._enum_writer(cls)
        fields = _compared_fields(owner)
        return _refuse_value if fields is None else self._record_writer(cls, fields)

    def _write_tuple(self, items: tuple[Any, ...]) -> str:
        return f"({','.join([self[type(item)](item) for item in tuple.__iter__(items)])})"

    def _write_frozenset(self, items: frozenset[Any]) -> str:
        return f"{{{','.join(sorted([self[type(item)](item) for item in frozenset.__iter__(items)]))}}}"

    def _enum_writer(self, cls: type[enum.Enum]) -> _Writer:
        name = self._name_of(cls)
        if issubclass(cls, enum.Flag):  # A combination of flags need not have a name.
            return lambda flags: f"<{name}>[{flags._value_:x}]"
        texts = {id(member): f"<{name}>[{_write_str(member._name_)}]" for member in cls}
        return lambda member: texts.get(id(member)) or _refuse_value(member)

    def _record_writer(self, cls: type, fields: dict[str, Callable[[Any], Any]]) -> _Writer:
        template = f"<{self._name_of(cls)}>({','.join(_escape(name) + '={}' for name in fields)})"
        getters = tuple(fields.values())
        return lambda record: template.format(*[self[type(item := get(record))](item) for get in getters])

    def _name_of(self, cls: type) -> str:
        name = _escape(full_name(cls))
        if is_findable(cls) and self._classes.setdefault(name, cls) is cls:
            return name
        if cls not in _marks:
            warnings.warn(
                f"other processes will not find SqliteCache keys that hold a {cls.__qualname__}, since the "
                "name does not tell which class that is; define it once, at the top level of a module",
                RuntimeWarning,
                stacklevel=1,
            )
        return f"{name}#{_marks.setdefault(cls, os.urandom(16).hex())}"


_marks: weakref.WeakKeyDictionary[type, str] = weakref.WeakKeyDictionary()


def _compared_fields(cls: Any) -> dict[str, Callable[[Any], Any]] | None:
    """How to get each value that the generated `__eq__` of a frozen class compares. Otherwise `None`."""
    fields = field_objects(cls) or ()
    if is_from_attrs(cls.__eq__) and is_frozen(cls):
        return {field.name: _attrs_getter(field) for field in fields if field.eq}
    if is_from_dataclasses(cls.__eq__) and is_frozen(cls):
        return {field.name: attrgetter(field.name) for field in fields if field.compare}
    return None


def _attrs_getter(field: Any) -> Callable[[Any], Any]:
    get = attrgetter(field.name)
    return get if field.eq_key is None else lambda record: field.eq_key(get(record))


def _escape(text: str) -> str:
    return _UNSAFE.sub(lambda match: "%" + match[0].encode(errors="surrogatepass").hex("%"), text)


def _write_str(text: str) -> str:
    if type(text) is str and text.isascii() and text.isalnum():
        return f'"{text}"'
    return f'"{_escape(str.__str__(text))}"'


def _refuse_rules(rules_id: LocalId) -> NoReturn:
    raise CacheError(
        f"SqliteCache cannot store this game, since another process could not recognise its rules: they "
        f"hold {rules_id.reason}; use plain data or a top-level function instead, or a cache in memory"
    )


def _refuse_identity(pinned: Itself) -> NoReturn:
    raise CacheError(
        f"SqliteCache cannot store a state that holds a {type(pinned.value).__qualname__} which counts by "
        "identity, as one does that the rules reach through the game or a global, or hash; put its name or "
        "its number in the state, or give the game a key method"
    )


def _refuse_value(value: object) -> NoReturn:
    raise CacheError(
        f"SqliteCache cannot store a key that holds {brief(value)}, of type {type(value).__qualname__}; "
        "expected ints, str, bytes, None, tuples, frozensets, enums, or frozen attrs classes and "
        "dataclasses, with no __eq__ of their own (a game's key method can convert its states)"
    )
