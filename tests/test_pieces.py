"""The id covers the classes of the values inside a state, as far as the rules can tell them apart."""

import sys
import types

import pytest

from gamesolve import Solver
from gamesolve.caches import SqliteCache
from gamesolve.testing import reference_value

IMPORTS = "import dataclasses, enum, functools, operator, typing, attrs, gamesolve\n"
GAME = """
class Score(gamesolve.Game):
    def moves(self, state): return ()
    def play(self, state, move): return state
    def final_score(self, state):
        a, b = state[0]
        return int({score})
"""
FROZEN = "@dataclasses.dataclass(frozen=True)\nclass P:\n n: int\n"
PAIR = "\nA, B = P(1), P(2)"
MEMBERS = "\nA, B = P"
DATA = "class P(enum.Enum):\n X = 'x', $\n Y = 'y', 0\n def __init__(self, letter, n): self.n = n" + MEMBERS

# What the rules do with two pieces, and a module that defines those, which the rules do not import.
EDITS = {
    "enum attribute": ("a.n", DATA),
    "enum value": ("a.value[1]", DATA),
    "computed name": ("getattr(a, chr(110))", DATA),
    "attrgetter": ("GET(a)", DATA),
    "enum attribute set later": ("a.n", "P = enum.Enum('P', 'X Y')\nP.X.n = $" + MEMBERS),
    "name of an IntEnum": ("a.name[1]", "P = enum.IntEnum('P', 'X$ Y')" + MEMBERS),
    "other members": ("len(type(a))", "P = enum.Enum('P', list('XYZ')[:$])\nA, B, *_ = P"),
    "enum order": ("a < b", "class P(enum.Enum):\n X, Y = 1, 2\n def __lt__(s, o): return $ == 2" + MEMBERS),
    "add": ("a + b", FROZEN + " def __add__(s, o): return $" + PAIR),
    "bool": ("not a", FROZEN + " def __bool__(s): return $ == 2" + PAIR),
    "getitem": ("a[0]", FROZEN + " def __getitem__(s, n): return $" + PAIR),
    "getattr": ("a.any", FROZEN + " def __getattr__(s, name): return $" + PAIR),
    "str": ("f'{a}'", FROZEN + " def __str__(s): return '$'" + PAIR),
    "int subclass": ("a * 1", "class P(int):\n def __mul__(s, o): return $" + PAIR),
    "borrowed": ("a < b", "class P(int):\n __lt__ = (int.__lt__, int.__gt__)[$ - 2]" + PAIR),
    "class attribute": ("a.points", FROZEN + " points = $" + PAIR),
    "method": ("a.f()", FROZEN + " def f(s): return g()\ndef g(): return $" + PAIR),
    "inherited": ("a.f", "class Q:\n f = property(lambda s: $)\n" + FROZEN.replace("P:", "P(Q):") + PAIR),
    "slotted cached": (
        "a.f",
        "@attrs.frozen\nclass P:\n n: int\n f = functools.cached_property(lambda s: $)" + PAIR,
    ),
    "order key": (
        "a < b",
        "@attrs.frozen(order=True)\nclass P:\n n = attrs.field(order=lambda n: n % $)" + PAIR,
    ),
    "converter": (
        "attrs.evolve(a, n=5).n",
        "@attrs.frozen\nclass P:\n n = attrs.field(converter=lambda n: n % (2 * $))" + PAIR,
    ),
    "order of fields": (
        "a.x",
        "P = typing.NamedTuple('P', [('x', int), ('y', int)][::5 - 2 * $])\nA = B = P(1, 2)",
    ),
    "made in a function": (
        "a.f()",
        "def make():\n class P(int):\n  def f(s): return $\n return P\nP = make()" + PAIR,
    ),
    "nested": ("[*a.n][0].points", FROZEN + "class Q(int): points = $\nA = B = P(frozenset([Q()]))"),
    "reached by another piece": (
        "a.f(b)",
        FROZEN + " def f(s, o): return o.g\nclass A(int): g = $\nA, B = P(1), A()",
    ),
}
NOT_STORABLE = {
    "eq": (
        "a == b",
        "class P:\n def __eq__(s, o): return $ == 2\n def __hash__(s): return 0\nA, B = P(), P()",
    ),
}
UNUSED = {
    "plain enum": ("a is b", "P = enum.Enum('P', {'X': $, 'Y': 9})" + MEMBERS),
    "unread data": ("a is b", DATA),
    "IntEnum": ("a + b", "P = enum.IntEnum('P', 'X$ Y')" + MEMBERS),
    "dataclass": ("a.n", FROZEN + " def unused(s): return $" + PAIR),
    "ordered": ("a < b", "@dataclasses.dataclass(frozen=True, order=True)\nclass P:\n n: int = $" + PAIR),
    "attrs": ("a.n + (a < b)", "@attrs.frozen(order=True)\nclass P:\n n: int = $" + PAIR),
    "named tuple": ("a[0]", "class P(typing.NamedTuple):\n n: int = $" + PAIR),
}


