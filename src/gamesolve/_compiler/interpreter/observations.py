"""A Python value as it was when it was read, and whether another value can take its place."""

import collections
import enum
import functools
import numbers
import operator
import types
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from gamesolve._compiler.backend.pool import is_array
from gamesolve._compiler.types.pacing import paced
from gamesolve._core.guards import Guards
from gamesolve._core.naming import is_library_class
from gamesolve._core.records import is_frozen
from gamesolve._identity.anatomy import VIEWS
from gamesolve._packing.records import field_names, take_apart

SCALARS = frozenset((int, bool, str, bytes, float, range, type(None)))
_MUTABLE = (list, set, dict, collections.deque, collections.Counter, collections.defaultdict)
_DICTS = (dict, collections.Counter, collections.defaultdict, types.MappingProxyType)
_IMMUTABLE = SCALARS | {tuple, frozenset}
_HEAP_TYPE = 1 << 9


@attrs.frozen
class Raised:
    """The result of a call that raised an exception."""

    cls: type


def outcome(call: Callable[[], Any]) -> Any:
    try:
        return call()
    except Exception as error:
        return Raised(type(error))


def _parts(value: Any) -> Sequence[Any] | None:
    """List the parts of a value that the compiler may use without another read.

    It is `None` for an object that only reads look into.
    """
    kind = type(value)
    if kind in (tuple, frozenset, list, set, *VIEWS):
        return value if kind is tuple else tuple(paced(value))
    if kind is collections.deque:
        return *value, value.maxlen
    if kind in _DICTS:
        return *paced(value), *paced(value.values()), getattr(value, "default_factory", None)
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
    """Whether `==` tells all about the value, as for a `Fraction` or `int | None`."""
    cls: Any = type(value)
    return cls.__eq__ is not object.__eq__ and cls.__hash__ is not None and is_library_class(cls)


def _is_immutable(values: Sequence[Any]) -> bool:
    """Whether the values are all numbers and strings, or tuples and frozensets of such."""
    while not SCALARS.issuperset(kinds := set(map(type, paced(values)))):
        if not kinds <= _IMMUTABLE:
            return False
        values = [item for value in paced(values) if type(value) not in SCALARS for item in paced(value)]
    return True


def _are_same(first: Any, second: Any) -> bool:
    """Whether no program could tell two immutable values apart. `==` takes `True` for 1, and -0.0 for 0.0."""
    if first is second:
        return True
    kind = type(first)
    if kind is not type(second):
        return False
    if kind is tuple or kind is frozenset:
        return len(first) == len(second) and (
            all(map(operator.is_, paced(first), second)) or all(map(_are_same, paced(first), second))
        )
    return bool(first == second) and (
        not isinstance(first, numbers.Number | range) or kind is int or repr(first) == repr(second)
    )


class Observation:
    """A snapshot of a value. It `is_plain` if it holds only numbers and strings, in built-in containers."""

    __slots__ = ("_is_immutable", "_is_library_value", "inner", "is_plain", "parts", "value")

    def __init__(self, value: Any, seen: dict[int, "Observation"]) -> None:
        self.value, self.is_plain = value, False
        seen[id(value)] = self
        self.parts = _parts(value)
        self._is_library_value = self.parts is None and is_library_value(value)
        self.inner: dict[int, Observation] = {}
        """An observation of each part that is no scalar, by its index, unless all the parts are immutable."""
        if self.parts is not None and not _is_immutable(self.parts):
            for index, part in enumerate(paced(self.parts)):
                if type(part) not in SCALARS:
                    self.inner[index] = seen.get(id(part)) or Observation(part, seen)
        self._is_immutable = type(value) in _IMMUTABLE and not self.inner
        is_container = type(value) in (tuple, frozenset, list, set, dict, slice)
        self.is_plain = type(value) in SCALARS or (
            is_container and all(each.is_plain for each in paced(self.inner.values()))
        )

    def matches(self, other: Any, counterparts: dict[int, Any]) -> bool:
        """Whether `other` can take the value's place. It notes the counterpart of each object inside."""
        value = self.value
        if type(other) is not type(value):
            return False
        if type(value) in SCALARS:
            return _are_same(other, value)
        if id(value) in counterparts and counterparts[id(value)] is other:
            return True
        if self.parts is None:
            if self._is_library_value:
                return _are_same(other, value)
            is_allowed = other is value or _may_stand_for(other, value)
            return is_allowed and counterparts.setdefault(id(value), other) is other
        counterparts[id(value)] = other
        if self._is_immutable:
            return _are_same(other, value)
        parts = _parts(other)
        if parts is None or len(parts) != len(self.parts):
            return False
        if not self.inner:
            return _are_same(parts, self.parts)
        return all(
            self.inner[index].matches(new, counterparts) if index in self.inner else _are_same(new, old)
            for index, (new, old) in enumerate(zip(paced(parts), self.parts, strict=True))
        )


def _may_stand_for(other: Any, value: Any) -> bool:
    """Whether the code depends on the value only through reads, which are then made of the other."""
    if type(value) is types.FunctionType:
        return other.__globals__ is value.__globals__
    is_instance = type(value).__flags__ & _HEAP_TYPE and not isinstance(value, type | enum.Enum)
    return is_instance or type(value) is types.CellType


def guard_read(guards: Guards, call: Callable[[], Any], result: Observation, guarded: set[int]) -> None:
    """Have `guards` hold only while the call gives this result. `guarded` has the ids that they cover."""
    if outcome(call) is result.value:
        guards.add_read(call, result.value)
        _guard_contents(guards, result, guarded)
    else:
        guards.add_read(functools.partial(_gives_again, call, result), True)


def _gives_again(call: Callable[[], Any], result: Observation) -> bool:
    """Whether the call gives a matching result.

    Later reads look into the objects of the first result, so a new one must hold those very objects.
    """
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
    elif is_array(type(value)):
        guards.add_read(lambda: _parts(value) == observation.parts, True)
    elif (names := field_names(type(value))) and not is_frozen(type(value)):
        for name in names:
            guards.add_read(functools.partial(getattr, value, name), getattr(value, name))
    for inner in observation.inner.values():
        _guard_contents(guards, inner, guarded)
