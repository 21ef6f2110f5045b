"""States that are lists, dicts and ordinary objects, in games with no `key`."""

import collections
import copy
import dataclasses
import enum
import functools
import itertools
import operator
import pickle
import random
import shutil
import sqlite3
import types
import weakref
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import attrs
import pytest
import stored_objects
from board_class import Board, Four
from stored_objects import STARTS, Countdown, Plain, Record, Slotted
from try_and_undo import Col

from gamesolve import (
    Bot,
    CacheError,
    ChanceGame,
    Expectations,
    Game,
    ImpartialGame,
    LastMoveWins,
    RulesError,
    Solver,
    Tablebase,
    expect,
    grundy,
    solve,
    tabulate,
)
from gamesolve.caches import SqliteCache
from gamesolve.diagram import game_tree
from gamesolve.testing import Coverage, check_game, count_states, reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")

TESTS = Path(__file__).parent
in_python = functools.partial(Solver, engine="python")
table_of = functools.partial(tabulate, engine="python")


@attrs.define
class Defined:
    count: int
    rest: object


class Compared(Plain):
    def __eq__(self, other):
        return self.rest == other.rest


def as_array(heaps):
    return pytest.importorskip("numpy").array(heaps)


# How to make a state of some heaps, and how to find the heaps in it.
FORMS = {
    "list": (list, lambda state: state),
    "dict": (lambda heaps: dict(enumerate(heaps)), lambda state: state),
    "nested": (lambda heaps: ({"heaps": list(heaps), "seen": {1, 2}}, b"x"), lambda state: state[0]["heaps"]),
    "bytearray": (bytearray, lambda state: state),
    "deque": (collections.deque, lambda state: state),
    "array": (as_array, lambda state: state),
    "object in a tuple": (lambda heaps: (Plain(0, list(heaps)), "X"), lambda state: state[0].rest),
    **{
        cls.__name__: (lambda heaps, cls=cls: cls(0, list(heaps)), lambda state: state.rest)
        for cls in (Record, Plain, Slotted, Defined, Compared)
    },
}


class Nim(ImpartialGame):
    def __init__(self, form):
        self.form = form

    def heaps(self, state):
        return FORMS[self.form][1](state)

    def sizes(self, state):
        return [int(self.heaps(state)[heap]) for heap in range(3)]

    def moves(self, state):
        return [(heap, left) for heap, size in enumerate(self.sizes(state)) for left in range(size)]

    def play(self, state, move):
        state = copy.deepcopy(state)
        self.heaps(state)[move[0]] = move[1]
        return state


def nim_value(heaps):
    return 1 if functools.reduce(operator.xor, heaps) else -1


@pytest.mark.parametrize("form", FORMS)
def test_every_function_takes_them(form, tmp_path):
    game, make = Nim(form), FORMS[form][0]
    state, every = make([0, 2, 3]), list(itertools.product(range(1), range(3), range(4)))
    table, solver = table_of(game, state), in_python(game)
    table.save(tmp_path / "table")
    tables = table, Tablebase.load(tmp_path / "table", game), pickle.loads(pickle.dumps(table))
    for oracle in solver, *tables:
        assert [oracle.value(make(heaps)) for heaps in every] == list(map(nim_value, every))
        assert oracle.best_moves(state) == ((2, 2),)
        assert not any(game.sizes(game.replay(state, oracle.best_line(state))))
    for each in tables:
        assert sorted(tuple(game.sizes(position)) for position in each) == every
    assert solver.value(make([0, 2, 3])) == 1
    assert solver.stats.nodes == 0
    assert (grundy(game, state), reference_value(game, state), count_states(game, state)) == (1, 1, 12)
    assert Bot(game, engine="python").choose(state, node_limit=5000).move == (2, 2)
    assert game_tree(game, make([1, 1, 0]), depth=2).source.count("fillcolor") == 4
    assert game.sizes(state) == [0, 2, 3]


@pytest.mark.parametrize("form", ["dict", "Plain", "array"])
def test_check_game(form):
    assert check_game(Nim(form), FORMS[form][0]([0, 1, 2])) == Coverage(6, complete=True)


