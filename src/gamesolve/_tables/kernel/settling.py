"""Works out a packed graph's values. It knows no game, so one compilation serves them all.

Without cycles, a depth-first walk settles each position after its children. With them, the moves are turned
around for retrograde analysis, as `_tables.retrograde` describes it. Each step is short, and can be resumed.
"""

from gamesolve._runtime.kernel.intrinsics import combine, load, pick, prefetch, store, store_half
from gamesolve._runtime.kernel.plan import OPEN
from gamesolve._runtime.kernel.views import View, word
from gamesolve._tables.kernel.packed_graph import (
    CYCLE,
    DONE,
    FULL,
    ON_PATH,
    PAUSED,
    SETTLED,
    UNMET,
    PackedGraph,
    index_of,
    number_at,
    set_value,
    value_of,
)

FIND, INDEX, DESCEND, COUNT_SOURCES, PLACE_SOURCES, TURN_AROUND, GATHER_ENDINGS, RETROGRADE = range(8)

EFFORT = 2**19
"""The positions and moves of one call."""
HASHES = 256
"""The words after a `Settling`, for the hashes of keys whose slots are on their way."""
_AHEAD = 16


class Settling(View):
    command: int = word()
    graph: PackedGraph = word(lambda: PackedGraph)
    # For `FIND`, a key stands in place of the rest.
    done: int = word()
    """How many positions or moves the command has dealt with."""
    position: int = word()
    total: int = word()
    """The depth of the path, a sum so far, or the length of the queue."""
    room: int = word()
    """Of the path, or of the sources."""
    stake: int = word()
    endings: int = word()
    """How many are in the heap."""
    path: int = word()
    """For each position on it, its number above that of its next move."""
    reached: int = word()
    """For each Grundy value, 1 more than the last position with a move to it."""
    first_source: int = word()
    sources: int = word()
    """Like `first_move` and `targets`, for the moves into a position."""
    queue: int = word()
    """The endings are a heap at its start, by stake, and the queue grows down from its end."""


def settle(_: None, address: int) -> int:
    """Carry out the command in the `Settling` at this address, and give a status."""
    task = Settling(address)
    graph, command = task.graph, task.command
    if command == FIND:  # The status is the position plus 1.
        index, key = index_of(graph, graph.key_words), address + 16
        return index.position_in(index.slot_for(index.hash_of(key), key)) + 1
    if command == DESCEND:
        return _descend(task, graph)
    if command == RETROGRADE:
        return _retrograde(task, graph)
    whole = graph.move_count if command in (COUNT_SOURCES, TURN_AROUND) else graph.count
    stop = min(task.done + EFFORT, whole)
    if command == INDEX:
        _index(graph, address + Settling.size, task.done, stop)
    elif command == COUNT_SOURCES:
        _count_sources(task, graph, stop)
    elif command == PLACE_SOURCES:
        _place_sources(task, stop)
    elif command == GATHER_ENDINGS:
        _gather_endings(task, graph, stop)
    elif not _turn_around(task, graph, stop):
        return FULL
    task.done = stop
    return DONE if stop == whole else PAUSED


def _index(graph: PackedGraph, hashes: int, start: int, stop: int) -> None:
    index = index_of(graph, graph.key_words)
    for first in range(start, stop, HASHES):
        count = min(HASHES, stop - first)
        for place in range(count):
            store(hashes, place, index.hash_of(index.key_of(first + place)))
            index.fetch_slot(load(hashes, place))
        for place in range(count):
            index.add(load(hashes, place), first + place)


