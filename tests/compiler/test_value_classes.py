"""Members of enums that are strings or numbers work as those, and NumPy's integers are named."""

import enum

import pytest
from native_functions import assert_same_as_python, digest

from gamesolve import CompileError, LastMoveWins, solve

pytestmark = pytest.mark.usefixtures("unoptimised")


class Mark(enum.StrEnum):
    FULL, EMPTY, WALL = "+", "-", "##"


class Mixed(str, enum.Enum):  # noqa: UP042
    FULL, EMPTY, WALL = "+", "-", "##"


class Step(int, enum.Enum):
    BACK, STAY, JUMP = -1, 0, 2


class Side(enum.Enum):
    LEFT, RIGHT = "l", (1, 2)


def as_strings(cls):
    def function(x, y):
        row = "+-+##-+"[x:]
        one, other = cls(row[0]), (cls.FULL, cls.EMPTY, cls.WALL)[y % 3]
        texts = [
            row + one,
            other + row,
            other * x,
            "".join([one, other]),
            other.join(row),
            other[0],
            other.upper(),
        ]
        texts += [row.replace(one, other), row.strip(other), f"{one}{other}", "%s" % other, str(one)]  # noqa: UP031
        tests = [other in row, row in other, one < other, row > other, row[0] == one, one is other]
        tests += [row.startswith((other, "#")), one in {"+", row}, row[1:2] in (other, cls.WALL)]
        return digest([texts, tests, row.count(other), row.split(other), list(other), ord(one), len(other)])

    return function


def as_numbers(x, y):
    step = Step(x)
    numbers = [
        step + y,
        y * step,
        -step,
        (4, 5, 6)[step],
        list(range(step)),
        int(step),
        abs(step),
        step.value,
    ]
    return digest([numbers, step < y, step == y, y in {step, Step.JUMP}, "ab" * step, step in range(y)])


def by_value(x, y):
    return (Side(("l", "r", (1, y))[x % 3]) is Side.LEFT) + y


def tables(x, y):
    text = "abcab"[x:]
    made = [
        text.translate(str.maketrans("ab", "ba")),
        text.translate(str.maketrans({"a": "xy", 98: None})),
        text.translate(text.maketrans(text[:y], "xyzwv"[: len(text[:y])], "c")),
        text.translate(str.maketrans({text[0]: str(y), 99: 65})),
    ]
    return digest(made)


@pytest.mark.parametrize("function", [as_strings(Mark), as_strings(Mixed), as_numbers, by_value, tables])
def test_it_does_what_python_does(function):
    assert_same_as_python(function)


@pytest.mark.parametrize(
    ("kind", "start", "moves"),
    [
        ("int64", 9, lambda pile: [1] * pile),
        ("int64", 9, lambda pile: range(pile.bit_count())),
        ("uint8", 9, lambda pile: [1] if pile * 100 // 100 else []),
        ("uint64", 2**63, lambda pile: []),
        ("longlong", 9, lambda pile: []),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_a_numpy_integer_in_a_state_is_named(kind, start, moves):
    numpy = pytest.importorskip("numpy")
    if kind == "longlong" and numpy.longlong is numpy.int64:
        pytest.skip("it is one class with int64 here")
    members = {"moves": lambda _, pile: moves(pile), "play": lambda _, pile, move: pile // 2}
    with pytest.raises(CompileError, match=r"state .*NumPy.* with int\(\)"):
        solve(type("Halving", (LastMoveWins,), members)(), getattr(numpy, kind)(start), engine="compiled")
