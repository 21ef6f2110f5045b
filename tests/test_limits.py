import itertools
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from internals import TableMemory, lift_node_limit
from small_games import Scatter, Take, minimax, random_graph

from gamesolve import Game, InputError, LastMoveWins, LimitError, Solver, solve
from gamesolve.games.candy import Boxes, Candy
from gamesolve.games.kalah import Kalah

ENDLESS = 60, 1


def test_interrupting_at_every_node_count_never_changes_the_answer(engine):
    game = random_graph(0)
    value, values = minimax(game)(119)
    expected = solve(game, 119, engine=engine)
    moves_offered = 0
    for limit in range(expected.stats.nodes):
        solver = Solver(game, engine=engine, node_limit=limit)
        with pytest.raises(LimitError, match="node_limit") as caught:
            solver.solve(119)
        error = caught.value
        assert solver.stats.nodes == limit
        assert error.lower is None or error.lower <= value
        assert error.upper is None or value <= error.upper
        if error.move is not None:
            assert values[error.move] >= error.lower
            moves_offered += 1
        lift_node_limit(solver)
        assert solver.solve(119) == expected
    assert moves_offered > 0


def test_asking_again_goes_on_from_what_was_proved(engine):
    solver = Solver(Scatter(), engine=engine, node_limit=60)
    for attempt in itertools.count():
        try:
            assert solver.value((7, 1)) == minimax(Scatter())((7, 1))[0]
            break
        except LimitError:
            assert attempt < 200
    assert attempt > 3


@pytest.mark.parametrize("threads", [1, 2])
def test_time_limit_and_progress(engine, threads, monkeypatch):
    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0.05)
    reports = []
    solver = Solver(Scatter(), engine=engine, threads=threads, time_limit=0.25, progress=reports.append)
    with pytest.raises(LimitError, match="time_limit"):
        solver.solve(ENDLESS)
    assert 0 < reports[-1].nodes <= solver.stats.nodes


def test_a_limit_met_while_the_table_grows_ends_the_growing_too(monkeypatch):
    def out_of_time(table, may_be_cut_short):
        steps.append(table)
        raise LimitError("time_limit was reached")

    game, steps = Kalah(5, 3, empty_capture=True), []
    solver = Solver(game, engine="compiled")
    with monkeypatch.context() as patch, pytest.raises(LimitError):
        patch.setattr(TableMemory, "grow", out_of_time)
        solver.value(game.start())
    assert len(steps) == 1
    assert solver.value(game.start()) == 8  # Irving, Donkers and Uiterwijk.


def test_node_limit_holds_across_threads():
    solver = Solver(Scatter(), engine="compiled", threads=3, node_limit=300_001)
    with pytest.raises(LimitError):
        solver.solve(ENDLESS)
    assert solver.stats.nodes == 300_001


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_leaves_the_solver_usable(engine, threads):
    solver = Solver(Scatter(), engine=engine, threads=threads, time_limit=30)
    solver.value((1, 1))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            solver.solve(ENDLESS)
    finally:
        signal.signal(signal.SIGINT, before)
    assert solver.value((6, 1)) == minimax(Scatter())((6, 1))[0]


def test_a_progress_callback_cannot_ask_the_same_solver():
    solver = Solver(Scatter(), engine="python", progress=lambda progress: solver.value((1, 1)))
    with pytest.raises(InputError, match="middle of a query"):
        solver.solve(ENDLESS)


