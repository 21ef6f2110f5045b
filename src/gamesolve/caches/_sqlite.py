"""The cache that lives in a file."""

import contextlib
import os
import sys
import threading
import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar

from gamesolve._core.cache import flush, holds_only_others
from gamesolve._core.checks import file_name, is_iterable
from gamesolve._core.meter import Meter, check_wait, run_under
from gamesolve._core.scores import Bounds, is_bounds
from gamesolve._core.text import brief
from gamesolve.errors import CacheError, LimitError

if TYPE_CHECKING:
    from gamesolve.caches._store import Store

_RECENT_ENTRIES = 2**18
_HURRIED_SECONDS = 0.5  # How long closing waits for a lock when the program has been told to stop.
_POLL_SECONDS = 0.02  # How often a thread that waits for another one looks at its time limit.

_Result = TypeVar("_Result")


class SqliteCache:
    """Keeps entries in a SQLite file, which any number of games, threads and processes may share.

    Writes are batched. What is left is written by `close`, at the end of a `with` block, or failing
    those when the cache is garbage collected or Python exits.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # Imported here, so that programs with no file do not wait for sqlite3.
        from multiprocessing.util import register_after_fork

        from gamesolve.caches._encoding import KeyEncoder
        from gamesolve.caches._store import Store

        name = file_name(path)
        # An absolute path is never one of SQLite's special names, such as ":memory:".
        self._path = os.path.join(os.getcwd(), name) if not os.path.isabs(name) else name
        self._encode = KeyEncoder().encode
        self._recent: dict[Any, tuple[str, Bounds | None]] = {}
        """The text of each key in recent use, and its bounds where it has any."""
        self._lock = threading.RLock()
        self._store = Store(self._path)
        self._closed = False
        weakref.finalize(self, _close_at_last, self._store, self._lock)
        _flush_when_worker_ends(self)
        register_after_fork(self, _flush_when_worker_ends)

    def get(self, key: Any, /) -> Bounds | None:
        try:
            text, bounds = self._recent.get(key) or (self._encode(key), None)
        except TypeError as error:
            _refuse_key(key, error)
        return bounds or self._locked(self._read, key, text, None)

    def __setitem__(self, key: Any, bounds: Bounds, /) -> None:
        if type(bounds) is not tuple and is_iterable(bounds):
            bounds = tuple(bounds)  # type: ignore[assignment]
        if not is_bounds(bounds):
            raise CacheError(f"cannot store {brief(bounds)}; expected (lower, upper), each an int or None")
        try:
            text, _ = self._recent.get(key) or (self._encode(key), None)
        except TypeError as error:
            _refuse_key(key, error)
        self._locked(self._write, key, text, bounds)

    def close(self) -> None:
        """Write what is left and close the file. Closing again does nothing."""
        with self._lock:
            self._closed = True
            self._recent = {}
            _close(self._store, hurry=isinstance(sys.exception(), KeyboardInterrupt | LimitError))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"SqliteCache({self._path!r})"

    def __reduce__(self) -> NoReturn:
        raise CacheError(f"{self!r} cannot be copied or pickled; open the same path in each process")

    def _locked(
        self, action: Callable[[Any, str, Any], _Result], key: Any, text: str, bounds: Any
    ) -> _Result:
        """Run `action` under the lock, whose holder may itself be waiting for the file."""
        lock = self._lock
        try:
            while not lock.acquire(True, _POLL_SECONDS):
                check_wait()
            if self._closed:
                raise CacheError(f"{self!r} is closed")
            if len(self._recent) >= _RECENT_ENTRIES:
                self._recent = {}
            return action(key, text, bounds)
        finally:
            try:  # noqa: SIM105 - This runs at every node, where a context manager would show.
                lock.release()
            except RuntimeError:  # The wait was cut short.
                pass

    def _read(self, key: Any, text: str, _: None) -> Bounds | None:
        bounds = self._store.get(text)
        self._recent[key] = text, bounds
        return bounds

    def _write(self, key: Any, text: str, bounds: Bounds) -> None:
        self._recent[key] = text, bounds
        self._store.put(text, bounds)


@flush.register
def _flush_cache(cache: SqliteCache) -> None:
    with cache._lock:
        cache._store.flush()


@holds_only_others.register
def _holds_only_others(cache: SqliteCache, rules_id: object) -> bool:
    store, prefix = cache._store, f"({cache._encode(rules_id)},"
    return cache._locked(lambda *_: store.has_prefix("") and not store.has_prefix(prefix), None, "", None)


def _refuse_key(key: object, error: TypeError) -> NoReturn:
    raise CacheError(f"SqliteCache cannot store the key {brief(key)}: {error}") from None


def _flush_if_idle(store: "Store", lock: "threading.RLock") -> None:
    if lock.acquire(blocking=False):  # A thread that held it at the fork will never let go of it here.
        try:
            store.flush()
        finally:
            lock.release()


def _flush_when_worker_ends(cache: SqliteCache) -> None:
    """Have a pool's worker write its batch, since it runs only `multiprocessing`'s finalizers at exit."""
    from multiprocessing import parent_process, util

    if parent_process() is not None:
        util.Finalize(cache, _flush_if_idle, (cache._store, cache._lock), exitpriority=0)


def _close(store: "Store", *, hurry: bool) -> None:
    """Close a store. In a hurry, a batch that a lock keeps out of the file waits for the next attempt."""
    with contextlib.suppress(LimitError):
        run_under(Meter(_HURRIED_SECONDS if hurry else None), store.close)


def _close_at_last(store: "Store", lock: "threading.RLock") -> None:
    is_interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    with lock:
        try:
            _close(store, hurry=is_interrupted or store.wait_was_cut_short)
        finally:
            store.abandon()
