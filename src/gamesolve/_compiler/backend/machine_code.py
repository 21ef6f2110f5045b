"""Gets machine code for LLVM text: from the disk, in this process, or in another while this one works on."""

import contextlib
import ctypes
import functools
import hashlib
import importlib
import os
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterator
from typing import IO, Any

from gamesolve._compiler.backend import canary, code_cache
from gamesolve._compiler.backend.ir import ENTRY
from gamesolve._core.interrupts import interrupts_deferred
from gamesolve.errors import CompileError

_ROOM_FOR_LLVM = 2**29  # Bytes of address space. LLVM ends the process if it runs out.

_lock = threading.RLock()


def _new_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_lock)


@contextlib.contextmanager
def _using_llvm() -> Iterator[Any]:
    _require_room()
    with _lock, interrupts_deferred():
        try:
            llvm = importlib.import_module("gamesolve._compiler.backend.llvm")
        except (ImportError, OSError) as error:
            raise CompileError(
                f'the compiled engine needs llvmlite: pip install "gamesolve[fast]" ({error})'
            ) from error
        try:
            yield llvm
        except (RuntimeError, OSError, MemoryError) as error:
            raise CompileError(f"LLVM failed ({error!r:.300})") from error


def _require_room() -> None:
    if sys.platform == "linux":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        if limit != resource.RLIM_INFINITY:
            with open("/proc/self/statm") as sizes:
                room = limit - int(sizes.read().split()[0]) * resource.getpagesize()
            if room < _ROOM_FOR_LLVM // (1 + ("gamesolve._compiler.backend.llvm" in sys.modules)):
                raise CompileError(
                    f"the limit on this process's address space leaves only {room >> 20} MB for LLVM"
                )


def require_llvm() -> None:
    with _using_llvm():
        pass


def _name(llvm: Any, text: str) -> str:
    return code_cache.name_for(f"{llvm.settings()}\n{text}")


def _load(llvm: Any, code: bytes) -> Any:
    address, owner = llvm.link(code, ENTRY)
    function: Any = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)(address)
    function.owner = owner
    return function


@functools.cache
def _check_guard(llvm: Any) -> None:
    """Nothing is compiled unless this LLVM gets right the loop that it is known to get wrong unguarded."""
    if not canary.passes(_load(llvm, llvm.object_code(canary.text()))):
        raise CompileError(
            f"llvmlite {llvm.llvmlite.__version__} miscompiles loops; install a version that the extra allows"
        )


class NativeCode:
    """`call(argument, data)` runs the text's entry function and gives its result. It releases the GIL."""

    def __init__(self, text: str, code: bytes | None = None) -> None:
        """`code` is what another process has made of the text."""
        with _using_llvm() as llvm:
            name = _name(llvm, text)
            stored = code_cache.read(name)
            if stored is None:
                _check_guard(llvm)
                stored = code or llvm.object_code(text)
                code_cache.write(name, stored)
            self.call = _load(llvm, stored)


class Compilation:
    """Code generation in a process of its own, which ends with this object or with Python, if not sooner."""

    def __init__(self, text: str) -> None:
        self._text, self._parent = text, os.getpid()
        self._process: subprocess.Popen[bytes] | None = None
        with _using_llvm() as llvm:
            # A frozen program has no Python to start, and so waits.
            if code_cache.read(_name(llvm, text)) is None and sys.executable and not hasattr(sys, "frozen"):
                with tempfile.TemporaryFile() as source:
                    self._output = tempfile.TemporaryFile()  # noqa: SIM115
                    source.write(text.encode())
                    source.seek(0)
                    self._process = subprocess.Popen(
                        [sys.executable, "-P", "-S", llvm.__file__],
                        stdin=source,
                        stdout=self._output,
                        stderr=subprocess.DEVNULL,
                        env={**os.environ, "PYTHONPATH": llvm.HOME},
                    )
                weakref.finalize(self, _stop, self._process, self._output, self._parent)

    def result(self) -> NativeCode | None:
        """`None` while it is not ready."""
        if self._process is None:
            return NativeCode(self._text)
        if os.getpid() == self._parent and self._process.poll() is None:
            return None
        if os.getpid() == self._parent:
            self._output.seek(0)
            digest, code = self._output.read(32), self._output.read()
            if digest == hashlib.sha256(code).digest():
                return NativeCode(self._text, code)
        raise InterruptedError("the process that generates code did not finish")


def _stop(process: "subprocess.Popen[bytes]", output: IO[bytes], parent: int) -> None:
    if os.getpid() == parent:
        process.kill()
        process.wait()
    output.close()
