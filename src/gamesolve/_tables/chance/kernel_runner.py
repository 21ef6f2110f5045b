"""Runs the kernels for expectations in slices, between which the limits are looked at."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Literal

from gamesolve._core.meter import Meter
from gamesolve._runtime.arrays import GrowingArray
from gamesolve._tables.chance.kernel.bounding import work
from gamesolve._tables.chance.kernel.chance_job import DONE, PAUSED, SHARED, WORD_PRECISION, ChanceJob

Run = Callable[[Sequence[ChanceJob]], list[int]]
"""One call of the compiled kernels for each job, each on a thread."""

_PYTHON_EFFORT = 2**12
_COMPILED_EFFORT = 2**22
_PYTHON_SLOWNESS = 64
_SHARED_SIZE = 2**15
_NEVER = 2**62


class KernelRunner:
    """`offer` is asked for compiled kernels after each slice in Python. The job carries over as it stands."""

    def __init__(self, meter: Meter, threads: int, offer: Callable[[], Run | None]) -> None:
        self.meter = meter
        self._threads, self._offer = threads, offer
        self._compiled: Run | None = None

    def array(self, code: Literal["I", "q"], count: int) -> Any:
        """Make an array of zeros, claimed from the machine's memory."""
        size = (4 if code == "I" else 8) * count
        return memoryview(GrowingArray(size, self.meter.check_time).bytes)[:size].cast(code)

    def prepare_bounds(self, job: ChanceJob) -> None:
        """Called before the first sweep. A build on disk puts in the bounds that an earlier call reached."""

    def between_slices(self, job: ChanceJob) -> None:
        """Called where the job could be copied, and the copy run in its place."""

    def run(self, job: ChanceJob) -> int:
        """Carry out the job's command, until it needs something other than time."""
        while True:
            compiled = self._compiled_for(job)
            job.slowness = 1 if compiled else _PYTHON_SLOWNESS
            job.effort = _COMPILED_EFFORT if compiled else _PYTHON_EFFORT
            job.shared_size = _SHARED_SIZE if compiled and self._threads > 1 else _NEVER
            status = compiled([job])[0] if compiled else work(job)
            self.meter.check_time()
            if status in (PAUSED, SHARED):
                self.between_slices(job)
            if status != PAUSED:
                return status

    def share(self, job: ChanceJob, command: int) -> int:
        """Have each thread carry out a command for a part of the places from `start` to `stop`."""
        assert self._compiled is not None
        size = job.stop - job.start
        count = min(self._threads, 2 * size // _SHARED_SIZE)
        parts = unfinished = [copy.copy(job) for _ in range(count)]
        for number, part in enumerate(parts):
            part.start, part.stop = (job.start + size * each // count for each in (number, number + 1))
            part.command, part.place = command, part.start
        while unfinished:
            for part in unfinished:
                part.effort = _COMPILED_EFFORT
            for status in self._compiled(unfinished):
                if status not in (DONE, PAUSED):
                    return status
            unfinished = [part for part in unfinished if part.place < part.stop]
            self.meter.check_time()
        job.place, job.open = job.stop, max(part.open for part in parts)
        job.change, job.gap, job.magnitude = map(max, *[(p.change, p.gap, p.magnitude) for p in parts])
        return DONE

    def _compiled_for(self, job: ChanceJob) -> Run | None:
        if job.precision > WORD_PRECISION:
            return None
        self._compiled = self._compiled or self._offer()
        return self._compiled
