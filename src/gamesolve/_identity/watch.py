"""Notices when a game's rules are changed between one query and the next.

Whatever changes between two queries is an edit, even where the rules write too: nothing tells a counter or a
memo from a setting. What changes while a query runs is the rules' own doing, and leaves every proof true.
"""

import os
import sys
import threading
import traceback
import weakref
from collections.abc import Collection
from itertools import filterfalse
from types import FrameType
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._core.naming import full_name, is_library_class
from gamesolve._identity.anatomy import ABSENT, ATOMS, cached_values, is_memo
from gamesolve._identity.fingerprint import assigned_over_cached, is_same_code
from gamesolve._identity.places import Change
from gamesolve._identity.snapshot import Budget, OverBudgetError, Snapshot

# Rules that reach very much data are watched only once that costs less than proving everything again.
_FREE_ITEMS = 100_000
_ITEMS_PER_NODE = 200
_NODES_PER_RESTART = 20
_MAX_PIECES = 1000


class Watch:
    """Counts the edits of one game object's rules. All solvers and bots of that object share it."""

    def __init__(self, game: object) -> None:
        self.edits = 0
        """This count goes up whenever the rules may have changed."""
        self.hidden_edits = 0
        """This count goes up as well where the game's id may not show the change, as under a `version`."""
        self.has_side_effects = False
        """Whether the rules have been seen to change what they reach, as a counter or a memo does."""
        self._game = game
        self._lock = threading.RLock()
        self._running: dict[Meter, FrameType] = {}
        """For each query that has begun and not ended, the frame that called `begin`."""
        self._nodes_unwatched = 0
        self._failed = Budget(0, 0)
        self._pieces: frozenset[Any] = frozenset()
        self._snapshot: Snapshot | None = None

    def look(self, pieces: frozenset[Any], *, at_any_cost: bool) -> None:
        """Bring the counts up to date. `pieces` is what `pieces_in` gives for the state at hand."""
        with self._lock:
            if self._snapshot is None:
                self.edits += 1
            elif not self._snapshot.guards.hold():
                self._account_for_changes(self._snapshot, by_rules=self._is_query_running())
            elif pieces <= self._pieces:
                return
            pieces = self._admit(pieces)
            if at_any_cost or self._snapshot is not None:
                self._take(pieces, Budget())
            else:
                self._pieces = pieces
                self._take_if_worth(0)

    def begin(self, meter: Meter, pieces: frozenset[Any], *, at_any_cost: bool) -> None:
        """Call `look`, and put changes down to this meter's query until `end` is called."""
        with self._lock:
            if self._snapshot is None or not (pieces <= self._pieces and self._snapshot.guards.hold()):
                self.look(pieces, at_any_cost=at_any_cost)
            self._running[meter] = sys._getframe(1)

    def end(self, meter: Meter) -> None:
        """Accept what the rules have changed during this meter's query."""
        with self._lock:
            if meter not in self._running:
                return
            try:
                if self._snapshot is None:
                    self._nodes_unwatched += meter.nodes + _NODES_PER_RESTART
                    self._take_if_worth(meter.nodes)
                elif not self._snapshot.guards.hold():
                    # It may be the entry of an earlier query, if Ctrl-C kept this one from calling `begin`.
                    began_here = sys._getframe(1) in _frames_under(self._running[meter])
                    self._account_for_changes(self._snapshot, by_rules=began_here or self._is_query_running())
                    self._take(self._pieces, Budget())
            finally:
                del self._running[meter]

    def _is_query_running(self) -> bool:
        """Whether a query is under way on some thread. One that Ctrl-C kept from calling `end` is not."""
        tops = sys._current_frames().values() if self._running else ()
        return any(not _frames_under(top).isdisjoint(self._running.values()) for top in tops)

    def _take_if_worth(self, nodes: int) -> None:
        """Take a snapshot if the proofs lost so far pay for reading it, and `nodes` for each check."""
        budget = Budget(
            *(max(_FREE_ITEMS, count * _ITEMS_PER_NODE) for count in (self._nodes_unwatched, nodes))
        )
        if budget.read >= 2 * self._failed.read or budget.copied >= 2 * self._failed.copied:
            try:
                self._take(self._pieces, budget)
            except OverBudgetError:
                self._failed = budget

    def _admit(self, pieces: frozenset[Any]) -> frozenset[Any]:
        """The pieces to watch from now on. Dropping one, as when its class is redefined, is an edit."""
        new = pieces - self._pieces
        names = set(map(full_name, new))
        kept = {piece for piece in self._pieces if piece in pieces or full_name(piece) not in names}
        if len(kept) > _MAX_PIECES:
            kept = set()
        self.edits += len(kept) < len(self._pieces)
        return pieces | kept

    def _account_for_changes(self, snapshot: Snapshot, *, by_rules: bool) -> None:
        if by_rules:
            # A new attribute is most often a cached property's.
            self.has_side_effects = self.has_side_effects or any(
                old is not ABSENT or isinstance(owner, Collection) for owner, _, old, _ in snapshot.changes()
            )
            return
        edits = [*filterfalse(_changes_nothing, snapshot.changes())]
        if edits and not _only_restate_classes(edits):
            self.edits += 1
            self.hidden_edits += any(_is_hidden(edit, snapshot) for edit in edits)

    def _take(self, pieces: frozenset[Any], budget: Budget) -> None:
        self._snapshot, self._pieces = Snapshot(self._game, pieces, budget), pieces


def _frames_under(top: FrameType) -> set[FrameType]:
    return {frame for frame, _ in traceback.walk_stack(top)}


def _is_hidden(edit: Change, snapshot: Snapshot) -> bool:
    """Whether the rules' id may be the same after an edit as before it."""
    owner, key, _, _ = edit
    memos = [name for name, *_ in cached_values(owner) if is_memo(type(owner), name)]
    is_memoised = key in memos or id(owner) in snapshot.results
    is_covered = snapshot.has_versions or (isinstance(owner, type) and is_library_class(owner))
    return is_memoised or (is_covered and id(owner) not in snapshot.parameters)


def _changes_nothing(change: Change) -> bool:
    """Whether a cached property has filled itself in, or plain data has been replaced by the same."""
    owner, key, old, new = change
    if old is ABSENT:
        cached = set() if isinstance(owner, type) else {name for name, *_ in cached_values(owner)}
        return key in cached and not assigned_over_cached(owner, besides=cached - {key})
    return _is_same_data(old, new)


def _only_restate_classes(changes: list[Change]) -> bool:
    """Whether classes only got equal members again, as cloudpickle gives them with each instance."""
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
    if type(first) in (float, complex):  # 0.0 == -0.0.
        return repr(first) == repr(second)
    return first is second or (type(first) in ATOMS and first == second)


_watches: weakref.WeakValueDictionary[int, Watch] = weakref.WeakValueDictionary()
if hasattr(os, "register_at_fork"):  # The queries of other threads never end in the child.
    os.register_at_fork(after_in_child=_watches.clear)


def watch_of(game: object) -> Watch:
    return _watches.get(id(game)) or _watches.setdefault(id(game), Watch(game))
