"""Cards and players."""

import enum
from typing import TYPE_CHECKING

from gamesolve import InputError
from gamesolve.games._text import quoted
from gamesolve.games.hearts._spelling import RANK_LETTERS, SUIT_LETTERS, card_names


class Player(enum.IntEnum):
    ALICE = 0
    BOB = 1


class Suit(enum.IntEnum):
    CLUBS = 0
    DIAMONDS = 1
    HEARTS = 2
    SPADES = 3


class Card(enum.IntEnum):
    """One of the 52 cards. They sort by suit, then by rank."""

    # A card's number is its bit in a hand: 16 * suit + rank - 1.
    if not TYPE_CHECKING:
        vars().update(
            {
                rank + suit: 16 * lane + bit
                for lane, suit in enumerate(SUIT_LETTERS)
                for bit, rank in enumerate(RANK_LETTERS, 1)
            }
        )

    @property
    def rank(self) -> int:
        """2 to 10, then 11 for the jack up to 14 for the ace."""
        return (self & 15) + 1

    @property
    def suit(self) -> Suit:
        return Suit(self >> 4)

    @classmethod
    def parse(cls, text: str) -> "Card":
        """The card that `text` names, such as "QS", "10h" or "HA"."""
        if not isinstance(text, str):
            raise InputError(f"{quoted(text)} is not a card; expected text such as 'QS'")
        names = card_names(text)
        if len(names) != 1:
            raise InputError(f"{quoted(text)} names {len(names)} cards; expected one, such as 'QS'")
        return cls[names[0]]

    def __str__(self) -> str:
        return self.name

    def __format__(self, spec: str) -> str:
        return format(self.name, spec)

    def __repr__(self) -> str:
        return f"Card.parse({self.name!r})"
