"""A build on disk goes on after any stop, and keeps to its own folder."""

import errno
import functools
import itertools
import os
import pickle
import shutil
import subprocess
import sys

import pytest
from chance_games import PIGLET_START, Piglet
from disk_games import (
    TINY,
    Maze,
    Node,
    Side,
    Surprise,
    assert_same,
    in_single_steps,
    many_scores,
    random_graph,
)
from internals import runs
from small_games import Take

from gamesolve import (
    CacheError,
    CompileError,
    InputError,
    LastMoveWins,
    LimitError,
    Tablebase,
    expect,
    tabulate,
)

pytestmark = pytest.mark.usefixtures("unoptimised")

GAME = random_graph(1, 70, back=0.1, stakes=3)
EXPECTED = tabulate(GAME, 69, engine="python")


def build(folder, **options):
    return tabulate(GAME, 69, folder=folder, **{"memory_mb": TINY, "engine": "python", **options})


def begun(folder, steps=14):
    for _ in range(steps):
        with pytest.raises(LimitError):
            build(folder, time_limit=0)
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_stop_at_every_step(tmp_path):
    table, calls = in_single_steps(functools.partial(build, tmp_path))
    assert_same(table, EXPECTED)
    assert calls > 50 and os.listdir(tmp_path) == ["gamesolve.table"]
    table.save(tmp_path / "gamesolve.table")
    assert_same(build(tmp_path, time_limit=0), EXPECTED)
    assert_same(Tablebase.load(tmp_path, GAME), EXPECTED)


def test_a_stop_among_many_starts(tmp_path):
    call = functools.partial(
        tabulate, GAME, starts=range(70), folder=tmp_path, memory_mb=TINY, engine="python"
    )
    assert_same(in_single_steps(call)[0], tabulate(GAME, starts=range(70)))


def test_a_stop_in_value_iteration(tmp_path, monkeypatch):
    monkeypatch.setattr("internals.backward._PATIENCE", 0)
    game, memories = many_scores(0, 40), itertools.cycle([TINY] * 5 + [0.006] * 4)
    call = functools.partial(tabulate, game, starts=range(40), folder=tmp_path, engine="python")
    table, _ = in_single_steps(lambda **limit: call(memory_mb=next(memories), **limit))
    assert_same(table, tabulate(game, starts=range(40), engine="python"))


