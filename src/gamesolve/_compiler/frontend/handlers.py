"""Moves the handlers of `try` statements to where they are written.

Since 3.12 they come after a function's other code, and jump back. The rest of the compiler takes a jump back
for a loop.
"""

import heapq

from gamesolve._compiler.frontend.bytecode import JUMPS, Handler, Instruction
from gamesolve._compiler.frontend.stacks import successors_of


def in_flow_order(
    instructions: list[Instruction], handlers: dict[int, Handler]
) -> tuple[list[Instruction], dict[int, Handler]]:
    """Sort the instructions so that only loops jump back, and otherwise keep their order."""
    if not handlers:
        return instructions, handlers
    forward = _forward_edges(instructions, handlers)
    waits = dict.fromkeys(forward, 0)
    for targets in forward.values():
        for target in targets:
            waits[target] += 1
    order, ready = [], [0]
    while ready:
        order.append(heapq.heappop(ready))
        for target in forward[order[-1]]:
            waits[target] -= 1
            if not waits[target]:
                heapq.heappush(ready, target)
    moved: list[Instruction] = []
    places = {}
    for index, following in zip(order, [*order[1:], None], strict=True):
        places[index] = len(moved)
        moved.append(instruction := instructions[index])
        is_falling = instruction.op != "jump" and successors_of(index, instruction)
        if is_falling and following != index + 1 and index + 1 in forward:
            moved.append(Instruction("jump", index + 1, instruction.line))
    return [Instruction(op, places[arg] if op in JUMPS else arg, line) for op, arg, line in moved], {
        places[index]: Handler(places[target], depth)
        for index, (target, depth) in handlers.items()
        if index in places
    }


def _forward_edges(instructions: list[Instruction], handlers: dict[int, Handler]) -> dict[int, list[int]]:
    """The successors of each instruction that can be reached, without the edges that close a loop."""

    def edges_of(index: int) -> list[int]:
        targets = successors_of(index, instructions[index]) + (
            [handlers[index].target] if index in handlers else []
        )
        return [target for target in targets if target < len(instructions)]

    forward: dict[int, list[int]] = {0: []}
    path = {0: edges_of(0)}
    while path:
        index = next(reversed(path))
        if not path[index]:
            del path[index]
        elif (target := path[index].pop()) not in path:
            forward[index].append(target)
            if target not in forward:
                forward[target], path[target] = [], edges_of(target)
    return forward
