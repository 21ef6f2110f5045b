"""Python's integer operators. Each gives Python's result or a fault.

A result is as wide as its operands, and at least as wide as `widths` says for its operator. One that outgrows
that faults with an `Overflow`, so that the program can be translated again with more room.
"""

import operator
from typing import Any, NamedTuple

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.backend.pool import as_signed
from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.types.shapes import (
    BOOL,
    INT,
    MAX_WORD,
    NATURAL,
    UNSIGNED,
    Number,
    UnsupportedError,
    Value,
    as_number,
    describe,
    known,
    number,
    signed_shape,
    span,
)
from gamesolve._packing.fitting import MAX_INTEGER_BITS
from gamesolve._packing.records import is_number_type

COMPARISONS = {
    "==": ("eq", operator.eq),
    "!=": ("ne", operator.ne),
    "<": ("slt", operator.lt),
    "<=": ("sle", operator.le),
    ">": ("sgt", operator.gt),
    ">=": ("sge", operator.ge),
}
BITWISE = {"&": "and", "|": "or", "^": "xor"}
WRAPPING = {"+": "add", "-": "sub", "*": "mul", "<<": "shl", ">>": "ashr"}
OUTGROWS = f"a number outgrows {MAX_INTEGER_BITS} bits"
NOT_A_WORD = "an index, a count or a score outgrows 64 bits"


class Overflow(NamedTuple):
    """The cause of a fault: a result of "+" (or "-"), "*", "//" or "<<" needed more bits than these."""

    symbol: str
    bits: int


def is_number(value: Value) -> bool:
    return isinstance(value.shape, Number) or (value.is_known and is_number_type(value.cls))


def is_numpy(cls: Any) -> bool:
    return cls.__module__ == "numpy"  # type: ignore[no-any-return]


def word_of(b: Context, value: Value) -> Word:
    """Convert a number that is used as an index to one word, with a fault if it does not fit."""
    if value.shape is INT:
        return value.words[0]

    def plain(value: Value) -> Value:
        if not is_number(value) or (is_numpy(value.cls) and value.cls.__name__ == "bool"):
            raise UnsupportedError(f"{describe(value.shape)} where an integer is needed")
        bits = span(value.shape)[0]
        if bits > 64:
            _require_fit(b, to_integer(b, value, _room(bits)), _room(bits), 64, NOT_A_WORD, None)
        return number(_low_word(value))

    return b.split(plain, b.plain(value)).words[0]


def as_int(b: Context, value: Value) -> Value:
    """Translate `int(value)` for a number."""
    value = b.plain(value)
    if not is_number(value):
        raise UnsupportedError(f"{describe(value.shape)} where an integer is needed")
    return (
        known(int(value.constant))
        if value.is_known
        else value
        if value.cls is int
        else number(value.words[0])
    )


def from_flag(b: Context, flag: Word) -> Value:
    return known(bool(flag)) if isinstance(flag, int) else number(b.widened(flag), BOOL)


def _low_word(value: Value) -> Word:
    return as_signed(int(value.constant)) if value.is_known else value.words[0]


def _room(bits: int) -> int:
    return signed_shape(bits).bits


def to_integer(b: Context, value: Value, bits: int) -> Word:
    """Convert a number to one LLVM integer of this many bits."""
    if value.is_known:
        return int(value.constant)
    if bits == 64:
        return value.words[0]
    *lower, top = value.words
    total = b.op(f"{'sext' if span(value.shape)[1] else 'zext'} i64 {top} to i{bits}")
    for word in reversed(lower):
        total = b.op(f"or i{bits} {b.op(f'shl i{bits} {total}, 64')}, {b.op(f'zext i64 {word} to i{bits}')}")
    return total


def from_integer(b: Context, operand: Word, bits: int) -> Value:
    if bits == 64:
        return number(operand)
    parts = [b.op(f"lshr i{bits} {operand}, {shift}") if shift else operand for shift in range(0, bits, 64)]
    return Value(Number(int, bits), tuple([b.op(f"trunc i{bits} {part} to i64") for part in parts]))


def _require_fit(b: Context, x: Word, bits: int, fewer: int, message: str, cause: Overflow | None) -> Word:
    short = b.op(f"trunc i{bits} {x} to i{fewer}")
    b.fail_if(b.op(f"icmp ne i{bits} {b.op(f'sext i{fewer} {short} to i{bits}')}, {x}"), message, cause)
    return short


def _is_unsigned_word(value: Value) -> bool:
    bits, may_be_negative = span(value.shape)
    return bits <= 65 and not may_be_negative


