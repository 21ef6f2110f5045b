"""The table file: sorted entries in compressed blocks, each with a checksum. See docs/file-formats.md.

| preamble | block | block | ... | directory | starts | header |
"""

import contextlib
import io
import json
import os
import struct
import weakref
import zlib
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping
from typing import Any, BinaryIO, ClassVar

from gamesolve._packing.layouts import MisfitError
from gamesolve._tables.entries import SIGNED, Counts, Entries, Entry, Listing, bytes_for
from gamesolve._tables.files.key_forms import packer_of
from gamesolve.errors import CacheError

TABLE_IN_FOLDER = "gamesolve.table"
"""The name of the file that a build on disk leaves in its folder."""

_MAGIC = b"GSLVTAB\n"
_FORMAT_VERSION = 2  # It differs from 1 only in what the starts may hold.
_PREAMBLE = struct.Struct("<8sIQQI")  # The magic, the version, and the header's extent.
_EXTENT = struct.Struct("<QQI")  # Where some bytes start, how many they are, and their checksum.

_COMPRESSION = 4
_BLOCKS_KEPT = 512
_MOST_HELD, _MOST_READ = 64, 2**30  # Descriptors, and the bytes that one `pread` is sure to give.
_READ_WHOLE_BYTES = 2**23  # Reading and checking a larger file would make it slow to open.


def write_table(
    stream: BinaryIO, entries: Entries, about: Mapping[str, Any], starts: bytes, version: int = 1
) -> None:
    """Write a whole table file to a stream. The members of `about` go into its header."""
    listing = entries.listing()
    key_bytes = bytes_for(packer_of(listing.form).bits)
    row_bytes = key_bytes + sum(listing.columns.values())
    blocks = (compressed_block(block, key_bytes, row_bytes) for block in listing.blocks)
    write_compressed(stream, listing._replace(blocks=blocks), len(entries), about, starts, version)