def _descend(task: Settling, graph: PackedGraph) -> int:
    """Walks start from the last position, since most moves lead to later ones."""
    marks, first_move, targets, path = graph.marks, graph.first_move, graph.targets, task.path
    depth, effort = task.total, EFFORT
    while effort > 0 and depth < task.room:
        effort -= 1
        if depth:
            position, move = number_at(path, 2 * depth - 2), number_at(path, 2 * depth - 1)
            end, mark, child = number_at(first_move, position + 1), SETTLED, 0
            while move < end and mark >= SETTLED:
                child = number_at(targets, move) >> 1
                mark, move = number_at(marks, child), move + 1
            if mark >= SETTLED:
                _back_up(task, graph, position)
                effort -= end - number_at(first_move, position)
                depth -= 1
                continue
            if mark == ON_PATH:
                task.position = child
                return CYCLE
            store_half(path, 2 * depth - 1, move)
        elif task.done == graph.count:
            return DONE
        else:
            task.done += 1
            child = graph.count - task.done
            if number_at(marks, child) != UNMET:
                continue
            effort -= number_at(first_move, child + 1) - number_at(first_move, child)
            if _back_up(task, graph, child):
                continue
        store_half(marks, child, ON_PATH)
        store_half(path, 2 * depth, child)
        store_half(path, 2 * depth + 1, number_at(first_move, child))
        depth += 1
    task.total = depth
    return PAUSED if depth < task.room else FULL


def _back_up(task: Settling, graph: PackedGraph, position: int) -> bool:
    """Settle a position, unless some child is not settled yet."""
    first, end = number_at(graph.first_move, position), number_at(graph.first_move, position + 1)
    best, nearest, farthest, is_ready = -OPEN, 0, 0, True
    for move in range(first, end):
        target = number_at(graph.targets, move)
        value, mark = value_of(graph, target >> 1), number_at(graph.marks, target >> 1)
        worth = pick(target & 1, value, -value)
        if graph.is_paid:
            worth = combine(load(graph.rewards, move), "add", worth)
        nearest = pick(worth > best, mark, pick(worth == best, min(nearest, mark), nearest))
        farthest = pick(worth > best, mark, pick(worth == best, max(farthest, mark), farthest))
        best, is_ready = max(best, worth), is_ready & (mark >= SETTLED)
        if graph.grundy:
            store_half(task.reached, number_at(graph.grundy, target >> 1), pick(is_ready, position + 1, 0))
    if not is_ready:
        return False
    set_value(graph, position, pick(first < end, best, value_of(graph, position)))
    distant = pick(best > 0, nearest, farthest) + 1
    store_half(graph.marks, position, pick(first < end and best != 0, distant, SETTLED))
    if graph.grundy:
        least_missing = 0
        while number_at(task.reached, least_missing) == position + 1:
            least_missing += 1
        store_half(graph.grundy, position, least_missing)
    return True


def _count_sources(task: Settling, graph: PackedGraph, stop: int) -> None:
    counts, targets = task.first_source + 4, graph.targets
    for move in range(task.done, stop):
        prefetch(counts + 4 * (number_at(targets, min(move + 2 * _AHEAD, stop - 1)) >> 1))
        position = number_at(targets, move) >> 1
        store_half(counts, position, number_at(counts, position) + 1)


def _place_sources(task: Settling, stop: int) -> None:
    """Each count becomes the place of the position's first source. Filling them moves it to the next's."""
    counts, total = task.first_source + 4, task.total
    for position in range(task.done, stop):
        count = number_at(counts, position)
        store_half(counts, position, total)
        total += count
    task.total = total


def _turn_around(task: Settling, graph: PackedGraph, stop: int) -> bool:
    """It stops where the sources have no room."""
    places, sources, targets, source = task.first_source + 4, task.sources, graph.targets, task.position
    for move in range(task.done, stop):
        prefetch(places + 4 * (number_at(targets, min(move + 3 * _AHEAD, stop - 1)) >> 1))
        prefetch(sources + 4 * number_at(places, number_at(targets, min(move + _AHEAD, stop - 1)) >> 1))
        while number_at(graph.first_move, source + 1) <= move:
            source += 1
        target = number_at(targets, move)
        place = number_at(places, target >> 1)
        if place >= task.room:
            task.done, task.position = move, source
            return False
        store_half(sources, place, 2 * source + (target & 1))
        store_half(places, target >> 1, place + 1)
    task.position = source
    return True


