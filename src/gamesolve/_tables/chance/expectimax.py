"""Makes the entries of `expect` from the graph that either engine has explored."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import attrs

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._runtime.jit import Jit
from gamesolve._tables.chance.expectation import (
    Accuracy,
    approximate_expectations,
    exact_expectations,
)
from gamesolve._tables.chance.kernel_runner import KernelRunner, Run
from gamesolve._tables.chance.ordering import ordered
from gamesolve._tables.dict_entries import DictEntries
from gamesolve._tables.entries import Entries
from gamesolve._tables.graph import Graph

if TYPE_CHECKING:
    from gamesolve._tables.packed_table import PackedTable

_EXACT = Accuracy(0, 0.0, 0)


def compiled_kernels() -> Run:
    from gamesolve._tables.chance.compiled_jobs import CompiledJobs

    return CompiledJobs().run


@attrs.define
class Expectimax:
    """The `Settler` of `expect`. With no `tolerance`, its values are exact."""

    _rules: Rules
    _start: Any
    _tolerance: float | None
    _meter: Meter
    _threads: int
    accuracy: Accuracy = _EXACT

    def of_graph(self, graph: Graph, jit: Jit | None = None) -> DictEntries:
        """Settle a graph that Python explored. With a JIT, long sweeps are compiled even if the rules are
        not.
        """
        offer = jit.when_due(compiled_kernels) if jit else lambda: None
        return DictEntries(graph.numbers, self._columns(graph, offer))

    def of_table(self, table: "PackedTable") -> Entries | None:
        graph = table.graph
        table.drop("states", "slots")
        forward = Graph(
            graph.count,
            table.array("first_move", "I"),
            table.array("targets", "I"),
            table.array("odds", "I"),
            table.array("weights", "q")[: graph.weight_count],
            table.array("rewards", "q") if graph.is_paid else None,
            table.array("values", "q"),
            table.key_of,
        )
        columns = self._columns(forward, compiled_kernels)
        del forward  # Its arrays make room for the index.
        if self._tolerance is None:
            numbers = {table.key_of(position): position for position in range(graph.count)}
            return DictEntries(numbers, columns, is_in_order=not graph.is_shuffled)
        table.finish(("value",))
        return None

    def _columns(self, graph: Graph, offer: Callable[[], Run | None]) -> dict[str, Sequence[int]]:
        runner = KernelRunner(self._meter, self._threads, offer)
        job = ordered(graph, runner, self._rules, [self._start])
        if self._tolerance is not None:
            self.accuracy = approximate_expectations(graph, job, runner, self._tolerance)
            return {"value": graph.values}
        values = exact_expectations(graph, job, runner)
        return {"value": [v.numerator for v in values], "denominator": [v.denominator for v in values]}
