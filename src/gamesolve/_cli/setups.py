"""The game that `play` or `explore` is given: a bundled game by its name, or a user's `module:Class`."""

import ast
import importlib
import inspect
import os
import random
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import attrs

from gamesolve import ChanceGame, Game, InputError
from gamesolve._cli.menu import words_in
from gamesolve._core.text import brief
from gamesolve.games import hearts
from gamesolve.games.candy import Boxes, Candy
from gamesolve.games.heaps import Heaps, Nim, Octal

_DEALT = 13


@attrs.frozen
class Setup:
    game: Game[Any, Any] | ChanceGame[Any, Any]
    start: Any
    note: str = ""
    """What a player must know that the board does not show."""
    parse: Callable[[str], Any] | None = None
    """A function that reads other spellings of a move."""
    first_wins_ties: bool = False
    has_rulers: bool = False
    """Whether the board is a bare grid, whose moves are a row and a column."""
    players: tuple[str, str] | None = None
    """What the board calls the first player and the second."""

    def show(self, state: Any) -> str:
        if not self.has_rulers:
            return self.game.show(state)
        game: Any = self.game
        lines, width = game.show(state).split("\n"), len(str(max(game.rows, game.columns) - 1))
        grid = [["", *range(game.columns)], *([row, *lines[row].split()] for row in range(game.rows))]
        return "\n".join(
            [*(" ".join(f"{cell:>{width}}" for cell in row) for row in grid), *lines[game.rows :]]
        )


@attrs.frozen
class _Settings:
    """The words after the game's name, as typed."""

    values: list[str]
    named: dict[str, str]

    def give_to(self, make: Callable[..., Any], *defaults: Any) -> Any:
        values = [_literal(text) for text in self.values] or ([] if self.named else defaults)
        named = {name: _literal(text) for name, text in self.named.items()}
        signature = inspect.signature(make)
        try:
            signature.bind(*values, **named)
        except TypeError as error:
            takes = ", ".join(signature.parameters) or "none"
            raise InputError(
                f"bad settings: {error}; {getattr(make, '__name__', 'it')} takes {takes}"
            ) from None
        return make(*values, **named)


# The class, its settings if none are typed, and the note.
_BOARDS: dict[str, tuple[str, tuple[int, ...], str]] = {
    "connect-four": ("connect_four:ConnectFour", (), "X moves first. A move is a column."),
    "domineering": (
        "domineering:Domineering",
        (6, 6),
        "Vertical moves first. A move is the row and column, from 0, of a domino's upper or left cell.",
    ),
    "dots-and-boxes": ("dots_and_boxes:DotsAndBoxes", (3, 3), "A move is the number of a line."),
    "kalah": (
        "kalah:Kalah",
        (),
        "A move is a pit, from 1: for the first player below, from the left, and else above, from the right.",
    ),
    "mnk": ("mnk:MNK", (), "X moves first. A move is a row and a column, from 0."),
    "mu-torere": (
        "mu_torere:MuTorere",
        (),
        "X moves first. A move is the point moved from:\n  7 0 1\n  6 8 2\n  5 4 3",
    ),
    "othello": ("othello:Othello", (), "X moves first. A move is a square, such as d3."),
    "pig": ("pig:Pig", (), "X moves first. Holding banks the turn's total, and rolling a 1 loses it."),
    "ur": (
        "ur:Ur",
        (),
        "X moves first. A move is the square moved from, or 0 to enter:\n"
        "  4  3  2  1        14 13\n  5  6  7  8  9  10 11 12",
    ),
}
_BOARDS["tic-tac-toe"] = _BOARDS["mnk"]
_BARE_GRIDS = ("domineering", "mnk", "tic-tac-toe")
_PLAYERS = {"domineering": ("Vertical", "Horizontal"), "dots-and-boxes": None, "kalah": None}  # Else X and O.


def set_up(name: str, words: Sequence[str], rng: random.Random) -> Setup:
    """Make the game of this name. `words` are its settings, each a value or NAME=VALUE."""
    pairs = [word.partition("=") for word in words]
    settings = _Settings(
        [key for key, equals, _ in pairs if not equals],
        {key.replace("-", "_"): value for key, equals, value in pairs if equals},
    )
    if ":" in name:
        return _users(name, settings)
    bundled = name.lower().replace("_", "-")
    if bundled != "hearts":  # Its values are hands. The others' are counts, which may be written 7,8,17.
        settings = attrs.evolve(settings, values=re.findall(r"[^\s,()]+", " ".join(settings.values)))
    if bundled in _BOARDS:
        place, defaults, note = _BOARDS[bundled]
        game = settings.give_to(_find(f"gamesolve.games.{place}"), *defaults)
        players = _PLAYERS.get(bundled, ("X", "O"))
        return Setup(game, game.start(), note, has_rulers=bundled in _BARE_GRIDS, players=players)
    if bundled in _OTHERS:
        return _OTHERS[bundled](settings, rng)
    names = ", ".join(sorted([*_BOARDS, *_OTHERS]))
    raise InputError(
        f"no game is called {brief(name)}; expected file.py:Class, module:Class, or one of {names}"
    )


