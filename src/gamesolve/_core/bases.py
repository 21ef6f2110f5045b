"""The two base classes of games, which are unrelated."""

import sys
from typing import Any

from gamesolve.game import ChanceGame, Game

AnyGame = Game[Any, Any] | ChanceGame[Any, Any]


def is_game_class(cls: type) -> bool:
    """Whether the class derives from either base. Unlike `issubclass`, this runs no code of the class's."""
    return Game in cls.__mro__ or ChanceGame in cls.__mro__


def adapter_hook(game: object, name: str) -> Any:
    """The function of this name in the module of one of our adapters. It is `None` for any other game."""
    module = type(game).__module__
    return getattr(sys.modules[module], name, None) if module.startswith("gamesolve.adapters.") else None
