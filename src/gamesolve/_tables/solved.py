"""What every kind of table has beside its entries: the rules, the starts, and the way to and from a file."""

import contextlib
import copy
import functools
import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self, TypeVar

import attrs

from gamesolve._core.bases import AnyGame
from gamesolve._core.checks import file_name
from gamesolve._core.contents import Doubt
from gamesolve._core.freezing import is_hashable
from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules, bound_rules, chance_rules_of, rules_of
from gamesolve._core.saving import replace_file
from gamesolve._core.table_limits import out_of_memory, too_many_states
from gamesolve._core.text import brief
from gamesolve._identity.keying import Keying, with_default_key
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.reach import Reach
from gamesolve._tables.entries import ClosedEntries, Counts, Entries, Entry
from gamesolve._tables.files.file import TableFile, open_table, write_table
from gamesolve._tables.files.stamp import Stamp, StampCheck
from gamesolve._tables.files.starts import decode_starts, encode_starts, find_imported
from gamesolve.errors import CacheError, InputError, RulesError

TABLEBASE, EXPECTATIONS = "tablebase", "expectations"
"""The kinds of table, as their files name them."""

_OPENERS = {TABLEBASE: "Tablebase.load", EXPECTATIONS: "Expectations.load"}
_Stated = TypeVar("_Stated")


def distinct_starts(
    keying: Keying, states: Iterable[Any], max_states: int, meter: Meter
) -> tuple[Rules, list[Any]]:
    """Validate the starts, and keep the first one with each key. The rules have the key that they need."""
    rules, starts = keying.rules, dict[Any, Any]()
    for state in states:
        rules.game.validate(state)
        is_frozen = rules.default_key is None and is_hashable(state)
        if (
            (not starts or not is_frozen)
            and keying.admit(state, pieces_in(state))
            and keying.rules.default_key
        ):
            rules = keying.rules
            starts = {rules.key_of(start): start for start in starts.values()}
        if rules.key is None:
            starts.setdefault(state, state)
        elif (key := rules.checked_key(state)) not in starts:
            starts[key] = _own(rules, state)
        if len(starts) > max_states:
            raise too_many_states(max_states)
        meter.check_time()
    if not starts:
        raise InputError("starts is empty; expected at least one state")
    return rules, list(starts.values())


