"""Sums of impartial games, by the method of Lemoine and Viennot: a node is a state beside a Nim heap.

A state and a heap of n are lost together exactly if the state's nimber is n. So the nimber of each part but
the largest is found by trying n = 0, 1, 2, ..., and the largest is then searched just once, beside their XOR.
"""

from typing import Any

from gamesolve._compiler import any_order, pack
from gamesolve._runtime.kernel.intrinsics import copy_words, fail, score
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._search.kernel.nodes import find_key, heap_of, set_heap
from gamesolve._search.kernel.stack import IS_PART, TAKEN, Control, Frame, Node, node_bytes
from gamesolve._search.kernel.table import Table

MOST_HEAP = 32
"""Past this, trying one heap after another would take longer than working out nimbers in Python."""


@any_order
def split(plan: Plan, control: Control, frame: Frame, state: Any, table: Table) -> bool:
    """Give the frame a child for each part that has no closed form. It tells whether the stack had room."""
    rules, heap, count = plan.rules, heap_of(plan, frame.owner), 0
    whole = _closed_form(plan, state)
    if whole < 0:
        for part in (state,) if rules.parts is None else rules.parts(state):
            nimber = -1 if rules.parts is None else _closed_form(plan, part)
            if nimber >= 0:
                heap ^= nimber
                continue
            if frame.end + node_bytes(plan) > control.stack_end:
                return False
            child = _new_part(plan, frame, 0)
            pack(plan.state, child.address + Node.size, part)
            find_key(plan, child, part, 0, table)
            count += 1
    frame.heap, frame.count = heap ^ max(whole, 0), count
    control.effort -= 1 + count
    return True


def _closed_form(plan: Plan, state: Any) -> int:
    """The state's `nim_value`, or -1."""
    value = None if plan.rules.nim_value is None else plan.rules.nim_value(state)
    if value is None:
        return -1
    if value < 0:
        fail("nim_value is below 0")
    nimber: int = score(value)
    return nimber


def _new_part(plan: Plan, frame: Frame, rank: int) -> Node:
    child = Node(frame.end)
    child.threshold, child.lower, child.upper, child.flags = 1, -1, 1, IS_PART
    child.rank = child.merit = rank
    child.reward = child.next_move = child.replies = 0
    child.move, child.again = frame.owner.move, 0
    frame.end += node_bytes(plan)
    return child


def add_smaller_heaps(plan: Plan, frame: Frame, table: Table) -> None:
    """Give the frame a child for each move in its owner's heap."""
    owner = frame.owner
    for heap in range(heap_of(plan, owner)):
        child = _new_part(plan, frame, OPEN)
        copy_words(child.address + Node.size, owner.address + Node.size, (node_bytes(plan) - Node.size) // 8)
        set_heap(plan, child, heap, table)


def next_part(plan: Plan, frame: Frame, table: Table) -> Node:
    """Take the part of the highest rank, which has the fewest moves. With none left, settle the frame."""
    chosen, top = Node(0), TAKEN
    for address in range(frame.first, frame.end, node_bytes(plan)):
        if Node(address).rank > top:
            chosen, top = Node(address), Node(address).rank
    if chosen.address:
        chosen.rank, chosen.lower, chosen.upper = TAKEN, -1, 1
        if frame.count == 1:
            set_heap(plan, chosen, frame.heap, table)
    elif frame.best == -OPEN:
        frame.best = 1 if frame.heap else -1
    return chosen


def back_up_part(plan: Plan, frame: Frame, part: Node, value: int, table: Table) -> None:
    if frame.count == 1:
        frame.best = value
    elif value < 0:
        frame.heap, frame.count = frame.heap ^ heap_of(plan, part), frame.count - 1
    else:
        part.rank = OPEN
        set_heap(plan, part, heap_of(plan, part) + 1, table)
