"""`check_game` with a `time_limit`, on a clock that only the games' own methods advance."""

import pytest
from chance_games import PIGLET_START, Piglet

from gamesolve import Game, InputError, RulesError
from gamesolve.testing import Coverage, check_game


class Take(Game):
    def moves(self, pile):
        return [take for take in (1, 2) if take <= pile]

    def play(self, pile, take):
        return pile - take

    def final_score(self, pile):
        return -1

    def key(self, pile):
        return pile

    def bounds(self, pile):
        return -1, 1

    def priority(self, pile, take):
        return take


@pytest.fixture
def slow(monkeypatch):
    """Gives a game in which one method takes a millisecond, and the list of its calls."""
    calls = []
    for module in "meter", "survey", "clock":
        monkeypatch.setattr(f"internals.{module}.perf_counter", lambda: len(calls) / 1000)

    def slow(base, name, *settings, **changes):
        methods = {each: vars(base)[each] for each in ("key", "bounds", "priority") if each in vars(base)}
        methods |= changes
        method, note = methods.get(name) or getattr(base, name), calls.append
        methods[name] = lambda *arguments: note(None) or method(*arguments)
        return type("Slow", (base,), methods)(*settings), calls

    return slow


@pytest.mark.parametrize("name", ["moves", "play", "key", "bounds", "priority"])
def test_a_slow_method_is_cut_short(slow, name):
    game, calls = slow(Take, name)
    assert not check_game(game, 3000, time_limit=1).complete
    assert 200 < len(calls) <= 1010


@pytest.mark.parametrize("name", ["chances", "key"])
def test_a_slow_method_of_a_game_with_dice(slow, name):
    game, calls = slow(Piglet, name, 8, key=lambda _, state: state)
    assert not check_game(game, PIGLET_START, time_limit=0.5).complete
    assert 100 < len(calls) <= 510


def test_a_slow_key_leaves_time_to_find_another_fault(slow):
    game, _ = slow(Take, "key", bounds=lambda _, pile: (1, 1))
    with pytest.raises(RulesError, match="bounds gave"):
        check_game(game, 3000, time_limit=1)


def test_time_enough_and_no_time(slow):
    game, _ = slow(Take, "key")
    assert check_game(game, 20, time_limit=5) == Coverage(21, True)
    assert check_game(game, 20, time_limit=0) == Coverage(1, False)
    assert not check_game(Piglet(3), PIGLET_START, time_limit=0).complete


@pytest.mark.parametrize("limit", [-1, "1", float("nan")])
def test_bad_limits(limit):
    with pytest.raises(InputError, match="time_limit is"):
        check_game(Take(), 3, time_limit=limit)
