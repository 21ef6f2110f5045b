"""Deals written as a hand on each line, with labels, a hand size and comments where the writer likes."""

import contextlib
import re
from collections.abc import Iterable, Iterator

import attrs

from gamesolve import InputError
from gamesolve._cli.lines import blamed_on
from gamesolve._core.text import brief
from gamesolve.games.hearts import Card, HeartsState, Player, deal
from gamesolve.games.hearts._notation import MAX_HAND, read_hand
from gamesolve.games.hearts._spelling import MAX_CHARACTERS, card_names, plain, words_of

_LABEL = re.compile(r"""[\s,;"']*(alice|bob)\b(?:['\u2019]s (?:hand|cards))?["']?\s*[:=]?""", re.IGNORECASE)
_SIZE = re.compile(r"([0-9]{1,9})(?:\.0+)?")
_BORDERS = ",;\t"
_CELL_BORDER = re.compile(f"[{_BORDERS}]")
# A table parts its cells by one kind of border, or by quotes, and a cell may hold the other kinds.
_WAYS_TO_PART = (_CELL_BORDER, *map(re.compile, _BORDERS), re.compile('"'))


@attrs.frozen
class _Line:
    number: int
    text: str

    def error(self, message: str) -> InputError:
        return InputError(f"line {self.number}: {message}")

    def __str__(self) -> str:
        return brief(self.text)


@attrs.frozen
class _Hand:
    line: _Line
    owner: Player
    labelled: bool
    cards: list[Card]


def read_hand_lines(lines: Iterable[str]) -> Iterator[HeartsState]:
    """Each deal as soon as its last line has been read. An `InputError` gives the line's number."""
    rest = _significant(lines)
    for line in rest:
        size = _size_on(line)
        if size is not None:
            line = _next(rest, line, f"the hand size {line} is not followed by a deal")
        first = _hand_from(line, rest, size, after=None)
        missing = _other(first.owner).name.title()
        line = _next(rest, first.line, f"half a deal: {first.line} is not followed by {missing}'s hand")
        second = _hand_from(line, rest, size, after=first)
        if size is None and not first.labelled:
            _refuse_a_deal_on_each_line(first, second)
        cards = {hand.owner: hand.cards for hand in (first, second)}
        with blamed_on(second.line.number):
            state = deal(cards[Player.ALICE], cards[Player.BOB])
        yield state


def starts_a_deal(text: str) -> bool:
    """Whether a line has a label or cards, and so is no title."""
    with contextlib.suppress(InputError):
        return bool(_LABEL.match(plain(text)) or card_names(text.replace("[", "").replace("]", "")))
    return False


def _significant(lines: Iterable[str]) -> Iterator[_Line]:
    """The lines that say something, without comments. A list that spans several lines becomes one."""
    unclosed: _Line | None = None
    found, number = False, 0
    for number, text in enumerate(lines, 1):
        line = _Line(number, text.partition("#")[0].strip(" \r\n"))  # A tab may border an empty cell.
        if unclosed is not None:
            line = _Line(unclosed.number, f"{unclosed.text} {line.text}")
        is_open = line.text.count("[") > line.text.count("]") and len(line.text) <= MAX_CHARACTERS
        unclosed = line if is_open else None
        if not is_open and words_of(line.text):
            found = True
            yield line
    if unclosed is not None:
        raise unclosed.error(f"the list {unclosed} is never closed")
    if not found:
        last = _Line(max(number, 1), "")
        raise last.error("the input ends with no deal; expected Alice's hand and Bob's, a line each")


def _next(rest: Iterator[_Line], last: _Line, complaint: str) -> _Line:
    line = next(rest, None)
    if line is None:
        raise last.error(complaint)
    return line


def _other(player: Player) -> Player:
    return Player(1 - player)


def _size_on(line: _Line) -> int | None:
    match = _SIZE.fullmatch(" ".join(words_of(line.text)))
    if match is None:
        return None
    if not 1 <= int(match[1]) <= MAX_HAND:
        raise line.error(f"the hand size is {line}; expected 1 to {MAX_HAND}")
    return int(match[1])


def _hand_from(line: _Line, rest: Iterator[_Line], size: int | None, *, after: _Hand | None) -> _Hand:
    """The hand that starts on `line`, which may hold only its label."""
    text = plain(line.text)
    label = _LABEL.match(text)
    owner = Player.ALICE if after is None else _other(after.owner)
    if label is not None:
        named = Player.BOB if label[1].lower() == "bob" else Player.ALICE
        if after is not None and after.labelled and named is not owner:
            raise line.error(f"half a deal: expected {owner.name.title()}'s hand, not {line}")
        owner, text = named, text[label.end() :]
        if not words_of(text):
            complaint = f"the label {line} is not followed by a hand"
            below = _next(rest, line, complaint)
            if _LABEL.match(plain(below.text)):
                raise line.error(complaint)
            line, text = below, below.text
    if _size_on(line) is not None:
        raise line.error(f"expected {owner.name.title()}'s hand, not the number {line}")
    with blamed_on(line.number):
        cards = read_hand(text, owner)
    # Without this rule, a hand that runs on to a second line would be read as the other player's.
    if after is not None and after.labelled != (label is not None):
        raise line.error(f"only one of {after.line} and {line} has a label; label both hands or neither")
    if not cards:
        raise line.error(f"{line} holds no card")
    if size is not None and len(cards) != size:
        raise line.error(f"the hand size is {size}, but {line} holds {len(cards)}")
    return _Hand(line, owner, label is not None, cards)


def _refuse_a_deal_on_each_line(first: _Hand, second: _Hand) -> None:
    """Refuse two hands that may be rows of a table with a column for each player."""
    for hand, other in ((first, second), (second, first)):
        if _may_be_a_whole_deal(hand) and (_may_be_a_whole_deal(other) or _may_be_half_a_deal(other)):
            raise hand.line.error(
                f"{hand.line} could be one hand or two; give each hand a line, labelled Alice: or Bob:, "
                "or put the header alice,bob above a deal on each line"
            )


def _may_be_a_whole_deal(hand: _Hand) -> bool:
    """Whether the line is two cells of equally many cards."""
    text = re.sub(r"[][(){}]|Card\.parse", " ", hand.line.text)
    for border in _WAYS_TO_PART:
        cells = _filled(border.split(text))
        if len(cells) == 2 and 2 * len(card_names(cells[0])) == len(hand.cards) >= 4:
            return True
    return False


def _may_be_half_a_deal(hand: _Hand) -> bool:
    """Whether the line is one cell beside an empty one."""
    text = re.sub('"[^"]*"', lambda quoted: _CELL_BORDER.sub(" ", quoted[0]), hand.line.text)
    cells = _CELL_BORDER.split(text)
    return len(cells) > len(_filled(cells)) == 1


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if words_of(cell)]
