"""Iterators. Stepping one gives an item and a new iterator; a generator's code is inlined there."""

import contextlib
import enum
import types
from collections.abc import Callable
from typing import Any

from gamesolve._compiler.backend.builder import DeadEndError
from gamesolve._compiler.backend.ir import Block, Word
from gamesolve._compiler.backend.values import Edge
from gamesolve._compiler.interpreter.context import Context, Step, primitive
from gamesolve._compiler.operations import bitmasks, lists, sequences
from gamesolve._compiler.operations.arithmetic import checked, from_flag, word_of
from gamesolve._compiler.types.markers import (
    OVER_BITS,
    OVER_KEYS,
    OVER_MEMBERS,
    OVER_RANGE,
    OVER_SEQUENCE,
    STRICT_ZIP,
    IteratorKind,
    PythonRoutine,
    Suspended,
    holds_iterator,
    is_iterator,
)
from gamesolve._compiler.types.shapes import (
    NONE,
    Buffer,
    Record,
    UnsupportedError,
    Value,
    describe,
    folded,
    items_of,
    known,
    number,
    record,
)
from gamesolve._identity.anatomy import VIEWS
from gamesolve._packing.fitting import SHORT

_COLLECTIONS = (frozenset, set, *VIEWS)


def start(b: Context, iterable: Value) -> Value:
    """Translate `iter(iterable)`. A constant set keeps Python's own order."""
    if is_iterator(iterable.shape):
        return iterable
    if iterable.cls is range:
        first, stop, step = items_of(iterable)
        return record(OVER_RANGE, (number(word_of(b, first)), stop, step))
    if iterable.is_known and iterable.cls is enum.EnumType:
        b.guard_class(iterable.constant)
    if iterable.is_known and (
        iterable.cls in (*_COLLECTIONS, enum.EnumType) or b.lift(iterable.constant) is not None
    ):
        iterable = b.fold(tuple, iterable)
    if sequences.is_indexable(iterable):
        if isinstance(iterable.shape, Record) and iterable.shape.items:
            iterable = sequences.as_array(b, iterable) if len(iterable.shape.items) > 4 else iterable
        return record(OVER_SEQUENCE, (iterable, number(0)))
    method = b.member(iterable.cls, "__iter__")
    if not isinstance(method, types.FunctionType):
        raise UnsupportedError(f"a loop over {describe(iterable.shape)}")
    return b.split(lambda case: require_iterator(case, "__iter__ giving"), b.run(method, iterable))


def require_iterator(value: Value, what: str) -> Value:
    if not is_iterator(value.shape):
        raise UnsupportedError(f"{what} {describe(value.shape)}")
    return value


def _watching(kind: IteratorKind) -> Callable[..., Any]:
    def emit(b: Context, items: Value) -> Value:
        return b.split(lambda case: record(kind, (case, number(0), folded(lists.stamp(b, case)))), items)

    return primitive(emit)


keys_of, members_of = _watching(OVER_KEYS), _watching(OVER_MEMBERS)
"""These give the prelude iterators over the list inside a collection, which must not change meanwhile."""


def few_items(values: list[Value]) -> Value | None:
    """If the last iterator among the values is at the start of a short constant or tuple, give that."""
    iterator = next((value for value in reversed(values) if holds_iterator(value.shape)), NONE)
    if iterator.cls != OVER_SEQUENCE:
        return None
    source, index = items_of(iterator)
    is_few = len(source.constant) <= SHORT if source.is_known else isinstance(source.shape, Record)
    return source if is_few and index.words == (0,) else None


def step(b: Context, iterator: Value) -> Step:
    steps = Step([], [])
    generators: dict[PythonRoutine, list[Edge]] = {}
    for block, case in b.cases(iterator):
        b.block, kind = block, case.cls
        with contextlib.suppress(DeadEndError):
            if isinstance(kind, Suspended):
                generators.setdefault(kind.routine, []).append((block, case))
            elif kind == OVER_RANGE:
                _step_range(b, case, steps)
            elif kind in (OVER_SEQUENCE, OVER_KEYS, OVER_MEMBERS):
                _step_sequence(b, case, steps)
            elif kind == OVER_BITS:
                _step_bits(b, case, steps)
            else:
                _step_zip(b, case, steps)
    for routine, entries in generators.items():
        more, done = b.resume(routine, entries)
        steps.more.extend(more)
        steps.done.extend(done)
    return steps


