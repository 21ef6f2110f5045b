"""Runs one function's bytecode on shapes instead of values, writing LLVM as it goes."""

import builtins
import contextlib
import types
from typing import TYPE_CHECKING, Any

from gamesolve._compiler import iteration, objects, operators, prelude, sequences
from gamesolve._compiler.builder import DeadEndError, Edge
from gamesolve._compiler.bytecode import NULL, listing_of
from gamesolve._compiler.markers import (
    FRAME,
    Closure,
    Paused,
    Routine,
    holds_iterator,
    routines_in,
)
from gamesolve._compiler.shapes import (
    Known,
    Record,
    UnsupportedError,
    Value,
    as_number,
    class_of,
    items_of,
    known,
    record,
    variants_of,
)
from gamesolve._packing.records import field_names

if TYPE_CHECKING:
    from gamesolve._compiler.translator import Translator

UNBOUND = known(object())
_SPENT = known(object())  # A variable whose iterator has been read.
_UNUSABLE = known(object())
_NULL, _NO_ITEMS = known(NULL), known(())
_DEFAULTS, _KEYWORD_DEFAULTS, _ANNOTATIONS, _CELLS = 1, 2, 4, 8
_WRONG_COUNT = "there are too many or too few values to unpack"


class Frame:
    """One inlined call, or one step of a generator. Each `_op_*` method is an instruction."""

    def __init__(self, b: "Translator", routine: Routine) -> None:
        self.b = b
        self.routine = routine
        self.listing = listing_of(routine.code)
        self.returns: list[Edge] = []
        self.yields: list[Edge] = []
        self._site = (*b.site, id(routine.code))
        self._waiting: dict[int, list[Edge]] = {}
        self._loops: dict[int, Edge] = {}
        self._variables: dict[str, Value] = {}
        self._stack: list[Value] = []
        self._index = 0

    def run(self, entries: list[tuple[int, Edge]]) -> None:
        """Translate all that the entries lead to. Each passes a record of live variables and the stack."""
        for index, (block, state) in entries:
            self._waiting.setdefault(index, []).append((block, record(FRAME, items_of(state))))
        while self._waiting:
            index = min(self._waiting)
            state = self.b.merge(self._waiting.pop(index))
            if index in self.listing.loops:
                state = self._open_loop(index, state)
            names, items = self.listing.live[index], items_of(state)
            self._variables, self._stack = dict(zip(names, items, strict=False)), items[len(names) :]
            with contextlib.suppress(DeadEndError):
                self._run_from(index)

    def _run_from(self, index: int) -> None:
        b, listing = self.b, self.listing
        while True:
            op, argument, line = listing.instructions[index]
            self._index = index
            b.arrive(self.routine, line, (*self._site, index))
            if index in listing.doomed:
                b.fail("this raises an exception")
            getattr(self, f"_op_{op}")(argument)
            index += 1
            if index in listing.targets:
                self._op_jump(index)

    # Flow

    def _pack(self, kind: Any, index: int) -> Value:
        return record(
            kind, [self._variables.get(name, UNBOUND) for name in self.listing.live[index]] + self._stack
        )

    def _open_loop(self, index: int, state: Value) -> Value:
        b = self.b
        assert isinstance(state.shape, Record)
        shapes = list(state.shape.items)
        for place, name in enumerate(self.listing.live[index]):
            if name in self.listing.loops[index]:  # Taking it to vary from the start saves a pass.
                shapes[place] = as_number(shapes[place]) or shapes[place]
        loop = self._loops[index] = b.open_loop(b.widen((self._site, index), Record(FRAME, tuple(shapes))))
        b.enter_loop((b.block, state), loop)
        b.block = loop[0]
        return loop[1]

    def _go(self, index: int) -> None:
        edge = self.b.block, self._pack(FRAME, index)
        if index not in self._loops:
            self._waiting.setdefault(index, []).append(edge)
        elif self.b.widen((self._site, index), edge[1].shape) == self._loops[index][1].shape:
            self.b.enter_loop(edge, self._loops[index])

    def _op_jump(self, target: int) -> None:
        self._go(target)
        raise DeadEndError

    def _op_jump_if(self, target: int, *, wanted: bool = True) -> None:
        b = self.b
        flag = operators.truth(b, self._stack.pop())
        if isinstance(flag.shape, Known):
            if flag.shape.value == wanted:
                self._op_jump(target)
            return
        b.block, rest = b.branch(b.compare("ne" if wanted else "eq", flag.words[0], 0))
        self._go(target)
        b.block = rest

    def _op_jump_unless(self, target: int) -> None:
        self._op_jump_if(target, wanted=False)

    def _op_next(self, target: int, *, leaves: tuple[Value, ...] = ()) -> None:
        more, done = iteration.step(self.b, self._stack.pop())
        below = self._stack
        self._stack = [*below, *leaves]
        for block in done:
            self.b.block = block
            self._go(target)
        item, iterator = items_of(self.b.merge(more))
        self._stack = [*below, iterator, item]

    def _op_delegate(self, target: int) -> None:
        self._op_next(target, leaves=(_UNUSABLE,))
        following = self.listing.instructions[target]
        if following.op != "pop":
            raise UnsupportedError("the result of yield from")

    def _op_return(self, _: None) -> None:
        self.returns.append((self.b.block, self._stack.pop()))
        raise DeadEndError

    def _op_yield(self, _: None) -> None:
        item = self._stack.pop()
        if routines_in(item.shape):
            raise UnsupportedError("a generator that yields functions or generators")
        rest = self._pack(Paused(self.routine, self._index + 1), self._index + 1)
        self.yields.append((self.b.block, record(tuple, (item, rest))))
        raise DeadEndError

    def _op_refuse(self, what: str) -> None:
        raise UnsupportedError(what)

    # Variables and the stack

    def _pop(self, count: int) -> list[Value]:
        items = self._stack[len(self._stack) - count :]
        del self._stack[len(self._stack) - count :]
        return items

    def _op_const(self, value: Any) -> None:
        self._stack.append(known(value))

    def _op_pop(self, _: None) -> None:
        self._stack.pop()

    def _op_copy(self, depth: int) -> None:
        if holds_iterator(self._stack[-depth].shape):
            raise UnsupportedError("a second use of an iterator; make it a list")
        self._stack.append(self._stack[-depth])

    def _op_swap(self, depth: int) -> None:
        self._stack[-1], self._stack[-depth] = self._stack[-depth], self._stack[-1]

    def _op_take(self, name: str) -> None:
        value = self._variables.get(name, UNBOUND)
        if holds_iterator(value.shape):
            self._variables[name] = _SPENT
        self._stack.append(value)

    def _op_load(self, name: str) -> None:
        def bound(case: Value) -> Value:
            if case.shape == UNBOUND.shape:
                self.b.fail(f"{name} is read before it is assigned")
            return case

        self._op_take(name)
        variants = variants_of(self._stack[-1].shape)
        if _SPENT.shape in variants:
            raise UnsupportedError(f"a second use of the iterator {name}; make it a list")
        if UNBOUND.shape in variants:
            self._stack.append(self.b.split(bound, self._stack.pop()))

    def _op_store(self, name: str) -> None:
        self._variables[name] = self._stack.pop()
        if name in self.routine.code.co_cellvars:
            # A closure holds the values that its variables had when it was made.
            for routine in routines_in(self._pack(FRAME, self._index + 1).shape):
                if name in routine.code.co_freevars and _is_inside(routine.code, self.routine.code):
                    captor = routine.code.co_name
                    raise UnsupportedError(
                        f"the recursion in {name}; use a loop"
                        if captor == name
                        else f"an assignment to {name} after {captor} captured it; pass it as an argument"
                    )

    def _op_delete(self, name: str) -> None:
        self._variables.pop(name, None)

    def _op_global(self, name: str) -> None:
        for namespace in (self.routine.namespace, vars(builtins)):
            if name in namespace:
                self._stack.append(known(namespace[name]))
                return
        self.b.fail(f"the name {name} is not defined")

    # Expressions

    def _op_unary(self, symbol: str) -> None:
        self._stack.append(operators.unary(self.b, symbol, self._stack.pop()))

    def _op_binary(self, symbol: str) -> None:
        self._stack.append(operators.binary(self.b, symbol, *self._pop(2)))

    def _op_attribute(self, name: str) -> None:
        self._stack.append(
            self.b.split(lambda owner: objects.attribute(self.b, owner, name), self._stack.pop())
        )

    def _op_call(self, argument: tuple[int, tuple[str, ...]]) -> None:
        count, names = argument
        function, *arguments = (value for value in self._pop(count + 2) if value.shape != _NULL.shape)
        split = len(arguments) - len(names)
        self._stack.append(
            self.b.call(function, arguments[:split], dict(zip(names, arguments[split:], strict=True)))
        )

    def _op_call_starred(self, _: None) -> None:
        function, arguments = (value for value in self._pop(3) if value.shape != _NULL.shape)

        def spread(case: Value) -> Value:
            if sequences.is_fixed(case):
                return self.b.call(function, items_of(case), {})
            cls = function.shape.value if isinstance(function.shape, Known) else None
            if cls is zip:
                return self.b.run(prelude.transpose, case)
            names = field_names(cls)
            if names is None:
                raise UnsupportedError("a call with *arguments of varying length; unpack them first")
            return self.b.call(function, items_of(self._exactly(case, len(names))), {})

        self._stack.append(self.b.split(spread, arguments))

    def _op_function(self, flags: int | None) -> None:
        code = self._stack.pop().shape
        assert isinstance(code, Known)
        function = record(Closure(Routine(code.value, self.routine.namespace)), (_NO_ITEMS, _NO_ITEMS))
        for flag in (_CELLS, _ANNOTATIONS, _KEYWORD_DEFAULTS, _DEFAULTS):
            if flag & (flags or 0):
                self._stack.append(function)
                self._op_function_attribute(flag)
                function = self._stack.pop()
        self._stack.append(function)

    def _op_function_attribute(self, flag: int) -> None:
        value, function = self._pop(2)
        defaults, cells = items_of(function)
        items = value if flag == _DEFAULTS else defaults, value if flag == _CELLS else cells
        self._stack.append(record(class_of(function.shape), items))

    # Sequences

    def _op_build_tuple(self, count: int) -> None:
        items = self._pop(count)
        constants = [item.shape.value for item in items if isinstance(item.shape, Known)]
        self._stack.append(self.b.fold(_row, *items) if len(constants) == count else record(tuple, items))

    def _op_build_list(self, count: int) -> None:
        self._stack.append(sequences.new_list(self.b, self._pop(count)))

    def _op_build_slice(self, count: int) -> None:
        parts = [*self._pop(count), known(None)][:3]
        constant = all(isinstance(part.shape, Known) for part in parts)
        self._stack.append(self.b.fold(slice, *parts) if constant else record(slice, parts))

    def _op_append(self, depth: int) -> None:
        item = self._stack.pop()
        if self._builds_list(depth):
            self.b.split(lambda target: sequences.append(self.b, target, item), self._stack[-depth])
        else:
            self._stack[-depth] = operators.binary(self.b, "+", self._stack[-depth], record(tuple, [item]))

    def _op_extend(self, depth: int) -> None:
        more = self._stack.pop()
        if self._builds_list(depth):
            operators.extend(self.b, self._stack[-depth], more)
        else:
            self._stack[-depth] = operators.binary(self.b, "+", self._stack[-depth], self.b.run(tuple, more))

    def _builds_list(self, depth: int) -> bool:
        return class_of(variants_of(self._stack[-depth].shape)[0]) is list

    def _op_store_item(self, _: None) -> None:
        value, target, index = self._pop(3)
        operators.assign(self.b, target, index, value)

    def _op_delete_item(self, _: None) -> None:
        target, index = self._pop(2)
        operators.assign(self.b, target, index, None)

    def _exactly(self, value: Value, count: int) -> Value:
        def one(case: Value) -> Value:
            if not sequences.is_sequence(case):
                case = self.b.run(prelude.list_, case)
            return record(tuple, sequences.exactly(self.b, case, count, _WRONG_COUNT))

        return self.b.split(one, value)

    def _op_unpack(self, count: int) -> None:
        self._stack += reversed(items_of(self._exactly(self._stack.pop(), count)))

    def _op_unpack_starred(self, counts: int) -> None:
        b, before, after = self.b, counts & 255, counts >> 8
        items = b.run(prelude.list_, self._stack.pop())
        b.fail_if(b.compare("slt", sequences.length(b, items).words[0], before + after), _WRONG_COUNT)
        ends = [sequences.item(b, items, known(place)) for place in (*range(before), *range(-after, 0))]
        middle = b.run(prelude.slice_, items, known(before), known(-after or None), known(None))
        self._stack += reversed([*ends[:before], middle, *ends[before:]])


def _row(*items: Any) -> tuple[Any, ...]:
    return items


def _is_inside(inner: types.CodeType, outer: types.CodeType) -> bool:
    return any(
        constant is inner or _is_inside(inner, constant)
        for constant in outer.co_consts
        if isinstance(constant, types.CodeType)
    )
