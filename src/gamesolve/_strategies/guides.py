"""The sources that tell a strategy's builder which moves are good enough. Nothing they say is trusted."""

from collections.abc import Sequence
from typing import Any, Protocol

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._search.queries import Queries
from gamesolve._search.wins import Wins


class Guide(Protocol):
    """A `need` is what the strategy's player must still get. `is_ours` says whether they are on turn."""

    rules: Rules
    meter: Meter
    counts_plies: bool
    """Whether each ply costs a point, in place of the game's own scores."""

    def favourites(self, state: Any, need: int) -> tuple[Sequence[Any], int]:
        """The moves to try, in order, and what to ask of them, which is at least `need`.

        An empty sequence leaves the choice among all the legal moves to the caller.
        """

    def gets(self, state: Any, is_ours: bool, need: int) -> bool:
        """Whether a position is worth `need` to us."""


class SearchGuide:
    """Answers with a solver's null-window tests."""

    counts_plies = False

    def __init__(self, queries: Queries[Any, Any], rules: Rules, meter: Meter) -> None:
        self._queries, self.rules, self.meter = queries, rules, meter

    def favourites(self, state: Any, need: int) -> tuple[Sequence[Any], int]:
        rules = self.rules
        return rules.ordered_moves(state) if rules.candidates or rules.priority else (), need

    def gets(self, state: Any, is_ours: bool, need: int) -> bool:
        return self._queries.is_at_least(state, need if is_ours else 1 - need) == is_ours


class RaceGuide:
    """Answers for a win within a number of plies. `need` is minus the plies that are left."""

    counts_plies = True

    def __init__(self, wins: Wins[Any, Any], rules: Rules, meter: Meter) -> None:
        self._wins, self.rules, self.meter = wins, rules, meter

    def favourites(self, state: Any, need: int) -> tuple[Sequence[Any], int]:
        """Ask for the quickest win, which leaves the fewest replies to answer."""
        return (), -self._wins.fewest_plies(state, -need)

    def gets(self, state: Any, is_ours: bool, need: int) -> bool:
        return self._wins.is_won(state, is_ours, -need)


class Table(Protocol):
    def value(self, state: Any) -> int: ...

    def best_moves(self, state: Any) -> Sequence[Any]: ...


class TableGuide:
    """Answers from a tablebase."""

    counts_plies = False

    def __init__(self, table: Table, rules: Rules) -> None:
        self._table, self.rules, self.meter = table, rules, Meter()

    def favourites(self, state: Any, need: int) -> tuple[Sequence[Any], int]:
        """Only a win has to make progress, as the quickest moves do."""
        return self._table.best_moves(state) if need > 0 else (), need

    def gets(self, state: Any, is_ours: bool, need: int) -> bool:
        return self._table.value(state) * (1 if is_ours else -1) >= need
