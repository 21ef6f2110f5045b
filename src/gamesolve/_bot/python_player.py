"""A bot's searches on the Python engine."""

import math
import operator
import random
from collections.abc import Iterable, Iterator, Sequence
from time import perf_counter
from typing import Any, Literal

from gamesolve._bot.player import Oracle, RootLine, Search
from gamesolve._bot.python_scale import OPEN, PythonScale
from gamesolve._bot.rules import PlayRules
from gamesolve._bot.searches.commands import carry_out
from gamesolve._bot.searches.proofs import narrow
from gamesolve._bot.searches.space import ALL, GUESS, ONE_AT_RANDOM, SAMPLES, START, SearchJob, TreeNode
from gamesolve._core.meter import Meter
from gamesolve._search.memo import Memo

_SLICE_SECONDS = 0.01
_NODE_BYTES = 600
_MANY = 256  # Children are gone through this many at a time, between two looks at the clock.
_UNPLAYED: Any = object()
_EMPTY = (-OPEN, OPEN, 0, 0, 0, -1, 0, 0)
_by_rank = operator.attrgetter("rank")


class PythonNode(TreeNode):
    """A node of a search in Python. Most are never searched, so a move is played only when it must be."""

    move: Any
    state: Any = _UNPLAYED
    key: Any = _UNPLAYED
    children: "Sequence[PythonNode]" = ()
    order: "Sequence[PythonNode]" = ()
    is_hinted = False
    lower, upper, guess, depth, kind, best, visits, total = _EMPTY
    ply = reward = again = weight = weights = left = samples = gain = tried = is_scout = is_thorough = 0


