"""ABDADA: how threads keep out of each other's way.

Every thread searches from the root, over one table. Now and then each marks the positions on its path,
so that the others put those moves off, and looks whether one of them has been settled meanwhile. Marks
only change the order of moves, so a stale or clashing one costs time and nothing else.
"""

from gamesolve._runtime.kernel.intrinsics import load_shared, store_shared
from gamesolve._search.kernel.stack import MARK_WORDS, MARKS, Frame, Node
from gamesolve._search.kernel.table import UNSETTLED, Table, settle

POLL_MASK = 127  # A thread looks up its path once in 128 nodes.
WORTH_SHARING = 8  # A position is marked once its parent has taken more nodes than this.
_LEVELS = 64  # How far up its path a thread looks.


def _mark_of(node: Node) -> tuple[int, int]:
    """The place of a node's mark in the team's array, and the mark."""
    word = node.hash + node.threshold
    return MARKS + (word + (word >> 32) & MARK_WORDS - 1), word


def is_marked(team: int, node: Node) -> bool:
    place, word = _mark_of(node)
    return bool(load_shared(team, place) == word)


def mark(team: int, frame: Frame) -> None:
    frame.marked = 1
    place, word = _mark_of(frame.owner)
    store_shared(team, place, word)


def unmark(team: int, frame: Frame) -> None:
    if frame.marked and team:
        store_shared(team, _mark_of(frame.owner)[0], 0)


def poll(team: int, frame: Frame, key_offset: int, table: Table, is_exact: int) -> int:
    """Mark the path, and give the number of frames to leave because another thread has settled one."""
    levels = 0
    for level in range(1, _LEVELS):
        if not frame.parent.address:
            break
        node = frame.owner
        if not frame.marked:
            mark(team, frame)
        lower, upper = table.look_up(node.hash, node.address + key_offset)
        if settle(lower, upper, node.threshold, is_exact) != UNSETTLED:
            levels = level
        frame = frame.parent
    return levels
