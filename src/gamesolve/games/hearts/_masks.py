"""A set of cards is a bitmask with a lane of 16 bits for each suit:

bit  61 ... 49      45 ... 33      29 ... 17      13 ... 1
     AS ... 2S      AH ... 2H      AD ... 2D      AC ... 2C
"""

from collections.abc import Iterator

from gamesolve.games.hearts._cards import Card

DECK = 0x3FFE_3FFE_3FFE_3FFE
_ONES = 0x0001_0001_0001_0001
_STOPS = _ONES << 13
_CARDS = {card.value: card for card in Card}
_CARD_AT = tuple(_CARDS.get(bit, _CARDS[1]) for bit in range(64))


def cards_in(mask: int) -> Iterator[Card]:
    while mask:
        yield _CARD_AT[(mask & -mask).bit_length() - 1]
        mask &= mask - 1


def suit_of(card: int) -> int:
    return 0x3FFE << (card & 48)


def place(card: int, held: int) -> int:
    """The card's bit once the gaps between the `held` cards are closed up."""
    return (card & 48) + (held & suit_of(card) & (1 << card) - 1).bit_count()


def can_always_duck(follower: int, leader: int) -> bool:
    """Whether in every suit the follower's nth lowest card is below the leader's, wherever both have one.

    The follower then answers each lead with the card paired with it, and discards from the top of a suit.
    """
    while True:
        # Each lane has a stop in bit 13, above all its cards, so subtracting 1 borrows only within the lane.
        followers, leaders = (follower | _STOPS) - _ONES, (leader | _STOPS) - _ONES
        both_hold = (followers & leaders & _STOPS) - (followers & leaders & _STOPS) // 2**13
        if not both_hold:
            return True
        if leader & ~leaders & followers & ~follower & both_hold:
            return False
        follower, leader = follower & followers, leader & leaders


def runs_continued(cards: int, in_play: int) -> int:
    """A mask in which, of the cards in play, those are set that lie next above one of `cards`."""
    # Adding a bit just above each card sends a carry through the gaps, to the next card in play.
    return (cards << 1) + (DECK & ~in_play)
