"""Which inherited hints stay in force."""

import abc
import functools

import attrs
import pytest
from internals import rules_of

from gamesolve import Game, ImpartialGame, LastMoveWins, solve
from gamesolve.games.hearts import Card, Hearts, deal
from gamesolve.testing import reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")


class Subtraction(LastMoveWins):
    MOST = 3

    def largest(self):
        return self.MOST

    def moves(self, state):
        return range(1, min(state, self.largest()) + 1)

    def play(self, state, move):
        return state - move

    def bounds(self, state):
        return (1, 1) if state % 4 else (-1, -1)


class TakesTwo:
    def largest(self):
        return 2


class Bonus(Game):
    def reward(self, state, move):
        return move


def subclass(*bases, **members):
    return type("Variant", bases, members)()


def definers(game):
    return dict(rules_of(game).hints)


@pytest.mark.parametrize(
    "game",
    [
        subclass(Subtraction, MOST=2),
        subclass(Subtraction, largest=lambda self: 2),
        subclass(TakesTwo, Subtraction),
        subclass(Subtraction, moves=lambda self, state: [1] * min(state, 1)),
        subclass(Subtraction, final_score=lambda self, state: 1),
        subclass(Subtraction, reward=lambda self, state, move: move),
        subclass(Subtraction, plays_again=lambda self, state, move: move == 2),
        subclass(Subtraction, Bonus),
    ],
)
def test_changed_rules_drop_inherited_hints(game, engine):
    assert definers(game).get("bounds") != "Subtraction"
    assert [solve(game, n, engine=engine).value for n in range(13)] == [
        reference_value(game, n) for n in range(13)
    ]


def test_a_dropped_hint_falls_back_to_one_that_still_holds():
    assert definers(subclass(Subtraction, MOST=2)) == {"bounds": "LastMoveWins"}


@pytest.mark.parametrize(
    "members",
    [
        {"new_helper": lambda self: 1},
        {"version": 5, "show": lambda self, state: "", "validate": lambda self, state: None},
        {"__repr__": lambda self: "", "__init__": lambda self: None},
        {"priority": lambda self, state, move: move},
        {"moves": Subtraction.moves},
    ],
)
def test_harmless_changes_drop_nothing(members):
    assert definers(subclass(Subtraction, **members))["bounds"] == "Subtraction"


def test_filling_in_an_abstract_method_drops_nothing():
    class Template(Subtraction):
        @abc.abstractmethod
        def largest(self): ...

        def key(self, state):
            return state % 4

    assert definers(subclass(Template, largest=lambda self: 3))["key"].endswith("Template")


def test_a_subclass_keeps_a_hint_by_stating_it_again():
    assert definers(subclass(Subtraction, largest=lambda self: 3, bounds=Subtraction.bounds)) == {
        "bounds": "Variant"
    }


def test_a_method_replaced_on_the_instance_drops_hints():
    game = Subtraction()
    game.largest = lambda: 2
    assert solve(game, 3).value == -1


def test_a_constant_replaced_on_the_instance_drops_hints():
    class Smaller(Subtraction):
        def __init__(self):
            self.MOST = 2

    assert solve(Smaller(), 3).value == -1


def test_a_cached_property_replaced_in_a_slotted_class_drops_hints():
    @attrs.frozen
    class Cached(Subtraction):
        @functools.cached_property
        def most(self):
            return 3

        def largest(self):
            return self.most

        bounds = Subtraction.bounds

    @attrs.frozen
    class Smaller(Cached):
        @functools.cached_property
        def most(self):
            return 2

    assert solve(Smaller(), 3).value == -1


@pytest.mark.parametrize("name", ["parts", "nim_value"])
@pytest.mark.parametrize("later_bases", [(), (ImpartialGame,)])
def test_a_hint_of_another_base_class_is_an_ordinary_helper(name, later_bases):
    class Helped(Subtraction):
        def largest(self):
            return getattr(self, name)(0) + 2

        bounds = Subtraction.bounds

    setattr(Helped, name, lambda self, state: 1)
    game = subclass(Helped, *later_bases, **{name: lambda self, state: 0})
    assert definers(game)["bounds"] == "LastMoveWins"
    if not later_bases:
        assert solve(game, 3).value == reference_value(game, 3) == -1


@pytest.mark.parametrize("name", ["parts", "nim_value"])
def test_replacing_a_hint_of_its_own_base_class_drops_nothing(name):
    class Impartial(Subtraction, ImpartialGame):
        bounds = Subtraction.bounds

    assert definers(subclass(Impartial, **{name: lambda self, state: None}))["bounds"].endswith("Impartial")


class BlackLady(Hearts):
    def reward(self, state, move):
        penalty = 13 if state.led is not None and Card.parse("QS") in (move, state.led) else 0
        return super().reward(state, move) + (-penalty if self.plays_again(state, move) else penalty)


@pytest.mark.parametrize(
    "hands", [("QS 2H 5D 9C", "KS 3H 4D 2S"), ("AS 3S 7H 8D 2C", "QS JS 2H 9D 3D"), ("2D 3C", "QS QC")]
)
def test_hearts_with_the_queen_of_spades(hands, engine):
    assert definers(BlackLady()) == {}
    assert solve(BlackLady(), deal(*hands), engine=engine).value == reference_value(BlackLady(), deal(*hands))
