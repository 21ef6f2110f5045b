"""The search on games with no hints: its own order of moves, its checkpoints, and its notes."""

import contextlib
import re
import sqlite3
import subprocess
import sys

import pytest
from plain_breakthrough import Breakthrough
from plain_clobber import Clobber
from plain_connect_four import Connect4
from plain_domineering import Domineering
from plain_hex import Hex
from plain_kalah import Kalah
from small_games import Scatter, minimax

from gamesolve import Game, LastMoveWins, LimitError, Progress, Solver, solve
from gamesolve.caches import LRUCache, NoCache, SqliteCache

pytestmark = pytest.mark.usefixtures("unoptimised")

# The game, and its nodes in Python and compiled. These are no results: tuning updates them.
PINNED = [
    (Clobber(3, 4), 1656, 1441),
    (Connect4(4, 4), 9285, 8338),
    (Domineering(4, 5), 772, 537),
    (Hex(3), 868, 897),
    (Kalah(3, 2), 152, 125),
]


@pytest.mark.parametrize(("game", "in_python", "compiled"), PINNED, ids=lambda each: type(each).__name__)
def test_values_moves_and_node_counts(game, in_python, compiled):
    first, second = (solve(game, game.start(), engine=engine) for engine in ("python", "compiled"))
    assert first == second and first.value == minimax(game)(game.start())[0]
    assert (first.stats.nodes, second.stats.nodes) == (in_python, compiled)


def test_a_constant_priority_costs_nothing_much():
    class Flat(Hex):
        def priority(self, state, move):
            return 0

    plain, flat = (solve(cls(4), Hex(4).start(), engine="compiled").stats.nodes for cls in (Hex, Flat))
    assert flat < 2 * plain


def test_a_priority_comes_first():
    class Trap(Game):
        """The move that pays leads into a long game, and the other wins at once."""

        def moves(self, state):
            return (1, 2) if 0 <= state < 500 else ()

        def play(self, state, move):
            return -1 if (state, move) == (0, 2) else state + move

        def reward(self, state, move):
            return (state, move) == (0, 1)

        def final_score(self, state):
            return -9 if state < 0 else 0

        def priority(self, state, move):
            return 2**40 * move

    solver = Solver(Trap(), engine="compiled")
    assert (solver.outcome(0).name, solver.stats.nodes) == ("WIN", 2)


@pytest.mark.parametrize("trouble", ["cycle", "endless", "wide", "huge"])
def test_what_the_listed_order_solves_still_solves(engine, trouble, monkeypatch):
    class Lure(LastMoveWins):
        """The first move wins in three plies. The second looks better, since it keeps the turn."""

        def moves(self, state):
            if state == 0:
                return (1, 2)
            return range(10**7 if state > 1 and trouble == "wide" else state != -3)

        def play(self, state, move):
            if state <= 0:
                return 1 if move == 2 else state - 1
            return state % 5 + 1 if trouble == "cycle" else state * 2 if trouble == "huge" else state + 1

        def plays_again(self, state, move):
            return move == 2

    monkeypatch.setattr("internals.paths.MAX_DEPTH", 1000)
    assert Solver(Lure(), engine=engine).outcome(0).name == "WIN"


