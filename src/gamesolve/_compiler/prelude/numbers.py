"""Functions of integers, and ranges."""

from operator import index
from typing import Any

from gamesolve._compiler.interpreter.context import outlined
from gamesolve._compiler.prelude.support import fault


def abs_(x: int, /) -> int:
    return -x if x < 0 else +x


def divmod_(x: int, y: int, /) -> tuple[int, int]:
    return x // y, x % y


def pow_(base: int, exp: int) -> int:
    if exp < 0:
        fault("a negative power gives a float")
    result = 1
    while exp:
        if exp & 1:
            result *= base
        exp >>= 1
        if exp:
            base *= base
    return result


def power(base: int, exp: int, mod: int | None = None) -> Any:
    if mod is None:
        return base**exp
    if exp < 0:
        fault("a modular inverse does not compile")
    result, base = 1 % mod, base % mod
    while exp:
        if exp & 1:
            result = result * base % mod
        base, exp = base * base % mod, exp >> 1
    return result


@outlined
def wide_divmod(x: int, y: int) -> tuple[int, int]:
    """Do `divmod` by long division, since LLVM's own would call a library that may not be there."""
    if not y:
        raise ZeroDivisionError
    # ~x is -x - 1, which always fits.
    rest, divisor = ~x if x < 0 else x, abs(y)
    quotient = remainder = rest ^ rest
    if divisor < 2**31:  # A digit of 32 bits at a time, by the processor.
        small, carry = divisor & 2**31 - 1, 0
        for shift in range(rest.bit_length() // 32 * 32, -1, -32):
            part = (carry << 32 | rest >> shift & 2**32 - 1) & 2**63 - 1
            quotient, carry = quotient << 32 | part // small, part % small
        remainder += carry
    else:
        remainder += rest
        for shift in range(rest.bit_length() - divisor.bit_length(), -1, -1):
            quotient <<= 1
            if remainder >> shift >= divisor:
                quotient, remainder = quotient | 1, remainder - ((remainder ^ remainder | divisor) << shift)
    if x < 0:
        quotient, remainder = ~quotient, divisor - 1 - remainder
    if y < 0:
        return (~quotient, remainder + y) if remainder else (-quotient, remainder)
    return quotient, remainder


def gcd(x: int, y: int, /) -> int:
    x, y = index(x), index(y)
    while y:
        x, y = y, x % y
    return abs(x)


def lcm(x: int, y: int, /) -> int:
    return abs(index(x) // (gcd(x, y) or 1) * index(y))


def comb(n: int, k: int, /) -> int:
    n, k, result = index(n), index(k), 1
    if n < 0 or k < 0:
        raise ValueError
    for step in range(min(k, n - k)):
        result = result * (n - step) // (step + 1)
    return result if k <= n else 0


def perm(n: int, k: int | None = None, /) -> int:
    n, count, result = index(n), index(n if k is None else k), 1
    if n < 0 or count < 0:
        raise ValueError
    for step in range(count if count <= n else 0):
        result *= n - step
    return result if count <= n else 0


def factorial(n: int, /) -> int:
    return perm(n)


def isqrt(n: int, /) -> int:
    n = index(n)
    if n < 0:
        raise ValueError
    root = 1 << (n.bit_length() + 1) // 2  # From above, Newton's method falls to the answer and stops.
    while root and n // root < root:
        root = (root + n // root) // 2
    return root


def range_length(numbers: range) -> int:
    toward = 1 if numbers.step > 0 else -1
    return max(0, (numbers.stop - numbers.start - toward) // numbers.step + 1)


def range_item(numbers: range, place: int) -> int:
    size = len(numbers)
    if not -size <= place < size:
        raise IndexError
    return numbers.start + place % size * numbers.step


def range_contains(numbers: range, x: int) -> bool:
    return (x - numbers.start) % numbers.step == 0 and 0 <= (x - numbers.start) // numbers.step < len(numbers)
