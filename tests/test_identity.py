import collections
import enum
import fractions
import functools
import importlib
import math
import operator
import os
import pathlib
import random
import re
import subprocess
import sys
import textwrap
import threading
import types
from unittest import mock

import attrs
import pytest
from internals import LocalId, code_id, rules_id, rules_of

from gamesolve import LastMoveWins, solve
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.hearts import Hearts, HeartsState
from gamesolve.games.kalah import Kalah


def id_of(game, state_type=int, identify=rules_id):
    return identify(rules_of(game), state_type)


PREAMBLE = """
import collections, dataclasses, enum, functools, typing
import attrs
from gamesolve import LastMoveWins
State = int
"""

GAME = """
class Take(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, {take}) if n <= state]
    def play(self, state, move):
        return state - move
{members}
"""


def source(take="2", before="", members=""):
    members = textwrap.indent(textwrap.dedent(members), "    ")
    return PREAMBLE + textwrap.dedent(before) + GAME.format(take=take, members=members)


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Import the module `edited`, as a new process would, with `$` replaced in each file."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.startswith("edited")]:
            del sys.modules[name]

    def load(text, number=2):
        forget()
        (tmp_path / "edited_parts").mkdir(exist_ok=True)
        files = {
            "edited.py": text,
            "edited_parts/__init__.py": "TOP = $",
            "edited_parts/inner.py": "LIMIT = $\nclass Piece:\n    def step(self): return $",
        }
        for name, content in files.items():
            (tmp_path / name).write_text(content.replace("$", str(number)))
        importlib.invalidate_caches()
        return importlib.import_module("edited")

    yield load
    forget()


PIECE = "\n    def step(self): return $\n"
EDITS = {
    "method": source("$"),
    "module constant": source("LIMIT", "LIMIT = $"),
    "nested constant": source("TABLE['a'][0]", "TABLE = {'a': [$], 'b': {'x', 'y', 'z'}}"),
    "defaultdict": source("TABLE[0]", "TABLE = collections.defaultdict(int, {0: $})"),
    "set literal": source("'a' in {'b', 'c', '$'}"),
    "class constant": source("self.LIMIT", members="LIMIT = $"),
    "helper": source("outer()", "def inner(): return $\ndef outer(): return inner()"),
    "recursive helper": source("down(3)", "def down(n): return down(n - 1) if n else $"),
    "default argument": source("limit()", "def limit(n=$): return n"),
    "keyword default": source("limit()", "def limit(*, n=$): return n"),
    "closure": source("limit()", "limit = (lambda n: lambda: n)($)"),
    "partial": source("limit()", "limit = functools.partial(max, 0, $)"),
    "cached helper": source("limit()", "@functools.cache\ndef limit(): return $"),
    "dispatched helper": source(
        "limit(0)", "@functools.singledispatch\ndef limit(n): pass\nlimit.register(int, lambda n: $)"
    ),
    "property": source("self.limit", members="limit = property(lambda self: $)"),
    "cached property": source("self.limit", members="limit = functools.cached_property(lambda self: $)"),
    "static method": source("self.limit()", members="limit = staticmethod(lambda: $)"),
    "class method": source("self.limit()", members="limit = classmethod(lambda cls: $)"),
    "cached special method": source("self[0]", members="__getitem__ = functools.cache(lambda self, n: $)"),
    "repr": source("int(repr(self))", members="def __repr__(self): return '$'"),
    "other module": source("inner.LIMIT", "from edited_parts import inner"),
    "dotted module": source("edited_parts.inner.LIMIT", "import edited_parts.inner"),
    "getattr": source("getattr(inner, 'LIMIT')", "from edited_parts import inner"),
    "late import": source("limit()", "def limit():\n from edited_parts import inner\n return inner.LIMIT"),
    "late package": source("limit()", "def limit():\n import edited_parts.inner\n return edited_parts.TOP"),
    "object": source("CONFIG.n", "class Config: pass\nCONFIG = Config()\nCONFIG.n = $"),
    "version of another class": source("Config.n", "class Config:\n version = 1\n n = $"),
    "enum value": source("Size.BIG.value", "class Size(enum.Enum):\n BIG = $"),
    "enum attribute": source("Size.BIG.n", "class Size(enum.Enum):\n BIG = 1\nSize.BIG.n = $"),
    "flag": source("(Bits.A | Bits.B).value", "class Bits(enum.Flag):\n A = 1\n B = 1 << $"),
    "converter": source("P(9).n", "@attrs.frozen\nclass P:\n n = attrs.field(converter=lambda n: $)"),
    "validator": source("P(9).n", "@attrs.frozen\nclass P:\n n = attrs.field(validator=lambda *_: $)"),
    "factory": source("P().n", "@attrs.frozen\nclass P:\n n: int = attrs.Factory(lambda: $)"),
    "slotted cached property": source(
        "P().n", "@attrs.frozen\nclass P:\n @functools.cached_property\n def n(self): return $"
    ),
    "dataclass": source("P().n", "@dataclasses.dataclass(frozen=True, slots=True)\nclass P:\n n: int = $"),
    "named tuple": source("P().n", "class P(typing.NamedTuple):\n n: int = $"),
    "base of a helper class": source("P().step()", f"class Base:{PIECE}class P(Base): pass"),
    "state class": source("state.step()", f"class State:{PIECE}"),
    "piece in a state": source("state[0].step()", f"@attrs.frozen\nclass Piece:{PIECE}"),
    "enum in a state": source("state[0].value", "class Piece(enum.Enum):\n KING = $"),
    "class in a hint": source(
        "state[0].step()",
        "import edited_parts.inner as parts",
        "def validate(self, state: tuple[parts.Piece, ...]): pass",
    ),
    "class in a quoted hint": source(
        "state[0].step()",
        "import edited_parts.inner as parts",
        "def validate(self, state: 'tuple[parts.Piece, ...]'): pass",
    ),
    "borrowed operator": source("P(1) < 2", "class P(int):\n __lt__ = {2: int.__gt__, 3: int.__le__}[$]"),
    "mixin": source("self.step()", f"class Mixin:{PIECE}").replace("Take(", "Take(Mixin, "),
    "version": source(members="version = $"),
    "base without a version": source("$") + "class Take(Take):\n version = 1",
    "subclass without a version": source(members="version = 1") + f"class Take(Take):{PIECE}",
    "game inside a game with a version": source("$")
    + "Inner = Take\nclass Take(LastMoveWins):\n version = 1\n moves = play = None\n"
    + " def __init__(self): self.inner = Inner()",
}


