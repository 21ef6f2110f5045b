"""Machine code on disk.

A file is named by a hash of the LLVM text, the version of LLVM and the processor. The text holds all the code
and every constant in it, so a file can never serve other rules than its own.
"""

import contextlib
import hashlib
import os
import sys
import tempfile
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
        path.touch()
    return data[_DIGEST_BYTES:]


def write(name: str, code: bytes) -> None:
    """A cache that cannot be written only costs time."""
    folder = directory()
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=folder, prefix=name, delete=False) as file:
            file.write(_seal(name, code) + code)
        os.replace(file.name, folder / name)
        # The folder is the user's choice, so only files with names like ours are ever removed.
        ours = [*folder.glob("[0-9a-f]" * 64 + ".bin*")] if len(os.listdir(folder)) > _MAX_FILES else []
        for old in sorted(ours, key=os.path.getmtime)[:-_MAX_FILES]:
            old.unlink()