@pytest.mark.parametrize(("kind", "threads"), [("file", 1), ("dict", 2)])
def test_new_solvers_take_up_a_search(kind, threads, tmp_path):
    game, memory, values = Domineering(5, 5), {}, []
    whole = Solver(game, engine="compiled")
    value = whole.value(game.start())
    for _ in range(8):
        with SqliteCache(tmp_path / "proofs.db") as file, contextlib.suppress(LimitError):
            options = {"cache": file if kind == "file" else memory, "node_limit": whole.stats.nodes // 3}
            values.append(Solver(game, engine="compiled", threads=threads, **options).value(game.start()))
    assert values[-2:] == [value, value]


@pytest.mark.parametrize("game", [Kalah(4, 3), Domineering(5, 5)], ids=["scores", "wins"])
def test_all_that_is_written_is_true(game):
    cache, truth = {}, Solver(game, engine="compiled")
    for limit in 700, 1500, 3000, None:
        with contextlib.suppress(LimitError):
            Solver(game, engine="compiled", cache=cache, node_limit=limit).move_values(game.start())
    assert len(cache) > 10
    for (_, state), (lower, upper) in cache.items():
        value = truth.value(state)
        assert (lower is None or lower <= value) and (upper is None or value <= upper)
    assert Solver(game, engine="python", cache=cache).value(game.start()) == truth.value(game.start())


@pytest.mark.parametrize("cache", [dict, NoCache, lambda: LRUCache(3)])
def test_counts_are_repeatable_with_any_cache(cache):
    game = Clobber(4, 4)
    first, second = (solve(game, game.start(), engine="compiled", cache=cache()) for _ in range(2))
    assert (first, first.stats.nodes) == (solve(game, game.start(), engine="compiled"), second.stats.nodes)


def test_a_proof_deep_in_the_cache_is_found():
    game, cache = Scatter(3), {}
    deep = Solver(game, engine="compiled", cache=cache)
    for first in range(3):
        for second in range(3):
            deep.value(game.replay((16, 1), [first, second]))
    cold, warm = Solver(game, engine="compiled"), Solver(game, engine="compiled", cache=cache)
    assert warm.value((16, 1)) == cold.value((16, 1)) and warm.stats.nodes < cold.stats.nodes / 4


def test_a_killed_process_has_written_its_proofs(tmp_path):
    script = f"""
import os, sys
from internals import checkpoints, llvm
from small_games import Scatter
from gamesolve import Solver
from gamesolve.caches import SqliteCache
llvm.LEVEL = checkpoints._FLUSH_SECONDS = 0
cache = SqliteCache({str(tmp_path / "proofs.db")!r})
kill = lambda progress: progress.nodes > 10**5 and os._exit(9)
Solver(Scatter(), engine="compiled", cache=cache, progress=kill).value((40, 1))
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with contextlib.closing(sqlite3.connect(tmp_path / "proofs.db")) as file:
        assert file.execute("select count(*) from entries").fetchone()[0] > 20


@pytest.mark.parametrize("game", [Connect4(6, 5), Domineering(7, 7)], ids=["scores", "wins"])
def test_progress_says_how_far_the_search_is(game, engine, monkeypatch):
    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)
    notes, count = [], len(game.moves(game.start()))
    with pytest.raises(LimitError):
        limit = 300 if engine == "python" else 100_000
        Solver(game, engine=engine, node_limit=limit, progress=lambda each: notes.append(each.note)).value(
            game.start()
        )
    assert re.fullmatch(rf"at least [01]\? move 1 of {count}, reply 1 of \d+", notes[-1])
    assert Progress(1, 1.0, None, None).note == ""


def test_the_note_counts_settled_moves(engine, monkeypatch):
    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)
    game, notes = Domineering(5, 5) if engine == "python" else Breakthrough(3, 5), []
    solver = Solver(game, engine=engine, cache={}, progress=lambda each: notes.append(each.note))
    assert solver.value(game.start()) == -1  # With a cache, the compiled search pauses by its nodes.
    places = [int(found[1]) for note in notes if (found := re.search(r"move (\d+) of", note))]
    assert places == sorted(places) and len(set(places)) > 2


def test_a_limit_after_a_win_says_so(engine):
    game = Kalah(6, 2)
    solver = Solver(game, engine=engine)
    solver.outcome(game.start())
    with pytest.raises(LimitError, match=r"a win by at least \d+ is proved.*outcome.*bounds"):
        Solver(game, engine=engine, node_limit=solver.stats.nodes + 1).value(game.start())
    with pytest.raises(LimitError) as caught:
        Solver(game, engine=engine, node_limit=5).value(game.start())
    assert "win" not in str(caught.value)
