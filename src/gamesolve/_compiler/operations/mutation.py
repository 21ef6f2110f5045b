"""Finds out whether a call changes a value: while translating if it can, and otherwise as the code runs."""

import contextlib
from collections.abc import Callable, Hashable

from gamesolve._compiler.backend.builder import DeadEndError
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations import lists
from gamesolve._compiler.operations.packing import packed
from gamesolve._compiler.types.markers import CONTENTS
from gamesolve._compiler.types.shapes import Value, known, record
from gamesolve._packing.layouts import Layout, word_count


def contents(b: Context, state: Value) -> Value:
    """Give a state as its own key. Whether its parts are shared is checked where the state is packed."""
    return record(CONTENTS, [state])


def unchanged(
    b: Context, layout: Layout, arguments: list[Value], call: Callable[[], Value], complaint: str
) -> Value:
    """Translate a call, with a fault if it leaves its first argument different, as the layout holds it."""
    fact, state = ("changes its argument", b.new_site()), arguments[0]
    before = packed(b, layout, contents(b, state)) if b.assumptions.holds(fact) else None
    first = len(b.changes)
    result = call()
    if _touches(b, b.changes[first:], record(tuple, arguments)):
        b.assumptions.note(fact)
        b.pin()
    if before is not None:
        after = packed(b, layout, state)
        for index in range(word_count(layout)):
            b.fail_if(b.compare("ne", b.load(before, index), b.load(after, index)), complaint)
    return result


def _touches(b: Context, changes: list[Hashable], value: Value) -> bool:
    return not set(changes).isdisjoint(lists.sites_in(b, value.shape))


def _changes_of(b: Context, function: Value, arguments: list[Value]) -> list[Hashable]:
    """Translate a call into code that never runs, and give what it would change."""
    block, b.block, first = b.block, b.new_block(), len(b.changes)
    with contextlib.suppress(DeadEndError):
        b.call(function, arguments, {})
    b.block, changes = block, b.changes[first:]
    del b.changes[first:]
    return changes


@primitive
def may_change(b: Context, function: Value, value: Value) -> Value:
    """Whether `function(value)` may change anything that the value leads to."""
    return known(_touches(b, _changes_of(b, function, [value]), value))


@primitive
def may_assign(b: Context, name: Value, function: Value, *arguments: Value) -> Value:
    """Whether a call may assign to the attribute of this name, of any object."""
    changes = _changes_of(b, function, list(arguments))
    return known(name.constant in changes)


@primitive
def may_share(b: Context, first: Value, second: Value) -> Value:
    """Whether two values may lead to one list or box."""
    return known(_touches(b, list(lists.sites_in(b, first.shape)), second))
