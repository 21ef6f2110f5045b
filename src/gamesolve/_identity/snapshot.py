"""Everything that a game's rules reach and that can be changed, as it is at one moment."""

import array
import builtins
import collections
import contextlib
import enum
import functools
import gc
import importlib.util
import math
import sys
import types
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from gamesolve._core.bases import is_game_class
from gamesolve._core.records import is_from_attrs, is_from_dataclasses, is_frozen
from gamesolve._identity.anatomy import (
    ABSENT,
    ATOMS,
    PLAIN_DATA,
    VIEWS,
    attributes_of,
    cached_values,
    closure_of,
    is_memo,
    is_pinned,
    is_special,
    members_of,
    own_dict,
    patches_of,
    read_slot,
    slots_of,
    version_of,
)
from gamesolve._identity.copies import bytes_of, copy_of, is_numpy_array, is_stream, is_value
from gamesolve._identity.indirect import (
    CACHED_FUNCTION,
    REFERENCES,
    added_builtin,
    cache_of,
    read_cell,
    reflected,
    subclass_ids,
    target_of,
    wrapped_names,
)
from gamesolve._identity.mentions import DYNAMIC_LOOKUPS, read_code
from gamesolve._identity.naming import is_library_class, is_library_module
from gamesolve.game import ChanceGame, ImpartialGame

_CACHED_RESULTS = 64
"""How many of the first results of a cached function are watched."""
_OBJECT_COST = 25  # Looking into an object takes about as long as passing over this many numbers.
_CONTAINERS = (dict, list, set, collections.deque)
_SIZED = frozenset((tuple, frozenset, *_CONTAINERS))
_HOLDERS = (collections.ChainMap, collections.UserDict, collections.UserList, types.SimpleNamespace)
_BASES = (ImpartialGame, ChanceGame)
_PICKLING = ("__reduce_ex__", "__reduce__", "__getstate__")


class OverBudgetError(Exception):
    """The rules reach more data than the `Budget` allows."""


class Budget(NamedTuple):
    """How many items a snapshot may read, and how many of them it may copy."""

    read: float = math.inf
    copied: float = math.inf


class Binding(NamedTuple):
    """A global, a slot, a closure's cell or a part of a function."""

    owner: object
    name: str
    read: Callable[[], object]
    value: object


class Contents(NamedTuple):
    """A container, or the attributes of a class or an instance. `live` follows them, and `copy` does not."""

    owner: Any
    live: Any
    copy: Any
    is_flat: bool
    """Whether it holds nothing but numbers, strings and tuples of them."""


