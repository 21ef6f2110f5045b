"""A record of all that can change in a state, to say what has changed and to put it back."""

import array
import collections
import math
import operator
import sys
import types
from collections.abc import Container, Iterable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple

from gamesolve._core.interrupts import interrupts_deferred
from gamesolve._core.objects import is_users_data, per_class, slots_in, stored_attributes
from gamesolve._core.text import brief

ABSENT: Any = object()
"""This marker stands for an item or an attribute that is not there."""

_ATOMS = frozenset((int, bool, float, str, bytes, type(None)))
_SEQUENCES = (list, collections.deque)
_MOST_OUTSIDE, _LONGEST_OUTSIDE = 100, 500

Path = tuple[Any, ...]
"""The way from a state to a part: empty, or the holder's path, the holder, an index, and whether that is the
name of an attribute.
"""
_Queue = collections.deque[tuple[Any, Path]]


class Edit(NamedTuple):
    """A difference between a part as it was and as it is."""

    part: Any
    path: Path
    """The path of the item or attribute that differs, or else of the part."""
    old: Any = ABSENT
    new: Any = ABSENT
    is_only_order: bool = False


class Backup:
    """Shallow copies of the `most` mutable parts that are nearest to a state.

    Of the parts whose `id` is in `outside`, which may be large tables, it takes only a few.
    """

    def __init__(self, state: Any, outside: Container[int] = (), most: int = 100_000) -> None:
        self._saved: list[tuple[Any, Path, bool, Any]] = []
        """Each part, its path, whether the copy is of its attributes or of its items, and the copy."""
        self._outside, self._seen = outside, set[int]()
        left = self._save(collections.deque([(state, ())]), outside, most, math.inf)
        self._save(left, (), len(self._seen) + _MOST_OUTSIDE, _LONGEST_OUTSIDE)

    def _save(self, waiting: _Queue, outside: Container[int], most: int, longest: float) -> _Queue:
        """Save parts breadth first, and give back those that are outside."""
        seen, left = self._seen, _Queue()
        while waiting and len(seen) < most:
            part, path = waiting.popleft()
            if id(part) in outside:
                left.append((part, path))
            elif id(part) not in seen:
                seen.add(id(part))
                for is_attribute in _sides_of(type(part)):
                    if is_attribute or _size(part) <= longest:
                        held = stored_attributes(part) if is_attribute else _items(part)
                        if type(held) is not tuple:
                            self._saved.append((part, path, is_attribute, held))
                        waiting += [(item, (path, part, at, is_attribute)) for at, item in _inner(held)]
        return left

    def holds(self, part: object) -> bool:
        return any(saved[0] is part for saved in self._saved)

    def dicts(self) -> list[tuple[dict[Any, Any], Path]]:
        """The dicts that have an order to speak of, and whose `==` ignores it."""
        return [
            (part, path)
            for part, path, is_attribute, held in self._saved
            if type(held) is dict and not is_attribute and len(held) > 1
            if not isinstance(part, collections.OrderedDict) and id(part) not in self._outside
        ]

    def edits(self) -> Iterator[Edit]:
        for part, path, is_attribute, old, new in self._changed():
            if type(old) is list and len(old) == len(new):
                old, new = dict(enumerate(old)), dict(enumerate(new))
            if type(old) is not dict:
                yield Edit(part, path)
                continue
            places = [at for at in old | new if not _is_same(old.get(at, ABSENT), new.get(at, ABSENT))]
            for at in places:
                yield Edit(part, (path, part, at, is_attribute), old.get(at, ABSENT), new.get(at, ABSENT))
            if not places and list(old) != list(new) and not is_attribute:
                yield Edit(part, path, is_only_order=True)

    def restore(self, only: Container[int] | None = None) -> None:
        """Make every part as it was, or `only` those with these ids."""
        changed = [each for each in self._changed() if only is None or id(each[0]) in only]
        if changed:
            with interrupts_deferred():
                for part, _, is_attribute, old, _ in changed:
                    (put_attributes if is_attribute else put_items)(part, old)

    def _changed(self) -> Iterator[tuple[Any, Path, bool, Any, Any]]:
        for part, path, is_attribute, old in self._saved:
            new: Any = stored_attributes(part) if is_attribute else _items(part)
            if type(old) is dict:
                is_same = _are_same(old, new) and _are_same(old.values(), new.values())
            elif type(old) is list:
                is_same = _are_same(old, new)
            else:
                is_same = old == new if type(old) is set else old.tobytes() == new.tobytes()
            if not is_same:
                yield part, path, is_attribute, old, new


