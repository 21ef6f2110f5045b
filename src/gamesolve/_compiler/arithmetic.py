"""Python's integer operators on 64-bit words. Each gives Python's result or a fault."""

import operator

from gamesolve._compiler.builder import OUTGROWS, Builder
from gamesolve._compiler.shapes import (
    BOOL,
    INT,
    MAX_WORD,
    Known,
    Number,
    UnsupportedError,
    Value,
    class_of,
    describe,
    known,
    number,
)
from gamesolve._packing.records import is_number_type

COMPARISONS = {
    "==": ("eq", operator.eq),
    "!=": ("ne", operator.ne),
    "<": ("slt", operator.lt),
    "<=": ("sle", operator.le),
    ">": ("sgt", operator.gt),
    ">=": ("sge", operator.ge),
}
_BITWISE = {"&": "and", "|": "or", "^": "xor"}
_RING = {"+": "add", "-": "sub", "*": "mul"}


def is_number(value: Value) -> bool:
    return isinstance(value.shape, Number) or (
        isinstance(value.shape, Known) and is_number_type(class_of(value.shape))
    )


def _is_huge(value: Value) -> bool:
    return isinstance(value.shape, Known) and not -MAX_WORD - 1 <= value.shape.value <= MAX_WORD


def word_of(b: Builder, value: Value) -> str:
    """The word of something that must be an integer."""

    def plain(value: Value) -> Value:
        if not is_number(value):
            raise UnsupportedError(f"{describe(value.shape)} where an integer is needed")
        if _is_huge(value):
            b.fail(OUTGROWS)
        return number(int(value.shape.value) if isinstance(value.shape, Known) else value.words[0])

    return b.split(plain, value).words[0]


def from_flag(b: Builder, flag: str) -> Value:
    return number(b.op(f"zext i1 {flag} to i64"), BOOL)


def compare(b: Builder, symbol: str, left: Value, right: Value) -> Value:
    predicate, function = COMPARISONS[symbol]
    if _is_huge(left) or _is_huge(right):
        return known(function(*(v.shape.value if isinstance(v.shape, Known) else 0 for v in (left, right))))
    return from_flag(b, b.compare(predicate, word_of(b, left), word_of(b, right)))


def binary(b: Builder, symbol: str, left: Value, right: Value) -> Value:
    if symbol == "&" and _is_huge(left):
        left, right = right, left
    x = word_of(b, left)
    if symbol == "&" and isinstance(right.shape, Known) and _is_huge(right):
        b.fail_if(b.compare("slt", x, 0), OUTGROWS)
        return number(b.binary("and", x, right.shape.value & MAX_WORD))
    y = word_of(b, right)
    if symbol in _BITWISE:
        both_bool = class_of(left.shape) is class_of(right.shape) is bool
        return number(b.binary(_BITWISE[symbol], x, y), BOOL if both_bool else INT)
    if symbol in _RING:
        return number(checked(b, _RING[symbol], x, y))
    if symbol in ("<<", ">>"):
        return number(_shift(b, symbol, x, y))
    if symbol in ("//", "%"):
        return number(_divide(b, symbol, x, y))
    raise UnsupportedError("the operator /, which gives a float; use //" if symbol == "/" else symbol)


def checked(b: Builder, opcode: str, x: str, y: str) -> str:
    if b.trusted:
        return b.binary(opcode, x, y)
    pair = b.op(f"call {{i64, i1}} @llvm.s{opcode}.with.overflow.i64(i64 {x}, i64 {y})")
    b.fail_if(b.op(f"extractvalue {{i64, i1}} {pair}, 1"), OUTGROWS)
    return b.op(f"extractvalue {{i64, i1}} {pair}, 0")


def _shift(b: Builder, symbol: str, x: str, count: str) -> str:
    if b.trusted:
        return b.binary("shl" if symbol == "<<" else "ashr", x, count)
    if not (count.isdigit() and int(count) < 64):
        b.fail_if(b.compare("slt", count, 0), "a shift count is negative")
        far = b.compare("sgt", count, 63)
        if symbol == "<<":
            b.fail_if(b.op(f"and i1 {far}, {b.compare('ne', x, 0)}"), OUTGROWS)
        count = b.select(far, 63, count)
    if symbol == ">>":
        return b.binary("ashr", x, count)
    if x.isdigit() and x != "0":
        b.fail_if(b.compare("sgt", count, 63 - int(x).bit_length()), OUTGROWS)
        return b.binary("shl nuw nsw", x, count)
    shifted = b.binary("shl", x, count)
    b.fail_if(b.compare("ne", b.binary("ashr", shifted, count), x), OUTGROWS)
    return shifted


def _divide(b: Builder, symbol: str, x: str, y: str) -> str:
    if y.isdigit() and int(y).bit_count() == 1:
        return (
            b.binary("ashr", x, int(y).bit_length() - 1) if symbol == "//" else b.binary("and", x, int(y) - 1)
        )
    b.fail_if(b.compare("eq", y, 0), "a division by zero")
    by_minus_one = b.compare("eq", y, -1)
    if symbol == "%":
        y = b.select(by_minus_one, 1, y)  # The processor traps on -2**63 % -1.
    else:
        b.fail_if(b.op(f"and i1 {by_minus_one}, {b.compare('eq', x, -MAX_WORD - 1)}"), OUTGROWS)
    # The processor rounds toward zero, and Python rounds down.
    remainder = b.binary("srem", x, y)
    signs_differ = b.compare("slt", b.binary("xor", remainder, y), 0)
    rounded_up = b.op(f"and i1 {b.compare('ne', remainder, 0)}, {signs_differ}")
    if symbol == "%":
        return b.binary("add", remainder, b.select(rounded_up, y, 0))
    return b.binary("sub", b.binary("sdiv", x, y), b.select(rounded_up, 1, 0))


def unary(b: Builder, symbol: str, value: Value) -> Value:
    x = word_of(b, value)
    if symbol == "-":
        return number(checked(b, "sub", "0", x))
    return number(b.binary("xor", x, -1) if symbol == "~" else x)


def _magnitude(b: Builder, value: Value) -> str:
    """Read as unsigned, it is right for -2**63 too."""
    return b.op(f"call i64 @llvm.abs.i64(i64 {word_of(b, value)}, i1 false)")


def bit_count(b: Builder, value: Value) -> Value:
    return number(b.op(f"call i64 @llvm.ctpop.i64(i64 {_magnitude(b, value)})"))


def bit_length(b: Builder, value: Value) -> Value:
    return number(b.binary("sub", 64, b.op(f"call i64 @llvm.ctlz.i64(i64 {_magnitude(b, value)}, i1 false)")))
