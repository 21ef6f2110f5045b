"""Asks the system where the current thread's stack ends, so that compiled recursion can stop before that."""

import ctypes
import sys
import threading
from typing import Any

_threads = threading.local()


def lowest_stack_address() -> int:
    """The lowest address that this thread's stack may reach, or 0 if the system does not tell."""
    if not hasattr(_threads, "lowest"):
        try:
            _threads.lowest = _ask_system()
        except (AttributeError, OSError):  # The C library lacks the function.
            _threads.lowest = 0
    return int(_threads.lowest)


def _ask_system() -> int:
    lowest, size = ctypes.c_size_t(), ctypes.c_size_t()
    if sys.platform == "win32":
        ctypes.WinDLL("kernel32").GetCurrentThreadStackLimits(ctypes.byref(lowest), ctypes.byref(size))
        return lowest.value
    library: Any = ctypes.CDLL(None)
    thread = ctypes.c_void_p(threading.get_ident())  # It is the thread's `pthread_t`.
    if sys.platform == "darwin":
        library.pthread_get_stackaddr_np.restype = library.pthread_get_stacksize_np.restype = ctypes.c_size_t
        return int(library.pthread_get_stackaddr_np(thread) - library.pthread_get_stacksize_np(thread))
    attributes = (ctypes.c_uint64 * 32)()  # More room than any `pthread_attr_t` needs.
    if library.pthread_getattr_np(thread, attributes) == 0:
        library.pthread_attr_getstack(attributes, ctypes.byref(lowest), ctypes.byref(size))
        library.pthread_attr_destroy(attributes)
    return lowest.value
