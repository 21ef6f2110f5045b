"""What a `Tablebase` and an `Expectations` have in common."""

from collections.abc import Iterator
from typing import Any, Generic, Self

from gamesolve._core.rules import Rules
from gamesolve._tables.solved import SolvedStates
from gamesolve.errors import InputError
from gamesolve.game import State


class SolvedTable(Generic[State]):
    def __init__(self, solved: SolvedStates) -> None:
        self._solved = solved

    def close(self) -> None:
        """Free the table's memory. Any later use gets `CacheError`, but closing again does nothing."""
        self._solved.close()

    def __enter__(self) -> Self:
        len(self)  # A closed table refuses.
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of distinct keys."""
        return len(self._solved)

    def __iter__(self) -> Iterator[State]:
        """One state for each key: the starts in order, and then breadth first."""
        return self._solved.states()

    def __contains__(self, state: Any) -> bool:
        try:
            return self._solved.find(state) is not None
        except InputError:
            return False

    def __repr__(self) -> str:
        game = type(self._solved.rules.game).__name__
        if self._solved.is_closed:
            return f"<closed {type(self).__name__} of {game}>"
        return f"<{type(self).__name__} of {len(self):,} position{'s' * (len(self) != 1)} of {game}>"


def is_table_of(table: SolvedTable[Any], rules: Rules) -> bool:
    """Whether these are the rules that the table was made by."""
    return table._solved.was_made_by(rules)
