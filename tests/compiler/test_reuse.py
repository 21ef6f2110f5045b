"""A compiled program is reused only while all that it read holds, and for as many settings as it can."""

import contextlib
import dataclasses
import enum
import functools
import math
import random
import types
from unittest import mock

import pytest
from internals import SEARCH, Registry, building, choice, machine_code, rules_of, searcher_of
from small_games import minimax

from gamesolve import Game, LastMoveWins, LimitError, Solver, tabulate
from gamesolve.games.kalah import Kalah

pytestmark = pytest.mark.usefixtures("unoptimised")

MOST, TAKES, TABLE, BANNED = 3, [1, 3], {"most": (3,)}, {9}
FLAGS = [True]
CONFIG = types.SimpleNamespace(most=3)


@dataclasses.dataclass
class Limits:
    most: int = 3


class Size(enum.Enum):
    BIG = 1


@dataclasses.dataclass(frozen=True)
class Pile:
    count: int
    MOST = 3

    def most(self):
        return 3


Size.BIG.most, LIMITS = 3, Limits()


def most(by_default=3):
    return by_default


def folded():
    return int(str(MOST))


def closed_over(value):
    return lambda n: n <= value


ALLOWS = closed_over(3)


def assign(owner, name):
    return lambda patch: patch.setattr(owner, name, 2)


EDITS = {
    "global": (lambda s, n: n <= MOST, lambda patch: patch.setitem(globals(), "MOST", 2)),
    "folded call": (lambda s, n: n <= folded(), lambda patch: patch.setitem(globals(), "MOST", 2)),
    "list item": (lambda s, n: n <= TAKES[n % 1 + 1], lambda patch: TAKES.__setitem__(1, 2)),
    "item's class": (lambda s, n: n <= 2 + (FLAGS[n % 1] is True), lambda patch: FLAGS.__setitem__(0, 1)),
    "dict item": (lambda s, n: n <= TABLE["most"][0], lambda patch: patch.setitem(TABLE, "most", (2,))),
    "set member": (lambda s, n: n not in BANNED, lambda patch: BANNED.add(3)),
    "object": (lambda s, n: n <= CONFIG.most, assign(CONFIG, "most")),
    "record": (lambda s, n: n <= (LIMITS if n else Limits(n)).most, assign(LIMITS, "most")),
    "enum member": (lambda s, n: n <= Size.BIG.most, assign(Size.BIG, "most")),
    "class constant": (lambda s, n: n <= Pile(s).MOST, assign(Pile, "MOST")),
    "method": (lambda s, n: n <= Pile(s).most(), lambda patch: patch.setattr(Pile, "most", lambda self: 2)),
    "default": (lambda s, n: n <= most(), lambda patch: patch.setattr(most, "__defaults__", (2,))),
    "code": (
        lambda s, n: n <= most(3 + 0 * n),
        lambda patch: patch.setattr(most, "__code__", (lambda _: 2).__code__),
    ),
    "cell": (lambda s, n: ALLOWS(n), lambda patch: patch.setattr(ALLOWS.__closure__[0], "cell_contents", 2)),
    "built-in": (lambda s, n: n <= abs(3), lambda patch: patch.setitem(globals(), "abs", lambda _: 2)),
}


@pytest.mark.parametrize(("allows", "edit"), EDITS.values(), ids=EDITS)
def test_old_code_never_serves_new_rules(allows, edit, monkeypatch):
    class Take(LastMoveWins):
        version = 1

        def moves(self, state):
            return [n for n in (1, 2, 3) if n <= state and allows(state, n)]

        def play(self, state, move):
            return state - move

    game = Take()
    old = Solver(game, engine="compiled")
    assert (old.value(8), old.value(9)) == (-1, 1)
    program = searcher_of(old).executable.program
    linked = program.bind(rules_of(Take()))
    assert linked.holds()
    edit(monkeypatch)
    assert not linked.holds() and program.bind(rules_of(Take())) is None
    for solver in old, Solver(game, engine="compiled"), Solver(Take()):
        assert (solver.value(8), solver.value(9)) == (1, -1)


