"""Rules that change the state that they are given, for good or for a while."""

import collections
import copy
import itertools

import pytest
from board_class import Board, Four
from stored_objects import Plain, Record, Slotted
from try_and_undo import Col

from gamesolve import Bot, ImpartialGame, LimitError, RulesError, Solver, grundy, solve, tabulate
from gamesolve.diagram import game_tree
from gamesolve.testing import check_game, count_states, reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")

QUERIES = {
    "solve": lambda game, state: solve(game, state, engine="python").value,
    "line": lambda game, state: Solver(game, engine="python").best_line(state),
    "table": lambda game, state: tabulate(game, state, engine="python").best_line(state),
    "bot": lambda game, state: Bot(game, engine="python", seed=0).choose(state, node_limit=3000).lower,
    "grundy": grundy,
    "reference": reference_value,
    "count": count_states,
    "picture": lambda game, state: game_tree(game, state, depth=2).source.count("->"),
    "check": check_game,
}
each_query = pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)


class Hashed(Plain):
    def __eq__(self, other):
        return self.rest == other.rest

    def __hash__(self):
        return hash(tuple(self.rest))


class Kayles(ImpartialGame):
    """Knock down a pin, or two that stand together."""

    def moves(self, state):
        pins = state.rest
        return [(at, n) for at in range(len(pins)) for n in (1, 2) if sum(pins[at : at + n]) == n]

    def play(self, state, move):
        return self.knock(copy.deepcopy(state), move)

    def knock(self, state, move):
        state.rest[move[0] : sum(move)] = [0] * move[1]
        return state


def variant(base, **methods):
    return type("Variant", (base,), methods)


@each_query
@pytest.mark.parametrize("cls", [Record, Plain, Slotted, Hashed])
@pytest.mark.parametrize(
    "play",
    [
        Kayles.knock,
        lambda self, state, move: copy.deepcopy(self.knock(state, move)),
        lambda self, state, move: self.knock(copy.copy(state), move),
    ],
    ids=["in place", "copied too late", "copied too shallowly"],
)
def test_a_play_that_changes_its_state(query, cls, play):
    state = cls(0, [1, 1, 1])
    with pytest.raises(
        RulesError, match=r"^play mutated its state.* state\.rest\[\d\] from 1 to 0.*deepcopy"
    ):
        query(variant(Kayles, play=play)(), state)
    assert state.rest == [1, 1, 1]


@pytest.mark.parametrize("engine", ["python", "auto", "compiled"])
@pytest.mark.parametrize("cls", [Record, Plain])
@pytest.mark.parametrize("name", ["moves", "final_score", "reward", "plays_again", "bounds", "priority"])
def test_each_rule_is_named(name, cls, engine):
    def careless(self, state, *move):
        result = getattr(Kayles, name)(self, state, *move)
        state.rest[0] = 1 - state.rest[0]
        return result

    state = cls(0, [1, 1, 1])
    with pytest.raises(RulesError, match=rf"^{name} mutated its state.* state\.rest\[0\]"):
        solve(variant(Kayles, **{name: careless})(), state, engine=engine)
    assert state.rest == [1, 1, 1]


@pytest.mark.parametrize(
    ("part", "change", "words"),
    [
        ({"a": [1]}, lambda part: part["a"].append(2), r"changed state\.rest\['a'\] into \[1, 2\]"),
        ({"a": 1}, lambda part: part.pop("a"), r"removed state\.rest\['a'\]"),
        (collections.defaultdict(int), lambda part: part[3], r"added state\.rest\[3\]"),
        (({1},), lambda part: part[0].add(2), r"changed state\.rest\[0\] into \{1, 2\}"),
        (bytearray(1), lambda part: part.__setitem__(0, 1), r"state\.rest\[0\] from 0 to 1"),
        (collections.deque([1, 2]), collections.deque.rotate, r"state\.rest\[0\] from 1 to 2"),
        (Record(1, 1), lambda part: setattr(part, "count", 2), r"state\.rest\.count from 1 to 2"),
    ],
)
def test_the_part_is_named_and_put_back(part, change, words):
    state, before = Record(0, part), copy.deepcopy(part)
    with pytest.raises(RulesError, match=words):
        solve(variant(Kayles, moves=lambda self, state: change(state.rest) and [])(), state)
    assert state.rest is part
    assert part == before


