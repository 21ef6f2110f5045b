"""What a bot does in real games, and with bad input."""

import os
import pickle
import random
import subprocess
import sys
import tracemalloc

import attrs
import pytest
from hexapawn import Hexapawn
from morris import ThreeMensMorris
from rook_ending import KRK, Position
from small_games import Scatter, Take

from gamesolve import (
    Bot,
    ChanceGame,
    CompileError,
    Decision,
    Game,
    InputError,
    LastMoveWins,
    RulesError,
    expect,
    tabulate,
)
from gamesolve.games.candy import Boxes, Candy, is_winning
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.heaps import Heaps, Nim
from gamesolve.games.pig import Pig

pytestmark = pytest.mark.usefixtures("unoptimised")


def pawns(state):
    board, turn = state
    return (board.count("W") - board.count("B")) * (1 if turn == "W" else -1)


def test_a_finished_game_has_no_move():
    assert Bot(Take()).choose(0) == Decision(None, -1, -1, 0, -1.0)


def test_a_decision_is_frozen_and_pickles():
    decision = Bot(Take()).choose(12)
    assert decision == pickle.loads(pickle.dumps(decision)) == Decision(3, 1, 1, 7, 1.0)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        decision.move = 1


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"node_limit": 0}])
def test_with_no_budget_it_still_has_a_move(limit):
    decision = Bot(Scatter()).choose((30, 1), **limit)
    assert (decision.move in range(4), decision.lower, decision.upper) == (True, None, None)


@pytest.mark.parametrize(
    ("game", "start", "engine"),
    [
        (KRK(6), Position((0, 0), (1, 1), (3, 3), True), "compiled"),
        (ThreeMensMorris(), ThreeMensMorris().start(), "python"),
    ],
)
def test_it_finishes_against_best_defence_and_never_shuffles(game, start, engine):
    table, bot = tabulate(game, start, engine=engine), Bot(game, engine=engine, threads=2)
    state, left = start, table.distance(start)
    assert left == (23 if engine == "compiled" else 9)
    while left > 0:
        decision = bot.choose(state, node_limit=10**6)
        assert (decision.lower, decision.upper, decision.distance) == (1, 1, left)
        state = game.play(state, decision.move)
        state, left = game.replay(state, table.best_moves(state)[:1]), left - 2
    assert not game.moves(state)


@pytest.mark.parametrize(("evaluate", "threads"), [(None, 1), (pawns, 1), (pawns, 3)])
def test_a_mate_in_three_is_proved_in_a_game_too_large_to_tabulate(engine, evaluate, threads):
    rows = ".WWWWWW", ".......", ".......", "W......", ".......", ".......", "...BBBB"
    bot = Bot(Hexapawn(7, 7), evaluate=evaluate, engine=engine if evaluate else "python", threads=threads)
    assert bot.choose(("".join(rows), "W"), node_limit=200_000) == Decision((21, 28), 1, 1, 5, 1.0)


def test_it_loses_by_the_longest_way():
    assert Bot(Take()).choose(30).distance == 18
    assert Bot(Take(), engine="python").choose(5000, node_limit=10**5).distance == 2858


class Fours(Game):
    """Connect Four with no hints. A state is the columns, the mover, and whether it is won."""

    def moves(self, state):
        return [] if state[2] else [column for column in range(7) if len(state[0][column]) < 6]

    def play(self, state, move):
        columns, mover, _ = state
        columns = (*columns[:move], columns[move] + mover, *columns[move + 1 :])
        cells = "".join(column.ljust(7) for column in columns)
        is_won = any(mover * 4 in cells[start::step] for step in (1, 6, 7, 8) for start in range(step))
        return columns, "xo"[mover == "x"], is_won

    def final_score(self, state):
        return -state[2]