@pytest.mark.parametrize("text", EDITS.values(), ids=EDITS)
def test_an_edit_changes_the_id_and_a_reload_does_not(load, text):
    ids = []
    for number in (2, 3, 2):
        module = load(text, number)
        ids.append(id_of(module.Take(), module.State))
    assert all(isinstance(name, str) for name in ids)
    assert ids[0] == ids[2] != ids[1]


HARMLESS = {
    "comment": source(before="# $"),
    "unused constant": source(before="UNUSED = $"),
    "unused function": source(before="def unused(): return $"),
    "global named like an attribute": source("self.limit", "limit = $", "limit = 2"),
    "other game": source(before="class Other(LastMoveWins):\n def limit(self): return $"),
    "code under a version": source("$", members="version = 1"),
    "state class under a version": source("state.step()", f"class State:{PIECE}", "version = 1"),
    "attribute's class under a version": source(
        before=f"class Side(enum.Enum):\n    LEFT = 1{PIECE}",
        members="version = 1\ndef __init__(self): self.side = Side.LEFT",
    ),
}


@pytest.mark.parametrize("text", HARMLESS.values(), ids=HARMLESS)
def test_an_edit_that_does_not_count_keeps_the_id(load, text):
    ids = []
    for number in (2, 3):
        module = load("\n" * number + text, number)
        ids.append(id_of(module.Take(), module.State))
    assert ids[0] == ids[1]


def test_code_id_ignores_a_version(load):
    text = source("$", members="version = 1")
    assert len({id_of(load(text, number).Take(), identify=code_id) for number in (2, 3)}) == 2


@pytest.mark.parametrize(
    "name", ["cached helper", "dispatched helper", "cached property", "flag", "slotted cached property"]
)
def test_solving_keeps_the_id(load, name):
    game = load(EDITS[name]).Take()
    before = id_of(game)
    solve(game, 12, engine="python")
    assert id_of(game) == before


def test_ids_are_the_same_under_other_hash_seeds(load, tmp_path):
    load("")
    for number, text in enumerate(EDITS.values()):
        (tmp_path / f"case{number}.py").write_text(text.replace("$", "2"))
    script = f"""
import enum, importlib
from internals import code_id, rules_id
from internals import rules_of
Side = enum.Enum("Side", "NORTH EAST SOUTH WEST")
class Words(frozenset): pass
for number in range({len(EDITS)}):
    module = importlib.import_module(f"case{{number}}")
    game = module.Take()
    game.sets = set("abcdef"), Words("abcdef"), frozenset(Side), {{("a", None), ("b", 1), frozenset("xyz")}}
    print(rules_id(rules_of(game), module.State), code_id(rules_of(game), module.State))
"""
    first, second = (run(["-c", script], tmp_path, seed) for seed in (1, 2))
    assert first == second
    assert len(re.findall(r"\b[0-9a-f]{32}\b", first)) == 2 * len(EDITS)


