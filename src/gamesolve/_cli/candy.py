"""`candy`: who wins, and how."""

import argparse
import re
import reprlib
import unicodedata
from decimal import Decimal

from gamesolve import InputError
from gamesolve.games.candy import Boxes, Candy, winning_move


def run(options: argparse.Namespace) -> None:
    print(_verdict(_read_boxes(" ".join(options.boxes))), flush=True)


def _read_boxes(typed: str) -> Boxes:
    text = unicodedata.normalize("NFKC", typed).strip()
    if text[:1] + text[-1:] in ("()", "[]"):
        text = text[1:-1].strip()
    if re.search(r"[0-9],[0-9]{3}\b", text) and re.search(r"[0-9],?\s+[0-9]", text):
        raise InputError(f"{reprlib.repr(typed)} is ambiguous; write the counts with no thousands separator")
    words = re.split(r"\s*[,;]\s*|\s+", text.removesuffix(","))
    for word in words:
        if not re.fullmatch(r"[+-]?[0-9]+", word):
            raise InputError(f"a box holds {reprlib.repr(word)}; expected an integer of 1 or more")
    if len(words) != 3:
        raise InputError(f"expected three boxes, such as 7 8 17, but {reprlib.repr(typed)} has {len(words)}")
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
