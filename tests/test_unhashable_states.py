"""States that are not hashable, in games whose `key` is."""

import collections
import copy
import dataclasses
import itertools
import operator
from concurrent.futures import ProcessPoolExecutor
from functools import reduce

import pytest

from gamesolve import CycleError, ImpartialGame, LastMoveWins, Outcome, RulesError, Solver, grundy, tabulate
from gamesolve.caches import LRUCache, SqliteCache
from gamesolve.diagram import game_tree
from gamesolve.testing import Coverage, check_game, count_states, reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")


@dataclasses.dataclass
class Table:
    heaps: list


def as_array(heaps):
    return pytest.importorskip("numpy").array(heaps)


# How to make a state of some heaps, and how to find the heaps in it.
FORMS = {
    "list": (list, lambda state: state),
    "list in a tuple": (lambda heaps: (list(heaps), "name"), lambda state: state[0]),
    "dict": (lambda heaps: {"heaps": list(heaps), "seen": {1, 2}}, lambda state: state["heaps"]),
    "dataclass": (lambda heaps: Table(list(heaps)), lambda state: state.heaps),
    "deque": (collections.deque, lambda state: state),
    "bytearray": (bytearray, lambda state: state),
    "array": (as_array, lambda state: state),
}


class KeylessNim(ImpartialGame):
    def __init__(self, form="list"):
        self.form = form

    def heaps(self, state):
        return FORMS[self.form][1](state)

    def moves(self, state):
        return [(heap, left) for heap, size in enumerate(self.heaps(state)) for left in range(size)]

    def play(self, state, move):
        return self.take(copy.deepcopy(state), move)

    def take(self, state, move):
        self.heaps(state)[move[0]] = move[1]
        return state


class Nim(KeylessNim):
    def key(self, state):
        return tuple(sorted(map(int, self.heaps(state))))


class SplitNim(Nim):
    def parts(self, state):
        return [[size] for size in state]


def nim_sum(heaps):
    return reduce(operator.xor, heaps)


@pytest.mark.parametrize("form", FORMS)
def test_every_function_takes_them(form):
    game, state = Nim(form), FORMS[form][0]([1, 2, 4])
    solver, table = Solver(game), tabulate(game, state)
    for oracle in solver, table:
        assert (oracle.value(state), oracle.best_moves(state)) == (1, ((2, 3),))
        line = oracle.best_line(state)
        assert len(line) % 2 == 1
        assert not any(game.heaps(game.replay(state, line)))
    assert (solver.solve(state).move, solver.outcome(state)) == ((2, 3), Outcome.WIN)
    assert solver.move_values(state) == {move: 1 if move == (2, 3) else -1 for move in game.moves(state)}
    assert all(table.value(each) == (1 if nim_sum(game.heaps(each)) else -1) for each in table)
    assert (grundy(game, state), reference_value(game, state)) == (7, 1)
    # They are told apart by their contents, and not by the key, which sorts the heaps.
    assert count_states(game, state) == 2 * 3 * 5 > len(table)
    assert check_game(game, state) == Coverage(2 * 3 * 5, complete=True)
    assert list(game.heaps(state)) == [1, 2, 4]


def test_a_picture_has_a_box_for_each_state():
    source = game_tree(Nim(), [1, 1], depth=2).source
    assert (source.count("fillcolor"), source.count("->")) == (4, 4)


def test_parts():
    assert (grundy(SplitNim(), [30, 9, 5]), Solver(SplitNim()).solve([30, 9, 5]).move) == (18, (0, 12))
    assert check_game(SplitNim(), [2, 3]).complete


def test_caches_and_batches(tmp_path):
    states = [list(heaps) for heaps in itertools.product(range(3), repeat=3)]
    values = [1 if nim_sum(state) else -1 for state in states]
    with SqliteCache(tmp_path / "book.db") as book, ProcessPoolExecutor(1) as pool:
        for cache, executor in (None, None), ({}, None), (LRUCache(9), pool), (book, pool), (book, None):
            solutions = list(Solver(Nim(), cache=cache).solve_many(states, executor=executor))
            assert [solution.value for solution in solutions] == values
        assert not any(solution.stats.nodes for solution in solutions)


QUERIES = [
    *(lambda game, state, name=name: getattr(Solver(game), name)(state) for name in ("solve", "move_values")),
    tabulate,
    grundy,
    reference_value,
    count_states,
    check_game,
    game_tree,
]


@pytest.mark.parametrize("query", QUERIES)
def test_a_key_must_be_hashable(query):
    with pytest.raises(RulesError, match=r"key.* \[\d, \d\].* is not hashable"):
        query(type("ListKey", (Nim,), {"key": lambda self, state: state})(), [1, 2])


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(
    ("form", "play"),
    [
        ("list", Nim.take),
        ("list", lambda self, state, move: self.take(state, move)[:]),
        ("dict", lambda self, state, move: self.take(dict(state), move)),
    ],
    ids=["in place", "copied too late", "copied too shallowly"],
)
def test_a_play_that_mutates_its_state_gives_no_answer(query, form, play):
    game = type("Careless", (KeylessNim,), {"play": play, "key": Nim.key})(form)
    with pytest.raises(RulesError, match=r"^play mutated its state"):
        query(game, FORMS[form][0]([1, 2, 4]))


def test_a_wrong_key_is_found():
    game = type("Total", (KeylessNim,), {"key": lambda self, state: sum(state)})()
    with pytest.raises(RulesError, match=r"^key gave 2 for both"):
        check_game(game, [2, 2])
    assert reference_value(game, [2, 2]) == -1


def test_a_pass_may_give_the_same_list():
    class Waiting(LastMoveWins):
        def moves(self, state):
            return ["wait"]

        def play(self, state, move):
            return state

        def key(self, state):
            return tuple(state)

    table = tabulate(Waiting(), [1])
    assert (table.value([1]), table.best_line([1])) == (0, ("wait",))
    for query in reference_value, QUERIES[0]:
        with pytest.raises(CycleError) as caught:
            query(Waiting(), [1])
        assert caught.value.cycle == ([1],)


def test_a_table_shares_no_list_with_its_user():
    state = [1, 2]
    table = tabulate(Nim(), state)
    state.clear()
    for each in table:
        each.clear()
    assert list(table) == [[1, 2], [0, 2], [1, 0], [1, 1], [0, 0]]
