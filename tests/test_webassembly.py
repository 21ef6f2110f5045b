"""The conditions of Pyodide, imitated: no threads, no machine code, and maps that cannot be resized."""

import errno
import mmap
import sys
import threading

import pytest
from internals import SEARCH, TABLES

from gamesolve import Bot, CompileError, Solver, expect
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.pig import Pig


class FixedMap(mmap.mmap):
    def resize(self, size):
        raise OSError(errno.ENOMEM, "Out of memory")


def refuse_to_start(thread):
    raise RuntimeError("can't start new thread")


@pytest.fixture(autouse=True)
def pyodide(monkeypatch, unoptimised):
    for target in SEARCH, TABLES:
        monkeypatch.setattr(target, "threshold", 0)
    monkeypatch.setattr(sys, "platform", "emscripten")
    monkeypatch.setattr(mmap, "mmap", FixedMap)
    monkeypatch.setattr(threading.Thread, "start", refuse_to_start)


def test_expect(caplog):
    table = expect(Pig(10), Pig(10).start())
    assert (1 + table.value(Pig(10).start())) / 2 == pytest.approx(0.7094243226)
    assert not caplog.records


def test_auto_stays_in_python_without_a_warning(caplog):
    game = ConnectFour(4, 4)
    solver = Solver(game)
    assert solver.value(game.start()) == 0
    assert (solver.stats.engine, "WebAssembly" in solver.stats.engine_note) == ("python", True)
    assert Bot(game).choose(game.start(), node_limit=2000).move in game.moves(game.start())
    assert not caplog.records


def test_the_compiled_engine_says_why_it_cannot_run():
    with pytest.raises(CompileError, match="WebAssembly"):
        Solver(ConnectFour(3, 4), engine="compiled").value(ConnectFour(3, 4).start())
