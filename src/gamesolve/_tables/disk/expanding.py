"""The tasks of the forward pass that deal with moves.

`expand` runs the rules on some positions, and lists the positions that they lead to, in the order of their
keys. Once `merge` has given those their ids, `link` stores the moves by id. No later task runs the rules.
"""

import contextlib
from collections.abc import Sequence
from time import perf_counter
from typing import Any

import numpy as np

from gamesolve._core.text import brief
from gamesolve._tables.disk.codings import Explored, TextCoding, bits_of
from gamesolve._tables.disk.columns import Array, Rows, joined, order_of, sorted_by, taken
from gamesolve._tables.disk.job import Context
from gamesolve._tables.disk.joins import ranges_from
from gamesolve._tables.disk.manifest import Extent, Shard
from gamesolve._tables.disk.runs import Writer, block_rows, cuts_between, scattered_cuts
from gamesolve._tables.graph import Quota
from gamesolve.errors import RulesError

_MOST_READERS = 48  # Blocks that are cut for more tasks than this cost more to open than to read.


class Draft(Extent):
    """What `expand` gives. Its ids are those of the frontier that it has expanded."""

    beyond: int
    """How many positions it has expanded past the frontier. Some may turn out to be known."""
    moves: int
    found: int
    seconds: float
    key_bytes: int
    state_bytes: int
    score_bits: int
    reward_bits: int


def expand(
    context: Context,
    frontier: Sequence[Extent],
    start: int,
    stop: int,
    depth: int,
    moves: int,
    seconds: float,
    readers: int,
) -> Draft:
    """Expand the ids from `start` on, as far as `stop`, `moves` and `seconds` allow.

    With a `depth`, go on for as many whole plies as that many more positions make.
    """
    parts = [context.run(f["file"], "frontier").read(start - f["start"], stop - f["start"]) for f in frontier]
    starts, size, coding = joined(parts), stop - start, context.coding
    with context.lock if isinstance(coding, TextCoding) else contextlib.nullcontext():
        started = perf_counter()
        graph = coding.explore(starts["state"], Quota(size + depth, moves, started + seconds))
    seconds = (perf_counter() - started) / (len(graph.first_move) - 1)
    expanded, count = _whole_plies(graph, size) if depth else (len(graph.first_move) - 1, len(graph.keys))
    made = int(graph.first_move[expanded])
    degrees, targets = np.diff(graph.first_move[: expanded + 1]), graph.targets[:made] >> 1

    order = order_of(graph.keys[size:count]) + size
    found: Rows = {"key": graph.keys.take(order)}
    if isinstance(coding, TextCoding):
        found["state"] = coding.column_of([graph.states[place] for place in order.tolist()])
    elif graph.states is not None:
        found["state"] = graph.states.take(order, axis=0)
    if expanded > size:
        found["is_expanded"] = order < expanded
    places = np.arange(count)  # The starts come first, and then the others in the order of `found`.
    places[order] = np.arange(size, count)

    positions: Rows = {"place": places[:expanded], "degree": degrees, "score": graph.scores[:expanded]}
    edges: Rows = {"target": places.take(targets), "again": (graph.targets[:made] & 1).astype(bool)}
    if graph.rewards is not None:
        edges["reward"] = graph.rewards[:made]
    if graph.stages is not None:
        stages = _checked_stages(context, graph, count, starts["stage"], degrees, targets)
        found["stage"], positions["stage"] = stages.take(order, axis=0), stages[:expanded]
    block = max(block_rows(count - size, readers), block_rows(moves, _MOST_READERS))
    writer = context.writer().add("found", found, scattered_cuts(found["key"], block), is_quick=True)
    if graph.odds is not None and graph.weights is not None:
        positions["odds"] = graph.odds[:expanded]
        writer.add("weights", {"weight": graph.weights})
    writer.add("positions", positions, is_quick=True).add("moves", edges, is_quick=True)
    return Draft(
        file=writer.add("starts", {"size": np.array([size])}).finish(),
        start=start,
        stop=start + min(size, expanded),
        beyond=max(0, expanded - size),
        moves=made,
        found=count - size,
        seconds=seconds * expanded,
        key_bytes=graph.keys.itemsize,
        state_bytes=bytes_each(found.get("state")),
        score_bits=bits_of(positions["score"]),
        reward_bits=bits_of(edges["reward"]) if "reward" in edges else 0,
    )


