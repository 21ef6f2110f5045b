"""Times the games whose states are objects: compiled, in Python, and compiled as twins with frozen states."""

import contextlib
import os
import statistics
import sys
import tempfile
from pathlib import Path
from time import process_time

sys.path.insert(0, str(Path(__file__).parent.parent / "objects"))

from frozen_twins import TWINS
from object_cases import CASES

from gamesolve import LimitError, Solver, solve

PYTHON_NODES = 3000


def seconds_of(work):
    started = process_time()
    work()
    return process_time() - started


def compiled(game, state, value):
    """The seconds that compiling takes, and those of a node."""
    results = []
    first, *later = (
        seconds_of(lambda: results.append(solve(game, state, engine="compiled"))) for _ in range(4)
    )
    assert results[-1].value == value
    return first - min(later), min(later) / results[-1].stats.nodes


def in_python(game, state):
    """The seconds of a node, early in the search."""

    def search():
        with contextlib.suppress(LimitError):
            Solver(game, engine="python", node_limit=PYTHON_NODES).solve(state)

    return seconds_of(search) / PYTHON_NODES


def main():
    print("| Game | Compiling, s | Node, µs | Times Python's speed | Times the twin's time |")
    print("|---" * 5 + "|")
    gains = []
    for name, (game, state, value) in CASES.items():
        compiling, node = compiled(game, state, value)
        gains.append(in_python(game, state) / node)
        twin = compiled(*TWINS[name], value)[1]
        print(
            f"| {name} | {compiling:.1f} | {node * 1e6:.2f} | {gains[-1]:.0f} | {node / twin:.1f} |",
            flush=True,
        )
    print(f"Geometric mean: {statistics.geometric_mean(gains):.0f} times Python's speed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["GAMESOLVE_CACHE_DIR"]:
        main()
