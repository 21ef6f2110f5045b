"""Building strategies. Their scores and lengths are compared with those of independent solvers."""

import copy
import json
import time
from collections import namedtuple
from decimal import Decimal
from fractions import Fraction

import attrs
import pytest
from board_class import Board, Four
from plain_hex import Hex
from small_games import Graph, Scatter, Take, minimax, random_graph
from strategy_games import cut_off_values, cyclic_graph, judged
from try_and_undo import Col

from gamesolve import (
    CacheError,
    CycleError,
    Game,
    InputError,
    LastMoveWins,
    LimitError,
    RulesError,
    Solver,
    Strategy,
    tabulate,
)
from gamesolve.games.mu_torere import MuTorere
from gamesolve.games.pig import Pig

either_player = pytest.mark.parametrize("on_turn", [True, False])


def solver(game, **options):
    return Solver(game, engine="python", **options)


@pytest.fixture
def holds(tmp_path):
    """Asserts that a strategy gets just this score, and that its file gives the same strategy."""

    def holds(strategy, game, start, score, freeze=lambda state: state):
        strategy.save(tmp_path / "strategy")
        for each in strategy, Strategy.load(tmp_path / "strategy", game, start, on_turn=strategy.on_turn):
            asked = [freeze(state) for state, _ in each.items()]
            assert (each.score, each.plies, set(asked)) == judged(game, start, each, freeze)
            assert (each.score, len(each), list(map(freeze, each))) == (score, len(set(asked)), asked)
            assert all(state in each and strategy.move(state) == move for state, move in each.items())

    return holds


@either_player
@pytest.mark.parametrize("hinted", [False, True])
def test_random_games_with_rewards_and_extra_turns(holds, on_turn, hinted):
    for seed in range(15):
        game = random_graph(seed, size=60, scale=10**20 if seed % 5 == 0 else 1, hinted=hinted)
        for start in 58, 59:
            score = minimax(game)(start)[0] * (1 if on_turn else -1)
            for source in solver(game), tabulate(game, start, engine="python"):
                holds(source.strategy(start, on_turn=on_turn), game, start, score)


@either_player
def test_random_games_with_cycles(holds, on_turn):
    lengths = set()
    for seed in range(40):
        game = cyclic_graph(seed)
        table, values = tabulate(game, starts=range(14), engine="python"), cut_off_values(game, 100)
        for start in range(3):
            strategy = table.strategy(start, on_turn=on_turn)
            holds(strategy, game, start, values[start] if on_turn else -values[start])
            lengths.add(strategy.plies)
    assert {None, 0, 1, 2, 3, 4} <= lengths


@attrs.frozen
class Unpaid(Graph):
    reward = Game.reward


@either_player
def test_random_wins_within_a_number_of_plies(holds, on_turn):
    sign, wins = 1 if on_turn else -1, 0
    for seed in range(120):
        game = Unpaid(*attrs.astuple(cyclic_graph(seed)))
        fewest = next((n for n in range(29) if sign * cut_off_values(game, n)[0] > 0), None)
        if fewest is not None:
            strategy = solver(game).strategy(0, on_turn=on_turn, within=fewest + seed % 3)
            assert strategy.plies == fewest and strategy.score > 0
            holds(strategy, game, 0, strategy.score)
            wins += fewest > 2
        if fewest != 0:
            with pytest.raises(InputError, match="cannot force a win"):
                solver(game).strategy(0, on_turn=on_turn, within=30 if fewest is None else fewest - 1)
    assert wins > 3


@attrs.frozen
class Known(Graph):
    """True bounds hide every cycle from the search."""

    values: tuple

    def bounds(self, state):
        return self.values[state], self.values[state]


def test_optimal_moves_that_go_round_never_pass_for_a_win(holds):
    built = 0
    for seed in range(150):
        graph = cyclic_graph(seed)
        game = Known(graph.edges, graph.scores, tuple(cut_off_values(graph, 100)))
        try:
            holds(solver(game).strategy(0), game, 0, game.values[0])
            built += 1
        except CycleError as error:
            for state, following in zip(error.cycle, error.cycle[1:] + error.cycle[:1], strict=True):
                assert following in [target for target, _, _ in game.edges[state]]
    assert built > 140


def test_a_win_steps_out_of_a_circle():
    game = Known((((0, 0, True), (1, 0, False)), ((2, 0, False),), ()), (0, 0, 1), (1, -1, 1))
    assert dict(solver(game).strategy(0).items()) == {0: 1}


def test_a_win_that_only_goes_round():
    game = Known((((1, 0, False),), ((0, 0, False),)), (0, 0), (1, -1))
    with pytest.raises(CycleError) as caught:
        solver(game).strategy(0)
    assert caught.value.cycle == (0, 1)


