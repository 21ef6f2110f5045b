"""Plays the nodes of a file through against every reply."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from gamesolve._core.text import brief
from gamesolve._strategies.checking import BrokenStrategyError, Proof, WorstCase
from gamesolve._strategies.file import Node
from gamesolve._strategies.graph import MOST_RETURNS, Graph, keeps_returning
from gamesolve._strategies.names import name_of


def play_through(graph: Graph, nodes: Sequence[Node], score: int) -> Proof:
    """Fill a new graph from the nodes. Raise `BrokenStrategyError` unless they get the score.

    The rules may tell more states apart than those that wrote the file, or fewer. So each pair of a position
    and a node is checked, and nothing rests on the file's word that two lines meet.
    """
    graph.numbers = {(identity, 0): 0 for identity in graph.numbers}
    node_of, parent_of, waiting, next_look = [0], [0], [(0, 0)], MOST_RETURNS

    def nodes_above(position: int) -> Iterator[int]:
        while position:
            yield node_of[position]
            position = parent_of[position]

    while waiting:
        position, depth = waiting.pop()
        if depth > next_look:
            next_look *= 2
            if keeps_returning(nodes_above(position)):
                raise BrokenStrategyError(
                    graph.path_to(position), "the file's nodes repeat, but no state does"
                )
        edges = []
        for move, node in _provided_moves(graph, position, nodes[node_of[position]]):
            child, gain, is_ours = graph.step(position, move)
            target = graph.add(child, is_ours, (graph.identity(child, is_ours), node))
            if target == len(node_of):
                node_of.append(node)
                parent_of.append(position)
                waiting.append((target, depth + 1))
            edges.append((move, gain, target))
        graph.edges[position] = edges
    worst = WorstCase(graph)
    worst.require(score)
    if _keep_best_nodes(graph, worst):
        worst = WorstCase(graph)
        worst.require(score)
    return Proof(graph, score, worst.plies[0])


def _provided_moves(graph: Graph, position: int, node: Node) -> list[tuple[Any, int]]:
    """Our move or else every reply, each with the node that follows it."""

    def broken(fault: str) -> BrokenStrategyError:
        return BrokenStrategyError(graph.path_to(position), fault)

    moves = graph.legal_moves(position)
    provided = [(move, node[name]) for move in moves if (name := name_of(move)) in node]
    if not graph.is_ours[position]:
        if len(provided) < len(moves):
            missed = next(move for move in moves if name_of(move) not in node)
            raise broken(f"it has no answer to the move {brief(missed)}")
    elif moves and len(node) != 1:
        raise broken(f"its player is on turn, and it gives {len(node):,} moves in place of one")
    elif moves and not provided:
        raise broken(f"its move {brief(*node)} is not legal")
    return provided


def _keep_best_nodes(graph: Graph, worst: WorstCase) -> bool:
    """Leave each position the node that scores most, and soonest. Tell whether any had several."""

    def merit(position: int) -> tuple[int, float]:
        plies = worst.plies[position]
        return worst.scores[position], -math.inf if plies is None else -plies

    pairs: dict[Any, int] = graph.numbers
    best: dict[Hashable, int] = {}
    for (identity, _), position in pairs.items():
        if (rival := best.setdefault(identity, position)) != position and merit(position) > merit(rival):
            best[identity] = position
    graph.numbers = best
    if len(best) == len(pairs):
        return False
    kept = {position: best[identity] for (identity, _), position in pairs.items()}
    graph.edges[0] = graph.edges[kept[0]]
    kept = {position: 0 if other == kept[0] else other for position, other in kept.items()}
    graph.numbers = {identity: kept[position] for identity, position in best.items()}
    graph.edges = [[(move, gain, kept[target]) for move, gain, target in edges] for edges in graph.edges]
    return True
