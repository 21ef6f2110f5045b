"""`expect`, against exact fractions from an independent solver."""

import _thread
import re
import threading
from fractions import Fraction

import attrs
import pytest
from chance_games import (
    PIGLET_START,
    Piglet,
    PlainPig,
    Scores,
    Web,
    endless_states,
    fractions_of,
    random_web,
    reachable,
)

import gamesolve
from gamesolve import (
    ChanceGame,
    CompileError,
    Expectations,
    InputError,
    LimitError,
    RulesError,
    Solver,
    expect,
)
from gamesolve.games.mu_torere import MuTorere
from gamesolve.games.pig import Pig
from gamesolve.games.ur import Ur
from gamesolve.testing import reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")

ISLANDS, SIZE = 120, 10
PIGLETS = len(reachable(Piglet(3), PIGLET_START))
WEB = random_web(0, ISLANDS, SIZE)


def require_proof(table, truth, tolerance=1e-9):
    assert 0 < table.error <= tolerance
    assert len(table) == len(truth)
    for state, value in table.items():
        assert type(value) is float
        assert abs(Fraction(value) - truth[state]) <= table.error


def web(*rows, score=1):
    """The state after the last row is the end."""
    return Web((*map(tuple, rows), ()), (score,) * (len(rows) + 1))


def solved(game):
    return fractions_of(game, reachable(game, 0))


def test_random_games_with_cycles(engine):
    counts = {"ending": 0, "endless": 0}
    for start in range(0, ISLANDS * SIZE, SIZE):
        graph = reachable(WEB, start)
        if endless := endless_states(graph):
            counts["endless"] += 1
            with pytest.raises(RulesError, match="for ever") as refusal:
                expect(WEB, start, engine=engine)
            found = re.search(r"move (?P<m>\d) in (?P<s>\d+);", str(refusal.value)) or re.search(
                r"from (?P<s>\d+): the outcome (?P<m>\d)", str(refusal.value)
            )
            assert {int(found["s"]), WEB.play(int(found["s"]), int(found["m"]))} <= endless
            continue
        counts["ending"] += 1
        truth = fractions_of(WEB, graph)
        exact = expect(WEB, start, exact=True, engine=engine)
        assert (list(exact.items()), exact.error) == (list(truth.items()), 0)
        scale = float(max(1, *map(abs, truth.values())))
        for tolerance in 1e-2 * scale, 1e-9 * scale, 1e-15 * max(scale, 5):
            table = expect(WEB, start, tolerance=tolerance, engine=engine)
            require_proof(table, truth, tolerance)
        for state, branches in graph.items():
            worths = {m: reward + sign * truth[child] for m, child, reward, sign, w in branches if not w}
            best = tuple(move for move in worths if worths[move] == truth[state])
            assert (exact.move_values(state), exact.best_moves(state)) == (worths, best)
            assert table.move_values(state) == pytest.approx(worths, rel=1e-15, abs=tolerance)
            assert set(best) <= set(table.best_moves(state)) <= set(worths)
    assert min(counts.values()) > 25


def test_the_error_covers_rounding(monkeypatch):
    """With 20 bits in place of 62, rounding is most of it."""
    monkeypatch.setattr("internals.ordering.WORD_PRECISION", 20)
    game = web(*([(state + 1, 0, True, weight) for weight in (1, 2, 4)] for state in range(20)))
    table = expect(game, 0, tolerance=1e-3, engine="python")
    require_proof(table, dict.fromkeys(range(21), 1), 1e-3)
    assert table.value(0) < 1 - 1e-5


def test_threads_share_the_sweeps(monkeypatch):
    monkeypatch.setattr("internals.kernel_runner._SHARED_SIZE", 4)
    monkeypatch.setattr("internals.kernel_runner._COMPILED_EFFORT", 5)
    truth = fractions_of(Piglet(3), reachable(Piglet(3), PIGLET_START))
    require_proof(expect(Piglet(3), PIGLET_START, engine="compiled", threads=3), truth)


def test_threads_share_the_renumbering_and_the_check_that_play_ends(monkeypatch):
    monkeypatch.setattr("internals.kernel_runner._SHARED_SIZE", 2)
    monkeypatch.setattr("internals.kernel_runner._COMPILED_EFFORT", 5)
    outcomes = set()
    for start in range(0, 40 * SIZE, SIZE):
        graph = reachable(WEB, start)
        outcomes.add(is_endless := bool(endless_states(graph)))
        if is_endless:
            with pytest.raises(RulesError, match="for ever"):
                expect(WEB, start, engine="compiled", threads=3)
        else:
            table = expect(WEB, start, exact=True, engine="compiled", threads=3)
            assert dict(table.items()) == fractions_of(WEB, graph)
    assert outcomes == {False, True}


@pytest.fixture(params=["swept", "eliminated"])
def slow_components(request, monkeypatch):
    """A small component that converges slowly is solved exactly, and a large one is swept to the end."""
    if request.param == "swept":
        monkeypatch.setattr("internals.expectation._MOST_OPERATIONS", 0)


