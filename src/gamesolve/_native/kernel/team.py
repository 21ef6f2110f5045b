"""How threads keep out of each other's way.

Every thread searches from the root, over one table. Now and then each marks the positions on its path,
so that the others put those moves off, and looks whether one of them has been settled meanwhile. Marks
only change the order of moves, so a stale or clashing one costs time and nothing else.
"""

from gamesolve._native.kernel import layout as at
from gamesolve._native.kernel.intrinsics import load, load_shared, store, store_shared
from gamesolve._native.kernel.table import Table, bucket_of, look_up

POLL_MASK = 127
WORTH_SHARING = 8
_LEVELS = 64  # How far up its path a thread looks.


def _mark_of(node: int) -> tuple[int, int]:
    """The place of a node's mark in the team's row, and the mark."""
    word = load(node, at.HASH) + load(node, at.THRESHOLD)
    return at.MARKS + (word + (word >> 32) & at.MARK_WORDS - 1), word


def is_marked(team: int, node: int) -> bool:
    place, word = _mark_of(node)
    return bool(load_shared(team, place) == word)


def mark(team: int, frame: int) -> None:
    store(frame, at.MARKED, 1)
    place, word = _mark_of(load(frame, at.OWNER))
    store_shared(team, place, word)


def unmark(team: int, frame: int) -> None:
    if load(frame, at.MARKED) and team:
        store_shared(team, _mark_of(load(frame, at.OWNER))[0], 0)


def poll(team: int, frame: int, key_offset: int, table: Table, wide: bool) -> int:
    """Mark the path, and give the number of frames to leave because another thread has settled one."""
    levels = 0
    for level in range(1, _LEVELS):
        if not load(frame, at.PARENT):
            break
        node = load(frame, at.OWNER)
        if not load(frame, at.MARKED):
            mark(team, frame)
        lower, upper = look_up(bucket_of(table, load(node, at.HASH), wide), node + key_offset, wide)
        if not lower < load(node, at.THRESHOLD) <= upper:
            levels = level
        frame = load(frame, at.PARENT)
    return levels
