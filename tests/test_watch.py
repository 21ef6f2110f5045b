"""A live solver follows rules that are changed between its queries, and otherwise keeps its proofs."""

import functools
import itertools
import pickle
import sys
import types
from concurrent.futures import Executor, Future, ThreadPoolExecutor

import pytest
from ctrl_c import interrupted, interruptions
from internals import Guards, watch

from gamesolve import Bot, Solver, tabulate
from gamesolve.games.kalah import Kalah
from gamesolve.testing import reference_value

SOURCE = """
import argparse, configparser, contextvars, dataclasses, io, threading, weakref
import array, collections, enum, functools, types, attrs, gamesolve, other
{before}
class Base(gamesolve.LastMoveWins):
    {version}
    takes = 1, 3, 4
    cached = functools.cached_property(lambda self: (1, 3, 4))
    def moves(self, state):
        return [n for n in {takes} if n <= state]
    def play(self, state, move):
        return state - move
class Take(Base):
    {version}
    pass
game = Take()
{after}
"""
ENUM = "class P(enum.Enum):\n X = 1\nP.X.takes = 1, 3, 4"
CELL = "def make(t):\n def get(): return t\n return get\nget = make((1, 3, 4))"
MEMO = "M = {}\ndef get(state): return M.setdefault(state, ()) + T\nT = 1, 3, 4"
COUNTER = "calls, T = 0, (1, 3, 4)\ndef get():\n global calls\n calls += 1\n return T"
BOTH = "C = {'calls': 0, 't': (1, 3, 4)}\ndef get():\n C['calls'] += 1\n return C['t']"
LAZY = "T = None\ndef get():\n global T\n T = T or [1, 3, 4]\n return T"
SETTING = "most = 0\ndef get():\n global most\n most = most or 4\n return most"
REWRITTEN = "C = types.SimpleNamespace(t=[1, 3, 4])\ndef get():\n C.t = sorted(C.t)\n return C.t"
COUNTING_ARRAY = "T = array.array('q', [0, 1, 3, 4])\ndef get():\n T[0] += 1\n return T[1:]"
FILLED = "M = {}\ndef get(state): return M.setdefault(state, (1, 3, 4))"
LOG = "L = []\ndef get():\n L.append(1)\n return {3, 4, *L}"
ALLOWING = """
class Config:
    t = functools.cached_property(lambda self: [1, 3, 4])
    def allow(self, take): self.t.append(take)
C = Config()
"""
REMEMBERING = """
class Memo:
    known = functools.cached_property(lambda self: {})
    def takes(self, state): return self.known.setdefault(state, (1, 3, 4))
M = Memo()
"""
TWO = "class A: t = 1, 3, 4\nclass B: t = 1, 2\nclass C(A): pass\nc = C()"
FIELD = "T = {'t': (1, 3, 4)}\n@dataclasses.dataclass\nclass C: x: int = dataclasses.field(metadata=T)"

