"""The instructions that only work on the stack."""

import abc
import itertools
from typing import Any

from gamesolve._compiler.frontend.bytecode import NULL
from gamesolve._compiler.frontend.flow import Flow
from gamesolve._compiler.interpreter.context import Activation, Context
from gamesolve._compiler.operations import (
    arithmetic,
    dict_fields,
    formatting,
    lists,
    objects,
    operators,
    sequences,
)
from gamesolve._compiler.operations.arithmetic import word_of
from gamesolve._compiler.prelude import combinatorics, dicts, iterables, sets
from gamesolve._compiler.types.markers import BINARY_DIGITS, Closure, PythonRoutine, holds_iterator
from gamesolve._compiler.types.shapes import (
    INT,
    NONE,
    UnsupportedError,
    Value,
    as_number,
    items_of,
    known,
    number,
    record,
    variants_of,
)
from gamesolve._compiler.types.trust import is_kernel_module
from gamesolve._packing.records import field_names

_NO_ITEMS = known(())
_DEFAULTS, _KEYWORD_DEFAULTS, _ANNOTATIONS, _CELLS = 1, 2, 4, 8
_WRONG_COUNT = "there are too many or too few values to unpack"


class Expressions(abc.ABC):
    flow: Flow

    def __init__(self, b: Context, call: Activation) -> None:
        self.b = b
        self.call = call
        self.stack: list[Value] = []
        self._is_unchecked = is_kernel_module(call.routine.namespace.get("__name__"))

    def _pop(self, count: int) -> list[Value]:
        items = self.stack[len(self.stack) - count :]
        del self.stack[len(self.stack) - count :]
        return items

    def _op_refuse(self, what: str) -> None:
        raise UnsupportedError(what)

    def _op_const(self, value: Any) -> None:
        self.stack.append(known(value))

    def _op_pop(self, _: None) -> None:
        self.stack.pop()

    def _op_copy(self, depth: int) -> None:
        if holds_iterator(self.stack[-depth].shape):
            raise UnsupportedError("a second use of an iterator; make it a list")
        self.stack.append(self.stack[-depth])

    def _op_swap(self, depth: int) -> None:
        self.stack[-1], self.stack[-depth] = self.stack[-depth], self.stack[-1]

    # Operators and attributes

    def _op_unary(self, symbol: str) -> None:
        if self._is_unchecked and symbol == "-":
            self.stack.insert(-1, known(0))
            self._op_binary(symbol)
        else:
            self.stack.append(operators.unary(self.b, symbol, self.stack.pop()))

    def _op_binary(self, symbol: str) -> None:
        b, right, left = self.b, self.stack.pop(), self.stack.pop()
        opcode = arithmetic.WRAPPING.get(symbol.removesuffix("=")) if self._is_unchecked else None
        if (
            opcode
            and not (left.is_known and right.is_known)
            and INT in (as_number(left.shape), as_number(right.shape))
        ):
            self.stack.append(number(b.binary(opcode, word_of(b, left), word_of(b, right))))
        else:
            self.stack.append(operators.binary(b, symbol, left, right))

    def _op_attribute(self, name: str) -> None:
        self.stack.append(
            self.b.split(lambda owner: objects.attribute(self.b, owner, name), self.stack.pop())
        )

    def _op_store_attribute(self, name: str) -> None:
        value, owner = self._pop(2)
        self.b.split(lambda case: objects.store_attribute(self.b, case, name, value), owner)

    def _op_store_item(self, _: None) -> None:
        value, target, index = self._pop(3)
        operators.assign(self.b, target, index, value)

    def _op_delete_item(self, _: None) -> None:
        target, index = self._pop(2)
        operators.assign(self.b, target, index, None)

    def _op_match_class(self, count: int) -> None:
        subject, cls, names = self._pop(3)
        self.stack.append(objects.match_class(self.b, subject, cls, count, names.constant))

    # Functions

    def _operands(self, count: int) -> list[Value]:
        return [value for value in self._pop(count) if not (value.cls is object and value.constant is NULL)]

    def _push_result(self, result: Value) -> None:
        """Push the result of a call. That of `bin` stays a number if only its `count` is wanted."""
        is_counted = self.flow.instructions[self.call.index + 1][:2] == ("attribute", "count")
        if result.cls == BINARY_DIGITS and not is_counted:
            result = formatting.binary_digits(self.b, result)
        self.stack.append(result)

    def _op_call(self, argument: tuple[int, tuple[str, ...]]) -> None:
        count, names = argument
        function, *arguments = self._operands(count + 2)
        if function == known(tuple) and count == 1 and not names and self._is_last_use(arguments[0]):
            self.stack.append(lists.freeze(self.b, arguments[0]))
            return
        split = len(arguments) - len(names)
        self._push_result(
            self.b.call(function, arguments[:split], dict(zip(names, arguments[split:], strict=True)))
        )

    @abc.abstractmethod
    def _is_last_use(self, value: Value) -> bool: ...

    def _op_call_starred(self, count: int) -> None:
        b, (function, arguments, *keywords) = self.b, self._operands(count)
        if keywords:
            raise UnsupportedError("a call with **keywords; name each one")

        def spread(case: Value) -> Value:
            size = sequences.length(b, case) if sequences.is_indexable(case) else None
            if function == known(zip) and not sequences.is_fixed(case):
                return b.run(iterables.transpose, case)
            if function == known(itertools.product) and not isinstance(size, int):
                return b.run(combinatorics.product, case if size is not None else b.run(list, case))
            if not isinstance(size, int):
                size = _arity(function)
            return b.call(function, items_of(self._exactly(case, size)), {})

        self._push_result(b.split(spread, arguments))

    def _op_function(self, flags: int | None) -> None:
        routine = PythonRoutine(self.stack.pop().constant, self.call.routine.namespace)
        function = record(Closure(routine), (_NO_ITEMS, _NO_ITEMS))
        for flag in (_CELLS, _ANNOTATIONS, _KEYWORD_DEFAULTS, _DEFAULTS):
            if flag & (flags or 0):
                self.stack.append(function)
                self._op_function_attribute(flag)
                function = self.stack.pop()
        self.stack.append(function)

    def _op_function_attribute(self, flag: int) -> None:
        value, function = self._pop(2)
        defaults, cells = items_of(function)
        self.stack.append(
            record(
                function.cls, (value if flag == _DEFAULTS else defaults, value if flag == _CELLS else cells)
            )
        )

    # Displays and comprehensions

    def _op_build_tuple(self, count: int) -> None:
        items = self._pop(count)
        if all(item.cls is type for item in items):
            self.stack.append(known(tuple([item.constant for item in items])))
        elif self.call.is_users and all(item.is_known for item in items):
            self.stack.append(self.b.fold(_tuple_of, *items))
        else:
            self.stack.append(record(tuple, items))

    def _op_build_list(self, count: int) -> None:
        self.stack.append(lists.new_list(self.b, self._pop(count)))

    def _op_build_slice(self, count: int) -> None:
        parts = [*self._pop(count), NONE][:3]
        self.stack.append(
            self.b.fold(slice, *parts) if all(part.is_known for part in parts) else record(slice, parts)
        )

    def _op_build_set(self, count: int) -> None:
        members = self._pop(count)
        self.stack.append(self.b.run(sets.new_set))
        for member in members:
            self.b.run(sets.Set.add, self.stack[-1], member)

    def _op_build_dict(self, count: int) -> None:
        items = self._pop(2 * count)
        self.stack.append(self.b.run(dicts.new_dict))
        for key, value in zip(items[::2], items[1::2], strict=True):
            dict_fields.note_store(self.b, key, value)
            self.b.run(dicts.Dict.__setitem__, self.stack[-1], key, value)

    def _op_build_keyed_dict(self, count: int) -> None:
        keys = items_of(self.stack.pop())
        self.stack += [item for pair in zip(keys, self._pop(count), strict=True) for item in pair]
        self._op_build_dict(count)

    def _op_append(self, depth: int) -> None:
        item = self.stack.pop()
        if self._builds_list(depth):
            self.b.split(lambda target: lists.append(self.b, target, item), self.stack[-depth])
        else:
            self.stack[-depth] = operators.binary(self.b, "+", self.stack[-depth], record(tuple, [item]))

    def _op_extend(self, depth: int) -> None:
        more = self.stack.pop()
        if self._builds_list(depth):
            operators.extend(self.b, self.stack[-depth], more)
        else:
            self.stack[-depth] = operators.binary(self.b, "+", self.stack[-depth], self.b.run(tuple, more))

    def _builds_list(self, depth: int) -> bool:
        return variants_of(self.stack[-depth].shape)[0].cls is list

    def _op_add_member(self, depth: int) -> None:
        member = self.stack.pop()
        self.b.run(sets.Set.add, self.stack[-depth], member)

    def _op_add_pair(self, depth: int) -> None:
        key, value = self._pop(2)
        self.b.run(dicts.store, self.stack[-depth], key, value)

    def _op_update(self, depth: int) -> None:
        more = self.stack.pop()
        target = self.stack[-depth]
        self.b.run(dicts.merge if target.cls is dicts.Dict else sets.Set.update, target, more)

    # Text

    def _op_convert(self, function: Any) -> None:
        self.stack.append(formatting.convert(self.b, function, self.stack.pop()))

    def _op_format(self, function: Any) -> None:
        value, specification = self._pop(2)
        value = value if function is None else formatting.convert(self.b, function, value)
        self.stack.append(formatting.format_(self.b, value, specification))

    def _op_build_string(self, count: int) -> None:
        self.stack.append(formatting.concatenate(self.b, self._pop(count)))

    # Unpacking

    def _exactly(self, value: Value, count: int) -> Value:
        def one(case: Value) -> Value:
            if not sequences.is_indexable(case):
                case = self.b.run(list, case)
            return record(tuple, sequences.exactly(self.b, case, count, _WRONG_COUNT))

        return self.b.split(one, value)

    def _op_unpack(self, count: int) -> None:
        self.stack += reversed(items_of(self._exactly(self.stack.pop(), count)))

    def _op_unpack_starred(self, counts: int) -> None:
        b, before, after = self.b, counts & 255, counts >> 8
        source = self.stack.pop()
        if sequences.is_fixed(source) and len(parts := items_of(source)) >= before + after:
            end = len(parts) - after
            self.stack += reversed([*parts[:before], lists.new_list(b, parts[before:end]), *parts[end:]])
            return
        items = b.run(list, source)
        b.fail_if(b.compare("slt", sequences.length(b, items), before + after), _WRONG_COUNT)
        ends = [sequences.item(b, items, known(place)) for place in (*range(before), *range(-after, 0))]
        middle = sequences.part(b, items, known(before), known(-after or None))
        self.stack += reversed([*ends[:before], middle, *ends[before:]])


def _tuple_of(*items: Any) -> tuple[Any, ...]:
    return items


def _arity(function: Value) -> int:
    """How many arguments a call that spreads a sequence of unknown length must have."""
    names = field_names(function.constant) if function.is_known else None
    if names is None:
        raise UnsupportedError("a call with *arguments of varying length; unpack them first")
    return len(names)
