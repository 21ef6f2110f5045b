"""The checks of a `ChanceGame` that need its values, which come from the rules alone."""

import math
from collections.abc import Iterable
from typing import Any, Literal

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules, bound_rules
from gamesolve._core.text import brief
from gamesolve._tables.chance.expectimax import Expectimax
from gamesolve._tables.graph import explore
from gamesolve.chance import expect
from gamesolve.errors import CompileError, LimitError, RulesError
from gamesolve.game import ChanceGame
from gamesolve.testing._clock import Clock
from gamesolve.testing._node import SurveyNode
from gamesolve.testing._survey import Survey

_TOLERANCE = 1e-9  # Of the largest score or reward.
_SECONDS = 6.0
_ENGINE_SAMPLES = 3

_Values = dict[SurveyNode, float]


class _Surveyed(ChanceGame[SurveyNode | None, Any]):
    """The game that these nodes hold, with no `key`. Its start, `None`, leads to every one."""

    def __init__(self, survey: Survey, nodes: list[SurveyNode]) -> None:
        self._nodes = nodes
        self._targets = {(node, e.move): survey.nodes[e.target] for node in nodes for e in node.edges}
        self._edges = {(node, edge.move): edge for node in nodes for edge in node.edges}

    def chances(self, node: SurveyNode | None) -> Iterable[tuple[Any, int]]:
        if node is None:
            return [(each, 1) for each in self._nodes]
        return zip(node.moves, node.weights, strict=False)

    def moves(self, node: Any) -> Any:
        return node.moves

    def play(self, node: SurveyNode | None, move: Any) -> Any:
        return move if node is None else self._targets[node, move]

    def final_score(self, node: Any) -> Any:
        return node.score

    def reward(self, node: SurveyNode | None, move: Any) -> Any:
        return 0 if node is None else self._edges[node, move].reward

    def plays_again(self, node: SurveyNode | None, move: Any) -> bool:
        return node is None or self._edges[node, move].again


def check_expectations(game: ChanceGame[Any, Any], rules: Rules, survey: Survey, clock: Clock) -> bool:
    """Check that play ends and that `key` and the engines keep values. Tell whether all had one."""
    nodes = survey.closed()
    if not nodes:
        return False
    numbers = [number for node in nodes for number in (node.score or 1, *(e.reward for e in node.edges))]
    tolerance = _TOLERANCE * min(max(abs(int(number)) for number in numbers), 2**1000)
    try:
        values = _values(survey, nodes, tolerance, min(_SECONDS, clock.seconds_left))
    except LimitError:
        return False
    if rules.key is not None and not rules.default_key:
        _check_key(rules, clock.within(0.5, nodes), values, tolerance)
    _check_engines(game, rules, nodes, values, tolerance, clock)
    return len(nodes) == len(survey.nodes)


def _values(survey: Survey, nodes: list[SurveyNode], tolerance: float, seconds: float) -> _Values:
    """The expected values of some nodes. `expect` is avoided, as it would hash all of the survey."""
    rules, meter = bound_rules(_Surveyed(survey, nodes)), Meter(seconds)
    graph = explore(rules, [None], len(nodes) + 1, meter)
    settler = Expectimax(rules, None, tolerance, meter, 1)
    numbers = settler.of_graph(graph).columns["value"]
    return {node: math.ldexp(numbers[graph.numbers[node]], settler.accuracy.exponent) for node in nodes}


def _check_key(rules: Rules, nodes: Iterable[SurveyNode], values: _Values, tolerance: float) -> None:
    firsts: dict[Any, SurveyNode] = {}
    for node in nodes:
        first = firsts.setdefault(key := rules.key_of(node.state), node)
        if abs(values[first] - values[node]) > 2 * tolerance:
            raise RulesError(
                f"key gave {brief(key)} for both {brief(first.state)} and {brief(node.state)}, which are "
                f"different games: their values are {values[first]:.9g} and {values[node]:.9g}"
            )


def _check_engines(
    game: ChanceGame[Any, Any],
    rules: Rules,
    nodes: list[SurveyNode],
    values: _Values,
    tolerance: float,
    clock: Clock,
) -> None:
    engine: Literal["python", "compiled"]
    for engine in ("python", "compiled"):
        if engine == "compiled" and not clock.has_time_to_compile:
            return
        waiting = nodes
        for _ in range(_ENGINE_SAMPLES):
            start, seconds = waiting[0], min(_SECONDS, clock.seconds_left)
            try:
                table = expect(game, start.state, tolerance=tolerance, engine=engine, time_limit=seconds)
            except (CompileError, LimitError):
                clock.has_run_out |= not clock.seconds_left
                return
            except RulesError as error:  # The rules alone gave values, so the fault is not theirs.
                if engine == "python" and rules.key is not None and not rules.default_key:
                    raise RulesError(
                        f"key merges different games among those that {brief(start.state)} leads to: "
                        f"without it play ends, but with it {str(error).partition('; expect needs')[0]}"
                    ) from error
                raise start.disagreement(engine, f"{values[start]:.9g}", "fails") from error
            absent = []
            for node in clock.within(1, waiting):
                if node.state not in table:
                    absent.append(node)
                elif abs((value := table.value(node.state)) - values[node]) > 2 * tolerance:
                    raise node.disagreement(engine, f"{values[node]:.9g}", f"gives {value:.9g}")
            if not (waiting := absent):
                break