class Snapshot:
    """It pays no heed to `version`. Of a library's classes it takes in only the members of games."""

    def __init__(self, game: object, pieces: Iterable[Any], budget: Budget) -> None:
        self.bindings: dict[tuple[int, str], Binding] = {}
        self.contents: list[Contents] = []
        self.buffers: list[tuple[Any, bytes]] = []
        self.triggers: list[tuple[Callable[[], object], object]] = []
        """Reads, each with its result. Another result is no edit, but means that there is more to watch."""
        self.has_versions = is_pinned(type(game))
        """Whether a `version` stands for some of the user's code."""
        self._reads_left, self._copies_left = budget
        self._seen: dict[int, object] = {}
        self._names: set[str] = set()
        self._modules: list[types.ModuleType] = []
        self._classes: list[type] = []
        self._cached_functions: list[Any] = []
        self._memos: list[tuple[type, str, object]] = []
        self._keep(game, "__class__", functools.partial(type, game))
        code = self._walk([game], stop_at_code=True)
        self.parameters = frozenset(self._seen)
        """The ids of the game and of the data in its attributes. No `version` stands for those."""
        self._follow([*code, *pieces])
        named = set(self._seen)
        for kind, name, value in self._memos:
            if not is_memo(kind, name, self._may_be_called):  # Only the user fills it, so it is a setting.
                self._seen.pop(id(value), None)
                named.discard(id(value))
                self._follow([value])
        while self._cached_functions:
            self._follow(self._results(self._cached_functions.pop()))
        self.results = self._seen.keys() - named
        """The ids of what is reached only through the results of cached functions and properties."""

    def _may_be_called(self, method: str) -> bool:
        return method in self._names or is_special(method) or any(hasattr(base, method) for base in _BASES)

    def _follow(self, waiting: list[Any]) -> None:
        while waiting:
            self._walk(waiting, stop_at_code=False)
            waiting = [
                value
                for value in self._mentions()
                if id(value) not in self._seen and type(value) not in ATOMS
            ]

    def _results(self, function: Any) -> list[Any]:
        table, results = cache_of(function, _CACHED_RESULTS)
        if len(table) < _CACHED_RESULTS:
            self.triggers.append((table.__len__, len(table)))
        if self._is_plain_data(results):
            return []
        if not all(map(is_value, results)):  # Once the cache is cleared, others take their places.
            self._seen[id(table)] = table
            for index, key in enumerate([*islice(table, _CACHED_RESULTS)]):
                self._keep(table, str(index), functools.partial(table.get, key, ABSENT))
        return results

    def _walk(self, waiting: list[Any], *, stop_at_code: bool) -> list[Any]:
        code = []
        while waiting:
            value = waiting.pop()
            kind = type(value)
            if kind in ATOMS or id(value) in self._seen:
                continue
            if stop_at_code and issubclass(kind, type | types.FunctionType | types.ModuleType):
                code.append(value)
                continue
            self._seen[id(value)] = value
            self._spend(_OBJECT_COST)
            waiting += self._parts(value)
        return code

    def _spend(self, read: int, copied: int = 0) -> None:
        self._reads_left -= read
        self._copies_left -= copied
        if self._reads_left < 0 or self._copies_left < 0:
            raise OverBudgetError

    def _is_plain_data(self, items: Collection[Any]) -> bool:
        """Tables are large, so this goes a layer at a time and leaves the loops to built-ins."""
        while True:
            self._spend(len(items))
            kinds = set(map(type, items))
            if kinds <= ATOMS:
                return True
            sized = items if kinds <= _SIZED else [item for item in items if type(item) in _SIZED]
            if sum(map(len, sized)) > self._reads_left:
                raise OverBudgetError
            if not kinds <= PLAIN_DATA:
                return False
            items = gc.get_referents(*items)

    def _parts(self, value: Any) -> Iterable[Any]:
        kind = type(value)
        if issubclass(kind, type):
            return self._class_parts(value)
        if kind is types.FunctionType:
            return self._function_parts(value)
        if issubclass(kind, types.ModuleType):
            if not is_library_module(vars(value).get("__name__")):
                self._modules.append(value)
            return ()
        return self._data_parts(value)

    def _data_parts(self, value: Any) -> Iterator[Any]:
        kind: Any = type(value)
        if issubclass(kind, REFERENCES):
            yield self._keep(value, "target", functools.partial(target_of, value))
            yield kind
            return
        if kind is CACHED_FUNCTION:
            self._cached_functions.append(value)
        if issubclass(kind, tuple | frozenset):
            yield from () if self._is_plain_data(value) else value
            if kind in (tuple, frozenset):
                return
        elif issubclass(kind, _CONTAINERS):
            yield from self._take_contents(value, value)
        elif kind in (types.MappingProxyType, *VIEWS):
            yield from gc.get_referents(value)
        elif issubclass(kind, bytearray | array.array) or is_numpy_array(kind):
            self._spend(0, value.size if is_numpy_array(kind) else len(value))
            self.buffers.append((value, bytes_of(value)))
        elif is_library_class(kind) and not (is_game_class(kind) or issubclass(kind, _HOLDERS)):
            yield from self._library_parts(value)
        if not is_library_class(kind) or is_game_class(kind) or issubclass(kind, _HOLDERS):
            yield kind
            yield from self._instance_parts(value)
        else:
            yield from (getattr(value, name, None) for name in wrapped_names(kind))
            yield own_dict(value).get("__wrapped__")

    def _library_parts(self, value: Any) -> Iterator[Any]:
        """An id takes a library's object for what pickle would store of it."""
        kind: Any = type(value)
        if kind.__module__.partition(".")[0] == "gamesolve":  # The rest of a solver is its own memory.
            yield from (part for _, part in attributes_of(value) if is_game_class(type(part)))
        elif wrapped_names(kind) or "__wrapped__" in own_dict(value):
            return
        elif all(getattr(kind, name, None) is getattr(object, name, None) for name in _PICKLING):
            yield from self._instance_parts(value)
        elif not (callable(value) or is_stream(kind) or is_value(value)) and (data := bytes_of(value)):
            self._spend(0, len(data))
            self.buffers.append((value, data))

    def _instance_parts(self, instance: Any) -> Iterator[Any]:
        kind: Any = type(instance)
        for name, value, _ in cached_values(instance):
            if is_memo(kind, name):
                self._seen[id(value)] = value
                self._memos.append((kind, name, value))
        if kind.__dictoffset__:
            yield from self._take_contents(instance, own_dict(instance))
        # Users do get around a frozen class to set up a game of their own.
        is_constant = is_frozen(kind) and (not is_game_class(kind) or is_library_class(kind))
        if not (is_constant or is_library_class(kind) or issubclass(kind, enum.Enum | tuple)):
            self._keep(instance, "__class__", functools.partial(type, instance))
        for name, slot in slots_of(kind):
            read = functools.partial(read_slot, slot, instance)
            value = read()
            if value is not ABSENT:
                read = functools.partial(slot.__get__, instance)
            yield value if is_constant else self._keep(instance, name, read)

    def _class_parts(self, cls: type) -> Iterator[Any]:
        is_library = is_library_class(cls)
        if is_library and not is_game_class(cls):
            return
        yield from cls.__bases__
        self.contents.append(Contents(cls, vars(cls), copy_of(vars(cls)), is_flat=False))
        if not is_library:
            self._classes.append(cls)
            self._keep(cls, "__bases__", functools.partial(getattr, cls, "__bases__"))
            own_bases = (base for base in cls.__mro__ if not is_library_class(base))
            self.has_versions |= is_game_class(cls) and any(
                version_of(base) is not None for base in own_bases
            )
            yield type(cls)
            yield from (member for _, member in members_of(cls))
            yield from cls.__members__.values() if issubclass(cls, enum.Enum) else ()
        else:
            yield from (member for _, member in patches_of(cls))

    def _function_parts(self, function: Any) -> Iterator[Any]:
        namespace = function.__globals__
        if is_from_attrs(function):  # It may call the user's converters, validators and factories.
            yield function.__defaults__
            yield from (
                value for name, value in namespace.items() if name.startswith("__attr_") and callable(value)
            )
            return
        if is_from_dataclasses(function) or is_library_module(namespace.get("__name__")):
            # The closure of `singledispatch` holds a cache.
            yield from (
                [function.registry]
                if "registry" in vars(function)
                else filter(callable, closure_of(function))
            )
            return
        self._spend(len(function.__code__.co_code))
        code = read_code(function.__code__)
        self._names |= code.names
        read = functools.partial(getattr, function)
        self._keep(function, "__code__", functools.partial(read, "__code__"))
        for name in ("__defaults__", "__kwdefaults__"):
            if read(name) is not None:  # Without any, there is no call that new ones would change.
                yield self._keep(function, name, functools.partial(read, name))
        if vars(function):
            yield from self._take_contents(function, vars(function))
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if name != "__class__":
                yield self._keep(cell, name, functools.partial(read_cell, cell))
        names = code.global_names
        if not DYNAMIC_LOOKUPS.isdisjoint(names):
            names += tuple(sorted(code.names & namespace.keys()))
        yield from (self._bind(namespace, name, namespace.get) for name in names)
        for name in names:
            if name not in namespace and added_builtin(name) is not ABSENT:
                yield self._bind(vars(builtins), name, vars(builtins).get)
        for name, members, level in code.imports:
            with contextlib.suppress(ImportError):
                name = importlib.util.resolve_name("." * level + name, namespace.get("__package__"))
                if name not in sys.modules:
                    self.triggers.append((functools.partial(sys.modules.get, name), None))
                yield sys.modules.get(name if members else name.partition(".")[0])

    def _mentions(self) -> Iterator[Any]:
        """The members of the user's modules and classes that go by a name in the code."""
        for cls in self._classes:
            if "__subclasses__" in self._names:
                self._keep(cls, "__subclasses__", functools.partial(subclass_ids, cls))
            for _, value in reflected(cls, self._names):
                yield from value if type(value) is tuple else [value]
        for namespace in map(vars, self._modules):
            absent = frozenset(name for name in self._names.difference(namespace) if not is_special(name))
            self._keep(namespace, "absent names", functools.partial(namespace.keys().isdisjoint, absent))
            for name in self._names & namespace.keys():
                if (id(namespace), name) not in self.bindings and not is_special(name):
                    yield self._bind(namespace, name, namespace.get)

    def _bind(self, owner: object, name: str, get: Callable[..., object]) -> object:
        return self._keep(owner, name, functools.partial(get, name, ABSENT))

    def _keep(self, owner: object, name: str, read: Callable[[], object]) -> object:
        value = read()
        self.bindings[id(owner), name] = Binding(owner, name, read, value)
        return value

    def _take_contents(self, owner: object, live: Any) -> Iterable[Any]:
        self._spend(0, len(live))
        copy = copy_of(live)
        items = [*copy, *copy.values()] if isinstance(copy, dict) else copy
        is_flat = self._is_plain_data(items)
        self.contents.append(Contents(owner, live, copy, is_flat))
        return () if is_flat else items
