"""What queries give back."""

import enum
from typing import Generic, Literal, TypeVar

import attrs

State_co = TypeVar("State_co", covariant=True)
Move_co = TypeVar("Move_co", covariant=True)


class Outcome(enum.Enum):
    """How the game ends under best play, for the player on turn."""

    WIN = 1
    DRAW = 0
    LOSS = -1


@attrs.frozen
class Stats:
    """What a query cost."""

    nodes: int = 0
    """Positions whose moves were listed."""
    cache_hits: int = 0
    """Positions settled by something proved earlier."""
    seconds: float = 0.0
    engine: Literal["python", "compiled"] = "python"
    engine_note: str = ""
    """Why that engine ran."""


@attrs.frozen
class Solution(Generic[Move_co]):
    """A state's value for the player on turn, and an optimal move (`None` when the game is over)."""

    value: int
    move: Move_co | None
    stats: Stats = attrs.field(factory=Stats, eq=False, repr=False)


@attrs.frozen
class Decision(Generic[Move_co]):
    """A bot's move, and what is known of the state that it is played in. Numbers are for the mover."""

    move: Move_co | None
    """Always legal, and worth at least `lower`. `None` only when the game is over."""
    lower: int | None
    upper: int | None
    """Proven bounds on the value, `None` where unknown. Where they are equal, the move is optimal."""
    distance: int | None
    """As `Tablebase.distance`, once that is proved too."""
    estimate: float
    """A guess in `evaluate`'s units, or else a mean playout score. Where the value is exact, the value."""
    stats: Stats = attrs.field(factory=Stats, eq=False, repr=False)


@attrs.frozen
class ReviewedMove(Generic[State_co, Move_co]):
    """One move of a recorded game, beside best play. Numbers are for the player who made it."""

    state: State_co
    """The state before the move."""
    move: Move_co
    loss: int
    """The state's value minus the move's, so 0 is optimal."""
    best_moves: tuple[Move_co, ...]
    lead: int
    """What the mover had gained on the opponent through rewards, from the first state to this one."""


@attrs.frozen
class Progress:
    """A running query. `lower` and `upper` are proven, and `None` where nothing is known."""

    nodes: int
    seconds: float
    lower: int | None
    upper: int | None
    note: str = ""
    """A short text for a person, such as "at least 1? move 3 of 7, reply 2 of 7". Its wording may change."""
