"""Tells `races` how each instruction of the rules uses its operands, inside a loop over a set."""

import collections
import heapq
import types
from bisect import insort_left, insort_right
from collections.abc import Hashable
from typing import Any

from gamesolve._compiler.frontend import order, side_effects
from gamesolve._compiler.frontend.bytecode import NULL
from gamesolve._compiler.interpreter import races
from gamesolve._compiler.interpreter.context import Activation, Context, Primitive, UnorderedLoop
from gamesolve._compiler.interpreter.expressions import Expressions
from gamesolve._compiler.interpreter.races import Use
from gamesolve._compiler.operations import lists, operators
from gamesolve._compiler.operations.arithmetic import is_number, word_of
from gamesolve._compiler.operations.functions import STAND_INS
from gamesolve._compiler.types.markers import CELL, METHOD, holds_iterator, routines_in
from gamesolve._compiler.types.shapes import (
    NONE,
    Buffer,
    Value,
    is_real,
    items_of,
    known,
    python_class,
    record,
    variants_of,
    within,
)
from gamesolve._compiler.types.trust import is_own

UNBOUND, _NULL = known(object()), known(NULL)

_SETS = set, frozenset
_DICTS = dict, collections.defaultdict, collections.Counter
_CHANGING_METHODS = {
    **dict.fromkeys(("add", "append", "appendleft", "extend", "setdefault", "update"), "add"),
    **dict.fromkeys(("remove", "discard", "difference_update"), "remove"),
}
_READING_METHODS = frozenset(
    (
        *("copy", "count", "difference", "elements", "index", "intersection", "isdisjoint", "issubset"),
        *(
            "issuperset",
            "get",
            "items",
            "keys",
            "most_common",
            "symmetric_difference",
            "total",
            "union",
            "values",
        ),
    )
)
_CHANGING_FUNCTIONS = heapq.heapify, heapq.heappop, heapq.heappush, insort_left, insort_right
_BUILT_IN_IDS = frozenset(map(id, STAND_INS))
_IN_PLACE = {"+=": "add", "|=": "add", "-=": "remove", "&=": "remove", "^=": "^"}
_READ_ALL = {"format": 2, "convert": 1, "extend": 1, "update": 1, "add_member": 1, "match_class": 3}


