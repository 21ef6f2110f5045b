import itertools
import json
import random
import unicodedata

import pytest
from internals import read_deals

from gamesolve import InputError
from gamesolve.games.hearts import Card, Player, Suit, deal

ALICE, BOB = "AH TH 7S", "3H TD 5C"
CLEAN = deal(ALICE, BOB)
OTHER = deal("2H", "3S")


def names(state, player):
    return {str(card) for card in state.hand(player)}


def deals_in(text):
    return list(read_deals(text.splitlines()))


def test_the_clean_form():
    assert names(CLEAN, Player.ALICE) == {"AH", "TH", "7S"}
    assert names(CLEAN, Player.BOB) == {"3H", "TD", "5C"}
    assert CLEAN.turn is Player.ALICE


def test_bob_can_lead():
    state = deal(ALICE, BOB, leader=Player.BOB)
    assert state.turn is Player.BOB
    assert state.hand(Player.ALICE) == CLEAN.hand(Player.ALICE)


@pytest.mark.parametrize(
    "hand",
    [
        "ah Th 7s",
        "AH 10H 7S",
        "HA H10 s7",
        "AH H10 7S",
        "A♥ 10♥ 7♠",
        "♡A ♡T ♤7",
        "A♥\ufe0f 10❤\ufe0f 7♠\ufe0e",
        "🂱🂺🂧",
        "🂱 10H 🂧",
        "AH,TH, 7S,",
        "AH;TH;7S",
        "\tAH\tTH\t7S\n",
        "AH\xa0TH\u202f7S\u200b",
        "AH10H7S",
        "hah10s7",
        "\uff21\uff28\u3000\uff11\uff10\uff28\uff0c\uff17\uff33",
        "['AH', 'TH', '7S']",
        '("AH", "TH", "7S")',
        "[“AH”, “TH”, “7S”]",
        json.dumps(["A♥", "🂺", "7♠\ufe0f"]),
        repr(CLEAN.hand(Player.ALICE)),
        "7.AT..",
        "7.a10.-.-",
        "S7.HAT.D.C",
        "♠7.♥A10.♦-.",
        ["AH", "h10", "7♠"],
        {Card.parse("AH"), "TH", "7S"},
        CLEAN.hand(Player.ALICE),
    ],
)
def test_spellings_of_one_hand(hand):
    assert deal(hand, BOB) == CLEAN


def test_a_pbn_hand_runs_from_spades_to_clubs():
    assert deal("2.3.4.5", "...AKQJ") == deal("2S 3H 4D 5C", "AC KC QC JC")


def test_each_card_has_the_name_that_unicode_gives_it():
    ranks = "TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN JACK QUEEN KING ACE".split()  # noqa: SIM905
    for (rank, word), suit in itertools.product(enumerate(ranks, 2), Suit):
        card = Card.parse(unicodedata.lookup(f"PLAYING CARD {word} OF {suit.name}"))
        assert (card.rank, card.suit) == (rank, suit)
        for colour in ("BLACK", "WHITE"):
            assert Card.parse(str(card)[0] + unicodedata.lookup(f"{colour} {suit.name[:-1]} SUIT")) is card


@pytest.mark.parametrize("text", ["", "AH KH", "1H", "11H", "A", "H", "AX", "🂼", "🃏", "🂠", None, 5, b"AH"])
def test_parse_refuses_all_but_one_card(text):
    with pytest.raises(InputError):
        Card.parse(text)


def test_the_whole_deck_can_be_dealt():
    deck = list(Card)
    assert deal(deck[:26], iter(deck[26:])).hand(Player.BOB) == tuple(deck[26:])


@pytest.mark.parametrize(
    ("alice", "bob", "message"),
    [
        ("AH", "1x", "Bob's hand, '1x' is not a card"),
        ("AH ah", "2C 3C", "AH is in Alice's hand twice"),
        ("AH 2C", "2c 3C", "2C cannot be in both"),
        ("AH KH", "2C", r"Alice has 2 \(AH KH\) and Bob has 1 \(2C\)"),
        ("🂼", "2C", "no knight"),
        ("SAKH", "2C 3C", "'SAKH' is not a card"),
        ("AH-JH", "2C 3C", "'AH-JH' is not a card"),
        ("7.AJ.", BOB, "PBN"),
        ("7.A.. JH", BOB, "PBN"),
        ("[['AH'], ['KH']]", "2C 3C", "one list"),
        ("[AH", "2C", "one list"),
        (["AH KH"], "2C 3C", "names 2 cards"),
        ([1], "2C", "1 is not a card"),
        (None, "2C", "None is neither"),
        (b"AH", "2C", "b'AH' is neither"),
        (list(Card)[:27], list(Card)[27:], "27 cards"),
        (itertools.repeat("AH"), "2C", "twice"),
        pytest.param("AH" + " " * 10_000, "2C", "longer than 10,000", id="long"),
    ],
)
def test_bad_hands_are_named(alice, bob, message):
    with pytest.raises(InputError, match=message):
        deal(alice, bob)


@pytest.mark.parametrize("leader", [2, -1, "bob", None, True, 1.0])
def test_bad_leader(leader):
    with pytest.raises(InputError, match="leader"):
        deal(ALICE, BOB, leader=leader)


