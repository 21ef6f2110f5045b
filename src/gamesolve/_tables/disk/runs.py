"""Work files, which hold runs: rows in blocks, as a rule in the order of their first column.

    | block | block | ... | directory | its size and checksum |

A file is written once, under a new random name, so a task may run twice. Every byte has a checksum.
"""

import contextlib
import functools
import marshal
import os
import random
import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gamesolve._tables.disk.columns import Array, Block, Rows, decode, encode, joined, taken
from gamesolve._tables.disk.joins import Screen, matches

NAME_PATTERN = r"gamesolve-[0-9a-f]{16}\.work"

_FOOTER = struct.Struct("<QI")
_BUFFER_BYTES = 2**20
_MOST_BLOCK_ROWS = 2**17  # Threads that pass Python's lock back and forth over short arrays mostly wait.
_LEAST_BLOCK_ROWS = 8
_MOST_GAPS = 128
_SHARED_BLOCKS = 8


class DamagedError(Exception):
    """A work file is missing, or is not as it was written. The argument is its name."""


class Range(NamedTuple):
    """The keys from `low` up to but not including `high`, and the files that may have some of them."""

    low: Any
    high: Any
    """Either end is `None` if it is open."""
    files: list[str]


def block_rows(rows: int, readers: int) -> int:
    """A size of block at which this many tasks can each read their part of a run, and little more."""
    return min(_MOST_BLOCK_ROWS, max(_LEAST_BLOCK_ROWS, int(rows) // (2 * readers)))


def scattered_cuts(keys: Array, block: int) -> list[int]:
    """Where blocks should start, in a run that is one of very many which are read a range at a time.

    The first block's size is random, so that the blocks of all the runs are a fair sample of the keys. No
    block spans a wide gap, since every task whose range lies in the gap would read it.
    """
    cuts = {0, *range(random.Random(keys[:2].tobytes()).randrange(block), len(keys), block)}
    if keys.dtype.kind == "u" and len(keys) > block:
        cuts.update(
            (np.flatnonzero(np.diff(keys) > (keys[-1] - keys[0]) // _MOST_GAPS) + 1)[:_MOST_GAPS].tolist()
        )
    return sorted(cuts) if len(keys) else []


def cuts_between(sizes: Array) -> list[int]:
    """Where blocks should start, in a run that is read in parts of these sizes. Small parts share blocks."""
    starts, total = np.cumsum(sizes) - sizes, int(sizes.sum())
    firsts = starts[np.unique(starts // block_rows(total, _SHARED_BLOCKS), return_index=True)[1]]
    spans = pairwise([*firsts.tolist(), total])
    return [cut for start, stop in spans for cut in range(start, stop, _MOST_BLOCK_ROWS)]


class Writer:
    """Collects the runs of one file."""

    def __init__(self, folder: str) -> None:
        self._folder, self._name = folder, f"gamesolve-{os.urandom(8).hex()}.work"
        self._runs: dict[str, Any] = {}
        self._buffer, self._size = bytearray(), 0

    def add(
        self,
        title: str,
        rows: Rows,
        cuts: int | Sequence[int] = 2 * _MOST_BLOCK_ROWS,
        *,
        is_quick: bool = False,
    ) -> "Writer":
        """Add a run. `cuts` is the rows in a block, or else the row at which each block starts."""
        return self.stream(title, [rows], cuts, is_quick=is_quick)

    def stream(
        self, title: str, parts: Iterable[Rows], cuts: int | Sequence[int], *, is_quick: bool
    ) -> "Writer":
        """Add a run a part at a time. With no parts it is left out."""
        blocks, places, empty = list[Rows](), [(self._size, 0)], Rows()
        for rows in parts:
            keys, empty = next(iter(rows.values())), taken(rows, np.arange(0))
            edges = np.array([*(range(0, len(keys), cuts) if isinstance(cuts, int) else cuts), len(keys)])
            for start, stop in pairwise(edges.tolist()):
                block = marshal.dumps([encode(each[start:stop], is_quick=is_quick) for each in rows.values()])
                self._append(block)
                places.append((self._size, zlib.crc32(block)))
            blocks.append({"first": keys[edges[:-1]], "last": keys[edges[1:] - 1], "size": np.diff(edges)})
        if blocks:
            columns = *joined(blocks).values(), np.array(places), *empty.values()
            self._runs[title] = list(empty), [encode(column, is_quick=True) for column in columns]
        return self

    def finish(self) -> str:
        """Write the file, and give its name."""
        directory = marshal.dumps((self._name, self._runs))
        self._append(directory + _FOOTER.pack(len(directory), zlib.crc32(directory)), at_most=0)
        return self._name

    def _append(self, data: bytes, at_most: int = _BUFFER_BYTES) -> None:
        self._buffer += data
        self._size += len(data)
        if len(self._buffer) > at_most:
            with open(os.path.join(self._folder, self._name), "ab") as stream:
                stream.write(self._buffer)
            self._buffer.clear()


class Run:
    """One run of a work file. `firsts`, `lasts` and `sizes` describe its blocks."""

    def __init__(self, path: str, names: list[str], columns: list[Any]) -> None:
        self._path, self._key = path, names[0]
        self.firsts, self.lasts, self.sizes, self._places, *empty = map(decode, columns)
        self._empty = dict(zip(names, empty, strict=True))

    def __len__(self) -> int:
        return int(self.sizes.sum())

    def read(self, low: Any = None, high: Any = None, kept: dict[str, Any] | None = None) -> Rows:
        """The rows whose keys are from `low` up to but not including `high`. By default, all of them.

        `kept` holds on to the last block, for a caller that reads one range after another.
        """
        parts = []
        for number in range(_place(self.lasts, low, 0), _place(self.firsts, high, len(self.firsts))):
            held, rows = (kept or {}).get(self._path, (None, None))
            rows = rows if held == number else self._block(number)
            keys = rows[self._key]
            start, stop = _place(keys, low, 0), _place(keys, high, len(keys))
            if kept is not None:
                kept[self._path] = number, rows
            part = taken(rows, slice(start, stop))
            # A slice keeps the whole block in memory.
            parts.append(part if 2 * (stop - start) > len(keys) else {n: c.copy() for n, c in part.items()})
        return joined(parts or [dict(self._empty)])

    def blocks(self) -> Iterator[Block]:
        return map(self._block, range(len(self.sizes)))

    def cut_off(self, key: Any) -> int:
        """How many rows are below this key, in the block that it falls within, if there is one."""
        blocks = map(self._block, range(_place(self.lasts, key, 0), _place(self.firsts, key, 0)))
        return sum(_place(rows[self._key], key, 0) for rows in blocks)

    def join(
        self, wanted: Array, screen: Screen | None = None
    ) -> Iterator[tuple[Array | slice, Block, Array]]:
        """Look up sorted keys in a run whose keys all differ. Only blocks that may have one are read.

        For each block, it gives the places in `wanted` of those found, the block, and their places in it.
        """
        starts, stops = wanted.searchsorted(self.firsts), wanted.searchsorted(self.lasts, "right")
        for number in np.flatnonzero(starts < stops).tolist():
            start, stop, rows = int(starts[number]), int(stops[number]), self._block(number)
            ours, theirs = matches(wanted[start:stop], rows[self._key], screen)
            if len(theirs):
                yield slice(start, stop) if ours is None else ours + start, rows, theirs

    def _block(self, number: int) -> Block:
        (start, _), (stop, checksum) = self._places[number : number + 2].tolist()
        return Block(dict(zip(self._empty, _loaded(self._path, start, stop - start, checksum), strict=True)))


def run_of(folder: str, name: str, title: str) -> Run:
    return _runs_of(os.path.join(folder, name))[title]


@functools.lru_cache(maxsize=2**14)
def _runs_of(path: str) -> dict[str, Run]:
    size, checksum = _FOOTER.unpack(_read(path, -_FOOTER.size, _FOOTER.size))
    name, runs = _loaded(path, -_FOOTER.size - size, size, checksum)
    if name != os.path.basename(path):
        raise DamagedError(os.path.basename(path))
    return {title: Run(path, *run) for title, run in runs.items()}


forget_directories = _runs_of.cache_clear


def ranges_of(folder: str, files: Sequence[str], title: str, rows: int) -> list[Range]:
    """Cut all the keys into ranges, each with about this many of the rows of these files."""
    runs = {name: run for name in files if len(run := run_of(folder, name, title))}
    if not runs:
        return []
    # Half of a block's rows count as being at each of its ends.
    every = list(runs.values())
    keys, before = _in_order([*(run.firsts for run in every), *(run.lasts for run in every)], 2 * every)
    cuts = np.unique(keys[np.flatnonzero(np.diff(before[:-1] // (2 * rows))) + 1])
    ends = list(pairwise([None, *cuts[cuts != keys[0]].tolist(), None]))
    return overlapping(folder, list(runs), title, ends)


def rows_before(folder: str, files: Sequence[str], title: str, ranges: Sequence[Range]) -> list[int]:
    """For each range, how many rows of these files are in blocks that lie wholly below it."""
    runs = [run_of(folder, name, title) for name in files]
    lasts, before = _in_order([run.lasts for run in runs], runs)
    return [int(before[_place(lasts, each.low, 0)]) for each in ranges]


def _in_order(keys: Sequence[Array], runs: Iterable[Run]) -> tuple[Array, Array]:
    """Sort the blocks of some runs by a key of each. It gives those keys, and the rows before each block."""
    every = np.concatenate(keys)
    order = np.argsort(every, kind="stable")
    return every[order], np.append(0, np.cumsum(np.concatenate([run.sizes for run in runs])[order]))


def overlapping(folder: str, files: Sequence[str], title: str, ends: Sequence[Sequence[Any]]) -> list[Range]:
    """Give each of these ranges, which follow one another, the files that overlap it."""
    ranges = [Range(each[0], each[1], []) for each in ends]
    cuts = None
    for name in files if ranges else ():
        run = run_of(folder, name, title)
        if cuts is None:
            cuts = _as_keys([each.low for each in ranges[1:]], run.firsts)
        numbers = set[int]()
        spans = zip(
            *(cuts.searchsorted(keys, "right").tolist() for keys in (run.firsts, run.lasts)), strict=True
        )
        for first, last in set(spans):
            numbers.update(range(first, last + 1))
        for number in numbers:
            ranges[number].files.append(name)
    return ranges


def _as_keys(values: Any, like: Array) -> Array:
    """Values as an array that compares exactly with a column: no key is cut short, or made a float."""
    return np.array(values, "S" if like.dtype.kind == "S" else like.dtype)


def _place(keys: Array, key: Any, otherwise: int) -> int:
    return otherwise if key is None else int(keys.searchsorted(_as_keys(key, keys)))


def _loaded(path: str, start: int, size: int, checksum: int) -> Any:
    data = _read(path, start, size)
    if not data or zlib.crc32(data) != checksum:
        raise DamagedError(os.path.basename(path))
    return marshal.loads(data)


def _read(path: str, start: int, size: int) -> bytes:
    """Read some bytes of a file, in few calls of the system. A negative start counts from its end."""
    with contextlib.suppress(FileNotFoundError):
        start += os.path.getsize(path) if start < 0 else 0
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            os.lseek(descriptor, max(0, start), os.SEEK_SET)
            if start >= 0 and len(data := os.read(descriptor, size)) == size:
                return data
        finally:
            os.close(descriptor)
    raise DamagedError(os.path.basename(path))
