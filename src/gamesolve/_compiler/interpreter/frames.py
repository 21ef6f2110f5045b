"""Runs one function's bytecode on shapes instead of values: its jumps, its loops and its variables."""

import builtins
import contextlib
import math
import types
from typing import NoReturn

from gamesolve._compiler.backend.builder import DeadEndError
from gamesolve._compiler.backend.ir import Block
from gamesolve._compiler.backend.values import Edge, Path
from gamesolve._compiler.frontend.flow import assigned_by_closures, flow_of
from gamesolve._compiler.frontend.stacks import original_name
from gamesolve._compiler.interpreter.arguments import argument_names
from gamesolve._compiler.interpreter.context import MISSING, Activation, Context
from gamesolve._compiler.interpreter.order_checks import OrderChecks
from gamesolve._compiler.interpreter.uses import UNBOUND
from gamesolve._compiler.operations import exceptions, iteration, lists, operators, sequences
from gamesolve._compiler.operations.arithmetic import from_flag
from gamesolve._compiler.types.markers import (
    CELL,
    EXCEPTION,
    FRAME,
    Suspended,
    holds_iterator,
    is_iterator,
    routines_in,
)
from gamesolve._compiler.types.shapes import (
    INT,
    NATURAL,
    NONE,
    Buffer,
    Record,
    Shape,
    UnsupportedError,
    Value,
    as_number,
    items_of,
    known,
    record,
    variants_of,
)
from gamesolve._compiler.types.trust import is_own_module

_SPENT = known(object())  # A variable whose iterator has been read.
_UNUSABLE = known(object())
_BUILDING = frozenset(("append", "extend", "add_member", "add_pair", "update"))
_TYPE_TESTS = [("global", name) for name in ("isinstance", "type", "holds_chars", "sorts_by_fields")]
_IS = "binary", "is"
_RAISES = "this raises an exception"
_CLOSING = "a yield inside a try with finally or a bare except, which run if the generator is left early"
_MOST_UNROLLED = 250  # Instructions of bytecode.
_MOST_COPIES = 64  # Of one loop's body, counting those made by the unrolled loops of its callers.


class Loop:
    """A loop's header block.

    The values whose indexes are keys of `shapes` have phis there, and the rest never change.
    """

    def __init__(self, header: Block, shapes: dict[int, Shape], values: list[Value]) -> None:
        self.header, self.shapes, self.values = header, shapes, values


