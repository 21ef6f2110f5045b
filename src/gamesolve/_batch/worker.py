"""What a worker does with a chunk of positions."""

import pickle
import threading
import traceback
import uuid
from time import perf_counter
from typing import Any

import attrs

from gamesolve._batch.solution_cache import Proof, prove
from gamesolve._core.options import SolverOptions
from gamesolve._core.rules import rules_of
from gamesolve._identity import code_id
from gamesolve._identity.watch import watch_of
from gamesolve._results import Solution
from gamesolve._search.runner import Runner
from gamesolve.errors import GameSolveError
from gamesolve.game import Game

_MAX_CHUNK_SECONDS = 0.4  # A chunk that runs longer than this gives its other positions back.


@attrs.frozen
class Job:
    """What all the chunks of one call have in common."""

    game: Game[Any, Any]
    options: SolverOptions
    wants_proofs: bool
    name: str = attrs.field(factory=lambda: uuid.uuid4().hex)
    address: int = attrs.Factory(lambda job: id(job.game), takes_self=True)
    """The `id` of the caller's game, which tells a worker whether it has that object or a copy."""


@attrs.frozen(eq=False, repr=False)
class Chunk:
    job: Job
    number: int
    states: list[Any]

    def __dask_tokenize__(self) -> tuple[str, int]:
        # Dask would otherwise hash the states, and merge equal chunks of different jobs into one task.
        return self.job.name, self.number


@attrs.frozen
class Failure:
    """An exception on its way to the parent. `error` is `None` if pickling would not have preserved it."""

    error: Exception | None
    trace: str

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            data = pickle.dumps(self.error)
            if str(pickle.loads(data)) == str(self.error):
                return _unpack_failure, (data, self.trace)
        except Exception:
            pass
        return Failure, (None, self.trace)


def _unpack_failure(data: bytes, trace: str) -> Failure:
    try:
        error = pickle.loads(data)
    except Exception:
        return Failure(None, trace)
    if error is not None and not isinstance(error, GameSolveError):
        error.__cause__ = _WorkerError(f"in a worker\n{trace}")
    return Failure(error, trace)


class _WorkerError(Exception):
    """Shows the traceback that pickling leaves behind."""


@attrs.frozen
class Reply:
    """Answers for the first positions of a chunk. A failure belongs to the position after them."""

    worker: str
    seconds: float
    answers: list[tuple[Solution[Any], Proof]]
    failure: Failure | None


class _ThreadState(threading.local):
    """What each thread of each worker keeps between chunks: one solver, so that `memory_mb` holds."""

    runner: Runner
    rules: object = None
    last_seen: object = None
    edits: int | None = None
    """What the watch had counted when `rules` was worked out, or `None` if the solver's game is a copy."""
    name = ""

    def _count_edits(self) -> int:
        watch = watch_of(self.runner.game)
        watch.look(frozenset(), at_any_cost=False)
        return watch.edits

    def runner_for(self, chunk: Chunk) -> Runner:
        job, state_types = chunk.job, frozenset(map(type, chunk.states))
        # The caller's own game stands in for an equal one only until they edit it.
        if self.edits is not None and self.runner.game is not job.game and self._count_edits() != self.edits:
            self.rules = self.last_seen = None
        if self.last_seen != (job.name, state_types):
            plain = rules_of(job.game)
            rules = type(job.game), {kind: code_id(plain, kind) for kind in state_types}, job.options
            if rules != self.rules:
                self.runner, self.rules = Runner(job.game, job.options), rules
                self.edits = self._count_edits() if id(job.game) == job.address else None
            self.last_seen = job.name, state_types
            self.name = self.name or uuid.uuid4().hex
        return self.runner


_thread = _ThreadState()


def solve_chunk(chunk: Chunk) -> Reply:
    answers: list[tuple[Solution[Any], Proof]] = []
    failure = None
    runner = _thread.runner_for(chunk)
    started = perf_counter()
    try:
        for state in chunk.states:
            answers.append(prove(runner, state) if chunk.job.wants_proofs else (runner.solve(state), []))
            if perf_counter() - started > _MAX_CHUNK_SECONDS:
                break
    except Exception as error:
        failure = Failure(error, traceback.format_exc().rstrip())
    return Reply(_thread.name, perf_counter() - started, answers, failure)
