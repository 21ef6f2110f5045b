"""The task of the backward pass: folds newly settled values into a shard of open positions.

A shard's positions are in memory, and its moves stream past in the order of their targets. Moves that are no
longer needed stay in their file until the shard is *compacted*.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np

from gamesolve._tables.disk.codings import bits_of
from gamesolve._tables.disk.columns import Array, Block, Rows, joined, sorted_by, taken
from gamesolve._tables.disk.job import Context
from gamesolve._tables.disk.manifest import Extent, Shard
from gamesolve._tables.disk.runs import block_rows, ranges_of
from gamesolve._tables.disk.scoring import Scoring
from gamesolve._tables.disk.subgraphs import Subgraph

MOST_COUNTS = 10_000
"""A table with more pairs of a value and a distance than this does not keep their counts in its header."""

_FEW_LEAVE = 8  # Where under one move in this many leaves a shard, much of it may be closed off.
_RESULT_READERS = 4
_WINDOW_ROWS, _WINDOW_ROWS_A_FILE = 2**20, 2**17


class Round(NamedTuple):
    """What all the tasks of one round share."""

    scoring: Scoring
    threshold: int | None
    results: int
    """How many files of results there are."""
    most_rows: int
    """How many positions and moves can be settled together in memory."""
    is_compiled: bool
    must_compact: bool
    is_iterating: bool = False
    """Whether the results are estimates, so that the shards must stay as they are."""


class Folded(TypedDict):
    open: Shard | None
    results: Extent | None
    top: int
    """The greatest magnitude of a rank in the results."""
    magnitude: int
    """The sum of those magnitudes, during value iteration."""
    bits: dict[str, int]
    counts: list[list[int]] | None
    cycle: int | None
    """The id of a position in a cycle, if one was met. Without rewards, it may only be near one."""


def fold(
    context: Context, shards: Sequence[Shard], news: Sequence[Extent], stale: Sequence[Extent], round: Round
) -> Folded:
    """Make one shard of these, take in the news, and settle all that can then be settled.

    That is each position that has no open move, or a win that reaches the threshold, or that can reach no
    open position outside the shard. `stale` are the results that were taken in since the last compaction.
    """
    first, scoring, threshold = shards[0], round.scoring, round.threshold
    size = sum(shard["positions"] + shard["moves"] for shard in shards)
    is_new, fits = first["since"] is None, size <= round.most_rows
    is_due = 2 * size <= first["stored"] or (fits and _is_local(first))
    may_compact = threshold != 0 and not round.is_iterating
    is_compacting = may_compact and (round.must_compact or len(shards) > 1 or is_due)
    part = _Open(context, shards, scoring, is_compacting=is_compacting)
    shard = part.compact(news, stale, round) if is_compacting else part.take_in(news, round)

    if threshold == 0:
        part.best[:] = part.left[:] = 0
    elif threshold is not None:
        part.left[part.best >= threshold] = 0
    grundy, cycle = part.least_missing() if scoring.has_grundy else None, None
    is_changed = is_new or len(shards) > 1 or shard["leaving"] < first["leaving"] or not shard["leaving"]
    if is_compacting and is_changed and shard["moves"] and fits and _is_local(shard):
        packing = context.job.specialisation if round.is_compiled else None
        subgraph = Subgraph(part.ids, part.best, part.left, grundy, part.seen, scoring)
        moves = context.run(shard["moves_file"], "moves").read()
        cycle = subgraph.close_off(moves, None if packing is None else packing.plan(context.rules))
    folded = Folded(open=part.save(shard), results=None, top=0, magnitude=0, bits={}, counts=[], cycle=cycle)

    if len(settled := np.flatnonzero(part.was_open & (part.left <= 0))):
        ids, ranks = part.ids.take(settled), part.best.take(settled)
        rows = scoring.columns(ranks) | ({} if grundy is None else {"grundy": grundy.take(settled)})
        folded["results"] = results_file(context, {"id": ids, **rows})
        folded["bits"] = {name: bits_of(column) for name, column in rows.items()}
        ranks.sort()
        firsts = np.flatnonzero(np.append(True, ranks[1:] != ranks[:-1]))
        folded["top"] = max(-int(ranks[0]), int(ranks[-1]))
        ranks, counts = ranks.take(firsts), np.diff(firsts, append=len(ranks))
        if round.is_iterating:
            folded["magnitude"] = abs(ranks.astype(object)).dot(counts.astype(object))
        tally = [*scoring.columns(ranks).values(), counts]
        folded["counts"] = np.stack(tally, axis=1).tolist() if len(ranks) <= MOST_COUNTS else None
    return folded


def _is_local(shard: Shard) -> bool:
    return _FEW_LEAVE * shard["leaving"] <= shard["moves"]


def results_file(context: Context, rows: Rows) -> Extent:
    """Write the columns of some settled positions, in the order of their ids."""
    ids = rows["id"]
    writer = context.writer().add("results", rows, block_rows(max(2**15, len(ids)), _RESULT_READERS))
    return Extent(file=writer.finish(), start=int(ids[0]), stop=int(ids[-1]) + 1)


class _Open:
    """Positions in the order of their ids, with the `best` rank that a settled child gives each.

    `left` counts a position's open moves, and is 0 or less once it is settled. For Grundy values, `seen` has
    those of the settled children.
    """

    def __init__(
        self, context: Context, shards: Sequence[Shard], scoring: Scoring, *, is_compacting: bool
    ) -> None:
        self._context, self._scoring, self._shards = context, scoring, shards
        self._places: dict[str, Array | int] = {}
        """Where each file's sources are now: at an offset, or as an array says, with -1 for none."""
        parts, count = list[Rows](), 0
        self._seen = [{"source": np.empty(0, np.int64), "grundy": np.empty(0, np.int64)}]
        for shard in shards:
            rows = context.run(shard["file"], "positions").read()
            places: Array | int = count
            if "score" in rows:
                rows["best"] = scoring.ranks(rows.pop("score"), None)
                rows["best"][rows["left"] > 0] = scoring.nothing
            rows["was_open"] = (rows["left"] > 0) | (shard["since"] is None)
            if is_compacting and not (is_kept := rows["was_open"]).all():
                places = np.where(is_kept, np.cumsum(is_kept, dtype=np.int32) + (count - 1), -1)
                rows = taken(rows, np.flatnonzero(is_kept))
            self._places[shard["moves_file"]] = places
            if scoring.has_grundy and shard["since"] is not None:
                self._seen.append(_moved(context.run(shard["file"], "seen").read(), places))
            parts.append(rows)
            count += len(rows["id"])
        del rows
        self.ids, self.best, self.left, self.was_open = (
            np.concatenate([each.pop(name) for each in parts]) for name in ("id", "best", "left", "was_open")
        )

    @property
    def seen(self) -> Rows:
        return self._seen[0]

    def take_in(self, news: Sequence[Extent], round: Round) -> Shard:
        """Fold in the moves to these results, and leave the file of moves as it is."""
        for moves in self._windows(round, news):
            self._fold(moves, news)
        return {**self._shards[0], "since": self._shards[0]["since"] or 0}

    def compact(self, news: Sequence[Extent], stale: Sequence[Extent], round: Round) -> Shard:
        """Fold in the moves to these results, and write the open ones to a new file."""
        shard = Shard(**self._shards[0])
        shard.update({"moves": 0, "leaving": 0, "lowest": 2**62, "highest": -1, "since": round.results})

        def open_moves() -> Iterator[Rows]:
            for moves in self._windows(round, None):
                is_open = np.ones(len(moves["target"]), bool)
                for ours, _, _ in self._joined(moves["target"], stale):
                    is_open[ours] = False
                for ours in self._fold(moves, news):
                    is_open[ours] = False
                moves = moves if is_open.all() else taken(moves, np.flatnonzero(is_open))
                if len(targets := moves["target"]):
                    inside = targets.searchsorted(self.ids[-1], "right") - targets.searchsorted(self.ids[0])
                    shard["moves"] += len(targets)
                    shard["leaving"] += len(targets) - int(inside)
                    shard["lowest"], shard["highest"] = (
                        min(shard["lowest"], int(targets[0])),
                        int(targets[-1]),
                    )
                    yield moves

        block = block_rows(round.most_rows, 4) * 2
        writer = self._context.writer().stream("moves", open_moves(), block, is_quick=True)
        shard["moves_file"], shard["stored"] = (
            writer.finish() if shard["moves"] else "",
            shard["moves"] + len(self.ids),
        )
        return shard

    def _windows(self, round: Round, news: Sequence[Extent] | None) -> Iterator[Rows]:
        """The moves in the order of their targets, a few at a time: all, or those that may lead to news."""
        context, files = self._context, list(self._places)
        rows = min(round.most_rows // 4, max(_WINDOW_ROWS, _WINDOW_ROWS_A_FILE * len(files)))
        runs, last_blocks = {file: context.run(file, "moves") for file in files}, dict[str, Any]()
        for low, high, some in ranges_of(context.job.folder, files, "moves", rows):
            start, stop = low or 0, math.inf if high is None else high
            if news is None or any(start < each["stop"] and each["start"] < stop for each in news):
                parts = [_moved(runs[file].read(low, high, last_blocks), self._places[file]) for file in some]
                yield sorted_by(joined(parts), "target") if len(parts) > 1 else parts[0]

    def _joined(
        self, targets: Array, results: Sequence[Extent]
    ) -> Iterator[tuple[Array | slice, Block, Array]]:
        low, high = targets[[0, -1]].tolist() if len(targets) else (0, -1)
        for each in results:
            if each["start"] <= high and low < each["stop"]:
                yield from self._context.run(each["file"], "results").join(targets)

    def _fold(self, moves: Rows, news: Sequence[Extent]) -> list[Array | slice]:
        """Fold in those of these moves that lead to the news, and give their places."""
        scoring, folded = self._scoring, []
        for ours, rows, theirs in self._joined(moves["target"], news):
            worths = scoring.ranks(rows["value"], rows.get("distance")).take(theirs)
            worths *= 2 * moves["again"][ours].view(np.int8) - 1
            worths += -np.sign(worths) if scoring.span_bits else moves["reward"][ours].astype(scoring.dtype)
            sources = moves["source"][ours]
            np.maximum.at(self.best, sources, worths)
            np.subtract.at(self.left, sources, np.int32(1))
            if scoring.has_grundy:
                self._seen.append({"source": sources, "grundy": rows["grundy"].take(theirs)})
            folded.append(ours)
        return folded

    def least_missing(self) -> Array:
        """For each position, the least number that is not the Grundy value of a settled child."""
        seen = joined(self._seen)
        shift = bits_of(seen["grundy"])
        words = np.sort(seen["source"] << shift | seen["grundy"])
        words = words[np.diff(words, prepend=-1) != 0]
        sources, values = words >> shift, words & (1 << shift) - 1
        self._seen = [{"source": sources, "grundy": values}]
        # A position's values ascend, so those that equal their place among them are 0, 1, 2 and so on.
        counts = np.bincount(sources, minlength=len(self.ids))
        places = np.arange(len(words)) - (np.cumsum(counts) - counts).take(sources)
        return np.bincount(sources[values == places], minlength=len(self.ids))

    def save(self, shard: Shard) -> Shard | None:
        """Write the positions, if any stay open, and give the shard that has them."""
        left = np.maximum(self.left, 0)
        if not (count := int(np.count_nonzero(left))):
            return None
        rows = {"id": self.ids, "best": self.best, "left": left}
        writer = self._context.writer().add("positions", rows, is_quick=True)
        writer.add("seen", taken(self.seen, left.take(self.seen["source"]) > 0), is_quick=True)
        return {
            **shard,
            "file": writer.finish(),
            "start": int(self.ids[0]),
            "stop": int(self.ids[-1]) + 1,
            "positions": count,
            "moves": int(left.sum()),
            "best": int((self.best * (left > 0)).max(initial=0)),
        }


def _moved(rows: Rows, places: Array | int) -> Rows:
    """Rows with their sources at their new places, less those whose sources have none."""
    if isinstance(places, int):
        return {**rows, "source": rows["source"] + places} if places else rows
    rows = {**rows, "source": places.take(rows["source"])}
    return taken(rows, np.flatnonzero(rows["source"] >= 0))