# What `moves` takes from, what comes before the classes, and an edit.
EDITS = {
    "global": ("T", "T = 1, 3, 4", "T = 1, 2"),
    "list": ("T", "T = [1, 3, 4]", "T[1:] = [2]"),
    "set": ("T", "T = {1, 3, 4}", "T.add(2)"),
    "dict": ("T[0]", "T = {0: (1, 3, 4)}", "T[0] = 1, 2"),
    "order of a dict": ("[*T][:1]", "T = {1: 0, 2: 0}", "T[1] = T.pop(1)"),
    "long list": ("T[-1]", "T = [(1, 3, 4)] * 999", "T[-1] = 1, 2"),
    "list in a tuple": ("T[0][0]", "T = (([1, 3, 4],),)", "T[0][0].append(2)"),
    "deque": ("T", "T = collections.deque([1, 3, 4])", "T.append(2)"),
    "array": ("T", "T = array.array('b', [1, 3, 4])", "T[1] = 2"),
    "bytearray": ("T", "T = bytearray([1, 3, 4])", "T[1] = 2"),
    "proxy": ("V[0]", "T = {0: (1, 3, 4)}\nV = types.MappingProxyType(T)", "T[0] = 1, 2"),
    "bound method": ("get(0)", "T = {0: (1, 3, 4)}\nget = T.get", "T[0] = 1, 2"),
    "partial": ("get()", "T = [1, 3, 4]\nget = functools.partial(tuple, T)", "T.append(2)"),
    "namespace": ("C.t", "C = types.SimpleNamespace(t=(1, 3, 4))", "C.t = 1, 2"),
    "slot": ("C.t", "C = attrs.make_class('C', ['t'], slots=True)((1, 3, 4))", "C.t = 1, 2"),
    "argparse": ("C.t", "C = argparse.Namespace(t=(1, 3, 4))", "C.t = 1, 2"),
    "configparser": (
        "[1, C.getint('a', 'b')]",
        "C = configparser.ConfigParser()\nC['a'] = {'b': '3'}",
        "C['a']['b'] = '2'",
    ),
    "thread's own": ("C.t", "C = threading.local()\nC.t = 1, 3, 4", "C.t = 1, 2"),
    "context variable": ("V.get()", "V = contextvars.ContextVar('V', default=(1, 3, 4))", "V.set((1, 2))"),
    "weak proxy": ("r.t", TWO + "\nr = weakref.proxy(c)", "c.t = 1, 2"),
    "weak reference": ("r().t", TWO + "\nr = weakref.ref(c)", "c.t = 1, 2"),
    "text in memory": ("map(int, F.getvalue())", "F = io.StringIO('134')", "F.write('122')"),
    "cached result": ("get()", "get = functools.cache(lambda: [1, 3, 4])", "get().append(2)"),
    "bounded cache": ("get()", "get = functools.lru_cache(1)(lambda: [1, 3, 4])", "get().append(2)"),
    "cleared cache": (
        "get()",
        "get = functools.cache(lambda: [1, 3, 4])",
        "get.cache_clear(); get().append(2)",
    ),
    "class of an object": ("c.t", TWO, "c.__class__ = B"),
    "bases": ("C.t", TWO, "C.__bases__ = (B,)"),
    "subclasses": ("A.__subclasses__()[-1].t", TWO, "class D(A): t = 1, 2"),
    "metadata": ("dataclasses.fields(C)[0].metadata['t']", FIELD, "T['t'] = 1, 2"),
    "enum member": ("P.X.takes", ENUM, "P.X.takes = 1, 2"),
    "other module": ("other.T", "other.T = 1, 3, 4", "other.T = 1, 2"),
    "late import": (
        "get()",
        "other.T = 1, 3, 4\ndef get():\n from other import T\n return T",
        "other.T = 1, 2",
    ),
    "global by a computed name": ("globals()['T']", "T = 1, 3, 4", "T = 1, 2"),
    "hidden built-in": ("tuple([1, 3, 4])", "", "tuple = lambda _: (1, 2)"),
    "function": ("get()", "get = lambda: (1, 3, 4)", "get = lambda: (1, 2)"),
    "code": ("get()", "get = lambda: (1, 3, 4)", "get.__code__ = (lambda: (1, 2)).__code__"),
    "default": ("get()", "get = lambda t=(1, 3, 4): t", "get.__defaults__ = ((1, 2),)"),
    "cell": ("get()", CELL, "get.__closure__[0].cell_contents = 1, 2"),
    "class attribute": ("self.takes", "", "Base.takes = 1, 2"),
    "new class attribute": ("self.takes", "", "Take.takes = 1, 2"),
    "method": ("self.takes", "", "Base.play = lambda self, state, move: state // 2"),
    "new rule": ("self.takes", "", "Take.reward = lambda self, state, move: move"),
    "attribute": ("self.takes", "", "game.takes = 1, 2"),
    "rule on the instance": ("self.takes", "", "game.final_score = lambda state: 1"),
    "cached property": ("self.cached", "", "game.cached = 1, 2"),
    "unfilled cached property": ("vars(self).get('cached', (1, 3, 4))", "", "game.cached = 1, 2"),
    "beside a memo": ("get(state)", MEMO, "T = 1, 2"),
    "beside a counter": ("get()", COUNTER, "T = 1, 2"),
    "in a dict with a counter": ("get()", BOTH, "C['t'] = 1, 2"),
    "worked out when first needed": ("get()", LAZY, "T.append(2)"),
    "setting with a default": ("range(1, get())", SETTING, "most = 3"),
    "setting that every call writes": ("get()", REWRITTEN, "C.t = [1, 2]"),
    "array that every call writes": ("get()", COUNTING_ARRAY, "T[2] = 2"),
    "new entry in a memo": ("get(state)", FILLED + " + M.get('more', ())", "M['more'] = 2,"),
    "late entry in a memo": ("[get(-n) for n in range(99)] and get(state)", FILLED, "M[7] = 1, 2, 5"),
    "new item in a log": ("get()", LOG, "L.append(2)"),
    "sign of zero": ("((1, 3, 4) if str(Z) == '0.0' else (1, 2))", "Z = 0.0", "Z = -Z"),
    "renamed attribute": (
        "getattr(C, 'u', (1, 2))",
        "C = types.SimpleNamespace(u=(1, 3, 4))",
        "C.v = C.u; del C.u",
    ),
    "new member of a module": ("getattr(other, 'T', (1, 3, 4))", "", "other.T = 1, 2"),
    "cached property that the user fills": ("C.t", ALLOWING, "C.allow(2)"),
    "cached property that the user replaces": ("C.t", ALLOWING, "C.t = [1, 2]"),
    "defaultdict": ("T[state]", "T = collections.defaultdict(lambda: (1, 3, 4))", "T[7] = 1, 2, 5"),
}
SCRATCH = {
    "memo": ("get(state)", MEMO),
    "counter": ("get()", COUNTER),
    "counter in a dict": ("get()", BOTH),
    "counter in a list": ("get()", "C = [0]\ndef get():\n C[0] += 1\n return 1, 3, 4"),
    "counter on the game": ("get(self)", "def get(g):\n g.calls += 1\n return 1, 3, 4", "game.calls = 0"),
    "counter on the class": ("get()", "def get():\n Take.calls += 1\n return 1, 3, 4", "Take.calls = 0"),
    "memo in a default": ("get(state)", "def get(s, memo={}): return memo.setdefault(s, [1, 3, 4])"),
}
MEMOISED = {
    "memo in a cached property": ("M.takes(state)", REMEMBERING),
    "functools.cache": ("get(state)", "get = functools.cache(lambda s: (1, 3, 4))"),
    "cached lists": ("get(state)", "get = functools.cache(lambda s: [1, 3, 4])"),
    "cached property": ("self.cached", ""),
    "worked out when first needed": ("get()", LAZY),
}


