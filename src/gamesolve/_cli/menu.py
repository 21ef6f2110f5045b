"""The legal moves of one position, as words that a player can type. A move may be any value."""

import contextlib
import dataclasses
import enum
import re
import unicodedata
from collections.abc import Callable, Collection, Sequence
from typing import Any

import attrs

from gamesolve import InputError

_MAX_TYPED = 24  # Characters. A longer move is quicker to pick by number.
_WORD = re.compile(r"""[^\s,;()[\]{}'"]+""")


class Menu:
    """Moves are typed as shown. If any could be taken for another, or for a command, all get numbers.

    `parse` reads further spellings, or raises `InputError`.
    """

    def __init__(
        self, moves: Sequence[Any], commands: Collection[str], parse: Callable[[str], Any] | None = None
    ) -> None:
        self._moves = moves
        self._parse = parse
        self._names = [spell(move) for move in moves]
        keys = [words_in(name) for name in self._names]
        self.is_numbered = len(set(keys)) < len(keys) or not all(
            key and key not in commands and len(name) <= _MAX_TYPED and name.isascii() and name.isprintable()
            for key, name in zip(keys, self._names, strict=True)
        )
        if self.is_numbered:
            keys = [str(number) for number in range(1, len(moves) + 1)]
            if len(set(self._names)) < len(moves):
                self._names = [repr(move) for move in moves]
        self._by_words = dict(zip(keys, moves, strict=True))

    @property
    def entries(self) -> list[str]:
        if self.is_numbered:
            return [f"{number}: {name}" for number, name in enumerate(self._names, 1)]
        return self._names

    @property
    def legend(self) -> str:
        """The names of the fields, if all the moves have the same ones."""
        legends = {tuple(_fields_of(move)) for move in self._moves}
        return ",".join(legends.pop()) if len(legends) == 1 else ""

    def entry_of(self, move: Any) -> str:
        return self.entries[self._moves.index(move)]

    def find(self, typed: str) -> Any:
        """The move that was typed, or `None`."""
        words = words_in(typed)
        if words in self._by_words or self.is_numbered:
            return self._by_words.get(words)
        if self._parse is not None:
            with contextlib.suppress(InputError):
                return self._by_words.get(words_in(spell(self._parse(typed))))
        matches = [move for move in self._moves if words in (words_in(str(move)), words_in(repr(move)))]
        return matches[0] if len(matches) == 1 else None


def words_in(text: str) -> str:
    """The text without what need not be typed: capitals, brackets, quotes and the kind of separator."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


def spell(move: Any, *, is_part: bool = False) -> str:
    """A move as short text: its own `__str__`, or else its parts with commas between."""
    if isinstance(move, enum.Enum) and type(move).__str__ in (enum.Enum.__str__, enum.IntEnum.__str__):
        return str(move.name)
    if fields := _fields_of(move):
        parts = [spell(getattr(move, name), is_part=True) for name in fields]
    elif isinstance(move, tuple | list | frozenset) and move and type(move).__str__ is object.__str__:
        parts = [spell(part, is_part=True) for part in move if part is not None] or ["None"]
        parts = sorted(parts) if isinstance(move, frozenset) else parts
    else:
        return str(move) if str(move).strip() else repr(move)
    return f"({','.join(parts)})" if is_part else ",".join(parts)


def _fields_of(move: Any) -> Sequence[str]:
    """The names of a record's fields, unless it says for itself how it is written."""
    cls: Any = type(move)
    if cls.__str__ is not object.__str__:
        return ()
    if attrs.has(cls):
        return [field.name for field in attrs.fields(cls) if field.repr]
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.repr]
    return getattr(cls, "_fields", ()) if issubclass(cls, tuple) else ()
