import contextlib
import gc
import os
import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import stored_samples
from internals import store_of
from stored_samples import ENTRIES, Take

from gamesolve import CacheError, InputError, LimitError, Solver, solve
from gamesolve.caches import SqliteCache, _database, _sqlite, _store
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.domineering import Domineering
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.games.hearts import Hearts, deal
from gamesolve.games.kalah import Kalah
from gamesolve.games.mnk import MNK

DATA = Path(__file__).parent / "data"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "cache.db"


def fill(path, numbers):
    with SqliteCache(path) as cache:
        for number in numbers:
            cache[number] = number, number + 1


def true_entries(path, count):
    """How many of the entries that `fill` writes are there. None may be false."""
    with SqliteCache(path) as cache:
        entries = {number: cache.get(number) for number in range(count)}
    assert all(bounds in (None, (number, number + 1)) for number, bounds in entries.items())
    return count - list(entries.values()).count(None)


def sql(path, *statements):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def start(path, script, seed=0):
    header = "import os, sys, gamesolve\nfrom gamesolve.caches import SqliteCache\npath = sys.argv[1]\n"
    directories = os.pathsep.join(
        [str(Path(stored_samples.__file__).parent), os.environ.get("PYTHONPATH", "")]
    )
    environment = {**os.environ, "PYTHONHASHSEED": str(seed), "PYTHONPATH": directories}
    command = [sys.executable, "-c", header + script, str(path)]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)


def finish(process):
    output = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    return output


def test_every_format_version_has_a_fixture():
    names = {f"format-{version}.db" for version in range(1, _database._FORMAT_VERSION + 1)}
    assert {fixture.name for fixture in DATA.iterdir()} == names


@pytest.mark.parametrize("fixture", sorted(DATA.glob("*.db")), ids=lambda fixture: fixture.name)
def test_a_file_from_any_release_still_answers(fixture, path):
    shutil.copy(fixture, path)
    with SqliteCache(path) as cache:
        assert [cache.get(key) for key, _, _ in ENTRIES] == [bounds for _, _, bounds in ENTRIES]
        solution = solve(Take(), 31, cache=cache, engine="python")
    assert (solution.value, solution.stats.nodes) == (1, 0)


def test_the_file_is_as_documented(path):
    with SqliteCache(path) as cache:
        cache["a", 10] = -31, None
    assert sql(path, "SELECT * FROM entries") == [('("a",a)', "-1f,N", zlib.crc32(b'("a",a) -1f,N'))]
    assert path.read_bytes()[60:72] == b"\0\0\0\1\0\0\0\0GSLV"
    assert os.listdir(path.parent) == [path.name]


def test_integers_of_any_size(path):
    huge = 7**10_000
    with SqliteCache(path) as cache:
        cache[huge] = -huge, huge
    with SqliteCache(path) as cache:
        assert (cache.get(huge), cache.get(huge + 1)) == ((-huge, huge), None)


@pytest.mark.parametrize("scan_at_open", [0, 2**22])
def test_it_acts_as_a_dict_however_little_it_keeps_in_memory(path, monkeypatch, scan_at_open):
    monkeypatch.setattr(_sqlite, "_RECENT_ENTRIES", 20)
    monkeypatch.setattr(_store, "_BATCH_ENTRIES", 100)
    monkeypatch.setattr(_store, "_SCAN_AT_OPEN_BYTES", scan_at_open)
    monkeypatch.setattr(_store, "_MISSES_PER_SCAN", 3)
    monkeypatch.setattr(_store, "_MIN_SLOTS", 64)
    monkeypatch.setattr(_store, "_ROWS_PER_SCAN", 7)
    chance, model = random.Random(1), {}
    for _ in range(4):
        with SqliteCache(path) as cache:
            for step in range(1500):
                key = chance.randrange(2000)
                assert cache.get(key) == model.get(key)
                if chance.random() < 0.3:
                    cache[key] = model[key] = key, step


BOARD_GAMES = [ConnectFour(4, 3), DotsAndBoxes(1, 3), Domineering(3, 4), Kalah(3, 2), MNK()]


