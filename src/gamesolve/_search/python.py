"""The search in Python, for any game: fail-soft null-window alpha-beta on an explicit stack."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from gamesolve._core.cache import Cache
from gamesolve._core.checks import as_bounds, as_score, contradiction
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.scores import settle
from gamesolve._search.minimax import evaluate, is_won_or_lost
from gamesolve._search.ordering import MoveOrder
from gamesolve._search.paths import FIRST_CYCLE_CHECK, examine_path
from gamesolve.errors import CycleError, LimitError


class PythonEngine:
    def __init__(self, rules: Rules, cache: Cache, meter: Meter, *, may_repeat: bool = False) -> None:
        """With `may_repeat`, the thresholds end every line of play, and a repeated position is no error."""
        self._rules, self._cache, self._meter, self._may_repeat = rules, cache, meter, may_repeat
        self._is_won_or_lost = is_won_or_lost(rules)
        self._order = MoveOrder(rules)

    def evaluate(self, state: Any) -> int:
        return evaluate(self._rules, self._cache, self._meter, state, None)

    def test(self, state: Any, threshold: int) -> int:
        if self._order.is_on:
            try:
                return self._test(state, threshold, self._order)
            except (CycleError, LimitError) as error:
                if self._meter.is_limit(error):
                    raise
                self._order.is_on = False  # Our own order may have led where the listed one does not go.
        return self._test(state, threshold, None)

    def _test(self, state: Any, threshold: int, order: MoveOrder | None) -> int:
        if self._is_won_or_lost:  # Minimax then prunes all that can be pruned, with less work a move.
            bound = settle((-1, 1), threshold)
            return evaluate(self._rules, self._cache, self._meter, state, order) if bound is None else bound
        rules, cache, meter = self._rules.guarded(state), self._cache, self._meter
        play, reward_of, plays_again = rules.play, rules.reward, rules.plays_again
        key_of, bounds_of, ordered_moves = rules.key, rules.bounds, rules.ordered_moves
        stack: list[tuple[Any, ...]] = []
        meter.places = partial(_places, stack)
        check_depth = FIRST_CYCLE_CHECK
        reward, again = 0, False
        result: Any
        best: Any

        while True:
            # Settle `state` as `result` if that takes no search.
            result = lower = upper = None
            if bounds_of is not None:
                lower, upper = as_bounds(bounds_of(state), state)
            if lower is not None and lower >= threshold:
                result = lower
            elif upper is not None and upper < threshold:
                result = upper
            else:
                key = state if key_of is None else key_of(state)
                try:
                    entry = cache.get(key)
                except TypeError:
                    rules.checked_key(state)
                    raise
                if entry is not None:
                    low, high = entry
                    if low is not None and (lower is None or low > lower):
                        lower = low
                    if high is not None and (upper is None or high < upper):
                        upper = high
                    if lower is not None and lower >= threshold:
                        result = lower
                    elif upper is not None and upper < threshold:
                        result = upper
                if result is not None:
                    if lower is not None and upper is not None and lower > upper:
                        raise contradiction(state)
                    meter.cache_hits += 1
                else:
                    meter.count_node()
                    meter.revisits += entry is not None
                    moves = ordered_moves(state)
                    tried, best, started = 0, None, meter.nodes
                    if order is not None:
                        moves = order.sorted(state, moves, len(stack))
                    if not moves:
                        result = rules.score_of(state)
                        if (lower is not None and result < lower) or (upper is not None and result > upper):
                            raise contradiction(state)
                        cache[key] = result, result
                    elif len(stack) >= check_depth:
                        check_depth = examine_path(stack, rules, may_repeat=self._may_repeat)

            # Hand results up until some state has another move to try.
            while result is not None:
                if not stack:
                    return result  # type: ignore[no-any-return]
                state, key, moves, threshold, lower, upper, tried, best, reward, again, started = stack.pop()
                result = reward + result if again else reward - result
                if best is None or result > best:
                    best = result
                if best >= threshold:
                    if upper is not None and best > upper:
                        raise contradiction(state)
                    cache[key] = best, upper
                    if order is not None:
                        order.credit(moves[tried - 1], len(stack), meter.nodes - started + 1)
                    result = best
                elif tried == len(moves):
                    if lower is not None and best < lower:
                        raise contradiction(state)
                    cache[key] = lower, best
                    result = best
                else:
                    result = None
                    if not tried & 63:
                        meter.check_time()

            move = moves[tried]
            if reward_of is not None:
                reward = reward_of(state, move)
                if type(reward) is not int:
                    reward = as_score(reward, "reward", state)
            if plays_again is not None:
                again = plays_again(state, move)
            stack.append(
                (state, key, moves, threshold, lower, upper, tried + 1, best, reward, again, started)
            )
            state = play(state, move)
            threshold = threshold - reward if again else reward - threshold + 1


def _places(stack: list[tuple[Any, ...]]) -> Iterator[tuple[int, int]]:
    return ((frame[6], len(frame[2])) for frame in stack)
