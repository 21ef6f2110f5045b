"""Ctrl-C at any call inside a cache or `solve_many` leaves all well for the next query."""

import functools
from concurrent.futures import ThreadPoolExecutor

import pytest
from ctrl_c import interruptions

from gamesolve import LastMoveWins, Solver
from gamesolve.caches import LRUCache, SqliteCache


class Take(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, 2) if n <= state]

    def play(self, state, move):
        return state - move


def test_a_file_is_neither_left_locked_nor_taken_for_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("internals.caches_store._BATCH_ENTRIES", 1)
    monkeypatch.setattr("internals.database._LOCK_SECONDS", 0.01)
    with SqliteCache(tmp_path / "book.db") as cache, SqliteCache(tmp_path / "book.db") as other:
        for key, interrupt in enumerate(interruptions("caches")):
            interrupt(lambda key=key: (cache.get(key), cache.__setitem__(key, (key, None))))
            assert cache.get(key) in (None, (key, None))
            other[key, "other"] = cache[key] = key, key
            assert cache.get(key) == other.get(key) == (key, key)


def test_an_lru_cache_keeps_its_size():
    cache = LRUCache(1)
    for key, interrupt in enumerate(interruptions("caches")):
        interrupt(lambda key=key: [cache.__setitem__((key, n), (0, 0)) for n in range(2)])
        cache[key] = 0, 0
        assert len(cache) == 1


@pytest.mark.parametrize("has_pool", [False, True])
def test_solve_many(has_pool):
    def values(solver):
        return [each.value for each in solver.solve_many([3, 1], executor=pool if has_pool else None)]

    game = Take()
    with ThreadPoolExecutor(1) as pool:
        for interrupt in interruptions("_batch"):
            solver = Solver(game, cache={}, engine="python")
            interrupt(functools.partial(values, solver))
            assert values(solver) == [-1, 1]
