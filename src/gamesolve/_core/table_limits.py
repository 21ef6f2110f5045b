"""What a table cannot hold, in the same words on both engines."""

from gamesolve._core.text import brief
from gamesolve.errors import LimitError, RulesError

MOST_STATES = 2**31 - 1
"""A position's number shares 32 bits with a flag."""
MOST_TABLE_MOVES = 2**32 - 1
USUAL_STATES = 5_000_000
"""The limit of a table in memory, unless `max_states` is given."""


def too_many_states(max_states: int) -> LimitError:
    advice = "; folder=... builds a table of any size on disk" * (max_states in (USUAL_STATES, MOST_STATES))
    return LimitError(f"the game reaches more than max_states={max_states:,} positions{advice}")


def too_many_table_moves() -> LimitError:
    return LimitError(
        f"the game's positions have more than {MOST_TABLE_MOVES:,} moves in all; folder=... builds it on disk"
    )


def out_of_memory() -> LimitError:
    return LimitError(
        "the table is too large for this machine's memory; build it on disk with folder=..., start from a "
        "later position, or give the game a key that merges more states"
    )


def endless_rewards(repeating: object) -> RulesError:
    return RulesError(
        f"the game has both a nonzero reward and a cycle, through {brief(repeating)}, so endless play has no "
        "total; keep the score in the state and pay it in final_score"
    )
