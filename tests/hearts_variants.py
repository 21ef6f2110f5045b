"""The games in games/data/hearts-variants.db. This module's name and its classes' names are in that file."""

from gamesolve.games.hearts import Hearts, Suit

HANDS = "AH 4H 3C 9D", "QS 8H 2H 5C"


class LastTrickCounts(Hearts):
    version = 1

    def final_score(self, state):
        return -1


class Restated(Hearts):
    version = 1
    plays_again = Hearts.plays_again


class Trumps:
    version = 1

    def plays_again(self, state, card):
        led = state.led
        return led is not None and (
            card.rank > led.rank if card.suit == led.suit else card.suit == Suit.SPADES
        )


class SpadesAreTrumps(Hearts):
    version = 1
    plays_again = Trumps.plays_again


class Inherited(SpadesAreTrumps):
    version = 1


class Mixed(Trumps, Hearts):
    version = 1


KEPT = [Hearts(), LastTrickCounts(), Restated()]
REVISED = [SpadesAreTrumps(), Inherited(), Mixed()]