@pytest.mark.parametrize(
    "text",
    [
        f"{ALICE}\n{BOB}",
        f"3\n{ALICE}\n{BOB}\n",
        f"# A deal\n\n{ALICE}  # leads\n \n{BOB}\n\n",
        '"3",,,\n,,,\nAH,,TH,7S\n"","";\n3H,TD,5C,\n',
        f"Alice: {ALICE}\nBob: {BOB}",
        f"3\nBOB:{BOB}\nalice : {ALICE}",
        f"Bob:\n{BOB}\n\nAlice:,,\n# to lead\n{ALICE}",
        f"Alice's hand: {ALICE}\nBob\n{BOB}",
        ',"Alice:",AH,TH,7S\n,Bob,3H,TD,5C',
        f"alice = {ALICE.split()}\nbob = {BOB.split()}",
        "\n".join(json.dumps(hand.split(), indent=2) for hand in (ALICE, BOB)),
        "7.AT..\n.3.T.5",
    ],
)
def test_layouts_of_one_deal(text):
    assert deals_in(text) == [CLEAN]


def test_a_size_and_labels_hold_for_one_deal():
    text = f"3\nBob: {BOB}\nAlice: {ALICE}\n2H\n3S\n3\n{ALICE}\n{BOB}"
    assert deals_in(text) == [CLEAN, OTHER, CLEAN]


def test_a_deal_comes_before_the_next_line_is_read():
    lines = iter([ALICE, BOB, "unread"])
    assert next(read_deals(lines)) == CLEAN
    assert list(lines) == ["unread"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: .*no deal"),
        ("# nothing\n,,\n", "line 2: .*no deal"),
        ("\nAH\n", "line 2: half a deal: 'AH' .* Bob's"),
        ("2H\n3S\nBob: AH\n", "line 3: half a deal: 'Bob: AH' .* Alice's"),
        ("Alice: AH\nAlice: KH", "line 2: half a deal: .*'Alice: KH'"),
        ("2\nAH KH\n3S", "line 3: the hand size is 2, but '3S' holds 1"),
        ("3", "line 1: the hand size '3' is not followed"),
        ("27\nAH\nKH", "line 1: the hand size is '27'"),
        ("2\n1\nAH\nKH", "line 2: expected Alice's hand, not the number '1'"),
        ("AH\n1\nKH", "line 2: expected Bob's hand, not the number '1'"),
        ("AH\n\nKX", "line 3: .*'KX' is not a card"),
        ("AH\nAH", "line 2: AH cannot be in both"),
        ("AH KH\n2C", "line 2: .*equally many"),
        ("Alice:\nBob: KH", "line 1: the label 'Alice:' is not followed"),
        ("Alice: AH\nBob:", "line 2: the label 'Bob:' is not followed"),
        ("Alice: AH\nKH\nBob: 2C\n3C", "line 2: only one of"),
        ("AH KH,2C 3C\nAS KS,2D 3D", "line 1: .* could be one hand or two"),
        ("[]\n[]", r"line 1: '\[\]' holds no card"),
        ("\n['AH',\n'KH'", "line 2: .* never closed"),
    ],
)
def test_bad_files_give_the_line_and_the_text(text, message):
    with pytest.raises(InputError, match=message):
        deals_in(text)


def spell(rng, cards):
    suit_first, separator = rng.random() < 0.5, rng.choice(["", " ", ",", "; ", "\t", "\xa0"])
    signs = dict(zip("CDHS", ["Cc♣♧", "Dd♦♢", "Hh♥♡", "Ss♠♤"], strict=True))
    words = []
    for rank, suit in map(str, cards):
        rank = rng.choice([rank, rank.lower(), rank.replace("T", "10")])
        suit = rng.choice(signs[suit]) + rng.choice(["", "\ufe0f"])
        words.append(suit + rank if suit_first else rank + suit)
    return rng.choice([separator.join(words), repr(words), json.dumps(words)])


def test_random_spellings_give_the_cards_spelled():
    rng = random.Random(1)
    for _ in range(400):
        size = rng.randint(1, 26)
        cards = rng.sample(list(Card), 2 * size)
        hands = cards[:size], cards[size:]
        (state,) = deals_in("\n".join(spell(rng, hand) for hand in hands))
        assert [list(state.hand(player)) for player in Player] == [sorted(hand) for hand in hands]


def test_any_text_gives_a_deal_or_an_input_error():
    rng = random.Random(2)
    pieces = [*"AKT2C0H1S♥🂱🂼 \n\n,;.#:[]('\"\\-\0\ud800²ß٣", "10", "Alice:", "Bob", "\\ud83c", "9" * 5000]
    seeds = [f"3\n{ALICE}\n{BOB}", f"Bob:\n{BOB}\nAlice: 7.AT..", "['2H', '4H']\n(3S 4S, 5S 6S)", ""]
    accepted = refused = 0
    for _ in range(4000):
        text = list(rng.choice(seeds))
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(text))
            text[at : at + rng.randint(0, 2)] = rng.choices(pieces, k=rng.randint(0, 2))
        try:
            states = deals_in("".join(text))
        except InputError as error:
            assert str(error).startswith("line ") and "\n" not in str(error) and len(str(error)) < 500
            refused += 1
        else:
            assert all(len(s.hand(Player.ALICE)) == len(s.hand(Player.BOB)) > 0 for s in states)
            accepted += 1
    assert accepted > 100 and refused > 100
