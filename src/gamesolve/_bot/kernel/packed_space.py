"""The `Space` of a bot's searches on the compiled engine."""

from collections.abc import Iterator
from typing import Any

from gamesolve._bot.kernel.table import bucket_of, read_entry, write_entry
from gamesolve._bot.kernel.views import (
    HISTORY_WORDS,
    JobView,
    NodeView,
    entry_bytes,
    key_offset,
    key_words,
    node_bytes,
)
from gamesolve._bot.searches.commands import carry_out
from gamesolve._bot.searches.proofs import narrow
from gamesolve._bot.searches.scale import MAX_COUNTABLE, highest, lowest
from gamesolve._bot.searches.space import ALL, CHECK, DONE, GIVEN_UP, NOTHING_MORE, ONE_AT_RANDOM, START
from gamesolve._compiler import StandIn, at, outlined, pack, rough_hash, unpack
from gamesolve._core.limits import MAX_MOVES
from gamesolve._runtime.kernel.intrinsics import (
    arena_top,
    call_back,
    fail,
    hash_of,
    high_product,
    load,
    prefetch,
    rough_sqrt,
    score,
    store,
    use_arena,
)
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._tables.kernel import exploring

TOO_LARGE = "a compiled Bot holds scores up to 2**42, or up to 2**62 in a game with reward"

_WINDOW = 64  # After the first move, the next is chosen among this many, so that wide nodes stay linear.
_EFFORT_OF_ASKING = 300
_FREE_QUESTIONS = 2000
_WORTH_ASKING = 8  # The bit length of a count of nodes that costs about as much as a question to Python.
_GOLDEN = 0x9E3779B97F4A7C15 - 2**64


def play(plan: Plan, address: int) -> int:
    """Carry out the command at this address. A job follows it, unless it begins an explorer's batch."""
    command = load(address, 0)
    if plan.rules.chances is None and command < START:
        return exploring.explore(plan, address)
    job: Any = JobView(address + 8)
    space: Any = PackedSpace(plan, job)
    if command == CHECK:
        return _describe(space, job.node)
    return carry_out(space, job, command)


def _describe(space: Any, node: Any) -> int:
    """Run every rule on the node for a spot check. `guess` gets what `is_over` leaves in `value`."""
    node.kind = space.is_over(node)
    node.guess = node.value
    space.apply_hints(node)
    space.fetch(node)
    return DONE if space.expand(node, node.coverage) else GIVEN_UP


