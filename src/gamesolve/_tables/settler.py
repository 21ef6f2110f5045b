"""The step from an explored graph to a table's entries, in which `tabulate` and `expect` differ."""

from typing import TYPE_CHECKING, Protocol

from gamesolve._runtime.jit import Jit
from gamesolve._tables.entries import Entries
from gamesolve._tables.graph import Graph

if TYPE_CHECKING:  # It imports the compiler.
    from gamesolve._tables.packed_table import PackedTable


class Settler(Protocol):
    def of_graph(self, graph: Graph, jit: Jit | None) -> Entries: ...

    def of_table(self, table: "PackedTable") -> Entries | None:
        """`None` if the table itself now holds the entries."""
