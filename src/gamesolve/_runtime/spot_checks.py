"""Compares compiled rules with Python's while they are in use: a net under faults of the compiler.

A kernel expands one state in scratch memory, by the very code that its work runs. Python then does the same.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from time import perf_counter
from typing import Any

import attrs

from gamesolve._core.checks import as_score
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief

SCRATCH_CHILDREN = 2000
"""A state with more moves than this is not checked."""
SCRATCH_ARENA_BYTES = 2**23

_SHARE = 0.01  # Of the time that compiled code runs.
_CHOOSING_SECONDS = 1e-4  # More than it takes to find a state to check.
_FIRST_SECONDS = 0.02  # For the first states of a new program.

_Identify = Callable[[Any], Hashable]
Results = dict[str, Any]
"""What some rules gave, by the name of the rule."""


@attrs.frozen(repr=False)
class _State:
    """A state that is compared and hashed by something else, since its own `==` may be identity."""

    identity: Hashable
    state: Any = attrs.field(eq=False)

    def __repr__(self) -> str:
        return brief(self.state)


@attrs.frozen
class Expansion:
    """What compiled code made of one state. Results of rules that the game lacks are ignored."""

    own: Results
    """The results for the state itself: `key`, `bounds`, `evaluate`, and `final_score` if the game is over.
    """
    children: list[Results] | None
    """The results for each move, in any order: `play` first, then `reward`, `plays_again`, `priority`, the
    weight under `chances`, and the next state's `key` and `bounds`.
    `None` if the state was split, and `own` has its parts.
    """
    is_of_candidates: bool = False


class Budget:
    """The time that one program's checks may take, which it earns by running."""

    def __init__(self) -> None:
        self.seconds = _FIRST_SECONDS
        self._last_cost = 0.0

    def is_due_after(self, seconds: float) -> bool:
        self.seconds += _SHARE * seconds
        return self.seconds > self._last_cost + _CHOOSING_SECONDS

    def spend(self, seconds: float) -> None:
        self.seconds, self._last_cost = max(0, self.seconds) - seconds - _CHOOSING_SECONDS, seconds


def difference(
    rules: Rules, state: Any, compiled: Expansion, deadline: float, identify: _Identify
) -> str | None:
    """How Python differs from the expansion, in words. It is `None` too if the deadline comes first."""
    try:
        for rule, found, expected in _comparisons(rules, state, compiled, deadline, identify):
            if found != expected:
                return f"{rule} gave {brief(found)} where Python gives {brief(expected)}"
    except MemoryError:
        raise
    except Exception as error:
        return f"the rules gave a result where Python raises {error!r}"
    return None


def _split(rules: Rules, state: Any) -> tuple[list[Any], int]:
    """The state's parts that have no closed form, and the XOR of the others' nimbers."""
    parts, heap, nimber_of = [], 0, rules.nim_value or (lambda _: None)
    for part in rules.parts(state) if rules.parts and nimber_of(state) is None else [state]:
        if (nimber := nimber_of(part)) is None:
            parts.append(part)
        else:
            heap ^= nimber
    return parts, heap


def _comparisons(
    rules: Rules, state: Any, compiled: Expansion, deadline: float, identify: _Identify
) -> Iterator[tuple[str, Any, Any]]:
    """Rules, each with what compiled code gave and what Python gives."""
    if compiled.children is None:
        for rule, split in compiled.own.items():
            parts, heap = _split(rules, state)
            if (Counter(map(identify, split[0])), split[1]) != (Counter(map(identify, parts)), heap):
                yield rule, split, (parts, heap)
        return
    candidates = list(rules.candidates(state)) if compiled.is_of_candidates and rules.candidates else []
    moves, weights = (candidates, ()) if candidates else rules.branches(state)
    lister = "candidates" if candidates else "chances" if weights else "moves"
    yield lister, f"{len(compiled.children)} moves", f"{len(moves)} moves"

    def result(rule: str, subject: Any, index: int = 0) -> Any:
        """What a rule gives in Python, for the state or else for a move and the state that it leads to."""
        method: Callable[..., Any] = getattr(rules, rule)
        match rule:
            case "play":
                return _State(identify(subject), subject)
            case "key":
                return rules.key_of(subject)
            case "bounds":
                return rules.bounds_of(subject)
            case "chances":
                return weights[index] if weights else 0
            case "plays_again":
                return bool(method(state, moves[index]))
            case "reward" | "priority":
                return as_score(method(state, moves[index]), rule, state)
        return as_score(method(subject), rule, subject)

    for rule, found in compiled.own.items():
        if getattr(rules, rule) is not None:
            yield rule, found, result(rule, state)
    names = [rule for child in compiled.children[:1] for rule in child if getattr(rules, rule) is not None]
    children = [
        child | {"play": _State(identify(child["play"]), child["play"])} for child in compiled.children
    ]
    ours, theirs = [tuple(map(child.get, names)) for child in children], []
    for index, move in enumerate(moves):
        if perf_counter() >= deadline:
            return
        child = rules.play(state, move)
        theirs.append(tuple([result(rule, child, index) for rule in names]))
    if ours != theirs and Counter(ours) != Counter(theirs):
        for width, rule in enumerate(names, 1):  # The first rule that tells them apart is to blame.
            found, expected = (Counter(row[:width] for row in rows) for rows in (ours, theirs))
            if found != expected:
                wrong, right = next(iter(found - expected)), next(iter(expected - found))
                right = next((row for row in expected - found if row[:-1] == wrong[:-1]), right)
                move = moves[[row[:width] for row in theirs].index(right)]
                blamed = f"{lister} or play" if rule == "play" else rule
                yield f"{blamed}, for the move {brief(move)},", wrong[-1], right[-1]
