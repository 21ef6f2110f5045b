"""The fixed limits on a game, and the errors for play that is too wide, too long or endless."""

from collections.abc import Iterable, Sequence
from typing import Any

from gamesolve._core.text import brief
from gamesolve.errors import CycleError, LimitError

MAX_MOVES = 1_000_000
MAX_DEPTH = 1_000_000


def too_many_moves(state: Any) -> LimitError:
    return LimitError(f"{brief(state)} has more than {MAX_MOVES:,} moves, too many to list")


def too_deep() -> LimitError:
    return LimitError(f"play went on for more than {MAX_DEPTH:,} plies; does the game always end?")


def out_of_memory(lower: int | None = None, upper: int | None = None) -> LimitError:
    return LimitError("the search ran out of memory; lower memory_mb", lower=lower, upper=upper)


def cycle_error(cycle: Sequence[Any]) -> CycleError:
    return CycleError(
        f"the position {brief(cycle[0])} repeats after {len(cycle)} {'ply' if len(cycle) == 1 else 'plies'}; "
        "gamesolve.tabulate solves games with repetition, and gamesolve.Bot plays them",
        cycle=cycle,
    )


def first_repeat(keys: Iterable[Any]) -> range | None:
    """The places from the first key that comes again to just before its return."""
    seen: dict[Any, int] = {}
    for place, key in enumerate(keys):
        if seen.setdefault(key, place) != place:
            return range(seen[key], place)
    return None
