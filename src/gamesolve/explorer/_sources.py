"""One view of the four things that a page can be made from: their positions, moves and values."""

import math
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import attrs

from gamesolve._core.bases import AnyGame
from gamesolve._core.contents import objects_in
from gamesolve._core.freezing import is_hashable
from gamesolve._core.objects import stored_attributes
from gamesolve._core.outlines import outline_of
from gamesolve._core.rules import Rules, bound_rules
from gamesolve._core.text import brief
from gamesolve._identity.keying import run_from
from gamesolve._search.queries import Queries
from gamesolve.analysis.tablebase import Tablebase, tabulate
from gamesolve.chance import Expectations
from gamesolve.errors import InputError, LimitError
from gamesolve.game import Game
from gamesolve.solver import Solver
from gamesolve.strategy import Strategy

MAX_MOVES = 20_000
"""The most moves of one position that a page lists."""

_ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+>")

_Result = TypeVar("_Result")

Number = int | Fraction | float


class Verdict(NamedTuple):
    """What is known of a position or a move, for the player on turn. `None` is unknown."""

    lower: Number | None
    upper: Number | None
    distance: int | None = None


class Step(NamedTuple):
    move: Any
    target: Any
    reward: int
    again: bool
    chance: Fraction | None = None
    """The probability, if the move is an outcome of chance."""


class Source(ABC):
    """Positions are whatever `start` and the targets of `steps` are."""

    rules: Rules
    start: Any
    error: float = 0
    """How far a value may be off."""
    opponent: int | None = None
    """The side that the page plays itself: 0 for the one on turn at the start, and 1 for the other."""

    def text_of(self, state: Any) -> str:
        """What `show` gives, unless it has only the addresses of objects: then their attributes."""
        text = str(self.rules.game.show(state))
        if not _ADDRESS.search(text) or text != repr(state):
            return text
        lines = []
        for part in state if isinstance(state, tuple | list) else [state]:
            fields = stored_attributes(part) if repr(part) == object.__repr__(part) else {}
            lines += [f"{name} = {item!r}" for name, item in fields.items()] or [repr(part)]
        return _ADDRESS.sub(">", "\n".join(lines))

    @abstractmethod
    def identity(self, position: Any) -> Hashable:
        """A value that is equal only for positions that look alike and play alike."""

    @abstractmethod
    def state(self, position: Any) -> Any: ...

    @abstractmethod
    def steps(self, position: Any) -> Sequence[Step]: ...

    @abstractmethod
    def verdict(self, position: Any) -> Verdict: ...


def with_source(source: object, state: Any, action: Callable[[Source], _Result]) -> _Result:
    """Give `action` the positions from `state` on. The user's state is left as it was."""
    if isinstance(source, Strategy):
        return action(_FromStrategy(source, state))
    if isinstance(source, Solver):
        return run_from(
            _unmerged(source._runner.game, state),
            state,
            lambda rules: action(_FromSolver(source, rules, state)),
        )
    if isinstance(source, Tablebase | Expectations):
        source.value(state)  # A closed table, or one without this state, refuses at once.
        return run_from(
            _unmerged(source._solved.rules.game, state),
            state,
            lambda rules: action(_FromTable(source, rules, state)),
        )
    raise InputError(
        f"source is {brief(source)}; expected a Solver, a Tablebase, an Expectations or a Strategy"
    )


def _unmerged(game: AnyGame, state: Any) -> Rules:
    """The game's rules. For states that are equal only to themselves, the key is to be their contents."""
    rules = bound_rules(game)
    return attrs.evolve(rules, key=None) if is_hashable(state) and objects_in(state) else rules


class _Played(Source):
    """Positions are the states that `play` gives. Merging them by `key` would turn the board."""

    def __init__(self, rules: Rules, start: Any) -> None:
        self.rules, self.start = rules.guarded(start), start

    def identity(self, position: Any) -> Hashable:
        # A state's own `==` may leave out a symmetry too.
        return self.rules.position(position), outline_of(position), self.text_of(position)

    def state(self, position: Any) -> Any:
        return position

    def steps(self, position: Any) -> Sequence[Step]:
        weights = Counter[Any]()
        for outcome, weight in self.rules.outcomes(position):
            weights[outcome] += weight
        moves, total = weights or self.rules.first_moves(position, MAX_MOVES + 1), weights.total()
        if len(moves) > MAX_MOVES:
            raise LimitError(f"{brief(position)} has more than {MAX_MOVES:,} moves, too many for a page")
        return [
            Step(move, *self.rules.step(position, move), Fraction(weights[move], total) if total else None)
            for move in moves
        ]


