"""Builds a strategy from a solver or a table, and checks it as a file's would be."""

from typing import Any

from gamesolve._core.checks import contradiction
from gamesolve._core.limits import cycle_error
from gamesolve._core.rules import Rules
from gamesolve._search.queries import Queries
from gamesolve._search.runner import Runner
from gamesolve._search.wins import Wins
from gamesolve._strategies.checking import BrokenStrategyError, EndlessPlayError, Proof, WorstCase
from gamesolve._strategies.choosing import Chooser
from gamesolve._strategies.graph import Graph, with_graph
from gamesolve._strategies.guides import Guide, RaceGuide, SearchGuide, Table, TableGuide
from gamesolve.errors import InputError, RulesError


def by_search(runner: Runner, state: Any, on_turn: bool) -> Proof:
    def query(queries: Queries[Any, Any], state: Any) -> Proof:
        guide = SearchGuide(queries, runner.rules.guarded(state), runner.meter)
        return _for_value(guide, state, on_turn, queries.value(state))

    return runner.run(query, state)


def from_table(table: Table, rules: Rules, state: Any, on_turn: bool) -> Proof:
    return _for_value(TableGuide(table, rules), state, on_turn, table.value(state))


def by_search_within(runner: Runner, state: Any, on_turn: bool, within: int) -> Proof:
    def query(wins: Wins[Any, Any], state: Any, within: int) -> Proof:
        plies = wins.win_in(state, within, on_turn)
        if plies is None:
            player = "on turn" if on_turn else "not on turn"
            raise InputError(f"the player who is {player} cannot force a win with within={within}")

        def build(graph: Graph) -> Proof:
            Chooser(graph, RaceGuide(wins, runner.rules, runner.meter)).fill(-plies)
            worst = WorstCase(graph, runner.meter.check_time)
            if worst.scores[0] <= 0 or worst.plies[0] != plies:
                raise contradiction(state)
            return Proof(graph, worst.scores[0], plies)

        return with_graph(runner.rules, state, on_turn, build)

    return runner.run_wins(query, state, within)


def _for_value(guide: Guide, state: Any, on_turn: bool, value: int) -> Proof:
    score = value if on_turn else -value

    def build(graph: Graph) -> Proof:
        Chooser(graph, guide).fill(score)
        try:
            worst = WorstCase(graph, guide.meter.check_time)
            worst.require(score)
        except EndlessPlayError as error:
            raise cycle_error([graph.states[at] for at in error.cycle], graph.rules.game.show) from None
        except BrokenStrategyError as error:
            raise RulesError(
                f"the strategy does not hold: {error}; gamesolve.testing.check_game finds the method at fault"
            ) from None
        if worst.scores[0] > score:
            raise contradiction(state)
        return Proof(graph, score, worst.plies[0])

    return with_graph(guide.rules, state, on_turn, build)
