"""The public names, which can never be withdrawn, and their types."""

import enum
import importlib
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import gamesolve
import gamesolve.games

GAME = "bounds candidates final_score key moves play plays_again priority replay reward show validate version"
POSITION = {"Position": "turn"}
# Each module's names, and the public members that each class adds to those of its bases.
PUBLIC = {
    "gamesolve": {
        "Bot": "choose",
        "CacheError": "",
        "ChanceGame": "chances final_score key moves play plays_again replay reward show validate version",
        "CompileError": "",
        "CycleError": "",
        "Decision": "distance estimate lower move stats upper",
        "Expectations": "best_moves close error items load move_values save value",
        "Game": GAME,
        "GameSolveError": "",
        "ImpartialGame": "nim_value parts",
        "InputError": "",
        "LastMoveWins": "",
        "LimitError": "",
        "Outcome": "DRAW LOSS WIN",
        "Progress": "lower nodes note seconds upper",
        "ReviewedMove": "best_moves lead loss move state",
        "RulesError": "",
        "Solution": "move stats value",
        "Solver": "best_line best_moves move_values outcome review solve solve_many stats strategy value "
        "win_in winning_moves",
        "SolverOptions": "",
        "Stats": "cache_hits engine engine_note nodes seconds",
        "Strategy": "items load move on_turn plies save score",
        "Tablebase": "best_line best_moves close counts distance grundy items load save strategy value",
        "expect": "",
        "grundy": "",
        "solve": "",
        "tabulate": "",
    },
    "gamesolve.caches": {"Cache": "get", "LRUCache": "get", "NoCache": "get", "SqliteCache": "close get"},
    "gamesolve.testing": {
        "Coverage": "complete states",
        "check_cache": "",
        "check_game": "",
        "count_states": "",
        "reference_value": "",
    },
    "gamesolve.adapters": {"EasyAI": "start wrap", "OpenSpiel": "start wrap"},
    "gamesolve.diagram": {"game_tree": ""},
    "gamesolve.explorer": {"explore": ""},
    "gamesolve.games.hearts": {
        "Card": "parse rank suit",
        "Hearts": "",
        "HeartsState": "hand led turn",
        "Player": "ALICE BOB",
        "Suit": "CLUBS DIAMONDS HEARTS SPADES",
        "Variant": "points trumps",
        "Verdict": "alice_hearts alice_wins bob_hearts",
        "deal": "",
        "verdict": "",
    },
    "gamesolve.games.candy": {
        "Boxes": "a b c",
        "Candy": "",
        "Move": "empty split take",
        "always_wins": "",
        "is_winning": "",
        "losing_starts": "",
        "winning_move": "",
    },
    "gamesolve.games.heaps": {
        "Heaps": "",
        "Move": "heap left right",
        "Nim": "",
        "Octal": "code period values",
    },
    "gamesolve.games.connect_four": {"ConnectFour": "from_grid height parse start width", **POSITION},
    "gamesolve.games.mnk": {"MNK": "columns k rows start", **POSITION},
    "gamesolve.games.kalah": {
        "Kalah": "empty_capture from_pits pits seeds start",
        "Position": "mine theirs turn",
    },
    "gamesolve.games.dots_and_boxes": {"DotsAndBoxes": "columns rows start", **POSITION},
    "gamesolve.games.domineering": {"Domineering": "columns rows start", **POSITION},
    "gamesolve.games.mu_torere": {"MuTorere": "start", **POSITION},
    "gamesolve.games.pig": {"Pig": "goal start", "Position": "mine rolling theirs total turn"},
    "gamesolve.games.ur": {"Ur": "pieces start", "Position": "finished turn"},
    "gamesolve.games.othello": {
        "Othello": "columns from_grid parse rows start",
        "Position": "mine theirs turn",
    },
}


