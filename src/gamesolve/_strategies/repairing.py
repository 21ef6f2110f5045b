"""Chooses moves that make progress, where optimal moves alone may go round in a circle for ever."""

from collections import defaultdict

from gamesolve._core.checks import contradiction
from gamesolve._core.scores import next_threshold
from gamesolve._strategies.graph import Edge, Graph
from gamesolve._strategies.guides import Guide


def repair(graph: Graph, guide: Guide) -> None:
    """Give each position of ours an optimal move, by retrograde analysis over all the optimal moves.

    Endless play is worth 0, so it harms only a position that is worth more. Such a position is settled once
    one move of ours, or every reply, leads to a settled position. One that never is keeps any optimal move.
    """
    values, found = {0: _value(graph, guide, 0)}, [0]
    arrivals: defaultdict[int, list[tuple[int, Edge]]] = defaultdict(list)
    for position in found:
        guide.meter.count_node()
        edges = [graph.edge(position, move) for move in graph.legal_moves(position)]
        if edges and graph.is_ours[position]:
            edges = [edge for edge in edges if _gets(graph, guide, edge[2], values[position] - edge[1])]
            if not edges:
                raise contradiction(graph.states[position])
        graph.edges[position] = edges[:1] if graph.is_ours[position] else edges
        for edge in edges:
            arrivals[target := edge[2]].append((position, edge))
            if target not in values:
                values[target] = _value(graph, guide, target)
                found.append(target)

    unsettled = {at: len(graph.edges[at]) if values[at] > 0 else 0 for at in found}
    settled = [position for position in found if not unsettled[position]]
    for target in settled:
        guide.meter.check_time()
        for position, edge in arrivals[target]:
            unsettled[position] -= 1
            if unsettled[position] == 0:
                settled.append(position)
                if graph.is_ours[position]:
                    graph.edges[position] = (edge,)


def _gets(graph: Graph, guide: Guide, position: int, need: int) -> bool:
    guide.meter.check_time()
    return guide.gets(graph.states[position], graph.is_ours[position], need)


def _value(graph: Graph, guide: Guide, position: int) -> int:
    lower = upper = None
    tests = 0
    while lower is None or lower != upper:
        need = next_threshold(lower, upper, tests)
        lower, upper = (need, upper) if _gets(graph, guide, position, need) else (lower, need - 1)
        tests += 1
    return lower
