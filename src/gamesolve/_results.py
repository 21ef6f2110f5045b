"""What queries give back."""

import enum
from typing import Generic, Literal, TypeVar

import attrs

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
class Progress:
    """A running query. `lower` and `upper` are proven, and `None` where nothing is known."""

    nodes: int
    seconds: float
    lower: int | None
    upper: int | None
