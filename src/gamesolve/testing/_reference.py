"""Answers from the rules alone, with no hints and no pruning, to compare faster ones with."""

from collections.abc import Generator
from typing import Any

from gamesolve._core.limits import MAX_DEPTH, cycle_error, too_deep
from gamesolve._core.rules import Rules, bound_rules, rules_of
from gamesolve._identity.keying import run_from
from gamesolve.game import ChanceGame, Game, Move, State
from gamesolve.testing._contents import identify


def reference_value(game: Game[State, Move], state: State) -> int:
    """The state's value by memoised minimax. `CycleError` if play can repeat a state."""
    return run_from(rules_of(game), state, lambda rules: _value(rules.guarded(state), state))


def _value(rules: Rules, state: Any) -> int:
    values: dict[Any, int] = {}
    root = identify(rules, state)
    path = {root: state}
    stack = [_minimax(rules, state, values)]
    while stack:
        try:
            identity, child = next(stack[-1])
        except StopIteration as finished:
            stack.pop()
            values[path.popitem()[0]] = finished.value
            continue
        if identity in path:
            raise cycle_error(list(path.values())[list(path).index(identity) :], rules.game.show)
        if len(path) > MAX_DEPTH:
            raise too_deep()
        path[identity] = child
        stack.append(_minimax(rules, child, values))
    return values[root]


def _minimax(rules: Rules, state: Any, values: dict[Any, int]) -> Generator[tuple[Any, Any], None, int]:
    """One state's value. It yields each child that must be put in `values` before it can go on."""
    worths = []
    for move in tuple(rules.legal_moves(state)):
        child, reward, again = rules.step(state, move)
        identity = identify(rules, child)
        if identity not in values:
            yield identity, child
        worths.append(reward + values[identity] if again else reward - values[identity])
    return max(worths) if worths else rules.score_of(state)


def count_states(game: Game[State, Move] | ChanceGame[State, Move], state: State) -> int:
    """How many distinct states are reachable, the first and the finished ones included."""
    return run_from(bound_rules(game), state, lambda rules: _count(rules.guarded(state), state))


def _count(rules: Rules, state: Any) -> int:
    seen = {rules.frozen(state)}
    frontier = [state]
    for _ in range(MAX_DEPTH + 1):
        parents, frontier = frontier, []
        for parent in parents:
            for move in rules.legal_moves(parent):
                child = rules.play(parent, move)
                if (frozen := rules.frozen(child)) not in seen:
                    seen.add(frozen)
                    frontier.append(child)
        if not frontier:
            return len(seen)
    raise too_deep()