def run(arguments, directory, seed=0):
    environment = {**os.environ, "PYTHONHASHSEED": str(seed)}
    return subprocess.check_output([sys.executable, *arguments], cwd=directory, env=environment, text=True)


def test_a_script_goes_by_the_name_it_is_imported_under(tmp_path):
    text = source(members="version = 1") + (
        "from internals import rules_id, rules_of\nprint(rules_id(rules_of(Take()), int))"
    )
    for name in ("one.py", "other.py"):
        (tmp_path / name).write_text(text)
    assert run(["-c", "import one"], tmp_path) == run(["one.py"], tmp_path) != run(["other.py"], tmp_path)


class Holder(LastMoveWins):
    version = 1

    def __init__(self, held):
        self.held = held

    def moves(self, state):
        return [1] if state else []

    def play(self, state, move):
        return state - move


class Tagged(int):
    pass


@attrs.frozen
class Point:
    x: int
    note: int = attrs.field(default=0, eq=False)


Colour = enum.Enum("Colour", "RED BLUE")
Pair = collections.namedtuple("Pair", "a b")


def double(n):
    return 2 * n


def halve(n):
    return n // 2


def attribute_values():
    return [
        *(
            None,
            0,
            1,
            -1,
            -2,
            True,
            1.0,
            10**5000,
            "1",
            b"1",
            "\ud83d",
            Tagged(1),
            Tagged(2),
            range(10**5000),
        ),
        *((), (1, 2), ((1,), 2), [1, 2], {1, 2}, frozenset((1, 2)), {1: 2}, {2: 1}, Pair(1, 2), Pair(2, 1)),
        *(collections.defaultdict(int, a=n) for n in (1, 2)),
        *(collections.deque([n]) for n in (1, 2)),
        *(types.SimpleNamespace(a=n) for n in (1, 2)),
        *(fractions.Fraction(1, n) for n in (2, 3)),
        *(functools.partial(double, n) for n in (1, 2)),
        *(re.compile("a"), re.compile("b"), pathlib.Path("a"), pathlib.Path("b"), list[int], list[str]),
        *(Point(1), Point(2), Point(1, note=1), Colour.RED, Colour.BLUE, Colour, Point),
        *(double, halve, pow, math.pow, operator.pow),
        *(Hearts(), ConnectFour(4, 4), ConnectFour(4, 5), Holder(1), Holder(2)),
    ]


def test_attributes_tell_games_apart():
    first, second = ([id_of(Holder(value)) for value in attribute_values()] for _ in range(2))
    assert first == second
    assert all(isinstance(name, str) for name in first)
    assert len(set(first)) == len(first)


@pytest.mark.parametrize("kind", [tuple, list, set, frozenset])
def test_the_quick_way_with_a_large_table_gives_the_same_id(monkeypatch, kind):
    chance = random.Random(kind.__name__)
    pools = [
        range(-300, 300),
        [f"{'w' if n % 2 else chr(39)}{n}" for n in range(300)],
        [(n, str(n)) for n in range(300)],
        [None, True, 0.5, b"", "", Point(1), *range(2, 99)],
    ]
    games = [Holder(kind(chance.sample([*pool], 100))) for pool in (*pools, [*pools[0], *pools[1]])]
    quick = [id_of(game) for game in games * 2]
    monkeypatch.setattr("internals.fingerprint._FEW_ITEMS", math.inf)
    assert [id_of(game) for game in games * 2] == quick


def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), [])


@pytest.mark.parametrize(
    ("held", "reason"),
    [
        (lambda n: n, "lambda"),
        ({"rule": functools.partial(lambda n: n, 1)}, "lambda"),
        (threading.Lock(), "lock"),
        (object(), "sentinel"),
        (nested(5000), "nested"),
    ],
    ids=["lambda", "inner lambda", "lock", "sentinel", "deep"],
)
def test_an_attribute_that_cannot_be_encoded_ties_the_id_to_one_object(held, reason):
    game = Holder(held)
    assert isinstance(id_of(game), LocalId)
    assert reason in id_of(game).reason
    assert id_of(game) == id_of(game) != id_of(Holder(held))


def test_a_local_id_does_not_outlive_its_game():
    held = threading.Lock()
    assert len({id_of(Holder(held)) for _ in range(20)}) == 20


def test_a_name_looked_up_at_run_time_cannot_be_followed(load):
    assert "globals" in id_of(load(source("globals()['LIMIT']", "LIMIT = 2")).Take()).reason


def test_classes_from_one_factory_differ_despite_a_version():
    def by_closure(n):
        class Made(Holder):
            version = 1

            def play(self, state, move):
                return state - n

        return Made

    def by_constant(n):
        class Made(Holder):
            version = 1
            step = n

        return Made

    def by_call(n):
        return type("Made", (Holder,), {"step": n})

    for factory in (by_closure, by_constant, by_call):
        assert id_of(factory(1)(0)) == id_of(factory(1)(0)) != id_of(factory(2)(0))


