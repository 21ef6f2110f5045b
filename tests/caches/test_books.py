"""A bot warns of an opening book that was made for other rules."""

import collections

import pytest

from gamesolve import Bot, LastMoveWins, solve
from gamesolve.caches import LRUCache, SqliteCache


class Take(LastMoveWins):
    def __init__(self, most):
        self.most = most

    def moves(self, state):
        return range(1, min(state, self.most) + 1)

    def play(self, state, move):
        return state - move


@pytest.fixture(params=[dict, collections.UserDict, lambda: LRUCache(1000), SqliteCache])
def book(request, tmp_path):
    if request.param is SqliteCache:
        with SqliteCache(tmp_path / "book.db") as cache:
            yield cache
    else:
        yield request.param()


@pytest.fixture
def warnings_of(caplog):
    def play(game, cache):
        caplog.clear()
        bot = Bot(game, cache=cache, engine="python")
        for state in (7, 5):
            assert bot.choose(state, node_limit=1000).lower == 1
            game.moves_asked = state  # Not even an edit brings a second warning.
        return [record.getMessage() for record in caplog.records if record.name == "gamesolve"]

    return play


def test_one_warning_and_only_for_a_book_of_other_rules(book, warnings_of):
    assert warnings_of(Take(2), book) == []
    solve(Take(8), 9, cache=book, engine="python")
    assert warnings_of(Take(2), book) == []
    (message,) = warnings_of(Take(3), book)
    assert "none for these rules of Take" in message
    assert "`version`" in message


@pytest.mark.parametrize(("most", "count"), [(2, 0), (3, 1)])
def test_a_book_from_a_file(tmp_path, warnings_of, most, count):
    with SqliteCache(tmp_path / "book.db") as book:
        for other in (2, *range(10, 20)):
            solve(Take(other), 4, cache=book, engine="python")
    with SqliteCache(tmp_path / "book.db") as book:
        assert len(warnings_of(Take(most), book)) == count


def test_no_warning_where_there_is_no_quick_way_to_tell(warnings_of):
    class Opaque:
        def get(self, key):
            return None

        def __setitem__(self, key, bounds):
            pass

    huge = {("other", key): (0, 0) for key in range(100_001)}
    assert warnings_of(Take(2), Opaque()) == warnings_of(Take(2), huge) == []