@pytest.mark.parametrize("form", ["dict", "Plain"])
def test_caches_and_batches(form, tmp_path):
    every = list(itertools.product(range(2), range(2), range(3)))
    with SqliteCache(tmp_path / "book.db") as book, ProcessPoolExecutor(1) as pool:
        for cache, executor in (None, None), ({}, None), (book, pool), (book, None):
            solver = in_python(Nim(form), cache=cache)
            solutions = list(solver.solve_many(map(FORMS[form][0], every), executor=executor))
            assert [solution.value for solution in solutions] == list(map(nim_value, every))
        assert not any(solution.stats.nodes for solution in solutions)


def test_a_batch_may_give_one_board_again_and_again():
    def positions():
        state = Col(2, 3).start()
        for cell in (0, 0), (1, 2), (0, 2):
            yield state
            state["stones"][cell] = state["turn"]
            state["turn"] = "white" if state["turn"] == "black" else "black"

    expected = [reference_value(Col(2, 3), state) for state in positions()]
    with ThreadPoolExecutor(2) as pool:
        assert [s.value for s in in_python(Col(2, 3)).solve_many(positions(), executor=pool)] == expected


class Race(ChanceGame):
    """A coin takes 1 or 2 from the count, and the score is minus what is left."""

    def chances(self, state):
        return [(1, 1), (2, 1)] if state.count > 0 else []

    def moves(self, state):
        return []

    def play(self, state, take):
        return type(state)(state.count - take, [])

    def plays_again(self, state, take):
        return True

    def final_score(self, state):
        return -state.count


@pytest.mark.parametrize("cls", [Record, Plain])
def test_expect(cls, tmp_path):
    table = expect(Race(), cls(3, []), exact=True, engine="python")
    table.save(tmp_path / "table")
    for each in table, Expectations.load(tmp_path / "table", Race()):
        # It ends on -1 only by a 2 from 1, which is reached three times in four.
        assert (len(each), each.value(cls(3, []))) == (5, Fraction(3, 8))
    assert check_game(Race(), cls(3, [])) == Coverage(5, complete=True)


def test_the_sample_games_have_their_transpositions():
    class Keyed(Four):
        def key(self, board):
            return tuple(map(tuple, board.columns))

    class Sorted(Col):
        def key(self, state):
            return frozenset(state["stones"].items())

    for game, keyed, state in (Four(), Keyed(), Board(3, 3)), (Col(2, 4), Sorted(2, 4), Col(2, 4).start()):
        assert len(table_of(game, state)) == len(table_of(keyed, state))
        assert in_python(game).value(state) == in_python(keyed).value(state)


def test_a_hashable_start_may_lead_to_lists():
    class Listing(Nim):
        def play(self, state, move):
            return [move[1] if heap == move[0] else size for heap, size in enumerate(state)]

    game, start = Listing("list"), (1, 2, 4)
    assert (in_python(game).solve(start).move, grundy(game, start)) == ((2, 3), 7)
    assert (len(table_of(game, start)), check_game(game, start).complete) == (30, True)
    assert Bot(game, engine="python").choose(start, node_limit=5000).move == (2, 3)


def test_one_solver_takes_every_kind_in_turn():
    class Taking(Countdown):
        def moves(self, state):
            return super().moves(Plain(state, None) if type(state) is int else state)

        def play(self, state, take):
            return state - take if type(state) is int else super().play(state, take)

    solver = in_python(Taking())
    states = [6, Record(7, []), Plain(9, []), 8, Record(3, [])]
    assert [solver.value(state) for state in states] == [-1, 1, -1, 1, -1]
    assert [value for _, value in table_of(Taking(), starts=states).items()][:5] == [-1, 1, -1, 1, -1]


# What is one position, and what is two.


class Over(Game):
    def moves(self, state):
        return []

    def play(self, state, move):
        raise AssertionError

    def final_score(self, state):
        return 0


def positions(*states):
    return len(table_of(Over(), starts=states))


def test_equal_states_are_one_position():
    assert positions({"a": 1, "b": 2}, {"b": 2, "a": 1}) == 1
    assert positions([1, 2.0, (1, 2)], [True, 2, stored_objects.Spot(1, 2)]) == 1
    assert positions(Record(1, [], "one"), Record(1, [], "other")) == 1
    first, second = [0], [0]
    assert positions({"a": first, "b": first}, {"b": second, "a": second}) == 1
    assert positions(collections.OrderedDict(a=1, b=2), collections.OrderedDict(b=2, a=1)) == 2


