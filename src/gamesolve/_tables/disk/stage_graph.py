"""Reads some stages of a game with chance into memory, as a graph that `expect` can solve."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from gamesolve._tables.chance.kernel_runner import KernelRunner
from gamesolve._tables.disk.codings import bits_of
from gamesolve._tables.disk.columns import Array, Rows, joined, order_of
from gamesolve._tables.disk.merging import key_with_id
from gamesolve._tables.disk.runs import ranges_from
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.graph import Graph


class StageGraph:
    """The graph of the highest unsolved stages. The endings that stand for solved positions come last."""

    def __init__(self, steps: Steps, runner: KernelRunner, names: Sequence[str], *, is_exact: bool) -> None:
        self._steps, self._runner, manifest, context = steps, runner, steps.manifest, steps.context
        self._shift, self._is_exact = -(manifest.exponent or 0), is_exact
        self.finished: set[str] = set()
        """The segments that have no lower stage."""
        self._spans: list[tuple[str, int, int]] = []
        lowest, highest = json.loads(names[-1]), json.loads(names[0])
        for segment in manifest.segments:
            stages = context.run(segment["file"], "stages").read()["stage"].tolist()
            first, last = bisect_left(stages, lowest), bisect_right(stages, highest)
            if first < last:
                self._spans.append((segment["file"], first, last))
            if not first:
                self.finished.add(segment["file"])
        self.ids, degrees, scores, odds, weights = self._positions()
        size = len(self.ids)
        targets, rewards, outside = self._moves(int(degrees.sum()))
        endings = self._values_of(outside)
        count = size + len(outside)
        first_move, all_odds = runner.array("I", count + 1), runner.array("I", count)
        np.cumsum(degrees, out=np.asarray(first_move)[1 : size + 1])
        np.asarray(first_move)[size + 1 :], np.asarray(all_odds)[:size] = len(targets), odds
        values = self._held(np.concatenate([self._on_grid(scores), endings]))
        self.graph = Graph(count, first_move, targets, all_odds, weights, rewards, values, self._key_of)

    def _key_of(self, position: int) -> object:
        return key_with_id(self._steps.context, self._steps.manifest.index, int(self.ids[position]))

    def _positions(self) -> tuple[Array, Array, Array, Array, list[int]]:
        """The ids, the numbers of moves, the scores, the odds and the weights."""
        context, parts, weights = self._steps.context, list[Rows](), list[int]()
        for file, low, high in self._spans:
            self._runner.meter.check_time()
            rows, listed = (
                context.run(file, "positions").read(low, high),
                context.run(file, "weights").read()["weight"],
            )
            used = np.unique(np.append(0, rows["odds"]))
            sizes = listed.take(used[1:] - 1).astype(np.int64) + 1
            starts = np.append(0, len(weights) + np.cumsum(sizes) - sizes + 1).astype(np.uint32)
            weights += listed.take(ranges_from(used[1:] - 1, sizes)).tolist()
            odds, degrees = starts.take(used.searchsorted(rows["odds"])), rows["degree"].astype(np.uint32)
            parts.append({"id": rows["id"], "degree": degrees, "score": rows["score"], "odds": odds})
        rows = joined(parts)
        return rows["id"], rows["degree"], rows["score"], rows["odds"], weights

    def _moves(self, count: int) -> tuple[Any, Any, Array]:
        """The targets, the rewards, and the ids of the later positions that some targets stand for."""
        context, size, order = self._steps.context, len(self.ids), order_of(self.ids)
        ids, order = self.ids.take(order), order.astype(np.uint32)
        held = self._runner.array("I", count)
        targets, rewards, leaving, done = np.asarray(held), list[Array](), list[Rows](), 0
        for span in self._spans:
            self._runner.meter.check_time()
            moves = context.run(span[0], "moves").read(*span[1:])
            by_target = order_of(moves["target"])
            wanted = moves["target"].take(by_target)
            places = ids.searchsorted(wanted)
            mine = targets[done : done + len(wanted)]
            mine[by_target] = 2 * order.take(places, mode="clip")
            mine |= moves["again"]
            outside = np.flatnonzero(ids.take(places, mode="clip") != wanted)
            leaving.append(
                {"move": (by_target.take(outside) + done).astype(np.uint32), "id": wanted.take(outside)}
            )
            rewards += [self._on_grid(moves["reward"])] if self._steps.manifest.reward_bits else []
            done += len(wanted)
        del ids, order
        later = np.sort(np.concatenate([each["id"] for each in leaving]))
        later = later[np.diff(later, prepend=-1) != 0]
        for each in leaving:
            targets[each["move"]] = 2 * (size + later.searchsorted(each["id"])) + (targets[each["move"]] & 1)
        return held, self._held(np.concatenate(rewards)) if rewards else None, later

    def _values_of(self, ids: Array) -> Array:
        manifest = self._steps.manifest
        is_wide = self._is_exact or manifest.column_bits.get("value", 0) > 62
        values = np.zeros(len(ids), object if is_wide else np.int64)
        for each in manifest.results:
            self._runner.meter.check_time()
            for ours, rows, theirs in self._steps.context.run(each["file"], "results").join(ids):
                found = rows["value"].take(theirs)
                if self._is_exact:
                    found = np.array(
                        list(map(Fraction, found.tolist(), rows["denominator"][theirs].tolist()))
                    )
                values[ours] = found
        return values

    def _on_grid(self, scores: Array) -> Array:
        return (scores if bits_of(scores) + self._shift < 63 else scores.astype(object)) << self._shift

    def _held(self, numbers: Array) -> Any:
        """Numbers as the kernels take them: words, or else a list."""
        if numbers.dtype == object:
            return numbers.tolist()
        held = self._runner.array("q", len(numbers))
        np.asarray(held)[:] = numbers
        return held
