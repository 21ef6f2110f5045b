"""Games for the tests of strategies, and a judge of strategies that shares no code with the library."""

import dataclasses
import enum
import fractions
import random
import re
from pathlib import Path

import attrs
from small_games import Graph

from gamesolve import LastMoveWins

MANUAL = (Path(__file__).parents[1] / "docs" / "strategies.md").read_text("utf-8")
CHECKER = re.search(r"```python\n(import dataclasses.*?)```", MANUAL, re.S)[1]


def cyclic_graph(seed, size=14):
    """A graph with cycles and extra turns, and no rewards."""
    rng = random.Random(seed)
    edges = tuple(
        tuple((rng.randrange(size), 0, rng.random() < 0.25) for _ in range(rng.choice((0, 1, 2, 2, 3, 3))))
        for _ in range(size)
    )
    return Graph(edges, tuple(rng.randint(-2, 2) for _ in range(size)))


def cut_off_values(graph, plies):
    """The value of each state if play stops, with 0, after so many plies."""
    values = [0 if edges else score for edges, score in zip(graph.edges, graph.scores, strict=True)]
    for _ in range(plies):
        values = [
            max(
                (reward + (values[to] if again else -values[to]) for to, reward, again in edges),
                default=score,
            )
            for edges, score in zip(graph.edges, graph.scores, strict=True)
        ]
    return values


def judged(game, start, strategy, freeze=lambda state: state):
    """The worst score, the longest line and the states in which the strategy is asked, from `move` alone."""
    root = freeze(start), strategy.on_turn
    states, edges, waiting = {root: start}, {}, [root]
    for position in waiting:
        state, is_ours = states[position], position[1]
        moves, edges[position] = list(game.moves(state)), []
        if moves and is_ours:
            assert strategy.move(state) in moves
            moves = [strategy.move(state)]
        for move in moves:
            child = game.play(state, move)
            target = freeze(child), is_ours == bool(game.plays_again(state, move))
            edges[position].append((game.reward(state, move) * (1 if is_ours else -1), target))
            if target not in states:
                states[target] = child
                waiting.append(target)
    ends = {at: game.final_score(states[at]) * (1 if at[1] else -1) for at in edges if not edges[at]}
    scores, plies = dict.fromkeys(edges, 0) | ends, dict.fromkeys(edges, 0)
    for _ in range(len(edges) + 1):
        before = scores, plies
        scores = {at: min(gain + scores[to] for gain, to in edges[at]) for at in edges if edges[at]} | ends
        plies = {at: max((1 + plies[to] for _, to in edges[at]), default=0) for at in edges}
        if (scores, plies) == before:
            break
    asked = {at[0] for at in edges if at[1] and edges[at]}
    return scores[root], plies[root] if plies[root] < len(edges) else None, asked


class Side(enum.Enum):
    LEFT = enum.auto()
    RIGHT = enum.auto()


@dataclasses.dataclass(frozen=True)
class Slide:
    side: Side
    cells: frozenset
    note: str = dataclasses.field(default="", compare=False)


@attrs.frozen
class Drop:
    column: int | None


class Step:
    def __init__(self, rows, columns):
        self.rows, self.columns = rows, columns


MOVES = (
    -3,
    True,
    "é'4\n",
    (1, ("a", None)),
    frozenset(("pawn", "rook", "king", "queen")),
    Side.RIGHT,
    Slide(Side.LEFT, frozenset(("a1", "b2", "c3"))),
    Drop(None),
    b"\0\xff",
    0.5,
    fractions.Fraction(1, 3),
    Step(1, {"x": [2]}),
)


class Echo(LastMoveWins):
    """The second player wins by repeating the first one's move. A state is the places of the moves made."""

    def __init__(self, moves=MOVES):
        self.options = moves

    def moves(self, state):
        return self.options if len(state) < 2 or (len(state) == 2 and state[0] != state[1]) else ()

    def play(self, state, move):
        return (*state, next(place for place, option in enumerate(self.options) if option is move))
