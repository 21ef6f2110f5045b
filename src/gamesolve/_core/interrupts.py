"""Keeps Ctrl-C, a fork or an exit from cutting into work that must be whole."""

import atexit
import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from typing import Any

compiler_lock = threading.RLock()
"""Held while the compiler is imported or LLVM is at work. A fork or an exit waits for it."""
atexit.register(compiler_lock.acquire)
if hasattr(os, "register_at_fork"):
    _release = compiler_lock.release
    os.register_at_fork(before=compiler_lock.acquire, after_in_parent=_release, after_in_child=_release)


@contextlib.contextmanager
def interrupts_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends, since imports and finalizers would swallow or disguise it."""
    if threading.current_thread() is not threading.main_thread() or not callable(
        signal.getsignal(signal.SIGINT)
    ):
        yield
        return
    caught: list[Any] = []
    handler: Any = signal.signal(signal.SIGINT, lambda *arguments: caught.append(arguments))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if caught:
            handler(*caught[0])
