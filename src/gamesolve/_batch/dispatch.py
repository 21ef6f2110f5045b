"""Feeds an executor with chunks of positions, and puts the answers back in order."""

import heapq
import itertools
import os
import pickle
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any

import attrs

from gamesolve._batch.failures import name_position, pickling_error
from gamesolve._batch.solution_cache import SolutionCache
from gamesolve._batch.waiting import is_disconnected, wait_for
from gamesolve._batch.worker import Chunk, Job, Reply, solve_chunk
from gamesolve._core.contents import objects_in
from gamesolve._core.freezing import is_hashable
from gamesolve._core.options import SolverOptions
from gamesolve._core.rules import rules_of
from gamesolve._identity.keying import Keying
from gamesolve._identity.pieces import pieces_in
from gamesolve._results import Solution
from gamesolve._search.runner import Runner

_CHUNK_SECONDS = 0.1  # Long next to the cost of sending a chunk, and short next to a job.
_MAX_CHUNK = 250
_CHUNKS_PER_WORKER = 3  # One to work on, and enough behind it that the worker never waits for the parent.
_POSITIONS_PER_WORKER = 2000  # How far the others may run ahead while one position holds up the output.
_REPLIES_REMEMBERED = 2000
_NO_POSITION = -1
_DISCONNECTED = "the Dask client has closed or lost its scheduler; keep it open until the last solution"
_PICKLING_ERRORS = (pickle.PickleError, AttributeError, RuntimeError, TypeError, ValueError)


@attrs.define(eq=False)
class _Slot:
    """A position that has been read, and whose result has not been given out."""

    index: int
    state: Any
    result: Solution[Any] | Exception | None = None


class _LoadEstimate:
    """What the replies tell about the cost of a position and the number of workers.

    `Executor` has no way to ask how many workers there are, and a cluster may grow. Since more chunks
    are in flight than workers are known, an idle one soon gets a chunk and becomes known.
    """

    def __init__(self) -> None:
        self.chunk_size = 1
        self.workers = self._guess = os.cpu_count() or 1
        self._senders: deque[str] = deque()
        self._replies_from: Counter[str] = Counter()

    def learn(self, reply: Reply) -> None:
        fitting = int(_CHUNK_SECONDS * len(reply.answers) / max(reply.seconds, 1e-9))
        self.chunk_size = max(1, min(fitting, 2 * self.chunk_size, _MAX_CHUNK))
        self._senders.append(reply.worker)
        self._replies_from[reply.worker] += 1
        if len(self._senders) > _REPLIES_REMEMBERED:
            self._replies_from -= Counter([self._senders.popleft()])
        self.workers = max(self._guess, len(self._replies_from))