@pytest.fixture
def load(monkeypatch):
    def load(takes, before="", after="", version=""):
        for name in ("other", "watched"):
            monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
        namespace = vars(sys.modules["watched"])
        exec(SOURCE.format(takes=takes, before=before, after=after, version=version), namespace)
        return namespace["game"], lambda edit: exec(edit, namespace)

    return load


def values(solver):
    return [solver.value(state) for state in range(12)]


def truths(game):
    return [reference_value(game, state) for state in range(12)]


@pytest.mark.parametrize(("takes", "before", "edit"), EDITS.values(), ids=EDITS)
def test_a_live_solver_follows_an_edit(load, takes, before, edit):
    for cache, version in [(None, ""), ({}, ""), ({}, "version = 1")]:
        game, run = load(takes, before, version=version)
        solver = Solver(game, cache=cache, engine="python")
        old = values(solver)
        run(edit)
        new = values(solver)
        assert (solver.value(11), solver.stats.nodes) == (new[11], 0)
        assert new == truths(game) != old


@pytest.mark.parametrize("version", ["", "version = 1"])
@pytest.mark.parametrize("many", [False, True])
def test_nothing_is_stored_under_the_id_of_the_old_rules(load, version, many):
    (game, run), cache = load("T", "T = 1, 3, 4", version=version), {}
    solver = Solver(game, cache=cache, engine="python")
    solutions = solver.solve_many([2, 2, 9]) if many else map(solver.solve, [2, 2, 9])
    assert next(solutions).value == -1
    run("T = 1, 2")
    assert [solution.value for solution in solutions] == [1, -1]
    run("T = 1, 3, 4")
    assert values(Solver(game, cache=cache, engine="python")) == truths(game)


