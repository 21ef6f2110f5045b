"""Settles a part of a game that fits in memory, by the analysis of the tables that are built there."""

from array import array
from typing import Any, NamedTuple

import attrs
import numpy as np

from gamesolve._core.meter import Meter
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._tables.disk.codings import integers
from gamesolve._tables.disk.columns import Array, Rows, joined, taken
from gamesolve._tables.disk.scoring import Scoring
from gamesolve._tables.graph import Graph
from gamesolve._tables.kernel.settling import SETTLED
from gamesolve._tables.packed_table import PackedTable
from gamesolve._tables.retrograde import PythonTable, settle_table


@attrs.frozen
class Subgraph:
    """The positions of a shard, in the arrays that `fold` has for them."""

    _ids: Array
    _best: Array
    _left: Array
    _grundy: Array | None
    _seen: Rows
    _scoring: Scoring

    def close_off(self, moves: Rows, plan: Plan | None) -> int | None:
        """Settle the positions from which no line of open moves leads out of the shard.

        If they have a cycle, it gives the id of one. With a plan, compiled code does the work.
        """
        ids, count, plan = self._ids, len(self._ids), None if self._scoring.dtype is object else plan
        moves = taken(moves, np.flatnonzero(self._left.take(moves["source"]) > 0))
        # A shard is a range of ids, and its open moves lead to positions that were open when the round began.
        is_inside = (ids[0] <= moves["target"]) & (moves["target"] <= ids[-1])
        moves["target"] = np.where(is_inside, ids.searchsorted(moves["target"]), count)
        is_chosen = self._left > 0
        if not is_inside.all():
            # Let a move out of the shard win, and keep the mover on turn: then those that can leave are won.
            lines = {
                "source": moves["source"],
                "target": moves["target"],
                "again": np.ones(len(is_inside), bool),
            }
            outside = _Endings(np.array([count]), {"value": np.array([1])})
            is_chosen &= _settled(count + 1, lines, outside, plan)[0]["value"][:count] == 0
            moves = taken(moves, is_chosen.take(moves["source"]))
        if not len(chosen := np.flatnonzero(is_chosen)):
            return None
        moves, endings = self._with_endings(moves)
        try:
            columns, is_cyclic = _settled(int(endings.places.max(initial=count)) + 1, moves, endings, plan)
        except _PaidCycleError as error:
            return int(ids[error.args[0]])
        columns = taken(columns, chosen)
        self._best[chosen], self._left[chosen] = (
            self._scoring.ranks(columns["value"], columns.get("distance")),
            0,
        )
        if self._grundy is not None and not is_cyclic:
            self._grundy[chosen] = columns["grundy"]
        return int(ids[chosen[0]]) if is_cyclic else None

    def _with_endings(self, moves: Rows) -> tuple[Rows, "_Endings"]:
        """Make endings of the settled positions, and new ones to stand for the others' settled children."""
        scoring, best, grundy, settled = (
            self._scoring,
            self._best,
            self._grundy,
            np.flatnonzero(self._left <= 0),
        )
        seen = {"source": np.flatnonzero(best > scoring.nothing)} if grundy is None else self._seen
        seen = taken(seen, self._left.take(seen["source"]) > 0)
        owners, ranks = seen["source"], best.take(seen["source"])
        ranks = np.concatenate([best.take(settled), ranks + np.sign(ranks) if scoring.span_bits else ranks])
        columns, places = scoring.columns(ranks), len(best) + np.arange(len(owners))
        if grundy is not None:
            columns["grundy"] = np.concatenate([grundy.take(settled), seen["grundy"]])
        more = {"source": owners, "target": places, "again": np.ones(len(owners), bool)}
        if scoring.span_bits:
            moves.pop("reward", None)
        else:
            more["reward"] = np.zeros(len(owners), np.int64)
        return joined([moves, more]), _Endings(np.concatenate([settled, places]), columns)


class _Endings(NamedTuple):
    """Positions without moves, and their columns: a value, and perhaps a distance and a Grundy value."""

    places: Array
    columns: Rows


class _PaidCycleError(Exception):
    """A game with rewards has a cycle. The argument is a position on it."""


def _settled(count: int, moves: Rows, endings: _Endings, plan: Plan | None) -> tuple[Rows, bool]:
    """The same columns as the endings have, for all positions, and whether there is a cycle.

    A position that has no moves and is no ending is worth 0.
    """
    columns, is_paid = endings.columns, "reward" in moves
    order = np.sort(moves["source"].astype(np.int64) << 32 | np.arange(len(moves["source"]))) & 2**32 - 1
    degrees = np.bincount(moves["source"], minlength=count)
    arrays = {
        "first_move": np.append(0, np.cumsum(degrees)).astype(np.uint32),
        "targets": (2 * moves["target"] + moves["again"]).astype(np.uint32).take(order),
        "values": np.zeros(count, object if columns["value"].dtype == object else np.int64),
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
        raise _PaidCycleError(table.graph.position)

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
