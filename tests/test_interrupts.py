"""Ctrl-C at any call leaves solvers and bots usable, and work that is dropped leaves nothing behind."""

import gc
import signal
import subprocess
import sys
import textwrap
import threading
import time

import pytest
from internals import SEARCH, Future
from small_games import Scatter, minimax

from gamesolve import Bot, LimitError, Solver, solve
from gamesolve.games.kalah import Kalah

pytestmark = pytest.mark.usefixtures("unoptimised")

KALAH = Kalah(3, 2)
START = KALAH.start()


def is_interrupted(call, after):
    """Whether Ctrl-C came, as the call made its so-manyth call of a function."""

    def count(frame, event, _):
        nonlocal after
        after -= event in ("call", "c_return")
        if after == 0:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    try:
        sys.setprofile(count)
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return after <= 0


def moments(step):
    """Each of the first calls, and then fewer and fewer."""
    after = 1
    while True:
        yield after
        after += 1 + after // step


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("cache", [lambda: None, dict], ids=["alone", "with a cache"])
def test_a_solver(engine, cache):
    solve(KALAH, START, engine=engine)
    value = minimax(KALAH)(START)[0]
    for after in moments(300 if engine == "compiled" and cache() is None else 10):
        solver = Solver(KALAH, engine=engine, cache=cache())
        came = is_interrupted(lambda solver=solver: solver.value(START), after)
        assert solver.value(START) == value
        if not came:
            break


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_bot(engine):
    Bot(KALAH, engine=engine).choose(START, node_limit=1)
    value, settings = minimax(KALAH)(START)[0], (gc.get_threshold(), gc.isenabled())
    for after in moments(12):
        bot = Bot(KALAH, engine=engine, seed=1)
        came = is_interrupted(lambda bot=bot: bot.choose(START, time_limit=0.4), after)
        decision = bot.choose(START, node_limit=10**6)
        assert (decision.lower, decision.upper, gc.get_threshold(), gc.isenabled()) == (
            value,
            value,
            *settings,
        )
        if not came:
            break


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_compilation_goes_on_after_ctrl_c(monkeypatch):
    monkeypatch.setattr(SEARCH, "threshold", 0)
    game = type("New", (Scatter,), {})()
    solver, after, deadline = Solver(game, time_limit=0.02), 0, time.monotonic() + 100

    def ask():
        with pytest.raises(LimitError):
            solver.value((60, 1))

    while solver.stats.engine != "compiled" and time.monotonic() < deadline:
        after = (after + 7) % 1000
        is_interrupted(ask, after + 1)
    assert solver.stats.engine == "compiled"


def test_the_bot_never_touches_the_garbage_collector():
    class Watching(Scatter):
        def moves(self, state):
            seen.add((gc.get_threshold(), gc.isenabled()))
            return super().moves(state)

    seen = set()
    Bot(Watching(), engine="python").choose((30, 1), time_limit=0.02)
    assert seen == {(gc.get_threshold(), True)}


def test_a_future_runs_only_in_its_turns_and_ends_when_dropped():
    def work(worker):
        threads.append(threading.current_thread())
        while True:
            steps.append(len(steps))
            worker.wait()

    threads, steps, future = [], [], Future(work)
    assert [(future.advance(10), len(steps)) for _ in range(3)] == [(False, 1), (False, 2), (False, 3)]
    del future
    threads[0].join(60)
    assert (threads[0].is_alive(), len(steps)) == (False, 3)


def test_half_compiled_games_keep_few_threads(monkeypatch):
    monkeypatch.setattr(SEARCH, "threshold", 0)
    before = set(threading.enumerate())
    for _ in range(8):
        with pytest.raises(LimitError):
            Solver(type("New", (Scatter,), {})(), time_limit=0.01).value((60, 1))
    deadline = time.monotonic() + 60
    while len(set(threading.enumerate()) - before) > 2 and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.01)
    assert len(set(threading.enumerate()) - before) <= 2


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize("engine", ["python", "compiled"])
def test_running_out_of_memory(engine):
    script = f"""
        import resource
        from gamesolve import Bot, Game, LimitError, Solver
        from internals import llvm

        class Bulky(Game):
            def moves(self, state):
                return (1, 2, 3) if state[0] < 40 else ()
            def play(self, state, move):
                mixed = (state[1] * 5 + move) % 7**17
                return state[0] + 1, mixed, "y" * {50_000 if engine == "python" else 1}
            def final_score(self, state):
                return state[1] % 7 - 3

        llvm.LEVEL, options = 0, dict(engine="{engine}", memory_mb=8000)
        solver, bot = Solver(Bulky(), node_limit=2_000_000, **options), Bot(Bulky(), **options)
        Solver(Bulky(), **options).value((36, 1, "y")), Bot(Bulky(), **options).choose((36, 1, "y"))
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + (40 << 20), -1))
        for ask in solver.value, lambda state: bot.choose(state, node_limit=2_000_000):
            try:
                print(ask((0, 1, "y")).move in (1, 2, 3))
            except LimitError as error:
                print("memory" in str(error))
        resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
        print(solver.value((36, 1, "y")) == Solver(Bulky(), engine="python").value((36, 1, "y")))
    """
    done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["True"] * 3, "")


def test_a_table_that_the_machine_has_no_room_for_stays_small(engine):
    game = Kalah(5, 2 if engine == "python" else 3, empty_capture=True)
    small, large = Solver(game, engine=engine), Solver(game, engine=engine)
    with pytest.MonkeyPatch.context() as patch:
        for name in "internals.memo.has_room", "internals.memory.has_room":
            patch.setattr(name, lambda size: size < 300_000)
        value = small.value(game.start())
    assert value == large.value(game.start()) and small.stats.nodes > large.stats.nodes
