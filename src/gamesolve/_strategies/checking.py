"""What a strategy gets against every defence. Our moves are fixed, so only the other player chooses:

    score(p) = the final score                        if p has no moves
    score(p) = min over edges of gain + score(next)   otherwise, and at most 0 if p is on a cycle

A move on a cycle may gain nothing, so a strongly connected component has one score.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gamesolve._core.text import brief
from gamesolve._strategies.graph import Edge, Graph

_MOVES_SHOWN = 200


class Proof(NamedTuple):
    """A graph that has been checked to get a score, and the length of its longest line."""

    graph: Graph
    score: int
    plies: int | None


class BrokenStrategyError(Exception):
    """A strategy does not hold. The message gives the line of play."""

    def __init__(self, line: Sequence[Edge], fault: str) -> None:
        moves = [brief(move) for move, _, _ in line]
        if len(moves) > _MOVES_SHOWN:
            half = _MOVES_SHOWN // 2
            moves[half:-half] = [f"... {len(moves) - _MOVES_SHOWN:,} more moves ..."]
        super().__init__(
            f"after the moves [{', '.join(moves)}], {fault}" if moves else f"at the start, {fault}"
        )


class EndlessPlayError(BrokenStrategyError):
    """The other player can keep play going for ever, and that is worth less than the strategy's score."""

    cycle: Sequence[int] = ()


class WorstCase:
    """The score and the longest line of each position that a strategy can lead to."""

    def __init__(self, graph: Graph, check_time: Callable[[], None] = lambda: None) -> None:
        self._graph = graph
        self.scores: dict[int, int] = {}
        self.plies: dict[int, int | None] = {}
        self._next_on_cycle: dict[int, Edge] = {}
        for component in _components(graph.edges):
            check_time()
            self._settle(component)

    def _settle(self, component: list[int]) -> None:
        graph, scores, plies = self._graph, self.scores, self.plies
        results, lengths = [], []
        for position in component:
            for edge in graph.edges[position]:
                _, gain, target = edge
                if target in scores:
                    results.append(gain + scores[target])
                    lengths.append(plies[target])
                elif gain:
                    line = [*graph.path_to(position), edge, *graph.path_to(position, target)]
                    fault = f"a position repeats, and the move {brief(edge[0])} on that cycle has a reward"
                    raise BrokenStrategyError(line, fault)
                else:
                    self._next_on_cycle[position] = edge
                    results.append(0)
                    lengths.append(None)
        score = min(results) if results else graph.final_scores[component[0]]
        longest = None if None in lengths else 1 + max(lengths, default=-1)  # type: ignore[type-var,operator]
        for position in component:
            scores[position], plies[position] = score, longest

    def require(self, score: int) -> None:
        """Raise `BrokenStrategyError`, with the best defence, unless the strategy gets this score."""
        graph, scores = self._graph, self.scores
        if scores[0] >= score:
            return
        line = graph.path(
            0,
            lambda at: not graph.edges[at] or (at in self._next_on_cycle and scores[at] == 0),
            lambda at, edge: edge[1] + scores[edge[2]] == scores[at],
        )
        end, result = line[-1][2] if line else 0, f"a score of {brief(scores[0])}, short of {brief(score)}"
        if not graph.edges[end]:
            raise BrokenStrategyError(line, f"the game is over with {result}")
        edge = self._next_on_cycle[end]
        cycle = [edge, *graph.path_to(end, edge[2])]
        error = EndlessPlayError(
            line + cycle, f"a position repeats, and play can go on for ever with {result}"
        )
        error.cycle = [end, *(target for _, _, target in cycle[:-1])]
        raise error


def _components(edges: Sequence[Sequence[Edge]]) -> Iterator[list[int]]:
    """The strongly connected components in reach of position 0, each after those that it leads to.

    This is the path-based algorithm: `roots` marks where each unfinished component starts in `unfinished`.
    """
    done = -1
    places, unfinished, roots, stack = {0: 0}, [0], [0], [(0, iter(edges[0]))]
    while stack:
        position, rest = stack[-1]
        for _, _, target in rest:
            place = places.get(target)
            if place is None:
                places[target] = len(unfinished)
                roots.append(len(unfinished))
                unfinished.append(target)
                stack.append((target, iter(edges[target])))
                break
            while place != done and roots[-1] > place:
                roots.pop()
        else:
            stack.pop()
            if roots[-1] == places[position]:
                component = unfinished[roots.pop() :]
                del unfinished[-len(component) :]
                for member in component:
                    places[member] = done
                yield component
