"""Operations on sets that were unpacked from a state give what Python gives."""

import ctypes
import dataclasses
import enum
import random
from typing import NamedTuple

import pytest
from internals import NativeCode, Pages, fit, from_bytes, pack, to_bytes, translate, unpack, use_arena

from gamesolve import CompileError

pytestmark = pytest.mark.usefixtures("unoptimised")

Side = enum.Enum("Side", "NORTH EAST SOUTH")
Word = enum.StrEnum("Word", "ZULU ALFA MIKE")
Rank = enum.IntEnum("Rank", {"HIGH": 2, "LOW": -3})


class Cell(NamedTuple):
    row: int
    column: int


@dataclasses.dataclass(frozen=True, order=True)
class Card:
    rank: Rank
    suit: str


# Each makes a member. With `far` above 0, it may be outside the range of the members of a state's sets.
MEMBERS = {
    "int": lambda rng, far: rng.randint(-far, 7 + far),
    "signed": lambda rng, far: rng.randint(-70 - 60 * far, 70 + 60 * far),
    "pair": lambda rng, far: (rng.randint(-far, 3 + far), rng.randint(-far, 7 + far)),
    "large pair": lambda rng, far: Cell(rng.randint(-far, 15 + far), rng.randint(-4 - far, 3 + far)),
    "nested": lambda rng, far: (rng.random() < 0.5, (rng.randint(0, far), rng.randint(0, 3 + far)), 1),
    "char": lambda rng, far: rng.choice("x●Ba.z"[: 4 + far]),
    "card": lambda rng, far: Card(rng.choice(list(Rank)), rng.choice("SHDC?"[: 4 + far])),
    "word": lambda rng, far: (rng.choice(list(Word)), rng.randint(0, 3 + far)),
    "side": lambda rng, far: (rng.randint(0, 3 + far), rng.choice(list(Side)), None),
}


def apply(plan, address):
    function, source, target = plan
    use_arena(address + 2**14, address + 2**22)
    pack(target, address + 2**13, function(*unpack(source, address)))
    return 0


def assert_as_in_python(function, cases):
    source, target = fit(cases), fit(function(*case) for case in cases)
    translation = translate(apply, (function, source, target))
    code, binding, pages = NativeCode(translation.text), translation.bind(None), Pages(2**22)
    for case in cases:
        packed, expected = to_bytes(source, case), function(*case)
        ctypes.memmove(pages.address, packed, len(packed))
        status = code.call(pages.address, binding.address)
        assert status == 0, (case, translation.faults[-1 - status])
        result = ctypes.string_at(pages.address + 2**13, len(to_bytes(target, expected)))
        assert (from_bytes(target, result), result) == (expected, to_bytes(target, expected)), case


def sets_and_keys(member, key):
    rng, cases = random.Random(0), []
    for _ in range(150):
        s, t = (frozenset(member(rng, 0) for _ in range(rng.choice((0, 1, 2, 9, 50)))) for _ in "st")
        cases.append((s, rng.choice((t, t, s, s | t)), key(rng, rng.randrange(3)), key(rng, 0)))
    return cases


def queries(s, t, x, y):
    tests = x in s, y not in s, s == t, s <= t, s > t, {x, y} <= s, s.isdisjoint(t), s == {x}, bool(s)
    looked_up = {s: 1, frozenset(set(t)): 2, **{frozenset([x] * n): 3 for n in (0, 1)}}
    return tests, len(s), sum(each in t for each in s), looked_up[t], looked_up[frozenset(list(s))]


def operators(s, t, x, y):
    grown = s
    for each in x, y:
        grown = (grown | {each}) - t
    return (s | t, s & t, s - t, s ^ t), (s | {x}, s & {x, y}, s - {x, y}, s ^ {x}), grown, s.union([x])


def orders(s, t, x, y):
    return tuple(sorted(s)), tuple(sorted(s - t, reverse=x in t)), min(s, default=y), tuple(sorted(s | {x}))


@pytest.mark.parametrize("kind", MEMBERS)
def test_sets_of_each_kind_of_member(kind):
    cases = sets_and_keys(MEMBERS[kind], MEMBERS[kind])
    for function in (queries, operators, orders)[: 2 if kind == "side" else 3]:
        assert_as_in_python(function, cases)


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("int", lambda rng, far: rng.random() < 0.5),
        ("int", lambda rng, far: rng.randrange(8) + far * 2**64),
        ("int", lambda rng, far: rng.choice((None, 3, -(2**63), 2**63 - 1))),
        ("pair", lambda rng, far: Cell(*MEMBERS["pair"](rng, far))),
        ("pair", lambda rng, far: (1, 2, 3)[: 2 + far]),
        ("char", lambda rng, far: "xa"[far:]),
    ],
)
def test_keys_of_another_type_than_the_members(kind, key):
    def mixed(s, t, x, y):
        return x in s, y in t, s - {x, y}, len(s | {x}), len(s & {x, y}), len({x, y} - s)

    assert_as_in_python(mixed, sets_and_keys(MEMBERS[kind], key))


def test_sets_of_two_layouts_and_constant_sets():
    def mixed(s, t, x, y):
        either = s if x > y else t[0]
        found = [each in s for each in sorted(either)]
        return s | t[0], t[0] - s, s <= t[0], either - {x}, s - {0, 9}, frozenset((1, 2)) & s, tuple(found)

    cases = sets_and_keys(MEMBERS["int"], MEMBERS["int"])
    assert_as_in_python(mixed, [(s, (frozenset(3 * n - 4 for n in t),), x, y) for s, t, x, y in cases])


def test_a_set_that_is_a_bitmask_on_only_some_paths():
    def copies(s, t, x, y):
        either, grown, changed = s | {x}, s, set(t)
        for each in x, y:
            grown = grown.union([each])
        changed ^= either
        changed.update(either)
        return grown, frozenset(set(either) - t), frozenset(changed), either.copy(), t.difference(either, [y])

    def tests(s, t, x, y):
        either = s | {x}
        return t.issubset(either), either.issubset(t), t.union(either), either.intersection([x, y], t)

    for function in copies, tests:
        assert_as_in_python(function, sets_and_keys(MEMBERS["int"], MEMBERS["int"]))


def test_the_order_of_a_stored_set_is_still_arbitrary():
    def first(s, t, x, y):
        return next(iter(s), x)

    cases = sets_and_keys(MEMBERS["int"], MEMBERS["int"])
    assert_as_in_python(first, [case for case in cases if len(case[0]) < 2])
    with pytest.raises(AssertionError, match="order of a set"):
        assert_as_in_python(first, cases)


def test_members_with_no_order_are_not_sorted():
    def ordered(s, t, x, y):
        return len(sorted(s))

    with pytest.raises(CompileError, match="a sort of"):
        assert_as_in_python(ordered, [(frozenset([side]), 0, 0, 0) for side in Side])