@pytest.mark.parametrize("evaluate", [None, lambda state: state[0][3].count(state[1])])
@pytest.mark.parametrize(
    ("columns", "mover", "block"),
    [
        (("oo", "ox", "oox", "xx", "oxo", "xx", "x"), "o", 6),
        (("xxoxx", "o", "xx", "", "xooo", "ooox", "ox"), "x", 4),
    ],
)
def test_it_blocks_at_any_budget_even_where_it_is_lost(evaluate, columns, mover, block):
    game, state = Fours(), (columns, mover, False)
    afters = {move: game.play(state, move) for move in game.moves(state)}
    safe = [
        move for move, after in afters.items() if not any(game.play(after, m)[2] for m in game.moves(after))
    ]
    assert safe == [block]
    for nodes in 80, 150, 400, 1000, 3000:
        assert (
            Bot(game, evaluate=evaluate, seed=nodes, engine="python").choose(state, node_limit=nodes).move
            == block
        )


def test_scores_too_large_for_a_compiled_bot_are_named():
    @attrs.frozen
    class Rich(Take):
        def final_score(self, state):
            return -(10**15)

    with pytest.raises(CompileError, match=r"scores up to 2\*\*42"):
        Bot(Rich(), engine="compiled").choose(3)
    assert Bot(Rich()).choose(12) == Decision(3, 10**15, 10**15, 7, 1e15)


def test_the_distance_does_not_rest_on_candidates():
    @attrs.frozen
    class Dawdling(LastMoveWins):
        def moves(self, state):
            return [step for step in (1, 3, 5) if step <= state]

        def play(self, state, move):
            return state - move

        def candidates(self, state):
            return self.moves(state)[:1]  # Every move is optimal, since each takes an odd number.

    for nodes in range(40):
        assert Bot(Dawdling()).choose(15, node_limit=nodes).distance in (None, 5)
    assert Bot(Dawdling()).choose(15).distance == tabulate(Dawdling(), 15).distance(15) == 5


def test_closed_forms_serve_where_the_moves_are_too_many_to_list():
    boxes = Boxes(10**100, 3, 7**90)
    decision = Bot(Candy(), memory_mb=1).choose(boxes, node_limit=100)
    assert (decision.lower, decision.upper) == (1, 1)
    assert not is_winning(Candy().play(boxes, decision.move))


def test_the_sum_rule_serves():
    heaps = Heaps(30, 41, 52)
    decision = Bot(Nim()).choose(heaps, node_limit=50)
    first, second, third = [*Nim().play(heaps, decision.move), 0][:3]
    assert (decision.lower, first ^ second ^ third) == (1, 0)


@pytest.mark.parametrize("options", [{}, {"evaluate": pawns}])
def test_a_seed_gives_the_same_moves(engine, options):
    def record(seed):
        game = Hexapawn(7, 7)
        bot = Bot(game, seed=seed, engine=engine if options else "python", memory_mb=1, **options)
        state, decisions = game.start(), []
        for _ in range(4):
            decisions.append(bot.choose(state, node_limit=1500))
            state = game.play(state, decisions[-1].move)
        return decisions

    assert record(1) == record(1) != record(2)


def test_without_evaluate_it_beats_random_play():
    game, rng = Hexapawn(5, 5), random.Random(0)
    for seed in range(4):
        bot, state, plies = Bot(game, seed=seed, engine="python"), game.start(), seed % 2
        while moves := game.moves(state):
            state = game.play(
                state, rng.choice(moves) if plies % 2 else bot.choose(state, node_limit=1000).move
            )
            plies += 1
        assert plies % 2


def test_playouts_choose_among_moves_that_evaluate_finds_equal():
    class Doors(Game):
        """Behind each door is a long game with no pattern. Nine in ten of those behind door 3 are won."""

        def moves(self, state):
            return range(5) if state[0] < 40 else ()

        def play(self, state, move):
            plies, door, noise = state
            return plies + 1, door if plies else move, (noise * 48_271 + move + 1) % 2_147_483_647

        def final_score(self, state):
            return 1 if state[2] % 10 < (9 if state[1] == 3 else 1) else -1

    for seed in range(3):
        bot = Bot(Doors(), evaluate=lambda state: 0, seed=seed, engine="python")
        assert bot.choose((0, 0, 1), node_limit=8000).move == 3


