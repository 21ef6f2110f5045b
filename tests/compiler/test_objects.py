"""States that are lists, dicts and objects compile to Python's answer, or to none."""

import copy
import enum
import functools
import pickle
import random
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field
from typing import TypedDict

import attrs
import pytest
from board_class import Board, Four
from native_functions import FAULT, assert_same_as_python, compile_function
from quantik import Quantik
from try_and_undo import Col

from gamesolve import Bot, ChanceGame, CompileError, Game, LastMoveWins, RulesError, expect, solve
from gamesolve.adapters import EasyAI
from gamesolve.analysis.tablebase import Tablebase, tabulate
from gamesolve.testing import reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")


def assert_same_table(game, state):
    """Every position has the value that Python gives it. Give the compiled table."""
    table, expected = (tabulate(game, state, engine=engine) for engine in ("compiled", "python"))
    assert len(table) == len(expected) > 3
    assert all(table.value(each) == expected.value(each) for each in expected)
    return table


@pytest.mark.parametrize(
    "case",
    [
        lambda: (Quantik(), 9),
        lambda: (Four(), 0),
        lambda: (Col(2, 3), 0),
        lambda: (EasyAI(pytest.importorskip("easy_pawns").Pawns(4, 3)), 0),
    ],
    ids=["dataclass", "class", "dict", "easyAI"],
)
def test_games_as_people_write_them(case):
    game, plies = case()
    rng, state = random.Random(1), Board(4, 2) if type(game) is Four else game.start()
    for _ in range(plies):
        state = game.play(state, rng.choice(game.moves(state)))
    assert solve(game, state, engine="compiled").value == reference_value(game, state)


class Heaps(LastMoveWins):
    """Nim, in which `make` builds a state of a list of heaps, and `read` gives that list back."""

    def __init__(self, make, read):
        self.make, self.read = make, read

    def moves(self, state):
        return [(at, take) for at, heap in enumerate(self.read(state)) for take in range(1, heap + 1)]

    def play(self, state, move):
        heaps = list(self.read(state))
        heaps[move[0]] -= move[1]
        return self.make(heaps)


class Side(enum.Enum):
    LEFT, RIGHT = range(2)


class Pile:
    __slots__ = ("size",)

    def __init__(self, size):
        self.size = size


class Labelled(Pile):
    note = "none"

    def __init__(self, size):
        super().__init__(size)
        if size == 1:
            self.note = "last"


@attrs.define
class Table:
    piles: list
    side: Side = Side.LEFT
    spare: set = attrs.Factory(set)


@dataclass(frozen=True)
class Frozen:
    heaps: list


