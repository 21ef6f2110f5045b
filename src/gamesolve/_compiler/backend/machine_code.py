"""Turns LLVM text into a callable function, by way of the disk cache, this process or a child process."""

import contextlib
import ctypes
import functools
import hashlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import weakref
from collections.abc import Iterator
from typing import IO, Any

from gamesolve._compiler.backend import canary, code_cache
from gamesolve._compiler.backend.ir import ENTRY
from gamesolve._core.interrupts import compiler_lock, interrupts_deferred
from gamesolve.errors import CompileError

_LLVMLITE_VERSIONS = [f"0.{minor}" for minor in range(44, 51)]  # As in the extra `fast`.
_LLVM_ADDRESS_SPACE = 2**29  # In bytes. Half of it goes on loading LLVM.
_SECONDS_TO_START = 5.0
_KILLED_BY_CTRL_C = (-signal.SIGINT, 0xC000013A)  # The exit status on POSIX, and on Windows.

_libraries: list[tuple[weakref.ref[Any], object]] = []
"""Each loaded function, and the library that holds its code. `_load` unloads those that are no longer used.

A library's finalizer takes llvmlite's lock. Run at any other time, it could wait for another thread to
finish compiling, or be cut short by Ctrl-C with the lock held.
"""


@contextlib.contextmanager
def _using_llvm() -> Iterator[Any]:
    """Give one thread the module `llvm.py`, with Ctrl-C deferred and LLVM's errors as `CompileError`."""
    with compiler_lock, interrupts_deferred():
        _require_address_space()
        llvm = _import_llvm()
        try:
            yield llvm
        except (RuntimeError, OSError, MemoryError) as error:
            raise CompileError(f"LLVM failed ({error!r:.300})") from error


def _import_llvm() -> Any:
    """Import `llvm.py`. llvmlite's version is checked first, since another may fail in any way."""
    try:
        import llvmlite

        version = getattr(llvmlite, "__version__", "of an unknown version")
        if ".".join(version.split(".")[:2]) not in _LLVMLITE_VERSIONS:
            raise CompileError(
                f"llvmlite {version} is installed, but the compiled engine supports only "
                f'{_LLVMLITE_VERSIONS[0]} to {_LLVMLITE_VERSIONS[-1]}: pip install -U "gamesolve[fast]"'
            )
        from gamesolve._compiler.backend import llvm
    except (ImportError, OSError) as error:
        raise CompileError(
            f'the compiled engine needs llvmlite: pip install "gamesolve[fast]" ({error})'
        ) from error
    return llvm


def _require_address_space() -> None:
    """Raise `CompileError` if `ulimit -v` leaves too little for LLVM, which aborts when it runs out."""
    if sys.platform == "linux":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        if limit != resource.RLIM_INFINITY:
            with open("/proc/self/statm") as sizes:
                room = limit - int(sizes.read().split()[0]) * resource.getpagesize()
            if room < _LLVM_ADDRESS_SPACE // (1 + ("gamesolve._compiler.backend.llvm" in sys.modules)):
                raise CompileError(
                    f"the limit on this process's address space leaves only {room >> 20} MB for LLVM"
                )


def require_llvm() -> None:
    """Raise `CompileError` unless LLVM can be used in this process."""
    with _using_llvm():
        pass


def _cache_key(llvm: Any, text: str) -> str:
    return code_cache.name_for(f"{llvm.settings()}\n{text}")


def _load(llvm: Any, code: bytes) -> Any:
    """Link object code, and return its entry function. The code stays loaded while that function lives."""
    _libraries[:] = [(function, library) for function, library in _libraries if function() is not None]
    address, library = llvm.link(code, ENTRY)
    function: Any = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)(address)
    _libraries.append((weakref.ref(function), library))
    return function


@functools.cache
def _check_loop_workaround(llvm: Any) -> None:
    """Raise `CompileError` if LLVM miscompiles the loop in `canary.py` in spite of the workaround."""
    if not canary.passes(_load(llvm, llvm.object_code(canary.text()))):
        raise CompileError(
            f"this build of llvmlite {llvm.llvmlite.__version__} miscompiles loops; install another version"
        )


