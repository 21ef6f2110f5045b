"""How compiled code holds a game's states and keys, where that is not just as Python does."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

import attrs

from gamesolve._core.bases import adapter_hook
from gamesolve._core.naming import full_name
from gamesolve._core.objects import uncompared_fields
from gamesolve._core.rules import Rules
from gamesolve._packing.fitting import without_order
from gamesolve._packing.layouts import Layout


def _itself(state: Any) -> Any:
    return state


@attrs.frozen
class StateForm:
    """Compiled code never calls a default key. It packs the state's contents, which tell the same."""

    contents: Literal["equal", "exact"] | None = None
    """Whether the key is the contents that `==` compares, or all of them, or else the game's own."""
    memos: frozenset[tuple[str, str]] = frozenset()
    """The full names of classes, and their attributes, that are no part of equal contents."""
    unwrap: Callable[[Any], Any] = _itself
    """Gives the part of a state that is packed."""
    wrap: Callable[[Any], Any] = _itself
    rules: Mapping[str, Callable[..., Any]] = attrs.field(factory=dict, hash=False)
    """Functions to compile in place of the game's methods. Each takes the game, and an unwrapped state."""

    def key_layout(self, state: Layout) -> Layout:
        """The layout of the contents of states that have this one."""

        def ignored(cls: type) -> list[str]:
            return sorted(
                uncompared_fields(cls) | {name for owner, name in self.memos if owner == full_name(cls)}
            )

        return state if self.contents == "exact" else without_order(state, ignored)


def state_form(rules: Rules) -> StateForm:
    """An adapter may have a form of its own, since its states wrap another library's."""
    if own := adapter_hook(rules.game, "state_form"):
        return own(rules) or StateForm()
    if (key := rules.default_key) is None:
        return StateForm()
    return StateForm("exact" if key.has_dict_order else "equal", key.left_out)
