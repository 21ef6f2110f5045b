"""Lets games share a user's cache, by putting the id of the rules in front of each key."""

import contextlib
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from gamesolve._core.cache import Cache, flush, holds_only_others
from gamesolve._core.checks import narrowed
from gamesolve._core.meter import Meter, run_under
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds, is_bounds
from gamesolve._core.text import brief
from gamesolve._identity import Identity
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.watch import watch_of
from gamesolve.caches import NoCache
from gamesolve.errors import CacheError

_Result = TypeVar("_Result")
_OTHER_RULES = (
    "the cache given to this Bot has entries, but none for these rules of %s. If it is an opening book, it "
    "was probably made on another version of Python, before an edit of the game, or with other settings. "
    "Set `version` in the game's class and make the book again, and it will outlast edits and upgrades."
)
_books_checked: weakref.WeakSet[object] = weakref.WeakSet()


class Share:
    """One game's share of a user's cache: its keys are `(rules_id, key)`."""

    def __init__(self, cache: Cache, rules_id: object) -> None:
        self._cache = cache
        self.rules_id = rules_id

    def get(self, key: Any, /) -> Bounds | None:
        hash(key)  # Not every cache would notice a key that cannot be hashed.
        entry: Any = self._cache.get((self.rules_id, key))
        if entry is None or is_bounds(entry):
            return entry and tuple(entry)
        raise CacheError(f"the cache gave {brief(entry)} for {brief(key)}; expected (lower, upper) or None")

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        self._cache[self.rules_id, key] = bounds


@flush.register
def _flush(share: Share) -> None:
    flush(share._cache)


class Shares:
    """A game's shares of a cache, under rules that stay as they are."""

    def __init__(self, rules: Rules, cache: Cache) -> None:
        self._rules = rules
        self._cache = cache
        self._identities: dict[type, Identity] = {}
        self._shares: dict[tuple[type, frozenset[Any]], Share] = {}

    def find(self, state_type: type, pieces: frozenset[Any]) -> Share:
        """The rules include the classes of a state and of the values in it."""
        share = self._shares.get((state_type, pieces))
        if share is None:
            if state_type not in self._identities:
                self._identities[state_type] = Identity(self._rules, state_type)
            share = Share(self._cache, self._identities[state_type].id_for(pieces))
            self._shares[state_type, pieces] = share
        return share

    def find_book(self, state_type: type, pieces: frozenset[Any], bot: object) -> Share:
        """Call `find`, and at a bot's first move warn if all the entries of the cache are for other rules."""
        share = self.find(state_type, pieces)
        if bot not in _books_checked:
            _books_checked.add(bot)
            ids = {share.rules_id, self.find(state_type, frozenset()).rules_id}
            with contextlib.suppress(Exception):  # If the cache is at fault, the next look-up will say so.
                if all(holds_only_others(self._cache, rules_id) for rules_id in ids):
                    import logging  # Slow to import, and seldom needed.

                    logging.getLogger("gamesolve").warning(_OTHER_RULES, type(self._rules.game).__name__)
        return share


class JobShares:
    """A game's shares of a cache for one long job. Once the rules have changed, they hold nothing.

    Work that is under way then may follow the old rules or the new, so neither id would be right for it.
    """

    def __init__(self, rules: Rules, cache: Cache, time_limit: float | None) -> None:
        self._shares = Shares(rules, cache)
        self._meter = Meter(time_limit)
        self._watch = watch_of(rules.game)
        self._watch.look(frozenset(), at_any_cost=True)
        self._edits = self._watch.edits

    def with_share(self, state: Any, action: Callable[[Share], _Result]) -> _Result:
        """Run `action` as a query: the rules may fill their memos, and `time_limit` holds for a lock."""
        pieces = pieces_in(state)
        try:
            self._watch.begin(self._meter, pieces, at_any_cost=True)
            is_current = self._watch.edits == self._edits
            share = self._shares.find(type(state), pieces) if is_current else Share(NoCache(), None)
            return run_under(self._meter, lambda: action(share))
        finally:
            self._watch.end(self._meter)


def record(cache: Cache, key: Any, state: Any, lower: int | None, upper: int | None) -> None:
    """Add proven bounds to what the cache holds."""
    known = cache.get(key) or (None, None)
    if (bounds := narrowed(state, known, (lower, upper))) != known:
        cache[key] = bounds
