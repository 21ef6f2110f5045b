"""The backward pass of `tabulate`: settles groups of segments, from the last, in rounds of `fold`.

A position is settled once all its children are. That is all that a game without cycles needs, and where every
move leads to the next ply, each ply takes one round. With cycles, a win is final once nothing can better it:

    Of the open positions that are not draws, take one whose rank has the greatest magnitude. Its best move,
    if it wins, and all its moves, if it loses, lead to greater magnitudes, and so to settled positions. So
    its magnitude is at most the best win that has been folded in, or 1 less than the greatest among the
    results that have yet to be.

The greater of those two is the `threshold`, and a win that reaches it is settled. When neither is above 0,
the rest are draws. This is retrograde analysis, a ply in each round.

It takes one final score after another. Where there prove to be many, value iteration takes all at once:

    Estimate every open position at 0, and then again and again as the best of its moves. The magnitudes
    only grow, and never past the true ones. Each round makes at least the greatest that is still short true,
    as a round of retrograde analysis would. So the estimates are true once a round changes none.
"""

import functools
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gamesolve._core.table_limits import endless_rewards
from gamesolve._tables.disk.columns import Array
from gamesolve._tables.disk.folding import MOST_COUNTS, Folded, Round, fold
from gamesolve._tables.disk.manifest import Extent, Manifest, Shard
from gamesolve._tables.disk.merging import key_with_id
from gamesolve._tables.disk.scoring import Scoring
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.retrograde import columns_of

_MOST_COMPILED_ROWS, _MOST_PYTHON_ROWS = 2**24, 2**19  # Either engine settles this many in a few seconds.
_COMPILED_ROW_BYTES, _PYTHON_ROW_BYTES, _POSITION_BYTES = 80, 120, 56
_SHARDS = 8  # About how many a large group with cycles is cut into.
_PATIENCE = 2  # Value iteration takes over after this many rounds for each ply of the longest distance.


def settle_all(steps: Steps, *, is_compiled: bool) -> None:
    manifest = steps.manifest
    while manifest.segments or manifest.open:
        if not manifest.open:
            _open_group(manifest)
        round = _round_of(steps, is_compiled)
        # One final score takes a round for each ply, and rounds of value iteration cost more.
        if manifest.threshold and manifest.rounds > _PATIENCE << manifest.column_bits["distance"]:
            _iterate(steps, round)
        else:
            _next_round(steps, round)
        steps.advance()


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
    manifest.rounds = 0


def _next_round(steps: Steps, round: Round) -> None:
    manifest = steps.manifest
    batches, tasks = list(_batches(steps, round)), dict[str, Sequence[Any]]()
    for number, batch in enumerate(batches):
        seen = manifest.news or 0
        news = _leading_to(batch, manifest.results[seen:])
        is_due = round.threshold is not None and batch[0]["best"] >= round.threshold
        if news or is_due or len(batch) > 1 or manifest.news is None or round.must_compact:
            stale = _leading_to(batch, manifest.results[min(shard["since"] or 0 for shard in batch) : seen])
            tasks[str(number)] = batch, news, stale, round
    done: dict[str, Folded] = steps.run_named(_note(manifest), fold, tasks)

    cycles = [each["cycle"] for each in done.values() if each["cycle"] is not None]
    results = [each["results"] for each in done.values() if each["results"]]
    shards = [done[str(n)]["open"] if str(n) in done else batch[0] for n, batch in enumerate(batches)]
    still_open = list(filter(None, shards))
    if not round.scoring.span_bits and (cycles or round.must_compact):
        position = cycles[0] if cycles else _on_a_cycle(steps, still_open)
        raise endless_rewards(key_with_id(steps.context, manifest.index, position))

    _record(manifest, done.values(), still_open)
    manifest.has_cycle |= bool(cycles) or not results
    if column_names(steps) == ("value", "distance"):
        best = max([0, *(each["top"] - 1 for each in done.values()), *(each["best"] for each in still_open)])
        manifest.threshold = best or (None if results else 0)


def _iterate(steps: Steps, round: Round) -> None:
    """One round of value iteration. Folding in the estimates, as if they were results, gives the next."""
    manifest = steps.manifest
    round = round._replace(threshold=None if manifest.estimates else 0, is_iterating=True)
    news = manifest.estimates and manifest.results[manifest.news :] + manifest.estimates
    tasks = [([shard], _leading_to([shard], news), (), round) for shard in manifest.open]
    done: list[Folded] = steps.run(f"{_note(manifest)}, round {manifest.rounds + 1:,}", fold, tasks)
    magnitude = sum(each["magnitude"] for each in done)
    if manifest.estimates and magnitude == manifest.magnitude:
        _record(manifest, done, [])
        manifest.estimates = []
    else:
        manifest.estimates = [each["results"] for each in done if each["results"]]
        manifest.magnitude, manifest.rounds = magnitude, manifest.rounds + 1


