"""The expected values of a graph with chance: within a proven error, or as fractions."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from gamesolve._runtime.headroom import require_memory
from gamesolve._tables.chance.kernel import chance_job as status
from gamesolve._tables.chance.kernel.chance_job import BOUND, ROUND, SWEEP, WORD_PRECISION, ChanceJob
from gamesolve._tables.chance.kernel_runner import KernelRunner
from gamesolve._tables.chance.strategies import exact_values
from gamesolve._tables.graph import Graph
from gamesolve.errors import LimitError

_FLOAT_BITS = 53
_KEPT_BITS = 56  # Of the largest value. The rest are the noise of rounding.
_MORE_PRECISION = 128
_HEADROOM_BITS = 4  # For sums of rewards, at first and after each overflow.
_LEAST_GOAL = 2**6
_LEAST_MARGIN = 16
_MARGINS_IN_GOAL = 2**10  # A gap is about twice the margin for each ply that is left.

_UPDATES_AN_OPERATION = 256  # In machine code, against one on fractions.
_MOST_OPERATIONS = 2**22
_SWEEPS_TO_JUDGE = 2**13
_HOPELESS_SWEEPS = 10**7
_ROUNDING_NOISE = 2**10
_POSITIONS_PER_MEMORY_CHECK = 2**10


class Accuracy(NamedTuple):
    exponent: int
    """A value is the number that is stored, times 2 to this power."""
    error: float
    updates: int
    """How often a position's bounds were worked out, in all."""


def exact_expectations(graph: Graph, job: ChanceJob, runner: KernelRunner) -> list[Fraction]:
    """Solve a job from `ordered` in fractions. The values are indexed by the positions' old numbers."""
    values, order, start = [Fraction(0)] * graph.count, job.order, 0

    def value_of(position: int) -> Fraction:
        return values[order[position] >> 1]  # type: ignore[no-any-return]

    for last in range(graph.count):
        if not (last + 1) % _POSITIONS_PER_MEMORY_CHECK:
            require_memory(0)
        if not graph.moves_of(last):
            values[order[last] >> 1], start = Fraction(graph.values[order[last] >> 1]), last + 1
        elif order[last] & 1:
            members, start = range(start, last + 1), last + 1
            solved = exact_values(graph, members, value_of, lambda _: runner.meter.check_time())
            for position, value in zip(members, solved, strict=True):
                values[order[position] >> 1] = value
    return values


def approximate_expectations(
    graph: Graph, job: ChanceJob, runner: KernelRunner, tolerance: float
) -> Accuracy:
    """Solve a job from `ordered` to within the tolerance, and leave the values in `graph.values`."""
    _require_floats(Fraction(job.largest), Fraction(tolerance))
    _bound_all(graph, job, runner, Fraction(tolerance))
    job.dropped_bits = max(0, job.largest.bit_length() - _KEPT_BITS)
    error = Fraction(job.widest + (1 << job.dropped_bits), 2 * job.unit)
    stated = float_error(Fraction(job.largest, job.unit), error, job.largest_reward, tolerance)
    job.command, job.place = ROUND, 0
    runner.run(job)
    return Accuracy(job.dropped_bits + 1 - job.unit.bit_length(), stated, job.updates)


def whole_expectations(graph: Graph, job: ChanceJob, runner: KernelRunner, allowed: Fraction) -> int:
    """Solve a job from `ordered` in whole numbers, which it leaves in `job.values`, and give their error."""
    _bound_all(graph, job, runner, allowed)
    if job.precision > WORD_PRECISION:
        job.values = list(job.values)
    job.command, job.place, job.dropped_bits = ROUND, 0, job.unit.bit_length() - 1
    runner.run(job)
    return math.ceil(Fraction(job.widest + job.unit, 2 * job.unit))


def float_error(largest: Fraction, error: Fraction, reward: int, tolerance: float) -> float:
    """The error of values up to this size once they are floats. It raises `LimitError` past the tolerance."""
    allowed = Fraction(tolerance)
    _require_floats(largest + error, allowed - error)
    # Where the tolerance has room for it, the error covers the worth of a move too.
    error += (largest + error + reward) / 2**_FLOAT_BITS
    return min(tolerance, math.nextafter(min(error, allowed), math.inf))


def _bound_all(graph: Graph, job: ChanceJob, runner: KernelRunner, allowed: Fraction) -> None:
    """Bound every value to within three quarters of what is allowed, with as much precision as that takes."""
    bits = max(job.largest, job.largest_reward << _HEADROOM_BITS, 1).bit_length()
    precision = job.precision
    while True:
        job.precision, job.limit, job.unit = precision, 1 << precision - 1, 1 << precision - 1 >> bits
        job.goal = min(math.floor(allowed * job.unit), job.unit >> 10 << bits, job.limit >> 10)
        outcome = status.TOO_COARSE if job.goal < _LEAST_GOAL else _bound(graph, job, runner)
        if outcome == status.DONE:
            return
        if outcome == status.TOO_LARGE:
            bits += _HEADROOM_BITS
        else:
            precision += max(_MORE_PRECISION, precision)


