"""Drives the compiled exploration of a whole game, in slices between which Python looks at the limits."""

import contextlib
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._core.table_limits import MOST_STATES, MOST_TABLE_MOVES, too_many_states, too_many_table_moves
from gamesolve._runtime.arrays import GrowingArray, enlarged
from gamesolve._runtime.memory import ARENA_BYTES, Pages
from gamesolve._runtime.program import Executable
from gamesolve._runtime.slices import Lane, run_slice
from gamesolve._tables.graph import Quota
from gamesolve._tables.kernel import exploring
from gamesolve._tables.kernel.exploring import Batch
from gamesolve._tables.kernel.jobs import BATCH_FULL, DONE, FULL, TOO_NARROW
from gamesolve._tables.packed_table import PackedTable
from gamesolve._tables.staged_rules import stage_words

_SLICE_SECONDS = 0.01
_WORTH_A_THREAD = 0.1  # The least part of a slice's work that a thread is started for.
_FIRST_BATCH_BYTES = 2**16
_FIRST_SLOT_BITS = 12


def explore_compiled(
    executable: Executable, starts: bytearray, max_states: int, most_moves: float, meter: Meter, threads: int
) -> PackedTable | None:
    """The graph from packed starts whose keys differ, unless it is given up after about `most_moves`.

    It raises `FaultError` where the program can go no further.
    """
    with contextlib.suppress(_NarrowError):
        is_wide = executable.rules.reward is not None or executable.rules.chances is not None
        return _Explorer(executable, max_states, meter, threads, is_wide=is_wide).run(starts, most_moves)
    return _Explorer(executable, max_states, meter, threads, is_wide=True).run(starts, most_moves)


def explore_part(executable: Executable, starts: bytes, quota: Quota | None) -> PackedTable:
    """Explore on this thread until the quota, if any, is spent. The table keeps every state."""
    return _Explorer(executable, MOST_STATES, Meter(), 1, is_wide=True).run_part(starts, quota)


class _NarrowError(Exception):
    """Starts the exploration again, since a final score needs a whole word."""


class _Workspace:
    """One thread's batch, children and arena."""

    def __init__(self, table: PackedTable, meter: Meter) -> None:
        self._pages = Pages(ARENA_BYTES)
        self._children = GrowingArray(_FIRST_BATCH_BYTES, meter.check_time)
        batch = self.batch = Batch(self._pages.address)
        batch.graph, batch.arena, batch.arena_end = table.graph, batch.address + Batch.size, self._pages.end
        self.lane = Lane(batch.address, batch, _SLICE_SECONDS)
        self.grow()

    def grow(self) -> None:
        self._children.reserve(2 * self.batch.room)
        self.batch.children, self.batch.room = self._children.address, self._children.size


