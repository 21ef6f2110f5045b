"""Holds a game to its contract.

Each hint is compared with values that come from the rules alone, so a fault in one method is never
blamed on another. A message names that method and no other, not even inside a longer word.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import chain, islice
from operator import or_
from typing import Any, Literal

import attrs

from gamesolve._core.checks import as_bounds, as_score
from gamesolve._core.freezing import freeze
from gamesolve._core.mutation import Monitor
from gamesolve._core.options import check_options
from gamesolve._core.rules import Rules, bound_rules
from gamesolve._core.scores import Bounds, worth
from gamesolve._core.text import brief
from gamesolve._identity.keying import run_from
from gamesolve.errors import CompileError, CycleError, InputError, LimitError, RulesError
from gamesolve.game import ChanceGame, Game, Move, State
from gamesolve.solver import Solver
from gamesolve.testing._check_chance import check_expectations
from gamesolve.testing._check_equality import check_equal_states, check_set_order
from gamesolve.testing._clock import Clock
from gamesolve.testing._contents import objects_without_equality, values_in
from gamesolve.testing._node import MAX_LISTED, SurveyNode
from gamesolve.testing._survey import Survey

_PARTS_WORK = 15_000
_ENGINE_SAMPLES = 40
_MOST_REVERSED = 2000
_LEAST_CHECKS = 200


@attrs.frozen
class Coverage:
    """How much of a game `check_game` examined."""

    states: int
    """The distinct states that it examined, of those that the given one leads to."""
    complete: bool
    """Whether that is all of them, each with its exact value. If not, a fault may lie in the rest."""


def check_game(
    game: Game[State, Move] | ChanceGame[State, Move],
    state: State,
    *,
    seed: int = 0,
    time_limit: float | None = None,
) -> Coverage:
    """Say how much was checked, or raise `RulesError` naming the method at fault and a state that shows it.

    A small game is checked in every state that `state` leads to. A large one is checked near the ends
    of random games, which `seed` picks. States that are compared by identity, in a game with no `key`,
    get a `RuntimeWarning`. With `time_limit`, in seconds, each check gets a share of the time, and if
    that cuts one short the coverage is not `complete`.
    """
    if not isinstance(seed, int):
        raise InputError(f"seed is {brief(seed)}; expected an integer")
    check_options(time_limit=time_limit)
    notes: list[str] = []
    clock = Clock(time_limit)
    try:
        return run_from(
            bound_rules(game), state, lambda rules: _check(game, rules, state, seed, clock, notes)
        )
    finally:
        for note in notes[:1]:
            warnings.warn(note, RuntimeWarning, stacklevel=2)


def _check(game: Any, rules: Rules, state: Any, seed: int, clock: Clock, notes: list[str]) -> Coverage:
    """Do the work of `check_game`, and add to `notes` what it is to warn of."""
    monitor = Monitor(rules, checks_all=True) if rules.default_key else None
    rules = monitor.rules if monitor else rules
    rules.frozen(state)
    survey = Survey(rules, clock)
    survey.cover(state, seed)
    states = len({rules.frozen(node.state) for node in survey.nodes.values()})
    splits = _explore_parts(rules, survey, clock)

    nodes = survey.smallest_first()
    # A rule that draws at random may well give the same twice.
    again = clock.within(0.3, nodes * (_LEAST_CHECKS // len(nodes) - 1))
    for node in chain(nodes, again):  # The first round is never cut short, since all that follows trusts it.
        _check_rules(rules, node)
    if rules.chances is None:
        survey.evaluate()
    if rules.key is None or rules.default_key:
        notes += islice(_notes_on_identity(rules, nodes), 1)
        check_equal_states(rules, clock.within(0.5, nodes))
    if monitor is not None:
        for node in clock.within(0.5, nodes[:: 1 + len(nodes) // _MOST_REVERSED]):
            monitor.check_dict_order(node.state)

    # The hints must hold in whatever order a state's sets are iterated.
    reordered = {node: check_set_order(rules, node) for node in clock.within(0.5, nodes)}
    variants = [variant for node in nodes for variant in (node, *reordered.get(node, ()))]
    _check_key(rules, clock.within(0.7, variants))
    if isinstance(game, ChanceGame):
        return Coverage(states, check_expectations(game, rules, survey, clock) and not clock.has_run_out)
    _check_bounds(rules, clock.within(0.5, variants))
    for node in clock.within(0.7, variants):
        _check_move_order(rules, node, survey)
        _check_nim_value(rules, node)
    has_all_parts = _check_parts(splits, survey)
    _check_engines(game, [node for node in nodes if node.height is not None], clock)
    # A state has a value only if all that it leads to was examined.
    has_all_values = has_all_parts and all(node.value is not None for node in nodes)
    return Coverage(states, has_all_values and not clock.has_run_out)


def _require_same(node: SurveyNode, name: str, first: Any, second: Any, *move: Any) -> None:
    if name == "play" or freeze(first) != freeze(second):
        problem = f"asked again, it gave {brief(second)}, but it must depend on its arguments alone"
        if name != "key":
            problem += ". Dice are never rolled in a rule: a ChanceGame lists their outcomes, for expect"
        raise node.fault(name, first, problem, *move)


def _check_rules(rules: Rules, node: SurveyNode) -> None:
    first_outcomes, outcomes = list(zip(node.moves, node.weights, strict=False)), node.outcomes()
    if Counter(outcomes) != Counter(first_outcomes):
        _require_same(node, "chances", first_outcomes, outcomes)
    again = node.moves if outcomes else node.listed("moves", rules.moves)
    if again != node.moves and not (set(again) == set(node.moves) and _may_come_from_a_set(rules, node)):
        _require_same(node, "moves", node.moves, again)
    if not node.moves:
        as_score(node.score, "final_score", node.state)
        _require_same(node, "final_score", node.score, node.call("final_score", rules.final_score))
    for first in node.edges:
        second = node.edge(first.move)
        as_score(first.reward, "reward", node.state)
        _require_same(node, "reward", first.reward, second.reward, first.move)
        _require_same(node, "plays_again", first.again, second.again, first.move)
        if rules.frozen(first.child) == rules.frozen(second.child):
            continue
        if _new_objects(rules, first.child, second.child):
            node.makes_unequal_copies = True
        else:
            _require_same(node, "play", first.child, second.child, first.move)


def _may_come_from_a_set(rules: Rules, node: SurveyNode) -> bool:
    values = (node.call("moves", rules.moves), *values_in(node.state))
    return any(isinstance(value, set | frozenset) for value in values)


def _new_objects(rules: Rules, first: Any, second: Any) -> list[Any]:
    """The objects that count by identity in the second state, and are not in the first."""
    found_in = rules.default_key.by_identity if rules.default_key else objects_without_equality
    known = set(map(id, found_in(first)))
    return [value for value in found_in(second) if id(value) not in known]


def _notes_on_identity(rules: Rules, nodes: list[SurveyNode]) -> Iterator[str]:
    """Say if states are compared by identity, so that the search never sees a transposition."""
    for node in nodes:
        for edge in node.edges if node.makes_unequal_copies else ():
            for culprit in _new_objects(rules, edge.child, node.edge(edge.move).child):
                yield (
                    f"states are compared by identity, since that of a {type(culprit).__qualname__} may "
                    "matter to the rules, so the solver searches a position again each time it meets it; use "
                    "a frozen dataclass or a NamedTuple, or give the game a key"
                )


def _check_key(rules: Rules, nodes: Iterable[SurveyNode]) -> None:
    if rules.key is None or rules.default_key:
        return
    firsts: dict[Any, SurveyNode] = {}
    keys: dict[SurveyNode, Any] = {}
    for node in nodes:
        keys[node] = key = node.call("key", rules.key)
        node.require_hashable("key", key)
        _require_same(node, "key", key, node.call("key", rules.key))
        if node.value is None:
            continue
        first = firsts.setdefault(key, node)
        for what, one, other in (
            ("values", first.value, node.value),
            ("Sprague-Grundy values", first.nim_value, node.nim_value),
        ):
            if one != other and other is not None:
                raise RulesError(
                    f"key gave {brief(key)} for both {brief(first.state)} and {brief(node.state)}, which are "
                    f"different games: their {what} are {brief(one)} and {brief(other)}"
                )
    _check_key_never_returns({node: key for node, key in keys.items() if node.height is not None})


def _check_key_never_returns(keys: dict[SurveyNode, Any]) -> None:
    """Check that no key comes twice in a line of play. Each node must come after its children."""
    bits: dict[Any, int] = {}
    onward: dict[Any, int] = {}  # A bit for the key of each state, and of every state that it leads to.
    for node, key in keys.items():
        bit = bits.setdefault(key, 1 << len(bits))
        later = reduce(or_, (onward[edge.target] for edge in node.edges), 0)
        if later & bit:
            problem = (
                "it gave the same for a state that this one leads to, but a game that ends is never the "
                "same game as one of its own later states"
            )
            raise node.fault("key", key, problem)
        onward[node.identity] = onward.get(node.identity, 0) | later | bit


def _check_bounds(rules: Rules, nodes: Iterable[SurveyNode]) -> None:
    if rules.bounds is None:
        return
    claims: dict[Any, Bounds] = {}
    asked = []
    for node in nodes:
        asked.append(node)
        claims[node.identity] = claim = as_bounds(node.call("bounds", rules.bounds), node.state)
        lower, upper = claim
        if node.value is not None and (
            (lower is not None and lower > node.value) or (upper is not None and upper < node.value)
        ):
            raise node.fault("bounds", claim, f"that excludes its value, {brief(node.value)}")

    # Where the value is unknown, a claim can still contradict the claims made one move later.
    for node in asked:
        upper = claims[node.identity][1]
        for move, _, reward, again, target in node.edges if node.value is None else ():
            later = claims.get(target, (None, None))
            worst = later[0 if again else 1]
            if worst is not None and upper is not None and worth(int(reward), again, worst) > upper:
                problem = f"that contradicts the {brief(later)} that it gave after the move {brief(move)}"
                raise node.fault("bounds", claims[node.identity], problem)


def _check_move_order(rules: Rules, node: SurveyNode, survey: Survey) -> None:
    candidates = [] if rules.candidates is None else node.listed("candidates", rules.candidates)
    if candidates and node.is_complete:
        edges = {edge.move: edge for edge in node.edges}
        for move in candidates:
            if move not in edges:
                problem = f"{brief(move)} is not legal there, where the choice is {brief(list(edges))}"
                raise node.fault("candidates", candidates, problem)
        if node.value is not None and len(candidates) <= MAX_LISTED:
            best = [
                move
                for move, _, reward, again, target in node.edges
                if worth(int(reward), again, survey.nodes[target].value or 0) == node.value
            ]
            if set(best).isdisjoint(candidates):
                raise node.fault("candidates", candidates, f"that misses every optimal move: {brief(best)}")
    if rules.priority is not None:
        for move in candidates or node.moves:
            as_score(node.call("priority", rules.priority, move), "priority", node.state)


def _check_nim_value(rules: Rules, node: SurveyNode) -> None:
    claim = None if rules.nim_value is None else node.call("nim_value", rules.nim_value)
    if claim is None:
        return
    if as_score(claim, "nim_value", node.state) < 0:
        raise node.fault("nim_value", claim, "expected 0 or more")
    if node.nim_value is not None and claim != node.nim_value:
        raise node.fault("nim_value", claim, f"its Sprague-Grundy value is {node.nim_value}")


def _explore_parts(rules: Rules, survey: Survey, clock: Clock) -> dict[SurveyNode, list[Any]]:
    """Each state's parts. No line of play need reach a part, so they are explored too."""
    if rules.parts is None:
        return {}
    splits = {node: node.listed("parts", rules.parts) for node in clock.within(0.3, survey.smallest_first())}
    survey.start_stage(_PARTS_WORK)
    for node, parts in splits.items():
        for part in parts if node.height is not None else ():
            if survey.find(part) is None and survey.has_room():
                try:
                    survey.explore(part)
                except RulesError:
                    raise
                except Exception as error:
                    raise node.fault("parts", parts, f"the rules fail on {brief(part)}") from error
    return splits


