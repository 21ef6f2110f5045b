import dataclasses
import enum
import functools
import random

import attrs
import pytest
from internals import KeyEncoder, decode_bounds, encode_bounds
from stored_samples import ENTRIES, Board, Hand, Pair, Rank, Rights, Side

from gamesolve import CacheError


def encode(key):
    return KeyEncoder().encode(key)


@pytest.mark.parametrize(("key", "text", "bounds"), ENTRIES, ids=[text for _, text, _ in ENTRIES])
def test_the_documented_encoding(key, text, bounds):
    assert encode(key) == text
    assert decode_bounds(encode_bounds(bounds)) == bounds


class Loud(str):
    def __str__(self):
        return "!"

    def __format__(self, spec):
        return "!"


class Hidden(tuple):
    def __iter__(self):
        return iter(())


class Word(enum.StrEnum):
    A = "a"


class WideBoard(Board):
    pass


@attrs.frozen
class Noted:
    name: object = attrs.field(eq=repr)
    note: object = attrs.field(eq=False, default=1.5)


@dataclasses.dataclass(frozen=True, slots=True)
class NotedHand:
    cards: object
    note: object = dataclasses.field(compare=False, default=1.5)


ATOMS = [
    *(
        None,
        0,
        1,
        True,
        False,
        -1,
        -2,
        14,
        Rank.ACE,
        2**64,
        "",
        "N",
        "e",
        "1",
        "a",
        Loud("a"),
        Loud("b"),
        Word.A,
    ),
    *('"', '","', ",", "%2c", "{}", "\ud83d\ude00", "\U0001f600", b"", b"a", b"1"),
    *(Side.LEFT, Side.RIGHT, "left", Rights(0), Rights.SHORT, Rights(3), Noted(1), Noted(True), Noted(1, 2)),
]


def random_key(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(ATOMS)
    items = [random_key(chance, depth - 1) for _ in range(chance.randrange(3))]
    if items and chance.random() < 0.4:
        return chance.choice((Board, WideBoard, Hand, NotedHand))(items[0])
    return chance.choice((tuple, Hidden, frozenset, Pair._make if len(items) == 2 else tuple))(items)


def test_keys_share_a_text_exactly_when_they_are_equal():
    chance, encoder = random.Random(1), KeyEncoder()
    key_of, text_of = {}, {}
    for _ in range(20_000):
        key = random_key(chance, 3)
        text = encoder.encode(key)
        assert text.isascii()
        assert key_of.setdefault(text, key) == key
        assert text_of.setdefault(key, text) == text
    assert len(key_of) > 3000


class Caseless(str):
    __hash__ = str.__hash__

    def __eq__(self, other):
        return self.lower() == other.lower()


@attrs.frozen
class OwnEquality:
    n: int

    def __eq__(self, other):
        return self is other


@dataclasses.dataclass(frozen=True)
class OwnDataclassEquality:
    n: int

    def __eq__(self, other):
        return self is other


@attrs.frozen(eq=False)
class Identity:
    n: int


@attrs.define(unsafe_hash=True)
class Mutable:
    n: int


@dataclasses.dataclass(unsafe_hash=True)
class MutableDataclass:
    n: int


@pytest.mark.parametrize(
    "value",
    [
        *(1.0, 1j, [1], {1}, range(2), object(), int, len, Caseless("a")),
        *(OwnEquality(1), OwnDataclassEquality(1), Identity(1), Mutable(1), MutableDataclass(1)),
    ],
    ids=lambda value: type(value).__name__,
)
def test_any_other_value_is_refused(value):
    for key in (value, (1, Board(value))):
        with pytest.raises(CacheError, match=f"of type {type(value).__name__};"):
            encode(key)


def test_a_key_nested_too_deeply_is_refused():
    with pytest.raises(CacheError, match="nested"):
        encode(functools.reduce(lambda inner, _: (inner,), range(5000), ()))


@pytest.mark.parametrize(
    "make",
    [
        lambda: attrs.make_class("Board", ["cells", "turn"], frozen=True)(1, 0),
        lambda: enum.Enum("Local", "A").A,
    ],
)
def test_classes_with_one_name_do_not_share_texts(make):
    first, second = make(), make()
    with pytest.warns(RuntimeWarning, match="top level"):
        assert encode(first) == encode(first) != encode(second)
