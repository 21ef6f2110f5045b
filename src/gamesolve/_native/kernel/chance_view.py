"""A `Job` in raw memory, with a word for each of its fields, as its kernels see it once they are compiled."""

from typing import Any

import attrs

from gamesolve._native.kernel.bounding import work
from gamesolve._native.kernel.chance_job import WORD_PRECISION, Halves, Job, Words
from gamesolve._native.kernel.intrinsics import (
    load_shared,
    prefetch,
    shifted_product,
    store_half,
    store_shared,
)
from gamesolve._native.kernel.packed_graph import number_at
from gamesolve._native.kernel.views import View, word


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
ROWS = frozenset(field.name for field in attrs.fields(Job) if field.type in _VIEWS)
JobView: Any = type(
    "JobView",
    (View,),
    {
        "__module__": __name__,
        "fetch": _fetch,
        "share": _share,
        **{field.name: word(_VIEWS.get(field.type)) for field in attrs.fields(Job)},
    },
)


def work_at(_: None, address: int) -> int:
    return work(JobView(address))
