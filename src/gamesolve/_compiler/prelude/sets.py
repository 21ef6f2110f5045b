"""Sets and frozensets. Their order is arbitrary, and loops over them are held to that."""

from typing import Any, ClassVar

from gamesolve._compiler.interpreter.context import any_order
from gamesolve._compiler.operations import bitmasks
from gamesolve._compiler.operations.bitmasks import (
    are_alike,
    can_encode,
    can_encode_all,
    combined,
    is_empty,
    singleton,
)
from gamesolve._compiler.operations.hashing import hashable
from gamesolve._compiler.operations.iteration import members_of
from gamesolve._compiler.operations.lists import integers, order_matters, push, set_length
from gamesolve._compiler.operations.sequences import at, view
from gamesolve._compiler.prelude.probing import find, index_for, index_last, reindex, remove_by_swap
from gamesolve._compiler.prelude.support import refuse
from gamesolve._compiler.types.shapes import StandIn

_SETS = set, frozenset
_ABSENT = object()  # An argument may be an iterator, and a tuple that holds one can be looked at only once.

# From 3.12, `issubset` stops reading an iterator once it has met every member.
_SUBSET_STOPS_EARLY = {0}.issubset(_probe := iter((0, 1))) and bool(list(_probe))


def new_set(items: Any = (), /) -> Any:
    if isinstance(items, _SETS):
        keys = list(items.listed())  # type: ignore[union-attr]
        return Set(keys, index_for(keys))
    made = Set([], integers())
    _add_all(made, items)
    return made


def new_frozenset(items: Any = (), /) -> Any:
    if isinstance(items, frozenset):
        return items
    made = new_set(items)
    return FrozenSet(view(made.members), view(made.slots))


@any_order
def _add_all(target: Any, items: Any) -> None:
    for item in items.listed() if isinstance(items, _SETS) else items:  # type: ignore[union-attr]
        target.add(item)


def _as_set(items: Any) -> Any:
    return items if isinstance(items, _SETS) else new_set(items)


def _operand(other: Any) -> Any:
    if not isinstance(other, _SETS):
        refuse("an operator between a set and something else; make that a set")
    return other


def _those(keys: list[Any], source: Any, other: Any, wanted: bool) -> list[Any]:
    """Add the members of `source` that are in `other`, or those that are not."""
    for key in source.listed():
        if (key in other) == wanted:
            push(keys, key)
    return keys


@any_order
def _common(source: Any, items: Any) -> Any:
    """Collect the items that are in `source`.

    Like Python, it reads no further once it has found all the members.
    """
    common = new_set()
    for item in items:
        if item in source:
            common.add(item)
            if len(common) >= len(source):
                break
    return common


def _is_within(inner: Any, outer: Any) -> bool:
    if are_alike(inner, outer):
        return is_empty(combined(inner, "-", outer))  # type: ignore[no-any-return]
    if len(inner) > len(outer):
        return False
    for key in inner.listed():  # noqa: SIM110
        if key not in outer:
            return False
    return True


class FrozenSet(StandIn):
    imitates: ClassVar[Any] = frozenset
    __match_args__ = "members", "slots"
    members: Any
    slots: Any

    def of(self, keys: list[Any]) -> Any:
        """Make a set of this class, from a list of distinct keys that nothing else refers to."""
        return FrozenSet(view(keys), view(index_for(keys)))

    def listed(self) -> Any:
        """Give the members, for a loop whose result does not depend on their order."""
        return bitmasks.listed(self)

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Any:
        return members_of(self.members)

    def __contains__(self, key: Any) -> bool:
        return find(self.members, self.slots, key) >= 0  # type: ignore[no-any-return]

    def copy(self) -> Any:
        return self.of(list(self.listed()))

    def __or__(self, other: Any) -> Any:
        return self.of(_those(list(self.listed()), _operand(other), self, False))

    def __and__(self, other: Any) -> Any:
        # Of two equal members, such as 1 and True, Python keeps that of the smaller set.
        keys: list[Any] = []
        if len(_operand(other)) > len(self):
            _those(keys, self, other, True)
        else:
            _those(keys, other, self, True)
        return self.of(keys)

    def __sub__(self, other: Any) -> Any:
        return self.of(_those([], self, _operand(other), False))

    def __xor__(self, other: Any) -> Any:
        return self.of(_those(_those([], self, _operand(other), False), other, self, False))

    def __eq__(self, other: Any) -> bool:
        return len(self) == len(other) and _is_within(self, other)

    def __le__(self, other: Any) -> bool:
        return _is_within(self, _operand(other))

    def __lt__(self, other: Any) -> bool:
        return len(self) < len(_operand(other)) and _is_within(self, other)

    def __ge__(self, other: Any) -> bool:
        return _is_within(_operand(other), self)

    def __gt__(self, other: Any) -> bool:
        return len(self) > len(_operand(other)) and _is_within(other, self)

    def union(self, *others: Any) -> Any:
        made = new_set(self)
        made.update(*others)
        return self.of(made.members)

    def intersection(self, first: Any = _ABSENT, second: Any = _ABSENT, /, *others: Any) -> Any:
        if first is _ABSENT:
            return self.copy()
        common = self & first if isinstance(first, _SETS) else self.of(_common(self, first).members)
        return common if second is _ABSENT else common.intersection(second, *others)

    def difference(self, first: Any = _ABSENT, second: Any = _ABSENT, /, *others: Any) -> Any:
        if first is _ABSENT:
            return self.copy()
        if isinstance(first, _SETS):
            rest = self - first
        else:
            rest = new_set(self)
            rest.difference_update(first)
            rest = self.of(rest.members)
        return rest if second is _ABSENT else rest.difference(second, *others)

    def symmetric_difference(self, other: Any, /) -> Any:
        return self ^ _as_set(other)

    def issubset(self, other: Any, /) -> bool:
        if _SUBSET_STOPS_EARLY and not isinstance(other, _SETS):
            return len(_common(self, other)) == len(self)
        return _is_within(self, _as_set(other))

    def issuperset(self, other: Any, /) -> bool:
        for key in other:  # noqa: SIM110
            if key not in self:
                return False
        return True

    def isdisjoint(self, other: Any, /) -> bool:
        for key in other:  # noqa: SIM110
            if key in self:
                return False
        return True


