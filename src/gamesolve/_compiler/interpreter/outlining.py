"""Real LLVM functions, for recursion and for the prelude's large helpers. Every other call is inlined.

A function takes the data, a place for its result, the arena's top and end, the lowest stack address that it
may use, the caller's `iteration_start`, and then its arguments' words. It returns 0, or its fault.
The entry function finds that lowest address in the word before the data.
"""

import contextlib
from collections.abc import Callable, Hashable

from gamesolve._compiler.backend.builder import RARELY, DeadEndError
from gamesolve._compiler.backend.ir import ENTRY, Register, Word
from gamesolve._compiler.backend.values import DATA
from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.types.markers import FRAME
from gamesolve._compiler.types.shapes import Value, items_of, record

_STACK_BYTES, _SIGNAL_BYTES = 2**19, 2**14
_MOST_UNCHECKED_WORDS = 1024  # A quarter of the smallest stack that Python gives a thread.
_FLOOR, _RESULT = Register("%floor"), Register("%result")

Body = Callable[[list[Value], Word], Value]
"""A function that translates an outlined function's code, given its arguments and its `iteration_start`."""


def call(
    b: Context,
    key: Hashable,
    arguments: list[Value],
    order: Word,
    define: Callable[[Hashable], None],
    *,
    is_recursive: bool = False,
) -> Value:
    """Call the function of this key, whose parameters widen to take the arguments of all its calls."""
    given = record(FRAME, arguments)
    parameters = b.assumptions.widen(("parameters", key), given.shape)
    if order != 0:
        b.assumptions.note(("ordered", key))
    if key not in b.functions:
        define(key)
        parameters = b.assumptions.widen(("parameters", key), given.shape)
    shape = b.assumptions.shape_at(("result", key))
    words = b.conform(given, parameters)
    result = b.variable(1 + (shape.width if shape else 0))
    floor: Word = _FLOOR if b.function is not b.functions[ENTRY] else 0
    if is_recursive:
        b.is_recursive = True
        here = _stack_pointer(b)
        if floor == 0:
            floor = b.extreme("max", b.load(DATA, -1), b.binary("sub", here, _STACK_BYTES))
        b.fail_if(b.compare("ult", here, floor), "the recursion goes too deep for this thread's stack")
    operands = ", ".join(
        f"i64 {word}" for word in (b.load(b.arena), b.load(b.arena, 1), floor, order, *words)
    )
    status = b.op(f"call i64 @{_name(b, key)}(ptr %data, ptr {result}, {operands})")
    failed, after = b.new_block(), b.new_block()
    b.block.end(
        f"br i1 {b.compare('ne', status, 0)}, label %{failed.label}, label %{after.label}{RARELY}",
        failed,
        after,
    )
    failed.end(f"ret i64 {status}")
    b.block = after
    if shape is None:
        b.fail("the recursion never ends")
    b.store(b.arena, 0, b.load(result))
    return b.read(b.at(result, 1), shape)


def define(b: Context, key: Hashable, body: Body, *, is_rare: bool) -> None:
    parameters = b.assumptions.shape_at(("parameters", key))
    assert parameters is not None
    words = [b.name() for _ in range(parameters.width)]
    listed = ", ".join(f"i64 {word}" for word in ("%top", "%end", _FLOOR, "%order", *words))
    attributes = f'nounwind {"noinline " * is_rare}"disable-tail-calls"="true"'
    outside = b.function, b.block, b.arena
    pointers = f"ptr noalias readonly %data, ptr noalias {_RESULT}"
    b.begin_function(key, f"internal i64 @{_name(b, key)}({pointers}, {listed}) {attributes}")
    try:
        b.store(b.arena, 0, Register("%top"))
        b.store(b.arena, 1, Register("%end"))
        order = Register("%order") if b.assumptions.holds(("ordered", key)) else 0
        with contextlib.suppress(DeadEndError):
            result = body(items_of(Value(parameters, tuple(words))), order)
            b.write(b.at(_RESULT, 1), result, b.assumptions.widen(("result", key), result.shape))
            b.store(_RESULT, 0, b.load(b.arena))
            b.block.end("ret i64 0")
    except BaseException:
        del b.functions[key]
        raise
    finally:
        b.function, b.block, b.arena = outside


def _name(b: Context, key: Hashable) -> str:
    return f"function{b.site_for(key)}"


def guard_stack(b: Context) -> int | None:
    """Give the bytes of stack that the code must leave free, or `None` if any thread has room for it.

    That is the room for one more frame, and for a signal's handler. A frame holds its function's variables,
    and at worst one spilled word for each instruction. A large entry function gets a small one before it,
    which checks that it fits.
    """
    functions = [function for key, function in b.functions.items() if key != ENTRY]
    spilled = max(each.text().count(" = ") for each in functions) if b.is_recursive else 0
    entry, words = b.functions[ENTRY], sum(each.variable_words for each in functions) + spilled
    if entry.variable_words > _MOST_UNCHECKED_WORDS:
        signature, b.functions["body"] = entry.signature, entry
        entry.signature = f"internal {signature.replace(ENTRY, 'body')} noinline"
        b.begin_function(ENTRY, signature)
        lowest = b.binary("sub", _stack_pointer(b), 8 * entry.variable_words)
        b.fail_if(
            b.compare("ult", lowest, b.load(DATA, -1)), "the rules need more stack than this thread has"
        )
        b.block.end(f"ret i64 {b.op(f'call i64 @body(i64 %argument, ptr {DATA})')}")
    elif not b.is_recursive:
        return None
    return _SIGNAL_BYTES + 8 * words


def _stack_pointer(b: Context) -> Word:
    return b.op(f"ptrtoint ptr {b.intrinsic('ptr', 'stacksave')} to i64")
