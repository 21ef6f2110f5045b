"""The default key of a state that has no hash of its own: its contents, as nested tuples.

Two states share a key only if they are the same graph of objects, so not even `is` tells them apart. An
object whose identity may matter beyond that is in the key as itself. Keys are inside users' files, so what is
written for each kind of value may never change. See docs/file-formats.md.
"""

import array
import collections
import copy
import enum
import os
import sys
import types
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

from gamesolve._core.freezing import is_hashable, pickled_parts
from gamesolve._core.naming import full_name, is_findable
from gamesolve._core.objects import (
    cached_properties,
    has_generated_equality,
    hides_data,
    is_assignable,
    is_compared_by_identity,
    is_users_data,
    memo_names,
    per_class,
    stored_attributes,
    uncompared_fields,
)
from gamesolve._core.records import is_frozen
from gamesolve._core.text import brief
from gamesolve.errors import RulesError

MAX_ITEMS = 1_000_000
MAX_NESTING = 100
_MOST_PINNED = 200
_SHORT = 20

_EXACT_ATOMS = frozenset((int, str, bytes, type(None)))
_EQUAL_ATOMS = _EXACT_ATOMS | {bool}


class Contents(enum.Enum):
    """The tag of a key of contents, which no key of a user's has."""

    EQUAL = 1
    """The state is unhashable. What `==` leaves out is left out, such as the order of a dict."""
    EXACT = 2
    """The state is hashed by identity. Nothing is left out."""

    __hash__ = object.__hash__


class Doubt(enum.IntEnum):
    """Which objects count by identity, besides those that the rules reach without a state."""

    NONE = 0
    OBJECTS = 1
    """Every object that is equal only to itself."""
    ALL = 2
    """Those, and every unhashable state."""


class Itself:
    """An object that counts by identity, whether or not it is hashable."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value) >> 4

    def __eq__(self, other: object) -> bool:
        return type(other) is Itself and other.value is self.value

    def __repr__(self) -> str:
        return f"<a {type(self.value).__qualname__} that counts by identity>"


class ContentsKey:
    """The `key` of a game that has none. A state with a hash of its own is its own key."""

    def __init__(
        self,
        outside: Mapping[int, object],
        has_dict_order: bool = False,
        doubt: Doubt = Doubt.NONE,
        left_out: frozenset[tuple[str, str]] = frozenset(),
    ) -> None:
        self.outside = outside
        """The objects that the rules reach through the game or a global, by `id`."""
        self.has_dict_order = has_dict_order
        """Whether the start was hashed by identity. Otherwise it was unhashable."""
        self.doubt = doubt
        self.left_out = left_out
        """The memos that `==` does not compare, as the names of a class and of an attribute."""
        self.memos: set[tuple[type, str]] = set()
        """The attributes that rules have changed to no effect on play, each after its class."""
        self.forms = {is_exact: _Forms(is_exact, left_out) for is_exact in (False, True)}

    def __call__(self, state: Any) -> Hashable:
        return self._read(state)[0]

    def by_identity(self, state: Any) -> list[Any]:
        """The objects in a state that count by identity."""
        reading = self._read(state)[1]
        return objects_in(state) or [] if reading is None else reading.pinned

    def parts(self, state: Any) -> list[Any]:
        """The mutable objects in a state whose contents are in its key."""
        reading = self._read(state)[1]
        return [] if reading is None else reading.parts

    def copy(self, state: Any) -> Any:
        """A state with the same key that shares as little as it can with this one."""
        key, reading = self._read(state)
        if reading is None:
            return state
        try:
            clone = copy.deepcopy(state, {id(value): value for value in reading.pinned})
        except Exception:  # Not everything can be copied.
            return state
        return clone if self(clone) == key else state

    def _read(self, state: Any) -> tuple[Hashable, "_Reading | None"]:
        is_exact = type(state).__hash__ is not None and is_hashable(state)
        if is_exact and (self.doubt or self._is_own_key(state)):
            return state, None
        for is_shallow in False, True:
            try:
                reading = _Reading(self, is_exact, is_shallow, is_sorted=False)
                node = reading.whole(state)
                if reading.is_shared and reading.has_unordered:  # Parts are numbered as they are met.
                    reading = _Reading(self, is_exact, is_shallow, is_sorted=True)
                    node = reading.whole(state)
            except (_TooLargeError, RecursionError):
                if is_exact:
                    return state, None
                continue
            except (RulesError, TypeError, ValueError):  # A part cannot be read, such as a view of a dict.
                if is_exact:
                    return state, None
                raise
            return (Contents.EXACT if is_exact else Contents.EQUAL, node), reading
        raise RulesError(
            f"the state, a {type(state).__qualname__}, is too large to be compared by its contents, with "
            f"over {MAX_ITEMS:,} items or {MAX_NESTING} levels; give the game a key method"
        )

    def _is_own_key(self, state: Any) -> bool:
        """Whether a hashable state's `==` compares by identity only objects that count by identity."""
        for value in [state] if is_compared_by_identity(type(state)) else objects_in(state) or ():
            if id(value) not in self.outside and stored_attributes(value):
                return False
        return True


