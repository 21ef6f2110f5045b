"""Compiled recursion stops before the stack of its thread ends."""

import platform
import subprocess
import sys
import threading

import pytest
from native_functions import FAULT, compile_function

SCRIPT = """
import threading
from gamesolve import CompileError, LastMoveWins, Solver

def small(count):
    return 0 if count == 0 else 1 + small(count - 1) % 3

exec(f'''
def large(count):
    return 0 if count == 0 else ({"count, " * 100})[large(count - 1) % 3] % 3
''')

class Runaway(LastMoveWins):
    def moves(self, state):
        return [1, 2, 3] * (0 <= state < 20)

    def play(self, state, move):
        return state + move

    def final_score(self, state):
        return -1 if state >= 0 else small(state) if state == -1 else large(state)

    def priority(self, state, move):
        return small(-1 if state == 10 else 3)

def run(state, threads=1):
    try:
        print(Solver(Runaway(), engine="compiled", threads=threads).value(state))
    except (RecursionError, CompileError):
        print("stopped")

run(17)
threading.stack_size(256 << 10)
for state in 17, -1, -2:
    thread = threading.Thread(target=run, args=(state,))
    thread.start(), thread.join()
run(0, threads=2)
"""


def test_runaway_recursion_on_small_threads():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout.split()) == (0, ["1", "1", *["stopped"] * 3]), run.stderr


TINY_THREADS = """
import threading
from gamesolve import CompileError, LastMoveWins, Solver

class Take(LastMoveWins):
    def moves(self, pile):
        return [take for take in (1, 2, 3) if take <= pile]

    def play(self, pile, take):
        return pile - take

def run():
    try:
        print(Solver(Take(), engine="compiled").value(100))
    except CompileError as error:
        print("refused" if "threading.stack_size" in str(error) else error)

for size in 32, 48, 64:
    threading.stack_size(size << 10)
    thread = threading.Thread(target=run)
    thread.start(), thread.join()
"""


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="Python guards its own stack, and needs more")
@pytest.mark.skipif(platform.machine() != "x86_64", reason="other systems have no such threads")
def test_a_thread_too_small_to_compile_on_is_refused():
    run = subprocess.run([sys.executable, "-c", TINY_THREADS], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout.split()) == (0, ["refused", "refused", "-1"]), run.stderr


@pytest.mark.usefixtures("unoptimised")
def test_a_frame_that_does_not_fit_is_a_fault():
    grid = f"lambda row: ({'row, ' * 30})"
    lookups = f"lambda grid, y: {' + '.join(['grid[y][0]'] * 20)}"  # Each copies the grid to the stack.
    native, results = compile_function(eval(f"lambda x, y: ({lookups})(({grid})(({'x, ' * 30})), y)")), []
    before = threading.stack_size(2**17)
    try:
        thread = threading.Thread(target=lambda: results.append(native(2, 5)))
        thread.start(), thread.join()
    finally:
        threading.stack_size(before)
    assert (native(2, 5), results) == (40, [FAULT])