class Preset(Holder):
    def __init__(self, limit):
        self.limit = limit

    @functools.cached_property
    def limit(self):
        return 0


def test_a_value_stored_over_a_cached_property_counts():
    assert id_of(Preset(1)) != id_of(Preset(2))


def cached_games(getter):
    members = {
        "takes": functools.cached_property(getter),
        "version": 1,
        "moves": Holder.moves,
        "play": Holder.play,
    }
    plain = type("Plain", (LastMoveWins,), members)
    slotted = attrs.define(type("Slotted", (LastMoveWins,), members))
    return plain(), slotted()


@pytest.mark.parametrize(
    ("getter", "other"),
    [
        (lambda self: (1, 3, 4), (1, 2)),
        (lambda self: [1, 3], [1, 3, 4]),
        (lambda self: {}, {1: 2}),
        (lambda self: 1, True),
        (lambda self: Holder(self), Holder(1)),
        (lambda self: functools.partial(double, 1), functools.partial(double, 2)),
        (lambda self: threading.Lock(), 0),
    ],
)
def test_a_cached_property_counts_only_where_something_else_was_assigned(getter, other):
    for game in cached_games(getter):
        untouched = id_of(game)
        assert game.takes is game.takes
        assert id_of(game) == untouched
        game.takes = other
        assert id_of(game) != untouched


def test_a_value_assigned_over_a_cached_property_that_raises_counts():
    for game in cached_games(lambda self: 1 // 0):
        untouched = id_of(game)
        game.takes = 1
        assert id_of(game) != untouched


class Remembering(Holder):
    stored = functools.cached_property(lambda self: {0: 0})
    counted = functools.cached_property(lambda self: collections.Counter())
    aliased = functools.cached_property(lambda self: {})
    added = functools.cached_property(lambda self: set())

    def play(self, state, move):
        self.stored[state, move + 1] = state - move
        self.counted[state] += 1
        self.added.add(state)
        memo = self.aliased
        memo[state] = move
        return self.stored[state, move + 1]


def test_a_memo_under_a_cached_property_keeps_the_id():
    game = Remembering(0)
    game.play(5, 1)
    assert id_of(game) == id_of(Remembering(0))


def test_a_game_with_an_assert_that_pytest_rewrote_has_an_id():
    class Checked(Holder):
        def play(self, state, move):
            assert move <= state, "too many"
            return state - move

    assert "@pytest_ar" in Checked.play.__code__.co_names
    assert isinstance(id_of(Checked(0)), str)


def test_a_patched_bundled_game_has_an_id_of_its_own():
    before = id_of(Kalah(3, 2))
    with mock.patch.object(Kalah, "plays_again", lambda self, state, move: False):
        assert id_of(Kalah(3, 2)) != before
    assert id_of(Kalah(3, 2)) == before


UNEVALUATED = """
import edited_parts.inner as parts
if typing.TYPE_CHECKING:
    from nowhere import Absent
class Pair(typing.NamedTuple):
    left: Absent
@attrs.frozen
class Slots:
    left: list[Absent] = attrs.field(validator=lambda *_: None)
@dataclasses.dataclass(frozen=True)
class Fields:
    left: Absent.Inner | None
class Plain:
    left: Absent
"""


@pytest.mark.parametrize(
    "start",
    [
        "from __future__ import annotations",
        pytest.param("", marks=pytest.mark.skipif(sys.version_info < (3, 14), reason="hints are evaluated")),
    ],
)
def test_hints_are_followed_without_being_evaluated(load, start):
    hinted = "def validate(self, state: tuple[Absent, parts.Piece]) -> Absent: pass"
    text = start + source("(Pair, Slots, Fields, Plain)", UNEVALUATED, hinted)
    ids = [id_of(load(text, number).Take()) for number in (2, 3, 2)]
    assert isinstance(ids[0], str)
    assert ids[0] == ids[2] != ids[1]


@pytest.mark.skipif(sys.version_info < (3, 15), reason="there are no lazy imports")
def test_a_lazy_import_is_followed(load):
    text = source("LIMIT", "lazy from edited_parts.inner import LIMIT")
    game = load(text).Take()
    before = id_of(game)
    game.moves(5)
    assert before == id_of(game) != id_of(load(text, 3).Take())


def test_the_hints_in_force_count():
    rules = rules_of(Holder(0))
    assert rules_id(rules, int) != rules_id(attrs.evolve(rules, hints=()), int)


def test_a_subclass_of_a_bundled_game_has_an_id_of_its_own():
    class Variant(Hearts):
        def final_score(self, state):
            return 1

    assert id_of(Hearts(), HeartsState) == id_of(Hearts(), HeartsState) != id_of(Variant(), HeartsState)