def overridden_memos(instance: Any) -> set[str]:
    """The cached properties whose values are not what they would give now: assigned, or copied and stale."""
    found, names = stored_attributes(instance), set()
    for name, getter in cached_properties(type(instance)).items():
        try:
            if name in found and not _is_alike(getter(instance), found[name]):
                names.add(name)
        except Exception:
            names.add(name)
    return names


def _is_alike(first: Any, second: Any) -> bool:
    if type(first) in _EQUAL_ATOMS:
        return type(second) is type(first) and bool(first == second)
    key = ContentsKey({})
    one, other = (_Reading(key, True, False, is_sorted=False) for _ in range(2))
    one.checks_memos = other.checks_memos = False  # A memo of the next states would lead on to all the game.
    return bool(one.whole(first) == other.whole(second))


def is_of_contents(key: object) -> bool:
    return type(key) is tuple and len(key) == 2 and type(key[0]) is Contents


def objects_in(state: Any) -> list[Any] | None:
    """The objects that a hashable state's `==` compares by identity, where it is made only of tuples and
    frozen records around them. It is `None` if the user had a say in that `==`.
    """
    found, waiting = [], [state]
    while waiting:
        cls: Any = type(value := waiting.pop())
        if cls in _EQUAL_ATOMS:
            continue
        if is_compared_by_identity(cls):
            found.append(value)
        elif cls.__eq__ is tuple.__eq__:
            waiting += value
        elif (left_out := _record_memos(cls)) is not None:
            waiting += [item for name, item in stored_attributes(value).items() if name not in left_out]
        elif is_users_data(cls):
            return None
    return found


@per_class
def _record_memos(cls: type) -> frozenset[str] | None:
    """The `memo_names` of a frozen record that compares all its fields. `None` for any other class."""
    return memo_names(cls) if _is_value_record(cls) and not uncompared_fields(cls) else None


def _is_value_record(cls: type) -> bool:
    return has_generated_equality(cls) and is_frozen(cls)


class _TooLargeError(Exception):
    pass


_Writer = Callable[["_Reading", Any], Any]


