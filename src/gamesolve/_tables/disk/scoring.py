"""A value and its distance as one number, a *rank*, which is higher the better they are for the mover:

    rank = value * span - sign(value) * distance

where `span` is more than twice any distance. Where there are rewards, the rank is the value.
"""

from typing import NamedTuple

import numpy as np

from gamesolve._tables.disk.columns import Array, Rows


class Scoring(NamedTuple):
    """How one build ranks its values."""

    span_bits: int
    """It is 0 where there are rewards."""
    rank_bits: int
    has_grundy: bool

    @property
    def dtype(self) -> type:
        return np.int32 if self.rank_bits < 31 else np.int64 if self.rank_bits < 63 else object

    @property
    def nothing(self) -> int:
        """Lower than any rank."""
        return -1 << self.rank_bits

    def ranks(self, values: Array, distances: Array | None) -> Array:
        values = values.astype(self.dtype, copy=False)
        ranks: Array = values << self.span_bits
        if distances is not None:
            ranks -= np.sign(values) * distances.astype(self.dtype, copy=False)
        return ranks

    def columns(self, ranks: Array) -> Rows:
        if not self.span_bits:
            return {"value": ranks}
        values = ranks + (1 << self.span_bits - 1) >> self.span_bits
        distances = abs((values << self.span_bits) - ranks)
        return {
            "value": values,
            "distance": distances.astype(np.int64) if self.dtype is object else distances,
        }
