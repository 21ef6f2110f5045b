"""The integers and bools that come out of a NumPy table. NumPy wraps around where these fault."""

import operator
from collections.abc import Callable
from typing import Any

from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.interpreter.observations import outcome
from gamesolve._compiler.operations.arithmetic import BITWISE, COMPARISONS, as_int, is_numpy, word_of
from gamesolve._compiler.types.shapes import Number, UnsupportedError, Value, describe, known, number
from gamesolve._packing.records import is_number_type


def apply(b: Context, symbol: str, function: Callable[..., Any], *operands: Value) -> Value:
    """Work on plain ints, and give the result the class that NumPy would."""
    cls: Any = None
    if all(each.cls in (int, bool) or is_numpy(each.cls) for each in operands):
        cls = type(
            outcome(lambda: function(*(each.cls(1 - (function is operator.neg)) for each in operands)))
        )
    is_logical = symbol in COMPARISONS or symbol in BITWISE
    if not is_numpy(cls or int) or not is_number_type(cls) or (cls.__name__ == "bool" and not is_logical):
        raise UnsupportedError(f"{symbol} on {' and '.join(describe(each.shape) for each in operands)}")
    plain = [as_int(b, each) for each in operands]
    result = b.run(function, *plain)
    if cls.__name__ != "bool":
        bits, is_signed = 8 * cls(0).itemsize, cls(0).dtype.kind == "i"
        low, high = -is_signed << bits - 1, min(2**63, 1 << bits - is_signed)
        for each in (*plain, result):
            word = word_of(b, each)
            is_outside = b.either(b.compare("slt", word, low), b.compare("sgt", word, high - 1))
            b.fail_if(is_outside, f"a number outgrows NumPy's {cls.__name__}")
    return known(cls(result.constant)) if result.is_known else number(word_of(b, result), Number(cls))
