"""What instructions do to the stack."""

from collections.abc import Callable

from gamesolve._compiler.frontend.bytecode import JUMPS, Handler, Instruction

_PUSHES = frozenset(("const", "load", "take", "capture", "load_cell", "global", "copy"))
POPS = frozenset(("jump_if", "jump_unless", "pop", "store", "store_cell"))
_EFFECTS = {
    **dict.fromkeys(_PUSHES, 1),
    **dict.fromkeys((*POPS, "binary", "append", "extend", "add_member", "update", "format", "yield"), -1),
    **dict.fromkeys(("add_pair", "delete_item", "store_attribute", "match_class"), -2),
    "function_attribute": -1,
    "next": 1,
    "delegate": 1,
    "store_item": -3,
}


def effect(instruction: Instruction) -> int:
    """Tell by how much the instruction raises the stack, if it does not jump."""
    op, argument, _ = instruction
    if op in ("build_tuple", "build_list", "build_set", "build_slice", "build_string", "call_starred"):
        return int(1 - argument)
    effects: dict[str, Callable[[], int]] = {
        "call": lambda: -1 - argument[0],
        "build_dict": lambda: 1 - 2 * argument,
        "build_keyed_dict": lambda: -argument,
        "function": lambda: -(argument or 0).bit_count(),
        "unpack": lambda: argument - 1,
        "unpack_starred": lambda: (argument & 255) + (argument >> 8),
    }
    return int(effects[op]()) if op in effects else _EFFECTS.get(op, 0)


def successors_of(index: int, instruction: Instruction) -> list[int]:
    op, argument, _ = instruction
    if op in ("return", "raise", "reraise"):
        return []
    return [argument] if op == "jump" else [index + 1, argument] if op in JUMPS else [index + 1]


def stacks_of(instructions: list[Instruction], handlers: dict[int, Handler]) -> dict[int, list[int | None]]:
    """The stack before each instruction that can be reached. A slot that a `take` filled holds its index."""
    stacks: dict[int, list[int | None]] = {0: []}
    waiting = [0]
    while waiting:
        index = waiting.pop()
        op, argument, _ = instruction = instructions[index]
        if index in handlers and handlers[index].target not in stacks:
            stacks[handlers[index].target] = [*stacks[index][: handlers[index].depth], None]
            waiting.append(handlers[index].target)
        for successor in successors_of(index, instruction):
            if successor not in stacks and successor < len(instructions):
                is_done = op in ("next", "delegate") and successor != index + 1
                stack, change = stacks[index].copy(), -(op == "next") if is_done else effect(instruction)
                if op == "swap":
                    stack[-1], stack[-argument] = stack[-argument], stack[-1]
                stacks[successor] = (
                    stack[:change] if change < 0 else stack + [index if op == "take" else None] * change
                )
                waiting.append(successor)
    return stacks


def rename_comprehension_variables(
    instructions: list[Instruction], stacks: dict[int, list[int | None]]
) -> None:
    """Give each comprehension variables of its own.

    Since 3.12 it borrows and restores those of its function.
    """
    names = [instruction.argument for instruction in instructions]
    for index in sorted(stacks):
        op, name, line = instructions[index]
        if op == "take":
            instructions[index] = Instruction("const", None, line)
        elif op == "store" and stacks[index][-1] is not None:
            instructions[index] = Instruction("pop", None, line)
        elif op in ("load", "capture", "load_cell", "store", "store_cell", "delete", "make_cell"):
            owners = [slot for slot in stacks[index] if slot is not None and names[slot] == name]
            if owners:
                instructions[index] = Instruction(op, f"{name}@{max(owners)}", line)


def original_name(name: str) -> str:
    return name.partition("@")[0]
