"""The adapter on easyAI's own games, against easyAI's own search."""

import copy
import importlib
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor

import pytest

from gamesolve import CacheError, CycleError, InputError, RulesError, Solver, solve, tabulate
from gamesolve.adapters import EasyAI
from gamesolve.caches import SqliteCache
from gamesolve.testing import Coverage, check_game, count_states

easyAI = pytest.importorskip("easyAI")
games = pytest.importorskip("easyAI.games")


def players():
    return [easyAI.Human_Player(), easyAI.AI_Player(easyAI.Negamax(2))]


def after(game, *moves):
    for move in moves:
        game.play_move(move)
    return game


def negamax(game):
    """Its score grows by a thousandth for each ply of depth that is left."""
    search = easyAI.Negamax(30)
    search(copy.deepcopy(game))
    return round(search.alpha / 100) * 100


class Hexapawn(importlib.import_module("easyAI.games.Hexapawn").Hexapawn):
    def scoring(self):
        return -100


def musketeers():
    game = games.ThreeMusketeers(players())
    game.board[game.board == 2] = 0
    game.board[0, 3] = game.board[1, 2] = game.board[3, 0] = game.board[2, 3] = 2
    return game


def bones(pile):
    game = games.GameOfBones(players())
    game.pile = pile
    return game


POSITIONS = {
    "tic-tac-toe, drawn": lambda: after(games.TicTacToe(players()), 5, 1),
    "tic-tac-toe, won": lambda: after(games.TicTacToe(players()), 5, 2),
    "bones, lost": lambda: bones(9),
    "nim": lambda: games.Nim(piles=(1, 2, 4)),
    "cram, on an array": lambda: games.Cram(players(), (3, 3)),
    "knights, kept on the players": lambda: games.Knights(players(), (4, 4)),
    "hexapawn, kept on the players": lambda: Hexapawn(players(), (3, 3)),
    "musketeers, whose moves are lists and whose queries write": musketeers,
}


@pytest.mark.parametrize("name", POSITIONS)
def test_it_agrees_with_negamax_and_changes_nothing(name):
    theirs = POSITIONS[name]()
    before, game = pickle.dumps(theirs), EasyAI(theirs)
    state, value = game.start(), negamax(theirs)
    line = Solver(game).best_line(state)
    assert solve(game, state).value == tabulate(game, state).value(state) == value
    assert pickle.dumps(theirs) == before
    assert after(theirs, *line).is_over()
    assert game.wrap(theirs) == game.replay(state, line)
    assert theirs.scoring() * (-1) ** len(line) == value


def test_positions_merge_and_a_key_is_checked():
    game = EasyAI(games.Nim(piles=(1, 1, 1)))
    assert count_states(game, game.start()) == 8
    game = EasyAI(games.Nim(piles=(2, 3)), key=lambda nim: tuple(sorted(nim.piles)))
    assert len(tabulate(game, game.start())) == 9
    assert check_game(game, game.start()) == Coverage(count_states(game, game.start()), complete=True)
    game = EasyAI(games.Nim(piles=(2, 3)), key=lambda nim: sum(nim.piles))
    with pytest.raises(RulesError, match=r"^key gave 4 for both <Nim"):
        check_game(game, game.start())


def test_the_ais_are_no_part_of_a_position():
    quick = games.TicTacToe(players())
    game = EasyAI(quick)
    deep = games.TicTacToe([easyAI.Human_Player(), easyAI.AI_Player(threading.Lock())])
    assert game.key(game.wrap(deep)) == game.key(game.start())
    move = after(quick, 5).get_move()
    assert game.wrap(after(quick, move)) == game.replay(game.start(), [5, move])
    assert game.show(game.wrap(after(deep, 5, 1))) == "X . .\n. O .\n. . ."


