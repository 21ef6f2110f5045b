"""States and keys to packed words, as `_packing.layouts` does in Python."""

import functools
from collections.abc import Callable
from typing import Any

from gamesolve._compiler.backend.ir import Register, Word
from gamesolve._compiler.backend.pool import as_signed
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations import bitmasks, lists, sequences
from gamesolve._compiler.operations.arithmetic import compare, is_number, word_of
from gamesolve._compiler.operations.containers import lifted
from gamesolve._compiler.operations.unpacking import in_groups, shape_of, word_and_bit
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    NONE,
    Array,
    Number,
    Record,
    TaggedUnion,
    Value,
    as_record,
    items_of,
    known,
    python_class,
)
from gamesolve._packing.layouts import Fields, Integer, Layout, Series, Symbol, Union, word_count

MISFIT = "misfit"
"""The cause of the fault for a value that its layout cannot hold."""

_MESSAGE = "a state or a key takes a form that compiled code cannot store"


@primitive
def pack(b: Context, layout: Value, address: Value, value: Value) -> Value:
    packer, count = _Packer(b), word_count(layout.constant)
    words = packer.zeros(count)
    packer.write(layout.constant, value, words, 0)
    b.fail_if(b.compare("ne", b.load(packer.misfit), 0), _MESSAGE, MISFIT)
    b.copy(b.pointer(word_of(b, address)), words, count)
    return NONE


