"""Games played on heaps of counters: Nim, and the octal games such as Kayles and Dawson's chess."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, reduce
from itertools import count as count_up
from itertools import cycle, islice
from operator import xor
from typing import ClassVar, NamedTuple

import attrs

from gamesolve import ImpartialGame, InputError, LimitError
from gamesolve.games._replay import replay_by
from gamesolve.games._text import in_full, quoted

__all__ = ["Heaps", "Move", "Nim", "Octal"]

# The bits of an octal digit: a move may leave no heap, one heap or two.
_NONE, _ONE, _TWO = 1, 2, 4


@attrs.frozen(init=False, repr=False)
class Heaps:
    """Heaps in a row, as in `Heaps(3, 4, 5)`. Iterating gives their sizes."""

    _sizes: tuple[int, ...]

    def __init__(self, *sizes: int) -> None:
        for size in sizes:
            if type(size) is not int or size < 0:
                raise InputError(f"a heap's size is {quoted(size)}; expected an integer of 0 or more")
        object.__setattr__(self, "_sizes", sizes)

    def __iter__(self) -> Iterator[int]:
        return iter(self._sizes)

    def __repr__(self) -> str:
        return f"Heaps({', '.join(map(in_full, self._sizes))})"


class Move(NamedTuple):
    """Replace the heap at index `heap` by heaps of sizes `left` >= `right`, where 0 stands for none."""

    heap: int
    left: int
    right: int

    def __repr__(self) -> str:
        return f"Move(heap={in_full(self.heap)}, left={in_full(self.left)}, right={in_full(self.right)})"


class _HeapGame(ImpartialGame[Heaps, Move]):
    """What heap games share. It has no hints: here they would outlive a change to `moves`."""

    version: ClassVar[int] = 1

    def play(self, state: Heaps, move: Move) -> Heaps:
        heap, left, right = move
        remains = (left, right) if right else (left,) if left else ()
        return _unchecked(state._sizes[:heap] + remains + state._sizes[heap + 1 :])

    def validate(self, state: Heaps) -> None:
        if not isinstance(state, Heaps):
            raise InputError(f"expected heaps such as Heaps(3, 4, 5), not {quoted(state)}")

    def show(self, state: Heaps) -> str:
        return " ".join(map(in_full, state)) or "no heaps"


@attrs.frozen
class Nim(_HeapGame):
    """A move takes any number of counters from one heap. Whoever takes the last one wins."""

    version: ClassVar[int] = 1

    def moves(self, state: Heaps) -> Iterator[Move]:
        for heap, size in enumerate(state):
            for left in range(size):
                yield Move(heap, left, 0)

    def key(self, state: Heaps) -> tuple[int, ...]:
        """The order of the heaps does not matter."""
        return tuple(sorted(state._sizes))

    def parts(self, state: Heaps) -> list[Heaps]:
        """A move touches one heap."""
        return [_unchecked((size,)) for size in state._sizes]

    def nim_value(self, state: Heaps) -> int:
        """Bouton's theorem."""
        return _nim_sum(state)

    def bounds(self, state: Heaps) -> tuple[int, int]:
        """A position is lost exactly when its nim-sum is 0."""
        return (1, 1) if _nim_sum(state) else (-1, -1)

    def candidates(self, state: Heaps) -> list[Move]:
        """The winning moves leave a nim-sum of 0. Where all moves lose, clearing a heap is as good as any."""
        total = _nim_sum(state)
        lefts = [size ^ total if total else 0 for size in state]
        return [Move(heap, left, 0) for heap, left in enumerate(lefts) if left < state._sizes[heap]]

    def replay(self, state: Heaps, moves: Iterable[Move]) -> Heaps:
        """As `Game.replay`, but without listing the moves of a huge heap."""
        if type(self).moves is not Nim.moves:
            return super().replay(state, moves)
        return replay_by(_legal_nim_move, self, state, moves)


