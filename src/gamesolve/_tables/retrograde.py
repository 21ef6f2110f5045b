"""Takes a graph through the steps of `kernel.settling`, on either engine."""

import operator
from array import array
from collections.abc import Callable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any, Protocol

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.table_limits import endless_rewards
from gamesolve._runtime.arrays import enlarged
from gamesolve._runtime.jit import Jit
from gamesolve._tables.dict_entries import DictEntries
from gamesolve._tables.entries import Entries
from gamesolve._tables.graph import Graph
from gamesolve._tables.kernel import settling
from gamesolve._tables.kernel.jobs import CYCLE, FULL, PAUSED
from gamesolve._tables.kernel.settling import SETTLED, Settling

if TYPE_CHECKING:
    from gamesolve._tables.packed_table import PackedTable

_PYTHON_EFFORT = 2**10


@attrs.frozen
class Minimax:
    """The `Settler` of `tabulate`."""

    _rules: Rules
    _meter: Meter

    def of_graph(self, graph: Graph, jit: Jit | None) -> Entries:
        table = PythonTable(graph, self._meter)
        if self._rules.impartial:
            table.graph.most_moves = max(
                map(operator.sub, memoryview(graph.first_move)[1:], graph.first_move)
            )
        names = self._settle(table)
        job, shared = table.graph, dict[int, int]()  # Equal values share one object.
        # The rule id of a game that holds this table depends on the classes of these columns.
        columns: dict[str, Sequence[int]] = {"value": list(map(shared.setdefault, job.values, job.values))}
        if "distance" in names:
            columns["distance"] = array("I", map(operator.sub, job.marks, repeat(SETTLED)))
        if "grundy" in names:
            columns["grundy"] = job.grundy.tolist()
        return DictEntries(graph.numbers, columns)

    def of_table(self, table: "PackedTable") -> None:
        table.drop("states")
        table.finish(self._settle(table))

    def _settle(self, table: "_Table") -> tuple[str, ...]:
        job = table.graph
        if settle_table(table, has_grundy=self._rules.impartial) and job.is_paid:
            raise endless_rewards(table.key_of(job.position))
        return columns_of(is_paid=bool(job.is_paid), has_grundy=bool(job.has_grundy))


def columns_of(*, is_paid: bool, has_grundy: bool) -> tuple[str, ...]:
    """The names of a tablebase's columns."""
    return ("value", "distance", "grundy")[: 1 if is_paid else 2 + has_grundy]


class _Table(Protocol):
    """An engine's side of the analysis. It owns the arrays of `graph`, by their names and sizes in bytes."""

    @property
    def graph(self) -> Settling: ...

    def key_of(self, position: int) -> Any: ...

    def reserve(self, name: str, size: int) -> object: ...

    def release(self, name: str, size: int) -> None: ...

    def drop(self, *names: str) -> None: ...

    def step(self, command: int) -> int: ...


def settle_table(table: _Table, *, has_grundy: bool) -> bool:
    """Work out the entries of a graph that is all explored, and tell whether it has a cycle.

    With both a cycle and rewards there are no entries, and the job's `position` is on the cycle.
    """
    job = table.graph

    def grow_path() -> None:
        job.room = enlarged(job.room)
        table.reserve("path", 8 * job.room)

    def grow_sources() -> None:
        # Few moves lead far ahead, so the sources grow about as fast as the targets are released.
        table.release("targets", 4 * job.done)
        job.room = min(enlarged(job.room), job.move_count)
        table.reserve("sources", 4 * job.room)

    def run(command: int, grow: Callable[[], None] = grow_sources) -> int:
        job.done = job.total = job.position = job.room = 0
        while (status := table.step(command)) in (PAUSED, FULL):
            if status == FULL:
                grow()
        return status

    table.reserve("marks", 4 * job.count)
    if has_grundy:
        job.has_grundy = 1
        table.reserve("grundy", 4 * job.count)
        table.reserve("reached", 4 * (job.most_moves + 2))
    is_cyclic = run(settling.DESCEND, grow_path) == CYCLE
    if is_cyclic and not job.is_paid:
        job.has_grundy = 0
        table.drop("path", "grundy", "rewards", "slots")
        table.reserve("first_source", 4 * (job.count + 1))
        for command in settling.COUNT_SOURCES, settling.PLACE_SOURCES, settling.REVERSE_MOVES:
            run(command)
        table.drop("targets")
        table.reserve("queue", 4 * job.count)
        run(settling.GATHER_ENDINGS)
        run(settling.RETROGRADE)
    table.drop("path", "reached", "first_source", "sources", "queue")
    return is_cyclic


class PythonTable:
    """The `_Table` of the Python engine."""

    def __init__(self, graph: Graph, meter: Meter) -> None:
        first_move, is_paid = graph.first_move, graph.rewards is not None
        values = list(graph.values) if is_paid else graph.values  # Sums of rewards may be of any size.
        arrays = first_move, graph.targets, graph.rewards, values
        self.graph = Settling(graph.count, first_move[-1], 0, is_paid, *arrays, effort=_PYTHON_EFFORT)
        self.key_of, self._meter = graph.key_of, meter

    def reserve(self, name: str, size: int) -> None:
        if name == "sources":  # Growing by steps would only fragment the heap, as no target is released.
            size = 4 * self.graph.move_count
        if numbers := getattr(self.graph, name):
            numbers.frombytes(bytes(size - 4 * len(numbers)))
        else:
            setattr(self.graph, name, array("I", [0]) * (size // 4))

    def release(self, name: str, size: int) -> None:
        """Python cannot free a part of an array."""

    def drop(self, *names: str) -> None:
        for name in attrs.fields_dict(Settling).keys() & names:
            del (getattr(self.graph, name) or [])[:]  # The `Graph` may still refer to it.

    def step(self, command: int) -> int:
        self._meter.check_time()
        return settling.settle(self.graph, command)