def test_a_cycle_with_a_reward():
    game = Known((((1, 1, False),), ((0, 1, False),)), (0, 0), (0, 1))
    with pytest.raises(RulesError, match=r"\[0, 0\], a position repeats.* has a reward") as caught:
        solver(game).strategy(0)
    assert type(caught.value) is RulesError


@either_player
def test_a_draw_by_repetition(holds, on_turn):
    game = MuTorere()
    strategy = tabulate(game, game.start(), engine="python").strategy(game.start(), on_turn=on_turn)
    assert strategy.plies is None
    holds(strategy, game, game.start(), 0)


def test_a_draw_takes_a_win_at_once():
    # After the second reply it could go on to the draw that the first has led to.
    edges = ((1, 0, False), (2, 0, False)), ((3, 0, False),), ((3, 0, False), (4, 0, False)), (), ()
    strategy = solver(Graph(edges, (0, 0, 0, 0, -1))).strategy(0, on_turn=False)
    assert (strategy.score, dict(strategy.items())) == (0, {1: 0, 2: 1})


def test_a_table_wins_in_its_distance():
    table = tabulate(Take(), 60, engine="python")
    for pile in range(40, 58):
        assert table.strategy(pile, on_turn=table.value(pile) > 0).plies == table.distance(pile)


def test_one_state_with_either_player_on_turn(holds):
    # State 1 is ours after a move with an extra turn, and theirs after the other.
    edges = ((1, 0, False), (1, 0, True)), ((2, 1, False), (2, 3, False)), ()
    game = Graph(edges, (0, 0, 0))
    strategy = solver(game).strategy(0, on_turn=False)
    holds(strategy, game, 0, -3)
    assert 1 in strategy and 0 not in strategy


def test_hex_on_both_engines(holds, engine, unoptimised):
    game = Hex(3)
    strategy = Solver(game, engine=engine).strategy(game.start())
    holds(strategy, game, game.start(), 1)
    assert len(strategy) == 108  # Pinned, so that a change in the choice of moves shows.


class TurnedHex(Hex):
    def key(self, state):
        return min(state[0], state[0][::-1]), state[1]


@either_player
def test_a_symmetric_key(holds, on_turn):
    game = TurnedHex(3)
    for source in solver(game), tabulate(game, game.start(), engine="python"):
        strategy = source.strategy(game.start(), on_turn=on_turn)
        holds(strategy, game, game.start(), 1 if on_turn else -1)
        assert len(set(map(game.key, strategy))) < len(strategy)


class Piles(LastMoveWins):
    def moves(self, piles):
        return [(at, left) for at, pile in enumerate(piles) for left in range(pile)]

    def play(self, piles, move):
        return [move[1] if at == move[0] else pile for at, pile in enumerate(piles)]


class SortedPiles(Piles):
    def key(self, piles):
        return tuple(sorted(piles))


@pytest.mark.parametrize("game", [Piles(), SortedPiles()])
@pytest.mark.parametrize("start", [[2, 3, 4], (2, 3, 4)])
def test_states_that_are_lists(holds, game, start):
    for strategy in solver(game).strategy(start), solver(game).strategy(start, within=9):
        holds(strategy, game, start, 1, repr)
    holds(tabulate(game, start, engine="python").strategy(start), game, start, 1, repr)


def test_the_user_keeps_their_lists():
    start = [2, 3, 4]
    strategy = solver(Piles()).strategy(start)
    before = copy.deepcopy(list(strategy.items()))
    for state in [start, *strategy, *(state for state, _ in strategy.items())]:
        state.clear()
    assert list(strategy.items()) == before


@pytest.mark.parametrize(("game", "start"), [(Four(), Board(4, 2)), (Col(2, 3), Col(2, 3).start())])
def test_states_that_are_objects(holds, game, start):
    def freeze(state):
        return repr(getattr(state, "__dict__", state))

    holds(solver(game).strategy(start), game, start, solver(game).value(start), freeze)


class Coin:
    def __init__(self, worth):
        self.worth = worth


class Purse(Game):
    def moves(self, coins):
        return coins

    def play(self, coins, coin):
        return [other for other in coins if other is not coin]

    def reward(self, coins, coin):
        return coin.worth

    def final_score(self, coins):
        return 0


def test_a_move_that_is_a_part_of_the_state():
    strategy = solver(Purse()).strategy([Coin(1), Coin(5), Coin(2)])
    coins = [Coin(1), Coin(5), Coin(2)]
    assert strategy.score == 4 and strategy.move(coins) is coins[1]


class Heap:
    def __init__(self, size):
        self.size, self.memo = size, None


