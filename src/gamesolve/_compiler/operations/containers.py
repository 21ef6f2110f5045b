"""Constant sets, dicts, deques and bytes, as the prelude's stand-ins for them."""

import collections
import types
from typing import Any

from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.prelude.byte_strings import Bytes
from gamesolve._compiler.prelude.deques import Deque
from gamesolve._compiler.prelude.dicts import Counter, DefaultDict, Dict
from gamesolve._compiler.prelude.probing import constant_index
from gamesolve._compiler.prelude.sets import FrozenSet, Set
from gamesolve._compiler.types.pacing import paced
from gamesolve._compiler.types.shapes import StandIn, Value, known, record


class _Proxy(Dict):
    imitates = types.MappingProxyType


STAND_IN_CLASSES: dict[type, type[StandIn]] = {
    cls.imitates: cls for cls in (FrozenSet, Set, Dict, DefaultDict, Counter, Deque, Bytes, _Proxy)
}


class Lifter:
    """Converts each constant set, dict or deque to one stand-in, whose lists are then constants too."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[StandIn, object]] = {}

    def __call__(self, value: Any) -> StandIn | None:
        cls = STAND_IN_CLASSES.get(type(value))
        if cls is None or (cls is Deque and value.maxlen is not None):
            return None
        if id(value) not in self._made:
            keys = list(paced(value))
            fields: list[Any] = [keys]
            if issubclass(cls, Dict):
                fields.append(list(paced(value.values())))
            if cls not in (Deque, Bytes):
                fields.append(constant_index(keys))
            if isinstance(value, collections.defaultdict):
                fields.append(value.default_factory)
            self._made[id(value)] = cls(*fields), value
        return self._made[id(value)][0]


def lifted(b: Context, value: Value) -> Value:
    """The value's stand-in if it is a constant that has one, and otherwise the value."""
    stand_in = b.lift(value.constant) if value.is_known else None
    return value if stand_in is None else record(type(stand_in), map(known, vars(stand_in).values()))
