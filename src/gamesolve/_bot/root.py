"""The state that a bot was asked about: its moves, what is proved of each, and which to play."""

import random
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from time import perf_counter
from typing import Any

from gamesolve._bot.player import Oracle, Search
from gamesolve._bot.python_scale import OPEN, PythonScale
from gamesolve._bot.rules import PlayRules
from gamesolve._bot.searches.proofs import back_up_bounds, least_worth, most_worth, narrow
from gamesolve._bot.searches.scale import FAR, distance_of, ending, in_parts, score_of
from gamesolve._bot.searches.space import ALL, SOME, TreeNode
from gamesolve._core.checks import as_iterable, require_hashable
from gamesolve._core.meter import Meter

CHECKED = 4
"""The least merit of a move that deepening has preferred after seeing every reply."""

_LISTING_SHARE = 0.05  # Of the time. A state with very many moves is searched by those that this allows.
_ALWAYS_LISTED = 256
_LONGEST_LINE = 200
_EVALUATED = 8


class RootMove(TreeNode):
    """A move at the root, with `low` and `high` as proven bounds on what it is worth.

    `merit` orders the moves by what the main search thinks of them, and `estimate` is its guess.
    """

    def __init__(self, move: Any, step: tuple[Any, int, bool], *, is_candidate: bool) -> None:
        self.move, self.is_candidate = move, is_candidate
        self.state, self.reward, self.again = step
        self.lower, self.upper = -OPEN, OPEN
        self.merit = self.visits = 0
        self.estimate: Any = None