class Remembering(LastMoveWins):
    def moves(self, heap):
        if heap.memo is None:
            heap.memo = [count for count in (1, 2) if count <= heap.size]
        return heap.memo

    def play(self, heap, count):
        return Heap(heap.size - count)

    def key(self, heap):
        return heap.size


def test_objects_that_count_by_identity():
    strategy = solver(Remembering()).strategy(Heap(4))
    assert {(heap.size, move) for heap, move in strategy.items()} == {(4, 1), (2, 2), (1, 1)}
    with pytest.raises(InputError, match="give their class an __eq__"):
        strategy.move(Heap(4))


FALSE_HINTS = {
    "a win that is none": {"bounds": lambda self, pile: (1, 1) if pile == 14 else (-1, 1)},
    "a loss that is none": {"bounds": lambda self, pile: (-1, -1) if pile == 13 else (-1, 1)},
    "candidates": {
        "candidates": lambda self, pile: self.moves(pile)[-1:] if pile != 14 else self.moves(pile)
    },
    "key": {"key": lambda self, pile: 0 if pile == 1 else pile},
}


@pytest.mark.parametrize("hint", FALSE_HINTS)
def test_a_false_hint_cannot_get_through(hint):
    game = type("Hinted", (Take,), FALSE_HINTS[hint])()
    assert (solver(game).value(14), minimax(game)(14)[0]) == (1, -1)
    with pytest.raises(RulesError, match="check_game"):
        solver(game).strategy(14)


def test_a_false_key_cannot_get_through_a_table():
    game = type("Hinted", (Take,), {"key": lambda self, pile: 7 if pile == 13 else pile})()
    table = tabulate(game, starts=range(15), engine="python")
    assert table.value(14) == 1
    with pytest.raises(RulesError, match="check_game"):
        table.strategy(14)


def test_random_false_bounds_give_an_error_or_a_true_strategy():
    refused = 0
    for seed in range(100):
        graph = random_graph(seed, size=30)
        values = [minimax(graph)(state)[0] + (state * seed % 7 == 1) for state in range(30)]
        game = Known(graph.edges, graph.scores, tuple(values))
        try:
            strategy = solver(game).strategy(29)
        except RulesError:
            refused += 1
        else:
            assert strategy.score == judged(game, 29, strategy)[0]
    assert 10 < refused < 90


def test_an_illegal_candidate_is_never_played():
    game = type("Hinted", (Take,), {"candidates": lambda self, pile: [pile] if pile == 2 else []})()
    assert solver(game).value(2) == 1
    with pytest.raises(RulesError, match="check_game"):
        solver(game).strategy(2)


class Counting(Game):
    def moves(self, plies):
        return ["wait"]

    def play(self, plies, move):
        return plies + 1

    def final_score(self, plies):
        return 0

    def key(self, plies):
        return 0


def test_endless_play_in_ever_new_states():
    with pytest.raises(LimitError, match="leave counters of moves out"):
        tabulate(Counting(), 0, engine="python").strategy(0)


def test_a_long_game_needs_no_recursion(tmp_path):
    strategy = solver(Take((1,))).strategy(5001)
    strategy.save(tmp_path / "long")
    assert strategy.plies == Strategy.load(tmp_path / "long", Take((1,)), 5001).plies == 5001


class Settled(Scatter):
    """The value takes no search, so all the work is the strategy's."""

    def final_score(self, state):
        return 0

    def bounds(self, state):
        return 0, 0


@pytest.mark.parametrize("limit", [{"node_limit": 500}, {"time_limit": 0.05}])
def test_limits_hold_while_building(limit):
    limited = solver(Settled(), **limit)
    with pytest.raises(LimitError, match=next(iter(limit))) as caught:
        limited.strategy((60, 1))
    assert (caught.value.lower, caught.value.upper) == (0, 0)
    assert 0 < limited.stats.nodes <= limit.get("node_limit", 10**6)


def test_progress_is_reported_while_building():
    class Slow(Settled):
        bounds = Settled.bounds

        def play(self, state, move):
            time.sleep(0.002)
            return super().play(state, move)

    def stop(progress):
        raise InterruptedError(progress.note)

    with pytest.raises(InterruptedError, match=r"a strategy: \d+ positions"):
        solver(Slow(), progress=stop).strategy((60, 1))


def test_other_states():
    strategy = solver(Take()).strategy(11)
    for state in 7, 0, 12, [11], None:  # The other player's, finished, never reached, and of no use.
        assert state not in strategy
        with pytest.raises(InputError, match="does not come up"):
            strategy.move(state)


