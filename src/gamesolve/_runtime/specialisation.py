"""What a program is compiled for beside its rules, and how that grows when play outgrows it."""

import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import attrs

from gamesolve._compiler import MISFIT, Overflow, signed_shape
from gamesolve._core.freezing import is_hashable
from gamesolve._core.rules import Rules
from gamesolve._core.sampling import keys_of, sample_states, score_scale
from gamesolve._core.text import brief
from gamesolve._packing.fitting import (
    MAX_INTEGER_BITS,
    UnstorableError,
    fit,
    in_whole_words,
    join_layouts,
    with_room,
)
from gamesolve._packing.layouts import NOTHING, Fields, Integer, Layout, Series, Union
from gamesolve._runtime.kernel.plan import NARROW, Plan
from gamesolve.errors import CompileError

WIDE_SCORES = "wide scores"
"""The cause of a fault where scores outgrow the table. Other causes are `MISFIT` and an `Overflow`."""

_PLIES = 150
_MOST_MISFITS = 10


def place_of(method: Any) -> str:
    code = getattr(inspect.unwrap(method), "__code__", None)
    return brief(method) if code is None else f"{code.co_filename}, line {code.co_firstlineno}"


@attrs.frozen
class Specialisation:
    """The tightest layouts and integer widths for the states and keys met so far. `plan` adds room."""

    state: Layout = NOTHING
    key: Layout = NOTHING
    misfits: int = 0
    widths: tuple[tuple[str, int], ...] = ()
    wide: bool = False

    def plan(self, rules: Rules) -> Plan:
        if rules.key is None:
            state = key = with_room(self.state, self.misfits)
        else:
            state, key = in_whole_words(self.state, self.misfits), with_room(self.key, self.misfits)
        return Plan(rules, state, key, self.wide)

    def including(self, rules: Rules, starts: Sequence[Any], pause: Callable[[], None]) -> "Specialisation":
        """A specialisation that also holds these states, and a sample of those that they lead to."""
        _fit(starts, self.state, "state", rules.play)
        states = sample_states(rules, starts, _PLIES << min(2 * self.misfits, 4), pause)
        state = _fit(states, self.state, "state", rules.play)
        key = state if rules.key is None else _fit(keys_of(rules, states), self.key, "key", rules.key)
        bits = max((each.bits + (not each.low) for each in _integers(Fields(tuple, (state, key)))), default=0)
        wide = self.wide or score_scale(rules, starts[0]) > NARROW
        # Where the state is a wide bitboard, so is many a shift. Guessing that saves a compilation.
        return attrs.evolve(self, state=state, key=key, wide=wide)._wider("<<", signed_shape(bits).bits)

    def joined(self, other: "Specialisation") -> "Specialisation":
        both = Specialisation(
            join_layouts(self.state, other.state),
            join_layouts(self.key, other.key),
            max(self.misfits, other.misfits),
            self.widths,
            self.wide or other.wide,
        )
        for symbol, bits in other.widths:
            both = both._wider(symbol, bits)
        return both

    def grown(
        self, rules: Rules, cause: Hashable, states: Sequence[Any], pause: Callable[[], None]
    ) -> "Specialisation | None":
        """A specialisation that gets past a fault with this cause among these states, if there is one."""
        if cause == WIDE_SCORES:
            return attrs.evolve(self, wide=True)
        if isinstance(cause, Overflow) and cause.bits < MAX_INTEGER_BITS:
            wider = self._wider(cause.symbol, 2 * cause.bits)
            return None if wider is self else wider.including(rules, states, pause)
        if cause == MISFIT and self.misfits < _MOST_MISFITS:
            return attrs.evolve(self, misfits=self.misfits + 1).including(rules, states, pause)
        return None

    def _wider(self, symbol: str, bits: int) -> "Specialisation":
        widths = dict(self.widths)
        if bits <= widths.get(symbol, 64):
            return self
        return attrs.evolve(self, widths=tuple(sorted({**widths, symbol: bits}.items())))


def _fit(values: Sequence[Any], known: Layout, what: str, method: Any) -> Layout:
    try:
        layout = fit(values, known)
        if not all(map(is_hashable, values)):
            raise UnstorableError("an object that is not hashable; freeze its class")
    except (UnstorableError, RecursionError) as refusal:
        reason = "values nested too deeply" if isinstance(refusal, RecursionError) else refusal
        raise CompileError(f"{place_of(method)}: cannot compile a {what} that holds {reason}") from None
    return layout


def _integers(layout: Layout) -> Iterator[Integer]:
    if isinstance(layout, Integer):
        yield layout
    elif isinstance(layout, Series):
        yield from _integers(layout.item)
    elif isinstance(layout, Fields | Union):
        for inner in layout.items if isinstance(layout, Fields) else layout.variants:
            yield from _integers(inner)
