"""What a table knows about each key, wherever that is kept."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import attrs

from gamesolve._packing.fitting import UnstorableError, fit
from gamesolve._packing.layouts import MisfitError
from gamesolve._tables.key_forms import Form, form_of, is_ambiguous, packer_of, text_form
from gamesolve.errors import CacheError

Entry = Mapping[str, int]
"""The "value", and where the table has them, the "distance" and the "grundy" value."""

SIGNED = frozenset(("value",))
"""These columns are stored as 0, -1, 1, -2, ... so that small numbers have few bytes."""

_BLOCK_BYTES = 2**15


class Listing(NamedTuple):
    """Entries in the order of their keys' numbers, as a file holds them."""

    form: Form
    columns: dict[str, int]
    """The bytes of each."""
    block_entries: int
    blocks: Iterable[bytes]
    """Each has one byte of all its entries, then the next: the key's and each column's, the highest first."""


class Entries(Protocol):
    def __len__(self) -> int: ...

    def get(self, key: Any) -> Entry | None:
        """The key must be hashable."""

    def in_order(self) -> Iterator[tuple[Any, Entry]] | None:
        """Each key with its entry, as the Python engine finds them. `None` if that order is not kept."""

    def listing(self) -> Listing: ...


def bytes_for(bits: int) -> int:
    return max(1, -(-bits // 8))


def listing_of(
    form: Form, column_bits: Mapping[str, int], count: int, rows: Callable[[int, int], bytes], unit: int
) -> Listing:
    """`rows(start, stop)` gives keys and columns side by side, little-endian, in whole `unit`s of bytes."""
    widths = [bytes_for(bits) for bits in (packer_of(form).bits, *column_bits.values())]
    places: list[int] = []
    stride = 0
    for width in widths:
        places += reversed(range(stride, stride + width))
        stride += -(-width // unit) * unit
    block_entries = max(16, _BLOCK_BYTES // len(places))

    def blocks() -> Iterator[bytes]:
        for start in range(0, count, block_entries):
            data = rows(start, min(count, start + block_entries))
            yield b"".join([data[place::stride] for place in places])

    return Listing(form, dict(zip(column_bits, widths[1:], strict=True)), block_entries, blocks())


@attrs.frozen(eq=False)
class DictEntries:
    """The Python engine's."""

    numbers: dict[Any, int]
    """In the order in which the keys were found."""
    columns: dict[str, Sequence[int]]

    def __len__(self) -> int:
        return len(self.numbers)

    def get(self, key: Any) -> Entry | None:
        number = self.numbers.get(key)
        return None if number is None else self._entry_of(number)

    def in_order(self) -> Iterator[tuple[Any, Entry]]:
        return ((key, self._entry_of(number)) for key, number in self.numbers.items())

    def listing(self) -> Listing:
        form, codes = self._coded()
        order = sorted(range(len(codes)), key=codes.__getitem__)
        columns = {
            name: [2 * n if n >= 0 else ~(2 * n) for n in column] if name in SIGNED else column
            for name, column in self.columns.items()
        }
        bits = {name: max(column).bit_length() for name, column in columns.items()}
        widths = map(bytes_for, (packer_of(form).bits, *bits.values()))
        fields = list(zip((codes, *columns.values()), widths, strict=True))

        def rows(start: int, stop: int) -> bytes:
            chosen = order[start:stop]
            return b"".join([field[n].to_bytes(width, "little") for n in chosen for field, width in fields])

        return listing_of(form, bits, len(codes), rows, 1)

    def _entry_of(self, number: int) -> Entry:
        return {name: column[number] for name, column in self.columns.items()}

    def _coded(self) -> tuple[Form, list[int]]:
        """A form for the keys, and their numbers in it."""
        with contextlib.suppress(UnstorableError, MisfitError, RecursionError):
            layout = fit(self.numbers)
            form = form_of(layout)
            codes = list(map(packer_of(form).pack, self.numbers))
            # Two classes may share a name.
            if not is_ambiguous(layout) or len(set(codes)) == len(codes):
                return form, codes
        try:
            form = text_form(self.numbers)
        except CacheError as error:
            raise CacheError(str(error).replace("SqliteCache", "a table's file")) from None
        return form, list(map(packer_of(form).pack, self.numbers))
