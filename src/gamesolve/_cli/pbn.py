"""The deals in a file of Portable Bridge Notation. Two hands are known, and the first of them is Alice's."""

import re
from collections.abc import Iterable, Iterator

from gamesolve import InputError
from gamesolve._cli.hand_lines import starts_a_deal
from gamesolve._cli.lines import blamed_on
from gamesolve._core.text import brief
from gamesolve.games.hearts import HeartsState, deal

_QUOTES = '"\u201c\u201d'
_EXAMPLE = '[Deal "N:7.AJ.. .53.T. - -"]'
_SEAT = re.compile(r"\s*[NESW]\s*:", re.IGNORECASE)
_TAG = rf"\[\s*(?P<name>\w+)\s*[{_QUOTES}](?P<value>(?:\\.|[^\\{_QUOTES}])*)[{_QUOTES}]\s*\]"
_TOKEN = re.compile(rf"{_TAG}|(?P<broken>\[\s*(?i:deal)\b)|^%.*|;.*|\{{[^}}]*(?:\}}|(?P<open>$))")
_HAND = re.compile(r"(?<![\w.])(?!\.\.\.(?!\w))(?:[SHDC]?[0-9TJQKA-]{0,14}\.){3}")
_SECTION = re.compile("auction|play|note|.*table")  # These tags are followed by lines of their own.


def is_pbn(text: str) -> bool:
    """Whether a file with this line at its top is PBN."""
    return bool(
        text.startswith("%") or re.match(rf"\s*\[\s*[A-Za-z]\w*\s+[{_QUOTES}]", text) or _SEAT.match(text)
    )


def read_pbn(lines: Iterable[str]) -> Iterator[HeartsState]:
    """Each Deal tag, or line that holds just the value of one. Other tags and comments are passed over."""
    comment_line: int | None = None  # Where a comment in braces began that is not yet closed.
    tag, state = "", None  # The last of each.
    for number, text in enumerate(lines, 1):
        if comment_line is None and _SEAT.match(text):
            text = f'[Deal "{text.partition("#")[0]}"]'
        began, comment_line = comment_line, None
        whole = text if began is None else "{" + text
        for token in _TOKEN.finditer(whole):
            tag = (token["name"] or tag).lower()
            with blamed_on(number):
                if token["broken"]:
                    raise InputError(f"{brief(text)} is not a tag such as {_EXAMPLE}")
                if token["name"] and tag == "deal":
                    # In PBN, # repeats the tag's last value.
                    state = state if state is not None and token["value"] == "#" else _deal_in(token["value"])
                    yield state
            if token["open"] is not None:
                comment_line = began if began and token.start() == 0 else number
        rest = _TOKEN.sub("", whole).partition("#")[0]
        if not _SECTION.fullmatch(tag) and (_HAND.search(rest) or starts_a_deal(rest)):
            raise InputError(f"line {number}: {brief(text)} has cards outside a tag such as {_EXAMPLE}")
    if comment_line is not None:
        raise InputError(f"line {comment_line}: the comment that starts with {{ is never closed")


def _deal_in(value: str) -> HeartsState:
    hands = [hand for hand in _SEAT.sub("", value, count=1).split() if hand.strip(".-")]
    if len(hands) != 2:
        raise InputError(
            f"the deal has {len(hands)} known {'hand' if len(hands) == 1 else 'hands'}, "
            "but this is Hearts for two players; "
            "give Alice's hand and then Bob's, and write - for the other two"
        )
    return deal(*hands)