def test_memory_and_threads_may_change_between_calls(tmp_path):
    options = iter([{"memory_mb": (TINY, 0.02)[n // 7 % 2], "threads": 1 + n // 11 % 2} for n in range(999)])
    assert_same(in_single_steps(lambda **limit: build(tmp_path, **limit, **next(options)))[0], EXPECTED)


def test_a_compiled_build_stops_while_it_outgrows_its_packing(tmp_path):
    game, start = Surprise("wide"), (300, 0, Side.LEFT)
    call = functools.partial(tabulate, game, start, folder=tmp_path, memory_mb=0.1, engine="compiled")
    assert_same(in_single_steps(call)[0], tabulate(game, start, engine="python"))


def test_python_goes_on_from_a_compiled_build_and_stays(tmp_path):
    starts = [Node(seed, 90, 9, 20) for seed in range(95, 99)]
    call = functools.partial(tabulate, Maze(), starts=starts, folder=tmp_path, memory_mb=0.01)
    for engine in ["compiled"] * 5 + ["python"] * 9:
        with pytest.raises(LimitError):
            call(engine=engine, time_limit=0)
    with pytest.raises(CompileError, match="gone over to Python"):
        call(engine="compiled")
    assert_same(call(), tabulate(Maze(), starts=starts, engine="python"))


def test_sweeps_go_on_from_their_bounds(tmp_path, monkeypatch):
    monkeypatch.setattr("internals.kernel_runner._PYTHON_EFFORT", 1500)
    monkeypatch.setattr("internals.disk_checkpoints._SWEEPING_SHARE", 0)
    game = Piglet(6)
    table, calls = in_single_steps(
        functools.partial(expect, game, PIGLET_START, folder=tmp_path, engine="python")
    )
    assert calls > 10
    for state, value in expect(game, PIGLET_START, exact=True).items():
        assert abs(table.value(state) - value) <= table.error <= 1e-9


def test_ctrl_c_keeps_what_is_done_and_progress_names_the_phases(tmp_path, monkeypatch):
    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)
    notes = []

    def interrupt(progress):
        notes.append(progress.note)
        if len(notes) % 9 == 0:
            raise KeyboardInterrupt

    for _ in range(99):
        try:
            assert_same(build(tmp_path, progress=interrupt), EXPECTED)
            break
        except KeyboardInterrupt:
            pass
    for phase in (
        "running the rules, task 1 of",
        "removing duplicates",
        f"of {len(EXPECTED)} positions settled",
        "writing",
    ):
        assert any(phase in note for note in notes), phase


@pytest.mark.parametrize(
    ("game", "start", "options", "writes"),
    [
        (GAME, 69, {"engine": "python", "memory_mb": TINY}, 9),
        (GAME, 69, {"engine": "python", "memory_mb": TINY}, 70),
        (Maze(), Node(98, 200, 200, 20), {"engine": "compiled", "memory_mb": 0.03, "threads": 2}, 20),
    ],
)
def test_a_kill(tmp_path, game, start, options, writes):
    script = f"""
import os, pickle, internals, gamesolve
internals.disk_folder._COMMIT_SECONDS, os.fsync, finish, made = 0, bool, internals.runs.Writer.finish, []
def finish_or_die(writer):
    made.append(finish(writer))
    return os._exit(9) if len(made) > {writes} else made[-1]
internals.runs.Writer.finish = finish_or_die
gamesolve.tabulate(*pickle.loads({pickle.dumps((game, start))}), folder={str(tmp_path)!r}, **{options})
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert_same(tabulate(game, start, folder=tmp_path, **options), tabulate(game, start, engine="python"))
    assert os.listdir(tmp_path) == ["gamesolve.table"]


def test_a_full_disk(tmp_path, monkeypatch):
    finish, written, failures = runs.Writer.finish, [], 0

    def filling(writer):
        written.append(name := finish(writer))
        if len(written) % 13 == 0:
            os.truncate(tmp_path / name, 5)
            raise OSError(errno.ENOSPC, "No space left on device")
        return name

    monkeypatch.setattr(runs.Writer, "finish", filling)
    while not (tmp_path / "gamesolve.table").exists():
        try:
            build(tmp_path)
        except CacheError as error:
            assert "No space left on device" in str(error) and (failures := failures + 1) < 99
    assert failures > 3
    assert_same(build(tmp_path), EXPECTED)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 9] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("spoil", [flip_a_bit, os.unlink, lambda path: os.truncate(path, 7)])
def test_a_damaged_file_is_made_again_or_named(spoil, tmp_path):
    saved, outcomes = begun(tmp_path / "saved", 9), set()
    for name in set(os.listdir(saved)) - {"gamesolve.lock"}:
        folder = shutil.copytree(saved, tmp_path / f"copy{name}")
        spoil(folder / name)
        try:
            outcomes.add("made")
            table = build(folder, memory_mb=99)
        except CacheError as error:
            assert f"{name} is damaged or missing" in str(error)
            outcomes.add("named")
            shutil.copy(saved / name, folder)
            table = build(folder, memory_mb=99)
        assert_same(table, EXPECTED)
    assert outcomes == {"made", "named"}


@pytest.mark.parametrize("is_finished", [False, True])
def test_another_build_is_refused_and_nothing_is_lost(is_finished, tmp_path):
    build(tmp_path) if is_finished else begun(tmp_path)
    before = contents(tmp_path)
    for reason, call in {
        "other rules": lambda: tabulate(Take(), 69, folder=tmp_path),
        "other starts": lambda: tabulate(GAME, starts=[69, 3], folder=tmp_path),
        "another stage": lambda: build(tmp_path, stage=lambda state: 0),
        "with other": lambda: expect(Piglet(2), PIGLET_START, folder=tmp_path),
    }.items():
        with pytest.raises(CacheError, match=reason):
            call()
    assert contents(tmp_path) == before


def test_the_stage_and_the_tolerance_name_a_build(tmp_path):
    call = functools.partial(expect, Piglet(2), PIGLET_START, folder=tmp_path)
    call(stage=lambda state: state[0] + state[1])
    call(stage=lambda state: state[0] + state[1])
    with pytest.raises(CacheError, match="another stage"):
        call(stage=lambda state: 2 * state[0] + 2 * state[1])
    with pytest.raises(CacheError, match="another tolerance"):
        call(stage=lambda state: state[0] + state[1], exact=True)


def test_foreign_files(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(CacheError, match=r"holds notes\.txt, which is no part"):
        build(tmp_path)
    with pytest.raises(CacheError, match="cannot build in the folder"):
        build(tmp_path / "notes.txt")
    assert contents(tmp_path) == {"notes.txt": b"mine"}
    (tmp_path / "notes.txt").rename(tmp_path / ".DS_Store")
    assert_same(build(tmp_path), EXPECTED)


def test_a_second_build_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)
    refusals = []

    def second(progress):
        if not refusals:
            with pytest.raises(CacheError, match="another build is using") as refusal:
                build(tmp_path)
            refusals.append(refusal)

    assert_same(build(tmp_path, progress=second), EXPECTED)
    assert refusals


def test_an_unfinished_folder_does_not_load(tmp_path):
    with pytest.raises(CacheError, match="no finished table"):
        Tablebase.load(begun(tmp_path, 3), GAME)


def test_max_states_keeps_the_work(tmp_path):
    for _ in "before", "after":
        with pytest.raises(LimitError, match="max_states=30"):
            build(tmp_path, max_states=30)
        assert_same(build(tmp_path, max_states=len(EXPECTED)), EXPECTED)


class Remembering(LastMoveWins):
    def __init__(self):
        self.memo = {}

    def moves(self, pile):
        return self.memo.setdefault(pile, [take for take in (1, 3, 4) if take <= pile])

    def play(self, pile, take):
        return pile - take


def test_rules_that_fill_a_memo_go_on(tmp_path):
    call = functools.partial(tabulate, Remembering(), 60, folder=tmp_path, memory_mb=TINY, engine="python")
    assert_same(in_single_steps(call)[0], tabulate(Take(), 60))
    assert len(call()) == len(Tablebase.load(tmp_path, Remembering())) == 61


def test_what_cannot_be_stored_is_refused_before_any_work(tmp_path):
    class Halves(Take):
        def key(self, pile):
            return pile if pile == 30 else pile / 2

    for game, start in (Halves(), 30), (Take(), 2.5):
        with pytest.raises(CacheError, match="a table's file cannot store a key that holds"):
            tabulate(game, start, folder=tmp_path / "new")
    assert os.listdir(tmp_path) == []


def test_options_are_checked(tmp_path, monkeypatch):
    for name, value in {"stage": abs, "memory_mb": 5}.items():
        with pytest.raises(InputError, match=f"{name} is for a table that is built on disk"):
            tabulate(Take(), 5, **{name: value})
    for name, value in {"folder": 3, "stage": 3, "memory_mb": 0, "executor": map, "max_states": 0}.items():
        with pytest.raises(InputError, match=f"{name} is "):
            tabulate(Take(), 5, **{"folder": tmp_path, name: value})
    monkeypatch.setitem(sys.modules, "numpy", None)
    with pytest.raises(ImportError, match=r"gamesolve\[disk\]"):
        build(tmp_path)
