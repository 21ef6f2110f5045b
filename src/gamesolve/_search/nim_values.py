"""Sprague-Grundy values, and the sum rule that the solver takes from them."""

import math
from collections.abc import Generator, Iterable
from typing import Any

from gamesolve._core.checks import as_iterable, as_score
from gamesolve._core.limits import MAX_DEPTH, MAX_MOVES, cycle_error, too_deep, too_many_moves
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve._search.memo import Memo
from gamesolve.errors import RulesError

_Task = Generator[tuple[Any, Any], int, int]
"""A generator that yields the key and the state of each part that it needs, and is sent their values."""
_MOVES_A_PART, _SPARE_PARTS = 24, 200


class _ManyPartsError(Exception):
    """More than `_SPARE_PARTS` parts have been solved beyond one for each `_MOVES_A_PART` moves."""


class NimValues:
    """Works out the values of one impartial game, and remembers them."""

    def __init__(self, rules: Rules, meter: Meter, memory_bytes: float) -> None:
        self._rules = rules
        self._meter = meter
        self._known: Memo[int] = Memo(memory_bytes)
        self._moves_left = math.inf

    def bounds(self, state: Any) -> Bounds:
        """The game's `bounds`, closed by `nim_value` or the sum rule wherever one applies."""
        lower, upper = self._rules.bounds_of(state)
        if lower is not None and lower == upper:
            return lower, upper
        value = self._closed_form(state)
        if value is None:
            if len(self._parts(state)) < 2:
                return lower, upper
            value = self.of(state)
        return (1, 1) if value else (-1, -1)

    def if_parts_are_few(self, state: Any) -> int | None:
        """A state's value, or `None` once the parts prove to be many, with few moves each.

        A game of heaps has few parts, with many moves each. There this is quicker than the compiled search.
        """
        self._moves_left = _SPARE_PARTS * _MOVES_A_PART
        try:
            return self.of(state)
        except _ManyPartsError:
            return None
        finally:
            self._moves_left = math.inf

    def of(self, state: Any) -> int:
        """A state's value. Each task on the stack asks for the parts that it cannot look up."""
        known = self._closed_form(state)
        if known is not None:
            return known
        self._rules = self._rules.guarded(state)
        stack = [self._sum(self._parts(state))]
        path: dict[Any, Any] = {}
        value: Any = None
        while True:
            try:
                key, part = stack[-1].send(value)
            except StopIteration as finished:
                stack.pop()
                value = finished.value
                if not stack:
                    return value  # type: ignore[no-any-return]
                self._known[path.popitem()[0]] = value
                continue
            if key in path:
                raise cycle_error(list(path.values())[list(path).index(key) :], self._rules.game.show)
            if len(path) > MAX_DEPTH:
                raise too_deep()
            value = self._closed_form(part)
            if value is None:
                self._meter.count_node()
                path[key] = part
                stack.append(self._task(part, path))

    def _task(self, part: Any, path: dict[Any, Any]) -> _Task:
        """Split a part again, unless that leads back to it, as splitting off an empty part does."""
        rules, pieces = self._rules, self._parts(part)
        if len(pieces) != 1 and not any(rules.checked_key(piece) in path for piece in pieces):
            return self._sum(pieces)
        # Listing refuses a huge part at once. Deeper down, a list for each ply would fill the memory.
        return self._least_missing(part, rules.legal_moves(part) if len(path) == 1 else rules.moves(part))

    def _sum(self, parts: Iterable[Any]) -> _Task:
        total = 0
        for part in parts:
            key = self._rules.checked_key(part)
            value = self._known.get(key)
            total ^= (yield key, part) if value is None else value
        return total

    def _least_missing(self, state: Any, moves: Iterable[Any]) -> _Task:
        """The least value that no move leads to. Nearly all the time goes here, so `_sum` is written out."""
        rules, look_up = self._rules, self._known.get
        play, parts, key_of = rules.guarded(state).play, rules.parts, rules.key
        has_closed_form = rules.nim_value is not None
        reached, number = set(), 0
        for number, move in enumerate(as_iterable(moves, "moves", state), 1):
            if not number & 63:
                self._meter.check_time()
                if number > MAX_MOVES:
                    raise too_many_moves(state)
            child = play(state, move)
            total = self._closed_form(child) if has_closed_form else None
            if total is None:
                total = 0
                for part in (child,) if parts is None else as_iterable(parts(child), "parts", child):
                    key = part if key_of is None else key_of(part)
                    try:
                        value = look_up(key)
                    except TypeError:
                        rules.checked_key(part)
                        raise
                    total ^= (yield key, part) if value is None else value
            reached.add(total)
        self._moves_left += number - _MOVES_A_PART
        if self._moves_left < 0:
            raise _ManyPartsError
        return next(value for value in range(len(reached) + 1) if value not in reached)

    def _parts(self, state: Any) -> tuple[Any, ...]:
        parts = self._rules.parts
        return (state,) if parts is None else tuple(as_iterable(parts(state), "parts", state))

    def _closed_form(self, state: Any) -> int | None:
        value = None if self._rules.nim_value is None else self._rules.nim_value(state)
        if value is None:
            return None
        value = as_score(value, "nim_value", state)
        if value < 0:
            raise RulesError(f"nim_value gave {value} for {brief(state)}; expected 0 or more")
        return value
