"""Two-player Hearts with open hands (Codeforces Gym 104531 G)."""

from gamesolve.games.hearts._cards import Card, Player, Suit
from gamesolve.games.hearts._notation import deal
from gamesolve.games.hearts._rules import Hearts, HeartsState
from gamesolve.games.hearts._variant import Variant
from gamesolve.games.hearts._verdict import Verdict, verdict

__all__ = ["Card", "Hearts", "HeartsState", "Player", "Suit", "Variant", "Verdict", "deal", "verdict"]
