"""The contract between a game and the solver."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from itertools import islice
from typing import Any, ClassVar, Generic, TypeVar

from gamesolve.errors import InputError, RulesError

__all__ = ["ChanceGame", "Game", "ImpartialGame", "LastMoveWins"]

State = TypeVar("State")
Move = TypeVar("Move")

_MOVES_NAMED = 13


class Game(ABC, Generic[State, Move]):
    """The rules of a two-player game with no hidden information and no chance.

    Every number is an integer, is seen by the player on turn, and counts only what is still to come:

        value(s) = final_score(s)                                    if s has no moves
        value(s) = max over m of  reward(s, m) + value(play(s, m))   where plays_again(s, m)
                                  reward(s, m) - value(play(s, m))   otherwise

    A game object never changes, and no method changes a state. Moves are hashable and never `None`. States
    are hashable too, unless `key` gives a hashable value for them.
    A subclass that replaces a rule, a helper or a constant loses the hints that it inherited.
    """

    version: ClassVar[int] = 1
    """Set in a class, it stands for that class's code in cache keys. Raise it when the rules change."""

    # Rules

    @abstractmethod
    def moves(self, state: State, /) -> Iterable[Move]:
        """The legal moves. Empty: the game is over."""

    @abstractmethod
    def play(self, state: State, move: Move, /) -> State:
        """The next state. It may trust that the move is legal."""

    @abstractmethod
    def final_score(self, state: State, /) -> int:
        """The value of a finished game."""

    def reward(self, state: State, move: Move, /) -> int:
        """What the mover gains on the opponent by this move."""
        return 0

    def plays_again(self, state: State, move: Move, /) -> bool:
        """Whether the mover is also on turn in the next state."""
        return False

    # Hints: they change speed, never a value

    def key(self, state: State, /) -> Hashable:
        """States with equal keys are the same game, up to the names of moves.

        Without one, a state that is a list, a dict or an ordinary object is known by its contents.
        """
        return state

    def bounds(self, state: State, /) -> tuple[int | None, int | None]:
        """`(lower, upper)` around the value. `None` is an open side; equal bounds are a closed form."""
        return None, None

    def candidates(self, state: State, /) -> Iterable[Move]:
        """Legal moves, one of them optimal. If it gives none, the search asks `moves`."""
        return self.moves(state)

    def priority(self, state: State, move: Move, /) -> int:
        """Higher is tried first. The search breaks ties as it likes, but `solve` gives the first listed."""
        return 0

    # Conveniences

    def validate(self, state: State, /) -> None:
        """Raise `InputError` if the state that a query starts from does not belong to this game."""
        return

    def show(self, state: State, /) -> str:
        """The state as text."""
        return str(state)

    def replay(self, state: State, moves: Iterable[Move], /) -> State:
        """The state after these moves. `InputError` names the first illegal one, and the legal ones."""
        return _replay(self, state, moves, self.moves)


class LastMoveWins(Game[State, Move]):
    """A game lost by whoever cannot move. Values are 1 and -1."""

    version: ClassVar[int] = 1

    def final_score(self, state: State, /) -> int:
        return -1

    def bounds(self, state: State, /) -> tuple[int | None, int | None]:
        return -1, 1


class ImpartialGame(LastMoveWins[State, Move]):
    """A `LastMoveWins` whose moves do not depend on who is on turn."""

    version: ClassVar[int] = 1

    def parts(self, state: State, /) -> Iterable[State]:
        """A hint: independent states whose sum is this state. A move is made in exactly one of them."""
        return (state,)

    def nim_value(self, state: State, /) -> int | None:
        """A hint: the Sprague-Grundy value in closed form, or `None` where none is known."""
        return None


