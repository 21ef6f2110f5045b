"""A `ChanceJob` in raw memory, with a word for each of its fields, as its compiled kernels see it."""

from typing import Any

from gamesolve._runtime.kernel.intrinsics import prefetch, shifted_product
from gamesolve._tables.chance.kernel.bounding import work
from gamesolve._tables.chance.kernel.chance_job import WORD_PRECISION, ChanceJob
from gamesolve._tables.kernel.job_views import view_of


class ChanceJobView(view_of(ChanceJob)):  # type: ignore[misc]
    def share(self, probability: int, worth: int) -> Any:
        return shifted_product(probability, worth, WORD_PRECISION)

    def fetch(self, first: int, last: int) -> None:
        targets, bounds = self.targets, self.bounds.address
        for move in range(first, last):
            prefetch(bounds + 8 * targets[move])


def work_at(_: None, address: int) -> int:
    return work(ChanceJobView(address))
