"""The graph of a game with chance, with its moves forwards, from either engine."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._tables.graph import Graph


@attrs.frozen
class ForwardGraph:
    """The rows are as in `packed_graph`. One whose numbers do not all fit in a word is a list."""

    count: int
    first_move: Any
    targets: Any
    odds: Any
    weights: Sequence[int]
    rewards: Any
    """`None` if all are 0."""
    values: Any
    """The final scores, and 0 elsewhere."""
    key_of: Callable[[int], Any]
    """This and `values` keep the numbers from the exploration, even after `ordered`."""

    @property
    def fits_words(self) -> bool:
        return not isinstance(self.values, list) and not isinstance(self.rewards, list)

    def moves_of(self, position: int) -> range:
        return range(self.first_move[position], self.first_move[position + 1])

    def children(self, position: int) -> Iterator[int]:
        return (self.targets[move] >> 1 for move in self.moves_of(position))

    def weights_of(self, position: int) -> Sequence[int]:
        """Empty unless it is a chance state."""
        start = self.odds[position]
        return self.weights[start : start + self.weights[start - 1]] if start else ()


def turned_forwards(graph: Graph, meter: Meter) -> ForwardGraph:
    earlier, sources = graph.earlier, graph.sources
    targets = array("I", [0]) * (len(sources) - 1)
    for position, move in enumerate(graph.last_into):
        meter.check_time()
        while move:
            targets[move - 1] = 2 * position + (sources[move] & 1)
            move = earlier[move]
    scores = [0] * len(graph.numbers)
    for score, positions in graph.endings.items():
        for position in positions:
            scores[position] = score
    return ForwardGraph(
        len(scores),
        array("I", accumulate(graph.move_counts, initial=0)),
        targets,
        graph.odds,
        graph.weights,
        None if graph.rewards is None else _in_words(graph.rewards[1:]),
        _in_words(scores),
        list(graph.numbers).__getitem__,
    )


def _in_words(numbers: Sequence[int]) -> Sequence[int]:
    try:
        return array("q", numbers)
    except OverflowError:
        return list(numbers)
