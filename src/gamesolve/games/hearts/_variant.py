"""Hearts with other points for some cards, and with trumps."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from statistics import mode
from typing import Any, ClassVar

import attrs

from gamesolve import InputError
from gamesolve.games._text import quoted
from gamesolve.games.hearts._cards import Card, Suit
from gamesolve.games.hearts._masks import can_always_duck, cards_in, place, runs_continued, suit_of
from gamesolve.games.hearts._rules import Hearts, HeartsState, playable
from gamesolve.games.hearts._spelling import suit_name

_Points = tuple[tuple[Card, int], ...]


def _read_points(points: Mapping[Any, int] | Iterable[tuple[Card | str, int]] | None) -> _Points:
    try:
        pairs = dict(() if points is None else points)
    except (TypeError, ValueError):
        raise InputError(f"points is {quoted(points)}; expected a mapping such as {{'QS': 13}}") from None
    counts: dict[Card, int] = {}
    for name, count in pairs.items():
        card = name if isinstance(name, Card) else Card.parse(name)
        if type(count) is not int:
            raise InputError(f"points gives {card} {quoted(count)}; expected an integer")
        if card in counts:
            raise InputError(f"points names {card} twice")
        counts[card] = count
    return tuple(sorted(counts.items()))


def _read_trumps(trumps: Suit | str | None) -> Suit | None:
    if trumps is None or isinstance(trumps, Suit):
        return trumps
    for suit in Suit:
        if isinstance(trumps, str) and suit_name(trumps) in (suit.name, suit.name[0], suit.name[:-1]):
            return suit
    raise InputError(f"trumps is {quoted(trumps)}; expected a suit such as 'S' or Suit.SPADES, or None")


# With slots, cached properties make every attribute slower to read. The inherited pickling knows no fields.
@attrs.frozen(kw_only=True, slots=False, getstate_setstate=True)
class Variant(Hearts):
    """The value is the points that the opponent will still take, minus those that the mover will.

    `points`, such as `{"QS": 13}`, replaces the count of the cards that it names; otherwise a heart counts
    1 and any other card 0. A card of the suit `trumps` beats any other suit. Players still follow suit.
    """

    version: ClassVar[int] = 1

    points: _Points = attrs.field(default=None, converter=_read_points)
    trumps: Suit | None = attrs.field(default=None, converter=_read_trumps)

    # Rules

    def plays_again(self, state: HeartsState, move: Card) -> bool:
        led = state._led
        return led != 0 and (move > led if move >> 4 == led >> 4 else self._trumps >> move & 1 == 1)

    def reward(self, state: HeartsState, move: Card) -> int:
        if not state._led:
            return 0
        points = self._points[move] + self._points[state._led]
        return -points if self.plays_again(state, move) else points

    # Hints

    def key(self, state: HeartsState) -> tuple[int, int, int, int]:  # type: ignore[override]
        """Only the order of ranks within a suit matters, and where the special cards stand in it."""
        held = state._mine | state._theirs
        specials, places, trick = held & self._specials, 0, 0
        for card in cards_in(specials):
            places |= 1 << place(card, held)
        if led := state._led:
            trick = 1 + (led & 48) + (state._mine & suit_of(led) & (1 << led) - 1).bit_count()
            trick += 64 * led * (self._specials >> led & 1)
        return 2 * state._my_order + state._their_order, specials, places, trick

    def bounds(self, state: HeartsState) -> tuple[int, int]:
        """Only the points that are left count, and a follower who can duck every trick need take none."""
        cards, stake, total = state._mine | state._theirs | 1 << state._led, 0, 0
        for points, mask in self._cards_by_points:
            count = (cards & mask).bit_count()
            stake, total = stake + count * abs(points), total + count * points
        # With no more trumps than the leader, the follower always has another card to discard.
        may_ruff = (state._theirs & self._trumps).bit_count() > (state._mine & self._trumps).bit_count()
        if state._led or may_ruff or not can_always_duck(state._their_order, state._my_order):
            return -stake, stake
        return -stake, -total

    def candidates(self, state: HeartsState) -> Iterator[Card]:
        """Cards of one suit and one count, with no other card in play between them, are equivalent."""
        in_play = state._mine | state._theirs | 1 << state._led
        touching = runs_continued(state._mine & ~self._specials, in_play) & ~self._specials
        return cards_in(playable(state) & ~touching)

    def priority(self, state: HeartsState, move: Card) -> int:
        """The order that suits `Hearts` serves here too."""
        return super().priority(state, move)

    # The deck

    @cached_property
    def _points(self) -> tuple[int, ...]:
        """The count of each card, by its bit."""
        counts = {card.value: int(card.suit is Suit.HEARTS) for card in Card} | dict(self.points)
        return tuple(counts.get(bit, 0) for bit in range(64))

    @cached_property
    def _cards_by_points(self) -> tuple[tuple[int, int], ...]:
        return tuple(
            (points, sum(1 << card for card in Card if self._points[card] == points))
            for points in sorted(set(self._points) - {0})
        )

    @cached_property
    def _specials(self) -> int:
        """The cards that count otherwise than most of their suit."""
        usual = [mode(self._points[card] for card in Card if card.suit is suit) for suit in Suit]
        return sum(1 << card for card in Card if self._points[card] != usual[card.suit])

    @cached_property
    def _trumps(self) -> int:
        return 0 if self.trumps is None else suit_of(16 * self.trumps)
