"""The values of a stream of positions, from this process or from a pool of them."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from gamesolve import Game, Solver
from gamesolve._core.scores import worth

_Tag = TypeVar("_Tag")


class Answers:
    """Solves a stream of positions. Each comes with a tag, which is given back with its answer."""

    def __init__(
        self,
        game: Game[Any, Any],
        solver: Solver[Any, Any],
        on_pool: Callable[[Iterable[tuple[Any, Any]]], Iterator[tuple[Any, int]]] | None,
    ) -> None:
        self._game = game
        self._solver = solver
        self._on_pool = on_pool

    def values(self, positions: Iterable[tuple[_Tag, Any]]) -> Iterator[tuple[_Tag, int]]:
        if self._on_pool is not None:
            return self._on_pool(positions)
        return ((tag, self._solver.value(state)) for tag, state in positions)

    def move_values(self, positions: Iterable[tuple[_Tag, Any]]) -> Iterator[tuple[_Tag, dict[Any, int]]]:
        game = self._game

        def children() -> Iterator[tuple[tuple[_Tag, Any, Any, int], Any]]:
            for tag, state in positions:
                moves = list(game.moves(state))
                for move in moves or [None]:  # A finished game stands for itself, to keep its place.
                    yield (tag, state, move, len(moves)), state if move is None else game.play(state, move)

        worths: dict[Any, int] = {}
        for (tag, state, move, count), value in self.values(children()):
            if move is not None:
                worths[move] = worth(game.reward(state, move), game.plays_again(state, move), value)
            if len(worths) == count:
                yield tag, worths
                worths = {}


@contextlib.contextmanager
def answers(game: Game[Any, Any], solver: Solver[Any, Any], processes: int) -> Iterator[Answers]:
    if processes == 1:
        yield Answers(game, solver, None)
        return
    from gamesolve._cli import jobs  # Slow to import.

    with jobs.pool(processes) as executor:
        yield Answers(game, solver, partial(jobs.values, solver, executor=executor))
