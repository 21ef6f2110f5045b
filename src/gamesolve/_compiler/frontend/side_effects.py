"""Recognises, in a function's instructions, the ways to change a collection that no order can affect.

They are a tally (`counts[key] += n`), a test-and-set (`if cell not in seen: seen.add(cell)`), and a change
that is undone (`path.add(cell)`, and later `path.remove(cell)`). Two expressions count as one if they have
the same instructions.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

from gamesolve._compiler.frontend.bytecode import NULL
from gamesolve._compiler.frontend.flow import LOADS, STORES, Flow, reachable

_Text = list[tuple[str, Any]]
_GROUPS = {"+": "+", "-": "+", "*": "*", "|": "|", "&": "&", "^": "^", "min": "min", "max": "max"}
_BRANCHES = "jump_if", "jump_unless"
_STATEMENT_ENDS = *_BRANCHES, "store", "store_cell", "store_item", "pop", "return", "yield", "jump"
_MARKING = "[]=", "del", "add", "append", "remove", "discard", "pop"
_UNDOING = {"add": ("remove", "discard"), "remove": ("add",), "discard": ("add",)}


def group_of(symbols: Iterable[str]) -> str | None:
    """The one operator that stands for all of these, if their updates of an integer commute."""
    groups = {_GROUPS.get(symbol.rstrip("=")) for symbol in symbols}
    return groups.pop() if len(groups) == 1 else None


def _operands(flow: Flow, end: int, count: int) -> list[range]:
    """The instructions that compute each of the top `count` values of the stack, as it is before `end`."""
    start = end - 1
    while start:
        op, target, _ = flow.instructions[start - 1]
        is_else_branch = op == "jump" and start < target <= end
        if flow.depths.get(start, 2**31) < flow.depths[end] and not is_else_branch:
            break
        start -= 1
    return [*(_operands(flow, start, count - 1) if count > 1 else ()), range(start, end)]


def _text(flow: Flow, span: range) -> _Text:
    return [flow.instructions[index][:2] for index in span if flow.instructions[index].argument is not NULL]


class _Keyed(NamedTuple):
    """An instruction that applies "in", "[]", "[]=", "del" or a method to a collection and a key."""

    action: str
    owner: _Text
    key: _Text


@functools.lru_cache(maxsize=1024)
def _keyed(flow: Flow) -> dict[int, _Keyed]:
    found = {}
    for index in sorted(flow.depths):
        op, argument, _ = flow.instructions[index]
        if op == "binary" and argument == "in":
            found[index] = _Keyed("in", *[_text(flow, each) for each in _operands(flow, index, 2)[::-1]])
        elif (op, argument) == ("binary", "[]") or op in ("store_item", "delete_item"):
            action = {"binary": "[]", "store_item": "[]=", "delete_item": "del"}[op]
            found[index] = _Keyed(action, *[_text(flow, each) for each in _operands(flow, index, 2)])
        elif op == "call" and argument[0]:
            method, _, key, *_ = (_text(flow, each) for each in _operands(flow, index, argument[0] + 2))
            if method and method[-1][0] == "attribute":
                found[index] = _Keyed(method[-1][1], method[:-1], key)
    return found


@functools.lru_cache(maxsize=1024)
def tallies(flow: Flow) -> dict[int, str]:
    """The operator of each `counts[key] += n` or `counts[key] = counts.get(key, 0) + n`.

    It is listed under both the instruction that reads the item and the one that stores it.
    """
    found, keyed = {}, _keyed(flow)
    for store in (index for index, each in keyed.items() if each.action == "[]="):
        is_in_place = flow.instructions[store - 1].op == "swap"
        update = store - 3 if is_in_place else _operands(flow, store, 2)[0].start - 1
        op, symbol, _ = flow.instructions[update]
        if op == "binary" and group_of([symbol]) and update + 1 not in flow.targets:
            end = _operands(flow, update, 1)[0].start
            read = keyed.get(end - 1)
            is_same = read and read.action in ("[]", "get") and read[1:] == keyed[store][1:]
            if is_in_place or (is_same and end not in flow.targets):
                found[end - 1] = found[store] = symbol
    return found


@functools.lru_cache(maxsize=1024)
def undone_changes(flow: Flow) -> dict[int, int]:
    """Each `add` or removal that is undone unless the function returns `True`, and the one that undoes it."""
    found, keyed = {}, _keyed(flow)
    for first, change in keyed.items():
        for last, other in keyed.items():
            if last > first and other.action in _UNDOING.get(change.action, ()) and other[1:] == change[1:]:
                if not any(
                    index == first
                    or (flow.instructions[index].op == "return" and not _follows_true(flow, index))
                    for index in reachable([first + 1], flow.successors, {last})
                ):
                    found[first] = last
                break
    return found


def _follows_true(flow: Flow, index: int) -> bool:
    recent = flow.instructions[index - 3 : index]
    return any(each.op == "const" and each.argument is True for each in recent)


class Test(NamedTuple):
    """A test of a key, after which the function goes on with that same key."""

    mark: int | None
    """The instruction that adds, removes or stores the key, if there is one: this is then a test-and-set."""
    inputs: frozenset[str]
    """The variables beside the key on which the outcome of the test acts."""


@functools.lru_cache(maxsize=1024)
def tests(flow: Flow) -> dict[int, Test]:
    """The function's tests of keys, by instruction."""
    reads = [index for index, each in _keyed(flow).items() if each.action in ("in", "[]", "get")]
    return {index: test for index in reads if (test := _test_at(flow, index))}


