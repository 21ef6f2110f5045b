"""Works out the values, distances and Grundy values of a graph. Both engines run this code.

Without cycles, a depth-first descent settles each position after its children. With them, the moves are
reversed for retrograde analysis. Each call does a bounded amount of work, and the next one resumes it.
"""

import math
import operator
from typing import Any, ClassVar

import attrs

from gamesolve._tables.kernel.jobs import CYCLE, DONE, FULL, PAUSED, Halves, Words

DESCEND, COUNT_SOURCES, PLACE_SOURCES, REVERSE_MOVES, GATHER_ENDINGS, RETROGRADE = range(6)
"""The commands of `settle`. Retrograde analysis is the last five, in this order."""

UNMET, ON_PATH, SETTLED = range(3)
"""The marks of positions. A settled position's mark is `SETTLED` plus its distance.

A position without moves may be given such a mark beforehand, to stand for one that was settled elsewhere.
"""


@attrs.define(eq=False)
class Settling:
    """The arrays of a `Graph`, and the state of their analysis. `PackedGraph` is the compiled twin."""

    count: int
    move_count: int
    most_moves: int
    """The greatest number of moves that one position has. Only Grundy values need it."""
    is_paid: int
    """Whether any reward is not 0."""
    first_move: Halves
    targets: Halves
    rewards: Words
    values: Words
    marks: Halves = None
    has_grundy: int = 0
    grundy: Halves = None

    effort: int = 0
    """About how many positions and moves one call may take."""
    done: int = 0
    """How many positions or moves the command has dealt with."""
    total: int = 0
    """The depth of the path, a running sum, or the length of the queue, as the command needs."""
    position: int = 0
    """A position on the cycle after `CYCLE`, or the source of the next move to be reversed."""
    room: int = 0
    """The capacity of `path` or of `sources`. The status `FULL` asks for more."""
    path: Halves = None
    """For each position on the descent's path, its number and then that of its next move."""
    reached: Halves = None
    """For each Grundy value, 1 more than the last position that has a move to it."""
    first_source: Halves = None
    sources: Halves = None
    """These two are like `first_move` and `targets`, for the moves into each position."""
    queue: Halves = None
    """A heap of finished positions is at its start, and the queue grows down from its end."""
    endings: int = 0
    """The size of the heap."""
    stake: int = 0

    lookahead: ClassVar[int] = 0
    """How many steps ahead memory is prefetched. Python prefetches nothing."""
    below_scores: ClassVar[Any] = -math.inf
    add_scores: ClassVar[Any] = operator.add

    def value_array(self) -> Words:
        return self.values


def settle(job: Settling, command: int) -> int:
    """Carry out a command, or the next part of one that has paused, and return a status."""
    if command == DESCEND:
        return _descend(job)
    if command == RETROGRADE:
        return _retrograde(job)
    whole = job.move_count if command in (COUNT_SOURCES, REVERSE_MOVES) else job.count
    stop = min(job.done + job.effort, whole)
    if command == COUNT_SOURCES:
        _count_sources(job, stop)
    elif command == PLACE_SOURCES:
        _place_sources(job, stop)
    elif command == GATHER_ENDINGS:
        _gather_endings(job, stop)
    elif not _reverse_moves(job, stop):
        return FULL
    job.done = stop
    return DONE if stop == whole else PAUSED


def _descend(job: Settling) -> int:
    """Settle every position, or find a cycle. It starts from the last, as most moves lead to later ones."""
    values, marks, first_move, targets, path = (
        job.value_array(),
        job.marks,
        job.first_move,
        job.targets,
        job.path,
    )
    depth, effort, room, unvisited = job.total, job.effort, job.room, job.count - job.done
    while effort > 0 and depth < room:
        if depth:
            position, move = path[2 * depth - 2], path[2 * depth - 1]
            end = first_move[position + 1]
            while move < end and marks[targets[move] >> 1] >= SETTLED:
                move += 1
            if move < end:
                path[2 * depth - 1], position = move + 1, targets[move] >> 1
                if marks[position] == ON_PATH:
                    job.position = position
                    return CYCLE
            else:
                depth -= 1
        elif not unvisited:
            return DONE
        else:
            position = unvisited = unvisited - 1
            if marks[position] != UNMET:
                effort -= 1
                continue
        first, end = first_move[position], first_move[position + 1]
        effort -= 1 + end - first
        move = _back_up(job, values, position, first, end)
        if move < end:
            marks[position], path[2 * depth], path[2 * depth + 1] = ON_PATH, position, move
            depth += 1
    job.total, job.done = depth, job.count - unvisited
    return PAUSED if depth < room else FULL


def _back_up(job: Settling, values: Words, position: int, first: int, end: int) -> int:
    """Settle a position from its children and return `end`, or else return a move to an unsettled child."""
    targets, marks = job.targets, job.marks
    best, best_rank, is_paid, has_grundy = job.below_scores, 0, job.is_paid, job.has_grundy
    for move in range(first, end):
        target = targets[move]
        child = target >> 1
        value, mark = values[child], marks[child]
        if mark < SETTLED:
            return move
        worth = value if target & 1 else -value
        if is_paid:
            worth = job.add_scores(job.rewards[move], worth)
        rank = -mark if worth > 0 else mark  # A winner wants the shortest way, and a loser the longest.
        best_rank = rank if (worth > best) | (worth == best) & (rank > best_rank) else best_rank
        best = worth if worth > best else best
        if has_grundy:
            job.reached[job.grundy[child]] = position + 1
    if first < end:
        values[position] = best
    marks[position] = abs(best_rank) + 1 if (first < end) & (best != 0) else SETTLED
    if has_grundy:
        least_missing = 0
        while job.reached[least_missing] == position + 1:
            least_missing += 1
        job.grundy[position] = least_missing
    return end


