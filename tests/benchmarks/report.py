"""Timing, and the rows of the benchmark's table."""

import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter


def timed(work):
    """The result of `work()`, and the seconds that it took."""
    started = perf_counter()
    result = work()
    return result, perf_counter() - started


def median_seconds(work, expected, rounds=5):
    runs = [timed(work) for _ in range(rounds)]
    assert all(result == expected for result, _ in runs)
    return statistics.median(seconds for _, seconds in runs)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_bytes():
    """This process's peak resident memory. `getrusage` would start from its parent's."""
    with open("/proc/self/status") as status:
        return 1024 * int(status.read().split("VmHWM:")[1].split()[0])


def row(work, figure, unit, *, at_most=None, at_least=None, note=""):
    number = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
    target = ""
    if at_most is not None or at_least is not None:
        is_met = figure <= at_most if at_least is None else figure >= at_least
        target = f"at most {at_most:,}" if at_least is None else f"at least {at_least:,}"
        target += "" if is_met else " (missed)"
    print(f"| {work} | {number} {unit}{f' ({note})' if note else ''} | {target} |", flush=True)
