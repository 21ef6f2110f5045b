"""Compiled arithmetic gives Python's answer or a fault, and faults only where it must."""

import itertools
import operator
import random

import pytest
from native_functions import FAULT, compile_function

from gamesolve import CompileError, Game, solve

LOW, HIGH = -(2**63), 2**63 - 1
EDGES = sorted(
    {
        sign * (base + step)
        for base in (0, 2, 7, 62, 64, 2**31, 2**32, 3_037_000_500, 2**62, 2**63)
        for step in (-1, 0, 1)
        for sign in (1, -1)
    }
    - {2**63, 2**63 + 1, -(2**63) - 1}
)
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
UNARY = {
    "-{}": operator.neg,
    "~{}": operator.invert,
    "abs({})": abs,
    "{}.bit_count()": int.bit_count,
    "{}.bit_length()": int.bit_length,
}


def exact(symbol, x, y):
    """Python's result if it is an integer within 64 bits, otherwise `FAULT`."""
    if FAULT in (x, y):
        return FAULT
    if y > 200 and ((symbol == "**" and abs(x) > 1) or (symbol == "<<" and x)):
        return FAULT
    try:
        result = OPERATORS[symbol](x, y)
    except (ValueError, ZeroDivisionError):
        return FAULT
    return fitting(result)


def fitting(result):
    return result if isinstance(result, int) and LOW <= result <= HIGH else FAULT


def define(body):
    namespace = {}
    exec(f"def function(x, y):\n    {body}", namespace)
    return namespace["function"]


@pytest.mark.parametrize("symbol", OPERATORS)
@pytest.mark.parametrize("form", ["return x {} y", "x {}= y; return x"])
def test_operators_at_the_edges(symbol, form):
    native = compile_function(define(form.format(symbol)))
    for x, y in itertools.product(EDGES, EDGES):
        assert native(x, y) == exact(symbol, x, y), (x, y)


@pytest.mark.parametrize("symbol", OPERATORS)
def test_operators_with_one_constant_operand(symbol):
    constants = (-1, 0, 1, 3, 8, 63, 64, LOW, HIGH)
    cases = [f"x {symbol} ({c})" for c in constants] + [f"({c}) {symbol} x" for c in constants]
    native = compile_function(define("\n    ".join(f"if y == {n}: return {c}" for n, c in enumerate(cases))))
    for x, (n, constant) in itertools.product(EDGES, enumerate(constants)):
        assert native(x, n) == exact(symbol, x, constant), (x, constant)
        assert native(x, n + len(constants)) == exact(symbol, constant, x), (constant, x)


@pytest.mark.parametrize("form", UNARY)
def test_unary_operators_at_the_edges(form):
    native = compile_function(define("return " + form.format("x")))
    for x in EDGES:
        assert native(x, 0) == fitting(UNARY[form](x)), x


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("body", "x", "expected"),
    [
        ("return ~(x > 0)", 5, -2),
        ("return (x > 0) + (x > 1)", 5, 2),
        ("return -(x > 0)", 5, -1),
        ("return x & 0xFF00000000000000", HIGH, 0x7F00000000000000),
        ("return x & 0xFF00000000000000", -1, FAULT),
        ("return x | 0xFF00000000000000", 1, FAULT),
        ("return x < 0xFF00000000000000", HIGH, 1),
        ("return x == 2**64 - 1", -1, 0),
        ("return (1, 2**70)[x]", 0, 1),
        ("return (1, 2**70)[x]", 1, FAULT),
        ("if x: z = 1\n    return z", 0, FAULT),
        ("if x: z = 1\n    return z", 1, 1),
    ],
)
def test_where_machine_integers_differ_from_python(body, x, expected):
    assert compile_function(define(body))(x, 0) == expected


def expression(rng, depth):
    """Some source text, and a function that gives its exact value or `FAULT`."""
    if depth == 0:
        constant = rng.choice(EDGES)
        return rng.choice(
            [("x", lambda x, y: x), ("y", lambda x, y: y)] * 2
            + [(f"({constant} + 0 * x)", lambda x, y: constant)]
        )
    (left, first), (right, second) = expression(rng, depth - 1), expression(rng, rng.randrange(depth))
    if rng.random() < 0.2:
        form = rng.choice(list(UNARY))
        return (
            f"({form.format(left)})",
            lambda x, y: FAULT if first(x, y) == FAULT else fitting(UNARY[form](first(x, y))),
        )
    symbol = rng.choice(list(OPERATORS))
    return f"({left} {symbol} {right})", lambda x, y: exact(symbol, first(x, y), second(x, y))


@pytest.mark.parametrize("seed", range(4))
def test_generated_expressions(seed):
    rng = random.Random(seed)
    cases = [expression(rng, 3) for _ in range(25)]
    answers = 0
    for text, expected in cases:
        native = compile_function(define(f"return {text}"))
        for _ in range(200):
            x, y = rng.choice(EDGES), rng.choice(EDGES)
            assert native(x, y) == expected(x, y), (text, x, y)
            answers += expected(x, y) != FAULT
    assert answers > 1000


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.usefixtures("unoptimised")
def test_generated_games_agree_with_the_python_engine(seed):
    rng = random.Random(seed)
    text, expected = expression(rng, 2)
    formula = define(f"return {text}")

    class Formula(Game):
        def moves(self, state):
            return [1] if state[2] else []

        def play(self, state, move):
            return state[0], state[1], 0

        def final_score(self, state):
            return formula(state[0], state[1]) % 1009

    for x, y in itertools.product(EDGES[::4], EDGES[::5]):
        if expected(x, y) != FAULT:
            answer = solve(Formula(), (x, y, 1), engine="compiled")
            assert answer == solve(Formula(), (x, y, 1), engine="python")
        elif abs(y) < 200 and abs(x) < 200 and "**" not in text and "<<" not in text:
            with pytest.raises((CompileError, ZeroDivisionError, ValueError)):
                solve(Formula(), (x, y, 1), engine="compiled")
