"""What the solver needs of a cache."""

import functools
from collections.abc import Mapping
from itertools import islice
from typing import Any, Protocol, runtime_checkable

from gamesolve._core.scores import Bounds

_KEYS_OF_A_DICT, _KEYS_OF_A_MAPPING = 100_000, 1000  # Each is some milliseconds of reading.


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


@functools.singledispatch
def holds_only_others(cache: object, rules_id: object) -> bool | None:
    """Whether a cache has entries, and none under this id. It is `None` if there is no quick way to tell."""
    return None


@holds_only_others.register(Mapping)
def _mapping_holds_only_others(cache: Mapping[Any, Any], rules_id: object) -> bool | None:
    most = _KEYS_OF_A_DICT if isinstance(cache, dict) else _KEYS_OF_A_MAPPING
    keys = [*islice(cache, most + 1)]
    if not keys or any(type(key) is tuple and key[:1] == (rules_id,) for key in keys):
        return False
    return True if len(keys) <= most else None
