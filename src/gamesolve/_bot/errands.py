"""Work that cannot pause, such as an import, on a thread beside the caller. It runs none of a game's code."""

import os
import threading
import weakref
from collections.abc import Callable
from typing import Generic, TypeVar

_Result = TypeVar("_Result")

_threads: "weakref.WeakSet[threading.Thread]" = weakref.WeakSet()


def _finish_all() -> None:
    """A child would inherit the locks of a thread that it does not have."""
    for thread in list(_threads):
        if thread is not threading.current_thread():
            thread.join()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_finish_all)


class Errand(Generic[_Result]):
    """Python waits for it before it exits."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._outcome: list[_Result | Exception] = []
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=False)
        self._thread.start()
        _threads.add(self._thread)

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            self._outcome.append(work())
        except Exception as error:
            self._outcome.append(error)

    def is_done_within(self, seconds: float) -> bool:
        """Waiting lends it the GIL, without which an import takes many times as long."""
        self._thread.join(max(0, seconds))
        return bool(self._outcome)

    def result(self) -> _Result:
        """What the work raised passes through."""
        (outcome,) = self._outcome
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
