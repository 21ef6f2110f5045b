"""Runs one slice of a kernel on several threads."""

import threading
from typing import Protocol


class _Callable(Protocol):
    def call(self, address: int) -> int: ...


def call_together(executable: _Callable, addresses: list[int]) -> list[int]:
    """One slice on every thread. None outlives it, even after Ctrl-C, so their memory may then move."""
    statuses, locks, is_over = [0] * len(addresses), [threading.Lock() for _ in addresses], False

    def work(index: int) -> None:
        with locks[index]:
            if not is_over:
                statuses[index] = executable.call(addresses[index])

    threads = [threading.Thread(target=work, args=(index,)) for index in range(1, len(addresses))]
    try:
        for thread in threads:
            thread.start()
        work(0)
        for thread in threads:
            thread.join()
    finally:
        is_over = True  # A thread that Ctrl-C caught while it was starting cannot be joined.
        for lock in locks[1:]:
            lock.acquire()
            lock.release()
    return statuses
