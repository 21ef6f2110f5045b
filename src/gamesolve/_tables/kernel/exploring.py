"""Finds every position, breadth first, and numbers them as the Python engine does on any number of threads.

Positions are expanded into a batch of children, whose slots and keys are fetched side by side. Threads fill a
batch each and only read the graph. One thread then merges the batches in order, and only it adds positions.
"""

from typing import Any

from gamesolve._compiler import at, pack, shuffled, unpack
from gamesolve._core.limits import MAX_MOVES
from gamesolve._runtime.kernel.intrinsics import (
    arena_top,
    constant,
    fail,
    load,
    score,
    store,
    store_half,
    use_arena,
)
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._runtime.kernel.views import View, word
from gamesolve._tables.kernel.jobs import BATCH_FULL, DONE, FULL, PAUSED, TOO_NARROW
from gamesolve._tables.kernel.packed_graph import KeyIndex, PackedGraph, copy_words, index_of
from gamesolve._tables.staged_rules import stage_words

FIND_KEYS, EXPLORE, EXPAND, MERGE = range(4)
"""`EXPLORE` is for a thread alone, which expands and merges by turns."""

_GROUP = 128  # About this many children are fetched side by side.
_AHEAD = 48


class Batch(View):
    """One thread's command, and the children that it has made."""

    command: int = word()
    graph: PackedGraph = word(lambda: PackedGraph)
    arena: int = word()
    arena_end: int = word()
    effort: int = word()
    """How many more positions and moves this call may take."""
    position: int = word()
    """The next position to be expanded."""
    stop: int = word()
    limit: int = word()
    """`EXPLORE` expands no position from here on."""
    children: int = word()
    room: int = word()
    """`room`, `made` and `merged` are offsets in bytes from `children`."""
    made: int = word()
    merged: int = word()
    is_shuffled: int = word()


class Child(View):
    """A move's result in a batch. Its packed key follows, and then any state, weight, stage and reward."""

    position: int = word()
    """The child's number in the graph, or -1 until that is known."""
    hash_and_again: int = word()


def explore(plan: Plan, address: int) -> int:
    """Carry out the command in the `Batch` at this address, and give a status."""
    batch = Batch(address)
    graph, command = batch.graph, batch.command
    index = index_of(graph, _key_words(plan))
    if command == FIND_KEYS:
        return _find_keys(plan, batch, index)
    while True:
        if command == MERGE or (command == EXPLORE and batch.position > graph.expanded):
            if not _merge(plan, batch, index):
                return FULL
            batch.stop = min(graph.count, batch.limit) if command == EXPLORE else batch.stop
        if batch.position == batch.stop:
            return DONE
        if batch.effort < 0:
            return PAUSED
        first = batch.made
        while batch.position < batch.stop and batch.made - first < _GROUP * _size(plan) and batch.effort >= 0:
            status = _expand(plan, batch, index)
            if status != DONE:
                return status
        for place in range(batch.children + first, batch.children + batch.made, _size(plan)):
            index.fetch_key(Child(place).hash_and_again >> 1)
        if command == EXPAND:
            for place in range(batch.children + first, batch.children + batch.made, _size(plan)):
                child = Child(place)
                child.position = index.position_in(
                    index.slot_for(child.hash_and_again >> 1, place + Child.size)
                )


def _find_keys(plan: Plan, batch: Batch, index: KeyIndex) -> int:
    """Work out and pack the keys of the starts."""
    while plan.rules.key is not None and batch.position < batch.stop:
        if batch.effort < 0:
            return PAUSED
        use_arena(batch.arena, batch.arena_end)
        state = unpack(plan.state, _state_of(plan, batch.graph, batch.position))
        pack(plan.key, index.key_of(batch.position), plan.rules.key(state))
        batch.position += 1
        batch.effort -= 1
    return DONE


def _expand(plan: Plan, batch: Batch, index: KeyIndex) -> int:
    """Add the next position's children to the batch. Until they are merged, `first_move` has their number."""
    rules, graph, position = plan.rules, batch.graph, batch.position
    use_arena(batch.arena, batch.arena_end)
    state = unpack(plan.state, _state_of(plan, graph, position))
    chances = () if rules.chances is None else _listed(rules.chances(state))
    moves = () if chances else list(rules.moves(state))
    count = len(chances) + len(moves)
    if count > MAX_MOVES:
        fail("a state has too many moves")
    batch.is_shuffled |= shuffled(chances) if chances else shuffled(moves)
    if batch.made + count * _size(plan) > batch.room:
        return BATCH_FULL
    if not count:
        final = score(rules.final_score(state))
        if not graph.is_wide and not -(2**31) < final < 2**31:
            return TOO_NARROW
        graph.value_array()[position] = final

    end, after_moves, left_out = batch.children + batch.made, arena_top(), 0
    for place in range(count):
        use_arena(after_moves, batch.arena_end)  # First, since taking the move may build it there.
        # One translation serves both, since the rules' code for a move may make no sense for an outcome.
        if chances:
            move, weight = at(chances, place)
            if score(weight) < 0:
                fail("a weight is below 0")
            if not weight and move is not None:
                left_out += 1
                continue
        else:
            move, weight = at(moves, place), 0
        if rules.chances is not None:
            store(end + _weight_offset(plan), 0, weight)
        if move is None:
            fail("a move is None")
        if rules.reward is not None:
            store(end + _size(plan), -1, score(rules.reward(state, move)))
        again = rules.plays_again is not None and bool(rules.plays_again(state, move))
        child, key, after = Child(end), end + Child.size, rules.play(state, move)
        if rules.key is None:
            pack(plan.state, key, after)
        else:
            pack(plan.state, key + 8 * _key_words(plan), after)
            pack(plan.key, key, rules.key(after))
        if _stage_words(plan):
            _store_stage(plan, end + _stage_offset(plan), after)
        hashed = index.hash_of(key)
        index.fetch_slot(hashed)
        child.position, child.hash_and_again = -1, 2 * hashed + again
        end += _size(plan)

    if left_out and left_out == count:
        fail("every weight is 0")
    graph.first_move[position + 1] = count - left_out
    batch.made, batch.position = end - batch.children, position + 1
    batch.effort -= 1 + count
    return DONE