class CallFrame(OrderChecks):
    """One inlined call, or one step of a generator. Each `_op_*` method is an instruction."""

    def __init__(self, b: Context, call: Activation) -> None:
        super().__init__(b, call)
        code = call.routine.code
        late = flow_of(code).late_cells
        self._boxed = assigned_by_closures(code).intersection(code.co_cellvars) | {
            name for name in late if b.assumptions.holds(("boxed", id(code), name))
        }
        """The variables that live in memory. A closure holds the values of the others."""
        self.flow = flow_of(code, self._boxed)
        call.late_cells, call.has_handlers = late, bool(self.flow.handlers)
        self.returns: list[Edge] = []
        self.yields: list[Edge] = []
        self._is_own = is_own_module(call.routine.namespace.get("__name__"))
        self._is_in_unordered = call.is_users and any(each.unordered for each in b.calls)
        self._waiting: dict[int, list[Path]] = {}
        self._loops: dict[int, Loop] = {}
        self._unrolled: dict[int, float] = {}
        """The head of each loop that is being unrolled, and its rank in the work list, which is after its
        body.
        """

    def start(self, variables: dict[str, Value]) -> None:
        self._variables = variables
        self._arguments = list(variables.values())
        self._waiting[0] = [(self.b.block, self._state(0))]
        self._run()

    def resume(self, generators: list[Edge]) -> None:
        self.call.is_resumed = True
        for block, suspended in generators:
            items = items_of(suspended)
            self._arguments += items
            if not suspended.cls.index:  # It holds its arguments, of which only some are live.
                self._variables = dict(zip(argument_names(self.call.routine.code), items, strict=True))
                items = self._state(0)
            elif suspended.cls.boxed != self._boxed:  # Only an earlier attempt made this variant.
                block.end("unreachable")
                continue
            self._waiting.setdefault(suspended.cls.index, []).append((block, items))
        self._run()

    def _run(self) -> None:
        b, flow = self.b, self.flow
        while self._waiting:
            index = min(self._waiting, key=lambda at: self._unrolled.get(at, at))
            values = b.merge_paths(self._waiting.pop(index))
            with contextlib.suppress(DeadEndError):
                if index in flow.loops:
                    self._before_loop(index)
                    if not self._unrolls(index, values):
                        values = self._open_loop(index, values)
                names = flow.live[index]
                self._variables, self.stack = dict(zip(names, values, strict=False)), values[len(names) :]
                self._update_order(index)
                self._run_handling(index) if index in flow.handling else self._run_from(index)

    def _run_handling(self, index: int) -> None:
        """Translate a handler or a `raise`. If it does not compile, it is a fault, since it may never run."""
        b = self.b
        b.jump(block := b.new_block())
        b.block = block
        try:
            self._run_from(index, is_optional=True)
        except UnsupportedError as refusal:
            b.block = block
            block.lines.clear()
            b.fail(f"cannot compile {refusal}")

    def _run_from(self, index: int, *, is_optional: bool = False) -> None:
        b, flow, call = self.b, self.flow, self.call
        while True:
            op, argument, call.line = flow.instructions[index]
            call.index, call.sites_made, call.copies_made = index, 0, 0
            if call.is_users:
                b.last_users, call.is_building = call, op in _BUILDING
                call.is_in_while = index in flow.in_while or (self._is_in_unordered and bool(flow.in_while))
                call.made_now.clear()
            call.catch = self._catch if index in flow.handlers else None
            if index in flow.always_raising:
                if not flow.handlers and not b.is_in_try:
                    b.fail(_RAISES)
                if not is_optional:
                    return self._run_handling(index)
            if call.is_users and (call.unordered or self._is_in_unordered):
                self._check_uses(op, argument)
            if call.is_users and op in ("call", "binary") and is_iterator(self.stack[-1].shape):
                self._check_draining(op, argument)
            getattr(self, f"_op_{op}")(argument)
            if index + 1 in flow.targets:
                self._op_jump(index + 1)
            if self._active_loops:
                self._check_exit(index + 1)
                self._update_order(index + 1)
            index += 1

    # Flow

    def _state(self, index: int) -> list[Value]:
        variables = self._variables
        return [variables.get(name, UNBOUND) for name in self.flow.live[index]] + self.stack

    def _is_last_use(self, value: Value) -> bool:
        """Whether the value is an ordered list that no code can reach after this instruction.

        The callers can reach only what the arguments lead to.
        """
        b, shape = self.b, value.shape
        if not isinstance(shape, Buffer) or shape.cls is not list or not self.call.is_users:
            return False
        return not b.assumptions.holds(("unordered", shape.site)) and all(
            shape.site not in lists.sites_in(b, each.shape, with_closures=True)
            for each in (*self._arguments, *self._state(self.call.index + 1))
        )

    def _unrolls(self, head: int, values: list[Value]) -> bool:
        """Whether to translate each iteration by itself, so that its item is a constant.

        In a loop over a few directions, that spares wide shifts their checks, and gives each direction its
        own branches for the processor to predict.
        """
        if head in self._unrolled or self.call.is_resumed or self.flow.handlers:
            return head in self._unrolled
        loop = next((each for each in self.flow.traversals.values() if min(each.body) == head), None)
        if loop is None or loop.work_list or (items := iteration.few_items(values[-2:])) is None:
            return False
        # Code that leads to a `break` or a `return` is no part of the body, but is repeated with it.
        repeated, count = range(head + 1, max(loop.body) + 1), int(sequences.length(self.b, items))
        outer = [n for call in self.b.calls[:-1] for span, n in call.unrolled.items() if call.index in span]
        if not self.flow.loops.keys().isdisjoint(repeated) or count * math.prod(outer) > _MOST_COPIES:
            return False
        if (self.b.widths and items.is_known) or self._is_small(repeated, count):
            self._unrolled[head], self.call.unrolled[repeated] = max(loop.body) + 0.5, count
        return head in self._unrolled

    def _is_small(self, repeated: range, count: int) -> bool:
        """Whether a user's loop is short when unrolled, and calls nothing but `append`."""
        steps = [self.flow.instructions[index][:2] for index in repeated]
        is_short = len(steps) * count <= _MOST_UNROLLED
        calls = sum(op.startswith("call") for op, _ in steps)
        return self.call.is_users and is_short and calls == steps.count(("attribute", "append"))

    def _open_loop(self, index: int, values: list[Value]) -> list[Value]:
        b, names, assigned = self.b, self.flow.live[index], self.flow.loops[index]
        loop, shapes = (self.call.copy, self._boxed, index), {}
        for place, value in enumerate(values):
            shape, is_assigned = value.shape, place < len(names) and names[place] in assigned
            if is_assigned and (
                loose := as_number(shape)
            ):  # Taking it to vary from the start saves an attempt.
                is_natural = b.widths and value.is_known and loose == INT and value.constant >= 0
                shape = NATURAL if is_natural else loose
            is_likely = (
                is_assigned or self.call.is_resumed or (place >= len(values) - 2 and holds_iterator(shape))
            )
            if is_likely or b.assumptions.holds(("varies", loop, place)):
                shapes[place] = shape
        shapes = {place: b.assumptions.widen((loop, place), shape) for place, shape in shapes.items()}
        header, inside = b.new_block(), values.copy()
        for place, shape in shapes.items():
            inside[place] = Value(shape, tuple([b.name() for _ in range(shape.width)]))
            header.phis += [(word, []) for word in inside[place].words]  # type: ignore[misc]
        self._loops[index] = Loop(header, shapes, inside)
        self._enter(index, values)
        b.block = header
        return inside

    def _enter(self, index: int, values: list[Value]) -> None:
        b, loop, fits = self.b, self._loops[index], True
        for place, value in enumerate(values):
            if place in loop.shapes:
                fits &= (
                    b.assumptions.widen(((self.call.copy, self._boxed, index), place), value.shape)
                    == loop.shapes[place]
                )
            elif value is not loop.values[place] and value != loop.values[place]:
                b.assumptions.note(("varies", (self.call.copy, self._boxed, index), place))
                fits = False
        if fits:
            sources = b.leave((b.block, values), loop.header, loop.shapes)
            for (_, column), source in zip(loop.header.phis, sources, strict=True):
                column.append(source)

    def _go(self, index: int) -> None:
        if self._active_loops:
            self._check_exit(index)
        if index in self._loops:
            self._enter(index, self._state(index))
        else:
            self._waiting.setdefault(index, []).append((self.b.block, self._state(index)))

    def _op_jump(self, target: int) -> None:
        self._go(target)
        raise DeadEndError

    def _op_jump_if(self, target: int, *, wanted: bool = True) -> None:
        b = self.b
        flag = operators.truth(b, self.stack.pop())
        if flag.is_known:
            if flag.constant == wanted:
                self._op_jump(target)
            return
        b.block, rest = b.branch(b.compare("ne" if wanted else "eq", flag.words[0], 0))
        self._go(target)
        b.block = rest

    def _op_jump_unless(self, target: int) -> None:
        self._op_jump_if(target, wanted=False)

    def _op_next(self, target: int, *, leaves: tuple[Value, ...] = ()) -> None:
        more, done = iteration.step(self.b, self.stack.pop())
        below = self.stack
        self.stack = [*below, *leaves]
        for block in done:
            self.b.block = block
            self._go(target)
        item, iterator, is_unordered = items_of(self.b.merge(more))
        self.stack = [*below, iterator, item]
        self._begin_iteration(is_unordered)

    def _op_delegate(self, target: int) -> None:
        self._op_next(target, leaves=(_UNUSABLE,))
        if self.flow.instructions[target].op != "pop":
            raise UnsupportedError("the result of yield from")

    def _op_return(self, _: None) -> None:
        self.returns.append((self.b.block, self.stack.pop()))
        raise DeadEndError

    def _op_yield(self, _: None) -> None:
        b, item, index = self.b, self.stack.pop(), self.call.index + 1
        if routines_in(item.shape):
            raise UnsupportedError("a generator that yields functions or generators")
        is_unordered = from_flag(b, b.compare("ne", self._own_order(), 0))
        rest = record(Suspended(self.call.routine, index, self._boxed), self._state(index))
        self.yields.append((b.block, record(tuple, (item, rest, is_unordered))))
        raise DeadEndError

    # Exceptions

    def _op_raise(self, count: int | None) -> None:
        """Translate a `raise`. That of the prelude has Python's class only for an index or a key."""
        b = self.b

        def one(case: Value) -> Value:
            if case.cls == EXCEPTION:
                return b.split(one, items_of(case)[0])
            cls = case.constant if case.is_known else None
            if exceptions.is_plain(b, cls) and (self.call.is_users or cls in (IndexError, KeyError)):
                b.throw(case.constant, _RAISES)
            b.fail(_RAISES)

        if count == 2 and ((cause := self.stack.pop()) != NONE and cause.cls != EXCEPTION):
            b.fail(_RAISES)
        b.split(one, self.stack.pop() if count else NONE)

    def _op_may_close(self, _: None) -> None:
        """Refuse a `yield` whose `try` would run code if the generator were left early."""
        steps, index = self.flow.instructions, self.call.index
        while index in self.flow.handlers:
            index = self.flow.handlers[index].target + 2
            while steps[index].op != "reraise":
                if steps[index].op == "jump":
                    index = steps[index].argument
                    continue
                while steps[index].op == "global":
                    self._op_global(steps[index].argument)
                    if not isinstance(cls := self.stack.pop().constant, type) or issubclass(
                        GeneratorExit, cls
                    ):
                        raise UnsupportedError(_CLOSING)
                    index += 1
                index += steps[index].op == "build_tuple"
                if (steps[index].op, steps[index + 1].op) != ("match_exception", "jump_unless"):
                    raise UnsupportedError(_CLOSING)
                index = steps[index + 1].argument

    def _catch(self, cls: type) -> NoReturn:
        b, (target, depth) = self.b, self.flow.handlers[self.call.index]
        # Which item of a set is the first to raise would depend on the order.
        if b.iteration_start != self.call.iteration_start:
            b.fail_if(b.compare("ne", b.iteration_start, self.call.iteration_start), lists.ORDER_MATTERS)
        for loop in self._active_loops:
            if target not in loop.body:
                b.fail_if(b.compare("ne", self._order_of(loop), 0), lists.ORDER_MATTERS)
        variables = [self._variables.get(name, UNBOUND) for name in self.flow.live[target]]
        b.jump(block := b.new_block())  # If this code is translated again, the block is left unreachable.
        values = [*variables, *self.stack[:depth], exceptions.new_exception(cls)]
        self._waiting.setdefault(target, []).append((block, values))
        raise DeadEndError

    def _op_match_exception(self, _: None) -> None:
        wanted = self.stack.pop()
        classes = wanted.constant if wanted.is_known else None
        classes = classes if type(classes) is tuple else (classes,)
        if not all(isinstance(each, type) and issubclass(each, BaseException) for each in classes):
            raise UnsupportedError("an except whose classes vary")
        raised = items_of(self.stack[-1])[0]
        self.stack.append(self.b.split(lambda case: known(issubclass(case.constant, classes)), raised))

    def _op_reraise(self, _: None) -> None:
        raised = items_of(self.stack.pop())[0]
        self.b.split(
            lambda case: self.b.throw(case.constant, f"this raises {case.constant.__name__}"), raised
        )

    # Variables

    def _op_capture(self, name: str) -> None:
        value = self._variables.get(name, UNBOUND)
        if holds_iterator(value.shape):
            self._variables[name] = _SPENT
        self.stack.append(value)

    def _op_load(self, name: str) -> None:
        """Load a variable.

        It gives up an iterator that it holds, unless only its class or identity is tested.
        """
        instructions, index = self.flow.instructions, self.call.index
        is_typed = self._is_own and instructions[index - 1][:2] in _TYPE_TESTS
        if is_typed or (
            instructions[index + 1].op in ("const", "global") and instructions[index + 2][:2] == _IS
        ):
            self.stack.append(self._variables.get(name, UNBOUND))
        else:
            self._op_capture(name)
        self._require_bound(name)

    def _require_bound(self, name: str) -> None:
        def bound(case: Value) -> Value:
            if case.shape == UNBOUND.shape:
                self.b.fail(f"{name} is read before it is assigned")
            return case

        if self.stack[-1].cls in (object, None):
            variants = variants_of(self.stack[-1].shape)
            if _SPENT.shape in variants:
                raise UnsupportedError(f"a second use of the iterator {name}; make it a list")
            if UNBOUND.shape in variants:
                self.stack.append(self.b.split(bound, self.stack.pop()))

    def _op_store(self, name: str) -> None:
        self._variables[name] = self.stack.pop()

    def _op_delete(self, name: str) -> None:
        self._variables.pop(name, None)

    def _op_make_cell(self, name: str) -> None:
        if name in self._boxed:
            b, site, content = self.b, self.b.new_site(), self._variables.get(name, UNBOUND)
            width = b.assumptions.widen(site, content.shape).width
            b.own(site)
            self._variables[name] = Value(Buffer(CELL, site), (b.allocate(width + 1),))
            self._fill(self._variables[name], content)

    def _op_load_cell(self, name: str) -> None:
        def content(case: Value) -> Value:
            if not isinstance(case.shape, Buffer) or case.cls != CELL:
                return case
            return self.b.read(
                self.b.pointer(case.words[0]), self.b.assumptions.shape_at(case.shape.site) or INT
            )

        self._op_capture(name)
        if any(shape.cls == CELL for shape in variants_of(self.stack[-1].shape)):
            self.stack.append(self.b.split(content, self.stack.pop()))
        self._require_bound(name)

    def _op_store_cell(self, name: str) -> None:
        code = self.call.routine.code
        if name in self._boxed or name in code.co_freevars:
            value = self.stack.pop()
            cells = self._variables.get(name, UNBOUND)
            self.b.split(lambda cell: self._fill(cell, value), cells)
            for cell in variants_of(cells.shape) if name in self.flow.reassigned else ():
                self.b.assumptions.add(("changed", getattr(cell, "site", None)), self.b.cache_depth)
            return
        self._op_store(name)
        if name in self.flow.late_cells:
            state = Record(FRAME, tuple([value.shape for value in self._state(self.call.index + 1)]))
            if any(
                original_name(name) in each.code.co_freevars and _is_inside(each.code, code)
                for each in routines_in(state)
            ):
                self.b.assumptions.note(("boxed", id(code), name))

    def _fill(self, cell: Value, value: Value) -> Value:
        b = self.b
        if not isinstance(cell.shape, Buffer) or cell.cls != CELL:
            raise UnsupportedError("an assignment to a nonlocal variable that outlives the call")
        if holds_iterator(value.shape):
            raise UnsupportedError("an iterator in a variable that a closure shares; make it a list")
        # A closure in memory is out of sight of `_op_store_cell`, so what it captured may yet be assigned.
        for routine in routines_in(value.shape):
            for call in b.calls:
                for name in call.late_cells:
                    if original_name(name) in routine.code.co_freevars:
                        b.assumptions.note(("boxed", id(call.routine.code), name))
        b.write(b.pointer(cell.words[0]), value, b.assumptions.widen(cell.shape.site, value.shape))
        return NONE

    def _op_global(self, name: str) -> None:
        for namespace in (self.call.routine.namespace, vars(builtins)):
            value = namespace.get(name, MISSING) if self._is_own else self.b.look_up(namespace, name)
            if value is not MISSING:
                self.stack.append(known(value))
                return
        self.b.fail(f"the name {name} is not defined")


def _is_inside(inner: types.CodeType, outer: types.CodeType) -> bool:
    return any(
        constant is inner or _is_inside(inner, constant)
        for constant in outer.co_consts
        if isinstance(constant, types.CodeType)
    )
