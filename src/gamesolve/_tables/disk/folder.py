"""The folder of a build: its lock, its manifest, and the life of its work files."""

import contextlib
import json
import os
import re
import sqlite3
import zlib
from time import perf_counter
from typing import Any

import attrs

from gamesolve._core.saving import replace_file
from gamesolve._tables.disk import runs
from gamesolve._tables.disk.manifest import Manifest
from gamesolve._tables.files.file import TABLE_IN_FOLDER
from gamesolve.errors import CacheError

_FORMAT = 2  # Of the manifest and the work files. Any change to either needs a new number.
_MANIFEST, _LOCK = "gamesolve.manifest", "gamesolve.lock"
_work_files_in = re.compile(runs.NAME_PATTERN).findall
_is_scratch = re.compile(rf"{runs.NAME_PATTERN}|gamesolve-[0-9a-f]{{16}}\.partial").fullmatch
_is_the_systems = re.compile(r"\.DS_Store|\._.*|\.nfs.*|Thumbs\.db|desktop\.ini|lost\+found").fullmatch

_COMMIT_SECONDS = 2.0


class Folder:
    """A folder that this build alone may use, until `close`."""

    def __init__(self, path: str) -> None:
        self.path, self.table = os.path.abspath(path), os.path.join(path, TABLE_IN_FOLDER)
        self._name = path
        self._written: set[str] = set()
        """The work files that tasks have reported and that are not yet deleted."""
        self._synced: set[str] = set()
        self._due = perf_counter() + _COMMIT_SECONDS
        os.makedirs(path, exist_ok=True)
        self._refuse_foreign_files()
        # SQLite's lock works on every system and between threads, and ends with the process that holds it.
        self._lock = sqlite3.connect(self._path_of(_LOCK), timeout=0, isolation_level=None)
        try:
            self._lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            self._lock.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise CacheError(f"another build is using the folder {path}") from None
            raise CacheError(f"cannot lock {self._path_of(_LOCK)}: {error}") from error

    def close(self) -> None:
        self._lock.close()
        runs.forget_directories()

    def manifest(self) -> Manifest | None:
        """The manifest of an unfinished build, if the folder has one."""
        try:
            with open(self._path_of(_MANIFEST), "rb") as stream:
                first, _, text = stream.read().partition(b"\n")
        except FileNotFoundError:
            if any(map(_work_files_in, os.listdir(self.path))):
                raise self.damaged(_MANIFEST) from None
            return None
        if not first.endswith(b" %08x" % zlib.crc32(text)):
            raise self.damaged(_MANIFEST)
        if not first.startswith(b"%d " % _FORMAT):
            raise CacheError(
                f"the build in {self._name} was begun by another release of gamesolve; finish it with that "
                "one, or delete the folder"
            )
        self._written = set(_work_files_in(text.decode()))
        self._synced = set(self._written)
        return Manifest(**json.loads(text))

    def note(self, result: Any) -> None:
        """Take charge of the work files that a task's result names."""
        self._written.update(_work_files_in(repr(result)))

    def commit_if_due(self, manifest: Manifest) -> None:
        if perf_counter() >= self._due:
            self.commit(manifest)

    def commit(self, manifest: Manifest) -> None:
        """Flush the new files and then the manifest, and delete the files that it does not name."""
        started = perf_counter()
        text = json.dumps(attrs.asdict(manifest, recurse=False))
        needed, data = set(_work_files_in(text)), text.encode()
        cost = perf_counter() - started
        for name in needed - self._synced:
            with contextlib.suppress(FileNotFoundError), open(self._path_of(name), "rb+") as stream:
                os.fsync(stream.fileno())
        data = b"%d %08x\n%b" % (_FORMAT, zlib.crc32(data), data)
        replace_file(self._path_of(_MANIFEST), lambda stream: stream.write(data))
        self._delete(*self._written - needed)
        self._written, self._synced = needed, set(needed)
        self._due = perf_counter() + max(_COMMIT_SECONDS, 50 * cost)

    def sweep(self) -> None:
        """Delete what killed, repeated or failed tasks have left. No task may be running."""
        self._delete(*set(filter(_is_scratch, os.listdir(self.path))) - self._written)

    def clear(self) -> None:
        """Delete all but the finished table."""
        self._written.clear()
        self.sweep()
        self._delete(_MANIFEST)
        self._lock.close()
        self._delete(_LOCK)

    def damaged(self, name: str) -> CacheError:
        return CacheError(
            f"{os.path.join(self._name, name)} is damaged or missing; put back a copy of it, or delete the "
            "folder to start again"
        )

    def _refuse_foreign_files(self) -> None:
        names = os.listdir(self.path)
        for name in sorted(names) if TABLE_IN_FOLDER not in names else ():
            if name not in (_MANIFEST, _LOCK) and not _is_scratch(name) and not _is_the_systems(name):
                raise CacheError(
                    f"the folder {self._name} holds {name}, which is no part of a build; use an empty or a "
                    "new folder"
                )

    def _delete(self, *names: str) -> None:
        for name in names:
            with contextlib.suppress(FileNotFoundError, PermissionError):  # Windows keeps an open file.
                os.unlink(self._path_of(name))

    def _path_of(self, name: str) -> str:
        return os.path.join(self.path, name)


def is_finished(path: str) -> bool:
    """Whether a folder has a table and no remains of its build, and so can be used without writing to it."""
    names = os.listdir(path) if os.path.isdir(path) else []
    return TABLE_IN_FOLDER in names and _MANIFEST not in names and not any(map(_is_scratch, names))
