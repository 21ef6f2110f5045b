"""`Strategy`: a way to play that is proved to get a score."""

import os
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from gamesolve._core.checks import file_name
from gamesolve._core.freezing import is_hashable
from gamesolve._core.objects import is_compared_by_identity
from gamesolve._core.options import check_options
from gamesolve._core.rules import rules_of
from gamesolve._core.text import brief
from gamesolve._strategies.checking import BrokenStrategyError, Proof
from gamesolve._strategies.file import read_file, write_file
from gamesolve._strategies.graph import with_graph
from gamesolve._strategies.loading import play_through
from gamesolve.errors import CacheError, InputError, LimitError
from gamesolve.game import Game, Move, State

__all__ = ["Strategy"]

_State = TypeVar("_State")
_Move = TypeVar("_Move")


class Strategy(Generic[State, Move]):
    """One player's move in every position that can come up, checked against every defence.

    It comes from `Solver.strategy`, `Tablebase.strategy` or `load`.
    """

    def __init__(self, proof: Proof) -> None:
        if not isinstance(proof, Proof):
            raise InputError("a Strategy comes from Solver.strategy, Tablebase.strategy or Strategy.load")
        graph, self._score, self._plies = proof
        self._graph = graph
        self._moves: dict[int, Move] = {
            at: graph.edges[at][0][0] for at in graph.reached() if graph.is_ours[at] and graph.edges[at]
        }

    @staticmethod
    def load(
        path: str | os.PathLike[str], game: Game[_State, _Move], state: _State, *, on_turn: bool = True
    ) -> "Strategy[_State, _Move]":
        """Open a file that `save` wrote, and play it through from `state` against every reply.

        Only the game's five rules are used. A file that does not hold gets `CacheError`, with the line of
        play that breaks it.
        """
        check_options(on_turn=on_turn)
        name, rules = file_name(path), rules_of(game)
        score, nodes = read_file(name, on_turn)
        try:
            return Strategy(
                with_graph(rules, state, on_turn, lambda graph: play_through(graph, nodes, score))
            )
        except BrokenStrategyError as error:
            raise CacheError(f"the strategy in {name} does not hold: {error}") from None
        except LimitError as error:
            raise CacheError(f"{name} is too large to check: {error}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the strategy to a file, which is replaced whole or not at all."""
        write_file(file_name(path), self._graph, self._score)

    @property
    def score(self) -> int:
        """What its player gets at least, whatever the other does. Endless play is worth 0."""
        return self._score

    @property
    def on_turn(self) -> bool:
        """Whether its player is the one on turn at the start."""
        return self._graph.is_ours[0]

    @property
    def plies(self) -> int | None:
        """The length of its longest line, or `None` if play can go on for ever."""
        return self._plies

    def move(self, state: State) -> Move:
        """The move in a position that can come up with its player on turn. Any other gets `InputError`."""
        position = self._find(state)
        if position is None:
            key = self._graph.rules.default_key
            by_identity = is_compared_by_identity(type(state)) if key is None else key.doubt
            raise InputError(
                f"{brief(state)} does not come up in this strategy with its player on turn"
                + (
                    "; objects in these states count by identity, so give their class an __eq__"
                    if by_identity
                    else ""
                )
            )
        return self._move_in(state, position)

    def items(self) -> Iterator[tuple[State, Move]]:
        """Each position where its player is to move, with the move, breadth first."""
        for position in self._moves:
            state = self._graph.copy(self._graph.states[position])
            yield state, self._move_in(state, position)

    def __iter__(self) -> Iterator[State]:
        return (self._graph.copy(self._graph.states[position]) for position in self._moves)

    def __len__(self) -> int:
        return len(self._moves)

    def __contains__(self, state: Any) -> bool:
        try:
            return self._find(state) is not None
        except InputError:
            return False

    def __repr__(self) -> str:
        game, count = type(self._graph.rules.game).__name__, len(self)
        return f"<Strategy for {game}: score {brief(self._score)}, {count:,} position{'s' * (count != 1)}>"

    def _find(self, state: Any) -> int | None:
        graph = self._graph
        graph.rules.game.validate(state)
        if graph.rules.key is None and not is_hashable(state):
            return None
        position = graph.number_of(state, True)
        return position if position in self._moves else None

    def _move_in(self, state: State, position: int) -> Move:
        graph = self._graph
        if graph.rules.default_key is None:
            return self._moves[position]
        move: Move = graph.rules.keeping(state, graph.same_move, state, position)
        return move
