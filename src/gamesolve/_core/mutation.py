"""Catches a rule that changes the state it was given, or that depends on the order of a dict.

A rule may change its state and change it back, and may fill a memo. Changed means that the key has changed.
"""

import contextlib
import copy
import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from operator import length_hint
from typing import Any

import attrs

from gamesolve._core.backup import ABSENT, Backup, Edit, Path, put_items, text_of
from gamesolve._core.contents import ContentsKey
from gamesolve._core.freezing import is_hashable
from gamesolve._core.limits import MAX_MOVES
from gamesolve._core.objects import is_compared_by_identity, is_users_data, stored_attributes
from gamesolve._core.text import brief
from gamesolve._core.twins import twin_of
from gamesolve.errors import RulesError

_Rules = Any
"""`Rules`, whose module imports this one."""

_LISTERS = ("moves", "candidates", "chances", "parts")
_WATCHED = (*_LISTERS, "play", "final_score", "reward", "plays_again", "bounds", "priority", "nim_value")
_FIRST_CALLS = 64  # Of each rule. All of them are checked, and after them one in `_PERIOD`.
_PERIOD = 61
_REVERSAL_PERIOD = 5  # In checks of `moves`. It is longer for a state with more moves, each played twice.
_MOST_KEPT = 1000  # Parts of a state that has no default key, and so may hold a whole graph.
_MOST_COMPARED = 500  # A state with more moves is compared by its first ones.


def is_state_error(error: Exception) -> bool:
    """Whether it is the `RulesError` for a rule that has changed its state, or depends on a dict's order."""
    return hasattr(error, "_is_about_state")


def _state_error(message: str) -> RulesError:
    error = RulesError(message)  # A subclass would show its private name in the traceback.
    vars(error)["_is_about_state"] = True
    return error


