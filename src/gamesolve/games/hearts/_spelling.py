"""The ways in which people spell cards, read as names such as "TH"."""

import re
import unicodedata

from gamesolve import InputError
from gamesolve.games._text import quoted

RANK_LETTERS = "23456789TJQKA"
SUIT_LETTERS = "CDHS"
MAX_CHARACTERS = 10_000

_SUIT_SIGNS = {"C": "♣♧", "D": "♦♢◆◇", "H": "♥♡❤", "S": "♠♤"}
_LETTERS = str.maketrans(
    # Unicode has a row of 16 playing cards for each suit. Column 12 is the knight.
    {
        0x1F0A0 + 16 * row + column: f" {rank}{suit} "
        for row, suit in enumerate("SHDC")
        for column, rank in zip((*range(1, 12), 13, 14), "A23456789TJQK", strict=True)
    }
    | {ord(sign): suit for suit, signs in _SUIT_SIGNS.items() for sign in signs}
    | {ord(letter.lower()): letter for letter in RANK_LETTERS + SUIT_LETTERS}
)

# Emoji selectors, zero-width characters, direction marks and soft hyphens come along with pasted text.
_INVISIBLE = re.compile("[\ufe0e\ufe0f\ufeff\u200b-\u200f\u202a-\u202e\u2060\xad]")
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_CARD_REPR = re.compile(r"Card\.parse\(('\w\w')\)")
_WORD = re.compile("[^\\s,;'\"`\u2018\u2019\u201a\u201c\u201d\u201e\xab\xbb]+")
_BRACKETS = re.compile(r"[][(){}]")

_RANK = f"[{RANK_LETTERS}]"
_SUIT = f"[{SUIT_LETTERS}]"
# Cards with nothing between them must agree in order: SAKH could also be the ace and king of spades.
_RANK_FIRST = re.compile(f"(?:{_RANK}{_SUIT})+")
_SUIT_FIRST = re.compile(f"(?:{_SUIT}{_RANK})+")
_PBN_SUITS = "SHDC"
_PBN = re.compile(r"\.".join([f"({_RANK}*|-)"] * 4))
_LETTERED_PBN = re.compile(r"\.".join(f"(?:{suit}({_RANK}*|-)|-?)" for suit in _PBN_SUITS))


def words_of(text: str) -> list[str]:
    """What stands between the separators and the quotation marks."""
    return _WORD.findall(plain(text))


def plain(text: str) -> str:
    """The text without JSON's escapes, invisible characters and full-width forms."""
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", _ESCAPES.sub(_unescape, text)))


def _unescape(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")


def suit_name(text: str) -> str:
    """The text in capitals, with a letter for a suit's symbol."""
    return _letters(plain(text)).strip().upper()


def card_names(text: str) -> list[str]:
    """The cards in `text`, in the order written."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{quoted(text)} is longer than {MAX_CHARACTERS:,} characters")
    listed = _CARD_REPR.sub(r"\1", text)
    if "".join(_BRACKETS.findall(listed)) not in ("", "[]", "()", "{}"):
        raise InputError(f"{quoted(text)} is not one list of cards; expected one pair of brackets at most")
    words = words_of(_BRACKETS.sub(" ", listed))
    hand = _letters(words[0]) if len(words) == 1 else ""
    if pbn := _PBN.fullmatch(hand) or _LETTERED_PBN.fullmatch(hand):
        holdings = zip(_PBN_SUITS, pbn.groups(""), strict=True)
        return [rank + suit for suit, ranks in holdings for rank in ranks.strip("-")]
    return [name for word in words for name in _names_in(word)]


def _letters(word: str) -> str:
    return word.translate(_LETTERS).replace("10", "T")


def _names_in(word: str) -> list[str]:
    names: list[str] = []
    for run in _letters(word).split():
        if _RANK_FIRST.fullmatch(run):
            names += (run[at : at + 2] for at in range(0, len(run), 2))
        elif _SUIT_FIRST.fullmatch(run):
            names += (run[at + 1] + run[at] for at in range(0, len(run), 2))
        else:
            raise InputError(f"{quoted(word)} is not a card; {_advice(word)}")
    return names


def _advice(word: str) -> str:
    if any("KNIGHT" in unicodedata.name(character, "") for character in word):
        return "a deck of 52 has no knight"
    if "." in word:
        return "a PBN hand stands alone and is spades.hearts.diamonds.clubs, such as 7.AJ.."
    return "expected a rank (2-10, T, J, Q, K, A) and a suit (C, D, H, S), such as QS"