def compressed_block(block: bytes, key_bytes: int, row_bytes: int) -> bytes:
    """A block's first key, followed by the block as a file holds it."""
    return block[:: len(block) // row_bytes][:key_bytes] + zlib.compress(block, _COMPRESSION)


def write_compressed(
    stream: BinaryIO, listing: Listing, count: int, about: Mapping[str, Any], starts: bytes, version: int
) -> None:
    """Write a table file from a listing whose blocks come from `compressed_block`."""

    def write(data: bytes) -> tuple[int, int, int]:
        return stream.tell(), stream.write(data), zlib.crc32(data)

    key_bytes = bytes_for(packer_of(listing.form).bits)
    stream.write(bytes(_PREAMBLE.size))
    directory, checksum = bytearray(), 0
    for block in listing.blocks:
        directory += block[:key_bytes]
        directory += _EXTENT.pack(*write(compressed := block[key_bytes:]))
        checksum = zlib.crc32(compressed, checksum)
    header = {
        **about,
        "entries": count,
        "key": listing.form,
        "columns": list(listing.columns.items()),
        "block_entries": listing.block_entries,
        "blocks": (_PREAMBLE.size, stream.tell() - _PREAMBLE.size, checksum),
        "directory": write(bytes(directory)),
        "starts": write(zlib.compress(starts)),
    }
    extent = write(json.dumps(header).encode())
    stream.seek(0)
    stream.write(_PREAMBLE.pack(_MAGIC, version, *extent))


def open_table(path: str) -> "TableFile":
    if os.path.isdir(path):
        folder, path = path, os.path.join(path, TABLE_IN_FOLDER)
        if not os.path.exists(path):
            raise CacheError(
                f"cannot open {folder}, a folder with no finished table; if a build was begun there, the "
                "same call of tabulate or expect finishes it"
            )
    try:
        with open(path, "rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            if size <= _READ_WHOLE_BYTES:
                return TableFile(stream.read(size), path)
            source = _LargeFile(path, size, stream)
            table = TableFile(source, path)
            source.stream = None
            return table
    except OSError as error:
        raise CacheError(f"cannot open the table file {path}: {error.strerror}") from error


class _LargeFile:
    """The bytes of a file, read as needed. A mapping would kill the process if the file were cut off.

    The first few such objects hold a descriptor, and so outlive the file's name. The rest open the file anew
    for each read, as all do on Windows, where an open file cannot be replaced.
    """

    _holders: ClassVar["weakref.WeakSet[_LargeFile]"] = weakref.WeakSet()

    def __init__(self, path: str, size: int, stream: BinaryIO) -> None:
        self._path, self._size, self._preamble = os.path.realpath(path), size, stream.read(_PREAMBLE.size)
        self.stream: BinaryIO | None = stream
        """The open file while `open_table` runs, so that all its reads see the same one."""
        self._descriptor: int | None = None
        if hasattr(os, "pread") and len(self._holders) < _MOST_HELD:
            held = open(path, "rb", buffering=0)  # noqa: SIM115
            weakref.finalize(self, held.close).atexit = False
            if os.path.sameopenfile(held.fileno(), stream.fileno()):
                self._descriptor = held.fileno()
                self._holders.add(self)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        size = max(0, stop - start)
        try:
            if self._descriptor is not None and size <= _MOST_READ:
                if len(data := os.pread(self._descriptor, size, start)) == size:
                    return data
                raise CacheError(f"{self._path} is damaged (it was cut off after it was opened)")
            with contextlib.nullcontext(self.stream) if self.stream else open(self._path, "rb") as stream:
                stream.seek(0)
                # The preamble has the checksum of the header, which has those of all the rest.
                if stream.read(_PREAMBLE.size) == self._preamble:
                    stream.seek(start)
                    if len(data := stream.read(size)) == size:
                        return data
        except OSError as error:
            raise CacheError(f"cannot read the table file {self._path} again: {error.strerror}") from error
        raise CacheError(f"{self._path} was replaced or cut off after it was opened; load it again")


def _signed(number: int) -> int:
    return number >> 1 ^ -(number & 1)


def pickled(entries: Entries) -> tuple[Any, ...]:
    """The `__reduce__` of entries that are not Python objects: they come back as a file in memory."""
    stream = io.BytesIO()
    write_table(stream, entries, {}, b"[]")
    return TableFile, (stream.getvalue(), "the pickled table")


class TableFile:
    """The entries of a file. No byte is used before its checksum is verified."""

    def __init__(self, data: bytes | _LargeFile, name: str) -> None:
        self._data, self._name = data, name
        self.header: dict[str, Any] = self._read_header()
        try:
            self._count, self._block_entries = int(self.header["entries"]), int(self.header["block_entries"])
            self._columns: dict[str, int] = dict(self.header["columns"])
            packer = packer_of(self.header["key"])
            self._pack, self._key_bytes = packer.pack, bytes_for(packer.bits)
            self._row_bytes = self._key_bytes + sum(self._columns.values())
            self._blocks = range(-(-self._count // self._block_entries))
            self._directory = self._read(*self.header["directory"])
            if len(self._directory) != len(self._blocks) * (self._key_bytes + _EXTENT.size):
                raise self.damaged("its directory does not fit its header")
            if len(data) <= _READ_WHOLE_BYTES:
                for extent in self.header["starts"], self.header["blocks"]:
                    self._read(*extent)
        except (LookupError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise self.damaged("its header is not one that gamesolve writes") from error
        self._recent: dict[int, bytes] = {}

    def __len__(self) -> int:
        return self._count

    def __reduce__(self) -> tuple[Any, ...]:
        return TableFile, (self._data[:], self._name)

    def get(self, key: Any, state: Any = None) -> Entry | None:
        try:
            code = self._pack(key).to_bytes(self._key_bytes, "big")
        except MisfitError:
            return None
        index = max(0, bisect_right(self._blocks, code, key=self._first_key) - 1)
        block = self._recent.get(index)
        if block is None:
            if len(self._recent) >= _BLOCKS_KEPT:
                self._recent = {}
            block = self._recent[index] = self._block(index)
        # Entries that agree on the bytes so far are neighbours, in the order of the next byte.
        count = len(block) // self._row_bytes
        low, high = 0, count
        for byte in code:
            low = bisect_left(block, byte, low, high)
            low, high = low + count, bisect_right(block, byte, low, high) + count
        if low == high:
            return None
        entry = {}
        for name, width in self._columns.items():
            number = int.from_bytes(block[low : low + width * count : count], "big")
            entry[name] = _signed(number) if name in SIGNED else number
            low += width * count
        return entry

    def in_order(self) -> None:
        """A file has its entries in the order of their keys."""

    def listing(self) -> Listing:
        return Listing(self.header["key"], self._columns, self._block_entries, map(self._block, self._blocks))

    def counts(self) -> Counts:
        if (listed := self.header.get("counts")) is not None:
            return {(row[0], row[1] if len(row) > 2 else None): row[-1] for row in listed}
        value_bytes, rows = self._columns["value"], Counter[tuple[int, ...]]()
        places = range(self._key_bytes, self._key_bytes + value_bytes + self._columns.get("distance", 0))
        for block in map(self._block, self._blocks):
            count = len(block) // self._row_bytes
            rows.update(zip(*(block[place * count : (place + 1) * count] for place in places), strict=True))
        return {
            (
                _signed(int.from_bytes(row[:value_bytes], "big")),
                int.from_bytes(row[value_bytes:], "big") if row[value_bytes:] else None,
            ): count
            for row, count in rows.items()
        }

    def starts(self) -> bytes:
        return self._inflate(self._read(*self.header["starts"]))

    def damaged(self, reason: str) -> CacheError:
        return CacheError(f"{self._name} is damaged ({reason})")

    def _read_header(self) -> Any:
        preamble = self._data[: _PREAMBLE.size]
        if not preamble.startswith(_MAGIC) or len(preamble) < _PREAMBLE.size:
            raise CacheError(f"{self._name} is damaged or is not a gamesolve table file")
        _, version, start, size, checksum = _PREAMBLE.unpack(preamble)
        if version > _FORMAT_VERSION:
            raise CacheError(
                f"{self._name} has format version {version}, from a newer gamesolve; this one reads up to "
                f"version {_FORMAT_VERSION}"
            )
        if version < 1:
            raise self.damaged("its version is not one that gamesolve writes")
        self.version: int = version
        if start + size != len(self._data):
            raise self.damaged(f"it has {len(self._data):,} bytes and should have {start + size:,}")
        try:
            return json.loads(self._read(start, size, checksum))
        except (ValueError, RecursionError) as error:
            raise self.damaged("its header is not JSON") from error

    def _first_key(self, index: int) -> bytes:
        start = index * (self._key_bytes + _EXTENT.size)
        return self._directory[start : start + self._key_bytes]

    def _extent(self, index: int) -> tuple[int, ...]:
        return _EXTENT.unpack_from(
            self._directory, index * (self._key_bytes + _EXTENT.size) + self._key_bytes
        )

    def _block(self, index: int) -> bytes:
        block = self._inflate(self._read(*self._extent(index)))
        if len(block) != self._row_bytes * min(
            self._block_entries, self._count - index * self._block_entries
        ):
            raise self.damaged("a block has the wrong size")
        return block

    def _inflate(self, data: bytes) -> bytes:
        try:
            return zlib.decompress(data)
        except zlib.error as error:
            raise self.damaged(str(error)) from error

    def _read(self, start: int, size: int, checksum: int) -> bytes:
        data = self._data[start : start + size]
        if len(data) != size or zlib.crc32(data) != checksum:
            raise self.damaged(f"bytes {start:,} to {start + size:,} do not match their checksum")
        return data