def bytes_each(states: Array | None) -> int:
    """About how much memory one state takes. Text becomes Python's objects, which are much larger."""
    if states is None or not len(states):
        return 0
    return 4 * max(map(len, states)) + 100 if states.dtype == object else int(states[0].nbytes)


def _whole_plies(graph: Explored, starts: int) -> tuple[int, int]:
    """How many positions are expanded, and how many found, at the end of the last whole ply.

    Stopping there keeps a game in which every move leads to the next ply from needing a second round.
    """
    found = np.maximum.accumulate(np.append(starts, (graph.targets >> 1) + 1)).take(graph.first_move).tolist()
    end = min(starts, len(found) - 1)
    while end < found[end] < len(found):
        end = found[end]
    return end, found[end]


def _checked_stages(
    context: Context, graph: Explored, count: int, of_starts: Array, degrees: Array, targets: Array
) -> Array:
    """The stage of each position. It raises `RulesError` if a move lowers it, or if a key has two."""
    assert graph.stages is not None
    reached = graph.stages[: len(targets)]
    stages = np.empty((count, reached.shape[1]), np.int64)
    for column, numbers in zip(stages.T, reached.T, strict=True):
        column[targets] = numbers
    stages[: len(of_starts)] = of_starts
    require_one_stage(context, graph.keys, targets, stages.take(targets, axis=0), reached)
    ranks = _ranks_of(stages)
    for move in np.flatnonzero(ranks.take(targets) < np.repeat(ranks[: len(degrees)], degrees))[:1]:
        source, target = graph.first_move.searchsorted(move, "right") - 1, targets[move]
        before, after = (brief(context.coding.key_of(graph.keys[each])) for each in (source, target))
        raise RulesError(
            f"stage falls from {stage_text(stages[source])} to {stage_text(stages[target])} in a move from "
            f"the key {before} to {after}; no move may lower it"
        )
    return stages


def require_one_stage(context: Context, keys: Array, places: Array, first: Array, second: Array) -> None:
    """Raise `RulesError` unless two columns of stages agree. Their rows are about `keys[places]`."""
    if (first != second).any():
        row = np.flatnonzero((first != second).any(axis=1))[0]
        raise RulesError(
            f"stage gives both {stage_text(first[row])} and {stage_text(second[row])} for states with the "
            f"key {brief(context.coding.key_of(keys[places[row]]))}; equal keys must share a stage"
        )


def stage_text(stage: Sequence[int] | Array) -> str:
    return str(tuple(map(int, stage)) if len(stage) > 1 else int(stage[0]))


def _ranks_of(stages: Array) -> Array:
    """For each row, how many different rows are lower."""
    ranks = _dense(stages[:, 0])
    for column in map(_dense, stages.T[1:]):
        ranks = _dense(ranks * (column.max() + 1) + column)
    return ranks


def _dense(numbers: Array) -> Array:
    """For each number, how many different ones are lower."""
    low = numbers.min()
    if int(numbers.max()) - int(low) > len(numbers):
        return np.unique(numbers, return_inverse=True)[1]
    lower: Array = (np.cumsum(np.bincount(numbers - low) > 0) - 1).take(numbers - low)
    return lower


