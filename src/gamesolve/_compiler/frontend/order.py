"""Finds whether a loop's variables and exits give the same result whatever the order of its items.

Compiled code goes through a set in another order than Python. The iterations of a loop over one may pass on
nothing in variables but sums, extremes and constant flags, and may leave early only in one way, taking
nothing from their items. What they do to collections is checked by `interpreter.races`.
"""

import functools
from typing import Any, NamedTuple

from gamesolve._compiler.frontend.bytecode import NULL
from gamesolve._compiler.frontend.flow import LOADS, STORES, Flow, Traversal
from gamesolve._compiler.frontend.side_effects import group_of
from gamesolve._compiler.frontend.stacks import POPS, effect


class Dependence(NamedTuple):
    totals: dict[str, set[str]] | None
    """The variables that pass between iterations, with their operators, or `None` if the order may matter."""
    exits: dict[tuple[int, int], bool]
    """Each early way out, from an instruction to its successor, and whether any order would take it."""


@functools.lru_cache(maxsize=1024)
def dependence_of(flow: Flow, loop: Traversal) -> Dependence:
    instructions = flow.instructions
    assigned = {instructions[index].argument for index in loop.body if instructions[index].op in STORES}
    carried = assigned.intersection(flow.live[loop.step])
    totals: Any = {name: _operators(flow, loop, name) for name in carried}

    exits = [
        (index, target)
        for index in loop.body
        for target in flow.successors[index]
        if target not in loop.body and target not in flow.always_raising
        if index not in loop.ends or (index == loop.step and target == index + 1)
    ]
    yields = any(instructions[index].op == "yield" for index in loop.body)
    is_one_way = len({_continuation(flow, target) for _, target in exits}) == 1 and not yields
    is_one_way &= loop.body.isdisjoint(flow.handlers)  # Such a loop may be left with its item on the stack.
    return Dependence(
        None if None in totals.values() else totals,
        {
            (index, target): is_one_way and index != loop.step and assigned.isdisjoint(flow.live[target])
            for index, target in exits
        },
    )


@functools.lru_cache(maxsize=1024)
def shared_updates(flow: Flow, name: str) -> dict[int, set[str]]:
    """The loads and stores that add to a shared variable or take an extreme, with their operators.

    A store of a constant is listed with no operator.
    """
    found: dict[int, set[str]] = {}
    for index in flow.depths:
        if flow.instructions[index][:2] == ("load_cell", name):
            update = _update(flow, index)
            if update and group_of(update[1]) and flow.instructions[update[0]][:2] == ("store_cell", name):
                found[index] = found[update[0]] = set(update[1])
        elif flow.instructions[index - 1].op == "const" and index not in flow.targets:
            found[index] = set()
    return found


def runs_to_fixed_point(flow: Flow, loop: Traversal) -> bool:
    """Whether a `while` loop around this one tests a flag that this one sets, as in `while changed`."""
    flags = {name for name, symbols in (dependence_of(flow, loop).totals or {}).items() if not symbols}
    return any(
        flow.instructions[index].op == "load" and flow.instructions[index].argument in flags
        for index in flow.in_while - loop.body
    )


def _continuation(flow: Flow, index: int) -> str:
    """Describe the code from this instruction on, as text that is the same for two copies of one `return`."""
    steps: list[object] = []
    while len(flow.successors[index]) == 1 and len(steps) < 20:
        if flow.instructions[index].op != "jump":
            steps.append(flow.instructions[index][:2])
        index = flow.successors[index][0]
    return repr((steps, flow.instructions[index].op == "return" or index))


def _operators(flow: Flow, loop: Traversal, name: str) -> set[str] | None:
    """How the loop updates a variable, if it does so in one commutative way and makes no other use of it."""
    instructions = flow.instructions
    uses = [index for index in loop.body if instructions[index].op in LOADS | STORES]
    loads, stores = (
        {index for index in uses if instructions[index].op in kind and instructions[index].argument == name}
        for kind in (LOADS, STORES)
    )
    if not loads:
        sources = {repr(instructions[index - 1][:2]) for index in stores}
        is_flag = len(sources) == 1 and instructions[min(stores) - 1].op == "const"
        return set() if is_flag and not stores & flow.targets else None
    updates = [_update(flow, index) for index in loads]
    symbols = {symbol for update in updates for symbol in (update[1] if update else ["?"])}
    is_update = {update[0] for update in updates if update} == stores and len(loads) == len(stores)
    return symbols if is_update and group_of(symbols) else None


def _update(flow: Flow, load: int) -> tuple[int, list[str]] | None:
    """The store and the operators of an update that starts at this load, and that no other path joins."""
    update = _running_extreme(flow, load) or _operations(flow, load, flow.depths)
    inside = range(load, update[0] + 1 if update else 0)
    entries = (target for index in flow.depths if index not in inside for target in flow.successors[index])
    return None if any(target in inside[1:] for target in entries) else update


def _operations(flow: Flow, load: int, depths: dict[int, int]) -> tuple[int, list[str]] | None:
    """Follow a loaded value through operators that it is the left operand of, to the store of the result."""
    instructions, height, symbols = flow.instructions, depths[load] + 1, list[str]()
    if instructions[load + 1].op == "binary" and instructions[load + 1].argument != "-":
        return load + 2, [f"{instructions[load + 1].argument}"]
    for index in range(load + 1, len(instructions)):
        op, argument, _ = instruction = instructions[index]
        above = depths.get(index, height + 9) - height
        if op in ("store", "store_cell") and not above:
            return (index, symbols) if symbols else None
        if op == "binary" and above == 1:
            symbols.append(argument)
        elif op == "call" and argument == (2, ()) and above <= 1 and not symbols:
            callee = next(at for at in range(load, -1, -1) if depths.get(at) == depths[index] - 3)
            is_named = instructions[callee].op == "global" and instructions[callee - 1].argument is NULL
            return (index + 1, [instructions[callee].argument]) if is_named else None
        elif op in ("copy", "swap"):
            if argument > above:
                return None
        elif op != "jump" and above + effect(instruction) <= 0 and not (op in POPS and above):
            return None
    return None


def _running_extreme(flow: Flow, load: int) -> tuple[int, list[str]] | None:
    """Recognise `if item > best: best = item`, with nothing else under the `if`."""
    instructions = flow.instructions
    item, (op, symbol, _) = instructions[load - 1], instructions[load + 1]
    if item.op != "load" or op != "binary" or symbol[0] not in "<>" or symbol in ("<<", ">>"):
        return None
    test = load + 2 + (instructions[load + 2].op == "unary" and instructions[load + 2].argument == "bool")
    if instructions[test].op not in ("jump_if", "jump_unless") or load in flow.targets:
        return None
    then, otherwise = flow.successors[test][:: 1 if instructions[test].op == "jump_unless" else -1]
    if instructions[then][:2] != item[:2] or _continuation(flow, then + 2) != _continuation(flow, otherwise):
        return None
    return then + 1, ["max" if symbol[0] == ">" else "min"]