def test_a_game_with_repetition():
    chopsticks = importlib.import_module("easyAI.games.Chopsticks").Chopsticks
    game = EasyAI(chopsticks(players()))
    with pytest.raises(CycleError):
        Solver(game).move_values(game.start())
    # With one hand nobody has a choice: 1 1, 1 2, 3 2, and the first player's tap makes 5.
    game = EasyAI(chopsticks(players(), numhands=1))
    assert tabulate(game, game.start()).value(game.start()) == 100


class Sticks(easyAI.TwoPlayerGame):
    """Whoever takes the last stick wins."""

    def __init__(self, pile=5, takes=(1, 2), score=-1):
        self.pile, self.takes, self.score, self.current_player = pile, takes, score, 1

    def possible_moves(self):
        return [take for take in self.takes if take <= self.pile]

    def make_move(self, take):
        self.pile -= take

    def is_over(self):
        return not self.pile

    def scoring(self):
        return self.score


def test_an_extra_turn():
    class Again(Sticks):
        def make_move(self, take):
            self.pile -= take
            if self.pile == 2:
                self.switch_player()

    assert [solve(game, game.start()).value for game in (EasyAI(Sticks(3)), EasyAI(Again(3)))] == [-1, 1]


STRIP = """
import array, collections, copy, functools, types, easyAI, numpy
{setup}
class Strip(easyAI.TwoPlayerGame):
    # Whoever cannot cover two neighbouring cells loses.
    cells, mask, calls = [0] * 5, 0, 0
    def __init__(self):
        self.current_player, self.own, self.shared = 1, [0] * 5, SHARED
    def possible_moves(self):
        return [at for at in range(4) if not ({read}) and not (lambda at: {read})(at + 1)]
    def make_move(self, move):
        global MASK, CALLS
        for at in (move, move + 1):
            {write}
    def is_over(self):
        return not self.possible_moves()
    def scoring(self):
        return -100
"""
CLOSURE = """
def make(mask=0):
    def put(at):
        nonlocal mask
        mask |= 1 << at
    return put, lambda at: mask >> at & 1
put, get = make()
"""
SHARING = "class Shared(list):\n def __deepcopy__(self, memo): return self\nSHARED = Shared([0] * 5)"
OUTSIDE = {
    "class attribute": ("", "self.cells[at]", "self.cells[at] = 1"),
    "number on the class": ("", "self.mask >> at & 1", "Strip.mask += 1 << at"),
    "new class attribute": ("", "hasattr(self, f'c{at}')", "setattr(Strip, f'c{at}', 1)"),
    "global number": ("MASK = 0", "MASK >> at & 1", "MASK |= 1 << at"),
    "count that is read": ("CALLS = 0", "at < CALLS", "CALLS += 1"),
    "set": ("B = set()", "at in B", "B.add(at)"),
    "dict": ("B = {}", "at in B", "B[at] = 1"),
    "defaultdict": ("B = collections.defaultdict(int)", "B[at]", "B[at] = 1"),
    "deque": ("B = collections.deque()", "at in B", "B.append(at)"),
    "nested list": ("B = [[0] * 5]", "B[0][at]", "B[0][at] = 1"),
    "bytearray": ("B = bytearray(5)", "B[at]", "B[at] = 1"),
    "array": ("B = array.array('i', [0] * 5)", "B[at]", "B[at] = 1"),
    "NumPy": ("B = numpy.zeros((2, 5)).T", "B[at, 1]", "B[at, 1] = 1"),
    "NumPy objects": ("B = numpy.array([None] * 5)", "B[at]", "B[at] = 'x'"),
    "Counter": ("B = collections.Counter({9: 1})", "B[at] or B[9] - 1", "B[at] += 1"),
    "object": ("B = types.SimpleNamespace(m=0)", "B.m >> at & 1", "B.m |= 1 << at"),
    "closure": (CLOSURE, "get(at)", "put(at)"),
    "default argument": ("def board(cells=[0] * 5): return cells", "board()[at]", "board()[at] = 1"),
    "cached function": ("board = functools.cache(lambda: [0] * 5)", "board()[at]", "board()[at] = 1"),
    "object that is not copied": (SHARING, "self.shared[at]", "self.shared[at] = 1"),
    "function in an attribute": ("B = []\nSHARED = lambda at: B.append(at)", "at in B", "self.shared(at)"),
}


