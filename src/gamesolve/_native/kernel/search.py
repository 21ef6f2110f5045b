"""Fail-soft null-window alpha-beta on an explicit stack, which can pause after any node and resume.

Expanding a node makes all its children at once. Their table entries are then fetched side by side, and
a child that its bounds or its entry settles is never entered.
"""

from typing import Any

import attrs

from gamesolve._core.limits import MAX_DEPTH, MAX_MOVES
from gamesolve._core.rules import Rules
from gamesolve._native.kernel import layout as at
from gamesolve._native.kernel import team
from gamesolve._native.kernel.intrinsics import (
    arena_top,
    blend,
    combine,
    fail,
    load,
    load_shared,
    pick,
    prefetch,
    read,
    score,
    store,
    store_shared,
    use_arena,
    width,
    write,
)
from gamesolve._native.kernel.table import (
    NARROW,
    OPEN,
    Table,
    bucket_of,
    copy_buckets,
    hash_of,
    look_up,
    save,
)

_UNSETTLED = -OPEN - 1
_TAKEN, _PUT_OFF = -OPEN - 1, -OPEN  # Ranks below any priority.
_SOME_WORK = 3  # Work is the bit length of a count of nodes.
_WINDOW = 64  # After the first move, the next is chosen among this many, so that wide nodes stay linear.


@attrs.frozen(eq=False)
class Plan:
    """What is compiled: one game's rules, and whether its scores need whole words in the table."""

    rules: Rules
    wide: bool


def run(plan: Plan, control: int) -> int:
    """Carry out the command in the control row, and give a status."""
    table = load(control, at.TABLE), load(control, at.BUCKETS)
    command = load(control, at.COMMAND)
    if command == at.COPY:
        copy_buckets(load(control, at.COPY_FROM), load(control, at.COPY_COUNT), table, plan.wide)
        return at.DONE
    if command == at.START:
        frame = load(control, at.STACK)
        root = frame + 8 * at.FRAME_WORDS
        store(frame, at.PARENT, 0)
        store(frame, at.END, root + _node_bytes())
        store(control, at.AT_FRAME, frame)
        store(control, at.AT_NODE, root)
        store(control, at.DEPTH, 0)
        use_arena(load(control, at.ARENA), load(control, at.ARENA_END))
        state = read("state", root + 8 * at.STATE)
        bound = _settle_by_bounds(plan, root, state, load(root, at.THRESHOLD))
        if bound != _UNSETTLED:
            store(control, at.RESULT, bound)
            return at.DONE
        _find_key(plan, root, state, table)
    return _search(plan, control, table)


def _search(plan: Plan, control: int, table: Table) -> int:
    frame, node, depth = load(control, at.AT_FRAME), load(control, at.AT_NODE), load(control, at.DEPTH)
    shared = load(control, at.TEAM)
    is_first = False  # A frame's first child is looked up with its siblings.
    while True:
        result = _UNSETTLED if is_first else _settle_by_table(plan, control, node, table)
        if result == _UNSETTLED:
            store(control, at.AT_FRAME, frame)
            store(control, at.AT_NODE, node)
            store(control, at.DEPTH, depth)
            if _is_spent(control):
                return at.PAUSED
            if depth > MAX_DEPTH:
                return at.TOO_DEEP
            if shared and load(control, at.NODES) & team.POLL_MASK == team.POLL_MASK:
                if load_shared(shared, at.FINISHED):
                    return at.PAUSED
                levels = team.poll(shared, frame, _key_offset(), table, plan.wide)
                for _ in range(levels):
                    team.unmark(shared, frame)
                    node, frame, depth = load(frame, at.OWNER), load(frame, at.PARENT), depth - 1
                if levels:
                    is_first = False
                    continue
            frame = _expand(plan, control, frame, node, depth, table)
            if not frame:
                return at.STACK_FULL
            if (
                shared
                and load(control, at.CLOCK) - load(load(frame, at.PARENT), at.STARTED) > team.WORTH_SHARING
            ):
                team.mark(shared, frame)
            _consult(plan, control, frame, table)
            depth += 1

        # Hand results up until some frame has another child to try.
        while True:
            if result != _UNSETTLED:
                if not depth:
                    store(control, at.RESULT, result)
                    if shared:
                        store_shared(shared, at.FINISHED, 1)
                    return at.DONE
                _back_up(plan, control, frame, node, result)
            owner, result = load(frame, at.OWNER), load(frame, at.BEST)
            succeeds = result >= load(owner, at.THRESHOLD)
            if not succeeds:
                is_first = not load(frame, at.TRIED)
                node = _next_child(frame, shared)
                if node:
                    break
            lower, upper = load(owner, at.LOWER), load(owner, at.UPPER)
            if not lower <= result <= upper:
                store(control, at.AT_NODE, owner)
                return at.CONTRADICTION
            if not plan.wide and not -NARROW < result < NARROW:
                return at.TOO_NARROW
            lower, upper = pick(succeeds, result, -OPEN), pick(succeeds, OPEN, result)
            work = (load(control, at.CLOCK) - load(frame, at.STARTED)).bit_length()
            bucket = bucket_of(table, load(owner, at.HASH), plan.wide)
            added = save(bucket, owner + _key_offset(), lower, upper, work, plan.wide, shared != 0)
            _count(control, at.ADDED, added and work >= _SOME_WORK)
            team.unmark(shared, frame)
            node, frame, depth = owner, load(frame, at.PARENT), depth - 1