@pytest.mark.parametrize(
    ("game", "state"),
    [(Hearts(), deal("2H KH 3C 9S", "5H AH 4C 2D")), *((game, game.start()) for game in BOARD_GAMES)],
    ids=lambda value: type(value).__name__,
)
def test_a_bundled_game_is_answered_from_the_file(path, game, state):
    solutions = []
    for _ in range(2):
        with SqliteCache(path) as cache:
            solutions.append(solve(game, state, cache=cache, engine="python"))
    assert solutions[0] == solutions[1] == solve(game, state, engine="python")
    assert solutions[1].stats.nodes == 0


def test_a_second_process_answers_without_search(path):
    script = """
from stored_samples import Board
class Words(gamesolve.LastMoveWins):
    def moves(self, state):
        return sorted(state.cells)
    def play(self, state, move):
        return Board(state.cells - {move})
solution = gamesolve.solve(Words(), Board(frozenset("abcdefg")), cache=SqliteCache(path), engine="python")
print(solution.value, solution.stats.nodes > 0)
"""
    assert [finish(start(path, script, seed)) for seed in (1, 2)] == ["1 True\n", "1 False\n"]


def test_processes_create_and_write_one_file_together(path):
    script = """
from internals import caches_store as _store
_store._BATCH_ENTRIES = 200
with SqliteCache(path) as cache:
    for number in range({}, 6000, 3):
        assert cache.get(number + 1) in (None, (number + 1, number + 2))
        cache[number] = number, number + 1
"""
    for process in [start(path, script.format(first)) for first in range(3)]:
        finish(process)
    assert true_entries(path, 6000) == 6000


def test_an_open_cache_sees_what_another_has_written(path, monkeypatch):
    monkeypatch.setattr(_store, "_LOOK_SECONDS", 0)
    with SqliteCache(path) as cache:
        assert cache.get(1) is None
        fill(path, [1])
        assert cache.get(1) == (1, 2)


