"""Asks the system where the current thread's stack is, so that no compiler or compiled code overruns it."""

import ctypes
import sys
import threading
from typing import Any, cast

_threads = threading.local()


def stack_addresses() -> range:
    """The addresses that this thread's stack may take. It is `range(0)` if the system does not tell."""
    if not hasattr(_threads, "addresses"):
        try:
            _threads.addresses = _ask_system()
        except (AttributeError, OSError):  # The C library lacks the function.
            _threads.addresses = range(0)
    return cast(range, _threads.addresses)


def _ask_system() -> range:
    lowest, size = ctypes.c_size_t(), ctypes.c_size_t()
    if sys.platform == "win32":
        end = ctypes.c_size_t()
        ctypes.WinDLL("kernel32").GetCurrentThreadStackLimits(ctypes.byref(lowest), ctypes.byref(end))
        return range(lowest.value, end.value)
    library: Any = ctypes.CDLL(None)
    thread = ctypes.c_void_p(threading.get_ident())  # It is the thread's `pthread_t`.
    if sys.platform == "darwin":
        library.pthread_get_stackaddr_np.restype = library.pthread_get_stacksize_np.restype = ctypes.c_size_t
        top = library.pthread_get_stackaddr_np(thread)
        return range(top - library.pthread_get_stacksize_np(thread), top)
    attributes = (ctypes.c_uint64 * 32)()  # More room than any `pthread_attr_t` needs.
    if library.pthread_getattr_np(thread, attributes) == 0:
        library.pthread_attr_getstack(attributes, ctypes.byref(lowest), ctypes.byref(size))
        library.pthread_attr_destroy(attributes)
    return range(lowest.value, lowest.value + size.value)