def test_a_job_that_finds_its_answers_in_the_cache_may_fill_a_memo(load):
    class Idle(Executor):
        def submit(self, *arguments):
            future = Future()
            future.set_exception(AssertionError("the cache held every answer"))
            return future

    cache, states = {}, range(20, 30)
    stored = list(Solver(load("get(state)", MEMO)[0], cache=cache, engine="python").solve_many(states))
    solver = Solver(load("get(state)", MEMO)[0], cache=cache)
    assert list(solver.solve_many(states, executor=Idle())) == stored


def test_a_game_with_a_version_keeps_its_cache_when_an_attribute_changes(load):
    (game, run), cache = load("self.takes", version="version = 1"), {}
    solver = Solver(game, cache=cache, engine="python")
    solver.value(9)
    run("game.takes = 1, 2")
    solver.value(9)
    assert len({name for name, _ in cache}) == 2


def test_a_patch_before_the_first_query(load):
    game, run = load("self.takes")
    solver = Solver(game, engine="python")
    run("Take.reward = lambda self, state, move: move")
    assert values(solver) == truths(game)


def test_a_list_that_replaces_an_equal_one_is_watched_in_its_turn(load):
    game, run = load("T[0]", "T = [[1, 3, 4]]")
    solver = Solver(game, engine="python")
    for edit in ("pass", "T = [*T]", "T[0] = [*T[0]]", "T[0].append(2)"):
        run(edit)
        assert values(solver) == truths(game)


@pytest.mark.parametrize("cache", [None, {}])
def test_a_patched_bundled_game(monkeypatch, cache):
    game = Kalah(3, 2)
    solver = Solver(game, cache=cache, engine="python")
    before = solver.value(game.start())
    with monkeypatch.context() as patch:
        patch.setattr(Kalah, "plays_again", lambda self, state, move: False)
        assert solver.value(game.start()) == reference_value(game, game.start()) != before
    assert solver.value(game.start()) == before


@pytest.mark.parametrize("name", SCRATCH | MEMOISED)
@pytest.mark.parametrize("cache", [None, dict])
def test_what_the_rules_write_during_queries_costs_no_proofs(load, name, cache):
    game, _ = load(*(SCRATCH | MEMOISED)[name])
    solver = Solver(game, cache=cache and cache(), engine="python")
    solver.value(200)
    for state in (300, 400):
        if name in MEMOISED:
            game.moves(state + 1000)
        Solver(game, engine="python").value(state)
        assert (solver.value(200), solver.stats.nodes) == (1, 0)


def test_a_counter_costs_a_bot_no_proofs(load):
    bot = Bot(load(*SCRATCH["counter"])[0], engine="python")
    assert bot.choose(30, node_limit=100_000).upper == -1
    assert bot.choose(30, node_limit=10).upper == -1


