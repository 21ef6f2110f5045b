"""The options that say where a table is built, which `tabulate` and `expect` share."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._core.checks import file_name
from gamesolve._core.options import check_options
from gamesolve._core.table_limits import MOST_STATES, USUAL_STATES
from gamesolve.errors import InputError

if TYPE_CHECKING:
    from concurrent.futures import Executor

USUAL_MEMORY_MB = 2048


@attrs.frozen
class DiskOptions:
    """The options of a build in a folder."""

    folder: str
    stage: Callable[[Any], Any] | None
    memory_mb: float
    executor: "Executor | None"


def checked_place(
    folder: str | os.PathLike[str] | None,
    stage: Callable[[Any], Any] | None,
    memory_mb: float,
    executor: "Executor | None",
    max_states: int | None,
) -> tuple[DiskOptions | None, int]:
    """The options for a folder, or `None` for a table in memory, and the most positions that it may have."""
    check_options(stage=stage, memory_mb=memory_mb, executor=executor)
    if max_states is not None:
        check_options(max_states=max_states)
    if folder is not None:
        options = DiskOptions(file_name(folder, "folder"), stage, memory_mb, executor)
        try:
            import numpy  # noqa: F401
        except ImportError as error:
            raise ImportError('folder needs the extra "disk": pip install "gamesolve[disk]"') from error
        return options, max_states or sys.maxsize
    given = {
        "stage": stage is not None,
        "memory_mb": memory_mb != USUAL_MEMORY_MB,
        "executor": executor is not None,
    }
    for name in filter(given.get, given):
        raise InputError(f"{name} is for a table that is built on disk; give a folder too")
    return None, min(max_states or USUAL_STATES, MOST_STATES)
