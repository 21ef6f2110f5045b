"""The command line. Each command is a module with a `run` function, imported only when it is chosen."""

import argparse
import contextlib
import importlib
import io
import math
import os
import re
import sys
from collections.abc import Sequence
from typing import NoReturn, get_args

from gamesolve import GameSolveError, InputError, __version__
from gamesolve._core.options import EngineName

_FAILED = 1
_BAD_INPUT = 2
# What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED = 130
_READER_LEFT = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        options = _parser().parse_args(arguments)
        importlib.import_module(f"{__name__}.{options.command.replace('-', '_')}").run(options)
    except InputError as error:
        return _report(error, _BAD_INPUT)
    except (GameSolveError, MemoryError) as error:
        return _report(error, _FAILED)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:
        # Python would try again to write the rest at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _READER_LEFT if isinstance(error, BrokenPipeError) else _report(error, _FAILED)
    return 0


def _report(error: Exception, status: int) -> int:
    line = re.split(":?\n", str(error))[0] or type(error).__name__
    print(f"gamesolve: {line}", file=sys.stderr)
    return status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a whole number from 1 to 999999999")
    return int(text)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text[:40]!r} is not a number of seconds, such as 0.5")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="gamesolve", description="Solve two-player games exactly.")
    parser.add_argument("--version", action="version", version=f"gamesolve {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")

    def reads_file(command: argparse.ArgumentParser, contents: str) -> None:
        command.add_argument(
            "file", nargs="?", default="-", metavar="FILE", help=f"{contents} (default: standard input)"
        )
        command.add_argument("--jobs", type=_count, default=1, metavar="N", help="solve in N processes")
        command.add_argument(
            "--engine", choices=get_args(EngineName), default="auto", help="what searches (default: auto)"
        )

    hearts = command("hearts", "say Yes or No: does Alice, who leads, win this deal of Hearts")
    reads_file(hearts, "for each deal, Alice's hand and Bob's, a line each, such as AH JH 7S")
    detail = hearts.add_mutually_exclusive_group()
    detail.add_argument("--explain", action="store_true", help="show best play and the worth of each lead")
    detail.add_argument(
        "--played", metavar="CARDS", help='mark the blunders in a record of the play, such as "4C 8C QD"'
    )

    candy = command("candy", "say who wins the candy game, and how")
    candy.add_argument("boxes", nargs="*", metavar="COUNT", help="the three boxes, such as 7 8 17")
    candy.add_argument("--total", metavar="N", help="in place of the boxes: every start with N candies")

    four = command("connect-four", "score Connect Four positions for the player on turn")
    reads_file(four, "a position on each line, as the columns played, such as 4455; - is the empty board")
    four.add_argument("--analyze", action="store_true", help="score each column; - where it cannot be played")
    for name, default, meaning in (
        ("--width", 7, "columns"),
        ("--height", 6, "rows"),
        ("--threads", 1, "threads for each search"),
        ("--memory-mb", 256, "megabytes of table in each process"),
    ):
        four.add_argument(
            name, type=_count, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )

    def names_game(command: argparse.ArgumentParser) -> None:
        command.add_argument(
            "game",
            metavar="GAME",
            help="candy, connect-four, domineering, dots-and-boxes, hearts, kalah, mnk, mu-torere, nim, "
            "octal, othello, pig, tic-tac-toe or ur; or your own file.py:Class or module:Class, with a "
            "method start()",
        )
        command.add_argument(
            "settings", nargs="*", metavar="SETTING", help="for the game, such as width=5 or 3 4 5"
        )

    play = command("play", "play a game against the bot")
    names_game(play)
    play.add_argument("--first", choices=("you", "bot"), default="you", help="who starts (default: you)")
    play.add_argument(
        "--time", type=_seconds, default=1.0, metavar="SECONDS", help="the bot's time a move (default: 1)"
    )
    play.add_argument(
        "--seed", type=int, metavar="N", help="repeats the dice and the deal, and seeds the bot"
    )

    explore = command("explore", "write a web page in which to click through a game")
    names_game(explore)
    explore.add_argument("--out", required=True, metavar="FILE", help="the page, such as game.html")
    explore.add_argument("--strategy", action="store_true", help="make the page an opponent")
    explore.add_argument(
        "--max-states", type=_count, default=5000, metavar="N", help="positions in the page (default: 5000)"
    )
    explore.add_argument(
        "--time", type=_seconds, default=5.0, metavar="SECONDS", help="the solver's time limit (default: 5)"
    )
    explore.add_argument("--seed", type=int, metavar="N", help="repeats the deal")
    return parser
