"""Small games with chance, and a solver for them that shares nothing with `expect`."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction

import attrs

from gamesolve import ChanceGame


@attrs.frozen
class Web(ChanceGame):
    """A state is a row of `edges`, each `(target, reward, again, weight)`. A choice has weights of 0."""

    edges: tuple = attrs.field(repr=False)
    scores: tuple = attrs.field(repr=False)

    def chances(self, state):
        return [(move, edge[3]) for move, edge in enumerate(self.edges[state]) if edge[3]]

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


def random_web(seed, islands, size):
    """Islands of `size` states, with self-loops, double edges and passed turns. Half have rewards."""
    chance, edges = random.Random(seed), []
    for island in range(islands):
        for place in range(size):
            is_chance, count = chance.random() < 0.6, 0 if place >= size - 2 else chance.randint(1, 4)
            row = [
                (
                    island * size + chance.randrange(size),
                    chance.randint(-9, 9) * (island % 2),
                    chance.random() < 0.5,
                    is_chance * chance.choice((1, 1, 2, 3, 50, 2**40)[: 5 + (island % 5 == 0)]),
                )
                for _ in range(count)
            ]
            edges.append(tuple(row))
    return Web(tuple(edges), tuple(chance.randint(-5, 5) for _ in edges))


@attrs.frozen
class Piglet(ChanceGame):
    """Pig with a coin. The fixtures name these rules, so they never change."""

    version = 1
    goal: int

    def chances(self, state):
        return [("heads", 1), ("tails", 1)] if state[3] else []

    def moves(self, state):
        mine, _, total, _ = state
        return [] if mine + total >= self.goal else ["flip", "hold"] if total else ["flip"]

    def play(self, state, move):
        mine, theirs, total, _ = state
        if move in ("hold", "tails"):
            return theirs, mine + total * (move == "hold"), 0, False
        return mine, theirs, total + (move == "heads"), move == "flip"

    def plays_again(self, state, move):
        return move in ("flip", "heads")

    def final_score(self, state):
        return 1


PIGLET_START = (0, 0, 0, False)


@dataclass(frozen=True)
class Scores:
    banks: tuple = (0, 0)
    player: int = 0
    total: int = 0
    rolling: bool = False


class PlainPig(ChanceGame):
    """Pig as a newcomer writes it: no key, and code for a roll that makes no sense for a move."""

    def __init__(self, goal):
        self.goal = goal

    def chances(self, state):
        if state.rolling:
            return [(face, 1) for face in range(1, 7)]
        return []

    def moves(self, state):
        if max(state.banks) >= self.goal:
            return []
        if state.banks[state.player] + state.total >= self.goal:
            return ["hold"]
        return ["roll", "hold"] if state.total else ["roll"]

    def play(self, state, move):
        if state.rolling:
            if move == 1:
                return Scores(state.banks, 1 - state.player)
            return replace(state, total=state.total + move, rolling=False)
        if move == "roll":
            return replace(state, rolling=True)
        banks = list(state.banks)
        banks[state.player] += state.total
        return Scores(tuple(banks), 1 - state.player)

    def plays_again(self, state, move):
        return move not in (1, "hold")

    def final_score(self, state):
        return -1


def reachable(game, start):
    """Each state, breadth first, with `(move, child, reward, sign, weight or None)` for its branches."""
    graph, states = {}, [start]
    for state in states:
        if state not in graph:
            branches = list(game.chances(state)) or [(move, None) for move in game.moves(state)]
            graph[state] = [
                (m, game.play(state, m), game.reward(state, m), 1 if game.plays_again(state, m) else -1, w)
                for m, w in branches
            ]
            states += [branch[1] for branch in graph[state]]
    return graph


def endless_states(graph):
    """Those from which the players can avoid the end for certain."""
    kept = {state for state, branches in graph.items() if branches}
    while True:
        stay = {s for s in kept if (all if graph[s][0][4] else any)(b[1] in kept for b in graph[s])}
        if stay == kept:
            return kept
        kept = stay


def fractions_of(game, graph):
    """Switch a move at random until the equations of `ChanceGame` hold. They have one solution."""
    chance = random.Random(0)
    policy = {state: branches[0] for state, branches in graph.items() if branches and not branches[0][4]}
    while True:
        values = _values_under(game, graph, policy)
        better = [(s, b) for s in policy for b in graph[s] if b[2] + b[3] * values[b[1]] > values[s]]
        if not better:
            return values
        policy.update([chance.choice(better)])


def _values_under(game, graph, policy):
    index = {state: number for number, state in enumerate(graph)}
    rows = [[Fraction(state == other) for other in graph] + [Fraction(0)] for state in graph]
    for row, (state, branches) in zip(rows, graph.items(), strict=True):
        row[-1] += 0 if branches else game.final_score(state)
        for _, child, reward, sign, weight in [policy[state]] if state in policy else branches:
            probability = Fraction(weight, sum(branch[4] for branch in branches)) if weight else 1
            row[index[child]] -= probability * sign
            row[-1] += probability * reward
    for column, pivot in enumerate(rows):
        pivot[:] = [entry / pivot[column] for entry in pivot]
        for row in rows:
            if row is not pivot and (factor := row[column]):
                row[:] = [entry - factor * other for entry, other in zip(row, pivot, strict=True)]
    return {state: row[-1] for state, row in zip(graph, rows, strict=True)}