def _count_sources(job: Settling, stop: int) -> None:
    """Count the moves into each position, in the next position's item of `first_source`."""
    counts, targets, ahead = job.first_source, job.targets, job.lookahead
    for move in range(job.done, stop):
        if ahead:
            counts.prefetch((targets[min(move + 2 * ahead, stop - 1)] >> 1) + 1)
        counts[(targets[move] >> 1) + 1] += 1


def _place_sources(job: Settling, stop: int) -> None:
    """Turn each count into the place of the position's first source. Reversing moves it to the next's."""
    counts, total = job.first_source, job.total
    for after in range(job.done + 1, stop + 1):
        counts[after], total = total, total + counts[after]
    job.total = total


def _reverse_moves(job: Settling, stop: int) -> bool:
    """Put the moves up to `stop` in `sources`, and tell whether there was room for all of them."""
    places, sources, targets, first_move = job.first_source, job.sources, job.targets, job.first_move
    source, room, ahead = job.position, job.room, job.lookahead
    end = first_move[source + 1]
    for move in range(job.done, stop):
        if ahead:
            places.prefetch((targets[min(move + 3 * ahead, stop - 1)] >> 1) + 1)
            sources.prefetch(places[(targets[min(move + ahead, stop - 1)] >> 1) + 1])
        while end <= move:
            source += 1
            end = first_move[source + 1]
        target = targets[move]
        after = (target >> 1) + 1
        place = places[after]
        if place >= room:
            job.done, job.position = move, source
            return False
        sources[place], places[after] = 2 * source + (target & 1), place + 1
    job.position = source
    return True


def _gather_endings(job: Settling, stop: int) -> None:
    """Put the won and lost endings in the heap. `first_move` becomes each position's count of open moves."""
    first_move, values, marks, heap = job.first_move, job.value_array(), job.marks, job.queue
    for position in range(job.done, stop):
        moves = first_move[position + 1] - first_move[position]
        first_move[position], marks[position] = moves, SETTLED if moves else max(SETTLED, marks[position])
        if not values[position]:
            continue
        if moves:  # The descent settled it before it met the cycle.
            values[position] = 0
        else:
            place = job.endings
            while place and _is_before(job, values, position, heap[place - 1 >> 1]):
                heap[place] = heap[place - 1 >> 1]
                place = place - 1 >> 1
            heap[place] = position
            job.endings += 1


def _is_before(job: Settling, values: Words, first: int, second: int) -> bool:
    """Whether the first position has the higher stake, or the same stake at a shorter distance."""
    ours, theirs = abs(values[first]), abs(values[second])
    return bool(ours > theirs or (ours == theirs and job.marks[first] < job.marks[second]))


def _take_ending(job: Settling, values: Words) -> int:
    """Remove the first finished position from the heap, and return it."""
    heap, size = job.queue, job.endings - 1
    top: int = heap[0]
    last, place = heap[size], 0
    while (below := 2 * place + 1) < size:
        if below + 1 < size:
            below += _is_before(job, values, heap[below + 1], heap[below])
        if not _is_before(job, values, heap[below], last):
            break
        heap[place] = heap[below]
        place = below
    heap[place], job.endings = last, size
    return top


def _retrograde(job: Settling) -> int:
    """Find the values and distances of a game without rewards, where endless play is worth 0.

    Stakes, the sizes of the final scores, are settled from the highest down. At one stake:

    - An open position with a move that wins the stake has that value: no move wins a higher one.
    - A position whose last open move loses the stake has that value: the others lose as much or more.

    The queue is in order of distance, so the first winning move is the quickest and the last losing
    move is the slowest of those that lose no more than the stake. What stays open is worth 0.
    """
    first_source, sources, open_moves = job.first_source, job.sources, job.first_move
    values, marks, queue, last, ahead = job.value_array(), job.marks, job.queue, job.count - 1, job.lookahead
    head, tail, stake, effort = job.done, job.total, job.stake, job.effort
    while effort > 0:
        effort -= 1
        if (
            job.endings
            and abs(values[queue[0]]) == stake
            and (head == tail or marks[queue[0]] <= marks[queue[last - head]] + 1)
        ):
            queue[last - tail] = _take_ending(job, values)
            tail += 1
        elif head < tail:
            if ahead and head + 3 * ahead < tail:
                _prefetch_queue(job, last - head)
            position = queue[last - head]
            head += 1
            is_won, mark = values[position] > 0, marks[position] + 1
            first, end = first_source[position], first_source[position + 1]
            effort -= end - first
            for move in range(first, end):
                entered = sources[move]
                source, wins = entered >> 1, entered & 1 == is_won
                before = open_moves[source]
                open_moves[source] = left = before - 1 if before and not wins else 0
                if before and not left:
                    values[source], marks[source] = stake if wins else -stake, mark
                    queue[last - tail] = source
                    tail += 1
        elif job.endings:
            stake, head, tail = abs(values[queue[0]]), 0, 0
        else:
            return DONE
    job.done, job.total, job.stake = head, tail, stake
    return PAUSED


def _prefetch_queue(job: Settling, head: int) -> None:
    """For each of three positions further down the queue, prefetch the next link that it will follow."""
    queue, first_source, ahead = job.queue, job.first_source, job.lookahead
    far, middle, near = queue[head - 3 * ahead], queue[head - 2 * ahead], queue[head - ahead]
    first_source.prefetch(far)
    job.marks.prefetch(far)
    job.value_array().prefetch(far)
    job.sources.prefetch(first_source[middle])
    for move in range(first_source[near], min(first_source[near + 1], first_source[near] + ahead)):
        job.first_move.prefetch(job.sources[move] >> 1)
