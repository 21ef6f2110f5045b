"""Settles a part of a game that fits in memory, by the analysis of the tables that are built there."""

from array import array
from typing import Any, NamedTuple

import numpy as np

from gamesolve._core.meter import Meter
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._tables.disk.codings import integers
from gamesolve._tables.disk.columns import Array, Rows
from gamesolve._tables.graph import Graph
from gamesolve._tables.kernel.settling import SETTLED
from gamesolve._tables.packed_table import PackedTable
from gamesolve._tables.retrograde import PythonTable, settle_table


class Endings(NamedTuple):
    """Positions without moves, and their columns: a value, and perhaps a distance and a Grundy value."""

    places: Array
    columns: Rows


class PaidCycleError(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


def settle_subgraph(count: int, moves: Rows, endings: Endings, plan: Plan | None) -> tuple[Rows, bool]:
    """The same columns as the endings have, for all positions, and whether there is a cycle.

    With a plan, compiled code does the work. A position that has no moves and is no ending is worth 0.
    """
    columns, is_paid = endings.columns, "reward" in moves
    order = np.sort(moves["source"] << 32 | np.arange(len(moves["source"]))) & 2**32 - 1
    degrees = np.bincount(moves["source"], minlength=count)
    arrays = {
        "first_move": np.append(0, np.cumsum(degrees)).astype(np.uint32),
        "targets": (2 * moves["target"] + moves["again"]).astype(np.uint32).take(order),
        "values": np.zeros(count, columns["value"].dtype),
        "marks": np.zeros(count, np.uint32),
    }
    arrays["values"][endings.places] = columns["value"]
    arrays["marks"][endings.places] = SETTLED + columns.get("distance", 0)
    if is_paid:
        arrays["rewards"] = moves["reward"].take(order)
    if "grundy" in columns:
        arrays["grundy"] = np.zeros(count, np.uint32)
        arrays["grundy"][endings.places] = columns["grundy"]
    most = max(int(degrees.max()), int(arrays.get("grundy", degrees).max()))
    del order, degrees

    table = _python_table(count, arrays) if plan is None else _packed_table(count, arrays, plan)
    table.graph.most_moves, table.graph.is_paid = most, is_paid
    is_cyclic = settle_table(table, has_grundy="grundy" in columns)
    if is_cyclic and is_paid:
        raise PaidCycleError(table.graph.position)

    def column(name: str, code: Any) -> Array:
        if isinstance(table, PythonTable):
            return integers(getattr(table.graph, name))
        return np.asarray(table.array(name, code))[:count].astype(np.int64)

    settled = {"value": column("values", "q")}
    if "distance" in columns:
        settled["distance"] = column("marks", "I") - SETTLED
    if "grundy" in columns and not is_cyclic:
        settled["grundy"] = column("grundy", "I")
    return settled, is_cyclic


def _python_table(count: int, arrays: Rows) -> PythonTable:
    held: Any = {
        name: array("I", each.tobytes()) if each.dtype == np.uint32 else each.tolist()
        for name, each in arrays.items()
    }
    graph = Graph(
        count, held["first_move"], held["targets"], (), (), held.get("rewards"), held["values"], int
    )
    table = PythonTable(graph, Meter())
    table.graph.marks, table.graph.grundy = held["marks"], held.get("grundy")
    return table


def _packed_table(count: int, arrays: Rows, plan: Plan) -> PackedTable:
    table = PackedTable(plan, is_wide=True, check_time=lambda: None)
    table.graph.count, table.graph.move_count = count, len(arrays["targets"])
    while arrays:
        name, each = arrays.popitem()
        table.reserve(name, each.nbytes).bytes[: each.nbytes] = each.data.cast("B")
    return table