def added_members(value):
    if not isinstance(value, type):
        return ""
    names = {*vars(value), *(value.__members__ if issubclass(value, enum.Enum) else ())}
    names.update(field.name for field in getattr(value, "__attrs_attrs__", ()))  # Not all have slots.
    if issubclass(value, gamesolve.Tablebase | gamesolve.Expectations):
        names.update(vars(value.__base__))  # Their shared base is private.
        return " ".join(sorted(name for name in names if name[0] != "_"))
    inherited = {name for base in value.__mro__[1:] for name in vars(base)}
    cards = {name for name in names if re.fullmatch("[2-9TJQKA][CDHS]", name)}
    return " ".join(sorted(name for name in names - inherited - cards if name[0] != "_"))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_names_are_these_and_the_reference_has_them(name):
    module = importlib.import_module(name)
    assert {each: added_members(getattr(module, each)) for each in module.__all__} == PUBLIC[name]
    reference = (Path(__file__).parents[1] / "docs" / "api.md").read_text("utf-8")
    if f"## `{name}`\n" in reference:
        section = reference.split(f"## `{name}`\n")[1].split("\n## ")[0]
    else:  # A row of the table of games, with what the text above it says of them all.
        games = reference.split("## The other games\n")[1]
        section = games.split("|")[0] + games.split(f"| `{name}` |")[1].split("\n")[0]
    assert {*PUBLIC[name], *" ".join(PUBLIC[name].values()).split()} <= set(re.findall(r"\w+", section))


def test_there_are_no_other_modules():
    found = {
        module.name
        for package in (gamesolve, gamesolve.games)
        for module in pkgutil.iter_modules(package.__path__, package.__name__ + ".")
        if "._" not in module.name
    }
    others = {
        "gamesolve." + name
        for name in ("analysis", "bot", "chance", "errors", "game", "games", "solver", "strategy")
    }
    assert found == PUBLIC.keys() - {"gamesolve"} | others


TYPED_PROGRAM = """
from fractions import Fraction
from typing import assert_type
import attrs
from gamesolve import Bot, Expectations, LastMoveWins, Solver, Tablebase, expect, solve, tabulate
from gamesolve.caches import LRUCache
from gamesolve.games.hearts import Card, Hearts, deal, verdict
from gamesolve.games.ur import Position, Ur

@attrs.frozen
class Take(LastMoveWins[int, int]):
    def moves(self, pile: int) -> list[int]:
        return [1]

    def play(self, pile: int, count: int) -> int:
        return pile - count

    def bounds(self, pile: int) -> tuple[int, int]:
        return -1, 1

assert_type(solve(Hearts(), deal("2H", "3H"), cache={}, time_limit=1).move, Card | None)
assert_type(Solver(Take(), cache=LRUCache(8)).move_values(3), dict[int, int])
assert_type(tabulate(Take(), 3).best_line(3), tuple[int, ...])
assert_type(list(tabulate(Take(), starts=range(3)).items()), list[tuple[int, int]])
with Tablebase.load("take.table", Take()) as loaded:
    assert_type(loaded, Tablebase[int, int])
assert_type(Bot(Take(), evaluate=lambda pile: -pile, table=tabulate(Take(), 3)).choose(3).move, int | None)
Bot(Take(), evaluate=lambda pile: pile / 2)  # misuse
assert_type(expect(Ur(), Ur().start()), Expectations[Position, int, float])
rough: Expectations[Position, int] = expect(Ur(), Ur().start())
rough = expect(Ur(), Ur().start(), exact=True)  # misuse
assert_type(expect(Ur(), Ur().start(), exact=True).move_values(Ur().start()), dict[int, Fraction])
assert_type(Expectations.load("ur.table", Ur()).best_moves(Ur().start()), tuple[int, ...])
solve(Ur(), Ur().start())  # misuse
expect(Take(), 3)  # misuse
tabulate(Take(), 3).grundy("3")  # misuse
solve(Take(), 3, engine="quick")  # misuse
solve(Take(), 3, thread=2)  # misuse
Solver(Take()).solve("3")  # misuse
verdict(deal("2H", "3H"), threads="2")  # misuse
solve(Take(), 3).value = 0  # misuse
"""


def test_mypy_accepts_use_and_rejects_misuse(tmp_path):
    (tmp_path / "program.py").write_text(TYPED_PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    misuses = {
        number for number, line in enumerate(TYPED_PROGRAM.split("\n"), 1) if line.endswith("# misuse")
    }
    assert set(map(int, re.findall(r"^program\.py:(\d+): error", report, re.M))) == misuses, report
