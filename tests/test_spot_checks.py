"""Faults are planted in generated code, by changing a constant in its LLVM text, and must be noticed."""

import logging
import time

import pytest
from internals import SEARCH, TABLES, spot_checks, translator
from small_games import minimax

from gamesolve import (
    Bot,
    ChanceGame,
    CompileError,
    Game,
    LastMoveWins,
    RulesError,
    Solver,
    expect,
    solve,
    tabulate,
)
from gamesolve.caches import SqliteCache

pytestmark = pytest.mark.usefixtures("unoptimised")

# Each rule has a modulus of its own, above every pile, so that it does nothing until it is replaced.
NAMES = [
    "moves",
    "play",
    "final_score",
    "reward",
    "plays_again",
    "key",
    "bounds",
    "candidates",
    "priority",
    "chances",
    "evaluate",
]
MODULUS = {name: 987_001 + 2 * place for place, name in enumerate(NAMES)}
MOVES, PLAY, FINAL, REWARD, AGAIN, KEY, BOUNDS, CANDIDATES, PRIORITY, CHANCES, EVALUATE = MODULUS.values()


def new_game(base=Game):
    """The class is new, so it has no program yet."""

    class Pile(base):
        version = 1

        def moves(self, pile):
            return [take for take in (1, 2, 3) if take + 5 <= pile % MOVES]

        def play(self, pile, take):
            return pile % PLAY - take

        def final_score(self, pile):
            return pile % FINAL

        def reward(self, pile, take):
            return (pile % REWARD + take) % 4

        def plays_again(self, pile, take):
            return pile % AGAIN % 5 == take

        def key(self, pile):
            return pile % KEY

        def bounds(self, pile):
            return -10 - 3 * (pile % BOUNDS), None

        def candidates(self, pile):
            return [3, 2, 1 + (pile % CANDIDATES != pile)] if pile > 20 else []

        def priority(self, pile, take):
            return pile % PRIORITY + take

        def chances(self, pile):
            return [(1, 1 + pile % CHANCES), (2, 1)] if pile > 8 and pile % 2 else []

    return Pile()


def evaluate(pile):
    return pile % EVALUATE


@pytest.fixture
def plant(monkeypatch):
    def plant(rule, modulus=3):
        def spoiled(self, *given):
            make(self, *given)
            self.text = self.text.replace(str(MODULUS[rule]), str(modulus))

        monkeypatch.setattr(spot_checks, "_FIRST_SECONDS", 10)
        make = translator.Translation.__init__
        monkeypatch.setattr(translator.Translation, "__init__", spoiled)

    return plant


WORK = {
    "solve": (lambda: solve(new_game(), 30, engine="compiled"), NAMES[:9]),
    "tabulate": (lambda: tabulate(new_game(), 30, engine="compiled"), NAMES[:6]),
    "expect": (lambda: expect(new_game(ChanceGame), 30, engine="compiled"), ["reward", "chances"]),
    "bot": (
        lambda: Bot(new_game(), evaluate=evaluate, engine="compiled").choose(30, depth=2),
        ["play", "final_score", "key", "bounds", "candidates", "priority", "evaluate"],
    ),
    "bot with dice": (
        lambda: Bot(new_game(ChanceGame), engine="compiled").choose(30, node_limit=9),
        ["chances"],
    ),
}


@pytest.mark.parametrize(("work", "rule"), [(work, rule) for work in WORK for rule in WORK[work][1]])
def test_the_rule_and_the_state_are_named(work, rule, plant):
    plant(rule)
    with pytest.raises(CompileError, match=rf"differs from Python in the state \d+: (\w+ or )?{rule}\b"):
        WORK[work][0]()


@pytest.mark.parametrize("work", WORK)
def test_right_code_passes(work, monkeypatch):
    compared, compare = [], spot_checks._comparisons
    monkeypatch.setattr(spot_checks, "_comparisons", lambda *given: compared.append(1) or compare(*given))
    WORK[work][0]()
    assert compared


class Box:
    def __init__(self, pile):
        self.piles = [pile]


@pytest.mark.parametrize(
    ("make", "read", "work"),
    [
        (Box, lambda state: state.piles[0], solve),
        (lambda pile: {"pile": [pile]}, lambda state: state["pile"][0], tabulate),
    ],
    ids=["object", "dict"],
)
def test_a_fault_in_a_mutable_state(make, read, work, plant):
    class Boxed(LastMoveWins):
        def moves(self, state):
            return [1, 2][: read(state)]

        def play(self, state, take):
            return make(read(state) % PLAY - take)

    plant("play", 7)
    with pytest.raises(CompileError, match=r"differs from Python in the state .*: moves or play"):
        work(Boxed(), make(30), engine="compiled")


def test_the_states_of_a_compiled_search_are_tried_with_their_dicts_reversed(monkeypatch):
    class Ordered(LastMoveWins):
        def moves(self, state):
            return [1] if state["count"] < 300 else []

        def play(self, state, step):
            is_reversed = state["count"] > 60 and next(iter(state)) == "other"
            return {"count": state["count"] + step + is_reversed, "other": 0}

    monkeypatch.setattr(spot_checks, "_FIRST_SECONDS", 10)
    with pytest.raises(RulesError, match="order of the dict state in"):
        solve(Ordered(), {"count": 0, "other": 0}, engine="compiled")


