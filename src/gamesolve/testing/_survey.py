"""Explores a game from its rules alone: all of it if it is small, and otherwise some of its endings."""

import random
from collections import deque
from collections.abc import Callable
from itertools import count
from time import perf_counter, process_time
from typing import Any

from gamesolve._core.rules import Rules
from gamesolve._core.scores import worth
from gamesolve.errors import RulesError
from gamesolve.testing._clock import Clock
from gamesolve.testing._contents import identify
from gamesolve.testing._node import MAX_LISTED, SurveyNode

# Work is counted in moves, so that a seed gives the same survey on any machine.
_WHOLE_GAME_WORK = 40_000
_ENDINGS_WORK = 25_000
_WORK_PER_ENDING = 1_000
_WORK_PER_STATE = 3
_PLAYOUT_WORK = 200_000
_MAX_PLAYOUTS = 200
_ENDING_PLIES = 200
# Only slow rules run out of time first.
_WHOLE_GAME_SECONDS = 6.0
_SECONDS_PER_STAGE = 1.5
_SHARE_PER_STAGE = 0.15  # Of what a time limit has left. Checking a state costs more than finding it.


class Survey:
    def __init__(self, rules: Rules, clock: Clock) -> None:
        self.nodes: dict[Any, SurveyNode] = {}
        """The explored nodes, by what `identify` gives for their states."""
        self._rules, self._clock = rules, clock
        self._work = self._playout_work = 0
        self.start_stage(_WHOLE_GAME_WORK, _WHOLE_GAME_SECONDS)

    def start_stage(self, work: int, seconds: float = _SECONDS_PER_STAGE) -> None:
        self._stop_work = self._work + work
        self._stop_time = process_time() + seconds
        self._deadline = perf_counter() + _SHARE_PER_STAGE * self._clock.seconds_left

    def has_room(self) -> bool:
        is_in_time = process_time() < self._stop_time and perf_counter() < self._deadline
        return self._work < self._stop_work and is_in_time

    def cover(self, root: Any, seed: int) -> None:
        if self.explore(root, _WHOLE_GAME_WORK):
            return
        chance = random.Random(seed)
        self.start_stage(_ENDINGS_WORK)
        for _ in range(_MAX_PLAYOUTS):
            if not self.has_room() or self._playout_work >= _PLAYOUT_WORK:
                break
            line = self._playout(root, chance)
            self._node(chance.choice(line))
            for state in reversed(line):
                if not self.explore(state, _WORK_PER_ENDING):
                    break

    def find(self, state: Any) -> SurveyNode | None:
        return self.nodes.get(identify(self._rules, state))

    def explore(self, start: Any, work: int = _WORK_PER_ENDING) -> bool:
        """Visit what `start` leads to, depth first. Tells whether there was room to visit it all."""
        stop_work = self._work + work
        node = self._node(start)
        stack = [(node, iter(node.edges))]
        seen = {node.identity}
        complete = True
        while stack:
            node, edges = stack[-1]
            edge = next(edges, None)
            if edge is None:
                stack.pop()
                complete = complete and node.is_complete
                self._set_height(node)
            elif edge.target not in seen:
                if self._work >= stop_work or not self.has_room():
                    return False
                seen.add(edge.target)
                child = self._node(edge.child, edge.target)
                if child.height is None:
                    self._work += 1
                    stack.append((child, iter(child.edges)))
        return complete

    def smallest_first(self) -> list[SurveyNode]:
        """Every node. Those with a height come after all their children."""
        return sorted(self.nodes.values(), key=lambda node: (node.height is None, node.height))

    def closed(self) -> list[SurveyNode]:
        """The nodes from which all of play was explored, in the order in which they were found."""
        return list(self._without(list(self.nodes.values()), lambda _: False).values())

    def evaluate(self) -> None:
        """Work out each value that the explored states settle. Their scores must be integers by now."""
        for node in self.smallest_first():
            if node.height is not None and node.value is None:
                node.value = self._best(node)
                if self._rules.impartial:
                    reached = {self.nodes[edge.target].nim_value for edge in node.edges}
                    node.nim_value = next(number for number in count() if number not in reached)
        self._evaluate_cycles()

    def _node(self, state: Any, identity: Any = None) -> SurveyNode:
        identity = identity or identify(self._rules, state)
        node = self.nodes.get(identity)
        if node is None:
            node = self.nodes[identity] = SurveyNode(self._rules, state, identity)
            self._work += _WORK_PER_STATE + len(node.moves)
        return node

    def _set_height(self, node: SurveyNode) -> None:
        heights: list[Any] = [self.nodes[edge.target].height for edge in node.edges]
        if node.is_complete and None not in heights:
            node.height = 1 + max(heights, default=-1)

    def _playout(self, state: Any, chance: random.Random) -> list[Any]:
        """The last states of a random game. It stops short at any sign of a fault, for a node to name."""
        line, play = deque([state], maxlen=_ENDING_PLIES), self._rules.guarded(state).play
        while self._playout_work < _PLAYOUT_WORK and self.has_room():
            try:
                moves = self._rules.first_moves(state, MAX_LISTED)
                if not moves:
                    break
                self._playout_work += len(moves)
                state = play(state, chance.choice(moves))
                self._rules.frozen(state)
            except (TypeError, RulesError):
                self._node(line[-1])
                raise
            line.append(state)
        return list(line)

    def _best(self, node: SurveyNode) -> int:
        worths = (
            worth(int(edge.reward), edge.again, self.nodes[edge.target].value or 0) for edge in node.edges
        )
        return max(worths) if node.edges else int(node.score or 0)

    def _evaluate_cycles(self) -> None:
        """Give values to nodes on cycles. Endless play is worth 0, if no rewards lie on the way."""
        cyclic = [node for node in self.nodes.values() if node.height is None]
        parents = _parents(cyclic)
        unsettled = self._without(cyclic, lambda node: any(edge.reward for edge in node.edges))

        # From 0, a value only ever moves away from 0, so this ends.
        waiting = deque(unsettled.values())
        while waiting:
            node = waiting.popleft()
            before, node.value = node.value or 0, self._best(node)
            if node.value != before:
                waiting += (
                    parent for parent in parents.get(node.identity, ()) if parent.identity in unsettled
                )

    def _without(
        self, nodes: list[SurveyNode], is_unfit: Callable[[SurveyNode], bool]
    ) -> dict[Any, SurveyNode]:
        """The nodes, by identity, that lead to none that is unfit or not fully explored."""
        parents, kept = _parents(nodes), {node.identity: node for node in nodes}
        unknown = [
            node
            for node in nodes
            if not node.is_complete or is_unfit(node) or any(e.target not in self.nodes for e in node.edges)
        ]
        while unknown:
            node = unknown.pop()
            if kept.pop(node.identity, None):
                unknown += parents.get(node.identity, ())
        return kept


def _parents(nodes: list[SurveyNode]) -> dict[Any, list[SurveyNode]]:
    parents: dict[Any, list[SurveyNode]] = {}
    for node in nodes:
        for edge in node.edges:
            parents.setdefault(edge.target, []).append(node)
    return parents
