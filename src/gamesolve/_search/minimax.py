"""Memoised minimax in Python, on an explicit stack. It leaves a state early only at its upper bound."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from types import GeneratorType
from typing import Any

from gamesolve._core.cache import Cache
from gamesolve._core.checks import as_score, contradiction, narrowed
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._search.memo import Memo
from gamesolve._search.ordering import MoveOrder
from gamesolve._search.paths import FIRST_CYCLE_CHECK, examine_path
from gamesolve.game import LastMoveWins

_MANY_MOVES = 256
_WON, _LOST = (1, 1), (-1, -1)


def is_won_or_lost(rules: Rules) -> bool:
    """Whether all that is known of the game's values is that they are 1 or -1."""
    return (
        getattr(rules.bounds, "__func__", None) is LastMoveWins.bounds
        and ("bounds", "LastMoveWins") in rules.hints
    )


def evaluate(rules: Rules, cache: Cache, meter: Meter, root: Any, order: MoveOrder | None) -> int:
    """The root's value. Most time goes to moves whose results are known, which the inner loop does."""
    has_bounds = rules.bounds is not None and not is_won_or_lost(rules)
    usual = (-1, 1) if is_won_or_lost(rules) else (None, None)
    rules = rules.guarded(root)
    play, reward_of, plays_again, key_of = rules.play, rules.reward, rules.plays_again, rules.key
    memo: Any = cache if isinstance(cache, Memo) else Memo(0)
    is_memo, is_ordered = memo is cache, rules.candidates is not None or rules.priority is not None
    moves_of, check_depth = rules.ordered_moves if is_ordered else rules.moves, FIRST_CYCLE_CHECK
    stack: list[tuple[Any, ...]] = []
    meter.places = partial(_places, stack)
    child, child_key, reward, again = root, rules.checked_key(root), 0, False
    nothing: Any = None
    state = key = moves = rest = best = lower = upper = value = move = started = nothing
    young, count_node = memo.young, meter.count_node
    entry: Any = young.get(child_key)

    while True:
        # `entry` is what the young generation holds. Settle `child` as `value` if that takes no search.
        low, high = rules.bounds_of(child) if has_bounds else usual
        if low is None or low != high:
            if entry is None and (not is_memo or (memo.old and child_key in memo.old)):
                # An old entry is made young, which may start a new generation.
                entry, young = cache.get(child_key), memo.young
            if entry is not None:
                low, high = narrowed(child, (low, high), entry)
                meter.cache_hits += low is not None and low == high
        value = low if low == high else None
        if value is None:
            count_node()
            choices: Any = moves_of(child)
            if type(choices) is GeneratorType:
                rest_of, choices = choices, [*islice(choices, _MANY_MOVES)]
                if len(choices) == _MANY_MOVES:
                    choices = rules.listed(chain(choices, rest_of), "moves", child)
            elif type(choices) is not list or len(choices) >= _MANY_MOVES:
                choices = rules.listed(choices, "moves", child)
            if choices:
                if rest is not None:
                    stack.append((state, key, moves, rest, best, lower, upper, reward, again, move, started))
                    if len(stack) >= check_depth:
                        check_depth = examine_path(stack, rules)
                if order is not None:
                    choices, started = order.sorted(child, choices, len(stack)), meter.nodes
                state, key, moves, best, lower, upper = child, child_key, choices, None, low, high
                rest = iter(moves) if len(moves) < _MANY_MOVES else _paced(moves, meter)
            else:
                value = rules.score_of(child)
                is_usual = value == low and (low, high) == usual
                cache[child_key] = _LOST if is_usual else narrowed(child, (low, high), (value, value))
                young = memo.young

        while True:
            if value is not None:
                if rest is None:
                    return value  # type: ignore[no-any-return]
                value = reward + value if again else reward - value
                if best is None or value > best:
                    best = value
            if best is None or best != upper:
                hits, is_open = 0, False
                for move in rest:
                    if reward_of is not None:
                        reward = reward_of(state, move)
                        if type(reward) is not int:
                            reward = as_score(reward, "reward", state)
                    if plays_again is not None:
                        again = plays_again(state, move)
                    child = play(state, move)
                    child_key = child if key_of is None else key_of(child)
                    try:
                        entry = young.get(child_key)
                    except TypeError:
                        rules.checked_key(child)
                        raise
                    if entry is None or (value := entry[0]) != entry[1] or value is None:
                        is_open = True
                        break
                    hits += 1
                    value = reward + value if again else reward - value
                    if best is None or value > best:
                        best = value
                        if value == upper:
                            break
                if hits:
                    meter.cache_hits += hits
                if is_open:
                    break
            if (lower is not None and best < lower) or (upper is not None and best > upper):
                raise contradiction(state)
            if order is not None and best == upper:
                order.credit(move, len(stack), meter.nodes - started + 1)
            entry = _WON if best == 1 else _LOST if best == -1 else (best, best)
            if is_memo:
                young[key] = entry
                if len(young) > memo.next_weighing:
                    memo.weigh(key, entry)
                    young = memo.young
            else:
                cache[key] = entry
            if not stack:
                return best  # type: ignore[no-any-return]
            value = best
            state, key, moves, rest, best, lower, upper, reward, again, move, started = stack.pop()


def _paced(moves: Sequence[Any], meter: Meter) -> Iterator[Any]:
    for first in range(0, len(moves), 64):
        meter.check_time()
        yield from moves[first : first + 64]


def _places(stack: list[tuple[Any, ...]]) -> Iterator[tuple[int, int]]:
    return ((frame[2].index(frame[9]) + 1, len(frame[2])) for frame in stack)
