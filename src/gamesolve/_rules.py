"""A game as the solver sees it: the rules, the hints in force, and checks on what they return."""

import operator
import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from types import FunctionType, MemberDescriptorType
from typing import Any

import attrs

from gamesolve.errors import CycleError, InputError, LimitError, RulesError
from gamesolve.game import Game, ImpartialGame, LastMoveWins

Bounds = tuple[int | None, int | None]

MAX_MOVES = 1_000_000
MAX_DEPTH = 1_000_000
_MOVES_PER_CHECK = 4096  # How many moves of one state are listed or ranked between two looks at the clock.
HINTS = ("key", "bounds", "candidates", "priority", "parts", "nim_value")

_HARMLESS = frozenset((*HINTS, "version", "show", "validate", "_abc_impl", "_is_protocol"))


class _Brief(reprlib.Repr):
    def repr_int(self, x: int, level: int) -> str:
        # Python refuses to print integers of thousands of digits.
        return super().repr_int(x, level) if x.bit_length() < 10_000 else f"<{x.bit_length()}-bit integer>"


_brief = _Brief()
_brief.maxother = _brief.maxstring = 200
_brief.maxtuple = _brief.maxlist = 30
brief = _brief.repr
"""`repr`, cut short for an error message."""


@attrs.frozen
class Rules:
    """A game's methods, bound. One that is left at its default, or is a dropped hint, is `None`."""

    game: Game[Any, Any]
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
    check_time: Callable[[], None] | None = None
    """Called now and then on a state with very many moves, so that a query's limits hold there too."""

    @property
    def has_sum_rule(self) -> bool:
        """Whether a hint about Sprague-Grundy values is in force. Only the Python engine applies those."""
        return self.parts is not None or self.nim_value is not None

    def accept(self, state: Any) -> None:
        """Check the state that a query starts from."""
        self.game.validate(state)
        require_hashable(state, "the state")

    def key_of(self, state: Any) -> Any:
        return state if self.key is None else self.key(state)

    def checked_key(self, state: Any) -> Any:
        key = self.key_of(state)
        require_hashable(key, "the state" if self.key is None else "the key")
        return key

    def bounds_of(self, state: Any) -> Bounds:
        return (None, None) if self.bounds is None else as_bounds(self.bounds(state), state)

    def score_of(self, state: Any) -> int:
        return as_score(self.final_score(state), "final_score", state)

    def is_over(self, state: Any) -> bool:
        for _ in as_iterable(self.moves(state), "moves", state):
            return False
        return True

    def legal_moves(self, state: Any) -> Sequence[Any]:
        return self._listed(self.moves(state), "moves", state)

    def ordered_moves(self, state: Any) -> Sequence[Any]:
        """The moves to search: the candidates, by priority."""
        moves = () if self.candidates is None else self._listed(self.candidates(state), "candidates", state)
        moves = moves or self._listed(self.moves(state), "moves", state)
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

    def _listed(self, moves: Iterable[Any], method: str, state: Any) -> Sequence[Any]:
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


def rules_of(game: Game[Any, Any]) -> Rules:
    """Bind a game's methods, leaving out the hints that changed rules have dropped."""
    if not isinstance(game, Game):
        raise InputError(f"expected an instance of a Game subclass, such as Hearts(), not {brief(game)}")

    def unless_default(name: str, base: type = Game) -> Any:
        method = getattr(game, name)
        return None if getattr(method, "__func__", None) is vars(base)[name] else method

    reward, plays_again = unless_default("reward"), unless_default("plays_again")
    impartial = isinstance(game, ImpartialGame) and all(
        rule is None for rule in (reward, plays_again, unless_default("final_score", LastMoveWins))
    )
    hints = _hints_in_force(game, HINTS if impartial else HINTS[:4])
    return Rules(
        game,
        game.moves,
        game.play,
        game.final_score,
        reward,
        plays_again,
        impartial,
        tuple((name, definer.__qualname__) for name, (definer, _) in hints.items()),
        **{name: method for name, (_, method) in hints.items()},
    )


def _hints_in_force(game: Game[Any, Any], names: Iterable[str]) -> dict[str, tuple[type, Any]]:
    cls = type(game)
    actual = _owners(cls)
    intact: dict[type, bool] = {}
    hints: dict[str, tuple[type, Any]] = {}
    for name in names:
        for definer in cls.__mro__:
            if name not in vars(definer):
                continue
            if definer in (Game, ImpartialGame):
                break
            if definer not in intact:
                intact[definer] = not _changed(definer, actual, game)
            if intact[definer]:
                method = vars(definer)[name]
                hints[name] = definer, method.__get__(game, cls) if hasattr(method, "__get__") else method
                break
    return hints


def _owners(cls: type) -> dict[str, type]:
    """The class that supplies each name that a hint might rely on."""
    return {
        name: owner
        for owner in reversed(cls.__mro__[:-1])
        for name in vars(owner)
        if name not in _HARMLESS and not (name[:2] == "__" == name[-2:])
    }


def _changed(definer: type, actual: dict[str, type], game: Game[Any, Any]) -> bool:
    """Whether the game replaces something that `definer` had implemented or inherited."""
    own = getattr(game, "__dict__", {})
    # What the definer's own constructor sets is a parameter, which its hints allow for.
    is_built_anew = type(game).__init__ is not definer.__init__  # type: ignore[misc]
    parameters = getattr(definer, "__dataclass_fields__", ())
    for name, owner in _owners(definer).items():
        before = vars(owner)[name]
        if getattr(before, "__isabstractmethod__", False):
            continue
        if name in own and name not in parameters and own[name] is not before:
            is_constant = not hasattr(before, "__get__")
            if isinstance(before, FunctionType) or (is_constant and is_built_anew):
                return True
        if actual[name] is not owner:
            # attrs reuses a slot when a subclass replaces a cached property, so equal slots prove nothing.
            restated = vars(actual[name])[name] is before and not isinstance(before, MemberDescriptorType)
            if not restated:
                return True
    return False


def question(reward: int, again: bool, threshold: int) -> int:
    """The threshold for the next state that tells whether a move is worth `threshold`."""
    return threshold - reward if again else reward - threshold + 1


def worth(reward: int, again: bool, value: int) -> int:
    """What a move is worth, given the value of the next state. Bounds carry over in the same way."""
    return reward + value if again else reward - value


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


def contradiction(state: Any) -> RulesError:
    return RulesError(
        f"the search contradicts what bounds, key, candidates or the cache said about {brief(state)}; "
        "gamesolve.testing.check_game finds the method at fault"
    )


def too_many_moves(state: Any) -> LimitError:
    return LimitError(f"{brief(state)} has more than {MAX_MOVES:,} moves, too many to list")


def too_deep() -> LimitError:
    return LimitError(f"play went on for more than {MAX_DEPTH:,} plies; does the game always end?")


def cycle_error(cycle: Sequence[Any]) -> CycleError:
    return CycleError(
        f"the position {brief(cycle[0])} repeats after {len(cycle)} {'ply' if len(cycle) == 1 else 'plies'}; "
        "gamesolve.tabulate solves games with repetition",
        cycle=cycle,
    )


def first_repeat(keys: Iterable[Any]) -> range | None:
    """The places from the first key that comes again to just before its return."""
    seen: dict[Any, int] = {}
    for place, key in enumerate(keys):
        if seen.setdefault(key, place) != place:
            return range(seen[key], place)
    return None
