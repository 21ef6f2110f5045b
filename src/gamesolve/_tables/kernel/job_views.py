"""Views of a job and its arrays in raw memory, for compiled kernels."""

from typing import Any

import attrs

from gamesolve._runtime.kernel.intrinsics import load_half, load_shared, prefetch, store_half, store_shared
from gamesolve._runtime.kernel.views import View, word
from gamesolve._tables.kernel.jobs import Halves, Words

HALF_MASK = 2**32 - 1


def number_at(array: int, index: int) -> int:
    """Read an unsigned 32-bit number from the array at an address."""
    number: int = load_half(array, index) & HALF_MASK
    return number


class _HalfArray(View):
    def __getitem__(self, index: int) -> int:
        return load_half(self.address, index) & HALF_MASK  # type: ignore[no-any-return]

    def __setitem__(self, index: int, number: int) -> None:
        store_half(self.address, index, number)

    def prefetch(self, index: int) -> None:
        prefetch(self.address + 4 * index)


class _WordArray(View):
    def __getitem__(self, index: int) -> Any:
        return load_shared(self.address, index)

    def __setitem__(self, index: int, number: int) -> None:
        store_shared(self.address, index, number)


ARRAY_VIEWS: dict[Any, Any] = {Halves: lambda: _HalfArray, Words: lambda: _WordArray}


def view_of(job: type) -> Any:
    """Make a `View` class with a word for each field of an attrs class. An array's word holds its address."""
    words = {field.name: word(ARRAY_VIEWS.get(field.type)) for field in attrs.fields(job)}
    return type(f"{job.__name__}Words", (View,), {"__module__": __name__, **words})
