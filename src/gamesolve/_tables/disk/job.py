"""What the tasks of one build share, and how a worker in another process gets it."""

import functools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from gamesolve._core.bases import AnyGame
from gamesolve._core.meter import Meter
from gamesolve._core.naming import is_findable
from gamesolve._core.rules import Rules, bound_rules
from gamesolve._identity import Identity
from gamesolve._identity.pieces import pieces_in
from gamesolve._runtime.faults import FaultError
from gamesolve._runtime.headroom import reuse_freed_memory
from gamesolve._runtime.jit import Jit, Target
from gamesolve._runtime.specialisation import Specialisation
from gamesolve._tables.building import TABLES, bare
from gamesolve._tables.disk.codings import Coding, PackedCoding, TextCoding
from gamesolve._tables.disk.runs import Run, Writer, run_of
from gamesolve._tables.solved import keyed_as
from gamesolve._tables.staged_rules import stage_words, with_stage
from gamesolve.errors import CacheError


@attrs.frozen(eq=False, repr=False)
class Job:
    """All that a worker needs to know of a build. It is pickled with each task."""

    folder: str
    game: AnyGame
    stage: Callable[[Any], Any] | None
    starts: Sequence[Any]
    """A few of the starts, for the first spot checks."""
    header: dict[str, Any]
    ids: Sequence[object]
    """The ids of the rules with those starts, before and after the rules ran, since they may fill a memo."""
    specialisation: Specialisation | None
    threads: int
    name: str = attrs.field(factory=lambda: os.urandom(16).hex())


class Context:
    """One process's side of a job. It is each task's first argument."""

    def __init__(self, job: Job, rules: Rules, coding: Coding | None = None) -> None:
        self.job, self.rules, self._coding = job, rules, coding
        self.slots = threading.Semaphore(job.threads)
        """Keeps the process within its memory, however many threads an executor has."""
        self.lock = threading.Lock()
        """Held while the rules are compiled, or run in Python."""

    @property
    def coding(self) -> Coding:
        """The coding. A worker compiles the rules when it first needs it."""
        if self._coding is None:
            with self.lock:
                self._coding = self._coding or self._new_coding()
        return self._coding

    def run(self, name: str, title: str) -> Run:
        return run_of(self.job.folder, name, title)

    def writer(self) -> Writer:
        return Writer(self.job.folder)

    def _new_coding(self) -> Coding:
        job = self.job
        if job.specialisation is None:
            coding = TextCoding(self.rules, job.starts)
            coding.column_of(job.starts)  # It refuses classes that came by value, and so have no name here.
            return coding
        jit = Jit(target_for(stage_words(self.rules)), self.rules, Meter(), "compiled")
        jit.wait(job.starts, job.specialisation)
        return PackedCoding(job.specialisation.plan(self.rules), jit.executable)


@functools.cache
def target_for(stage_words: int) -> Target:
    """Programs that store stages differ from those that do not, so each width has its own registry."""
    return attrs.evolve(TABLES) if stage_words else TABLES


@attrs.frozen(eq=False, repr=False)
class Task:
    job: Job
    function: Callable[..., Any]
    arguments: Sequence[Any]

    def __dask_tokenize__(self) -> str:
        # Dask would otherwise hash the arguments, and might answer with a file that is long deleted.
        return os.urandom(16).hex()


_contexts: "weakref.WeakValueDictionary[str, Context]" = weakref.WeakValueDictionary()
_latest: list[Context] = []
"""Keeps a worker's contexts from one task to the next."""
_checked: set[object] = set()
"""The rules that this worker has been found to share. Running them may have filled a memo since."""


def work(task: Task) -> Any:
    """Run a task for an executor. After a fault it gives `None`, so that the caller meets the fault too."""
    context = _contexts.get(task.job.name) or _worker_context(task.job)
    try:
        with context.slots:
            return task.function(context, *task.arguments)
    except FaultError:
        return None


def shared_id(rules: Rules, starts: Sequence[Any]) -> object:
    """An id of the rules that is the same in the caller's process and in a worker's."""
    return Identity(rules, object, merges_scripts=True).id_for(pieces_in(tuple(starts)))


def _worker_context(job: Job) -> Context:
    if not os.path.isdir(job.folder):
        raise CacheError(f"a worker cannot see the folder {job.folder}; all must have it under that path")
    reuse_freed_memory()
    rules = bound_rules(job.game)
    # A class that came by value is the caller's own. One that was imported here may be another version.
    if is_findable(type(job.game)) and job.ids[0] not in _checked:
        if shared_id(rules, job.starts) not in job.ids:
            raise CacheError(
                f"a worker has other rules for {type(job.game).__name__} than this process has; give every "
                "worker the same code, and start them again after an edit"
            )
        _checked.add(job.ids[0])
    rules = with_stage(bare(keyed_as(job.header, rules)), job.stage, job.starts[0])
    context = _contexts.setdefault(job.name, Context(job, rules))
    _latest[:] = [context, *_latest[:1]]
    return context


def shared(context: Context) -> Context:
    """Let the threads of an executor in this process use the caller's context, and its memory bound."""
    _contexts[context.job.name] = context
    return context