class Dispatcher:
    """One call of `solve_many` on an executor. Only the caller's thread touches the input and the cache."""

    def __init__(
        self, runner: Runner, states: Iterator[Any], stored: SolutionCache | None, executor: Executor
    ) -> None:
        options: SolverOptions = {**runner.options, "cache": None, "progress": None}
        self._job = Job(runner.game, options, wants_proofs=stored is not None)
        self._input: Iterator[tuple[int, Any]] | None = enumerate(states)
        self._stored = stored
        self._keying = Keying(rules_of(runner.game))
        self._executor = executor
        self._load = _LoadEstimate()
        self._chunk_numbers = itertools.count()
        self._slots: deque[_Slot] = deque()
        self._unsent: list[tuple[int, _Slot]] = []  # A heap: the output waits for the earliest.
        self._running: dict[Future[Reply], list[_Slot]] = {}
        self._finished: SimpleQueue[Future[Reply]] = SimpleQueue()

    def next_solution(self) -> Solution[Any] | None:
        """The next solution in the order of the input, or `None` after the last."""
        while True:
            while not self._finished.empty():
                self._receive(self._finished.get())
            fed = self._feed()
            if self._slots and (result := self._slots[0].result) is not None:
                slot = self._slots.popleft()
                if isinstance(result, Exception):
                    # Named only now, because a broken pool gives one exception to all of its futures.
                    if slot.index != _NO_POSITION:
                        name_position(result, slot.index, slot.state)
                    raise result
                return result
            if not fed:
                if not self._slots:
                    return None
                self._wait()

    def close(self) -> None:
        if not is_disconnected(self._executor):  # Cancelling would wait for a scheduler that is gone.
            for future in self._running:
                future.cancel()

    def _wait(self) -> None:
        try:
            future = wait_for(self._finished, unless=lambda: is_disconnected(self._executor))
        except Empty:
            self._fail(self._slots[0], BrokenExecutor(_DISCONNECTED))
        else:
            self._receive(future)

    def _feed(self) -> bool:
        """Read and send up to a chunk of positions. The result is false if there is no room or no input."""
        size, workers = self._load.chunk_size, self._load.workers
        if len(self._running) >= _CHUNKS_PER_WORKER * workers:
            return False
        has_room = len(self._slots) + size <= _POSITIONS_PER_WORKER * workers
        if not self._unsent:
            if self._input is None or not has_room:
                return False
            self._read(self._input, size)
        if self._unsent:
            self._send([heapq.heappop(self._unsent)[1] for _ in range(min(size, len(self._unsent)))])
        return True

    def _read(self, states: Iterator[tuple[int, Any]], count: int) -> None:
        deadline = perf_counter() + _CHUNK_SECONDS  # A slow source must not hold back what it has given.
        for _ in range(count):
            try:
                slot = _Slot(*next(states))
            except Exception as error:
                if not isinstance(error, StopIteration):  # The input's own error takes its turn too.
                    self._slots.append(_Slot(_NO_POSITION, None, error))
                self._input = None
                return
            self._slots.append(slot)
            try:
                slot.state = self._own(slot.state)
                slot.result = self._stored.probe(slot.state) if self._stored else None
            except Exception as error:
                self._fail(slot, error)
                return
            if slot.result is None:
                self._queue([slot])
            if perf_counter() > deadline:
                return

    def _own(self, state: Any) -> Any:
        """Copy a mutable state. The input may change it, and rules on two threads may try moves in it."""
        if self._keying.has_own_key or (is_hashable(state) and not objects_in(state)):
            return state
        self._job.game.validate(state)
        self._keying.admit(state, pieces_in(state))
        key = self._keying.rules.default_key
        return state if key is None else key.copy(state)

    def _queue(self, slots: list[_Slot]) -> None:
        for slot in slots:
            heapq.heappush(self._unsent, (slot.index, slot))

    def _send(self, slots: list[_Slot]) -> None:
        chunk = Chunk(self._job, next(self._chunk_numbers), [slot.state for slot in slots])
        try:
            future = self._executor.submit(solve_chunk, chunk)
        except Exception as error:
            self._lose(slots, error)
        else:
            self._running[future] = slots
            future.add_done_callback(self._finished.put)

    def _receive(self, future: Future[Reply]) -> None:
        slots = self._running.pop(future)
        try:
            reply = future.result()
        except Exception as error:
            self._lose(slots, error)
            return
        self._load.learn(reply)
        for slot, (solution, proof) in zip(slots, reply.answers, strict=False):
            slot.result = solution
            try:
                if self._stored:
                    self._stored.store(slot.state, solution, proof)
            except Exception as error:
                self._fail(slot, error)
        rest = slots[len(reply.answers) :]
        if reply.failure is not None and reply.failure.error is not None:
            self._fail(rest[0], reply.failure.error)
        elif reply.failure is not None:
            self._repeat_here(rest[0])
            self._queue(rest[1:])
        else:
            self._queue(rest)
        if self._stored:
            self._stored.save()

    def _repeat_here(self, slot: _Slot) -> None:
        """Solve a position in this process, to raise an exception that a worker could not send back."""
        try:
            slot.result = Runner(self._job.game, self._job.options).solve(slot.state)
        except Exception as error:
            self._fail(slot, error)

    def _lose(self, slots: list[_Slot], error: Exception) -> None:
        """Find the position to blame when the executor has failed with a whole chunk."""
        if is_disconnected(self._executor):
            cause, error = error, BrokenExecutor(_DISCONNECTED)
            error.__cause__ = cause
        elif isinstance(error, _PICKLING_ERRORS) and not isinstance(error, BrokenExecutor):
            if (refusal := pickling_error(self._job.game, "the game")) is not None:
                self._fail(slots[0], refusal)
                return
            for place, slot in enumerate(slots):
                if (refusal := pickling_error(slot.state, "the state")) is not None:
                    self._queue(slots[:place])
                    self._fail(slot, refusal)
                    return
        self._fail(slots[0], error)

    def _fail(self, slot: _Slot, error: Exception) -> None:
        """Make the job end with an error at this position, once those before it have been given out."""
        slot.result = error
        self._input = None
