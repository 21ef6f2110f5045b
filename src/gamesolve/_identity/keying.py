"""Chooses the default key for a game that has none, from a start and a few random games."""

import contextlib
import random
from collections.abc import Callable, Container, Iterable, Iterator
from time import perf_counter
from typing import Any, TypeVar

import attrs

from gamesolve._core.backup import Backup, below_cycles
from gamesolve._core.contents import MAX_ITEMS, ContentsKey, Doubt, objects_in
from gamesolve._core.freezing import is_hashable
from gamesolve._core.meter import running_meter
from gamesolve._core.mutation import Monitor, is_state_error
from gamesolve._core.naming import full_name
from gamesolve._core.objects import is_assignable, is_compared_by_identity
from gamesolve._core.rules import Rules, UnhashableError
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.reach import Reach
from gamesolve.errors import RulesError

_Result = TypeVar("_Result")

_PLIES = 48
_LEAST_PLIES = 2
_REVERSED_PLIES = 0, 2, 7, 20
_SECONDS = 0.05  # Only slow rules, or a bot that is short of time, run out of it.
_LARGE_GRAPH, _LARGE_MAZE = 200, 50  # In objects.


class Keying:
    """The key that one game's states get, by what its starts have shown so far."""

    def __init__(self, rules: Rules) -> None:
        self._plain = self.rules = rules
        self._pieces: frozenset[Any] = frozenset()
        self._outside: dict[int, object] = {}
        self._doubt, self._left_out = Doubt.NONE, frozenset[tuple[str, str]]()
        self._plies_left = {False: _PLIES, True: _PLIES}
        """How much more is to be played from unhashable starts, and from those hashed by identity."""
        self._has_met_unhashable = self._has_tried_hash = False
        self._frozen_pieces: frozenset[Any] | None = None
        """Pieces with which a hashable state is known to be its own key."""

    @property
    def has_own_key(self) -> bool:
        return self._plain.key is not None

    def run(
        self,
        state: Any,
        pieces: frozenset[Any],
        on_change: Callable[["Keying"], object],
        action: Callable[..., _Result],
        *arguments: Any,
    ) -> _Result:
        """Check a user's start, fit `rules` to it, and call `action`. The start is left as it was."""
        self.rules.game.validate(state)
        try:
            if pieces == self._frozen_pieces and is_hashable(state):  # This must be quick.
                return action(*arguments)
            if self.admit(state, pieces):
                on_change(self)
            return self.rules.keeping(state, action, *arguments)
        except UnhashableError as error:
            return self.again(error, lambda: self.run(state, pieces, on_change, action, *arguments))

    def again(self, error: UnhashableError, action: Callable[[], _Result]) -> _Result:
        """Start again with the key for unhashable states, since play from a hashable one has led to one."""
        if self.rules.key is not None or self._has_met_unhashable:
            raise error
        self._has_met_unhashable, self._frozen_pieces = True, None
        error.__traceback__ = None  # Its frames hold the memory of the first attempt.
        try:
            return action()
        except (TypeError, AttributeError) as failure:
            raise RulesError(f"{error}, and the rules then failed with {failure!r}") from failure

    def admit(self, state: Any, pieces: frozenset[Any]) -> bool:
        """Make `rules` fit a valid start, whose `pieces_in` are given, and tell whether that changed them."""
        plain, before, self._frozen_pieces = self._plain, self.rules, None
        has_hash = not self._has_met_unhashable and is_hashable(state)
        if has_hash and not any(map(is_assignable, pieces)) and not any(map(is_compared_by_identity, pieces)):
            self.rules, self._frozen_pieces = plain, pieces
        elif plain.key is not None:
            plain.checked_key(state)
        elif has_hash and not objects_in(state):
            self.rules = plain
            if not self._has_tried_hash:  # The state has a hash of the user's, which a change would show in.
                _play(Monitor(attrs.evolve(plain, key=hash)), state, (), _LEAST_PLIES)
                self._has_tried_hash = True
        else:
            if self._plies_left[has_hash] > 0 or not pieces <= self._pieces:
                self._learn(state, pieces, has_hash)
            old, new = before.default_key, (has_hash, self._doubt, self._left_out)
            if has_hash and self._doubt:
                self.rules = plain
            elif old is None or (old.has_dict_order, old.doubt, old.left_out) != new:
                self.rules = attrs.evolve(plain, key=ContentsKey(self._outside, *new))
        return self.rules is not before

    def _learn(self, start: Any, pieces: frozenset[Any], has_hash: bool) -> None:
        """Find what the rules reach, and play to see what they do with the objects in a state."""
        self._pieces |= pieces
        reach = Reach(self._plain, self._pieces)
        self._outside.update(reach.objects)
        # Reading a large maze for each key would be slow, and would not tell its rooms apart any better.
        if len(maze := below_cycles(start, MAX_ITEMS)) > _LARGE_MAZE and id(start) not in maze:
            self._outside.update(maze)
        key = ContentsKey(self._outside, has_hash, Doubt.NONE, self._left_out)
        monitor, own = Monitor(attrs.evolve(self._plain, key=key)), key.parts(start)
        is_large = has_hash and len(own) > _LARGE_GRAPH
        states = _play(monitor, start, self._outside, _LEAST_PLIES if is_large else _PLIES)
        self._plies_left[has_hash] -= _PLIES if is_large else len(states)

        met = {id(part): part for state in states for part in key.parts(state)}
        objects = {address for address, part in met.items() if is_compared_by_identity(type(part))}
        more = pieces_in(states)
        has_objects = any(map(is_compared_by_identity, more))
        if objects or not more <= self._pieces:
            self._pieces |= more
            reach = Reach(self._plain, self._pieces)
            self._outside.update(pair for pair in reach.objects.items() if pair[0] not in met)
        self._left_out |= {(full_name(cls), name) for cls, name in key.memos}
        lasting = self._outside.keys() | map(id, (*own, *key.by_identity(start)))
        is_in_doubt = (
            # Nothing marks a memo off from the rest, unless the object has an `==` that leaves it out.
            any(has_hash or is_compared_by_identity(cls) for cls, _ in key.memos)
            # The rules keep the objects that they make, or may do so later.
            or (objects and (not objects.isdisjoint(reach.objects) or not all(map(len, reach.stores))))
            # Play only walks a graph, so it meets the same objects again, and reading each would be slow.
            or (is_large and objects <= set(map(id, own)))
            # Play makes objects that count by identity, so contents would find no position again.
            or (has_hash and any(id(each) not in lasting for s in states for each in key.by_identity(s)))
            or (has_hash and len(states) > 1 and all(_counts_by_identity(key, state) for state in states))
            # States with the same contents do not play alike.
            or (has_hash and not reach.doubt and _tells_twins_apart(monitor, states))
        )
        # Where there are objects to call `id` on, and nowhere to note one, it is not for the lists.
        feared = min(reach.doubt, Doubt.OBJECTS) if has_objects and not reach.stores else reach.doubt
        self._doubt = max(self._doubt, feared, Doubt.OBJECTS if is_in_doubt else Doubt.NONE)


