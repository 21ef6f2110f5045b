"""What a loop over a set does to collections and shared variables, as far as its own instructions tell."""

from collections.abc import Iterable

from gamesolve._compiler.frontend.bytecode import NULL
from gamesolve._compiler.frontend.flow import LOADS, Flow, Traversal

_ADDING = frozenset(("append", "appendleft", "extend", "add", "update"))
_REMOVING = frozenset(("remove", "discard"))
CHANGES = _ADDING | _REMOVING | {"insert", "pop", "popleft", "clear", "setdefault"}
_GROUPS = {"+": "+", "-": "+", "*": "*", "|": "|", "&": "&", "^": "^", "min": "min", "max": "max"}


def commute(symbols: Iterable[str]) -> bool:
    """Whether updates of an integer by these operators give one result in any order."""
    groups = {_GROUPS.get(symbol.rstrip("=")) for symbol in symbols}
    return len(groups) == 1 and None not in groups


def _expression_before(flow: Flow, end: int) -> range:
    """The instructions that leave the top of the stack as it is before `end`."""
    start = end - 1
    while start:
        op, target, _ = flow.instructions[start - 1]
        is_else_branch = op == "jump" and start < target <= end
        if flow.depths.get(start, 2**31) < flow.depths[end] and not is_else_branch:
            break
        start -= 1
    return range(start, end)


def _text(flow: Flow, span: range) -> str:
    return repr(
        [flow.instructions[index][:2] for index in span if flow.instructions[index].argument is not NULL]
    )


def _argument_of_call(flow: Flow, attribute: int) -> str:
    """What is passed to the method that is looked up at this instruction."""
    height = flow.depths[attribute] + 2
    for index in range(attribute + 1, len(flow.instructions)):
        if flow.instructions[index][:2] == ("call", (1, ())) and flow.depths.get(index) == height:
            return _text(flow, range(attribute + 1, index))
    return ""


def watches_its_changes(flow: Flow, loop: Traversal, local: set[str]) -> bool:
    """Whether a round can see what earlier rounds did to a collection, other than to the member in hand.

    A flood fill asks whether a cell has been seen and then adds that very cell, which no order can change.
    """
    instructions = flow.instructions
    changed: dict[str, dict[str, set[str]]] = {}
    measured, asked, tallied = set(), dict[str, set[str]](), dict[str, set[str]]()
    for index in loop.body:
        (op, name, _), after = instructions[index], instructions[index + 1]
        if op == "store_item":
            start = _expression_before(flow, _expression_before(flow, index).start).start
            if instructions[index - 1].op == "swap":  # `+=` and its like have copied the owner and the key.
                start = _expression_before(flow, start).start
            if instructions[start].op in LOADS:
                changed.setdefault(instructions[start].argument, {})
                if symbol := tally_at(flow, index):
                    tallied.setdefault(instructions[start].argument, set()).add(symbol)
        if op not in LOADS or name in local or name == loop.work_list:
            continue
        if after.op == "attribute" and after.argument in CHANGES:
            changed.setdefault(name, {}).setdefault(after.argument, set()).add(
                _argument_of_call(flow, index + 1)
            )
        elif after[:2] == ("binary", "in"):
            asked.setdefault(name, set()).add(_text(flow, _expression_before(flow, index)))
        elif after.op in ("jump_if", "jump_unless", "unary") or (
            instructions[index - 1].op == "global"
            and instructions[index - 1].argument in ("len", "sum", "min", "max")
        ):
            measured.add(name)
    for name, methods in changed.items():
        added, removed = (
            set().union(*(methods.get(each, ()) for each in kind)) for kind in (_ADDING, _REMOVING)
        )
        is_mixed = (added and removed and added != removed) or (
            name in tallied and not commute(tallied[name])
        )
        is_indirect = (added or removed) and not asked.get(name, set()) <= added | removed
        if name not in local and (name in measured or is_mixed or is_indirect or "clear" in methods):
            return True
    return False


def tally_at(flow: Flow, store: int) -> str | None:
    """The operator, if an assignment is `counts[key] += n` or `counts[key] = counts.get(key, 0) + n`."""
    instructions = flow.instructions
    if instructions[store - 1].op == "swap":
        op, symbol, _ = instructions[store - 3]
        return symbol if op == "binary" and commute([symbol]) else None
    owner = _expression_before(flow, _expression_before(flow, store).start)
    value = [instructions[index][:2] for index in _expression_before(flow, owner.start)]
    if value[:2] != [instructions[owner.start][:2], ("attribute", "get")] or value[-1][0] != "binary":
        return None
    last = owner.start - 1
    is_left_operand = instructions[_expression_before(flow, last).start - 1].op == "call"
    return instructions[last].argument if is_left_operand and commute([instructions[last].argument]) else None