def test_an_object_is_all_its_contents():
    assert positions(Plain(1, {"a": [1]}), Plain(1, {"a": [1]})) == 1
    rests = [{"a": 1, "b": 2}, {"b": 2, "a": 1}, 1, True, 1.0, 0.0, -0.0, (1, 2), [1, 2], {1}, frozenset({1})]
    rests += [stored_objects.Spot(1, 2), stored_objects.Level.LOW, Record(1, 1, "a"), Record(1, 1, "b")]
    assert positions(Slotted(0, 1), *(Plain(0, rest) for rest in rests)) == 1 + len(rests)


def test_no_key_of_contents_is_a_users_own():
    assert positions([1], (1,), ("list", (1,)), (1, ("list", (1,))), [("list", (1,))], [[1]]) == 6


def test_arrays_that_overlap_are_not_copies():
    array = as_array([1, 2])
    assert positions([array, array.copy()], [array.copy(), array.copy()], [array, array[:]]) == 2
    assert positions(array, array.astype("i1"), array.reshape(1, 2), array[::-1][::-1]) == 3


def random_graph(chance):
    """A few containers and objects that hold small numbers and each other, with no cycle."""
    made = []
    for _ in range(chance.randint(1, 4)):
        one, other = (chance.choice([0, *made, *made]) for _ in range(2))
        pairs = chance.sample([("a", one), ("b", other)], 2)
        made.append(chance.choice([[one], [one, other], dict(pairs), Plain(one, other), (one, other)]))
    return made[-1]


def is_same_graph(first, second, has_order, pairs):
    if type(first) is not type(second) or type(first) is int:
        return first == second
    if type(first) is not tuple:
        if known := [pair for pair in pairs if pair[0] is first or pair[1] is second]:
            return all(one is first and other is second for one, other in known)
        pairs.append((first, second))
    if type(first) in (dict, Plain):
        first, second = (each if type(each) is dict else vars(each) for each in (first, second))
        if has_order and list(first) != list(second):
            return False
        first, second = ([each[name] for name in sorted(each)] for each in (first, second))
    return len(first) == len(second) and all(
        is_same_graph(one, other, has_order, pairs) for one, other in zip(first, second, strict=True)
    )


@pytest.mark.parametrize("cls", [Record, Plain])
def test_states_are_one_position_only_if_they_are_one_graph(cls, tmp_path):
    chance, distinct = random.Random(1), []
    states = [cls(0, random_graph(chance)) for _ in range(400)]
    for state in states:
        if not any(is_same_graph(state.rest, other.rest, cls is Plain, []) for other in distinct):
            distinct.append(state)
    table = table_of(Over(), starts=states)
    table.save(tmp_path / "table")
    for each in table, Tablebase.load(tmp_path / "table", Over()):
        assert all(is_same_graph(a.rest, b.rest, True, []) for a, b in zip(each, distinct, strict=True))


def test_rows_that_are_one_list():
    class Marking(LastMoveWins):
        def moves(self, rows):
            return [at for at, row in enumerate(rows) if not row[0]]

        def play(self, rows, at):
            rows = copy.deepcopy(rows)
            rows[at][0] = 1
            return rows

    solver = in_python(Marking())
    assert [solver.value([[0], [0]]), solver.value([[0]] * 2)] == [-1, 1]


# Objects whose identity may matter.


class Room:
    def __init__(self):
        self.colour = "white"


class Bare:
    pass


HALL, STUDY, CELLAR, ATTIC = Room(), Room(), Room(), Room()
DOORS = {HALL: [STUDY], STUDY: [CELLAR], CELLAR: [ATTIC], ATTIC: []}
WRAPPERS = {
    "alone": (lambda room: room, lambda state: state),
    "tuple": (lambda room: (room, 0), lambda state: state[0]),
    "list": (lambda room: [room], lambda state: state[0]),
    "object": (lambda room: Plain(0, room), lambda state: state.rest),
}


