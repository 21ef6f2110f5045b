"""The constants that a kernel is compiled for."""

import attrs

from gamesolve._core.rules import Rules
from gamesolve._packing.layouts import Layout, word_count

OPEN = 2**63 - 1
"""An upper bound of OPEN, or a lower one of -OPEN, says nothing."""
NARROW = 2**12 - 1
"""Scores between -NARROW and NARROW need no whole word in a transposition table."""


@attrs.frozen(eq=False)
class Plan:
    """One game's rules, and how its states, keys and scores are stored."""

    rules: Rules
    state: Layout
    key: Layout
    """The layout of keys, which is the state's own in a game with no `key`."""
    wide: bool
    """Whether scores need whole words in a table."""

    @property
    def state_words(self) -> int:
        return word_count(self.state)

    @property
    def key_words(self) -> int:
        return word_count(self.key)

    @property
    def has_key(self) -> bool:
        return self.rules.key is not None
