"""Sprague-Grundy values, and the sum rule that the solver takes from them."""

from collections.abc import Generator
from typing import Any

from gamesolve._rules import (
    MAX_DEPTH,
    Bounds,
    Rules,
    as_score,
    brief,
    cycle_error,
    require_hashable,
    rules_of,
    too_deep,
)
from gamesolve.caches._memory import Memory
from gamesolve.engines.meter import Meter
from gamesolve.errors import InputError, RulesError
from gamesolve.game import ImpartialGame, Move, State

_MEMORY_BYTES = 2**31


def grundy(game: ImpartialGame[State, Move], state: State) -> int:
    """The Sprague-Grundy value: the size of the Nim heap that plays like this state. 0 is a loss."""
    rules = rules_of(game)
    if not rules.impartial:
        raise InputError(
            f"grundy needs an ImpartialGame under normal play, with its own final_score, reward and "
            f"plays_again; {type(game).__name__} is not one"
        )
    rules.accept(state)
    return NimValues(rules, Meter(), _MEMORY_BYTES).of(state)


class NimValues:
    """Works out the values of one impartial game, and remembers them."""

    def __init__(self, rules: Rules, meter: Meter, memory_bytes: float) -> None:
        self._rules = rules
        self._meter = meter
        self._known: Memory[int] = Memory(memory_bytes)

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

    def of(self, state: Any) -> int:
        """A state's value. Each generator on the stack asks for the parts that it cannot look up."""
        stack = [self._sum(state)]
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
                raise cycle_error(list(path.values())[list(path).index(key) :])
            if len(path) > MAX_DEPTH:
                raise too_deep()
            path[key] = part
            stack.append(self._least_missing(part))
            value = None

    def _least_missing(self, state: Any) -> Generator[tuple[Any, Any], int, int]:
        """The least value that no move leads to."""
        value = self._closed_form(state)
        if value is not None:
            return value
        self._meter.count_node()
        reached = set()
        for move in self._rules.legal_moves(state):
            reached.add((yield from self._sum(self._rules.play(state, move))))
        return next(value for value in range(len(reached) + 1) if value not in reached)

    def _sum(self, state: Any) -> Generator[tuple[Any, Any], int, int]:
        """The exclusive or of the values of the state's parts."""
        total = self._closed_form(state)
        if total is not None:
            return total
        total = 0
        for part in self._parts(state):
            key = self._rules.key_of(part)
            try:
                value = self._known.get(key)
            except TypeError:
                require_hashable(key, "the state")
                raise
            total ^= (yield key, part) if value is None else value
        return total

    def _parts(self, state: Any) -> tuple[Any, ...]:
        return (state,) if self._rules.parts is None else tuple(self._rules.parts(state))

    def _closed_form(self, state: Any) -> int | None:
        value = None if self._rules.nim_value is None else self._rules.nim_value(state)
        if value is None:
            return None
        value = as_score(value, "nim_value", state)
        if value < 0:
            raise RulesError(f"nim_value gave {value} for {brief(state)}; expected 0 or more")
        return value
