"""The same tasks on threads, on processes and on Dask."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from chance_games import PlainPig, Scores
from clusters import dask_client
from disk_games import Edited, Side, Surprise, assert_builds, assert_same, banked, die_once, random_graph

from gamesolve import CacheError, expect, tabulate

GAME = random_graph(2, 130, back=0.1, stakes=3)


class Twice(Executor):
    """Runs each task twice, as Dask may, and gives the second result."""

    def submit(self, function, *arguments):
        function(*arguments)
        (future := Future()).set_result(function(*arguments))
        return future


def test_a_task_may_run_twice(tmp_path):
    assert_builds(GAME, [129], tmp_path, engine="python", executor=Twice())


def test_threads_of_an_executor(tmp_path):
    with ThreadPoolExecutor(3) as pool:
        assert_builds(GAME, [129], tmp_path, engine="python", executor=pool, threads=2)


def test_a_process_pool(tmp_path, monkeypatch):
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        options = {"executor": pool, "memory_mb": 0.3}
        assert_builds(
            Surprise("wide"), [(400, 0, Side.LEFT)], tmp_path / "wide", engine="compiled", **options
        )
        table = expect(PlainPig(4), Scores(), folder=tmp_path / "pig", stage=banked, **options)
        assert table.value(Scores()) == pytest.approx(expect(PlainPig(4), Scores()).value(Scores()), abs=2e-9)
        monkeypatch.setattr("disk_games.TAKES", (1, 3))
        with pytest.raises(CacheError, match="a worker has other rules for Edited"):
            tabulate(Edited(), 50, folder=tmp_path / "edited", **options)


def test_dask_with_a_worker_killed_and_tasks_run_twice(tmp_path):
    with dask_client(n_workers=2) as client:
        executor, submitted, before = client.get_executor(), [], set(client.run(os.getpid).values())

        class Unreliable(Executor):
            def submit(self, function, task):
                submitted.append(task)
                if len(submitted) == 12:
                    return executor.submit(die_once, tmp_path / "died", function, task)
                if len(submitted) % 5 == 0:
                    executor.submit(function, task).result()
                return executor.submit(function, task)

        table = tabulate(GAME, 129, folder=tmp_path / "table", memory_mb=0.03, executor=Unreliable())
        assert int((tmp_path / "died").read_text()) in before
    assert_same(table, tabulate(GAME, 129))
    assert os.listdir(tmp_path / "table") == ["gamesolve.table"]


SCRIPT = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple
from gamesolve import LastMoveWins, tabulate

class Pile(NamedTuple):
    size: int

class Take(LastMoveWins):
    def moves(self, pile):
        return [take for take in (1, 3, 4) if take <= pile.size]

    def play(self, pile, take):
        return Pile(pile.size - take)

if __name__ == "__main__":
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        print(tabulate(Take(), Pile(30), folder="table", executor=pool).distance(Pile(30)))
"""


def test_a_game_in_the_main_script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path).split() == [b"18"]
