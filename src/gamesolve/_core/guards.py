"""A quick test that nothing has changed since it was read. It runs before every query."""

import operator
from collections.abc import Callable
from typing import Any


class Guards:
    """The loops are `map` over built-ins, so that a guard costs some tens of nanoseconds."""

    def __init__(self) -> None:
        self._reads: list[Callable[[], object]] = []
        self._results: list[object] = []
        self._containers: list[Any] = []
        self._copies: list[Any] = []

    def add_read(self, read: Callable[[], object], result: object) -> None:
        """`read()` must go on giving this very object. A `functools.partial` of a built-in is quickest."""
        self._reads.append(read)
        self._results.append(result)

    def add_contents(self, container: Any) -> None:
        """A list, set or dict must keep items equal to those that it has now, in their order."""
        self._containers.append(container)
        self._copies.append(container.copy())

    def hold(self) -> bool:
        try:
            return (
                all(map(operator.is_, map(operator.call, self._reads), self._results))
                and self._containers == self._copies
            )
        except Exception:  # What was read is gone.
            return False