def below_cycles(state: Any, most: int) -> dict[int, Any]:
    """The parts of a state, by `id`, that lie on a cycle of references or that one leads to."""
    parts, inner, holders, waiting = {id(state): state}, {}, collections.Counter[int](), [state]
    while waiting and len(parts) < most:
        part = waiting.pop()
        sides = (stored_attributes(part) if side else _items(part) for side in _sides_of(type(part)))
        items = inner[id(part)] = {id(item): item for held in sides for _, item in _inner(held)}
        holders.update(items.keys())
        waiting += [item for address, item in items.items() if address not in parts]
        parts.update(items)
    free = [] if holders[id(state)] else [id(state)]
    while free:  # Take away each part that nothing holds any longer.
        del parts[address := free.pop()]
        holders.subtract(inner.get(address, {}).keys())
        free += [each for each in inner.get(address, ()) if not holders[each]]
    return parts


def _inner(held: Any) -> Iterable[tuple[Any, Any]]:
    """What `_items` or `stored_attributes` gave, less the atoms, each after its index. A member has none."""
    if type(held) is dict:
        members = () if _ATOMS.issuperset(map(type, held)) else held
        pairs = chain(held.items(), zip(repeat(ABSENT), members))
    elif type(held) not in (list, tuple, set) or _ATOMS.issuperset(map(type, held)):
        return ()
    else:
        pairs = chain(zip(repeat(ABSENT), held) if type(held) is set else enumerate(held))
    return [pair for pair in pairs if type(pair[1]) not in _ATOMS and not _is_row_of_atoms(pair[1])]


def _is_row_of_atoms(value: Any) -> bool:
    return type(value) is tuple and _ATOMS.issuperset(map(type, value))


def _size(container: Any) -> int:
    base = _base_of(container)
    return int(container.size if base is None else base.__len__(container))


def text_of(path: Path) -> str:
    """A path as the expression that leads there from `state`."""
    steps = []
    while path:
        path, _, at, is_attribute = path
        steps.append("{...}" if at is ABSENT else f".{at}" if is_attribute else f"[{brief(at)}]")
    return "state" + "".join(reversed(steps))


def _are_same(old: Any, new: Any) -> bool:
    return len(old) == len(new) and all(map(operator.is_, old, new))


def _is_same(old: Any, new: Any) -> bool:
    return old is new or (type(old) is type(new) and type(old) in _ATOMS and old == new)


@per_class
def _sides_of(cls: type) -> tuple[bool, ...]:
    """`False` if a class's instances have items, and `True` if they have attributes."""
    numpy_array = getattr(sys.modules.get("numpy"), "ndarray", ())
    has_items = issubclass(
        cls, (tuple, frozenset, dict, set, bytearray, array.array, numpy_array, *_SEQUENCES)
    )
    holders = types.SimpleNamespace, collections.UserList, collections.UserDict, collections.ChainMap
    return (False,) * has_items + (True,) * (is_users_data(cls) or cls in holders)


def _base_of(part: Any) -> Any:
    """The built-in class of a container, whose methods run none of the user's code."""
    bases = collections.OrderedDict, dict, set, tuple, frozenset, bytearray, array.array, *_SEQUENCES
    return type(part) if type(part) in bases else next((b for b in bases if isinstance(part, b)), None)


def _items(part: Any) -> Any:
    """A container's items in a plain dict, set, list or tuple, or else in an array."""
    base = _base_of(part)
    if base is None:
        return part.copy()
    if issubclass(base, dict):
        return dict(base.items(part))
    return (tuple if base is frozenset else base if base in (set, tuple) else list)(base.__iter__(part))


def put_items(part: Any, items: Iterable[Any]) -> None:
    """Give a container these items in place of its own."""
    base = _base_of(part)
    if base is None:
        part[...] = items
    elif base is array.array:
        part[:] = array.array(part.typecode, items)
    else:
        base.clear(part)
        (base.update if issubclass(base, dict | set) else base.extend)(part, items)


def put_attributes(instance: Any, attributes: dict[str, Any]) -> None:
    """Give an object these attributes in place of its own. None of the user's code is run."""
    present, slots = stored_attributes(instance), dict(slots_in(type(instance)))
    for name, slot in slots.items():
        if name in attributes:
            slot.__set__(instance, attributes[name])
        elif name in present:
            slot.__delete__(instance)
    if type(instance).__dictoffset__:
        own = object.__getattribute__(instance, "__dict__")
        put_items(own, {name: value for name, value in attributes.items() if name not in slots})