class Monitor:
    """Checks the calls of one game's rules. `rules` are the same rules, with each method watched."""

    def __init__(self, plain: _Rules, *, checks_each_play: bool = False, checks_all: bool = False) -> None:
        """Each rule is checked on its first calls, and then on a sample, unless more is asked for."""
        self._checks_each_play, self._first_calls = checks_each_play, math.inf if checks_all else _FIRST_CALLS
        self._plain, self._key = plain, plain.default_key
        self._outside = () if self._key is None else self._key.outside
        self._checks_since_reversal = 0
        methods: Any = {name: getattr(plain, name, None) for name in (*_WATCHED, "evaluate", "stage")}
        watched: Any = {name: self._watched(name, rule) for name, rule in methods.items() if _is_users(rule)}
        self.rules = attrs.evolve(plain, **watched)

    def _watched(self, name: str, rule: Callable[..., Any]) -> Callable[..., Any]:
        run, key_of, calls = _run_to_end(rule) if name in _LISTERS else rule, self._plain.key_of, 0
        if self._plain.key is None:  # A state that is its own key cannot be compared with what it was.
            return run
        is_always_checked, first_calls = name == "play" and self._checks_each_play, self._first_calls

        def watched(state: Any, *move: Any) -> Any:
            nonlocal calls
            calls += 1
            if calls <= first_calls or not calls % _PERIOD:
                return self._checked(name, run, state, move)
            if not is_always_checked:
                return run(state, *move)
            before, child = key_of(state), run(state, *move)
            if key_of(state) != before:
                raise mutation_error(name, state, move, None)
            return child

        return watched

    def _checked(self, name: str, run: Callable[..., Any], state: Any, move: tuple[Any, ...]) -> Any:
        backup = Backup(state, self._outside) if self._key else Backup(state, most=_MOST_KEPT)
        before = self._plain.checked_key(state)
        result = run(state, *move)
        edits = sorted(backup.edits(), key=lambda edit: edit.is_only_order)
        if (edits or self._key is None) and self._plain.key_of(state) != before:
            error = mutation_error(name, state, move, self._blamed(state, before, backup, edits))
            if not self._is_memo(name, state, result, backup, edits):
                backup.restore()
                raise error
            self._key.memos.update(
                _attribute_of(e) for e in edits if is_hashable(state) or not e.is_only_order
            )
        elif edit := self._harm_outside(name, state, backup, edits):
            error = mutation_error(name, state, move, edit)
            backup.restore()
            raise error
        elif name == "moves" and self._key is not None:
            self._checks_since_reversal += 1
            if self._checks_since_reversal >= max(_REVERSAL_PERIOD, length_hint(result)):
                self._checks_since_reversal = 0
                self.check_dict_order(state)
        return result

    def _blamed(self, state: Any, before: Any, backup: Backup, edits: list[Edit]) -> Edit | None:
        """The first edit that shows in the key, since others may be to a memo."""
        after = Backup(state, self._outside)
        try:
            for edit in edits[:_MOST_COMPARED]:
                backup.restore()
                after.restore({id(edit.part)})
                with contextlib.suppress(Exception):
                    if self._plain.key_of(state) != before:
                        return next((e for e in edits if e.part is edit.part and not _is_fill(e)), edit)
            return edits[0] if edits else None
        finally:
            backup.restore()
            after.restore()

    def _harm_outside(self, name: str, state: Any, backup: Backup, edits: list[Edit]) -> Edit | None:
        """A harmful edit to a part that no key shows, since the rules reach it without a state too.

        That may be a memo or a counter, but it may as well be the start, kept in a global.
        """
        edits = [edit for edit in edits if id(edit.part) in self._outside and not edit.is_only_order]
        if not edits:
            return None
        if name == "play" and not is_hashable(state):
            for edit in edits:
                if (
                    not isinstance(edit.part, dict)
                    and not _is_fill(edit)
                    and not (edit.path and edit.path[3])
                ):
                    return edit
        after = Backup(state, self._outside)
        try:
            now = self._behaviour(state, after)[0]
            backup.restore()
            return None if now == self._behaviour(state, backup)[0] else edits[0]
        except Exception:
            return None
        finally:
            backup.restore()
            after.restore()

    def _is_memo(self, name: str, state: Any, result: Any, backup: Backup, edits: list[Edit]) -> bool:
        """Whether a change is to attributes that no `==` compares, and the state plays as it did before."""
        has_hash = is_hashable(state)
        edits = [edit for edit in edits if has_hash or not edit.is_only_order]
        if self._key is None or not all(has_hash or _is_in_object(edit) for edit in edits):
            return False
        if name == "play":  # What it shares with the next state, it has not copied.
            child = Backup(result, self._outside)
            if any(child.holds(edit.part) for edit in edits):
                return False
        after = Backup(state, self._outside)
        try:
            if not has_hash and not all(_is_uncompared(edit, backup, after) for edit in edits):
                return False
            now = self._behaviour(state, after)
            backup.restore()
            earlier = self._behaviour(state, backup)
            # The next states may inherit a memo, or the order in which a move was taken back.
            is_fill = all(edit.is_only_order or (name != "play" and _is_fill(edit)) for edit in edits)
            is_harmless = now == earlier and (all(map(_is_fill, edits)) or self._first_calls < math.inf)
            return now[0] == earlier[0] and (is_fill or is_harmless)
        except Exception:
            return False
        finally:
            backup.restore()
            after.restore()

    def _behaviour(self, state: Any, backup: Backup) -> tuple[Any, Any]:
        """What the rules say of a state: the number of its moves with their rewards, and the next keys.

        Each rule starts from the state that the backup holds.
        """
        rules, reset = self._plain, backup.restore
        moves, weights = rules.branches(state)
        reset()
        steps = []
        for move, weight in zip(moves[:_MOST_COMPARED], weights or [0] * len(moves), strict=False):
            child, reward, again = rules.step(state, move)
            steps.append((weight, reward, again, rules.key_of(child)))
            reset()
        score = None if moves else rules.final_score(state)
        reset()
        return (len(moves), score, Counter(step[:3] for step in steps)), Counter(steps)

    def tells_twins_apart(self, state: Any) -> bool:
        """Whether the rules see more of a state than its key shows, as `is` on a frozen record does."""
        if (twin := twin_of(state, self._key)) is state:
            return False
        backup, twins_backup = Backup(state, self._outside), Backup(twin, self._outside)
        try:
            usual = self._behaviour(state, backup)
            if usual[0][0] > _MOST_COMPARED:
                return False
            with contextlib.suppress(Exception):
                if self._behaviour(twin, twins_backup) == usual:
                    return False
            twins_backup.restore()
            return bool(self._behaviour(state, backup) == usual)  # Otherwise no two calls agree.
        except Exception:  # If the search gets there, it will meet the same.
            return False
        finally:
            twins_backup.restore()
            backup.restore()

    def check_dict_order(self, state: Any) -> None:
        """Raise `RulesError` if the state plays differently with its dicts in another order."""
        if is_hashable(state) or not (dicts := (backup := Backup(state, self._outside)).dicts()):
            return
        try:
            try:
                usual = self._behaviour(state, backup)
            except Exception:  # If the search gets there, it will meet the same.
                return
            if usual[0][0] > _MOST_COMPARED or self._plays_reversed(state, dicts, usual, backup):
                return
            if usual == self._behaviour(state, backup):  # Otherwise no two calls agree, whatever the order.
                culprits = (each for each in dicts if not self._plays_reversed(state, [each], usual, backup))
                raise _order_error(state, next(culprits, dicts[0])[1])
        finally:
            backup.restore()

    def _plays_reversed(self, state: Any, dicts: list[tuple[Any, Path]], usual: Any, backup: Backup) -> bool:
        """Reversing leaves a middle item where it was, so a dict that has one is then rotated too."""
        try:
            for is_rotated in (False, True) if any(len(each) > 2 for each, _ in dicts) else (False,):
                for mapping, _ in dicts:
                    items = list(dict.items(mapping))
                    put_items(mapping, dict(items[1:] + items[:1] if is_rotated else items[::-1]))
                if self._behaviour(state, Backup(state, self._outside)) != usual:
                    return False
            return True
        except Exception:
            return False
        finally:
            backup.restore()