FORMS = {
    "bytes": (bytes, list),
    "bytearray": (bytearray, list),
    "deque": (deque, list),
    "sets": (lambda heaps: [set(range(heap)) for heap in heaps], lambda state: [len(each) for each in state]),
    "Counter": (
        lambda heaps: Counter(at for at, heap in enumerate(heaps) for _ in range(heap)),
        lambda state: [state[at] for at in range(3)],
    ),
    "record": (
        lambda heaps: dict({"rows": [[heap] for heap in heaps]}, all=heaps, name="odd"[: heaps[0]]),
        lambda state: [row[0] + len(state["name"]) // 9 for row in state["rows"]],
    ),
    "objects": (
        lambda heaps: (Labelled(heaps[0]), Table([Pile(heap) for heap in heaps[1:]])),
        lambda state: [1 if state[0].note == "last" else state[0].size] + [p.size for p in state[1].piles],
    ),
    "frozen": (Frozen, lambda state: state.heaps),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_kind_of_state(form):
    make, read = FORMS[form]
    table = assert_same_table(Heaps(make, read), make([2, 1, 3]))
    assert len(table) == 3 * 2 * 4
    assert all(
        (table.value(state) > 0) == bool(functools.reduce(int.__xor__, read(state))) for state in table
    )


def test_a_compiled_table_is_saved_and_finds_equal_states(tmp_path):
    game = Col(2, 2)
    table = tabulate(game, game.start(), engine="compiled")
    table.save(tmp_path / "table")
    stones = {(0, 0): "black", (1, 1): "white"}
    equal = {"turn": "black", "stones": {(True, 1): "white", (0, 0): "black"}}
    value = solve(game, equal, engine="python").value
    for each in table, Tablebase.load(tmp_path / "table", game), pickle.loads(pickle.dumps(table)):
        assert each.value({"stones": stones, "turn": "black"}) == each.value(equal) == value
        assert {"stones": stones, "turn": "white"} not in each
        assert {"stones": stones, "turn": "black", "more": 1} not in each


class Race(ChanceGame):
    def chances(self, state):
        return [(1, 1), (2, 2)] if state["is_rolling"] else []

    def moves(self, state):
        return [] if min(state["left"]) <= 0 else ["roll", "creep"]

    def play(self, state, move):
        state = copy.deepcopy(state)
        state["is_rolling"] = move == "roll"
        if move != "roll":
            state["left"][0] -= 1 if move == "creep" else move
            state["left"].reverse()
        return state

    def plays_again(self, state, move):
        return move == "roll"

    def final_score(self, state):
        return -1


def test_a_game_with_chance():
    state = {"left": [5, 4], "is_rolling": False}
    found, expected = (expect(Race(), state, engine=engine) for engine in ("compiled", "python"))
    assert len(found) == len(expected)
    assert found.value(state) == expected.value(state)


def test_a_bot():
    game, board = Four(), Board(5, 4)
    for column in 0, 4, 0, 4, 0, 4:
        board = game.play(board, column)
    assert Bot(game, engine="compiled").choose(board, time_limit=5).move == 0


class Growing(LastMoveWins):
    """`play` makes a move in the given state, so that its lists move in memory, and takes it back."""

    def moves(self, state):
        for take in 1, 2, 3:
            state[0].append(take)
            if sum(state[0]) <= 7:
                yield take
            state[0].pop()

    def play(self, state, take):
        before = state[0][:]
        state[0] += [take] * 40
        after = [sorted(state[0][: len(before) + 1])]
        state[0] = before
        return after


def test_a_move_that_is_taken_back():
    assert assert_same_table(Growing(), [[]]).value([[]]) == 1


class Careless(LastMoveWins):
    """Its shallow copy is changed only far into the game, where no first sample goes."""

    def moves(self, state):
        return [1, 2] if state[0][0] < 400 else []

    def play(self, state, step):
        after = list(state) if state[0][0] == 300 else [state[0][:]]
        after[0][0] += step
        return after


def test_a_rule_that_leaves_its_state_changed():
    start = [[0]]
    with pytest.raises(RulesError, match="play"):
        tabulate(Careless(), start, engine="compiled")
    assert start == [[0]]


ROW = [0]


@pytest.mark.parametrize(
    ("late", "words"),
    [(lambda n: [[n]] * 2, "in two places"), (lambda n: [[n], ROW], "from outside it")],
    ids=["shared", "global"],
)
def test_a_later_state_whose_identity_would_be_lost(late, words):
    class Counting(LastMoveWins):
        def moves(self, state):
            return [1] if state[0][0] < 999 else []

        def play(self, state, step):
            return late(999) if state[0][0] == 900 else [[state[0][0] + step], [0]]

    with pytest.raises(CompileError, match=words):
        tabulate(Counting(), [[0], [0]], engine="compiled")


def test_a_start_that_the_rules_also_reach_through_the_game():
    class Peeking(LastMoveWins):
        def __init__(self):
            self.cells = [3, 0]

        def moves(self, state):
            state[1] += 1
            seen = self.cells[state[0] % 2]
            state[1] -= 1
            return [1 + seen % 2] if state[0] > 0 else []

        def play(self, state, take):
            return [state[0] - take, 0]

        def key(self, state):
            return state[0]

    game = Peeking()
    assert solve(game, [3, 0], engine="compiled").value == -1
    with pytest.raises(CompileError, match="from outside it"):
        solve(game, game.cells, engine="compiled")


class Keyed(LastMoveWins):
    def moves(self, state):
        return []

    def play(self, state, move):
        return state

    def key(self, state):
        return 0


def test_every_obstacle_in_a_state_is_named():
    state = {"rows": [[0]] * 2, "clock": 0.5, "groups": defaultdict(list), "game": Keyed()}
    state["all"], state["piles"] = [state], {Pile(1)}
    with pytest.raises(CompileError) as caught:
        solve(Keyed(), state, engine="compiled")
    for words in (
        "one list in two places; build a new one for each place (at state['rows'][0] and state['rows'][1])",
        "a float, which is not stored; use an int",
        "use a dict, and its get method (at state['groups'])",
        "a Keyed, which is a game",
        "a dict that holds itself",
        "a Pile that may change, in a set",
    ):
        assert words in str(caught.value)


@pytest.mark.parametrize(
    "state", [[0] * 10**5, [[[0] * 9 for _ in range(300)] for _ in range(300)]], ids=["long", "wide"]
)
def test_a_state_that_is_too_large(state):
    with pytest.raises(CompileError, match="more than"):
        solve(Keyed(), state, engine="compiled")


class Room:
    def __init__(self, size):
        self.size = size


HALL, CELLAR = Room(1), Room(1)


def test_a_part_that_a_module_holds_is_named_with_the_other_obstacles():
    class Peeking(Heaps):
        def moves(self, state):
            return [] if state[0] is ROW else [1]

    with pytest.raises(CompileError, match=r"counts by identity.*at state\[0\]\)") as caught:
        solve(Peeking(list, list), [ROW, 0.5], engine="compiled")
    assert "a float" in str(caught.value)


def test_an_object_that_stands_only_for_itself():
    class Walk(Game):
        def moves(self, state):
            return [CELLAR] if state[0] is HALL else []

        def play(self, state, room):
            return [room]

        def final_score(self, state):
            return -1

    class KeyedWalk(Walk):
        def key(self, state):
            return state[0] is HALL

    for game in Walk(), KeyedWalk():
        assert solve(game, [HALL]).value == 1
        with pytest.raises(CompileError):
            solve(game, [HALL], engine="compiled")


@dataclass
class Remembering:
    left: int
    options: list | None = field(default=None, compare=False)


def test_a_memo_is_no_part_of_the_key():
    class Take(LastMoveWins):
        def moves(self, state):
            if state.options is None:
                state.options = [take for take in (1, 2) if take <= state.left]
            return state.options

        def play(self, state, take):
            return Remembering(state.left - take, None if take == 1 else [1, 2][: state.left - take])

    assert len(assert_same_table(Take(), Remembering(8))) == 9


class Hashed:
    def __init__(self, heaps, last=None):
        self.heaps, self.last = heaps, last

    def __eq__(self, other):
        return self.heaps == other.heaps

    def __hash__(self):
        return hash(tuple(self.heaps))


def test_an_object_with_its_own_equality():
    class Noting(Heaps):
        def play(self, state, move):
            return Hashed(super().play(state, move).heaps, move)

    game = Heaps(Hashed, lambda state: state.heaps)
    assert [solve(game, Hashed([n, 2, 3]), engine="compiled").value for n in (2, 1)] == [1, -1]
    with pytest.raises(CompileError, match="a table of objects that have their own =="):
        tabulate(game, Hashed([2, 2, 3]), engine="compiled")
    with pytest.raises(CompileError, match="more than its own == compares"):
        solve(Noting(game.make, game.read), Hashed([2, 2, 3]), engine="compiled")


class Link:
    def __init__(self, n, rest=None):
        self.n, self.rest = n, rest

    def clone(self):
        other = self.__class__.__new__(self.__class__)
        other.__dict__.update(self.__dict__)
        return other

    def __eq__(self, other):
        return self.n == other.n if isinstance(other, Link) else NotImplemented

    def __setitem__(self, at, n):
        self.n = at * n

    def __len__(self):
        return abs(self.n)

    @classmethod
    def unit(cls):
        return cls(1)


def uses_special_methods(x, y):
    chain = Link.unit()
    for n in range(x):
        chain = Link(n, chain)
    twin = chain.clone()
    twin[x] = y
    total = 100 * (twin == chain) + 200 * (twin == x) + 400 * (twin.rest is chain.rest) + 800 * bool(twin)
    while chain is not None:
        total, chain = total + chain.n, chain.rest
    return total


def reads_a_missing_attribute(x, y):
    pile = Pile(x) if y else object.__new__(Pile)
    if y == 3:
        pile.other = 1
    return pile.size


def changes_an_attrs_object(x, y):
    table = Table([Pile(x)])
    other = attrs.evolve(table, spare={y})
    other.piles[0].size += y
    table.side = Side.RIGHT if x > y else table.side
    return table.piles[0].size + 100 * (table != other) + 200 * (table.side is other.side)


class Twice:
    def __init__(self, row):
        self.row = row

    def __deepcopy__(self, memo):
        memo[id(self)] = other = Twice(copy.deepcopy(self.row, memo))
        other.again = copy.deepcopy(self.row, memo)
        return other


class Taken(Exception):
    pass


def taken(row, at):
    if row[at]:
        raise Taken(f"cell {at} holds {row[at]}")
    return row.index(at)


def results(row, places):
    for at in places:
        try:
            yield taken(row, at)
        except Taken:
            yield 7
        except (IndexError, ValueError):
            yield 8


class Score(TypedDict):
    mine: int


def copies_by_hook_and_catches(x, y):
    row = [x, 0, y, 0]
    twice, copied = copy.deepcopy((Twice(row), row))
    twice.again.append(1)
    score = Score(mine=len(twice.row) + len(copied))
    score.update(theirs=sum(n * 9**at for at, n in enumerate(results(copied, (x, y, 3)))))
    return score["mine"] + 20 * score["theirs"]


@pytest.mark.parametrize(
    "function",
    [
        changes_an_attrs_object,
        uses_special_methods,
        reads_a_missing_attribute,
        copies_by_hook_and_catches,
    ],
)
def test_objects_inside_a_rule(function):
    assert_same_as_python(function)


def test_an_assignment_in_a_loop_over_a_set_stops():
    def last(x, y):
        pile = Pile(0)
        for n in {x, y}:
            pile.size = Pile(n).size
        return pile.size

    native = compile_function(last)
    assert (native(2, 2), native(1, 2)) == (2, FAULT)


def test_a_yield_whose_handler_would_catch_its_closing_is_refused():
    def cells(row):
        try:
            try:
                yield row[0]
            except IndexError:
                yield 0
        except BaseException:
            row.clear()

    with pytest.raises(CompileError, match="a yield inside a try"):
        compile_function(lambda x, y: next(cells([x])))


def test_an_object_is_no_member_of_a_set():
    with pytest.raises(CompileError, match="in a set or as a key"):
        compile_function(lambda x, y: len({Pile(x)}))
