"""States and keys to packed words, as `_packing.layouts` does in Python."""

import functools
from collections.abc import Callable
from typing import Any

from gamesolve._compiler.backend.ir import Register, Word
from gamesolve._compiler.backend.pool import as_signed
from gamesolve._compiler.interpreter.context import Context, outlined, primitive
from gamesolve._compiler.operations import bitmasks, boxes, lists, sequences
from gamesolve._compiler.operations.arithmetic import compare, is_number, word_of
from gamesolve._compiler.operations.containers import lifted
from gamesolve._compiler.operations.identities import Memo
from gamesolve._compiler.operations.unpacking import ABSENT, in_groups, shape_of, word_and_bit
from gamesolve._compiler.types.markers import CONTENTS
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    NONE,
    TEXT,
    Array,
    Buffer,
    Number,
    Record,
    TaggedUnion,
    Value,
    as_record,
    is_stand_in,
    items_of,
    known,
    python_class,
    record,
)
from gamesolve._packing.layouts import (
    Fields,
    Instance,
    Integer,
    Keyed,
    Label,
    Layout,
    Series,
    Symbol,
    Union,
    is_mutable,
    word_count,
)
from gamesolve._packing.mutables import COLLECTIONS, DICTS

MISFIT = "misfit"
"""The cause of the fault for a value that its layout cannot hold."""

_MESSAGE = "a state or a key takes a form that compiled code cannot store"


_SHARED = "a state holds one list, set, dict or object in two places; build a new one for each place"
_CONSTANT = (
    "a state holds a list, set, dict or object that the rules also reach from outside it; store a copy"
)
_ItemAt = Callable[[Word], Value]


@primitive
def pack(b: Context, layout: Value, address: Value, value: Value) -> Value:
    words = packed(b, layout.constant, value)
    b.copy(b.pointer(word_of(b, address)), words, word_count(layout.constant))
    return NONE


def packed(b: Context, layout: Layout, value: Value) -> Register:
    """Pack a value into words on the stack."""
    is_key = value.cls == CONTENTS
    packer = _Packer(b, Memo(b) if is_mutable(layout) and not is_key else None)
    words = packer.zeros(word_count(layout))
    packer.write(layout, items_of(value)[0] if is_key else value, words, 0)
    b.fail_if(b.compare("ne", b.load(packer.misfit), 0), _MESSAGE, MISFIT)
    return words


@outlined
def _place_of(labels: tuple[str, ...], text: str) -> int:
    for place in range(len(labels)):
        if labels[place] == text:
            return place
    return -1


