"""Finds the iterations of a loop over a set that race for a collection or a shared variable.

Each use of one inside such a loop, by whichever function, is listed under the loop and its allocation site.
Two uses conflict unless `_commute` knows that they do not. If both have a key, the machine code logs them and
stops when two iterations really meet at one key. Otherwise it stops at once.
"""

from collections.abc import Hashable
from typing import NamedTuple

from gamesolve._compiler.interpreter.context import Context, UnorderedLoop
from gamesolve._compiler.operations import lists
from gamesolve._compiler.operations.arithmetic import word_of
from gamesolve._compiler.operations.sequences import length
from gamesolve._compiler.prelude import dicts
from gamesolve._compiler.types.markers import CELL
from gamesolve._compiler.types.shapes import (
    NONE,
    Buffer,
    Record,
    Value,
    is_stand_in,
    items_of,
    number,
    record,
)

READS = "read", "has", "fetch", "size"
"""Any look at the contents; a test for a key; `mapping[key]`; the length of a list."""


class Use(NamedTuple):
    kind: str
    """One of `READS`, "add", "remove", "store", the operator of a tally, or "other".

    A change to one key that commutes with no other use of that key is "alone".
    """
    is_keyed: bool = False
    mark: Hashable = None
    """The two halves of a test-and-set share this. It is `True` for a flood fill's other tests."""
    is_in_while: bool = False
    callers: tuple[int, ...] = ()
    """The ids of the code objects of the user's calls that lead to it."""


def _is_filling(b: Context, use: Use) -> bool:
    """Whether the use is inside a `while` loop or a recursion, which is taken to be a flood fill."""
    return use.is_in_while or any(b.assumptions.holds(("recursive", code)) for code in use.callers)


def use_here(b: Context, kind: str, is_keyed: bool = False, mark: Hashable = None) -> Use:
    """A use by the current instruction."""
    calls = [call for call in b.calls if call.is_users]
    callers = tuple(dict.fromkeys(id(call.routine.code) for call in calls))
    return Use(kind, is_keyed, mark, any(call.is_in_while for call in calls), callers)


def _commute(b: Context, use: Use, change: Use) -> bool:
    is_tally = change.kind not in ("add", "remove", "store")
    is_one_mark = use.mark == change.mark and use.mark not in (None, True)
    if {"other", "alone"} & {use.kind, change.kind}:
        return False
    if use.kind == "size":
        return change.kind not in ("add", "remove")
    if use.kind not in READS:
        if use.kind == change.kind:
            are_marks = use.mark is not None and change.mark is not None
            is_fill = are_marks and (_is_filling(b, use) or _is_filling(b, change))
            return use.kind != "store" or is_one_mark or is_fill
        return "add" in (use.kind, change.kind) and not {use.kind, change.kind} & {"store", "remove"}
    if is_tally:
        return use.kind == "has" and use.mark not in (None, True)
    if use.kind == "fetch" and change.kind == "add":  # A key that is there keeps its value.
        return True
    if use.mark is None or is_one_mark:
        return is_one_mark
    return _is_filling(b, change) or (change.mark is not None and _is_filling(b, use))


def may_catch(b: Context) -> bool:
    return any(call.has_handlers for call in b.calls)


def enclosing_loops(b: Context) -> list[UnorderedLoop]:
    return [loop for call in b.calls for loop in call.unordered]


def storage_of(value: Value) -> Value:
    """The list that stands for a whole set, dict or deque. Any other value is given back."""
    while is_stand_in(value.cls) and isinstance(value.shape, Record):
        value = items_of(value)[0]
    return value


def _rivals(b: Context, loop: UnorderedLoop, site: Hashable, use: Use) -> list[Use]:
    """List the use under the loop, and give those that it conflicts with."""
    if site in loop.private_sites and not b.assumptions.holds(("shared", site)):
        return []
    if loop.is_repeated and use.kind == "has":
        use = use._replace(mark=use.mark or True)
    changes, reads = ("changes", loop.name, site), ("reads", loop.name, site)
    if use.kind not in READS:
        b.assumptions.add(changes, use)
    rivals = [change for change in b.assumptions.members(changes) if not _commute(b, use, change)]
    if use.kind not in READS:
        return rivals + [read for read in b.assumptions.members(reads) if not _commute(b, read, use)]
    if rivals and use.is_keyed:
        b.assumptions.add(reads, use)
    return rivals


