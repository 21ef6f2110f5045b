"""What an open table holds, how it is closed, and what Ctrl-C leaves of it."""

import gc
import itertools
import os
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from gamesolve import CacheError, Expectations, LastMoveWins, Tablebase, expect, tabulate
from gamesolve.games.pig import Pig

pytestmark = pytest.mark.usefixtures("unoptimised")

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


class Take(LastMoveWins):
    def moves(self, pile):
        return [take for take in (1, 2) if take <= pile]

    def play(self, pile, take):
        return pile - take


def is_right(table, piles):
    return all(table.value(pile) == (1 if pile % 3 else -1) for pile in piles)


@pytest.fixture(params=["small", "large", "one of many"])
def size(request, monkeypatch):
    if request.param == "one of many":
        monkeypatch.setattr("internals.file._MOST_HELD", 0)
    if request.param != "small":
        monkeypatch.setattr("internals.file._READ_WHOLE_BYTES", 0)
        monkeypatch.setattr("internals.file._BLOCKS_KEPT", 1)
    monkeypatch.setattr("internals.entries._BLOCK_BYTES", 1)
    return request.param


@pytest.fixture
def path(tmp_path, size):
    tabulate(Take(), 50, engine="python").save(tmp_path / "take.table")
    return tmp_path / "take.table"


def descriptors():
    return len(os.listdir("/proc/self/fd"))


@on_linux
def test_tables_hold_few_descriptors_and_closed_ones_none(path):
    before = descriptors()
    tables = [Tablebase.load(path, Take()) for _ in range(100)]
    assert all(is_right(table, range(51)) for table in tables)
    assert descriptors() <= before + 64
    for table in tables:
        table.close()
    path.with_name("cut").write_bytes(path.read_bytes()[:-1])
    for load, file in (Expectations.load, path), (Tablebase.load, path.with_name("cut")):
        with pytest.raises(CacheError) as error:
            load(file, Pig())
    del error
    gc.collect()
    assert descriptors() <= before


@pytest.mark.parametrize(
    "change", [os.unlink, lambda path: os.truncate(path, 40), lambda path: tabulate(Take(), 60).save(path)]
)
def test_a_file_that_changes_under_its_table(change, size, path):
    table = Tablebase.load(path, Take())
    change(path)
    is_cut = path.exists() and path.stat().st_size == 40
    if size == "small" or (size == "large" and hasattr(os, "pread") and not is_cut):
        assert is_right(table, range(51))
    else:
        with pytest.raises(CacheError, match=r"take\.table (again|.*cut off)"):
            table.value(7)


def test_a_table_outlives_a_change_of_folder_and_saving_over_its_own_file(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    table = Tablebase.load(path.name, Take())
    monkeypatch.chdir(path.parent.parent)
    table.save(path)
    assert is_right(table, range(51))


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_share_a_table(path):
    table, piles = Tablebase.load(path, Take()), [n * 20 % 51 for n in range(300)]
    if not (child := os.fork()):
        try:
            os._exit(not is_right(table, piles))
        finally:
            os._exit(2)
    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(is_right, [table] * 3, [piles] * 3))
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("source", ["python", "compiled", "file"])
@pytest.mark.parametrize(
    ("build", "game", "start"), [(tabulate, Take(), 9), (expect, Pig(3), Pig(3).start())]
)
def test_a_closed_table_refuses_every_use(source, build, game, start, tmp_path):
    table = build(game, start, engine="python" if source == "file" else source)
    if source == "file":
        table.save(tmp_path / "first")
        table = type(table).load(tmp_path / "first", game)
    with table as same:
        begun, fresh = iter(table), table.items()
        assert (same, next(begun)) == (table, start)
    table.close()
    assert repr(table) == f"<closed {type(table).__name__} of {type(game).__name__}>"
    for use, argument in (
        *((use, table) for use in (len, list, pickle.dumps, type(table).__enter__)),
        *((use, start) for use in (table.value, table.best_moves, table.__contains__)),
        (next, begun),
        (next, fresh),
        (table.save, tmp_path / "second"),
    ):
        with pytest.raises(CacheError, match="the table is closed"):
            use(argument)
    assert set(os.listdir(tmp_path)) <= {"first"}


def test_closing_frees_the_memory():
    tabulate(Take(), 5, engine="python")
    tracemalloc.start()
    try:
        table = tabulate(Take(), starts=range(5000), engine="python")
        before, _ = tracemalloc.get_traced_memory()
        table.close()
        assert tracemalloc.get_traced_memory()[0] < before / 10
    finally:
        tracemalloc.stop()


@on_linux
def test_closing_unmaps_a_compiled_table():
    def pages():
        with open("/proc/self/statm") as stream:
            return int(stream.read().split()[0])

    table = tabulate(Take(), 300_000, engine="compiled")
    before = pages()
    table.close()
    assert (before - pages()) * os.sysconf("SC_PAGE_SIZE") > 16 * 300_000


def test_closing_under_other_threads(engine):
    table, asking = tabulate(Take(), 5000, engine=engine), threading.Barrier(4)

    def ask():
        asking.wait()
        while is_right(table, range(5001)):
            pass

    with ThreadPoolExecutor(3) as pool:
        futures = [pool.submit(ask) for _ in range(3)]
        asking.wait()
        table.close()
    assert {str(future.exception()) for future in futures} == {"the table is closed"}


def interruptions(action):
    """Run the action again and again, with Ctrl-C after each of the library's calls in turn."""
    for count in itertools.count():
        calls = itertools.count()

        def interrupt(frame, event, _, count=count, calls=calls):
            caller = frame.f_back if event == "call" else frame
            is_ours = caller.f_globals["__name__"].startswith("gamesolve._tables")
            # A generator's frame is also entered to discard it, and there an exception is only printed.
            is_call = event == "c_return" or (event == "call" and not frame.f_code.co_flags & 0x20)
            if is_ours and is_call and next(calls) == count:
                raise KeyboardInterrupt

        sys.setprofile(interrupt)
        try:
            action()
        except KeyboardInterrupt:
            sys.setprofile(None)
            yield
        else:
            assert count > 10
            return
        finally:
            sys.setprofile(None)


# Python itself leaves a gap between `open` and `with`. The stream is then closed with a warning.
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
@on_linux
def test_ctrl_c_at_any_call(size, engine, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    path, table = tmp_path / "take.table", tabulate(Take(), 2, engine=engine)
    table.save(path)
    data, before, loaded = path.read_bytes(), descriptors(), [Tablebase.load(path, Take())]
    for action in (
        lambda: table.save(path),
        lambda: table.best_line(2),
        lambda: loaded.append(Tablebase.load(path, Take())),
        lambda: list(loaded[-1].items()),
        lambda: loaded[-1].save(path),
    ):
        for _ in interruptions(action):
            assert (os.listdir(tmp_path), path.read_bytes()) == ([path.name], data)
            assert descriptors() <= before + len(loaded) + 1  # The traceback may hold a load.
            assert is_right(table, range(3))
            assert is_right(loaded[-1], range(3))
