"""How `solve_many` scales with workers, and with the length of the batch."""

import itertools
import multiprocessing
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

from hearts_speed import random_deals
from report import peak_bytes, row

from gamesolve import Solver
from gamesolve.games.hearts import Hearts

SPAWN = multiprocessing.get_context("spawn")


def two_workers(options):
    """The batch is as many deals as one worker solves in the time. Starting the pool counts."""
    seconds = 8 if options.quick else 60
    work = f"`solve_many`, a batch of {seconds} s on the Python engine, two workers against one"
    row(work, _speedup(seconds), "times as fast", at_least=1.7)


def flat_memory(options):
    """A fresh parent plus one of its two workers, whose tables are held to 1 MB."""
    for count in (10_000,) if options.quick else (10_000, 100_000):
        size = int(subprocess.check_output([sys.executable, __file__, str(count)]))
        row(f"`solve_many`, {count:,} deals: peak memory of the parent and a worker", size / 2**20, "MB")


def _speedup(seconds):
    def solve(deals, workers, limit):
        values, started = [], perf_counter()
        with ProcessPoolExecutor(workers, SPAWN) as pool:
            solutions = Solver(Hearts(), engine="python").solve_many(deals, executor=pool)
            for solution in solutions:
                values.append(solution.value)
                taken = perf_counter() - started
                if taken > limit:
                    solutions.close()
        return values, taken

    values, alone = solve(random_deals(10), 1, seconds)
    again, together = solve(itertools.islice(random_deals(10), len(values)), 2, float("inf"))
    assert again == values
    return alone / together


def _measure_memory(count):
    solver = Solver(Hearts(), engine="python", memory_mb=1)
    with ProcessPoolExecutor(2, SPAWN) as pool:
        solved = sum(1 for _ in solver.solve_many(itertools.islice(random_deals(3), count), executor=pool))
        assert solved == count
        worker = pool.submit(peak_bytes).result()
    return peak_bytes() + worker


if __name__ == "__main__":
    print(_measure_memory(int(sys.argv[1])))