class _FromTable(_Played):
    def __init__(
        self, table: Tablebase[Any, Any] | Expectations[Any, Any, Any], rules: Rules, start: Any
    ) -> None:
        super().__init__(rules, start)
        self._table = table
        self.error = table.error if isinstance(table, Expectations) else 0

    def verdict(self, position: Any) -> Verdict:
        table = self._table
        value = table.value(position)
        return Verdict(value, value, table.distance(position) if isinstance(table, Tablebase) else None)


class _FromSolver(_Played):
    """Each position is a query of its own.

    After n queries have met a limit, the next gets 1/(n + 1) of the time limit. So however large the page
    is, those that fail take only a dozen or so times that limit, and the nearest positions get most of it.
    """

    def __init__(self, solver: Solver[Any, Any], rules: Rules, start: Any) -> None:
        super().__init__(rules, start)
        self._runner = solver._runner
        self._stops = 0
        self._by_key: dict[Hashable, Verdict] = {}

    def verdict(self, position: Any) -> Verdict:
        key = self.rules.key_of(position)
        if key not in self._by_key:
            self._by_key[key] = self._judge(position)
        return self._by_key[key]

    def _judge(self, state: Any) -> Verdict:
        if not self.rules.is_over(state):
            return self._runner.run(self._query, state)
        score = self.rules.score_of(state)
        return Verdict(score, score, 0 if score and self.rules.reward is None else None)

    def _query(self, queries: Queries[Any, Any], state: Any) -> Verdict:
        meter = self._runner.meter
        if math.isfinite(meter.seconds_left):
            meter.keep_back(meter.seconds_left * self._stops / (self._stops + 1))
        try:
            value = queries.value(state)
        except LimitError as error:
            if not meter.is_limit(error):
                raise
            self._stops += 1
            return Verdict(meter.lower, meter.upper)
        return Verdict(value, value)


class _FromStrategy(Source):
    """Positions are the numbers in the strategy's graph, and values are those of best play against it."""

    def __init__(self, strategy: Strategy[Any, Any], state: Any) -> None:
        graph = self._graph = strategy._graph
        self.rules, reached = graph.rules, set(graph.reached())
        self.rules.game.validate(state)
        sides = (strategy.on_turn, not strategy.on_turn) if self.rules.key or is_hashable(state) else ()
        numbers = (graph.number_of(state, is_ours) for is_ours in sides)
        self.start = next((number for number in numbers if number in reached), None)
        if self.start is None:
            raise InputError(f"{brief(state)} does not come up in this strategy")
        self.opponent = 0 if graph.is_ours[self.start] else 1
        game = _Explicit(
            {at: [(step.target, step.reward, step.again) for step in self.steps(at)] for at in reached},
            {at: score if graph.is_ours[at] else -score for at, score in graph.final_scores.items()},
        )
        self._table = tabulate(game, self.start, max_states=len(reached), engine="python")

    def identity(self, position: int) -> Hashable:
        return position

    def state(self, position: int) -> Any:
        return self._graph.states[position]

    def steps(self, position: int) -> Sequence[Step]:
        is_ours = self._graph.is_ours
        return [
            Step(move, target, gain if is_ours[position] else -gain, is_ours[target] == is_ours[position])
            for move, gain, target in self._graph.edges[position]
        ]

    def verdict(self, position: int) -> Verdict:
        value = self._table.value(position)
        return Verdict(value, value, self._table.distance(position))


_Edge = tuple[int, int, bool]


@attrs.frozen(eq=False)
class _Explicit(Game[int, _Edge]):
    """A game given as a graph. A move is its own target, reward, and whether the mover plays again."""

    edges: dict[int, list[_Edge]]
    scores: dict[int, int]

    def moves(self, state: int) -> list[_Edge]:
        return self.edges[state]

    def play(self, state: int, move: _Edge) -> int:
        return move[0]

    def reward(self, state: int, move: _Edge) -> int:
        return move[1]

    def plays_again(self, state: int, move: _Edge) -> bool:
        return move[2]

    def final_score(self, state: int) -> int:
        return self.scores[state]