@pytest.fixture
def load(monkeypatch):
    def module(name, text):
        made = types.ModuleType(name)
        monkeypatch.setitem(sys.modules, name, made)
        exec(IMPORTS + text, vars(made))
        return made

    def load(score, pieces, number):
        pieces = module("pieces", pieces.replace("$", str(number)))
        rules = module("rules", "GET = operator.attrgetter('n')" + GAME.format(score=score))
        return rules.Score(), ((pieces.A, pieces.B), 0)

    return load


def stored_ids(game, state):
    cache = {}
    Solver(game, cache=cache, engine="python").value(state)
    return {name for name, _ in cache}


@pytest.mark.parametrize(("score", "pieces"), EDITS.values(), ids=EDITS)
def test_a_file_follows_an_edit_of_a_piece(load, tmp_path, score, pieces):
    answers, truths, searched = [], [], []
    for number in (2, 3, 2):
        game, state = load(score, pieces, number)
        with SqliteCache(tmp_path / "book.db") as cache:
            solver = Solver(game, cache=cache, engine="python")
            answers.append(solver.value(state))
        truths.append(reference_value(game, state))
        searched.append(solver.stats.nodes > 0)
    assert answers == truths
    assert truths[0] != truths[1]
    assert searched == [True, True, False]


@pytest.mark.parametrize(("score", "pieces"), NOT_STORABLE.values(), ids=NOT_STORABLE)
def test_the_id_follows_a_piece_that_no_file_can_hold(load, score, pieces):
    first, second, third = (stored_ids(*load(score, pieces, number)) for number in (2, 3, 2))
    assert first == third != second


@pytest.mark.parametrize(("score", "pieces"), EDITS.values(), ids=EDITS)
def test_a_live_solver_follows_a_piece_that_is_defined_again(load, score, pieces):
    game, state = load(score, pieces, 2)
    solver = Solver(game, engine="python")
    solver.value(state)
    _, state = load(score, pieces, 3)
    assert solver.value(state) == reference_value(game, state)


@pytest.mark.parametrize(("score", "pieces"), UNUSED.values(), ids=UNUSED)
def test_a_piece_that_tells_the_rules_no_more_than_its_key_is_not_in_the_id(load, score, pieces):
    assert stored_ids(*load(score, pieces, 2)) == stored_ids(*load(score, pieces, 3))


# How the ids that 0.1.0 gives to the games in UNUSED start, on each Python.
RELEASED = {
    (3, 11): "ab61a4d17fc7 ab61a4d17fc7 9fa0c10e279d 7e42752d1b9c 3254b96f0e82 9e6c724dbaa6 efbedbe591ea",
    (3, 12): "26c42b043368 26c42b043368 9d4cac03ac8a 569def1a8cf2 4c362b47195a 77710f9cd968 8eb076d14622",
    (3, 13): "10769decabe0 10769decabe0 2c95d1208f80 f2c8ca7b0c5b 7facd22418ba 6cd1fee33088 485512c47321",
}


@pytest.mark.skipif(sys.version_info[:2] not in RELEASED, reason="0.1.0 did not run on this Python")
def test_ids_that_missed_nothing_are_those_of_0_1_0(load):
    ids = [stored_ids(*load(score, pieces, 2)).pop()[:12] for score, pieces in UNUSED.values()]
    assert " ".join(ids) == RELEASED[sys.version_info[:2]]


def test_a_state_that_holds_itself(load):
    game, state = load("a.n", "class P: n = $\nA = B = P()\nA.me = [A]", 2)
    assert Solver(game, engine="python").value(state) == 2
