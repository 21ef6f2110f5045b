"""Generators, iterators and caches do their work when Python does, or are refused."""

import collections
import dataclasses
import functools
import heapq

import pytest
from native_functions import assert_same_as_python, compile_function, digest

from gamesolve import CompileError

pytestmark = pytest.mark.usefixtures("unoptimised")

# Each takes `items`, a generator that watches and changes the collections, and logs its steps.
CONSUMERS = [
    "s.difference_update(items, (x,))",
    "s.intersection_update(items)",
    "s.symmetric_difference_update(items)",
    "s.update(items)",
    "s.difference(items)",
    "s.intersection(items)",
    "s.symmetric_difference(items)",
    "s.union(items)",
    "s.issubset(items)",
    "s.issuperset(items)",
    "s.isdisjoint(items)",
    "queue.extend(items)",
    "queue.extendleft(items)",
    "log.extend(items)",
    "counts.update(items)",
    "counts.subtract(items)",
    "heapq.nsmallest(y, items, key=rank)",
    "heapq.nlargest(y, items)",
    "sorted(items, key=rank)",
    "len(heapq.nlargest(x, (n for n in ()), key=rank)) + len(sorted([], key=lambda pair: pair[1]))",
    "max(items, key=rank)",
]


@pytest.mark.parametrize("consumer", CONSUMERS)
def test_a_method_reads_an_iterator_when_python_does(consumer):
    source = f"""
def function(x, y):
    s, log, queue, counts = {{0, 1, x}}, [], collections.deque([y]), collections.Counter()
    def watching():
        for n in (1, 0, x, y, 2, 7):
            log.append(len(s) + 10 * len(queue) + 100 * len(counts))
            if n == 2 and y == 3:
                s.add(9)
            yield n
    def rank(n):
        log.append(-n)
        return n % 3
    items = watching()
    result = {consumer}
    return digest([result, s, log, list(queue), dict(counts)])
"""
    exec(source, namespace := {"collections": collections, "heapq": heapq, "digest": digest})
    assert_same_as_python(namespace["function"])


@dataclasses.dataclass(frozen=True)
class Board:
    size: int
    marks: tuple = ()

    @functools.cached_property
    def free(self):
        cells = []
        for cell in range(self.size):
            cells.append(cell)
        return cells

    @functools.cached_property
    def groups(self):
        return {0: {self.size}}

    @functools.cached_property
    def steps(self):
        return (cell for cell in range(self.size))

    @functools.cached_property
    def count(self):
        return len(self.marks)


@functools.cache
def cells_of(size):
    return list(range(size))


def reads_caches(x, y):
    board, seen = Board(x), {y}
    free = list(board.free)
    free.append(y)
    seen.add(x)
    return digest([free, sorted(board.free), board.groups, cells_of(y), seen])


def helper_reads_the_loop_variable(x, y):
    def cells():
        def is_wanted(offset):
            return (at + offset) % 3 != y

        for at in range(x):
            if is_wanted(0) and is_wanted(1):
                yield at
                yield sum(at + n for n in range(2) if is_wanted(n))

    def shifted():
        return last + x

    total = 0
    for last in cells():  # noqa: B007
        total = 3 * total + shifted()
    return total


def recursive_generator_reads_through_a_sibling(x, y):
    def walk(cell):
        if is_free(cell):
            yield cell
            yield from walk(cell + 2)

    def is_free(cell):
        return cell <= 6 and cell not in blocked

    blocked = {y}
    return digest(list(walk(x)))


@pytest.mark.parametrize(
    "function", [reads_caches, helper_reads_the_loop_variable, recursive_generator_reads_through_a_sibling]
)
def test_it_does_what_python_does(function):
    assert_same_as_python(function)


def changes_a_field_behind_the_cache(x, y):
    board = Board(x, [y])
    before = board.count
    board.marks.append(x)
    return before + board.count


def walking(change):
    source = f"""
def function(x, y):
    def walk(cell):
        if is_free(cell):
            yield cell
            yield from walk(cell + 1)
            yield from walk(cell + 2)
    def is_free(cell):
        return cell <= limit and cell not in seen and allows(cell)
    seen, limit, allows = set(), 6, lambda cell: True
    for cell in walk(x):
        {change}
    return x
"""
    exec(source, namespace := {})
    return namespace["function"]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x, y: Board(x).free.pop(), "free, which is cached"),
        (lambda x, y: Board(x).groups[0].add(y) or 1, "groups, which is cached"),
        (lambda x, y: sum(Board(x).steps), "steps, which is cached"),
        (lambda x, y: cells_of(x).pop(), "cells_of, which is cached"),
        (lambda x, y: cells_of(x) is cells_of(y), "list is list"),
        (changes_a_field_behind_the_cache, "count, which is cached"),
        (walking("seen.add(cell)"), "recursive generator walk"),
        (walking("limit = 4"), "recursive generator walk"),
        (walking("allows = lambda cell: False"), "recursive generator walk"),
    ],
)
def test_what_could_see_the_difference_is_refused(function, words):
    with pytest.raises(CompileError, match=words):
        compile_function(function)