def test_a_patched_bundled_game():
    game = Kalah(3, 2)
    assert Solver(game, engine="compiled").value(game.start()) == 4
    with mock.patch.object(
        Kalah, "_sow", lambda self, *given, sow=Kalah._sow: sow(self, *given)._replace(banked=1)
    ):
        expected = Solver(Kalah(3, 2), engine="python").value(game.start())
        assert Solver(Kalah(3, 2), engine="compiled").value(game.start()) == expected != 4


@pytest.fixture
def compilations(monkeypatch):
    made, make = [], machine_code.NativeCode.__init__
    monkeypatch.setattr(machine_code.NativeCode, "__init__", lambda *given: made.append(make(*given)))
    return made


def coin_game():
    class Coins(Game):
        def __init__(self, coins, bonus):
            self.coins, self.bonus = coins, {"left": bonus}

        @functools.cached_property
        def top(self):
            return max(self.coins)

        def moves(self, state):
            return ["left", "right"] if state[0] < state[1] else []

        def play(self, state, side):
            return (state[0] + 1, state[1]) if side == "left" else (state[0], state[1] - 1)

        def reward(self, state, side):
            coin = self.coins[state[0] if side == "left" else state[1] - 1]
            return coin + self.bonus.get(side, 0) + (coin == self.top)

        def final_score(self, state):
            return 0

    return Coins


@pytest.mark.parametrize("row", [tuple, list])
def test_many_settings_share_a_few_compilations(row, compilations):
    rng, cls = random.Random(0), coin_game()
    for _ in range(80):
        game = cls(row(rng.randrange(100) for _ in range(rng.randint(1, 14))), rng.randrange(9))
        state = 0, len(game.coins)
        assert Solver(game, engine="compiled").value(state) == minimax(game)(state)[0]
    assert 0 < len(compilations) <= 5


def test_a_long_search_gets_its_settings_as_constants(compilations, monkeypatch):
    cls, coins = coin_game(), [n * n % 17 for n in range(300)]
    for bonus in range(3):
        Solver(cls(coins, bonus), engine="compiled").value((0, 5))
    monkeypatch.setattr(choice, "_SECONDS_ON_GENERAL", 0)
    game, before = cls(coins, 7), len(compilations)
    assert Solver(game, engine="compiled").value((0, 120)) == minimax(game)((0, 120))[0]
    assert len(compilations) == before + 1


def outgrowing_game(compile_game, monkeypatch):
    """Its scores overflow the program that serves its class, and it is too small to be worth another."""
    cls = coin_game()
    for bonus in range(3):
        compile_game(cls((bonus, 5, 2**40 + bonus) * (5 + bonus), bonus), (0, 15))
    monkeypatch.setattr(SEARCH, "threshold", math.inf)
    monkeypatch.setattr(building.TABLES, "threshold", math.inf)
    revisions = []
    monkeypatch.setattr(Registry, "revised", lambda *given: revisions.append(given))
    return cls(tuple(2**63 - 1 - n * n % 17 for n in range(15)), 7), revisions


def test_asking_again_makes_progress_after_a_fault(monkeypatch):
    game, revisions = outgrowing_game(lambda game, at: Solver(game, engine="compiled").value(at), monkeypatch)
    solver, value = Solver(game, node_limit=40), None
    for _ in range(100):
        with contextlib.suppress(LimitError):
            value = solver.value((0, 15))
    assert solver.stats.engine_note == "the game has outgrown its compiled code"
    assert (value, revisions) == (minimax(game)((0, 15))[0], [])


def test_a_small_table_does_not_wait_for_the_compiler_after_a_fault(monkeypatch):
    game, revisions = outgrowing_game(functools.partial(tabulate, engine="compiled"), monkeypatch)
    assert (tabulate(game, (0, 15)).value((0, 15)), revisions) == (minimax(game)((0, 15))[0], [])
