"""The graph of a game with chance, with its moves forwards, from either engine."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve._tables.graph import Graph
from gamesolve._tables.solved import mismatch
from gamesolve.errors import RulesError


@attrs.frozen
class ForwardGraph:
    """The rows are as in `packed_graph`. One whose numbers do not all fit in a word is a list."""

    count: int
    first_move: Sequence[int]
    targets: Sequence[int]
    odds: Sequence[int]
    weights: Sequence[int]
    rewards: Sequence[int] | None
    """`None` if all are 0."""
    values: Any
    """The final scores, and 0 elsewhere."""
    key_of: Callable[[int], Any]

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


def endless_play(graph: ForwardGraph, trap: set[int], rules: Rules, start: Any, meter: Meter) -> RulesError:
    """The error for positions where every outcome, and some move, leads to another of them."""

    def blame(position: int) -> tuple[bool, bool, int]:
        """Best shown is the first choice between staying and leaving."""
        return bool(graph.odds[position]), trap.issuperset(graph.children(position)), position

    # Some of them only lead to where play goes round, so follow it until it does.
    line: dict[int, int] = {}
    position = min(trap)
    while position not in line:
        meter.check_time()
        line[position] = onward = next(child for child in graph.children(position) if child in trap)
        position = onward
    loop = list(line)[list(line).index(position) :]
    position = min(loop, key=blame)
    state = start
    for step in _way_to(graph, position, meter):
        _, state = _move_to(rules, state, graph.key_of(step))
    move, _ = _move_to(rules, state, graph.key_of(line[position]))
    if graph.odds[position]:
        return RulesError(
            f"play can go on for ever from {brief(state)}: the outcome {brief(move)} leads back to it, "
            "and no outcome ends the game; expect needs a game that ends"
        )
    return RulesError(
        f"the players can keep play going for ever, whatever the dice do, by the move {brief(move)} in "
        f"{brief(state)}; expect needs a game that ends, so forbid that move or limit how often it is made"
    )


def _way_to(graph: ForwardGraph, position: int, meter: Meter) -> list[int]:
    """The positions after the start. Each was found from one with a lower number."""
    way = [position]
    for earlier in reversed(range(position)):
        meter.check_time()
        if way[-1] in graph.children(earlier):
            way.append(earlier)
    return way[-2::-1]


def _move_to(rules: Rules, state: Any, key: Any) -> tuple[Any, Any]:
    for move in rules.legal_moves(state):
        if rules.key_of(child := rules.play(state, move)) == key:
            return move, child
    raise mismatch(state)
