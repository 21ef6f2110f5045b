"""Games for builds on disk, and the comparison of such a build with a table in memory."""

import enum
import os
import random
from typing import NamedTuple

import attrs
from small_games import Graph

from gamesolve import Game, ImpartialGame, LastMoveWins, LimitError, tabulate

TINY = 0.004
"""A `memory_mb` at which a task takes about 16 to 50 rows."""


def entries(table, states):
    impartial = True
    try:
        table.grundy(states[0])
    except ValueError:
        impartial = False
    return [(table.value(s), table.distance(s), impartial and table.grundy(s)) for s in states]


def assert_same(table, expected):
    states = list(expected)
    assert len(table) == len(expected)
    assert entries(table, states) == entries(expected, states)
    assert table.counts() == expected.counts()


def assert_builds(game, starts, folder, **options):
    table = tabulate(game, starts=starts, folder=folder, **{"memory_mb": TINY, **options})
    assert_same(table, tabulate(game, starts=starts, engine="python"))
    assert [path.name for path in folder.iterdir()] == ["gamesolve.table"]
    return table


def in_single_steps(build):
    """Call with no time to spare until it finishes, and give the table and the number of calls."""
    for calls in range(1, 5000):
        try:
            return build(time_limit=0), calls
        except LimitError as error:
            assert "time_limit" in str(error)
    raise AssertionError("the build makes no progress")


def random_graph(seed, size, *, back, stakes=1, rewards=0):
    """Moves lead up to 25 states down, or with the chance `back`, anywhere. Start from the top."""
    chance = random.Random(seed)

    def move(state):
        target = (
            chance.randrange(size) if chance.random() < back else chance.randrange(max(0, state - 25), state)
        )
        return target, rewards * chance.randint(-3, 3), chance.random() < 0.25

    counts = [
        chance.choice((0, 1, 2, 2, 3, 3, 4)) if 0 < state < size - 1 else 4 * bool(state)
        for state in range(size)
    ]
    edges = tuple(tuple(move(state) for _ in range(count)) for state, count in enumerate(counts))
    return Graph(edges, tuple(chance.randint(-3, 3) * stakes // 3 for _ in range(size)))


def many_scores(seed, size, unit=1):
    """A tangle of cycles, in which few endings have the same score."""
    chance, edges = random.Random(seed), random_graph(seed, size, back=(1, 0.3)[seed % 2]).edges
    return Graph(edges, tuple(unit * chance.randint(-size, size) for _ in edges))


@attrs.frozen
class Impartial(ImpartialGame):
    edges: tuple

    def moves(self, state):
        return range(len(self.edges[state]))

    def play(self, state, move):
        return self.edges[state][move][0]


class Node(NamedTuple):
    """The graph is in its states, so that one compilation serves them all."""

    seed: int
    size: int
    reach: int
    """How far back a first move may lead. With 0 there is no cycle."""
    stakes: int
    place: int = 0


def scrambled(node, salt):
    mixed = (node.seed * 7919 + node.place * 104_729 + salt * 1_299_709) % 1_000_003
    return mixed * mixed % 999_983


class Maze(Game):
    def moves(self, node):
        return range(0 if node.place == node.size else scrambled(node, 0) % 5 + 2 * (node.place < 30))

    def play(self, node, move):
        low = max(0, node.place + 1 - node.reach * (move == 0))
        span = min(node.size + 1 - low, node.place - low + 25)
        return node._replace(place=low + scrambled(node, move + 1) % span)

    def plays_again(self, node, move):
        return scrambled(node, move + 9) % 4 == 0

    def final_score(self, node):
        return (scrambled(node, 20) % 41 - 20) * node.stakes // 20


class TollMaze(Maze):
    def reward(self, node, move):
        return (scrambled(node, move + 30) % 7 - 3) * (node.stakes // 3)


class Side(enum.Enum):
    LEFT = "left"
    RIGHT = "right"


@attrs.frozen
class Surprise(Game):
    """What happens far from the start escapes the sample that the layouts come from."""

    kind: str

    def moves(self, state):
        return [1, 2, 3] if state[0] > 0 else []

    def play(self, state, move):
        left, extra, side = state
        extra = (extra + move) % 3 if left > 40 else extra
        if left == 40 and self.kind == "wide":
            extra += 2**100
        if left == 40 and self.kind == "text":
            extra = str(extra / 2)
        if left == 40 and self.kind == "error":
            extra //= left - 40
        return left - move, extra, Side.LEFT if side is Side.RIGHT else Side.RIGHT

    def final_score(self, state):
        return state[0] - 1


TAKES = (1, 2)


class Edited(LastMoveWins):
    def moves(self, pile):
        return [take for take in TAKES if take <= pile]

    def play(self, pile, take):
        return pile - take


def banked(state):
    return sum(state.banks)


def die_once(mark, function, task):
    """Run a task, and the first time end the worker's process before it can answer."""
    result = function(task)
    if not mark.exists():
        mark.write_text(str(os.getpid()))
        os._exit(1)
    return result
