"""What is asked at the root, written once for every engine: narrowing a value and choosing moves."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any, Generic

from gamesolve._core.checks import contradiction, require_hashable
from gamesolve._core.limits import MAX_DEPTH, cycle_error, too_deep
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.scores import next_threshold, question, worth
from gamesolve._core.text import brief
from gamesolve._results import Outcome, ReviewedMove
from gamesolve._search.engine import Engine
from gamesolve._search.record import own_moves
from gamesolve._search.resigning import Resignations
from gamesolve.errors import CycleError, LimitError
from gamesolve.game import Move, State

_MOVES_AFTER_LIMIT = 1000  # A query that has met its limit must end promptly.


class Queries(Generic[State, Move]):
    """Each query is a series of an engine's tests. The meter is told the bounds as they are proved."""

    def __init__(self, rules: Rules, engine: Engine, meter: Meter) -> None:
        self._rules = rules
        self._engine = engine
        self._meter = meter

    def solve(self, state: State) -> tuple[int, Move | None]:
        value = self.value(state)
        return value, self.choose(state, value)

    def outcome(self, state: State, lead: int) -> Outcome:
        meter = self._meter
        meter.lower, meter.upper = self._rules.bounds_of(state)
        for threshold, outcome in ((1 - lead, Outcome.WIN), (-lead, Outcome.DRAW)):
            if meter.upper is None or meter.upper >= threshold:
                meter.question = "at least {}?", threshold
                bound = self._engine.test(state, threshold)
                if bound >= threshold:
                    return outcome
                meter.upper = bound
        return Outcome.LOSS

    def is_at_least(self, state: State, threshold: int) -> bool:
        return self._engine.test(state, threshold) >= threshold

    def move_values(self, state: State) -> dict[Move, int]:
        meter = self._meter
        moves = self._rules.legal_moves(state)
        meter.lower, meter.upper = self._rules.bounds_of(state)
        values: dict[Move, int] = {}
        for move in moves:
            require_hashable(move, "the move")
            child, reward, again = self._step(state, move)
            value = values[move] = worth(reward, again, self._value(child, move))
            if meter.upper is not None and value > meter.upper:
                raise contradiction(state)
            meter.lower = value if meter.lower is None else max(meter.lower, value)
            meter.check_time()
        return values

    def best_moves(self, state: State) -> tuple[Move, ...]:
        moves = self._rules.legal_moves(state)
        return self._best_among(state, moves, self.value(state))

    def _best_among(self, state: State, moves: Sequence[Move], value: int) -> tuple[Move, ...]:
        best = tuple(move for move in moves if self._reaches(state, self._step(state, move), value))
        if moves and not best:
            raise contradiction(state)
        return best

    def best_line(self, state: State) -> tuple[Move, ...]:
        value = self.value(state)
        line: list[Move] = []
        states = [state]
        seen = {self._rules.position(state): 0}
        while (move := self.choose(state, value)) is not None:
            if len(line) == MAX_DEPTH:
                raise too_deep()
            line.append(move)
            state, reward, again = self._step(state, move)
            value = value - reward if again else reward - value
            first = seen.setdefault(self._rules.position(state), len(line))
            if first != len(line):
                raise cycle_error(states[first:], self._rules.game.show)
            states.append(state)
        return tuple(line)

    def review(self, state: State, record: Iterable[Any]) -> tuple[ReviewedMove[State, Move], ...]:
        moves = own_moves(self._rules, state, record)
        if not moves:
            return ()
        reviewed = []
        value, lead = self.value(state), 0
        for move in moves:
            best = self._best_among(state, self._rules.legal_moves(state), value)
            child, reward, again = self._step(state, move)
            after = self._value(child, move)
            loss = value - worth(reward, again, after)
            if loss < 0 or (loss == 0) != (move in best):
                raise contradiction(state)
            reviewed.append(ReviewedMove(state, move, loss, best, lead))
            state, value, lead = child, after, lead + reward if again else -lead - reward
        return tuple(reviewed)

    def value(self, state: State) -> int:
        try:
            return self._value(state)
        except LimitError as error:
            if (lower := self._meter.lower) is not None and lower > 0:
                error.args = (
                    f"{error}; a win by at least {brief(lower)} is proved, and the search was looking for a "
                    "higher score: Solver.outcome asks only who wins, and a bounds hint caps the score",
                )
            raise

    def _value(self, state: State, move: Move | None = None) -> int:
        """Close in on the value by MTD(f): one null-window test after another.

        `move` is the one that led to the state, if that is not the query's own.
        """
        template = "at least {1}?" if move is None else "after {0}: at least {1}?"
        lower, upper = self._rules.bounds_of(state)
        tests = 0
        while True:
            if move is None:
                self._meter.lower, self._meter.upper = lower, upper
            if lower is not None and upper is not None and lower >= upper:
                if lower > upper:
                    raise contradiction(state)
                return lower
            threshold = next_threshold(lower, upper, tests)
            self._meter.question = template, move, threshold
            bound = self._engine.test(state, threshold)
            lower, upper = (bound, upper) if bound >= threshold else (lower, bound)
            tests += 1

    def _step(self, state: State, move: Move) -> tuple[State, int, bool]:
        return self._rules.guarded(state).step(state, move)

    def _reaches(self, state: State, step: tuple[State, int, bool], value: int) -> bool:
        """Whether a move is worth `value`, which no move in `state` exceeds."""
        self._meter.check_time()
        self._meter.question = "which move gets {}?", value
        child, reward, again = step
        bound = worth(reward, again, self._engine.test(child, question(reward, again, value)))
        if bound > value:
            raise contradiction(state)
        return bound == value

    def choose(self, state: State, value: int) -> Move | None:
        rules = self._rules
        moves: Any = rules.ordered_moves(state)
        if not moves:
            if rules.score_of(state) != value:
                raise contradiction(state)
            return None
        move: Move
        if value > 0 and len(moves) > 1:
            for move in moves:
                self._meter.check_time()
                child, reward, again = self._step(state, move)
                if rules.is_over(child) and worth(reward, again, rules.score_of(child)) == value:
                    return move
        for place, move in enumerate(moves):
            step = self._step(state, move)
            if not self._reaches(state, step, value):
                continue
            if value < 0 and place + 1 < len(moves):
                resignations = Resignations(rules.guarded(state), self._meter, value)
                if resignations.include(step):
                    longer = self._longer_defence(state, moves[place + 1 :], value, resignations)
                    return move if longer is None else longer
            return move
        raise contradiction(state)

    def _longer_defence(
        self, state: State, moves: Sequence[Move], value: int, resignations: Resignations
    ) -> Move | None:
        for move in moves:
            step = self._step(state, move)
            # The value and an optimal move are proved, so a cycle here only rules this move out.
            with contextlib.suppress(CycleError):
                if not resignations.include(step) and self._reaches(state, step, value):
                    return move
        return None

    def proven_move(self, state: State) -> Move | None:
        """A move that is already known to be worth the proven lower bound."""
        meter, lower = self._meter, self._meter.lower
        if lower is None:
            return None
        try:
            moves: Any = self._rules.ordered_moves(state)  # Still on the clock, in case they are very many.
        except LimitError:
            return None
        meter.end_search()
        move: Move
        for move in moves[:_MOVES_AFTER_LIMIT]:
            child, reward, again = self._step(state, move)
            try:
                if worth(reward, again, self._engine.test(child, question(reward, again, lower))) >= lower:
                    return move
            except LimitError:
                continue
        return None