def _count_of(layout: Layout) -> int:
    return -(-layout.bits // 64)


class _Packer:
    """Packs a value by or-ing bits into zeroed words.

    A value out of range sets `misfit`, so that loops need no branches.
    """

    def __init__(self, b: Context, memo: Memo | None) -> None:
        """`memo` lists the mutable parts that have been met, if that is to be checked."""
        self.b, self._memo = b, memo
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
            type(layout) is Symbol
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

    def _write_label(self, layout: Label, value: Value, words: Register, offset: Word) -> None:
        """Write a string's index. Most strings are the constants themselves, which their addresses tell."""
        b, found = self.b, self.b.variable(1)
        if value.is_known:
            self._write_symbol(layout, value, words, offset)
            return
        text = Value(TEXT, b.conform(value, TEXT))
        code: Word = -1
        for place, label in enumerate(layout.values):
            pairs = zip(text.words, b.conform(known(label), TEXT), strict=True)
            code = b.select(b.both(*[b.compare("eq", *pair) for pair in pairs]), place, code)
        b.store(found, 0, code)
        labels = sequences.as_array(b, known(layout.values))
        b.when(
            b.compare("slt", code, 0), lambda: b.store(found, 0, word_of(b, b.run(_place_of, labels, text)))
        )
        code = b.load(found)
        self._or(self.misfit, 0, b.widened(b.compare("slt", code, 0)))
        self._put(words, offset, code, layout.bits)

    def _own(self, part: Value) -> Value:
        """Give a list or a box, with a fault unless it is in the state once, and nowhere outside it."""
        b = self.b

        def one(case: Value) -> Value:
            if not isinstance(case.shape, Buffer) or b.assumptions.holds(("cached", case.shape.site)):
                b.fail(_CONSTANT)
            return case

        part = b.split(one, part)
        if self._memo is not None:
            self._memo.add_once(part.words[-1], _SHARED)
        return part

    def _lists_in(self, collection: Value) -> list[Value]:
        """Give the list of a collection's items, or those of a dict's keys and values."""
        parts = items_of(collection) if is_stand_in(collection.cls) else [collection]
        return [self._own(parts[0]), *parts[1 : 1 + (python_class(collection.shape) in DICTS)]]

    def _write_instance(self, layout: Instance, box: Value, words: Register, offset: Word) -> None:
        b, box = self.b, self._own(box)
        for name in boxes.names_in(b, box):
            if name not in layout.names and name not in layout.ignored:
                self._or(self.misfit, 0, b.widened(boxes.has(b, box, name)))
        for name, item in zip(layout.names, layout.items, strict=True):

            def write(is_there: Value, name: str = name, item: Layout = item, at: Word = offset) -> Value:
                self.write(item, boxes.load(b, box, name) if is_there.constant else ABSENT, words, at)
                return NONE

            if (flag := boxes.has(b, box, name)) == 0:
                write(known(False))
            else:
                b.merge(b.each(list(zip(b.branch(flag), map(known, (True, False)), strict=True)), write))
            offset = b.binary("add", offset, item.bits)

    def _write_keyed(self, layout: Keyed, value: Value, words: Register, offset: Word) -> None:
        b = self.b

        def one(keys: Value, values: Value) -> Value:
            lists.require_order(b, keys)
            keys, values = (
                Value(Array(tuple, sequences.item_shape(each)), each.words)
                for each in (sequences.as_array(b, keys), sequences.as_array(b, values))
            )
            for place, word in enumerate(self._code(layout.keys, keys)):
                self._or(self.misfit, 0, b.binary("xor", word, as_signed(layout.code >> 64 * place)))
            self.write(layout.values, values, words, offset)
            return NONE

        b.split(one, *self._lists_in(value))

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

        def one(*columns: Value) -> Value:
            """Write the items of one sequence, or the pairs of two."""
            count = sequences.length(b, columns[0])
            if not layout.is_sorted:
                lists.require_order(b, columns[0])
            arrays = [
                each
                if each.shape == CHAR or count == 0 or isinstance(each.shape, Buffer)
                else sequences.as_array(b, each, is_kept=False)
                for each in columns
            ]

            def item_at(index: Word) -> Value:
                parts = [sequences.item_within(b, array, index) for array in arrays]
                return record(tuple, parts) if layout.cls in DICTS else parts[0]

            if layout.is_sorted:
                self._write_set(layout, count, item_at, words, offset)
            else:
                self._write_items(layout, count, item_at, words, offset, self.write)
            return NONE

        if layout.cls in COLLECTIONS:
            b.split(one, *self._lists_in(value))
        elif layout.cls in (str, tuple):
            one(value)
        elif not bitmasks.is_bitmask(value):
            b.split(one, items_of(lifted(b, value))[0])
        elif value.shape != shape_of(layout):
            one(bitmasks.as_array(b, value))
        else:
            for place, word in enumerate(value.words):
                self._put(words, b.binary("add", offset, 64 * place), word, min(64, layout.bits))

    _write_unordered = _write_series

    def _write_set(
        self, layout: Series, count: Word, item_at: _ItemAt, words: Register, offset: Word
    ) -> None:
        b = self.b

        def set_bit(index: Word) -> None:
            code = self._code(layout.item, item_at(index))[0]
            place, shift = word_and_bit(b, b.binary("and", code, layout.bits - 1))
            self._or(mask, place if layout.bits > 64 else 0, b.binary("shl", 1, shift))

        def store_key(index: Word) -> None:
            """Store a member's code as a sort key. Words compare as signed, so their top bits are flipped."""
            code = self._code(layout.item, item_at(index))
            key = b.at(b.pointer(address), b.binary("mul", index, width))
            for place, word in enumerate(reversed(code)):
                b.store(key, place, b.binary("xor", word, -(2**63)))

        def write_key(item: Layout, key: Value, words: Register, offset: Word) -> None:
            for place, word in enumerate(reversed(key.words)):
                bits = min(64, item.bits - 64 * place)
                self._put(words, b.binary("add", offset, 64 * place), b.binary("xor", word, -(2**63)), bits)

        if layout.is_bitmask:
            mask = self.zeros(_count_of(layout))
            b.repeat(count, set_bit)
            for place in range(_count_of(layout)):
                self._put(
                    words, b.binary("add", offset, 64 * place), b.load(mask, place), min(64, layout.bits)
                )
        else:
            width = word_count(layout.item)
            address = b.allocate(b.binary("mul", count, width))
            b.repeat(count, store_key)
            keys = Value(Array(tuple, Record(tuple, (INT,) * width)), (address, count))
            ordered = b.run(sorted, keys)
            self._write_items(
                layout, count, functools.partial(sequences.item_within, b, ordered), words, offset, write_key
            )

    def _write_items(
        self,
        layout: Series,
        count: Word,
        item_at: _ItemAt,
        words: Register,
        offset: Word,
        write: Callable[..., None],
    ) -> None:
        b, bits = self.b, layout.item.bits
        extra = b.binary("sub", count, layout.shortest)
        if (is_outside := b.compare("ugt", extra, layout.longest - layout.shortest)) == 1:
            b.fail(_MESSAGE, MISFIT)
        b.fail_if(is_outside, _MESSAGE, MISFIT)
        self._put(words, offset, extra, layout.length_bits)
        start = b.binary("add", offset, layout.length_bits)
        if count == 0 or not layout.longest:
            return

        def group(first: Word, at: Word, size: Word, most_bits: int) -> None:
            if bits > 32:
                b.repeat(
                    size,
                    lambda _: write(layout.item, item_at(first), words, b.binary("add", start, at)),
                )
                return
            total = self.zeros(0)

            def add(index: Word) -> None:
                code = self.zeros(1)
                write(layout.item, item_at(b.binary("add", first, index)), code, 0)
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
