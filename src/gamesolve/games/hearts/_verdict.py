"""A position's value, told as hearts for each player and a winner."""

from typing import Unpack

import attrs

from gamesolve import InputError, Solver, SolverOptions
from gamesolve.games._text import quoted
from gamesolve.games.hearts._cards import Player
from gamesolve.games.hearts._rules import Hearts, HeartsState, hearts_left


@attrs.frozen
class Verdict:
    """The hearts that each player ends with under best play."""

    alice_hearts: int
    bob_hearts: int

    @property
    def alice_wins(self) -> bool:
        """Fewer hearts wins, and a tie goes to Alice."""
        return self.alice_hearts <= self.bob_hearts


def verdict(
    state: HeartsState, *, taken: tuple[int, int] = (0, 0), **options: Unpack[SolverOptions]
) -> Verdict:
    """How the game ends, counting the hearts that Alice and Bob have already `taken`."""
    game = Hearts()
    game.validate(state)
    left = hearts_left(state)
    is_pair = isinstance(taken, tuple | list) and len(taken) == 2
    if not is_pair or any(type(count) is not int or count < 0 for count in taken):
        raise InputError(f"taken is {quoted(taken)}; expected Alice's hearts and Bob's, such as (2, 0)")
    if sum(taken) + left > 13:
        raise InputError(f"taken is {quoted(taken)} with {left} hearts still in play; a deck has only 13")
    movers = (left - Solver(game, **options).value(state)) // 2
    alices = movers if state.turn is Player.ALICE else left - movers
    return Verdict(taken[0] + alices, taken[1] + left - alices)
