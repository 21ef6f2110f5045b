"""How `solve_many` scales with workers, and with the length of the batch."""

import itertools
import multiprocessing
import random
import resource
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

from gamesolve import Solver
from gamesolve.games.hearts import Card, Hearts, deal

SPAWN = multiprocessing.get_context("spawn")


def random_deals(cards_each, seed=0):
    rng, deck = random.Random(seed), list(Card)
    while True:
        cards = rng.sample(deck, 2 * cards_each)
        yield deal(cards[:cards_each], cards[cards_each:])


def two_worker_speedup(quick: bool) -> float:
    """One worker's time over two workers', starting the pool included.

    The batch is as many deals of Hearts as one worker solves in a minute, or in 8 s if `quick`.
    The engine is Python's, so that no compilation is timed.
    """
    return _speedup(8 if quick else 60)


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


def peak_memory_mb(count: int) -> float:
    """The peak resident memory of a fresh parent plus that of one of its two workers.

    Each worker's table is held to 1 MB, so that any growth is the batch's own.
    """
    return float(
        subprocess.run([sys.executable, __file__, str(count)], check=True, stdout=subprocess.PIPE).stdout
    )


def _measure_memory(count):
    solver = Solver(Hearts(), engine="python", memory_mb=1)
    with ProcessPoolExecutor(2, SPAWN) as pool:
        solved = sum(1 for _ in solver.solve_many(itertools.islice(random_deals(3), count), executor=pool))
        assert solved == count
        worker = pool.submit(_own_peak_mb).result()
    return _own_peak_mb() + worker


def _own_peak_mb():
    if sys.platform == "linux":  # There, ru_maxrss starts at the peak of the process that started this one.
        with open("/proc/self/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


if __name__ == "__main__":
    print(_measure_memory(int(sys.argv[1])))
