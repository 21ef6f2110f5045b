"""Tells users when a game that was worth compiling stays in Python."""

import weakref

from gamesolve.errors import CompileError

_warned: "weakref.WeakSet[type]" = weakref.WeakSet()


def note_of(error: Exception) -> str:
    return str(error) if isinstance(error, CompileError) else f"the compiled engine failed ({error!r})"


def warn_once(game_class: type, obstacle: str) -> None:
    # An adapter's rules are another library's, and are not meant to compile.
    if game_class not in _warned and not game_class.__module__.startswith("gamesolve.adapters"):
        import logging  # Slow to import, and seldom needed.

        _warned.add(game_class)
        message = "%s runs in Python, many times more slowly than compiled: %s"
        logging.getLogger("gamesolve").warning(message, game_class.__name__, obstacle)