def _as_bits(like: Any, other: Any) -> tuple[Any, bool]:
    """Make a bitmask of those members of a set that are in range, and tell whether they all are."""
    if are_alike(like, other):
        return other, True
    made, is_whole = combined(like, "^", like), True
    for key in other.listed():
        bit = singleton(like, key)
        made, is_whole = combined(made, "|", bit), is_whole & (not is_empty(bit))
    return made, is_whole


class BitSet(bitmasks.Bitmask, FrozenSet):
    """A frozenset that is a bitmask. A result that does not fit the mask is an ordinary `FrozenSet`."""

    def __len__(self) -> Any:
        return bitmasks.count(self)

    def __iter__(self) -> Any:
        return bitmasks.bits_of(self, len(self) > 1)

    def __contains__(self, key: Any) -> bool:
        if can_encode(self, key):
            return not is_empty(combined(self, "&", singleton(self, key)))
        hashable(key)
        return key in self.listed()

    def copy(self) -> Any:
        return self

    def __or__(self, other: Any) -> Any:
        if can_encode_all(self, _operand(other)):
            bits, is_whole = _as_bits(self, other)
            if is_whole:
                return combined(self, "|", bits)
        return FrozenSet.__or__(self, other)

    def __xor__(self, other: Any) -> Any:
        if can_encode_all(self, _operand(other)):
            bits, is_whole = _as_bits(self, other)
            if is_whole:
                return combined(self, "^", bits)
        return FrozenSet.__xor__(self, other)

    def __and__(self, other: Any) -> Any:
        if can_encode_all(self, _operand(other)):
            return combined(self, "&", _as_bits(self, other)[0])
        return FrozenSet.__and__(self, other)

    def __sub__(self, other: Any) -> Any:
        if can_encode_all(self, _operand(other)):
            return combined(self, "-", _as_bits(self, other)[0])
        return FrozenSet.__sub__(self, other)


class Set(FrozenSet):
    imitates = set

    def of(self, keys: list[Any]) -> Any:
        return Set(keys, index_for(keys))

    def add(self, key: Any, /) -> None:
        if key not in self:
            push(self.members, key)
            index_last(self.members, self.slots)

    def discard(self, key: Any, /) -> None:
        place = find(self.members, self.slots, key)
        if place >= 0:
            remove_by_swap(self.members, self.slots, place)

    def remove(self, key: Any, /) -> None:
        place = find(self.members, self.slots, key)
        if place < 0:
            raise KeyError
        remove_by_swap(self.members, self.slots, place)

    def pop(self) -> Any:
        if not self.members:
            raise KeyError
        if len(self.members) > 1:
            order_matters()
        key = at(self.members, 0)
        self.clear()
        return key

    def clear(self) -> None:
        set_length(self.members, 0)
        reindex(self.members, self.slots)

    def become(self, other: Any) -> Any:
        """Replace this set's members with those of another set."""
        set_length(self.members, 0)
        for key in other.listed():
            push(self.members, key)
        reindex(self.members, self.slots)
        return self

    def update(self, first: Any = _ABSENT, /, *others: Any) -> None:
        if first is not _ABSENT:
            _add_all(self, first)
            self.update(*others)

    def difference_update(self, first: Any = _ABSENT, /, *others: Any) -> None:
        if first is _ABSENT:
            return
        if isinstance(first, _SETS):
            self.__isub__(first)
        else:
            for item in first:
                self.discard(item)
        self.difference_update(*others)

    def intersection_update(self, *others: Any) -> None:
        self.become(self.intersection(*others))

    def symmetric_difference_update(self, other: Any, /) -> None:
        self.become(self.symmetric_difference(other))

    def __ior__(self, other: Any) -> Any:
        _add_all(self, _operand(other))
        return self

    def __iand__(self, other: Any) -> Any:
        return self.become(self & other)

    def __isub__(self, other: Any) -> Any:
        if len(_operand(other)) >= len(self):
            return self.become(self - other)
        for key in other.listed():
            self.discard(key)
        return self

    def __ixor__(self, other: Any) -> Any:
        return self.become(self ^ other)
