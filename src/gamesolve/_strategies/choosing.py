"""Chooses a move for each position of ours, depth first, so that the positions stay few."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gamesolve._core.checks import contradiction, require_hashable
from gamesolve._core.limits import MAX_DEPTH, too_deep
from gamesolve._strategies.graph import MOST_RETURNS, Edge, Graph, keeps_returning
from gamesolve._strategies.guides import Guide
from gamesolve.errors import CycleError, LimitError


class Chooser:
    """Fills a graph with one move where we are on turn, and with every move elsewhere.

    Each position is asked only for what is still needed. If another line needs more of it, it is done again.
    """

    def __init__(self, graph: Graph, guide: Guide) -> None:
        self._graph, self._guide = graph, guide
        self._floors: dict[int, int] = {}
        """What each position is known to get with the moves chosen, or is being made to get."""
        self._path: list[tuple[int, Iterator[Edge]]] = []
        self._on_path: set[int] = set()
        self._history = Counter[Any]()

    def fill(self, need: int) -> None:
        graph, floors, path, next_look = self._graph, self._floors, self._path, MOST_RETURNS
        self._open(0, need)
        while path:
            position, rest = path[-1]
            for _, gain, target in rest:
                need = floors[position] - self._counted(gain)
                if target not in floors or floors[target] < need:
                    self._open(target, need)
                    break
            else:
                path.pop()
                self._on_path.discard(position)
                if edges := graph.edges[position]:
                    got = min(self._counted(gain) + floors[target] for _, gain, target in edges)
                else:
                    got = 0 if self._guide.counts_plies else graph.final_scores[position]
                floors[position] = max(floors[position], got)
            if len(path) > next_look:
                next_look = min(2 * next_look, MAX_DEPTH)
                self._examine_path()

    def _counted(self, gain: int) -> int:
        return -1 if self._guide.counts_plies else gain

    def _open(self, position: int, need: int) -> None:
        graph, meter = self._graph, self._guide.meter
        meter.question = "a strategy: {} positions so far", len(graph.states)
        meter.count_node()
        moves = graph.legal_moves(position)
        if moves and graph.is_ours[position]:
            edge, need = self._choose(position, moves, need)
            graph.edges[position] = (edge,)
        elif not graph.edges[position]:
            graph.edges[position] = [graph.edge(position, move) for move in self._paced(moves)]
        self._floors[position] = need
        self._path.append((position, iter(graph.edges[position])))
        self._on_path.add(position)

    def _paced(self, moves: Sequence[Any]) -> Iterator[Any]:
        for move in moves:
            self._guide.meter.check_time()
            yield move

    def _choose(self, position: int, legal: Sequence[Any], need: int) -> tuple[Edge, int]:
        """A move that gets `need`, and what it is to be held to."""
        graph, guide, state = self._graph, self._guide, self._graph.states[position]
        for move in legal:
            require_hashable(move, "the move")
        options, need = guide.options(state, need)
        moves = [move for move in legal if move in options] if options else legal
        steps = []
        for move in self._paced(sorted(moves or legal, key=self._history.__getitem__, reverse=True)):
            child, gain, is_ours = graph.step(position, move)
            identity, rest = graph.identity(child, is_ours), need - self._counted(gain)
            known = graph.numbers.get(identity)
            is_circle = rest > 0 and (known in self._on_path or known == position)
            if known in self._floors and self._floors[known] >= rest and not is_circle:
                return (move, gain, known), need
            steps.append((is_circle, move, child, gain, is_ours, identity, rest))
        failure: Exception = contradiction(state)
        for _, move, child, gain, is_ours, identity, rest in sorted(steps, key=lambda step: step[0]):
            try:
                if guide.gets(child, is_ours, rest):
                    self._history[move] += 1
                    return (move, gain, graph.add(child, is_ours, identity)), need
            except CycleError as error:  # Another move may be proved without meeting the cycle.
                failure = error
        raise failure

    def _examine_path(self) -> None:
        if len(self._path) > MAX_DEPTH:
            raise too_deep()
        graph = self._graph
        if keeps_returning(self._guide.rules.key_of(graph.states[at]) for at, _ in self._path):
            raise LimitError(
                "the strategy has no end, since play comes back to one key in ever new states; a strategy "
                "tells states apart without key, so leave counters of moves out of the state"
            )
