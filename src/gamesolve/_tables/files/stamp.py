"""Which rules a table was made by, so that it never answers for others."""

from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from gamesolve._core.naming import full_name
from gamesolve._core.rules import Rules
from gamesolve._identity import Identity, LocalId
from gamesolve._identity.pieces import pieces_in
from gamesolve._tables.files.starts import find_imported
from gamesolve.errors import CacheError

_UNKNOWN = ""  # In place of a local id, which not even a copy of the game shares.


@attrs.frozen
class Stamp:
    """The ids of a table's rules. The game's own is kept apart, since `load` is given no state."""

    game: str
    state_types: dict[str, str]
    """By name, the id of the rules with states of each of the user's classes among the starts."""
    pieces: dict[str, str]
    """By name, the id of the rules with each class and function of the user's inside the starts."""
    obstacle: str | None = None
    """Why another process could not recognise the rules for certain."""


def stamp_of(rules: Rules, starts: Sequence[Any]) -> Stamp:
    identity, pieces = Identity(rules, object), pieces_in(tuple(starts))
    game = identity.id_for()
    inside = {full_name(piece): identity.id_for([piece]) for piece in pieces}
    outside = {full_name(cls): Identity(rules, cls).id_for() for cls in pieces & set(map(type, starts))}
    local = [each for each in (game, *outside.values(), *inside.values()) if isinstance(each, LocalId)]
    return Stamp(
        _digest(game),
        {name: _digest(outside[name]) for name in sorted(outside)},
        {name: _digest(inside[name]) for name in sorted(inside)},
        local[0].reason if local else None,
    )


class StampCheck:
    """Compares rules with a stamp. A class that is not imported is compared when a state brings it."""

    def __init__(self, rules: Rules, stamp: Stamp, table: str) -> None:
        self._rules, self._stamp, self._table = rules, stamp, table
        self._identity = Identity(rules, object)
        self._compare(self._identity.id_for(), stamp.game)
        self._unseen = set(stamp.pieces)
        self._meet(filter(None, map(find_imported, stamp.pieces)))

    def admit(self, state: Any) -> None:
        if self._unseen:
            self._meet(pieces_in(state))

    def _meet(self, pieces: Iterable[Any]) -> None:
        for piece in pieces:
            # A class that has moved to another module is still the one that the rules will call.
            namesakes = [name for name in self._unseen if name.partition(":")[2] == piece.__qualname__]
            for name in [full_name(piece)] if full_name(piece) in self._stamp.pieces else namesakes:
                if name in self._unseen:
                    self._compare(self._identity.id_for([piece]), self._stamp.pieces[name])
                    if name in self._stamp.state_types:
                        self._compare(Identity(self._rules, piece).id_for(), self._stamp.state_types[name])
                    self._unseen.discard(name)

    def _compare(self, found: str | LocalId, expected: str) -> None:
        if _digest(found) != expected:
            raise CacheError(
                f"{self._table} was made by other rules than those of this "
                f"{type(self._rules.game).__name__}; "
                + ("tabulate again" if self._rules.chances is None else "call expect again")
            )


def _digest(rules_id: str | LocalId) -> str:
    return _UNKNOWN if isinstance(rules_id, LocalId) else rules_id
