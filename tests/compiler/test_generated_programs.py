"""Seeded random programs give Python's results. All have loops, generators, closures and aliased lists."""

import itertools
import operator
import random
import re
import textwrap

import pytest
from native_functions import FAULT, compile_function, digest, in_python
from small_games import minimax

from gamesolve import LastMoveWins, solve

PREAMBLE = """
import enum
from collections import Counter, deque
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from heapq import nlargest
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

class Side(enum.Enum):
    LEFT, RIGHT = "lr"

    @property
    def other(self):
        return Side.RIGHT if self is Side.LEFT else Side.LEFT

@dataclass(frozen=True)
class Piece:
    size: int
    marks: tuple = ()
    side: Side = Side.LEFT
    LIMIT = 4

    @property
    def weight(self):
        return self.size * len(self.marks)

    def grown(self, by):
        return Piece(self.size + by, (*self.marks, by)[-3:], self.side)

    def __iter__(self):
        return iter((self.size, self.side is Side.LEFT, *self.marks))

@dataclass(frozen=True)
class Option:
    n: int
    allowed = True

    def __post_init__(self):
        if self.n == 1:
            object.__setattr__(self, "allowed", False)

OPTIONS = tuple(map(Option, range(3)))

def matched(piece, n):
    match piece:
        case Piece(size, (first, *_)) if size > n:
            return first
        case Piece(side=Side.RIGHT):
            return 5
    return n

def halvings(n):
    return 1 + halvings(abs(n) // 2) if n else 0

def backwards(items):
    return backwards(items[1:]) + items[:1] if items else ()

def counting(n):
    if n > 0:
        yield from counting(n - 1)
        yield n

def filled(items, n):
    if n > 0 and len(items) < 9:
        items.append(n)
        return filled(items, n - 1) + 1
    return len(items)

class Cell:
    limit = 3

    def __init__(self, n, marks=None):
        self.n, self.marks = n, [] if marks is None else marks

    @property
    def half(self):
        return self.n // 2

    @half.setter
    def half(self, n):
        self.n = 2 * n % 11

    def mark(self, n):
        if len(self.marks) < self.limit:
            self.marks.append(n)
        self.n = (self.n + n) % 7
        return self.n

    def copy(self):
        return type(self)(self.n, self.marks[:])

    def __iter__(self):
        return iter((self.n, self.limit, getattr(self, "note", 9), *self.marks))

class Tally(Cell):
    def __init__(self, n, marks=None):
        super().__init__(n + 1, marks)
        self.calls = 0

    def mark(self, n):
        self.calls += 1
        return super().mark(n + self.calls)

class Hooked(Cell):
    def __deepcopy__(self, memo):
        memo[id(self)] = other = object.__new__(type(self))
        other.n, other.marks, other.again = self.n, deepcopy(self.marks, memo), deepcopy(self.marks, memo)
        return other

def hooked(n, marks, other):
    cell, copied = deepcopy((Hooked(n, marks), other))
    cell.again.append(n)
    return len(cell.marks) + 10 * len(copied)

@dataclass(slots=True)
class Both:
    left: Cell
    right: Cell

def tied(both, n):
    both.left.mark(n)
    return both.right

def at(items, n):
    try:
        return items[n]
    except IndexError:
        return -1

def fetched(table, items, n):
    try:
        found = table[items[n]]
        found += items[found]
    except KeyError:
        return -2
    except (IndexError, ValueError) as error:
        found = -3
    else:
        found += 1
    finally:
        table[n % 3] = len(table)
    return found

def checked(items, n):
    if n < 0:
        raise IndexError("off the board")
    return items[n]

class Illegal(ValueError):
    pass

def placed(items, n):
    if n in items:
        raise Illegal(f"{n} is taken by {items[n]}")
    if n < 0:
        raise (KeyError if n % 2 else Illegal)(n) from None
    return items.index(n - 1)

def tried(items, n):
    try:
        return placed(items, n)
    except Illegal:
        return -4
    except (ValueError, LookupError):
        return -5

def present(items, places):
    for n in places:
        try:
            yield items[n]
            yield from [items[-n]]
        except (IndexError, KeyError):
            yield -n

def walked(items, n):
    total = 0
    for step in range(-2, 4):
        try:
            total += checked(items, n + step)
            if total > 9:
                break
        except LookupError:
            if step == n:
                continue
            total *= 2
        total += 1
    return total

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
    calls = 0

    def bump(by):
        nonlocal calls
        calls += by
        return calls

"""
RESULT = "return digest([a, b, calls, total, digest(row), digest(one), digest(two), digest(maybe or ())])"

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


