"""Wins within a number of plies, as a game that the ordinary search solves.

In the race, a state also says whether the attacker is on turn, and every ply costs the attacker a point. So a
state is worth at least -n to the attacker exactly if they can force a win in n plies. A test against -n never
looks further than n plies, so positions may repeat, and what it proves holds however they were reached.
"""

import operator
from collections.abc import Hashable, Iterable
from typing import Any, Generic

import attrs

from gamesolve._core.checks import require_hashable
from gamesolve._core.limits import MAX_DEPTH, too_deep
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.scores import Bounds
from gamesolve._search.engine import Engine
from gamesolve.errors import InputError
from gamesolve.game import Move, State

_RaceState = tuple[Any, bool]
_NEVER = 2 * MAX_DEPTH  # What an ending costs an attacker who has not won.
_STEADY_PLIES = 32  # Up to here the limit grows by two plies, and then by half.


@attrs.frozen
class Race:
    """The rules of the race. They compile together with the game's."""

    rules: Rules
    is_mutable: bool
    """Whether a generator of moves must be run to its end, as it may have a move to take back."""

    def moves(self, race: _RaceState) -> Iterable[Any]:
        return self.rules.moves(race[0])

    def play(self, race: _RaceState, move: Any) -> _RaceState:
        return self.rules.play(race[0], move), race[1] == self.plays_again(race, move)

    def plays_again(self, race: _RaceState, move: Any) -> bool:
        return self.rules.plays_again is not None and bool(self.rules.plays_again(race[0], move))

    def reward(self, race: _RaceState, move: Any) -> int:
        return -1 if race[1] else 1

    def final_score(self, race: _RaceState) -> int:
        score = operator.index(self.rules.final_score(race[0]))
        if race[1]:
            return 0 if score > 0 else -_NEVER
        return 0 if score < 0 else _NEVER

    def key(self, race: _RaceState) -> Hashable:
        return self.rules.key(race[0]), race[1]  # type: ignore[misc]

    def priority(self, race: _RaceState, move: Any) -> int:
        return self.rules.priority(race[0], move)  # type: ignore[misc]

    def bounds(self, race: _RaceState) -> Bounds:
        """A game that is not over takes another ply, so the last ply of a search needs no nodes."""
        moves = self.rules.moves(race[0])
        if any(True for _ in (list(moves) if self.is_mutable else moves)):
            return (None, -1) if race[1] else (1, None)
        score = self.final_score(race)
        return score, score


def race_of(rules: Rules, is_mutable: bool) -> Rules:
    if rules.reward is not None:
        raise InputError(
            f"{type(rules.game).__name__} overrides reward, so its last score does not tell who won; "
            "wins within a number of plies need a game that pays only final_score"
        )
    race = Race(rules, is_mutable)
    hints = {
        name: getattr(rules, name) and getattr(race, name) for name in ("plays_again", "key", "priority")
    }
    if rules.default_key:  # It reads a tuple as well as what is in it.
        hints["key"] = rules.key
    return Rules(
        rules.game,
        race.moves,
        race.play,
        race.final_score,
        race.reward,
        impartial=False,
        hints=(),
        bounds=race.bounds,
        **hints,
    )


class Wins(Generic[State, Move]):
    """The queries about wins within a number of plies. The engine searches the race."""

    def __init__(self, rules: Rules, engine: Engine, meter: Meter) -> None:
        self._rules, self._engine, self._meter = rules, engine, meter

    def win_in(self, state: State, within: int, is_attacker: bool = True) -> int | None:
        return self._plies(state, is_attacker, within, None)

    def is_won(self, state: State, is_attacker: bool, within: int) -> bool:
        return self._test(state, is_attacker, within) <= within

    def fewest_plies(self, state: State, within: int) -> int:
        """The plies that the mover's win takes, where it is known to take at most `within`."""
        least = 1
        while least < within:
            limit = least if least < _STEADY_PLIES else (least + within) // 2
            plies = self._test(state, True, limit)
            least, within = (least, plies) if plies <= limit else (plies, within)
        return within

    def _test(self, state: State, is_attacker: bool, limit: int) -> int:
        """A bound on the plies that the attacker's win takes, on the same side of the limit as they are."""
        bound = self._engine.test((state, is_attacker), -limit if is_attacker else limit + 1)
        return -bound if is_attacker else bound

    def winning_moves(self, state: State, within: int) -> dict[Move, int]:
        found: dict[Move, int] = {}
        for move in self._rules.legal_moves(state) if within else ():
            require_hashable(move, "the move")
            child, _, again = self._rules.guarded(state).step(state, move)
            if (plies := self._plies(child, again, within - 1, move)) is not None:
                found[move] = plies + 1
            self._meter.check_time()
        return found

    def _plies(self, state: State, is_attacker: bool, within: int, move: Move | None) -> int | None:
        """Deepen until the attacker wins, and then close in on the fewest plies."""
        if self._rules.is_over(state):
            return 0 if self._rules.score_of(state) * (1 if is_attacker else -1) > 0 else None
        least, most = 1, None  # The plies that a win takes, if there is one.
        while least <= within and least != most:
            if least > MAX_DEPTH:
                raise too_deep()
            if most is not None:
                limit = (least + most - 1) // 2
            elif least > _STEADY_PLIES and self._reaches_fewer_than(state, least // 2):
                return None  # The shortest win meets no position twice with the same player on turn.
            else:
                limit = min(least if least < _STEADY_PLIES else least + least // 2, within, MAX_DEPTH)
            self._meter.question = (
                "a win in {1}?" if move is None else "after {0}: a win in {1}?",
                move,
                limit,
            )
            plies = self._test(state, is_attacker, limit)
            if plies >= _NEVER:
                return None
            least, most = (least, plies) if plies <= limit else (plies, most)
        return most

    def _reaches_fewer_than(self, start: State, count: int) -> bool:
        rules, waiting = self._rules, [start]
        seen = {rules.checked_key(start)}
        while waiting and len(seen) < count:
            state = waiting.pop()
            for move in rules.legal_moves(state):
                self._meter.check_time()
                if (key := rules.checked_key(child := rules.play(state, move))) not in seen:
                    seen.add(key)
                    waiting.append(child)
        return len(seen) < count