class NativeCode:
    """Loaded machine code. `call(argument, data)` runs its entry function, with the GIL released."""

    def __init__(self, text: str, code: bytes | None = None) -> None:
        """Load the text's object code from the cache, or else from `code`, or else generate it."""
        with _using_llvm() as llvm:
            name = _cache_key(llvm, text)
            stored = code_cache.read(name)
            if stored is None:
                _check_loop_workaround(llvm)
                stored = code or llvm.object_code(text)
                code_cache.write(name, stored)
            self.call = _load(llvm, stored)


class Compilation:
    """A future for machine code. A child process generates it, and ends with this object or with Python.

    Where no child can run, or once one has failed, the code is generated in this process instead.
    """

    _child_has_failed = False

    def __init__(self, text: str) -> None:
        self._text, self._parent = text, os.getpid()
        self._process: subprocess.Popen[bytes] | None = None
        with _using_llvm() as llvm:
            is_cached = code_cache.read(_cache_key(llvm, text)) is not None
            if not is_cached and not Compilation._child_has_failed and _can_run_script(llvm.__file__):
                try:
                    self._start_child(llvm)
                except OSError:
                    Compilation._child_has_failed = True

    def result(self) -> NativeCode | None:
        """Return the code, or `None` while the child is at work. Without a child, block to generate it.

        Raise `InterruptedError` if Ctrl-C or Python's exit has killed the child, or after a fork.
        """
        code = None
        with interrupts_deferred():  # Ctrl-C inside `Popen.poll` can leave its lock held.
            if (process := self._process) is not None:
                if os.getpid() == self._parent and process.poll() is None and not self._is_hung():
                    return None
                self._process = None
                code = self._finish_child(process)
                Compilation._child_has_failed |= code is None
        return NativeCode(self._text, code)

    def _start_child(self, llvm: Any) -> None:
        with tempfile.TemporaryFile() as source, contextlib.ExitStack() as on_failure:
            self._output = on_failure.enter_context(tempfile.TemporaryFile())
            source.write(self._text.encode())
            source.seek(0)
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-S", llvm.__file__, str(llvm.LEVEL)],
                stdin=source,
                stdout=self._output,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": llvm.LLVMLITE_PATH},
            )
            on_failure.pop_all()
        self._stop_child = weakref.finalize(self, _stop, self._process, self._output, self._parent)
        self._settings, self._started = llvm.settings().encode(), time.monotonic()

    def _is_hung(self) -> bool:
        """Tell whether the child is overdue with its settings, which it writes as soon as it starts."""
        return (
            time.monotonic() > self._started + _SECONDS_TO_START
            and not os.fstat(self._output.fileno()).st_size
        )

    def _finish_child(self, process: "subprocess.Popen[bytes]") -> bytes | None:
        """End the child. Return its object code if that is whole and was made with the same settings."""
        try:
            is_exiting = not self._stop_child.alive
            if is_exiting or os.getpid() != self._parent or process.returncode in _KILLED_BY_CTRL_C:
                raise InterruptedError("the process that generates code did not finish")
            self._output.seek(0)
            settings, digest, code = map(self._output.read, (len(self._settings), 32, -1))
            return code if (settings, digest) == (self._settings, hashlib.sha256(code).digest()) else None
        finally:
            self._stop_child()


def _can_run_script(path: str) -> bool:
    """Tell whether there is a Python to start, and a file for it to run.

    A zipapp has no such file. In a frozen or embedding program, `sys.executable` may be that program.
    """
    is_python = re.fullmatch(r"python[\d.]*[dtw]*(\.exe)?", os.path.basename(sys.executable or ""), re.I)
    return bool(is_python) and not hasattr(sys, "frozen") and os.path.isfile(path)


def _stop(process: "subprocess.Popen[bytes]", output: IO[bytes], parent: int) -> None:
    """Kill and reap a child process, and close the file of its output."""
    with interrupts_deferred(), output:
        if os.getpid() == parent:
            process.kill()
            process.wait()
        else:
            process.returncode = 0  # It is not this fork's to reap, or to warn about.
