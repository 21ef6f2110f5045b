"""The entries of a table that the Python engine built."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import attrs

from gamesolve._core.contents import is_of_contents
from gamesolve._packing.fitting import UnstorableError, fit
from gamesolve._packing.layouts import MisfitError
from gamesolve._tables.entries import SIGNED, Counts, Entry, Listing, bytes_for, listing_of
from gamesolve._tables.files.key_forms import (
    Form,
    contents_form,
    form_of,
    has_form,
    is_ambiguous,
    packer_of,
    text_form,
)


@attrs.frozen(eq=False)
class DictEntries:
    numbers: dict[Any, int]
    """Each key's index in the columns, in the order in which the keys were found."""
    columns: dict[str, Sequence[int]]
    is_in_order: bool = True
    """Whether that is the order in which the Python engine finds them."""

    def __len__(self) -> int:
        return len(self.numbers)

    def get(self, key: Any, state: Any = None) -> Entry | None:
        number = self.numbers.get(key)
        return None if number is None else self._entry_of(number)

    def in_order(self) -> Iterator[tuple[Any, Entry]] | None:
        if not self.is_in_order:
            return None
        return ((key, self._entry_of(number)) for key, number in self.numbers.items())

    def counts(self) -> Counts:
        return Counter(zip(self.columns["value"], self.columns.get("distance", repeat(None)), strict=False))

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
        """Choose a form for the keys, and return it with their numbers in that form."""
        with contextlib.suppress(UnstorableError, MisfitError, RecursionError):
            if is_of_contents(next(iter(self.numbers))):
                form = contents_form(self.numbers)
                return form, list(map(packer_of(form).pack, self.numbers))
            layout = fit(self.numbers, may_change=False)
            if not has_form(layout):
                raise MisfitError
            form = form_of(layout)
            codes = list(map(packer_of(form).pack, self.numbers))
            # Two classes may share a name.
            if not is_ambiguous(layout) or len(set(codes)) == len(codes):
                return form, codes
        form = text_form(self.numbers)
        return form, list(map(packer_of(form).pack, self.numbers))
