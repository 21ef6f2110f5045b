"""Chooses the default key for a game that has none, from a start and a few random games."""

import contextlib
import random
from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import Any

import attrs

from gamesolve._core.backup import Backup
from gamesolve._core.contents import ContentsKey, Doubt, objects_in
from gamesolve._core.freezing import is_hashable
from gamesolve._core.mutation import Monitor, StateError, owner_of
from gamesolve._core.objects import is_compared_by_identity
from gamesolve._core.rules import Rules
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.reach import Reach

_PLIES = 48
_LEAST_PLIES = 2
_SECONDS = 0.05  # Only slow rules run out of time.
_LARGE_GRAPH = 200  # In objects.


class Keying:
    """The key that one game's states get, by what its starts have shown so far."""

    def __init__(self, rules: Rules) -> None:
        self._plain = self.rules = rules
        self._pieces: frozenset[Any] = frozenset()
        self._outside: dict[int, object] = {}
        self._doubt, self._left_out = Doubt.NONE, frozenset[tuple[type, str]]()
        self._plies_left = {False: _PLIES, True: _PLIES}
        """How much more is to be played from unhashable starts, and from hashable ones."""

    def admit(self, state: Any, pieces: frozenset[Any]) -> bool:
        """Make `rules` fit a start, whose `pieces_in` are given, and tell whether that changed them."""
        plain, before = self._plain, self.rules
        if plain.key is not None:
            return False
        has_hash = is_hashable(state)
        if has_hash and not (pieces and any(map(is_compared_by_identity, pieces)) and objects_in(state)):
            self.rules = plain
            return before is not plain
        if self._plies_left[has_hash] > 0 or not pieces <= self._pieces:
            plain.game.validate(state)
            self._learn(state, pieces, has_hash)
        old, new = before.default_key, (has_hash, self._doubt, self._left_out)
        if has_hash and self._doubt:
            self.rules = plain
        elif old is None or (old.has_dict_order, old.doubt, old.left_out) != new:
            self.rules = attrs.evolve(plain, key=self._key(has_hash))
        return self.rules is not before

    def _key(self, has_hash: bool) -> ContentsKey:
        return ContentsKey(self._outside, has_dict_order=has_hash, doubt=self._doubt, left_out=self._left_out)

    def _learn(self, start: Any, pieces: frozenset[Any], has_hash: bool) -> None:
        self._pieces |= pieces
        reach = Reach(self._plain, self._pieces)
        self._outside.update(reach.objects)
        self._doubt = max(self._doubt, reach.doubt)

        key = ContentsKey(self._outside, left_out=self._left_out)
        monitor, own = Monitor(attrs.evolve(self._plain, key=key)), key.parts(start)
        states = self._play(monitor, start, has_hash)
        made = {id(part): part for state in states for part in key.parts(state)}
        if (more := pieces_in(states)) - self._pieces:
            self._pieces |= more
            self._outside.update(
                (at, value)
                for at, value in Reach(self._plain, self._pieces).objects.items()
                if at not in made
            )
        for owner, name in filter(None, map(owner_of, monitor.memos)):
            if has_hash or is_compared_by_identity(type(owner)):
                self._doubt = max(self._doubt, Doubt.OBJECTS)
            else:
                self._left_out |= {(type(owner), name)}
        objects = {at for at, part in made.items() if is_compared_by_identity(type(part))}
        if objects and not self._doubt:
            reach = Reach(self._plain, self._pieces)
            is_registered = not objects.isdisjoint(reach.objects) or reach.has_unused_store
            # Play that only walks a graph meets the same objects again, and reading each one would be slow.
            is_walk = has_hash and len(own) > _LARGE_GRAPH and objects <= set(map(id, own))
            self._doubt = max(reach.doubt, Doubt.OBJECTS if is_registered or is_walk else Doubt.NONE)
        if (
            has_hash
            and len(states) > 1
            and all(key(state) is state or _pins_itself(key, state) for state in states)
        ):
            self._doubt = max(self._doubt, Doubt.OBJECTS)

    def _play(self, monitor: Monitor, start: Any, has_hash: bool) -> list[Any]:
        """Play at random under the monitor, and give the states met. The start is put back as it was."""
        rules, chance, states = monitor.rules, random.Random(0), [start]
        rules.checked_key(start)
        backup, state, deadline = Backup(start, self._outside), start, perf_counter() + _SECONDS
        try:
            for ply in range(_PLIES):
                if ply >= _LEAST_PLIES and perf_counter() > deadline:
                    break
                with _only_state_errors():
                    parent, state = state, start
                    if moves := rules.legal_moves(parent):
                        states.append(state := rules.step(parent, chance.choice(moves))[0])
                    else:
                        rules.final_score(parent)
                if len(states) == 1:
                    break
        finally:
            backup.restore()
        self._plies_left[has_hash] -= _PLIES if len(states) > _LEAST_PLIES else 1
        return states


def _pins_itself(key: ContentsKey, state: Any) -> bool:
    """Whether every object that a hashable state's `==` compares counts by identity anyway."""
    return set(map(id, objects_in(state) or ())) <= set(map(id, key.by_identity(state)))


@contextlib.contextmanager
def _only_state_errors() -> Iterator[None]:
    """Ignore the rules' own exceptions, since the search may never come to that position."""
    try:
        yield
    except StateError:
        raise
    except Exception:
        pass


def keyed(rules: Rules, starts: Iterable[Any]) -> Rules:
    """The rules with the key that these starts need, which may be the default one."""
    keying, found = Keying(rules), rules
    for start in starts:
        keying.admit(start, pieces_in(start))
        found = keying.rules if keying.rules is not rules or found is rules else found
    return found
