"""Games for the solver's tests, and a plain minimax that shares no code with it."""

import functools
import random

import attrs

from gamesolve import Game, LastMoveWins


@attrs.frozen
class Take(LastMoveWins):
    takes: tuple = (1, 3, 4)

    def moves(self, state):
        return [n for n in self.takes if n <= state]

    def play(self, state, move):
        return state - move


@attrs.frozen
class Graph(Game):
    """`edges[state][move]` is (next state, reward, plays again)."""

    edges: tuple
    scores: tuple

    def moves(self, state):
        return range(len(self.edges[state]))

    def play(self, state, move):
        return self.edges[state][move][0]

    def reward(self, state, move):
        return self.edges[state][move][1]

    def plays_again(self, state, move):
        return self.edges[state][move][2]

    def final_score(self, state):
        return self.scores[state]


@attrs.frozen
class HintedGraph(Graph):
    """A graph whose hints are tables."""

    limits: tuple
    promising: tuple

    def key(self, state):
        return state * 2**40, 7

    def bounds(self, state):
        return self.limits[state]

    def candidates(self, state):
        return self.promising[state]

    def priority(self, state, move):
        return (state + move) % 3


def minimax(game):
    """A function from a state to its value and the value of each move."""

    @functools.cache
    def analyse(state):
        values = {}
        for move in game.moves(state):
            after = analyse(game.play(state, move))[0]
            values[move] = game.reward(state, move) + (after if game.plays_again(state, move) else -after)
        return max(values.values()) if values else game.final_score(state), values

    return analyse


def random_graph(seed, *, size=120, scale=1, hinted=False):
    rng = random.Random(seed)
    edges = tuple(
        tuple(
            (rng.randrange(max(0, state - 25), state), scale * rng.randint(-3, 3), rng.random() < 0.3)
            for _ in range(rng.choice((0, 1, 2, 3, 3, 4, 5)) if state else 0)
        )
        for state in range(size)
    )
    graph = Graph(edges, tuple(scale * rng.randint(-5, 5) + rng.randint(0, 1) for _ in range(size)))
    if not hinted:
        return graph
    limits, promising = [], []
    for value, moves in map(minimax(graph), range(size)):
        limits.append((rng.choice((None, value, value - 2)), rng.choice((None, value, value + 1, value + 9))))
        keep = rng.choice([move for move in moves if moves[move] == value] or [None])
        chosen = tuple(move for move in moves if move == keep or rng.random() < 0.5)
        promising.append(chosen if rng.random() < 0.8 else ())
    return HintedGraph(graph.edges, graph.scores, tuple(limits), tuple(promising))


@attrs.frozen
class Scatter(Game):
    """A tree with no pattern and few shared states, whose search takes as long as one likes."""

    branches: int = 4

    def moves(self, state):
        return range(self.branches if state[0] else 0)

    def play(self, state, move):
        return state[0] - 1, (state[1] * 48_271 + move * 7_919 + 1) % 2_147_483_647

    def final_score(self, state):
        return state[1] % 21 - 10
