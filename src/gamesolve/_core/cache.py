"""What the solver needs of a cache."""

import functools
from typing import Any, Protocol, runtime_checkable

from gamesolve._core.scores import Bounds


@runtime_checkable
class Cache(Protocol):
    """A store of proven `(lower, upper)` bounds, each an integer or `None`. It may forget anything."""

    def get(self, key: Any, /) -> Bounds | None:
        """The bounds last stored under an equal key, or `None`."""

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        """Store bounds, in place of any that the key had."""


@functools.singledispatch
def flush(cache: object) -> None:
    """Have a cache that batches its writes make them now. Such a class registers its own way to do it."""
