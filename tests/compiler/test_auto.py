"""`auto` and the process that generates its code, under Ctrl-C, fork, exit and too little memory."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from internals import code_cache

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and limits the address space")

START = """
import os, signal, sys
from small_games import Scatter, Take
from gamesolve import LimitError, Solver, solve
from internals import SEARCH
SEARCH.threshold = 0
signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def run(script, tmp_path):
    environment = {**os.environ, "GAMESOLVE_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", START + textwrap.dedent(script)]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[1], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout.split()


def test_the_search_goes_on_meanwhile_and_no_process_outlives_python(tmp_path):
    script = """
        import subprocess
        started, start = [], subprocess.Popen
        subprocess.Popen = lambda *given, **named: started.append(start(*given, **named)) or started[-1]
        while not started:
            solution = solve(Take(), 7)
        print(solution.value, solution.stats.engine, started[0].pid)
    """
    value, engine, pid = run(script, tmp_path)
    assert (value, engine) == ("-1", "python")
    assert not Path("/proc", pid).exists()


def test_a_forked_child_and_its_parent_both_get_their_code(tmp_path):
    script = """
        solve(Scatter(), (2, 1))
        child = os.fork()
        solver = Solver(Scatter(), node_limit=200_000)
        while solver.stats.engine != "compiled":
            try:
                solver.value((40, 1))
            except LimitError:
                pass
        is_right = solver.value((6, 1)) == solve(Scatter(), (6, 1), engine="python").value
        os.write(1, b"%r " % is_right)  # In one piece, since both processes write.
        child and os.waitpid(child, 0)
    """
    assert run(script, tmp_path) == ["True", "True"]


def test_code_on_disk_serves_a_short_time_limit(tmp_path):
    script = """
        from internals import llvm
        llvm.LEVEL = 0
        for engine in {engines}:
            solver = Solver(Scatter(), engine=engine, time_limit=5, node_limit=100_000)
            try:
                solver.value((40, 1))
            except LimitError:
                print(solver.stats.engine)
    """
    assert run(script.format(engines=["compiled"]), tmp_path) == ["compiled"]
    assert run(script.format(engines=["auto"]), tmp_path) == ["compiled"]


@pytest.mark.parametrize("moment", ["import", "generation"])
def test_ctrl_c_is_neither_swallowed_nor_disguised(moment, tmp_path):
    script = f"""
        class Swallowed:  # As in a weak reference's callback, or one of llvmlite's finalizers.
            def __del__(self):
                signal.raise_signal(signal.SIGINT)

        if {moment == "import"}:
            sys.addaudithook(lambda event, given: event == "import" and "llvmlite" in given and Swallowed())
        else:
            from internals import llvm
            generate = llvm.object_code
            llvm.object_code = lambda text: Swallowed() and generate(text)
        try:
            solve(Take(), 7, engine="compiled")
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run(script, tmp_path) == ["interrupted"]


@pytest.mark.parametrize("megabytes", [150, 350])
def test_a_cap_on_the_address_space_leaves_auto_in_python(megabytes, tmp_path):
    script = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, ({megabytes} << 20,) * 2)
        while "not finished" in (solution := solve(Take(), 7000)).stats.engine_note:
            pass
        print(solution.value, solution.stats.engine, "address space" in solution.stats.engine_note)
    """
    assert run(script, tmp_path) == ["-1", "python", "True"]


def test_where_code_is_kept(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "older")
    monkeypatch.setenv("GAMESOLVE_CACHE_DIR", "newer")
    assert code_cache.directory() == Path("newer")
    monkeypatch.delenv("GAMESOLVE_CACHE_DIR")
    assert code_cache.directory() == Path("older", "gamesolve")