def _bits_for(b: Context, *values: Value, symbol: str = "") -> int:
    bits = _room(max(b.widths.get(symbol, 64), *[span(value.shape)[0] for value in values]))
    if bits > MAX_INTEGER_BITS:
        b.fail(OUTGROWS)
    return bits


def compare(b: Context, symbol: str, left: Value, right: Value) -> Value:
    predicate, function = COMPARISONS[symbol]
    if (left.is_known or right.is_known) and not as_number((left if left.is_known else right).shape):
        return known(function(*(value.constant if value.is_known else 0 for value in (left, right))))
    bits = _bits_for(b, left, right)
    if bits > 64 and _is_unsigned_word(left) and _is_unsigned_word(right):
        return from_flag(b, b.compare(predicate.replace("s", "u"), _low_word(left), _low_word(right)))
    x, y = to_integer(b, left, bits), to_integer(b, right, bits)
    return from_flag(
        b, b.compare(predicate, x, y) if bits == 64 else b.op(f"icmp {predicate} i{bits} {x}, {y}")
    )


def binary(b: Context, symbol: str, left: Value, right: Value) -> Value | None:
    """Translate an operator on integers, or give `None` for a wide division, which the prelude does."""
    if symbol in BITWISE:
        return _bitwise(b, symbol, left, right)
    if symbol in ("<<", ">>"):
        return _shift(b, symbol, left, word_of(b, right))
    if symbol in ("//", "%"):
        return _divide(b, symbol, left, right)
    if symbol not in WRAPPING:
        raise UnsupportedError(symbol)
    kind = symbol.replace("-", "+")
    bits = _bits_for(b, left, right, symbol=kind)
    if symbol == "*" and bits > 64:  # LLVM's own check would call a library.
        product = b.op(f"mul i{2 * bits} {to_integer(b, left, 2 * bits)}, {to_integer(b, right, 2 * bits)}")
        return from_integer(b, _require_fit(b, product, 2 * bits, bits, OUTGROWS, Overflow(kind, bits)), bits)
    x, y = to_integer(b, left, bits), to_integer(b, right, bits)
    return from_integer(b, checked(b, WRAPPING[symbol], x, y, bits, OUTGROWS, Overflow(kind, bits)), bits)


def checked(
    b: Context, opcode: str, x: Word, y: Word, bits: int = 64, message: str = NOT_A_WORD, cause: Any = None
) -> Word:
    kind = f"i{bits}"
    pair = b.intrinsic(f"{{{kind}, i1}}", f"s{opcode}.with.overflow.{kind}", (kind, x), (kind, y))
    b.fail_if(b.op(f"extractvalue {{{kind}, i1}} {pair}, 1"), message, cause)
    return b.op(f"extractvalue {{{kind}, i1}} {pair}, 0")


def _bitwise(b: Context, symbol: str, left: Value, right: Value) -> Value:
    unsigned = [span(value.shape)[0] for value in (left, right) if _is_unsigned_word(value)]
    is_plain = max(span(left.shape)[0], span(right.shape)[0]) <= 64 and NATURAL not in (
        left.shape,
        right.shape,
    )
    if not is_plain and (len(unsigned) == 2 or (unsigned and symbol == "&")):
        is_short = (min if symbol == "&" else max)(unsigned) <= 64
        return number(
            b.binary(BITWISE[symbol], _low_word(left), _low_word(right)), NATURAL if is_short else UNSIGNED
        )
    bits = _bits_for(b, left, right)
    result = b.op(f"{BITWISE[symbol]} i{bits} {to_integer(b, left, bits)}, {to_integer(b, right, bits)}")
    return number(result, BOOL) if left.cls is right.cls is bool else from_integer(b, result, bits)


def _shift(b: Context, symbol: str, value: Value, count: Word) -> Value:
    b.fail_if(b.compare("slt", count, 0), "a shift count is negative")
    if symbol == ">>" and _is_unsigned_word(value) and (span(value.shape)[0] == 65 or value.shape == NATURAL):
        shifted = b.binary("lshr", _low_word(value), b.extreme("min", count, 63))
        return number(b.select(b.compare("sgt", count, 63), 0, shifted), UNSIGNED)
    bits = _bits_for(b, value, symbol=symbol)
    if symbol == ">>" or bits == 64 or not (span(value.shape)[0] <= 64 or _is_unsigned_word(value)):
        return _shift_within(b, symbol, value, count, bits)
    # One word shifted by less than 64 fits in two, of which the upper is often masked away unread.
    far = None
    if (is_far := b.compare("ugt", count, 63)) != 0:
        far, b.block = b.branch(is_far, rarely=True)
    word, right = _low_word(value), "ashr" if span(value.shape)[1] else "lshr"
    upper = b.binary(right, b.binary(right, word, 1), b.binary("sub", 63, count))
    near = b.block, Value(Number(int, 128), (b.binary("shl", word, count), upper))
    if far is None:
        return near[1]
    b.block = far
    moved = _shift_within(b, symbol, value, count, bits)
    return b.merge([near, (b.block, moved)])