def _count_of(layout: Layout) -> int:
    return -(-layout.bits // 64)


class _Packer:
    """Packs a value by or-ing bits into zeroed words.

    A value out of range sets `misfit`, so that loops need no branches.
    """

    def __init__(self, b: Context) -> None:
        self.b = b
        self.misfit = self.zeros(0)

    def zeros(self, count: int) -> Register:
        """Allocate zeroed words, with a spare one for a field that may cross the end of the last."""
        words = self.b.variable(count + 1)
        self.b.intrinsic(
            "void", "memset.p0.i64", ("ptr", words), ("i8", 0), ("i64", 8 * count + 8), ("i1", 0)
        )
        return words

    def _or(self, words: Register, index: Word, word: Word) -> None:
        self.b.store(words, index, self.b.binary("or", self.b.load(words, index), word))

    def _put(self, words: Register, offset: Word, code: Word, bits: int) -> None:
        b, (index, shift) = self.b, word_and_bit(self.b, offset)
        if bits:
            self._or(words, index, b.binary("shl", code, shift))
            if not isinstance(shift, int) or shift + bits > 64:
                spill = b.binary("lshr", b.binary("lshr", code, 1), b.binary("sub", 63, shift))
                self._or(words, b.binary("add", index, 1), spill)

    def write(self, layout: Layout, value: Value, words: Register, offset: Word) -> None:
        def one(case: Value) -> Value:
            b, at = self.b, offset
            variant: Any = layout
            if isinstance(layout, Union):
                classes = [each.cls for each in layout.variants]
                if python_class(case.shape) not in classes:
                    b.fail(_MESSAGE, MISFIT)
                tag = classes.index(python_class(case.shape))
                self._put(words, at, tag, layout.tag_bits)
                variant, at = layout.variants[tag], b.binary("add", at, layout.tag_bits)
            if variant.cls is not python_class(case.shape):
                b.fail(_MESSAGE, MISFIT)
            getattr(self, f"_write_{type(variant).__name__.lower()}")(variant, case, words, at)
            return NONE

        if (
            isinstance(layout, Symbol)
            and value.shape == shape_of(layout)
            and isinstance(value.shape, TaggedUnion)
        ):
            self._put(words, offset, value.words[0], layout.bits)
        else:
            self.b.split(one, value)

    def _write_integer(self, layout: Integer, value: Value, words: Register, offset: Word) -> None:
        b = self.b
        assert is_number(value)
        value = known(int(value.constant)) if value.is_known else value
        if value.shape.width == 1 and value.shape.signed and layout.bits < 64:  # type: ignore[union-attr]
            parts = [b.binary("sub", value.words[0], layout.low)]
            self._or(self.misfit, 0, b.binary("lshr", parts[0], layout.bits))
        else:
            for symbol, limit in ("<", layout.low), (">", layout.low + (1 << layout.bits) - 1):
                is_outside = compare(b, symbol, value, known(limit))
                self._or(self.misfit, 0, word_of(b, is_outside))
            # The range starts at 0 or is symmetric, so the distance above its start differs in one bit.
            parts = _words_of(b, value, _count_of(layout))
            if parts and layout.bits % 64:
                parts[-1] = b.binary("and", parts[-1], (1 << layout.bits % 64) - 1)
            if layout.low:
                parts[-1] = b.binary("xor", parts[-1], as_signed(1 << (layout.bits - 1) % 64))
        for place, part in enumerate(parts):
            self._put(words, b.binary("add", offset, 64 * place), part, min(64, layout.bits - 64 * place))

    def _write_symbol(self, layout: Symbol, value: Value, words: Register, offset: Word) -> None:
        b = self.b
        if not layout.values or (value.is_known and value.constant not in layout.values):
            b.fail(_MESSAGE, MISFIT)
        code: Word = 0
        if value.is_known:
            code = layout.values.index(value.constant)
        elif (codes := _codes_of(layout)) is not None:
            place = b.binary("sub", value.words[0], ord(layout.values[0]))
            place = b.select(b.compare("ult", place, len(codes) - 1), place, len(codes) - 1)
            code = sequences.item_within(b, known(codes), place).words[0]
            self._or(self.misfit, 0, b.binary("lshr", code, 63))
        else:
            is_other: Word = 1
            for place, char in enumerate(layout.values):
                code = b.select(b.compare("eq", value.words[0], ord(char)), place, code)
                is_other = b.both(is_other, b.compare("ne", value.words[0], ord(char)))
            self._or(self.misfit, 0, b.widened(is_other))
        self._put(words, offset, code, layout.bits)

    def _write_fields(self, layout: Fields, value: Value, words: Register, offset: Word) -> None:
        b = self.b
        if layout.cls is tuple:
            items = sequences.exactly(b, value, len(layout.items), _MESSAGE, MISFIT)
        elif as_record(value.shape) is None:
            b.fail(_MESSAGE, MISFIT)
        else:
            items = items_of(value)
        for item_layout, item in zip(layout.items, items, strict=True):
            self.write(item_layout, item, words, offset)
            offset = b.binary("add", offset, item_layout.bits)

    def _code(self, layout: Layout, value: Value) -> list[Word]:
        words = self.zeros(word_count(layout))
        self.write(layout, value, words, 0)
        return [self.b.load(words, index) for index in range(word_count(layout))]

    def _write_series(self, layout: Series, value: Value, words: Register, offset: Word) -> None:
        b = self.b
        if layout.cls is not frozenset:
            lists.require_order(b, value)
            self._write_items(layout, value, words, offset, self.write)
        elif not bitmasks.is_bitmask(value):
            b.split(lambda case: self._write_set(layout, case, words, offset), items_of(lifted(b, value))[0])
        elif value.shape != shape_of(layout):
            self._write_set(layout, bitmasks.as_array(b, value), words, offset)
        else:
            for place, word in enumerate(value.words):
                self._put(words, b.binary("add", offset, 64 * place), word, min(64, layout.bits))

    def _write_set(self, layout: Series, members: Value, words: Register, offset: Word) -> Value:
        b = self.b

        def set_bit(index: Word) -> None:
            code = self._code(layout.item, sequences.item_within(b, members, index))[0]
            place, shift = word_and_bit(b, b.binary("and", code, layout.bits - 1))
            self._or(mask, place if layout.bits > 64 else 0, b.binary("shl", 1, shift))

        def store_key(index: Word) -> None:
            """Store a member's code as a sort key. Words compare as signed, so their top bits are flipped."""
            code = self._code(layout.item, sequences.item_within(b, members, index))
            key = b.at(b.pointer(address), b.binary("mul", index, width))
            for place, word in enumerate(reversed(code)):
                b.store(key, place, b.binary("xor", word, -(2**63)))

        def write_key(item: Layout, key: Value, words: Register, offset: Word) -> None:
            for place, word in enumerate(reversed(key.words)):
                bits = min(64, item.bits - 64 * place)
                self._put(words, b.binary("add", offset, 64 * place), b.binary("xor", word, -(2**63)), bits)

        if layout.is_bitmask:
            mask = self.zeros(_count_of(layout))
            b.repeat(sequences.length(b, members), set_bit)
            for place in range(_count_of(layout)):
                self._put(
                    words, b.binary("add", offset, 64 * place), b.load(mask, place), min(64, layout.bits)
                )
        else:
            count, width = sequences.length(b, members), word_count(layout.item)
            address = b.allocate(b.binary("mul", count, width))
            b.repeat(count, store_key)
            keys = Value(Array(tuple, Record(tuple, (INT,) * width)), (address, count))
            self._write_items(layout, b.run(sorted, keys), words, offset, write_key)
        return NONE

    def _write_items(
        self, layout: Series, value: Value, words: Register, offset: Word, write: Callable[..., None]
    ) -> None:
        b, bits = self.b, layout.item.bits
        count = sequences.length(b, value)
        extra = b.binary("sub", count, layout.shortest)
        if (is_outside := b.compare("ugt", extra, layout.longest - layout.shortest)) == 1:
            b.fail(_MESSAGE, MISFIT)
        b.fail_if(is_outside, _MESSAGE, MISFIT)
        self._put(words, offset, extra, layout.length_bits)
        start = b.binary("add", offset, layout.length_bits)
        if count == 0 or not layout.longest:
            return
        array = value if value.shape == CHAR else sequences.as_array(b, value, is_kept=False)

        def group(first: Word, at: Word, size: Word, most_bits: int) -> None:
            if bits > 32:
                b.repeat(
                    size,
                    lambda _: write(
                        layout.item, sequences.item_within(b, array, first), words, b.binary("add", start, at)
                    ),
                )
                return
            total = self.zeros(0)

            def add(index: Word) -> None:
                code = self.zeros(1)
                write(layout.item, sequences.item_within(b, array, b.binary("add", first, index)), code, 0)
                self._or(total, 0, b.binary("shl", b.load(code), b.binary("mul", index, bits)))

            b.repeat(size, add)
            self._put(words, b.binary("add", start, at), b.load(total), most_bits)

        in_groups(b, layout, layout.longest if layout.shortest == layout.longest else count, group)


@functools.lru_cache(maxsize=64)
def _codes_of(alphabet: Symbol) -> list[int] | None:
    """Build a table from code points to an alphabet's codes, if it has many characters close together.

    Other characters get -1.
    """
    first, last = ord(alphabet.values[0]), ord(alphabet.values[-1])
    if len(alphabet.values) <= 4 or last - first > 1024:
        return None
    return [
        alphabet.values.index(c) if (c := chr(point)) in alphabet.values else -1
        for point in range(first, last + 1)
    ] + [-1]


def _words_of(b: Context, value: Value, count: int) -> list[Word]:
    if value.is_known:
        return [as_signed(value.constant >> 64 * place) for place in range(count)]
    wide = Number(int, 64 * max(count, value.shape.width + 1))
    return list(b.conform(value, wide)[:count])