def test_depth_is_the_most_plies_looked_ahead():
    seen = set()
    Bot(Scatter(), evaluate=lambda state: seen.add(state[0]) or 0, engine="python").choose((30, 1), depth=3)
    assert min(seen) == 27


def test_it_keeps_what_it_has_learnt(engine):
    bot, start = Bot(Hexapawn(7, 7), evaluate=pawns, engine=engine, seed=1), Hexapawn(7, 7).start()
    first, second = (bot.choose(start, depth=6).stats.nodes for _ in range(2))
    assert second < first * 0.9


def test_it_stays_within_memory_mb():
    bot = Bot(Scatter(), evaluate=lambda state: state[1] % 99, engine="python", memory_mb=0.1)
    tracemalloc.start()
    try:
        bot.choose((30, 1), node_limit=6000)
        assert tracemalloc.get_traced_memory()[1] < 2**18
    finally:
        tracemalloc.stop()


def test_limits_may_be_beyond_any_machine(engine):
    bot = Bot(Hexapawn(7, 7), evaluate=pawns, engine=engine, memory_mb=10**30)
    assert bot.choose(Hexapawn(7, 7).start(), time_limit=10**400, node_limit=2000).stats.nodes == 2000


def test_a_table_is_used_beyond_the_next_move(engine):
    game = Hexapawn(7, 7)
    rows = "W......", ".......", ".......", ".......", ".......", ".......", "......B"
    start = "".join(rows), "W"
    later = game.replay(start, [(0, 7), (48, 41), (7, 14)])
    bot = Bot(game, evaluate=pawns, table=tabulate(game, later, engine="python"), engine=engine)
    assert bot.choose(start, depth=3) == Decision((0, 7), 1, 1, 11, 1.0)


def test_a_win_from_the_book_is_not_shuffled_away():
    @attrs.frozen
    class Waiting(LastMoveWins):
        """From 0 the mover may pass the turn there and back, or set out on a long way to the win."""

        def moves(self, state):
            return [-1, 1] if state == 0 else [0] if state == -1 else [state + 1] if state < 41 else []

        def play(self, state, move):
            return move

    cache = {}
    Bot(Waiting(), cache=cache).choose(0)
    for seed in range(5):
        bot = Bot(Waiting(), cache=cache, seed=seed)
        decisions = [bot.choose(0, node_limit=0) for _ in range(2)]
        assert {(decision.move, decision.lower) for decision in decisions} == {(-1, 1), (1, 1)}


def test_it_follows_a_change_of_the_rules():
    class Mutable(LastMoveWins):
        most = 1

        def moves(self, state):
            return range(1, min(state, self.most) + 1)

        def play(self, state, move):
            return state - move

    game = Mutable()
    bot, tabled = Bot(game), Bot(game, table=tabulate(game, 4))
    assert bot.choose(4).upper == -1
    Mutable.most = 2
    assert bot.choose(4).lower == 1
    with pytest.raises(InputError, match="other rules"):
        tabled.choose(4)


def test_states_need_not_be_hashable():
    class Listed(LastMoveWins):
        def moves(self, state):
            return [place for place, size in enumerate(state) if size]

        def play(self, state, move):
            return [size - (place == move) for place, size in enumerate(state)]

        def key(self, state):
            return tuple(state)

    assert Bot(Listed()).choose([2, 3]).distance == 5


@attrs.frozen
class Gamble(ChanceGame):
    """Take 2 points, or throw for 6 points or none, at these odds. There are `state` rounds."""

    odds: tuple

    def chances(self, state):
        return [(6, self.odds[0]), (0, self.odds[1])] if state[1] else []

    def moves(self, state):
        return ["take", "throw"] if state[0] else []

    def play(self, state, move):
        return (state[0], True) if move == "throw" else (state[0] - 1, False)

    def reward(self, state, move):
        return {"take": 2, "throw": 0}[move] if not state[1] else move

    def plays_again(self, state, move):
        return move == "throw"

    def final_score(self, state):
        return 0