class PythonPlayer:
    name: Literal["python", "compiled"] = "python"
    open = OPEN
    threads = 1
    executable = None

    def __init__(self, rules: PlayRules, meter: Meter, table_bytes: float, stack_bytes: float) -> None:
        self._rules, self._meter, self._room = rules, meter, int(stack_bytes // _NODE_BYTES)
        self._memo: Memo[tuple[Any, ...]] = Memo(table_bytes)
        self._jobs: dict[int, SearchJob] = {}
        self._spaces: dict[int, PythonSpace] = {}
        self._oracle: Oracle | None = None

    def begin(self, oracle: Oracle | None) -> None:
        self._oracle = oracle

    def search(self, slot: int, state: Any, lines: Sequence[RootLine], coverage: int, seed: int) -> Search:
        if slot not in self._jobs:
            job = self._jobs[slot] = SearchJob()
            job.largest_guess = job.spread = 0
        job, root = self._jobs[slot], PythonNode()
        _take_apart(job)
        job.node, job.nodes, job.has_repeated, job.plies, job.walker = root, 0, 0, 0, PythonNode()
        root.state, root.count, root.coverage = state, len(lines), coverage
        root.children = [PythonNode() for _ in lines]
        for index, (child, line) in enumerate(zip(root.children, lines, strict=True)):
            child.parent, child.ply, child.index, child.rank, child.move = root, 1, index, -index, None
            child.state, child.reward, child.again = line.state, line.reward, line.again
            child.lower, child.upper, child.is_hinted = line.lower, line.upper, True
            self._meter.check_time()
        rules: Any = self._rules.guarded(state)
        self._spaces[slot] = PythonSpace(rules, self._meter, job, self._memo, self._oracle, self._room, seed)
        return Search(slot, job, root, root.children, START)

    def run(self, searches: Sequence[Search]) -> None:
        for search in searches:
            space: Any = self._spaces[search.slot]
            space.stop, space.until = search.stop, perf_counter() + _SLICE_SECONDS
            search.status = carry_out(space, search.job, search.command)


def _take_apart(job: SearchJob) -> None:
    """Break the reference cycles of a job's tree, so that it is freed without a full garbage collection."""
    node: Any = getattr(job, "node", None)
    while node is not None and node.ply:
        node = node.parent
    waiting = [] if node is None else [node]
    while waiting:
        node = waiting.pop()
        waiting += node.children
        node.children = node.order = ()


class PythonSpace(PythonScale):
    """The `Space` of the Python engine. The meter's `LimitError` may come from any method."""

    def __init__(
        self,
        rules: PlayRules,
        meter: Meter,
        job: SearchJob,
        memo: Memo[tuple[Any, ...]],
        oracle: Oracle | None,
        room: int,
        seed: int,
    ) -> None:
        super().__init__(rules)
        self._rules, self._meter, self._job, self._memo, self._oracle = rules, meter, job, memo, oracle
        self._room, self._chance = room, random.Random(seed)
        self._history: tuple[dict[Any, int], dict[Any, int]] = {}, {}
        self.stop, self.until = 0, 0.0
        self.isqrt = math.isqrt
        self.random = self._chance.randrange

    def is_spent(self) -> bool:
        return self._job.nodes >= self.stop or perf_counter() >= self.until

    def count_node(self) -> None:
        self._meter.count_node()
        self._job.nodes += 1

    def expand(self, node: PythonNode, coverage: int) -> bool:
        rules, state = self._rules, node.state
        moves: Sequence[Any] = ()
        weights: Sequence[int] = ()
        if coverage != ALL and rules.candidates is not None:
            moves = rules.listed(rules.candidates(state), "candidates", state)
        node.coverage = coverage if moves else ALL
        if not moves:
            moves, weights = rules.branches(state)
        node.count = len(moves)
        if not moves:
            node.value = rules.score_of(state)
        elif coverage == ONE_AT_RANDOM:
            self._walk(state, moves, weights)
        elif len(moves) > self._room:
            return False
        else:
            self._room -= len(moves)
            self._make_children(node, moves, weights)
        return True

    def _walk(self, state: Any, moves: Sequence[Any], weights: Sequence[int]) -> None:
        walker: Any = self._job.walker
        if weights:
            index, rest = 0, self.random(sum(weights)) - weights[0]
            while rest >= 0:
                index += 1
                rest -= weights[index]
        else:
            index = int(self._chance.random() * len(moves))
        walker.state, walker.reward, walker.again = self._rules.step(state, moves[index])
        walker.lower, walker.upper, walker.is_hinted = -OPEN, OPEN, False

    def _make_children(self, node: PythonNode, moves: Sequence[Any], weights: Sequence[int]) -> None:
        ply, history, children = node.ply + 1, self._history[node.ply & 1], []
        for index, move in enumerate(moves):
            child = PythonNode()
            child.parent, child.ply, child.index, child.move = node, ply, index, move
            child.rank = history.get(move, 0)
            children.append(child)
            if index % _MANY == _MANY - 1:
                self._meter.check_time()
        node.children, node.weights = children, sum(weights)
        for child, weight in zip(children, weights, strict=False):
            child.weight = weight
        if self._rules.priority is not None and node.left not in (0, 1) and len(moves) > 1:
            for child in children:
                self._meter.check_time()
                child.rank = self._rules.priority_of(node.state, child.move)

    def _play(self, node: Any) -> None:
        self._meter.check_time()
        node.state, node.reward, node.again = self._rules.step(node.parent.state, node.move)

    def release(self, node: PythonNode) -> None:
        self._room += node.count
        node.children = node.order = ()

    def children(self, node: PythonNode) -> Iterable[PythonNode]:
        return node.children if node.count <= _MANY else self._paced(node.children)

    def _paced(self, children: Sequence[PythonNode]) -> Iterator[PythonNode]:
        for first in range(0, len(children), _MANY):
            self._meter.check_time()
            yield from children[first : first + _MANY]

    def child_at(self, node: PythonNode, index: int) -> PythonNode:
        return node.children[index]

    def next_child(self, node: PythonNode) -> PythonNode:
        if not node.tried:
            node.order = sorted(node.children, key=_by_rank, reverse=True)
        child = node.order[node.tried]
        if child.state is _UNPLAYED:
            self._play(child)
        return child

    def is_over(self, node: PythonNode) -> bool:
        rules = self._rules
        is_over = rules.is_over(node.state)
        node.value = rules.score_of(node.state) if is_over else rules.evaluation_of(node.state)
        return is_over

    def apply_hints(self, node: PythonNode) -> None:
        if node.state is _UNPLAYED:
            self._play(node)
        if self._rules.bounds is not None and not node.is_hinted:
            node.is_hinted = True
            narrow(self.space, node, *self.scaled(self._rules.bounds_of(node.state)))

    def fetch(self, node: PythonNode) -> None:
        if node.key is _UNPLAYED:
            node.key = self._rules.key_of(node.state)

    def _entry_of(self, node: PythonNode) -> tuple[Any, ...] | None:
        self.fetch(node)
        try:
            return self._memo.get(node.key)
        except TypeError:
            self._rules.checked_key(node.state)
            raise

    def probe(self, node: PythonNode) -> None:
        entry = self._entry_of(node)
        if entry is not None:
            lower, upper, node.guess, node.depth, node.kind, node.best, visits, total = entry
            if visits > node.visits:
                node.visits, node.total = visits, total
            if lower > node.lower or upper < node.upper:
                self._meter.cache_hits += lower == upper
                narrow(self.space, node, lower, upper)
        elif self._oracle is not None:
            narrow(self.space, node, *self._oracle(node.state))

    def probes_children(self, node: PythonNode) -> bool:
        return False

    def probes_leaves(self) -> bool:
        return self._oracle is not None

    def store(self, node: PythonNode, what: int, work: int) -> None:
        lower, upper, guess, depth, kind, best, visits, total = self._entry_of(node) or _EMPTY
        if what == GUESS:
            guess, depth, kind, best = node.guess, node.depth, node.kind, node.best
        elif what == SAMPLES:
            if visits < node.visits:  # It has been forgotten since it was read.
                visits, total = node.visits, node.total
            visits, total = visits + node.samples, total + node.gain
        lower, upper = max(lower, node.lower), min(upper, node.upper)
        self._memo[node.key] = lower, upper, guess, depth, kind, best, visits, total

    def is_same(self, node: PythonNode, other: PythonNode) -> bool:
        return bool(node.key == other.key)

    def update_history(self, node: PythonNode, amount: int) -> None:
        history = self._history[node.ply - 1 & 1]
        history[node.move] = history.get(node.move, 0) + amount
