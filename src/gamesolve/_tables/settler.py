"""The step from an explored graph to a table's entries, in which `tabulate` and `expect` differ."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from gamesolve._tables.entries import Entries
from gamesolve._tables.graph import Graph

if TYPE_CHECKING:  # It imports the compiler.
    from gamesolve._tables.packed_table import PackedTable

Compiling = Callable[[], AbstractContextManager[Callable[[], None]]]
"""Each compilation runs inside `compiling()`, which may refuse it, and gives what to call meanwhile."""


class Settler(Protocol):
    def compile(self) -> object:
        """Get the kernels of `of_table` ready. It costs nothing a second time."""

    def of_graph(self, graph: Graph, compiling: Compiling | None) -> Entries: ...

    def of_table(self, table: "PackedTable") -> Entries | None:
        """`None` if the table itself now holds the entries."""
