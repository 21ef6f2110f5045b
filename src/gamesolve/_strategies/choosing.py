"""Chooses a move for each position of ours, depth first, so that the positions stay few."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from gamesolve._core.checks import contradiction, require_hashable
from gamesolve._core.limits import MAX_DEPTH, too_deep
from gamesolve._strategies.graph import MOST_RETURNS, Edge, Graph, keeps_returning
from gamesolve._strategies.guides import Guide
from gamesolve.errors import CycleError, LimitError

_Item = TypeVar("_Item")


class _Option(NamedTuple):
    """A move of ours, and where it leads."""

    move: Any
    gain: int
    child: Any
    is_ours: bool
    need: int
    is_proved: bool
    """Whether it leads to a position of the strategy that already gets what is needed."""
    is_circle: bool
    """Whether it goes back to a position on the path, where endless play is not good enough."""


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
                    got = self._ending(graph.final_scores[position])
                floors[position] = max(floors[position], got)
            if len(path) > next_look:
                next_look = min(2 * next_look, MAX_DEPTH)
                self._examine_path()

    def _counted(self, gain: int) -> int:
        return -1 if self._guide.counts_plies else gain

    def _ending(self, score: int) -> int:
        """What a finished game counts for. Where plies are counted, only a win is in time."""
        if not self._guide.counts_plies:
            return score
        return 0 if score > 0 else -MAX_DEPTH - 1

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

    def _paced(self, items: Sequence[_Item]) -> Iterator[_Item]:
        for item in items:
            self._guide.meter.check_time()
            yield item

    def _choose(self, position: int, legal: Sequence[Any], need: int) -> tuple[Edge, int]:
        """A move that gets `need`, and what it is to be held to."""
        graph, floors, state = self._graph, self._floors, self._graph.states[position]
        require_hashable(tuple(legal), "one of the moves")
        favourites, need = self._guide.favourites(state, need)
        places = {move: place for place, move in enumerate(favourites)}
        moves, options = [move for move in legal if move in places] or legal, []
        # The history heuristic breaks ties, which makes more lines meet.
        for move in self._paced(sorted(moves, key=self._history.__getitem__, reverse=True)):
            child, gain, is_ours = graph.step(position, move)
            known, rest = graph.placed(child, is_ours), need - self._counted(gain)
            is_circle = rest > 0 and (known in self._on_path or known == position)
            is_proved = known in floors and floors[known] >= rest and not is_circle
            # A transposition adds no position. Short of a win, first look for a chance to win at once.
            if is_proved and (need > 0 or self._guide.counts_plies):
                return (move, gain, known), need
            options.append(_Option(move, gain, child, is_ours, rest, is_proved, is_circle))
        best = self._best(options, places)
        if best is None:
            raise contradiction(state)
        self._history[best.move] += 1
        return (best.move, best.gain, graph.place(best.child, best.is_ours)), need

    def _best(self, options: list[_Option], places: dict[Any, int]) -> _Option | None:
        """The first option that is good enough.

        A win at once comes first, then a transposition, then any other end of the game. The rest are in the
        guide's order, and then by how few replies they leave.
        """
        rules, ranked = self._graph.guarded, list[tuple[tuple[int, ...], bool, _Option]]()
        for option in self._paced(options):
            replies = len(rules.legal_moves(option.child))
            if not replies:
                score = rules.score_of(option.child) * (1 if option.is_ours else -1)
                if self._ending(score) < option.need:
                    continue
                if score > 0:
                    return option
            rank = option.is_circle, not option.is_proved, replies > 0, places.get(option.move, 0), replies
            ranked.append((rank, option.is_proved or not replies, option))
        cycle = None
        for _, is_certain, option in sorted(ranked, key=itemgetter(0)):
            try:
                if is_certain or self._guide.gets(option.child, option.is_ours, option.need):
                    return option
            except CycleError as error:  # Another move may be proved without meeting the cycle.
                cycle = error
        if cycle is not None:
            raise cycle
        return None

    def _examine_path(self) -> None:
        if len(self._path) > MAX_DEPTH:
            raise too_deep()
        graph = self._graph
        if keeps_returning(self._guide.rules.key_of(graph.states[at]) for at, _ in self._path):
            raise LimitError(
                "the strategy has no end, since play comes back to one key in ever new states; a strategy "
                "tells states apart without key, so leave counters of moves out of the state"
            )
