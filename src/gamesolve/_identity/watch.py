"""Notices when a game's rules are changed between one query and the next.

What changes while a query runs is the rules' own doing, such as a memo or a counter, and leaves every proof
true. The watch learns those places, since the user may also call the rules between queries.
"""

import collections
import enum
import functools
import operator
import os
import threading
import weakref
from collections.abc import Iterator
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from gamesolve._core.guards import Guards
from gamesolve._core.meter import Meter
from gamesolve._identity.anatomy import ABSENT, ATOMS, cached_values, is_bookkeeping, is_enums_own
from gamesolve._identity.copies import bytes_of, copy_of
from gamesolve._identity.fingerprint import assigned_over_cached, is_same_code
from gamesolve._identity.naming import full_name, is_library_class
from gamesolve._identity.snapshot import (
    MEMO_ENTRIES,
    Budget,
    Contents,
    OverBudgetError,
    Snapshot,
)

# Rules that reach very much data are watched only once that costs less than proving everything again.
_FREE_ITEMS = 100_000
_ITEMS_PER_NODE = 200
_NODES_PER_RESTART = 20
_MAX_PIECES = 1000
_WHOLE = object()  # In place of a key: the order of a container, or the bytes of an array.


class _Change(NamedTuple):
    owner: Any
    key: Any
    old: Any
    new: Any


