"""Checks that a loop does not depend on its order, with faults that fire only if that order is arbitrary."""

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.frontend import order
from gamesolve._compiler.frontend.flow import Traversal
from gamesolve._compiler.interpreter import races
from gamesolve._compiler.interpreter.context import ANY_ORDER, MISSING, Activation, Context, UnorderedLoop
from gamesolve._compiler.interpreter.uses import UNBOUND, Uses, commutes_on
from gamesolve._compiler.operations import lists
from gamesolve._compiler.operations.arithmetic import word_of
from gamesolve._compiler.prelude import dicts
from gamesolve._compiler.prelude.deques import Deque, take_work
from gamesolve._compiler.types.markers import CELL, METHOD
from gamesolve._compiler.types.shapes import (
    Buffer,
    Value,
    folded,
    items_of,
    known,
    record,
)

_IN_ORDER = known(0)


class OrderChecks(Uses):
    def __init__(self, b: Context, call: Activation) -> None:
        super().__init__(b, call)
        self._outer_order = call.iteration_start
        self._active_loops: list[Traversal] = []
        """The loops around this instruction whose order may be arbitrary."""
        self._unordered: dict[Traversal, UnorderedLoop] = {}
        self._arguments: list[Value] = []

    def _before_loop(self, head: int) -> None:
        """Prepare for the checks of the loop that starts at this instruction."""
        b = self.b
        for loop in self.flow.traversals.values() if not self._is_unchecked else ():
            if min(loop.body) == head and loop not in self._unordered:
                unordered = self._unordered_loop(loop)
                if not self.call.is_resumed and b.assumptions.holds(("logged", unordered.name)):
                    self.call.index, self.call.sites_made = -1 - head, 0
                    unordered.log = b.run(dicts.new_dict)

    def _unordered_loop(self, loop: Traversal) -> UnorderedLoop:
        """Give the record of a loop.

        Loops that take turns, such as a generator's and the one that steps it, get one name.
        """
        if loop not in self._unordered:
            calls = self.b.calls.copy()
            if self.call.is_resumed and any(self.flow.instructions[at].op == "yield" for at in loop.body):
                while len(calls) > 1 and calls[-1].is_resumed:
                    calls.pop()
            call = next((each for each in reversed(calls) if each.is_users), calls[-1])
            name = call.site, loop.step if call is self.call else call.index
            is_repeated = loop.step in self.flow.in_while and order.runs_to_fixed_point(self.flow, loop)
            assigned = self.flow.loops.get(min(loop.body), frozenset())
            self._unordered[loop] = UnorderedLoop(name, self.call, assigned, self.b.names_made, is_repeated)
        return self._unordered[loop]

    def _order_of(self, loop: Traversal) -> Word:
        value = self._variables.get(loop.variable, _IN_ORDER)
        return (
            self.b.split(lambda case: _IN_ORDER if case == UNBOUND else case, value).words[0]
            if value.words
            else 0
        )

    def _own_order(self) -> Word:
        below: Word = 0
        for loop in self._active_loops:
            below = self._order_of(loop) if below == 0 else self.b.extreme("max", below, self._order_of(loop))
        return below

    def _update_order(self, index: int) -> None:
        before, self._active_loops = (
            self._active_loops,
            [
                loop
                for loop in self.flow.traversals.values()
                if index > loop.step
                and index in loop.body
                and self._variables.get(loop.variable, _IN_ORDER).words
            ],
        )
        if (self._active_loops or before) and not self._is_unchecked:
            self.call.unordered = list(map(self._unordered_loop, self._active_loops))
            for loop in self._active_loops:
                self._unordered[loop].start = self._order_of(loop)
        if self._active_loops or before or self.call.iteration_start != self._outer_order:
            own, outer = self._own_order(), self._outer_order
            self.call.iteration_start = (
                own if outer == 0 else outer if own == 0 else self.b.extreme("max", own, outer)
            )

    def _begin_iteration(self, is_unordered: Value) -> None:
        b, loop = self.b, self.flow.traversals[self.call.index]
        flag = b.compare("ne", word_of(b, is_unordered), 0)
        self._variables[loop.variable] = (
            _IN_ORDER if flag == 0 else folded(b.select(flag, b.load(b.arena), 0))
        )
        if flag == 0:
            return
        self._active_loops.append(loop)
        if self._unordered_loop(loop).log is not None:
            b.allocate(1)  # The arena's top then tells one iteration from another.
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
            value = Value(self.b.assumptions.shape_at(value.shape.site) or UNBOUND.shape)
        return commutes_on(value, symbols)

    def _check_exit(self, target: int) -> None:
        for loop in self._active_loops:
            exits = order.dependence_of(self.flow, loop).exits
            if (edge := (self.call.index, target)) not in exits:
                continue
            is_any_order = exits[edge] or self.call.routine.code in ANY_ORDER
            if not is_any_order or self._leaves_changes(self._unordered_loop(loop), target):
                self.b.fail_if(self.b.compare("ne", self._order_of(loop), 0), lists.ORDER_MATTERS)

    def _leaves_changes(self, loop: UnorderedLoop, target: int) -> bool:
        """Whether the code after an early exit, or the caller, could see how far the loop got."""
        if self.b.assumptions.holds(
            ("logged", loop.name)
        ):  # A race may lie in the iterations that are skipped.
            return True
        live = [self._variables.get(name, UNBOUND) for name in self.flow.live[target]]
        return any(races.has_changed(self.b, loop, value, counts_filling=True) for value in live) or any(
            races.has_changed(self.b, loop, value, counts_filling=False) for value in self._arguments
        )

    def _op_attribute(self, name: str) -> None:
        b, work = self.b, self.stack[-1]
        if self.call.index in self.flow.traversals:
            is_work_list = work.cls in (list, Deque)
            self._begin_iteration(
                b.run(lists.shuffled, items_of(work)[0] if work.cls is Deque else work)
                if is_work_list
                else known(False)
            )
            if is_work_list:
                loop = self._unordered_loop(self.flow.traversals[self.call.index])
                loop.private_sites.add(getattr(races.storage_of(work).shape, "site", None))
                self.stack[-1] = record(METHOD, (record(METHOD, (known(take_work), work)), known(name)))
                return
        super()._op_attribute(name)