def _give(b: Context, steps: Step, item: Value, rest: Value, is_unordered: Value = known(False)) -> None:  # noqa: B008
    steps.more.append((b.block, record(tuple, (item, rest, is_unordered))))


def _unless_done(b: Context, steps: Step, has_more: Word) -> None:
    if has_more == 0:
        steps.done.append(b.block)
        raise DeadEndError
    if has_more != 1:
        b.block, finished = b.branch(has_more)
        steps.done.append(finished)


def _step_range(b: Context, iterator: Value, steps: Step) -> None:
    current, stop, stride = items_of(iterator)
    now, end, by = (word_of(b, part) for part in (current, stop, stride))
    if isinstance(by, int):
        _unless_done(b, steps, b.compare("slt" if by > 0 else "sgt", now, end))
    else:
        rising, below, above = b.compare("sgt", by, 0), b.compare("slt", now, end), b.compare("sgt", now, end)
        _unless_done(b, steps, b.op(f"select i1 {rising}, i1 {below}, i1 {above}"))
    following = b.binary("add nsw", now, by) if by in (1, -1) else checked(b, "add", now, by)
    _give(b, steps, current, record(OVER_RANGE, (number(following), stop, stride)))


def _step_sequence(b: Context, iterator: Value, steps: Step) -> None:
    kind, (sequence, index, *stamp) = iterator.cls, items_of(iterator)
    place = index.words[0]

    def measure(case: Value) -> Value:
        if stamp and isinstance(case.shape, Buffer):
            has_changed = b.compare("ne", lists.stamp(b, case), word_of(b, stamp[0]))
            b.fail_if(has_changed, "a dict, a set or a deque changes while a loop goes through it")
        size = sequences.length(b, case)
        is_unordered = b.compare("sgt", size, 1) if kind == OVER_MEMBERS else lists.is_unordered(b, case)
        return record(tuple, (number(size), from_flag(b, is_unordered)))

    size, is_unordered = items_of(b.split(measure, sequence))
    _unless_done(b, steps, b.compare("slt", place, size.words[0]))
    item = b.split(lambda case: sequences.item_within(b, case, place), sequence)
    _give(
        b,
        steps,
        item,
        record(
            kind,
            (
                sequence,
                number(place + 1 if isinstance(place, int) else b.binary("add nsw", place, 1)),
                *stamp,
            ),
        ),
        is_unordered,
    )


def _step_bits(b: Context, iterator: Value, steps: Step) -> None:
    left, is_unordered = items_of(iterator)
    for block, bitmask in b.cases(left):
        b.block = block
        _unless_done(b, steps, b.compare("eq", word_of(b, b.run(bitmasks.is_empty, bitmask)), 0))
        member, rest = bitmasks.take_first(b, bitmask)
        _give(b, steps, member, record(OVER_BITS, (rest, is_unordered)), is_unordered)


def _step_zip(b: Context, iterator: Value, steps: Step) -> None:
    kind, inners = iterator.cls, items_of(iterator)
    uneven: list[Block] = []
    taken = []
    for place, inner in enumerate(inners):
        more, done = step(b, inner)
        if kind == STRICT_ZIP and place:
            uneven += done
        else:
            for other in inners[1:] if kind == STRICT_ZIP else ():
                if done:
                    b.merge([(block, NONE) for block in done])
                    extra, done = step(b, other)
                    uneven += [block for block, _ in extra]
            steps.done.extend(done)
        if not more:
            break
        taken.append(items_of(b.merge(more)))
        b.fail_if(b.compare("ne", word_of(b, taken[-1][2]), 0), lists.ORDER_MATTERS)
    else:
        items, rests, _ = zip(*taken, strict=True)
        _give(b, steps, record(tuple, items), record(kind, rests))
    for block in uneven:
        b.block = block
        with contextlib.suppress(DeadEndError):
            b.fail("the arguments of zip differ in length")
