"""Work that outlasts a short time limit, and so is done a slice at a time."""

import math
import os
import threading
from collections.abc import Callable
from time import perf_counter
from typing import Generic, TypeVar

_Result = TypeVar("_Result")


class Resumable(Generic[_Result]):
    """The work has a thread, only to keep its place. It runs while a caller waits, never beside one.

    It is given a function to call often, which is where it pauses.
    """

    def __init__(self, work: Callable[[Callable[[], None]], _Result]) -> None:
        self._until = -math.inf
        self._outcome: list[_Result | BaseException] = []
        self._resumed, self._paused = threading.Semaphore(0), threading.Event()
        self._caller = threading.Lock()
        self._process = os.getpid()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[Callable[[], None]], _Result]) -> None:
        self._resumed.acquire()
        try:
            self._outcome.append(work(self._pause_if_due))
        except BaseException as error:
            self._outcome.append(error)
        self._paused.set()

    def _pause_if_due(self) -> None:
        if perf_counter() >= self._until:
            self._paused.set()
            self._resumed.acquire()

    def advance(self, seconds: float) -> _Result | None:
        """The result, or `None` if it needs more time. What the work raises passes through."""
        if os.getpid() != self._process:
            raise InterruptedError("a fork has left the work behind")
        with self._caller:
            if not self._outcome:
                self._paused.clear()
                self._until = perf_counter() + seconds
                self._resumed.release()
                try:
                    while not self._paused.wait(0.05):  # An untimed wait would ignore Ctrl-C on Windows.
                        pass
                finally:
                    self._until = -math.inf
                    self._paused.wait(1)
        if self._outcome and isinstance(self._outcome[0], BaseException):
            raise self._outcome[0]
        return self._outcome[0] if self._outcome else None  # type: ignore[return-value]
