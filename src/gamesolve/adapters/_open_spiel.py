"""An OpenSpiel game as a `Game`."""

import importlib
import pickle
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import attrs

from gamesolve import InputError
from gamesolve._core.text import brief
from gamesolve.adapters._adapter import Adapter, Wrapped, whole_number
from gamesolve.adapters._outside import Outside

_FROM_A_FILE = "efg_game"


@attrs.frozen(repr=False)
class OpenSpielPosition(Wrapped):
    """An OpenSpiel position. Its `contents` are its `setup` and then its history."""

    setup: str | None = attrs.field(eq=False)
    """All that OpenSpiel tells of a set-up position, or `None` if its history leads from the start."""

    def __repr__(self) -> str:
        return f"<{self.theirs.get_game()} after {self.theirs.history()}: {str(self.theirs)!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Some games pickle only a state's history, and would come back as another position.
        if self.setup is not None and str(pickle.loads(pickle.dumps(self.theirs))) != str(self.theirs):
            raise pickle.PicklingError("OpenSpiel does not pickle how this position was set up")
        return OpenSpielPosition, (self.contents, self.theirs, self.turn, self.setup)


class RulesWithoutAName:
    """A sentinel that keeps a game's id local to one adapter object, so that no file takes the game."""


class OpenSpiel(Adapter[OpenSpielPosition, int]):
    """The game of a `pyspiel.Game`. A move is an action, and the final score is the mover's return.

    `key` is given a `pyspiel.State`, and is trusted like any hint; the player on turn is added to it.
    The default key is the history, which is always sound but merges nothing. `key=str` suits most games.
    """

    def __init__(self, game: Any, *, key: Callable[[Any], Hashable] | None = None) -> None:
        super().__init__(key)
        if not isinstance(game, _pyspiel().Game):
            raise InputError(f"expected a pyspiel.Game, from pyspiel.load_game, not {brief(game)}")
        if features := _unsupported_features(game):
            raise InputError(f"{game} cannot be solved: it {', and it '.join(features)}")
        # These attributes make the rules' id.
        self._name = _name_of(game)
        self._release = _pyspiel().__version__
        self._unnamed = None if _is_named(game) else (RulesWithoutAName(), game)

    @cached_property
    def _game(self) -> Any:
        return _pyspiel().load_game(*self._name) if self._unnamed is None else self._unnamed[1]

    def start(self) -> OpenSpielPosition:
        """The game's initial state."""
        return self.wrap(self._game.new_initial_state())

    def wrap(self, theirs: Any) -> OpenSpielPosition:
        """The position that a `pyspiel.State` of this game is in now. That state is never changed."""
        self._require_same_game(theirs)
        setup = None
        if not self._follows_from_history(theirs):
            setup = f"{theirs.current_player()}\n{theirs.serialize()}\n{theirs}"
        history = theirs.full_history()
        return _position(theirs.clone(), setup, history[-1].player if history else 1, Outside())

    def moves(self, state: OpenSpielPosition) -> list[int]:
        return [] if state.theirs.is_terminal() else list(state.theirs.legal_actions())

    def _after(self, state: OpenSpielPosition, move: int) -> OpenSpielPosition:
        return _position(_child(state.theirs, move, state.outside), state.setup, state.turn, state.outside)

    def final_score(self, state: OpenSpielPosition) -> int:
        returns = state.theirs.returns()
        if returns[0] != -returns[1]:
            raise InputError(f"the game is not zero-sum: the returns are {returns} in {brief(state)}")
        return whole_number(returns[state.turn], "the return", state)

    def key(self, state: OpenSpielPosition) -> Hashable:
        return state.contents if self._key is None else (state.turn, self._key(state.theirs))

    def validate(self, state: OpenSpielPosition) -> None:
        if not isinstance(state, OpenSpielPosition):
            raise InputError(f"expected a state from the adapter's start() or wrap(), not {brief(state)}")
        self._require_same_game(state.theirs)

    def show(self, state: OpenSpielPosition) -> str:
        return str(state.theirs).strip("\n")

    def _require_same_game(self, theirs: Any) -> None:
        if not isinstance(theirs, _pyspiel().State):
            raise InputError(f"expected a pyspiel.State of {self._game}, not {brief(theirs)}")
        game = theirs.get_game()
        if game is not self._game and (_name_of(game) != self._name or self._name[0] == _FROM_A_FILE):
            raise InputError(f"expected a state of {self._game}, not one of another game, {game}")

    def _follows_from_history(self, theirs: Any) -> bool:
        """Whether a position's history leads to it, which is not so of one set up from a FEN."""
        replayed, outside = self._game.new_initial_state(), Outside()
        for action in theirs.history():
            if replayed.is_terminal() or action not in replayed.legal_actions():
                return False
            replayed = _child(replayed, action, outside)
        return (str(replayed), replayed.current_player()) == (str(theirs), theirs.current_player())


def _child(theirs: Any, action: int, outside: Outside) -> Any:
    if type(theirs).__module__.partition(".")[0] == "pyspiel":  # A game in C++ reaches nothing of the user's.
        return theirs.child(action)
    return outside.guard(lambda: theirs.child(action), ("_apply_action",), theirs, theirs.get_game())


def _position(theirs: Any, setup: str | None, last_mover: int, outside: Outside) -> OpenSpielPosition:
    """Wrap a state. OpenSpiel has nobody on turn at the end, so there the turn passes as usual."""
    turn = 1 - last_mover if theirs.is_terminal() else theirs.current_player()
    if turn not in (0, 1):
        raise InputError(f"the game has chance or simultaneous moves after the actions {theirs.history()}")
    return OpenSpielPosition((setup, *theirs.history()), theirs, turn, setup, outside=outside)


def _pyspiel() -> Any:
    return importlib.import_module("pyspiel")  # It is optional.


def _unsupported_features(game: Any) -> list[str]:
    kind, players = game.get_type(), game.num_players()
    found = {
        "has chance": kind.chance_mode.name != "DETERMINISTIC",
        "has hidden information": kind.information.name == "IMPERFECT_INFORMATION",
        "has simultaneous moves": kind.dynamics.name != "SEQUENTIAL" or kind.information.name == "ONE_SHOT",
        f"is not for two players but for {players}": players != 2,
        "is not zero-sum": kind.utility.name != "ZERO_SUM",
    }
    return [feature for feature, applies in found.items() if applies]


def _name_of(game: Any) -> tuple[str, dict[str, Any]]:
    """A game's name and all its parameters. `get_parameters` lists a default only once it is read."""
    kind, parameters = game.get_type(), game.get_parameters()
    # A transform, such as misere, gives the specification of the game inside it for its own.
    defaults = {} if "game" in parameters else kind.parameter_specification
    return kind.short_name, dict(sorted((defaults | parameters).items()))


def _is_named(game: Any) -> bool:
    """Whether a game's name and parameters fix its rules. Python code and files can be edited."""
    name, parameters = _name_of(game)
    inner = [dict(value) for value in parameters.values() if isinstance(value, dict) and "name" in value]
    return (
        type(game).__module__.partition(".")[0] == "pyspiel"
        and name != _FROM_A_FILE
        and all(_is_named(_pyspiel().load_game(each.pop("name"), each)) for each in inner)
    )
