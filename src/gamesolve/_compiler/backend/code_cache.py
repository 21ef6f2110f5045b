"""Caches object code on disk, and evicts the files that were least recently used.

A file is named by a hash of the LLVM text, LLVM's version and settings, and the processor. The text holds all
the code and every constant in it, so a file can never serve other rules than its own.
"""

import contextlib
import hashlib
import os
import sys
from pathlib import Path

_MAX_FILES = 500
_DIGEST_BYTES = 32


def name_for(source: str) -> str:
    """Return the name of the file for `source`, which must hold everything that the code depends on."""
    return f"{hashlib.sha256(source.encode()).hexdigest()}.bin"


def directory() -> Path:
    """Return the cache's folder, which may not exist yet."""
    if chosen := os.environ.get("GAMESOLVE_CACHE_DIR"):
        return Path(chosen)
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or os.path.expanduser(usual), "gamesolve")


def _checksum(name: str, code: bytes) -> bytes:
    """Hash the code with its file's name, so that both a damaged file and a renamed one are detected."""
    return hashlib.sha256(name.encode() + code).digest()


def read(name: str) -> bytes | None:
    """Return the code stored under `name` and mark it as used, or `None` if it is missing or damaged."""
    path = directory() / name
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if data[:_DIGEST_BYTES] != _checksum(name, data[_DIGEST_BYTES:]):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return data[_DIGEST_BYTES:]


def write(name: str, code: bytes) -> None:
    """Store code atomically. A failure is ignored, since a cache that cannot be written only costs time."""
    folder = directory()
    temporary = folder / f"{name}.{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            temporary.touch(0o600, exist_ok=False)
            temporary.write_bytes(_checksum(name, code) + code)
            os.replace(temporary, folder / name)
        finally:
            temporary.unlink(missing_ok=True)
        # The folder is the user's choice, so only files with names like ours are ever removed.
        ours = [*folder.glob("[0-9a-f]" * 64 + ".bin*")] if len(os.listdir(folder)) > _MAX_FILES else []
        for old in sorted(ours, key=os.path.getmtime)[:-_MAX_FILES]:
            old.unlink()
