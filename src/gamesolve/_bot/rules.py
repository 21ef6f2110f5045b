"""A game's rules with a bot's `evaluate`, which compiles with them."""

from collections.abc import Callable
from typing import Any

import attrs

from gamesolve._core.checks import as_score
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules


@attrs.frozen
class PlayRules(Rules):
    evaluate: Callable[[Any], int] | None = None

    def evaluation_of(self, state: Any) -> int:
        return 0 if self.evaluate is None else as_score(self.evaluate(state), "evaluate", state)

    def priority_of(self, state: Any, move: Any) -> int:
        return 0 if self.priority is None else as_score(self.priority(state, move), "priority", state)

    def paced_by(self, meter: Meter) -> "PlayRules":
        return attrs.evolve(self, check_time=meter.check_time)


def with_evaluate(rules: Rules, evaluate: Callable[[Any], int] | None) -> PlayRules:
    return PlayRules(**attrs.asdict(rules, recurse=False), evaluate=evaluate)
