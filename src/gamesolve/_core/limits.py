"""The fixed limits on a game, and the errors for play that is too wide, too long or endless."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from gamesolve._core.text import brief
from gamesolve.errors import CycleError, LimitError
from gamesolve.game import Game

MAX_MOVES = 1_000_000
MAX_DEPTH = 1_000_000
_MOST_SHOWN = 2000  # Characters.


def too_many_moves(state: Any) -> LimitError:
    return LimitError(f"{brief(state)} has more than {MAX_MOVES:,} moves, too many to list")


def too_deep() -> LimitError:
    return LimitError(f"play went on for more than {MAX_DEPTH:,} plies; does the game always end?")


def out_of_memory(lower: int | None = None, upper: int | None = None) -> LimitError:
    return LimitError("the search ran out of memory; lower memory_mb", lower=lower, upper=upper)


def cycle_error(cycle: Sequence[Any], show: Callable[[Any], str]) -> CycleError:
    """`show` is the game's. If it fails, the state's `repr` stands in."""
    try:
        is_own = getattr(show, "__func__", None) is not Game.show
        shown = show(cycle[0])[:_MOST_SHOWN] if is_own else brief(cycle[0])
    except Exception:
        shown = brief(cycle[0])
    one_line, lines = ("this position", f"\n{shown}") if "\n" in shown else (f"the position {shown}", "")
    return CycleError(
        f"{one_line} repeats after {len(cycle)} {'ply' if len(cycle) == 1 else 'plies'}; gamesolve.tabulate "
        "solves games with repetition, Solver.win_in and winning_moves find wins within a number of plies, "
        f"and gamesolve.Bot plays them{lines}",
        cycle=cycle,
    )


def first_repeat(keys: Iterable[Any]) -> range | None:
    """The places from the first key that comes again to just before its return."""
    seen: dict[Any, int] = {}
    for place, key in enumerate(keys):
        if seen.setdefault(key, place) != place:
            return range(seen[key], place)
    return None
