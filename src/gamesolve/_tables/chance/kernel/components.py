"""A graph's strongly connected components, and whether play must leave each of them."""

from gamesolve._tables.chance.kernel.chance_job import CLEAR, DONE, ENDLESS, FULL, PAUSED, SHARED, ChanceJob

PLACED = 2**32 - 1
"""The mark of a position that is in `order`."""


def split(job: ChanceJob) -> int:
    """Fill `order` by Tarjan's algorithm. In a component, positions are in postorder.

    A mark is the earliest visit that the position is known to lead back to. `path` has the position, its next
    move and its own visit for each level. Positions that wait for their component are at the end of `order`.
    """
    first_move, targets, marks, path = job.first_move, job.targets, job.marks, job.path
    while job.stop < job.count:
        if job.effort < 0:
            return PAUSED
        if job.depth + 3 > job.path_room:
            return FULL
        if not job.depth:  # One stage of a game has more roots than position 0.
            if not marks[job.place]:
                _enter(job, job.place)
            job.place, job.effort = job.place + 1, job.effort - 1
            continue
        top = job.depth - 3
        position, move = path[top], path[top + 1]
        last, earliest = first_move[position + 1], marks[position]
        while move < last and marks[targets[move] >> 1]:
            earliest = min(earliest, marks[targets[move] >> 1])
            move += 1
        job.effort -= 4 * (1 + move - path[top + 1])
        marks[position], path[top + 1] = earliest, move
        if move < last:
            _enter(job, targets[move] >> 1)
        else:
            job.depth = top
            _leave(job, position, path[top + 2])
    return DONE


def _enter(job: ChanceJob, position: int) -> None:
    path, top = job.path, job.depth
    first, last = job.first_move[position], job.first_move[position + 1]
    job.visits += 1
    job.marks[position] = job.visits
    path[top], path[top + 1], path[top + 2] = position, first, job.visits
    job.depth = top + 3
    if first == last:
        job.largest = max(job.largest, abs(job.values[position]))
    elif job.is_paid:
        for move in range(first, last):
            job.largest_reward = max(job.largest_reward, abs(job.rewards[move]))


def _leave(job: ChanceJob, position: int, visit: int) -> None:
    order, marks = job.order, job.marks
    job.waiting += 1
    first = job.count - job.waiting
    order[first] = position
    if marks[position] < visit:
        return
    size = 1
    while size < job.waiting and marks[order[first + size]] >= visit:
        size += 1
    for step in range(size // 2):
        near, far = first + step, first + size - 1 - step
        order[near], order[far] = order[far], order[near]
    for step in range(size):
        member = order[first + step]
        marks[member] = PLACED
        order[job.stop + step] = 2 * member + (step == size - 1)
    job.stop += size
    job.waiting -= size


def rank(job: ChanceJob) -> int:
    """Mark each position with its place in `order`, plus 1, and find where its moves will start."""
    stop = min(job.count, job.place + job.effort)
    for place in range(job.place, stop):
        position = job.order[place] >> 1
        moves = job.first_move[position + 1] - job.first_move[position]
        job.marks[position], job.new_first_move[place + 1] = place + 1, job.new_first_move[place] + moves
    job.place = stop
    return PAUSED if stop < job.count else DONE


def renumber(job: ChanceJob) -> int:
    """Copy the places up to `stop` to the new arrays, under the numbers that `rank` gave."""
    first_move, targets, marks, place, effort = job.first_move, job.targets, job.marks, job.place, job.effort
    new_move = job.new_first_move[place]
    while place < job.stop and effort >= 0:
        position = job.order[place] >> 1
        first, last = first_move[position], first_move[position + 1]
        for move in range(first, last):
            job.new_targets[new_move] = 2 * (marks[targets[move] >> 1] - 1) + (targets[move] & 1)
            if job.is_paid:
                job.new_rewards[new_move] = job.rewards[move]
            new_move += 1
        job.new_odds[place] = job.odds[position]
        place, effort = place + 1, effort - 4 * (1 + last - first)
    job.place = place
    return PAUSED if place < job.stop else DONE


def take_next(job: ChanceJob) -> None:
    """Take the component after the current one."""
    order, stop = job.order, job.stop + 1
    while not order[stop - 1] & 1:
        stop += 1
    job.start = job.place = job.stop
    job.stop = stop


def check(job: ChanceJob) -> int:
    """Clear the mark of each position from which play may end, whatever the players do.

    That is so where some outcome, or else every move, leads to such a position. If it is so everywhere, play
    ends with probability 1. Otherwise the current component is `ENDLESS` among those that stay marked.
    """
    while True:
        status = _clear(job)
        if status != DONE or job.command == CLEAR:
            return status
        if job.open and not job.change:
            return ENDLESS
        if job.open:
            job.place, job.sweeps = job.start, job.sweeps + 1
        elif job.stop == job.count:
            return DONE
        else:
            take_next(job)
        job.open = job.change = 0
        if job.stop - job.start >= job.shared_size:
            return SHARED


def _clear(job: ChanceJob) -> int:
    """Go on with one pass of `check`. Marks are only ever cleared, so threads may share it."""
    first_move, targets, marks = job.first_move, job.targets, job.marks
    while job.place < job.stop and job.effort >= 0:
        # Passes go each way by turns, so that a long line of positions takes two.
        position = job.start + job.stop - 1 - job.place if job.sweeps & 1 else job.place
        job.place += 1
        job.effort -= 1
        if marks[position]:
            first, last, marked = first_move[position], first_move[position + 1], 0
            for move in range(first, last):
                marked += marks[targets[move] >> 1] != 0
            job.effort -= last - first
            if marked == 0 or (job.odds[position] != 0 and marked < last - first):
                marks[position], job.change = 0, 1
            else:
                job.open = 1
    return PAUSED if job.place < job.stop else DONE
