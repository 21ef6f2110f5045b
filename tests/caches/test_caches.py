"""What holds for every kind of cache."""

import contextlib

import attrs
import pytest
from stored_samples import Take

from gamesolve import CacheError, InputError, LastMoveWins, Solver, solve
from gamesolve.caches import Cache, LRUCache, NoCache, SqliteCache
from gamesolve.testing import check_cache, reference_value

KINDS = {
    "dict": lambda path: {},
    "NoCache": lambda path: NoCache(),
    "LRUCache": lambda path: LRUCache(8),
    "SqliteCache": SqliteCache,
    "cachetools.LFUCache": lambda path: pytest.importorskip("cachetools").LFUCache(8),
    "cachetools.TTLCache": lambda path: pytest.importorskip("cachetools").TTLCache(100, ttl=60),
    "diskcache.Cache": lambda path: pytest.importorskip("diskcache").Cache(path, sqlite_synchronous=0),
}


@pytest.fixture(params=KINDS)
def cache(request, tmp_path):
    cache = KINDS[request.param](tmp_path / "cache")
    with cache if hasattr(cache, "close") else contextlib.nullcontext():
        yield cache


def test_it_follows_the_protocol(cache):
    assert isinstance(cache, Cache)
    check_cache(lambda: cache)


class Misere(Take):
    def final_score(self, state):
        return 1


def test_games_that_share_it_never_see_each_others_entries(cache):
    games = [Take(), Take((1, 2)), Misere(), Misere((1, 2))]
    for state in (12, 7, 13):
        values = [solve(game, state, cache=cache, engine="python").value for game in games]
        assert values == [reference_value(game, state) for game in games]


@attrs.frozen
class Colliding:
    count: int

    def __hash__(self):
        return 0


class Falling(LastMoveWins):
    """Counts down through -1 and -2, which Python hashes alike."""

    def moves(self, state):
        return [1] if state > -5 else []

    def play(self, state, move):
        return state - move


class Boxed(LastMoveWins):
    def moves(self, state):
        return Take().moves(state.count)

    def play(self, state, move):
        return Colliding(state.count - move)


def test_equal_hashes_are_not_equal_keys(cache):
    falling, boxed = (Solver(game, cache=cache, engine="python") for game in (Falling(), Boxed()))
    assert [falling.value(n) for n in (-1, -2, 0)] == [-1, 1, 1]
    assert [n for n in range(15) if boxed.value(Colliding(n)) < 0] == [0, 2, 7, 9, 14]


def test_games_that_hold_lambdas_share_a_cache_in_memory():
    cache = {}
    games = [Take((1, 3, 4), tags=lambda: 0), Take((1, 2), tags=lambda: 0)]
    assert [solve(game, 12, cache=cache, engine="python").value for game in games] == [1, -1]
    assert solve(games[0], 12, cache=cache, engine="python").stats.nodes == 0


def test_an_entry_that_is_not_bounds_is_refused():
    class Wrong(dict):
        def get(self, key):
            return 1.0, 1.0

    with pytest.raises(CacheError, match=r"expected \(lower, upper\)"):
        solve(Take(), 5, cache=Wrong(), engine="python")


def test_no_cache_remembers_nothing():
    cache = NoCache()
    cache[1] = 0, 0
    assert cache.get(1) is None


def test_lru_cache_forgets_what_was_used_longest_ago():
    cache = LRUCache(3)
    for key in "abc":
        cache[key] = 0, 0
    cache.get("a")
    cache["b"] = 1, 1
    cache["d"] = 2, 2
    assert [cache.get(key) for key in "abcd"] == [(0, 0), (1, 1), None, (2, 2)]
    assert len(cache) == 3


@pytest.mark.parametrize("size", [0, -1, 1.5, True, None])
def test_lru_cache_needs_a_size(size):
    with pytest.raises(InputError, match="max_entries"):
        LRUCache(size)
