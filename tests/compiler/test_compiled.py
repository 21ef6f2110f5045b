"""The compiled engine as a whole: the states it takes, its cache on disk, its threads, and `auto`."""

import enum
import os
import subprocess
import sys
import textwrap
from typing import NamedTuple

import attrs
import pytest
from internals import SEARCH
from small_games import Scatter, Take, minimax

from gamesolve import CompileError, Game, LastMoveWins, LimitError, Solver, solve


class Player(enum.IntEnum):
    LEFT = 0
    RIGHT = 1


class Step(enum.IntEnum):
    SHORT = 1
    LONG = 2


@attrs.frozen
class Race:
    distance: int
    player: Player = Player.LEFT
    tired: bool = False
    last: Step | None = None


class Racing(LastMoveWins):
    def moves(self, state):
        if state.distance:
            yield Step.SHORT
        if state.distance > 1 and not (state.tired and state.player is Player.LEFT and state.last == 2):
            yield Step.LONG

    def play(self, state, move):
        return attrs.evolve(
            state,
            distance=state.distance - move,
            player=Player(1 - state.player),
            tired=not state.tired,
            last=move,
        )


class Nim(LastMoveWins):
    def moves(self, state):
        return [(heap, take) for heap, size in enumerate(state) for take in range(1, size + 1)]

    def play(self, state, move):
        heap, take = move
        return (*state[:heap], state[heap] - take, *state[heap + 1 :])

    def key(self, state):
        return tuple(sorted(state))


class Queen(NamedTuple):
    x: int
    y: int


class Wythoff(LastMoveWins):
    def moves(self, state):
        for dx, dy in ((1, 0), (0, 1), (1, 1)):
            for n in range(1, max(state) + 1):
                if n * dx <= state.x and n * dy <= state.y:
                    yield Queen(n * dx, n * dy)

    def play(self, state, move):
        return Queen(state.x - move.x, state.y - move.y)


@attrs.frozen
class Floor:
    count: int = attrs.field(converter=lambda count: max(0, count))


class Overshoot(LastMoveWins):
    def moves(self, state):
        return (2, 5) if state.count else ()

    def play(self, state, move):
        return Floor(state.count - move)


@pytest.mark.parametrize(
    ("game", "states"),
    [
        (Racing(), [Race(n) for n in range(12)]),
        (Nim(), [(1, 2, 3), (3, 4, 5), (0, 0, 0), (2, 2), (1, 300), (1, 0, 2) * 3, (1,) * 10]),
        (Wythoff(), [Queen(3, 5), Queen(9, 7), Queen(0, 0), Queen(60, 37)]),
        (Overshoot(), [Floor(n) for n in range(15)]),
    ],
)
@pytest.mark.usefixtures("unoptimised")
def test_kinds_of_state_and_move(game, states):
    solver, analyse = Solver(game, engine="compiled"), minimax(game)
    for state in states:
        assert (solver.value(state), solver.move_values(state)) == analyse(state)
        assert repr(solver.solve(state)) == repr(solve(game, state, engine="python"))


class Doubling(Game):
    def moves(self, state):
        return (2, 3) if state[0] else ()

    def play(self, state, move):
        return state[0] - 1, state[1] * move

    def final_score(self, state):
        return state[1] % 7


@pytest.mark.usefixtures("unoptimised")
def test_numbers_widen_in_mid_search_up_to_a_limit():
    assert solve(Doubling(), (5, 1), engine="compiled").value == minimax(Doubling())((5, 1))[0]
    assert solve(Doubling(), (70, 1), engine="compiled").value == minimax(Doubling())((70, 1))[0]
    with pytest.raises(CompileError, match=r"test_compiled\.py, line \d+: .*outgrows 512 bits"):
        solve(Doubling(), (30, 2**500), engine="compiled")
    solution = solve(Doubling(), (30, 2**500))
    assert (solution.value, solution.stats.engine) == (minimax(Doubling())((30, 2**500))[0], "python")


@pytest.mark.parametrize(
    ("state", "words"),
    [(2**700, "512 bits"), (range(3), "holds a range"), (1.5, "float")],
    ids=["huge", "range", "float"],
)
def test_states_that_do_not_compile(state, words):
    with pytest.raises(CompileError, match=words):
        solve(Take(), state, engine="compiled")


@pytest.mark.parametrize("memory_mb", [0.0001, 0.004])
def test_threads_on_a_tiny_table_agree_with_one_thread(memory_mb):
    game, states = Scatter(3), [(16, seed) for seed in range(5)]
    expected = [solve(game, state, engine="compiled") for state in states]
    solver = Solver(game, engine="compiled", threads=4, memory_mb=memory_mb)
    assert [solver.solve(state) for state in states] == expected