class _Reading:
    """One walk over a state. A node is an atom, or a tuple that starts with the name of its kind."""

    def __init__(self, key: ContentsKey, is_exact: bool, is_shallow: bool, *, is_sorted: bool) -> None:
        """A shallow reading does not look into objects that are equal only to themselves."""
        self.forms, self.outside = key.forms[is_exact], key.outside
        self.atoms, self.doubt = self.forms.atoms, key.doubt or is_shallow
        self.is_shallow, self.is_sorted, self.checks_memos = is_shallow, is_sorted, True
        self.unread: dict[int, tuple[Any, _Writer]] = {}
        self.parts: list[Any] = []
        self.pinned: list[Any] = []
        self.numbers: dict[int, int] = {}
        """The place of each of the `parts`, by `id`. It is inverted while the part is being read."""
        self.arrays: list[Any] = []
        self.is_shared = self.has_unordered = self.is_hashed = False
        self.items = self.depth = 0

    def whole(self, state: Any) -> Any:
        node = self.node(state)
        done: set[int] = set()
        while self.unread and (waiting := sorted(self.unread.keys() - done)):
            done.update(waiting)
            node = node, *[self.mutable(*self.unread[address]) for address in waiting]
            if len(done) > _MOST_PINNED:
                raise _TooLargeError
        return (self.pin(state), node) if self.doubt is Doubt.ALL else node

    def node(self, value: Any) -> Any:
        if type(value) in self.atoms:
            return value
        write, is_mutable = self.forms[type(value)]
        return self.mutable(value, write) if is_mutable else write(self, value)

    def mutable(self, value: Any, write: _Writer) -> Any:
        """The node of a mutable part. One that was met before is written as its number."""
        address, numbers = id(value), self.numbers
        if address in self.outside:
            return self.pin(value)
        if address in numbers:
            self.is_shared = True
            return ("same", numbers[address]) if numbers[address] >= 0 else self.pin(value)
        number = len(numbers)
        numbers[address] = ~number
        self.parts.append(value)
        node = write(self, value)
        if not self.is_hashed:  # Otherwise its number depends on the order of a set.
            numbers[address] = number
        return node

    def nodes(self, values: Iterable[Any]) -> tuple[Any, ...]:
        items = tuple(values)
        self.items += len(items)
        if self.items > MAX_ITEMS or self.depth >= MAX_NESTING:
            raise _TooLargeError
        if not items or self.atoms.issuperset(map(type, items)):
            return items
        self.depth += 1
        atoms, found = self.atoms, []
        for item in items:  # Most of the time goes here, so atoms and rows of them are written out.
            if (cls := type(item)) in atoms:
                found.append(item)
            elif cls is tuple and len(item) < _SHORT and atoms.issuperset(map(type, item)):
                found.append(("tuple", item))
            else:
                write, is_mutable = self.forms[cls]
                found.append(self.mutable(item, write) if is_mutable else write(self, item))
        self.depth -= 1
        return tuple(found)

    def members(self, values: Iterable[Any]) -> tuple[Any, ...]:
        """The nodes of a set's members or a dict's keys. Those are hashed, and have no order to number by."""
        was_hashed, self.is_hashed = self.is_hashed, True
        nodes = self.nodes(values)
        self.is_hashed = was_hashed
        return nodes

    def pin(self, value: Any) -> Any:
        self.pinned.append(value)
        return "itself", Itself(value)

    def pin_and_read(self, value: Any, write: _Writer) -> Any:
        """Pin an object, and have its contents read at the end, so that a change to them shows in the key."""
        if not self.is_shallow and id(value) not in self.unread:
            self.unread[id(value)] = value, write
        return self.pin(value)

    def pairs(self, mapping: Any) -> Any:
        keys, values = self.members(dict.keys(mapping)), dict.values(mapping)
        if self.forms.is_exact:
            return tuple(zip(keys, self.nodes(values), strict=True))
        self.has_unordered = True
        if self.is_sorted:
            pairs = sorted(zip(keys, values, strict=True), key=lambda pair: _rank(pair[0]))
            return frozenset(zip([key for key, _ in pairs], self.nodes(v for _, v in pairs), strict=True))
        return frozenset(zip(keys, self.nodes(values), strict=True))

    def attributes(self, value: Any, left_out: frozenset[str]) -> tuple[Any, ...]:
        found = stored_attributes(value)
        names = sorted(found if left_out.isdisjoint(found) else found.keys() - left_out)
        return tuple(zip(names, self.nodes(map(found.__getitem__, names)), strict=False))