@attrs.frozen
class Octal(_HeapGame):
    """The octal game with a code such as "0.77". Whoever cannot move loses.

    Digit k after the point says how k counters may be taken from a heap. It adds 1 if that may leave
    nothing, 2 if it may leave one heap, and 4 if it may leave two. A 4 before the point lets a heap be
    split without taking any.
    """

    version: ClassVar[int] = 1

    code: str

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.code, str) or not re.fullmatch(r"[04]?\.[0-7]+|[04]\.?", self.code):
            raise InputError(
                f'the code is {quoted(self.code)}; expected a string such as "0.77": '
                "0 or 4, a point, and digits from 0 to 7"
            )

    def moves(self, state: Heaps) -> Iterator[Move]:
        for heap, size in enumerate(state._sizes):
            for take, digit in enumerate(self._digits):
                rest = size - take
                if (digit & _NONE and rest == 0) or (digit & _ONE and rest > 0):
                    yield Move(heap, rest, 0)
                if digit & _TWO:
                    for right in range(1, rest // 2 + 1):
                        yield Move(heap, rest - right, right)

    def key(self, state: Heaps) -> tuple[int, ...]:
        """The order of the heaps does not matter."""
        sizes = state._sizes
        return sizes if len(sizes) == 1 else tuple(sorted(sizes))

    def parts(self, state: Heaps) -> list[Heaps]:
        """A move touches one heap."""
        return [_unchecked((size,)) for size in state._sizes]

    def priority(self, state: Heaps, move: Move) -> int:
        """Splits come first, since the sum rule settles them with no search."""
        return 1 if move.right else 0

    def values(self, count: int) -> list[int]:
        """The Sprague-Grundy values that the code gives to single heaps of sizes 0 to `count - 1`."""
        _require_count("count", count)
        values, proved = _values_until_periodic(self._digits, count)
        if proved is not None:
            values += islice(cycle(values[-proved[1] :]), count - len(values))
        return values

    def period(self, *, limit: int = 20_000) -> tuple[int, int]:
        """The least `(preperiod, period)` such that from heap `preperiod` on the values repeat for ever.

        It is proved from the first `limit` values or fewer. If they prove none, it raises `LimitError`.
        """
        _require_count("limit", limit)
        _, proved = _values_until_periodic(self._digits, limit)
        if proved is None:
            raise LimitError(f"the first {limit:,} values of {self.code} prove no period; try a higher limit")
        return proved

    @cached_property
    def _digits(self) -> tuple[int, ...]:
        """The digit for each number of counters taken, from 0 up to the most that can be."""
        whole, _, fraction = self.code.partition(".")
        return tuple(map(int, (whole or "0") + fraction.rstrip("0")))


def _unchecked(sizes: tuple[int, ...]) -> Heaps:
    """`Heaps(*sizes)` without its checks, for sizes that come from a legal position."""
    heaps = object.__new__(Heaps)
    object.__setattr__(heaps, "_sizes", sizes)
    return heaps


def _nim_sum(heaps: Heaps) -> int:
    return reduce(xor, heaps, 0)


def _legal_nim_move(heaps: Heaps, entry: object) -> Move | None:
    match entry:
        case tuple((int(heap), int(left), 0)) if 0 <= heap < len(heaps._sizes):
            return Move(heap, left, 0) if 0 <= left < heaps._sizes[heap] else None
    return None


def _values_until_periodic(digits: tuple[int, ...], limit: int) -> tuple[list[int], tuple[int, int] | None]:
    """The first `limit` values, or fewer once they prove a period, and that proof's result."""
    source = _heap_values(digits)
    values: list[int] = []
    proved = None
    while proved is None and len(values) < limit:
        values += islice(source, min(len(values) // 8 + 32, limit - len(values)))
        proved = _proved_period(values, most_taken=len(digits) - 1)
    return values, proved


def _proved_period(values: list[int], most_taken: int) -> tuple[int, int] | None:
    """The theorem of Guy and Smith, for s >= 1:

    if value(n + p) = value(n) wherever s <= n < 2s + p + most_taken, then it is so for all n >= s.
    In any split of a larger heap, the larger piece can gain or lose p counters without changing its value.
    """
    for period in range(1, len(values) // 2):
        start = len(values) - period
        while start and values[start - 1] == values[start - 1 + period]:
            start -= 1
        if 2 * max(start, 1) + 2 * period + most_taken <= len(values):
            return start, period
    return None


def _heap_values(digits: tuple[int, ...]) -> Iterator[int]:
    """The values of heaps 0, 1, 2 and so on: each the least that no move leads to."""
    values: bytearray | list[int] = bytearray()
    splits: deque[Collection[int]] = deque(maxlen=len(digits))  # Item k is for k counters fewer.
    can_split = any(digit & _TWO for digit in digits)
    for size in count_up():
        splits.appendleft(_split_values(values) if can_split else ())
        whole = {
            values[size - take] if take < size else 0
            for take, digit in enumerate(digits[: size + 1])
            if digit & (_ONE if take < size else _NONE)
        }
        reached = [whole, *(split for split, digit in zip(splits, digits, strict=False) if digit & _TWO)]
        value = _least_missing(reached)
        if value > 255 and isinstance(values, bytearray):
            values = list(values)
        values.append(value)
        yield value


def _split_values(values: bytearray | list[int]) -> Collection[int]:
    """The values of all pairs of heaps that hold `len(values)` counters together."""
    half = len(values) // 2
    small, large = values[1 : half + 1], values[len(values) - half :]
    if isinstance(values, bytearray):  # One exclusive or of two long integers does every pair.
        return (int.from_bytes(small, "little") ^ int.from_bytes(large, "big")).to_bytes(half)
    return set(map(xor, small, reversed(large)))


def _least_missing(groups: list[Collection[int]]) -> int:
    value = 0
    while True:
        for group in groups:
            if (value < 256 or not isinstance(group, bytes)) and value in group:
                break
        else:
            return value
        value += 1


def _require_count(name: str, count: object) -> None:
    if type(count) is not int or count < 0:
        raise InputError(f"{name} is {quoted(count)}; expected an integer of 0 or more")
