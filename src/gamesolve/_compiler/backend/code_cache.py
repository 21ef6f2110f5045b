"""Machine code on disk.

A file is named by a hash of the LLVM text, the version of LLVM and the processor. The text holds all the code
and every constant in it, so a file can never serve other rules than its own.
"""

import contextlib
import hashlib
import os
import sys
from pathlib import Path

_MAX_FILES = 500
_DIGEST_BYTES = 32


def name_for(source: str) -> str:
    return f"{hashlib.sha256(source.encode()).hexdigest()}.bin"


def directory() -> Path:
    if chosen := os.environ.get("GAMESOLVE_CACHE_DIR"):
        return Path(chosen)
    usual = {"win32": "~/AppData/Local", "darwin": "~/Library/Caches"}.get(sys.platform, "~/.cache")
    chosen = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    return Path(chosen or os.path.expanduser(usual), "gamesolve")


def _seal(name: str, code: bytes) -> bytes:
    """It covers the file's name too, so neither a damaged file nor a renamed one is believed."""
    return hashlib.sha256(name.encode() + code).digest()


def read(name: str) -> bytes | None:
    path = directory() / name
    try:
        data = path.read_bytes()
    except OSError:
        return None
    if data[:_DIGEST_BYTES] != _seal(name, data[_DIGEST_BYTES:]):
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return data[_DIGEST_BYTES:]


def write(name: str, code: bytes) -> None:
    """A cache that cannot be written only costs time."""
    folder = directory()
    temporary = folder / f"{name}.{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            temporary.touch(0o600, exist_ok=False)
            temporary.write_bytes(_seal(name, code) + code)
            os.replace(temporary, folder / name)
        finally:
            temporary.unlink(missing_ok=True)
        # The folder is the user's choice, so only files with names like ours are ever removed.
        ours = [*folder.glob("[0-9a-f]" * 64 + ".bin*")] if len(os.listdir(folder)) > _MAX_FILES else []
        for old in sorted(ours, key=os.path.getmtime)[:-_MAX_FILES]:
            old.unlink()