class Watch:
    """All who use one game object share its watch, so that none takes another's query for an edit."""

    def __init__(self, game: object) -> None:
        self.edits = 0
        """It goes up whenever the rules may have changed."""
        self.hidden_edits = 0
        """It goes up as well where the game's id may not show the change, as under a `version`."""
        self._game = game
        self._lock = threading.RLock()
        self._running: set[Meter] = set()
        self._nodes_unwatched = 0
        self._failed = Budget(0, 0)
        self._pieces: frozenset[Any] = frozenset()
        self._snapshot: Snapshot | None = None
        self._guards = Guards()
        self._owners: dict[int, object] = {}  # Holding them keeps the ids below from being reused.
        self._written: set[tuple[int, Any]] = set()
        self._first_sizes: dict[int, int] = {}
        self._variables: dict[int, set[Any]] = {}
        """For each owner, the keys whose values are the rules' own."""
        self._memos: dict[int, int] = {}
        """For each container that the rules add to, how many of its first entries are watched."""

    def look(self, pieces: frozenset[Any], *, at_any_cost: bool) -> None:
        """Bring the counts up to date. `pieces` is what `pieces_in` gives for the state at hand."""
        with self._lock:
            if self._snapshot is None:
                self.edits += 1
            elif not self._guards.hold():
                (self._learn if self._running else self._count_edits)(self._snapshot)
            elif pieces <= self._pieces:
                return
            self._admit(pieces)
            if at_any_cost or self._snapshot is not None:
                self._take(Budget())
            else:
                self._take_if_worth(0)

    def begin(self, meter: Meter, pieces: frozenset[Any], *, at_any_cost: bool) -> None:
        """`look`, and put all that changes from now until `end` down to the query with this meter."""
        with self._lock:
            self._running.discard(meter)  # Ctrl-C may have cut off its last `end`.
            self.look(pieces, at_any_cost=at_any_cost)
            self._running.add(meter)

    def end(self, meter: Meter) -> None:
        with self._lock:
            if meter not in self._running:
                return
            self._running.remove(meter)
            if self._snapshot is None:
                self._nodes_unwatched += meter.nodes + _NODES_PER_RESTART
                self._take_if_worth(meter.nodes)
            elif not self._guards.hold():
                self._learn(self._snapshot)
                self._take(Budget())

    def _take_if_worth(self, nodes: int) -> None:
        """Reading is paid for once, by all the proofs lost so far. Copies are compared at every query."""
        budget = Budget(
            *(max(_FREE_ITEMS, count * _ITEMS_PER_NODE) for count in (self._nodes_unwatched, nodes))
        )
        if budget.read >= 2 * self._failed.read or budget.copied >= 2 * self._failed.copied:
            try:
                self._take(budget)
            except OverBudgetError:
                self._failed = budget

    def _admit(self, pieces: frozenset[Any]) -> None:
        """A class that has been defined again may have values that equal the old one's."""
        new = pieces - self._pieces
        names = set(map(full_name, new))
        kept = {piece for piece in self._pieces if piece in pieces or full_name(piece) not in names}
        if len(kept) > _MAX_PIECES:
            kept = set()
        self.edits += len(kept) < len(self._pieces)
        self._pieces = pieces | kept

    def _count_edits(self, snapshot: Snapshot) -> None:
        edits = [change for change in self._changes(snapshot) if not _is_idle(change)]
        if not edits or _only_restate_classes(edits):
            return
        self.edits += 1
        self.hidden_edits += any(
            id(owner) in snapshot.results
            or (
                id(owner) not in snapshot.parameters
                and (snapshot.has_versions or (isinstance(owner, type) and is_library_class(owner)))
            )
            for owner, *_ in edits
        )

    def _learn(self, snapshot: Snapshot) -> None:
        """A place that the rules write only once may be a constant that they work out when first needed."""
        sizes = {id(contents.live): len(contents.copy) for contents in snapshot.contents}
        written = set()
        for owner, key, old, new in self._changes(snapshot):
            self._owners[id(owner)] = owner
            if old is ABSENT and id(owner) in sizes:
                size = self._first_sizes.setdefault(id(owner), sizes[id(owner)])
                if _is_memo_entry(owner, new) or (
                    not isinstance(owner, dict) and (id(owner), ABSENT) in self._written
                ):
                    self._memos[id(owner)] = max(size, MEMO_ENTRIES)
                written.add((id(owner), ABSENT))
            else:
                is_count = type(old) in (int, float) and type(new) in (int, float)
                if is_count or (id(owner), key) in self._written:
                    self._variables.setdefault(id(owner), set()).add(key)
                written.add((id(owner), key))
        self._written |= written

    def _changes(self, snapshot: Snapshot) -> list[_Change]:
        changes = []
        for owner, name, read, value in snapshot.bindings.values():
            try:
                now = read()
            except AttributeError:
                now = ABSENT
            if now is not value:
                changes.append(_Change(owner, name, value, now))
        for contents in snapshot.contents:
            changes += self._differences(contents)
        for buffer, data in snapshot.buffers:
            if (now := bytes_of(buffer)) != data:
                changes.append(_Change(buffer, _WHOLE, data, now))
        return [change for change in changes if change.key not in self._variables.get(id(change.owner), ())]

    def _differences(self, contents: Contents) -> Iterator[_Change]:
        owner, live = contents.owner, contents.live
        if _holds_same_objects(contents.copy, now := copy_of(live)):
            return
        before, after = _entries(live, contents.copy), _entries(live, now)
        if id(owner) in self._memos:
            before = dict(islice(before.items(), self._memos[id(owner)]))
            after = {key: after[key] for key in before if key in after}
        for key in before | after:
            old, new = before.get(key, ABSENT), after.get(key, ABSENT)
            if old is not new and (owner is live or not is_bookkeeping(owner, key, new)):
                yield _Change(owner, key, old, new)
        if owner is live and before.keys() == after.keys() and list(before) != list(after):
            yield _Change(owner, _WHOLE, list(before), list(after))

    def _take(self, budget: Budget) -> None:
        snapshot = Snapshot(self._game, self._pieces, self._memos, budget)
        guards = Guards()
        for owner, name, read, value in snapshot.bindings.values():
            if name not in self._variables.get(id(owner), ()):
                guards.add_read(read, value)
        for contents in snapshot.contents:
            self._guard(contents, guards)
        for buffer, data in snapshot.buffers:
            if id(buffer) not in self._variables:
                guards.add_read(functools.partial(_has_bytes, buffer, data), True)
        for table, size in snapshot.growing:
            guards.add_read(table.__len__, size)
        self._snapshot, self._guards = snapshot, guards

    def _guard(self, contents: Contents, guards: Guards) -> None:
        owner, live, copy, is_flat = contents
        if id(owner) in self._memos or id(owner) in self._variables:
            variables = self._variables.get(id(owner), ())
            entries = islice(_entries(live, copy).items(), self._memos.get(id(owner)))
            kept = {key: value for key, value in entries if key not in variables}
            size = None if id(owner) in self._memos else len(copy)
            guards.add_read(functools.partial(_keeps, live, kept, size), True)
        elif issubclass(type(owner), enum.Enum) and owner is not live:  # Most of its attributes are Python's.
            guards.add_read(live.__len__, len(copy))
            for name in filterfalse(is_enums_own, copy):
                guards.add_read(functools.partial(live.get, name), copy[name])
        elif issubclass(type(owner), type):
            guards.add_members(owner, lambda name, member: not is_bookkeeping(owner, name, member))
        elif owner is not live:  # No name takes another's place without a change in the values too.
            guards.add_items(live.values())
        elif is_flat and type(live) in (list, set, dict) and len(live) > MEMO_ENTRIES:
            guards.add_contents(live)
        else:
            guards.add_items(live)
            if isinstance(live, dict):
                guards.add_items(live.values())


