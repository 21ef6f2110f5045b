import enum
import errno
import importlib
import os
import pickle
import signal
import subprocess
import sys
import textwrap
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import islice
from operator import xor
from pathlib import Path

import attrs
import pytest
from stored_tables import TABLES, Spot, Squares

from gamesolve import CacheError, InputError, LastMoveWins, Tablebase, tabulate
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.mu_torere import MuTorere
from gamesolve.testing import reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")

DATA = Path(__file__).with_name("data")


@attrs.frozen
class Chain(LastMoveWins):
    """Each of the states leads to the next."""

    states: tuple

    def moves(self, state):
        return [] if state == self.states[-1] else ["on"]

    def play(self, state, move):
        return self.states[self.states.index(state) + 1]


class Word(enum.StrEnum):
    YES = "yes"


@attrs.frozen
class Noted:
    number: int
    note: str = attrs.field(default="", eq=False)


def answers(table):
    return [(repr(s), v, table.distance(s), table.best_moves(s)) for s, v in table.items()]


def run_python(source, folder):
    return subprocess.run(
        [sys.executable, "-B", "-c", textwrap.dedent(source)], cwd=folder, capture_output=True, text=True
    )


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.table"


@pytest.mark.parametrize("name", TABLES)
def test_files_of_version_1_and_new_ones_hold_the_whole_table(name, path):
    game, starts = TABLES[name]
    built = tabulate(game, starts=starts, engine="python")
    built.save(path)
    for file in path, DATA / f"{name}-1.table":
        loaded = Tablebase.load(file, game)
        assert len(loaded) == len(built)
        assert list(islice(loaded.items(), 1200)) == list(islice(built.items(), 1200))
        assert all(loaded.value(state) == value for state, value in built.items())
        for state in list(built)[:: 1 + len(built) // 100]:
            assert loaded.distance(state) == built.distance(state)
            assert loaded.best_moves(state) == built.best_moves(state)


def test_files_of_version_1_hold_the_known_values():
    tables = {name: Tablebase.load(DATA / f"{name}-1.table", game) for name, (game, _) in TABLES.items()}
    assert Counter(value for _, value in tables["mu-torere"].items()) == {1: 208, -1: 128, 0: 844}
    # OEIS A014586.
    assert [tables["squares"].grundy(heap) for heap in range(11)] == [0, 1, 0, 1, 2, 0, 1, 0, 1, 2, 0]
    assert all(tables["shelf"].grundy(shelf) == reduce(xor, shelf["heaps"]) for shelf in tables["shelf"])
    assert all(value == reference_value(TABLES["bags"][0], bag) for bag, value in tables["bags"].items())


def test_a_loaded_table_can_be_saved_and_pickled(engine, path):
    game = MuTorere()
    built = tabulate(game, game.start(), engine=engine)
    pickle.loads(pickle.dumps(built)).save(path)
    Tablebase.load(path, game).save(path)
    assert answers(pickle.loads(pickle.dumps(Tablebase.load(path, game)))) == answers(built)


@pytest.mark.parametrize(
    "states",
    [
        (None,),
        (5, -3, 2**600),
        (True, 2, "a", (), None, frozenset()),
        (Spot(1, 2), (2, 1), (1, 2, 3)),
        (Word.YES, "no", ""),
        (b"ab", b"a"),
        (Noted(1, "one"), Noted(2)),
        (frozenset({(1, 2), (2, 1)}), frozenset({(1, 2)}), frozenset({frozenset("ab")})),
    ],
)
def test_keys_of_every_kind(states, path):
    built = tabulate(Chain(states), states[0])
    built.save(path)
    loaded = Tablebase.load(path, Chain(states))
    assert answers(loaded) == answers(built)
    others = [0, 1, 2.0, 2.5, Fraction(5), float("nan"), "yes", "n", (1, 2), Spot(2, 1), Noted(2, "two"), [1]]
    assert [other in loaded for other in others] == [other in built for other in others]


def test_keys_between_and_beyond_those_of_many_blocks(path):
    class Thirds(LastMoveWins):
        def moves(self, state):
            return [3] if state > 10 else []

        def play(self, state, move):
            return state - move

    tabulate(Thirds(), 40_000, engine="python").save(path)
    table = Tablebase.load(path, Thirds())
    assert [n for n in range(-5, 40_100) if n in table] == list(range(10, 40_001, 3))


@pytest.mark.parametrize("states", [(1.5, 1), (1, 1.5), (range(3),)])
def test_states_that_cannot_be_encoded(states, path):
    with pytest.raises(CacheError, match=r"table.* holds (1\.5|range)"):
        tabulate(Chain(states), states[0]).save(path)
    assert not list(path.parent.iterdir())


def test_rules_that_no_other_process_could_recognise(path):
    game = Squares()
    game.play = lambda heap, take: heap - take
    with pytest.raises(CacheError, match="could not recognise its rules"):
        tabulate(game, 3).save(path)


@pytest.mark.parametrize("is_checked_whole", [True, False])
def test_no_flipped_byte_and_no_cut_gives_a_value(is_checked_whole, path, monkeypatch):
    if not is_checked_whole:
        monkeypatch.setattr("internals.file._READ_WHOLE_BYTES", 0)
    tabulate(Squares(), 20).save(path)
    data = path.read_bytes()
    flipped = [data[:n] + bytes([data[n] ^ 1 << n % 8]) + data[n + 1 :] for n in range(len(data))]
    for damaged in *flipped, *(data[:n] for n in range(len(data))), data + b"\0":
        path.write_bytes(damaged)
        with pytest.raises(CacheError, match=r"damaged|newer"):
            next(Tablebase.load(path, Squares()).items())


def test_a_newer_format(path):
    data = (DATA / "squares-1.table").read_bytes()
    path.write_bytes(data[:8] + b"\3" + data[9:])
    with pytest.raises(CacheError, match="format version 3, from a newer gamesolve"):
        Tablebase.load(path, Squares())


def test_bad_paths(path):
    table = tabulate(Squares(), 3)
    for place in path / "below", path.parent, f"{path.parent}/new/", f"{path.parent}/new/.":
        with pytest.raises(CacheError, match="cannot save"):
            table.save(place)
        with pytest.raises(CacheError, match="cannot open"):
            Tablebase.load(place, Squares())
    with pytest.raises(InputError, match="path is 3"):
        table.save(3)


def test_another_game_or_size(path):
    tabulate(ConnectFour(2, 2), ConnectFour(2, 2).start()).save(path)
    for game in ConnectFour(2, 3), Squares():
        with pytest.raises(CacheError, match="other rules"):
            Tablebase.load(path, game)


RULES = """
from gamesolve import LastMoveWins

class Take(LastMoveWins):
    def moves(self, pile):
        return [take for take in (1, {in_game}) if take <= pile[0]]

    def play(self, pile, take):
        return pile.less(take)

    def key(self, pile):
        return pile[0]
"""
PILES = """
from typing import NamedTuple

class Pile(NamedTuple):
    count: int

    def less(self, take):
        return self._replace(count=max(0, self.count - take * {in_state}))
"""


@pytest.fixture
def write_rules(tmp_path, monkeypatch):
    """Writes the two modules, and forgets them as a new process would."""

    def forget():
        for name in "take_rules", "take_piles":
            sys.modules.pop(name, None)

    def write(in_game=2, in_state=1):
        (tmp_path / "take_rules.py").write_text(RULES.format(in_game=in_game))
        (tmp_path / "take_piles.py").write_text(PILES.format(in_state=in_state))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("take_rules").Take()

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield write
    forget()


def pile(count):
    return importlib.import_module("take_piles").Pile(count)


@pytest.mark.parametrize("edit", [{"in_game": 3}, {"in_state": 2}])
def test_edited_rules(edit, write_rules, path):
    table = tabulate(write_rules(), pile(9))
    table.save(path)
    data = pickle.dumps(table)
    game = write_rules()
    assert pickle.loads(data).value(pile(9)) == Tablebase.load(path, game).value(pile(9)) == -1
    game = write_rules(**edit)
    with pytest.raises(CacheError, match="other rules"):
        Tablebase.load(path, game).value(pile(9))
    with pytest.raises(CacheError, match="other rules"):
        Tablebase.load(path, game)
    with pytest.raises(CacheError, match="pickled table was made by other rules"):
        pickle.loads(data)


def test_a_start_whose_class_is_not_imported(write_rules, path):
    tabulate(write_rules(), pile(9)).save(path)
    table = Tablebase.load(path, write_rules())
    assert table.value((9,)) == -1
    for walk in iter, Tablebase.items:
        with pytest.raises(CacheError, match="take_piles:Pile"):
            list(walk(table))
    assert "take_piles" not in sys.modules
    assert [pile(9), pile(8)] == list(table)[:2]


def test_reading_needs_no_compiler():
    source = """
        import sys
        from gamesolve import Tablebase
        from gamesolve.games.mu_torere import MuTorere
        table = Tablebase.load("mu-torere-1.table", MuTorere())
        print(len(list(table.items())), {"llvmlite", "gamesolve._compiler"} & sys.modules.keys())
    """
    assert run_python(source, DATA).stdout == "1180 set()\n"


SAVING = """
    import os, resource, signal, zlib
    from gamesolve import tabulate
    from gamesolve.games.mu_torere import MuTorere
    table = tabulate(MuTorere(), MuTorere().start(), engine="python")
    {mishap}
    table.save("game.table")
"""


@pytest.mark.parametrize("during", ["zlib.crc32", "os.fsync", "os.replace"])
def test_being_killed_during_save_leaves_the_old_file(during, path):
    tabulate(Squares(), 20).save(path)
    mishap = f"{during} = lambda *_: os.kill(os.getpid(), signal.SIGKILL)"
    assert run_python(SAVING.format(mishap=mishap), path.parent).returncode == -signal.SIGKILL
    assert len(Tablebase.load(path, Squares())) == 21


def test_running_out_of_room_while_writing_leaves_only_the_old_file(path):
    tabulate(Squares(), 20).save(path)
    mishap = "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))"
    assert "CacheError: cannot save to" in run_python(SAVING.format(mishap=mishap), path.parent).stderr
    assert list(path.parent.iterdir()) == [path]
    assert len(Tablebase.load(path, Squares())) == 21


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), CacheError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_full_disk_or_ctrl_c_at_the_last_moment(error, expected, path, monkeypatch):
    def fail(descriptor):
        raise error

    tabulate(Squares(), 20).save(path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(expected):
        tabulate(Squares(), 30).save(path)
    assert list(path.parent.iterdir()) == [path]
    assert len(Tablebase.load(path, Squares())) == 21


def test_saving_over_an_open_file_leaves_its_reader_alone(path):
    tabulate(Squares(), 20).save(path)
    old = Tablebase.load(path, Squares())
    tabulate(Squares(), 30).save(path)
    assert (20 in old, 30 in old, 30 in Tablebase.load(path, Squares())) == (True, False, True)
