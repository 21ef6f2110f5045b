"""Compiles a bot's program a little at a time, so that no move is late for it."""

import functools
import importlib
import threading
from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._bot.errands import Errand
from gamesolve._core.interrupts import interrupts_deferred
from gamesolve._search.history import History
from gamesolve._search.resumable import Resumable

if TYPE_CHECKING:
    from gamesolve._runtime.registry import Draft, Registry

_PATIENCE_SECONDS = 0.15
_POLL_SECONDS = 0.05

Drafter = Callable[["Registry", Callable[[], None]], "Draft"]


@attrs.define
class PlayHistory(History):
    """One for each class of game, since a program may make a new bot for every move."""

    errand: Errand[Any] | None = None
    poll_at: float = 0.0
    lock: threading.Lock = attrs.Factory(threading.Lock)

    @property
    def is_due(self) -> bool:
        return self.python_seconds >= _PATIENCE_SECONDS * 8.0 ** min(self.refusals, 20)

    def programs(self) -> "Registry":
        if self.registry is None:
            with interrupts_deferred():
                from gamesolve._bot.compiled_player import playing_programs

                importlib.import_module("gamesolve._tables.compiled")
            self.registry = playing_programs(self.game_class)
        return self.registry

    def advance(self, drafter: Drafter, seconds: float) -> bool:
        """The next step, of at most this long. It tells whether a program is finished."""
        if not self.lock.acquire(blocking=False):  # A bot on another thread is at it.
            return False
        try:
            return self._step(drafter, seconds)
        finally:
            self.lock.release()

    def _step(self, drafter: Drafter, seconds: float) -> bool:
        if self.errand is not None:
            if not self.errand.is_done_within(seconds):
                return False
            errand, self.errand = self.errand, None
            if errand.result() is True:
                self.draft, self.obstacle, self.python_seconds = None, None, 0.0
                return True
        if seconds <= 0:
            return False
        if self.registry is None:
            self.errand = Errand(self.programs)
        elif self.draft is not None:
            if perf_counter() >= self.poll_at:
                self.errand, self.poll_at = Errand(self.draft.is_finished), perf_counter() + _POLL_SECONDS
        else:
            self.drafting = self.drafting or Resumable(functools.partial(drafter, self.registry))
            self.draft = self.drafting.advance(seconds)
            if self.draft is not None:
                self.drafting = None
        return False


play_history_of = functools.lru_cache(maxsize=256)(PlayHistory)
