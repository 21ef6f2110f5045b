"""Work that outlasts a short time limit, and so is done on a thread of its own, a turn at a time."""

import contextlib
import math
import os
import queue
import threading
import weakref
from collections.abc import Callable, Iterator
from time import perf_counter

import attrs

from gamesolve._core.interrupts import compiler_lock, interrupts_deferred


class _Cancelled(BaseException):
    """Unwinds work whose future has been dropped."""


@attrs.define
class _Turn:
    until: float
    is_over: bool = False


class Worker:
    """The side of a `Future` that its work sees."""

    def __init__(self) -> None:
        self.turns: queue.SimpleQueue[_Turn | None] = queue.SimpleQueue()
        self.news: queue.SimpleQueue[None] = queue.SimpleQueue()
        self.turn = _Turn(-math.inf)
        self.is_detached = self.is_waiting = self.is_done = False
        self.error: BaseException | None = None

    def pause_if_due(self) -> None:
        """Wait for another turn if this one is over. The work must call this often."""
        while perf_counter() >= self.turn.until:
            self.turn.is_over = True
            self.news.put(None)
            if (turn := self.turns.get()) is None:
                raise _Cancelled
            self.turn = turn

    def wait(self) -> None:
        """Give up the rest of this turn, because the work is waiting for something else."""
        self.is_waiting, self.turn.until = True, -math.inf
        self.pause_if_due()
        self.is_waiting = False

    @contextlib.contextmanager
    def detached(self) -> Iterator[None]:
        """A block that cannot pause, and so may run on beside the caller. It must run no code of a game's."""
        self.is_detached = True
        with compiler_lock:
            yield
        self.is_detached = False
        self.pause_if_due()

    def run(self, work: Callable[["Worker"], object]) -> None:
        try:
            self.pause_if_due()
            work(self)
        except _Cancelled:
            pass
        except BaseException as error:
            self.error = error
        self.is_done = True
        self.news.put(None)


class Future:
    """Work that runs while a caller waits in `advance`. Dropping the future ends the work and its thread."""

    def __init__(self, work: Callable[[Worker], object]) -> None:
        self._worker, self._caller, self._process = Worker(), threading.Lock(), os.getpid()
        weakref.finalize(self, self._worker.turns.put, None).atexit = False
        with interrupts_deferred():
            threading.Thread(target=self._worker.run, args=(work,), daemon=True).start()

    @property
    def is_waiting(self) -> bool:
        """Whether the work has no need of another turn at once."""
        return self._worker.is_waiting or self._worker.is_detached or self._caller.locked()

    def advance(self, seconds: float) -> bool:
        """Give the work a turn of about this long, and tell whether it is done. Its errors pass through."""
        worker, turn = self._worker, _Turn(perf_counter() + seconds)
        if os.getpid() != self._process:
            raise InterruptedError("a fork has left the work behind")
        if not self._caller.locked():  # Otherwise another thread is giving it a turn.
            with self._caller:
                try:
                    worker.turns.put(turn)
                    while not (worker.is_done or turn.is_over):
                        left = turn.until - perf_counter()
                        if left <= 0 and worker.is_detached:
                            break
                        # An untimed wait would ignore Ctrl-C on Windows.
                        with contextlib.suppress(queue.Empty):
                            worker.news.get(timeout=max(0.001, left))
                finally:
                    turn.until = -math.inf
        if worker.error is not None:
            raise worker.error
        return worker.is_done