def _users(name: str, settings: _Settings) -> Setup:
    sys.path.insert(0, os.getcwd())  # `python -m` does this, but a console script does not.
    game = _find(name)
    if inspect.isabstract(game):
        raise InputError(f"{name} lacks {', '.join(sorted(game.__abstractmethods__))}")
    if isinstance(game, type) and not issubclass(game, Game | ChanceGame):
        raise InputError(f"{name} is {brief(game)}; expected a Game or a ChanceGame")
    if not isinstance(game, Game | ChanceGame) and callable(game):
        game = settings.give_to(game)
    elif settings.values or settings.named:
        raise InputError(f"{name} is no class, so it takes no settings")
    if not isinstance(game, Game | ChanceGame):
        raise InputError(f"{name} gives {brief(game)}; expected a Game or a ChanceGame")
    start = getattr(game, "start", None)
    if not callable(start):
        raise InputError(f"{name} has no method start(); add one that gives the first state")
    return Setup(game, _Settings([], {}).give_to(start))


def _find(name: str) -> Any:
    place, _, qualified = name.rpartition(":")
    if file := place if place.endswith(".py") else None:
        if not os.path.isfile(file):
            raise InputError(f"there is no file {brief(file)}")
        folder, place = os.path.split(file.removesuffix(".py"))
        sys.path.insert(0, os.path.abspath(folder))
    if not place or place[0] == ".":
        raise InputError(f"{brief(name)} names no module; expected module:Class, such as my_game:MyGame")
    try:
        found: Any = importlib.import_module(place)
    except ModuleNotFoundError as error:
        raise InputError(f"cannot import {brief(place)}: {error}") from None
    if file and os.path.realpath(getattr(found, "__file__", None) or "") != os.path.realpath(file):
        raise InputError(f"{brief(file)} has the name of another module, {brief(found)}; rename the file")
    for part in qualified.split("."):
        if not hasattr(found, part):
            raise InputError(f"{brief(found)} has nothing called {brief(part)}")
        found = getattr(found, part)
    return found


def _literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return text


def _candy(settings: _Settings, _: random.Random) -> Setup:
    note = (
        "A move empties one box, and splits another by taking candies into the empty one. Boxes count from 0."
    )
    return Setup(Candy(), settings.give_to(Boxes, 7, 8, 17), note)


def _heap_move(typed: str) -> tuple[str, ...]:
    """The spellings of a typed heap move. One that leaves a single heap may go without its last 0."""
    words = words_in(typed).split()
    if len(words) != 2:
        raise InputError(f"{brief(typed)} is not a heap and what is left of it")
    return (*words, "0")


def _nim(settings: _Settings, _: random.Random) -> Setup:
    note = "A move is a heap, from 0, then the counters left in it. Whoever takes the last one wins."
    return Setup(Nim(), settings.give_to(Heaps, 3, 4, 5), note, _heap_move)


def _octal(settings: _Settings, _: random.Random) -> Setup:
    game = Octal(settings.named.pop("code", "0.77"))
    note = "A move is a heap, from 0, then the two heaps left of it. Whoever cannot move loses."
    return Setup(game, settings.give_to(Heaps, 12), note, _heap_move)


def _hearts(settings: _Settings, rng: random.Random) -> Setup:
    cards = _literal(settings.named.pop("cards", str(_DEALT)))
    if type(cards) is not int or not 1 <= 2 * cards <= len(hearts.Card):
        raise InputError(f"cards is {brief(cards)}; expected an integer from 1 to 26")
    dealt = rng.sample(list(hearts.Card), 2 * cards)
    hands: Sequence[Any] = settings.values or (dealt[:cards], dealt[cards:])
    if len(hands) != 2:
        raise InputError('expected two hands, each in quotes, such as "AH JH 7S" "3H TD 5H"')
    game = _Settings([], settings.named).give_to(hearts.Variant) if settings.named else hearts.Hearts()
    note = "Alice leads, and wins a tie. The points in a trick go to the opponent of whoever takes it."
    return Setup(
        game, hearts.deal(*hands), note, hearts.Card.parse, first_wins_ties=True, players=("Alice", "Bob")
    )


_OTHERS = {"candy": _candy, "hearts": _hearts, "nim": _nim, "octal": _octal}
