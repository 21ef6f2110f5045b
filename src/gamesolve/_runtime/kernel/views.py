"""Structs of words in raw memory, with a name for each word. Kernels and their drivers share these."""

import ctypes
from collections.abc import Callable
from typing import Any

from gamesolve._compiler import NONE, Context, Primitive, StandIn, Value, items_of, number, record, word_of

_WORDS = ctypes.cast(8, ctypes.POINTER(ctypes.c_int64))
"""All of memory from address 8, since a null pointer cannot be indexed. It is the quickest way to a word."""


class View(StandIn):
    """A struct at an address. A subclass lists its words as `name: int = word()`, and `size` is in bytes."""

    imitates = object
    __match_args__ = ("address",)
    address: int
    size = 0

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if isinstance(member, _Word):
                setattr(cls, name, member.at(cls.size // 8))
                cls.size += 8


class _Word:
    def __init__(self, target: Callable[[], type[View]] | None) -> None:
        self._target = target

    def at(self, index: int) -> property:
        target, place = self._target, index - 1

        def load(b: Context, view: Value) -> Value:
            loaded = number(b.load(b.pointer(word_of(b, *items_of(view))), index))
            return loaded if target is None else record(target(), [loaded])

        def store(b: Context, view: Value, value: Value) -> Value:
            word = word_of(b, value if target is None else items_of(value)[0])
            b.store(b.pointer(word_of(b, *items_of(view))), index, word)
            return NONE

        def get(view: View) -> Any:
            loaded = _WORDS[(view.address >> 3) + place]
            return loaded if target is None else target()(loaded)

        def put(view: View, value: Any) -> None:
            _WORDS[(view.address >> 3) + place] = value if target is None else value.address

        return property(Primitive(load, get), Primitive(store, put))


def word(target: Callable[[], type[View]] | None = None) -> Any:
    """Declare a word of a view: a number, or the address of a view of the class that `target` gives."""
    return _Word(target)


def word_at(address: int) -> int:
    """Read a word from Python."""
    return int(_WORDS[(address >> 3) - 1])
