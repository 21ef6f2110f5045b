"""A table from the compiled engine. Importing this imports the compiler."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._packing.coercing import nearest_code
from gamesolve._packing.layouts import MisfitError
from gamesolve._runtime.bailouts import ADVICE
from gamesolve._runtime.jit import Jit
from gamesolve._runtime.program import Executable, Kernel, Program
from gamesolve._runtime.specialisation import place_of
from gamesolve._tables.chance.compiled_jobs import CompiledJobs
from gamesolve._tables.dict_entries import DictEntries
from gamesolve._tables.entries import Counts, Entries, Entry, Listing, listing_of
from gamesolve._tables.expansion import expand
from gamesolve._tables.explorer import explore_compiled
from gamesolve._tables.files.file import pickled
from gamesolve._tables.files.key_forms import form_of, has_form, is_ambiguous, packer_of
from gamesolve._tables.kernel.exploring import explore
from gamesolve._tables.packed_table import PackedTable, SortedRows, compile_settling
from gamesolve._tables.settler import Settler
from gamesolve.errors import CompileError

_MOVES_ON_GENERAL = 2**21
"""A program that serves many settings is slower, so a game with more moves than this gets its own."""


def _prepare(rules: Rules) -> None:
    compile_settling()
    if rules.chances is not None:
        CompiledJobs()


KERNEL = Kernel(explore, expand, _prepare)


class PackedEntries:
    def __init__(self, table: PackedTable) -> None:
        self._table = table
        self._count: int = table.graph.count
        self._form = form_of(table.key)
        self._pack = packer_of(self._form).pack

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled(self)

    def get(self, key: Any, state: Any = None) -> Entry | None:
        try:
            return self._table.find(self._pack(key))
        except MisfitError:
            return None

    def in_order(self) -> Iterator[tuple[Any, Entry]] | None:
        return _in_order(self._table)

    def counts(self) -> Counts:
        return self._table.counts()

    def listing(self) -> Listing:
        rows = SortedRows(self._table)
        return listing_of(self._form, rows.column_bits, self._count, rows.read, 8)


class ConvertedEntries:
    """A table whose packed keys are not those of a file, such as the contents of mutable states."""

    def __init__(self, table: PackedTable, program: Program) -> None:
        self._table, self._plan = table, program.plan
        self._count: int = table.graph.count

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled(self)

    def get(self, key: Any, state: Any = None) -> Entry | None:
        plan = self._plan
        code = nearest_code(plan.key, plan.form.unwrap(state) if plan.form.contents else key)
        entry = None if code is None else self._table.find(code)
        return entry if code is not None and entry and plan.key_of(code) == key else None

    def in_order(self) -> Iterator[tuple[Any, Entry]] | None:
        return _in_order(self._table)

    def counts(self) -> Counts:
        return self._table.counts()

    def listing(self) -> Listing:
        table, positions = self._table, range(self._count)
        rows = list(map(table.entry_of, positions))
        columns: Any = {name: [row[name] for row in rows] for name in table.columns}
        return DictEntries({table.key_of(position): position for position in positions}, columns).listing()


def _in_order(table: PackedTable) -> Iterator[tuple[Any, Entry]] | None:
    if table.graph.is_shuffled:
        return None
    return ((table.key_of(position), table.entry_of(position)) for position in range(table.graph.count))


def entries_of(table: PackedTable, program: Program) -> Entries:
    return PackedEntries(table) if has_form(table.key) else ConvertedEntries(table, program)


def counts_keys_once(program: Program) -> bool:
    """Whether equal keys have equal words. Exact contents tell 1 from `True`, as a layout does."""
    plan = program.plan
    return plan.form.contents == "exact" or not (is_ambiguous(plan.key) or _has_own_equality(program))


def _has_own_equality(program: Program) -> bool:
    return program.is_mutable and program.plan.rules.key is None


def tabulate_compiled(
    jit: Jit, starts: Sequence[Any], max_states: int, meter: Meter, threads: int, settler: Settler
) -> Entries:
    """The table, by the JIT's executable. It raises `CompileError` where that can go no further."""

    def explored(most_moves: float) -> PackedTable | None:
        executable: Any = jit.executable
        require_one_number_a_key(executable)
        packed = bytearray()
        for start in starts:
            packed += executable.packed(start)
            meter.check_time()
        most_moves = most_moves if executable.is_general else math.inf
        return explore_compiled(executable, packed, max_states, most_moves, meter, threads)

    table = explored(_MOVES_ON_GENERAL)
    while table is None:
        jit.specialise()
        table = explored(math.inf)
    return settler.of_table(table) or entries_of(table, jit.executable.program)  # type: ignore[union-attr]


def require_one_number_a_key(executable: Executable) -> None:
    """Refuse keys that pack in two ways. A search only loses time, but a table would count them twice."""
    rules = executable.rules
    if _has_own_equality(executable.program):
        raise CompileError(
            f"{place_of(rules.play)}: cannot compile a table of objects that have their own ==; give the "
            f"game a key method. {ADVICE}"
        )
    if not counts_keys_once(executable.program):
        rule = rules.play if rules.default_key else rules.key or rules.play
        raise CompileError(
            f"{place_of(rule)}: cannot compile a table whose keys mix classes with equal "
            f"values, such as int and bool, or tuple and a NamedTuple. {ADVICE}"
        )
