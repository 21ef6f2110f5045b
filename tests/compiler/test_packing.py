"""Machine code packs and unpacks states exactly as Python does."""

import ctypes
import enum
import random
from typing import NamedTuple

import attrs
import pytest
from internals import (
    MISFIT,
    Geometry,
    MisfitError,
    NativeCode,
    Pages,
    fit,
    from_bytes,
    pack,
    to_bytes,
    translate,
    unpack,
    use_arena,
    with_room,
    word_count,
)

pytestmark = pytest.mark.usefixtures("unoptimised")

Side = enum.Enum("Side", "NORTH EAST SOUTH")
Rank = enum.IntEnum("Rank", {"LOW": -3, "HIGH": 9})


class Pair(NamedTuple):
    first: object
    second: object


@attrs.frozen
class Box:
    content: object


def random_kind(rng, depth):
    """A function that makes random values of one kind."""
    bits, size, alphabet = (
        rng.choice((1, 3, 7, 33, 63, 64, 70, 130)),
        rng.choice((1, 3, 9, 40)),
        rng.randint(1, 7),
    )
    simple = [
        lambda: rng.getrandbits(bits),
        lambda: rng.getrandbits(bits) - 2 ** (bits - 1),
        lambda: rng.randrange(size),
        lambda: rng.random() < 0.5,
        lambda: rng.choice(list(Side)),
        lambda: rng.choice(list(Rank)),
        lambda: "".join(rng.choices(".XOab#●"[:alphabet], k=size)),
        lambda: "".join(rng.choices(".XOab#●"[:alphabet], k=rng.randint(0, size))),
    ]
    if not depth:
        return rng.choice(simple)
    one, other, size = random_kind(rng, depth - 1), random_kind(rng, rng.randrange(depth)), size // depth**2
    return rng.choice(
        [
            lambda: Pair(one(), other()),
            lambda: Box(one()),
            lambda: rng.choice((None, one(), other())),
            lambda: tuple(one() for _ in range(size)),
            lambda: tuple(one() for _ in range(rng.randint(0, size))),
            lambda: frozenset(one() for _ in range(rng.randint(0, size))),
            lambda: frozenset((rng.randrange(9), rng.randrange(5)) for _ in range(rng.randint(0, 60))),
        ]
    )


def repack(layouts, address):
    use_arena(address + 2**14, address + 2**22)
    pack(layouts[1], address + 2**13, unpack(layouts[0], address))
    return 0


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(5 * metafunc.config.getoption("programs")))


def test_moving_values_between_two_layouts(seed):
    rng = random.Random(seed)
    make = random_kind(rng, 1 + seed % 2)
    values = [make() for _ in range(30)]
    check_moving(values, with_room(fit(values), seed % 3), fit(values[:4]))


@pytest.mark.parametrize("top", [70, 2**70])
def test_sets_of_sets_too_wide_for_a_bitmask(top):
    inner = [frozenset(members) for members in ([], [1, 2], [5, top], [top, 0, 3])]
    values = [frozenset(inner[start:stop]) for stop in range(5) for start in range(stop + 1)]
    check_moving(values, fit(values), fit(values[:7]))


def check_moving(values, source, target):
    translation = translate(repack, (source, target))
    code, binding, pages = NativeCode(translation.text), translation.bind(None), Pages(2**22)
    for value in values:
        packed = to_bytes(source, value)
        assert from_bytes(source, packed) == value
        ctypes.memmove(pages.address, packed, len(packed))
        status = code.call(pages.address, binding.address)
        try:
            expected = to_bytes(target, value)
        except MisfitError:
            assert status < 0 and translation.faults[-1 - status].cause == MISFIT
        else:
            assert (status, ctypes.string_at(pages.address + 2**13, len(expected))) == (0, expected)


@pytest.mark.parametrize("cells", [(0, 1, 2), ".XO", (None, True, False), tuple(Side)], ids=str)
def test_a_board_of_42_cells_takes_at_most_32_bytes_an_entry(cells):
    rng, join = random.Random(0), "".join if isinstance(cells, str) else tuple
    flat = [(join(rng.choices(cells, k=42)), rng.randrange(2)) for _ in range(20)]
    rows = [(tuple(board[at : at + 7] for at in range(0, 42, 7)), turn) for board, turn in flat]
    for states in flat, rows:
        geometry = Geometry(word_count(with_room(fit(states), 0)), wide=False)
        assert geometry.bucket_bytes / geometry.ways <= 32
