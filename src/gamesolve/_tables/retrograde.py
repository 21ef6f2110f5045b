"""Values from the finished positions backwards. Each move is looked at once."""

from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.table_limits import endless_rewards
from gamesolve._runtime.jit import Jit
from gamesolve._tables.dict_entries import DictEntries
from gamesolve._tables.entries import Entries
from gamesolve._tables.graph import Graph

if TYPE_CHECKING:
    from gamesolve._tables.packed_table import PackedTable


@attrs.frozen
class Minimax:
    """The `Settler` of `tabulate`."""

    _rules: Rules
    _meter: Meter

    def of_graph(self, graph: Graph, jit: Jit | None) -> Entries:
        if graph.rewards is not None:
            return DictEntries(graph.numbers, {"value": backward_induction(graph, self._meter)})
        values, distances = retrograde_analysis(graph, self._meter)
        columns: dict[str, Sequence[int]] = {"value": values, "distance": distances}
        if self._rules.impartial and (grundy := grundy_values(graph, self._meter)) is not None:
            columns["grundy"] = grundy
        return DictEntries(graph.numbers, columns)

    def of_table(self, table: "PackedTable") -> None:
        table.settle(is_impartial=self._rules.impartial)


def retrograde_analysis(graph: Graph, meter: Meter) -> tuple[list[int], "array[int]"]:
    """The values and distances of a game without rewards, where endless play is worth 0.

    Stakes, the sizes of the final scores, are settled from the highest down. At one stake:

    - An open position with a move that wins the stake has that value: no move wins a higher one.
    - A position whose last open move loses the stake has that value: the others lose as much or more.

    The queue is in order of distance, so the first winning move is the quickest and the last losing
    move is the slowest of those that lose no more than the stake. What stays open is worth 0.
    """
    last_into, earlier, sources = graph.last_into, graph.earlier, graph.sources
    open_moves = graph.move_counts[:]
    values = [0] * len(open_moves)
    distances = array("I", [0]) * len(open_moves)

    for stake in sorted({abs(score) for score in graph.endings} - {0}, reverse=True):
        win, loss = stake, -stake
        queue = array("I")
        for score in win, loss:
            for position in graph.endings.get(score, ()):
                values[position] = score
                queue.append(position)
        for position in queue:
            meter.check_time()
            won, distance = values[position] > 0, distances[position] + 1
            move = last_into[position]
            while move:
                source, again = sources[move] >> 1, sources[move] & 1
                if not values[source]:
                    open_moves[source] -= 1
                    if won == again or not open_moves[source]:
                        values[source] = win if won == again else loss
                        distances[source] = distance
                        queue.append(source)
                move = earlier[move]
    return values, distances


def backward_induction(graph: Graph, meter: Meter) -> list[int]:
    """The values of a game with rewards. A position is settled once all of its moves are."""
    last_into, earlier, sources, rewards = graph.last_into, graph.earlier, graph.sources, graph.rewards
    assert rewards is not None
    open_moves = graph.move_counts[:]
    values: list[Any] = [None] * len(open_moves)
    queue = array("I")
    for score, positions in graph.endings.items():
        queue += positions
        for position in positions:
            values[position] = score

    for position in queue:
        meter.check_time()
        value, move = values[position], last_into[position]
        while move:
            source, again = sources[move] >> 1, sources[move] & 1
            worth = rewards[move] + value if again else rewards[move] - value
            if values[source] is None or worth > values[source]:
                values[source] = worth
            open_moves[source] -= 1
            if not open_moves[source]:
                queue.append(source)
            move = earlier[move]

    if len(queue) < len(values):
        raise endless_rewards(_on_cycle(graph, open_moves, meter))
    return values


def grundy_values(graph: Graph, meter: Meter) -> list[int] | None:
    """The Sprague-Grundy values of an impartial game, or `None` if it has a cycle."""
    last_into, earlier, sources = graph.last_into, graph.earlier, graph.sources
    open_moves = graph.move_counts[:]
    values = [0] * len(open_moves)  # Until a position is settled, a bit for each value that it can move to.
    queue = graph.endings.get(-1, array("I"))[:]
    for position in queue:
        meter.check_time()
        reached = values[position]
        least_missing = ~reached & reached + 1
        values[position] = least_missing.bit_length() - 1
        move = last_into[position]
        while move:
            source = sources[move] >> 1
            values[source] |= least_missing
            open_moves[source] -= 1
            if not open_moves[source]:
                queue.append(source)
            move = earlier[move]
    return values if len(queue) == len(values) else None


def _on_cycle(graph: Graph, open_moves: "array[int]", meter: Meter) -> Any:
    """The key of a position that repeats. Every open position has a move to another open one."""
    onward = array("I", [0]) * len(open_moves)
    for position, move in enumerate(graph.last_into):
        meter.check_time()
        while move and open_moves[position]:
            onward[graph.sources[move] >> 1] = position
            move = graph.earlier[move]
    position = next(position for position, count in enumerate(open_moves) if count)
    for _ in onward:
        position = onward[position]
    return next(key for key, number in graph.numbers.items() if number == position)
