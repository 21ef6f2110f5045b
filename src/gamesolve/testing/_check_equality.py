"""Equal states must be the same game, since the solver lets one stand for the other."""

import contextlib
import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from gamesolve._core.objects import stored_attributes
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve.errors import RulesError
from gamesolve.testing._contents import has_equality, values_in
from gamesolve.testing._node import SurveyNode
from gamesolve.testing._set_order import ORDERS, reordered


def check_equal_states(rules: Rules, nodes: Iterable[SurveyNode]) -> None:
    """Check that states which differ only in what `==` hides play alike, as they share an entry."""
    firsts: dict[Any, SurveyNode] = {}
    for node in nodes:
        first = firsts.setdefault(rules.key_of(node.state), node)
        if first is node or not (first.is_complete and node.is_complete):
            continue
        if None not in (first.value, node.value) and first.value != node.value:
            difference = f"their values are {brief(first.value)} and {brief(node.value)}"
        elif _results(first) != _results(node):
            difference = "the rules go on differently from them"
        else:
            continue
        raise RulesError(
            f"the states {brief(first.state)} and {brief(node.state)} are equal but are different games: "
            f"{difference}. Equality ignores the class of a NamedTuple, an IntEnum or a bool, and any field "
            "with compare=False or eq=False, so tell them apart by a field that is compared, or use frozen "
            "dataclasses and plain Enums"
        )


def check_set_order(rules: Rules, node: SurveyNode) -> list[SurveyNode]:
    """Ask the rules again with the state's sets in other orders. Gives the node with each such state."""
    variants = []
    for state in _reorderings(rules, node) if node.is_complete else ():
        other = SurveyNode(rules, state, node.identity)
        _require_same_results(node, other)
        if set(other.moves) == set(node.moves):  # Otherwise its hints name moves that the node lacks.
            variants.append(node.with_state(state))
    return variants


def _results(node: SurveyNode) -> object:
    """Where a node's moves lead, whatever their names."""
    results = [(node.frozen(edge.child), edge.reward, edge.again) for edge in node.edges]
    if not node.weights:
        return node.score, set(results)
    odds, total = Counter[Any](), sum(node.weights)
    for result, weight in zip(results, node.weights, strict=True):
        odds[result] += weight
    return {result: Fraction(weight, total) for result, weight in odds.items()}


def _require_same_results(node: SurveyNode, other: SurveyNode) -> None:
    def require(name: str, first: Any, second: Any, *move: Any) -> None:
        if node.frozen(first) != node.frozen(second):
            problem = (
                f"it gave {brief(second)} with the state's sets iterated in another order, but equal sets "
                "need not be iterated alike, so use sorted() where the order matters"
            )
            raise node.fault(name, first, problem, *move)

    if set(node.moves) != set(other.moves):
        # The order may enter only a move's name, as in the pairs that `combinations` makes.
        if _results(node) != _results(other):
            require("chances" if node.weights else "moves", node.moves, other.moves)
        return
    require("final_score", node.score, other.score)
    edges = {edge.move: edge for edge in other.edges}
    for first in node.edges:
        second = edges[first.move]
        require("reward", first.reward, second.reward, first.move)
        require("plays_again", first.again, second.again, first.move)
        if not node.makes_unequal_copies:
            require("play", first.child, second.child, first.move)
    if node.weights and not node.makes_unequal_copies and _results(node) != _results(other):
        require("chances", node.outcomes(), other.outcomes())


def _reorderings(rules: Rules, node: SurveyNode) -> Iterator[Any]:
    state, key = node.state, rules.default_key
    values = list(values_in(state))
    kept = [value for value in values if not has_equality(value)]
    if key is not None:  # It looks inside objects that have no equality.
        objects = filter(lambda part: not has_equality(part), key.parts(state))
        values += [value for each in objects for value in values_in(stored_attributes(each))]
        kept = key.by_identity(state)
    sets = [value for value in values if type(value) in (set, frozenset)]
    for order in ORDERS if sets else ():
        # `deepcopy` takes what it finds in its memo for the copy, and rebuilds the state around that.
        memo = {id(value): value for value in kept}
        clone = None
        with contextlib.suppress(Exception):  # Not everything can be copied.
            for items in sets:
                memo[id(items)] = reordered(type(items), [copy.deepcopy(item, memo) for item in items], order)
            clone = copy.deepcopy(state, memo)
        if node.frozen(clone) == node.frozen(state):
            yield clone
