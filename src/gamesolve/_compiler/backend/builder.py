"""Writes LLVM instructions on words: arithmetic, memory, branches, loops and faults."""

import contextlib
import operator
from collections.abc import Callable, Hashable
from typing import NamedTuple, NoReturn

from gamesolve._compiler.backend.ir import ENTRY, Block, Function, Register, Word
from gamesolve._compiler.backend.pool import as_signed
from gamesolve._compiler.types.shapes import TooLargeError

RARELY = ', !prof !{!"branch_weights", i32 1, i32 100000}'
_MOST_NAMES = 250_000  # Some seconds of work, and ten times what a large game takes.
_FOLDS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
}
_NEUTRAL = {"add": 0, "sub": 0, "or": 0, "xor": 0, "shl": 0, "lshr": 0, "ashr": 0, "mul": 1, "and": -1}
_TESTS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "slt": operator.lt,
    "sle": operator.le,
    "sgt": operator.gt,
    "sge": operator.ge,
}


class DeadEndError(Exception):
    """The path being translated has ended, in a jump or a fault, so there is nothing more to write for it."""


class Fault(NamedTuple):
    """A reason for the machine code to stop. `cause` is set if another translation might get further."""

    place: str
    message: str
    cause: Hashable = None


class WordBuilder:
    """Builds the entry function, which takes a word and the address of its data.

    Fault n makes it return -1 - n.
    """

    def __init__(self) -> None:
        self.faults: dict[Fault, int] = {}
        self.declarations: dict[str, str] = {}
        self.functions: dict[Hashable, Function] = {}
        self.regions: dict[Hashable, int] = {}
        self.names_made = 0
        self.begin_function(ENTRY, f"i64 @{ENTRY}(i64 %argument, ptr noalias readonly %data) nounwind")

    def begin_function(self, key: Hashable, signature: str) -> None:
        self.block = self.new_block()
        self.function = self.functions[key] = Function(signature, self.block)
        self.arena = self.variable(4)
        """The addresses at which the free part of the arena starts and ends, where a mutable state starts,
        and how far the arena must be kept with that state.
        """
        self.store(self.arena, 2, 0)
        self.store(self.arena, 3, 0)

    @property
    def place(self) -> str:
        """The file and line that a fault is blamed on."""
        return ""

    # Instructions

    def do(self, text: str) -> None:
        self.block.lines.append(text)

    def name(self) -> Register:
        self.names_made += 1
        if self.names_made > _MOST_NAMES:
            raise TooLargeError
        return Register(f"%v{self.names_made}")

    def op(self, text: str) -> Register:
        name = self.name()
        self.block.lines.append(f"{name} = {text}")
        return name

    def intrinsic(self, result: str, name: str, *arguments: tuple[str, Word]) -> Register:
        """Call one of LLVM's own functions. Each argument is a type and an operand."""
        self.declarations[name] = f"declare {result} @llvm.{name}({', '.join(kind for kind, _ in arguments)})"
        call = f"call {result} @llvm.{name}({', '.join(f'{kind} {word}' for kind, word in arguments)})"
        if result != "void":
            return self.op(call)
        self.do(call)
        return Register()

    def binary(self, opcode: str, left: Word, right: Word) -> Word:
        """Emit an operation on two words, which wraps around on overflow."""
        if isinstance(right, int):
            if right == _NEUTRAL.get(opcode):
                return left
            if isinstance(left, int) and opcode in _FOLDS:
                return as_signed(_FOLDS[opcode](left, right))
        elif left == 0 and opcode in ("add", "or"):
            return right
        return self.op(f"{opcode} i64 {left}, {right}")

    def compare(self, predicate: str, left: Word, right: Word) -> Word:
        if isinstance(left, int) and isinstance(right, int):
            if predicate[0] == "u":
                predicate, left, right = f"s{predicate[1:]}", left % 2**64, right % 2**64
            return int(_TESTS[predicate](left, right))
        return self.op(f"icmp {predicate} i64 {left}, {right}")

    def both(self, flag: Word, other: Word) -> Word:
        if isinstance(flag, int) or isinstance(other, int):
            return 0 if 0 in (flag, other) else other if flag == 1 else flag
        return self.op(f"and i1 {flag}, {other}")

    def either(self, flag: Word, other: Word) -> Word:
        return other if flag == 0 else flag if other == 0 else self.op(f"or i1 {flag}, {other}")

    def widened(self, flag: Word) -> Word:
        return flag if isinstance(flag, int) else self.op(f"zext i1 {flag} to i64")

    def select(self, flag: Word, if_set: Word, otherwise: Word) -> Word:
        if isinstance(flag, int) or if_set == otherwise:
            return if_set if flag else otherwise
        return self.op(f"select i1 {flag}, i64 {if_set}, i64 {otherwise}")

    def extreme(self, which: str, left: Word, right: Word) -> Word:
        """Emit the "min" or the "max" of two signed words."""
        if isinstance(left, int) and isinstance(right, int):
            return min(left, right) if which == "min" else max(left, right)
        return self.intrinsic("i64", f"s{which}.i64", ("i64", left), ("i64", right))

    # Memory

    def variable(self, words: int) -> Register:
        name = self.name()
        self.function.variable_words += words
        self.function.variables.append(f"{name} = alloca [{max(words, 1)} x i64], align 8")
        return name

    def pointer(self, address: Word) -> Register:
        return self.op(f"inttoptr i64 {address} to ptr")

    def at(self, pointer: Register, index: Word) -> Register:
        return pointer if index == 0 else self.op(f"getelementptr i64, ptr {pointer}, i64 {index}")

    def _alias_tag(self, region: Hashable) -> str:
        """Tell LLVM that an access overlaps none in another region, until `reset_arena`."""
        return f", !tbaa !{self.regions.setdefault(region, len(self.regions))}"

    def alias_tags(self) -> list[str]:
        """Define the tags of the regions, for LLVM's type-based alias analysis."""
        kinds = [f'!{{!"{index}", !{{!"memory"}}}}' for index in self.regions.values()]
        return [f"!{index} = !{{{kind}, {kind}, i64 0}}" for index, kind in enumerate(kinds)]

    def load(self, pointer: Register, index: Word = 0, region: Hashable = None) -> Register:
        return self.op(f"load i64, ptr {self.at(pointer, index)}{self._alias_tag(region)}")

    def store(self, pointer: Register, index: Word, word: Word, region: Hashable = None) -> None:
        self.do(f"store i64 {word}, ptr {self.at(pointer, index)}{self._alias_tag(region)}")

    def copy(self, target: Register, source: Register, words: Word) -> None:
        size = self.binary("mul", words, 8)
        self.intrinsic("void", "memcpy.p0.p0.i64", ("ptr", target), ("ptr", source), ("i64", size), ("i1", 0))
        self.block.lines[-1] += self._alias_tag(None)

    def reset_arena(self, start: Word, end: Word) -> None:
        """Allocate from this memory. Its words may now change region, so no access may move past here."""
        self.do('fence syncscope("singlethread") seq_cst')
        self.store(self.arena, 0, start)
        self.store(self.arena, 1, end)

    def allocate(self, words: Word) -> Word:
        """The address of fresh words in the arena, whose owner empties it between calls of the rules."""
        address = self.load(self.arena)
        top = self.binary("add", address, self.binary("mul", words, 8))
        self.fail_if(
            self.compare("ugt", top, self.load(self.arena, 1)), "the values built in one call are too large"
        )
        self.store(self.arena, 0, top)
        return address

    # Control flow

    def new_block(self) -> Block:
        self.names_made += 1
        return Block(f"b{self.names_made}")

    def jump(self, target: Block) -> None:
        self.block.end(f"br label %{target.label}", target)

    def branch(self, flag: Word, *, rarely: bool = False) -> tuple[Block, Block]:
        """End the block, and give the blocks for a set flag and a clear one."""
        yes, no = self.new_block(), self.new_block()
        self.block.end(f"br i1 {flag}, label %{yes.label}, label %{no.label}{RARELY * rarely}", yes, no)
        return yes, no

    def switch(self, word: Word, count: int) -> list[Block]:
        """End the block, and give a block for each value of a word that is below `count`."""
        blocks = [self.new_block() for _ in range(count)]
        labels = " ".join(f"i64 {tag}, label %{block.label}" for tag, block in enumerate(blocks) if tag)
        self.block.end(f"switch i64 {word}, label %{blocks[0].label} [{labels}]", *blocks)
        return blocks

    def when(self, flag: Word, body: Callable[[], object], *, rarely: bool = False) -> None:
        self.block, after = self.branch(flag, rarely=rarely)
        with contextlib.suppress(DeadEndError):
            body()
            self.jump(after)
        self.block = after

    def repeat(self, count: Word, body: Callable[[Word], object]) -> None:
        """Emit the loop `for index in range(count): body(index)`."""
        if count in (0, 1):
            if count:
                body(0)
            return
        header, index = self.new_block(), self.name()
        sources: list[tuple[Word, Block]] = [(0, self.block)]
        header.phis.append((index, sources))
        self.jump(header)
        self.block = header
        self.block, after = self.branch(self.compare("slt", index, count))
        with contextlib.suppress(DeadEndError):
            body(index)
            sources.append((self.binary("add nsw nuw", index, 1), self.block))
            self.jump(header)
        self.block = after

    def _fault_block(self, message: str, cause: Hashable) -> Block:
        index = self.faults.setdefault(Fault(self.place, message, cause), len(self.faults))
        if index not in self.function.fault_blocks:
            self.function.fault_blocks[index] = Block(f"fault{index}", terminator=f"ret i64 {-1 - index}")
        return self.function.fault_blocks[index]

    def fail_if(self, flag: Word, message: str, cause: Hashable = None) -> None:
        if flag != 0:
            fault, rest = self._fault_block(message, cause), self.new_block()
            self.block.end(f"br i1 {flag}, label %{fault.label}, label %{rest.label}{RARELY}", fault, rest)
            self.block = rest

    def fail(self, message: str, cause: Hashable = None) -> NoReturn:
        self.jump(self._fault_block(message, cause))
        raise DeadEndError
