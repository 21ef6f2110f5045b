"""Answers on standard output, and a line of progress on standard error when that is a terminal."""

import shutil
import sys
from collections.abc import Callable
from time import perf_counter

from gamesolve import Progress

_REDRAW_SECONDS = 0.1


class Output:
    """Prints answers and progress. As a context manager it clears the progress from the screen."""

    def __init__(self, path: str) -> None:
        self._shows_progress = _is_terminal(sys.stderr)
        self._shares_screen = _is_terminal(sys.stdout)
        self._is_typed = path == "-" and _is_terminal(sys.stdin)
        self._answers = self._drawn = 0
        self._started = self._redraw_at = perf_counter()

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    @property
    def progress(self) -> Callable[[Progress], None] | None:
        """The callback for a solver's `progress` option, if progress is shown."""
        return self._searching if self._shows_progress else None

    def answer(self, text: str) -> None:
        if self._shares_screen or self._is_typed:
            self._draw("")
        print(text, flush=True)
        self._answers += 1
        if self._shows_progress and not self._is_typed:  # It would be in the way of the next line typed.
            now = perf_counter()
            if self._shares_screen or now >= self._redraw_at:
                self._redraw_at = now + _REDRAW_SECONDS
                self._draw(self._summary())

    def _searching(self, progress: Progress) -> None:
        self._draw(f"{self._summary()}; the next is at {progress.nodes:,} nodes")

    def _summary(self) -> str:
        return f"{self._answers:,} solved in {perf_counter() - self._started:.0f} s"

    def _draw(self, text: str) -> None:
        if text or self._drawn:
            text = text[: shutil.get_terminal_size().columns - 1]
            print(f"\r{text:{self._drawn or 1}}", end="" if text else "\r", file=sys.stderr, flush=True)
            self._drawn = len(text)


def announce(text: str) -> None:
    """Say what a long wait is for, if someone is watching."""
    if _is_terminal(sys.stderr):
        print(text, file=sys.stderr, flush=True)


def _is_terminal(stream: object) -> bool:
    return hasattr(stream, "isatty") and stream.isatty()
