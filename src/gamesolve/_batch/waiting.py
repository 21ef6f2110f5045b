"""Waits that Ctrl-C, or the end of an executor, can cut short."""

import contextlib
import queue
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

_Item = TypeVar("_Item")

_WAKE_SECONDS = 0.1


def wait_for(
    items: queue.Queue[_Item] | queue.SimpleQueue[_Item], unless: Callable[[], bool] = lambda: False
) -> _Item:
    """The next item, or `queue.Empty` once `unless()`. On Windows an untimed wait would ignore Ctrl-C."""
    while not unless():
        with contextlib.suppress(queue.Empty):
            return items.get(timeout=_WAKE_SECONDS)
    return items.get_nowait()


def is_disconnected(executor: Executor) -> bool:
    """Whether this is the executor of a Dask client that has closed or lost its scheduler.

    Dask then leaves futures pending for ever. `Executor` has no way to ask, and Dask's has no public one.
    """
    dask = sys.modules.get("distributed.cfexecutor")
    if dask is None or not isinstance(executor, dask.ClientExecutor):
        return False
    return getattr(getattr(executor, "_client", None), "status", "running") != "running"