class ChanceGame(ABC, Generic[State, Move]):
    """The rules of a two-player game with dice, or other chance that both players see. `expect` solves it.

    The rules mean what those of a `Game` do. Where `chances` gives anything, `moves` is not asked:

        worth(s, m) = reward(s, m) + value(play(s, m))    where plays_again(s, m)
                      reward(s, m) - value(play(s, m))    otherwise

        value(s) = the weighted mean of worth(s, m)       over chances(s), if there are any
                   the maximum of worth(s, m)             over moves(s), if there are any
                   final_score(s)                         otherwise

    So a chance state has a player on turn too, and a roll that keeps the turn plays again.
    Positions may repeat, but the players must not be able to keep play going for ever.
    """

    version: ClassVar[int] = 1
    """Set in a class, it stands for that class's code in a table's file. Raise it when the rules change."""

    # Rules

    @abstractmethod
    def chances(self, state: State, /) -> Iterable[tuple[Move, int | Fraction]]:
        """Each outcome with its weight. Empty where a player chooses, and at the end.

        A weight is an integer or a `Fraction`. An outcome whose weight is 0 is left out, but not all may be.
        """

    @abstractmethod
    def moves(self, state: State, /) -> Iterable[Move]:
        """The legal moves, where there are no chances. Empty: the game is over."""

    @abstractmethod
    def play(self, state: State, move: Move, /) -> State:
        """The state after a move or an outcome. It may trust that it is legal, and is never random."""

    @abstractmethod
    def final_score(self, state: State, /) -> int:
        """The value of a finished game."""

    def reward(self, state: State, move: Move, /) -> int:
        """What the player on turn gains on the opponent by this move or outcome."""
        return 0

    def plays_again(self, state: State, move: Move, /) -> bool:
        """Whether the player on turn is also on turn after this move or outcome."""
        return False

    # The hint: it changes speed, never a value

    def key(self, state: State, /) -> Hashable:
        """States with equal keys are the same game, up to the names of moves and outcomes."""
        return state

    # Conveniences

    def validate(self, state: State, /) -> None:
        """Raise `InputError` if the state that a query starts from does not belong to this game."""
        return

    def show(self, state: State, /) -> str:
        """The state as text."""
        return str(state)

    def replay(self, state: State, moves: Iterable[Move], /) -> State:
        """The state after these moves and outcomes. `InputError` names the first illegal one."""

        def legal_in(state: State) -> Iterable[Move]:
            chances = list(self.chances(state))
            if chances and not any(weight for _, weight in chances):
                raise RulesError(f"chances gave {chances!r} for {state!r}; expected a weight above 0")
            return [outcome for outcome, weight in chances if weight] or self.moves(state)

        return _replay(self, state, moves, legal_in)


def _whole_if_mutable(state: object, moves: Iterable[Move]) -> Iterable[Move]:
    """Run a generator to its end if it may have tried a move in the state, and has yet to take it back."""
    try:
        hash(state)
    except TypeError:
        return list(moves)
    classes: Any = map(type, state) if isinstance(state, tuple) else [type(state)]
    users = (
        cls for cls in classes if cls.__module__ != "builtins" and not issubclass(cls, tuple | int | str)
    )
    return list(moves) if any(cls.__setattr__ is object.__setattr__ for cls in users) else moves


def _replay(
    game: Game[State, Move] | ChanceGame[State, Move],
    state: State,
    moves: Iterable[Move],
    legal_in: Callable[[State], Iterable[Move]],
) -> State:
    game.validate(state)
    for number, move in enumerate(moves, 1):
        # The game's own object is played, since an equal one may be of another type.
        legal = next((known for known in _whole_if_mutable(state, legal_in(state)) if known == move), None)
        if legal is None:
            advice = _name_moves(_whole_if_mutable(state, legal_in(state)))
            raise InputError(f"move {number}, {move!r}, is not legal; {advice}:\n{game.show(state)}")
        state = game.play(state, legal)
    return state


def _name_moves(legal: Iterable[object]) -> str:
    names = [repr(move) for move in islice(legal, _MOVES_NAMED + 1)]
    if len(names) > _MOVES_NAMED:
        names[-1] = "..."
    return f"the legal moves are {', '.join(names)}" if names else "the game is over"
