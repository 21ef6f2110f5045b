"""How each engine holds keys and states in work files, and its exploration of part of a game.

Keys are a column that sorts as the table's file does: unsigned words, or else big-endian byte strings.
"""

import functools
import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

import attrs
import numpy as np

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.table_limits import MOST_STATES
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.reach import Reach
from gamesolve._runtime.kernel.plan import Plan
from gamesolve._runtime.program import Executable
from gamesolve._tables.disk.columns import Array
from gamesolve._tables.explorer import explore_part
from gamesolve._tables.files.key_forms import text_encoder
from gamesolve._tables.files.starts import decode_starts, state_encoder, unfindable
from gamesolve._tables.graph import Quota, explore
from gamesolve._tables.staged_rules import stage_words


class Explored(NamedTuple):
    """A `Graph` whose last positions are not expanded, so that `first_move` stops short of them."""

    first_move: Array
    targets: Array
    rewards: Array | None
    scores: Array
    odds: Array | None
    weights: Array | None
    stages: Array | None
    keys: Array
    states: Any
    """A list of the states, or rows of their words, or `None` where the keys serve."""


class TextCoding:
    """For the Python engine. A key is its text in a cache file, and a state is JSON, as a table's start."""

    def __init__(self, rules: Rules, starts: Sequence[Any]) -> None:
        self.rules = rules
        outside = functools.cache(lambda: Reach(rules, pieces_in(starts)).objects)
        self._encode_key, self._encode_state = text_encoder(), state_encoder(outside)

    def keys_column(self, keys: Sequence[Any]) -> Array:
        texts = list(map(self._encode_key, keys))
        if marked := re.search(rb"<([^<>]*)#", b"".join(texts)):
            raise unfindable(unquote(marked[1]))
        return np.array(texts, "S")

    def column_of(self, states: Sequence[Any]) -> Array:
        return np.array(list(map(self._encode_state, states)), object)

    def columns_of(self, states: Sequence[Any]) -> tuple[Array, Array | None]:
        """The keys of some states, and the states themselves unless the keys serve."""
        return self.keys_column(list(map(self.rules.key_of, states))), self.column_of(states)

    def key_of(self, key: Any) -> object:
        """What an error message shows for an item of a column of keys."""
        return _Shown(re.sub(r'"[^"]*"|\'\w*\'|<[^>]*>|\w+=|\w+|,', _readable, key.decode()))

    def explore(self, states: Array, quota: Quota) -> Explored:
        rules, starts = self.rules, decode_starts(f"[{','.join(states)}]".encode())
        graph = explore(rules, starts, MOST_STATES, Meter(), quota)
        has_chance, words = rules.chances is not None, stage_words(rules)
        return Explored(
            np.array(graph.first_move, np.int64),
            np.array(graph.targets, np.int64),
            None if rules.reward is None else integers(graph.rewards or [0] * len(graph.targets)),
            integers(graph.values),
            np.array(graph.odds, np.int64) if has_chance else None,
            integers(graph.weights) if has_chance else None,
            np.array(graph.stages, np.int64).reshape(-1, words) if words else None,
            self.keys_column(list(graph.numbers)),
            graph.states,
        )


@attrs.frozen
class PackedCoding:
    """For the compiled engine, which is needed only to explore. A state is a row of words."""

    plan: Plan
    executable: Executable | None

    def columns_of(self, states: Sequence[Any]) -> tuple[Array, Array | None]:
        """The keys of some states, and the states themselves unless the keys serve."""
        assert self.executable is not None
        words = np.frombuffer(b"".join(map(self.executable.packed, states)), np.int64)
        found = self.explore(words.reshape(len(states), -1), None)
        return found.keys, found.states

    def key_of(self, key: Any) -> object:
        return self.plan.key_of(int.from_bytes(words_of(np.array([key], self.key_type)).tobytes(), "little"))

    @property
    def key_type(self) -> str:
        return "u8" if self.plan.key_words == 1 else f"S{8 * self.plan.key_words}"

    def explore(self, states: Array, quota: Quota | None) -> Explored:
        """Without a quota, it only finds the keys of the states."""
        assert self.executable is not None
        plan, table = self.plan, explore_part(self.executable, states.tobytes(), quota)
        graph, rules = table.graph, plan.rules

        def words(name: str, count: int, width: int = 1) -> Array:
            return np.asarray(table.array(name, "q"))[: count * width].reshape(count, width)

        def halves(name: str, count: int) -> Array:
            return np.asarray(table.array(name, "I"))[:count]

        has_chance, stages = rules.chances is not None, stage_words(rules)
        return Explored(
            halves("first_move", graph.expanded + 1).astype(np.int64),
            halves("targets", graph.move_count),
            None if rules.reward is None else words("rewards", graph.move_count)[:, 0],
            words("values", graph.expanded)[:, 0],
            halves("odds", graph.expanded) if has_chance else None,
            words("weights", graph.weight_count)[:, 0] if has_chance else None,
            words("stages", graph.move_count, stages) if stages else None,
            keys_of(words("keys", graph.count, plan.key_words)),
            words("states", graph.count, plan.state_words) if plan.has_key else None,
        )


Coding = TextCoding | PackedCoding


def keys_of(words: Array) -> Array:
    """A column of keys, from rows of words with the lowest first."""
    if words.shape[1] == 1:
        return words[:, 0].view(np.uint64)
    return words[:, ::-1].astype(">i8", order="C").view(f"S{8 * words.shape[1]}")[:, 0]


def words_of(keys: Array) -> Array:
    """The inverse of `keys_of`."""
    if keys.dtype.kind != "S":
        return keys.view(np.int64)[:, None]
    words = np.ascontiguousarray(keys).view(">i8").reshape(len(keys), keys.itemsize // 8)
    return words[:, ::-1].astype(np.int64, order="C")


def integers(numbers: Sequence[int]) -> Array:
    """A column of words, or of Python's own integers if any needs more."""
    return np.array(numbers, np.int64 if max(map(abs, numbers), default=0) < 2**63 else object)


def bits_of(numbers: Array) -> int:
    """The bits of the greatest magnitude in a column of integers."""
    return max(-int(numbers.min(initial=0)), int(numbers.max(initial=0))).bit_length()


class _Shown(str):
    __repr__ = str.__str__


def _readable(match: re.Match[str]) -> str:
    word = match[0]
    if re.fullmatch("[0-9a-f]+", word):
        return str(int(word, 16))
    return {"N": "None", ",": ", "}.get(word, unquote(word))
