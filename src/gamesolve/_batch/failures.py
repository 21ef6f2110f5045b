"""Errors that say which position, or which game, is at fault."""

import contextlib
import pickle
from collections.abc import Iterator
from typing import Any

from gamesolve._core.text import brief
from gamesolve.errors import GameSolveError, InputError


def name_position(error: BaseException, index: int, state: Any) -> None:
    """Put the position in the message of one of our errors, or in a note on any other."""
    where = f"at states[{index}], which is {brief(state)}"
    if type(error).__module__ == GameSolveError.__module__ and len(error.args) == 1:
        error.args = (f"{error.args[0]} ({where})",)
    else:
        error.add_note(f"solve_many was {where}")


@contextlib.contextmanager
def blamed_on(index: int, state: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        name_position(error, index, state)
        raise


def pickling_error(value: object, what: str) -> InputError | None:
    """The reason why `value` cannot go to another process, if there is one."""
    try:
        pickle.dumps(value)
    except Exception as cause:
        error = InputError(
            f"{what} {brief(value)} cannot be pickled, so it cannot be sent to a worker ({cause}); "
            "define its class at the top level of a module, and keep lambdas and open resources out of it"
        )
        error.__cause__ = cause
        return error
    return None
