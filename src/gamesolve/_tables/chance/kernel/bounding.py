"""Proves bounds on expected values, a component at a time, in fixed point and rounding outwards.

Let T give each position the bounds that follow from those one move on. Since play ends, T has one fixed
point, the values, and repeating T approaches it from anywhere. So bounds that T does not widen are true.

A component is swept in place, in two stages:

- Guessing. From 0, each update is T widened by `margin`. Once a sweep changes nothing by more than that,
  what each update read is that close to what stands now, so T widens nothing: the bounds are true.
- Narrowing. Each update is T, which keeps them true, until they are close enough.

Neither argument needs an update to see the latest bounds, so threads may share a sweep.
"""

from gamesolve._tables.chance.kernel.chance_job import (
    BOUND,
    CHECK,
    CLEAR,
    DONE,
    PAUSED,
    RANK,
    RENUMBER,
    SHARED,
    SLOW,
    SPLIT,
    SWEEP,
    TOO_COARSE,
    TOO_LARGE,
    ChanceJob,
)
from gamesolve._tables.chance.kernel.components import check, rank, renumber, split, take_next
from gamesolve._tables.kernel.jobs import Words

_FETCHED = 8  # The positions whose targets are asked for at a time, ahead of their use.
_LEAST_SWEEP_LIMIT = 256
_UPDATES_BEFORE_SLOW = 2**16


def work(job: ChanceJob) -> int:
    """Carry out the job's command, and give a status."""
    if job.command == SPLIT:
        return split(job)
    if job.command == RANK:
        return rank(job)
    if job.command == RENUMBER:
        return renumber(job)
    if job.command in (CHECK, CLEAR):
        return check(job)
    if job.command in (BOUND, SWEEP):
        return _bound(job)
    return _round(job)


def _bound(job: ChanceJob) -> int:
    """Bound the values of one component after another. The current component is empty at first."""
    while True:
        status = _sweep(job)
        if status != DONE or job.command == SWEEP:
            return status
        job.sweeps += 1
        job.updates += job.stop - job.start
        is_true = not job.slack or job.change <= job.slack
        is_stuck = not job.slack and not job.change
        if is_stuck or (is_true and job.gap <= _goal(job)) or not job.is_cyclic:
            job.widest, job.largest = max(job.widest, job.gap), max(job.largest, job.magnitude)
            if job.widest > job.goal + (job.goal >> 1):
                return TOO_COARSE
            if job.stop == job.count:
                return DONE
            _begin_next(job)
        elif is_true:
            job.slack = 0
        job.progress = job.change
        job.place, job.change, job.gap, job.magnitude = job.start, 0, 0, 0
        if job.sweeps == job.sweep_limit:
            return SLOW
        if job.stop - job.start >= job.shared_size:
            return SHARED


def _goal(job: ChanceJob) -> int:
    """The gap to reach. None gets below the gaps of the components it leads to, so each is allowed more."""
    half = job.goal >> 1
    return half + job.share(job.stop * job.each_share, half)


def _begin_next(job: ChanceJob) -> None:
    take_next(job)
    size, position = job.stop - job.start, job.start
    is_cyclic = size > 1
    for move in range(job.first_move[position], job.first_move[position + 1]):
        is_cyclic |= job.targets[move] >> 1 == position
    job.is_cyclic, job.slack = int(is_cyclic), job.margin if is_cyclic else 0
    job.sweeps, job.sweep_limit = 0, max(_LEAST_SWEEP_LIMIT, _UPDATES_BEFORE_SLOW // (size * job.slowness))


def _sweep(job: ChanceJob) -> int:
    """Update the positions from `place` to `stop`."""
    first_move, targets, odds, bounds = job.first_move, job.targets, job.odds, job.bounds
    probabilities, rewards, is_paid, unit = job.probabilities, job.rewards, job.is_paid, job.unit
    slack, limit, place, stop, effort = job.slack, job.limit, job.place, job.stop, job.effort
    change, gap, magnitude = job.change, job.gap, job.magnitude
    while place < stop and effort >= 0:
        first, last, chance = first_move[place], first_move[place + 1], odds[place]
        if not place & _FETCHED - 1 and place + 3 * _FETCHED <= stop:
            job.fetch(first_move[place + 2 * _FETCHED], first_move[place + 3 * _FETCHED])
        if first == last:
            lower = upper = job.values[job.order[place] >> 1] * unit
        elif chance:
            # Each share is off by less than 2: one step for its probability, and one for its own rounding.
            lower, upper = 2 * (first - last), 2 * (last - first)
            for move in range(first, last):
                low, high = _seen(bounds, targets[move])
                reward = rewards[move] * unit if is_paid else 0
                probability = probabilities[chance + move - first]
                lower += job.share(probability, reward + low)
                upper += job.share(probability, reward + high)
        else:
            lower = upper = -2 * limit
            for move in range(first, last):
                low, high = _seen(bounds, targets[move])
                reward = rewards[move] * unit if is_paid else 0
                lower, upper = max(lower, reward + low), max(upper, reward + high)
        old_lower, old_upper = bounds[2 * place], bounds[2 * place + 1]
        if slack:
            lower, upper = lower - slack, upper + slack
        elif job.is_cyclic:
            lower, upper = max(lower, old_lower), min(upper, old_upper)
        magnitude = max(magnitude, -lower, upper)
        if magnitude >= limit:
            return TOO_LARGE
        bounds[2 * place], bounds[2 * place + 1] = lower, upper
        change, gap = max(change, abs(lower - old_lower), abs(upper - old_upper)), max(gap, upper - lower)
        place, effort = place + 1, effort - 1 - (last - first)
    job.place, job.effort = place, effort
    job.change, job.gap, job.magnitude = change, gap, magnitude
    return PAUSED if place < stop else DONE


def _seen(bounds: Words, target: int) -> tuple[int, int]:
    """The bounds of a move's target for the mover. If the turn passes, they swap and change sign."""
    sign = 2 * (target & 1) - 1
    return sign * bounds[target ^ 1], sign * bounds[target]


def _round(job: ChanceJob) -> int:
    """Put the middle of each position's bounds in `values`, less the `dropped_bits`."""
    stop, bits = min(job.count, job.place + job.effort), job.dropped_bits
    for place in range(job.place, stop):
        total = job.bounds[2 * place] + job.bounds[2 * place + 1]
        job.values[job.order[place] >> 1] = (total + (1 << bits)) >> (bits + 1)
    job.place = stop
    return PAUSED if stop < job.count else DONE