def _is_spent(control: int) -> bool:
    return bool(
        load(control, at.NODES) >= load(control, at.NODE_BUDGET)
        or load(control, at.ADDED) >= load(control, at.ENTRY_BUDGET)
        or load(control, at.EFFORT_BUDGET) < 0
    )


def _expand(plan: Plan, control: int, parent: int, node: int, depth: int, table: Table) -> int:
    """Push a frame for the node with its unsettled children, or give 0 if the stack is full."""
    rules = plan.rules
    state, threshold = read("state", node + 8 * at.STATE), load(node, at.THRESHOLD)
    use_arena(load(control, at.ARENA), load(control, at.ARENA_END))
    moves = [] if rules.candidates is None else list(rules.candidates(state))
    if not moves:
        moves.extend(rules.moves(state))
    if len(moves) > MAX_MOVES:
        fail("a state has too many moves")
    frame: int = load(parent, at.END)
    first = end = frame + 8 * at.FRAME_WORDS
    if first + len(moves) * _node_bytes() > load(control, at.STACK_END):
        return 0
    store(frame, at.PARENT, parent)
    store(frame, at.OWNER, node)
    store(frame, at.STARTED, load(control, at.CLOCK))
    store(frame, at.TRIED, 0)
    store(frame, at.MARKED, 0)
    _count(control, at.CLOCK, 1)
    _count(control, at.NODES, 1)
    _count(control, at.EFFORT_BUDGET, -1 - len(moves))

    best = -OPEN if moves else score(rules.final_score(state))
    after_moves = arena_top()
    for move in moves:
        use_arena(after_moves, load(control, at.ARENA_END))
        reward = 0 if rules.reward is None else score(rules.reward(state, move))
        again = rules.plays_again is not None and bool(rules.plays_again(state, move))
        question = combine(threshold, "sub", reward) if again else combine(reward + 1, "sub", threshold)
        child = write("state", end + 8 * at.STATE, rules.play(state, move))
        bound = _settle_by_bounds(plan, end, child, question)
        if bound != _UNSETTLED:
            best = max(best, _worth(reward, again, bound))
            if best >= threshold:
                break
            continue
        _find_key(plan, end, child, table)
        store(end, at.THRESHOLD, question)
        store(end, at.REWARD, reward)
        store(end, at.AGAIN, again)
        if rules.priority is not None:
            store(end, at.RANK, score(rules.priority(state, move)) if len(moves) > 1 else 0)
        else:
            slot = at.HISTORY + (2 * blend(move) + (depth & 1) & at.HISTORY_WORDS - 1)
            store(end, at.MOVE, slot)
            store(end, at.RANK, load(control, slot))
        end += _node_bytes()

    store(frame, at.FIRST, first)
    store(frame, at.END, end)
    store(frame, at.BEST, best)
    return frame


