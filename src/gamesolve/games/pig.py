"""Pig, the dice game. Solve it with `expect`."""

from typing import ClassVar

import attrs

from gamesolve import ChanceGame, InputError
from gamesolve.games._text import quoted

__all__ = ["Pig", "Position"]

_DIE = ((1, 1), (2, 1), (3, 1), (4, 1), (5, 1), (6, 1))


@attrs.frozen
class Position:
    """A position, as the player on turn sees it."""

    mine: int
    """The points that the player on turn has banked."""
    theirs: int
    total: int = 0
    """The points of this turn, which are not yet banked."""
    rolling: bool = False
    """Whether the die is in the air."""
    turn: int = 0
    """0 when the first player is on turn, otherwise 1."""


@attrs.frozen
class Pig(ChanceGame[Position, str | int]):
    """A move is "roll" or "hold", and an outcome is the face of the die. Scores are 1 and -1.

    A 1 loses the turn's total and ends the turn; any other face adds to it. Holding banks a total above 0
    and ends the turn. Whoever's bank and total reach the goal wins.
    """

    version: ClassVar[int] = 1

    goal: int = 100

    def __attrs_post_init__(self) -> None:
        if type(self.goal) is not int or self.goal < 1:
            raise InputError(f"goal is {quoted(self.goal)}; expected an integer of 1 or more")

    def start(self) -> Position:
        """Nobody has a point, and the first player is about to choose."""
        return Position(0, 0)

    def chances(self, state: Position) -> tuple[tuple[int, int], ...]:
        return _DIE if state.rolling else ()

    def moves(self, state: Position) -> tuple[str, ...]:
        if state.rolling or state.mine + state.total >= self.goal:
            return ()
        return ("roll", "hold") if state.total else ("roll",)

    def play(self, state: Position, move: str | int) -> Position:
        if move == "roll":
            return Position(state.mine, state.theirs, state.total, True, state.turn)
        if isinstance(move, str):
            return Position(state.theirs, state.mine + state.total, 0, False, 1 - state.turn)
        if move == 1:
            return Position(state.theirs, state.mine, 0, False, 1 - state.turn)
        return Position(state.mine, state.theirs, state.total + move, False, state.turn)

    def plays_again(self, state: Position, move: str | int) -> bool:
        return move != "hold" and move != 1

    def final_score(self, state: Position) -> int:
        return 1

    def key(self, state: Position) -> tuple[int, int, int, bool]:
        # The rules are the same for both players.
        return state.mine, state.theirs, state.total, state.rolling

    def validate(self, state: Position) -> None:
        if not isinstance(state, Position):
            raise InputError(f"expected a Pig Position, as start() gives, not {quoted(state)}")
        points = state.mine, state.theirs, state.total
        if not (
            all(type(number) is int and number >= 0 for number in (*points, state.turn))
            and max(state.mine, state.theirs) < self.goal
            and type(state.rolling) is bool
            and not (state.rolling and state.mine + state.total >= self.goal)
            and state.turn in (0, 1)
        ):
            raise InputError(f"{quoted(state)} is not a position of Pig to {quoted(self.goal)}")

    def show(self, state: Position) -> str:
        first, second = (state.theirs, state.mine) if state.turn else (state.mine, state.theirs)
        has_won = state.mine + state.total >= self.goal
        doing = "wins" if has_won else "rolls" if state.rolling else "to move"
        return f"X {first}, O {second}\n{'XO'[state.turn]} {doing} with {state.total} this turn"
