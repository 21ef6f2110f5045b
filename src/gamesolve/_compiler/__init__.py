"""Translates the bytecode of ordinary Python functions into machine code. See docs/contributing.md.

The compiler is an abstract interpreter: it runs the bytecode on shapes (types and constants) in place of
values, writes LLVM as it goes, and repeats until the shapes reach a fixed point.

It gives Python's result or none. What it cannot match is refused, and what would raise an exception stops
the machine code with a fault. It knows no game.

This module is the only way in. `translate` gives LLVM's text, and `NativeCode` or `Compilation` makes that
callable. The other names are for writing kernels, and the primitives that they call.
"""

from gamesolve._compiler.backend.ir import Register, Word
from gamesolve._compiler.backend.machine_code import Compilation, NativeCode, require_llvm
from gamesolve._compiler.backend.pool import common_shape
from gamesolve._compiler.interpreter.context import Context, Primitive, any_order, outlined, primitive
from gamesolve._compiler.interpreter.translator import Linkage, translate
from gamesolve._compiler.operations.arithmetic import NOT_A_WORD, Overflow, checked, from_flag, word_of
from gamesolve._compiler.operations.hashing import rough_hash
from gamesolve._compiler.operations.lists import shuffled
from gamesolve._compiler.operations.mutation import contents, may_assign, may_change, may_share, unchanged
from gamesolve._compiler.operations.packing import MISFIT, pack
from gamesolve._compiler.operations.sequences import at
from gamesolve._compiler.operations.unpacking import unpack
from gamesolve._compiler.types.shapes import (
    MAX_WORD,
    NONE,
    StandIn,
    TooLargeError,
    Value,
    items_of,
    known,
    number,
    record,
    signed_shape,
)

__all__ = [
    "MAX_WORD",
    "MISFIT",
    "NONE",
    "NOT_A_WORD",
    "Compilation",
    "Context",
    "Linkage",
    "NativeCode",
    "Overflow",
    "Primitive",
    "Register",
    "StandIn",
    "TooLargeError",
    "Value",
    "Word",
    "any_order",
    "at",
    "checked",
    "common_shape",
    "contents",
    "from_flag",
    "items_of",
    "known",
    "may_assign",
    "may_change",
    "may_share",
    "number",
    "outlined",
    "pack",
    "primitive",
    "record",
    "require_llvm",
    "rough_hash",
    "shuffled",
    "signed_shape",
    "translate",
    "unchanged",
    "unpack",
    "word_of",
]
