"""A history heuristic: a linear model that learns, during the search, which moves cause cutoffs.

Its features are the move, the move as a reply to the last one, and each window of eight bits in the packed
state that the move leads to. Each reply that it leaves counts against it. An impartial game does without
windows.
"""

from gamesolve._runtime.kernel.intrinsics import constant, load, load_half, pick, store_half
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._search.kernel.stack import MOST_WINDOWS, MOVE_WEIGHTS, PAIR_WEIGHTS, Control, Node

_SURE = 2**22  # The prediction for a move that always causes a cutoff. Weights have 32 bits.
REPLY = _SURE // 4
_MIX = 0x2545F4914F6CDD1D
_MOVE_RATE, _PAIR_RATE, _WINDOW_RATE = 2, 16, 6  # Learning rates, in units of 2**-18.
_SETTLED = 18  # The rates start high, and fall to those as the count of nodes reaches this many bits.
_LEAST_WORK = 2  # A search of one node teaches too little to pay for the update.


@constant
def _windows(plan: Plan) -> tuple[tuple[int, int], ...]:
    """The word and the shift of each window. They overlap by half, unless that would make too many."""
    if plan.rules.impartial:
        return ()
    step = 4 if plan.state.bits <= 4 * MOST_WINDOWS else 8
    return tuple(divmod(bit, 64) for bit in range(0, plan.state.bits - 4, step))[:MOST_WINDOWS]


def _move_slot(child: Node) -> int:
    return child.move & MOVE_WEIGHTS - 1


def _pair_slot(parent: Node, child: Node) -> int:
    return MOVE_WEIGHTS + ((parent.move * _MIX + child.move) * _MIX >> 48 & PAIR_WEIGHTS - 1)


def _window_slot(plan: Plan, child: Node, window: int) -> int:
    word, shift = _windows(plan)[window]
    bits: int = load(child.address + Node.size, word) >> shift & 255
    return MOVE_WEIGHTS + PAIR_WEIGHTS + 512 * window + 256 * (child.move & 1) + bits


def predict(plan: Plan, control: Control, parent: Node, child: Node) -> int:
    """The model's opinion of the move into a child. It is within 2**38 of 0."""
    weights = control.address + Control.size
    total: int = load_half(weights, _move_slot(child)) + load_half(weights, _pair_slot(parent, child))
    for window in range(len(_windows(plan))):
        total += load_half(weights, _window_slot(plan, child, window))
    return total - REPLY * child.replies


def update(
    plan: Plan, control: Control, parent: Node, child: Node, is_cutoff: bool, work: int, ease: int
) -> None:
    """Take a step of gradient descent, which is longer the more work it took to learn the result.

    `ease` is how much smaller than usual the proof of a cutoff was, in 256ths of a doubling.
    """
    if work < _LEAST_WORK:
        return
    target = pick(is_cutoff, _SURE + ease * (_SURE // 512), -_SURE)
    error = target - min(max(predict(plan, control, parent, child), -_SURE), _SURE)
    step, weights = error * (1 + work * work) * (1 + is_cutoff), control.address + Control.size
    step *= 1 + max(0, _SETTLED - control.clock.bit_length())
    _add(weights, _move_slot(child), step * _MOVE_RATE >> 18)
    _add(weights, _pair_slot(parent, child), step * _PAIR_RATE >> 18)
    for window in range(len(_windows(plan))):
        _add(weights, _window_slot(plan, child, window), step * _WINDOW_RATE >> 18)


def _add(weights: int, slot: int, step: int) -> None:
    store_half(weights, slot, load_half(weights, slot) + step)