# Each theme adds a kind of value, which is held in two variables, and the forms that use it.
THEMES = {
    "sequences": None,
    "strings": {
        "start": '"ab.B"[x % 4 :], "a" * y',
        "leaves": ['""', '"a"', '"ab"', '"B.a b"', '"."'],
        "forms": [
            *("(VAL + VAL)[:9]", "VAL[NUM:]", "VAL[:NUM]", "VAL[::-1]", "(VAL * (NUM % 3))[:9]", "str(NUM)"),
            *(
                "VAL.upper()",
                "VAL.swapcase()",
                "VAL.strip(VAL)",
                "VAL.replace(VAL, VAL)[:9]",
                "max(VAL, VAL)",
            ),
            *(
                "(VAL + 'z')[NUM % 2 - 1]",
                "VAL.join(VAL.split('a'))[:9]",
                "''.join(sorted(VAL))",
                "chr(97 + NUM % 3)",
            ),
            *(
                "(VAL if NUM else VAL)",
                "(VAL or VAL)",
                "('%s-%d' % (VAL[:3], NUM))",
                "(VAL.split() or ['q'])[-1]",
            ),
        ],
        "NUM": [
            *(
                "len(VAL)",
                "(VAL == VAL)",
                "(VAL < VAL)",
                "(VAL in VAL)",
                "VAL.count(VAL)",
                "VAL.find(VAL, NUM)",
            ),
            *("VAL.startswith(VAL)", "VAL.endswith((VAL, 'a'), NUM)", "VAL.islower()", "int(str(NUM))"),
        ],
        "SEQ": ["[ord(c) for c in VAL]", "tuple(map(len, VAL.split('.')))"],
        "statements": ["u += VAL[:2]", "for v in VAL: a += v == 'a'"],
    },
    "sets": {
        "start": "{x, y, 1}, frozenset(range(y))",
        "leaves": ["set()", "{1, 2}", "frozenset(LONG)", "frozenset()"],
        "forms": [
            *(f"(VAL {symbol} VAL)" for symbol in "|&-^"),
            *(
                "{NUM + 0, NUM + 0}",
                "{n + 0 for n in SEQ}",
                "frozenset(VAL)",
                "{n // 2 for n in VAL if n != NUM}",
            ),
            *("VAL.difference(SEQ)", "VAL.union(range(NUM % 40))", "(VAL if NUM else VAL)", "VAL.copy()"),
        ],
        "NUM": [
            *("len(VAL)", "(NUM in VAL)", "(VAL == VAL)", "(VAL <= VAL)", "(VAL > VAL)", "sum(VAL)"),
            *("max(VAL, default=NUM)", "VAL.isdisjoint(SEQ)", "any(n > NUM for n in VAL)"),
            "len({frozenset(VAL), frozenset(VAL)})",
        ],
        "SEQ": ["sorted(VAL)[:9]"],
        "statements": [
            *("u |= VAL", "u -= VAL", "v &= VAL", "u = set(u); u.add(NUM + 0)", "v = set(v); v.discard(NUM)"),
            "for n in frozenset(VAL): total += n * x",
        ],
    },
    "dicts": {
        "start": "{x: y, 1: 2}, {}",
        "leaves": ["{}", "{1: 5, 0: 3}"],
        "forms": [
            *(
                "{NUM: NUM, NUM: NUM}",
                "{n: NUM for n in SEQ}",
                "(VAL | VAL)",
                "{**VAL, NUM: 1}",
                "VAL.copy()",
            ),
            *("dict(Counter(SEQ))", "dict(zip(range(NUM % 40), range(50)))", "(VAL if NUM else VAL)"),
        ],
        "NUM": ["len(VAL)", "(NUM in VAL)", "VAL.get(NUM, NUM)", "(VAL == VAL)", "sum(VAL.values())"],
        "SEQ": ["list(VAL)[:9]", "[p + q for p, q in VAL.items()][:9]", "tuple(deque(SEQ))"],
        "statements": ["u[NUM] = NUM", "a = u.pop(NUM, 0)", "b = v.setdefault(NUM, NUM)", "u.update(VAL)"],
    },
    "objects": {
        "start": "Piece(x), Piece(y, (x, 1), Side.RIGHT)",
        "leaves": ["Piece(1)", "Piece(2, (3,))"],
        "forms": [
            *("Piece(NUM, tuple(SEQ))", "replace(VAL, size=NUM)", "VAL.grown(NUM)", "(VAL if NUM else VAL)"),
            *("replace(VAL, side=VAL.side.other)", "max(VAL, VAL, key=attrgetter('size'))", "copy(VAL)"),
        ],
        "NUM": [
            *(
                "VAL.size",
                "VAL.weight",
                "(VAL == VAL)",
                "(VAL.side is VAL.side)",
                "VAL.LIMIT",
                "matched(VAL, NUM)",
            ),
            *("OPTIONS[NUM % 3].allowed", "next((n for n in pausing(NUM, SEQ) if n > NUM), 0)"),
        ],
        "SEQ": ["VAL.marks", "list(islice(pausing(NUM, SEQ), NUM % 3))"],
        "statements": ["one = deepcopy([one, u])[0]"],
    },
    "instances": {
        "start": "Cell(x), Tally(y, one)",
        "leaves": ["Cell(1)", "Cell(y, two)"],
        "forms": [
            *("Cell(NUM, list(SEQ))", "Tally(NUM, one)", "(VAL if NUM else VAL)", "VAL.copy()", "copy(VAL)"),
            *("deepcopy(VAL)", "tied(deepcopy(Both(VAL, VAL)), NUM)", "tied(copy(Both(VAL, VAL)), NUM)"),
            *("[VAL, VAL][NUM % 2]", "replace(Both(VAL, VAL), left=VAL).right"),
        ],
        "NUM": [
            *(
                "VAL.n",
                "VAL.half",
                "VAL.limit",
                "VAL.mark(NUM)",
                "(VAL is VAL)",
                "(VAL == VAL)",
                "(VAL in [u])",
            ),
            *("(VAL.marks is VAL.marks)", "isinstance(VAL, Tally)", "hasattr(VAL, 'calls')"),
            *("(Both(VAL, VAL) == Both(u, v))", "hooked(NUM, VAL.marks, one)"),
        ],
        "SEQ": ["VAL.marks", "tuple(VAL)"],
        "statements": [
            *("VAL.n = NUM", "u.n += NUM", "v.half = NUM", "VAL.limit = NUM % 5", "VAL.note = NUM"),
            *("VAL.marks = one", "two = VAL.marks", "u.marks, v.marks = v.marks, list(SEQ)"),
            "u, v, one = deepcopy((u, v, one))",
        ],
    },
    "nesting": {
        "start": "{0: one, 1: [x]}, {0: [], 1: two}",
        "leaves": ["{0: one, 1: one}", "{1: [y], 0: []}"],
        "forms": [
            *(
                "copy(VAL)",
                "deepcopy(VAL)",
                "VAL.copy()",
                "{k: r[:] for k, r in VAL.items()}",
                "(VAL if NUM else VAL)",
            ),
            *("dict(enumerate([list(SEQ)] * 2))", "deepcopy([VAL, VAL])[NUM % 2]", "{**VAL, NUM % 3: two}"),
        ],
        "NUM": ["(VAL == VAL)", "(VAL[0] is VAL[1])", "(VAL[NUM % 2] is one)", "len(VAL[NUM % 2])"],
        "SEQ": ["VAL[NUM % 2]", "[n for r in VAL.values() for n in r][:9]"],
        "statements": [
            *(
                "if len(u[0]) < 9: u[0].append(NUM)",
                "VAL[NUM % 2] = list(SEQ)",
                "v[1] = u[NUM % 2]",
                "one = VAL[1]",
            ),
            *("u[0] = u.pop(0)", "VAL[1].clear()", "u, v, two = deepcopy((u, v, two))"),
        ],
    },
    "exceptions": {
        "start": "{x: y, 1: 2}, {}",
        "leaves": ["{}", "{1: 5, 0: 3}"],
        "forms": ["{NUM: NUM, NUM: NUM}", "VAL.copy()", "(VAL if NUM else VAL)"],
        "NUM": ["at(SEQ, NUM)", "fetched(VAL, SEQ, NUM)", "walked(SEQ, NUM)", "tried(SEQ, NUM)"],
        "SEQ": ["[at(SEQ, n) for n in SEQ]", "list(islice(present(SEQ, SEQ), NUM % 7))"],
        "statements": [
            "try: a = SEQ[NUM]; b = VAL[NUM]\nexcept LookupError: b += 1",
            "try: one.remove(NUM)\nexcept ValueError: a = NUM",
            "try: u[NUM] += 1\nexcept KeyError: u[a] = NUM",
            "try: del v[NUM]; one[NUM] = NUM\nexcept KeyError: pass\nexcept IndexError: return NUM + 0",
            "try: a = two.pop()\nexcept: two = [NUM]\nelse: b = NUM",
            "try:\n    for a in SEQ[:4]: b += SEQ[a]\nexcept IndexError: total += 1",
            "try: row = [SEQ[n] for n in SEQ]\nexcept IndexError as error: row = SEQ",
            "try:\n    try: b = sum(u[n] + row[n] for n in SEQ)\n    except KeyError: a = one[NUM]\n"
            "    finally: total += 1\nexcept IndexError: a = NUM",
            "a = 0\nwhile a < 5:\n    try: b += SEQ[a]\n    except IndexError: break\n    a += 1",
        ],
    },
    "bytes": {
        "start": "bytes([x % 4, 1]), bytearray(y % 3)",
        "leaves": ["b''", "b'ab'"],
        "forms": [
            *("(VAL + VAL)[:9]", "VAL[NUM:]", "VAL[::-1]", "bytes(n % 256 for n in SEQ)", "bytes(VAL)"),
            *("bytearray(VAL)", "(VAL * (NUM % 3))[:9]", "deepcopy(VAL)", "(VAL if NUM else VAL)"),
            "VAL.replace(VAL[:1], VAL, NUM)[:9]",
        ],
        "NUM": [
            *("len(VAL)", "(VAL == VAL)", "(NUM % 3 in VAL)", "VAL.count(1)", "len({bytes(VAL), b'ab'})"),
            *("(VAL in VAL)", "VAL.find(VAL, NUM)", "VAL.startswith(VAL)", "VAL.count(VAL)", "at(VAL, NUM)"),
        ],
        "SEQ": ["list(VAL)"],
        "statements": [
            "u = v = bytearray(VAL); u.append(NUM % 256)",
            "v = bytearray(VAL + b'a'); v[-1] = NUM % 9",
            "v = bytearray(VAL); v[NUM:NUM] = VAL[:3]",
        ],
    },
    "recursion": {
        "start": "(x,), ()",
        "leaves": ["()", "(1,)"],
        "forms": [
            "backwards(tuple(SEQ)[:5])",
            "backwards(VAL)",
            "(VAL + VAL)[:6]",
            "tuple(counting(NUM % 4))",
        ],
        "NUM": ["halvings(NUM)", "bump(NUM)", "len(VAL)", "filled(one, NUM % 3)"],
        "SEQ": ["VAL", "[(z := NUM) + z for _ in (1, 2)]"],
        "statements": ["bump(NUM)"],
    },
    "closures": {
        "start": "(x,), ()",
        "leaves": ["()", "(1,)"],
        "forms": ["tuple(watching(NUM, SEQ))[:5]", "(VAL + VAL)[:6]", "tuple(islice(watching(NUM, VAL), 3))"],
        "NUM": [
            "len(VAL)",
            "sum(watching(NUM, VAL))",
            "peek(NUM)",
            "any(peek(n) > NUM for n in watching(a, VAL))",
        ],
        "SEQ": ["VAL", "[peek(n) + bump(1) for n in watching(NUM, VAL)][:5]"],
        "statements": [
            "for a in watching(NUM, VAL): b = peek(NUM) % 5",
            "for b in watching(NUM, VAL): one = [*one[:3], b]",
        ],
        "helpers": """
    def peek(n):
        return n + a % 3 + len(one)

    def watching(pivot, items):
        def is_wanted(by):
            return (at + by + last + calls) % 3 != pivot % 3

        last = 0
        for at in tuple(items)[:4]:
            if is_wanted(0) and is_wanted(b):
                yield (at + peek(last)) % 7
                last = at
""",
    },
    "iterators": {
        "start": "{x, y, 1}, {0}",
        "leaves": ["set()", "{1, 2}"],
        "forms": [
            *(
                f"VAL.{name}(n % 5 for n in SEQ if n - 1 in u)"
                for name in ("union", "difference", "intersection")
            ),
            "VAL.symmetric_difference(bump(n) % 4 for n in SEQ)",
            "VAL.intersection(bump(n) % 4 for n in SEQ)",
        ],
        "NUM": [f"VAL.{name}(bump(n) % 4 for n in SEQ)" for name in ("issubset", "issuperset", "isdisjoint")],
        "SEQ": ["sorted(VAL)", "nlargest(NUM % 3, (bump(1) for _ in SEQ), key=lambda n: bump(n) % 3)"],
        "statements": [
            *(
                f"u.{name}update((n + len(u)) % 5 for n in SEQ if n - 1 not in v)"
                for name in ("", "difference_", "intersection_", "symmetric_difference_")
            ),
            "two = list(two[:3]); two.extend(n + len(two) for n in LONG[:NUM % 3])",
        ],
    },
    "floats": {
        "start": "x / 3, 0",
        "leaves": ["0.1", "-2.5", "y * 0.7", "x"],
        "forms": [
            *("(VAL + VAL)", "(VAL - VAL)", "(VAL * 0.3)", "(NUM % 9 / 7)", "(VAL / (abs(VAL) + 1))", "-VAL"),
            *("max(VAL, VAL)", "(VAL or VAL)", "sum([VAL, VAL, VAL])", "sum(n % 5 * 0.1 for n in SEQ)"),
        ],
        "NUM": ["(VAL < VAL)", "(VAL == NUM % 3)", "int(VAL)", "round(VAL)", "((VAL, 1) > (VAL, 0))"],
        "SEQ": ["[round(n * 10) for n in sorted((VAL, VAL))]"],
        "statements": ["u += VAL"],
    },
    "wide": {
        "start": "x << 70, y + 2**63",
        "leaves": ["2**64 - 1", "2**63", "-(2**63)", "3**50", "x", "1"],
        "forms": [
            *(f"(VAL {symbol} VAL)" for symbol in "+-&|^"),
            *(
                "(VAL % 2**70 * (VAL % 2**40))",
                "(VAL % 2**90 << NUM % 35)",
                "(VAL >> NUM % 99)",
                "~VAL",
                "-VAL",
            ),
            *("(VAL // (VAL or 3))", "(VAL % (VAL or 3))", "(VAL & 2**64 - 1)", "max(VAL, VAL)", "abs(VAL)"),
        ],
        "NUM": ["(VAL < VAL)", "(VAL == VAL)", "(VAL % 101)", "(VAL).bit_count()", "(VAL).bit_length()"],
        "SEQ": ["[n % 7 for n in (VAL, VAL)]"],
        "statements": ["u += VAL"],
    },
}