def _rank(node: Any) -> tuple[Any, ...]:
    """Puts the nodes of a dict's keys in an order that is the same in every process."""
    if type(node) in (tuple, frozenset):
        ranks = map(_rank, node)
        return (4, tuple(ranks)) if type(node) is tuple else (5, tuple(sorted(ranks)))
    for rank, cls in enumerate((type(None), int, str, bytes)):
        if isinstance(node, cls):
            return rank, node
    return 6, hash(node)  # It cannot be stored. A tie only makes two keys of one position.


def _write_float(reading: _Reading, number: float) -> Any:
    is_int = not reading.forms.is_exact and float.is_integer(number)
    return int(number) if is_int else ("float", float.hex(number))


def _write_array(reading: _Reading, value: Any) -> Any:
    numpy = sys.modules["numpy"]
    if value.size > MAX_ITEMS:
        raise _TooLargeError
    node = "ndarray", value.dtype.str[1:], value.shape, reading.nodes(numpy.asarray(value).ravel().tolist())
    # Only two views of one array can overlap, and a write to one then shows in the other.
    overlaps = any(
        (other.base is not None or value.base is not None) and numpy.shares_memory(other, value)
        for other in reading.arrays
    )
    reading.arrays.append(value)
    return (reading.pin(value), node) if overlaps else node


def _write_named(reading: _Reading, value: Any) -> Any:
    """Write a class or a function."""
    has_name = hasattr(value, "__qualname__") and value.__module__ and is_findable(value)
    return ("global", reading.forms.name_of(value)) if has_name else reading.pin(value)


def _write_default_dict(reading: _Reading, value: Any) -> Any:
    factory = reading.node(value.default_factory) if reading.forms.is_exact else None
    return "defaultdict", reading.pairs(value), factory


def _write_other(reading: _Reading, value: Any) -> Any:
    """Write an object of a library's that is neither a container nor an array."""
    cls: Any = type(value)
    if cls.__eq__ is object.__eq__:
        return reading.pin(value)
    if is_hashable(value):  # Equal ones may still differ, as Decimal("1") and Decimal("1.0") do.
        return "value", reading.forms.name_of(cls), value, reading.forms.is_exact and repr(value)
    try:
        parts = pickled_parts(value)
    except Exception as error:
        raise RulesError(
            f"the state holds {brief(value)}, which is not hashable, and cannot be compared by its contents "
            f"({error}); give the game a key method"
        ) from None
    return "pickled", reading.forms.name_of(cls), reading.nodes(parts)


_VALUES: dict[type, _Writer] = {
    bool: lambda _, value: ("bool", int(value)),
    int: lambda _, value: int.__index__(value),
    str: lambda _, value: str.__str__(value),
    bytes: lambda _, value: bytes(memoryview(value)),
    float: _write_float,
    tuple: lambda reading, value: ("tuple", reading.nodes(tuple.__iter__(value))),
    frozenset: lambda reading, value: ("frozenset", frozenset(reading.members(frozenset.__iter__(value)))),
    range: lambda _, value: ("range", value.start, value.stop, value.step),
    type: _write_named,
    types.FunctionType: _write_named,
    types.BuiltinFunctionType: _write_named,
}
_CONTAINERS: dict[type, _Writer] = {
    list: lambda reading, value: ("list", reading.nodes(list.copy(value))),
    set: lambda reading, value: ("set", frozenset(reading.members(set.__iter__(value)))),
    dict: lambda reading, value: ("dict", reading.pairs(value)),
    bytearray: lambda reading, value: ("bytearray", reading.nodes(value)),
    array.array: lambda reading, value: ("array", value.typecode, reading.nodes(value)),
    collections.deque: lambda reading, value: ("deque", value.maxlen, reading.nodes(value)),
    collections.defaultdict: _write_default_dict,
    collections.Counter: lambda reading, value: ("Counter", reading.pairs(value)),
    collections.OrderedDict: lambda reading, value: (
        "OrderedDict",
        tuple(zip(reading.members(value), reading.nodes(value.values()), strict=True)),
    ),
    types.SimpleNamespace: lambda reading, value: ("SimpleNamespace", reading.attributes(value, frozenset())),
}
_marks: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()


