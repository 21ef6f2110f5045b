"""The solver's options, as a type and as checks."""

import math
import sys
from collections.abc import Callable
from typing import Any, Literal, TypedDict, get_args

from gamesolve._core.cache import Cache
from gamesolve._core.text import brief
from gamesolve._results import Progress
from gamesolve.errors import InputError

EngineName = Literal["auto", "python", "compiled"]

_MAX_THREADS = 256


class SolverOptions(TypedDict, total=False):
    """The keyword arguments of `Solver`, for typing `**options` in functions that pass them on."""

    cache: Cache | None
    engine: EngineName
    memory_mb: float
    threads: int
    time_limit: float | None
    node_limit: int | None
    progress: Callable[[Progress], object] | None


def _is_integer(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool)


def _is_number(value: object) -> bool:
    return _is_integer(value) or isinstance(value, float)


def _is_cache(value: object) -> bool:
    return not isinstance(value, type) and hasattr(value, "get") and hasattr(value, "__setitem__")


_CHECKS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "cache": (
        lambda v: v is None or _is_cache(v),
        "an object with get and __setitem__, such as a dict or gamesolve.caches.SqliteCache(path)",
    ),
    "engine": (lambda v: v in get_args(EngineName), '"auto", "python" or "compiled"'),
    "memory_mb": (lambda v: _is_number(v) and 0 < v < math.inf, "a number of megabytes above 0"),
    "threads": (lambda v: _is_integer(v) and 1 <= v <= _MAX_THREADS, f"an integer from 1 to {_MAX_THREADS}"),
    "time_limit": (lambda v: v is None or (_is_number(v) and v >= 0), "a number of seconds, 0 or more"),
    "node_limit": (lambda v: v is None or (_is_integer(v) and v >= 0), "an integer, 0 or more"),
    "progress": (lambda v: v is None or callable(v), "a function that takes a Progress"),
    "max_states": (lambda v: _is_integer(v) and v >= 1, "an integer of 1 or more"),
    "stage": (
        lambda v: v is None or callable(v),
        "a function from a state to an integer, or a tuple of them",
    ),
    "executor": (
        lambda v: (
            v is None or (hasattr(v, "submit") and hasattr(v, "shutdown") and not hasattr(v, "get_executor"))
        ),
        "a concurrent.futures.Executor, such as a ProcessPoolExecutor or a Dask client's get_executor()",
    ),
    "exact": (lambda v: isinstance(v, bool), "True or False"),
    "on_turn": (lambda v: isinstance(v, bool), "True or False"),
    "tolerance": (
        lambda v: _is_number(v) and 0 < v <= sys.float_info.max,
        "a number above 0; for no error at all, use exact=True",
    ),
    "evaluate": (lambda v: v is None or callable(v), "a function from a state to an integer"),
    "seed": (lambda v: v is None or _is_integer(v), "an integer"),
    "depth": (lambda v: v is None or (_is_integer(v) and v >= 1), "a number of plies, 1 or more"),
    "within": (lambda v: _is_integer(v) and v >= 0, "a number of plies, 0 or more"),
    "lead": (_is_integer, "an integer"),
}


def bytes_in(memory_mb: float) -> float:
    """Megabytes as bytes, up to 2**60: more than any machine has, and little enough for floats."""
    return min(memory_mb, 2**40) * 2**20


def check_options(**options: object) -> None:
    for name, value in options.items():
        is_valid, expected = _CHECKS[name]
        if not is_valid(value):
            raise InputError(f"{name} is {brief(value)}; expected {expected}")