def _is_users(rule: Any) -> bool:
    """Whether a rule is there, and is not one that the base classes bring. Engines recognise those."""
    return rule is not None and getattr(rule, "__module__", None) != "gamesolve.game"


def is_watched(rules: _Rules) -> bool:
    return getattr(rules.moves, "__module__", None) == __name__


def _run_to_end(rule: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make a rule that may give a generator give a list, so that no other rule meets a move half tried."""

    def run(state: Any) -> Any:
        items = rule(state)
        if type(items) is list:
            return items.copy()  # It may be a part of the state, which a later rule changes for a while.
        return list(islice(items, MAX_MOVES + 1)) if isinstance(items, Iterator) else items

    return run


@contextlib.contextmanager
def left_unchanged(rules: _Rules, state: Any) -> Iterator[None]:
    """Put a user's state back as it was, however the block ends. A memo stays unless an error ends it."""
    key = rules.default_key
    backup = Backup(state, key.outside) if key else Backup(state, most=_MOST_KEPT)
    before = rules.checked_key(state)
    try:
        yield
        if edits := list(backup.edits()):
            if rules.key_of(state) == before:
                backup.restore({id(edit.part) for edit in edits if edit.is_only_order})
            elif key is not None and all(_may_be_memo(edit, key) for edit in edits):
                backup.restore()
            else:
                raise mutation_error("a rule", state, (), min(edits, key=lambda edit: edit.is_only_order))
    except BaseException:
        backup.restore()
        raise


def _is_fill(edit: Edit) -> bool:
    """Whether an edit could be the filling of a memo: a new entry, or an attribute that was `None`."""
    is_attribute = bool(edit.path) and edit.path[3]
    return edit.new is not ABSENT and (edit.old is ABSENT or (is_attribute and edit.old is None))


def _owner_of(edit: Edit) -> tuple[Any, str] | None:
    """The innermost object on the way to an edit, and the attribute that leads there."""
    path = edit.path
    while path and not path[3]:
        path = path[0]
    return (path[1], path[2]) if path else None


def _is_in_object(edit: Edit) -> bool:
    return _owner_of(edit) is not None


def _attribute_of(edit: Edit) -> tuple[type, str]:
    owner, name = _owner_of(edit) or (None, "")
    return type(owner), name


def _may_be_memo(edit: Edit, key: ContentsKey) -> bool:
    return _attribute_of(edit) in key.memos or (_is_in_object(edit) and _is_fill(edit))


def _is_uncompared(edit: Edit, before: Backup, after: Backup) -> bool:
    """Whether the object that holds an edit is compared by identity, or is equal to what it was."""
    owner, _ = _owner_of(edit) or (None, "")
    if is_compared_by_identity(type(owner)):
        return True
    before.restore()
    earlier = copy.deepcopy(owner)
    after.restore()
    return (earlier == owner) is True


def mutation_error(name: str, state: Any, move: tuple[Any, ...], edit: Edit | None) -> RulesError:
    """`name` is the rule's, and `move` is empty or holds the move that it was given."""
    if edit is None:
        change = f"it became {brief(state)}"
    elif edit.is_only_order:
        change = f"it changed the order of {text_of(edit.path)}"
    elif edit.old is edit.new:
        change = f"it changed {text_of(edit.path)} into {brief(edit.part)}"
    elif edit.old is ABSENT or edit.new is ABSENT:
        change = f"it {'added' if edit.old is ABSENT else 'removed'} {text_of(edit.path)}"
    else:
        change = f"it changed {text_of(edit.path)} from {brief(edit.old)} to {brief(edit.new)}"
    given = "".join(f", with the move {brief(one)}" for one in move)
    return _state_error(
        f"{name} mutated its state{given}: {change}. A rule leaves its state as it was, so copy it first, "
        "the lists inside it too, as `state = copy.deepcopy(state)` does"
        + ("" if name == "play" else ", or undo the change before returning")
    )


def _order_error(state: Any, path: Path) -> RulesError:
    as_key = _as_key("state", state, 0)
    return _state_error(
        f"the rules depend on the order of the dict {text_of(path)} in {brief(state)}, but equal states "
        f"are one position; sort it where it is used, or make it an OrderedDict, or, except for a strategy, "
        f"give the game a key that keeps the order: `def key(self, state): return {as_key}`"
    )


def _as_key(source: str, value: Any, depth: int) -> str:
    """An expression for a hashable value with all that `source` holds, judging by one value of it."""
    item = f"x{depth or ''}"
    if is_hashable(value) and not is_compared_by_identity(type(value)):
        return source
    if isinstance(value, set):
        return f"frozenset({source})"
    if is_users_data(type(value)) and not isinstance(value, dict | list | tuple) and depth < 5:
        parts = [(f"{source}.{name}", part) for name, part in stored_attributes(value).items()]
    elif not isinstance(value, dict | list | tuple) or depth >= 5:
        return f"repr({source})"
    else:
        pairs = list(value.items() if isinstance(value, dict) else enumerate(value))
        inner = {_as_key(item, part, depth + 1) for _, part in pairs}
        if inner <= {item}:
            return f"tuple({source}.items())" if isinstance(value, dict) else f"tuple({source})"
        if len(inner) == 1 and isinstance(value, dict):
            return f"tuple((k{depth or ''}, {inner.pop()}) for k{depth or ''}, {item} in {source}.items())"
        if len(inner) == 1:
            return f"tuple({inner.pop()} for {item} in {source})"
        parts = [(f"{source}[{at!r}]", part) for at, part in pairs]
    return f"({', '.join(_as_key(text, part, depth + 1) for text, part in parts)}{',' * (len(parts) == 1)})"
