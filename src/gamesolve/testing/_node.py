"""One state under examination, and calls of the game's methods that notice if they change it."""

import contextlib
import copy
from collections.abc import Callable, Hashable
from itertools import islice
from typing import Any, NamedTuple

from gamesolve._core.checks import as_chances, as_outcomes, is_iterable
from gamesolve._core.freezing import freeze
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve._identity.anatomy import attributes_of
from gamesolve.errors import RulesError
from gamesolve.testing._contents import has_equality, identify, objects_without_equality

MAX_LISTED = 1000
"""Of a state with more moves than this, only the first are looked at."""


class SurveyEdge(NamedTuple):
    move: Any
    child: Any
    reward: Any
    again: bool
    target: Hashable
    """The identity of the child's node."""


class SurveyNode:
    """A state, with what the rules said about it when first asked. Its numbers are not yet checked."""

    def __init__(self, rules: Rules, state: Any, identity: Hashable) -> None:
        self.identity = identity
        self._rules = rules
        self._watch(state)
        outcomes = self.outcomes()
        self.weights = [weight for _, weight in outcomes]
        """The weights of a chance state's outcomes, which are its `moves`. Other states have none."""
        self.moves = [outcome for outcome, _ in outcomes] or self.listed("moves", rules.moves)
        self.is_complete = len(self.moves) <= MAX_LISTED
        self.edges = [self.edge(move) for move in (self.moves if self.is_complete else self.moves[::100])]
        self.score = None if self.moves else self.call("final_score", rules.final_score)
        self.height: int | None = None
        """The longest way to the end of the game, if every way is known and ends."""
        self.value: int | None = None
        self.nim_value: int | None = None
        self.makes_unequal_copies = False
        """Whether the same move gives a state that is not equal to the last, for want of an `__eq__`."""

    def __repr__(self) -> str:
        return brief(self.state)

    def frozen(self, value: Any) -> Hashable:
        """A hashable value that is equal for equal states, or for equal results of a rule."""
        key = self._rules.default_key
        return freeze(value) if key is None else key(value)

    def with_state(self, state: Any) -> "SurveyNode":
        """This node, holding an equal state in place of its own."""
        node = copy.copy(self)
        node._watch(state)
        return node

    def fault(self, method: str, gave: Any, problem: str, *move: Any) -> RulesError:
        where = "".join(f"the move {brief(one)} in " for one in move) + brief(self.state)
        return RulesError(f"{method} gave {brief(gave)} for {where}; {problem}")

    def disagreement(self, engine: str, value: str, found: str) -> RulesError:
        return RulesError(
            f"the engines disagree about {brief(self.state)}, whose value by the rules is {value}: "
            f'engine="{engine}" {found}'
        )

    def call(self, name: str, method: Callable[..., Any], *move: Any) -> Any:
        result = method(self.state, *move)
        self._require_unchanged(name)
        return result

    def listed(self, name: str, method: Callable[[Any], Any]) -> list[Any]:
        result = self.call(name, method)
        if not is_iterable(result):
            raise self.fault(name, result, "expected an iterable, such as a list")
        items = list(islice(result, MAX_LISTED + 1))
        self._require_unchanged(name)  # A generator has only now run.
        for item in items:
            if name != "parts":
                if item is None:
                    raise self.fault(name, item, "a move is never None")
                self.require_hashable(name, item)
        return items

    def outcomes(self) -> list[tuple[Any, int]]:
        if self._rules.chances is None:
            return []
        given = as_chances(self.call("chances", self._rules.chances), self.state)
        outcomes = as_outcomes(islice(given, MAX_LISTED + 1), self.state)
        self._require_unchanged("chances")
        for outcome, _ in outcomes:
            self.require_hashable("chances", outcome)
        return outcomes

    def edge(self, move: Any) -> SurveyEdge:
        rules = self._rules
        reward = 0 if rules.reward is None else self.call("reward", rules.reward, move)
        again = rules.plays_again is not None and bool(self.call("plays_again", rules.plays_again, move))
        child = self.call("play", rules.play, move)
        return SurveyEdge(move, child, reward, again, identify(rules, child))

    def require_hashable(self, name: str, result: Any, *move: Any) -> None:
        try:
            hash(result)
        except TypeError as error:
            problem = f"that is not hashable ({error}), so use tuples, frozensets and frozen classes"
            raise self.fault(name, result, problem, *move) from None

    def _watch(self, state: Any) -> None:
        self.state = state
        if self._rules.default_key:  # Such rules watch themselves.
            return
        self._copy = _equal_copy(state)
        self._before = _contents(state) if self._copy is _NO_COPY else freeze(self._copy)

    def _require_unchanged(self, name: str) -> None:
        if self._rules.default_key:
            return
        if self._copy is not _NO_COPY:
            if self._before == freeze(self.state):
                return
            change = f"{brief(self._copy)} into {brief(self.state)}"
        else:
            if self._before == _contents(self.state):
                return
            change = f"{self._before!s:.200} into {_contents(self.state):.200}"
        raise RulesError(f"{name} mutated its state, from {change}; a state is immutable, so build a new one")


_NO_COPY = object()


def _equal_copy(state: Any) -> Any:
    """An equal state that shares as little as it can with this one."""
    if has_equality(state):
        with contextlib.suppress(Exception):  # Not everything can be copied.
            clone = copy.deepcopy(state)
            if freeze(clone) != freeze(state):  # It holds objects that no copy is equal to.
                clone = copy.deepcopy(state, {id(value): value for value in objects_without_equality(state)})
            if freeze(clone) == freeze(state):
                return clone
    return _NO_COPY


def _contents(state: object) -> str:
    """What a state holds, as text, for one that has no equal copy."""
    with contextlib.suppress(ValueError, RecursionError):  # Nor can everything be printed.
        return repr(dict(attributes_of(state)))
    return ""