def strip(setup, read, write):
    namespace = {"__name__": "strip", "SHARED": None}
    exec(STRIP.format(setup=setup, read=read, write=write), namespace)
    return namespace["Strip"]()


@pytest.mark.parametrize("case", OUTSIDE.values(), ids=OUTSIDE)
def test_a_board_outside_the_instance_is_refused_and_left_as_it_was(case):
    pytest.importorskip("numpy")
    game = EasyAI(theirs := strip(*case))
    with pytest.raises(RulesError, match=r"(?s)Strip\.make_move changed the .* copies of the position share"):
        solve(game, game.start())
    assert theirs.possible_moves() == [0, 1, 2, 3]


def test_a_move_that_raises_leaves_a_board_outside_as_it_was():
    pytest.importorskip("numpy")
    game = EasyAI(theirs := strip("", "self.cells[at]", "self.cells[at] = 1; 1 / 0"))
    with pytest.raises(ZeroDivisionError):
        solve(game, game.start())
    assert theirs.cells == [0] * 5


@pytest.mark.parametrize(
    "case",
    [
        ("", "self.own[at]", "self.own[at] = 1; Strip.calls += 1"),
        ("CALLS = 0", "self.own[at]", "self.own[at] = 1; CALLS += 1"),
        ("M = {}", "M.setdefault((*self.own, at), self.own[at])", "self.own[at] = 1"),
        ("one = functools.cache(lambda at: [1])", "self.own[at]", "self.own[at] = one(at)[0]"),
        ("B = numpy.ones(5)", "self.own[at]", "self.own[at] = int(B[at]); Strip.calls += 1"),
    ],
)
def test_counters_and_memos_outside_the_instance_do_no_harm(case):
    pytest.importorskip("numpy")
    game = EasyAI(strip(*case))
    assert solve(game, game.start()).value == -100  # Every game on five cells has two moves.


def test_a_winner_that_is_over_notes_on_the_class():
    class Noting(Sticks):
        def is_over(self):
            Noting.result = 0 if self.pile else -1
            return not self.pile

        def scoring(self):
            return self.result

    game = EasyAI(Noting(1))
    end, _ = game.play(game.start(), 1), game.start()
    assert game.final_score(end) == -1


def test_moves_that_are_none_or_objects_of_the_game():
    class Flags(Sticks):
        def possible_moves(self):
            return [flag for flag in self.takes if flag["up"]] or [None]

        def make_move(self, flag):
            self.pile -= 1
            if flag is not None:
                flag["up"] = False

    game = EasyAI(Flags(2, [{"up": True}]))
    assert Solver(game).best_line(game.start()) == ((("up", True),), "None")


def test_the_default_key_misses_nothing():
    shared, numpy = [0], pytest.importorskip("numpy")
    values = [
        *(
            1,
            True,
            1.0,
            "1",
            b"1",
            None,
            "None",
            (1,),
            [1],
            {1},
            frozenset([1]),
            {1: 1},
            [[1]],
            [1, []],
            [[], 1],
        ),
        *(
            {1: 0, 2: 0},
            {2: 0, 1: 0},
            [shared, shared],
            [[0], [0]],
            len,
            abs,
            lambda: 1,
            lambda: 2,
            int,
            "str",
        ),
        *(numpy.zeros((1, 2)), numpy.zeros((2, 1)), numpy.ones((2, 1)), numpy.int64(1), numpy.int64(2)),
    ]
    game = EasyAI(Sticks())
    keys = [game.key(game.wrap(Sticks(score=value))) for value in values]
    assert len(set(keys)) == len(values)
    assert keys == [game.key(game.wrap(Sticks(score=copy.deepcopy(value)))) for value in values]
    looped = Sticks()
    looped.score = {Sticks(score=looped)}
    assert game.wrap(looped) == game.wrap(copy.deepcopy(looped))


