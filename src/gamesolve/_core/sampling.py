"""A few random games in Python, to see what a game's states and scores look like."""

import contextlib
import random
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

from gamesolve._core.rules import Rules

_MOST_MOVES = 200
_PLIES_OF_SCORING = 40
# Only slow rules run out of time, so as a rule the same game gives the same sample, and the same code.
_SECONDS_A_PLY = 0.001


def sample_states(
    rules: Rules, starts: Sequence[Any], plies: int, pause: Callable[[], None] = lambda: None
) -> list[Any]:
    """The starts, and states from about this many plies of play. A line on which the rules fail just ends."""
    chance, states = random.Random(0), list(starts)
    deadline = perf_counter() + plies * _SECONDS_A_PLY
    while plies > 0 and perf_counter() < deadline:
        state, plies = chance.choice(starts), plies - 1
        with contextlib.suppress(Exception):
            while (
                plies > 0 and perf_counter() < deadline and (moves := rules.first_moves(state, _MOST_MOVES))
            ):
                states.append(rules.play(state, moves[-(plies & 1)]))
                state, plies = rules.play(state, chance.choice(moves)), plies - 1
                states.append(state)
                paused = perf_counter()
                pause()
                deadline += perf_counter() - paused
    return states


def keys_of(rules: Rules, states: Sequence[Any]) -> list[Any]:
    keys = []
    for state in states:
        with contextlib.suppress(Exception):
            keys.append(rules.key_of(state))
    return keys


def score_scale(rules: Rules, state: Any) -> int:
    """Roughly how large scores get: all that changes hands in the first plies of one random game."""
    chance, total = random.Random(0), 0
    with contextlib.suppress(Exception):
        for _ in range(_PLIES_OF_SCORING * (rules.reward is not None)):
            moves = rules.first_moves(state, _MOST_MOVES)
            if not moves:
                break
            state, reward, _again = rules.step(state, chance.choice(moves))
            total += abs(reward)
    return total