@pytest.mark.parametrize("name", ["counter", "counter on the game", "memo"])
def test_a_bot_with_a_table_plays_on_when_the_rules_are_called_between_moves(load, name):
    game, _ = load(*SCRATCH[name])
    bot = Bot(game, table=tabulate(game, 9, engine="python"), engine="python")
    for state in (12, 11, 9):
        assert bot.choose(state, node_limit=10_000).lower == truth(state)
        game.moves(state + 100)


def test_a_worker_thread_never_answers_with_an_edited_game_for_an_equal_one(load):
    first, _ = load("self.takes")
    second = type(first)()
    with ThreadPoolExecutor(1) as pool:
        assert next(Solver(first, engine="python").solve_many([2], executor=pool)).value == -1
        first.takes = 1, 2
        assert next(Solver(second, engine="python").solve_many([2], executor=pool)).value == -1


def truth(state):
    """Taking 1, 3 or 4 loses from 0 and 2 modulo 7 (Winning Ways, chapter 4)."""
    return -1 if state % 7 in (0, 2) else 1


@pytest.mark.parametrize("name", SCRATCH)
@pytest.mark.parametrize("version", ["", "version = 1"])
@pytest.mark.parametrize("cache", [None, dict])
def test_rules_that_write_and_are_called_between_queries_give_right_values(load, name, version, cache):
    game, _ = load(*SCRATCH[name], version=version)
    options = {"cache": cache and cache(), "engine": "python"}
    solver, bot, table = Solver(game, **options), Bot(game, **options), tabulate(game, 9, engine="python")
    for state in range(9, 3, -1):
        game.moves(state + 100)
        decision = bot.choose(state, node_limit=10_000)
        assert solver.value(state) == decision.lower == decision.upper == table.value(state) == truth(state)
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool):
            states = (state for state in range(1, 10) if game.moves(state))
            solutions = solver.solve_many(states, executor=executor)
            assert [solution.value for solution in solutions] == [*map(truth, range(1, 10))]


def test_a_list_inside_a_numpy_array_is_watched(load):
    pytest.importorskip("numpy")
    game, run = load("T[0]", "import numpy\nT = numpy.array([[1, 3, 4], None], object)")
    solver = Solver(game, engine="python")
    assert solver.value(2) == -1
    run("T[0].append(2)")
    assert solver.value(2) == 1


def test_a_module_that_the_rules_import_when_first_run_is_watched(load, tmp_path, monkeypatch):
    (tmp_path / "late_takes.py").write_text("T = 1, 3, 4")
    monkeypatch.syspath_prepend(tmp_path)
    game, _ = load("get()", "def get():\n import late_takes\n return late_takes.T")
    solver = Solver(game, engine="python")
    assert solver.value(2) == -1
    monkeypatch.setattr(sys.modules["late_takes"], "T", (1, 2))
    assert solver.value(2) == 1
    del sys.modules["late_takes"]


@pytest.mark.parametrize("edits_first", [False, True])
def test_ctrl_c_at_any_call_never_hides_an_edit(load, edits_first):
    game, run = load("T", "T = 1, 3, 4")
    first, second = Solver(game, engine="python"), Solver(game, engine="python")
    for interrupt in interruptions("watch"):
        run("T = 1, 3, 4")
        assert first.value(2) == second.value(2) == -1
        run("T = 1, 2" if edits_first else "")
        interrupt(lambda: first.value(2))
        run("T = 1, 2")
        assert second.value(2) == first.value(2) == 1


def test_ctrl_c_twice_never_hides_an_edit(load):
    game, run = load("T", "T = 1, 3, 4")
    solver = Solver(game, engine="python")
    for one, other in itertools.product(range(1, 16), repeat=2):
        run("T = 1, 3, 4")
        assert solver.value(2) == -1
        interrupted(lambda: solver.value(2), one, "watch")
        run("T = 1, 2")
        interrupted(lambda: solver.value(2), other, "watch")
        assert solver.value(2) == 1


