"""The compiled engine against the Python one, which test_tablebase.py holds to independent solvers."""

import _thread
import functools
import pickle
import random
import subprocess
import sys
import threading
from collections import Counter

import attrs
import pytest
from disk_games import Maze, Node, TollMaze
from internals import (
    PAUSED,
    building,
    fit,
    form_of,
    headroom,
    jit,
    packed_table,
    packer_of,
    rules_of,
    with_room,
)
from stored_tables import TABLES

from gamesolve import CompileError, LastMoveWins, LimitError, RulesError, Tablebase, tabulate
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.kalah import Kalah


class LooseMaze(Maze):
    """Its key merges different games, so the table depends on which state comes first."""

    def key(self, node):
        return node.place // 2


class Endless(LastMoveWins):
    def moves(self, number):
        return 1, 2

    def play(self, number, move):
        return (2 * number + move) % 2**40


@attrs.frozen
class Countdown(LastMoveWins):
    """What happens far from the start escapes the sample that the layouts come from."""

    surprise: str

    def moves(self, state):
        return [1] if state[0] else []

    def play(self, state, move):
        left, extra = state
        if left == 10 and self.surprise == "wide":
            return left - 1, 2**100
        if left == 10 and self.surprise == "bool":
            return left - 1, extra == 0
        return left - 1, 10 // (left - 10) if self.surprise == "error" else extra


def answers(table):
    return [(state, value, table.distance(state)) for state, value in table.items()]


def assert_same(game, starts, threads=(1,)):
    expected = tabulate(game, starts=starts, engine="python")
    for count in threads:
        table = tabulate(game, starts=starts, engine="compiled", threads=count)
        assert len(table) == len(expected)
        assert answers(table) == answers(expected), starts
    return table


@pytest.mark.parametrize("stakes", [1, 3, 20, 2**40])
def test_graphs_with_and_without_cycles(stakes):
    chance = random.Random(stakes)
    tabulate(Maze(), Node(99, 999, 999, 2**40), engine="compiled")
    values = set()
    for seed in range(25):
        start = Node(seed, chance.choice((5, 30, 200)), chance.choice((0, 0, 2, 5, 200)), stakes)
        values |= {value for _, value in assert_same(Maze(), [start, start._replace(place=4)]).items()}
    assert {-stakes, 0, stakes} <= values


def test_rewards():
    for seed, stakes in enumerate((2**50, 0, 3, 1000)):
        assert_same(TollMaze(), [Node(seed, 300, 0, stakes)])
    assert_same(TollMaze(), [Node(1, 300, 9, 2)])
    with pytest.raises(RulesError, match="nonzero reward and a cycle, through Node"):
        tabulate(TollMaze(), Node(1, 300, 9, 3), engine="compiled")
    with pytest.raises(CompileError, match="outgrows 64 bits"):
        tabulate(
            attrs.make_class("Rich", [], (Countdown,), class_body={"reward": rich})(""),
            (9, 0),
            engine="compiled",
        )


def rich(self, state, move):
    return 2**62 if state[0] % 2 else -(2**62)


@pytest.fixture
def short_slices(monkeypatch):
    """So that threads share even a small game."""
    monkeypatch.setattr("internals.explorer._SLICE_SECONDS", 0.0002)
    monkeypatch.setattr("internals.explorer._FIRST_BATCH_BYTES", 1)


@pytest.mark.usefixtures("short_slices")
def test_any_number_of_threads_gives_the_same_table():
    assert_same(Maze(), [Node(1, 6000, 6000, 20)], threads=(2, 5))
    assert_same(LooseMaze(), [Node(2, 6000, 6000, 20)], threads=(1, 3))
    assert_same(Kalah(3, 2), [Kalah(3, 2).start()], threads=(3,))


