"""Copies of what may change in place, to compare it with later, and which objects need none."""

import io
import pickle
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from gamesolve._identity.anatomy import ATOMS


def copy_of(container: Any) -> Any:
    """A plain dict or list."""
    return dict(container.items()) if isinstance(container, Mapping) else list(container)


def bytes_of(buffer: Any) -> bytes:
    """The contents of an array, or the pickle of anything else. Empty if there is none."""
    try:
        return buffer.tobytes() if hasattr(buffer, "tobytes") else pickle.dumps(buffer)
    except Exception:
        return b""


def is_stream(cls: type) -> bool:
    return issubclass(cls, Iterator) and not issubclass(cls, io.StringIO | io.BytesIO)


def is_value(value: object) -> bool:
    """Whether it is hashed by what it holds, and so is not meant to change."""
    kind: Any = type(value)
    return kind in ATOMS or kind.__hash__ not in (None, object.__hash__)


def is_numpy_array(cls: type) -> bool:
    return issubclass(cls, getattr(sys.modules.get("numpy"), "ndarray", ()))
