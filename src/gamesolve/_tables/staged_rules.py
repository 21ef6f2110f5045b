"""A game's rules together with the `stage` hint of a build on disk."""

import operator
from collections.abc import Callable
from typing import Any

import attrs

from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve.errors import RulesError


@attrs.frozen(kw_only=True)
class StagedRules(Rules):
    stage: Callable[[Any], Any]
    stage_words: int
    """How many integers each stage has."""

    def stage_of(self, state: Any) -> tuple[int, ...]:
        stage = self.stage(state)
        try:
            words = tuple(map(operator.index, stage if isinstance(stage, tuple) else (stage,)))
        except TypeError:
            words = ()
        if len(words) != self.stage_words or max(map(abs, words)) >= 2**63 - 1:
            raise RulesError(
                f"stage gave {brief(stage)} for {brief(state)}; expected an integer of under 64 bits, or a "
                "tuple of them that always has the same length"
            )
        return words


def with_stage(rules: Rules, stage: Callable[[Any], Any] | None, start: Any) -> Rules:
    """The rules with this hint, if there is one."""
    if stage is None:
        return rules
    first = stage(start)
    words = max(1, len(first)) if isinstance(first, tuple) else 1
    return StagedRules(**attrs.asdict(rules, recurse=False), stage=stage, stage_words=words)


def stage_words(rules: Rules) -> int:
    return rules.stage_words if isinstance(rules, StagedRules) else 0
