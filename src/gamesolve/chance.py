"""Expected scores in games with dice."""

import math
import os
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar, overload

from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName, check_options
from gamesolve._core.rules import chance_rules_of
from gamesolve._identity.keying import run_from
from gamesolve._results import Progress
from gamesolve._tables.entries import Entry
from gamesolve._tables.options import USUAL_MEMORY_MB, checked_place
from gamesolve._tables.solved import EXPECTATIONS, SolvedStates
from gamesolve._tables.table import SolvedTable
from gamesolve.game import ChanceGame, Move, State

__all__ = ["Expectations", "expect"]

if TYPE_CHECKING:  # `typing` has defaults only from Python 3.13. Type checkers bring this module with them.
    from concurrent.futures import Executor

    import typing_extensions

    Value = typing_extensions.TypeVar("Value", bound=float | Fraction, covariant=True, default=float)
else:
    Value = TypeVar("Value", bound=float | Fraction, covariant=True)
_State = TypeVar("_State")
_Move = TypeVar("_Move")


@overload
def expect(
    game: ChanceGame[State, Move],
    state: State,
    *,
    exact: Literal[False] = False,
    tolerance: float = 1e-9,
    max_states: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    engine: EngineName = "auto",
    threads: int = 1,
    time_limit: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    stage: Callable[[State], int | tuple[int, ...]] | None = None,
    memory_mb: float = USUAL_MEMORY_MB,
    executor: "Executor | None" = None,
) -> "Expectations[State, Move, float]": ...


@overload
def expect(
    game: ChanceGame[State, Move],
    state: State,
    *,
    exact: Literal[True],
    tolerance: float = 1e-9,
    max_states: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    engine: EngineName = "auto",
    threads: int = 1,
    time_limit: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    stage: Callable[[State], int | tuple[int, ...]] | None = None,
    memory_mb: float = USUAL_MEMORY_MB,
    executor: "Executor | None" = None,
) -> "Expectations[State, Move, Fraction]": ...


@overload
def expect(
    game: ChanceGame[State, Move],
    state: State,
    *,
    exact: bool,
    tolerance: float = 1e-9,
    max_states: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    engine: EngineName = "auto",
    threads: int = 1,
    time_limit: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    stage: Callable[[State], int | tuple[int, ...]] | None = None,
    memory_mb: float = USUAL_MEMORY_MB,
    executor: "Executor | None" = None,
) -> "Expectations[State, Move, float | Fraction]": ...


def expect(
    game: ChanceGame[State, Move],
    state: State,
    *,
    exact: bool = False,
    tolerance: float = 1e-9,
    max_states: int | None = None,
    progress: Callable[[Progress], object] | None = None,
    engine: EngineName = "auto",
    threads: int = 1,
    time_limit: float | None = None,
    folder: str | os.PathLike[str] | None = None,
    stage: Callable[[State], int | tuple[int, ...]] | None = None,
    memory_mb: float = USUAL_MEMORY_MB,
    executor: "Executor | None" = None,
) -> "Expectations[State, Move, Any]":
    """The expected score under best play of every position that can be reached from `state`.

    Values are floats that are proven to be within `tolerance`, or with `exact`, fractions. Where the players
    can keep play going for ever, it raises `RulesError`. Past `max_states` distinct keys, `time_limit` or the
    machine's memory, or if the tolerance cannot be proved, it raises `LimitError`. `progress` is called about
    twice a second, and once at the end with the whole numbers around the value of `state`.

    `max_states`, `folder`, `memory_mb` and `executor` are as for `tabulate`. On disk, each stage must fit in
    `memory_mb`. `stage` gives a state's, as an integer or a tuple of them, which no move may lower.
    """
    rules = chance_rules_of(game)
    check_options(exact=exact)
    disk, max_states = checked_place(folder, stage, memory_mb, executor, max_states)
    if not exact:
        check_options(tolerance=tolerance)
    check_options(progress=progress, engine=engine, threads=threads, time_limit=time_limit)
    # Imported here, so that programs that build no table do not wait for it.
    from gamesolve._tables.building import build
    from gamesolve._tables.chance.expectimax import Expectimax

    meter = Meter(time_limit, progress=progress)
    allowed = None if exact else float(tolerance)
    if disk is None:
        rules = run_from(rules, state, lambda keyed: keyed)
        settler = Expectimax(rules, state, allowed, meter, threads)
        solved = build(rules, [state], max_states, meter, engine, threads, settler)
        exponent, bound, _ = settler.accuracy
    else:
        from gamesolve._tables.disk.building import build_in_folder

        solved = build_in_folder(rules, [state], max_states, meter, engine, threads, disk, allowed)
        exponent, bound = solved.stated("exponent", int), solved.stated("error", float)
    table = Expectations[State, Move, Any](solved, exponent, bound)
    if progress is not None:
        value, error = Fraction(table.value(state)), Fraction(table.error)
        progress(Progress(meter.nodes, meter.seconds, math.floor(value - error), math.ceil(value + error)))
    return table


