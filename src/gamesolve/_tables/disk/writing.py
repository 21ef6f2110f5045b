"""Joins the index with the results, and writes the table's file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from gamesolve._core.saving import replace_file
from gamesolve._tables.disk.columns import Array, Rows, joined, sorted_by
from gamesolve._tables.disk.folding import results_file
from gamesolve._tables.disk.job import Context
from gamesolve._tables.disk.manifest import Extent
from gamesolve._tables.disk.merging import index_rows
from gamesolve._tables.disk.runs import Range, rows_before
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.entries import SIGNED, Listing, block_entries_for, bytes_for
from gamesolve._tables.files.file import compressed_block, write_compressed
from gamesolve._tables.files.key_forms import Form, packer_of


def write_all(
    steps: Steps, form: Form, names: Sequence[str], about: Mapping[str, Any], starts: tuple[bytes, int]
) -> None:
    manifest, context = steps.manifest, steps.context
    key_bytes = bytes_for(packer_of(form).bits)
    columns = {name: bytes_for(manifest.column_bits[name] + (name in SIGNED)) for name in names}
    row_bytes = key_bytes + sum(columns.values())
    size = block_entries_for(row_bytes)
    if manifest.index:
        _untangle_results(steps, names)
        ranges = steps.index_ranges(manifest.index, steps.rows_each(manifest.count, 5 * row_bytes, 4))
        files = [file for level in manifest.index for file in level]
        offsets = rows_before(steps.folder.path, files, "index", [keys for keys, _ in ranges])
        shared = manifest.results, key_bytes, columns, size
        tasks = [(*each, offset, *shared) for each, offset in zip(ranges, offsets, strict=True)]
        manifest.pieces = steps.run("writing the table", assemble, tasks)
        manifest.index, manifest.results = [], []
        steps.advance()
        steps.folder.commit(manifest)

    def blocks() -> Iterator[bytes]:
        rest = np.empty((0, row_bytes), np.uint8)
        for number, file in enumerate(manifest.pieces, 1):
            steps.report(f"joining the table's parts, {number:,} of {len(manifest.pieces):,}")
            head, tail = (context.run(file, title).read()["row"].view(np.uint8) for title in ("head", "tail"))
            rest = np.concatenate([rest, head.reshape(-1, row_bytes)])
            if len(rest) == size:
                yield _block(rest, key_bytes)
                rest = rest[:0]
            yield from context.run(file, "blocks").read()["block"]
            rest = np.concatenate([rest, tail.reshape(-1, row_bytes)])
        if len(rest):
            yield _block(rest, key_bytes)

    listing = Listing(form, columns, size, blocks())
    replace_file(
        steps.folder.table, lambda stream: write_compressed(stream, listing, manifest.count, about, *starts)
    )


def _untangle_results(steps: Steps, names: Sequence[str]) -> None:
    """Merge the results by id if their files overlap, so that a range of keys reads few blocks of them."""
    manifest = steps.manifest
    results = sorted(manifest.results, key=lambda each: each["start"])
    if any(later["start"] < earlier["stop"] for earlier, later in pairwise(results)):
        extra = sum(manifest.column_bits.values()) // 2
        rows = steps.rows_each(manifest.count, extra, 4)
        spans = [(start, start + rows) for start in range(0, manifest.count, rows)]
        tasks = [
            (
                low,
                high,
                [each["file"] for each in results if each["start"] < high and low < each["stop"]],
                names,
            )
            for low, high in spans
        ]
        manifest.results = steps.run("sorting the values", gather, tasks)
        steps.advance()


def gather(context: Context, low: int, high: int, files: Sequence[str], names: Sequence[str]) -> Extent:
    """Put the results for a range of ids in one file."""
    parts = (context.run(file, "results").read(low, high) for file in files)
    rows = joined([{name: part[name] for name in ("id", *names)} for part in parts])
    return results_file(context, sorted_by(rows, "id"))


def assemble(
    context: Context,
    keys: Range,
    bases: Mapping[str, int],
    offset: int,
    results: Sequence[Extent],
    key_bytes: int,
    columns: Mapping[str, int],
    size: int,
) -> str:
    """Compress the blocks that lie within a range of keys. The rows before and after them are left whole.

    `offset` counts the rows in the blocks of the index that lie wholly below the range.
    """
    rows = index_rows(context, keys, bases)
    rows = sorted_by({"id": rows["id"], "key": rows["key"]}, "id")
    ids = rows.pop("id")
    entries: Rows = {
        name: np.zeros(len(ids), np.int64 if width < 8 else object) for name, width in columns.items()
    }
    starts, stops = (ids.searchsorted([each[end] for each in results]) for end in ("start", "stop"))
    for number in np.flatnonzero(starts < stops).tolist():
        for ours, found, theirs in context.run(results[number]["file"], "results").join(ids):
            for name, column in entries.items():
                column[ours] = found[name].take(theirs)
    rows = sorted_by(rows | entries, "key")
    del ids, entries

    planes = [_key_bytes(rows["key"], key_bytes, is_text=context.job.specialisation is None)]
    for name, width in columns.items():
        column = rows[name]
        planes.append(
            _big_endian(np.where(column < 0, ~(2 * column), 2 * column) if name in SIGNED else column, width)
        )
    table = np.concatenate(planes, axis=1)
    offset += sum(context.run(file, "index").cut_off(keys.low) for file in keys.files)
    first = min(len(table), -offset % size)
    last = len(table) - (len(table) - first) % size
    blocks = [_block(table[start : start + size], key_bytes) for start in range(first, last, size)]
    writer = context.writer()
    for title, part in ("head", table[:first]), ("tail", table[last:]):
        writer.add(title, {"row": part.reshape(-1).view(f"S{table.shape[1]}")})
    return writer.add(
        "blocks", {"number": np.arange(len(blocks)), "block": np.array(blocks, object)}, is_quick=True
    ).finish()


def _block(rows: Array, key_bytes: int) -> bytes:
    return compressed_block(rows.T.tobytes(), key_bytes, rows.shape[1])


def _key_bytes(keys: Array, width: int, *, is_text: bool) -> Array:
    if keys.dtype.kind != "S":
        return _big_endian(keys, width)
    keys = keys.astype(f"S{width}") if is_text else np.ascontiguousarray(keys)
    return keys.view(np.uint8).reshape(-1, keys.itemsize)[:, -width:]


def _big_endian(numbers: Array, width: int) -> Array:
    """Numbers of 0 or more, as rows of this many bytes."""
    if numbers.dtype == object:
        data = b"".join([int(number).to_bytes(width, "big") for number in numbers])
        return np.frombuffer(data, np.uint8).reshape(-1, width)
    return numbers.astype(">u8").view(np.uint8).reshape(-1, 8)[:, -width:]
