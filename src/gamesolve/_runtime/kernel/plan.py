"""The constants that a kernel is compiled for."""

from typing import Any

import attrs

from gamesolve._core.rules import Rules
from gamesolve._packing.layouts import Layout, word_count
from gamesolve._runtime.state_forms import StateForm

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
    form: StateForm = attrs.Factory(StateForm)

    @property
    def state_words(self) -> int:
        return word_count(self.state)

    @property
    def key_words(self) -> int:
        return word_count(self.key)

    @property
    def has_key(self) -> bool:
        """Whether a key is stored beside each state."""
        return self.rules.key is not None and not (self.form.contents and self.key is self.state)

    def key_of(self, code: int) -> Any:
        """The key, as Python has it, that a packed key stands for."""
        key = self.key.unpack(code)
        return self.rules.key_of(self.form.wrap(key)) if self.form.contents else key