def test_threads_share_one_cache(path, monkeypatch):
    monkeypatch.setattr(_store, "_BATCH_ENTRIES", 200)

    def work(first):
        for number in range(first, 4000, 4):
            cache[number] = number, number + 1
            assert cache.get(number + 1) in (None, (number + 1, number + 2))

    cache = SqliteCache(path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
        pool.submit(cache.close).result()
    assert true_entries(path, 4000) == 4000


def test_a_cache_that_is_never_closed_is_written_when_collected(path):
    SqliteCache(path)[0] = 0, 1
    gc.collect()
    assert true_entries(path, 1) == 1


def test_a_cache_that_is_never_closed_is_written_at_exit(path):
    finish(start(path, "cache = SqliteCache(path)\ncache[0] = 0, 1"))
    assert true_entries(path, 1) == 1


def test_a_slow_search_is_written_as_it_goes(path, monkeypatch):
    monkeypatch.setattr(_store, "_BATCH_SECONDS", 0)
    with SqliteCache(path) as cache:
        cache[0] = 0, 1
        assert true_entries(path, 1) == 1


def test_after_a_kill_in_the_middle_of_a_write(path):
    fill(path, range(0, 9000, 3))
    script = """
from internals import database as _database
_database._PAGE_CACHE_KB = 8  # So that pages reach the file before the commit.
cache = SqliteCache(path)
for number in range(9000):
    cache[number] = number, number + 1
def pause(statement):
    if statement == "COMMIT":
        print("writing", flush=True)
        __import__("time").sleep(60)
from internals import connection_of
connection_of(cache).set_trace_callback(pause)
cache.close()
"""
    before = path.read_bytes()
    with start(path, script) as process:
        assert process.stdout.readline() == "writing\n"
        process.kill()
    assert path.read_bytes() != before
    assert true_entries(path, 9000) >= 3000


def test_after_a_full_disk(path):
    pytest.importorskip("resource")
    fill(path, range(100))
    script = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
with SqliteCache(path) as cache:
    try:
        for number in range(20_000):
            cache[number] = number, number + 1
    except gamesolve.CacheError as error:
        print(error)
"""
    assert "cannot use the cache file" in finish(start(path, script))
    assert 100 <= true_entries(path, 20_000) < 20_000


def test_a_file_that_stays_locked(path, monkeypatch):
    monkeypatch.setattr(_database, "_LOCK_SECONDS", 0)
    fill(path, [0])
    with contextlib.closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(CacheError, match=r"cannot use .* locked"):
            SqliteCache(path)
    assert true_entries(path, 1) == 1


@contextlib.contextmanager
def locked(path, kind="EXCLUSIVE"):
    """`IMMEDIATE` keeps out writers, and `EXCLUSIVE` readers too."""
    with contextlib.closing(sqlite3.connect(path)) as other:
        other.execute(f"BEGIN {kind}")
        yield


@pytest.fixture
def eager(monkeypatch):
    """Every call goes to the file. A wait that nothing cuts short ends in `CacheError`."""
    monkeypatch.setattr(_store, "_BATCH_SECONDS", 0)
    monkeypatch.setattr(_store, "_LOOK_SECONDS", 0)
    monkeypatch.setattr(_database, "_LOCK_SECONDS", 10)
    monkeypatch.setattr(_sqlite, "_HURRIED_SECONDS", 0.01)


@pytest.mark.usefixtures("eager")
@pytest.mark.parametrize("kind", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_time_limit_holds_while_the_file_is_locked(path, kind, monkeypatch):
    with SqliteCache(path) as cache:
        with monkeypatch.context() as patch:
            patch.setattr(_store, "_BATCH_SECONDS", 0.01)
            cache[0] = 0, 1
        solver = Solver(Take(), cache=cache, engine="python", time_limit=0.1)
        with locked(path, kind), pytest.raises(LimitError, match="time_limit"):
            solver.solve(10**5)
        with locked(path, kind), pytest.raises(LimitError, match="time_limit"):
            list(solver.solve_many([10**5]))
        assert solve(Take(), 31, cache=cache, engine="python").value == 1
    assert true_entries(path, 1) == 1


@pytest.mark.usefixtures("eager")
def test_a_time_limit_holds_behind_a_thread_that_waits_for_the_file(path):
    with SqliteCache(path) as cache, ThreadPoolExecutor(1) as pool:
        with locked(path):
            writing = pool.submit(cache.__setitem__, 0, (0, 1))
            while not store_of(cache).wait_was_cut_short:
                assert not writing.done()
            with pytest.raises(LimitError, match="time_limit"):
                solve(Take(), 31, cache=cache, engine="python", time_limit=0.05)
        writing.result()
    assert true_entries(path, 1) == 1


@pytest.mark.usefixtures("eager")
def test_a_limit_passes_through_the_with_block_and_the_batch_is_written_later(path):
    cache = SqliteCache(path)
    with locked(path, "IMMEDIATE"), pytest.raises(LimitError), cache:
        solve(Take(), 0, cache=cache, engine="python", time_limit=0.05)
    cache.close()
    assert sql(path, "SELECT bounds FROM entries") == [("-1,-1",)]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_ctrl_c_ends_the_wait_for_a_lock_and_keeps_the_batch(path):
    script = """
import signal, sqlite3, threading
from internals import database as _database
_database._LOCK_SECONDS = 10
signal.signal(signal.SIGINT, signal.default_int_handler)
cache = SqliteCache(path)
cache[0] = 0, 1
other = sqlite3.connect(path)
other.execute("BEGIN EXCLUSIVE")
try:
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    cache.close()
except KeyboardInterrupt as interrupt:
    print("interrupted after", interrupt.__context__)
other.close()
"""
    assert finish(start(path, script)) == "interrupted after None\n"
    assert true_entries(path, 1) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
def test_a_forked_worker_writes_a_cache_that_it_never_closed(path):
    script = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
caches = [SqliteCache(path)]
def work():
    caches.append(SqliteCache(path))
    for number, cache in enumerate(caches):
        cache[number] = number, number + 1
with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
    pool.submit(work).result()
"""
    finish(start(path, script))
    assert true_entries(path, 2) == 2


def overwrite(path, place, data):
    content = path.read_bytes()
    path.write_bytes(content[:place] + data + content[place + len(data) :])


SPOILERS = {
    "text": (lambda path: path.write_text("my notes\n" * 99), "not a gamesolve"),
    "one byte": (lambda path: path.write_text("\n"), "not a gamesolve"),
    "another program's": (lambda path: (path.unlink(), sql(path, "CREATE TABLE t (x)")), "not a gamesolve"),
    "newer": (lambda path: sql(path, "PRAGMA user_version = 99"), "version 99, from a newer"),
    "no table": (lambda path: sql(path, "DROP TABLE entries"), "damaged"),
    "cut short": (lambda path: os.truncate(path, path.stat().st_size // 2), "damaged"),
    "a wiped page": (lambda path: overwrite(path, 8192, bytes(4096)), "damaged"),
    "other bounds": (lambda path: sql(path, "UPDATE entries SET bounds = '0,0' WHERE key = '7'"), "checksum"),
    "another key": (lambda path: sql(path, "UPDATE entries SET key = '-7' WHERE key = '7'"), "checksum"),
}


@pytest.mark.parametrize(("spoil", "says"), SPOILERS.values(), ids=SPOILERS)
def test_a_bad_file_is_refused_and_left_as_it_was(path, spoil, says):
    fill(path, range(1000))
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(CacheError, match=says):
        SqliteCache(path)
    assert path.read_bytes() == before
    assert os.listdir(path.parent) == [path.name]


def test_damage_in_a_large_file_stops_all_writing_once_it_is_met(path, monkeypatch):
    monkeypatch.setattr(_store, "_SCAN_AT_OPEN_BYTES", 0)
    fill(path, range(10))
    SPOILERS["other bounds"][0](path)
    before = path.read_bytes()
    with SqliteCache(path) as cache:
        cache[99] = 0, 0
        with pytest.raises(CacheError, match="checksum"):
            cache.get(7)
    assert path.read_bytes() == before


@pytest.mark.parametrize("checked_at_open", [0, 2**22])
def test_a_flipped_bit_never_gives_a_false_entry(path, monkeypatch, checked_at_open):
    monkeypatch.setattr(_store, "_SCAN_AT_OPEN_BYTES", checked_at_open)
    monkeypatch.setattr(_database, "_STRUCTURE_CHECK_BYTES", checked_at_open)
    fill(path, range(150))
    sound, chance, refused = path.read_bytes(), random.Random(1), 0
    places = [place for place, byte in enumerate(sound) if byte]
    for place in [*range(16, 100, 2), *chance.sample(places, 100)]:
        path.write_bytes(sound)
        overwrite(path, place, bytes([sound[place] ^ 1 << chance.randrange(8)]))
        try:
            true_entries(path, 150)
        except CacheError:
            refused += 1
    assert refused > 50


def test_an_empty_file_becomes_a_cache(path):
    path.touch()
    fill(path, [0])
    assert true_entries(path, 1) == 1


def test_rules_that_cannot_be_named_are_refused(path):
    with SqliteCache(path) as cache, pytest.raises(CacheError, match=r"cannot store this game.*lambda"):
        solve(Take(tags=lambda: 0), 5, cache=cache, engine="python")


@pytest.mark.parametrize("key", [1.5, [1], (1, object())], ids=["float", "list", "object"])
def test_a_bad_key_is_refused_at_once(path, key):
    with SqliteCache(path) as cache:
        with pytest.raises(CacheError, match="cannot store"):
            cache.get(key)
        with pytest.raises(CacheError, match="cannot store"):
            cache[key] = 0, 0


@pytest.mark.parametrize("bounds", [1, (1,), (1, 2, 3), (0.5, 1), (0, "1"), None])
def test_bad_bounds_are_refused_at_once(path, bounds):
    with SqliteCache(path) as cache, pytest.raises(CacheError, match=r"expected \(lower, upper\)"):
        cache[0] = bounds


def test_bad_paths(tmp_path):
    for bad in (None, 3, "", "a\0"):
        with pytest.raises(InputError, match="name of a file"):
            SqliteCache(bad)
    for bad in (tmp_path, tmp_path / "absent" / "cache.db"):
        with pytest.raises(CacheError, match="cannot open"):
            SqliteCache(bad)


def test_a_closed_cache_says_so(path):
    with SqliteCache(path) as cache:
        cache[0] = 0, 1
    cache.close()
    with pytest.raises(CacheError, match="closed"):
        cache.get(0)
    with pytest.raises(CacheError, match="closed"):
        cache[0] = 0, 1


def test_it_cannot_be_pickled(path):
    with SqliteCache(path) as cache, pytest.raises(CacheError, match="each process"):
        pickle.dumps(cache)


def test_importing_gamesolve_leaves_sqlite_alone(path):
    assert finish(start(path, "print('sqlite3' in sys.modules)")) == "False\n"
