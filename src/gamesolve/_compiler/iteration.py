"""Iterators. Stepping one gives an item and a new iterator; a generator's code is inlined there."""

import enum
from typing import TYPE_CHECKING

from gamesolve._compiler import sequences
from gamesolve._compiler.arithmetic import checked, word_of
from gamesolve._compiler.builder import Block, DeadEndError, Edge
from gamesolve._compiler.markers import (
    OVER_RANGE,
    OVER_SEQUENCE,
    STRICT_ZIP,
    Paused,
    Routine,
    is_iterator,
)
from gamesolve._compiler.shapes import (
    UnsupportedError,
    Value,
    class_of,
    describe,
    items_of,
    known,
    number,
    record,
)

if TYPE_CHECKING:
    from gamesolve._compiler.translator import Translator

Steps = tuple[list[Edge], list[Block]]
"""Edges that pass on `(item, iterator)`, and the blocks in which there was no item left."""

_VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
_COLLECTIONS = (frozenset, set, dict, enum.EnumType, *_VIEWS)


def start(b: "Translator", iterable: Value) -> Value:
    if is_iterator(iterable.shape):
        return iterable
    if class_of(iterable.shape) is range:
        first, stop, step = items_of(iterable)
        return record(OVER_RANGE, (number(word_of(b, first)), stop, step))
    if class_of(iterable.shape) in _COLLECTIONS:
        iterable = b.fold(tuple, iterable)
    if not sequences.is_sequence(iterable):
        raise UnsupportedError(f"a loop over {describe(iterable.shape)}")
    return record(OVER_SEQUENCE, (iterable, number(0)))


def step(b: "Translator", iterator: Value) -> Steps:
    more: list[Edge] = []
    done: list[Block] = []
    generators: dict[Routine, list[Edge]] = {}
    for block, case in b.cases(iterator):
        b.block = block
        kind = class_of(case.shape)
        if isinstance(kind, Paused):
            generators.setdefault(kind.routine, []).append((block, case))
        elif kind == OVER_RANGE:
            _step_range(b, case, (more, done))
        elif kind == OVER_SEQUENCE:
            _step_sequence(b, case, (more, done))
        else:
            _step_zip(b, case, (more, done))
    for routine, entries in generators.items():
        yielded, finished = b.resume(routine, entries)
        more += yielded
        done += finished
    return more, done


def _step_range(b: "Translator", iterator: Value, steps: Steps) -> None:
    current, stop, stride = items_of(iterator)
    try:
        now, end, by = (word_of(b, part) for part in (current, stop, stride))
    except DeadEndError:
        return
    rising, below, above = b.compare("sgt", by, 0), b.compare("slt", now, end), b.compare("sgt", now, end)
    b.block, finished = b.branch(b.op(f"select i1 {rising}, i1 {below}, i1 {above}"))
    steps[1].append(finished)
    following = b.binary("add nsw", now, by) if by in ("1", "-1") else checked(b, "add", now, by)
    steps[0].append(
        (b.block, record(tuple, (current, record(OVER_RANGE, (number(following), stop, stride)))))
    )


def _step_sequence(b: "Translator", iterator: Value, steps: Steps) -> None:
    sequence, index = items_of(iterator)
    size = word_of(b, b.split(lambda case: sequences.length(b, case), sequence))
    b.block, finished = b.branch(b.compare("slt", index.words[0], size))
    steps[1].append(finished)
    try:
        item = b.split(lambda case: sequences.item_within(b, case, index.words[0]), sequence)
    except DeadEndError:
        return
    following = record(OVER_SEQUENCE, (sequence, number(b.binary("add nsw", index.words[0], 1))))
    steps[0].append((b.block, record(tuple, (item, following))))


def _step_zip(b: "Translator", iterator: Value, steps: Steps) -> None:
    kind, inners = class_of(iterator.shape), items_of(iterator)
    uneven: list[Block] = []
    pairs = []
    for place, inner in enumerate(inners):
        more, done = step(b, inner)
        if kind == STRICT_ZIP and place:
            uneven += done
        else:
            for other in inners[1:] if kind == STRICT_ZIP else ():
                if done:
                    b.merge([(block, known(None)) for block in done])
                    extra, done = step(b, other)
                    uneven += [block for block, _ in extra]
            steps[1].extend(done)
        if not more:
            break
        pairs.append(items_of(b.merge(more)))
    else:
        items, rests = zip(*pairs, strict=True)
        steps[0].append((b.block, record(tuple, (record(tuple, items), record(kind, rests)))))
    for block in uneven:
        b.block = block
        try:
            b.fail("the arguments of zip differ in length")
        except DeadEndError:
            continue