@pytest.mark.parametrize(("engine", "evaluate"), [("python", None), ("python", len), ("compiled", None)])
def test_it_weighs_chances(engine, evaluate):
    for odds, move, value in ((1, 1), "throw", 3), ((1, 3), "take", 2):
        decision = Bot(Gamble(odds), evaluate=evaluate, engine=engine).choose((3, False), node_limit=5000)
        assert decision == Decision(move, None, None, None, value)


def lead(state):
    return state.mine + state.total - state.theirs


@pytest.mark.parametrize(("engine", "evaluate"), [("python", None), ("python", lead), ("compiled", lead)])
def test_pig_is_played_sensibly(engine, evaluate):
    game = Pig()
    bot = Bot(game, evaluate=evaluate, engine=engine, seed=0)
    for rolls, move in ([2], "roll"), ([6] * 7, "hold"):
        state = game.replay(game.start(), [each for roll in rolls for each in ("roll", roll)])
        assert bot.choose(state, node_limit=20_000).move == move


def test_expectations_are_a_table():
    game = Pig(10)
    table = expect(game, game.start(), engine="python")
    bot = Bot(game, table=table)
    for state in table:
        if game.chances(state):
            with pytest.raises(InputError, match="chance decides"):
                bot.choose(state)
        elif game.moves(state):
            decision = bot.choose(state)
            assert decision.move in table.best_moves(state)
            assert (decision.lower, decision.upper, decision.distance) == (None, None, None)
            assert decision.estimate == pytest.approx(table.value(state), abs=1e-8)


@pytest.mark.parametrize(
    "options",
    [
        {"evaluate": 3},
        {"seed": "x"},
        {"table": {}},
        {"cache": 1},
        {"engine": "x"},
        {"threads": 0},
        {"memory_mb": 0},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Bot(Take(), **options)


@pytest.mark.parametrize("limit", [{"time_limit": -1}, {"node_limit": 1.5}, {"depth": 0}, {"depth": 2}])
def test_bad_limits_are_named(limit):
    with pytest.raises(InputError, match=next(iter(limit))):
        Bot(Take()).choose(5, **limit)


def test_bad_games_tables_and_states_are_refused():
    with pytest.raises(InputError, match="instance of a Game"):
        Bot(Take)
    with pytest.raises(InputError, match="other rules"):
        Bot(Take(), table=tabulate(Take((1, 2)), 5))
    with pytest.raises(InputError):
        Bot(ConnectFour()).choose("4455")


def test_an_evaluate_that_gives_no_integer_is_named(engine):
    with pytest.raises(RulesError, match=r"evaluate gave 0\.5"):
        Bot(Take(), evaluate=lambda state: 0.5, engine=engine).choose(100)
    with pytest.raises(RulesError, match="evaluate gave None for 9"):
        Bot(Take(), evaluate=lambda state: 1 if state == 100 else None, engine=engine).choose(100, depth=2)


def test_hints_that_the_search_contradicts_are_named(engine):
    class Boastful(Game):
        def moves(self, state):
            return [1] if state else []

        def play(self, state, move):
            return state - 1

        def final_score(self, state):
            return -1

        def bounds(self, state):
            return (5, 5) if state == 0 else (None, None) if state != 2 else (None, 0)

    with pytest.raises(RulesError, match="contradicts"):
        Bot(Boastful(), evaluate=abs, engine=engine).choose(4, depth=4)


def test_auto_moves_to_compiled_code_between_short_moves(tmp_path):
    program = """
from gamesolve import Bot
from small_games import Scatter
engines = []
while "compiled" not in engines and len(engines) < 2000:
    engines.append(Bot(Scatter()).choose((30, 1), time_limit=0.02).stats.engine)
print(engines[0], engines[-1])
"""
    paths = os.pathsep.join(sys.path)
    environment = {**os.environ, "PYTHONPATH": paths, "GAMESOLVE_CACHE_DIR": str(tmp_path)}
    ran = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("python compiled\n", "")
