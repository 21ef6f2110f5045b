"""A game as a search sees it: its rules and the hints in force, bound to the game object."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Self, TypeVar, cast

import attrs

from gamesolve._core.bases import AnyGame
from gamesolve._core.checks import as_bounds, as_chances, as_iterable, as_outcomes, as_score, require_hashable
from gamesolve._core.contents import ContentsKey
from gamesolve._core.freezing import freeze, is_hashable
from gamesolve._core.hints import HINTS, hints_in_force
from gamesolve._core.limits import MAX_MOVES, too_many_moves
from gamesolve._core.mutation import Monitor, is_watched, left_unchanged
from gamesolve._core.objects import is_assignable
from gamesolve._core.scores import Bounds
from gamesolve._core.text import brief
from gamesolve.errors import InputError, RulesError
from gamesolve.game import ChanceGame, Game, ImpartialGame, LastMoveWins

_Result = TypeVar("_Result")
_MOVES_PER_CHECK = 4096  # How many moves of one state are listed or ranked between two looks at the clock.


class UnhashableError(RulesError):
    """Play has led to an unhashable state, under rules with no key. The query starts again with one."""


@attrs.frozen
class Rules:
    """A game's methods, bound. One that is left at its default, or is a dropped hint, is `None`."""

    game: AnyGame
    moves: Callable[[Any], Iterable[Any]]
    play: Callable[[Any, Any], Any]
    final_score: Callable[[Any], int]
    reward: Callable[[Any, Any], int] | None
    plays_again: Callable[[Any, Any], bool] | None
    impartial: bool
    """Whether Sprague-Grundy theory holds: an `ImpartialGame` under normal play."""
    hints: tuple[tuple[str, str], ...]
    """Each hint in force, with the name of the class that defines it."""
    key: Callable[[Any], Any] | None = None
    bounds: Callable[[Any], Bounds] | None = None
    candidates: Callable[[Any], Iterable[Any]] | None = None
    priority: Callable[[Any, Any], int] | None = None
    parts: Callable[[Any], Iterable[Any]] | None = None
    nim_value: Callable[[Any], int | None] | None = None
    chances: Callable[[Any], Iterable[tuple[Any, Any]]] | None = None
    """The outcomes of chance, which only a `ChanceGame` has."""
    check_time: Callable[[], None] | None = None
    """Called now and then on a state with very many moves, so that a query's limits hold there too."""

    @property
    def has_sum_rule(self) -> bool:
        """Whether a hint about Sprague-Grundy values is in force. Only the Python engine applies those."""
        return self.parts is not None or self.nim_value is not None

    @property
    def default_key(self) -> ContentsKey | None:
        """The key, if the game has none of its own and its states have been given the default one."""
        return self.key if type(self.key) is ContentsKey else None

    def is_mutable(self, state: Any) -> bool:
        """Whether a rule could change the state."""
        if self.key is not None and (type(self.key) is ContentsKey or not is_hashable(state)):
            return True
        return is_assignable(type(state))

    def guarded(self, state: Any) -> Self:
        """The rules for play from this state. If it is mutable, they are watched for changing it."""
        if self.key is None and not is_assignable(type(state)):  # `is_mutable`, without the cost of a call.
            return self
        if not self.is_mutable(state) or is_watched(self):
            return self
        return cast(Self, Monitor(self, checks_each_play=not (self.default_key or is_hashable(state))).rules)

    def keeping(self, state: Any, action: Callable[..., _Result], *arguments: Any) -> _Result:
        """Call `action`, and leave the user's state as it was, however that ends."""
        if not self.is_mutable(state):
            return action(*arguments)
        with left_unchanged(self, state):
            return action(*arguments)

    def key_of(self, state: Any) -> Any:
        return state if self.key is None else self.key(state)

    def checked_key(self, state: Any) -> Any:
        key = self.key_of(state)
        if self.key is None:
            if not is_hashable(key):
                raise UnhashableError(
                    f"play led to the state {brief(key)}, which is not hashable, unlike the start"
                )
        elif type(self.key) is not ContentsKey:
            require_hashable(key, "the key")
        return key

    def frozen(self, state: Any) -> Hashable:
        """A hashable value that is equal for equal states, whatever their keys."""
        return self.checked_key(state) if self.key is None or self.default_key else freeze(state)

    def position(self, state: Any) -> Hashable:
        """A hashable value that is equal for states that neither equality nor `key` tells apart."""
        return self.checked_key(state), None if self.default_key else freeze(state)

    def bounds_of(self, state: Any) -> Bounds:
        return (None, None) if self.bounds is None else as_bounds(self.bounds(state), state)

    def score_of(self, state: Any) -> int:
        return as_score(self.final_score(state), "final_score", state)

    def is_over(self, state: Any) -> bool:
        if self.outcomes(state):
            return False
        for _ in self._first_moves(state):
            return False
        return True

    def outcomes(self, state: Any) -> Sequence[tuple[Any, int]]:
        """Each possible outcome with a whole weight. Empty at a choice, at the end, and in any `Game`."""
        if self.chances is None:
            return ()
        pairs = self.listed(as_chances(self.chances(state), state), "chances", state)
        return as_outcomes(pairs, state) if pairs else ()

    def branches(self, state: Any) -> tuple[Sequence[Any], Sequence[int]]:
        """The outcomes and their weights, or else the moves and no weights."""
        if self.chances is not None and (outcomes := self.outcomes(state)):
            moves, weights = zip(*outcomes, strict=True)
            return moves, weights
        return self.listed(self.moves(state), "moves", state), ()

    def legal_moves(self, state: Any) -> Sequence[Any]:
        """All that `play` may be given: at a chance state, the outcomes."""
        if self.chances is not None:
            return self.branches(state)[0]
        return self.listed(self.moves(state), "moves", state)

    def first_moves(self, state: Any, most: int) -> list[Any]:
        """The first of `legal_moves`, without listing the rest."""
        outcomes = [outcome for outcome, _ in self.outcomes(state)]
        return list(islice(outcomes or self._first_moves(state), most))

    def _first_moves(self, state: Any) -> Iterable[Any]:
        """The moves, for a caller that may not take them all. A generator may have a move to take back."""
        moves = as_iterable(self.moves(state), "moves", state)
        return list(islice(moves, MAX_MOVES)) if self.is_mutable(state) else moves

    def ordered_moves(self, state: Any) -> Sequence[Any]:
        """The moves to search: the candidates, by priority."""
        moves = () if self.candidates is None else self.listed(self.candidates(state), "candidates", state)
        moves = moves or self.legal_moves(state)
        priority = self.priority
        if priority is None or len(moves) < 2:
            return moves
        if len(moves) < _MOVES_PER_CHECK:
            return sorted(moves, key=lambda move: -as_score(priority(state, move), "priority", state))
        ranks = [-as_score(priority(state, move), "priority", state) for move in self._paced(moves)]
        return [moves[place] for place in sorted(range(len(moves)), key=ranks.__getitem__)]

    def step(self, state: Any, move: Any) -> tuple[Any, int, bool]:
        """The next state, the reward, and whether the mover stays on turn."""
        if move is None:
            raise RulesError(f"moves gave None as a move in {brief(state)}; a move is never None")
        reward = 0 if self.reward is None else as_score(self.reward(state, move), "reward", state)
        again = self.plays_again is not None and bool(self.plays_again(state, move))
        return self.play(state, move), reward, again

    def listed(self, moves: Iterable[Any], method: str, state: Any) -> Sequence[Any]:
        if type(moves) is not list:
            rest = islice(as_iterable(moves, method, state), MAX_MOVES + 1)
            moves = list(islice(rest, _MOVES_PER_CHECK))
            if len(moves) == _MOVES_PER_CHECK:
                moves += self._paced(rest)
        if len(moves) > MAX_MOVES:
            raise too_many_moves(state)
        return moves

    def _paced(self, moves: Iterable[Any]) -> Iterator[Any]:
        rest = iter(moves)
        while some := list(islice(rest, _MOVES_PER_CHECK)):
            if self.check_time is not None:
                self.check_time()
            yield from some