def walking(wrapper, exits):
    wrap, unwrap = WRAPPERS[wrapper]

    class Walking(LastMoveWins):
        def moves(self, state):
            return range(len(exits(unwrap(state))))

        def play(self, state, door):
            return wrap(exits(unwrap(state))[door])

    return Walking(), wrap


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("way", ["global", "closure", "bare", "id", "weak", "attribute"])
def test_rooms_that_look_alike_are_told_apart(wrapper, way):
    rooms = list(DOORS) if way == "global" else [Bare() if way == "bare" else Room() for _ in range(4)]
    doors = {room: rooms[at + 1 : at + 2] for at, room in enumerate(rooms)}
    numbers, weak = {id(room): at for at, room in enumerate(rooms)}, weakref.WeakKeyDictionary(doors)
    holder = Slotted(0, [doors])
    exits = {
        "global": lambda room: DOORS[room],
        "id": lambda room: rooms[numbers[id(room)] + 1 :][:1],
        "weak": weak.get,
        "attribute": lambda room: holder.rest[0][room],
    }.get(way, lambda room: doors[room])
    game, wrap = walking(wrapper, exits)
    solver, table = in_python(game), table_of(game, start := wrap(rooms[0]))
    assert [solver.value(wrap(room)) for room in rooms] == [1, -1, 1, -1]
    assert (len(table), table.value(start), [value for _, value in table.items()]) == (4, 1, [1, -1, 1, -1])


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("late", [0, 70])
def test_rooms_that_the_rules_make_and_note_elsewhere(wrapper, late):
    depths = {}

    def exits(room):
        if room.colour != "white" and room.colour > 0:
            (following := Room()).colour = room.colour - 1
            return [following]
        if (depth := depths.get(room, 0)) == 3:
            return []
        depths[following := Room()] = depth + 1
        return [following]

    (start := Room()).colour = late
    game, wrap = walking(wrapper, exits)
    assert in_python(game).value(wrap(start)) == 1


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("count", [5, 300])
def test_rooms_on_a_cycle(wrapper, count):
    rooms = [Room() for _ in range(count)]
    for room, following in zip(rooms, rooms[1:] + rooms[:1], strict=True):
        room.exits = [following]
    game, wrap = walking(wrapper, operator.attrgetter("exits"))
    table = table_of(game, wrap(rooms[0]))
    assert (len(table), table.value(wrap(rooms[3]))) == (count, 0)


def test_rooms_that_are_the_values_of_an_enum():
    places = enum.Enum("Places", {"FIRST": Room(), "SECOND": Room()})

    class Finding(Over):
        def final_score(self, state):
            return [place.value for place in places].index(state[0])

    solver = in_python(Finding())
    assert [solver.value([place.value]) for place in places] == [0, 1]


def test_a_list_that_the_rules_know_by_name():
    class Comparing(Over):
        HOME = [0]  # noqa: RUF012

        def final_score(self, state):
            return int(state[0] is self.HOME)

    solver = in_python(Comparing())
    assert [solver.value([[0]]), solver.value([Comparing.HOME])] == [0, 1]


def test_what_counts_by_identity_cannot_be_stored(tmp_path):
    class Knowing(Over):
        def final_score(self, state):
            return len(DOORS[state[0]])

    with (
        SqliteCache(tmp_path / "db") as cache,
        pytest.raises(CacheError, match="Room which counts by identity"),
    ):
        solve(Knowing(), [HALL], cache=cache)
    with pytest.raises(CacheError, match="counts by identity"):
        table_of(Knowing(), [HALL]).save(tmp_path / "table")


class Starting(Countdown):
    def __init__(self):
        self.first = Plain(4, [])

    def start(self):
        return self.first


def test_a_start_that_the_game_keeps_is_known_by_its_contents(tmp_path):
    game = Starting()
    table_of(game, game.start()).save(tmp_path / "table")
    assert Tablebase.load(tmp_path / "table", Starting()).value(Plain(4, [])) == 1


def test_states_that_hold_themselves_or_are_huge():
    looped, deep = [], []
    looped.append(looped)
    for _ in range(5000):
        deep = [deep]
    assert in_python(Countdown()).value(Record(4, looped)) == 1
    assert in_python(Over()).value(Plain(0, deep)) == 0
    for rest in deep, [0] * 2_000_000:
        with pytest.raises(RulesError, match=r"too large to be compared.*key method"):
            solve(Over(), Record(0, rest))


# Memos.


class Lazy(Plain):
    def takes(self):
        if self.rest is None:
            self.rest = [take for take in (1, 2) if take <= self.count]
        return self.rest


class Cached(Plain):
    @functools.cached_property
    def legal(self):
        return [take for take in (1, 2) if take <= self.count]

    def takes(self):
        return self.legal


class Counting(Plain):
    def takes(self):
        self.rest = (self.rest or 0) + 1
        return [take for take in (1, 2) if take <= self.count]


@dataclasses.dataclass
class Declared:
    count: int
    rest: object = dataclasses.field(compare=False)
    takes = Lazy.takes