def test_threads_agree_with_minimax():
    game = Wythoff()
    solver = Solver(game, engine="compiled", threads=3)
    # The lost positions are (floor(n * phi), floor(n * phi) + n), by Wythoff's theorem.
    assert [solver.value(Queen(161, y)) for y in (260, 261, 262)] == [1, -1, 1]


def test_auto_moves_over_and_stays(monkeypatch):
    monkeypatch.setattr(SEARCH, "threshold", 0.05)
    game = Scatter(5)
    assert solve(game, (2, 1)).stats.engine == "python"
    moved = solve(game, (12, 1))
    assert (moved.stats.engine, moved) == ("compiled", solve(game, (12, 1), engine="compiled"))
    assert solve(game, (2, 1)).stats.engine_note == "the game was already compiled"


def test_auto_compiles_a_slice_at_a_time_under_a_short_limit(monkeypatch):
    monkeypatch.setattr(SEARCH, "threshold", 0.01)
    solver, engines = Solver(type("New", (Scatter,), {})(6), time_limit=0.02), []
    while "compiled" not in engines:
        with pytest.raises(LimitError):
            solver.solve((60, 1))
        engines.append(solver.stats.engine)
        assert len(engines) < 5000
    assert engines[0] == "python"


@pytest.mark.usefixtures("unoptimised")
def test_an_overflow_that_only_wide_division_cures():
    class Least(Doubling):
        def final_score(self, state):
            return -(2**63) // (-1 if state[1] else 1) % 1013

    assert solve(Least(), (0, 1), engine="compiled").value == 2**63 % 1013


def test_auto_goes_on_in_python_when_the_game_does_not_compile(monkeypatch):
    class Halves(Take):
        def play(self, state, move):
            return int(state - move**1.0)

    monkeypatch.setattr(SEARCH, "threshold", 0)
    solver = Solver(Halves())
    for pile in (700, 1400):
        assert solver.value(pile) == -1
        assert solver.stats.engine == "python"
        assert "** on a float" in solver.stats.engine_note


def run(tmp_path, script):
    path = tmp_path / "script.py"
    path.write_text(textwrap.dedent(script))
    environment = {**os.environ, "GAMESOLVE_CACHE_DIR": str(tmp_path / "gamesolve")}
    return subprocess.check_output([sys.executable, "-B", path], text=True, env=environment).split()


LIMITED = """
    from gamesolve import LastMoveWins, solve
    from internals import llvm
    llvm.LEVEL, MOST = 0, {}
    class Limited(LastMoveWins):
        version = 1
        def moves(self, state):
            return range(1, min(state, MOST) + 1)
        def play(self, state, move):
            return state - move
    print(solve(Limited(), 9, engine="compiled").value)
"""


def test_the_disk_cache_serves_neither_stale_nor_foreign_nor_damaged_code(tmp_path):
    def files():
        return {path: path.stat().st_ino for path in (tmp_path / "gamesolve").iterdir()}

    assert run(tmp_path, LIMITED.format(3)) == ["1"]
    first = files()
    assert run(tmp_path, LIMITED.format(3)) == ["1"]
    assert files() == first
    assert run(tmp_path, LIMITED.format(2)) == ["-1"]
    (old,), (new,) = first, files().keys() - first
    new.write_bytes(old.read_bytes())
    old.write_bytes(old.read_bytes()[:-40])
    assert run(tmp_path, LIMITED.format(2)) == ["-1"]
    assert run(tmp_path, LIMITED.format(3)) == ["1"]


def test_without_llvmlite(tmp_path):
    script = """
        import sys
        import gamesolve
        from gamesolve.games.hearts import Hearts, deal
        print("llvmlite" in sys.modules or "numpy" in sys.modules)
        sys.modules["llvmlite"] = None
        from internals import SEARCH
        SEARCH.threshold = 0
        state = deal("AH 2H 7S", "3H TD 8S")
        while "not finished" in (stats := gamesolve.solve(Hearts(), state).stats).engine_note:
            pass
        print(stats.engine, "gamesolve[fast]" in stats.engine_note)
        try:
            gamesolve.solve(Hearts(), state, engine="compiled")
        except gamesolve.CompileError as error:
            print("gamesolve[fast]" in str(error))
    """
    assert run(tmp_path, script) == ["False", "python", "True", "True"]


def test_tuples_that_nest_without_limit_are_refused():
    class Hackenbush(LastMoveWins):
        def moves(self, tree):
            for place, branch in enumerate(tree):
                yield (place,)
                for path in self.moves(branch):
                    yield (place, *path)

        def play(self, tree, path):
            place = path[0]
            kept = (self.play(tree[place], path[1:]),) if path[1:] else ()
            return tree[:place] + kept + tree[place + 1 :]

    with pytest.raises(CompileError, match="nest"):
        solve(Hackenbush(), ((((), ()), ()), ((),), (((),), ())), engine="compiled")
