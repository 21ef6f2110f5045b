"""Watches the path of a search in Python. Each of its frames begins with a state, its key and its moves."""

from typing import Any

from gamesolve._core.limits import MAX_DEPTH, cycle_error, first_repeat, too_deep
from gamesolve._core.rules import Rules
from gamesolve.errors import LimitError

# A search that has entered a cycle only gets deeper, so its path is examined each time its depth doubles.
FIRST_CYCLE_CHECK = 32
# Each state on the path holds its moves, so a wide game that never ends fills the memory before MAX_DEPTH.
_MAX_HELD_MOVES = 20_000_000


def examine_path(stack: list[tuple[Any, ...]], rules: Rules, *, may_repeat: bool = False) -> int:
    """Refuse a path that repeats or has grown too large, and give the depth at which to look again."""
    repeat = None if may_repeat else first_repeat(frame[1] for frame in stack)
    if repeat is not None:
        raise cycle_error([stack[place][0] for place in repeat], rules.game.show)
    depth, held = len(stack), sum(len(frame[2]) for frame in stack)
    if depth >= MAX_DEPTH:
        raise too_deep()
    if held > _MAX_HELD_MOVES:
        raise LimitError(f"the search stack outgrew {_MAX_HELD_MOVES:,} moves; does the game always end?")
    # Where such a path will be too large, but not so near that looking costs more than searching.
    full = max(depth * _MAX_HELD_MOVES // held, depth + depth // 8)
    return min(2 * depth, full, MAX_DEPTH)