class Writer:
    def __init__(self, seed, theme):
        self.rng, self.leaves, self.forms, self.statements = random.Random(seed), LEAVES, FORMS, STATEMENTS
        self.start, self.result, self.helpers = "0, 0", "0", ""
        if theme:
            self.start, self.result = theme["start"], "summary(u) + 3 * summary(v)"
            self.helpers = theme.get("helpers", "")
            self.leaves = LEAVES | {"VAL": ["u", "v"] * 3 + [f"({leaf})" for leaf in theme["leaves"]]}
            self.forms = {kind: FORMS[kind] + 3 * theme[kind] for kind in FORMS} | {"VAL": theme["forms"]}
            self.statements = STATEMENTS + 4 * ["u = VAL", "v = VAL", "u, v = v, VAL", *theme["statements"]]

    def expand(self, template, depth):
        rng, text = self.rng, ""
        while (place := min((template + kind).find(kind) for kind in self.forms)) < len(template):
            kind = template[place : place + 3]
            inner = self.expand(rng.choice(self.forms[kind]), rng.randrange(depth)) if depth else None
            text += template[:place] + (inner or rng.choice(self.leaves[kind]))
            template = template[place + 3 :]
        return text + template

    def block(self, depth, *, in_loop=False):
        rng, lines = self.rng, []
        for _ in range(rng.randint(1, 3)):
            if not depth or rng.random() < 0.6:
                exits = ["if NUM: break", "if NUM: continue"] * in_loop
                lines += self.expand(rng.choice(self.statements + exits), rng.randint(0, 2)).splitlines()
                continue
            head = rng.choice(["if NUM:", "if NUM:", *LOOPS])
            lines += [
                self.expand(head, rng.randint(0, 1)),
                *self.block(depth - 1, in_loop=in_loop or head in LOOPS),
            ]
            if rng.random() < 0.5:
                lines += ["else:", *self.block(depth - 1, in_loop=in_loop)]
        return ["    " + line for line in lines]

    def program(self):
        lines = [f"    u, v = {self.start}", *self.block(2), *self.block(1), f"    {RESULT} + {self.result}"]
        return PREAMBLE + self.helpers + "\n".join(lines)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("programs")))


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("theme", THEMES)
def test_a_generated_program(theme, seed, request):
    is_slow_to_optimise = theme in ("nesting", "exceptions", "bytes")
    if seed == 1 or (seed == 0 and is_slow_to_optimise):
        request.getfixturevalue("unoptimised")
    namespace = {"__name__": "generated", "summary": digest}
    while True:
        source = Writer(seed, THEMES[theme]).program()
        try:
            exec(source, namespace)
            break
        except SyntaxError:  # Such as := where a comprehension forbids it.
            seed += 10**6
    native = compile_function(
        namespace["function"],
        widening=True,
        widths={"+": 256, "*": 256, "<<": 256} if theme == "wide" else {},
    )
    for x, y in itertools.product(range(-2, 4), repeat=2):
        assert native(x, y) == in_python(namespace["function"], x, y), f"{x=}, {y=}, {native.message}{source}"


