"""The positions that a strategy can lead to, found with the five rules and no hint."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar, cast

from gamesolve._core.outlines import has_own_equality, outline_of
from gamesolve._core.rules import Rules
from gamesolve._identity.keying import run_from
from gamesolve.errors import LimitError

MAX_POSITIONS = 5_000_000
MOST_RETURNS = 1000
"""A line that comes back to one place this often, in ever new states, is taken never to repeat a state."""

Edge = tuple[Any, int, int]
"""A move, what the strategy's player gains by it, and the number of the position that it leads to."""

_Result = TypeVar("_Result")


class Graph:
    """Numbered positions and the moves between them. Every score is seen by the strategy's player.

    A position is a state together with whether that player is on turn, since a state need not say so.
    """

    def __init__(self, rules: Rules, start: Any, on_turn: bool) -> None:
        self.rules = rules
        self.guarded = rules.guarded(start)
        self.states: list[Any] = []
        self.is_ours: list[bool] = []
        self.edges: list[Sequence[Edge]] = []
        self.final_scores: dict[int, int] = {}
        self.numbers: dict[Hashable, int] = {}
        """The number of each position, by its `identity`. The start has number 0."""
        self._by_key: dict[Hashable, list[int]] | None = None
        self._placed_keys: set[Hashable] = set()
        self.place(self.copy(start), on_turn)

    def identity(self, state: Any, is_ours: bool) -> tuple[Hashable, Hashable, bool]:
        """A proof cannot trust a state's own `==`, which may merge mirror images as a `key` does."""
        key = self.rules.checked_key(state)
        if has_own_equality(type(state)):
            self.guarded.legal_moves(state)  # A memo in the state is then filled, wherever it came from.
        return key, outline_of(state), is_ours

    def number_of(self, state: Any, is_ours: bool) -> int | None:
        """The number of a user's state, in which 1 may stand for `True`."""
        identity = self.identity(state, is_ours)
        if identity in self.numbers:
            return self.numbers[identity]
        if self._by_key is None:
            by_key = dict[Hashable, list[int]]()
            for (key, _, side), number in cast(Any, self.numbers).items():
                by_key.setdefault((key, side), []).append(number)
            self._by_key = by_key
        if equals := self._by_key.get(identity[::2], ()):
            self.guarded.legal_moves(state)  # It fills any memo, as it has in ours.
        outline = outline_of(state, has_numbers=False)
        return next((n for n in equals if outline_of(self.states[n], has_numbers=False) == outline), None)

    def copy(self, state: Any) -> Any:
        """Copy a mutable state, so that the strategy and its user do not share it."""
        key = self.rules.default_key
        return state if key is None else key.copy(state)

    def place(self, state: Any, is_ours: bool) -> int:
        """Add a position under its `identity`."""
        identity = self.identity(state, is_ours)
        self._placed_keys.add(identity[0])
        return self.add(state, is_ours, identity)

    def placed(self, state: Any, is_ours: bool) -> int:
        """The number that `place` has given a position, or -1. For most, a costly outline is not needed."""
        is_likely = self.rules.checked_key(state) in self._placed_keys
        return self.numbers.get(self.identity(state, is_ours), -1) if is_likely else -1

    def add(self, state: Any, is_ours: bool, identity: Hashable) -> int:
        """The number of a position. A new one has no edges yet."""
        number = self.numbers.setdefault(identity, len(self.states))
        if number == len(self.states):
            if number == MAX_POSITIONS:
                raise LimitError(f"the strategy leads to more than {MAX_POSITIONS:,} positions")
            self.states.append(state)
            self.is_ours.append(is_ours)
            self.edges.append(())
        return number

    def legal_moves(self, position: int) -> Sequence[Any]:
        """The moves of a position. If there are none, its final score is noted."""
        state = self.states[position]
        moves = self.guarded.legal_moves(state)
        if not moves:
            score = self.guarded.score_of(state)
            self.final_scores[position] = score if self.is_ours[position] else -score
        return moves

    def step(self, position: int, move: Any) -> tuple[Any, int, bool]:
        """The next state, what the strategy's player gains, and whether they are then on turn."""
        child, reward, again = self.guarded.step(self.states[position], move)
        return (child, reward, again) if self.is_ours[position] else (child, -reward, not again)

    def edge(self, position: int, move: Any) -> Edge:
        child, gain, is_ours = self.step(position, move)
        return move, gain, self.place(child, is_ours)

    def same_move(self, state: Any, position: int) -> Any:
        """Our move at a position, for a state with its contents. A move may be an object in the state."""
        move, gain, target = self.edges[position][0]
        legal = self.guarded.legal_moves(state)
        if move in legal:
            return move
        effect = self.identity(self.states[target], self.is_ours[target]), gain
        for other in legal:
            child, reward, again = self.guarded.step(state, other)
            if (self.identity(child, again), reward) == effect:
                return other
        return move

    def reached(self) -> list[int]:
        """The positions that the edges lead to from the start, breadth first."""
        found, seen = [0], {0}
        for position in found:
            for _, _, target in self.edges[position]:
                if target not in seen:
                    seen.add(target)
                    found.append(target)
        return found

    def path(
        self, source: int, is_goal: Callable[[int], bool], may_take: Callable[[int, Edge], bool] | None = None
    ) -> list[Edge]:
        """The fewest edges from a position to a goal, which must be in reach."""
        came_by: dict[int, tuple[int, Edge] | None] = {source: None}
        waiting = deque([source])
        while not is_goal(position := waiting.popleft()):
            for edge in self.edges[position]:
                if edge[2] not in came_by and (may_take is None or may_take(position, edge)):
                    came_by[edge[2]] = position, edge
                    waiting.append(edge[2])
        edges = []
        while (arrival := came_by[position]) is not None:
            position, edge = arrival
            edges.append(edge)
        return edges[::-1]

    def path_to(self, position: int, source: int = 0) -> list[Edge]:
        return self.path(source, position.__eq__)


def with_graph(rules: Rules, state: Any, on_turn: bool, action: Callable[[Graph], _Result]) -> _Result:
    """Give `action` a graph of the start alone, under the same rules without their hints."""
    five = rules.moves, rules.play, rules.final_score, rules.reward, rules.plays_again
    bare = Rules(rules.game, *five, impartial=False, hints=())
    return run_from(bare, state, lambda keyed: action(Graph(keyed, state, on_turn)))


def keeps_returning(places: Iterable[Hashable]) -> bool:
    return max(Counter(places).values()) > MOST_RETURNS
