"""Holds a running loop to the rule on order, with faults that fire only if its order really is arbitrary."""

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.frontend import order, side_effects
from gamesolve._compiler.frontend.flow import Traversal
from gamesolve._compiler.interpreter.context import ANY_ORDER, MISSING, Activation, Context
from gamesolve._compiler.interpreter.expressions import Expressions
from gamesolve._compiler.operations import lists
from gamesolve._compiler.operations.arithmetic import is_number, word_of
from gamesolve._compiler.prelude import dicts
from gamesolve._compiler.prelude.deques import Deque, take_work
from gamesolve._compiler.types.markers import CELL, METHOD
from gamesolve._compiler.types.shapes import (
    Buffer,
    Value,
    folded,
    is_real,
    items_of,
    known,
    number,
    python_class,
    record,
    variants_of,
)

UNBOUND = known(object())
_IN_ORDER = known(0)


class OrderChecks(Expressions):
    def __init__(self, b: Context, call: Activation) -> None:
        super().__init__(b, call)
        self._variables: dict[str, Value] = {}
        self._outer_order = call.shuffled_below
        self._shuffled: list[Traversal] = []
        """The loops around this instruction whose order may be arbitrary."""
        self._log: Value | None = None
        """What those loops have assigned to each item, in a call that has such assignments."""

    def _order_of(self, loop: Traversal) -> Word:
        value = self._variables.get(loop.variable, _IN_ORDER)
        return (
            self.b.split(lambda case: _IN_ORDER if case == UNBOUND else case, value).words[0]
            if value.words
            else 0
        )

    def _own_order(self) -> Word:
        below: Word = 0
        for loop in self._shuffled:
            below = self._order_of(loop) if below == 0 else self.b.extreme("max", below, self._order_of(loop))
        return below

    def _update_order(self, index: int) -> None:
        before, self._shuffled = (
            self._shuffled,
            [
                loop
                for loop in self.flow.traversals.values()
                if index > loop.step
                and index in loop.body
                and self._variables.get(loop.variable, _IN_ORDER).words
            ],
        )
        if self._shuffled or before or self.call.shuffled_below != self._outer_order:
            own, outer = self._own_order(), self._outer_order
            self.call.shuffled_below = (
                own if outer == 0 else outer if own == 0 else self.b.extreme("max", own, outer)
            )

    def _begin_round(self, is_shuffled: Value) -> None:
        b, loop = self.b, self.flow.traversals[self.call.index]
        flag = b.compare("ne", word_of(b, is_shuffled), 0)
        self._variables[loop.variable] = (
            _IN_ORDER if flag == 0 else folded(b.select(flag, b.load(b.arena), 0))
        )
        if flag == 0:
            return
        self._shuffled.append(loop)
        if self.call.routine.code not in ANY_ORDER:
            totals = order.dependence_of(self.flow, loop).totals
            if totals is None or not all(self._commutes(name, symbols) for name, symbols in totals.items()):
                b.fail_if(flag, lists.ORDER_MATTERS)

    def _commutes(self, name: str, symbols: set[str]) -> bool:
        if any(
            self.b.look_up(self.call.routine.namespace, each) is not MISSING
            for each in symbols & {"min", "max"}
        ):
            return False
        value = self._variables.get(name, UNBOUND)
        if isinstance(value.shape, Buffer) and value.cls == CELL:
            value = Value(self.b.findings.shape_at(value.shape.site) or UNBOUND.shape)
        return _commutes_on(value, symbols)

    def _check_exit(self, target: int) -> None:
        for loop in self._shuffled if self.call.routine.code not in ANY_ORDER else ():
            if (self.call.index, target) in order.dependence_of(self.flow, loop).bad_exits:
                self.b.fail_if(self.b.compare("ne", self._order_of(loop), 0), lists.ORDER_MATTERS)

    def _op_attribute(self, name: str) -> None:
        b, work = self.b, self.stack[-1]
        if self.call.index in self.flow.traversals:
            is_work_list = work.cls in (list, Deque)
            self._begin_round(
                b.run(lists.shuffled, items_of(work)[0] if work.cls is Deque else work)
                if is_work_list
                else known(False)
            )
            if is_work_list:
                self.stack[-1] = record(METHOD, (record(METHOD, (known(take_work), work)), known(name)))
                return
        super()._op_attribute(name)

    def _open_log(self) -> None:
        if self.call.is_users and self.b.findings.holds(("assigns items", self.call.copy)):
            self._log = self.b.run(dicts.new_dict)

    def _op_store_item(self, argument: None) -> None:
        """Two rounds must not put different values in one place."""
        b = self.b
        if self._shuffled and self.call.is_users and not self._is_tally():
            b.findings.note(("assigns items", self.call.copy))
            below = self._own_order()
            if self._log is None or self.stack[-1].cls is slice:
                b.fail_if(b.compare("ne", below, 0), lists.ORDER_MATTERS)
            else:
                b.run(dicts.log_assignment, self._log, number(below), *self.stack[-3:])
        super()._op_store_item(argument)

    def _is_tally(self) -> bool:
        symbol = side_effects.tally_at(self.flow, self.call.index)
        return symbol is not None and _commutes_on(self.stack[-3], {symbol})

    def _check_shared_store(self, name: str, value: Value) -> None:
        """A function that a caller's loop calls assigns to a `nonlocal` variable."""
        cell, below = self._variables.get(name, UNBOUND), self._outer_order
        if below != 0 and cell.cls == CELL:
            symbols = order.operators_of_store(self.flow, self.call.index)
            if symbols is None or not _commutes_on(value, symbols):
                self.b.fail_if(self.b.compare("ult", cell.words[0], below), lists.ORDER_MATTERS)


def _commutes_on(total: Value, symbols: set[str]) -> bool:
    """Whether these operators give a value of this shape whatever the order. A sum of floats is rounded."""
    is_extreme = bool(symbols & {"min", "max"})
    return not symbols or all(
        is_number(Value(shape))
        or shape == UNBOUND.shape
        or (is_real(shape) and is_extreme)
        or (python_class(shape) in (set, frozenset) and not is_extreme)
        or (shape.cls is list and symbols == {"+="})
        for shape in variants_of(total.shape)
    )