def rules_of(game: AnyGame) -> Rules:
    """The rules of a `Game`, for all that cannot take a game with chance."""
    if isinstance(game, ChanceGame):
        raise InputError(
            f"{type(game).__name__} is a ChanceGame, and this needs a Game; gamesolve.expect solves games "
            "with chance"
        )
    return bound_rules(game)


def chance_rules_of(game: AnyGame) -> Rules:
    """The rules of a `ChanceGame`."""
    if isinstance(game, ChanceGame):
        return bound_rules(game)
    if isinstance(game, Game):
        raise InputError(
            f"{type(game).__name__} is a Game, and this needs a ChanceGame; use gamesolve.solve or "
            "gamesolve.tabulate, or if the game has dice, derive it from ChanceGame and list them in chances"
        )
    raise InputError(f"expected an instance of a ChanceGame subclass, such as Pig(), not {brief(game)}")


def bound_rules(game: AnyGame) -> Rules:
    """Bind the methods of either kind of game, leaving out the hints that changed rules have dropped."""
    chances = game.chances if isinstance(game, ChanceGame) else None
    if chances is None and not isinstance(game, Game):
        raise InputError(f"expected an instance of a Game subclass, such as Hearts(), not {brief(game)}")

    def unless_default(name: str, base: type = Game if chances is None else ChanceGame) -> Any:
        method = getattr(game, name)
        return None if getattr(method, "__func__", None) is vars(base)[name] else method

    reward, plays_again = unless_default("reward"), unless_default("plays_again")
    impartial = isinstance(game, ImpartialGame) and all(
        rule is None for rule in (chances, reward, plays_again, unless_default("final_score", LastMoveWins))
    )
    hints = hints_in_force(game, HINTS if impartial else HINTS[:4] if chances is None else ("key",))
    return Rules(
        game,
        game.moves,
        game.play,
        game.final_score,
        reward,
        plays_again,
        impartial,
        tuple((name, definer.__qualname__) for name, (definer, _) in hints.items()),
        chances=chances,
        **{name: method for name, (_, method) in hints.items()},
    )
