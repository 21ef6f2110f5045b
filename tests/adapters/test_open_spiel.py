"""The adapter on OpenSpiel's own games, against OpenSpiel's own alpha-beta."""

import importlib
import pickle
import random
from concurrent.futures import ProcessPoolExecutor

import pytest

from gamesolve import CacheError, InputError, RulesError, Solver, solve, tabulate
from gamesolve.adapters import OpenSpiel
from gamesolve.caches import SqliteCache
from gamesolve.testing import Coverage, check_game

pyspiel = pytest.importorskip("pyspiel")
minimax = pytest.importorskip("open_spiel.python.algorithms.minimax")
importlib.import_module("open_spiel.python.games.tic_tac_toe")  # Registers python_tic_tac_toe.

# Each game, how many plies before the end of a random game to start, and whether it has extra turns.
GAMES = [
    ("tic_tac_toe", 6, False),
    ("misere(game=mnk(m=3,n=3,k=3))", 6, False),
    ("python_tic_tac_toe", 3, False),
    ("connect_four(rows=4,columns=4)", 7, False),
    ("nim(pile_sizes=1;2;4)", 9, False),
    ("hex(board_size=3)", 5, False),
    ("clobber(rows=3,columns=3)", 5, False),
    ("othello", 6, False),
    ("dots_and_boxes(num_rows=2,num_cols=2)", 6, True),
    ("dots_and_boxes(num_rows=1,num_cols=3,utility_margin=true)", 6, True),
    ("amazons(board_size=6)", 3, True),
]


def near_the_end(theirs, plies, seed):
    rng, line = random.Random(seed), [theirs.new_initial_state()]
    while not line[-1].is_terminal():
        line.append(line[-1].child(rng.choice(line[-1].legal_actions())))
    return line[-1 - plies :][0]


def alpha_beta(state, player=None):
    return minimax.alpha_beta_search(state.get_game(), state, None, 100, player)[0]


@pytest.mark.parametrize("key", [None, str])
@pytest.mark.parametrize(("name", "plies", "has_extra_turns"), GAMES)
def test_it_agrees_with_alpha_beta_and_changes_nothing(name, plies, has_extra_turns, key):
    theirs = pyspiel.load_game(name)
    game, extra_turns = OpenSpiel(theirs, key=key), 0
    solver = Solver(game, engine="python")
    for seed in range(4):
        position = near_the_end(theirs, plies, seed)
        history, mover, state = position.history(), position.current_player(), game.wrap(position)
        assert solver.value(state) == alpha_beta(position)
        assert solver.move_values(state) == {
            action: alpha_beta(position.child(action), mover) for action in position.legal_actions()
        }
        assert position.history() == history
        for action in solver.best_line(state):
            extra_turns += game.plays_again(state, action)
            state = game.play(state, action)
            position.apply_action(action)
        assert game.wrap(position) == state
        assert solver.value(game.wrap(position)) == -position.returns()[position.full_history()[-1].player]
    assert bool(extra_turns) == has_extra_turns


def test_the_positions_of_tic_tac_toe():
    game = OpenSpiel(pyspiel.load_game("tic_tac_toe"), key=str)
    table = tabulate(game, game.start())
    assert (len(table), table.value(game.start())) == (5478, 0)
    assert game.show(game.replay(game.start(), [4, 0])) == "o..\n.x.\n..."


def test_a_key_is_checked():
    theirs = pyspiel.load_game("nim(pile_sizes=1;2)")
    game = OpenSpiel(theirs, key=str)
    assert check_game(game, game.start()) == Coverage(12, complete=True)
    game = OpenSpiel(theirs, key=lambda state: 0)
    with pytest.raises(RulesError, match=r"^key gave"):
        check_game(game, game.start())


def test_positions_that_were_set_up_share_a_history_but_no_key():
    theirs = pyspiel.load_game("dots_and_boxes(num_rows=1,num_cols=1)")
    game = OpenSpiel(theirs)
    states = [game.wrap(theirs.new_initial_state(lines)) for lines in ("0000", "1000", "0100")]
    assert len({game.key(game.play(state, 3)) for state in states}) == 3
    assert states[0] == game.start()
    with pytest.raises(pickle.PicklingError, match="set up"):
        pickle.dumps(states[1])

    chess = pyspiel.load_game("chess")
    game = OpenSpiel(chess)
    state = game.wrap(chess.new_initial_state("4k3/8/8/8/8/8/8/4K2R w K - 0 1"))
    assert pickle.loads(pickle.dumps(state)) == state != game.start()


