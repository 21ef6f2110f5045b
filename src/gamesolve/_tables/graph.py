"""Every position that a game can reach, numbered, with its moves stored backwards in compact arrays."""

import sys
from array import array
from collections import deque
from collections.abc import MutableSequence, Sequence
from typing import Any

import attrs

from gamesolve._core.freezing import is_hashable
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.table_limits import too_many_states
from gamesolve._runtime.headroom import require_memory

_MOVES_PER_LOOK = 2**14  # At the machine's memory.


@attrs.frozen
class Graph:
    """Positions are numbered from 0 and moves from 1. The moves into a position form a chain:

        last_into[position] -> earlier[move] -> earlier[that move] -> ... -> 0

    Chains grow as moves are found, so the moves are never stored forwards and turned around.
    """

    numbers: dict[Any, int]
    """The number of each key."""
    move_counts: "array[int]"
    last_into: "array[int]"
    earlier: "array[int]"
    sources: "array[int]"
    """For each move, twice the number of the position it leaves, plus 1 if the mover plays again."""
    rewards: MutableSequence[int] | None
    """For each move. `None` if all are 0."""
    endings: dict[int, "array[int]"]
    """The finished positions, by final score."""
    odds: "array[int]"
    """In a game with chance, for each position: where its outcomes' weights start, or 0 if it has none."""
    weights: list[int]
    """Lists that each follow their length."""


def explore(rules: Rules, starts: Sequence[Any], max_states: int, meter: Meter) -> Graph:
    """Follow `moves` breadth first from starts whose keys differ.

    A state is let go once its moves are listed; only its key stays.
    """
    key_of, branches, step = rules.key, rules.branches, guarded(rules, starts).step
    numbers = {rules.key_of(start): number for number, start in enumerate(starts)}
    move_counts, earlier, sources = array("I"), array("I", [0]), array("I", [0])
    last_into = array("I", [0]) * len(starts)
    rewards: MutableSequence[int] | None = None
    endings: dict[int, array[int]] = {}
    odds, weights = array("I"), list[int]()
    known_odds: dict[Sequence[int], int] = {(): 0}
    waiting, next_look = deque(starts), _MOVES_PER_LOOK

    while waiting:
        meter.count_node()
        state, number = waiting.popleft(), len(move_counts)
        if len(sources) >= next_look:
            next_look = len(sources) + _MOVES_PER_LOOK
            # A dict doubles all at once, and the values will take about as much.
            require_memory(2 * sys.getsizeof(numbers))
        moves, chances = branches(state)
        if rules.chances is not None:
            if chances not in known_odds:
                known_odds[chances] = len(weights) + 1
                weights += len(chances), *chances
            odds.append(known_odds[chances])
        move_counts.append(len(moves))
        if not moves:
            endings.setdefault(rules.score_of(state), array("I")).append(number)
        for move in moves:
            child, reward, again = step(state, move)
            key = child if key_of is None else key_of(child)
            fresh = len(numbers)
            try:
                target = numbers.setdefault(key, fresh)
            except TypeError:
                rules.checked_key(child)
                raise
            if target != fresh:
                earlier.append(last_into[target])
                last_into[target] = len(sources)
            elif fresh < max_states:
                waiting.append(child)
                earlier.append(0)
                last_into.append(len(sources))
            else:
                raise too_many_states(max_states)
            if reward or rewards is not None:
                rewards = _with_reward(rewards or array("b", bytes(len(sources))), reward)
            sources.append(2 * number + again)

    return Graph(numbers, move_counts, last_into, earlier, sources, rewards, endings, odds, weights)


def guarded(rules: Rules, starts: Sequence[Any]) -> Rules:
    """The rules for play from these states, watched if any of them is mutable."""
    return rules.guarded(next((start for start in starts if not is_hashable(start)), starts[0]))


def _with_reward(rewards: MutableSequence[int], reward: int) -> MutableSequence[int]:
    """Append a reward, moving to wider storage if it does not fit."""
    try:
        rewards.append(reward)
    except OverflowError:
        rewards = array("q", rewards) if reward.bit_length() < 64 else list(rewards)
        rewards.append(reward)
    return rewards
