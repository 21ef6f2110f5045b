"""Lets a translation's caller keep to a time limit, even during work on one large constant."""

import contextvars
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TypeVar

_Item = TypeVar("_Item")
_BATCH = 512

time_check: contextvars.ContextVar[Callable[[], None]] = contextvars.ContextVar("time_check")
"""The `check_time` of the translation that this thread is working on, if there is one."""


class InterruptionError(Exception):
    """Carries an exception of the caller's past the handlers for the translator's own."""


def check_time() -> None:
    try:
        if check := time_check.get(None):
            check()
    except Exception as error:
        raise InterruptionError(error) from None


def paced(items: Collection[_Item]) -> Iterable[_Item]:
    """The items, with a check of the time after every few hundred."""
    return items if len(items) <= _BATCH else itertools.chain.from_iterable(_batches(iter(items)))


def _batches(items: Iterator[_Item]) -> Iterator[list[_Item]]:
    while batch := list(itertools.islice(items, _BATCH)):
        check_time()
        yield batch
