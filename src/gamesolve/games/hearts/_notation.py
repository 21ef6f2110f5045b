"""Deals as people write them."""

from collections.abc import Iterable
from itertools import islice

from gamesolve import InputError
from gamesolve.games._text import quoted
from gamesolve.games.hearts._cards import Card, Player
from gamesolve.games.hearts._rules import HeartsState, new_state
from gamesolve.games.hearts._spelling import card_names

MAX_HAND = 26


def deal(
    alice: str | Iterable[Card | str], bob: str | Iterable[Card | str], *, leader: Player = Player.ALICE
) -> HeartsState:
    """The position in which `leader` is to lead.

    A hand is text, such as "AH 10h S7" or the PBN "7.AT..", or an iterable of cards or of their names.
    The hands hold equally many cards, 26 at most, from one deck.
    """
    if not isinstance(leader, int) or isinstance(leader, bool) or leader not in tuple(Player):
        raise InputError(f"leader is {quoted(leader)}; expected Player.ALICE or Player.BOB")
    hands = read_hand(alice, Player.ALICE), read_hand(bob, Player.BOB)
    if shared := [card for card in hands[0] if card in hands[1]]:
        raise InputError(f"{_listed(shared)} cannot be in both hands")
    if len(hands[0]) != len(hands[1]):
        alices, bobs = (f"{len(hand)} ({_listed(hand)})" for hand in hands)
        raise InputError(f"the hands must hold equally many cards, but Alice has {alices} and Bob has {bobs}")
    return new_state(hands[leader], hands[1 - leader], Player(leader))


def read_hand(hand: str | Iterable[Card | str], owner: Player) -> list[Card]:
    """The cards of one hand, in the order given."""
    try:
        cards = _cards_in(hand)
    except InputError as error:
        raise InputError(f"in {owner.name.title()}'s hand, {error}") from None
    for place, card in enumerate(cards):
        if card in cards[:place]:
            raise InputError(f"{card} is in {owner.name.title()}'s hand twice")
    if len(cards) > MAX_HAND:
        raise InputError(f"{owner.name.title()}'s hand has {len(cards)} cards; expected {MAX_HAND} at most")
    return cards


def _cards_in(hand: str | Iterable[Card | str]) -> list[Card]:
    if isinstance(hand, str):
        return [Card[name] for name in card_names(hand)]
    if isinstance(hand, bytes | bytearray) or not isinstance(hand, Iterable):
        raise InputError(f"{quoted(hand)} is neither text, such as 'AH 7S', nor an iterable of cards")
    # One card more than a deck is sure to show a repeat, and an endless iterable must not hang.
    return [card if isinstance(card, Card) else Card.parse(card) for card in islice(hand, len(Card) + 1)]


def _listed(cards: list[Card]) -> str:
    return " ".join(map(str, cards)) or "none"
