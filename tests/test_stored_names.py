"""Names that are inside users' cache files, so that they can never move."""

import abc
import typing

import pytest
from internals import LocalId, rules_id, rules_of

import gamesolve
from gamesolve.adapters import EasyAI
from gamesolve.games import (
    candy,
    connect_four,
    domineering,
    dots_and_boxes,
    heaps,
    hearts,
    kalah,
    mnk,
    mu_torere,
    othello,
    pig,
    ur,
)

NAMES = {
    "game:Game": gamesolve.Game,
    "game:LastMoveWins": gamesolve.LastMoveWins,
    "game:ImpartialGame": gamesolve.ImpartialGame,
    "game:ChanceGame": gamesolve.ChanceGame,
    "chance:expect": gamesolve.expect,
    "games.pig:Pig": pig.Pig,
    "games.ur:Ur": ur.Ur,
    "_results:Outcome": gamesolve.Outcome,
    "solver:solve": gamesolve.solve,
    "analysis.grundy:grundy": gamesolve.grundy,
    "analysis.tablebase:tabulate": gamesolve.tabulate,
    "games.hearts._rules:Hearts": hearts.Hearts,
    "games.hearts._variant:Variant": hearts.Variant,
    "games.heaps:_HeapGame": heaps.Nim.__base__,
    "games.heaps:Nim": heaps.Nim,
    "games.heaps:Octal": heaps.Octal,
    "games.candy:Candy": candy.Candy,
    "games.connect_four:ConnectFour": connect_four.ConnectFour,
    "games.domineering:Domineering": domineering.Domineering,
    "games.dots_and_boxes:DotsAndBoxes": dots_and_boxes.DotsAndBoxes,
    "games.kalah:Kalah": kalah.Kalah,
    "games.mnk:MNK": mnk.MNK,
    "games.mu_torere:MuTorere": mu_torere.MuTorere,
    "games.othello:Othello": othello.Othello,
}
STATES = {
    "hearts._rules:HeartsState": (hearts.HeartsState, "_mine _theirs _led _turn _my_order _their_order"),
    "candy:Boxes": (candy.Boxes, "a b c"),
    "heaps:Heaps": (heaps.Heaps, "_sizes"),
    "connect_four:Position": (connect_four.Position, "_mine _theirs _size"),
    "domineering:Position": (domineering.Position, "_empty _turn _size"),
    "dots_and_boxes:Position": (dots_and_boxes.Position, "_drawn _turn _size"),
    "kalah:Position": (kalah.Position, "_mine _theirs _turn _size"),
    "mnk:Position": (mnk.Position, "_mine _theirs _size"),
    "mu_torere:Position": (mu_torere.Position, "_mine _theirs _turn"),
    "pig:Position": (pig.Position, "mine theirs total rolling turn"),
    "ur:Position": (ur.Position, "_mine _theirs _my_waiting _their_waiting _roll _turn"),
    "othello:Position": (othello.Position, "_mine _theirs _turn _size"),
}


@pytest.mark.parametrize("name", NAMES)
def test_it_is_where_files_say(name):
    assert f"{NAMES[name].__module__}:{NAMES[name].__qualname__}" == f"gamesolve.{name}"


@pytest.mark.parametrize("name", STATES)
def test_a_state_class_keeps_its_place_and_fields(name):
    cls, fields = STATES[name]
    assert f"{cls.__module__}:{cls.__qualname__}" == f"gamesolve.games.{name}"
    assert [field.name for field in cls.__attrs_attrs__] == fields.split()


def test_game_has_no_other_base():
    assert gamesolve.ImpartialGame.__mro__[1:] == (
        gamesolve.LastMoveWins,
        gamesolve.Game,
        abc.ABC,
        typing.Generic,
        object,
    )
    assert gamesolve.ChanceGame.__mro__[1:] == (abc.ABC, typing.Generic, object)


class Consulting(gamesolve.LastMoveWins):
    __module__ = "consulting"  # The id names the module, whose own name depends on how it is imported.
    version = 1

    def __init__(self, table):
        self.table = table

    def moves(self, state):
        return []

    def play(self, state, move):
        return state


def build_table(name, engine):
    if name in ("floats", "fractions"):
        return gamesolve.expect(pig.Pig(5), pig.Pig(5).start(), exact=name == "fractions", engine=engine)
    if name == "grundy":
        return gamesolve.tabulate(heaps.Nim(), heaps.Heaps(2, 3), engine=engine)
    game = mu_torere.MuTorere() if name == "cycles" else kalah.Kalah(2, 1)
    return gamesolve.tabulate(game, game.start(), engine=engine)


def id_with(table):
    return rules_id(rules_of(Consulting(table)), int)


@pytest.mark.parametrize(
    ("name", "engine", "released"),
    [
        ("cycles", "python", "6a9767dd17d83c6a1cd7e1e5a37a2249"),
        ("grundy", "python", "5d02026093acf238fbb7460ce88f722f"),
        ("rewards", "python", "df73322e6455f87bec93cffe3d9a977d"),
        ("floats", "python", "6e3c58206f5bb66ffc7bc4e6742b44ce"),
        ("fractions", "python", "10a6824b7ae039730223c39626e2abda"),
        ("fractions", "compiled", "10a6824b7ae039730223c39626e2abda"),
    ],
)
def test_the_id_of_a_game_that_holds_a_table_is_that_of_0_2_0(name, engine, released):
    assert id_with(build_table(name, engine)) == released


def test_a_game_that_holds_a_loaded_or_a_packed_table_has_no_lasting_id(tmp_path):
    table = build_table("cycles", "compiled")
    table.save(tmp_path / "table")
    for each in table, gamesolve.Tablebase.load(tmp_path / "table", mu_torere.MuTorere()):
        assert isinstance(id_with(each), LocalId)


def test_the_members_of_the_easyai_adapter():
    """An adapter has no `version`, so the names of its members are in the id of its rules."""
    names = "_after _require_same_class final_score key moves show start validate wrap"
    assert sorted(name for name in vars(EasyAI) if not name.startswith(("__", "_abc"))) == names.split()