def _store_stage(plan: Any, address: int, state: Any) -> None:
    stage = plan.rules.stage(state)
    words = stage if isinstance(stage, tuple) else (stage,)
    if len(words) != _stage_words(plan):
        fail("the stages differ in length")
    for place in range(_stage_words(plan)):
        store(address, place, score(words[place]))


def _listed(chances: Any) -> list[Any]:
    if isinstance(chances, dict) and len(chances):
        fail("chances gave a dict")
    return list(chances)


def _merge(plan: Plan, batch: Batch, index: KeyIndex) -> bool:
    """Store the batch's moves and its new positions, and empty it. It stops where the graph has no room."""
    graph, size = batch.graph, _size(plan)
    place, end = batch.children + batch.merged, batch.children + batch.made
    count, move, targets, is_fetched = graph.count, graph.move_count, graph.targets, batch.command == EXPLORE
    if move + (end - place) // size > graph.move_room:
        return False
    if plan.rules.chances is not None and graph.weight_count + 2 * batch.made // size > graph.weight_room:
        return False
    while place < end:
        if not is_fetched and place + _AHEAD * size < end and Child(place + _AHEAD * size).position < 0:
            index.fetch_slot(Child(place + _AHEAD * size).hash_and_again >> 1)
        child, key = Child(place), place + Child.size
        position = child.position
        if position < 0:
            slot = index.slot_for(child.hash_and_again >> 1, key)
            position = index.position_in(slot)
            if position < 0:
                if count == graph.position_room:
                    break
                position, count = count, count + 1
                index.fill(slot, child.hash_and_again >> 1, position)
                copy_words(index.key_of(position), key, _key_words(plan))
                if plan.rules.key is not None:
                    copy_words(
                        _state_of(plan, graph, position), key + 8 * _key_words(plan), _state_words(plan)
                    )
        targets[move] = 2 * position + (child.hash_and_again & 1)
        if plan.rules.reward is not None:
            reward = load(place + size, -1)
            graph.rewards[move] = reward
            graph.is_paid |= reward != 0
        if _stage_words(plan):
            stage = graph.stages + 8 * _stage_words(plan) * move
            copy_words(stage, place + _stage_offset(plan), _stage_words(plan))
        place, move = place + size, move + 1
    graph.count, graph.move_count, batch.merged = count, move, place - batch.children
    if place < end:
        return False

    place = batch.children
    for position in range(graph.expanded, batch.position):
        moves = graph.first_move[position + 1]
        if plan.rules.chances is not None:
            if moves and load(place + _weight_offset(plan), 0):
                store_half(graph.odds, position, _odds_for(plan, graph, place, moves))
            place += moves * size
        graph.most_moves = max(graph.most_moves, moves)
        graph.first_move[position + 1] = graph.first_move[position] + moves
    graph.is_shuffled |= batch.is_shuffled
    graph.expanded, batch.made, batch.merged = batch.position, 0, 0
    return True


def _odds_for(plan: Plan, graph: PackedGraph, children: int, count: int) -> int:
    """Where these children's weights are listed. As a rule they are those of the last chance state."""
    weights, first, start = graph.weights, children + _weight_offset(plan), graph.last_odds
    is_same = start != 0 and load(weights, start - 1) == count
    for number in range(count):
        is_same = is_same and load(weights, start + number) == load(first + number * _size(plan), 0)
    if not is_same:
        start = graph.last_odds = graph.weight_count + 1
        graph.weight_count = start + count
        store(weights, start - 1, count)
        for number in range(count):
            store(weights, start + number, load(first + number * _size(plan), 0))
    return start


def _state_of(plan: Plan, graph: PackedGraph, position: int) -> int:
    words: int = _state_words(plan)
    return (graph.keys if plan.rules.key is None else graph.states) + 8 * words * position


def child_bytes(plan: Plan) -> int:
    return _weight_end(plan) + 8 * stage_words(plan.rules) + 8 * (plan.rules.reward is not None)


def _weight_end(plan: Plan) -> int:
    return packed_end(plan) + 8 * (plan.rules.chances is not None)


def packed_end(plan: Plan) -> int:
    return Child.size + 8 * (plan.key_words + plan.has_key * plan.state_words)


_size = constant(child_bytes)
_weight_offset = constant(packed_end)
_stage_offset = constant(_weight_end)
_stage_words = constant(lambda plan: stage_words(plan.rules))
_key_words = constant(lambda plan: plan.key_words)
_state_words = constant(lambda plan: plan.state_words)
