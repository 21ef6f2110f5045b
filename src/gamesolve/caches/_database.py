"""The SQLite file under a `SqliteCache`: rows of text, each with a checksum. See docs/file-formats.md."""

import os
import sqlite3
from collections.abc import Callable, Mapping
from time import monotonic, sleep
from typing import Any
from zlib import crc32

from gamesolve._core.meter import check_wait
from gamesolve._core.scores import Bounds
from gamesolve.caches._encoding import decode_bounds, encode_bounds
from gamesolve.errors import CacheError

PAST_EVERY_KEY = "\x7f"

_APPLICATION_ID = int.from_bytes(b"GSLV")
_FORMAT_VERSION = 1
_SCHEMA = (
    "CREATE TABLE entries (key TEXT PRIMARY KEY, bounds TEXT NOT NULL, checksum INTEGER NOT NULL) "
    "WITHOUT ROWID"
)

_LOCK_SECONDS = 60.0
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0005, 0.02
_PAGE_CACHE_KB = 32_768
_STRUCTURE_CHECK_BYTES = 2**27  # Checking a larger file would make it slow to open.
_ROWS_PER_STATEMENT = 333  # Old versions of SQLite allow a statement 999 parameters.

# These blame the file's surroundings. Any other error blames its contents.
_OUTSIDE_ERRORS = ("BUSY", "CANTOPEN", "FULL", "IOERR", "LOCKED", "NOLFS", "NOMEM", "PERM", "READONLY")


class CacheFile:
    """An open file. Each method is one transaction, so no lock is held between calls.

    It keeps SQLite's rollback journal. A write-ahead log would need shared memory, which a full disk,
    a read-only directory or a network file system cannot give.
    """

    def __init__(self, path: str) -> None:
        self._path = path
        self._damage: str | None = None
        self.wait_was_cut_short = False
        """Whether Ctrl-C or a time limit ended the last wait for a lock."""
        try:
            # SQLite's own waiting would be deaf to both.
            self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise CacheError(f"cannot open the cache file {path}: {error}") from error
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    @property
    def is_damaged(self) -> bool:
        return self._damage is not None

    def close(self) -> None:
        self._connection.close()

    def size(self) -> int:
        """The file's length in bytes."""
        return self._pragma("page_count") * self._pragma("page_size")

    def revision(self) -> int:
        """A number that changes whenever someone else writes to the file."""
        return self._pragma("data_version")

    def read(self, key: str) -> Bounds | None:
        for _, bounds, checksum in self._run("SELECT * FROM entries WHERE key = ?", key):
            self._verify(key, bounds, checksum)
            return decode_bounds(bounds)
        return None

    def keys_after(self, key: str, count: int) -> list[str]:
        """The next keys in order, having verified their rows."""
        rows = self._run("SELECT * FROM entries WHERE key > ? ORDER BY key LIMIT ?", key, count)
        for row in rows:
            self._verify(*row)
        return [row[0] for row in rows]

    def gap_around(self, key: str) -> tuple[str, str]:
        """The keys just before and just after one that is absent."""
        before = self._run("SELECT * FROM entries WHERE key < ? ORDER BY key DESC LIMIT 1", key)
        for row in before:
            self._verify(*row)
        return before[0][0] if before else "", (*self.keys_after(key, 1), PAST_EVERY_KEY)[0]

    def write(self, entries: Mapping[str, Bounds]) -> None:
        texts = {bounds: encode_bounds(bounds) for bounds in set(entries.values())}
        values: list[object] = []
        for key in sorted(entries):  # In order, neighbours share the pages that they touch.
            bounds = texts[entries[key]]
            values += key, bounds, crc32(f"{key} {bounds}".encode())

        def replace() -> None:
            for start in range(0, len(values), 3 * _ROWS_PER_STATEMENT):
                part = values[start : start + 3 * _ROWS_PER_STATEMENT]
                self._run("REPLACE INTO entries VALUES " + ",".join(["(?,?,?)"] * (len(part) // 3)), *part)

        self._transact(replace)

    def _prepare(self) -> None:
        self._run(f"PRAGMA cache_size = {-_PAGE_CACHE_KB}")
        self._run("PRAGMA cell_size_check = ON")
        if self._pragma("page_count") == 0:
            self._transact(self._create)
        self._check_format()
        if self.size() <= _STRUCTURE_CHECK_BYTES and self._run("PRAGMA quick_check(1)") != [("ok",)]:
            raise self._damaged("its pages do not fit together")

    def _create(self) -> None:
        # Another process may have come first, and SQLite takes a file of one byte for empty.
        if os.path.getsize(self._path) == 0:
            self._run(f"PRAGMA application_id = {_APPLICATION_ID}")
            self._run(f"PRAGMA user_version = {_FORMAT_VERSION}")
            self._run(_SCHEMA)
        self._check_format()

    def _check_format(self) -> None:
        if self._pragma("application_id") != _APPLICATION_ID:
            raise CacheError(f"{self._path} is not a gamesolve cache file; it was left as it was")
        version = self._pragma("user_version")
        if version > _FORMAT_VERSION:
            raise CacheError(
                f"{self._path} has format version {version}, from a newer gamesolve; this one reads up to "
                f"version {_FORMAT_VERSION}, and left the file as it was"
            )
        tables = self._run("SELECT sql FROM sqlite_master WHERE tbl_name = 'entries'")
        if version != _FORMAT_VERSION or tables != [(_SCHEMA,)]:
            raise self._damaged("its version or its table is not one that gamesolve writes")

    def _verify(self, key: str, bounds: str, checksum: int) -> None:
        if checksum != crc32(f"{key} {bounds}".encode()):
            raise self._damaged("an entry does not match its checksum")

    def _damaged(self, reason: str) -> CacheError:
        self._damage = (
            f"{self._path} is damaged or is not a gamesolve cache file ({reason}); it was left as it was"
        )
        return CacheError(self._damage)

    def _transact(self, action: Callable[[], None]) -> None:
        """Run `action` in a transaction. Ctrl-C could keep a context manager from ending one."""
        try:
            self._run("BEGIN IMMEDIATE")
            action()
            self._run("COMMIT")
        finally:
            try:  # noqa: SIM105
                self._connection.rollback()
            except sqlite3.Error:  # The journal undoes it at the next access instead.
                pass

    def _pragma(self, name: str) -> int:
        return int(self._run(f"PRAGMA {name}")[0][0])

    def _run(self, statement: str, *parameters: object) -> list[Any]:
        if self._damage is not None:
            raise CacheError(self._damage)
        try:
            return self._execute(statement, parameters)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if _name_of(error).startswith(_OUTSIDE_ERRORS):
                raise CacheError(f"cannot use the cache file {self._path}: {error}") from error
            raise self._damaged(str(error)) from error

    def _execute(self, statement: str, parameters: tuple[object, ...]) -> list[Any]:
        """Try a statement again and again while the file is locked."""
        pause, give_up_at = _SHORTEST_PAUSE, None
        while True:
            self.wait_was_cut_short = False
            try:
                return self._connection.execute(statement, parameters).fetchall()
            except sqlite3.OperationalError as error:
                give_up_at = give_up_at or monotonic() + _LOCK_SECONDS
                if not _name_of(error).startswith("BUSY") or monotonic() >= give_up_at:
                    raise
            self.wait_was_cut_short = True
            check_wait()
            sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def _name_of(error: Exception) -> str:
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