class Expectations(SolvedTable[State], Generic[State, Move, Value]):
    """The solved positions of a game with chance, from `expect` or `load`. Any other gets `InputError`."""

    def __init__(self, solved: SolvedStates, exponent: int, error: float) -> None:
        super().__init__(solved)
        self._exponent = exponent
        self._error = error

    def __class_getitem__(cls, types: Any) -> Any:
        """`Value` may be left out, and is then `float`."""
        is_short = cls is Expectations and isinstance(types, tuple) and len(types) == 2
        return super().__class_getitem__((*types, float) if is_short else types)  # type: ignore[misc]

    @staticmethod
    def load(
        path: str | os.PathLike[str], game: ChanceGame[_State, _Move]
    ) -> "Expectations[_State, _Move, Any]":
        """Open a file from `save`, or a finished folder. Other rules, or damage, get `CacheError`."""
        solved = SolvedStates.load(path, game, EXPECTATIONS)
        return Expectations(solved, solved.stated("exponent", int), solved.stated("error", float))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table to a file, which is replaced whole or not at all."""
        self._solved.save(path, EXPECTATIONS, exponent=self._exponent, error=self._error)

    @property
    def error(self) -> float:
        """A proven bound on how far any value is off, rounding included. It is 0 in an exact table."""
        return self._error

    def value(self, state: State) -> Value:
        """The expected score under best play, for the player on turn."""
        return self._value(self._solved.entry(state))

    def move_values(self, state: State) -> dict[Move, Value]:
        """What each move is worth to the mover, in the order of `moves`. Empty at a chance state."""
        return {move: self._given(worth) for move, worth in self._worths(state).items()}

    def best_moves(self, state: State) -> tuple[Move, ...]:
        """The moves within twice `error` of the top, which include every optimal one."""
        worths = self._worths(state)
        least = max(worths.values(), default=0) - 2 * Fraction(self._error)
        return tuple(move for move, worth in worths.items() if worth >= least)

    def items(self) -> Iterator[tuple[State, Value]]:
        """Each state with its value, in the order of iteration."""
        return ((state, self._value(entry)) for state, entry in self._solved.items())

    def _worths(self, state: State) -> dict[Move, Fraction]:
        self._solved.entry(state)
        return self._solved.rules.keeping(state, self._list_worths, state)

    def _list_worths(self, state: State) -> dict[Move, Fraction]:
        rules = self._solved.rules.guarded(state)
        moves, weights = rules.branches(state)
        worths = {}
        for move in () if weights else moves:
            child, reward, again = rules.step(state, move)
            value = self._stored(self._solved.child_entry(state, child))
            worths[move] = reward + value if again else reward - value
        return worths

    def _stored(self, entry: Entry) -> Fraction:
        return Fraction(entry["value"], entry.get("denominator", 1)) * Fraction(2) ** self._exponent

    def _value(self, entry: Entry) -> Value:
        value = self._stored(entry) if "denominator" in entry else math.ldexp(entry["value"], self._exponent)
        return value  # type: ignore[return-value]

    def _given(self, worth: Fraction) -> Value:
        return float(worth) if self._error else worth  # type: ignore[return-value]
