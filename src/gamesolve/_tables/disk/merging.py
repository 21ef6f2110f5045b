"""The tasks that deal with keys: delayed duplicate detection (Korf), and the upkeep of the index."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from gamesolve._tables.disk.codings import words_of
from gamesolve._tables.disk.columns import Array, Rows, joined, order_of, sorted_by, taken
from gamesolve._tables.disk.expanding import require_one_stage
from gamesolve._tables.disk.job import Context
from gamesolve._tables.disk.joins import Screen
from gamesolve._tables.disk.runs import Range, block_rows

_FRONTIER_READERS = 8


class Merged(TypedDict):
    """What `merge` gives. Its new positions have ids from 0, to which the caller adds."""

    answers: str
    new: int
    expanded: int
    """How many of the new positions are expanded already. They have the first ids."""
    index: str | None
    frontier: str | None


def merge(
    context: Context,
    low: Any,
    high: Any,
    drafts: Sequence[tuple[int, str]],
    index: Mapping[str, int],
    index_block: int,
) -> Merged:
    """Give an id to each key in this range that these numbered drafts have found.

    In the answers, a new position's id is stored as its complement.
    """
    parts = [context.run(file, "found").read(low, high) for _, file in drafts]
    sizes = np.array([len(part["key"]) for part in parts])
    found = joined(parts)
    del parts
    order = order_of(found["key"])
    keys = found["key"].take(order)
    is_first = np.ones(len(keys), bool)
    is_first[1:] = keys[1:] != keys[:-1]
    firsts, groups = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    keys, firsts = keys.take(firsts), order.take(firsts)
    stages = found["stage"].take(firsts, axis=0) if "stage" in found else None
    if stages is not None:
        require_one_stage(
            context, keys, groups, stages.take(groups, axis=0), found["stage"].take(order, axis=0)
        )

    ids = _known_ids(context, keys, stages, index)
    new = by_id = np.flatnonzero(ids < 0)
    expanded = 0
    if "is_expanded" in found:
        is_expanded = found["is_expanded"].take(firsts.take(new))
        by_id, expanded = np.concatenate([new[is_expanded], new[~is_expanded]]), int(is_expanded.sum())
    ids[by_id] = ~np.arange(len(new))
    answers = np.empty(len(order), np.int64)
    answers[order] = ids.take(groups)
    numbers = np.repeat([number for number, _ in drafts], sizes)
    cuts = (np.cumsum(sizes) - sizes)[sizes > 0].tolist()
    merged = Merged(
        answers=context.writer()
        .add("answers", {"draft": numbers, "id": answers}, cuts, is_quick=True)
        .finish(),
        new=len(new),
        expanded=expanded,
        index=None,
        frontier=None,
    )

    def staged(rows: Rows, places: Array) -> Rows:
        return rows if stages is None else {**rows, "stage": stages.take(places, axis=0)}

    if len(new):
        rows = staged({"key": keys.take(new), "id": ~ids.take(new)}, new)
        merged["index"] = context.writer().add("index", rows, index_block).finish()
    if len(waiting := by_id[expanded:]):
        states = (
            found["state"].take(firsts.take(waiting), axis=0) if "state" in found else words_of(keys[waiting])
        )
        merged["frontier"] = frontier_file(
            context, staged({"id": np.arange(len(waiting)), "state": states}, waiting)
        )
    return merged


def frontier_file(context: Context, rows: Rows) -> str:
    return context.writer().add("frontier", rows, block_rows(len(rows["id"]), _FRONTIER_READERS)).finish()


def _known_ids(context: Context, keys: Array, stages: Array | None, index: Mapping[str, int]) -> Array:
    """The id of each of these sorted keys, or -1 where it is new."""
    ids, places, left, hits = np.full(len(keys), -1), np.arange(len(keys)), keys, 0
    screen = Screen(keys) if context.job.specialisation is not None and len(keys) else None
    for file, base in reversed([*index.items()]):  # Most that are known were found lately.
        for ours, rows, theirs in context.run(file, "index").join(left, screen):
            known = places[ours]
            ids[known], hits = rows["id"].take(theirs) + base, hits + len(theirs)
            if stages is not None:
                require_one_stage(context, keys, known, rows["stage"].take(theirs, 0), stages.take(known, 0))
        if 8 * hits > len(left):
            places = np.flatnonzero(ids < 0)
            left, hits = keys.take(places), 0
    return ids


def index_rows(context: Context, keys: Range, bases: Mapping[str, int]) -> Rows:
    """The rows of the index in a range of keys, a file after another, with their whole ids."""
    parts = [context.run(file, "index").read(keys.low, keys.high) for file in keys.files]
    return joined(
        [{**part, "id": part["id"] + bases[file]} for file, part in zip(keys.files, parts, strict=True)]
    )


def compact(context: Context, keys: Range, bases: Mapping[str, int], index_block: int) -> str:
    """Merge a range of some levels of the index into one file."""
    rows = sorted_by(index_rows(context, keys, bases), "key")
    return context.writer().add("index", rows, index_block).finish()


def key_with_id(context: Context, index: Sequence[Mapping[str, int]], wanted: int) -> object:
    """A position's key, for an error message. It reads the whole index."""
    blocks = (
        taken(rows, rows["id"] == wanted - base)["key"]
        for level in index
        for file, base in level.items()
        for rows in context.run(file, "index").blocks()
    )
    return context.coding.key_of(next(key for keys in blocks for key in keys))
