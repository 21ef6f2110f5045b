"""Fills in a node, and settles it without a search where its bounds or its table entry can."""

from typing import Any

from gamesolve._compiler import pack
from gamesolve._runtime.kernel.intrinsics import combine, fail, load, pick, prefetch, score, store
from gamesolve._runtime.kernel.plan import OPEN, Plan
from gamesolve._search.kernel.stack import Control, Node, has_sums, heap_offset, key_offset
from gamesolve._search.kernel.table import UNSETTLED, Table, settle


def heap_of(plan: Plan, node: Node) -> int:
    """The size of a Nim heap that is played beside the node's state. Hints say nothing of such a sum."""
    heap: int = load(node.address + heap_offset(plan), 0) if has_sums(plan) else 0
    return heap


def settle_by_bounds(plan: Plan, control: Control, node: Node, state: Any, threshold: int, heap: int) -> int:
    lower, upper = -OPEN, OPEN
    if heap:
        lower, upper = -1, 1
    elif plan.rules.bounds is not None:
        low, high = plan.rules.bounds(state)
        lower, upper = -OPEN if low is None else score(low), OPEN if high is None else score(high)
        if lower > upper:
            fail("the bounds cross")
    node.lower, node.upper, node.next_move = lower, upper, 0
    node.threshold = threshold = pick(control.is_exact, upper, threshold)
    return UNSETTLED if control.is_checking else settle(lower, upper, threshold, control.is_exact)


def find_key(plan: Plan, node: Node, state: Any, heap: int, table: Table) -> None:
    if plan.rules.key is not None:
        pack(plan.key, node.address + key_offset(plan), plan.rules.key(state))
    set_heap(plan, node, heap, table)


def set_heap(plan: Plan, node: Node, heap: int, table: Table) -> None:
    """Finish the node's key, and start to fetch its table entry."""
    if has_sums(plan):
        store(node.address + heap_offset(plan), 0, heap)
    node.hash = hashed = table.hash_of(node.address + key_offset(plan))
    prefetch(table.bucket_of(hashed))


def settle_by_table(plan: Plan, control: Control, node: Node, table: Table) -> int:
    lower, upper = table.look_up(node.hash, node.address + key_offset(plan))
    bound = settle(lower, upper, node.threshold, control.is_exact)
    control.hits += bound != UNSETTLED
    return bound


def worth_of(plan: Plan, child: Node, bound: int) -> int:
    """What the move into a child is worth, given a bound on the child's value."""
    reward = 0 if plan.rules.reward is None else child.reward
    again = plan.rules.plays_again is not None and child.again != 0
    value: int = combine(reward, "add", pick(again, bound, -bound))
    return value
