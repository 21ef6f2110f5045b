"""What a program is compiled for beside its rules, and how that grows when play outgrows it."""

import contextlib
import inspect
from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any

import attrs

from gamesolve._compiler import MISFIT, Overflow, signed_shape
from gamesolve._core.contents import ContentsKey
from gamesolve._core.freezing import is_hashable
from gamesolve._core.rules import Rules
from gamesolve._core.sampling import keys_of, sample_states, score_scale
from gamesolve._core.text import brief
from gamesolve._packing.fitting import (
    MAX_INTEGER_BITS,
    TOO_LARGE,
    UnstorableError,
    fit,
    in_whole_words,
    join_layouts,
    obstacles,
    with_room,
)
from gamesolve._packing.layouts import NOTHING, Fields, Integer, Layout, is_mutable, layouts_in
from gamesolve._runtime.kernel.plan import NARROW, Plan
from gamesolve._runtime.state_forms import state_form
from gamesolve.errors import CompileError

WIDE_SCORES = "wide scores"
"""The cause of a fault where scores outgrow the table. Other causes are `MISFIT` and an `Overflow`."""

_PLIES = 150
_MOST_MISFITS = 10
_NEAREST_STATES, _BRANCHES = 300, 4
_REMEDY = "give the game a key method, or freeze the class"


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
        form = state_form(rules)
        if rules.key is None:
            state = key = with_room(self.state, self.misfits)
        elif form.contents:
            state = with_room(self.state, self.misfits)
            if (key := form.key_layout(state)) == state:
                key = state
            else:  # No table holds such a state, and a dict that grows should not outgrow it.
                state = in_whole_words(self.state, self.misfits + 1)
        else:
            state, key = in_whole_words(self.state, self.misfits), with_room(self.key, self.misfits)
        return Plan(rules, state, key, self.wide, form)

    def including(self, rules: Rules, starts: Sequence[Any], pause: Callable[[], None]) -> "Specialisation":
        """A specialisation that also holds these states, and a sample of those that they lead to."""
        starts = private_copies(rules, starts)
        states = sample_states(rules, starts, _PLIES << min(2 * self.misfits, 4), pause)
        if rules.parts is not None:
            with contextlib.suppress(Exception):
                states += [part for state in states for part in rules.parts(state)]
        state = key = _fit_states(rules, states, self.state)
        if rules.key is None and is_mutable(state):
            _require_plain_equality(rules, starts[0], pause)
        if rules.key is not None and not state_form(rules).contents:
            key = _fit(keys_of(rules, states), self.key, "key", rules.key)
            if is_mutable(key):
                raise _refusal(
                    rules.key, "key", "a list, a set, a dict or an object that may change; use tuples"
                )
        integers = [each for each in layouts_in(Fields(tuple, (state, key))) if isinstance(each, Integer)]
        bits = max((each.bits + (not each.low) for each in integers), default=0)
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


def private_copies(rules: Rules, starts: Sequence[Any]) -> Sequence[Any]:
    """The starts, or copies if faulty rules could change them. It raises `CompileError` if none is stored."""
    layout, form = _fit_states(rules, starts, NOTHING), state_form(rules)
    if not is_mutable(layout):
        return starts
    return [form.wrap(layout.unpack(layout.pack(form.unwrap(start)))) for start in starts]


def _refusal(method: Any, what: str, reason: object) -> CompileError:
    return CompileError(f"{place_of(method)}: cannot compile a {what} that holds {reason}")


def _fit_states(rules: Rules, states: Sequence[Any], known: Layout) -> Layout:
    form, key = state_form(rules), rules.default_key
    pinned = {id(part): part for state in states for part in key.by_identity(state)} if key else {}
    layout = _fit(list(map(form.unwrap, states)), known, "state", rules.play, pinned)
    if rules.key is None and is_mutable(layout):
        for state in states:  # The first that is not hashable starts the query again, with the default key.
            rules.checked_key(state)
        if any(layout.unpack(layout.pack(state)) != state for state in states):
            raise _refusal(rules.play, "state", f"an object that counts by identity; {_REMEDY}")
    if key and any(is_hashable(state) != key.has_dict_order for state in states):
        raise _refusal(rules.play, "state", "lists, sets or dicts only at times; build all states in one way")
    for part in pinned.values():
        raise _refusal(
            rules.play, "state", f"a {type(part).__name__} that counts by identity; store an index"
        )
    return layout


def _require_plain_equality(rules: Rules, start: Any, pause: Callable[[], None]) -> None:
    """Refuse a state whose own `==` leaves something out, such as a history.

    Compiled code goes by all the contents, so it would search such positions many times.
    """
    states, met, contents = [start], {start: start}, ContentsKey({})
    for state in states:
        children = []
        with contextlib.suppress(Exception):
            children = [rules.play(state, move) for move in rules.first_moves(state, _BRANCHES)]
        for child in children:
            rules.checked_key(child)
            if (twin := met.setdefault(child, child)) is child:
                states += [child] * (len(states) < _NEAREST_STATES)
            elif contents([twin]) != contents([child]):
                raise _refusal(rules.play, "state", f"more than its own == compares; {_REMEDY}")
        pause()


def _fit(values: Sequence[Any], known: Layout, what: str, method: Any, pinned: Container[int] = ()) -> Layout:
    """Fit a layout, or name every obstacle. Walking each value is slow, so frozen ones are just fitted."""
    with contextlib.suppress(UnstorableError, RecursionError):
        return fit(values, known, may_change=False)
    found: dict[str, str] = {}
    for value in values:
        found = obstacles(value, what, pinned) | found
        if TOO_LARGE in found:
            break
    reason: object = ";\nand ".join(f"{kind} (at {path})" for kind, path in found.items())
    try:
        if not found:
            return fit(values, known)
    except (UnstorableError, RecursionError) as refusal:
        reason = "values nested too deeply" if isinstance(refusal, RecursionError) else refusal
    raise _refusal(method, what, reason)