def _play(monitor: Monitor, start: Any, outside: Container[int], plies: int) -> list[Any]:
    """Play at random under a monitor, and give the states met. The start is put back as it was."""
    rules, chance, states = monitor.rules, random.Random(0), [start]
    rules.checked_key(start)
    backup, state = Backup(start, outside), start
    deadline = _deadline()
    try:
        for ply in range(plies):
            with _only_state_errors():
                parent, state = state, start
                rules.bounds_of(parent)
                if ply in _REVERSED_PLIES and rules.default_key:
                    monitor.check_dict_order(parent)
                if moves := rules.ordered_moves(parent):
                    child = rules.step(parent, chance.choice(moves))[0]
                    rules.checked_key(child)
                    states.append(state := child)
                else:
                    rules.final_score(parent)
            if len(states) == 1 or (ply + 1 >= _LEAST_PLIES and perf_counter() > deadline):
                break
    finally:
        backup.restore()
    return states


def _deadline() -> float:
    meter = running_meter.get()
    return perf_counter() + (_SECONDS if meter is None else min(_SECONDS, meter.seconds_left / 8))


def _tells_twins_apart(monitor: Monitor, states: list[Any]) -> bool:
    """Try the states in a random order, so that those near the end are reached when time is short."""
    deadline = _deadline()
    for state in random.Random(0).sample(states, len(states)):
        if monitor.tells_twins_apart(state):
            return True
        if perf_counter() > deadline:
            break
    return False


@contextlib.contextmanager
def _only_state_errors() -> Iterator[None]:
    """Ignore the rules' own exceptions, since the search may never come to that position."""
    try:
        yield
    except Exception as error:
        if is_state_error(error):
            raise


def _counts_by_identity(key: ContentsKey, state: Any) -> bool:
    """Whether every object that a state's `==` compares by identity counts by identity in its key too."""
    pinned = set(map(id, key.by_identity(state)))
    return is_hashable(state) and pinned.issuperset(map(id, objects_in(state) or ()))


def run_from(rules: Rules, state: Any, action: Callable[[Rules], _Result]) -> _Result:
    """Give `action` the rules for play from a user's start, with the default key if that is needed."""
    keying = Keying(rules)
    return keying.run(state, pieces_in(state), lambda _: None, lambda: action(keying.rules))


def with_default_key(rules: Rules, pieces: Iterable[Any], *settings: Any) -> Rules:
    """The rules with a default key that was chosen before. `settings` are the rest of its arguments."""
    return attrs.evolve(rules, key=ContentsKey(Reach(rules, pieces).objects, *settings))