@pytest.mark.usefixtures("slow_components")
@pytest.mark.parametrize("reward", [0, 1])
def test_a_game_that_leaks_once_in_ten_thousand_rolls(reward, monkeypatch):
    monkeypatch.setattr("internals.building.TABLES.threshold", 0)
    game = web([(1, reward, True, 9_999), (2, 0, True, 1)], [(0, 0, True, 0), (2, 0, False, 0)])
    require_proof(expect(game, 0), dict(enumerate([1 + 9_999 * reward] * 2 + [1])))


@pytest.mark.parametrize("weight", [10**12, 10**400], ids=["1e12", "1e400"])
def test_huge_weights(weight):
    game = web([(0, 0, True, weight), (1, 0, True, 1), (1, 0, False, 2)])
    require_proof(expect(game, 0, engine="python"), {0: Fraction(-1, 3), 1: 1})


def test_sweeps_that_would_never_end_are_given_up(monkeypatch):
    monkeypatch.setattr("internals.expectation._MOST_OPERATIONS", 0)
    with pytest.raises(LimitError, match=r"cannot be proved.*hardly move"):
        expect(web([(0, 0, True, 10**10), (1, 0, True, 1)]), 0, engine="python")


@pytest.mark.parametrize("score", [10**9, -(2**63), 10**30])
def test_huge_scores(score):
    game = web([(0, 0, False, 1), (1, 0, True, 1)], score=score)
    with pytest.raises(LimitError, match=r"cannot be proved.*exact=True"):
        expect(game, 0)
    assert expect(game, 0, exact=True).value(0) == Fraction(score, 3)
    require_proof(expect(game, 0, tolerance=abs(score) * 1e-12), solved(game), abs(score) * 1e-12)


def test_rewards_that_add_up_past_what_a_float_can_prove():
    game = web([(0, 1, True, 10**9), (1, 0, True, 3)])
    with pytest.raises(LimitError, match="float is too coarse"):
        expect(game, 0)
    require_proof(expect(game, 0, tolerance=1e-6), solved(game), 1e-6)


def test_a_long_walk():
    """Gambler's ruin: the chance of reaching 300 before 0 is in proportion."""
    rows = [((place - 1, 0, True, 1), (place + 1, 0, True, 1)) for place in range(1, 300)]
    table = expect(Web(((), *rows, ()), (0,) * 300 + (1,)), 100, engine="python")
    require_proof(table, {place: Fraction(place, 300) for place in range(301)})


@pytest.mark.parametrize(("goal", "chance"), [(2, Fraction(4, 7)), (3, Fraction(6, 11))])
def test_piglet(goal, chance):
    """The figures are from Neller and Presser, "Optimal Play of the Dice Game Pig"."""
    value = expect(Piglet(goal), PIGLET_START, exact=True).value(PIGLET_START)
    assert (type(value), (1 + value) / 2) == (Fraction, chance)


def test_a_game_written_the_ordinary_way_gives_one_table_on_both_engines():
    python, compiled = (expect(PlainPig(10), Scores(), engine=engine) for engine in ("python", "compiled"))
    assert (1 + python.value(Scores())) / 2 == pytest.approx(0.7094243226, abs=1e-9)
    assert list(python) == list(compiled) == list(reachable(PlainPig(10), Scores()))
    assert dict(python.items()) == pytest.approx(dict(compiled.items()), abs=1e-9)


class Draw(ChanceGame):
    """Cards are drawn without replacement. An outcome is one character, where a move is a word."""

    def chances(self, state):
        deck, is_drawing = state
        return [(card, 1) for card in deck] if is_drawing else []

    def moves(self, state):
        return ["draw"] if state[0] else []

    def play(self, state, move):
        return (state[0], True) if move == "draw" else (state[0].replace(move, "", 1), False)

    def reward(self, state, move):
        return {"A": 5, "K": -3}.get(move, 0)

    def plays_again(self, state, move):
        return move == "draw"

    def final_score(self, state):
        return 0


def test_an_outcome_outlasts_what_the_rules_build(engine):
    start = ("AAK", False)
    table = expect(Draw(), start, exact=True, engine=engine)
    assert dict(table.items()) == fractions_of(Draw(), reachable(Draw(), start))


@attrs.frozen
class Toss(ChanceGame):
    """From `None`, an outcome is the final score."""

    given: object

    def chances(self, state):
        return self.given if state is None else ()

    def moves(self, state):
        assert state is not None
        return ()

    def play(self, state, outcome):
        return outcome

    def final_score(self, state):
        return state


def test_none_as_a_state_and_an_outcome_twice(engine):
    table = expect(Toss(((4, 1), (0, 2), (4, 1))), None, engine=engine)
    assert list(table.items()) == [(None, -2), (4, 4), (0, 0)]
    assert (table.move_values(None), table.best_moves(None), table.best_moves(4)) == ({}, (), ())
    assert (None in table, 5 in table, [] in table) == (True, False, False)
    with pytest.raises(InputError, match="not in the table"):
        table.move_values(5)


