"""What flows where in a function's instructions: loops, live variables and captured ones."""

import functools
import types
from collections.abc import Container, Iterable

import attrs

from gamesolve._compiler.frontend.bytecode import JUMPS, NULL, Handler, Instruction, decode
from gamesolve._compiler.frontend.handlers import in_flow_order
from gamesolve._compiler.frontend.stacks import rename_comprehension_variables, stacks_of, successors_of

LOADS = frozenset(("load", "capture", "load_cell", "make_cell"))
STORES = frozenset(("store", "store_cell", "delete", "make_cell"))
_WAYS_OUT = "return", "yield", "reraise"


@attrs.frozen(eq=False)
class Traversal:
    """A loop that takes an item at the instruction `step`: a `for`, or a `while` that pops a work list."""

    step: int
    body: frozenset[int]
    """The instructions from which the loop may go round again."""
    ends: frozenset[int]
    """The instructions that leave the loop when no item is left."""
    work_list: str | None = None
    is_queue: bool = False
    """Whether it is a work list whose oldest item is taken first."""

    @property
    def variable(self) -> str:
        """The name of a hidden variable that holds the arena's top at the start of the current iteration."""
        return f"<order at {self.step}>"


@attrs.frozen(eq=False)
class Flow:
    instructions: list[Instruction]
    successors: list[list[int]]
    depths: dict[int, int]
    """The height of the stack before each instruction."""
    targets: frozenset[int]
    loops: dict[int, frozenset[str]]
    """The head of each loop, and the variables assigned in it."""
    bodies: dict[int, frozenset[int]]
    """The head of each loop, and the instructions from which the loop may go round again."""
    in_while: frozenset[int]
    """The instructions inside a `while` loop."""
    traversals: dict[int, Traversal]
    live: list[tuple[str, ...]]
    """Before each instruction, the variables that may still be read."""
    always_raising: frozenset[int]
    """The instructions from which every path raises."""
    late_cells: frozenset[str]
    """The variables that may be assigned after a closure has captured them."""
    reassigned: frozenset[str]
    """The captured variables that may be assigned when they have a value already."""
    handlers: dict[int, Handler]
    """The handler of each instruction in a `try` that may raise. `successors` leaves these edges out."""
    handling: frozenset[int]
    """The instructions that only an exception leads to."""


def flow_of(code: types.CodeType, boxed: frozenset[str] = frozenset()) -> Flow:
    """Analyse a function's control flow.

    `boxed` variables live in memory, so assigning to one reads its address.
    """
    return _flow(code, id(code), boxed)  # Code objects that differ only in their files are equal.


@functools.lru_cache(maxsize=4096)
def assigned_by_closures(code: types.CodeType) -> frozenset[str]:
    """The captured variables that this function, or one inside it, assigns as `nonlocal`."""
    names: set[str] = set()
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            names |= assigned_by_closures(inner).intersection(inner.co_freevars)
    if code.co_freevars:
        names.update(arg for op, arg, _ in decode(code)[0] if op == "store_cell" and arg in code.co_freevars)
    return frozenset(names)