def _gather_endings(task: Settling, graph: PackedGraph, stop: int) -> None:
    """From here on, `first_move` has the number of each position's open moves, and 0 once it is settled."""
    heap = task.queue
    for position in range(task.done, stop):
        moves = number_at(graph.first_move, position + 1) - number_at(graph.first_move, position)
        store_half(graph.first_move, position, moves)
        store_half(graph.marks, position, SETTLED)
        if moves:
            set_value(graph, position, 0)
        elif stake := _stake_of(graph, position):
            place = task.endings
            while place and _stake_of(graph, number_at(heap, place - 1 >> 1)) < stake:
                store_half(heap, place, number_at(heap, place - 1 >> 1))
                place = place - 1 >> 1
            store_half(heap, place, position)
            task.endings += 1


def _stake_of(graph: PackedGraph, position: int) -> int:
    value = value_of(graph, position)
    return max(value, -value)


def _take_ending(task: Settling, graph: PackedGraph) -> int:
    heap, size = task.queue, task.endings - 1
    top, last, place = number_at(heap, 0), number_at(heap, size), 0
    while (below := 2 * place + 1) < size:
        if below + 1 < size:
            below += _stake_of(graph, number_at(heap, below + 1)) > _stake_of(graph, number_at(heap, below))
        if _stake_of(graph, number_at(heap, below)) <= _stake_of(graph, last):
            break
        store_half(heap, place, number_at(heap, below))
        place = below
    store_half(heap, place, last)
    task.endings = size
    return top


def _retrograde(task: Settling, graph: PackedGraph) -> int:
    queue, head, tail, effort = task.queue + 4 * (graph.count - 1), task.done, task.total, EFFORT
    first_source, sources, open_moves = task.first_source, task.sources, graph.first_move
    while effort > 0:
        effort -= 1
        if task.endings and _stake_of(graph, number_at(task.queue, 0)) == task.stake:
            store_half(queue, -tail, _take_ending(task, graph))
            tail += 1
        elif head < tail:
            if head + 3 * _AHEAD < tail:
                _fetch_ahead(task, graph, queue - 4 * head)
            position = number_at(queue, -head)
            head += 1
            is_won, mark = value_of(graph, position) > 0, number_at(graph.marks, position) + 1
            first, end = number_at(first_source, position), number_at(first_source, position + 1)
            effort -= end - first
            for move in range(first, end):
                source, wins = number_at(sources, move) >> 1, number_at(sources, move) & 1 == is_won
                left = number_at(open_moves, source)
                store_half(open_moves, source, pick(wins, 0, max(left - 1, 0)))
                if left == 1 or (left and wins):
                    set_value(graph, source, pick(wins, task.stake, -task.stake))
                    store_half(graph.marks, source, mark)
                    store_half(queue, -tail, source)
                    tail += 1
        elif task.endings:
            task.stake, head, tail = _stake_of(graph, number_at(task.queue, 0)), 0, 0
        else:
            return DONE
    task.done, task.total = head, tail
    return PAUSED


def _fetch_ahead(task: Settling, graph: PackedGraph, head: int) -> None:
    """Each of three positions further down the queue gets the next link of the chain that it will follow."""
    far, middle, near = number_at(head, -3 * _AHEAD), number_at(head, -2 * _AHEAD), number_at(head, -_AHEAD)
    prefetch(task.first_source + 4 * far)
    prefetch(graph.marks + 4 * far)
    prefetch(graph.values + (4 + 4 * graph.is_wide) * far)
    prefetch(task.sources + 4 * number_at(task.first_source, middle))
    first = number_at(task.first_source, near)
    for move in range(first, min(number_at(task.first_source, near + 1), first + _AHEAD)):
        prefetch(graph.first_move + 4 * (number_at(task.sources, move) >> 1))