def test_a_file_and_a_process_pool(tmp_path):
    game = EasyAI(games.Knights(players(), (4, 4)))
    states = [game.play(game.start(), move) for move in game.moves(game.start())]
    assert game.play(pickle.loads(pickle.dumps(game.start())), game.moves(game.start())[0]) == states[0]
    values = [negamax(after(games.Knights(players(), (4, 4)), move)) for move in game.moves(game.start())]
    with SqliteCache(tmp_path / "book.db") as cache, ProcessPoolExecutor(1) as pool:
        assert [each.value for each in Solver(game, cache=cache).solve_many(states, executor=pool)] == values
    with SqliteCache(tmp_path / "book.db") as cache:
        solver = Solver(EasyAI(games.Knights(players(), (4, 4))), cache=cache)
        assert (solver.value(states[0]), solver.stats.nodes) == (values[0], 0)
        with pytest.raises(CacheError, match="top-level function"):
            solve(unnamed := EasyAI(Sticks(), key=lambda sticks: sticks.pile), unnamed.start(), cache=cache)


SCRIPT = """
from easyAI import TwoPlayerGame
from gamesolve import solve
from gamesolve.adapters import EasyAI
from gamesolve.caches import SqliteCache
class Sticks(TwoPlayerGame):
    def __init__(self): self.pile, self.current_player = 6, 1
    def possible_moves(self): return [take for take in (1, %d) if take <= self.pile]
    def make_move(self, take): self.pile -= take
    def is_over(self): return not self.pile
    def scoring(self): return -1
with SqliteCache("book.db") as cache:
    game = EasyAI(Sticks())
    solution = solve(game, game.start(), cache=cache)
    print(solution.value, solution.stats.nodes > 1)
"""


def test_an_edit_of_the_wrapped_class_changes_the_id(tmp_path):
    def run(take):
        (tmp_path / "mine.py").write_text(SCRIPT % take)
        return subprocess.check_output([sys.executable, "-B", "mine.py"], cwd=tmp_path, text=True).split()

    assert [run(2), run(6), run(2)] == [["-1", "True"], ["1", "True"], ["-1", "False"]]


def test_bad_input():
    for bad in Sticks, None, 5:
        with pytest.raises(InputError, match="instance of easyAI's TwoPlayerGame"):
            EasyAI(bad)
    with pytest.raises(InputError, match="Hexapawn has no scoring"):
        EasyAI(Hexapawn.__base__(players()))
    with pytest.raises(InputError, match="key is 3"):
        EasyAI(Sticks(), key=3)
    with pytest.raises(InputError, match="cannot be copied"):
        EasyAI(Sticks(score=threading.Lock()))
    game = EasyAI(Sticks())
    for score in 0.5, float("inf"), None, "1":
        with pytest.raises(InputError, match="expected a whole number"):
            solve(game, game.wrap(Sticks(score=score)))
    assert solve(game, game.wrap(Sticks(0, score=-2.0))).value == -2
    with pytest.raises(InputError, match=r"start\(\) or wrap\(\)"):
        solve(game, Sticks())
    with pytest.raises(InputError, match="position of Sticks"):
        game.wrap(bones(3))
    with pytest.raises(InputError, match="position of Sticks"):
        solve(game, EasyAI(bones(3)).start())
    with pytest.raises(RulesError, match="is_over is false"):
        solve(game, game.wrap(Sticks(3, takes=(2,))))


def test_neither_library_is_imported():
    code = "import sys, gamesolve.adapters; print({'easyAI', 'pyspiel', 'numpy'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
