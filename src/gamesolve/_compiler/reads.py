"""Everything that a translation read from Python's objects, so that its code is used only while that holds.

A read is a call on constants, such as `getattr(game, "width")`, with its result as it was. Replaying the
reads from another root, such as an equal game, pairs each object with its counterpart there.
"""

import collections
import enum
import functools
import operator
import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import attrs

from gamesolve._compiler.pool import is_array
from gamesolve._core.guards import Guards
from gamesolve._core.records import is_frozen
from gamesolve._identity.anatomy import is_special
from gamesolve._identity.naming import is_library_class
from gamesolve._packing.records import field_names, take_apart

_ATOMS = frozenset((int, bool, str, bytes, float, range, type(None)))
_MUTABLE = (list, set, dict, collections.deque, collections.Counter, collections.defaultdict)
_DICTS = (dict, collections.Counter, collections.defaultdict, types.MappingProxyType)
VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_MOST_BY_IDENTITY = 10_000
_HEAP_TYPE = 1 << 9
# Python adds these to a class when it is first pickled or inspected.
_BOOKKEEPING = frozenset(("__slotnames__", "__annotations__", "__annotations_cache__", "__annotate_func__"))


@attrs.frozen
class Raised:
    """The result of a call that raised an exception."""

    cls: type


def members_of(cls: type) -> tuple[str | int, ...]:
    """A read that tells when a class has been patched. The read's observation keeps the members alive."""
    members = {name: id(member) for name, member in vars(cls).items() if name not in _BOOKKEEPING}
    return *members, *members.values()  # A flat tuple is quick to compare.


def _parts(value: Any) -> Sequence[Any] | None:
    """What the compiler may look at without another read. `None` for an object that only reads look into."""
    kind = type(value)
    if kind in (tuple, frozenset, list, set, *VIEWS):
        return tuple(value)
    if kind is collections.deque:
        return *value, value.maxlen
    if kind in _DICTS:
        return *value, *value.values(), getattr(value, "default_factory", None)
    if kind is types.MethodType:
        return value.__func__, value.__self__
    if kind is types.BuiltinMethodType:
        return value.__qualname__, value.__self__
    if kind is slice:
        return value.start, value.stop, value.step
    if kind is super:
        return value.__thisclass__, value.__self__
    if is_array(kind):
        return value.dtype.str, str(value.shape), value.tobytes()
    return (value.cls,) if kind is Raised else take_apart(value)


def is_library_value(value: Any) -> bool:
    """Whether it is a value that `==` tells all about, such as a `Fraction` or `int | None`."""
    cls: Any = type(value)
    return cls.__eq__ is not object.__eq__ and cls.__hash__ is not None and is_library_class(cls)


class Observation:
    """A value as it was. `is_plain` if it holds only numbers and strings, in built-in containers."""

    __slots__ = ("_is_library_value", "inner", "is_plain", "parts", "value")

    def __init__(self, value: Any, seen: dict[int, "Observation"]) -> None:
        self.value, self.is_plain = value, False
        seen[id(value)] = self
        self.parts = _parts(value)
        self._is_library_value = self.parts is None and is_library_value(value)
        self.inner: dict[int, Observation] = {}
        """An observation of each part that is no atom, by its index."""
        if self.parts is not None and not _ATOMS.issuperset(map(type, self.parts)):
            for index, part in enumerate(self.parts):
                if type(part) not in _ATOMS:
                    self.inner[index] = seen.get(id(part)) or Observation(part, seen)
        is_container = type(value) in (tuple, frozenset, list, set, dict, slice)
        self.is_plain = type(value) in _ATOMS or (
            is_container and all(s.is_plain for s in self.inner.values())
        )

    def matches(self, other: Any, counterparts: dict[int, Any]) -> bool:
        """Whether `other` can take the value's place. It notes the counterpart of each object inside."""
        value = self.value
        if type(other) is not type(value):
            return False
        if type(value) in _ATOMS:
            return other is value or bool(other == value)
        if id(value) in counterparts and counterparts[id(value)] is other:
            return True
        if self.parts is None:
            if self._is_library_value:
                return bool(other == value)
            is_allowed = other is value or _may_stand_for(other, value)
            return is_allowed and counterparts.setdefault(id(value), other) is other
        counterparts[id(value)] = other
        if other is value and type(value) is tuple and not self.inner:
            return True
        parts = _parts(other)
        if parts is None or len(parts) != len(self.parts):
            return False
        if not self.inner:
            kinds = map(type, parts[: _MOST_BY_IDENTITY if other is value else None])
            return parts == self.parts and all(map(operator.is_, kinds, map(type, self.parts)))
        return all(
            self.inner[index].matches(new, counterparts)
            if index in self.inner
            else type(new) is type(old) and new == old
            for index, (new, old) in enumerate(zip(parts, self.parts, strict=True))
        )


def _may_stand_for(other: Any, value: Any) -> bool:
    """Whether the code depends on the value only through reads, which are then made of the other."""
    if type(value) is types.FunctionType:
        return other.__globals__ is value.__globals__
    is_instance = type(value).__flags__ & _HEAP_TYPE and not isinstance(value, type | enum.Enum)
    return is_instance or type(value) is types.CellType


