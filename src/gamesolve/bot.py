"""An opponent for any game, in any time."""

from collections.abc import Callable
from typing import Any, Generic

from gamesolve._core.cache import Cache
from gamesolve._core.options import EngineName, check_options
from gamesolve._core.text import brief
from gamesolve._results import Decision
from gamesolve.analysis.tablebase import Tablebase
from gamesolve.chance import Expectations
from gamesolve.errors import InputError
from gamesolve.game import ChanceGame, Game, Move, State

__all__ = ["Bot"]

_USUAL_SECONDS = 1.0


class Bot(Generic[State, Move]):
    """Always has a move in time, plays well where it cannot solve, and plays perfectly where it can.

    `evaluate` gives an integer for a state, higher being better for the player on turn. With it the bot uses
    iterative deepening, and without it Monte Carlo tree search. `cache` is an opening book of proofs, as for
    a `Solver`, and `table` is used wherever it has the position. What it learns is kept from move to move,
    within `memory_mb`. `threads` applies to the compiled engine.
    """

    def __init__(
        self,
        game: Game[State, Move] | ChanceGame[State, Move],
        *,
        evaluate: Callable[[State], int] | None = None,
        cache: Cache | None = None,
        table: Tablebase[State, Move] | Expectations[State, Move, Any] | None = None,
        seed: int | None = None,
        engine: EngineName = "auto",
        threads: int = 1,
        memory_mb: float = 256,
    ) -> None:
        check_options(evaluate=evaluate, cache=cache, seed=seed)
        check_options(engine=engine, threads=threads, memory_mb=memory_mb)
        if table is not None and not isinstance(table, Tablebase | Expectations):
            raise InputError(
                f"table is {brief(table)}; expected a Tablebase or an Expectations, "
                "whose load(path, game) opens a file"
            )
        # Imported here, so that programs with no bot do not wait for it.
        from gamesolve._bot.chooser import BotOptions, Chooser

        self._has_evaluate = evaluate is not None
        self._chooser = Chooser(game, BotOptions(evaluate, cache, table, seed, engine, threads, memory_mb))

    def __getstate__(self) -> object:
        raise TypeError(
            "a Bot cannot be pickled or copied, since it holds locks and machine code; "
            "make a new one from the game and the options"
        )

    def choose(
        self,
        state: State,
        *,
        time_limit: float | None = None,
        node_limit: int | None = None,
        depth: int | None = None,
    ) -> Decision[Move]:
        """A move, with what is proved about it. It returns early once there is nothing more to prove.

        It stops at whichever limit comes first, or after one second if none is given. `depth` is the most
        plies to look ahead, and needs `evaluate`.
        """
        check_options(time_limit=time_limit, node_limit=node_limit, depth=depth)
        if depth is not None and not self._has_evaluate:
            raise InputError("depth needs a Bot with evaluate; without one, use node_limit for a weaker bot")
        if time_limit is None and node_limit is None and depth is None:
            time_limit = _USUAL_SECONDS
        return self._chooser.choose(state, time_limit, node_limit, depth)