class _Forms(dict[type, tuple[_Writer, bool]]):
    """Maps each class to the function that writes its values, and to whether they are mutable."""

    def __init__(self, is_exact: bool, left_out: frozenset[tuple[str, str]]) -> None:
        self.is_exact, self._left_out = is_exact, left_out
        self.atoms = _EXACT_ATOMS if is_exact else _EQUAL_ATOMS
        self._named: dict[str, object] = {}

    def name_of(self, named: Any) -> str:
        """The name of a class or a function, with a random mark if the name may stand for another."""
        name = full_name(named)
        if is_findable(named) and self._named.setdefault(name, named) is named:
            return name
        return f"{name}#{_marks.setdefault(named, os.urandom(16).hex())}"

    def __missing__(self, cls: type) -> tuple[_Writer, bool]:
        form = self[cls] = self._form_of(cls)
        return form

    def _form_of(self, cls: Any) -> tuple[_Writer, bool]:
        numpy = sys.modules.get("numpy")
        containers = _CONTAINERS | ({numpy.ndarray: _write_array} if numpy else {})
        base = next((each for each in cls.__mro__ if each in _VALUES or each in containers), None)
        inner = None if base is None else _VALUES.get(base) or containers[base]
        if inner is not None and (base in (cls, type) or cls.__module__.startswith("gamesolve.testing.")):
            return inner, base in containers
        if issubclass(cls, enum.Enum):
            is_plain = inner is not None and not self.is_exact and cls.__eq__ is base.__eq__
            return inner if inner and is_plain else self._enum_writer(cls), False
        if numpy and issubclass(cls, numpy.number | numpy.bool_ | numpy.str_) and cls().itemsize <= 8:
            if self.is_exact:
                return lambda reading, value: (
                    "numpy",
                    value.dtype.str[1:],
                    reading.node(value.item()),
                ), False
            return lambda reading, value: reading.node(value.item()), False
        is_native = inner is None and any(map(hides_data, cls.__mro__[:-1]))
        if is_native or not (is_users_data(cls) or inner or has_generated_equality(cls)):
            return _write_other, cls.__hash__ is None
        is_value = base in _VALUES and not cls.__dictoffset__
        if inner and is_value and not self.is_exact and cls.__eq__ is base.__eq__:
            return inner, False  # A NamedTuple equals the plain tuple.
        is_frozen_by_hand = cls.__hash__ not in (None, object.__hash__) and not is_assignable(cls)
        return self._object_writer(cls, inner, is_value or is_frozen_by_hand or _is_value_record(cls)), False

    def _enum_writer(self, cls: Any) -> _Writer:
        name = self.name_of(cls)
        if issubclass(cls, enum.Flag):  # A combination of flags need not have a name.
            return lambda _, flags: ("enum", name, flags._value_)
        nodes = {id(member): ("enum", name, member._name_) for member in cls}
        return lambda reading, member: nodes.get(id(member)) or reading.pin(member)

    def _object_writer(self, cls: type, inner: _Writer | None, is_value: bool) -> _Writer:
        name, left_out = self.name_of(cls), memo_names(cls)
        if not self.is_exact:
            left_out |= uncompared_fields(cls) | {
                each for owner, each in self._left_out if owner == full_name(cls)
            }
        has_memos = bool(cached_properties(cls))
        by_identity = cls.__eq__ is object.__eq__  # type: ignore[comparison-overlap]

        def write(reading: _Reading, value: Any) -> Any:
            unread = left_out - overridden_memos(value) if has_memos and reading.checks_memos else left_out
            return "object", name, reading.attributes(value, unread), inner and inner(reading, value)

        def write_once(reading: _Reading, value: Any) -> Any:
            if by_identity and (reading.is_hashed or reading.doubt or weakref.getweakrefcount(value)):
                return reading.pin_and_read(value, write)
            if reading.is_hashed:
                return write(reading, value)
            node = reading.mutable(value, write)
            return reading.pin(value) if by_identity and node[0] == "object" and not node[2] else node

        return write if is_value else write_once
