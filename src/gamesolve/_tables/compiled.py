"""A table from the compiled engine. Importing this imports the compiler."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._packing.layouts import Layout, MisfitError, word_count
from gamesolve._runtime.bailouts import ADVICE
from gamesolve._runtime.program import Executable, FaultError
from gamesolve._runtime.registry import Draft
from gamesolve._runtime.specialisation import place_of
from gamesolve._tables.entries import Entries, Entry, Listing, listing_of
from gamesolve._tables.explorer import explore_compiled, exploring_programs
from gamesolve._tables.files.file import pickled
from gamesolve._tables.files.key_forms import form_of, is_ambiguous, packer_of
from gamesolve._tables.packed_table import PackedTable, SortedRows, compile_settling
from gamesolve._tables.settler import Compiling, Settler
from gamesolve.errors import CompileError

_MOVES_ON_SETTINGS = 2**21
"""A program that serves many settings is slower, so a game with more moves than this gets its own."""


class OutgrownError(Exception):
    """A program that was made for other settings has faulted on these."""


class PackedEntries:
    def __init__(self, table: PackedTable) -> None:
        self._table = table
        self._count = table.graph.count
        self._form = form_of(table.key)
        self._pack = packer_of(self._form).pack

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled(self)

    def get(self, key: Any) -> Entry | None:
        try:
            return self._table.find(self._pack(key))
        except MisfitError:
            return None

    def in_order(self) -> Iterator[tuple[Any, Entry]] | None:
        table = self._table
        if table.graph.is_shuffled:
            return None
        return ((table.key_of(position), table.entry_of(position)) for position in range(self._count))

    def listing(self) -> Listing:
        rows = SortedRows(self._table)
        return listing_of(self._form, rows.column_bits, self._count, rows.read, 8)


def is_compiled(rules: Rules, starts: Sequence[Any]) -> bool:
    """Whether this process has a program for them already."""
    return exploring_programs(type(rules.game)).find(_without_hints(rules), _some(starts)) is not None


def draft_for(rules: Rules, starts: Sequence[Any], check_time: Callable[[], None]) -> Draft:
    return exploring_programs(type(rules.game)).draft_special(_without_hints(rules), starts, check_time)


def tabulate_compiled(
    rules: Rules,
    starts: Sequence[Any],
    max_states: int,
    meter: Meter,
    threads: int,
    compiling: Compiling,
    settler: Settler,
    *,
    is_trial: bool,
) -> Entries:
    """In a trial, the game has not yet cost enough to be worth a program of its own."""
    rules, programs = _without_hints(rules), exploring_programs(type(rules.game))
    executable = programs.find(rules, _some(starts))
    draft: Callable[[Callable[[], None]], Draft]
    while True:
        draft = partial(programs.draft, rules, starts)
        if executable is not None and (packed := _packed(executable.program.plan.state, starts, meter)):
            _require_one_number_a_key(executable)
            most_moves = _MOVES_ON_SETTINGS if executable.program.translation.has_settings else math.inf
            try:
                if table := explore_compiled(executable, packed, max_states, most_moves, meter, threads):
                    break
                draft = partial(programs.draft_special, rules, starts)
            except FaultError as fault:
                if is_trial and executable.program.translation.has_settings:
                    raise OutgrownError from None
                draft = partial(programs.revise, fault.with_traceback(None))  # Its frames hold the graph.
        with compiling() as check_time:
            executable = draft(check_time).finish()
            compile_settling()
            settler.compile()
    return settler.of_table(table) or PackedEntries(table)


def _some(starts: Sequence[Any]) -> Sequence[Any]:
    """Enough to tell, as a rule, whether a program has room for them all."""
    return starts[:: -1 - len(starts) // 64]


def _packed(layout: Layout, starts: Sequence[Any], meter: Meter) -> bytearray | None:
    size, packed = 8 * word_count(layout), bytearray()
    try:
        for start in starts:
            packed += layout.pack(start).to_bytes(size, "little")
            meter.check_time()
    except MisfitError:
        return None
    return packed


def _without_hints(rules: Rules) -> Rules:
    """But for `key`."""
    return attrs.evolve(rules, bounds=None, candidates=None, priority=None, parts=None, nim_value=None)


def _require_one_number_a_key(executable: Executable) -> None:
    """A search loses only time if it holds a position twice, but a table would count it twice."""
    rules = executable.rules
    if is_ambiguous(executable.program.plan.key):
        raise CompileError(
            f"{place_of(rules.key or rules.play)}: cannot compile a table whose keys mix classes with equal "
            f"values, such as int and bool, or tuple and a NamedTuple. {ADVICE}"
        )