def mark_at(flow: Flow, index: int) -> str | None:
    """How the key was tested ("in", "[]" or "get"), if this instruction is the mark of a test-and-set."""
    return next((_keyed(flow)[at].action for at, test in tests(flow).items() if test.mark == index), None)


def _test_at(flow: Flow, index: int) -> Test | None:
    instructions, keyed = flow.instructions, _keyed(flow)
    _, owner, key = keyed[index]
    is_plain = all(op in (*LOADS, "build_tuple") for op, _ in key)
    names = {name for op, name in key + owner if op in LOADS} if is_plain else set()
    branch = _end_of_statement(flow, index)
    if instructions[branch].op not in (*_BRANCHES, "return"):
        return None
    heads = {head for head, body in flow.bodies.items() if index in body}
    sides = [reachable([each], flow.successors, heads) for each in flow.successors[branch]] or [set(), set()]
    region = sorted(sides[0] ^ sides[1])
    changes = [at for at in region if at in keyed and keyed[at].action in _MARKING]
    mark = next((at for at in changes if keyed[at][1:] == (owner, key) and at not in tallies(flow)), None)
    copies = [range(at, at + len(key)) for at in region if _text(flow, range(at - len(key), at)) == key]
    loaded = {instructions[at].argument for at in region if instructions[at].op in LOADS}
    is_handed_on = copies or (is_plain and loaded.issuperset(name for op, name in key if op in LOADS))
    if mark is None and not is_handed_on:
        is_predicate = is_plain and not flow.loops and not changes
        return Test(None, frozenset()) if is_predicate else None

    ignored = {at - len(key) for copy in copies for at in copy} | _distances(flow, index, region)
    for at in region:  # A further condition decides only whether this iteration is one that would mark.
        if instructions[at].op in _BRANCHES and at < (mark or region[-1]):
            ways = [reachable([each], flow.successors, heads) for each in flow.successors[at]]
            if mark is None or not all(mark in way for way in ways):
                ignored.update(_operands(flow, at, 1)[0])
    loads = {at for at in region if instructions[at].op in LOADS} - ignored
    used = [{instructions[at].argument for at in side & loads} for side in sides]
    names |= {instructions[at].argument for at in region if instructions[at].op in STORES}
    item = [*owner, *key, ("binary", "[]")]
    is_stored = mark is not None and keyed[mark].action == "[]="
    if is_stored and any(at in tallies(flow) or keyed[at].owner == item for at in changes):
        names |= used[0] & used[1]  # One side starts a total or a group, and the other adds to it.
    return Test(mark, frozenset((used[0] | used[1]) - names).intersection(flow.live[index]))


def _end_of_statement(flow: Flow, index: int) -> int:
    while flow.instructions[index].op not in _STATEMENT_ENDS and flow.successors[index]:
        index += 1
    return index


def _distances(flow: Flow, test: int, region: list[int]) -> set[int]:
    """The loads of a breadth-first search's distance, in `distance[cell] + 1` or `steps + 1`."""
    instructions, keyed, found = flow.instructions, _keyed(flow), set[int]()
    is_queue = any(each.is_queue and test in each.body for each in flow.traversals.values())
    for index in flow.depths:
        if instructions[index][:2] == ("binary", "+") and instructions[index - 1][:2] == ("const", 1):
            span = _operands(flow, index, 2)[0]
            if span[-1] in keyed and (is_queue or keyed[span[-1]].owner == keyed[test].owner):
                found.update(span)
            elif is_queue and len(span) == 1:
                found.update(at for at in region if instructions[at][:2] == instructions[span[0]][:2])
    return found


def reads_item_in_hand(flow: Flow, index: int) -> bool:
    """Whether the instruction looks up the item that a work list's loop has just taken."""
    keyed = _keyed(flow).get(index)
    for loop in flow.traversals.values():
        if keyed and loop.work_list and index in loop.body:
            taken = set()
            for op, name, _ in flow.instructions[_end_of_statement(flow, loop.step) :]:
                if op not in STORES:
                    break
                taken.add(name)
            if all(op == "build_tuple" or (op in LOADS and name in taken) for op, name in keyed.key):
                return True
    return False
