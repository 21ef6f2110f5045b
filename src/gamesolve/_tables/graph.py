"""The graph of a whole game, and the Python engine's exploration of it."""

import functools
import sys
from array import array
from collections import deque
from collections.abc import Callable, Iterator, MutableSequence, Sequence
from time import perf_counter
from typing import Any

import attrs

from gamesolve._core.freezing import is_hashable
from gamesolve._core.limits import MAX_MOVES
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.table_limits import too_many_states
from gamesolve._runtime.headroom import require_memory
from gamesolve._tables.kernel.jobs import Halves, Words
from gamesolve._tables.staged_rules import StagedRules

_MOVES_PER_MEMORY_CHECK = 2**14


@attrs.frozen
class Graph:
    """Every position that a game reaches, with its moves, in flat arrays. Both engines use this form.

    Positions are numbered from 0, in the order in which a breadth-first walk finds them, and so are moves.

        first_move[position]   its moves are those from here up to first_move[position + 1]
        targets[move]          twice the position that it leads to, plus 1 if the mover plays again
        rewards[move]          what it pays. The array is `None` if no move pays anything
        values[position]       its final score, or 0 if it has moves, until the graph is solved
        odds[position]         0 unless it is a chance state; then where its moves' weights start in `weights`
        weights                lists that each follow their length. Positions may share one

    An array whose numbers do not all fit in 64 bits is a list.
    """

    count: int
    first_move: Halves
    targets: Halves
    odds: Halves
    weights: Sequence[int]
    rewards: Words
    values: Words
    key_of: Callable[[int], Any]
    """`key_of` and `values` keep the numbers from the exploration, even after `ordered` has changed them."""
    numbers: dict[Any, int] = attrs.Factory(dict)
    """The number of each key. Only the Python engine fills it."""
    states: Sequence[Any] = ()
    """Every position's state, if the exploration had a `Quota`. The last ones may then have no moves yet."""
    stages: Sequence[tuple[int, ...]] = ()
    """For each move, the stage of the state that it leads to, if the rules have that hint."""

    @property
    def fits_words(self) -> bool:
        return not isinstance(self.values, list) and not isinstance(self.rewards, list)

    def moves_of(self, position: int) -> range:
        return range(self.first_move[position], self.first_move[position + 1])

    def children(self, position: int) -> Iterator[int]:
        return (self.targets[move] >> 1 for move in self.moves_of(position))

    def weights_of(self, position: int) -> Sequence[int]:
        """The weights of a chance state's outcomes. Any other position has none."""
        start = self.odds[position]
        return self.weights[start : start + self.weights[start - 1]] if start else ()


@attrs.frozen
class Quota:
    """How much of a game one task of a build on disk may explore. It always expands one position."""

    positions: int
    moves: int
    deadline: float

    def is_spent(self, positions: int, moves: int) -> bool:
        is_over = positions >= self.positions or moves >= self.moves or perf_counter() >= self.deadline
        return is_over and positions > 0


def explore(
    rules: Rules, starts: Sequence[Any], max_states: int, meter: Meter, quota: Quota | None = None
) -> Graph:
    """Follow `moves` breadth first from starts whose keys differ.

    Without a quota, a state is let go once its moves are listed; only its key stays.
    """
    rules = rules.guarded(next((start for start in starts if not is_hashable(start)), starts[0]))
    key_of, moves_of, step, play = rules.key, rules.moves, rules.step, rules.play
    is_unpaid, has_chance, plays_again = rules.reward is None, rules.chances is not None, rules.plays_again
    numbers = {rules.key_of(start): number for number, start in enumerate(starts)}
    first_move, targets, odds, weights = array("I", [0]), array("I"), array("I"), list[int]()
    endings = array("I")
    scores: MutableSequence[int] = array("q")
    rewards: MutableSequence[int] | None = None
    known_odds: dict[Sequence[int], int] = {(): 0}
    waiting, count, move_count, next_check = deque(starts), len(numbers), 0, _MOVES_PER_MEMORY_CHECK
    states, stages = list[Any](), list[tuple[int, ...]]()
    if isinstance(rules, StagedRules):
        key_of = functools.partial(_key_noting_stage, rules, stages)

    while waiting:
        if quota is not None:
            if quota.is_spent(len(states), move_count):
                break
            states.append(waiting[0])
        meter.count_node()
        state = waiting.popleft()
        if move_count >= next_check:
            next_check = move_count + _MOVES_PER_MEMORY_CHECK
            # A dict doubles all at once, and the values will take about as much.
            require_memory(2 * sys.getsizeof(numbers))
        if has_chance:
            moves, chances = rules.branches(state)
            if chances not in known_odds:
                known_odds[chances] = len(weights) + 1
                weights += len(chances), *chances
            odds.append(known_odds[chances])
        elif type(moves := moves_of(state)) is not list or len(moves) > MAX_MOVES:  # type: ignore[assignment]
            moves = rules.listed(moves, "moves", state)
        if not moves:
            endings.append(len(first_move) - 1)
            scores = _appended(scores, rules.score_of(state))
        for move in moves:
            if is_unpaid and move is not None:  # This is `step`, without the cost of calling it.
                again = plays_again is not None and bool(plays_again(state, move))
                child = play(state, move)
            else:
                child, reward, again = step(state, move)
                if rewards is not None and -128 < reward < 128:
                    rewards.append(reward)
                elif reward:  # The kernels for chance take whole words.
                    code = "b" if rules.chances is None else "q"
                    rewards = _appended(rewards or array(code, [0]) * len(targets), reward)
            key = child if key_of is None else key_of(child)
            try:
                target = numbers.setdefault(key, count)
            except TypeError:
                rules.checked_key(child)
                raise
            if target == count:
                if count >= max_states:
                    raise too_many_states(max_states)
                waiting.append(child)
                count += 1
            targets.append(2 * target + 1 if again else 2 * target)
        first_move.append(move_count := len(targets))

    values = (array("q", [0]) if isinstance(scores, array) else [0]) * count
    for position, score in zip(endings, scores, strict=True):
        values[position] = score
    keys = functools.cache(lambda: list(numbers))  # Only error messages need them.
    arrays = first_move, targets, odds, weights, rewards, values
    return Graph(count, *arrays, lambda n: keys()[n], numbers, [*states, *waiting], stages)


def _key_noting_stage(rules: StagedRules, stages: list[tuple[int, ...]], state: Any) -> Any:
    stages.append(rules.stage_of(state))
    return rules.key_of(state)


def _appended(scores: MutableSequence[int], score: int) -> MutableSequence[int]:
    """Append a score, after moving to wider storage if that is needed for the score or its negative."""
    if not -128 < score < 128 and isinstance(scores, array):
        if score.bit_length() >= 64:
            scores = list(scores)
        elif scores.typecode != "q":
            scores = array("q", scores)
    scores.append(score)
    return scores