class Uses(Expressions):
    def __init__(self, b: Context, call: Activation) -> None:
        super().__init__(b, call)
        self._variables: dict[str, Value] = {}

    def _check_uses(self, op: str, argument: Any) -> None:
        """Check the instruction that is about to run. One that is not named here only moves values about."""
        b, stack = self.b, self.stack
        if op == "binary" and argument != "is":
            b.split(lambda left, right: self._check_operator(argument, left, right), *stack[-2:])
        elif op in ("store_item", "delete_item"):
            value = stack[-3] if op == "store_item" else None
            b.split(lambda owner: self._check_store(owner, stack[-1], value), stack[-2])
        elif op in ("call", "call_starred"):
            count = argument[0] + 2 if op == "call" else argument
            function, *arguments = [each for each in stack[-count:] if each != _NULL]
            b.split(lambda case: self._check_call(case, arguments, op == "call"), function)
        elif op in ("unary", "jump_if", "jump_unless", "unpack", "unpack_starred"):
            self._check_shallow(stack[-1], is_size=op[0] == "j" or argument in ("bool", "not", "len"))
        elif op in _READ_ALL:
            for value in stack[-_READ_ALL[op] :]:
                races.check_all_of(b, value)
        elif op in ("load_cell", "store_cell") and self._variables.get(argument, UNBOUND).cls == CELL:
            self._check_cell(argument, stack[-1] if op == "store_cell" else None)

    def _check_draining(self, op: str, argument: Any) -> None:
        """A method such as `update` changes its collection between the steps of its argument."""
        if op == "binary" or any(each.cls == METHOD for each in self.stack[-argument[0] - 2 :]):
            self.call.unordered.append(UnorderedLoop((self.call.site, self.call.index)))
            self._check_uses(op, argument)
            self.call.unordered.pop()

    def _check_cell(self, name: str, stored: Value | None) -> None:
        b, cell = self.b, self._variables[name]
        symbols = order.shared_updates(self.flow, name).get(self.call.index)
        if stored is not None:
            races.share(b, cell, [stored])
            kind = side_effects.group_of(symbols) if symbols else f"= constant {b.site_for(stored.shape)}"
            is_update = symbols is not None and commutes_on(stored, symbols)
            races.check(b, races.use_here(b, str(kind) if is_update else "other"), cell)
        elif symbols is None:
            races.check(b, Use("read"), cell)

    def _mark(self, index: int | None) -> Hashable:
        return True if index is None else (id(self.call.routine.code), index)

    def _check_shallow(self, value: Value, *, is_size: bool) -> None:
        races.check(self.b, Use("size" if is_size and value.cls is list else "read"), value)

    def _check_operator(self, symbol: str, left: Value, right: Value) -> Value:
        b, cls = self.b, python_class(left.shape)
        if symbol == "in":
            self._check_lookup("has", right, left)
        elif symbol == "[]":
            self._check_lookup("fetch" if cls is dict else "read", left, right)
        elif symbol in ("-", "&") and cls in _SETS:
            self._check_filter([left, right])
        else:
            is_change = symbol not in operators.FUNCTIONS and cls in (list, set, *_DICTS)
            if is_change:
                self._check_change(
                    "other" if cls in _DICTS else _IN_PLACE.get(symbol, "other"), left, [right]
                )
            for value in [right] if is_change else [left, right]:
                races.check_all_of(b, value)
        return NONE

    def _check_filter(self, sets: list[Value]) -> None:
        """A flood fill may test many cells at once, as in `neighbours - seen`."""
        for each in sets:
            races.check(self.b, races.use_here(self.b, "has", mark=True), each)

    def _check_lookup(self, kind: str, owner: Value, key: Value) -> None:
        b, index, cls = self.b, self.call.index, python_class(owner.shape)
        races.check_all_of(b, key)
        if kind == "has" and any(lists.sites_in(b, key.shape)):  # It is compared with what the items hold.
            races.check_all_of(b, owner)
        if cls is collections.defaultdict and kind == "read" and self.flow.instructions[index].op != "call":
            self._check_change("add", owner, [key], is_keyed=True)
        if index in side_effects.tallies(self.flow) and not races.may_catch(b):
            return
        test = side_effects.tests(self.flow).get(index)
        is_in_hand = side_effects.reads_item_in_hand(self.flow, index)
        mark = self._mark(test and test.mark) if test or is_in_hand else None
        is_keyed = key.cls is not slice and (kind != "has" or cls in (*_SETS, *_DICTS))
        if cls is collections.defaultdict and kind == "read":
            kind = "fetch"
        races.check(b, races.use_here(b, kind, is_keyed, mark), owner, key)
        if test and isinstance(races.storage_of(owner).shape, Buffer):
            self._check_inputs(test.inputs, owner, key)

    def _check_inputs(self, names: frozenset[str], owner: Value, key: Value) -> None:
        """Whichever iteration comes first to a key must do the same with it."""
        variables = {name: self._variables.get(name, UNBOUND) for name in sorted(names)}
        for loop in races.loops_that_change(self.b, owner) if names else ():
            values = [v for name, v in variables.items() if _is_data(v) and loop.may_vary(self.call, name, v)]
            if values:
                races.log(self.b, loop, owner, key, record(tuple, values), 1 + self.call.index % 31)

    def _check_store(self, owner: Value, key: Value, value: Value | None) -> Value:
        index, is_dict = self.call.index, python_class(owner.shape) in _DICTS
        symbol = side_effects.tallies(self.flow).get(index)
        if key.cls is slice or (value is None and not is_dict):
            kind = "other"
        elif value is None:
            kind = "remove"
        elif symbol:
            kind = str(side_effects.group_of([symbol])) if commutes_on(value, {symbol}) else "alone"
        else:
            kind = "add" if is_dict and side_effects.mark_at(self.flow, index) == "in" else "store"
        self._check_change(kind, owner, [key, value or NONE], is_keyed=kind != "other")
        return NONE

    def _check_change(self, kind: str, owner: Value, values: list[Value], *, is_keyed: bool = False) -> None:
        b, index = self.b, self.call.index
        mark = self._mark(index) if side_effects.mark_at(self.flow, index) else None
        races.share(b, owner, values)
        use = races.use_here(b, kind, is_keyed, mark)
        races.check(b, use, owner, *values[: is_keyed + (kind == "store")])

    def _check_call(self, function: Value, arguments: list[Value], is_plain: bool) -> Value:
        b = self.b
        while function.cls == METHOD:
            function, first = items_of(function)
            arguments = [first, *arguments]
        callee = function.constant if function.is_known else None
        is_method = isinstance(callee, types.MethodDescriptorType) or (
            isinstance(callee, types.FunctionType) and is_own(callee)
        )
        if is_method and arguments and python_class(arguments[0].shape) not in (str, tuple, int):
            name = callee.__name__ if is_plain else ""  # type: ignore[union-attr]
            b.split(lambda owner: self._check_method(name, owner, arguments[1:]), arguments[0])
        elif any(callee is each for each in _CHANGING_FUNCTIONS) and arguments:
            self._check_change("other", arguments[0], arguments[1:])
        elif is_plain and any(callee is each for each in (len, bool, iter, enumerate)) and arguments:
            self._check_shallow(arguments[0], is_size=callee in (len, bool))
        elif callee is not isinstance and (
            is_method
            or not is_plain
            or isinstance(callee, Primitive | types.BuiltinFunctionType)
            or id(callee) in _BUILT_IN_IDS
        ):
            for value in arguments:
                races.check_all_of(b, value)
                method, owner = items_of(value) if value.cls == METHOD else (NONE, NONE)
                if method.is_known and getattr(method.constant, "__name__", "") not in _READING_METHODS:
                    self._check_change("other", owner, [])  # The built-in function is going to call it.
        return NONE

    def _check_method(self, name: str, owner: Value, arguments: list[Value]) -> Value:
        b, cls, index = self.b, python_class(owner.shape), self.call.index
        undone = side_effects.undone_changes(self.flow) if cls is set and not races.may_catch(b) else {}
        if name == "take_work" or index in undone.values():
            return NONE
        if name in ("difference", "intersection") and cls in _SETS:
            self._check_filter([owner, *arguments])
            return NONE
        if name in ("get", "pop") and cls in _DICTS and arguments:
            if name == "get" or self.flow.instructions[index + 1].op != "pop":
                self._check_lookup("read", owner, arguments[0])
            if name == "pop":
                self._check_change("remove", owner, arguments, is_keyed=True)
        elif index in undone:  # Undoing restores the set only if this does change it.
            is_idle = word_of(b, operators.binary(b, "in", arguments[0], owner))
            is_idle = b.compare("ne" if name == "add" else "eq", is_idle, 0)
            b.when(is_idle, lambda: self._stop_if_older(owner), rarely=True)
        elif name in _READING_METHODS:
            races.check_all_of(b, owner)
        else:
            kind = _CHANGING_METHODS.get(name, "other")
            if name in ("update", "subtract") and cls in _DICTS:
                kind = "+" if cls is collections.Counter else "other"
            is_keyed = name in ("add", "remove", "discard", "setdefault") and cls in (set, *_DICTS)
            self._check_change(kind, owner, arguments, is_keyed=is_keyed and bool(arguments))
        if name not in ("append", "appendleft", "setdefault"):
            for value in arguments:
                races.check_all_of(b, value)
        return NONE

    def _stop_if_older(self, owner: Value) -> None:
        address = races.storage_of(owner).words[0]
        self.b.fail_if(self.b.compare("ult", address, self.b.iteration_start), lists.ORDER_MATTERS)


def _is_data(value: Value) -> bool:
    """Whether it is a variable value that cannot change, and so can be logged and compared."""
    is_mutable = any(isinstance(inner, Buffer) for inner in within(value.shape))
    return bool(value.words) and not (is_mutable or holds_iterator(value.shape) or routines_in(value.shape))


def commutes_on(total: Value, symbols: set[str]) -> bool:
    """Whether these operators give a value of this shape whatever the order. A sum of floats is rounded."""
    is_extreme = bool(symbols & {"min", "max"})
    return not symbols or all(
        is_number(Value(shape))
        or shape == UNBOUND.shape
        or (is_real(shape) and is_extreme)
        or (python_class(shape) in _SETS and not is_extreme)
        or (shape.cls is list and symbols == {"+="})
        for shape in variants_of(total.shape)
    )
