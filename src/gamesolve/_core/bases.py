"""The two base classes of games, which are unrelated."""

from typing import Any

from gamesolve.game import ChanceGame, Game

AnyGame = Game[Any, Any] | ChanceGame[Any, Any]


def is_game_class(cls: type) -> bool:
    """Whether the class derives from either base. Unlike `issubclass`, this runs no code of the class's."""
    return Game in cls.__mro__ or ChanceGame in cls.__mro__
