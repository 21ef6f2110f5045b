"""States and keys to packed words and back, as `_packing.layouts` does in Python."""

import functools
from collections.abc import Callable
from typing import Any

from gamesolve._compiler import lists, sequences
from gamesolve._compiler.arithmetic import compare, is_number, word_of
from gamesolve._compiler.containers import lifted
from gamesolve._compiler.context import Context, Primitive, primitive
from gamesolve._compiler.ir import Register, Word
from gamesolve._compiler.pool import as_signed
from gamesolve._compiler.prelude.probing import FEW, index_for
from gamesolve._compiler.prelude.sets import FrozenSet
from gamesolve._compiler.shapes import (
    CHAR,
    INT,
    NONE,
    TEXT,
    UNSIGNED,
    Choice,
    Known,
    Number,
    Record,
    Row,
    Shape,
    Value,
    as_record,
    items_of,
    join,
    known,
    number,
    python_class,
    record,
    signed_shape,
)
from gamesolve._packing.layouts import Fields, Integer, Layout, Series, Symbol, Union, word_count

MISFIT = "misfit"
"""The cause of the fault for a value that its layout cannot hold."""

_MESSAGE = "a state or a key takes a form that compiled code cannot store"
_NO_INDEX = Value(Row(list, INT), (0, 0))


@primitive
def pack(b: Context, layout: Value, address: Value, value: Value) -> Value:
    packer, count = _Packer(b), word_count(layout.constant)
    words = packer.zeros(count)
    packer.write(layout.constant, value, words, 0)
    b.fail_if(b.compare("ne", b.load(packer.misfit), 0), _MESSAGE, MISFIT)
    b.copy(b.pointer(word_of(b, address)), words, count)
    return NONE


@primitive
def unpack(b: Context, layout: Value, address: Value) -> Value:
    """Strings, long tuples and sets are built in the arena."""
    return _read(b, layout.constant, b.pointer(word_of(b, address)), 0)


