"""Drives the compiled search in slices of a few milliseconds, between which Python looks at the limits."""

import ctypes
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from time import perf_counter
from typing import Any

from gamesolve._compiler.builder import OUTGROWS
from gamesolve._compiler.shapes import decode
from gamesolve._compiler.translator import ADVICE
from gamesolve._core.checks import contradiction
from gamesolve._core.limits import cycle_error, first_repeat, too_deep
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._native.kernel import layout as at
from gamesolve._native.kernel.table import OPEN
from gamesolve._native.memory import Block, TableMemory, Worker
from gamesolve._native.program import Program, place_of
from gamesolve.errors import CompileError

_SLICE_SECONDS = 0.02
_CAUTIOUS_EFFORT = 500  # For the first slice of all, when nothing is known of how slow the rules are.
_SOLO_EFFORT = 20_000  # The most that a search is given before other threads join it.


class CompiledEngine:
    def __init__(
        self,
        rules: Rules,
        programs: list[Program],
        meter: Meter,
        compiling: Callable[[], AbstractContextManager[None]],
        memory_bytes: float,
        threads: int,
    ) -> None:
        """`programs` are those compiled for these rules in this process, and the engine adds to them.

        Each compilation runs inside `compiling()`, which may refuse it.
        """
        self._compiling = compiling
        self._effort = _CAUTIOUS_EFFORT
        self._rules = rules
        self._programs = programs
        self._meter = meter
        self._memory_bytes = memory_bytes
        self._threads = threads
        self._workers = [Worker()]
        self._team: Block | None = None
        self._program: Program | None = None
        self._suspect: list[Any] = []

    def prepare(self, state: Any, *, wide: bool = False) -> None:
        """Get ready for states laid out like this one."""
        for program in (self._program, *self._programs):
            if program is not None and program.wide >= wide and program.words_of(state) is not None:
                break
        else:
            with self._compiling():
                program = Program(self._rules, state, wide=wide)
            self._programs.append(program)
        if program is not self._program:
            self._program, self._table = program, TableMemory(program, self._memory_bytes)

    def test(self, state: Any, threshold: int) -> int:
        self._suspect.clear()
        if not -OPEN < threshold < OPEN:
            raise CompileError(f"{place_of(self._rules.final_score)}: {OUTGROWS}. {ADVICE}")
        while True:
            program = self._program
            words = None if program is None else program.words_of(state)
            if program is None or words is None:
                self.prepare(state)
                continue
            worker, status = self._search(program, words, threshold)
            if status == at.DONE:
                return worker.control[at.RESULT]
            if status == at.TOO_NARROW:
                self.prepare(state, wide=True)
            elif status in (at.STACK_FULL, at.TOO_DEEP):
                self._refuse_cycle(program, worker)
                if status == at.TOO_DEEP:
                    raise too_deep()
                worker.grow_stack()
            else:
                self._suspect.append(_state_at(program, worker, worker.control[at.AT_NODE]))
                if status == at.CONTRADICTION:
                    raise contradiction(self._suspect[0])
                raise CompileError(f"{program.faults[-1 - status]}. {ADVICE}")

    def raise_rules_error(self) -> None:
        """After a fault, run the rules in Python where it happened, so that their own exception shows."""
        rules = self._rules
        for state in self._suspect:
            moves = rules.ordered_moves(state)
            if not moves:
                rules.score_of(state)
            for each in (state, *(rules.step(state, move)[0] for move in moves)):
                rules.bounds_of(each)
                rules.checked_key(each)

    def _search(self, program: Program, words: list[int], threshold: int) -> tuple[Worker, int]:
        """Run slices until some thread has more to say than that it paused."""
        meter, table = self._meter, self._table
        workers = self._workers[:1]
        workers[0].start(words, threshold)
        effort = min(self._effort, _SOLO_EFFORT)
        while True:
            budget = min(OPEN, meter.max_nodes - meter.nodes)
            while budget and not table.room:
                table.grow()
                meter.check_time()
            team = workers if budget >= len(workers) else workers[:1]
            for worker in team:
                control = worker.control
                control[at.TABLE], control[at.BUCKETS] = table.block.address, table.buckets
                control[at.TEAM] = self._team.address if self._team and len(workers) > 1 else 0
                control[at.NODE_BUDGET], control[at.EFFORT_BUDGET] = int(budget) // len(team), effort
                control[at.ENTRY_BUDGET] = -(-table.room // len(team))
                control[at.NODES] = control[at.HITS] = control[at.ADDED] = 0
            started = perf_counter()
            statuses = [program.code.call(team[0].address)] if len(team) == 1 else _together(program, team)
            outcome = None
            for worker, status in zip(team, statuses, strict=True):
                control = worker.control
                control[at.COMMAND] = at.RESUME
                meter.nodes += control[at.NODES]
                meter.cache_hits += control[at.HITS]
                table.entries += control[at.ADDED]
                if status != at.PAUSED and (outcome is None or status == at.DONE):
                    outcome = worker, status
            if outcome is not None:
                return outcome
            seconds = perf_counter() - started
            spent = effort - max(0, team[0].control[at.EFFORT_BUDGET])
            effort = self._effort = 1 + int(
                min(4 * effort, max(spent, 1) * _SLICE_SECONDS / max(seconds, 1e-6))
            )
            meter.check()
            if len(workers) < self._threads:  # A search that outlasts one slice is worth more threads.
                workers = self._gather_team(words, threshold)

    def _gather_team(self, words: list[int], threshold: int) -> list[Worker]:
        self._workers += [Worker() for _ in range(self._threads - len(self._workers))]
        self._team = self._team or Block(8 * at.TEAM_WORDS)
        ctypes.memset(self._team.address, 0, 8 * at.TEAM_WORDS)
        for worker in self._workers[1:]:
            worker.start(words, threshold)
        return self._workers

    def _refuse_cycle(self, program: Program, worker: Worker) -> None:
        """A search that has entered a cycle only gets deeper, so a full stack is the time to look."""
        path = list(worker.path())[::-1]
        offset = 8 * (at.STATE + program.state_shape.width)
        repeat = first_repeat(tuple(worker.stack.row(node + offset, program.key_words)) for node in path)
        if repeat is not None:
            raise cycle_error([_state_at(program, worker, path[place]) for place in repeat])


def _state_at(program: Program, worker: Worker, node: int) -> Any:
    return decode(worker.stack.row(node + 8 * at.STATE, program.state_shape.width), program.state_shape)


def _together(program: Program, team: list[Worker]) -> list[int]:
    """One slice on every thread. None outlives it, even after Ctrl-C, so their memory may then move."""
    statuses, locks, is_over = [at.PAUSED] * len(team), [threading.Lock() for _ in team], False

    def work(index: int) -> None:
        with locks[index]:
            if not is_over:
                statuses[index] = program.code.call(team[index].address)

    threads = [threading.Thread(target=work, args=(index,)) for index in range(1, len(team))]
    try:
        for thread in threads:
            thread.start()
        work(0)
        for thread in threads:
            thread.join()
    finally:
        is_over = True  # A thread that Ctrl-C caught while it was starting cannot be joined.
        for lock in locks[1:]:
            lock.acquire()
            lock.release()
    return statuses
