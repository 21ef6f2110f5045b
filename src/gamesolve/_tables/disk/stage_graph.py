"""Reads some stages of a game with chance into memory, as a graph that `expect` can solve."""

import functools
import json
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from gamesolve._tables.chance.kernel_runner import KernelRunner
from gamesolve._tables.disk.codings import bits_of
from gamesolve._tables.disk.columns import Array, Rows, order_of
from gamesolve._tables.disk.joins import ranges_from
from gamesolve._tables.disk.merging import key_with_id
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.graph import Graph


class _Span(NamedTuple):
    """The rows of one segment that are in the stages, and their places in the graph."""

    file: str
    ranks: tuple[int, int]
    positions: slice
    moves: slice


class StageGraph:
    """The graph of the highest unsolved stages. The endings that stand for solved positions come last."""

    def __init__(self, steps: Steps, runner: KernelRunner, names: Sequence[str], *, is_exact: bool) -> None:
        self._steps, self._runner, manifest = steps, runner, steps.manifest
        self._shift = -(manifest.exponent or 0)
        self.finished: set[str] = set()
        """The segments that have no lower stage."""
        self._spans = list(self._spans_of(json.loads(names[-1]), json.loads(names[0])))
        size, moves = self._spans[-1].positions.stop, self._spans[-1].moves.stop
        self.ids = ids = np.empty(size, np.uint32 if manifest.count < 2**32 else np.int64)
        self._read("ids", lambda span, rows: np.copyto(ids[span.positions], rows["id"], "unsafe"))
        targets, rewards, later = self._moves(moves)
        is_wide = (
            is_exact or max(manifest.column_bits.get("value", 0), manifest.score_bits + self._shift) > 62
        )
        values = np.zeros(size + len(later), object if is_wide else np.int64)
        self._look_up(values[size:], later)
        first_move, odds, weights = self._positions(values)
        np.asarray(first_move)[size + 1 :] = moves
        key_of = functools.partial(_key_of, steps, ids)
        self.graph = Graph(len(values), first_move, targets, odds, weights, rewards, _held(values), key_of)

    def _spans_of(self, lowest: list[int], highest: list[int]) -> Iterator[_Span]:
        positions = moves = slice(0, 0)
        for segment in self._steps.manifest.segments:
            rows = self._steps.context.run(segment["file"], "stages").read()
            stages = rows["stage"].tolist()
            first, last = bisect_left(stages, lowest), bisect_right(stages, highest)
            if not first:
                self.finished.add(segment["file"])
            if first < last:
                positions = slice(positions.stop, positions.stop + int(rows["positions"][first:last].sum()))
                moves = slice(moves.stop, moves.stop + int(rows["moves"][first:last].sum()))
                yield _Span(segment["file"], (first, last), positions, moves)

    def _read(self, title: str, take: Callable[[_Span, Rows], Any]) -> list[Any]:
        """Have the threads hand each span's rows to a function, and give its results."""
        context, results = self._steps.context, []
        pool = ThreadPoolExecutor(self._steps.threads)
        try:
            for result in pool.map(lambda s: take(s, context.run(s.file, title).read(*s.ranks)), self._spans):
                results.append(result)
                self._runner.meter.check_time()
        finally:
            pool.shutdown(cancel_futures=True)
        return results

    def _moves(self, count: int) -> tuple[Any, Any, Array]:
        """The targets, the rewards, and the ids of the solved positions that some targets stand for."""
        size, order, reward_bits = (
            len(self.ids),
            order_of(self.ids).astype(np.uint32),
            self._steps.manifest.reward_bits,
        )
        ids, held = self.ids.take(order), self._runner.array("I", count)
        targets = np.asarray(held)
        rewards = np.zeros(count * bool(reward_bits), object if reward_bits + self._shift > 62 else np.int64)

        def take(span: _Span, moves: Rows) -> tuple[Array, Array]:
            by_target = order_of(moves["target"])
            wanted = moves["target"].take(by_target).astype(ids.dtype)
            places = ids.searchsorted(wanted)
            targets[span.moves][by_target] = 2 * order.take(places, mode="clip")
            targets[span.moves] |= moves["again"]
            if reward_bits:
                rewards[span.moves] = self._on_grid(moves["reward"])
            outside = np.flatnonzero(ids.take(places, mode="clip") != wanted)
            return (by_target.take(outside) + span.moves.start).astype(np.uint32), wanted.take(outside)

        leaving = self._read("moves", take)
        later = np.sort(np.concatenate([wanted for _, wanted in leaving])).astype(np.int64)
        later = later[np.diff(later, prepend=-1) != 0]
        for moves, wanted in leaving:
            targets[moves] = 2 * (size + later.searchsorted(wanted.astype(np.int64))) + (targets[moves] & 1)
        return held, _held(rewards) if reward_bits and count else None, later

    def _positions(self, values: Array) -> tuple[Any, Any, list[int]]:
        """Put the final scores in `values`, and give the graph's `first_move`, `odds` and `weights`."""
        first_move, held = self._runner.array("I", len(values) + 1), self._runner.array("I", len(values))
        odds, weights = np.asarray(held), list[int]()

        def take(span: _Span, rows: Rows) -> list[int]:
            listed = self._steps.context.run(span.file, "weights").read()["weight"]
            used = np.flatnonzero(np.bincount(rows["odds"])[1:])  # Where the lengths of their lists stand.
            sizes, starts = listed.take(used).astype(np.int64) + 1, np.zeros(len(listed) + 1, np.uint32)
            starts[used + 1] = np.cumsum(sizes) - sizes + 1
            odds[span.positions], values[span.positions] = (
                starts.take(rows["odds"]),
                self._on_grid(rows["score"]),
            )
            np.asarray(first_move)[1:][span.positions] = span.moves.start + np.cumsum(rows["degree"])
            own: list[int] = listed.take(ranges_from(used, sizes)).tolist()
            return own

        for span, own in zip(self._spans, self._read("positions", take), strict=True):
            odds[span.positions] += (odds[span.positions] != 0) * np.uint32(len(weights))
            weights += own
        return first_move, held, weights

    def _look_up(self, values: Array, ids: Array) -> None:
        """Fill in the values of solved positions."""
        for each in self._steps.manifest.results:
            self._runner.meter.check_time()
            for ours, rows, theirs in self._steps.context.run(each["file"], "results").join(ids):
                found = rows["value"].take(theirs)
                if "denominator" in rows:
                    found = np.array(
                        list(map(Fraction, found.tolist(), rows["denominator"][theirs].tolist()))
                    )
                values[ours] = found

    def _on_grid(self, scores: Array) -> Array:
        return (scores if bits_of(scores) + self._shift < 63 else scores.astype(object)) << self._shift


def _held(numbers: Array) -> Any:
    """Numbers as the kernels take them: words, or else a list."""
    return numbers.tolist() if numbers.dtype == object else numbers.data.cast("B").cast("q")


def _key_of(steps: Steps, ids: Array, position: int) -> object:
    return key_with_id(steps.context, steps.manifest.index, int(ids[position]))
