"""Turns LLVM text into machine code with Numba's code generator, and keeps that code on disk.

A file is named by a hash of the text itself, the versions and the processor. The text holds all the code
and every constant that the search uses, so a file can never serve other rules than its own.
"""

import contextlib
import ctypes
import hashlib
import os
import tempfile
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding
import numba
from numba.core.codegen import JITCPUCodegen
from numba.core.compiler_lock import global_compiler_lock
from numba.misc.appdirs import user_cache_dir

from gamesolve.engines.compiled.translator.program import ENTRY

_MAX_FILES = 500
_DIGEST_BYTES = 32
# In LLVM 22 the pass that this turns off miscompiles loops in which one variable takes another's old value.
_SAFE_LOOPS = "-disable-early-taildup"


class NativeCode:
    """`call(address)` runs the search and gives its status. It releases the GIL meanwhile."""

    def __init__(self, text: str) -> None:
        with global_compiler_lock:
            codegen = JITCPUCodegen("gamesolve")
            target = numba.__version__, llvmlite.__version__, codegen.magic_tuple(), _SAFE_LOOPS
            name = hashlib.sha256(f"{target}\n{text}".encode()).hexdigest()
            path = _directory() / f"{name}.bin"
            stored = _read(path)
            if stored is None:
                self._library = _compile(codegen, text)
                _write(path, *self._library.serialize_using_object_code()[2])
            else:
                self._library = codegen.unserialize_library((ENTRY, "object", stored))
            address = self._library.get_pointer_to_function(ENTRY)
        self.call = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64)(address)


def _compile(codegen: Any, text: str) -> Any:
    module = llvmlite.binding.parse_assembly(text)
    module.triple = llvmlite.binding.get_process_triple()
    module.verify()
    library = codegen.create_library(ENTRY)
    library.enable_object_caching()
    library.add_llvm_module(module)
    llvmlite.binding.set_option("gamesolve", f"{_SAFE_LOOPS}=true")
    try:
        library.finalize()
    finally:  # The option belongs to the whole process, which may use Numba for other work.
        llvmlite.binding.set_option("gamesolve", f"{_SAFE_LOOPS}=false")
    return library


def _directory() -> Path:
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "gamesolve") if chosen else Path(user_cache_dir("gamesolve", appauthor=False))


def _seal(path: Path, body: bytes) -> bytes:
    """It covers the file's name too, so neither a damaged file nor a renamed one is believed."""
    return hashlib.sha256(path.name.encode() + body).digest()


def _read(path: Path) -> tuple[bytes, bytes] | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    seal, body = data[:_DIGEST_BYTES], data[_DIGEST_BYTES:]
    if seal != _seal(path, body):
        return None
    with contextlib.suppress(OSError):
        path.touch()
    split = 8 + int.from_bytes(body[:8])
    return body[8:split], body[split:]


def _write(path: Path, machine_code: bytes, bitcode: bytes) -> None:
    """A cache that cannot be written only costs time."""
    body = len(machine_code).to_bytes(8) + machine_code + bitcode
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".bin", delete=False) as file:
            file.write(_seal(path, body) + body)
        os.replace(file.name, path)
        for old in sorted(path.parent.glob("*.bin"), key=os.path.getmtime)[:-_MAX_FILES]:
            old.unlink()
