"""Seeded random games on mutable states give Python's table, or stop for a reason that Python confirms."""

import random
import re

import pytest

from gamesolve import CompileError, RulesError
from gamesolve.analysis.tablebase import tabulate

# `s` is the state that a rule is given, `t` a copy of some depth, and `m` a move of 0 or 1.
GAME = """
import copy
from gamesolve import Game

DECORATOR
class State:
    def __init__(self, left):
        self.left, self.rows, self.marks, self.seen, self.name = left, [[0], [1, 2]], {0: []}, set(), "start"
        self.board = dict.fromkeys([(0, n) for n in range(CELLS)], 1)

    def copy(self):
        other = State(self.left)
        other.rows, other.seen, other.name = [row[:] for row in self.rows], set(self.seen), self.name
        other.board = self.board.copy()
        other.marks = {key: list(marks) for key, marks in self.marks.items()}
        return other

def shallow(s):
    t = copy.copy(s)
    t.rows, t.marks, t.seen = list(s.rows), copy.deepcopy(s.marks), s.seen.copy()
    t.rows[0], t.board = t.rows[0][:], dict(s.board)
    return t

def item(row, at):
    try:
        return row[at]
    except IndexError:
        return 2

def worth(s):
    marks = sum(key * len(marks) + sum(marks) for key, marks in s.marks.items())
    rows = sum((at + 1) * n for row in s.rows for at, n in enumerate(row))
    marks += sum(n * s.board.get((r, n), 0) for r in range(2) for n in range(4))
    return rows + marks + sum(s.seen) + len(s.name) + getattr(s, "note", 0)

class Generated(Game):
    def moves(self, s):
        for m in range(2 * (s.left > 0)):
            TRIAL

    def play(self, s, m):
        t = COPY
        t.left -= 1
        CHANGE
        CHANGE
        if NUM: CHANGE
        return t

    def final_score(self, s):
        return worth(s) % 7 - 3
"""
FORMS = {
    "DECORATOR": [
        "",
        "class Equal:\n    __eq__ = lambda s, t: vars(s) == vars(t)\n\n"
        "@lambda c: type('State', (c, Equal), {})",
    ],
    "CELLS": ["0", "9", "26"],
    "COPY": ["copy.deepcopy(s)", "s.copy()", "shallow(s)"],
    "NUM": [
        "m",
        "1",
        "s.left % 3",
        "item(s.rows[1], s.left)",
        "len(t.seen)",
        "worth(t) % 3",
        "(s.left == 1)+0",
    ],
    "TRIAL": [
        "yield m",
        "s.rows[m].append(m); n = worth(s); s.rows[m].pop(); yield from [m][: 1 + n % 3 - m]",
        "s.marks[9] = [m]; yield m; del s.marks[9]",
        "s.board[2, m] = 1; n = s.board.get((0, m), 0) + s.board[2, m]; del s.board[2, m]; yield m * n % 2",
        "s.name, old = 'tried', s.name; yield m; s.name = old",
    ],
    "CHANGE": [
        *("t.rows[0].append(NUM)", "t.rows[0][0] = NUM", "t.rows.reverse()", "t.rows[1] = [NUM] * (NUM)"),
        *("t.marks.setdefault(NUM, []).append(NUM)", "t.marks.pop(NUM, None)", "t.marks[NUM] = [m]"),
        *("t.board[m, NUM] = NUM", "t.board.pop((0, NUM), None)"),
        *("t.seen ^= {NUM}", "t.note = NUM", "t.name = ('a', 'bb', t.name + 'c')[(NUM) % 3]"),
        *(
            "t.rows[1].append(NUM)",
            "t.rows[1] = t.rows[0]",
            "t.marks[m] = t.rows[m]",
            "t.rows[1] = s.rows[0]",
        ),
        "old = s.rows[1]; s.rows[1] = old + [m] * 40; t.left -= worth(s) % 2; s.rows[1] = old[:]",
    ],
}


def source_of(seed):
    rng = random.Random(seed)

    def expand(text):
        return re.sub("|".join(FORMS), lambda match: expand(rng.choice(FORMS[match[0]])), text)

    return expand(GAME)


def outcome(source):
    """Compare the engines on a game, and say how that ended."""
    namespace = {"__name__": "generated"}
    exec(source, namespace)
    game, start = namespace["Generated"](), namespace["State"](5)
    try:
        expected = tabulate(game, start, engine="python")
    except (RulesError, IndexError):
        with pytest.raises((RulesError, IndexError, CompileError)):
            tabulate(game, start, engine="compiled")
        return "raises"
    try:
        table = tabulate(game, start, engine="compiled")
    except CompileError as error:
        assert "in two places" in str(error), source
        assert any(is_shared(state) for state in expected), source
        return "shares"
    assert len(table) == len(expected), source
    assert all(table.value(state) == expected.value(state) for state in expected), source
    return "same"


def is_shared(state):
    lists = [*state.rows, *state.marks.values()]
    return len(set(map(id, lists))) < len(lists)


@pytest.mark.usefixtures("unoptimised")
def test_generated_games(request):
    outcomes = [outcome(source_of(seed)) for seed in range(request.config.getoption("programs"))]
    assert "same" in outcomes