def _shift_within(b: Context, symbol: str, value: Value, count: Word, bits: int) -> Value:
    x, cause = to_integer(b, value, bits), Overflow(symbol, bits)
    is_positive_constant = isinstance(x, int) and x > 0
    if symbol == "<<" and is_positive_constant:
        b.fail_if(b.compare("sgt", count, bits - 1 - int(x).bit_length()), OUTGROWS, cause)
    else:
        if symbol == "<<" and (far := b.compare("sge", count, bits)) != 0:
            b.fail_if(b.both(far, b.op(f"icmp ne i{bits} {x}, 0")), OUTGROWS, cause)
        count = b.extreme("min", count, bits - 1)
    if bits > 64 and not isinstance(count, int):
        count = b.op(f"zext i64 {count} to i{bits}")
    shifted = b.op(f"{WRAPPING[symbol]} i{bits} {x}, {count}")
    if symbol == "<<" and not is_positive_constant:
        b.fail_if(b.op(f"icmp ne i{bits} {b.op(f'ashr i{bits} {shifted}, {count}')}, {x}"), OUTGROWS, cause)
    return from_integer(b, shifted, bits)


def _divide(b: Context, symbol: str, left: Value, right: Value) -> Value | None:
    if right.is_known and (divisor := int(right.constant)) > 0 and divisor.bit_count() == 1:
        if symbol == "//":
            return _shift(b, ">>", left, divisor.bit_length() - 1)
        return _bitwise(b, "&", left, known(divisor - 1))
    is_wide = _bits_for(b, left, right) > 64
    if is_wide and not (_is_unsigned_word(left) and _is_unsigned_word(right)):
        return None
    x, y = _low_word(left), _low_word(right)
    b.fail_if(b.compare("eq", y, 0), "a division by zero")
    if is_wide:
        return number(b.binary("udiv" if symbol == "//" else "urem", x, y), UNSIGNED)
    by_minus_one = b.compare("eq", y, -1)
    may_outgrow = by_minus_one != 0 and b.widths.get(symbol, 64) > 64
    if symbol == "%" or may_outgrow:
        y = b.select(by_minus_one, 1, y)  # The processor traps on -2**63 and -1.
    elif by_minus_one != 0:
        b.fail_if(b.both(by_minus_one, b.compare("eq", x, -MAX_WORD - 1)), OUTGROWS, Overflow(symbol, 64))
    # The processor rounds toward zero, and Python rounds down.
    remainder = b.binary("srem", x, y)
    signs_differ = b.compare("slt", b.binary("xor", remainder, y), 0)
    rounded_up = b.both(b.compare("ne", remainder, 0), signs_differ)
    if symbol == "%":
        return number(b.binary("add", remainder, b.select(rounded_up, y, 0)))
    quotient = b.binary("sub", b.binary("sdiv", x, y), b.widened(rounded_up))
    if not may_outgrow:
        return number(quotient)
    sign = b.op(f"sext i64 {b.select(by_minus_one, -1, 1)} to i128")
    return from_integer(b, b.op(f"mul i128 {b.op(f'sext i64 {quotient} to i128')}, {sign}"), 128)


def invert(b: Context, value: Value) -> Value:
    bits = _bits_for(b, value)
    return from_integer(b, b.op(f"xor i{bits} {to_integer(b, value, bits)}, -1"), bits)


def _count_bits(b: Context, value: Value, name: str, *more: tuple[str, Word]) -> tuple[Word, int]:
    """Apply one of LLVM's counts to the magnitude, which read as unsigned is right for -2**63 too."""
    value = as_int(b, value)
    bits = 64 if _is_unsigned_word(value) else _bits_for(b, value)
    kind, x = f"i{bits}", _low_word(value) if bits == 64 else to_integer(b, value, bits)
    if span(value.shape)[1]:
        x = b.intrinsic(kind, f"abs.{kind}", (kind, x), ("i1", 0))
    return from_integer(b, b.intrinsic(kind, f"{name}.{kind}", (kind, x), *more), bits).words[0], bits


def bit_count(b: Context, value: Value) -> Value:
    return number(_count_bits(b, value, "ctpop")[0])


def bit_length(b: Context, value: Value) -> Value:
    zeros, bits = _count_bits(b, value, "ctlz", ("i1", 0))
    return number(b.binary("sub", bits, zeros))