def _count_of(layout: Layout) -> int:
    return -(-layout.bits // 64)


def _split(b: Context, offset: Word) -> tuple[Word, Word]:
    return (
        divmod(offset, 64)
        if isinstance(offset, int)
        else (b.binary("lshr", offset, 6), b.binary("and", offset, 63))
    )


def _in_groups(
    b: Context, layout: Series, count: Word, group: Callable[[Word, Word, Word, int], object]
) -> None:
    """Call `group(first item, its offset, items, bits)` for each run of items that fills at most a word."""
    bits = layout.item.bits
    per = max(1, 64 // max(bits, 1))

    def one(index: Word) -> None:
        first = b.binary("mul", index, per)
        size = b.extreme("min", b.binary("sub", count, first), per)
        group(first, b.binary("mul", first, bits), size, min(per, layout.longest) * bits)

    if layout.longest <= per:
        one(0)
    elif isinstance(count, int) and count <= 4 * per:
        for index in range(-(-count // per)):
            one(index)
    else:
        b.repeat(b.binary("udiv", b.binary("add", count, per - 1), per), one)


class _Packer:
    """It ors bits into zeroed words. A value out of range sets `misfit`, so that loops need no branches."""

    def __init__(self, b: Context) -> None:
        self.b = b
        self.misfit = self.zeros(0)

    def zeros(self, count: int) -> Register:
        """With a spare word, for the part of a field that may or may not cross into it."""
        words = self.b.variable(count + 1)
        self.b.intrinsic(
            "void", "memset.p0.i64", ("ptr", words), ("i8", 0), ("i64", 8 * count + 8), ("i1", 0)
        )
        return words

    def _or(self, words: Register, index: Word, word: Word) -> None:
        self.b.store(words, index, self.b.binary("or", self.b.load(words, index), word))

    def _put(self, words: Register, offset: Word, code: Word, bits: int) -> None:
        b, (index, shift) = self.b, _split(self.b, offset)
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

        if isinstance(layout, Symbol) and value.shape == shape_of(layout) and isinstance(value.shape, Choice):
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
        if layout.cls is frozenset:
            members = items_of(lifted(self.b, value))[0]
            self.b.split(lambda case: self._write_set(layout, case, words, offset), members)
        else:
            lists.require_order(self.b, value)
            self._write_row(layout, value, words, offset, self.write)

    def _write_set(self, layout: Series, members: Value, words: Register, offset: Word) -> Value:
        b = self.b

        def set_bit(index: Word) -> None:
            code = self._code(layout.item, sequences.item_within(b, members, index))[0]
            place, shift = _split(b, b.binary("and", code, layout.bits - 1))
            self._or(mask, place if layout.bits > 64 else 0, b.binary("shl", 1, shift))

        def sort_key(b: Context, member: Value) -> Value:
            """Words compare as signed, so their top bits are flipped."""
            code = reversed(self._code(layout.item, member))
            return record(tuple, [number(b.binary("xor", word, -(2**63))) for word in code])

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
            keys = b.run(sorted, b.run(map, known(Primitive(sort_key)), members))
            self._write_row(layout, keys, words, offset, write_key)
        return NONE

    def _write_row(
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
        row = value if value.shape == CHAR else sequences.as_row(b, value, is_kept=False)

        def group(first: Word, at: Word, size: Word, most_bits: int) -> None:
            if bits > 32:
                b.repeat(
                    size,
                    lambda _: write(
                        layout.item, sequences.item_within(b, row, first), words, b.binary("add", start, at)
                    ),
                )
                return
            total = self.zeros(0)

            def add(index: Word) -> None:
                code = self.zeros(1)
                write(layout.item, sequences.item_within(b, row, b.binary("add", first, index)), code, 0)
                self._or(total, 0, b.binary("shl", b.load(code), b.binary("mul", index, bits)))

            b.repeat(size, add)
            self._put(words, b.binary("add", start, at), b.load(total), most_bits)

        _in_groups(b, layout, layout.longest if layout.shortest == layout.longest else count, group)


@functools.lru_cache(maxsize=64)
def _codes_of(alphabet: Symbol) -> list[int] | None:
    """For many characters close together, the code of each from the first on, and -1 for the others."""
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


@functools.lru_cache(maxsize=1024)
def shape_of(layout: Layout) -> Shape:
    """What `unpack` gives."""
    if isinstance(layout, Integer):
        if layout.bits - bool(layout.low) < 64:
            return INT if layout.cls is int else Number(layout.cls)
        return UNSIGNED if layout.bits == 64 else signed_shape(layout.bits + (not layout.low))
    if isinstance(layout, Symbol):
        return CHAR if layout.cls is str else functools.reduce(join, map(Known, layout.values))  # type: ignore[arg-type]
    if isinstance(layout, Union):
        return functools.reduce(join, map(shape_of, layout.variants or [Integer(int, 0, 0)]))
    if isinstance(layout, Fields):
        items = tuple(map(shape_of, layout.items))
        # The rules will index a board's rows, which is quicker in memory.
        is_board = (
            layout.cls is tuple
            and len(items) > 2
            and len(set(items)) == 1
            and not isinstance(items[0], Number)
        )
        return Row(tuple, items[0]) if is_board else Record(layout.cls, items)
    if layout.cls is str:
        return CHAR if layout.shortest == layout.longest == 1 else TEXT
    item = shape_of(layout.item)
    return Row(tuple, item) if layout.cls is tuple else Record(FrozenSet, (Row(list, item), _NO_INDEX.shape))


def _get(b: Context, words: Register, offset: Word, bits: int) -> Word:
    """A field of up to 64 bits."""
    if not bits:
        return 0
    index, shift = _split(b, offset)
    code = b.binary("lshr", b.load(words, index), shift)
    if not isinstance(shift, int) or shift + bits > 64:
        # The word that holds the field's last bit. If that is the first word again, the mask drops it.
        last = b.load(words, _split(b, b.binary("add", offset, bits - 1))[0])
        code = b.binary("or", code, b.binary("shl", b.binary("shl", last, 1), b.binary("sub", 63, shift)))
    return b.binary("and", code, as_signed((1 << bits) - 1))


def _read(b: Context, layout: Layout, words: Register, offset: Word) -> Value:
    shape = shape_of(layout)
    if isinstance(layout, Integer):
        return _read_integer(b, layout, words, offset)
    if isinstance(layout, Symbol):
        code = _get(b, words, offset, layout.bits)
        if layout.cls is not str:
            return Value(shape, (code,) * shape.width)
        return sequences.item_within(b, known("".join(layout.values) or " "), code)
    if isinstance(layout, Union):
        if not layout.variants:
            return number(0)
        tags = b.switch(_get(b, words, offset, layout.tag_bits), len(layout.variants))
        at = b.binary("add", offset, layout.tag_bits)
        cases = list(zip(tags, map(known, layout.variants), strict=True))
        return b.merge(
            b.each(cases, lambda case: Value(shape, b.conform(_read(b, case.constant, words, at), shape)))
        )
    if isinstance(layout, Series):
        return _read_series(b, layout, words, offset)
    items = []
    for item in layout.items:
        value = _read(b, item, words, offset)
        items.append(Value(shape_of(item), b.conform(value, shape_of(item))))
        offset = b.binary("add", offset, item.bits)
    b.rely_on(layout.cls)
    return sequences.as_row(b, record(tuple, items)) if isinstance(shape, Row) else record(layout.cls, items)


def _read_integer(b: Context, layout: Integer, words: Register, offset: Word) -> Value:
    shape = shape_of(layout)
    parts = [
        _get(b, words, b.binary("add", offset, start), min(64, layout.bits - start))
        for start in range(0, layout.bits, 64)
    ]
    if layout.low:
        parts[-1] = b.binary("sub", parts[-1], as_signed(1 << (layout.bits - 1) % 64))
    sign = b.binary("ashr", parts[-1], 63) if layout.low and len(parts) < shape.width else 0
    return Value(shape, (*parts, *[sign] * (shape.width - len(parts))))


def _read_series(b: Context, layout: Series, words: Register, offset: Word) -> Value:
    element, bits = shape_of(layout.item), layout.item.bits
    if shape_of(layout) == CHAR:
        return _read(b, layout.item, words, offset)
    masks = [
        _get(b, words, b.binary("add", offset, at), min(64, layout.bits))
        for at in range(0, layout.bits * layout.is_bitmask, 64)
    ]
    sizes = [b.intrinsic("i64", "ctpop.i64", ("i64", mask)) for mask in masks]
    count: Word = 0 if masks else b.binary("add", _get(b, words, offset, layout.length_bits), layout.shortest)
    for size in sizes:
        count = b.binary("add", count, size)
    address, code = b.allocate(b.binary("mul", count, element.width)), b.variable(1)

    def store(index: Word, source: Register, at: Word) -> None:
        b.write(
            b.at(b.pointer(address), b.binary("mul", index, element.width)),
            _read(b, layout.item, source, at),
            element,
        )

    def group(first: Word, at: Word, size: Word, most_bits: int) -> None:
        at = b.binary("add", b.binary("add", offset, layout.length_bits), at)
        if bits > 32:
            b.repeat(size, lambda _: store(first, words, at))
            return
        # The last group may be short, and a whole one would then be read from past the end.
        total = (
            _get(b, words, at, size * bits if isinstance(size, int) else most_bits)
            if isinstance(size, int) or first == 0
            else None
        )

        def one(index: Word) -> None:
            shift = b.binary("mul", index, bits)
            b.store(
                code,
                0,
                _get(b, words, b.binary("add", at, shift), bits)
                if total is None
                else b.binary("lshr", total, shift),
            )
            store(b.binary("add", first, index), code, 0)

        b.repeat(size, one)

    done: Word = 0
    for place, (mask, size) in enumerate(zip(masks, sizes, strict=True)):
        rest = b.variable(1)
        b.store(rest, 0, mask)

        def member(index: Word, place: int = place, rest: Register = rest, done: Word = done) -> None:
            left = b.load(rest)
            b.store(
                code, 0, b.binary("add", b.intrinsic("i64", "cttz.i64", ("i64", left), ("i1", 1)), 64 * place)
            )
            b.store(rest, 0, b.binary("and", left, b.binary("sub", left, 1)))
            store(b.binary("add", done, index), code, 0)

        b.repeat(size, member)
        done = b.binary("add", done, size)
    if not masks and layout.longest:
        _in_groups(b, layout, count, group)
    if layout.cls is not frozenset:
        return Value(Row(layout.cls, element), (address, count))
    members = Value(Row(list, element), (address, count))
    is_small = (layout.bits if masks else layout.longest) <= 2 * FEW + 16
    return record(
        FrozenSet, (members, _NO_INDEX if is_small else b.run(sequences.view, b.run(index_for, members)))
    )
