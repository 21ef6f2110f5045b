"""An easyAI `TwoPlayerGame` as a `Game`."""

import contextlib
import copy
import io
from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve import InputError, RulesError
from gamesolve._core.freezing import is_hashable
from gamesolve._core.text import brief
from gamesolve.adapters._adapter import Adapter, Wrapped, whole_number
from gamesolve.adapters._attributes import describe
from gamesolve.adapters._outside import Outside

if TYPE_CHECKING:
    from gamesolve._runtime.state_forms import StateForm

_PROTOCOL = ("possible_moves", "make_move", "is_over", "switch_player", "current_player")


@attrs.frozen(repr=False)
class EasyAIPosition(Wrapped):
    moves: dict[Any, Any] = attrs.field(eq=False)
    """Each move in easyAI's form, by its hashable form."""

    def __repr__(self) -> str:
        held = {name: value for name, value in vars(self.theirs).items() if name != "players"}
        return f"<{type(self.theirs).__name__} {brief(held)}>"


class EasyAI(Adapter[EasyAIPosition, Any]):
    """The game of a `TwoPlayerGame` instance, whose `scoring()` at the end is the final score.

    A move is one of `possible_moves()`, with tuples for lists. `key` is given a `TwoPlayerGame`, and is
    trusted like any hint. The default key is the whole of its attributes, less the players' AIs.
    """

    def __init__(self, game: Any, *, key: Callable[[Any], Hashable] | None = None) -> None:
        super().__init__(key)
        missing = [name for name in _PROTOCOL if not hasattr(game, name)]
        if missing or isinstance(game, type):
            lack = f", which has no {missing[0]}" if missing and not isinstance(game, type) else ""
            raise InputError(f"expected an instance of easyAI's TwoPlayerGame, not {brief(game)}{lack}")
        if not callable(getattr(game, "scoring", None)):
            raise InputError(
                f"{type(game).__name__} has no scoring method; define it in a subclass, to give the score "
                "of a finished game for the player on turn"
            )
        self._start = _without_ais(game)

    def start(self) -> EasyAIPosition:
        """The position that the instance was in when the adapter was made."""
        return self.wrap(self._start)

    def wrap(self, theirs: Any) -> EasyAIPosition:
        """The position that an instance of the same class is in now. The instance is never changed."""
        self._require_same_class(theirs)
        return _position(_without_ais(theirs), Outside())

    def moves(self, state: EasyAIPosition) -> list[Any]:
        return list(state.moves)

    def _after(self, state: EasyAIPosition, move: Any) -> EasyAIPosition:
        # They are copied together because a move may name an object in the game, such as a piece.
        theirs, their_move = copy.deepcopy((state.theirs, state.moves[move]))

        def make_move() -> None:
            theirs.make_move(their_move)
            theirs.switch_player()

        state.outside.guard(make_move, ("make_move", "switch_player"), state.theirs)
        return _position(theirs, state.outside)

    def final_score(self, state: EasyAIPosition) -> int:
        theirs = copy.deepcopy(state.theirs)
        theirs.is_over()  # easyAI asks just before, so the game may note the winner anywhere.
        return whole_number(theirs.scoring(), "scoring()", state)

    def key(self, state: EasyAIPosition) -> Hashable:
        return state.contents if self._key is None else self._key(state.theirs)

    def validate(self, state: EasyAIPosition) -> None:
        if not isinstance(state, EasyAIPosition):
            raise InputError(f"expected a state from the adapter's start() or wrap(), not {brief(state)}")
        self._require_same_class(state.theirs)

    def show(self, state: EasyAIPosition) -> str:
        """What the game's own `show` prints."""
        if not hasattr(state.theirs, "show"):
            return repr(state)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            copy.deepcopy(state.theirs).show()
        return printed.getvalue().strip("\n")

    def _require_same_class(self, theirs: object) -> None:
        """Refuse a position of another class, even a subclass, whose code the rules' id does not cover."""
        if type(theirs) is not type(self._start):
            raise InputError(f"expected a position of {type(self._start).__name__}, not {brief(theirs)}")


# The runtime finds these two by `adapter_hook`. As members of the class, they would change the rules' id.


def adapted_class(game: EasyAI) -> type:
    """The class that compiled programs are kept under, so that unrelated games share none."""
    return type(game._start)


def state_form(rules: Any) -> "StateForm | None":
    """How the game compiles: on the bare instance. A bot's `evaluate` would want the whole position.

    So would the rules that `win_in` derives from the game's, which have a `reward`.
    """
    from gamesolve._runtime.state_forms import StateForm
    from gamesolve.adapters.kernel import easy_ai

    if getattr(rules, "evaluate", None) or rules.reward:
        return None
    game = rules.game
    names = "moves", "play", "plays_again", "final_score", "key"
    compiled = {name: getattr(easy_ai, name) for name in names}
    if _takes_turns(game._start):
        compiled |= {"plays_again": easy_ai.plays_again_in_turns}
    contents: Any = "exact" if game._key is None else None
    return StateForm(contents, unwrap=_unwrapped, wrap=_wrapped, rules=compiled)


def _position(theirs: Any, outside: Outside) -> EasyAIPosition:
    """Wrap a game, calling its methods now and in easyAI's order, since each may write for the next."""
    is_over = theirs.is_over()
    moves = {} if is_over else {_hashable(move): move for move in theirs.possible_moves()}
    position = EasyAIPosition(describe(theirs), theirs, theirs.current_player, moves, outside=outside)
    if not is_over and not moves:
        raise RulesError(f"possible_moves gave nothing for {brief(position)}, but is_over is false")
    return position


def _unwrapped(position: EasyAIPosition) -> Any:
    return position.theirs


def _wrapped(theirs: Any) -> EasyAIPosition:
    return _position(theirs, Outside())


def _takes_turns(theirs: Any) -> bool:
    """Whether the player on turn is a plain attribute, which easyAI's own methods switch."""
    cls, turn = type(theirs), getattr(type(theirs), "opponent_index", None)
    methods = getattr(theirs.switch_player, "__func__", None), getattr(turn, "fget", None)
    is_theirs = all(getattr(method, "__module__", "") == "easyAI.TwoPlayerGame" for method in methods)
    return is_theirs and not hasattr(cls, "current_player")


def _hashable(move: Any) -> Any:
    if move is None:  # The solver keeps `None` for a finished game. easyAI's own games pass with "None".
        return "None"
    return _frozen_move(move)


def _frozen_move(move: Any) -> Any:
    if is_hashable(move):
        return move
    if isinstance(move, set):
        return frozenset(move)
    if isinstance(move, Mapping):
        return _frozen_move(list(move.items()))
    if hasattr(move, "tolist"):
        return _frozen_move(move.tolist())
    return tuple(map(_frozen_move, move)) if isinstance(move, list | tuple) else describe(move)


def _without_ais(game: Any) -> Any:
    """A copy of a game without its players' AIs, which may hold large tables, or their `ai_move`."""
    ais = [getattr(player, "AI_algo", None) for player in getattr(game, "players", None) or ()]
    try:
        bare = copy.deepcopy(game, dict.fromkeys(map(id, ais)))  # What the memo holds is taken for the copy.
    except TypeError as error:
        raise InputError(f"{brief(game)} cannot be copied, as each move needs: {error}") from error
    vars(bare).pop("ai_move", None)
    return bare