def link(context: Context, draft: Draft, number: int, answers: Sequence[tuple[str, int]]) -> dict[str, Any]:
    """Store a draft's moves by id, as a segment. `answers` are from `merge`, each with its first new id."""
    name, start = draft["file"], draft["start"]
    parts = [np.arange(start, start + context.run(name, "starts").read()["size"][0])]
    for file, base in answers:
        ids = context.run(file, "answers").read(number, number + 1)["id"]
        parts.append(np.where(ids < 0, base + ~ids, ids))
    ids = np.concatenate(parts)
    positions, moves = context.run(name, "positions").read(), context.run(name, "moves").read()
    positions["id"], moves["target"] = ids.take(positions.pop("place")), ids.take(moves["target"])
    if draft["beyond"]:  # Those that were known have their moves in an earlier segment.
        new = np.flatnonzero(positions["id"] >= start)
        positions, moves = _chosen(positions, moves, new.take(np.argsort(positions["id"].take(new))))

    writer, count, targets = context.writer(), len(positions["id"]), moves["target"]
    if context.rules.chances is None:
        stages, degrees = [], positions["degree"].astype(np.int32)
        writer.add("positions", {"id": positions["id"], "score": positions["score"], "left": degrees})
        moves = _by_target(moves, np.repeat(np.arange(count), degrees), count)
        writer.add("moves", moves, block_rows(max(2**14, len(targets)), 8))
    else:
        stages = _add_by_stage(writer, positions, moves)
        writer.add("weights", context.run(name, "weights").read())
    segment = Shard(
        file=(file := writer.finish()),
        moves_file=file,
        start=start,
        stop=start + count,
        positions=count,
        moves=len(targets),
        lowest=int(targets.min(initial=2**62)),
        highest=int(targets.max(initial=-1)),
        stored=count + len(targets),
        leaving=int(np.count_nonzero((targets < start) | (targets >= start + count))),
        since=None,
        best=0,
    )
    return {"segment": segment, "stages": stages}


def _chosen(positions: Rows, moves: Rows, chosen: Array) -> tuple[Rows, Rows]:
    """Some of the positions, in a new order, with their moves."""
    degrees = positions["degree"]
    firsts = np.cumsum(degrees) - degrees
    return taken(positions, chosen), taken(moves, ranges_from(firsts.take(chosen), degrees.take(chosen)))


def _by_target(moves: Rows, sources: Array, count: int) -> Rows:
    """The moves with their sources, in the order of their targets, in which values are looked up."""
    targets, shift = moves["target"], count.bit_length() + 1
    if "reward" in moves or bits_of(targets) + shift > 63:
        return sorted_by({**moves, "source": sources}, "target")
    words = targets << shift | sources << 1 | moves["again"]  # Sorting is quicker than finding the order.
    words.sort()
    return {
        "target": words >> shift,
        "again": (words & 1).astype(bool),
        "source": (words & (1 << shift) - 1) >> 1,
    }


def _add_by_stage(writer: Writer, positions: Rows, moves: Rows) -> list[tuple[list[int], int, int]]:
    """Write positions and moves in the order of their stages, and give each stage with its counts."""
    stages = positions.pop("stage", np.zeros((len(positions["id"]), 1), np.int64))
    ranks = _ranks_of(stages)
    order = np.argsort(ranks.astype(np.min_scalar_type(ranks.max())), kind="stable")
    positions, moves = _chosen({"rank": ranks, **positions}, moves, order)
    firsts = np.flatnonzero(np.diff(positions["rank"], prepend=-1))
    stages, made = stages[order.take(firsts)], np.add.reduceat(positions["degree"], firsts)
    moves = {"rank": np.repeat(np.arange(len(firsts)), made), **moves}
    counts = np.diff(firsts, append=len(ranks))
    writer.add(
        "stages", {"rank": np.arange(len(firsts)), "stage": stages, "positions": counts, "moves": made}
    )
    writer.add("ids", {"rank": positions["rank"], "id": positions.pop("id")}, cuts_between(counts))
    writer.add("positions", positions, cuts_between(counts)).add("moves", moves, cuts_between(made))
    return list(zip(stages.tolist(), counts.tolist(), made.tolist(), strict=True))
