"""Names what stops each of a game's rules from compiling, since a kernel's translation stops at the first."""

import contextlib
from collections.abc import Callable
from typing import Any

from gamesolve._compiler import Context, TooLargeError, Value, common_shape, primitive, translate, unpack
from gamesolve._core.sampling import sample_states
from gamesolve._runtime.kernel.plan import Plan
from gamesolve.errors import CompileError

ADVICE = 'See "What compiles" in the manual, or use engine="python"'

_OF_STATES = "moves", "chances", "final_score", "key", "bounds", "candidates"
_OF_MOVES = "play", "reward", "plays_again", "priority"


@primitive
def _one_of(b: Context, samples: Value, address: Value) -> Value:
    return b.read(b.pointer(address.words[0]), common_shape(samples.constant, b.lift))


def _call_rule(trial: tuple[Plan, str, Any, list[Any]], address: int) -> int:
    plan, name, rule, moves = trial
    state = unpack(plan.state, address)
    result = rule(state, _one_of(moves, address)) if name in _OF_MOVES else rule(state)
    if name in ("moves", "chances", "candidates"):
        list(result)
    return 0


def with_all_bailouts(
    first: CompileError, plan: Plan, state: Any, check_time: Callable[[], None]
) -> CompileError:
    if isinstance(first.__cause__, TooLargeError) or plan.form.rules:  # Each rule might take as long again.
        return CompileError(f"{first}. {ADVICE}")
    rules, moves = plan.rules, list[Any]()
    with contextlib.suppress(Exception):
        for each in sample_states(rules, [state], 20):
            moves += rules.first_moves(each, 20)
    found: dict[str, list[str]] = {}
    for name in (*_OF_STATES, *_OF_MOVES[: len(_OF_MOVES) * bool(moves)]):
        if (rule := getattr(rules, name)) is not None and not (name == "key" and plan.form.contents):
            try:
                translate(_call_rule, (plan, name, rule, moves), check_time=check_time)
            except CompileError as error:
                found.setdefault(str(error), []).append(name)
    found.setdefault(str(first), [])
    lines = [
        f"{message} (in {' and '.join(names)})" if names else message for message, names in found.items()
    ]
    return CompileError(".\n".join(lines) + f". {ADVICE}")
