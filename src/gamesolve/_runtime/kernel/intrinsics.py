"""What a kernel needs beyond Python: raw memory, atomics, the arena and checked scores."""

from collections.abc import Callable
from typing import Any

from gamesolve._compiler import (
    MAX_WORD,
    NONE,
    NOT_A_WORD,
    Context,
    Primitive,
    Register,
    Value,
    Word,
    checked,
    from_flag,
    known,
    number,
    primitive,
    word_of,
)

_MIX = 0x9E3779B97F4A7C15 - 2**64


def _word_at(b: Context, address: Value, index: Value) -> Register:
    return b.at(b.pointer(word_of(b, address)), word_of(b, index))


@primitive
def load(b: Context, address: Value, index: Value) -> Value:
    return number(b.load(_word_at(b, address, index)))


@primitive
def store(b: Context, address: Value, index: Value, word: Value) -> Value:
    b.store(_word_at(b, address, index), 0, word_of(b, word))
    return NONE


@primitive
def copy_words(b: Context, target: Value, source: Value, count: Value) -> Value:
    """Copy words between two ranges that do not overlap."""
    b.copy(b.pointer(word_of(b, target)), b.pointer(word_of(b, source)), word_of(b, count))
    return NONE


@primitive
def load_shared(b: Context, address: Value, index: Value) -> Value:
    """Read a word that another thread may be writing."""
    return number(b.op(f"load atomic i64, ptr {_word_at(b, address, index)} monotonic, align 8"))


@primitive
def store_shared(b: Context, address: Value, index: Value, word: Value) -> Value:
    b.do(f"store atomic i64 {word_of(b, word)}, ptr {_word_at(b, address, index)} monotonic, align 8")
    return NONE


@primitive
def fence(b: Context, ordering: Value) -> Value:
    b.do(f"fence {ordering.constant}")
    return NONE


def _half_at(b: Context, address: Value, index: Value) -> Register:
    return b.op(f"getelementptr i32, ptr {b.pointer(word_of(b, address))}, i64 {word_of(b, index)}")


def _half_of(b: Context, word: Value) -> Register:
    return b.op(f"trunc i64 {word_of(b, word)} to i32")


@primitive
def load_half(b: Context, address: Value, index: Value) -> Value:
    """Like `load_shared`, for an array of signed 32-bit numbers."""
    half = b.op(f"load atomic i32, ptr {_half_at(b, address, index)} monotonic, align 4")
    return number(b.op(f"sext i32 {half} to i64"))


@primitive
def store_half(b: Context, address: Value, index: Value, word: Value) -> Value:
    b.do(f"store atomic i32 {_half_of(b, word)}, ptr {_half_at(b, address, index)} monotonic, align 4")
    return NONE


@primitive
def exchange_half(b: Context, address: Value, expected: Value, word: Value) -> Value:
    """Store `word` if the address holds `expected`, in one step, and say whether it did."""
    pointer, old, new = b.pointer(word_of(b, address)), _half_of(b, expected), _half_of(b, word)
    pair = b.op(f"cmpxchg ptr {pointer}, i32 {old}, i32 {new} acquire monotonic, align 4")
    return from_flag(b, b.op(f"extractvalue {{i32, i1}} {pair}, 1"))


@primitive
def prefetch(b: Context, address: Value) -> Value:
    b.intrinsic(
        "void", "prefetch.p0", ("ptr", b.pointer(word_of(b, address))), ("i32", 0), ("i32", 3), ("i32", 1)
    )
    return NONE


@primitive
def high_product(b: Context, left: Value, right: Value) -> Value:
    """The upper 64 bits of the product of two words read as unsigned."""
    x, y = (b.op(f"zext i64 {word_of(b, value)} to i128") for value in (left, right))
    high = b.op(f"lshr i128 {b.op(f'mul i128 {x}, {y}')}, 64")
    return number(b.op(f"trunc i128 {high} to i64"))


@primitive
def shifted_product(b: Context, left: Value, right: Value, bits: Value) -> Value:
    """`left * right >> bits`, for a constant number of bits, where only the result need fit in a word."""
    x, y = (b.op(f"sext i64 {word_of(b, value)} to i128") for value in (left, right))
    shifted = b.op(f"ashr i128 {b.op(f'mul i128 {x}, {y}')}, {bits.constant}")
    return number(b.op(f"trunc i128 {shifted} to i64"))


@primitive
def pick(b: Context, condition: Value, if_true: Value, otherwise: Value) -> Value:
    """A conditional expression without a branch, for conditions that the processor cannot predict."""
    flag, first, second = (
        b.compare("ne", word_of(b, condition), 0),
        word_of(b, if_true),
        word_of(b, otherwise),
    )
    if isinstance(flag, int):
        return number(first if flag else second)
    return number(b.op(f"select i1 {flag}, i64 {first}, i64 {second}, !unpredictable !{{}}"))


@primitive
def rough_sqrt(b: Context, value: Value) -> Value:
    """The integer square root, which is exact for numbers of up to 52 bits."""
    root = b.intrinsic("double", "sqrt.f64", ("double", b.op(f"sitofp i64 {word_of(b, value)} to double")))
    return number(b.op(f"fptosi double {root} to i64"))


@primitive
def call_back(b: Context, function: Value, argument: Value) -> Value:
    """Call the C function at this address, which takes one word and gives nothing."""
    b.do(f"call void {b.pointer(word_of(b, function))}(i64 {word_of(b, argument)})")
    return NONE


@primitive
def fail(b: Context, message: Value) -> Value:
    b.fail(message.constant)


@primitive
def use_arena(b: Context, start: Value, end: Value) -> Value:
    """Build lists in this memory from here on. Whatever was built there is forgotten."""
    b.reset_arena(word_of(b, start), word_of(b, end))
    return NONE


@primitive
def arena_top(b: Context) -> Value:
    return number(b.load(b.arena))


def _finite(b: Context, word: Word) -> Value:
    """The word as a score. It faults on the largest words, which stand for open bounds."""
    b.fail_if(b.compare("ugt", b.binary("add", word, MAX_WORD - 1), -4), NOT_A_WORD)
    return number(word)


@primitive
def score(b: Context, value: Value) -> Value:
    return _finite(b, word_of(b, value))


@primitive
def combine(b: Context, left: Value, opcode: Value, right: Value) -> Value:
    """The checked sum ("add") or difference ("sub") of two scores."""
    return _finite(b, checked(b, opcode.constant, word_of(b, left), word_of(b, right)))


def constant(function: Callable[..., Any]) -> Callable[..., Any]:
    """Marks a function of a kernel's own constants, such as its `Plan`, which Python is to work out."""
    return Primitive(lambda b, *values: known(function(*[value.constant for value in values])), function)


def hash_of(key: int, words: int) -> int:
    """A hash of the words at an address. Every bit of them reaches the top bits, which pick a place in a
    table.
    """
    mixed = 0
    for index in range(words):
        word = mixed ^ load(key, index)
        mixed = (word * _MIX ^ high_product(word, _MIX)) * _MIX
    return mixed