class LazyCompared(Lazy):
    def __eq__(self, other):
        return self.count == other.count


class Asking(LastMoveWins):
    def moves(self, state):
        return state.takes()

    def play(self, state, take):
        return type(state)(state.count - take, None)


@pytest.mark.parametrize("cls", [Lazy, Counting, Cached, Declared, LazyCompared])
def test_a_rule_may_fill_a_memo(cls):
    start = cls(7, None)
    table = table_of(Asking(), start)
    start.takes()
    assert (in_python(Asking()).solve(start).move, table.value(start)) == (1, 1)
    # The first two have no mark that tells the memo from the state, so they count by identity.
    assert len(table) == (54 if cls in (Lazy, Counting) else 8)


def test_a_value_that_is_assigned_over_a_cached_property_is_in_the_key():
    fresh, filled, assigned = (Cached(2, None) for _ in range(3))
    filled.takes()
    assigned.legal = [1]
    solver = in_python(Asking())
    assert [solver.value(state) for state in (fresh, assigned, filled)] == [1, -1, 1]
    assert positions(fresh, filled) == 1


def test_a_table_of_objects_that_play_makes_and_hashes():
    class Shrinking(LastMoveWins):
        def moves(self, state):
            return [1] if min(piece.count for piece in state.rest) else []

        def play(self, state, take):
            return type(state)(0, {Plain(piece.count - take, None) for piece in state.rest})

    assert [value for _, value in table_of(Shrinking(), Plain(0, {Plain(2, None)})).items()] == [-1, 1, -1]
    start = Record(0, {Plain(2, None)})
    with pytest.raises(RulesError, match="play makes a new Plain that counts by identity"):
        table_of(Shrinking(), start).best_moves(start)


def test_taking_a_move_back_may_reorder_the_dict_of_an_object():
    class Lifting(Countdown):
        def moves(self, state):
            first = next(iter(state.rest))
            state.rest[first] = state.rest.pop(first)
            return super().moves(state)

    start = Plain(7, {"a": 1, "b": 2})
    assert (in_python(Lifting()).solve(start).move, list(start.rest)) == (1, ["a", "b"])


class Hashing:
    def __init__(self, name):
        self.name, self.hash = name, None

    def __eq__(self, other):
        return self.name == other.name

    def __hash__(self):
        self.hash = self.hash or len(self.name)
        return self.hash


@pytest.mark.parametrize("cls", [Record, Plain])
def test_a_piece_may_remember_its_hash(cls):
    class Looking(Countdown):
        def moves(self, state):
            return super().moves(state) if set(state.rest) else []

    assert in_python(Looking()).solve(cls(7, [Hashing("king")])).move == 1


@dataclasses.dataclass(frozen=True)
class Card:
    rank: int


ACE = Card(1)


def filled(*names):
    holder = Plain(0, 0)
    for name in names:
        setattr(holder, name, 1)
    return holder


# What each of two moves puts in the state, and a test that only the second passes.
UNSEEN = {
    "a constant record": (lambda: [Card(1), ACE], lambda card: card is ACE),
    "one record twice": (lambda: [[Card(1), Card(1)], [Card(1)] * 2], lambda hand: hand[0] is hand[1]),
    "a record in a set": (lambda: [{Card(1)}, {ACE}], lambda hand: any(card is ACE for card in hand)),
    "equal decimals": (lambda: [Decimal("1"), Decimal("1.0")], lambda number: str(number) == "1.0"),
    "attributes' order": (lambda: [filled("a", "b"), filled("b", "a")], lambda x: [*vars(x)][-1] == "a"),
}


@pytest.mark.parametrize("case", UNSEEN)
def test_objects_count_by_identity_if_the_rules_see_more_than_their_contents(case):
    make, is_second = UNSEEN[case]

    class Choose(Game):
        def moves(self, state):
            return [0, 1] if state.count else []

        def play(self, state, move):
            return Plain(0, make()[move])

        def final_score(self, state):
            return -5 if is_second(state.rest) else 0

    start = Plain(1, None)
    assert in_python(Choose()).move_values(start) == {0: 0, 1: 5}
    assert table_of(Choose(), start).value(start) == 5


