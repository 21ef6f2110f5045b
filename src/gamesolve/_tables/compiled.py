"""A table from the compiled engine. Importing this imports the compiler."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._packing.layouts import MisfitError
from gamesolve._runtime.bailouts import ADVICE
from gamesolve._runtime.jit import Jit
from gamesolve._runtime.program import Executable, Kernel
from gamesolve._runtime.specialisation import place_of
from gamesolve._tables.chance.compiled_jobs import CompiledJobs
from gamesolve._tables.entries import Entries, Entry, Listing, listing_of
from gamesolve._tables.expansion import expand
from gamesolve._tables.explorer import explore_compiled
from gamesolve._tables.files.file import pickled
from gamesolve._tables.files.key_forms import form_of, is_ambiguous, packer_of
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


def tabulate_compiled(
    jit: Jit, starts: Sequence[Any], max_states: int, meter: Meter, threads: int, settler: Settler
) -> Entries:
    """The table, by the JIT's executable. It raises `CompileError` where that can go no further."""

    def explored(most_moves: float) -> PackedTable | None:
        executable: Any = jit.executable
        _require_one_number_a_key(executable)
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
    return settler.of_table(table) or PackedEntries(table)


def _require_one_number_a_key(executable: Executable) -> None:
    """Refuse keys that pack in two ways. A search only loses time, but a table would count them twice."""
    rules = executable.rules
    if is_ambiguous(executable.program.plan.key):
        raise CompileError(
            f"{place_of(rules.key or rules.play)}: cannot compile a table whose keys mix classes with equal "
            f"values, such as int and bool, or tuple and a NamedTuple. {ADVICE}"
        )
