"""Seeded random programs, with loops, generators, closures and aliased lists, give Python's results."""

import itertools
import random

import pytest
from native_functions import compile_function, in_python

PREAMBLE = """
import enum
from typing import NamedTuple

class Kind(enum.IntEnum):
    A, B, C = range(3)

class Pair(NamedTuple):
    x: int
    y: int

RAGGED, LONG = ((), (1,), (2, 3, 5), tuple(range(11))), tuple(range(3, 15))

def pausing(pivot, items):
    for item in items:
        if item == pivot:
            continue
        yield item
        if item > pivot:
            yield pivot
    yield from range(pivot % 3)

def digest(items):
    total = 1
    for item in items:
        total = (total * 31 + item + 7 * isinstance(item, bool) + 11 * isinstance(item, Kind)) % 1000003
    return total

def function(x, y):
    a, b, total, row, one, two, maybe = x, 1, 0, (x, y), [y], [], None
"""
RESULT = "return digest([a, b, total, digest(row), digest(one), digest(two), digest(maybe or ())])"

# In these templates NUM is a number and SEQ a sequence.
LEAVES = {
    "NUM": ["a", "b", "x", "y", "a", "b", "1", "2", "0", "-1", "True", "Kind.B"],
    "SEQ": ["row", "one", "two", "row", "one", "(1, 2)", "()", "LONG", "RAGGED[x % 4]"],
}
FORMS = {
    "NUM": [
        *(f"(NUM {symbol} NUM)" for symbol in ("+", "-", "&", "|", "^", "<", "==", "!=", ">=", "and", "or")),
        *(f"{consumer}(NUM for a in SEQ)" for consumer in ("sum", "any", "all", "digest")),
        *("(NUM if NUM else NUM)", "(not NUM)", "(not not NUM)", "(NUM < NUM <= NUM)", "min(NUM, NUM)"),
        *("len(SEQ)", "max(SEQ, default=NUM)", "(NUM in SEQ)", "(SEQ or (4,))[-1]", "SEQ.count(NUM)"),
        *("(SEQ == SEQ)", "(tuple(SEQ) < tuple(SEQ))", "Kind(NUM % 3)", "(lambda b: NUM)(NUM)"),
        *("(maybe is None)", "(len(maybe) if maybe else NUM)"),
    ],
    "SEQ": [
        *(
            "(NUM, NUM)",
            "Pair(NUM, NUM)",
            "(SEQ if NUM else SEQ)",
            "(NUM, *SEQ[:3])",
            "SEQ[NUM:]",
            "SEQ[::-1]",
        ),
        *(
            "[NUM for b in SEQ if NUM]",
            "tuple(pausing(NUM, SEQ))[:5]",
            "sorted(SEQ)",
            "(tuple(SEQ) + (NUM,))",
        ),
        *("[p - q for p, q in zip(SEQ, pausing(NUM, SEQ))]", "SEQ", "SEQ"),
    ],
}
STATEMENTS = [
    *("a = NUM", "b += NUM", "a ^= NUM", "a, b = b, a", "row = SEQ", "maybe = None", "maybe = SEQ"),
    *("one, two = two, one", "two = one", "one = list(SEQ)", "one.reverse()", "one.sort()"),
    *("if len(one) < 9: one.append(NUM)", "if len(one) < 9: one += SEQ", "if two: a = two.pop()"),
    *("if two: two[NUM % len(two)] = NUM", "a, *two = (NUM, *row)", "if NUM: return NUM + 0"),
    *("total = (total * 7 + digest(SEQ)) % 10007", "b = (lambda z, w=NUM: z + w + x)(NUM)"),
]
LOOPS = ["for a in range(NUM % 4):", "for b in tuple(SEQ)[:4]:", "for a in pausing(NUM, SEQ[:3]):"]


def expand(rng, template, depth):
    text = ""
    while (place := min((template + kind).find(kind) for kind in FORMS)) < len(template):
        kind = template[place : place + 3]
        inner = (
            expand(rng, rng.choice(FORMS[kind]), rng.randrange(depth)) if depth else rng.choice(LEAVES[kind])
        )
        text, template = text + template[:place] + inner, template[place + 3 :]
    return text + template


def block(rng, depth, *, in_loop=False):
    lines = []
    for _ in range(rng.randint(1, 3)):
        if not depth or rng.random() < 0.6:
            exits = ["if NUM: break", "if NUM: continue"] * in_loop
            lines.append(expand(rng, rng.choice(STATEMENTS + exits), rng.randint(0, 2)))
            continue
        head = rng.choice(["if NUM:", "if NUM:", *LOOPS])
        lines += [
            expand(rng, head, rng.randint(0, 1)),
            *block(rng, depth - 1, in_loop=in_loop or head in LOOPS),
        ]
        if rng.random() < 0.5:
            lines += ["else:", *block(rng, depth - 1, in_loop=in_loop)]
    return ["    " + line for line in lines]


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("programs")))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_generated_program(seed):
    rng, namespace = random.Random(seed), {"__name__": "generated"}
    source = PREAMBLE + "\n".join([*block(rng, 2), *block(rng, 1), "    " + RESULT])
    exec(source, namespace)
    native = compile_function(namespace["function"])
    for x, y in itertools.product(range(-2, 4), repeat=2):
        assert native(x, y) == in_python(namespace["function"], x, y), f"{x=}, {y=}{source}"