def check(b: Context, use: Use, collection: Value, key: Value = NONE, value: Value = NONE) -> None:
    """Check one use of a collection, or of a closure's cell, against each loop around it."""
    if may_catch(b):  # A fetch or a removal then tells whether its key is there.
        use = Use("read" if use.kind in READS else "other")

    def one(whole: Value, storage: Value) -> Value:
        if not isinstance(storage.shape, Buffer):
            return NONE
        for loop in enclosing_loops(b):
            site = storage.shape.site
            # An iteration that finds a key marked would have marked it itself, had it come first.
            is_test = use.kind in READS and use.mark not in (None, True)
            changes = b.assumptions.members(("changes", loop.name, site)) if is_test else []
            for each in [use, *(change for change in changes if change.mark == use.mark)]:
                rivals = _rivals(b, loop, site, each)
                if rivals and each.is_keyed and all(rival.is_keyed for rival in rivals):
                    log(b, loop, whole, key, _entry(b, loop, each, value))
                elif rivals:
                    b.fail_if(b.compare("ult", storage.words[0], loop.start), lists.ORDER_MATTERS)
        return NONE

    b.split(lambda whole: b.split(lambda storage: one(whole, storage), storage_of(whole)), collection)


def _entry(b: Context, loop: UnorderedLoop, use: Use, value: Value) -> Value:
    """What is logged for a use. Two iterations may meet at a key only with equal entries."""
    is_mark = use.kind == "store" and use.mark is not None
    kind = b.site_for("read" if use.kind in READS else use.mark if is_mark else use.kind)
    return record(tuple, (number(loop.start if use.kind == "alone" else kind), NONE if is_mark else value))


def log(b: Context, loop: UnorderedLoop, collection: Value, key: Value, entry: Value, table: int = 0) -> None:
    """Have the machine code stop if another iteration has logged something else for this key."""
    storage = storage_of(collection)
    is_older = b.compare("ult", storage.words[0], loop.start)
    b.assumptions.note(("logged", loop.name))
    if loop.log is None or storage.cls == CELL:
        b.fail_if(is_older, lists.ORDER_MATTERS)
    elif is_older != 0:
        if not table and (collection.cls is list or hasattr(collection.cls, "popleft")):
            key = number(lists.checked_index(b, word_of(b, key), length(b, storage)))
        place = record(tuple, (number(b.binary("add", storage.words[0], table)), key))
        b.when(is_older, lambda: b.run(dicts.log_use, loop.log, number(loop.start), place, entry))  # type: ignore[arg-type]


def check_all_of(b: Context, value: Value) -> None:
    """Check a use that may look at everything that the value leads to."""
    for loop in enclosing_loops(b):
        raced = {site for site in lists.sites_in(b, value.shape) if _rivals(b, loop, site, Use("read"))}
        if raced:  # Only the outermost collection's address is at hand, to tell how old it is.
            storage = storage_of(value)
            address = storage.words[0] if raced == {getattr(storage.shape, "site", None)} else 0
            b.fail_if(b.compare("ult", address, loop.start), lists.ORDER_MATTERS)


def share(b: Context, collection: Value, values: list[Value]) -> None:
    """Note that lists which one iteration made are put where the next can find them."""
    for loop in enclosing_loops(b):
        target = getattr(storage_of(collection).shape, "site", None)
        if target not in loop.private_sites or b.assumptions.holds(("shared", target)):
            for shape in (*(value.shape for value in values), collection.shape):
                for site in loop.private_sites.intersection(lists.sites_in(b, shape)):
                    b.assumptions.note(("shared", site))


def loops_that_change(b: Context, collection: Value) -> list[UnorderedLoop]:
    site = getattr(storage_of(collection).shape, "site", None)
    return [loop for loop in enclosing_loops(b) if b.assumptions.members(("changes", loop.name, site))]


def has_changed(b: Context, loop: UnorderedLoop, value: Value, *, counts_filling: bool) -> bool:
    """Whether the loop changes something that the value leads to."""
    return any(
        counts_filling or not _is_filling(b, change)
        for site in lists.sites_in(b, value.shape, with_closures=True)
        for change in b.assumptions.members(("changes", loop.name, site))
    )
