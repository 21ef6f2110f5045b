"""A `ChanceJob` in raw memory, with a word for each of its fields, as its compiled kernels see it."""

from typing import Any

import attrs

from gamesolve._runtime.kernel.intrinsics import (
    load_shared,
    prefetch,
    shifted_product,
    store_half,
    store_shared,
)
from gamesolve._runtime.kernel.views import View, word
from gamesolve._tables.chance.kernel.bounding import work
from gamesolve._tables.chance.kernel.chance_job import WORD_PRECISION, ChanceJob, Halves, Words
from gamesolve._tables.kernel.packed_graph import number_at


class _HalfRow(View):
    def __getitem__(self, index: int) -> int:
        return number_at(self.address, index)

    def __setitem__(self, index: int, number: int) -> None:
        store_half(self.address, index, number)


class _WordRow(View):
    def __getitem__(self, index: int) -> Any:
        return load_shared(self.address, index)

    def __setitem__(self, index: int, number: int) -> None:
        store_shared(self.address, index, number)


def _share(job: View, probability: int, worth: int) -> Any:
    return shifted_product(probability, worth, WORD_PRECISION)


def _fetch(job: Any, first: int, last: int) -> None:
    targets, bounds = job.targets, job.bounds.address
    for move in range(first, last):
        prefetch(bounds + 8 * targets[move])


_VIEWS: dict[Any, Any] = {Halves: lambda: _HalfRow, Words: lambda: _WordRow}
ROWS = frozenset(field.name for field in attrs.fields(ChanceJob) if field.type in _VIEWS)
ChanceJobView: Any = type(
    "ChanceJobView",
    (View,),
    {
        "__module__": __name__,
        "fetch": _fetch,
        "share": _share,
        **{field.name: word(_VIEWS.get(field.type)) for field in attrs.fields(ChanceJob)},
    },
)


def work_at(_: None, address: int) -> int:
    return work(ChanceJobView(address))