# In a loop over a set, KEY is a place and NUM a number. Python runs each program in every order of the set.
SET_LOOP = """
def function(x, y):
    seen, row, table, out, total = {y % 4}, [0, 0, x, 0], {}, [], 0

    def mark(n):
        seen.add(n)
        return n

    def put(cells, n):
        cells[n % 4] = n // 2

    def add(n):
        nonlocal total
        total += n

    def look(n):
        return n % 4 in seen

    def unseen(cells):
        for n in cells:
            if not look(n):
                yield n

    cells = members(x, y)
    for c in SOURCE:
BODY
    return summary([RESULT])
"""
SET_FORMS = {
    "SOURCE": [*["cells"] * 6, "list(cells)", "unseen(cells)", "(n for n in cells if row[n % 4] < 2)"],
    "KEY": ["c % 4", "c % 4", "c % 4", "c % 2", "(c + 1) % 4", "0"],
    "NUM": [
        *["c", "c", "1", "x", "c % 2"] * 3,
        "row[KEY]",
        "len(seen)",
        "total",
        "table.get(KEY, 0)",
        "len(out)",
    ],
    "TEST": [
        "c > 2",
        "c == y",
        "c % 2",
        "KEY not in seen",
        "KEY in table",
        "not row[KEY]",
        "look(c)",
        "NUM > 1",
    ],
    "ACT": [
        *(
            "seen.add(KEY)",
            "seen.discard(KEY)",
            "mark(KEY)",
            "row[KEY] = NUM",
            "row[KEY] += NUM",
            "put(row, c)",
        ),
        *(
            "table[KEY] = NUM",
            "table[KEY] = table.get(KEY, 0) + NUM",
            "table.setdefault(KEY, NUM)",
            "add(NUM)",
        ),
        *("table.pop(KEY, 0)", "out.append(NUM)", "total += NUM", "total = max(total, NUM)", "total = 1"),
        *(
            "total = NUM if TEST else total + NUM",
            "seen |= {KEY}",
            "row[KEY] |= NUM",
            "seen.update((KEY, 1))",
        ),
    ],
    "LINE": [
        *["ACT", "if TEST: ACT"] * 4,
        *("if TEST: break", "if TEST: continue", "if TEST: return 5", "if TEST: ACT\nelse: ACT"),
        "k = KEY\nif k not in seen: seen.add(k); ACT",
        "k = KEY\nif k not in table: table[k] = NUM",
        "try: ACT; table[KEY] += 1\nexcept KeyError: ACT",
        "try: seen.remove(KEY)\nexcept KeyError: ACT",
        "try: out.remove(KEY)\nexcept ValueError: ACT",
        "try: total += row[c]\nexcept IndexError: LEAVE",
        "k = KEY\nif not row[k]: row[k] = NUM; ACT",
    ],
    "LEAVE": ["pass", "continue", "break", "return c"],
    "RESULT": ["total, seen, row, sorted(out), sorted(table.items())"] * 3 + ["total", "row, seen"],
}


