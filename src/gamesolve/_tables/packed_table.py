"""A packed graph with the memory that it owns, and the reading of its entries."""

import array
import ctypes
from collections import Counter
from collections.abc import Callable
from itertools import repeat
from typing import Any, Literal

from gamesolve._runtime.arrays import GrowingArray
from gamesolve._runtime.bailouts import ADVICE
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._runtime.memory import Pages
from gamesolve._runtime.program import Routine, routine_for
from gamesolve._tables.kernel import sorting
from gamesolve._tables.kernel.jobs import DONE, PAUSED
from gamesolve._tables.kernel.packed_graph import PackedGraph
from gamesolve._tables.kernel.settling import SETTLED
from gamesolve._tables.kernel.sorting import Sorting
from gamesolve._tables.kernel.table_commands import FIND, HASHES, INDEX, run_request
from gamesolve.errors import CompileError

_EFFORT = 2**19  # The positions and moves of one call of the compiled routine.
_COPIED_AT_ONCE = 2**20


def compile_settling() -> Routine:
    return routine_for(run_request, None)


def _unhurried() -> None:
    """Check no time limit, since only Ctrl-C stops a save."""


class PackedTable:
    """Owns the arrays of `graph`. Each goes by the name of the word that always holds its address."""

    def __init__(self, plan: Plan, *, is_wide: bool, check_time: Callable[[], None]) -> None:
        self.key, self._decode = plan.key, plan.key_of
        self._check_time = check_time
        self._settling = compile_settling()
        self._header = Pages(PackedGraph.size)
        self._arrays: dict[str, GrowingArray] = {}
        self.graph = graph = PackedGraph(self._header.address)
        graph.key_words, graph.is_wide, graph.effort = plan.key_words, is_wide, _EFFORT

    def reserve(self, name: str, size: int) -> GrowingArray:
        held = self._arrays.get(name) or self._arrays.setdefault(name, GrowingArray(size, self._check_time))
        held.reserve(size)
        setattr(self.graph, name, held.address if isinstance(getattr(self.graph, name), int) else held)
        return held

    def release(self, name: str, size: int) -> None:
        self._arrays[name].release(size)

    def drop(self, *names: str) -> None:
        for name in names:
            self._arrays.pop(name, None)

    def index(self, bits: int) -> None:
        """Put every position in a new hash table. It is built from the keys, in the memory of the old one."""
        if "slots" in self._arrays:
            self._arrays["slots"].clear()
        self.reserve("slots", 4 << bits)
        self.graph.slot_bits, self.graph.done = bits, 0
        while self.step(INDEX) == PAUSED:
            pass

    def step(self, command: int) -> int:
        """Run one slice of a command of `run_request`, and return its status."""
        self._check_time()
        request = array.array("q", (command, self.graph.address)) + array.array("q", [0]) * HASHES
        status = self._settling.call(request.buffer_info()[0])
        if status < 0:
            raise CompileError(f"a sum of rewards outgrows 64 bits. {ADVICE}")
        return status

    def array(self, name: str, code: Literal["I", "i", "q"]) -> memoryview:
        """View an array. The view is empty if there is none, and may be longer than the part in use."""
        return memoryview(self._arrays[name].bytes if name in self._arrays else bytearray()).cast(code)

    def finish(self, columns: tuple[str, ...]) -> None:
        """Let go of the moves of a graph whose values are settled, and get ready for questions."""
        graph = self.graph
        self.drop("first_move", "targets", "rewards", "odds", "weights")
        if "slots" not in self._arrays:
            self.index(graph.slot_bits)
        self.columns = columns
        self._values = self.array("values", "q" if graph.is_wide else "i")
        self._marks, self._grundy = self.array("marks", "I"), self.array("grundy", "I")
        self._question = array.array("q", (FIND, graph.address))
        self._key_bytes = 8 * graph.key_words

    def find(self, code: int) -> dict[str, int] | None:
        """The columns of the position whose packed key is this number. Any thread may ask."""
        question = self._question[:]
        question.frombytes(code.to_bytes(self._key_bytes, "little"))
        position = self._settling.call(question.buffer_info()[0]) - 1
        return None if position < 0 else self.entry_of(position)

    def counts(self) -> dict[tuple[int, int | None], int]:
        marks = self._marks if "distance" in self.columns else repeat(None)
        pairs = Counter(zip(self._values[: self.graph.count], marks, strict=False))
        return {(value, mark and mark - SETTLED): count for (value, mark), count in pairs.items()}

    def key_of(self, position: int) -> Any:
        size = 8 * self.graph.key_words
        return self._decode(
            int.from_bytes(self._arrays["keys"].bytes[size * position : size * (position + 1)], "little")
        )

    def entry_of(self, position: int) -> dict[str, int]:
        entry = {"value": self._values[position]}
        if "distance" in self.columns:
            entry["distance"] = self._marks[position] - SETTLED
        if self._grundy:
            entry["grundy"] = self._grundy[position]
        return entry


class SortedRows:
    """A settled table's entries in the order of their keys, a word for each column."""

    def __init__(self, table: PackedTable) -> None:
        count, key_words = table.graph.count, table.graph.key_words
        self._table, self._routine = table, routine_for(sorting.sort_entries, key_words)
        self._row_bytes = 8 * (key_words + len(table.columns))
        self._pages = Pages(Sorting.size + 8 * sorting.PENDING_WORDS)
        self._records = GrowingArray(8 * (key_words + 1) * count, _unhurried)
        job = self._job = Sorting(self._pages.address)
        job.graph, job.records, job.columns = table.graph, self._records.address, len(table.columns)
        for start in range(0, count, _COPIED_AT_ONCE):
            self._run(sorting.COPY, start, min(count, start + _COPIED_AT_ONCE))
        self._run(sorting.SORT, 0, count)
        used = job.value_bits, job.distance_bits, job.grundy_bits
        self.column_bits = {
            name: (bits % 2**64).bit_length() for name, bits in zip(table.columns, used, strict=False)
        }

    def read(self, start: int, stop: int) -> bytes:
        rows = ctypes.create_string_buffer(self._row_bytes * (stop - start))
        self._job.rows = ctypes.addressof(rows)
        self._run(sorting.WRITE_ROWS, start, stop)
        return rows.raw

    def _run(self, command: int, start: int, stop: int) -> None:
        self._job.command, self._job.start, self._job.stop = command, start, stop
        while (status := self._routine.call(self._job.address)) == PAUSED:
            pass
        assert status == DONE