BAD_CHANCES = [((1, 0),), ((1, 2), (2, -1)), ((1, 0.5),), ((1, 1.0),), ((1, Fraction(-1, 6)),), ((1, "1"),)]
BAD_CHANCES += [((1, 0), (2, 0)), ((1, 1), (2, 0.0)), ((1, Fraction(0)),), ((1, 1), (None, 0))]
BAD_CHANCES += [((None, 1),), (1, 2), ((1, 2, 3),), None, {(1, 2): 1}]


@pytest.mark.parametrize("given", BAD_CHANCES, ids=str)
def test_bad_chances(given, engine):
    with pytest.raises(RulesError, match=r"chances gave .* for None; expected"):
        expect(Toss(given), None, engine=engine)


@pytest.mark.parametrize("weight", [2**63 - 1, 2**70])
def test_a_weight_beyond_a_word_needs_python(weight):
    with pytest.raises(CompileError, match="64 bits"):
        expect(Toss(((1, weight), (2, 1))), None, engine="compiled")


def test_exact_ignores_the_tolerance():
    table = expect(Toss(()), 3, exact=True, tolerance=0)
    assert (list(table.items()), repr(table)) == ([(3, 3)], "<Expectations of 1 position of Toss>")


def test_the_type_of_a_value_may_be_left_out():
    assert Expectations[int, str] == Expectations[int, str, float] != Expectations[int, str, Fraction]


def test_the_move_that_stalls_is_shown(engine):
    class IdlePig(Pig):
        def moves(self, state):
            return ("roll", "hold") if super().moves(state) else ()

        key = Pig.key

    with pytest.raises(RulesError, match=r"for ever.*move 'hold' in Position\(.*total=0"):
        expect(IdlePig(6), IdlePig(6).start(), engine=engine)


def test_states_may_be_lists_under_a_key():
    class ListPiglet(Piglet):
        def play(self, state, move):
            return list(super().play(state, move))

        def key(self, state):
            return tuple(state)

    table = expect(ListPiglet(2), [0, 0, 0, False], exact=True)
    assert (table.value([0, 0, 0, False]), table.best_moves([0, 0, 1, False])) == (Fraction(1, 7), ("flip",))


def test_limits(engine):
    assert len(expect(Piglet(3), PIGLET_START, max_states=PIGLETS, engine=engine)) == PIGLETS
    with pytest.raises(LimitError, match=f"max_states={PIGLETS - 1}"):
        expect(Piglet(3), PIGLET_START, max_states=PIGLETS - 1, engine=engine)
    with pytest.raises(LimitError, match="time_limit"):
        expect(Piglet(3), PIGLET_START, time_limit=0, engine=engine)


@pytest.mark.parametrize("exact", [False, True])
def test_progress_goes_on_after_exploring_and_ctrl_c_stops_it(exact, engine, monkeypatch):
    def interrupt(report):
        reports.append(report)
        if [each.nodes for each in reports].count(PIGLETS) == calls:
            _thread.interrupt_main()

    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)
    reports, threads = [], threading.active_count()
    expect(Piglet(3), PIGLET_START, exact=exact, engine=engine, progress=reports.append)
    assert (reports[-1].nodes, reports[-1].lower, reports[-1].upper) == (PIGLETS, 0, 1)
    calls, reports = [each.nodes for each in reports].count(PIGLETS) - 2, []
    with pytest.raises(KeyboardInterrupt):
        expect(Piglet(3), PIGLET_START, exact=exact, engine=engine, threads=2, progress=interrupt)
    assert (reports[-1].lower, threading.active_count()) == (None, threads)


@pytest.mark.parametrize(
    "options",
    [
        *({"tolerance": bad} for bad in (0, -1, float("nan"), float("inf"), "1e-9", None, 10**400)),
        *({"exact": 1}, {"max_states": 0}, {"threads": 0}, {"engine": "fast"}),
    ],
    ids=lambda options: str(options)[:30],
)
def test_bad_options(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} is"):
        expect(Pig(2), Pig(2).start(), **options)


@pytest.mark.parametrize(
    "ask",
    [gamesolve.solve, gamesolve.tabulate, gamesolve.grundy, reference_value, lambda game, _: Solver(game)],
)
def test_what_cannot_take_chance_names_expect(ask):
    with pytest.raises(InputError, match=r"Ur is a ChanceGame.*gamesolve\.expect"):
        ask(Ur(1), Ur(1).start())


def test_expect_says_what_to_do_with_anything_else():
    with pytest.raises(InputError, match=r"MuTorere is a Game.*gamesolve\.solve.*ChanceGame"):
        expect(MuTorere(), MuTorere().start())
    with pytest.raises(InputError, match="instance of a ChanceGame"):
        expect(Pig, Pig().start())
