"""From floats to integers, and the sum of floats."""

import math
from operator import index
from typing import Any

from gamesolve._compiler.prelude.support import by_variant, fault, refuse

# From 3.12, `sum` keeps what each addition of floats rounds away. From 3.14, it does so for an int too.
_MAKES_UP_FOR_FLOATS = sum([1e100, 1.0, -1e100]) == 1
_MAKES_UP_FOR_INTS = sum([1e100, 1, -1e100]) == 1


def _number(x: Any) -> Any:
    if type(x) not in (int, bool, float):
        refuse("this function of anything but an int or a float")
    return x


def trunc(x: Any, /) -> int:
    return int(by_variant(_number, x))


def floor(x: Any, /) -> int:
    whole = trunc(x)
    return whole - bool(x < whole)


def ceil(x: Any, /) -> int:
    whole = trunc(x)
    return whole + bool(x > whole)


def isinf(x: Any, /) -> bool:
    return abs(float(by_variant(_number, x))) == math.inf


def isfinite(x: Any, /) -> bool:
    return not isinf(x)


def round_(number: Any, ndigits: int | None = None) -> int:
    """Round as Python does, with a half going to the even neighbour."""
    whole = trunc(number)
    if ndigits is None:
        rest = abs(number - whole)
        is_away = 2 * rest > 1 or (2 * rest == 1 and whole % 2 == 1)
        return whole + (1 if number > 0 else -1) * is_away
    if isinstance(number, float):
        refuse("round of a float to a number of digits; multiply it first")
    unit: int = 10 ** max(0, -index(ndigits))
    count, rest = divmod(whole, unit)
    return unit * (count + bool(2 * rest + count % 2 > unit))


def sum_(items: Any, /, start: Any = 0) -> Any:
    """Add up floats, by Neumaier's summation where Python uses it."""
    lost = 0.0
    if isinstance(start, bool):
        refuse("a sum of floats that starts at a bool")
    for item in items:
        total = by_variant(_small, start) + by_variant(_small, item)
        makes_up = _MAKES_UP_FOR_FLOATS if isinstance(item, float) else _MAKES_UP_FOR_INTS
        if makes_up and isinstance(start, float) and isfinite(total):
            lost += (start - total) + item if abs(start) >= abs(item) else (item - total) + start
        start = total
    return start + lost if isinstance(start, float) and lost else start


def _small(x: Any) -> Any:
    """Give a term of a sum back, with a fault for an integer beyond C's `long`, which Python adds in another
    way.
    """
    if not isinstance(_number(x), float) and abs(x) >= 2**31:
        fault("an integer in a sum of floats outgrows 31 bits")
    return x
