"""Changes to a bundled game that only some subclasses feel, so that its `version` stays as it is."""

from collections.abc import Mapping
from typing import Any

from gamesolve._core.naming import full_name

_REVISED_FOR_OVERRIDES = {
    # `play` and `reward` call it. Version 1 as first released had its own copy of the rule in each.
    "gamesolve.games.hearts._rules:Hearts": "plays_again",
}


def revision_of(cls: type, own: Mapping[str, Any]) -> str | None:
    """A text for the id of a game that overrides a revised method. `own` holds its attributes."""
    for base in cls.__mro__:
        name = _REVISED_FOR_OVERRIDES.get(full_name(base))
        if name is not None and own.get(name, getattr(cls, name)) is not vars(base)[name]:
            return f"overrides {name}"
    return None