def set_loop(rng):
    def expand(text):
        return re.sub("|".join(SET_FORMS), lambda match: expand(rng.choice(SET_FORMS[match[0]])), text)

    body = expand("\n".join(["LINE"] * rng.randint(1, 3)))
    return expand(SET_LOOP).replace("BODY", textwrap.indent(body, " " * 8))


@pytest.mark.usefixtures("unoptimised")
def test_a_generated_loop_over_a_set_stops_or_is_right_in_every_order(seed):
    rng = random.Random(seed)
    for source in [set_loop(rng) for _ in range(4)]:
        namespace = {"__name__": "generated", "summary": digest, "members": lambda x, y: {x, y + 2, 5, 2}}
        exec(source, namespace)
        native, members = compile_function(namespace["function"]), namespace["members"]
        for x, y in itertools.product(range(4), repeat=2):
            if (result := native(x, y)) == FAULT:
                assert "the order of a set" in native.message, source
                continue
            for order in itertools.permutations(members(x, y)):
                namespace["members"] = lambda x, y, order=order: order
                assert namespace["function"](x, y) == result, f"{x=}, {y=}, {order=}{source}"


@pytest.mark.parametrize("rule", [operator.add, operator.sub, operator.mul, operator.lshift, pow], ids=repr)
@pytest.mark.usefixtures("unoptimised")
def test_a_built_in_that_a_kernel_calls_is_checked(rule):
    class Growing(LastMoveWins):
        play = staticmethod(rule)

        def moves(self, state):
            return ((3, 7) if rule in (operator.lshift, pow) else (2**61, 2**62 + 1)) * (
                1 < abs(state) < 2**64
            )

    for state in range(2, 8):
        assert solve(Growing(), state, engine="compiled").value == minimax(Growing())(state)[0]