MEMORY_SCRIPT = """
import sys
from pathlib import Path
from internals import lift_node_limit
from small_games import Scatter
from gamesolve import LimitError, Solver

def megabytes(field):
    return int(Path("/proc/self/status").read_text().split(field)[1].split()[0]) / 1024

engine, memory_mb, nodes = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
solver = Solver(Scatter(), engine=engine, memory_mb=memory_mb, node_limit=nodes)
solver.value((1, 1))
Path("/proc/self/clear_refs").write_text("5")
before = megabytes("VmRSS:")
try:
    solver.value((60, 1))
except LimitError:
    print(megabytes("VmHWM:") - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(
    ("engine", "memory_mb", "nodes"), [("python", 4, 225_000), ("compiled", 16, 6_000_000)]
)
def test_memory_mb_holds_on_a_search_ten_times_its_size(engine, memory_mb, nodes):
    command = [sys.executable, "-c", MEMORY_SCRIPT, engine, str(memory_mb), str(nodes)]
    used = float(subprocess.check_output(command, cwd=Path(__file__).parent))
    assert memory_mb / 3 < used < memory_mb * 1.5


def test_a_solver_that_forgets_stays_exact(engine):
    game = random_graph(0)
    solver = Solver(game, engine=engine, memory_mb=0.001)
    assert [solver.value(state) for state in range(120)] == [minimax(game)(state)[0] for state in range(120)]


def test_a_deep_game_takes_linear_work(engine):
    solution = solve(Take(), 60_000, engine=engine)
    assert solution.value == 1  # 60,000 is 3 modulo 7, and 0 and 2 lose.
    assert solution.stats.nodes < 120_000


class Harvest(Game):
    def moves(self, state):
        return [n for n in (1, 2) if n <= state]

    def play(self, state, move):
        return state - move

    def reward(self, state, move):
        return move

    def final_score(self, state):
        return 0


@pytest.mark.usefixtures("unoptimised")
def test_a_deep_game_with_rewards_takes_linear_work(engine):
    values = [0, 1]
    for _ in range(19_999):
        values.append(max(1 - values[-1], 2 - values[-2]))
    assert solve(Harvest(), 20_000, engine=engine, node_limit=400_000).value == values[20_000]


def test_a_game_that_never_ends(engine, monkeypatch):
    monkeypatch.setattr("internals.paths.MAX_DEPTH", 30_000)  # Only the Python engine reads this one.

    class Upward(LastMoveWins):
        def moves(self, state):
            return (1, 2)

        def play(self, state, move):
            return state + move

    with pytest.raises(LimitError, match="1,000,000 plies"):
        solve(Upward(), 0, engine=engine)


def test_a_wide_game_that_never_ends_stops_before_it_fills_the_memory():
    class Fan(LastMoveWins):
        MOVES = list(range(1, 1001))  # noqa: RUF012

        def moves(self, state):
            return self.MOVES

        def play(self, state, move):
            return state + move

    solver = Solver(Fan(), engine="python")
    with pytest.raises(LimitError, match="stack outgrew 20,000,000 moves"):
        solver.solve(0)
    assert 40_000 < solver.stats.nodes < 50_000  # In the search's own order of moves, and then as listed.


class Ranked(LastMoveWins):
    """One move ends the game. The highest priority goes to those that are 9 modulo 10."""

    def moves(self, state):
        return range(state)

    def play(self, state, move):
        return 0

    def priority(self, state, move):
        return move % 10


@pytest.mark.parametrize("method", ["moves", "priority"])
@pytest.mark.parametrize("query", ["solve", "best_line"])
def test_time_limit_holds_inside_a_state_with_very_many_moves(method, query, monkeypatch):
    calls = []
    monkeypatch.setattr("internals.meter.perf_counter", lambda: len(calls))
    slow = {
        "moves": lambda self, state: (calls.append(move) or move for move in range(state)),
        "priority": lambda self, state, move: calls.append(move) or 0,
    }
    solver = Solver(type("Slow", (Ranked,), {method: slow[method]})(), engine="python", time_limit=10_000)
    with pytest.raises(LimitError, match="time_limit"):
        getattr(solver, query)(200_000)
    assert len(calls) < 30_000


@pytest.mark.parametrize("count", [10, 4095, 4096, 4097, 10_000])
def test_very_many_moves_keep_their_order(count):
    solver = Solver(Ranked(), engine="python")
    assert solver.solve(count).move == 9
    assert solver.best_moves(count) == tuple(range(count))


def test_limits_too_large_for_a_float(engine):
    assert solve(Take(), 5, engine=engine, time_limit=10**400, memory_mb=10**400).value == 1


@pytest.mark.usefixtures("unoptimised")
def test_too_many_moves_to_list(engine):
    class Wide(LastMoveWins):
        def moves(self, state):
            return range(state)

        def play(self, state, move):
            return move

    with pytest.raises(LimitError, match="more than 1,000,000 moves"):
        Solver(Wide(), engine=engine).value(10**12)


def test_move_values_of_huge_boxes_is_refused():
    with pytest.raises(LimitError, match="more than 1,000,000 moves"):
        Solver(Candy()).move_values(Boxes(10**100, 3, 7**90))
