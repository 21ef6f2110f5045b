"""Runs the kernels for expectations as machine code, on the same `ChanceJob` that Python runs them on."""

import ctypes
from collections.abc import Sequence
from functools import partial
from typing import Any

import attrs

from gamesolve._runtime.program import routine_for
from gamesolve._runtime.slices import call_together
from gamesolve._tables.chance.kernel.chance_job import ChanceJob
from gamesolve._tables.chance.kernel.chance_view import ChanceJobView, work_at
from gamesolve._tables.kernel.job_views import ARRAY_VIEWS

_ARRAYS = frozenset(field.name for field in attrs.fields(ChanceJob) if field.type in ARRAY_VIEWS)


class CompiledJobs:
    """Making one compiles the kernels. A job's arrays must be buffers, and its `precision` that of a word."""

    def __init__(self) -> None:
        self._routine = routine_for(work_at, None)

    def run(self, jobs: Sequence[ChanceJob]) -> list[int]:
        """Call the kernels once for each job, each on a thread, and return the statuses."""
        names = [field.name for field in attrs.fields(ChanceJob)]
        records = [(ctypes.c_int64 * len(names))(*[_word(job, name) for name in names]) for job in jobs]
        assert ctypes.sizeof(records[0]) == ChanceJobView.size
        statuses = call_together([partial(self._routine.call, ctypes.addressof(each)) for each in records])
        for job, record in zip(jobs, records, strict=True):
            for name, word in zip(names, record, strict=True):
                if name not in _ARRAYS:
                    setattr(job, name, word)
        return statuses


def _word(job: ChanceJob, name: str) -> Any:
    value = getattr(job, name)
    if name not in _ARRAYS:
        return value
    return ctypes.addressof(ctypes.c_char.from_buffer(value)) if value else 0
