"""Writes LLVM instructions on values: loads and stores, merges of paths, and tagged unions."""

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from gamesolve._compiler.backend.builder import DeadEndError, WordBuilder
from gamesolve._compiler.backend.ir import Block, Register, Word
from gamesolve._compiler.backend.pool import Image, Lift, Offset, address_in, shape_of_items
from gamesolve._compiler.types.shapes import (
    TEXT,
    Array,
    Known,
    Number,
    Record,
    Shape,
    TaggedUnion,
    UnsupportedError,
    Value,
    family,
    items_of,
    join,
)

Edge = tuple[Block, Value]
"""A block that has no terminator yet, and the value that it passes on."""
Path = tuple[Block, list[Value]]
"""A block that has no terminator yet, and the several values that it passes on."""

DATA = Register("%data")
_MOST_WORDS_IN_TEXT = 4096


class ValueBuilder(WordBuilder):
    def __init__(self, lift: Lift) -> None:
        super().__init__()
        self.lift = lift
        self.constants: list[str] = []
        self.data: list[Any] = []
        """What the words at `%data` point to: an `Image` of a large constant, or the source of a setting."""
        self._encoded: dict[Hashable, tuple[Shape, list[Word] | int]] = {}

    # Constants

    def encode(self, constant: Known, shape: Shape | None = None) -> Value:
        """Give a constant as a value of this shape. With no shape, a sequence becomes an `Array`."""
        if (constant, shape) not in self._encoded:
            actual, image = (
                shape or Array(constant.cls, shape_of_items(constant.value, self.lift)),
                Image(self.lift),
            )
            words = image.encode(constant.value, actual)
            if len(image.words) > _MOST_WORDS_IN_TEXT:
                image.words += words
                self._encoded[constant, shape] = actual, len(self.data)
                self.data.append((image, len(words)))
            else:
                name = f"constant{len(self.constants)}"
                self.constants += [image.in_text(name)] if image.words else []
                self._encoded[constant, shape] = (
                    actual,
                    [address_in(name, word) if type(word) is Offset else word for word in words],
                )
        actual, where = self._encoded[constant, shape]
        return self.read_data(where, actual) if isinstance(where, int) else Value(actual, tuple(where))

    def read_data(self, index: int, shape: Shape) -> Value:
        return self.read(self.pointer(self.load(DATA, index)), shape)

    # Memory

    def read(self, pointer: Register, shape: Shape) -> Value:
        return Value(shape, tuple([self.load(pointer, index) for index in range(shape.width)]))

    def write(self, pointer: Register, value: Value, shape: Shape) -> None:
        for index, word in enumerate(self.conform(value, shape)):
            self.store(pointer, index, word)

    # Merges

    def merge(self, edges: Sequence[Edge]) -> Value:
        """Join several blocks in a new one, and give the value that they pass on."""
        return self.merge_paths([(block, [value]) for block, value in edges])[0]

    def merge_paths(self, paths: Sequence[Path]) -> list[Value]:
        if not paths:
            raise DeadEndError
        self.block, values = paths[0]
        if len(paths) == 1:
            return values
        shapes: dict[int, Shape] = {}
        for _, others in paths[1:]:
            for place, other in enumerate(others):
                if other is not values[place]:
                    shapes[place] = join(shapes.get(place, values[place].shape), other.shape)
        target, merged = self.new_block(), values.copy()
        sources = [self.leave(path, target, shapes) for path in paths]
        words = []
        for column in zip(*sources, strict=True):
            words.append(column[0][0] if len({word for word, _ in column}) == 1 else self.name())
            if words[-1] != column[0][0]:
                target.phis.append((Register(words[-1]), list(column)))
        for place, shape in shapes.items():
            merged[place], words = Value(shape, tuple(words[: shape.width])), words[shape.width :]
        self.block = target
        return merged

    def leave(self, path: Path, target: Block, shapes: dict[int, Shape]) -> list[tuple[Word, Block]]:
        """Jump to `target`, and give the sources of its phis: the path's values at these places."""
        self.block, values = path
        words = [word for place, shape in shapes.items() for word in self.conform(values[place], shape)]
        self.jump(target)
        return [(word, self.block) for word in words]

    def conform(self, value: Value, shape: Shape) -> tuple[Word, ...]:
        """Lay out the value's words for a wider shape, which holds all values of its own."""
        if value.shape is shape or value.shape == shape:
            return value.words
        if isinstance(value.shape, TaggedUnion):
            layouts = [self.conform(variant, shape) for variant in variants(value)]
            words = layouts[0]
            for tag, others in enumerate(layouts[1:], 1):
                flag = self.compare("eq", value.words[0], tag)
                words = tuple([self.select(flag, new, old) for new, old in zip(others, words, strict=True)])
            return words
        if isinstance(shape, TaggedUnion):
            tag = list(map(family, shape.variants)).index(family(value.shape))
            words = (tag, *self.conform(value, shape.variants[tag]))
            return words + (0,) * (shape.width - len(words))
        if isinstance(shape, Record):
            pairs = zip(items_of(value), shape.items, strict=True)
            return tuple([word for item, to in pairs for word in self.conform(item, to)])
        if isinstance(value.shape, Known):
            return self.encode(value.shape, shape).words
        if isinstance(value.shape, Number):
            more = shape.width - len(value.words)
            sign = self.binary("ashr", value.words[-1], 63) if more and value.shape.signed else 0
            return value.words + (sign,) * more
        assert shape == TEXT
        address = self.allocate(1)
        self.store(self.pointer(address), 0, value.words[0])
        return address, 1

    # Tagged unions

    def cases(self, value: Value) -> list[Edge]:
        """Branch on a tagged union, and give a block for each variant that the value may be."""
        if not isinstance(value.shape, TaggedUnion):
            return [(self.block, value)]
        return list(zip(self.switch(value.words[0], len(value.shape.variants)), variants(value), strict=True))

    def split(self, operation: Callable[..., Value], *values: Value) -> Value:
        """Apply an operation that knows nothing of tagged unions to every variant of its operands."""
        for index, value in enumerate(values):
            if isinstance(value.shape, TaggedUnion):
                before, after = values[:index], values[index + 1 :]
                return self.merge(
                    self.each(self.cases(value), lambda case: self.split(operation, *before, case, *after))  # noqa: B023
                )
        return operation(*values)

    def each(self, cases: Sequence[Edge], operation: Callable[[Value], Value]) -> list[Edge]:
        """Apply an operation to each variant.

        An unsupported one, such as a `None` that a test has ruled out, faults only if it is met.
        """
        edges, refusals = [], 0
        for block, case in cases:
            self.block = block
            try:
                result = operation(case)
                edges.append((self.block, result))
            except DeadEndError:
                continue
            except UnsupportedError as refusal:
                refusals += 1
                if refusals == len(cases):
                    raise
                self.block = block
                block.lines.clear()
                with contextlib.suppress(DeadEndError):
                    self.fail(f"cannot compile {refusal}")
        return edges


def variants(value: Value) -> list[Value]:
    assert isinstance(value.shape, TaggedUnion)
    return [Value(variant, value.words[1 : 1 + variant.width]) for variant in value.shape.variants]
