"""Which of a game's hints are in force. A subclass that changes the rules drops those that it inherited."""

from collections.abc import Iterable
from types import FunctionType, MemberDescriptorType
from typing import Any

from gamesolve._core.bases import AnyGame
from gamesolve.game import ChanceGame, Game, ImpartialGame

_HINTS_OF: dict[type, tuple[str, ...]] = {
    Game: ("key", "bounds", "candidates", "priority"),
    ImpartialGame: ("parts", "nim_value"),
    ChanceGame: ("key",),
}
"""The hints that each base class brings. In a class with other bases, those names are ordinary helpers."""

_CONVENIENCES = ("version", "show", "validate", "_abc_impl", "_is_protocol")
_LATER_METHODS = {("gamesolve.games.kalah", "from_pits"), ("gamesolve.games.othello", "parse")}
"""No rule calls these, and users' subclasses had the names first. Dropping their hints would change ids."""


def hints_of(cls: type) -> tuple[str, ...]:
    """The names that are hints in this class."""
    return tuple(name for base, names in _HINTS_OF.items() if base in cls.__mro__ for name in names)


HINTS = hints_of(ImpartialGame)


def hints_in_force(game: AnyGame, names: Iterable[str]) -> dict[str, tuple[type, Any]]:
    cls = type(game)
    actual = _owners(cls)
    intact: dict[type, bool] = {}
    hints: dict[str, tuple[type, Any]] = {}
    for name in names:
        for definer in cls.__mro__:
            if name not in vars(definer):
                continue
            if definer in _HINTS_OF:
                break
            if definer not in intact:
                intact[definer] = not _changed(definer, actual, game)
            if intact[definer]:
                method = vars(definer)[name]
                hints[name] = definer, method.__get__(game, cls) if hasattr(method, "__get__") else method
                break
    return hints


def _owners(cls: type) -> dict[str, type]:
    """The class that supplies each name, apart from the special ones."""
    return {
        name: owner
        for owner in reversed(cls.__mro__[:-1])
        for name in vars(owner)
        if not (name[:2] == "__" == name[-2:])
    }


def _changed(definer: type, actual: dict[str, type], game: AnyGame) -> bool:
    """Whether the game replaces something that `definer` had implemented or inherited."""
    own = getattr(game, "__dict__", {})
    # What the definer's own constructor sets is a parameter, which its hints allow for.
    is_built_anew = type(game).__init__ is not definer.__init__  # type: ignore[misc]
    parameters = getattr(definer, "__dataclass_fields__", ())
    # A mixin has no base class to say which names are hints, so the game's says it.
    harmless = {*_CONVENIENCES, *(hints_of(definer) or hints_of(type(game)))}
    for name, owner in _owners(definer).items():
        before = vars(owner)[name]
        if name in harmless or getattr(before, "__isabstractmethod__", False):
            continue
        if (owner.__module__, name) in _LATER_METHODS:
            continue
        if name in own and name not in parameters and own[name] is not before:
            is_constant = not hasattr(before, "__get__")
            if isinstance(before, FunctionType) or (is_constant and is_built_anew):
                return True
        if actual[name] is not owner:
            # attrs reuses a slot when a subclass replaces a cached property, so equal slots prove nothing.
            restated = vars(actual[name])[name] is before and not isinstance(before, MemberDescriptorType)
            if not restated:
                return True
    return False
