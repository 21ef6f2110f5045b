"""Saving, loading and pickling `Expectations`."""

import pickle
from fractions import Fraction
from pathlib import Path

import pytest
from chance_games import PIGLET_START, Piglet, fractions_of, reachable
from internals import bound_rules, is_table_of

from gamesolve import CacheError, Expectations, Tablebase, expect, tabulate
from gamesolve.games.mu_torere import MuTorere
from gamesolve.games.pig import Pig
from gamesolve.games.ur import Ur

DATA = Path(__file__).parent / "data"


def contents(table):
    return table.error, [
        (state, value, type(value), table.move_values(state)) for state, value in table.items()
    ]


@pytest.mark.usefixtures("unoptimised")
@pytest.mark.parametrize("exact", [False, True])
def test_a_copy_does_all_that_the_table_does(exact, engine, tmp_path):
    table = expect(Piglet(3), PIGLET_START, exact=exact, engine=engine)
    table.save(tmp_path / "first")
    Expectations.load(tmp_path / "first", Piglet(3)).save(tmp_path / "second")
    loaded = Expectations.load(tmp_path / "second", Piglet(3))
    for copy in loaded, pickle.loads(pickle.dumps(table)), pickle.loads(pickle.dumps(loaded)):
        assert contents(copy) == contents(table)
        assert repr(copy) == f"<Expectations of {len(table)} positions of Piglet>"
        assert [is_table_of(copy, bound_rules(Piglet(goal))) for goal in (3, 4)] == [True, False]


def test_other_rules_and_the_other_kind(tmp_path):
    with pytest.raises(CacheError, match=r"other rules.*expect again"):
        Expectations.load(DATA / "pig-1.table", Pig(11))
    tabulate(MuTorere(), MuTorere().start()).save(tmp_path / "table")
    for game in Pig(10), MuTorere():
        with pytest.raises(CacheError, match=r"Expectations\.load opens it"):
            Tablebase.load(DATA / "pig-1.table", game)
        with pytest.raises(CacheError, match=r"Tablebase\.load opens it"):
            Expectations.load(tmp_path / "table", game)


@pytest.mark.parametrize(
    ("name", "game", "chance"), [("pig", Pig(10), 0.7094243226), ("ur", Ur(1), 0.5300498395)]
)
def test_files_of_version_1_still_open(name, game, chance):
    """Never write them again: they detect a change to the format, or to a bundled game's id or key."""
    table = Expectations.load(DATA / f"{name}-1.table", game)
    assert (1 + table.value(game.start())) / 2 == pytest.approx(chance, abs=1e-9)
    assert dict(table.items()) == pytest.approx(dict(expect(game, game.start()).items()), abs=2e-9)


def test_an_exact_file_of_version_1_still_opens():
    table = Expectations.load(DATA / "piglet-exact-1.table", Piglet(3))
    assert dict(table.items()) == fractions_of(Piglet(3), reachable(Piglet(3), PIGLET_START))
    assert (type(table.value(PIGLET_START)), table.error) == (Fraction, 0)
