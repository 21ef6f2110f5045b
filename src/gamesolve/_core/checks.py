"""Checks on what a game's methods give, and on arguments that several parts take."""

import math
import operator
import os
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve.errors import InputError, RulesError


def is_iterable(value: object) -> bool:
    return hasattr(value, "__iter__") or hasattr(value, "__getitem__")


def as_iterable(items: Any, method: str, state: Any) -> Iterable[Any]:
    """What `method` gave for `state`, which must be iterable."""
    if not is_iterable(items):
        raise RulesError(f"{method} gave {brief(items)} for {brief(state)}; expected an iterable")
    return items  # type: ignore[no-any-return]


def as_score(number: Any, method: str, state: Any) -> int:
    """What `method` gave for `state`, as a plain int."""
    if type(number) is int:
        return number
    try:
        return int(operator.index(number))
    except TypeError:
        raise RulesError(f"{method} gave {brief(number)} for {brief(state)}; expected an integer") from None


def as_chances(chances: Any, state: Any) -> Iterable[Any]:
    """What `chances` gave for `state`. The keys of a dict might pass for its pairs, as two dice would."""
    if isinstance(chances, Mapping) and chances:
        raise RulesError(
            f"chances gave {brief(chances)} for {brief(state)}; expected (outcome, weight) pairs, so give "
            "its items()"
        )
    return as_iterable(chances, "chances", state)


def as_outcomes(pairs: Iterable[Any], state: Any) -> list[tuple[Any, int]]:
    """The items that `chances` gave for `state`, with weights in the same ratio that are ints above 0."""
    outcomes = [_as_chance(pair, state) for pair in pairs]
    if all(type(weight) is int and weight for _, weight in outcomes):
        return outcomes
    scale = math.lcm(*(weight.denominator for _, weight in outcomes))
    if possible := [(outcome, int(weight * scale)) for outcome, weight in outcomes if weight]:
        return possible
    raise RulesError(f"chances gave {brief(outcomes)} for {brief(state)}; expected a weight above 0")


def _as_chance(pair: Any, state: Any) -> tuple[Any, Any]:
    try:
        outcome, weight = pair
        if type(weight) is not int and not isinstance(weight, Fraction):
            weight = int(operator.index(weight))
    except (TypeError, ValueError):
        outcome, weight = None, 0
    if weight < 0 or outcome is None:
        raise RulesError(
            f"chances gave {brief(pair)} for {brief(state)}; expected (outcome, weight), where the outcome "
            "is not None and the weight is an integer or a Fraction, 0 or more"
        )
    return outcome, weight


def as_bounds(bounds: Any, state: Any) -> Bounds:
    """What the `bounds` hint gave for `state`, as a pair of plain ints or `None`s in order."""
    try:
        lower, upper = bounds
    except (TypeError, ValueError):
        raise RulesError(f"bounds gave {brief(bounds)} for {brief(state)}; expected (lower, upper)") from None
    if type(lower) is not int and lower is not None:
        lower = as_score(lower, "bounds", state)
    if type(upper) is not int and upper is not None:
        upper = as_score(upper, "bounds", state)
    if lower is not None and upper is not None and lower > upper:
        raise RulesError(f"bounds gave {brief(bounds)} for {brief(state)}; the lower is above the upper")
    return lower, upper


def require_hashable(value: Any, what: str) -> None:
    try:
        hash(value)
    except TypeError as error:
        raise RulesError(
            f"{what} {brief(value)} is not hashable ({error}); use tuples, frozensets and frozen classes"
        ) from None


def file_name(path: str | os.PathLike[str], option: str = "path") -> str:
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError(
            f"{option} is {brief(path)}; expected the name of a {'file' if option == 'path' else option}"
        )
    return name


def contradiction(state: Any) -> RulesError:
    return RulesError(
        f"the search contradicts what bounds, key, candidates or the cache said about {brief(state)}; "
        "gamesolve.testing.check_game finds the method at fault"
    )


def not_impartial(game: object) -> InputError:
    return InputError(
        f"grundy needs an ImpartialGame under normal play, which overrides none of final_score, "
        f"reward and plays_again; {type(game).__name__} is not one"
    )


def narrowed(state: Any, bounds: Bounds, more: Bounds) -> Bounds:
    """What two pairs of bounds on a state's value say together."""
    (lower, upper), (low, high) = bounds, more
    lower = low if lower is None or (low is not None and low > lower) else lower
    upper = high if upper is None or (high is not None and high < upper) else upper
    if lower is not None and upper is not None and lower > upper:
        raise contradiction(state)
    return lower, upper
