"""The rules of two-player Hearts with open hands, and the hints that make it quick to solve."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

import attrs

from gamesolve import Game, InputError
from gamesolve.games._replay import replay_by
from gamesolve.games._text import quoted
from gamesolve.games.hearts._cards import Card, Player, Suit
from gamesolve.games.hearts._masks import can_always_duck, cards_in, place, runs_continued, suit_of
from gamesolve.games.hearts._spelling import card_names

_LANE = 0xFFFF
_HEARTS = _LANE << 16 * Suit.HEARTS


@attrs.frozen(repr=False)
class HeartsState:
    """A position, at the start of a trick or in the middle of one. `deal` builds one."""

    _mine: int  # The hand of the player on turn.
    _theirs: int
    _led: int  # 0 at the start of a trick.
    _turn: int
    # The same two hands with the gaps between ranks closed up, kept because `key` needs them at every node.
    _my_order: int
    _their_order: int

    @property
    def turn(self) -> Player:
        return Player(self._turn)

    @property
    def led(self) -> Card | None:
        """The card on the table, or `None` at the start of a trick."""
        return Card(self._led) if self._led else None

    def hand(self, player: Player) -> tuple[Card, ...]:
        """The cards that a player still holds, in ascending order."""
        return tuple(cards_in(self._mine if Player(player) == self._turn else self._theirs))

    def __repr__(self) -> str:
        alice, bob = (" ".join(map(str, self.hand(player))) for player in Player)
        return f"<HeartsState Alice: {alice}; Bob: {bob}; led: {self.led}; turn: {self.turn.name}>"


def new_state(leader_hand: Iterable[Card], other_hand: Iterable[Card], leader: Player) -> HeartsState:
    """The start of a trick. It trusts that the hands are equally long and share no card."""
    mine, theirs = (sum(1 << card for card in hand) for hand in (leader_hand, other_hand))
    my_order, their_order = (
        sum(1 << place(card, mine | theirs) for card in cards_in(hand)) for hand in (mine, theirs)
    )
    return HeartsState(mine, theirs, 0, int(leader), my_order, their_order)


def playable(state: HeartsState) -> int:
    return (state._led and state._mine & suit_of(state._led)) or state._mine


def hearts_left(state: HeartsState) -> int:
    """The hearts in both hands and on the table."""
    return ((state._mine | state._theirs | 1 << state._led) & _HEARTS).bit_count()


@attrs.frozen
class Hearts(Game[HeartsState, Card]):
    """The value is the hearts that the opponent will still take, minus those that the mover will."""

    version: ClassVar[int] = 1

    # Rules

    def moves(self, state: HeartsState) -> list[Card]:
        return list(cards_in(playable(state)))

    def play(self, state: HeartsState, move: Card) -> HeartsState:
        mine, theirs = state._mine ^ 1 << move, state._theirs
        above = (suit_of(move) >> 1) & -(1 << place(move, mine | theirs))
        my_order = state._my_order & ~above | state._my_order >> 1 & above
        their_order = state._their_order & ~above | state._their_order >> 1 & above
        if self.plays_again(state, move):
            return HeartsState(mine, theirs, 0, state._turn, my_order, their_order)
        return HeartsState(
            theirs, mine, 0 if state._led else move + 0, state._turn ^ 1, their_order, my_order
        )

    def plays_again(self, state: HeartsState, move: Card) -> bool:
        """Whether the card takes the trick, so that its player leads to the next."""
        led = state._led
        return led != 0 and move > led and move >> 4 == led >> 4

    def reward(self, state: HeartsState, move: Card) -> int:
        if not state._led:
            return 0
        hearts = ((1 << move | 1 << state._led) & _HEARTS).bit_count()
        return -hearts if self.plays_again(state, move) else hearts

    def final_score(self, state: HeartsState) -> int:
        return 0

    # Hints

    def key(self, state: HeartsState) -> int:
        """Only the order of ranks within a suit matters, and the three other suits are interchangeable."""
        # In each lane, the mover's cards plus a row of ones for all the cards tell who holds which.
        codes = 2 * state._my_order + state._their_order
        clubs, diamonds, spades = codes & _LANE, codes >> 16 & _LANE, codes >> 48
        trick = 0
        if state._led:
            suit = state._led >> 4
            trick = 2 + 2 * (state._mine & suit_of(state._led) & (1 << state._led) - 1).bit_count()
            trick += suit == Suit.HEARTS
            clubs, diamonds, spades = (  # The led suit sorts last.
                clubs | (suit == Suit.CLUBS) << 14,
                diamonds | (suit == Suit.DIAMONDS) << 14,
                spades | (suit == Suit.SPADES) << 14,
            )
        low, high = min(clubs, diamonds, spades), max(clubs, diamonds, spades)
        middle = clubs ^ diamonds ^ spades ^ low ^ high
        return trick << 56 | (codes >> 32 & _LANE) << 42 | (high & 0x3FFF) << 28 | middle << 14 | low

    def bounds(self, state: HeartsState) -> tuple[int, int]:
        """Only the hearts that are left count, and a leader who cannot lose a trick takes them all."""
        hearts = hearts_left(state)
        if not state._led and can_always_duck(state._their_order, state._my_order):
            return -hearts, -hearts
        return -hearts, hearts

    def candidates(self, state: HeartsState) -> Iterator[Card]:
        """Cards of one suit with no card of the opponent's between them are equivalent."""
        in_play = state._mine | state._theirs | 1 << state._led
        return cards_in(playable(state) & ~runs_continued(state._mine, in_play))

    def priority(self, state: HeartsState, move: Card) -> int:
        """The weights were fitted to make the search of random deals small."""
        suit, below = suit_of(move), (1 << move) - 1
        is_heart = move >> 4 == Suit.HEARTS
        if state._led and move >> 4 == state._led >> 4:  # Follow high, but stay under a heart.
            return (move & 15) - 8 * (is_heart and move > state._led)
        mine, theirs = state._mine & suit, state._theirs & suit
        if not theirs:  # A suit that the opponent has left keeps for later.
            return -8 if state._led else -36
        held, against = mine.bit_count(), theirs.bit_count()
        under, beaten = (mine & below).bit_count(), (theirs & below).bit_count()
        if state._led:  # Discard hearts, and from short suits.
            return 8 * is_heart + 16 * (held == 1) - 10 * (held > against) + 4 * (under < beaten)
        # Lead high in a side suit, to strip the opponent of it.
        short = 16 * (held == 1) + 32 * (against == 1)
        return 16 * beaten - 4 * under + 24 * (beaten == against) + short - 32 * is_heart

    # Conveniences

    def validate(self, state: HeartsState) -> None:
        if not isinstance(state, HeartsState):
            raise InputError(f"expected a HeartsState, as deal() gives, not {quoted(state)}")

    def show(self, state: HeartsState) -> str:
        lines = [
            f"{player.name.title() + ':':6} {' '.join(map(str, state.hand(player))) or '-'}"
            for player in Player
        ]
        name = state.turn.name.title()
        if state._mine:
            lines.append(f"{name} to lead" if state.led is None else f"{name} to play to {state.led}")
        return "\n".join(lines)

    def replay(self, state: HeartsState, moves: Iterable[Card | str]) -> HeartsState:
        """As `Game.replay`. The cards may be text, as for `deal`: "4C 8C" or ["4C", "8C"]."""

        def legal_card(state: HeartsState, entry: object) -> Card | None:
            for known in self.moves(state):  # A subclass may have moves that are text.
                if known == entry:
                    return known
            return legal_card(state, Card.parse(entry)) if isinstance(entry, str) else None

        def spell(entry: object) -> str:
            return str(entry) if isinstance(entry, Card | str) else quoted(entry)

        record = card_names(moves) if isinstance(moves, str) else moves
        return replay_by(legal_card, self, state, record, spell)
