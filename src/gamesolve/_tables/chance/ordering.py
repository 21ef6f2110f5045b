"""Puts the graph of a game with chance in the order of its components, and makes sure that play ends."""

from array import array
from collections.abc import Sequence
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve._runtime.arrays import enlarged
from gamesolve._tables.chance.kernel.chance_job import (
    CHECK,
    CLEAR,
    ENDLESS,
    FULL,
    RANK,
    RENUMBER,
    SHARED,
    SPLIT,
    WORD_PRECISION,
    ChanceJob,
)
from gamesolve._tables.chance.kernel_runner import KernelRunner
from gamesolve._tables.graph import Graph
from gamesolve._tables.solved import mismatch
from gamesolve.errors import RulesError

_COPIED_AT_ONCE = 2**22


def ordered(graph: Graph, runner: KernelRunner, rules: Rules, starts: Sequence[Any]) -> ChanceJob:
    """Renumber the graph in place, and give the job that has its components.

    `starts` has the state of position 0, or nothing if the graph is only a part of the game.
    """
    job = ChanceJob(
        graph.first_move,
        graph.targets,
        graph.odds,
        graph.rewards,
        graph.values,
        graph.count,
        is_paid=int(graph.rewards is not None),
        precision=WORD_PRECISION if graph.fits_words else 3 * WORD_PRECISION,
        order=runner.array("I", graph.count),
        marks=runner.array("I", graph.count),
    )
    _split(job, runner)
    _renumber(job, runner)
    job.command, job.stop, job.place = CHECK, 0, 0
    while (status := runner.run(job)) == SHARED:
        runner.share(job, CLEAR)
    if status == ENDLESS:
        raise _endless_play(graph, job, rules, starts, runner.meter)
    job.marks = None
    return job


def _split(job: ChanceJob, runner: KernelRunner) -> None:
    job.command = SPLIT
    while not job.path or runner.run(job) == FULL:
        job.path_room = enlarged(2 * job.path_room)
        old, job.path = job.path, runner.array("I", job.path_room)
        _copy(old or (), job.path, runner.meter)
    job.path = None


def _renumber(job: ChanceJob, runner: KernelRunner) -> None:
    moves = job.first_move[job.count]
    job.new_first_move, job.new_odds = runner.array("I", job.count + 1), runner.array("I", job.count)
    job.command, job.place = RANK, 0
    runner.run(job)
    job.new_targets = runner.array("I", moves)
    if job.is_paid:
        job.new_rewards = [0] * moves if isinstance(job.rewards, list) else runner.array("q", moves)
    if job.count >= job.shared_size:
        runner.share(job, RENUMBER)
    else:
        job.command, job.place = RENUMBER, 0
        runner.run(job)
    _copy(job.new_first_move, job.first_move, runner.meter)
    _copy(job.new_odds, job.odds, runner.meter)
    _copy(job.new_targets, job.targets, runner.meter)
    _copy(job.new_rewards or (), job.rewards, runner.meter)
    job.new_first_move = job.new_odds = job.new_targets = job.new_rewards = None


def _copy(source: Any, target: Any, meter: Meter) -> None:
    target = memoryview(target) if isinstance(target, array) else target
    for start in range(0, len(source), _COPIED_AT_ONCE):
        stop = min(len(source), start + _COPIED_AT_ONCE)
        target[start:stop] = source[start:stop]
        meter.check_time()


def _endless_play(
    graph: Graph, job: ChanceJob, rules: Rules, starts: Sequence[Any], meter: Meter
) -> RulesError:
    """The error for a component in which every outcome and some move keeps play among marked positions."""

    def is_trapped(position: int) -> bool:
        return bool(job.marks[position])

    def key_of(position: int) -> Any:
        return graph.key_of(job.order[position] >> 1)

    def blame(position: int) -> tuple[bool, bool, int]:
        """Rank a position for the message, which best shows an early choice between staying and leaving."""
        return bool(graph.odds[position]), all(map(is_trapped, graph.children(position))), job.order[position]

    # Some of them only lead to where play goes round, so follow it until it does.
    line: dict[int, int] = {}
    position = min(filter(is_trapped, range(job.start, job.stop)), key=blame)
    while position not in line:
        meter.check_time()
        line[position] = next(filter(is_trapped, graph.children(position)))
        position = line[position]
    position = min(list(line)[list(line).index(position) :], key=blame)
    if not starts:
        return RulesError(
            f"play can go on for ever, whatever the dice do, by the move from the key "
            f"{brief(key_of(position))} to the key {brief(key_of(line[position]))}; expect needs a game that "
            "ends, so forbid that move or limit how often it is made"
        )
    state = starts[0]
    for step in _way_to(graph, position, meter):
        _, state = _move_to(rules, state, key_of(step))
    move, _ = _move_to(rules, state, key_of(line[position]))
    if graph.odds[position]:
        return RulesError(
            f"play can go on for ever from {brief(state)}: the outcome {brief(move)} leads back to it, and "
            "no outcome leads away; expect needs a game that ends"
        )
    return RulesError(
        f"the players can keep play going for ever, whatever the dice do, by the move {brief(move)} in "
        f"{brief(state)}; expect needs a game that ends, so forbid that move or limit how often it is made"
    )


def _way_to(graph: Graph, position: int, meter: Meter) -> list[int]:
    """A line of play from the start to a position. Each step leads to a position with a lower number."""
    way = [position]
    for later in range(position + 1, graph.count):
        meter.check_time()
        if way[-1] in graph.children(later):
            way.append(later)
    return way[-2::-1]


def _move_to(rules: Rules, state: Any, key: Any) -> tuple[Any, Any]:
    for move in rules.legal_moves(state):
        if rules.key_of(child := rules.play(state, move)) == key:
            return move, child
    raise mismatch(state)
