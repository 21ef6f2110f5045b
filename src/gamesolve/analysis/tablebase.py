"""Tables of every position that a game can reach, repetition included."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from gamesolve._core.checks import is_iterable, not_impartial
from gamesolve._core.limits import first_repeat
from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName, check_options
from gamesolve._core.rules import rules_of
from gamesolve._core.scores import worth
from gamesolve._core.text import brief
from gamesolve._results import Progress
from gamesolve._strategies.building import from_table
from gamesolve._tables.entries import Entry
from gamesolve._tables.options import USUAL_MEMORY_MB, checked_place
from gamesolve._tables.solved import TABLEBASE, SolvedStates, mismatch
from gamesolve._tables.table import SolvedTable
from gamesolve.errors import InputError
from gamesolve.game import Game, Move, State
from gamesolve.strategy import Strategy

if TYPE_CHECKING:
    from concurrent.futures import Executor

__all__ = ["Tablebase", "tabulate"]

_State = TypeVar("_State")
_Move = TypeVar("_Move")

# A line that meets one key this often in ever new states is taken never to repeat a state.
_MOST_RETURNS = 1000
_NO_STATE: Any = object()  # `None` is a valid state.


def tabulate(
    game: Game[State, Move],
    state: State = _NO_STATE,
    *,
    starts: Iterable[State] | None = None,
    max_states: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    engine: EngineName = "auto",
    threads: int = 1,
    time_limit: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    stage: Callable[[State], int | tuple[int, ...]] | None = None,
    memory_mb: float = USUAL_MEMORY_MB,
    executor: "Executor | None" = None,
) -> "Tablebase[State, Move]":
    """Solve every position that can be reached from `state`, or from any of `starts`.

    Endless play is worth 0. Of the hints it uses only `key`. Past `max_states` distinct keys, `time_limit`
    or the machine's memory, it raises `LimitError`. `progress` is called about twice a second, and once at
    the end with the value of the first start.

    In memory, `max_states` is 5,000,000 by default. With a `folder` it has none: the table is built on disk
    within `memory_mb`, by `threads` or an `executor`, and the same call goes on after any stop.
    """
    if (state is _NO_STATE) == (starts is None):
        raise InputError("tabulate takes exactly one of state and starts")
    if starts is not None and not is_iterable(starts):
        raise InputError(f"starts is {brief(starts)}; expected an iterable of states")
    disk, max_states = checked_place(folder, stage, memory_mb, executor, max_states)
    check_options(progress=progress, engine=engine, threads=threads, time_limit=time_limit)
    # Imported here, so that programs that build no table do not wait for it.
    from gamesolve._tables.building import build
    from gamesolve._tables.retrograde import Minimax

    meter = Meter(time_limit, progress=progress)
    states = [state] if starts is None else starts
    rules = rules_of(game)
    if disk is None:
        solved = build(rules, states, max_states, meter, engine, threads, Minimax(rules, meter))
    else:
        from gamesolve._tables.disk.building import build_in_folder

        solved = build_in_folder(rules, states, max_states, meter, engine, threads, disk)
    if progress is not None:
        value = next(solved.items())[1]["value"]
        progress(Progress(meter.nodes, meter.seconds, value, value))
    return Tablebase(solved)


class Tablebase(SolvedTable[State], Generic[State, Move]):
    """The solved positions of a game, from `tabulate` or `load`. Any other state gets `InputError`."""

    @staticmethod
    def load(path: str | os.PathLike[str], game: Game[_State, _Move]) -> "Tablebase[_State, _Move]":
        """Open a file from `save`, or a finished folder. Other rules, or damage, get `CacheError`."""
        return Tablebase(SolvedStates.load(path, game, TABLEBASE))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table to a file, which is replaced whole or not at all."""
        self._solved.save(path, TABLEBASE)

    def value(self, state: State) -> int:
        """The value under best play, for the player on turn."""
        return self._solved.entry(state)["value"]

    def distance(self, state: State) -> int | None:
        """The plies left when both sides play `best_moves`.

        It is `None` for a value of 0, and throughout a table that holds a nonzero reward.
        """
        return _distance(self._solved.entry(state))

    def grundy(self, state: State) -> int:
        """The Sprague-Grundy value, in an impartial game without cycles."""
        rules = self._solved.rules
        if not rules.impartial:
            raise not_impartial(rules.game)
        value = self._solved.entry(state).get("grundy")
        if value is None:
            raise InputError("grundy needs a game without cycles, and positions in this table repeat")
        return value

    def counts(self) -> dict[tuple[int, int | None], int]:
        """How many positions have each value and `distance`, in ascending order. No move is played."""
        counts = sorted(self._solved.counts().items())
        return {(value, plies if value else None): count for (value, plies), count in counts}

    def best_moves(self, state: State) -> tuple[Move, ...]:
        """The moves of the best value, in the order of `moves`.

        Where there is a `distance`, only the winner's quickest and the loser's slowest of them.
        """
        steps = self._best_steps(state, self._solved.entry(state))
        return self._solved.rules.keeping(state, tuple, map(itemgetter(0), steps))

    def best_line(self, state: State) -> tuple[Move, ...]:
        """The first of `best_moves` again and again, to the end or until a position first repeats."""
        return self._solved.rules.keeping(state, self._line_from, state, self._solved.entry(state))

    def strategy(self, state: State, *, on_turn: bool = True) -> Strategy[State, Move]:
        """A strategy that gets the state's value against every defence, checked against the rules alone.

        With `on_turn=False` it is for the other player, and gets minus the value.
        """
        check_options(on_turn=on_turn)
        return Strategy(from_table(self, self._solved.rules, state, on_turn))

    def _line_from(self, state: State, entry: Entry) -> tuple[Move, ...]:
        rules = self._solved.rules
        line: list[Move] = []
        path, seen, returns = [rules.key_of(state)], set(), Counter[Any]()
        while (position := rules.position(state)) not in seen and (
            step := next(self._best_steps(state, entry), None)
        ):
            seen.add(position)
            move, state, entry = step
            line.append(move)
            path.append(key := rules.key_of(state))
            returns[key] += 1
            # States that count plies never repeat, so there the key says what a position is.
            if returns[key] > _MOST_RETURNS and (repeat := first_repeat(path)):
                return tuple(line[: repeat.stop])
        return tuple(line)

    def items(self) -> Iterator[tuple[State, int]]:
        """Each state with its value, in the order of iteration."""
        return ((state, entry["value"]) for state, entry in self._solved.items())

    def _best_steps(self, state: State, entry: Entry) -> Iterator[tuple[Move, State, Entry]]:
        """Each best move, with the state that it leads to and that state's entry."""
        value, distance = entry["value"], _distance(entry)
        rules = self._solved.rules.guarded(state)
        moves = rules.legal_moves(state)
        found = False
        for move in moves:
            child, reward, again = rules.step(state, move)
            target = self._solved.child_entry(state, child)
            if worth(reward, again, target["value"]) == value and (
                distance is None or _distance(target) == distance - 1
            ):
                found = True
                yield move, child, target
        if moves and not found:
            raise mismatch(state)


def _distance(entry: Entry) -> int | None:
    return entry.get("distance") if entry["value"] else None
