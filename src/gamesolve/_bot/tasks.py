"""The searches that share a move's time. Each is a series of rounds, and pauses for the others."""

import abc
from fractions import Fraction
from typing import Any

from gamesolve._bot.player import SearchPlayer
from gamesolve._bot.root import CHECKED, Root, RootMove
from gamesolve._bot.searches.scale import GAP, PARTS, lowest, score_of
from gamesolve._bot.searches.space import ALPHA_BETA, CANDIDATES, DONE, MONTE_CARLO, PAUSED, START, UNLIMITED
from gamesolve._core.scores import next_threshold

MAX_DEPTH = 2**16 - 1
_STRICT_DEPTH = 12  # A bot that is to look no further than this takes no guess from a deeper search.
_FIRST_QUANTUM = 32


class SearchTask(abc.ABC):
    """One search in a move's time. The task `charged` least for its `share` gets the next quantum."""

    def __init__(self, root: Root, player: SearchPlayer, slot: int, seed: int, share: float) -> None:
        self._root, self._player, self._seed, self.share = root, player, seed, share
        self._lines, coverage = self._lines_to_search()
        self.search = player.search(slot, root.state, self._lines, coverage, seed)
        self.charged = 0.0
        self.is_over = False

    def _lines_to_search(self) -> tuple[list[RootMove], int]:
        root = self._root
        if root.has_all_candidates:
            return [line for line in root.lines if line.is_candidate], CANDIDATES
        return root.lines, root.coverage

    @property
    def quantum(self) -> int:
        return _FIRST_QUANTUM + self.search.job.nodes // 4

    @property
    def is_in_quantum(self) -> bool:
        """Whether the task is part of the way through a quantum, which it finishes first, in any number of
        slices.
        """
        return self.search.stop > self.search.job.nodes

    @property
    def turn(self) -> tuple[bool, bool, bool, float]:
        """The task's place in the queue: the lowest goes next."""
        return (
            not self.is_in_quantum,
            self.search.command != START,
            not self.is_urgent,
            self.charged / self.share,
        )

    @property
    def is_wanted(self) -> bool:
        """Whether the task is still of use. Once the score is proved, only the distance is still sought."""
        return not self._root.is_solved

    @property
    def is_urgent(self) -> bool:
        return self.search.command == START

    @property
    def has_repeated(self) -> bool:
        return bool(self.search.job.has_repeated)

    def end_quantum(self) -> None:
        """A hook for the end of a quantum, when the task may look at what the others have found."""
        return

    def end_round(self) -> None:
        search = self.search
        self.report()
        self.is_over = search.status != DONE or not self._begin_round()
        search.job.node = search.root

    def report(self) -> None:
        if self.search.command != START or self.search.status == DONE:
            self._root.learn_from(self.search, self._lines, self._player.open)

    @abc.abstractmethod
    def _begin_round(self) -> bool:
        """Give the search its next command, if there is one."""


