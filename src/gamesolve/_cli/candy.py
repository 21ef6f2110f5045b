"""`candy`: who wins, and how."""

import argparse
import re
import unicodedata
from decimal import Decimal

from gamesolve import InputError
from gamesolve._core.text import brief
from gamesolve.games.candy import Boxes, Candy, always_wins, losing_starts, winning_move

_INTEGER = re.compile(r"[+-]?[0-9]+")
_STRATEGY = """\
Always leave three boxes whose counts 2 divides equally often, such as three odd counts. To do so:
  1. Keep a box whose count 2 divides least often. Let p be the largest power of two that divides it.
  2. Choose a box whose count 2 divides more often. There is always one.
  3. Empty the third box, and move p candies into it from the chosen box.
No reply leaves such boxes, so the second player is the one who comes to face (1, 1, 1)."""


def run(options: argparse.Namespace) -> None:
    if bool(options.boxes) == (options.total is not None):
        raise InputError("expected either three boxes, such as 7 8 17, or a total, such as --total 32")
    if options.boxes:
        print(_verdict(_read_boxes(" ".join(options.boxes))), flush=True)
    else:
        print(_verdict_on_total(_read_total(options.total)), flush=True)


def _read_total(typed: str) -> int:
    text = unicodedata.normalize("NFKC", typed).strip()
    if not _INTEGER.fullmatch(text):
        raise InputError(f"the total is {brief(typed)}; expected an integer of 3 or more, in plain digits")
    return int(Decimal(text))


def _read_boxes(typed: str) -> Boxes:
    text = unicodedata.normalize("NFKC", typed).strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].strip()
    if re.search(r"[0-9],[0-9]{3}\b", text) and re.search(r"[0-9],?\s+[0-9]", text):
        raise InputError(f"{brief(typed)} is ambiguous; write the counts with no thousands separator")
    words = re.split(r"\s*[,;]\s*|\s+", text.removesuffix(","))
    for word in words:
        if not _INTEGER.fullmatch(word):
            raise InputError(f"a box holds {brief(word)}; expected an integer of 1 or more")
    if len(words) != 3:
        raise InputError(f"expected three boxes, such as 7 8 17, but {brief(typed)} has {len(words)}")
    return Boxes(*(int(Decimal(word)) for word in words))  # int() refuses text of thousands of digits.


def _verdict(boxes: Boxes) -> str:
    game, move = Candy(), winning_move(boxes)
    if move is not None:
        return (
            f"The first player wins: empty box {move.empty + 1}, then move {Decimal(move.take)} "
            f"from box {move.split + 1} into it, leaving {game.show(game.play(boxes, move))}."
        )
    if boxes == Boxes(1, 1, 1):
        return "The second player wins: the first has no move."
    return f"The second player wins: every move from {game.show(boxes)} loses."


def _verdict_on_total(total: int) -> str:
    if always_wins(total):
        return f"The first player wins every start with {Decimal(total)} candies.\n{_STRATEGY}"
    start = Candy().show(next(losing_starts(total)))
    return (
        f"The first player does not win every start with {Decimal(total)} candies: "
        f"{start} loses, since 2 divides its three counts equally often."
    )