def test_an_array_is_put_back():
    pins = pytest.importorskip("numpy").ones(3, int)
    with pytest.raises(RulesError, match=r"^play mutated.* state\.rest into"):
        solve(variant(Kayles, play=Kayles.knock)(), Plain(0, pins))
    assert pins.tolist() == [1, 1, 1]


def test_a_board_whose_copy_shares_its_columns():
    class Shallow(Board):
        copy = copy.copy

    with pytest.raises(RulesError, match=r"^play mutated.* state\.columns\[\d\] into \['X'\]"):
        solve(Four(), Shallow(4, 4))


def test_a_piece_in_a_set_is_watched_too():
    class Moving(Kayles):
        def moves(self, state):
            return [1] if min(piece.count for piece in state) else []

        def play(self, state, move):
            state = set(state)
            next(iter(state)).count -= 1
            return state | {Plain(9, None)}

    piece = Plain(3, None)
    with pytest.raises(RulesError, match=r"^play mutated"):
        solve(Moving(), {piece})
    assert piece.count == 3


@pytest.mark.parametrize("cls", [Record, Plain])
@pytest.mark.parametrize("copied", [copy.copy, lambda state: state])
def test_a_start_that_the_rules_also_reach_by_name(cls, copied):
    start = cls(0, [1, 1, 1])

    def play(self, state, move):
        assert len(state.rest) == len(start.rest)
        return self.knock(copied(state), move)

    with pytest.raises(RulesError, match=r"^play mutated.* state\.rest\[\d\]"):
        solve(variant(Kayles, play=play)(), start)
    assert start.rest == [1, 1, 1]


def test_later_states_are_sampled():
    class Late(Kayles):
        def moves(self, state):
            return [1] if state.count < 500 else []

        def play(self, state, move):
            state.rest += [0] * (state.count > 200)
            return Record(state.count + 1, [])

    with pytest.raises(RulesError, match=r"^play mutated"):
        solve(Late(), Record(0, []), engine="python")


class Trying(Kayles):
    """Each move is given while it is still on the board."""

    def moves(self, state):
        for move in super().moves(state):
            before = state.rest[:]
            self.knock(state, move)
            yield move
            state.rest[:] = before


@each_query
@pytest.mark.parametrize("cls", [Record, Hashed])
def test_a_generator_is_run_to_its_end(query, cls):
    if cls is Hashed and query is check_game:
        return  # It holds a state with a hash of its own to being immutable.
    state = cls(0, [1, 1, 1])
    assert query(Trying(), state) == query(Kayles(), state)
    assert Trying().replay(state, [(0, 1)]).rest == [0, 1, 1]
    assert state.rest == [1, 1, 1]


@each_query
@pytest.mark.parametrize("error", [KeyboardInterrupt, ValueError])
@pytest.mark.parametrize("cls", [Record, Plain, Hashed])
def test_the_start_is_put_back_after_an_error_in_a_tried_move(query, error, cls):
    for first_failure in 0, 2, 55:
        calls, state = itertools.count(), cls(0, [1] * 7)

        def moves(self, given, calls=calls, first_failure=first_failure):
            given.rest.append(1)
            if next(calls) >= first_failure:
                raise error
            given.rest.pop()
            return Kayles.moves(self, given)

        with pytest.raises(error):
            query(variant(Kayles, moves=moves)(), state)
        assert state.rest == [1] * 7


def test_the_start_keeps_its_order_after_a_limit_and_after_an_answer():
    class Lifting(Col):
        def moves(self, state):
            for cell in list(state["stones"])[:1]:
                state["stones"][cell] = state["stones"].pop(cell)
            return super().moves(state)

    stones = {(0, 0): "black", (2, 2): "white", (0, 2): "black"}
    state = {"stones": dict(stones), "turn": "white"}
    with pytest.raises(LimitError):
        solve(Lifting(3, 3), state, node_limit=2)
    assert list(state["stones"]) == list(stones)
    assert solve(Lifting(3, 3), state).value == reference_value(Col(3, 3), state)
    assert list(state["stones"]) == list(stones)