@pytest.fixture
def late(plant, monkeypatch):
    """A fault on piles over 600, in a program whose first checks are on small ones. Each slice is checked."""
    plant("reward", 601)
    monkeypatch.setattr(spot_checks, "_SHARE", 1e9)


def test_a_search_starts_again_in_python_and_leaves_the_cache(late, tmp_path, caplog):
    game = new_game()
    Solver(game, engine="compiled").value(500)
    with SqliteCache(tmp_path / "book.db") as cache:
        solver = Solver(game, cache=cache)
        assert (solver.value(50), solver.stats.engine) == (minimax(game)(50)[0], "compiled")
        reviewed = solver.review(640, iter([1, 2]))
    assert reviewed == Solver(game, engine="python").review(640, [1, 2])
    assert solver.stats.engine == "python" and "differs from Python" in solver.stats.engine_note
    (warning,) = [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]
    assert "reward" in warning and "book.db" in warning and "wrong entries" in warning


def test_nothing_wrong_is_written_where_no_check_was_due(plant, monkeypatch):
    plant("reward", 601)
    monkeypatch.setattr(spot_checks.Budget, "is_due_after", lambda *given: False)
    for ask in (
        lambda game, **options: solve(game, 640, **options),
        lambda game, **options: Bot(game, **options).choose(640),
    ):
        game, cache = new_game(), {}
        solve(game, 500, engine="compiled"), Bot(game, engine="compiled").choose(500, node_limit=1)
        with pytest.raises(CompileError, match=r"differs from Python.*The cache, a dict, may"):
            ask(game, engine="compiled", cache=cache)
        assert cache == {}


def test_a_build_on_disk_drops_what_wrong_code_found(plant, tmp_path, monkeypatch):
    plant("reward", 601)
    monkeypatch.setattr(spot_checks.Budget, "is_due_after", lambda *given: True)
    monkeypatch.setattr("internals.disk_engines._TRIAL_MOVES", 0)
    game, starts = new_game(), range(0, 900, 3)
    table = tabulate(game, starts=starts, folder=tmp_path, memory_mb=0.1)
    assert dict(table.items()) == dict(tabulate(game, starts=starts, engine="python").items())


def test_code_that_failed_serves_nobody_again(late):
    game = new_game()
    first, second = Solver(game, engine="compiled"), Solver(game)
    assert first.value(500) == second.value(500) and second.stats.engine == "compiled"
    for solver, pile in (first, 640), (first, 20), (Solver(game, engine="compiled"), 20):
        with pytest.raises(CompileError, match="differs from Python"):
            solver.value(pile)
    assert (second.value(20), second.stats.engine) == (minimax(game)(20)[0], "python")


def test_a_state_that_only_the_search_reaches_is_checked(plant, monkeypatch):
    """Random play from the start ends at once, and never comes to the piles that are wrong."""

    class Hidden(Game):
        def moves(self, state):
            return range(1, 200) if state == 0 else (0,) if 199 <= state < 2000 else ()

        def play(self, state, move):
            return move or state + 1

        def final_score(self, state):
            return 9000 if state < 199 else state % FINAL

    plant("final_score", 7)
    monkeypatch.setattr("internals.registry._CHECKED_PLIES", 0)
    monkeypatch.setattr("internals.compiled._CHECKED_PLIES", 1)
    with pytest.raises(CompileError, match="state 2000: final_score gave 5 where Python gives 2000"):
        solve(Hidden(), 0, engine="compiled")


@pytest.mark.parametrize("base", [Game, ChanceGame])
def test_a_table_is_built_again_in_python(base, late, caplog):
    game, build = new_game(base), tabulate if base is Game else expect
    build(game, 500, engine="compiled")
    assert build(game, 1000).value(1000) == pytest.approx(build(game, 1000, engine="python").value(1000))
    assert "differs from Python" in caplog.text


def test_a_bot_chooses_again_in_python(late, caplog):
    game = new_game()
    Bot(game, engine="compiled").choose(500, node_limit=1)
    decision = Bot(game).choose(1000, node_limit=10**6)
    assert decision.lower == decision.upper == solve(game, 1000, engine="python").value
    assert decision.stats.engine == "python" and "differs from Python" in caplog.text


@pytest.mark.parametrize("target", [SEARCH, TABLES])
def test_auto_never_uses_code_that_fails_its_first_checks(target, plant, monkeypatch, caplog):
    plant("final_score")
    monkeypatch.setattr(target, "threshold", 0)
    game, deadline = new_game(), time.monotonic() + 100
    while "differs from Python" not in caplog.text and time.monotonic() < deadline:
        answers = Solver(game) if target is SEARCH else tabulate(game, 30)
        assert answers.value(30) == minimax(game)(30)[0]
    assert "final_score gave" in caplog.text
