"""The forward pass: finds every position, a ply at a time, and stores the moves between them."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from gamesolve._core.table_limits import too_many_states
from gamesolve._tables.disk.columns import Rows, sorted_by
from gamesolve._tables.disk.expanding import Draft, bytes_each, expand, link
from gamesolve._tables.disk.manifest import Extent
from gamesolve._tables.disk.merging import Merged, compact, merge
from gamesolve._tables.disk.runs import overlapping, ranges_of
from gamesolve._tables.disk.stages import require_room
from gamesolve._tables.disk.steps import MOST_TASKS, Steps
from gamesolve._tables.staged_rules import StagedRules

_TASK_SECONDS, _LONGEST_TASK_SECONDS = 0.5, 20.0
_FILLED = 0.7  # The part of its quota that a task is meant to need.
_SMALL_FRONTIER = 4096
_DEPTHS, _DEEP_MOVE_BYTES = (4, 2**17), 600
_MOST_LEVELS = 64


def find_all(steps: Steps, starts: Sequence[Any], max_states: float) -> None:
    """Go on until the frontier is empty. It raises `FaultError` where compiled rules can go no further."""
    manifest = steps.manifest
    if not manifest.count:
        _take_in(steps, _merge(steps, _files_of_starts(steps, starts), len(starts), "starts")[0])
        steps.advance()
    while True:
        if manifest.count > max_states:
            raise too_many_states(int(max_states))
        require_room(steps)
        compact_index(steps)
        if not manifest.frontier:
            return
        _next_ply(steps)


def _files_of_starts(steps: Steps, starts: Sequence[Any]) -> list[str]:
    context, manifest, rules = steps.context, steps.manifest, steps.context.rules
    if "starts" not in manifest.done:
        keys, states = context.coding.columns_of(starts)
        rows: Rows = {"key": keys} if states is None else {"key": keys, "state": states}
        if isinstance(rules, StagedRules):
            rows["stage"] = np.array(list(map(rules.stage_of, starts)), np.int64)
        manifest.key_bytes, manifest.state_bytes = keys.itemsize, bytes_each(states)
        file = context.writer().add("found", sorted_by(rows, "key"), steps.index_block()).finish()
        steps.folder.note(file)
        manifest.done["starts"] = {"file": file}
    return [manifest.done["starts"]["file"]]


def _next_ply(steps: Steps) -> None:
    manifest = steps.manifest
    note = f"finding positions, {manifest.count:,} so far"
    drafts = _expand(steps, f"{note}: running the rules")
    manifest.key_bytes = max(manifest.key_bytes, *(draft["key_bytes"] for draft in drafts))
    manifest.state_bytes = max(manifest.state_bytes, *(draft["state_bytes"] for draft in drafts))
    # Positions that are expanded already must have ids that follow on, which one task sees to.
    found = None if drafts[0]["beyond"] else sum(draft["found"] for draft in drafts)
    merged, answers = _merge(steps, [draft["file"] for draft in drafts], found, note)
    tasks = [(draft, number, answers[number]) for number, draft in enumerate(drafts)]
    linked = steps.run(f"{note}: storing moves", link, tasks)

    expanded = sum(draft["stop"] - draft["start"] + draft["beyond"] for draft in drafts)
    manifest.moves_each = sum(draft["moves"] for draft in drafts) / expanded
    manifest.seconds_each = sum(draft["seconds"] for draft in drafts) / expanded
    manifest.score_bits = max(manifest.score_bits, *(draft["score_bits"] for draft in drafts))
    manifest.reward_bits = max(manifest.reward_bits, *(draft["reward_bits"] for draft in drafts))
    is_wasted = 2 * sum(each["expanded"] for each in merged) < drafts[0]["beyond"]
    manifest.depth = min(
        max(manifest.depth // 4 if is_wasted else manifest.depth * 4, _DEPTHS[0]), _DEPTHS[1]
    )
    for each in linked:
        manifest.segments.append(each["segment"])
        for stage, positions, moves in each["stages"]:
            before = manifest.stages.get(name := json.dumps(stage), (0, 0))
            manifest.stages[name] = [before[0] + positions, before[1] + moves]
    manifest.expanded = manifest.segments[-1]["stop"]
    _take_in(steps, merged)
    steps.advance()


def _expand(steps: Steps, note: str) -> list[Draft]:
    """Expand the whole frontier. A task that uses up its quota leaves the rest of its ids to new ones."""
    manifest = steps.manifest
    size, moves_each, seconds_each = (
        manifest.count - manifest.expanded,
        manifest.moves_each,
        manifest.seconds_each,
    )
    while True:
        drafts: list[Draft] = sorted(
            manifest.done.get("expand", {}).values(), key=lambda draft: draft["start"]
        )
        stops = [manifest.expanded, *(draft["stop"] for draft in drafts)]
        gaps = zip(stops, [*(draft["start"] for draft in drafts), manifest.count], strict=True)
        if drafts:
            done = sum(draft["stop"] - draft["start"] for draft in drafts)
            moves_each = sum(draft["moves"] for draft in drafts) / done
            seconds_each = sum(draft["seconds"] for draft in drafts) / done
        seconds = min(max(_TASK_SECONDS, size * seconds_each / MOST_TASKS), _LONGEST_TASK_SECONDS)
        rows = steps.rows_each(size * (1 + moves_each) / _FILLED)
        share = max(1, int(_FILLED * min(rows / (1 + moves_each), seconds / max(seconds_each, 1e-9))))
        if not seconds_each:
            share = min(share, _SMALL_FRONTIER)
        # Several plies must be few enough to be settled in memory, or else each would take a round.
        deep = min(steps.rows_in(_DEEP_MOVE_BYTES), steps.most_rows(), _DEPTHS[1])
        is_deep = not drafts and size <= min(share, _SMALL_FRONTIER) and 2 * size * moves_each <= deep
        quota = manifest.depth * is_deep, deep if is_deep else rows, seconds, 1 + size // share
        tasks = {}
        for first, last in gaps:
            count = -((first - last) // share)
            for start, stop in (
                (first + (last - first) * n // count for n in (k, k + 1)) for k in range(count)
            ):
                files = [each for each in manifest.frontier if each["start"] < stop and start < each["stop"]]
                tasks[str(start)] = files, start, stop, *quota
        if not tasks:
            return drafts
        steps.run_named(note, expand, tasks)


def _merge(
    steps: Steps, files: Sequence[str], found: int | None, note: str
) -> tuple[list[Merged], list[list[tuple[str, int]]]]:
    """Merge what these files have found, in one task if its size is `None`.

    It gives the results, and for each file those that answer it, with the first of their new ids.
    """
    manifest, folder = steps.manifest, steps.folder.path
    ranges = ranges_of(folder, files, "found", 2**60 if found is None else steps.rows_each(found, tasks=8))
    numbers = {file: number for number, file in enumerate(files)}
    bases = {file: base for level in manifest.index for file, base in level.items()}
    tasks = [
        (
            each.low,
            each.high,
            [(numbers[file], file) for file in each.files],
            {file: bases[file] for file in known.files},
            steps.index_block(),
        )
        for each, known in zip(ranges, overlapping(folder, list(bases), "index", ranges), strict=True)
    ]
    merged: list[Merged] = steps.run(f"{note}: removing duplicates", merge, tasks)
    answers, base = [list[tuple[str, int]]() for _ in files], manifest.count
    for each, result in zip(ranges, merged, strict=True):
        for file in each.files:
            answers[numbers[file]].append((result["answers"], base))
        base += result["new"]
    return merged, answers


def _take_in(steps: Steps, merged: Sequence[Merged]) -> None:
    """Make the new positions a level of the index, and those that are not expanded the frontier."""
    manifest, level = steps.manifest, dict[str, int]()
    manifest.frontier = []
    for each in merged:
        start, manifest.count = manifest.count, manifest.count + each["new"]
        if each["index"] is not None:
            level[each["index"]] = start
        if each["frontier"] is not None:
            manifest.frontier.append(
                Extent(file=each["frontier"], start=start + each["expanded"], stop=manifest.count)
            )
    manifest.index += [level] * bool(level)


def compact_index(steps: Steps) -> None:
    """Merge the smaller levels of the index, if it has too many to look through quickly."""
    manifest = steps.manifest
    if len(manifest.index) > _MOST_LEVELS:
        sizes = [sum(len(steps.context.run(file, "index")) for file in level) for level in manifest.index]
        small = sorted(range(len(sizes)), key=sizes.__getitem__)[: len(sizes) - _MOST_LEVELS // 2]
        ranges = steps.index_ranges(
            [manifest.index[n] for n in small], steps.rows_each(sum(sizes[n] for n in small))
        )
        files = steps.run("compacting the index", compact, [(*each, steps.index_block()) for each in ranges])
        manifest.index = [level for n, level in enumerate(manifest.index) if n not in set(small)]
        manifest.index.append(dict.fromkeys(files, 0))
        steps.advance()
