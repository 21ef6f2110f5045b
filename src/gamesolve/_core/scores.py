"""How values, bounds and thresholds carry over a move."""

Bounds = tuple[int | None, int | None]
"""`(lower, upper)` around a value. `None` is an open side."""

_SMALL_STEPS = 6


def question(reward: int, again: bool, threshold: int) -> int:
    """The threshold for the next state that tells whether a move is worth `threshold`."""
    return threshold - reward if again else reward - threshold + 1


def worth(reward: int, again: bool, value: int) -> int:
    """What a move is worth, given the value of the next state. Bounds carry over in the same way."""
    return reward + value if again else reward - value


def settle(bounds: Bounds, threshold: int) -> int | None:
    """The bound that tells on which side of the threshold the value is, if either does."""
    lower, upper = bounds
    if lower is not None and lower >= threshold:
        return lower
    return upper if upper is not None and upper < threshold else None


def is_bounds(entry: object) -> bool:
    """Whether it is a pair of plain ints or `None`s, as a cache holds."""
    try:
        lower, upper = entry  # type: ignore[misc]
    except (TypeError, ValueError):
        return False
    return (type(lower) is int or lower is None) and (type(upper) is int or upper is None)  # type: ignore[has-type]


def next_threshold(lower: int | None, upper: int | None, tests: int) -> int:
    """A threshold with lower < threshold <= upper.

    Most values lie near 0, and a test next to an earlier one reuses most of its proof. So start at 0
    and take small steps, then longer ones, so that a far value takes logarithmically many tests.
    """
    step = 1 << max(0, tests - _SMALL_STEPS)
    if lower is not None and upper is not None and 2 * step > upper - lower:
        return (lower + upper + 1) // 2
    if lower is not None and lower >= 0:
        return lower + step
    if upper is not None and upper <= 0:
        return upper - step + 1
    return 1
