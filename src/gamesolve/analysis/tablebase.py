"""Tables of every position that a game can reach, repetition included."""

import copy
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic

from gamesolve._core.freezing import is_hashable
from gamesolve._core.limits import first_repeat
from gamesolve._core.meter import Meter
from gamesolve._core.options import check_options
from gamesolve._core.rules import Rules, rules_of
from gamesolve._core.scores import worth
from gamesolve._core.text import brief
from gamesolve._results import Progress
from gamesolve._tables.graph import MOST_STATES, explore
from gamesolve._tables.retrograde import backward_induction, retrograde_analysis
from gamesolve.errors import InputError, RulesError
from gamesolve.game import Game, Move, State

__all__ = ["Tablebase", "tabulate"]

# A line that meets one key this often in ever new states is taken never to repeat a state.
_MOST_RETURNS = 1000


def tabulate(
    game: Game[State, Move],
    state: State,
    *,
    max_states: int = 5_000_000,
    progress: Callable[[Progress], object] | None = None,
) -> "Tablebase[State, Move]":
    """Solve every position that can be reached from `state`. Endless play is worth 0.

    Of the hints it uses only `key`. Past `max_states` distinct keys it raises `LimitError`.
    `progress` is called about twice a second, and once at the end with the value of `state`.
    """
    if type(max_states) is not int or max_states < 1:
        raise InputError(f"max_states is {brief(max_states)}; expected an integer of 1 or more")
    check_options(progress=progress)
    rules = rules_of(game)
    rules.accept(state)
    meter = Meter(progress=progress)
    graph = explore(rules, state, min(max_states, MOST_STATES), meter)
    if graph.rewards is None:
        values, distances = retrograde_analysis(graph, meter)
    else:
        values, distances = backward_induction(graph, meter), None
    if progress is not None:
        progress(Progress(meter.nodes, meter.seconds, values[0], values[0]))
    return Tablebase(rules, _own(state), graph.numbers, values, distances)


class Tablebase(Generic[State, Move]):
    """The solved positions of a game, as `tabulate` gives them. Any other state gets `InputError`."""

    def __init__(
        self,
        rules: Rules,
        start: State,
        numbers: dict[Any, int],
        values: Sequence[int],
        distances: Sequence[int] | None,
    ) -> None:
        self._rules = rules
        self._start = start
        self._numbers = numbers
        self._values = values
        self._distances = distances

    def value(self, state: State) -> int:
        """The value under best play, for the player on turn."""
        return self._values[self._look_up(state)]

    def distance(self, state: State) -> int | None:
        """The plies left when both sides play `best_moves`.

        It is `None` for a value of 0, and throughout a table that holds a nonzero reward.
        """
        return self._distance(self._look_up(state))

    def best_moves(self, state: State) -> tuple[Move, ...]:
        """The moves of the best value, in the order of `moves`.

        Where there is a `distance`, only the winner's quickest and the loser's slowest of them.
        """
        return tuple(move for move, _, _ in self._best_steps(state, self._look_up(state)))

    def best_line(self, state: State) -> tuple[Move, ...]:
        """The first of `best_moves` again and again, to the end or until a position first repeats."""
        number = self._look_up(state)
        line: list[Move] = []
        path, seen, returns = [number], set(), Counter[int]()
        while (position := self._rules.position(state)) not in seen and (
            step := next(self._best_steps(state, number), None)
        ):
            seen.add(position)
            move, state, number = step
            line.append(move)
            path.append(number)
            returns[number] += 1
            # States that count plies never repeat, so there the key says what a position is.
            if returns[number] > _MOST_RETURNS and (repeat := first_repeat(path)):
                return tuple(line[: repeat.stop])
        return tuple(line)

    def __len__(self) -> int:
        """The number of distinct keys."""
        return len(self._numbers)

    def __iter__(self) -> Iterator[State]:
        """One state for each key, nearest to the start first."""
        return iter(self._numbers) if self._rules.key is None else self._walk()

    def __contains__(self, state: Any) -> bool:
        try:
            self._look_up(state)
        except InputError:
            return False
        return True

    def __repr__(self) -> str:
        return f"<Tablebase of {len(self):,} positions of {type(self._rules.game).__name__}>"

    def _walk(self) -> Iterator[State]:
        """Find the states again. Keeping one beside each key would double the table's size."""
        rules = self._rules
        found = bytearray(len(self))
        found[0] = True
        waiting = deque([self._start])
        while waiting:
            state = waiting.popleft()
            yield _own(state)
            for move in rules.legal_moves(state):
                child = rules.play(state, move)
                number = self._child_number(state, child)
                if not found[number]:
                    found[number] = True
                    waiting.append(child)

    def _best_steps(self, state: State, number: int) -> Iterator[tuple[Move, State, int]]:
        """Each best move, with the state that it leads to and that state's number."""
        value, distance = self._values[number], self._distance(number)
        rules = self._rules.guarded(state)
        moves = rules.legal_moves(state)
        found = False
        for move in moves:
            child, reward, again = rules.step(state, move)
            target = self._child_number(state, child)
            if worth(reward, again, self._values[target]) == value and (
                distance is None or self._distance(target) == distance - 1
            ):
                found = True
                yield move, child, target
        if moves and not found:
            raise _mismatch(state)

    def _distance(self, number: int) -> int | None:
        return self._distances[number] if self._distances is not None and self._values[number] else None

    def _look_up(self, state: State) -> int:
        self._rules.game.validate(state)
        key = self._rules.key_of(state)
        try:
            return self._numbers[key]
        except (KeyError, TypeError):
            raise InputError(
                f"{brief(state)} is not in the table of positions reached from {brief(self._start)}"
            ) from None

    def _child_number(self, state: State, child: State) -> int:
        number = self._numbers.get(self._rules.key_of(child))
        if number is None:
            raise _mismatch(state)
        return number


def _own(state: State) -> State:
    """A state that the table and its user do not share, if the user could change it."""
    return state if is_hashable(state) else copy.deepcopy(state)


def _mismatch(state: object) -> RulesError:
    return RulesError(
        f"the moves of {brief(state)} are not those tabulated for its key; "
        "gamesolve.testing.check_game finds the method at fault"
    )
