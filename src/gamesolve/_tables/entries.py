"""What a table knows about each key, wherever that is kept."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn, Protocol

from gamesolve._tables.files.key_forms import Form, packer_of
from gamesolve.errors import CacheError

Entry = Mapping[str, int]
"""A position's "value" and, where the table has them, the "distance", "grundy" value or "denominator"."""

Counts = Mapping[tuple[int, int | None], int]

SIGNED = frozenset(("value",))
"""These columns are stored as 0, -1, 1, -2, ... so that small numbers have few bytes."""

_BLOCK_BYTES = 2**15


class Listing(NamedTuple):
    """Entries in the order of their keys' numbers, as a file holds them."""

    form: Form
    columns: dict[str, int]
    """The width of each column, in bytes."""
    block_entries: int
    blocks: Iterable[bytes]
    """A block has the first byte of all its entries, then the second, and so on. Numbers are big-endian."""


class Entries(Protocol):
    def __len__(self) -> int: ...

    def get(self, key: Any, state: Any = None) -> Entry | None:
        """The entry for a hashable key, which is that of `state`, or `None` if the table lacks it."""

    def in_order(self) -> Iterator[tuple[Any, Entry]] | None:
        """Each key with its entry, as the Python engine finds them. `None` if that order is not kept."""

    def listing(self) -> Listing: ...

    def counts(self) -> Counts:
        """How many entries have each value and distance. Without that column, the distance is `None`."""


class ClosedEntries:
    """Takes the place of a closed table's entries, and refuses every use."""

    def refuse(self, *_: object) -> NoReturn:
        raise CacheError("the table is closed")

    __len__ = __reduce__ = get = in_order = listing = counts = refuse


def bytes_for(bits: int) -> int:
    return max(1, -(-bits // 8))


def block_entries_for(row_bytes: int) -> int:
    return max(16, _BLOCK_BYTES // row_bytes)


def listing_of(
    form: Form, column_bits: Mapping[str, int], count: int, rows: Callable[[int, int], bytes], unit: int
) -> Listing:
    """Cut sorted entries into blocks.

    `rows(start, stop)` gives keys and columns side by side, little-endian, in whole `unit`s of bytes.
    """
    widths = [bytes_for(bits) for bits in (packer_of(form).bits, *column_bits.values())]
    places: list[int] = []
    stride = 0
    for width in widths:
        places += reversed(range(stride, stride + width))
        stride += -(-width // unit) * unit
    block_entries = block_entries_for(len(places))

    def blocks() -> Iterator[bytes]:
        for start in range(0, count, block_entries):
            data = rows(start, min(count, start + block_entries))
            yield b"".join([data[place::stride] for place in places])

    return Listing(form, dict(zip(column_bits, widths[1:], strict=True)), block_entries, blocks())
