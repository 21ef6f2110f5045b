"""Floats, where IEEE 754 prescribes the result, so that it is Python's to the last bit.

A float is never NaN: an operation that would give one faults. So floats are totally ordered.
"""

import operator

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.backend.pool import as_signed, bits_of
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations.arithmetic import COMPARISONS, from_flag, is_number, is_numpy, word_of
from gamesolve._compiler.types.shapes import REAL, UnsupportedError, Value, describe, is_real, number

_OPCODES = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_EXACT = 2**53  # Every integer up to this one is a float.


def is_operand(value: Value) -> bool:
    """Whether the value is a float or an integer, other than NumPy's, which would give NumPy's floats."""
    return is_real(value.shape) or (is_number(value) and not is_numpy(value.cls))


def _double(b: Context, value: Value) -> Word:
    if not is_operand(value):
        raise UnsupportedError(f"{describe(value.shape)} where a number is needed")
    if value.cls is float:
        return b.op(f"bitcast i64 {bits_of(value.constant) if value.is_known else value.words[0]} to double")
    b.guard_class(value.cls)
    return b.op(f"sitofp i64 {word_of(b, value)} to double")


def _result(b: Context, double: Word) -> Value:
    b.fail_if(b.op(f"fcmp uno double {double}, 0.0"), "a float is not a number")
    return number(b.op(f"bitcast double {double} to i64"), REAL)


def _require_exact(b: Context, operands: tuple[Value, Value], when: Word = 1) -> None:
    for each in operands:
        if each.cls is not float:
            is_large = b.compare("ugt", b.binary("add", word_of(b, each), _EXACT), 2 * _EXACT)
            b.fail_if(b.both(when, is_large), "an integer beside a float outgrows 53 bits")


def binary(b: Context, symbol: str, left: Value, right: Value) -> Value:
    """Translate `/`, or any operator with a float on one side."""
    if symbol not in COMPARISONS and symbol not in _OPCODES:
        advice = "use x * x or math.sqrt" if symbol == "**" else "make it an int first"
        raise UnsupportedError(f"{symbol} on a float; {advice}")
    x, y = _double(b, left), _double(b, right)
    if symbol in COMPARISONS:
        # Python does not round an integer to compare it. Rounding can make a tie, but not turn the order.
        _require_exact(b, (left, right), b.op(f"fcmp oeq double {x}, {y}"))
        return from_flag(b, b.op(f"fcmp o{COMPARISONS[symbol][0][-2:]} double {x}, {y}"))
    if symbol == "/":
        b.fail_if(b.op(f"fcmp oeq double {y}, 0.0"), "a division by zero")
        if float not in (left.cls, right.cls):  # Python rounds only the quotient.
            _require_exact(b, (left, right))
    return _result(b, b.op(f"{_OPCODES[symbol]} double {x}, {y}"))


def unary(b: Context, function: object, value: Value) -> Value:
    """Translate `-`, `+` or `abs` of a float, which touch only its sign."""
    if function is operator.invert:
        raise UnsupportedError("~ before float")
    (word,) = b.conform(value, REAL)
    if function is abs:
        return number(b.binary("and", word, 2**63 - 1), REAL)
    return number(b.binary("xor", word, as_signed(2**63) if function is operator.neg else 0), REAL)


def as_float(b: Context, value: Value) -> Value:
    return _result(b, _double(b, value))


def truncated(b: Context, value: Value) -> Value:
    """Translate `int(value)` for a float."""
    is_too_large = b.op(f"fcmp oge double {_double(b, unary(b, abs, value))}, {float(2**63):.1f}")
    b.fail_if(is_too_large, "a float that is made an integer outgrows 64 bits")
    return number(b.op(f"fptosi double {_double(b, value)} to i64"))


@primitive
def square_root(b: Context, value: Value, /) -> Value:
    return b.split(
        lambda case: _result(b, b.intrinsic("double", "sqrt.f64", ("double", _double(b, case)))), value
    )
