"""LLVM's operands, blocks and functions, and their text."""

import attrs

ENTRY = "gamesolve_entry"


class Register(str):
    """An operand that is not a plain number: a name such as `%v7`, or the address of a constant."""

    __slots__ = ()


Word = Register | int
"""A 64-bit operand, or a flag of one bit."""


@attrs.define(eq=False)
class Block:
    label: str
    phis: list[tuple[Register, list[tuple[Word, "Block"]]]] = attrs.Factory(list)
    lines: list[str] = attrs.Factory(list)
    terminator: str = ""
    successors: tuple["Block", ...] = ()

    def end(self, terminator: str, *successors: "Block") -> None:
        self.terminator, self.successors = terminator, successors


@attrs.define(eq=False)
class Function:
    """An LLVM function that returns an i64, which is negative after a fault."""

    signature: str
    entry: Block
    variables: list[str] = attrs.Factory(list)
    variable_words: int = 0
    fault_blocks: dict[int, Block] = attrs.Factory(dict)

    def text(self) -> str:
        """Write the function as LLVM text.

        Unreachable blocks are left out, so abandoned code needs no undoing.
        """
        blocks, reached = [self.entry], {self.entry}
        for block in blocks:
            for successor in block.successors:
                if successor not in reached:
                    reached.add(successor)
                    blocks.append(successor)
        lines = [f"define {self.signature} {{", *self.variables, f"br label %{self.entry.label}"]
        for block in blocks:
            assert block.terminator
            lines.append(f"{block.label}:")
            for name, sources in block.phis:
                pairs = ", ".join(
                    [f"[{word}, %{source.label}]" for word, source in sources if source in reached]
                )
                lines.append(f"{name} = phi i64 {pairs}")
            lines += block.lines
            lines.append(block.terminator)
        return "\n".join([*lines, "}"])
