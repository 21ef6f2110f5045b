"""The backward pass of `tabulate`: settles groups of segments, from the last, in rounds of `fold`.

A position is settled once all its children are. That is all that a game without cycles needs, and where every
move leads to the next ply, each ply takes one round. With cycles, a win is final once nothing can better it:

    Of the open positions that are not draws, take one whose rank has the greatest magnitude. Its best move,
    if it wins, and all its moves, if it loses, lead to greater magnitudes, and so to settled positions. So
    its magnitude is at most the best win that has been folded in, or 1 less than the greatest among the
    results that have yet to be.

The greater of those two is the `threshold`, and a win that reaches it is settled. When neither is above 0,
the rest are draws. This is retrograde analysis, a ply in each round.
"""

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from gamesolve._core.table_limits import endless_rewards
from gamesolve._tables.disk.folding import MOST_COUNTS, Folded, Scoring, fold
from gamesolve._tables.disk.manifest import Manifest, Shard
from gamesolve._tables.disk.merging import key_with_id
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.retrograde import columns_of

_MOST_COMPILED_ROWS, _MOST_PYTHON_ROWS = 2**24, 2**19  # Either engine settles this many in a few seconds.


def settle_all(steps: Steps, *, is_compiled: bool) -> None:
    manifest = steps.manifest
    while manifest.segments or manifest.open:
        if not manifest.open:
            _open_group(manifest)
        _next_round(steps, is_compiled)


def column_names(steps: Steps) -> tuple[str, ...]:
    has_grundy = steps.context.rules.impartial and not steps.manifest.has_cycle
    return columns_of(is_paid=steps.manifest.reward_bits > 0, has_grundy=has_grundy)


def _open_group(manifest: Manifest) -> None:
    """Open the fewest last segments that lead to no earlier one, and those before that need none of them."""
    segments = manifest.segments
    cut, lowest, settled = len(segments) - 1, segments[-1]["lowest"], segments[-1]["stop"]
    while lowest < segments[cut]["start"] or (cut and segments[cut - 1]["lowest"] >= settled):
        cut -= 1
        lowest = min(lowest, segments[cut]["lowest"])
    manifest.segments, manifest.open = segments[:cut], segments[cut:]
    manifest.news = manifest.threshold = None


def _next_round(steps: Steps, is_compiled: bool) -> None:
    manifest, names = steps.manifest, column_names(steps)
    count_bits, is_paid = manifest.count.bit_length(), "distance" not in names
    span_bits = 0 if is_paid else count_bits + 1
    rank_bits = max(manifest.score_bits, (manifest.reward_bits + count_bits) * is_paid) + span_bits + 1
    scoring = Scoring(span_bits, rank_bits, "grundy" in names, is_compiled)

    row_bytes = (
        (80 if is_compiled else 120)
        + 40 * scoring.has_grundy
        + 24 * is_paid
        + 2 * rank_bits * (rank_bits > 61)
    )
    most = min(steps.rows_in(row_bytes), _MOST_COMPILED_ROWS if is_compiled else _MOST_PYTHON_ROWS)
    rows = most = manifest.capacity.setdefault("rows", most)
    if min(shard["lowest"] for shard in manifest.open) >= manifest.open[-1]["stop"]:  # One round will do.
        rows = min(most, steps.rows_each(sum(map(_size, manifest.open))))
    news, threshold = manifest.results[manifest.news or 0 :], manifest.threshold
    tasks: dict[str, Sequence[Any]] = {}
    batches = list(_batches(manifest.open, rows))
    for number, batch in enumerate(batches):
        lowest, highest = min(shard["lowest"] for shard in batch), max(shard["highest"] for shard in batch)
        files = [each["file"] for each in news if each["start"] <= highest and lowest < each["stop"]]
        if (
            files
            or len(batch) > 1
            or manifest.news is None
            or (threshold is not None and batch[0]["best"] >= threshold)
        ):
            tasks[str(number)] = batch, files, threshold, scoring, most
    done: dict[str, Folded] = steps.run_named(
        f"working backwards, {manifest.settled:,} of {manifest.count:,} positions settled", fold, tasks
    )

    cycles = [each["cycle"] for each in done.values() if each["cycle"] is not None]
    shards = [done[str(n)]["open"] if str(n) in done else batch[0] for n, batch in enumerate(batches)]
    still_open, results = (
        list(filter(None, shards)),
        [each["results"] for each in done.values() if each["results"]],
    )
    is_stuck = bool(still_open) and not results
    if is_paid and (cycles or is_stuck):
        position = cycles[0] if cycles else _on_a_cycle(steps, still_open)
        raise endless_rewards(key_with_id(steps.context, manifest.index, position))

    manifest.settled += sum(each["positions"] for each in manifest.open) - sum(
        each["positions"] for each in still_open
    )
    manifest.open, manifest.news = still_open, len(manifest.results)
    manifest.results += results
    manifest.has_cycle |= bool(cycles) or is_stuck
    for each in done.values():
        tally(manifest, each["bits"], each["counts"])
    if column_names(steps) == ("value", "distance"):
        best = max(
            [0, *(each["top"] - 1 for each in done.values()), *(shard["best"] for shard in still_open)]
        )
        manifest.threshold = best or (None if results else 0)
    steps.advance()


def tally(manifest: Manifest, bits: dict[str, int], counts: list[list[int]] | None) -> None:
    """Add some results to the manifest's widths of columns and counts of entries."""
    for name, width in bits.items():
        manifest.column_bits[name] = max(width, manifest.column_bits.get(name, 0))
    if manifest.counts is None or counts is None:
        manifest.counts = None
    else:
        total = Counter[tuple[int, ...]]()
        for *pair, count in (*manifest.counts, *counts):
            total[tuple(pair)] += count
        manifest.counts = (
            [[*pair, count] for pair, count in total.items()] if len(total) <= MOST_COUNTS else None
        )


def _size(shard: Shard) -> int:
    return shard["positions"] + shard["moves"]


def _batches(shards: Sequence[Shard], rows: int) -> Iterator[list[Shard]]:
    """Group neighbours, as far as they have no more than this many positions and moves together."""
    batch, size = list[Shard](), 0
    for shard in shards:
        if batch and size + _size(shard) > rows:
            yield batch
            batch, size = [], 0
        batch.append(shard)
        size += _size(shard)
    yield batch


def _on_a_cycle(steps: Steps, shards: Sequence[Shard]) -> int:
    """Follow open moves until a position repeats. Each open position has one."""

    @functools.lru_cache(maxsize=2)
    def next_ids(file: str) -> tuple[Any, Any]:
        ids, moves = (
            steps.context.run(file, "positions").read()["id"],
            steps.context.run(file, "moves").read(),
        )
        targets = ids.copy()
        targets[moves["source"]] = moves["target"]
        return ids, targets

    position, met = shards[0]["start"], set[int]()
    while position not in met:
        met.add(position)
        ids, targets = next_ids(next(each["file"] for each in shards if position < each["stop"]))
        position = int(targets[ids.searchsorted(position)])
    return position