class Root(PythonScale, TreeNode):
    """The state that a move is sought in. It is a node and its own `Space`, to back up bounds."""

    def __init__(self, rules: PlayRules, state: Any) -> None:
        super().__init__(rules)
        self._rules, self.state = rules, state
        self.lines: list[RootMove] = []
        self.lower, self.upper = self.scaled(rules.bounds_of(state))
        self.secured = -OPEN
        """What some move is proved to be worth. `lower` may be higher, from a hint or the book."""
        self.coverage, self.weights, self.has_all_candidates = SOME, 0, False

    def children(self, node: TreeNode) -> list[RootMove]:
        return self.lines

    def list_moves(self, meter: Meter, most: int, chance: random.Random) -> None:
        """Fill `lines` with up to `most` moves. Unless the game is over, there is at least one, whatever the
        time.
        """
        rules, state = self._rules, self.state
        spare = meter.seconds_left * (1 - _LISTING_SHARE)
        for move, is_candidate in islice(self._distinct_moves(), most):
            line = RootMove(move, rules.step(state, move), is_candidate=is_candidate)
            line.lower, line.upper = self.scaled(rules.bounds_of(line.state))
            line.index, line.rank = len(self.lines), rules.priority_of(state, move)
            self.lines.append(line)
            if meter.seconds_left < (spare if len(self.lines) > _ALWAYS_LISTED else 0):
                break
        chance.shuffle(self.lines)
        self.lines.sort(key=lambda line: (line.is_candidate, line.rank), reverse=True)
        if self.lines:
            self._back_up()
        else:
            value = ending(self.space, rules.score_of(state), 0)
            narrow(self.space, self, value, value)

    def _distinct_moves(self) -> Iterator[tuple[Any, bool]]:
        """Each move once, with whether it is a candidate. The candidates come first."""
        rules, seen = self._rules, set[Any]()
        for name, method in ("candidates", rules.candidates), ("moves", rules.moves):
            self.has_all_candidates = bool(seen)
            for move in () if method is None else as_iterable(method(self.state), name, self.state):
                require_hashable(move, "the move")
                if move not in seen:
                    seen.add(move)
                    yield move, name == "candidates"
        self.coverage = ALL

    def has_fewer_lines_than(self, lines: float, chance: random.Random, seconds: float) -> bool:
        """Guess whether there are fewer lines of play than this, from one random line (Knuth's estimate)."""
        rules, state, deadline = self._rules, self.state, perf_counter() + seconds
        for _ in range(_LONGEST_LINE):
            lower, upper = rules.bounds_of(state)
            moves = [] if rules.candidates is None else list(islice(rules.candidates(state), _ALWAYS_LISTED))
            moves = moves or rules.first_moves(state, _ALWAYS_LISTED)
            if not moves or (lower is not None and lower == upper):
                return True
            lines /= len(moves)
            if lines < 1 or perf_counter() > deadline:
                break
            state = rules.play(state, chance.choice(moves))
        return False

    def is_evaluated_alike(self) -> bool:
        """Whether `evaluate` gives one number to most of a few moves, as a count of material often does."""
        rules, lines = self._rules, self.lines[:_EVALUATED]
        counts = Counter(rules.evaluation_of(line.state) for line in lines if not rules.is_over(line.state))
        return max(counts.values(), default=0) > max(1, len(lines) // 2)

    def learn(self, oracle: Oracle, check_time: Callable[[], None]) -> None:
        nodes: list[Any] = [self, *self.lines]
        try:
            for node in nodes:
                narrow(self.space, node, *oracle(node.state))
                check_time()
        finally:
            self._back_up()

    def learn_from(self, search: Search, lines: list[RootMove], open_bound: int) -> None:
        """Take over what a search has proved of these lines."""
        is_news = False
        for line, node in zip((self, *lines), (search.root, *search.children), strict=True):
            lower = -OPEN if (lower := node.lower) == -open_bound else lower
            upper = OPEN if (upper := node.upper) == open_bound else upper
            if lower > line.lower or upper < line.upper:
                narrow(self.space, line, lower, upper)
                is_news = True
        if is_news:
            self._back_up()

    def _back_up(self) -> None:
        back_up_bounds(self.space, self)
        for line in self.lines:
            line.low, line.high = least_worth(self.space, line), min(most_worth(self.space, line), self.upper)
        self.secured = max(line.low for line in self.lines)

    @property
    def is_solved(self) -> bool:
        """Whether some move is proved to get the best score."""
        return score_of(self.space, self.secured) == score_of(self.space, self.upper)

    @property
    def is_settled(self) -> bool:
        """Whether there is nothing more to prove."""
        return self.secured == self.upper or (self.coverage != ALL and self.is_solved)

    def is_lost(self, line: RootMove) -> bool:
        return self.counts_plies and line.high < 0

    def favourite(self) -> RootMove:
        """The move that the main search likes best, among those that are not proved to lose."""
        return max(self.lines, key=lambda line: (not self.is_lost(line), line.merit))

    def choice(self, times_here: Callable[[], int]) -> RootMove:
        space, secured, floor = self.space, self.secured, score_of(self.space, self.secured)
        if self.counts_plies and secured > 0:
            winning = [line for line in self.lines if line.low == secured]
            if distance_of(secured) < FAR:
                return max(winning, key=lambda line: (line.high, line.merit))
            # A hint or the book says that these win, but not which makes progress. Taken in turn, one does.
            return sorted(winning, key=lambda line: line.index)[times_here() % len(winning)]
        safe = max((line for line in self.lines if score_of(space, line.low) == floor), key=_holding_out)
        if self.counts_plies and self.upper < 0:
            # A game that is lost by 1 seldom has a worse score, so that proof is not worth resigning for.
            is_resigning = floor == -1 and distance_of(safe.high) <= 2
            return safe if self.is_solved and not is_resigning else max(self.lines, key=_holding_out)
        if self.is_solved:
            return safe
        hopeful = [line for line in self.lines if score_of(space, line.high) > floor]
        hopeful += [safe] * self.has_evaluate  # Monte Carlo search stops visiting a move once it is solved.
        # Deepening says little of the moves that it has never preferred: one may lose at once.
        trusted = CHECKED * self.has_evaluate
        hopeful = [line for line in hopeful if not self.is_lost(line) and line.merit >= trusted] or hopeful
        best = max(hopeful, key=lambda line: line.merit, default=safe)
        is_comparable = floor == 0 or not self.counts_plies or not self.has_evaluate
        if is_comparable and best.estimate is not None and in_parts(space, best.estimate) < floor:
            return safe
        return best


def _holding_out(line: RootMove) -> tuple[int, int, int]:
    return line.high, line.low, line.merit
