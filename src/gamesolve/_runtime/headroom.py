"""How much more memory this process may take before the system kills it. It needs no compiler."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

from gamesolve._core.table_limits import out_of_memory

_SYSTEM = Path("/")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SPARE_BYTES = 2**26  # For what is taken between two looks, here and by other processes.
# The folder, the limit, the use, and how the lines of memory.stat begin.
_CGROUP_1 = "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"
_CGROUP_2 = "sys/fs/cgroup", "memory.max", "memory.current", ""


def has_room(size: float) -> bool:
    """Whether this many more bytes can be filled. Asking takes a while, so a few always can."""
    return size < _SPARE_BYTES / 4 or size + _SPARE_BYTES <= min(_headrooms(), default=math.inf)


def require_memory(size: int) -> None:
    """Raise a table's `LimitError` unless this many more bytes can be filled."""
    if size + _SPARE_BYTES > min(_headrooms(), default=math.inf):
        raise out_of_memory()


def release_freed_memory() -> None:
    """Have glibc give back what has been freed, of which it keeps hundreds of megabytes for each thread."""
    _call_glibc("malloc_trim", 0)


def reuse_freed_memory() -> None:
    """Let glibc keep freed arrays for the next ones, as it comes to do by default.

    Dask turns that off in its workers, where each new array then costs a fault for every page.
    """
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 2**25)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 2**26)


def _call_glibc(name: str, *arguments: int) -> None:
    import ctypes

    with contextlib.suppress(AttributeError, OSError, TypeError):  # Other systems have no such function.
        getattr(ctypes.CDLL(None), name)(*arguments)


def _headrooms() -> Iterator[int]:
    """The bytes left under each limit on Linux, which overcommits. Other systems refuse or swap."""
    with contextlib.suppress(OSError, ValueError):
        yield 1024 * _total(_SYSTEM / "proc/meminfo", "MemAvailable:")
        for line in (_SYSTEM / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                yield from _in_groups(Path(path.lstrip("/")), *(_CGROUP_1 if controllers else _CGROUP_2))


def _in_groups(group: Path, top: str, limit: str, used: str, prefix: str) -> Iterator[int]:
    for each in (group, *group.parents):
        folder = _SYSTEM / top / each
        with contextlib.suppress(OSError, ValueError):  # No such group here, or no limit on it.
            room = int((folder / limit).read_text()) - int((folder / used).read_text())
            cached = f"{prefix}active_file", f"{prefix}inactive_file"  # The system would give those up.
            yield room + _total(folder / "memory.stat", *cached)


def _total(path: Path, *names: str) -> int:
    words = path.read_text().split()
    return sum(int(words[words.index(name) + 1]) for name in names)
