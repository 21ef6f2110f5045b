"""Solve two-player games of perfect information exactly."""

from gamesolve._core.options import SolverOptions
from gamesolve._results import Decision, Outcome, Progress, ReviewedMove, Solution, Stats
from gamesolve.analysis.grundy import grundy
from gamesolve.analysis.tablebase import Tablebase, tabulate
from gamesolve.bot import Bot
from gamesolve.chance import Expectations, expect
from gamesolve.errors import (
    CacheError,
    CompileError,
    CycleError,
    GameSolveError,
    InputError,
    LimitError,
    RulesError,
)
from gamesolve.game import ChanceGame, Game, ImpartialGame, LastMoveWins
from gamesolve.solver import Solver, solve
from gamesolve.strategy import Strategy

__version__ = "0.2.0"

__all__ = [
    "Bot",
    "CacheError",
    "ChanceGame",
    "CompileError",
    "CycleError",
    "Decision",
    "Expectations",
    "Game",
    "GameSolveError",
    "ImpartialGame",
    "InputError",
    "LastMoveWins",
    "LimitError",
    "Outcome",
    "Progress",
    "ReviewedMove",
    "RulesError",
    "Solution",
    "Solver",
    "SolverOptions",
    "Stats",
    "Strategy",
    "Tablebase",
    "expect",
    "grundy",
    "solve",
    "tabulate",
]