def _require_floats(size: Fraction, room: Fraction) -> None:
    if size / 2**_FLOAT_BITS > room or size > 2**1023:
        raise LimitError(
            f"the tolerance cannot be proved, since a float is too coarse for it with values of about "
            f"2**{math.floor(size).bit_length()}; raise tolerance, or use exact=True"
        )


def _bound(graph: Graph, job: ChanceJob, runner: KernelRunner) -> int:
    """Try once to bound all the values, at the job's precision and unit, and return a status."""

    def zeros(count: int) -> list[int]:
        if job.precision == WORD_PRECISION:
            return runner.array("q", count)  # type: ignore[no-any-return]
        require_memory(count * (job.precision // 7 + 40))
        return [0] * count

    job.bounds = None
    job.bounds, job.probabilities = zeros(2 * graph.count), zeros(len(graph.weights))
    _fill_probabilities(graph, job, runner.meter.check_time)
    job.margin = max(_LEAST_MARGIN, job.goal // _MARGINS_IN_GOAL)
    job.command, job.each_share = BOUND, (1 << job.precision) // graph.count
    job.start = job.stop = job.place = job.change = job.gap = job.widest = job.largest = 0
    job.magnitude = job.slack = job.is_cyclic = 0
    runner.prepare_bounds(job)
    before = (0, 0)
    while True:
        outcome = runner.run(job)
        if outcome == status.SHARED:
            outcome = runner.share(job, SWEEP)
            if outcome != status.DONE:
                return outcome
        elif outcome == status.SLOW:
            is_hopeless = before[0] == job.stop and _is_hopeless(job, before[1])
            if (outcome := _try_exactly(graph, job, runner, is_hopeless=is_hopeless)) != status.DONE:
                return outcome
            before, job.sweep_limit = (job.stop, job.progress), 2 * job.sweep_limit
        else:
            return outcome


def _fill_probabilities(graph: Graph, job: ChanceJob, check_time: Callable[[], None]) -> None:
    weights, start = graph.weights, 1
    while start < len(weights):
        check_time()
        stop = start + weights[start - 1]
        total = sum(weights[start:stop])
        for place in range(start, stop):
            job.probabilities[place] = (weights[place] << job.precision) // total
        start = stop + 1


def _is_hopeless(job: ChanceJob, earlier_progress: int) -> bool:
    """Whether sweeps have all but stopped converging, since there were half as many."""
    fall = earlier_progress - job.progress
    return job.sweeps >= _SWEEPS_TO_JUDGE and 0 <= fall * _HOPELESS_SWEEPS < job.progress * job.sweeps // 2


class _SpentError(Exception):
    pass


def _try_exactly(graph: Graph, job: ChanceJob, runner: KernelRunner, *, is_hopeless: bool) -> int:
    """Try to solve the current component exactly, for about as long as it has been swept.

    The positions that it leads to count as the middle of their bounds. No value moves by more than those do.
    """
    size, bounds, widest = job.stop - job.start, job.bounds, 0
    earned = job.sweeps * size * job.slowness // _UPDATES_AN_OPERATION
    left = _MOST_OPERATIONS if is_hopeless else min(earned, _MOST_OPERATIONS)

    def spend(operations: int) -> None:
        nonlocal left
        runner.meter.check_time()
        left -= operations
        if left < 0:
            raise _SpentError

    def middle(position: int) -> Fraction:
        nonlocal widest
        lower, upper = bounds[2 * position], bounds[2 * position + 1]
        widest = max(widest, upper - lower)
        return Fraction(lower + upper, 2 * job.unit)

    try:
        spend(8 * size)
        values = exact_values(graph, members := range(job.start, job.stop), middle, spend)
    except _SpentError:
        if not is_hopeless:
            return status.DONE
        if job.progress < _ROUNDING_NOISE:
            return status.TOO_COARSE
        raise LimitError(
            f"the tolerance cannot be proved: play stays so long among {size:,} positions that their bounds "
            f"hardly move after {job.sweeps:,} sweeps; exact=True does not depend on that, but may be slow"
        ) from None
    for position, value in zip(members, values, strict=True):
        steps, half = value * job.unit, Fraction(widest, 2)
        if abs(steps) + half + 1 >= job.limit:
            return status.TOO_LARGE
        bounds[2 * position], bounds[2 * position + 1] = math.floor(steps - half), math.ceil(steps + half)
    job.slack = job.is_cyclic = 0  # One more sweep finishes it.
    return status.DONE
