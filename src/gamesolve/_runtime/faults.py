"""The ways in which compiled code can let its caller down. This module does not import the compiler."""

from collections.abc import Hashable
from typing import Any

from gamesolve.errors import CompileError


class FaultError(CompileError):
    """Compiled code stopped at a state. Given the `cause`, a revised program may get further."""

    def __init__(self, message: str, executable: Any, state: Any, cause: Hashable) -> None:
        super().__init__(message)
        self.executable = executable
        self.state = state
        self.cause = cause

    def replay(self) -> list[Any]:
        """Run the rules there in Python, so that an exception of their own shows, and give the states met."""
        rules, state = self.executable.rules.guarded(self.state), self.state
        moves = rules.ordered_moves(state)
        if not moves:
            rules.score_of(state)
        states = [state, *(rules.step(state, move)[0] for move in moves)]
        for each in states:
            rules.bounds_of(each)
            rules.checked_key(each)
        return states


class MismatchError(CompileError):
    """A spot check found that compiled code differs from Python, so nothing that it proved can be trusted."""