class SolvedStates:
    """A table's entries, looked up by states.

    The rule id of a game that holds a table includes the names and values of these attributes, and those of
    `SolvedTable` and `DictEntries`. Adding or renaming one would lose such a game its stored results.
    """

    def __init__(
        self, rules: Rules, entries: Entries, starts: Sequence[Any] | None, stamps: Sequence[Stamp]
    ) -> None:
        """If `starts` is `None`, they are read when needed from the file that has the entries.

        The stamps are from before and after the rules ran, since they may fill a memo that a pickle holds.
        """
        self.rules = rules
        self._entries = entries
        self._starts = starts
        self._stamps = stamps
        self._check: StampCheck | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str], game: AnyGame, kind: str) -> Self:
        name = file_name(path)
        file = open_table(name)
        try:
            found, stamp = file.header["kind"], Stamp(**file.header["rules"])
        except (KeyError, TypeError) as error:
            raise file.damaged("its header names no rules") from error
        if found != kind:
            opener = _OPENERS.get(str(found), "a newer gamesolve")
            raise CacheError(f"{name} holds a table of the kind {found!r}, not {kind!r}; {opener} opens it")
        rules = chance_rules_of(game) if kind == EXPECTATIONS else rules_of(game)
        check = StampCheck(rules, stamp, name)
        try:
            solved = cls(keyed_as(file.header, rules), file, None, [stamp])
        except (KeyError, TypeError, ValueError) as error:
            raise file.damaged("its header does not describe its key") from error
        solved._check = check
        return solved

    def stated(self, name: str, kind: type[_Stated]) -> _Stated:
        """Read one of the extra `members` that `save` was given from the header of a loaded table."""
        assert isinstance(self._entries, TableFile)
        member = self._entries.header.get(name)
        if not isinstance(member, kind):
            raise self._entries.damaged(f"its header has no {name}")
        return member

    def save(self, path: str | os.PathLike[str], kind: str, **members: float) -> None:
        name, about = file_name(path), header_of(self.rules, self._stamps[0], kind)
        if isinstance(self._entries, TableFile):  # A build on disk knows its table by these.
            about |= {
                name: item for name, item in self._entries.header.items() if name in ("build", "counts")
            }
        starts = self._encoded_starts()
        try:
            replace_file(name, lambda stream: write_table(stream, self._entries, about | members, *starts))
        except MemoryError:
            raise out_of_memory() from None

    def close(self) -> None:
        """Let go of the entries. A lookup on another thread keeps them alive until it returns."""
        self._entries, self._starts = ClosedEntries(), None

    @property
    def is_closed(self) -> bool:
        return isinstance(self._entries, ClosedEntries)

    def __getstate__(self) -> tuple[Any, ...]:
        key = self.rules.default_key
        settings = () if key is None else (key.has_dict_order, key.doubt, key.left_out)
        return self.rules.game, self._entries, self._starts, self._stamps, *settings

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        game, self._entries, self._starts, self._stamps, *settings = state
        self.rules = bound_rules(game)
        if settings:
            self.rules = _with_key(self.rules, self._stamps[0], *settings)
        try:
            self._check = StampCheck(self.rules, self._stamps[0], "the pickled table")
        except CacheError:
            self._check = StampCheck(self.rules, self._stamps[-1], "the pickled table")

    def __len__(self) -> int:
        return len(self._entries)

    def counts(self) -> Counts:
        return self._entries.counts()

    def was_made_by(self, rules: Rules) -> bool:
        if self._stamps[0].obstacle is not None and rules.game != self.rules.game:
            return False  # Rules that cannot be encoded all have the same stamp.
        for stamp in self._stamps:
            with contextlib.suppress(CacheError):
                StampCheck(rules, stamp, "the table")
                return True
        return False

    def find(self, state: Any) -> Entry | None:
        self.rules.game.validate(state)
        if self._check is not None:
            self._check.admit(state)
        key = self.rules.key_of(state)
        return self._entries.get(key, state) if is_hashable(key) or self.is_closed else None

    def entry(self, state: Any) -> Entry:
        entry = self.find(state)
        if entry is None:
            raise InputError(f"{brief(state)} is not in the table of positions reached from {self._source()}")
        return entry

    def child_entry(self, state: Any, child: Any) -> Entry:
        entry = self._entries.get(self.rules.key_of(child), child)
        if entry is None and (key := self.rules.default_key) is not None and key.by_identity(child):
            raise RulesError(
                f"the table cannot find the moves of {brief(state)} again, since play makes a new "
                f"{type(key.by_identity(child)[0]).__qualname__} that counts by identity; use a frozen class "
                "for it, or give the game a key"
            )
        if entry is None:
            raise mismatch(state)
        return entry

    def states(self) -> Iterator[Any]:
        return (state for state, _ in self.items())

    def items(self) -> Iterator[tuple[Any, Entry]]:
        if self.rules.key is None and (items := self._entries.in_order()) is not None:
            return self._while_open(items)
        if (starts := self._starts) is None:
            starts = self._starts = decode_starts(self._encoded_starts()[0])
        return self._walk(starts)

    def _while_open(self, items: Iterator[tuple[Any, Entry]]) -> Iterator[tuple[Any, Entry]]:
        for item in items:
            if type(self._entries) is ClosedEntries:
                self._entries.refuse()
            yield item

    def _walk(self, starts: Sequence[Any]) -> Iterator[tuple[Any, Entry]]:
        """Find the states again. Keeping one beside each key would double the table's size."""
        rules, key_of = self.rules, self.rules.key_of
        for start in starts:
            yield _own(rules, start), self.entry(start)
        found, waiting = set(map(key_of, starts)), deque(_own(rules, start) for start in starts)
        while waiting and len(found) < len(self):
            state = waiting.popleft()
            for move in rules.legal_moves(state):
                child = rules.play(state, move)
                if (key := key_of(child)) not in found:
                    found.add(key)
                    waiting.append(child)
                    yield _own(rules, child), self.child_entry(state, child)
        if len(found) < len(self):
            raise mismatch(starts[0])

    def _encoded_starts(self) -> tuple[bytes, int]:
        starts, entries = self._starts, self._entries
        if isinstance(entries, ClosedEntries):
            entries.refuse()
        if starts is not None:
            return encoded_starts(self.rules, starts)
        assert isinstance(entries, TableFile)
        return entries.starts(), entries.version

    def _source(self) -> str:
        starts = self._starts
        return "its starts" if starts is None or starts[1:2] else brief(starts[0])


def header_of(rules: Rules, stamp: Stamp, kind: str) -> dict[str, Any]:
    """The members of a file's header that say what it is a table of."""
    if stamp.obstacle is not None:
        raise CacheError(
            "cannot save a table of this game, since another process could not recognise its rules: "
            f"they hold {stamp.obstacle}; use plain data or a top-level function instead"
        )
    about = {"kind": kind, "rules": attrs.asdict(stamp, filter=lambda field, _: field.name != "obstacle")}
    if (key := rules.default_key) is not None:
        tag = "EXACT" if key.has_dict_order else "EQUAL"
        about["default_key"] = {"tag": tag, "left_out": sorted(key.left_out)}
    return about


def keyed_as(header: Mapping[str, Any], rules: Rules) -> Rules:
    """The rules with the default key that a header describes, if it has one."""
    if "default_key" not in header:
        return rules
    about = header["default_key"]
    left_out = frozenset((str(owner), str(field)) for owner, field in about["left_out"])
    return _with_key(rules, Stamp(**header["rules"]), about["tag"] == "EXACT", Doubt.NONE, left_out)


def encoded_starts(rules: Rules, starts: Sequence[Any]) -> tuple[bytes, int]:
    """The starts as a file holds them, and the version of the format that they need."""
    outside = functools.cache(lambda: Reach(rules, pieces_in(starts)).objects)
    return encode_starts(starts, outside, keeps_sharing=rules.default_key is not None)


def mismatch(state: object) -> RulesError:
    return RulesError(
        f"the moves of {brief(state)} are not those tabulated for its key; "
        "gamesolve.testing.check_game finds the method at fault"
    )


def _with_key(rules: Rules, stamp: Stamp, *settings: Any) -> Rules:
    return with_default_key(rules, filter(None, map(find_imported, stamp.pieces)), *settings)


def _own(rules: Rules, state: Any) -> Any:
    """Copy a mutable state, so that the table and its user do not share it."""
    if (key := rules.default_key) is not None:
        return key.copy(state)
    return state if is_hashable(state) else copy.deepcopy(state)
