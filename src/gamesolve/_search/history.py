"""What this process has spent on each class of game, and what it has compiled for it."""

import functools
from typing import TYPE_CHECKING

import attrs

from gamesolve._core.interrupts import interrupts_deferred
from gamesolve._core.slowness import warn_once
from gamesolve._search.resumable import Resumable

if TYPE_CHECKING:
    from gamesolve._runtime.registry import Draft, Registry

PATIENCE_SECONDS = 0.6
"""The search that a game may cost in Python before `auto` starts to compile it."""


@attrs.define
class History:
    game_class: type
    python_seconds: float = 0.0
    """Since the last attempt to compile. Each attempt is paid for, so that trying again never dominates."""
    refusals: int = 0
    obstacle: str | None = None
    """Why the last attempt failed."""
    drafting: "Resumable[Draft] | None" = None
    """A program that is being translated."""
    draft: "Draft | None" = None
    """A program whose code another process is generating."""
    registry: "Registry | None" = None
    """`None` until the compiler has been imported for this game."""

    @property
    def patience_left(self) -> float:
        return PATIENCE_SECONDS * 8.0 ** min(self.refusals, 20) - self.python_seconds

    def programs(self) -> "Registry":
        if self.registry is None:
            with interrupts_deferred():
                from gamesolve._search.compiled import search_programs
            self.registry = search_programs(self.game_class)
        return self.registry

    def note_refusal(self, obstacle: str) -> None:
        self.obstacle, self.drafting, self.draft, self.python_seconds = obstacle, None, None, 0.0
        self.refusals += 1
        warn_once(self.game_class, obstacle)


history_of = functools.lru_cache(maxsize=256)(History)