def _note(manifest: Manifest) -> str:
    return f"working backwards, {manifest.settled:,} of {manifest.count:,} positions settled"


def _record(manifest: Manifest, done: Iterable[Folded], still_open: list[Shard]) -> None:
    manifest.settled += sum(shard["positions"] for shard in manifest.open)
    manifest.settled -= sum(shard["positions"] for shard in still_open)
    manifest.open, manifest.news, manifest.rounds = still_open, len(manifest.results), manifest.rounds + 1
    for each in done:
        manifest.results += filter(None, [each["results"]])
        tally(manifest, each["bits"], each["counts"])


def _round_of(steps: Steps, is_compiled: bool) -> Round:
    manifest, names = steps.manifest, column_names(steps)
    count_bits, is_paid = manifest.count.bit_length(), "distance" not in names
    span_bits = 0 if is_paid else count_bits + 1
    rank_bits = max(manifest.score_bits, (manifest.reward_bits + count_bits) * is_paid) + span_bits + is_paid
    scoring = Scoring(span_bits, rank_bits, "grundy" in names)
    is_compiled = is_compiled and scoring.dtype is not object
    row_bytes = (
        (_COMPILED_ROW_BYTES if is_compiled else _PYTHON_ROW_BYTES) + _extra_bytes(scoring) + 24 * is_paid
    )
    most = min(steps.rows_in(row_bytes), _MOST_COMPILED_ROWS if is_compiled else _MOST_PYTHON_ROWS)
    most = manifest.capacity.setdefault("rows", most)
    # Naming a position on a cycle with rewards takes files that have only open moves.
    must_compact = is_paid and manifest.has_cycle
    return Round(scoring, manifest.threshold, len(manifest.results), most, is_compiled, must_compact)


def _extra_bytes(scoring: Scoring) -> int:
    return 40 * scoring.has_grundy + 2 * scoring.rank_bits * (scoring.dtype is object)


def _leading_to(shards: Sequence[Shard], results: Sequence[Extent]) -> list[Extent]:
    """The results that these shards may have moves to."""
    lowest, highest = min(shard["lowest"] for shard in shards), max(shard["highest"] for shard in shards)
    return [each for each in results if each["start"] <= highest and lowest < each["stop"]]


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


def _batches(steps: Steps, round: Round) -> Iterator[list[Shard]]:
    """Group the open shards with their neighbours. Every task may read all the news, so there are few."""
    shards = steps.manifest.open
    total = sum(shard["positions"] + shard["moves"] for shard in shards)
    if round.threshold == 0:
        rows = 0
    elif min(shard["lowest"] for shard in shards) >= shards[-1]["stop"]:  # One round will do.
        rows = min(round.most_rows, steps.rows_each(total))
    elif steps.manifest.news is None and total > max(round.most_rows, _SHARDS * steps.manifest.settled):
        rows = 0  # The first round only finds the endings. Joining shards can wait until those are folded in.
    elif round.scoring.has_grundy:
        rows = round.most_rows
    else:
        rows = max(round.most_rows, min(total // _SHARDS, _SHARDS * round.most_rows))
    most_positions = steps.rows_in(_POSITION_BYTES + _extra_bytes(round.scoring))
    batch, size, positions = list[Shard](), 0, 0
    for shard in shards:
        size, positions = size + shard["positions"] + shard["moves"], positions + shard["positions"]
        if batch and (size > rows or positions > most_positions):
            yield batch
            batch, size, positions = [], shard["positions"] + shard["moves"], shard["positions"]
        batch.append(shard)
    yield batch


def _on_a_cycle(steps: Steps, shards: Sequence[Shard]) -> int:
    """Follow open moves until a position repeats. Each open position has one."""

    @functools.lru_cache(maxsize=2)
    def next_ids(number: int) -> tuple[Array, Array]:
        ids = steps.context.run(shards[number]["file"], "positions").read()["id"]
        targets = ids.copy()
        for moves in steps.context.run(shards[number]["moves_file"], "moves").blocks():
            targets[moves["source"]] = moves["target"]
        return ids, targets

    position, met = shards[0]["start"], set[int]()
    while position not in met:
        met.add(position)
        ids, targets = next_ids(bisect_right(shards, position, key=lambda shard: shard["stop"]))
        position = int(targets[ids.searchsorted(position)])
    return position