def test_steps_that_pause_go_on_where_they_were(tmp_path, monkeypatch):
    statuses = Counter()

    class Counted(packed_table.Routine):
        def call(self, address):
            statuses[status := super().call(address)] += 1
            return status

    monkeypatch.setattr("internals.packed_table._EFFORT", 7)
    monkeypatch.setattr("internals.retrograde._PYTHON_EFFORT", 11)
    monkeypatch.setattr("internals.sorting._EFFORT", 7)
    monkeypatch.setattr(packed_table, "routine_for", functools.cache(Counted))
    for reach in 0, 500:
        table = assert_same(Maze(), [Node(3, 4000, reach, 20, place) for place in range(0, 4000, 10)])
        table.save(tmp_path / "maze.table")
        assert answers(Tablebase.load(tmp_path / "maze.table", Maze())) == answers(table)
    assert statuses[PAUSED] > 5000


def test_connect_four_has_tromps_count():
    class Unmerged(ConnectFour):
        def key(self, state):
            return state

    game = Unmerged(4, 5)
    table = tabulate(game, game.start(), engine="compiled", threads=2)
    assert (len(table), table.value(game.start())) == (1_706_255, 0)


def test_keys_of_two_words_are_saved_in_order(tmp_path):
    table = assert_same(Maze(), [Node(99, 999, 999, 2**40), Node(7, 999, 0, 1)])
    table.save(tmp_path / "maze.table")
    assert answers(Tablebase.load(tmp_path / "maze.table", Maze())) == answers(table)
    assert answers(pickle.loads(pickle.dumps(table))) == answers(table)


@pytest.mark.parametrize("misfits", [0, 2])
def test_a_form_gives_its_layouts_numbers(misfits):
    game, starts = TABLES["bags"]
    bags = list(tabulate(game, starts=starts, engine="python"))
    layout = with_room(fit(bags), misfits)
    packer = packer_of(form_of(layout))
    assert (packer.bits, list(map(packer.pack, bags))) == (layout.bits, list(map(layout.pack, bags)))


def test_moves_out_of_a_set_come_in_pythons_order():
    class Scattered(LastMoveWins):
        def moves(self, pile):
            return {take for take in (17, 9, 2, 4) if take <= pile}

        def play(self, pile, take):
            return pile - take

    assert list(Scattered().moves(99)) != [17, 9, 2, 4]
    assert_same(Scattered(), [99])


def test_a_large_table_gets_a_program_for_its_own_settings(monkeypatch):
    @attrs.frozen
    class Steps(LastMoveWins):
        longest: int

        def moves(self, pile):
            return range(1, min(pile, self.longest) + 1)

        def play(self, pile, take):
            return pile - take

    def is_general(longest, pile):
        table = tabulate(Steps(longest), pile, engine="compiled")
        assert all((value < 0) == (each % (longest + 1) == 0) for each, value in table.items())
        bare = attrs.evolve(rules_of(Steps(longest)), bounds=None)
        return jit.history_of(building.TABLES, Steps).registry.find(bare, [0]).is_general

    monkeypatch.setattr("internals.tables_compiled._MOVES_ON_GENERAL", 400)
    assert [is_general(longest, 20) for longest in (2, 3, 4, 5)] == [False, False, True, True]
    assert not is_general(6, 5000)


def test_a_state_that_outgrows_its_layout():
    assert_same(Countdown("wide"), [(5000, 0)])


def test_the_rules_own_exception_passes_through():
    with pytest.raises(ZeroDivisionError):
        tabulate(Countdown("error"), (5000, 0), engine="compiled")


def test_equal_keys_of_different_classes_are_one_position(monkeypatch):
    with pytest.raises(CompileError, match="keys mix classes with equal values"):
        tabulate(Countdown("bool"), starts=[(5000, 0), (9, 1)], engine="compiled")
    assert len(tabulate(Countdown("bool"), starts=[(5000, 0), (9, 1)])) == 5001


def test_auto_moves_over_to_the_compiled_engine(monkeypatch):
    class Fresh(Endless):
        pass

    monkeypatch.setattr(building.TABLES, "threshold", 0)
    monkeypatch.setattr("internals.graph.too_many_states", lambda _: AssertionError("still in Python"))
    with pytest.raises(LimitError, match="max_states"):
        tabulate(Fresh(), 0, max_states=8_000_000)


