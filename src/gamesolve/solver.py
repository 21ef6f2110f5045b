"""The root logic, written once for both engines: narrowing a value, choosing moves, and limits."""

import threading
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack

import attrs

from gamesolve._options import EngineName, SolverOptions, check_options
from gamesolve._results import Outcome, Progress, Solution, Stats
from gamesolve._rules import (
    MAX_DEPTH,
    contradiction,
    cycle_error,
    question,
    require_hashable,
    rules_of,
    too_deep,
    worth,
)
from gamesolve.analysis.grundy import NimValues
from gamesolve.caches import Cache
from gamesolve.engines.choice import EngineChoice
from gamesolve.engines.meter import Meter
from gamesolve.errors import InputError, LimitError
from gamesolve.game import Game, Move, State

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Solver", "solve"]

_Answer = TypeVar("_Answer")

_BOUNDLESS_MB = 2**40  # More than any machine has, and little enough for arithmetic in floats.


def solve(game: Game[State, Move], state: State, **options: Unpack[SolverOptions]) -> Solution[Move]:
    """The state's value and an optimal move. Short for `Solver(game, **options).solve(state)`."""
    return Solver(game, **options).solve(state)


class Solver(Generic[State, Move]):
    """Answers questions about one game, and keeps what it has proved for the next one.

    `cache` holds proven bounds in place of the solver's own memory, which `memory_mb` bounds.
    `threads` applies to the compiled engine. `time_limit` (seconds) and `node_limit` hold for each
    query, and `progress` is called about twice a second.
    """

    def __init__(
        self,
        game: Game[State, Move],
        *,
        cache: Cache | None = None,
        engine: EngineName = "auto",
        memory_mb: float = 256,
        threads: int = 1,
        time_limit: float | None = None,
        node_limit: int | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        self._options = SolverOptions(
            cache=cache,
            engine=engine,
            memory_mb=memory_mb,
            threads=threads,
            time_limit=time_limit,
            node_limit=node_limit,
            progress=progress,
        )
        check_options(**self._options)
        plain = rules_of(game)
        self._meter = Meter(time_limit, node_limit, progress)
        self._rules = attrs.evolve(plain, check_time=self._meter.check_time)
        memory_bytes = min(memory_mb, _BOUNDLESS_MB) * 2**20
        if plain.has_sum_rule:
            memory_bytes /= 2
            nim_values = NimValues(self._rules, self._meter, memory_bytes)
            self._rules = attrs.evolve(self._rules, bounds=nim_values.bounds)
        self._engine = EngineChoice(
            plain,
            self._rules,
            self._meter,
            wanted=engine,
            cache=cache,
            memory_bytes=memory_bytes,
            threads=threads,
        )
        self._stats = Stats(engine_note="nothing has been asked")
        self._lock = threading.RLock()
        self._busy = False

    @property
    def stats(self) -> Stats:
        """What the last query cost."""
        return self._stats

    def solve(self, state: State) -> Solution[Move]:
        """The value and an optimal move.

        The move is the first optimal candidate by priority, except that with a value above 0 one
        that ends the game at once comes first.
        """
        with self._lock:
            value, move = self._query(state, self._solve)
            return Solution(value, move, self._stats)

    def value(self, state: State) -> int:
        """The value under best play, for the player on turn."""
        return self._query(state, self._root_value)

    def outcome(self, state: State, *, lead: int = 0) -> Outcome:
        """The sign of `lead + value`, proving no more than that. `lead` is the mover's margin so far."""
        check_options(lead=lead)
        return self._query(state, lambda state: self._outcome(state, lead))

    def move_values(self, state: State) -> dict[Move, int]:
        """The exact value of every legal move, for the mover, in the order of `moves`."""
        return self._query(state, self._move_values)

    def best_moves(self, state: State) -> tuple[Move, ...]:
        """Every optimal move, in the order of `moves`."""
        return self._query(state, self._best_moves)

    def best_line(self, state: State) -> tuple[Move, ...]:
        """`solve(...).move` again and again, to the end of the game."""
        return self._query(state, self._best_line)

    def solve_many(
        self, states: Iterable[State], *, executor: "Executor | None" = None
    ) -> Generator[Solution[Move], None, None]:
        """A solution for each state, in order, reading `states` only as far as needed.

        With an `executor` its workers do the searching, and closing the iterator cancels what is pending.
        Limits hold for each position, and finished positions go into `cache`.
        """
        from gamesolve._batch import solve_many  # It builds on this class.

        return solve_many(self, states, executor)

    def _query(self, state: State, answer: Callable[[State], _Answer]) -> _Answer:
        meter, engine = self._meter, self._engine
        with self._lock:
            if self._busy:
                raise InputError("this Solver is in the middle of a query; ask another Solver")
            self._rules.accept(state)
            meter.start()
            try:
                self._busy = True
                engine.begin(state)
                return answer(state)
            except LimitError as error:
                error.lower, error.upper = meter.lower, meter.upper
                error.move = self._proven_move(state)
                raise
            finally:
                self._busy = False
                self._stats = Stats(meter.nodes, meter.cache_hits, meter.seconds, engine.name, engine.note)

    def _solve(self, state: State) -> tuple[int, Move | None]:
        value = self._root_value(state)
        return value, self._choose(state, value)

    def _outcome(self, state: State, lead: int) -> Outcome:
        meter = self._meter
        meter.lower, meter.upper = self._rules.bounds_of(state)
        for threshold, outcome in ((1 - lead, Outcome.WIN), (-lead, Outcome.DRAW)):
            if meter.upper is None or meter.upper >= threshold:
                bound = self._test(state, threshold)
                if bound >= threshold:
                    return outcome
                meter.upper = bound
        return Outcome.LOSS

    def _move_values(self, state: State) -> dict[Move, int]:
        meter = self._meter
        moves = self._rules.legal_moves(state)
        meter.lower, meter.upper = self._rules.bounds_of(state)
        values: dict[Move, int] = {}
        for move in moves:
            require_hashable(move, "the move")
            child, reward, again = self._rules.step(state, move)
            value = values[move] = worth(reward, again, self._value(child))
            if meter.upper is not None and value > meter.upper:
                raise contradiction(state)
            meter.lower = value if meter.lower is None else max(meter.lower, value)
            meter.check_time()
        return values

    def _best_moves(self, state: State) -> tuple[Move, ...]:
        moves = self._rules.legal_moves(state)
        value = self._root_value(state)
        best = tuple(move for move in moves if self._reaches(state, self._rules.step(state, move), value))
        if moves and not best:
            raise contradiction(state)
        return best

    def _best_line(self, state: State) -> tuple[Move, ...]:
        value = self._root_value(state)
        line: list[Move] = []
        seen: dict[State, int] = {}
        while (move := self._choose(state, value)) is not None:
            if len(line) == MAX_DEPTH:
                raise too_deep()
            seen[state] = len(line)
            line.append(move)
            state, reward, again = self._rules.step(state, move)
            value = value - reward if again else reward - value
            require_hashable(state, "the state")
            if state in seen:
                raise cycle_error(list(seen)[seen[state] :])
        return tuple(line)

    def _root_value(self, state: State) -> int:
        return self._value(state, report=True)

    def _value(self, state: State, *, report: bool = False) -> int:
        """Close in on the value with one threshold after another."""
        lower, upper = self._rules.bounds_of(state)
        tests = 0
        while True:
            if report:
                self._meter.lower, self._meter.upper = lower, upper
            if lower is not None and upper is not None and lower >= upper:
                if lower > upper:
                    raise contradiction(state)
                return lower
            threshold = _next_threshold(lower, upper, tests)
            bound = self._engine.test(state, threshold)
            lower, upper = (bound, upper) if bound >= threshold else (lower, bound)
            tests += 1

    def _test(self, state: State, threshold: int) -> int:
        if self._rules.has_sum_rule:  # The compiled engine would not apply it.
            lower, upper = self._rules.bounds_of(state)
            if lower is not None and lower == upper:
                return lower
        return self._engine.test(state, threshold)

    def _reaches(self, state: State, step: tuple[State, int, bool], value: int) -> bool:
        """Whether a move is worth `value`, which no move in `state` exceeds."""
        self._meter.check_time()
        child, reward, again = step
        bound = worth(reward, again, self._test(child, question(reward, again, value)))
        if bound > value:
            raise contradiction(state)
        return bound == value

    def _choose(self, state: State, value: int) -> Move | None:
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
                child, reward, again = rules.step(state, move)
                if rules.is_over(child) and worth(reward, again, rules.score_of(child)) == value:
                    return move
        for move in moves:
            if self._reaches(state, rules.step(state, move), value):
                return move
        raise contradiction(state)

    def _proven_move(self, state: State) -> Move | None:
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
            child, reward, again = self._rules.step(state, move)
            try:
                if worth(reward, again, self._test(child, question(reward, again, lower))) >= lower:
                    return move
            except LimitError:
                continue
        return None


_MOVES_AFTER_LIMIT = 1000  # A query that has met its limit must end promptly.
_SMALL_STEPS = 6


def _next_threshold(lower: int | None, upper: int | None, tests: int) -> int:
    """A threshold with lower < threshold <= upper.

    Most values lie near 0, and a test next to an earlier one reuses most of its proof. So start at 0
    and take small steps, then longer ones, so that a far value takes logarithmically many tests.
    """
    step = 1 << max(0, tests - _SMALL_STEPS)
    if lower is not None and upper is not None and 2 * step > upper - lower:
        return (lower + upper + 1) // 2
    if lower is not None and lower >= 0:
        return lower + step
    if upper is not None and upper <= 0:
        return upper - step + 1
    return 1
