"""Writes the text of one LLVM function: blocks, branches, faults and the merging of values."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NoReturn

import attrs

from gamesolve._compiler.shapes import (
    Choice,
    Known,
    Number,
    Record,
    Shape,
    UnsupportedError,
    Value,
    encode,
    family,
    items_of,
    join,
)

OUTGROWS = "a number outgrows 64 bits; keep every intermediate result between -2**63 and 2**63 - 1"

_PREAMBLE = """
declare {i64, i1} @llvm.sadd.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.ssub.with.overflow.i64(i64, i64)
declare {i64, i1} @llvm.smul.with.overflow.i64(i64, i64)
declare i64 @llvm.abs.i64(i64, i1)
declare i64 @llvm.ctpop.i64(i64)
declare i64 @llvm.ctlz.i64(i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
!0 = !{!"branch_weights", i32 1, i32 100000}
"""


class DeadEndError(Exception):
    """The path being translated always ends in a fault, so there is nothing more to write for it."""


@attrs.define
class Block:
    label: str
    phis: list[tuple[str, list[str]]] = attrs.Factory(list)
    lines: list[str] = attrs.Factory(list)


Edge = tuple[Block, Value]
"""A block that has no terminator yet, and the value that it passes on."""


@attrs.define
class Findings:
    """What one pass of translation leaves for the next."""

    shapes: dict[Hashable, Shape] = attrs.Factory(dict)
    constants: dict[Hashable, Any] = attrs.Factory(dict)
    pool: list[int] = attrs.Factory(list)


class Builder:
    """One pass. Shapes start narrow; a pass that had to widen one that it relied on is `stale`."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self.stale = False
        self.site: tuple[Hashable, ...] = ()
        """The chain of inlined calls that leads to the instruction being translated."""
        self.place = ""
        """The file and line of the user's code that was translated last."""
        self.trusted = False
        """Whether the code being translated is the search's own, whose arithmetic needs no checks."""
        self.faults: dict[str, int] = {}
        self.size = 0
        self._relied_on: set[Hashable] = set()
        self._blocks: list[Block] = []
        self._variables: list[str] = []
        self.block = self.new_block()
        self.arena_top, self.arena_end = self.variable(1), self.variable(1)

    # Shapes that are found by repeating the translation

    def shape_at(self, key: Hashable) -> Shape | None:
        self._relied_on.add(key)
        return self.findings.shapes.get(key)

    def widen(self, key: Hashable, shape: Shape) -> Shape:
        before = self.findings.shapes.get(key)
        after = self.findings.shapes[key] = join(before, shape)
        self.stale |= after != before and key in self._relied_on
        self._relied_on.add(key)
        return after

    # Instructions

    def do(self, text: str) -> None:
        self.block.lines.append(text)

    def name(self) -> str:
        self.size += 1
        return f"%v{self.size}"

    def op(self, text: str) -> str:
        name = self.name()
        self.block.lines.append(f"{name} = {text}")
        return name

    def binary(self, opcode: str, left: str | int, right: str | int) -> str:
        return self.op(f"{opcode} i64 {left}, {right}")

    def compare(self, predicate: str, left: str | int, right: str | int) -> str:
        return self.op(f"icmp {predicate} i64 {left}, {right}")

    def select(self, flag: str, if_set: str | int, otherwise: str | int) -> str:
        return (
            str(if_set)
            if if_set == otherwise
            else self.op(f"select i1 {flag}, i64 {if_set}, i64 {otherwise}")
        )

    def variable(self, words: int) -> str:
        name = self.name()
        self._variables.append(f"{name} = alloca i64, i64 {words}")
        return name

    def pointer(self, address: str) -> str:
        return self.op(f"inttoptr i64 {address} to ptr")

    def at(self, pointer: str, index: str | int) -> str:
        return pointer if index == 0 else self.op(f"getelementptr i64, ptr {pointer}, i64 {index}")

    def load(self, pointer: str, index: str | int = 0) -> str:
        return self.op(f"load i64, ptr {self.at(pointer, index)}")

    def store(self, pointer: str, index: str | int, word: str | int) -> None:
        self.do(f"store i64 {word}, ptr {self.at(pointer, index)}")

    def read(self, pointer: str, shape: Shape) -> Value:
        return Value(shape, tuple(self.load(pointer, index) for index in range(shape.width)))

    def write(self, pointer: str, value: Value, shape: Shape) -> None:
        for index, word in enumerate(self.conform(value, shape)):
            self.store(pointer, index, word)

    # Control flow

    def new_block(self) -> Block:
        self._blocks.append(Block(f"b{len(self._blocks)}"))
        return self._blocks[-1]

    def branch(self, flag: str, *, rarely: bool = False) -> tuple[Block, Block]:
        """End the block, and give the blocks for a set flag and a clear one."""
        yes, no = self.new_block(), self.new_block()
        self.do(f"br i1 {flag}, label %{yes.label}, label %{no.label}{', !prof !0' * rarely}")
        return yes, no

    def _fault(self, message: str) -> str:
        return f"fault{self.faults.setdefault(f'{self.place}: {message}', len(self.faults))}"

    def fail_if(self, flag: str, message: str) -> None:
        rest = self.new_block()
        self.do(f"br i1 {flag}, label %{self._fault(message)}, label %{rest.label}, !prof !0")
        self.block = rest

    def fail(self, message: str) -> NoReturn:
        self.do(f"br label %{self._fault(message)}")
        raise DeadEndError

    def merge(self, edges: Sequence[Edge]) -> Value:
        """Go on in one block from the ends of several."""
        if not edges:
            raise DeadEndError
        if len(edges) == 1:
            self.block = edges[0][0]
            return edges[0][1]
        shape = edges[0][1].shape
        for _, value in edges[1:]:
            shape = join(shape, value.shape)
        target = self.new_block()
        rows = [self._jump(edge, target, shape) for edge in edges]
        words = []
        for column in zip(*rows, strict=True):
            if len(set(column)) == 1:
                words.append(column[0])
                continue
            words.append(self.name())
            target.phis.append(
                (words[-1], [f"[{w}, %{e[0].label}]" for w, e in zip(column, edges, strict=True)])
            )
        self.block = target
        return Value(shape, tuple(words))

    def open_loop(self, shape: Shape) -> Edge:
        """A block that `enter_loop` can add edges to at any time."""
        header = self.new_block()
        header.phis = [(self.name(), []) for _ in range(shape.width)]
        return header, Value(shape, tuple(name for name, _ in header.phis))

    def enter_loop(self, edge: Edge, loop: Edge) -> None:
        header, value = loop
        for (_, sources), word in zip(header.phis, self._jump(edge, header, value.shape), strict=True):
            sources.append(f"[{word}, %{edge[0].label}]")

    def _jump(self, edge: Edge, target: Block, shape: Shape) -> tuple[str, ...]:
        self.block = edge[0]
        words = self.conform(edge[1], shape)
        self.do(f"br label %{target.label}")
        return words

    # Choices

    def cases(self, value: Value) -> list[Edge]:
        """A block for each variant that the value may be."""
        if not isinstance(value.shape, Choice):
            return [(self.block, value)]
        edges = [(self.new_block(), variant) for variant in _variants(value)]
        labels = " ".join(f"i64 {tag}, label %{block.label}" for tag, (block, _) in enumerate(edges) if tag)
        self.do(f"switch i64 {value.words[0]}, label %{edges[0][0].label} [{labels}]")
        return edges

    def split(self, operation: Callable[..., Value], *values: Value) -> Value:
        """Apply an operation that knows nothing of choices to every variant of its operands."""
        for index, value in enumerate(values):
            if isinstance(value.shape, Choice):
                before, after = values[:index], values[index + 1 :]
                return self.merge(
                    self.each(self.cases(value), lambda case: self.split(operation, *before, case, *after))  # noqa: B023
                )
        return operation(*values)

    def each(self, cases: Sequence[Edge], operation: Callable[[Value], Value]) -> list[Edge]:
        """An unsupported variant, such as the `None` that a test has ruled out, faults only if it is met."""
        edges, refusals = [], []
        site, place, trusted = self.site, self.place, self.trusted
        for block, case in cases:
            self.block, self.site, self.place, self.trusted = block, site, place, trusted
            first = len(block.lines)
            try:
                result = operation(case)
                edges.append((self.block, result))
            except DeadEndError:
                continue
            except UnsupportedError as refusal:
                refusals.append(refusal)
                if len(refusals) == len(cases):
                    raise
                block.lines[first:] = [f"br label %{self._fault(f'cannot compile {refusal}')}"]
        self.site, self.trusted = site, trusted
        return edges

    def conform(self, value: Value, shape: Shape) -> tuple[str, ...]:
        """The value's words, laid out for a shape that holds its own."""
        if value.shape == shape:
            return value.words
        if isinstance(value.shape, Choice):
            rows = [self.conform(variant, shape) for variant in _variants(value)]
            words = rows[0]
            for tag, row in enumerate(rows[1:], 1):
                flag = self.compare("eq", value.words[0], tag)
                words = tuple(self.select(flag, new, old) for new, old in zip(row, words, strict=True))
            return words
        if isinstance(value.shape, Known):
            return tuple(map(str, encode(value.shape.value, shape)))
        if isinstance(shape, Choice):
            tag = [family(variant) for variant in shape.variants].index(family(value.shape))
            words = (str(tag), *self.conform(value, shape.variants[tag]))
            return words + ("0",) * (shape.width - len(words))
        assert isinstance(shape, Record) and not isinstance(value.shape, Number)
        return _flat(self.conform(item, to) for item, to in zip(items_of(value), shape.items, strict=True))

    def text(self, name: str) -> str:
        """The module, whose one function maps an address to a status. Fault n is the status -1 - n."""
        pool = self.findings.pool
        lines = [
            _PREAMBLE,
            f"@pool = private constant [{len(pool)} x i64] [{', '.join(f'i64 {word}' for word in pool)}]",
            f"define i64 @{name}(i64 %argument) nounwind {{",
            *self._variables,
            "br label %b0",
        ]
        for block in self._reachable():
            lines.append(f"{block.label}:")
            lines += block.lines
        lines += [f"fault{index}:\nret i64 {-1 - index}" for index in self.faults.values()]
        return "\n".join([*lines, "}"])

    def _reachable(self) -> list[Block]:
        """The blocks that the entry leads to, with their phis. A refused variant leaves others behind."""
        by_label = {block.label: block for block in self._blocks}
        reached, waiting = {"b0"}, ["b0"]
        while waiting:
            for text in by_label[waiting.pop()].lines[-1].split("label %")[1:]:
                label = text.split()[0].strip(",]")
                if label in by_label and label not in reached:
                    reached.add(label)
                    waiting.append(label)
        blocks = [block for block in self._blocks if block.label in reached]
        for block in blocks:
            block.lines[:0] = [
                f"{name} = phi i64 " + ", ".join(s for s in sources if s[s.rindex("%") + 1 : -1] in reached)
                for name, sources in block.phis
            ]
        return blocks


def _variants(value: Value) -> list[Value]:
    assert isinstance(value.shape, Choice)
    return [Value(variant, value.words[1 : 1 + variant.width]) for variant in value.shape.variants]


def _flat(rows: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(word for row in rows for word in row)
