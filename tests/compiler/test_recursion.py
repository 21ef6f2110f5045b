"""Compiled recursion stops before the stack of its thread ends."""

import subprocess
import sys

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
