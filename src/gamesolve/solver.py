"""`solve` and `Solver`."""

import copy
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Generic, Self, Unpack

from gamesolve._core.cache import Cache
from gamesolve._core.options import EngineName, SolverOptions, check_options
from gamesolve._results import Outcome, Progress, ReviewedMove, Solution, Stats
from gamesolve._search.queries import Queries
from gamesolve._search.runner import Runner
from gamesolve._search.wins import Wins
from gamesolve._strategies.building import by_search, by_search_within
from gamesolve.game import Game, Move, State
from gamesolve.strategy import Strategy

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Solver", "solve"]


def solve(game: Game[State, Move], state: State, **options: Unpack[SolverOptions]) -> Solution[Move]:
    """The state's value and an optimal move. Short for `Solver(game, **options).solve(state)`."""
    return Solver(game, **options).solve(state)


class Solver(Generic[State, Move]):
    """Answers questions about one game, and keeps what it has proved for the next one.

    `cache` holds proven bounds in place of the solver's own memory, which `memory_mb` bounds.
    `threads` applies to the compiled engine. `time_limit` (seconds) and `node_limit` hold for each
    query, and `progress` is called about twice a second. The game and the options are fixed for good.
    """

    def __init__(
        self,
        game: Game[State, Move],
        *,
        cache: Cache | None = None,
        engine: EngineName = "auto",
        memory_mb: float = 256,
        threads: int = 1,
        time_limit: float | None = None,
        node_limit: int | None = None,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        options = SolverOptions(
            cache=cache,
            engine=engine,
            memory_mb=memory_mb,
            threads=threads,
            time_limit=time_limit,
            node_limit=node_limit,
            progress=progress,
        )
        check_options(**options)
        self._runner = Runner(game, options)

    if not TYPE_CHECKING:  # A type checker that saw this would let any attribute be assigned.

        def __setattr__(self, name: str, value: object) -> None:
            # A subclass may have attributes of its own with these names.
            if type(self) is Solver and (
                name in SolverOptions.__optional_keys__
                or (name == "game" and isinstance(value, Game) and value != self._runner.game)
            ):
                raise AttributeError(f"a Solver's {name} cannot be changed; pass it to a new Solver")
            super().__setattr__(name, value)

    def __copy__(self) -> Self:
        """The copy shares what has been proved, and has `stats` of its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _runner=copy.copy(self._runner))
        return twin

    def __getstate__(self) -> object:
        raise TypeError(
            "a Solver cannot be pickled or deep-copied, since it holds locks and machine code; "
            "make a new one from the game and the options, or give solve_many an executor"
        )

    @property
    def stats(self) -> Stats:
        """What the last query cost."""
        return self._runner.stats

    def solve(self, state: State) -> Solution[Move]:
        """The value and an optimal move.

        The move is the first optimal candidate by priority, with two exceptions. With a value above 0,
        one that ends the game at once comes first. With a value below 0, one comes last if the game is
        over after it, or after an optimal reply.
        """
        return self._runner.solve(state)

    def value(self, state: State) -> int:
        """The value under best play, for the player on turn."""
        return self._runner.run(Queries.value, state)

    def outcome(self, state: State, *, lead: int = 0) -> Outcome:
        """The sign of `lead + value`, proving no more than that. `lead` is the mover's margin so far."""
        check_options(lead=lead)
        return self._runner.run(lambda queries, state: queries.outcome(state, lead), state)

    def move_values(self, state: State) -> dict[Move, int]:
        """The exact value of every legal move, for the mover, in the order of `moves`."""
        return self._runner.run(Queries.move_values, state)

    def best_moves(self, state: State) -> tuple[Move, ...]:
        """Every optimal move, in the order of `moves`."""
        return self._runner.run(Queries.best_moves, state)

    def best_line(self, state: State) -> tuple[Move, ...]:
        """`solve(...).move` again and again, to the end of the game."""
        return self._runner.run(Queries.best_line, state)

    def review(self, state: State, moves: Iterable[Move | str]) -> tuple[ReviewedMove[State, Move], ...]:
        """What each move of a recorded game gave away. It is one query, and the game need not be finished.

        The moves are in any form that the game's `replay` takes, or as they print, or are one text of those.
        """
        if isinstance(moves, Iterator):  # A query that starts again must read them again.
            (rest,) = itertools.tee(moves, 1)
            return self._runner.run(lambda queries, state: queries.review(state, copy.copy(rest)), state)
        return self._runner.run(lambda queries, state: queries.review(state, moves), state)

    def win_in(self, state: State, within: int) -> int | None:
        """The fewest plies in which the mover can force the game to end with a score above 0 for them.

        It is `None` if that takes more than `within` plies or cannot be done. An extra turn is a ply, and
        positions may repeat. A game that overrides `reward` gets `InputError`.
        """
        check_options(within=within)
        return self._runner.run_wins(Wins.win_in, state, within)

    def winning_moves(self, state: State, within: int) -> dict[Move, int]:
        """Each move that wins within so many plies, itself included, with its plies, in `moves` order."""
        check_options(within=within)
        return self._runner.run_wins(Wins.winning_moves, state, within)

    def strategy(
        self, state: State, *, on_turn: bool = True, within: int | None = None
    ) -> Strategy[State, Move]:
        """A strategy that gets the state's value against every defence, checked against the rules alone.

        With `on_turn=False` it is for the other player, and gets minus the value. With `within`, it wins in
        at most so many plies, as in `win_in`, and there is an `InputError` if that cannot be forced.
        """
        check_options(on_turn=on_turn)
        if within is None:
            return Strategy(by_search(self._runner, state, on_turn))
        check_options(within=within)
        return Strategy(by_search_within(self._runner, state, on_turn, within))

    def solve_many(
        self, states: Iterable[State], *, executor: "Executor | None" = None
    ) -> Generator[Solution[Move], None, None]:
        """A solution for each state, in order, reading `states` only as far as needed.

        With an `executor` its workers do the searching, and closing the iterator cancels what is pending.
        Limits hold for each position, and finished positions go into `cache`.
        """
        from gamesolve._batch import solve_many  # Few programs need executors, which are slow to import.

        return solve_many(self._runner, states, executor)