class Deepening(SearchTask):
    """Iterative deepening. With no `evaluate`, it looks only for short wins and for distances."""

    sees_every_reply = False
    """Whether the search finds, early on, each move that loses at once."""

    def __init__(
        self, root: Root, player: SearchPlayer, slot: int, seed: int, share: float, depth: int | None
    ) -> None:
        super().__init__(root, player, slot, seed, share)
        self._limit = min(depth or MAX_DEPTH, MAX_DEPTH)
        self.search.job.is_strict = self._limit <= _STRICT_DEPTH
        self.depth = 0
        self._may_restart = depth is None and root.counts_plies
        self._before_best = 0
        """How many moves this round searches before the last one's best."""
        self._first: RootMove | None = None
        """The move that the last restart was for."""

    def _lines_to_search(self) -> tuple[list[RootMove], int]:
        return self._root.lines, self._root.coverage  # The candidates need not keep the shortest win.

    @property
    def is_wanted(self) -> bool:
        return True

    @property
    def is_urgent(self) -> bool:
        """Whether the first two plies are unfinished. They go first, so that no win at once is missed."""
        return self.depth <= 2

    def end_quantum(self) -> None:
        """Start again if another move is to be played, since alpha-beta looks closely only at its best."""
        root = self._root
        if not self._may_restart or self.is_urgent or root.upper < 0 or root.secured > 0:
            return
        if root.has_evaluate:
            leader = max(root.lines, key=lambda line: line.merit)
            child = self.search.children[root.lines.index(leader)]
            is_due = root.is_lost(leader) or (child.upper < 0 if leader.again else child.lower > 0)
        else:
            leader = root.favourite()
            is_due = leader is not root.lines[self.search.root.best]
        if is_due and leader is not self._first:
            self._restart(leader)

    def _restart(self, leader: RootMove) -> None:
        root, old = self._root, self.search
        self.report()
        has_repeated, self._first, self.depth = old.job.has_repeated, leader, 0
        old.command, old.status = START, PAUSED  # If the time runs out now, its memory must not be read.
        self.search = self._player.search(old.slot, root.state, root.lines, root.coverage, self._seed)
        self.search.job.has_repeated = has_repeated
        for line in root.lines if root.has_evaluate else ():
            line.merit = min(line.merit, CHECKED)

    def _begin_round(self) -> bool:
        if self.depth == self._limit:
            return False
        search, root = self.search, self.search.root
        if not self._root.has_evaluate and self._root.upper >= 0 >= self._root.secured:
            root.best = self._lines.index(self._root.favourite())
        elif self._root.has_evaluate and self.depth >= 2:
            self._follow_playouts()
        # Every other thread works a ply ahead. A deep search is a narrow one, which affords longer steps.
        step = 1 + self.depth // 24 + (self.depth == 2 and self._root.has_evaluate and search.slot % 2)
        self.depth = min(self._limit, self.depth + step)
        search.command, root.left = ALPHA_BETA, self.depth
        root.is_thorough = self.depth == 2 and self.sees_every_reply
        root.low, root.high, root.value = -self._player.open, self._player.open, -self._player.open
        return True

    def _follow_playouts(self) -> None:
        """Put the moves with the most playouts first, since alpha-beta keeps the first of equal moves."""
        lines, search, last = self._lines, self.search, self.search.root.best
        first = max(range(len(lines)), key=lambda index: lines[index].visits)
        if lines[first].visits:
            for line, child in zip(lines, search.children, strict=True):
                child.rank = line.visits
            search.children[last].rank, search.root.best = GAP - 1, first
            self._before_best = int(first != last)

    def report(self) -> None:
        """Report the best move so far, which is no worse than the last round's once that is searched."""
        super().report()
        root = self.search.root
        has_best = self.search.status == DONE or root.tried > 1 + self._before_best
        if self._root.has_evaluate and self.depth and has_best and root.value > -self._player.open:
            line = self._lines[root.best]
            merit = 2 * self.depth + (self.search.status == DONE)
            if merit > line.merit:
                line.merit, line.estimate = merit, self._estimate(root.value)

    def _estimate(self, value: int) -> Any:
        root = self._root
        if not root.has_chance:
            return score_of(root.space, value) if abs(value) > GAP else value
        return Fraction(value * (1 if root.has_reward else self.search.job.largest_guess + 1), PARTS)


class Proving(SearchTask):
    """Closes in on the score by MTD(f), as `solve` does: with one null-window test after another."""

    _tests = 0

    def _begin_round(self) -> bool:
        root, node = self._root, self.search.root
        if root.is_solved:
            return False
        secured = root.unscaled(root.secured, root.upper)[0]
        lower, upper = root.unscaled(root.lower, root.upper)
        # A bound from a hint or the book still needs its move.
        threshold = (
            lower if lower is not None and lower != secured else next_threshold(lower, upper, self._tests)
        )
        threshold = lowest(root.space, threshold)
        if abs(threshold) >= self._player.open or (self._tests and node.low == threshold):
            return False
        self._tests += 1
        self.search.command, node.left, node.low, node.high = ALPHA_BETA, UNLIMITED, threshold, threshold
        return True


class Sampling(SearchTask):
    """Monte Carlo tree search. Beside deepening, it only orders the moves."""

    def _begin_round(self) -> bool:
        search = self.search
        is_first, search.command, search.root.quota = search.command == START, MONTE_CARLO, 2**62
        return is_first

    def end_quantum(self) -> None:
        for line, child in zip(self._lines, self.search.children, strict=True):
            line.visits = max(line.visits, child.visits)
            line.merit = line.merit if self._root.has_evaluate else line.visits

    def report(self) -> None:
        super().report()
        parts = PARTS if self._root.has_chance else 1
        for line, child in zip(self._lines, self.search.children, strict=True):
            if child.visits and not self._root.has_evaluate:
                mean = line.reward + Fraction(
                    child.total if line.again else -child.total, child.visits * parts
                )
                if line.estimate is None or child.visits >= line.merit:
                    line.merit, line.estimate = child.visits, mean
