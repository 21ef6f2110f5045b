"""Deals as people write them."""

from gamesolve.games.hearts._cards import Card, Player
from gamesolve.games.hearts._rules import HeartsState, new_state


def deal(alice: str, bob: str, *, leader: Player = Player.ALICE) -> HeartsState:
    hands = [[Card.parse(word) for word in hand.split()] for hand in (alice, bob)]
    return new_state(hands[leader], hands[1 - leader], leader)
