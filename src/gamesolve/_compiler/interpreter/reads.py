"""Everything that a translation read from Python's objects, so that its code is used only while that holds.

A read is a call on constants, such as `getattr(game, "width")`, with its result as it was. Replaying the
reads from another root, such as an equal game, pairs each object with its counterpart there.
"""

import enum
import functools
import types
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import attrs

from gamesolve._compiler.interpreter.observations import SCALARS, Observation, guard_read, outcome
from gamesolve._core.guards import Guards
from gamesolve._identity.anatomy import is_special

# Python adds these to a class when it is first pickled or inspected.
_BOOKKEEPING = frozenset(("__slotnames__", "__annotations__", "__annotations_cache__", "__annotate_func__"))


def member_ids(cls: type) -> tuple[str | int, ...]:
    """List the names and ids of a class's members, which change when it is patched.

    The caller keeps the members alive.
    """
    members = {name: id(member) for name, member in vars(cls).items() if name not in _BOOKKEEPING}
    return *members, *members.values()  # A flat tuple is quick to compare.


@attrs.define(eq=False)
class Read:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    result: Any = None
    observation: Observation | None = None
    """The snapshot of the result, or `None` for a setting, which the code gets as data and so may differ."""
    place: str = ""

    def bound(self, counterparts: dict[int, Any]) -> "functools.partial[Any]":
        function, *arguments = (counterparts.get(id(each), each) for each in (self.function, *self.arguments))
        keywords = {name: counterparts.get(id(each), each) for name, each in self.keywords.items()}
        return functools.partial(function, *arguments, **keywords)


class Reads:
    """The reads that one translation made from its `root`.

    `others` are roots like it, and a read whose result differs for one of them may become a setting.
    """

    def __init__(self, root: object, others: Iterable[object] = ()) -> None:
        self.root = root
        self._reads: list[Read] = []
        self._seen: dict[int, Observation] = {}
        self._others = [{id(root): other} for other in others]
        self._members: list[object] = []
        self._shared: _Replay | None = None
        """The last replay of the reads that all roots have in common."""

    def is_plain(self, value: Any) -> bool:
        return type(value) in SCALARS or self._observe(value).is_plain

    def _observe(self, value: Any) -> Observation:
        return self._seen.get(id(value)) or Observation(value, self._seen)

    def add(self, read: Read) -> list[Any]:
        """List a read that has been made, and give the results for other roots that differ from its own."""
        read.observation = self._observe(read.result)
        self._reads.append(read)
        if read.function is member_ids:
            self._members += vars(read.arguments[0]).values()
        results = [(outcome(read.bound(counterparts)), counterparts) for counterparts in self._others]
        return [
            result for result, counterparts in results if not read.observation.matches(result, counterparts)
        ]

    def unstable(self) -> Read | None:
        """Find a read that gives another result when the reads are made in another order, if there is one."""
        for read in self._reads[::-1] * 2:
            if read.observation is not None and not read.observation.matches(outcome(read.bound({})), {}):
                return read
        return None

    def replay(self, root: object) -> "_Replay | None":
        """Repeat the reads from another root.

        If they hold, give guards that tell when they may no longer, the settings, and the objects met.
        """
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
        return own

    @functools.cached_property
    def _by_origin(self) -> tuple[list[Read], list[Read]]:
        """Split the reads into those of what the root leads to, and those that all roots share, such as
        globals.
        """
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
                is_unique = type(each.value) in SCALARS or isinstance(each.value, type | enum.Enum)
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
        if call.func is member_ids:
            guards.add_members(call.args[0], lambda name, _: not is_special(name))
        elif type(result) is types.MethodType and call.func is getattr:
            guards.add_equal_read(call, result)  # Equal methods have one owner and one function.
        else:
            if observation is None or result is not read.result:
                observation = Observation(result, {})
            guard_read(guards, call, observation, guarded)
    return _Replay(guards, settings, counterparts)