@functools.lru_cache(maxsize=1024)
def _flow(code: types.CodeType, _: int, boxed: frozenset[str]) -> Flow:
    instructions, handlers = in_flow_order(*decode(code))
    successors = [successors_of(index, instruction) for index, instruction in enumerate(instructions)]
    stacks = stacks_of(instructions, handlers)
    edges = [[*each, handlers[at].target] if at in handlers else each for at, each in enumerate(successors)]
    rename_comprehension_variables(instructions, stacks)
    reached = sorted(stacks)
    predecessors: list[list[int]] = [[] for _ in instructions]
    for index in reached:
        for successor in edges[index]:
            predecessors[successor].append(index)
    bodies = {
        head: frozenset({head} | reachable(back, predecessors, {head}))
        for head in reached
        if (back := [index for index in predecessors[head] if index >= head])
    }
    traversals = {each.step: each for each in _traversals(instructions, reached, bodies)}

    reads: list[set[str]] = [set() for _ in instructions]
    writes: list[set[str]] = [set() for _ in instructions]
    for index in reached:
        op, argument, _line = instructions[index]
        if op in LOADS or (op == "store_cell" and (argument in boxed or argument in code.co_freevars)):
            reads[index].add(argument)
        if op in STORES:
            writes[index].add(argument)
    for each in traversals.values():
        writes[each.step].add(each.variable)
        for index in each.body:
            if index > each.step:
                reads[index].add(each.variable)

    live: list[frozenset[str]] = [frozenset()] * len(instructions)
    always_raising: set[int] = set()
    changed = True
    while changed:
        changed = False
        for index in reversed(reached):
            op, following = instructions[index].op, successors[index]
            names = live[following[0]] if following else frozenset()
            names = names | live[following[1]] if len(following) > 1 else names
            names = names - writes[index] | reads[index] if writes[index] or reads[index] else names
            names = names | live[handlers[index].target] if index in handlers else names
            raises = op == "raise" or (op not in _WAYS_OUT and always_raising.issuperset(following))
            changed |= names != live[index] or raises != (index in always_raising)
            live[index] = names
            if raises:
                always_raising.add(index)

    for_loops = [each.body for each in traversals.values() if not each.work_list]
    cells = {
        index: instructions[index].argument for index in reached if instructions[index].op == "store_cell"
    }
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] + code.co_freevars
    captures = [index for index in reached if instructions[index].op == "capture"]
    return Flow(
        instructions,
        successors,
        {index: len(stack) for index, stack in stacks.items()},
        frozenset(instructions[index].argument for index in reached if instructions[index].op in JUMPS),
        {head: frozenset().union(*(writes[index] for index in body)) for head, body in bodies.items()},
        bodies,
        frozenset().union(*(body for body in bodies.values() if body not in for_loops)),
        traversals,
        [tuple(sorted(names)) for names in live],
        frozenset(always_raising),
        frozenset(
            instructions[capture].argument
            for capture in captures
            for index in reachable([capture], edges)
            if instructions[index][:2] == ("store_cell", instructions[capture].argument)
        ),
        frozenset(
            name
            for store, name in cells.items()
            if name in parameters or name in map(cells.get, reachable(edges[store], edges))
        ),
        handlers,
        frozenset(reached) - reachable([0], successors),
    )


def reachable(starts: Iterable[int], edges: list[list[int]], stops: Container[int] = ()) -> set[int]:
    """The instructions that the edges lead to from the starts, without passing through any of the stops."""
    reached, waiting = set(), list(starts)
    while waiting:
        index = waiting.pop()
        if index not in reached and index not in stops and index < len(edges):
            reached.add(index)
            waiting += edges[index]
    return reached


def _traversals(
    instructions: list[Instruction], reached: list[int], bodies: dict[int, frozenset[int]]
) -> Iterable[Traversal]:
    for index in reached:
        op, argument, _ = instructions[index]
        if op in ("next", "delegate"):
            # The loop's head may come a little before its step.
            heads = [
                head for head in (index, index - 1, index - 2) if head in bodies and index in bodies[head]
            ]
            is_own = heads and all(each.op == "pop" for each in instructions[heads[0] : index])
            yield Traversal(index, bodies[heads[0]] if is_own else frozenset((index,)), frozenset((index,)))
        elif op == "attribute" and argument in ("pop", "popleft") and instructions[index - 1].op == "load":
            yield from _work_list(instructions, bodies, index)


def _work_list(
    instructions: list[Instruction], bodies: dict[int, frozenset[int]], step: int
) -> Iterable[Traversal]:
    """Recognise `while todo: item = todo.pop()`, where the loop does nothing else to `todo` but add to it."""
    name = instructions[step - 1].argument

    def end_of_test(index: int) -> int | None:
        index += 1 + (instructions[index + 1][:2] == ("unary", "bool"))
        return index if instructions[index].op in ("jump_if", "jump_unless") else None

    call = [each[:2] for each in instructions[step + 1 : step + 4] if each.argument is not NULL]
    tests = [
        index for index in (step - 3, step - 4) if index >= 0 and instructions[index][:2] == ("load", name)
    ]
    heads = [head for head in (*tests, step - 1) if head in bodies]
    if (
        not tests
        or not heads
        or not (call[0] == ("call", (0, ())) or call == [("const", 0), ("call", (1, ()))])
    ):
        return
    body, ends = bodies[heads[0]], set()
    for index in body - {step - 1}:
        op, argument, _ = instructions[index]
        if op in LOADS | STORES and argument == name:
            if op == "load" and (end := end_of_test(index)) is not None:
                ends.add(end)
            elif instructions[index + 1][:2] not in (("attribute", "append"), ("attribute", "extend")):
                return
    # A test of the list anywhere else would tell how far the loop has got.
    if all(end < step or end >= max(body) - 1 for end in ends):
        is_queue = instructions[step].argument == "popleft" or call[0] == ("const", 0)
        yield Traversal(step, body, frozenset(ends), name, is_queue)
