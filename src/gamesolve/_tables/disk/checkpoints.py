"""Lets the long solve of one stage stop, and go on from the bounds that it had reached."""

from collections.abc import Callable
from time import perf_counter

import attrs
import numpy as np

from gamesolve._core.meter import Meter
from gamesolve._tables.chance.kernel.chance_job import BOUND, ChanceJob
from gamesolve._tables.chance.kernel_runner import KernelRunner, Run
from gamesolve._tables.disk.codings import integers
from gamesolve._tables.disk.steps import Steps

_CHECKPOINT_SECONDS = 5.0
_SWEEPING_SHARE = 1.0  # A time limit lets a call sweep this many times as long as it took to get there.
_NUMBERS = [field.name for field in attrs.fields(ChanceJob) if field.type is int]


class CheckpointingRunner(KernelRunner):
    """Saves a job's bounds and numbers every few seconds, and at a stop.

    Its graph and their order are made again, and come out the same.
    """

    def __init__(self, steps: Steps, offer: Callable[[], Run | None]) -> None:
        super().__init__(_Hook(self._pause_before_sweeps), steps.threads, offer)
        self._steps = steps

    def begin(self, note: str) -> None:
        self._note, self._began, self._is_sweeping = note, perf_counter(), False
        self._saved = self._steps.manifest.done.get("bounds")
        """The checkpoint, until the attempt that made it comes again. Earlier ones lacked precision."""

    def prepare_bounds(self, job: ChanceJob) -> None:
        saved = self._saved
        if saved is not None and (saved["job"]["unit"], saved["job"]["precision"]) == (
            job.unit,
            job.precision,
        ):
            bounds, done = job.bounds if isinstance(job.bounds, list) else np.asarray(job.bounds), 0
            for rows in self._steps.context.run(saved["file"], "bounds").blocks():
                column = rows["bound"]
                bounds[done : done + len(column)] = column.tolist() if isinstance(bounds, list) else column
                done += len(column)
            for name, number in saved["job"].items():
                setattr(job, name, number)
            self._saved = None
        now, self._is_sweeping = perf_counter(), True
        self._due, self._earned = now + _CHECKPOINT_SECONDS, now + _SWEEPING_SHARE * (now - self._began)

    def between_slices(self, job: ChanceJob) -> None:
        steps, now = self._steps, perf_counter()
        if job.command != BOUND:
            return
        note = f"{self._note}: {job.start:,} of the next {job.count:,}, sweep {job.sweeps + 1:,}"
        if self._saved is not None:
            steps.report(note)
            return
        if now >= self._earned:
            steps.progressed()
        try:
            steps.pause(note)
        except BaseException:
            self._save(job)
            raise
        if now >= self._due:
            self._save(job)
            steps.folder.commit(steps.manifest)
            self._due = perf_counter() + max(_CHECKPOINT_SECONDS, 20 * (perf_counter() - now))

    def _pause_before_sweeps(self) -> None:
        if not self._is_sweeping:
            self._steps.pause(f"{self._note}: reading and ordering the next")

    def _save(self, job: ChanceJob) -> None:
        bounds = integers(job.bounds) if isinstance(job.bounds, list) else np.asarray(job.bounds)
        file = self._steps.context.writer().add("bounds", {"bound": bounds}, is_quick=True).finish()
        self._steps.folder.note(file)
        numbers = {name: int(getattr(job, name)) for name in _NUMBERS}
        self._steps.manifest.done["bounds"] = {"file": file, "job": numbers}


class _Hook(Meter):
    """A meter that has no limits of its own, and calls a function in place of looking at the clock."""

    def __init__(self, function: Callable[[], None]) -> None:
        super().__init__()
        self._function = function

    def check_time(self) -> None:
        self._function()