def test_a_default_that_is_first_read_in_mid_play_makes_no_other_game():
    theirs = pyspiel.load_game("mnk(m=2,n=2)")
    game = OpenSpiel(theirs)
    assert solve(game, game.wrap(theirs.new_initial_state().child(0))).value == 0
    with pytest.raises(InputError, match="another game"):
        game.wrap(pyspiel.load_game("mnk(m=2,n=2,k=2)").new_initial_state())


def test_a_file_and_a_process_pool(tmp_path):
    """Both games have the same histories, so only their ids keep them apart."""
    names = ["nim(pile_sizes=1;1,is_misere=true)", "nim(pile_sizes=1;1,is_misere=false)"]
    with SqliteCache(tmp_path / "book.db") as cache, ProcessPoolExecutor(1) as pool:
        for executor in pool, None:
            games = [OpenSpiel(pyspiel.load_game(name)) for name in names]
            solutions = [
                next(Solver(game, cache=cache).solve_many([game.start()], executor=executor))
                for game in games
            ]
            assert [(each.value, each.stats.nodes > 0) for each in solutions] == [
                (1, executor is pool),
                (-1, executor is pool),
            ]


def tree(left, right):
    """A game of one move, with these returns for its mover."""
    leaves = f't "" 1 "" {{ {left} {-left} }}\nt "" 2 "" {{ {right} {-right} }}\n'
    return pyspiel.load_efg_game('EFG 2 R "" { "A" "B" } ""\np "" 1 1 "" { "l" "r" } 0\n' + leaves)


def test_games_that_their_names_do_not_tell_apart(tmp_path):
    cache, games = {}, [OpenSpiel(tree(1, 2)), OpenSpiel(tree(3, 0))]
    assert [solve(game, game.start(), cache=cache).value for game in games] == [2, 3]
    with pytest.raises(InputError, match="another game"):
        solve(games[0], games[1].start())
    with SqliteCache(tmp_path / "book.db") as book:
        for name in "python_tic_tac_toe", "misere(game=python_tic_tac_toe())":
            game = OpenSpiel(pyspiel.load_game(name))
            with pytest.raises(CacheError, match="RulesWithoutAName"):
                solve(game, game.start(), cache=book)


@pytest.mark.parametrize(
    ("name", "says"),
    [
        ("backgammon", "has chance$"),
        ("phantom_ttt", "has hidden information$"),
        ("kuhn_poker", "has chance, and it has hidden information$"),
        ("oshi_zumo", "has simultaneous moves$"),
        ("matrix_rps", "has simultaneous moves$"),
        ("chinese_checkers(players=3)", "not for two players but for 3$"),
        ("matrix_pd", "is not zero-sum$"),
    ],
)
def test_games_that_cannot_be_solved(name, says):
    with pytest.raises(InputError, match=says):
        OpenSpiel(pyspiel.load_game(name))


def test_bad_input():
    fractional = OpenSpiel(tree(0.5, -1))
    with pytest.raises(InputError, match=r"-0\.5 .* fractional"):
        solve(fractional, fractional.start())
    with pytest.raises(InputError, match=r"expected a pyspiel\.Game"):
        OpenSpiel("tic_tac_toe")
    game, other = (OpenSpiel(pyspiel.load_game(f"hex(board_size={size})")) for size in (2, 3))
    with pytest.raises(InputError, match=r"start\(\) or wrap\(\)"):
        solve(game, pyspiel.load_game("hex(board_size=2)").new_initial_state())
    with pytest.raises(InputError, match="another game"):
        solve(game, other.start())
    with pytest.raises(InputError, match=r"expected a pyspiel\.State"):
        game.wrap(game.start())


def test_a_board_outside_a_python_state_is_refused_and_left_as_it_was(monkeypatch):
    state_class = importlib.import_module("open_spiel.python.games.tic_tac_toe").TicTacToeState
    taken = []
    monkeypatch.setattr(state_class, "_apply_action", lambda self, action: taken.append(action))
    monkeypatch.setattr(state_class, "_legal_actions", lambda self, player: sorted({0, 1} - {*taken}))
    game = OpenSpiel(pyspiel.load_game("python_tic_tac_toe"))
    with pytest.raises(RulesError, match="_apply_action changed the list"):
        solve(game, game.start())
    assert taken == []