@pytest.mark.parametrize(
    "part",
    [types.MappingProxyType({1: 2}), {1: 2}.keys(), memoryview(bytearray(2))],
    ids=["proxy", "keys", "memoryview"],
)
def test_an_object_whose_contents_cannot_be_read_counts_by_identity(part):
    class Sharing(Countdown):
        def play(self, state, move):
            return Plain(state.count - move, state.rest)

    start = Plain(7, part)
    assert in_python(Sharing()).solve(start).move == 1
    assert table_of(Sharing(), start).value(start) == 1


# The order of a dict.


class Oldest(LastMoveWins):
    """Add a number, or else score the first that was added."""

    def moves(self, state):
        return [number for number in range(3) if number not in state["added"]]

    def play(self, state, number):
        return {"added": {**state["added"], number: True}, "rows": [[0]]}

    def final_score(self, state):
        return next(iter(state["added"]))


@pytest.mark.parametrize("query", [solve, tabulate, check_game])
def test_rules_that_depend_on_the_order_of_a_dict_are_given_a_key_to_write(query):
    start = {"added": {}, "rows": [[0]]}
    with pytest.raises(RulesError, match=r"order of the dict state\['added'\]") as caught:
        query(Oldest(), start)
    members = {}
    exec(str(caught.value).split("`")[1], members)
    keyed = type("Keyed", (Oldest,), {"key": members["key"]})()
    assert (solve(keyed, start).value, len(tabulate(keyed, start))) == (0, 1 + 3 + 6 + 6)


def test_a_rule_that_reads_the_middle_of_a_dict_depends_on_its_order():
    class Second(Oldest):
        def final_score(self, state):
            return list(state["added"])[1]

    with pytest.raises(RulesError, match="order of the dict"):
        table_of(Second(), {"added": {}, "rows": [[0]]})


def test_the_order_of_a_dict_is_sampled_after_the_first_states():
    class Deep(Game):
        def moves(self, state):
            return ["on"] if state["count"] < 2000 else []

        def play(self, state, move):
            return {**state, "count": state["count"] + 1}

        def reward(self, state, move):
            return state["count"] > 100 and next(iter(state)) == "count"

        def final_score(self, state):
            return 0

    with pytest.raises(RulesError, match="order of the dict state in"):
        table_of(Deep(), {"count": 0, "other": 0})


def test_check_game_reorders_a_set_inside_an_object():
    class First(Over):
        def final_score(self, state):
            return next(iter(state.rest))

    with pytest.raises(RulesError, match="sets iterated in another order"):
        check_game(First(), Plain(0, {1, 2}))


# Stored keys.


def stored_start(name):
    if name == "arrays":
        pytest.importorskip("numpy")
    return STARTS[name]()


@pytest.mark.parametrize("name", STARTS)
def test_a_stored_table(name, tmp_path):
    start, path = stored_start(name), TESTS / "analysis" / "data" / f"objects-{name}.table"
    table_of(Countdown(), start).save(tmp_path / "new")
    Tablebase.load(path, Countdown()).save(tmp_path / "again")
    for each in path, tmp_path / "new", tmp_path / "again":
        table = Tablebase.load(each, Countdown())
        assert (table.value(start), table.best_moves(start)) == (1, (1,))
        assert {state.count: value for state, value in table.items()} == {4: 1, 3: -1, 2: 1, 1: 1, 0: -1}
        assert each.read_bytes()[8] == (1 if name == "record" else 2)


@pytest.mark.parametrize("name", STARTS)
def test_a_stored_cache(name, tmp_path):
    with SqliteCache(shutil.copy(TESTS / "analysis" / "data" / "objects.db", tmp_path)) as cache:
        solver = in_python(Countdown(), cache=cache)
        assert (solver.value(stored_start(name)), solver.stats.nodes) == (1, 0)


def test_the_text_of_a_key(tmp_path):
    row = [True]
    with SqliteCache(tmp_path / "db") as cache:
        in_python(Over(), cache=cache).value({"b": row, "a": row})
        in_python(Over(), cache=cache).value(Plain(True, {"b": 0.5}))
    with sqlite3.connect(tmp_path / "db") as connection:
        keys = {key[36:-1] for (key,) in connection.execute("SELECT key FROM entries")}
    connection.close()
    assert keys == {
        '(<gamesolve._core.contents:Contents>["EQUAL"],("dict",{("a",("list",(1))),("b",("same",1))}))',
        '(<gamesolve._core.contents:Contents>["EXACT"],("object","stored_objects:Plain",'
        '(("count",("bool",1)),("rest",("dict",(("b",("float","0x1.0000000000000p%2d1")))))),N))',
    }