def test_ctrl_c_never_leaves_the_class_of_a_state_unwatched(load):
    game, _ = load("state.takes")
    for interrupt in interruptions("watch"):
        pile = type("Pile", (int,), {"takes": (1, 3, 4), "__sub__": lambda a, b: type(a)(int(a) - b)})
        solver = Solver(game := type(game)(), engine="python")
        interrupt(functools.partial(solver.value, pile(2)))
        assert solver.value(pile(2)) == -1
        pile.takes = 1, 2
        assert solver.value(pile(2)) == 1


def test_harmless_things_between_queries_cost_no_proofs(load):
    game, run = load("T", "T = 1, 3, 4")
    solver = Solver(game, engine="python")
    solver.value(200)
    pickle.dumps(game)
    run("unused = 1; game.cached; Take.__annotations__; T = tuple([1, 3, 4])")
    assert (solver.value(200), solver.stats.nodes) == (1, 0)


def test_a_class_that_cloudpickle_brings_again_costs_no_proofs(load, monkeypatch):
    cloudpickle = pytest.importorskip("cloudpickle")
    game, _ = load("(Base and T)", "T = [1, 3, 4]", "del Base.cached")
    monkeypatch.delitem(sys.modules, "watched")
    data = cloudpickle.dumps(game)
    solver = Solver(pickle.loads(data), engine="python")
    solver.value(200)
    moves = type(game).moves
    pickle.loads(data)
    assert type(game).moves is not moves
    assert (solver.value(200), solver.stats.nodes) == (1, 0)


class Unreadable(list):
    def __iter__(self):
        raise AssertionError("the table was read")


def test_a_small_query_does_not_read_a_large_table(load, monkeypatch):
    monkeypatch.setattr(watch, "_FREE_ITEMS", 5000)
    game, run = load("T[0]", "T = None")
    sys.modules["watched"].T = Unreadable([(1, 3, 4)] * 20_000)
    solver = Solver(game, engine="python")
    assert solver.value(2) == -1
    run("T[0] = 1, 2")
    assert solver.value(2) == 1


def test_a_large_table_is_watched_once_the_proofs_are_worth_it(load, monkeypatch):
    monkeypatch.setattr(watch, "_FREE_ITEMS", 5000)
    game, run = load("(1, T[0], 4)", "T = [3] * 20_000")
    solver = Solver(game, engine="python")
    solver.value(702)
    assert (solver.value(702), solver.stats.nodes) == (-1, 0)
    run("T[0] = 2")
    assert values(solver) == truths(game)


def test_a_large_constant_table_is_read_at_last_for_many_small_queries(load, monkeypatch):
    monkeypatch.setattr(watch, "_FREE_ITEMS", 5000)
    solver = Solver(load("(1, T[0], 4)", "T = (3,) * 20_000")[0], engine="python")
    nodes = [solver.solve(state).stats.nodes for state in itertools.repeat(2, 30)]
    assert nodes[1] > nodes[-1] == 0


@pytest.mark.parametrize(
    ("container", "change"),
    [
        ([1, 2], list.reverse),
        ({1, 2}, set.pop),
        ({1: 0, 2: 0}, lambda items: items.update({1: items.pop(1)})),
        ({1: 0}, lambda items: items.update({1: 1})),
    ],
)
def test_guards_on_contents(container, change):
    guards = Guards()
    guards.add_contents(container)
    assert guards.hold()
    change(container)
    assert not guards.hold()


def test_a_name_set_on_builtins_is_part_of_the_rules(load, monkeypatch):
    monkeypatch.setattr("builtins.TAKES", (1, 3, 4), raising=False)
    game, _ = load("TAKES")
    cache = {}
    solver = Solver(game, cache=cache, engine="python")
    before = values(solver)
    monkeypatch.setattr("builtins.TAKES", (1, 2))
    assert values(solver) == values(Solver(game, cache=cache, engine="python")) == truths(game) != before
