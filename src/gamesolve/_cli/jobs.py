"""`--jobs`: a pool of processes that ends with the command, fed so that no answer waits for more input."""

import contextlib
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

from gamesolve import GameSolveError, InputError, Solver
from gamesolve._batch.waiting import wait_for

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MAX_JOBS = 1024
_MAX_WINDOWS_JOBS = 61  # The most processes that a ProcessPoolExecutor can wait on there.
_READ_AHEAD = 1000
_PAUSE_SECONDS = 0.05  # Input that stops for this long may be waiting for the answers so far.


@contextlib.contextmanager
def pool(jobs: int) -> Iterator[Executor]:
    if jobs > _MAX_JOBS:
        raise InputError(f"--jobs is {jobs}; expected {_MAX_JOBS} at most")
    if sys.platform == "win32":
        jobs = min(jobs, _MAX_WINDOWS_JOBS)
    executor = _Pool(jobs, multiprocessing.get_context("spawn"), initializer=_serve_parent)
    try:
        yield executor
    except BaseException as error:
        for worker in multiprocessing.active_children():  # A search may have hours to go.
            worker.terminate()
        if isinstance(error, BrokenExecutor):
            raise GameSolveError("a worker process died, perhaps for lack of memory") from None
        raise
    finally:
        executor.shutdown()


class _Pool(ProcessPoolExecutor):
    def submit(self, function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        # Workers start in here, and an early Ctrl-C would make each of them print a traceback.
        with _interrupts_held():
            future = super().submit(function, *args, **kwargs)
        # `pool` ends unwanted work with its workers, and Python 3.11 then trips over any cancelled future.
        future.cancel = lambda: False  # type: ignore[method-assign]
        return future


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block SIGINT for a moment here, and for good in the threads and processes started meanwhile."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def values(
    solver: Solver[Any, Any], items: Iterable[tuple[_Item, Any]], executor: Executor
) -> Iterator[tuple[_Item, int]]:
    """For each pair of a tag and a state, the tag and the state's value."""
    arrived: queue.Queue[tuple[_Item, Any] | Exception] = queue.Queue(_READ_AHEAD)
    tags: deque[_Item] = deque()
    end: Exception | None = None

    def read() -> None:
        try:
            for item in items:
                arrived.put(item)
            arrived.put(EOFError())
        except Exception as error:
            arrived.put(error)

    def until_pause() -> Iterator[Any]:
        nonlocal end
        item = wait_for(arrived)
        with contextlib.suppress(queue.Empty):
            while not isinstance(item, Exception):
                tags.append(item[0])
                yield item[1]
                item = arrived.get(timeout=_PAUSE_SECONDS)
            end = item

    with _interrupts_held():
        threading.Thread(target=read, daemon=True).start()
    while end is None:
        for solution in solver.solve_many(until_pause(), executor=executor):
            yield tags.popleft(), solution.value
    if not isinstance(end, EOFError):
        raise end
