"""`explore`: a web page of a game."""

import argparse
import os
import random
from typing import Any

from gamesolve import (
    ChanceGame,
    CycleError,
    Game,
    InputError,
    LimitError,
    Solver,
    Strategy,
    Tablebase,
    expect,
    tabulate,
)
from gamesolve._cli.output import announce
from gamesolve._cli.setups import set_up
from gamesolve._core.text import brief
from gamesolve.explorer._page import Captions, Page, page_of

_SMALL_GAME = 200_000  # Positions. Such a game is tabulated, since a table knows distances too.


def run(options: argparse.Namespace) -> None:
    out = options.out
    if (
        os.path.isdir(out)
        or not os.path.basename(out)
        or not os.path.isdir(os.path.dirname(out) or os.curdir)
    ):
        raise InputError(f"--out is {brief(out)}; expected the name of a file, in a folder that exists")
    setup = set_up(options.game, options.settings, random.Random(options.seed))
    game, start = setup.game, setup.start
    name = type(game).__name__ if ":" in options.game else options.game.replace("-", " ").title()
    title = f"{name} ({', '.join(options.settings)})" if options.settings else name
    captions = Captions(title, setup.note, setup.players, setup.first_wins_ties, setup.show)

    def page_from(solved: Solver[Any, Any] | Tablebase[Any, Any]) -> Page:
        source = _strategy(solved, start) if options.strategy else solved
        return page_of(source, start, options.max_states, captions)

    if isinstance(game, ChanceGame):
        if options.strategy:
            raise InputError(f"--strategy needs a game without dice, and {type(game).__name__} has them")
        try:
            table = expect(game, start)
        except LimitError as error:
            reason = str(error).partition(";")[0]
            raise LimitError(f"{title} is too large for a page, so try smaller settings: {reason}") from error
        page = page_of(table, start, options.max_states, captions)
    else:
        try:
            page = page_from(_solved(game, start, options.time))
        except CycleError:
            page = page_from(tabulate(game, start))
    page.save(out)
    print(f"Wrote {out}")


def _solved(game: Game[Any, Any], start: Any, seconds: float) -> Solver[Any, Any] | Tablebase[Any, Any]:
    try:
        return tabulate(game, start, max_states=_SMALL_GAME, time_limit=seconds)
    except LimitError:
        announce(f"The game is too large for a table. Searching it may take {20 * seconds:g} s.")
        return Solver(game, time_limit=seconds)


def _strategy(solved: Solver[Any, Any] | Tablebase[Any, Any], start: Any) -> Strategy[Any, Any]:
    """The strategy of the side that does better, and in a draw that of the second, so the reader starts."""
    try:
        return solved.strategy(start, on_turn=solved.value(start) > 0)
    except LimitError as error:
        raise LimitError(f"found no strategy; try a smaller game, or more --time: {error}") from error