def _consult(plan: Plan, control: int, frame: int, table: Table) -> None:
    """Look up a new frame's children, whose entries have been on their way since each was made."""
    best, threshold = load(frame, at.BEST), load(load(frame, at.OWNER), at.THRESHOLD)
    child, end = load(frame, at.FIRST), load(frame, at.END)
    while child < end and best < threshold:
        bound = _settle_by_table(plan, control, child, table)
        if bound != _UNSETTLED:
            best = max(best, _worth_of(plan, child, bound))
            store(child, at.RANK, _TAKEN)
            store(frame, at.TRIED, 1)
        child += _node_bytes()
    store(frame, at.BEST, best)


def _settle_by_bounds(plan: Plan, node: int, state: Any, threshold: int) -> int:
    lower, upper = -OPEN, OPEN
    if plan.rules.bounds is not None:
        low, high = plan.rules.bounds(state)
        lower, upper = -OPEN if low is None else score(low), OPEN if high is None else score(high)
        if lower > upper:
            fail("the bounds cross")
    store(node, at.LOWER, lower)
    store(node, at.UPPER, upper)
    return lower if lower >= threshold else upper if upper < threshold else _UNSETTLED


def _find_key(plan: Plan, node: int, state: Any, table: Table) -> None:
    key = node + _key_offset()
    write("key", key, state if plan.rules.key is None else plan.rules.key(state))
    hashed = hash_of(key)
    store(node, at.HASH, hashed)
    prefetch(bucket_of(table, hashed, plan.wide))


def _settle_by_table(plan: Plan, control: int, node: int, table: Table) -> int:
    bucket = bucket_of(table, load(node, at.HASH), plan.wide)
    lower, upper = look_up(bucket, node + _key_offset(), plan.wide)
    threshold = load(node, at.THRESHOLD)
    if lower < threshold <= upper:
        return _UNSETTLED
    _count(control, at.HITS, 1)
    return lower if lower >= threshold else upper


def _next_child(frame: int, shared: int) -> int:
    """Take the best ranked child, or give 0 if none is left."""
    first, end, tried = load(frame, at.FIRST), load(frame, at.END), load(frame, at.TRIED)
    if tried and end - first > _WINDOW * _node_bytes():
        while first < end and load(first, at.RANK) == _TAKEN:
            first += _node_bytes()
        store(frame, at.FIRST, first)
        end = min(end, first + _WINDOW * _node_bytes())
    while True:
        chosen, top = 0, _TAKEN
        for child in range(first, end, _node_bytes()):
            rank = load(child, at.RANK)
            chosen, top = pick(rank > top, child, chosen), max(rank, top)
        if not chosen:
            return 0
        # All threads search the first move, which usually settles the matter. They share out the rest.
        if not (shared and tried and top != _PUT_OFF and team.is_marked(shared, chosen)):
            store(chosen, at.RANK, _TAKEN)
            store(frame, at.TRIED, 1)
            return chosen
        store(chosen, at.RANK, _PUT_OFF)


def _back_up(plan: Plan, control: int, frame: int, child: int, bound: int) -> None:
    value = _worth_of(plan, child, bound)
    store(frame, at.BEST, max(value, load(frame, at.BEST)))
    if plan.rules.priority is None and value >= load(load(frame, at.OWNER), at.THRESHOLD):
        work = (load(control, at.CLOCK) - load(frame, at.STARTED)).bit_length()
        _count(control, load(child, at.MOVE), work * work)


def _worth_of(plan: Plan, child: int, bound: int) -> int:
    reward = 0 if plan.rules.reward is None else load(child, at.REWARD)
    return _worth(reward, plan.rules.plays_again is not None and load(child, at.AGAIN) != 0, bound)


def _worth(reward: int, again: bool, bound: int) -> int:
    value: int = combine(reward, "add", pick(again, bound, -bound))
    return value


def _count(control: int, counter: int, amount: int) -> None:
    store(control, counter, load(control, counter) + amount)


def _key_offset() -> int:
    words: int = at.STATE + width("state")
    return 8 * words


def _node_bytes() -> int:
    key_words: int = width("key")
    return _key_offset() + 8 * key_words
