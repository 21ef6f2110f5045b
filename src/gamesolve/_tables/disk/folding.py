"""The task of the backward pass: folds newly settled values into some open positions, and drops those moves.

A value and its distance are one number, a *rank*, which is higher the better they are for the mover:

    rank = value * span - sign(value) * distance

where `span` is more than twice any distance. Where there are rewards, the rank is the value.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

import numpy as np

from gamesolve._tables.disk.codings import bits_of
from gamesolve._tables.disk.columns import Array, Rows, joined, sorted_by, taken
from gamesolve._tables.disk.job import Context
from gamesolve._tables.disk.manifest import Extent, Shard
from gamesolve._tables.disk.runs import block_rows
from gamesolve._tables.disk.subgraphs import Endings, PaidCycleError, settle_subgraph

MOST_COUNTS = 10_000
"""A table with more pairs of a value and a distance than this does not keep their counts in its header."""

_FEW_LEAVE = 8  # Where under one move in this many leaves a shard, much of it may be closed off.
_RESULT_READERS = 16


class Scoring(NamedTuple):
    """How one build ranks its values."""

    span_bits: int
    """It is 0 where there are rewards."""
    rank_bits: int
    has_grundy: bool
    is_compiled: bool

    @property
    def dtype(self) -> type:
        return np.int64 if self.rank_bits < 62 else object

    @property
    def nothing(self) -> int:
        """Lower than any rank."""
        return -1 << self.rank_bits

    def ranks(self, values: Array, distances: Array | None) -> Array:
        values = values.astype(self.dtype, copy=False)
        ranks: Array = values << self.span_bits
        return ranks if distances is None else ranks - np.sign(values) * distances

    def columns(self, ranks: Array) -> Rows:
        if not self.span_bits:
            return {"value": ranks}
        values = ranks + (1 << self.span_bits - 1) >> self.span_bits
        return {
            "value": values,
            "distance": abs((values << self.span_bits) - ranks).astype(np.int64, copy=False),
        }


class Folded(TypedDict):
    open: Shard | None
    results: Extent | None
    top: int
    """The greatest magnitude of a rank in the results."""
    bits: dict[str, int]
    counts: list[list[int]] | None
    cycle: int | None
    """The id of a position that is on a cycle or leads to one, if any was met."""


def fold(
    context: Context,
    shards: Sequence[Shard],
    news: Sequence[str],
    threshold: int | None,
    scoring: Scoring,
    most_moves: int,
) -> Folded:
    """Make one shard of these, take in the news, and settle all that can then be settled.

    That is each position that has no open move, or a win of at least the `threshold`, or that can reach no
    open position outside the shard, if the shard has no more than `most_moves`.
    """
    shard = _Open(context, shards, scoring)
    is_changed = shard.is_new or len(shards) > 1
    is_changed |= shard.take_in(news)
    is_settled = np.ones(len(shard.ids), bool)
    if threshold == 0:
        shard.best[:] = 0
    else:
        is_settled[shard.moves["source"]] = False
        if threshold is not None:
            is_settled |= shard.best >= threshold
    grundy = shard.least_missing() if scoring.has_grundy else None
    cycle = None
    moves, leaving = len(shard.moves["source"]), shard.leaving()
    if (
        threshold != 0
        and 0 < moves <= most_moves
        and (not leaving or (is_changed and _FEW_LEAVE * leaving <= moves))
    ):
        cycle = shard.close_off(is_settled, grundy)
    folded = Folded(open=shard.save(~is_settled), results=None, top=0, bits={}, counts=[], cycle=cycle)

    if len(settled := np.flatnonzero(is_settled)):
        ids, ranks = shard.ids.take(settled), shard.best.take(settled)
        rows = scoring.columns(ranks) | ({} if grundy is None else {"grundy": grundy.take(settled)})
        folded["results"] = results_file(context, {"id": ids, **rows})
        folded["bits"] = {name: bits_of(column) for name, column in rows.items()}
        ranks.sort()
        firsts = np.flatnonzero(np.append(True, ranks[1:] != ranks[:-1]))
        folded["top"] = max(-int(ranks[0]), int(ranks[-1]))
        tally = [*scoring.columns(ranks.take(firsts)).values(), np.diff(firsts, append=len(ranks))]
        folded["counts"] = np.stack(tally, axis=1).tolist() if len(firsts) <= MOST_COUNTS else None
    return folded


def results_file(context: Context, rows: Rows) -> Extent:
    """Write the columns of some settled positions, in the order of their ids."""
    ids = rows["id"]
    writer = context.writer().add("results", rows, block_rows(max(2**15, len(ids)), _RESULT_READERS))
    return Extent(file=writer.finish(), start=int(ids[0]), stop=int(ids[-1]) + 1)


class _Open:
    """Open positions in the order of their ids, each with the best rank that a settled child gives it.

    Their moves to positions that are not settled are in the order of their targets. For Grundy values,
    `seen` has those of their settled children.
    """

    def __init__(self, context: Context, shards: Sequence[Shard], scoring: Scoring) -> None:
        self._context, self._scoring = context, scoring
        positions, moves, seen, count = list[Rows](), list[Rows](), list[Rows](), 0
        for shard in shards:
            rows, edges = (context.run(shard["file"], title).read() for title in ("positions", "moves"))
            self.is_new = "score" in rows
            if self.is_new:
                rows["best"] = scoring.ranks(rows.pop("score"), None)
                rows["best"][edges["source"]] = scoring.nothing
            elif scoring.has_grundy:
                pairs = context.run(shard["file"], "seen").read()
                seen.append({**pairs, "source": pairs["source"] + count})
            edges["source"] = edges["source"] + count if count else edges["source"]
            positions.append(rows)
            moves.append(edges)
            count += len(rows["id"])
        del rows, edges
        self.ids, self.best = (np.concatenate([each[name] for each in positions]) for name in ("id", "best"))
        self.moves = {name: np.concatenate([each.pop(name) for each in moves]) for name in list(moves[0])}
        self.moves = sorted_by(self.moves, "target")
        self._seen = [{"source": np.empty(0, np.int64), "grundy": np.empty(0, np.int64)}, *seen]

    def take_in(self, news: Sequence[str]) -> bool:
        """Fold in and drop the moves to these results, and tell whether any of them left the shard."""
        moves, scoring, has_left = self.moves, self._scoring, False
        is_open = np.ones(len(moves["target"]), bool)
        for file in news:
            for ours, rows, theirs in self._context.run(file, "results").join(moves["target"]):
                worths = scoring.ranks(rows["value"], rows.get("distance")).take(theirs)
                worths *= 2 * moves["again"][ours].view(np.int8) - 1
                worths += -np.sign(worths) if scoring.span_bits else moves["reward"][ours]
                sources, is_open[ours] = moves["source"][ours], False
                np.maximum.at(self.best, sources, worths)
                if scoring.has_grundy:
                    self._seen.append({"source": sources, "grundy": rows["grundy"].take(theirs)})
                has_left |= bool(rows["id"][theirs[0]] < self.ids[0] or rows["id"][theirs[-1]] > self.ids[-1])
        if not is_open.all():
            self.moves = taken(moves, np.flatnonzero(is_open))
        return has_left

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

    def leaving(self) -> int:
        """How many open moves lead out of the shard."""
        targets = self.moves["target"]
        return int(
            targets.searchsorted(self.ids[0]) + len(targets) - targets.searchsorted(self.ids[-1], "right")
        )

    def close_off(self, is_settled: Array, grundy: Array | None) -> int | None:
        """Settle in memory the positions from which no move leads out of the shard, however many are made.

        It gives the id of one of them if they have a cycle.
        """
        targets, sources = self.moves["target"], self.moves["source"]
        # Shards are ranges of ids, and each open move leads to an open position.
        is_inside = (self.ids[0] <= targets) & (targets <= self.ids[-1])
        targets, count = np.where(is_inside, self.ids.searchsorted(targets), len(self.ids)), len(self.ids)
        is_live, is_closed = ~is_settled.take(sources), np.ones(count, bool)
        if not is_inside.all():
            # Let a move out of the shard win, and give every move to the mover: those that can leave win.
            moves = {"source": sources, "target": targets, "again": np.ones(len(sources), bool)}
            exit = Endings(np.array([count]), {"value": np.array([1])})
            is_closed = self._solve(count + 1, taken(moves, is_live), exit)[0]["value"][:count] == 0
            is_live &= is_closed.take(sources)
        if not is_live.any():
            return None
        moves, endings = self._with_endings(
            taken({**self.moves, "target": targets}, is_live), is_settled, grundy
        )
        try:
            columns, is_cyclic = self._solve(
                int(endings.places[-1]) + 1 if len(endings.places) else count, moves, endings
            )
        except PaidCycleError as error:
            return int(self.ids[error.position])
        chosen = np.flatnonzero(is_closed & ~is_settled)
        columns = taken(columns, chosen)
        self.best[chosen] = self._scoring.ranks(columns["value"], columns.get("distance"))
        if grundy is not None and not is_cyclic:
            grundy[chosen] = columns["grundy"]
        is_settled[chosen] = True
        return int(self.ids[chosen[0]]) if is_cyclic else None

    def _with_endings(self, moves: Rows, is_settled: Array, grundy: Array | None) -> tuple[Rows, Endings]:
        """Make the settled positions endings, and give each other one moves to endings that stand for its
        settled children.
        """
        scoring, count, settled = self._scoring, len(self.ids), np.flatnonzero(is_settled)
        seen = {"source": np.flatnonzero(self.best > scoring.nothing)} if grundy is None else self._seen[0]
        seen = taken(seen, ~is_settled.take(seen["source"]))
        owners, ranks = seen["source"], self.best.take(seen["source"])
        ranks = np.concatenate(
            [self.best.take(settled), ranks + np.sign(ranks) if scoring.span_bits else ranks]
        )
        columns, places = scoring.columns(ranks), np.arange(count, count + len(owners))
        if grundy is not None:
            columns["grundy"] = np.concatenate([grundy.take(settled), seen["grundy"]])
        more = {"source": owners, "target": places, "again": np.ones(len(owners), bool)}
        if scoring.span_bits:
            moves.pop("reward", None)
        else:
            more["reward"] = np.zeros(len(owners), np.int64)
        return joined([moves, more]), Endings(np.concatenate([settled, places]), columns)

    def _solve(self, count: int, moves: Rows, endings: Endings) -> tuple[Rows, bool]:
        job, scoring = self._context.job, self._scoring
        packing = job.specialisation if scoring.is_compiled and scoring.dtype is not object else None
        plan = None if packing is None else packing.plan(self._context.rules)
        return settle_subgraph(max(count, len(self.ids)), moves, endings, plan)

    def save(self, is_open: Array) -> Shard | None:
        """Write the positions that stay open to a new shard."""
        if not len(kept := np.flatnonzero(is_open)):
            return None
        places = np.cumsum(is_open) - 1

        def of_open(rows: Rows) -> Rows:
            rows = taken(rows, np.flatnonzero(is_open.take(rows["source"])))
            return {**rows, "source": places.take(rows["source"])}

        ids, best, moves = self.ids.take(kept), self.best.take(kept), of_open(self.moves)
        writer = self._context.writer().add("positions", {"id": ids, "best": best}, is_quick=True)
        writer.add("moves", moves, is_quick=True).add("seen", of_open(self._seen[0]), is_quick=True)
        return Shard(
            file=writer.finish(),
            start=int(ids[0]),
            stop=int(ids[-1]) + 1,
            positions=len(ids),
            moves=len(moves["target"]) + len(self._seen[0]["source"]),
            lowest=int(moves["target"][0]),
            highest=int(moves["target"][-1]),
            best=max(0, int(best.max())),
        )
