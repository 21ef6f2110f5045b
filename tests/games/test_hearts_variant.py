import functools
import pickle
import random

import attrs
import pytest

from gamesolve import InputError, Solver
from gamesolve.games.hearts import Card, Hearts, Suit, Variant, deal

DECK = [str(card) for card in Card]


def brute_force(points, trumps):
    """The worth of each card that the mover can play, from the rule book and real sets of cards."""

    def count(card):
        return points.get(card, int(card[1] == "H"))

    def value(mine, theirs, led=None):
        return max(worths(mine, theirs, led).values(), default=0)

    @functools.cache
    def worths(mine, theirs, led=None):
        if led is None:
            return {card: -value(theirs, mine - {card}, card) for card in mine}
        found = {}
        for card in [card for card in mine if card[1] == led[1]] or mine:
            takes = DECK.index(card) > DECK.index(led) if card[1] == led[1] else card[1] == trumps
            stake, rest = count(card) + count(led), mine - {card}
            found[card] = value(rest, theirs) - stake if takes else stake - value(theirs, rest)
        return found

    return worths


def assert_agrees(points, trumps, deck, rng, engine, *, deals):
    """One solver serves all the deals, so a key that merges different games shows too."""
    game, worths = Variant(points=points, trumps=trumps), brute_force(points, trumps)
    solver = Solver(game, engine=engine)
    for _ in range(deals):
        cards = rng.sample(deck, 2 * rng.randint(2, 5))
        alice, bob = frozenset(cards[::2]), frozenset(cards[1::2])
        start, led = deal(alice, bob), cards[0]
        for state, expected in (
            (start, worths(alice, bob)),
            (game.replay(start, led), worths(bob, alice - {led}, led)),
        ):
            assert {str(card): worth for card, worth in solver.move_values(state).items()} == expected
            assert solver.value(state) == max(expected.values())


def test_random_variants_agree_with_a_brute_force():
    rng = random.Random(0)
    for _ in range(40):
        suits = rng.sample("CDHS", rng.randint(2, 4))
        deck = rng.sample([card for card in DECK if card[1] in suits], 12)
        named = rng.sample(deck, rng.randint(0, 4)) if rng.random() < 0.8 else DECK
        points = {card: rng.choice((-10, -1, 0, 1, 2, 13)) for card in named}
        assert_agrees(points, rng.choice([None, *suits]), deck, rng, "python", deals=12)


def test_it_compiles():
    deck = [card for card in DECK if card[0] in "TJQK"]
    assert_agrees({"QS": 13, "JD": -10}, "C", deck, random.Random(1), "compiled", deals=30)


def test_with_neither_it_plays_as_hearts():
    rng, plain, variant = random.Random(2), Solver(Hearts()), Solver(Variant())
    for _ in range(10):
        cards = rng.sample(DECK, 14)
        assert variant.move_values(deal(cards[:7], cards[7:])) == plain.move_values(
            deal(cards[:7], cards[7:])
        )


def test_its_hints_are_in_force():
    solver = Solver(Variant(points={"QS": 13}, trumps="S"), engine="python", node_limit=100_000)
    state = deal("9D QS 8C QH 7S 6H AD 6C KC 7D 4D AH 2H", "8D KH TC JH 7C 5H TH 8S 3D 5D JD JC KD")
    assert abs(solver.value(state)) <= 13 + 8


def test_spellings_give_one_frozen_game():
    points = {"QS": 13, "jd": -10}
    game = Variant(points=points, trumps="S")
    points["QS"] = 0
    same = [
        Variant(points={"J♦": -10, Card.parse("QS"): 13}, trumps=s) for s in ("s", "♠", "Spades", Suit.SPADES)
    ]
    assert {game, *same, attrs.evolve(game), pickle.loads(pickle.dumps(game))} == {game}
    assert len({game, Variant(), Variant(trumps="C"), Hearts()}) == 4
    with pytest.raises(AttributeError):
        game.trumps = None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"points": {"QX": 1}}, "'QX' is not a card"),
        ({"points": {"QS": 1.5}}, "gives QS 1.5"),
        ({"points": {"QS": True}}, "gives QS True"),
        ({"points": {"QS": 1, "SQ": 2}}, "names QS twice"),
        ({"points": 13}, "points is 13"),
        ({"points": "QS"}, "points is 'QS'"),
        ({"trumps": "X"}, "trumps is 'X'"),
        ({"trumps": ""}, "trumps is ''"),
        ({"trumps": 3}, "trumps is 3"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        Variant(**options)


@pytest.mark.parametrize("record", ["4C 8C", "c4,♣8", ["4c", Card.parse("8C")]])
def test_replay_and_review_take_cards_as_text(record):
    start = deal("KS 4C AH", "8C QD 6S")
    assert Hearts().replay(start, record) == deal("KS AH", "QD 6S", leader=1)
    assert [each.move for each in Solver(Hearts()).review(start, record)] == [Card["4C"], Card["8C"]]


def test_an_illegal_card_is_answered_with_the_legal_ones():
    with pytest.raises(
        InputError, match="move 2, QD, is not legal; the legal moves are 8C, 9C:\nAlice: AH KS"
    ):
        Hearts().replay(deal("KS 4C AH", "8C QD 9C"), "4C QD")
