"""`sorted` and `list.sort`. Any stable sort gives Python's result, provided that the order is total."""

from typing import Any

from gamesolve._compiler.interpreter.context import Context, outlined, primitive
from gamesolve._compiler.operations.bitmasks import ascending, sorts_by_fields
from gamesolve._compiler.operations.lists import integers, push, put, set_length, set_unordered, shuffled
from gamesolve._compiler.operations.sequences import at, view
from gamesolve._compiler.prelude.support import fault, refuse
from gamesolve._compiler.types.shapes import (
    Array,
    Buffer,
    Known,
    Number,
    Record,
    Shape,
    TaggedUnion,
    Value,
    as_record,
    is_real,
    known,
)
from gamesolve._packing.records import orders_by_fields

_FEW = 24  # Up to this many items, an insertion sort is quicker than merging.


@primitive
def totally_ordered(b: Context, value: Value) -> Value:
    """Whether the value's `<` is a total order. That of sets, or a user's own, need not be."""

    def is_total(shape: Shape | None) -> bool:
        if isinstance(shape, TaggedUnion):
            return all(map(is_total, shape.variants))
        if isinstance(shape, Array | Buffer):
            return is_total(shape.item if isinstance(shape, Array) else b.assumptions.shape_at(shape.site))
        if shape is None or isinstance(shape, Number) or is_real(shape):
            return True
        if shape.cls in (int, bool, str, type(None)):
            return True
        fields: Record | None = as_record(shape)
        if fields is None:
            return isinstance(shape, Known) and isinstance(shape.value, int | str)
        is_by_items = isinstance(fields.cls, type) and (
            issubclass(fields.cls, tuple) or orders_by_fields(fields.cls, "__lt__")
        )
        return is_by_items and all(map(is_total, fields.items))

    return known(is_total(value.shape))


def sorted_(items: Any, /, *, key: Any = None, reverse: bool = False) -> list[Any]:
    if key is None and sorts_by_fields(items) and totally_ordered(members := ascending(items)):
        return members[::-1] if +reverse else list(members)
    result = list(items)
    sort(result, key=key, reverse=reverse)
    return result


def sort(items: list[Any], /, *, key: Any = None, reverse: bool = False) -> None:
    size, was_unordered, is_reversed = len(items), shuffled(items), bool(+reverse)
    if key is None:
        ranks = items
    else:
        if not size:
            set_unordered(items, False)
            return
        at(items, 0)  # This ends the translation of a list that is always empty, whose items have no shape.
        # While Python sorts a list, the list looks empty.
        ranks, unsorted = [], list(items) if was_unordered else view(items)
        set_length(items, 0)
        for item in unsorted:
            push(ranks, key(item))
            if items:
                fault("a list changes while it is sorted")
        set_length(items, size)
    if not totally_ordered(ranks):
        refuse("a sort of sets, or of objects with an order of their own; give a key of numbers or strings")
    if size <= _FEW:
        for end in range(1, size):
            item, rank = at(items, end), at(ranks, end)
            while end and (at(ranks, end - 1) < rank if is_reversed else rank < at(ranks, end - 1)):
                put(items, end, at(items, end - 1))
                if key is not None:
                    put(ranks, end, at(ranks, end - 1))
                end -= 1
            put(items, end, item)
            if key is not None:
                put(ranks, end, rank)
    else:
        order = _merge_sort(view(ranks), is_reversed)
        _rearrange(items, order)
        if key is not None:
            _rearrange(ranks, order)
    # Items that tie keep their order, so it stays arbitrary if it was.
    set_unordered(items, key is not None and was_unordered and _has_tie(items, ranks))


def _has_tie(items: list[Any], ranks: list[Any]) -> bool:
    for place in range(1, len(items)):
        if at(ranks, place - 1) == at(ranks, place) and at(items, place - 1) != at(items, place):
            return True
    return False


def _rearrange(items: list[Any], order: Any) -> None:
    before = list(view(items))
    for place in range(len(order)):
        put(items, place, at(before, at(order, place)))


@outlined
def _merge_sort(ranks: Any, is_reversed: bool) -> Any:
    """Give the indexes of the ranks in sorted order."""
    size, order, merged, run = len(ranks), integers(), integers(), 1
    for place in range(size):
        push(order, place)
        push(merged, place)
    while run < size:
        for first in range(0, size, 2 * run):
            left, right = first, min(first + run, size)
            middle, end = right, min(right + run, size)
            for place in range(first, end):
                takes_right = left == middle
                if left < middle and right < end:
                    earlier, later = at(ranks, at(order, left)), at(ranks, at(order, right))
                    takes_right = bool(earlier < later if is_reversed else later < earlier)
                put(merged, place, at(order, right if takes_right else left))
                left, right = left + (not takes_right), right + takes_right
        order, merged, run = merged, order, 2 * run
    return view(order)