class _Explorer:
    def __init__(
        self, executable: Executable, max_states: int, meter: Meter, threads: int, *, is_wide: bool
    ) -> None:
        self._executable, self._plan = executable, executable.program.plan
        self._max_states, self._meter, self._threads = max_states, meter, threads
        self._table = PackedTable(self._plan, is_wide=is_wide, check_time=meter.check_time)
        self._graph = self._table.graph
        self._workspaces = [_Workspace(self._table, meter)]

    def run(self, starts: bytearray, most_moves: float) -> PackedTable | None:
        graph, meter = self._graph, self._meter
        self._begin(starts)
        effort_each = 1.0
        while graph.expanded < graph.count:
            first, moves = graph.expanded, graph.move_count
            if moves > most_moves:
                return None
            most = max(1, int(self._workspaces[0].lane.effort / effort_each))
            team = min(self._threads, (graph.count - first) // max(1, int(_WORTH_A_THREAD * most)))
            if team > 1:
                share = min(most, (graph.count - first) // team)
                self._expand(
                    [range(first + n * share, first + (n + 1) * share) for n in range(team)], exploring.EXPAND
                )
                for workspace in self._workspaces[:team]:
                    workspace.batch.command = exploring.MERGE
                    self._call(workspace)
            else:
                self._explore_alone()
            effort_each = 1 + (graph.move_count - moves) / max(1, graph.expanded - first)
            if self._plan.has_key:
                self._states.release(8 * self._plan.state_words * (graph.expanded - 1))
            meter.nodes = max(meter.nodes, graph.expanded)  # An earlier attempt may have got further.
            meter.check_time()
        self._executable.check(self._state_of(graph.count))  # The table may now be saved.
        return self._table

    def run_part(self, starts: bytes, quota: Quota | None) -> PackedTable:
        graph, lane = self._graph, self._workspaces[0].lane
        self._begin(starts)
        while quota and graph.expanded < graph.count and not quota.is_spent(graph.expanded, graph.move_count):
            lane.effort = min(lane.effort, quota.moves - graph.move_count)
            self._explore_alone(quota.positions)
        return self._table

    def _begin(self, starts: bytes | bytearray) -> None:
        graph = self._graph
        graph.count = len(starts) // (8 * self._plan.state_words)
        self._reserve_positions(graph.count)
        self._states.bytes[: len(starts)] = starts
        self._expand([range(graph.count)], exploring.FIND_KEYS)
        self._make_room()

    def _explore_alone(self, limit: int = MOST_STATES) -> None:
        batch, graph = self._workspaces[0].batch, self._graph
        batch.command, batch.position = exploring.EXPLORE, graph.expanded
        batch.stop, batch.limit = min(graph.count, limit), limit
        self._call(self._workspaces[0])

    def _call(self, workspace: _Workspace) -> None:
        """Go on until the batch is merged."""
        (status,) = self._slice([workspace])
        while status in (FULL, BATCH_FULL):
            (status,) = self._slice([workspace], share=0)

    def _slice(self, workspaces: list[_Workspace], share: float = 1.0) -> list[int]:
        lanes, batch = [workspace.lane for workspace in workspaces], workspaces[0].batch
        statuses = run_slice(
            self._executable, lanes, self._meter, lambda: self._state_of(batch.position), share
        )
        for workspace, status in zip(workspaces, statuses, strict=True):
            self._attend(workspace, status)
        return statuses

    def _state_of(self, position: int) -> Any:
        """The state of a position that is not yet released, or of the last if there is no such position."""
        size, position = 8 * self._plan.state_words, min(position, self._graph.count - 1)
        return self._executable.program.unpack(self._states.bytes[size * position : size * (position + 1)])

    def _expand(self, parts: list[range], command: int) -> None:
        """Have a thread go through each range of positions."""
        self._workspaces += [_Workspace(self._table, self._meter) for _ in parts[len(self._workspaces) :]]
        workspaces = self._workspaces[: len(parts)]
        for workspace, part in zip(workspaces, parts, strict=True):
            batch, workspace.lane.effort = workspace.batch, workspaces[0].lane.effort
            batch.command, batch.position, batch.stop = command, part.start, part.stop
        while workspaces:
            statuses = self._slice(workspaces, share=2)  # So that as a rule each finishes its part.
            workspaces = [
                workspace for workspace, status in zip(workspaces, statuses, strict=True) if status != DONE
            ]
            self._meter.check_time()

    def _attend(self, workspace: _Workspace, status: int) -> None:
        batch = workspace.batch
        if status == BATCH_FULL:
            workspace.grow()
        elif status == TOO_NARROW:
            raise _NarrowError
        elif status == FULL:
            child_bytes = exploring.child_bytes(self._plan)
            if not self._make_room_for_weights(batch.made // child_bytes):
                self._make_room((batch.made - batch.merged) // child_bytes)
        elif status < 0:
            raise self._executable.fault(status, self._state_of(batch.position))

    def _make_room_for_weights(self, moves: int) -> bool:
        """Grow the weights for this many moves if need be, and tell whether they grew."""
        graph = self._graph
        needed = graph.weight_count + 2 * moves
        if self._plan.rules.chances is None or needed <= graph.weight_room:
            return False
        if needed > MOST_TABLE_MOVES:
            raise too_many_table_moves()
        graph.weight_room = min(enlarged(needed), MOST_TABLE_MOVES)
        self._table.reserve("weights", 8 * graph.weight_room)
        return True

    def _make_room(self, moves: int = 0) -> None:
        """Grow the arrays of moves if they lack room for this many more, and otherwise those of positions."""
        table, graph = self._table, self._graph
        if graph.move_count + moves > graph.move_room:
            if graph.move_count + moves > MOST_TABLE_MOVES:
                raise too_many_table_moves()
            graph.move_room = min(enlarged(graph.move_count + moves), MOST_TABLE_MOVES)
            table.reserve("targets", 4 * graph.move_room)
            if self._plan.rules.reward is not None:
                table.reserve("rewards", 8 * graph.move_room)
            if words := stage_words(self._plan.rules):
                table.reserve("stages", 8 * words * graph.move_room)
            return
        if moves and graph.count == self._max_states:
            raise too_many_states(self._max_states)
        bits = max(_FIRST_SLOT_BITS, graph.slot_bits)
        while graph.count >= _capacity(bits):
            bits += 1 if bits >= 20 else 2
        if bits != graph.slot_bits:
            table.index(bits)
        self._reserve_positions(min(enlarged(graph.count), _capacity(bits), self._max_states))

    def _reserve_positions(self, count: int) -> None:
        table, plan = self._table, self._plan
        self._states = table.reserve("keys", 8 * plan.key_words * count)
        if plan.has_key:
            self._states = table.reserve("states", 8 * plan.state_words * count)
        table.reserve("first_move", 4 * (count + 1))
        table.reserve("values", (8 if self._graph.is_wide else 4) * count)
        if plan.rules.chances is not None:
            table.reserve("odds", 4 * count)
        self._graph.position_room = count


def _capacity(bits: int) -> int:
    """The positions that a hash table holds before probing gets slow."""
    return 3 << bits - 2