def _entries(live: object, copy: Any) -> dict[Any, Any]:
    """The copy of a container, by the keys that lead to its items."""
    if isinstance(copy, dict):
        return copy
    return dict.fromkeys(copy, True) if isinstance(live, set) else dict(enumerate(copy))


def _holds_same_objects(first: Any, second: Any) -> bool:
    same = len(first) == len(second) and all(map(operator.is_, first, second))
    return same and (not isinstance(first, dict) or all(map(operator.is_, first.values(), second.values())))


def _keeps(live: Any, entries: dict[Any, Any], size: int | None) -> bool:
    get = live.__contains__ if isinstance(live, set) else getattr(live, "get", None) or live.__getitem__
    return size in (None, len(live)) and all(map(operator.is_, map(get, entries), entries.values()))


def _has_bytes(buffer: object, data: bytes) -> bool:
    return bytes_of(buffer) == data


def _is_memo_entry(owner: object, value: object) -> bool:
    """Mere reading adds to a defaultdict, so that may well be a table that the user edits."""
    if isinstance(owner, collections.defaultdict):
        return type(value) in (int, list, set, dict) and owner.default_factory is type(value) and bool(value)
    return isinstance(owner, dict)


def _is_idle(change: _Change) -> bool:
    """Whether a cached property has filled itself in, or plain data has been replaced by the same."""
    owner, key, old, new = change
    if old is ABSENT:
        cached = set() if isinstance(owner, type) else {name for name, *_ in cached_values(owner)}
        return key in cached and not assigned_over_cached(owner, besides=cached - {key})
    return _is_same_data(old, new)


def _only_restate_classes(changes: list[_Change]) -> bool:
    """cloudpickle sets every member of a class again, each time that it brings a worker an instance."""
    if not all(
        isinstance(owner, type) and key != "__bases__" and old is not ABSENT and new is not ABSENT
        for owner, key, old, new in changes
    ):
        return False
    owners, _, old, new = zip(*changes, strict=True)
    return is_same_code(old, new, owners)


def _is_same_data(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if type(first) is tuple:
        return len(first) == len(second) and all(map(_is_same_data, first, second))
    return first is second or (type(first) in ATOMS and first == second)


_watches: weakref.WeakValueDictionary[int, Watch] = weakref.WeakValueDictionary()
if hasattr(os, "register_at_fork"):  # The queries of other threads never end in the child.
    os.register_at_fork(after_in_child=_watches.clear)


def watch_of(game: object) -> Watch:
    return _watches.get(id(game)) or _watches.setdefault(id(game), Watch(game))
