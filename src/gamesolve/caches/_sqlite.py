"""The cache that lives in a file."""

import os
import threading
import weakref
from typing import TYPE_CHECKING, Any, NoReturn, Self

from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve.errors import CacheError, InputError

if TYPE_CHECKING:
    from gamesolve.caches._store import Store

_RECENT_ENTRIES = 2**18


class SqliteCache:
    """Keeps entries in a SQLite file, which any number of games, threads and processes may share.

    Writes are batched. What is left is written by `close`, at the end of a `with` block, or failing
    those when the cache is garbage collected or Python exits.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # Imported here, so that programs with no file do not wait for sqlite3.
        from gamesolve.caches._encoding import KeyEncoder
        from gamesolve.caches._store import Store

        name = os.fspath(path) if isinstance(path, os.PathLike) else path
        if not isinstance(name, str) or not name or "\0" in name:
            raise InputError(f"path is {brief(path)}; expected the name of a file")
        # An absolute path is never one of SQLite's special names, such as ":memory:".
        self._path = os.path.join(os.getcwd(), name) if not os.path.isabs(name) else name
        self._encode = KeyEncoder().encode
        self._recent: dict[Any, tuple[str, Bounds | None]] = {}
        """The text of each key in recent use, and its bounds where it has any."""
        self._lock = threading.RLock()
        self._store = Store(self._path)
        self._closed = False
        self._finalizer = weakref.finalize(self, _close, self._store, self._lock)

    # The next two run at every node of a search, where one more call would show, so they repeat a little.

    def get(self, key: Any, /) -> Bounds | None:
        try:
            text, bounds = self._recent.get(key) or (self._encode(key), None)
        except TypeError as error:
            _refuse_key(key, error)
        if bounds is None:
            with self._lock:
                if self._closed:
                    self._refuse_closed()
                bounds = self._store.get(text)
                if len(self._recent) >= _RECENT_ENTRIES:
                    self._recent = {}
                self._recent[key] = text, bounds
        return bounds

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        try:
            lower, upper = bounds
            valid = (type(lower) is int or lower is None) and (type(upper) is int or upper is None)
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise CacheError(f"cannot store {brief(bounds)}; expected (lower, upper), each an int or None")
        if type(bounds) is not tuple:
            bounds = lower, upper
        try:
            text, _ = self._recent.get(key) or (self._encode(key), None)
        except TypeError as error:
            _refuse_key(key, error)
        with self._lock:
            if self._closed:
                self._refuse_closed()
            if len(self._recent) >= _RECENT_ENTRIES:
                self._recent = {}
            self._recent[key] = text, bounds
            self._store.put(text, bounds)

    def close(self) -> None:
        """Write what is left and close the file. Closing again does nothing."""
        with self._lock:
            self._closed = True
            self._recent = {}
            self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"SqliteCache({self._path!r})"

    def __reduce__(self) -> NoReturn:
        raise CacheError(f"{self!r} cannot be copied or pickled; open the same path in each process")

    def _flush(self) -> None:
        """Write the batch now."""
        with self._lock:
            self._store.flush()

    def _refuse_closed(self) -> NoReturn:
        raise CacheError(f"{self!r} is closed")


def _refuse_key(key: object, error: TypeError) -> NoReturn:
    raise CacheError(f"SqliteCache cannot store the key {brief(key)}: {error}") from None


def _close(store: "Store", lock: "threading.RLock") -> None:
    with lock:
        store.close()