@attrs.define(eq=False)
class Read:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any = None
    observation: Observation | None = None
    """`None` for a setting, whose result is handed to the code as data and so may differ."""
    place: str = ""

    def bound(self, counterparts: dict[int, Any]) -> "functools.partial[Any]":
        function, *arguments = (counterparts.get(id(each), each) for each in (self.function, *self.arguments))
        keywords = {name: counterparts.get(id(each), each) for name, each in self.keywords.items()}
        return functools.partial(function, *arguments, **keywords)


def outcome(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except Exception as error:
        return Raised(type(error))


class Reads:
    """`others` are roots like this one. A read whose result differs for one of them may become a setting."""

    def __init__(self, root: object, others: Iterable[object] = ()) -> None:
        self.root = root
        self._reads: list[Read] = []
        self._seen: dict[int, Observation] = {}
        self._others = [{id(root): other} for other in others]
        self._members: list[object] = []
        self._shared: _Replay | None = None
        """The last replay of the reads that all roots have in common."""

    def is_plain(self, value: Any) -> bool:
        return type(value) in _ATOMS or self._observe(value).is_plain

    def _observe(self, value: Any) -> Observation:
        return self._seen.get(id(value)) or Observation(value, self._seen)

    def add(self, read: Read) -> list[Any]:
        """List a read that has been made, and give the results for other roots that differ from its own."""
        read.observation = self._observe(read.result)
        self._reads.append(read)
        if read.function is members_of:
            self._members += vars(read.arguments[0]).values()
        results = [(outcome(read.bound(counterparts)), counterparts) for counterparts in self._others]
        return [
            result for result, counterparts in results if not read.observation.matches(result, counterparts)
        ]

    def unsteady(self) -> Read | None:
        """One that gives another result when the reads are made in another order, if there is one."""
        for read in self._reads[::-1] * 2:
            if read.observation is not None and not read.observation.matches(outcome(read.bound({})), {}):
                return read
        return None

    def replay(self, root: object) -> tuple[Guards, dict[Read, Any]] | None:
        """If the reads hold from this root: guards that tell when they may no longer, and the settings."""
        rooted, common = self._by_origin
        shared = self._shared
        if shared is None or not shared.guards.hold():
            shared = self._shared = _replay(common, {})
        if shared is None or shared.counterparts.get(id(self.root), root) is not root:
            return None
        own = _replay(rooted, shared.counterparts | {id(self.root): root})
        if own is None:
            return None
        own.guards.add_read(shared.guards.hold, True)
        return own.guards, own.settings

    @functools.cached_property
    def _by_origin(self) -> tuple[list[Read], list[Read]]:
        """The reads of what the root leads to, and those that all roots have in common, such as globals."""
        reached, rooted, common = {id(self.root)}, [], []
        for read in self._reads:
            operands = read.function, *read.arguments, *read.keywords.values()
            if read.observation is not None and reached.isdisjoint(map(id, operands)):
                common.append(read)
                continue
            rooted.append(read)
            waiting = [] if read.observation is None else [read.observation]
            while waiting:
                each = waiting.pop()
                is_unique = type(each.value) in _ATOMS or isinstance(each.value, type | enum.Enum)
                if not is_unique and id(each.value) not in reached:
                    reached.add(id(each.value))
                    waiting += each.inner.values()
        return rooted, common


class _Replay(NamedTuple):
    guards: Guards
    settings: dict[Read, Any]
    counterparts: dict[int, Any]


def _replay(reads: list[Read], counterparts: dict[int, Any]) -> _Replay | None:
    guards, settings = Guards(), {}
    guarded: set[int] = set()
    for read in reads:
        call, observation = read.bound(counterparts), read.observation
        result = outcome(call)
        if observation is None:
            settings[read] = result
        elif not observation.matches(result, counterparts):
            return None
        if call.func is members_of:
            guards.add_members(call.args[0], lambda name, _: not is_special(name))
        elif type(result) is types.MethodType and call.func is getattr:
            guards.add_equal_read(call, result)  # Equal methods have one owner and one function.
        else:
            if observation is None or result is not read.result:
                observation = Observation(result, {})
            _guard(guards, call, observation, guarded)
    return _Replay(guards, settings, counterparts)


def _guard(guards: Guards, call: Callable[[], Any], result: Observation, guarded: set[int]) -> None:
    if outcome(call) is result.value:
        guards.add_read(call, result.value)
        _guard_contents(guards, result, guarded)
    else:
        guards.add_read(functools.partial(_gives_again, call, result), True)


def _gives_again(call: Callable[[], Any], result: Observation) -> bool:
    """Later reads look into the objects of the first result, so a new one must hold those very objects."""
    counterparts: dict[int, Any] = {}
    if not result.matches(outcome(call), counterparts):
        return False
    return all(id(other) == old or _parts(other) is not None for old, other in counterparts.items())


def _guard_contents(guards: Guards, observation: Observation, guarded: set[int]) -> None:
    value = observation.value
    if observation.parts is None or id(value) in guarded:
        return
    guarded.add(id(value))
    if type(value) in (*_MUTABLE, types.MappingProxyType):
        guards.add_contents(value)
        if len(value) <= _MOST_BY_IDENTITY:  # Equality alone would take 1 for True.
            for items in (value, value.values()) if type(value) in _DICTS else (value,):
                guards.add_items(items)
    elif is_array(type(value)):
        guards.add_read(lambda: _parts(value) == observation.parts, True)
    elif (names := field_names(type(value))) and not is_frozen(type(value)):
        for name in names:
            guards.add_read(functools.partial(getattr, value, name), getattr(value, name))
    for inner in observation.inner.values():
        _guard_contents(guards, inner, guarded)
