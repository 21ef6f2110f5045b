"""A web page in which to click through a solved game."""

from typing import Any

from gamesolve.analysis.tablebase import Tablebase
from gamesolve.chance import Expectations
from gamesolve.explorer._page import Page, page_of
from gamesolve.game import Move, State
from gamesolve.solver import Solver
from gamesolve.strategy import Strategy

__all__ = ["explore"]


def explore(
    source: Solver[State, Move]
    | Tablebase[State, Move]
    | Expectations[State, Move, Any]
    | Strategy[State, Move],
    state: State,
    *,
    max_states: int = 5_000,
) -> Page:
    """Make a page of the `max_states` positions nearest to `state`, with the value of every move in them.

    `page.save(path)` writes it as one HTML file, and it shows itself in a notebook. From a `Strategy` it is
    an opponent, and the reader plays the other side. Where a `Solver` meets its limit, it shows the bounds.
    """
    return page_of(source, state, max_states)