def test_auto_goes_on_in_python_where_the_rules_do_not_compile(monkeypatch):
    game, starts = TABLES["shelf"]
    monkeypatch.setattr(building.TABLES, "threshold", 0)
    assert len(tabulate(game, starts=starts)) == 48
    with pytest.raises(CompileError):
        tabulate(game, starts=starts, engine="compiled")


def test_time_limit(engine):
    with pytest.raises(LimitError, match=r"time_limit=0\.05 "):
        tabulate(Endless(), 0, max_states=2**40, engine=engine, threads=2, time_limit=0.05)


def test_progress_and_ctrl_c(engine, monkeypatch):
    def interrupt(report):
        counts.append(report.nodes)
        if report.nodes > 20_000:
            _thread.interrupt_main()

    counts, threads = [], threading.active_count()
    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        tabulate(Endless(), 0, max_states=2**40, engine=engine, threads=3, progress=interrupt)
    assert len(counts) > 2
    assert counts == sorted(counts)
    assert threading.active_count() == threads


@pytest.fixture
def write_system(tmp_path, monkeypatch):
    def write(files):
        for name, text in {"proc/meminfo": "MemAvailable: 9000000 kB", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    monkeypatch.setattr(headroom, "_SYSTEM", tmp_path)
    return write


@pytest.mark.parametrize(
    "files",
    [
        {"proc/meminfo": "MemAvailable: 60000 kB"},
        {
            "proc/self/cgroup": "0::/jobs/mine",
            "sys/fs/cgroup/jobs/mine/memory.max": "max",
            "sys/fs/cgroup/jobs/memory.max": "900000000",
            "sys/fs/cgroup/jobs/memory.current": "890000000",
            "sys/fs/cgroup/jobs/memory.stat": "anon 5\ninactive_file 1000\nactive_file 0",
        },
        {
            "proc/self/cgroup": "5:cpu:/\n4:memory:/elsewhere",
            "sys/fs/cgroup/memory/memory.limit_in_bytes": "900000000",
            "sys/fs/cgroup/memory/memory.usage_in_bytes": "890000000",
            "sys/fs/cgroup/memory/memory.stat": "total_inactive_file 1000\ntotal_active_file 0",
        },
    ],
)
def test_a_machine_or_a_container_that_is_nearly_full(files, engine, write_system):
    write_system(files)
    with pytest.raises(LimitError, match="too large for this machine's memory"):
        tabulate(Endless(), 0, engine=engine)


def test_cached_files_do_not_fill_a_container(write_system):
    write_system(
        {
            "proc/self/cgroup": "0::/",
            "sys/fs/cgroup/memory.max": "900000000",
            "sys/fs/cgroup/memory.current": "900000000",
            "sys/fs/cgroup/memory.stat": "inactive_file 0\nactive_file 500000000",
        }
    )
    with pytest.raises(LimitError, match="max_states"):
        tabulate(Endless(), 0, max_states=50_000, engine="python")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_limit_on_the_address_space(engine):
    source = f"""
import resource
from gamesolve import LimitError, tabulate
from gamesolve.games.connect_four import ConnectFour
game = ConnectFour()
for most in 10, 2**40:
    try:
        tabulate(game, game.start(), max_states=most, engine={engine!r})
    except LimitError as error:
        print(error)
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    room = {2**23 if engine == "python" else 2**27}
    resource.setrlimit(resource.RLIMIT_AS, (size + room, resource.RLIM_INFINITY))
"""
    assert "too large for this machine" in subprocess.check_output([sys.executable, "-c", source], text=True)


def test_a_table_of_huge_scores_is_refused_in_words():
    scores = tuple(count * 10**400 for count in range(100))

    class Huge(Maze):
        def final_score(self, node):
            return scores[node.place]

    with pytest.raises(CompileError, match="a constant that fits no machine type"):
        tabulate(Huge(), Node(1, 50, 0, 1), engine="compiled")
