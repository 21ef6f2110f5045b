"""One game's rules, compiled together with the search."""

import inspect
from collections.abc import Hashable
from typing import Any

from gamesolve._compiler.llvm import NativeCode
from gamesolve._compiler.shapes import Known, Shape, UnsupportedError, encode
from gamesolve._compiler.translator import ADVICE, translate
from gamesolve._core.rules import Rules
from gamesolve._core.text import brief
from gamesolve._native.kernel import search, table
from gamesolve._native.kernel.intrinsics import storable
from gamesolve.errors import CompileError


class Program:
    """The layouts of states and keys start from one sample state, and widen to all that play gives."""

    def __init__(self, rules: Rules, sample: Any, *, wide: bool) -> None:
        shapes: dict[Hashable, Shape] = {
            "state": _layout(sample, "state", rules.play),
            "key": _layout(rules.key_of(sample), "key", rules.key),
        }
        translation = translate(search.run, search.Plan(rules, wide), shapes)
        self.wide = wide
        self.faults = translation.faults
        self.state_shape = shapes["state"]
        self.key_words = shapes["key"].width
        self.bucket_bytes = 8 * table.bucket_words(self.key_words, wide)
        self.ways = table.ways(self.key_words, wide)
        self.code = NativeCode(translation.text)

    def words_of(self, state: Any) -> list[int] | None:
        """The state as the search holds it, or `None` if it has another layout."""
        try:
            return encode(state, self.state_shape)
        except ValueError:
            return None


def place_of(method: Any) -> str:
    code = getattr(inspect.unwrap(method), "__code__", None)
    return brief(method) if code is None else f"{code.co_filename}, line {code.co_firstlineno}"


def _layout(sample: Any, what: str, method: Any) -> Shape:
    try:
        return storable(Known(sample), what)
    except UnsupportedError as refusal:
        raise CompileError(f"{place_of(method)}: cannot compile {refusal}. {ADVICE}") from None