def _check_parts(splits: dict[SurveyNode, list[Any]], survey: Survey) -> bool:
    """Check the sum rule on states with parts, and tell whether all the parts had known values."""
    all_known = True
    for node, parts in splits.items():
        total = node.nim_value
        values = [None if found is None else found.nim_value for found in map(survey.find, parts)]
        for value in values:
            total = None if total is None or value is None else total ^ value
        all_known = all_known and total is not None and len(parts) <= MAX_LISTED
        if total and len(parts) <= MAX_LISTED:
            problem = (
                f"the state is not their sum, since its Sprague-Grundy value is {node.nim_value} "
                f"and theirs are {brief(values)}"
            )
            raise node.fault("parts", parts, problem)
    return all_known


def _check_engines(game: Game[Any, Any], nodes: list[SurveyNode], clock: Clock) -> None:
    sample = nodes[:: -(1 + len(nodes) // _ENGINE_SAMPLES)][::-1]
    moves: dict[SurveyNode, Any] = {}
    engine: Literal["python", "compiled"]
    for engine in ("python", "compiled"):
        if engine == "compiled" and not clock.has_time_to_compile:
            return
        # The limit holds for each query, so the last to begin must have as long again.
        seconds = clock.seconds_left / 2
        solver = Solver(game, engine=engine, time_limit=seconds)
        for node in clock.within(0.5, sample):
            try:
                solution = solver.solve(node.state)
            except CompileError:
                return
            except LimitError:
                if solver.stats.seconds < seconds:
                    raise
                clock.has_run_out = True
                return
            except CycleError as error:
                raise node.disagreement(engine, brief(node.value), "meets a repetition") from error
            except RulesError as error:
                raise node.disagreement(engine, brief(node.value), "fails") from error
            if solution.value != node.value:
                raise node.disagreement(engine, brief(node.value), f"gives {brief(solution.value)}")
            if solution.move != moves.setdefault(node, solution.move):
                found = f"picks {brief(solution.move)} where the other picks {brief(moves[node])}"
                raise node.disagreement(engine, brief(node.value), found)
