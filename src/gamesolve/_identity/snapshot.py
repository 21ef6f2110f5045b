"""Everything that a game's rules reach and that can be changed, as it is at one moment."""

import array
import collections
import contextlib
import enum
import functools
import gc
import importlib.util
import inspect
import io
import math
import pickle
import sys
import types
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import compress, filterfalse, islice
from typing import Any, NamedTuple

from gamesolve._core.bases import is_game_class
from gamesolve._core.guards import Guards
from gamesolve._core.naming import is_library_class, is_library_module
from gamesolve._core.records import is_from_attrs, is_from_dataclasses, is_frozen
from gamesolve._identity.anatomy import (
    ABSENT,
    ATOMS,
    VIEWS,
    attributes_of,
    cached_values,
    closure_of,
    is_memo,
    is_pinned,
    is_plain_data,
    is_special,
    own_dict,
    patches_of,
    read_slot,
    slots_of,
    version_of,
)
from gamesolve._identity.indirect import CACHED_FUNCTION, REFERENCES, cache_of, subclass_ids, target_of
from gamesolve._identity.places import WHOLE, Change, Contents, Variable, copy_of
from gamesolve._identity.walk import Walk
from gamesolve.game import ChanceGame, ImpartialGame

_CACHED_RESULTS = 64
"""How many of the first results of a cached function are watched."""
_OBJECT_COST = 25  # Looking into an object takes about as long as passing over this many numbers.
_CONTAINERS = (dict, list, set, collections.deque)
_SIZED = frozenset((tuple, frozenset, *_CONTAINERS))
_HOLDERS = (collections.ChainMap, collections.UserDict, collections.UserList, types.SimpleNamespace)
_BASES = (ImpartialGame, ChanceGame)
_WRAPPED = ("__func__", "__self__", "fget", "func", "args", "keywords", "factory")
_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__")


class OverBudgetError(Exception):
    """The rules reach more data than the `Budget` allows."""


class Budget(NamedTuple):
    """How many items a snapshot may read, and how many of them it may copy."""

    read: float = math.inf
    copied: float = math.inf