@either_player
def test_a_finished_game(holds, on_turn):
    strategy = solver(Take()).strategy(0, on_turn=on_turn)
    assert (len(strategy), strategy.plies, strategy.on_turn) == (0, 0, on_turn)
    holds(strategy, Take(), 0, -1 if on_turn else 1)


def test_bad_arguments(tmp_path):
    table = tabulate(Take(), 5)
    for message, call in {
        "on_turn is 0": lambda: solver(Take()).strategy(5, on_turn=0),
        "on_turn is None": lambda: table.strategy(5, on_turn=None),
        "on_turn is 'no'": lambda: Strategy.load(tmp_path, Take(), 5, on_turn="no"),
        "within is -1": lambda: solver(Take()).strategy(5, within=-1),
        "overrides reward": lambda: solver(random_graph(0)).strategy(5, within=3),
        "not in the table": lambda: table.strategy(6),
        "is a ChanceGame": lambda: Strategy.load(tmp_path, Pig(), 5),
        "path is None": lambda: table.strategy(5).save(None),
    }.items():
        with pytest.raises(InputError, match=message):
            call()


class Heaps:
    """Its `==` leaves out the order of the heaps, which is sound for values and not for moves."""

    def __init__(self, *sizes):
        self.sizes = sizes

    def __eq__(self, other):
        return sorted(self.sizes) == sorted(other.sizes)

    def __hash__(self):
        return len(self.sizes)


@attrs.frozen
class SortedHeaps:
    sizes: tuple = attrs.field(eq=lambda sizes: tuple(sorted(sizes)))


@pytest.mark.parametrize("make", [lambda sizes: Heaps(*sizes), SortedHeaps])
def test_an_equality_that_merges_mirror_images_is_not_trusted(holds, make):
    class Nim(LastMoveWins):
        def moves(self, state):
            return [(place, left) for place, size in enumerate(state.sizes) for left in range(size)]

        def play(self, state, move):
            return make((*state.sizes[: move[0]], move[1], *state.sizes[move[0] + 1 :]))

    start = make((1, 2, 4))
    holds(solver(Nim()).strategy(start), Nim(), start, 1, freeze=lambda state: state.sizes)


Red, Blue = namedtuple("Red", "size"), namedtuple("Blue", "size")


def flagged(base, *arguments):
    """Two equal states that differ in an attribute."""
    cls = type("Flagged", (base,), {})
    pair = cls(*arguments), cls(*arguments)
    for flag, each in enumerate(pair):
        vars(each)["flag"] = flag
    return pair


@attrs.frozen(eq=False)
class Longer(attrs.make_class("Shorter", ["size"], frozen=True)):
    flag: int


@pytest.mark.parametrize(
    "good, bad",
    [
        (Red(3), Blue(3)),
        ((True,), (1,)),
        ([Red(3)], [Blue(3)]),
        *[
            ((1, good), (1, bad))
            for good, bad in [(0.0, -0.0), (Decimal("1.0"), Decimal(1)), (Fraction(1), 1)]
        ],
        *[
            tuple((each,) for each in flagged(*kind))
            for kind in [(tuple, [1]), (int, 1), (str, "a"), (Red, 3)]
        ],
        ((Longer(1, 0),), (Longer(1, 1),)),
        tuple((Heaps(each),) for each in flagged(int, 1)),
        ((Heaps(Heaps(1, 2)),), (Heaps(Heaps(2, 1)),)),
    ],
)
def test_equal_states_that_differ_prove_nothing_of_each_other(good, bad, tmp_path):
    class Fork(Game):
        def moves(self, state):
            return [] if state[0] else ["a", "b"]

        def play(self, state, move):
            return good if move == "a" else bad

        def final_score(self, state):
            return 1 if state is good else -1

    header = {"format": "gamesolve strategy", "version": 1, "on_turn": False, "score": 1, "nodes": 2}
    (tmp_path / "false").write_text("\n".join(map(json.dumps, (header, {"'a'": 1, "'b'": 1}, {}))))
    with pytest.raises(CacheError, match="does not hold"):
        Strategy.load(tmp_path / "false", Fork(), [0] if type(good) is list else (0,), on_turn=False)


def test_a_memo_that_is_kept_by_hand_hides_no_state():
    class Pile(int):
        pass

    class Remembering(Take):
        def moves(self, pile):
            return vars(pile).setdefault("moves", tuple(super().moves(pile)))

        def play(self, pile, take):
            return Pile(pile - take)

    strategy = solver(Remembering()).strategy(Pile(8))
    assert strategy.move(Pile(8)) == 1 and Pile(4) in strategy


def test_a_number_may_stand_for_an_equal_one():
    assert solver(Take()).strategy(1).move(True) == 1