class PackedSpace(StandIn):
    imitates = object
    __match_args__ = "plan", "job"
    plan: Any
    job: JobView

    @property
    def open(self) -> int:
        return OPEN

    @property
    def counts_plies(self) -> bool:
        return not self.has_chance and not self.has_reward

    @property
    def has_chance(self) -> bool:
        return self.plan.rules.chances is not None

    @property
    def has_reward(self) -> bool:
        return self.plan.rules.reward is not None

    @property
    def has_evaluate(self) -> bool:
        return self.plan.rules.evaluate is not None

    def is_spent(self) -> bool:
        return bool(self.job.nodes >= self.job.node_budget or self.job.effort < 0)

    def count_node(self) -> None:
        self.job.nodes += 1
        self.job.effort -= 1

    def _state_of(self, node: NodeView) -> Any:
        self.job.suspect = node.address
        use_arena(self.job.arena, self.job.arena_end)
        return unpack(self.plan.state, node.address + NodeView.size)

    @outlined
    def expand(self, node: NodeView, coverage: int) -> bool:
        rules, job, size, state = self.plan.rules, self.job, node_bytes(self.plan), self._state_of(node)
        outcomes = [] if rules.chances is None else _possible(rules.chances(state))
        weights = 0
        for _, weight in outcomes:
            weights = score(sum((weights, weight)))
        moves = [] if rules.candidates is None or coverage == ALL else list(rules.candidates(state))
        node.coverage = coverage if moves else ALL
        if not moves and not outcomes:
            moves.extend(rules.moves(state))
        count = len(moves) + len(outcomes)
        if count > MAX_MOVES:
            fail("a state has too many moves")
        job.effort -= count
        if not count:
            node.count, node.value = 0, score(rules.final_score(state))
            return True
        start, stop, address = 0, count, job.top
        if coverage == ONE_AT_RANDOM:
            start, address = self._drawn(outcomes, weights, count), job.walker.address
            stop = start + 1
        elif address + count * size > job.stack_end:
            return False
        else:
            node.first, node.weights, job.top = address, weights, address + count * size
        is_ranked = coverage != ONE_AT_RANDOM and count > 1
        after_moves = arena_top()
        for index in range(start, stop):
            use_arena(after_moves, job.arena_end)
            child = NodeView(address + (index - start) * size)
            move = at(outcomes, index)[0] if self.has_chance and outcomes else at(moves, index)
            self._make(child, state, move)
            if coverage != ONE_AT_RANDOM:
                self._attach(child, node, index, rough_hash(move))
                child.weight = at(outcomes, index)[1] if self.has_chance and outcomes else 0
                if rules.priority is not None and is_ranked and node.left != 1:
                    child.rank = score(rules.priority(state, move))
        node.count = count
        return True

    def _drawn(self, outcomes: Any, weights: int, count: int) -> int:
        if not self.has_chance or not weights:
            return self.random(count)
        index, rest = 0, self.random(weights) - at(outcomes, 0)[1]
        while rest >= 0:
            index += 1
            rest -= at(outcomes, index)[1]
        return index

    def _make(self, child: NodeView, state: Any, move: Any) -> None:
        rules = self.plan.rules
        if move is None:
            fail("a move is None")
        reward = 0 if rules.reward is None else score(rules.reward(state, move))
        again = rules.plays_again is not None and bool(rules.plays_again(state, move))
        pack(self.plan.state, child.address + NodeView.size, rules.play(state, move))
        child.reward, child.again = reward, again
        child.lower, child.upper, child.is_hinted = -OPEN, OPEN, 0

    def _attach(self, child: NodeView, node: NodeView, index: int, tag: int) -> None:
        child.parent, child.ply, child.index, child.taken = node, node.ply + 1, index, node.round
        child.depth, child.best, child.visits, child.total, child.hash, child.is_asked = 0, -1, 0, 0, 0, 0
        child.history = self.job.address + JobView.size + 8 * (2 * tag + (node.ply & 1) & HISTORY_WORDS - 1)
        child.rank = load(child.history, 0)

    def release(self, node: NodeView) -> None:
        self.job.top = node.first

    def children(self, node: NodeView) -> Iterator[NodeView]:
        size = node_bytes(self.plan)
        for address in range(node.first, node.first + node.count * size, size):
            yield NodeView(address)

    def child_at(self, node: NodeView, index: int) -> NodeView:
        return NodeView(node.first + index * node_bytes(self.plan))

    def next_child(self, node: NodeView) -> NodeView:
        if not node.tried:
            node.untried, node.round = 0, node.round + 1
        while self.child_at(node, node.untried).taken == node.round:
            node.untried += 1
        best = self.child_at(node, node.untried)
        stop = min(node.count, node.untried + _WINDOW) if node.tried else node.count
        for index in range(node.untried + 1, stop):
            child = self.child_at(node, index)
            if child.rank > best.rank and child.taken != node.round:
                best = child
        best.taken = node.round
        return best

    @outlined
    def is_over(self, node: NodeView) -> bool:
        rules, state = self.plan.rules, self._state_of(node)
        is_open = rules.chances is not None and any(True for _ in rules.chances(state))
        if not is_open and not any(True for _ in rules.moves(state)):
            node.value = score(rules.final_score(state))
            return True
        node.value = (
            0 if rules.evaluate is None else score(max(1 - OPEN, min(rules.evaluate(state), OPEN - 1)))
        )
        return False

    def apply_hints(self, node: NodeView) -> None:
        if self.plan.rules.bounds is not None and not node.is_hinted:
            self._apply_bounds(node)

    @outlined
    def _apply_bounds(self, node: Any) -> None:
        space: Any = self
        lower, upper = self.plan.rules.bounds(self._state_of(node))
        node.is_hinted = 1
        narrow(
            space,
            node,
            -OPEN if lower is None else lowest(space, score(lower)),
            OPEN if upper is None else highest(space, score(upper)),
        )

    def fetch(self, node: NodeView) -> None:
        if not node.hash:
            if self.plan.rules.key is not None:
                self._find_key(node)
            node.hash = hash_of(node.address + key_offset(self.plan), key_words(self.plan)) | 1
            bucket = bucket_of(self.plan, self.job, node.hash)
            prefetch(bucket)
            prefetch(bucket + entry_bytes(self.plan))

    @outlined
    def _find_key(self, node: NodeView) -> None:
        pack(self.plan.key, node.address + key_offset(self.plan), self.plan.rules.key(self._state_of(node)))

    @outlined
    def probe(self, node: Any) -> None:
        space: Any = self
        self.fetch(node)
        job, work = self.job, read_entry(self.plan, self.job, node)
        job.effort -= 1
        if job.oracle and not node.is_asked and (work >= _WORTH_ASKING or self.probes_leaves()):
            job.asked, job.effort, node.is_asked = job.asked + 1, job.effort - _EFFORT_OF_ASKING, 1
            call_back(job.oracle, node.address)
            self.store(node, NOTHING_MORE, 0)
        narrow(space, node, -OPEN, OPEN)

    def probes_children(self, node: NodeView) -> bool:
        return bool(node.left != 1)

    def probes_leaves(self) -> bool:
        """Whether a leaf may be looked up in Python, which is slow, and so is rationed."""
        return bool(self.job.oracle and self.job.asked < _FREE_QUESTIONS + (self.job.nodes >> _WORTH_ASKING))

    @outlined
    def store(self, node: NodeView, what: int, work: int) -> None:
        self.fetch(node)
        write_entry(self.plan, self.job, node, what, work)

    def is_same(self, node: NodeView, other: NodeView) -> bool:
        return node.hash == other.hash

    def update_history(self, node: NodeView, amount: int) -> None:
        if node.history:
            store(node.history, 0, load(node.history, 0) + amount)

    def contradict(self, node: NodeView) -> None:
        self.job.suspect, self.job.is_contradicted = node.address, 1
        fail("the bounds cross")

    def checked(self, number: int) -> int:
        finite: int = score(number)
        return finite

    def countable(self, score: int) -> int:
        if abs(score) > MAX_COUNTABLE:
            fail(TOO_LARGE)
        return score

    def random(self, count: int) -> int:
        """A random number below `count`, from a counter that is scrambled by a folded multiplication."""
        seed = self.job.seed = self.job.seed + _GOLDEN
        other = seed ^ 0x2545F4914F6CDD1D
        drawn: int = high_product(seed * other ^ high_product(seed, other), count)
        return drawn

    def isqrt(self, number: int) -> int:
        root: int = rough_sqrt(number)
        return root


def _possible(chances: Any) -> list[Any]:
    """The outcomes whose weight is not 0, each with its weight."""
    given = list(chances)
    possible = [(outcome, weight) for outcome, weight in given if score(weight) > 0]
    if len(possible) < len(given):
        if not possible:
            fail("no weight is above 0")
        if any(weight < 0 or outcome is None for outcome, weight in given):
            fail("a weight is below 0, or an outcome is None")
    return possible