class Snapshot(Walk):
    """The places that a game and some classes of pieces reach, whatever any `version` says, and their guards.

    Of a library's classes it takes in only the members of games.
    """

    def __init__(self, game: object, pieces: Iterable[Any], budget: Budget) -> None:
        super().__init__()
        self._places: dict[tuple[int, str | None], Variable | Contents] = {}
        self.guards = Guards()
        """These guards fail when a place changes, and when there is more to take in, such as an import."""
        self._reads_left, self._copies_left = budget
        self._waiting: list[Any] = [game]
        self._cached_functions: list[Any] = []
        self._memos: list[tuple[type, str, object]] = []
        self._read(game, "__class__", type, game)
        code = self._drain(stop_at_code=True)
        self.parameters = frozenset(self._seen)
        """The ids of the game and of the data in its attributes. No `version` stands for those."""
        self._follow(*code, *pieces)
        self.results = self._add_results()
        """The ids of what is reached only through the results of cached functions and properties."""
        classes = self._users_classes()
        self.has_versions = is_pinned(type(game)) or any(
            version_of(base) is not None and not is_library_class(base)
            for cls in filter(is_game_class, classes)
            for base in cls.__mro__
        )
        """Whether a `version` stands for some of the user's code."""
        for cls in classes if "__subclasses__" in self._names else ():
            self._read(cls, "__subclasses__", subclass_ids, cls)
        for namespace in map(vars, self._modules):
            absent = frozenset(filterfalse(is_special, self._names.difference(namespace)))
            self._read(namespace, "absent names", namespace.keys().isdisjoint, absent)
        for place in self._places.values():
            place.guard(self.guards)

    def changes(self) -> list[Change]:
        return [change for place in self._places.values() for change in place.changes()]

    def add(self, value: Any) -> None:
        self._waiting.append(value)

    def _add_parts(self, *parts: Any) -> None:
        self._waiting += parts

    def _add_named(self, pairs: Collection[tuple[str, Any]]) -> None:
        self._waiting += [value for _, value in pairs]

    def _read(self, owner: object, name: str, read: Callable[..., Any], *arguments: Any) -> Any:
        value = read(*arguments)
        self._places[id(owner), name] = Variable(owner, name, functools.partial(read, *arguments), value)
        return value

    def _follow(self, *values: Any) -> None:
        self._waiting += values
        while self._waiting:
            self._drain(stop_at_code=False)
            self._add_mentioned()

    def _drain(self, *, stop_at_code: bool) -> list[Any]:
        """Take in all that is waiting, without recursion. It returns the code that it stopped at."""
        code = []
        while self._waiting:
            kind = type(value := self._waiting.pop())
            if kind in ATOMS or id(value) in self._seen or value is ABSENT:
                continue
            if stop_at_code and issubclass(kind, type | types.FunctionType | types.ModuleType):
                code.append(value)
                continue
            self._seen[id(value)] = 0, value
            self._spend(_OBJECT_COST)
            if kind is CACHED_FUNCTION:
                self._cached_functions.append(value)
            if issubclass(kind, type):
                self._add_class(value)
            elif issubclass(kind, REFERENCES):
                self._add_parts(kind, self._read(value, "target", target_of, value))
            elif kind in _SIZED or is_game_class(kind) or not self._add_if_code(value):
                self._add_data(value)
        return code

    def _add_results(self) -> set[int]:
        """Take in what cached functions and properties hold, which no id shows, and give the new ids."""
        named = set(self._seen)
        for kind, name, value in self._memos:
            if not is_memo(kind, name, self._may_be_called):  # Only the user fills it, so it is a setting.
                self._seen.pop(id(value), None)
                named.discard(id(value))
                self._follow(value)
        while self._cached_functions:
            table, results = cache_of(self._cached_functions.pop(), _CACHED_RESULTS)
            if len(table) < _CACHED_RESULTS:
                self.guards.add_read(table.__len__, len(table))
            if not self._is_plain_data(results):
                if not all(map(_is_value, results)):  # Once the cache is cleared, others take their places.
                    self._seen[id(table)] = 0, table
                    for index, key in enumerate([*islice(table, _CACHED_RESULTS)]):
                        self._read(table, str(index), table.get, key, ABSENT)
                self._follow(*results)
        return self._seen.keys() - named

    def _may_be_called(self, method: str) -> bool:
        return method in self._names or is_special(method) or any(hasattr(base, method) for base in _BASES)

    def _spend(self, read: int, copied: int = 0) -> None:
        self._reads_left -= read
        self._copies_left -= copied
        if self._reads_left < 0 or self._copies_left < 0:
            raise OverBudgetError

    def _is_plain_data(self, items: Collection[Any]) -> bool:
        self._spend(len(items))
        return is_plain_data(items, self._spend_on_contents)

    def _spend_on_contents(self, items: Collection[Any]) -> None:
        self._spend(sum(map(len, compress(items, map(_SIZED.__contains__, map(type, items))))))

    def _add_data(self, value: Any) -> None:
        kind: Any = type(value)
        has_attributes = not is_library_class(kind) or is_game_class(kind) or issubclass(kind, _HOLDERS)
        if issubclass(kind, tuple | frozenset):
            self._waiting += () if self._is_plain_data(value) else value
        elif issubclass(kind, _CONTAINERS):
            self._add_contents(value, value)
        elif kind in (types.MappingProxyType, *VIEWS):
            self._waiting += gc.get_referents(value)
        elif issubclass(kind, (bytearray, array.array, getattr(sys.modules.get("numpy"), "ndarray", ()))):
            self._spend(0, len(value) if issubclass(kind, bytearray | array.array) else value.size)
            self._read(value, WHOLE, _bytes_of, value)
            if getattr(value, "dtype", None) == "object":  # Its bytes are only addresses.
                self.add(value.tolist())
        elif not has_attributes:
            self._add_library_object(value)
        if has_attributes:
            self.add(kind)
            self._add_attributes(value)

    def _add_library_object(self, value: Any) -> None:
        """Take in what pickle would store of a library's object, since that is what an id shows."""
        kind: Any = type(value)
        if kind.__module__.partition(".")[0] == "gamesolve":  # The rest of a solver is its own memory.
            self._waiting += [part for _, part in attributes_of(value) if is_game_class(type(part))]
        elif names := _wrapped_names(kind):
            self._waiting += [getattr(value, name, None) for name in names]
        elif all(getattr(kind, name, None) is getattr(object, name, None) for name in _PICKLING):
            self._add_attributes(value)
        elif not (callable(value) or _is_stream(kind) or _is_value(value)) and (data := _bytes_of(value)):
            self._spend(0, len(data))
            self._read(value, WHOLE, _bytes_of, value)

    def _add_attributes(self, instance: Any) -> None:
        kind: Any = type(instance)
        for name, value, _ in cached_values(instance):
            if is_memo(kind, name):
                self._seen[id(value)] = 0, value
                self._memos.append((kind, name, value))
        if kind.__dictoffset__:
            self._add_contents(instance, own_dict(instance))
        # Users do get around a frozen class to set up a game of their own.
        is_constant = is_frozen(kind) and (not is_game_class(kind) or is_library_class(kind))
        if not (is_constant or is_library_class(kind) or issubclass(kind, enum.Enum | tuple)):
            self._read(instance, "__class__", type, instance)
        for name, slot in slots_of(kind):
            self.add(value := read_slot(slot, instance))
            if not is_constant:
                read = (read_slot, slot) if value is ABSENT else (slot.__get__,)
                self._read(instance, name, *read, instance)

    def _add_contents(self, owner: object, live: Any) -> None:
        self._spend(0, len(live))
        copy = copy_of(live)
        items = [*copy, *copy.values()] if isinstance(copy, dict) else copy
        is_flat = self._is_plain_data(items)
        self._places[id(live), None] = Contents(owner, live, copy, is_flat)
        self._waiting += () if is_flat else items

    def _add_class(self, cls: type) -> None:
        if not is_library_class(cls):
            self._add_parts(type(cls), *self._read(cls, "__bases__", getattr, cls, "__bases__"))
            self._add_members(cls)
        elif is_game_class(cls):
            self._add_parts(*cls.__bases__)
            self._add_named(patches_of(cls))
        else:
            return
        self._places[id(cls), None] = Contents(cls, vars(cls), vars(cls).copy(), is_flat=False)

    def _add_function(self, function: Any) -> None:
        namespace = function.__globals__
        if is_from_attrs(function):  # It may call the user's converters, validators and factories.
            self.add(function.__defaults__)
            self._waiting += filter(callable, (namespace[name] for name in namespace if "__attr_" in name))
        elif not (is_from_dataclasses(function) or is_library_module(namespace.get("__name__"))):
            self._spend(len(function.__code__.co_code))
            self._add_code(function)
            self._add_closure(function)
        elif "registry" in vars(function):  # The closure of `singledispatch` holds a cache.
            self.add(function.registry)
        else:
            self._waiting += filter(callable, closure_of(function))

    def _add_import(self, name: str, namespace: dict[str, Any], members: Any, level: int) -> None:
        with contextlib.suppress(ImportError):
            name = importlib.util.resolve_name("." * level + name, namespace.get("__package__"))
            if name not in sys.modules:
                self.guards.add_read(functools.partial(sys.modules.get, name), None)
            self.add(sys.modules.get(name if members else name.partition(".")[0]))


@functools.lru_cache(maxsize=1024)
def _wrapped_names(cls: type) -> tuple[str, ...]:
    """Where one of a library's objects, such as a partial, keeps the user's code or data."""
    return tuple(name for name in _WRAPPED if inspect.isdatadescriptor(getattr(cls, name, None)))


def _bytes_of(buffer: Any) -> bytes:
    """The contents of an array, or the pickle of anything else. It is empty if there is neither."""
    try:
        return buffer.tobytes() if hasattr(buffer, "tobytes") else pickle.dumps(buffer)
    except Exception:
        return b""


def _is_stream(cls: type) -> bool:
    return issubclass(cls, Iterator) and not issubclass(cls, io.StringIO | io.BytesIO)


def _is_value(value: object) -> bool:
    """Whether an object is hashed by what it holds, and so is not meant to change."""
    kind: Any = type(value)
    return kind in ATOMS or kind.__hash__ not in (None, object.__hash__)
