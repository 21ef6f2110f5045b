"""Builds a table on the engine that the JIT has ready.

A compiled build starts from the beginning. Python waits meanwhile, and goes on where it was if that fails.
"""

import contextlib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.options import EngineName
from gamesolve._core.rules import Rules, UnhashableError
from gamesolve._core.sampling import sample_states
from gamesolve._core.table_limits import out_of_memory
from gamesolve._identity.keying import Keying
from gamesolve._runtime.jit import Jit, Target
from gamesolve._tables.entries import Entries
from gamesolve._tables.files.stamp import stamp_of
from gamesolve._tables.graph import explore
from gamesolve._tables.settler import Settler
from gamesolve._tables.solved import SolvedStates, distinct_starts
from gamesolve.errors import CompileError

if TYPE_CHECKING:
    from gamesolve._runtime.registry import Registry

_SECONDS_TO_SWITCH = 1.0  # With less time than this left, Python has the better chance of finishing.
_PLIES_OF_BLAME = 1000


def _new_registry() -> "Registry":
    from gamesolve._runtime.registry import Registry
    from gamesolve._tables.compiled import KERNEL

    return Registry(KERNEL)


TABLES = Target(_new_registry, threshold=0.5, is_pooled=False)


def bare(rules: Rules) -> Rules:
    """The rules without the hints that a table does not use. It follows every move, so that leaves `key`."""
    return attrs.evolve(rules, bounds=None, candidates=None, priority=None, parts=None, nim_value=None)


def build(
    rules: Rules,
    states: Iterable[Any],
    max_states: int,
    meter: Meter,
    engine: EngineName,
    threads: int,
    settler: Settler,
) -> SolvedStates:
    def solve(rules: Rules, starts: Sequence[Any], _: bool) -> SolvedStates:
        stamp, jit = stamp_of(rules, starts), Jit(TABLES, bare(rules), meter, engine)
        entries = rules.keeping(
            starts[0], _Builder(rules, starts, max_states, meter, threads, settler, jit).entries
        )
        return SolvedStates(rules, entries, starts, [stamp, stamp_of(rules, starts)])

    with contextlib.suppress(MemoryError):
        return from_starts(Keying(rules), states, max_states, meter, solve)
    raise out_of_memory()  # Only out here has the error let go of all that was built.


def from_starts(
    keying: Keying,
    states: Iterable[Any],
    max_states: int,
    meter: Meter,
    solve: Callable[[Rules, Sequence[Any], bool], SolvedStates],
    is_again: bool = False,
) -> SolvedStates:
    """Give `solve` the rules and the distinct starts. If play needs the default key, do so again with it."""
    rules, starts = distinct_starts(keying, states, max_states, meter)
    try:
        return solve(rules, starts, is_again)
    except UnhashableError as error:
        return keying.again(error, lambda: from_starts(keying, starts, max_states, meter, solve, True))


class _BuiltError(Exception):
    """Unwinds the Python engine, since the compiled one has overtaken it."""

    def __init__(self, entries: Entries) -> None:
        self.entries = entries


@attrs.define
class _Builder:
    _rules: Rules
    _starts: Sequence[Any]
    _max_states: int
    _meter: Meter
    _threads: int
    _settler: Settler
    _jit: Jit

    def entries(self) -> Entries:
        meter, jit = self._meter, self._jit
        try:
            jit.begin(self._starts)
            self._try_compiled()
            rules = attrs.evolve(self._rules, check_time=meter.check_time)
            graph = explore(rules, self._starts, self._max_states, meter)
        except _BuiltError as built:
            return built.entries
        except CompileError:
            self._blame_weights()
            raise
        finally:
            meter.set_alarm(math.inf, None)
        return self._settler.of_graph(graph, jit)

    def _blame_weights(self) -> None:
        """Raise `RulesError` for a weight that is a float, which does not compile but is the rules' fault."""
        if self._rules.chances is not None:
            for state in sample_states(self._rules, self._starts, _PLIES_OF_BLAME):
                self._rules.outcomes(state)

    def _advance_compiling(self) -> None:
        if self._meter.seconds_left >= _SECONDS_TO_SWITCH:
            self._jit.advance()
            self._try_compiled()

    def _try_compiled(self) -> None:
        """Raise `_BuiltError` if there is code that builds the table, or else set the compiler's turn."""
        while self._jit.executable is not None:
            from gamesolve._tables.compiled import tabulate_compiled

            job = self._starts, self._max_states, self._meter, self._threads
            try:
                raise _BuiltError(tabulate_compiled(self._jit, *job, self._settler))
            except CompileError as error:
                self._jit.recover(error)
        self._meter.set_alarm(self._jit.seconds_until_due, self._advance_compiling)
