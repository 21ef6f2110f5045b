"""The rules that a kernel gets where states can change: each is checked to leave its state as it was."""

import functools
from collections.abc import Callable
from typing import Any

import attrs

from gamesolve._compiler import Context, Primitive, Value, contents, known, primitive, unchanged
from gamesolve._core.rules import Rules
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._runtime.state_forms import state_form

_LISTING = "moves", "candidates", "chances", "parts"
_RULES = (
    *_LISTING,
    "play",
    "final_score",
    "reward",
    "plays_again",
    "key",
    "bounds",
    "priority",
    "nim_value",
    "evaluate",
    "stage",
)


@attrs.frozen(eq=False)
class _Job:
    entry: Callable[[Plan, int], int]
    plan: Plan
    rules: Rules
    """The game's own rules, from which all the reads start."""


def watched(entry: Callable[[Plan, int], int], plan: Plan) -> tuple[Callable[..., int], object]:
    """Give a kernel's entry and its constant, with each rule wrapped in a check."""
    rules = plan.rules
    wrapped: dict[str, Any] = {
        name: Primitive(functools.partial(_call, plan, name)) for name in _names_in(rules)
    }
    if plan.form.contents:
        wrapped["key"] = Primitive(contents) if plan.has_key else None
    return _enter, _Job(entry, attrs.evolve(plan, rules=attrs.evolve(rules, **wrapped)), rules)


def _names_in(rules: Rules) -> tuple[str, ...]:
    return tuple(name for name in _RULES if getattr(rules, name, None) is not None)


def _outline(rules: Rules) -> tuple[Any, ...]:
    """All that the wrapped rules say of the game without reading it."""
    form = state_form(rules)
    return _names_in(rules), rules.impartial, form.contents, form.memos, tuple(form.rules.values())


@primitive
def _guard(b: Context, rules: Value) -> Value:
    return b.fold(_outline, rules)


def _enter(job: _Job, address: int) -> int:
    _guard(job.rules)
    return job.entry(job.plan, address)


def _call(plan: Plan, name: str, b: Context, /, *arguments: Value) -> Value:
    def listed(found: Value) -> Value:
        """Run a generator to its end, since it may have a move to take back."""
        return found if found.cls in (list, tuple, range) else b.run(list, found)

    def call() -> Value:
        if name in plan.form.rules:
            result = b.run(plan.form.rules[name], known(b.get(plan.rules, "game")), *arguments)
        else:
            result = b.run(b.get(plan.rules, name), *arguments)
        return b.split(listed, result) if name in _LISTING else result

    layout = plan.key if plan.form.contents else plan.state
    return unchanged(b, layout, list(arguments), call, f"{name} leaves its state changed; change a copy")
