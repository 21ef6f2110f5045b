"""The backward pass of `expect`: solves a few stages at a time in memory, from the highest down.

The positions of later stages that they lead to count as endings. No value moves by more than those endings
do, so the errors of the steps add up to a bound on the whole. Values are whole numbers on one fine grid.
"""

import json
import math
from collections.abc import Callable, Sequence
from fractions import Fraction

import numpy as np

from gamesolve._core.rules import Rules
from gamesolve._runtime.headroom import release_freed_memory
from gamesolve._tables.chance.expectation import (
    exact_expectations,
    float_error,
    whole_expectations,
)
from gamesolve._tables.chance.kernel_runner import KernelRunner, Run
from gamesolve._tables.chance.ordering import ordered
from gamesolve._tables.disk.backward import tally
from gamesolve._tables.disk.checkpoints import CheckpointingRunner
from gamesolve._tables.disk.codings import bits_of, integers
from gamesolve._tables.disk.columns import Rows, sorted_by, taken
from gamesolve._tables.disk.expanding import stage_text
from gamesolve._tables.disk.folding import results_file
from gamesolve._tables.disk.stage_graph import StageGraph
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.graph import Graph
from gamesolve._tables.staged_rules import stage_words
from gamesolve.errors import LimitError

_POSITION_BYTES, _MOVE_BYTES, _REWARD_BYTES = 44, 8, 16
_LEAST_BYTES = 2**25  # A stage may always take this much, which is less than Python itself does.
_USUAL_BYTES = 2**27  # Small stages are solved together, up to this size.
_VALUE_BITS = 44
_SHARE_OF_TOLERANCE = Fraction(7, 8)  # The rest is for rounding to floats.


def require_room(steps: Steps) -> None:
    """Raise `LimitError` as soon as a stage of a game with chance is known not to fit in memory."""
    for name, sizes in steps.manifest.stages.items():
        if (size := _bytes_for(steps, sizes)) > max(steps.memory, _LEAST_BYTES):
            what, remedy = "the game", "give expect a stage, in another folder"
            if stage_words(steps.context.rules):
                what, remedy = f"stage {stage_text(json.loads(name))}", "use a finer stage, in another folder"
            raise LimitError(
                f"{what} has at least {sizes[0]:,} positions, and solving them together takes "
                f"{math.ceil(size / 2**20):,} MB; raise memory_mb to go on, or {remedy}"
            )


def _bytes_for(steps: Steps, sizes: Sequence[int]) -> int:
    return (
        _POSITION_BYTES * sizes[0]
        + (_MOVE_BYTES + _REWARD_BYTES * bool(steps.manifest.reward_bits)) * sizes[1]
    )


def solve_all(steps: Steps, tolerance: float | None, offer: Callable[[], Run | None]) -> dict[str, float]:
    """Solve every stage, and give the table's `exponent` and `error`. No tolerance means fractions."""
    manifest, runner = steps.manifest, CheckpointingRunner(steps, offer)
    if manifest.exponent is None:
        manifest.exponent = 0 if tolerance is None else _exponent(steps, tolerance)
    grid = Fraction(2) ** manifest.exponent
    while manifest.stages:
        batches, allowed = _batches(steps), None
        if tolerance is not None:
            allowed = (_SHARE_OF_TOLERANCE * Fraction(tolerance) / grid - manifest.error) / len(batches)
        _solve_next(steps, runner, batches[0], allowed)
    if tolerance is None:
        return {"exponent": 0, "error": 0.0}
    error = float_error(manifest.largest * grid, manifest.error * grid, 1 << manifest.reward_bits, tolerance)
    return {"exponent": manifest.exponent, "error": error}


def _solve_next(
    steps: Steps, runner: CheckpointingRunner, names: list[str], allowed: Fraction | None
) -> None:
    manifest = steps.manifest
    with steps.stoppable():
        runner.begin(f"solving stages, {manifest.settled:,} of {manifest.count:,} positions done")
        release_freed_memory()
        part = StageGraph(steps, runner, names, is_exact=allowed is None)
        release_freed_memory()
        rows, error = _solved(part.graph, steps.context.rules, runner, allowed)
    ids, finished = part.ids, part.finished
    del part
    rows = taken(rows, slice(len(ids)))
    tally(manifest, {name: bits_of(column) for name, column in rows.items()}, None)
    rows = sorted_by({"id": ids.astype(np.int64), **rows}, "id")
    steps.folder.note(results := results_file(steps.context, rows))
    manifest.results.append(results)
    manifest.segments = [each for each in manifest.segments if each["file"] not in finished]
    manifest.settled, manifest.error = manifest.settled + len(ids), manifest.error + error
    manifest.largest = max(manifest.largest, -int(rows["value"].min()), int(rows["value"].max()))
    for name in names:
        del manifest.stages[name]
    steps.advance()
    steps.progressed()


def _solved(graph: Graph, rules: Rules, runner: KernelRunner, allowed: Fraction | None) -> tuple[Rows, int]:
    """The columns of a graph's positions, and their error."""
    job = ordered(graph, runner, rules, ())
    if allowed is None:
        numerators, denominators = zip(
            *map(Fraction.as_integer_ratio, exact_expectations(graph, job, runner)), strict=True
        )
        return {"value": integers(numerators), "denominator": integers(denominators)}, 0
    error = whole_expectations(graph, job, runner, allowed)
    return {"value": integers(job.values) if isinstance(job.values, list) else np.asarray(job.values)}, error


def _exponent(steps: Steps, tolerance: float) -> int:
    """Choose a grid that holds every score, and on which rounding takes little of any step's tolerance."""
    manifest = steps.manifest
    bits = max(manifest.score_bits, manifest.reward_bits and manifest.reward_bits + 4)
    float_error(Fraction(1 << manifest.score_bits >> 1), Fraction(0), 0, tolerance)  # It may refuse at once.
    return min(0, bits - _VALUE_BITS, math.frexp(tolerance)[1] - 6 - len(manifest.stages).bit_length())


def _batches(steps: Steps) -> list[list[str]]:
    """The stages that are left, from the highest, in groups that are solved together."""
    batches, size, most = [list[str]()], 0, min(steps.task_bytes(), _USUAL_BYTES)
    for name in sorted(steps.manifest.stages, key=json.loads, reverse=True):
        more = _bytes_for(steps, steps.manifest.stages[name])
        if size and size + more > most:
            batches.append([])
            size = 0
        batches[-1].append(name)
        size += more
    return batches
