import dataclasses
import enum
import itertools
import json
import random
import re
import warnings
from typing import NamedTuple

import attrs
import pytest

from gamesolve import (
    CacheError,
    CompileError,
    CycleError,
    Game,
    ImpartialGame,
    InputError,
    LastMoveWins,
    RulesError,
    Solver,
)
from gamesolve.testing import Coverage, _check_game, check_cache, check_game, count_states, reference_value

pytestmark = pytest.mark.usefixtures("unoptimised")

RULES = ("moves", "play", "final_score", "reward", "plays_again")
METHODS = (*RULES, "key", "bounds", "candidates", "priority", "parts", "nim_value")


@pytest.fixture(autouse=True)
def compiled(monkeypatch):
    """Stands in for the compiled engine, which would cost seconds for each of these games."""
    changes = {}

    class StandIn(Solver):
        def __init__(self, game, engine, time_limit):
            super().__init__(game, engine="python", time_limit=time_limit)
            self.is_compiled = engine == "compiled"

        def solve(self, state):
            if self.is_compiled and not changes:
                raise CompileError("this game does not compile")
            return attrs.evolve(super().solve(state), **(changes if self.is_compiled else {}))

    monkeypatch.setattr(_check_game, "Solver", StandIn)
    return changes


class Take(LastMoveWins):
    """Lost exactly when the count is 0 or 2 modulo 7."""

    def moves(self, state):
        return [take for take in (1, 3, 4) if take <= state]

    def play(self, state, move):
        return state - move


class TicTacToe(Game):
    LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))

    def moves(self, state):
        return [] if self.final_score(state) else [cell for cell in range(9) if state[cell] == "."]

    def play(self, state, move):
        return state[:move] + "OX"[state.count(".") % 2] + state[move + 1 :]

    def final_score(self, state):
        return -any(state[a] == state[b] == state[c] != "." for a, b, c in self.LINES)


class Graph(Game):
    """`edges` lists each state's (child, reward, again). A state with none scores `scores[state]`."""

    def __init__(self, edges, scores):
        self.edges, self.scores = edges, scores

    def moves(self, state):
        return self.edges.get(state, ())

    def play(self, state, move):
        return move[0]

    def reward(self, state, move):
        return move[1]

    def plays_again(self, state, move):
        return move[2]

    def final_score(self, state):
        return self.scores[state]


def random_graph(seed):
    chance = random.Random(seed)
    edges = {
        state: [
            (child, chance.randint(-3, 3), chance.random() < 0.3) for child in chance.sample(range(state), 3)
        ]
        for state in range(3, 14)
    }
    return Graph(edges, [chance.randint(-5, 5) for _ in range(3)])


def minimax(game, state):
    worths = [r + minimax(game, c) if again else r - minimax(game, c) for c, r, again in game.moves(state)]
    return max(worths) if worths else game.final_score(state)


# 0 and 1 repeat for ever, since leaving loses. 2 wins by leaving, and 3 can only go to 2.
LOOPS = {
    0: [(1, 0, False), (3, 0, True)],
    1: [(0, 0, False)],
    2: [(3, 0, False), (4, 0, False)],
    3: [(2, 0, False)],
}
LOOP_VALUES = {0: 0, 1: 0, 2: 1, 3: -1, 4: -1}


class Nim(ImpartialGame):
    def moves(self, state):
        return [(heap, left) for heap, size in enumerate(state) for left in range(size)]

    def play(self, state, move):
        return (*state[: move[0]], move[1], *state[move[0] + 1 :])


def variant(base, **methods):
    return type("Variant", (base,), {name: staticmethod(method) for name, method in methods.items()})


def fault(game, state, method):
    with pytest.raises(RulesError) as caught:
        check_game(game, state)
    message = str(caught.value)
    assert message.startswith(f"{method} ")
    assert not [other for other in METHODS if other in message.replace(method, "")]
    return message


def test_reference_value_agrees_with_the_closed_form():
    assert [reference_value(Take(), n) for n in range(30)] == [
        -1 if n % 7 in (0, 2) else 1 for n in range(30)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_random_graphs_with_rewards_and_extra_turns(seed):
    game = random_graph(seed)
    values = [minimax(game, state) for state in range(14)]
    assert [reference_value(game, state) for state in range(14)] == values
    check_game(variant(Graph, bounds=lambda state: (values[state],) * 2)(game.edges, game.scores), 13)


def test_tic_tac_toe_is_a_draw_with_5478_positions():
    assert (reference_value(TicTacToe(), "." * 9), count_states(TicTacToe(), "." * 9)) == (0, 5478)


def test_the_references_use_no_hints_and_no_recursion():
    game = variant(Take, key=lambda state: 0, bounds=lambda state: (0, 0), candidates=lambda state: [1])()
    assert (reference_value(game, 7000), count_states(game, 7000)) == (-1, 7001)


def test_a_cycle_has_no_reference_value_but_can_be_counted():
    game = Graph(LOOPS, LOOP_VALUES)
    with pytest.raises(CycleError) as caught:
        reference_value(game, 0)
    assert caught.value.cycle == (0, 1)
    assert count_states(game, 0) == 5


@pytest.mark.parametrize("function", [reference_value, count_states, check_game])
def test_bad_arguments(function):
    with pytest.raises(InputError, match="instance of a Game"):
        function(Take, 3)
    with pytest.raises(RulesError, match="not hashable"):
        function(variant(Take, play=lambda state, move: [state])(), 3)


def ticking(method=lambda tick, *_: tick):
    """A method that depends on how often it has been called."""
    clock = itertools.count()
    return lambda *arguments: method(next(clock), *arguments)


@pytest.mark.parametrize(
    ("name", "method", "says"),
    [
        ("moves", ticking(lambda tick, state: Take().moves(state)[:: 1 if tick < 30 else -1]), "asked again"),
        ("moves", lambda state: [1] if state else None, "for 0; expected an iterable"),
        ("moves", lambda state: [None], "never None"),
        ("moves", lambda state: [[1]], "not hashable"),
        ("play", lambda state, move: [state - move], "not hashable"),
        ("play", ticking(lambda tick, state, move: state - move - tick % 7 // 6), "asked again"),
        ("final_score", lambda state: -1.0, "-1.0 for 0; expected an integer"),
        ("final_score", lambda state: None, "None for 0; expected an integer"),
        ("final_score", ticking(), "asked again"),
        ("reward", lambda state, move: move / 2, "0.5 for 1; expected an integer"),
        ("plays_again", ticking(lambda tick, state, move: tick < 50), "asked again"),
        ("key", lambda state: state % 5, "both 0 and 5"),
        ("key", lambda state: [state], r"\[0\] for 0; that is not hashable"),
        ("key", ticking(), "asked again"),
        ("bounds", lambda state: (0, 1) if state else (-1, 1), "for 2; that excludes its value, -1"),
        ("bounds", lambda state: (None, 0), "for 1; that excludes its value, 1"),
        ("bounds", lambda state: (1, -1), "the lower is above the upper"),
        ("bounds", lambda state: (-1.0, 1.0), "expected an integer"),
        ("bounds", lambda state: 1, "expected .lower, upper."),
        ("candidates", lambda state: [1], "for 0; 1 is not legal"),
        ("candidates", lambda state: [1, 2] if state > 4 else [], "for 5; 2 is not legal"),
        (
            "candidates",
            lambda state: Take().moves(state)[:1],
            r"for 4; that misses every optimal move: \[4\]",
        ),
        ("candidates", lambda state: None, "expected an iterable"),
        ("priority", lambda state, move: "high", "expected an integer"),
    ],
)
def test_a_fault_is_named_in_a_small_state(name, method, says):
    assert re.search(says, fault(variant(Take, **{name: method})(), 40, name))


def test_a_key_that_leaves_out_who_is_on_turn():
    class Partisan(LastMoveWins):
        def moves(self, state):
            return [take for take in ((1, 2), (2, 3))[state[1]] if take <= state[0]]

        def play(self, state, move):
            return state[0] - move, 1 - state[1]

    check_game(Partisan(), (12, 0))
    assert "different games" in fault(variant(Partisan, key=lambda state: state[0])(), (12, 0), "key")


@pytest.mark.parametrize("start", [100, 5000])
def test_a_key_that_makes_the_search_see_a_cycle(start):
    message = fault(variant(Take, key=lambda state: state % 7)(), start, "key")
    assert message.startswith("key gave 0 for 7;")
    assert "later states" in message


class Pile:
    def __init__(self, count):
        self.counts = [count]


class EqualPile(Pile):
    def __eq__(self, other):
        return self.counts == other.counts

    def __hash__(self):
        return 0


class TakeFromPile(LastMoveWins):
    def moves(self, state):
        return Take().moves(state.counts[0])

    def play(self, state, move):
        return type(state)(state.counts[0] - move)


@pytest.mark.filterwarnings("ignore:states are compared by identity")
@pytest.mark.parametrize("pile", [Pile, EqualPile])
@pytest.mark.parametrize("name", ["moves", "play", "final_score", "reward", "key", "candidates", "priority"])
def test_the_method_that_mutates_a_state_is_named(pile, name):
    def mutate(state, *move):
        state.counts.append(0)
        return getattr(TakeFromPile(), name)(state, *move)

    check_game(TakeFromPile(), pile(6))
    assert "mutated" in fault(variant(TakeFromPile, **{name: mutate})(), pile(6), name)


def test_a_hint_that_was_dropped_is_not_checked():
    wrong = variant(Take, key=lambda state: 0)
    fault(wrong(), 9, "key")
    check_game(variant(wrong, final_score=lambda state: 1)(), 9)


def test_an_error_in_the_rules_passes_through():
    with pytest.raises(ZeroDivisionError):
        check_game(variant(Take, final_score=lambda state: 1 // state)(), 9)


def test_parts_and_nim_values():
    def heaps(state):
        return [(size,) for size in state]

    def size(state):
        return state[0] if len(state) == 1 else None

    check_game(variant(Nim, parts=heaps, nim_value=size, key=lambda state: tuple(sorted(state)))(), (2, 3, 4))
    assert "(1, 1)" in fault(variant(Nim, parts=heaps, nim_value=sum)(), (3, 4), "nim_value")
    assert "0 or more" in fault(variant(Nim, nim_value=lambda state: -1)(), (3, 4), "nim_value")
    assert "(0, 1)" in fault(variant(Nim, parts=lambda s: heaps(s)[:1], nim_value=size)(), (3, 4), "parts")
    assert "fail on 0" in fault(variant(Nim, parts=lambda state: state)(), (3, 4), "parts")
    assert "Sprague-Grundy" in fault(variant(Nim, key=lambda state: state[0] > 0)(), (3,), "key")


def test_hints_are_checked_in_a_game_with_cycles():
    def exact(state):
        return LOOP_VALUES[state], LOOP_VALUES[state]

    check_game(variant(Graph, bounds=exact)(LOOPS, LOOP_VALUES), 0)
    assert "0 and 3" in fault(
        variant(Graph, key=lambda state: state % 3 + state // 4 * 9)(LOOPS, LOOP_VALUES), 0, "key"
    )
    fault(variant(Graph, candidates=lambda s: LOOPS.get(s, [])[-1:])(LOOPS, LOOP_VALUES), 0, "candidates")


def test_a_large_game_is_checked_near_its_ends():
    game = variant(Take, bounds=lambda state: (1, 1) if state == 9 else (-1, 1))()
    assert "for 9;" in fault(game, 50_000, "bounds")


def test_a_state_with_astronomically_many_moves():
    def moves(state):
        return range(state)

    def exact(state):
        return (1, 1) if state else (-1, -1)

    rules = {"moves": moves, "play": lambda state, move: move}
    check_game(variant(Take, **rules, bounds=exact)(), 10**100)
    game = variant(Take, **rules, bounds=lambda state: exact(state % 10**100))()
    assert "contradicts" in fault(game, 10**100, "bounds")


def test_the_seed_decides_the_states_of_a_game_that_never_ends():
    def visited(seed):
        states = set()
        check_game(variant(Take, moves=lambda s: states.add(s) or range(2, 400))(), 0, seed=seed)
        return states

    assert visited(1) != visited(2)
    with pytest.raises(InputError, match="seed"):
        check_game(Take(), 3, seed=None)


@pytest.mark.parametrize(("change", "says"), [({"value": 5}, "gives 5"), ({"move": 2}, "picks 2")])
def test_engines_that_disagree(compiled, change, says):
    compiled.update(change)
    assert says in fault(Take(), 9, "the engines disagree")


def test_a_sound_game_passes_on_the_real_engines(monkeypatch):
    monkeypatch.undo()
    assert check_game(Take(), 31) == Coverage(states=32, complete=True)


def test_coverage():
    assert check_game(TicTacToe(), "." * 9) == Coverage(5478, complete=True)
    assert check_game(Graph(LOOPS, LOOP_VALUES), 0) == Coverage(5, complete=True)
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        Coverage(5, False).complete = True


def test_a_false_conjecture_that_passes_on_a_sample_is_not_called_complete():
    game = variant(Take, bounds=lambda state: (1, 1) if state == 7 * 5000 else (-1, 1))()
    coverage = check_game(game, 50_000)
    assert not coverage.complete
    assert 0 < coverage.states < 50_001


def test_coverage_is_incomplete_where_a_value_is_unknown():
    wide = variant(Take, moves=lambda state: range(2000 * state), play=lambda state, move: 0)()
    assert check_game(wide, 1) == Coverage(2, complete=False)
    assert check_game(Graph({0: [(0, 1, False)]}, {}), 0) == Coverage(1, complete=False)


class Red(NamedTuple):
    pile: int


class Blue(NamedTuple):
    pile: int


class Side(enum.IntEnum):
    FIRST = 1


@dataclasses.dataclass(frozen=True)
class Box:
    item: object
    pile: int


class HandWritten:
    def __init__(self, item, pile):
        self.item, self.pile = item, pile

    def __eq__(self, other):
        return vars(self) == vars(other)

    def __hash__(self):
        return self.pile


class Phases(LastMoveWins):
    """The players take 1 or 2, and 1 or 3. Only a class inside the state says who is on turn."""

    def __init__(self, pack, unpack, takes=((1, 2), (1, 3))):
        self.pack, self.unpack, self.takes = pack, unpack, takes

    def moves(self, state):
        turn, pile = self.unpack(state)
        return [take for take in self.takes[turn] if take <= pile]

    def play(self, state, move):
        turn, pile = self.unpack(state)
        return self.pack(1 - turn, pile - move)


PACKINGS = {
    "named tuples": (lambda turn, pile: (Red, Blue)[turn](pile), lambda s: (type(s) is Blue, s.pile)),
    "nested": (lambda turn, pile: ((Red, Blue)[turn](pile),), lambda s: (type(s[0]) is Blue, s[0].pile)),
    "bool": (lambda turn, pile: ((1, True)[turn], pile), lambda s: (s[0] is True, s[1])),
    "enum": (lambda turn, pile: Box((1, Side.FIRST)[turn], pile), lambda s: (s.item is Side.FIRST, s.pile)),
    "own eq": (
        lambda turn, pile: HandWritten((1, 1.0)[turn], pile),
        lambda s: (type(s.item) is float, s.pile),
    ),
    "set": (
        lambda turn, pile: frozenset([(Red, Blue)[turn](pile)]),
        lambda s: (type(min(s)) is Blue, min(s).pile),
    ),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_equal_states_that_are_different_games(name):
    pack, unpack = PACKINGS[name]
    game, start = Phases(pack, unpack), pack(0, 11)
    with pytest.raises(RulesError, match="are equal but are different games"):
        check_game(game, start)
    assert "different games" in fault(variant(Phases, key=lambda state: state)(pack, unpack), start, "key")
    # A key that tells them apart mends it, and so does their being the same game.
    assert check_game(variant(Phases, key=unpack)(pack, unpack), start).complete
    assert check_game(Phases(pack, unpack, ((1, 2), (1, 2))), start) == Coverage(12, complete=True)

    def value(turn, pile):
        return max((-value(1 - turn, pile - take) for take in game.takes[turn] if take <= pile), default=-1)

    assert [reference_value(game, pack(0, pile)) for pile in range(12)] == [value(0, n) for n in range(12)]


def test_equal_states_that_are_different_games_of_one_value():
    """Both win at once, but only `True` has a move that loses."""
    children = {"3": {"a": 1, "b": True}, "1": {"a": 0}, "True": {"a": 0, "b": 2}, "2": {"a": 0}, "0": {}}
    game = variant(
        Take, moves=lambda s: list(children[str(s)]), play=lambda s, move: children[str(s)][move]
    )()
    assert reference_value(game, 1) == reference_value(game, True) == 1
    with pytest.raises(RulesError, match="go on differently"):
        check_game(game, 3)


def test_states_compared_by_identity_get_a_warning():
    def moves(pile):
        return Take().moves(pile.counts[0]) if id(pile) else []

    nested = variant(Take, moves=lambda s: moves(s[0]), play=lambda s, n: (Pile(s[0].counts[0] - n),))
    for game, state in (variant(TakeFromPile, moves=moves)(), Pile(6)), (nested(), (Pile(6),)):
        with pytest.warns(RuntimeWarning, match="that of a Pile may matter") as caught:
            check_game(game, state)
        assert [warning.filename for warning in caught] == [__file__]


def test_identity_is_no_fault_with_a_key_or_for_objects_that_are_made_once():
    piles = [Pile(count) for count in range(7)]
    with warnings.catch_warnings(action="error"):
        check_game(TakeFromPile(), Pile(6))
        check_game(variant(TakeFromPile, key=lambda state: state.counts[0])(), Pile(6))
        check_game(variant(TakeFromPile, play=lambda state, n: piles[state.counts[0] - n])(), piles[6])


class Pick(Game):
    """Take a number from a set, and score it."""

    def moves(self, state):
        return list(state.item)

    def play(self, state, move):
        return Box(state.item - {move}, 0)

    def reward(self, state, move):
        return move

    def final_score(self, state):
        return 0


NUMBERS = Box(frozenset(range(5)), 0)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("moves", lambda state: list(state.item)[:2]),
        ("play", lambda state, move: Box(frozenset(list(state.item - {move})[1:]), 0)),
        ("play", lambda state, move: Box(state.item - {move}, tuple(state.item))),
        ("reward", lambda state, move: min(state.item, key=lambda number: number % 2)),
        ("reward", lambda state, move: list(state.item)[2] if len(state.item) == 5 else 0),
        ("plays_again", lambda state, move: move == next(iter(state.item))),
    ],
)
def test_a_rule_that_depends_on_the_order_of_a_set(name, method):
    assert "another order" in fault(variant(Pick, **{name: method})(), NUMBERS, name)


def test_the_order_of_a_set_at_the_end_in_a_hint_and_in_a_mutable_state():
    last = variant(Take, moves=lambda state: [], final_score=lambda state: next(iter(min(state))))
    assert "another order" in fault(last(), frozenset([frozenset([1, 2])]), "final_score")
    greedy = variant(Pick, candidates=lambda state: list(state.item)[-1:])
    assert "misses every optimal move" in fault(greedy(), NUMBERS, "candidates")
    popped = variant(Take, moves=lambda s: [], final_score=lambda s: s[0].copy().pop(), key=lambda s: 0)
    assert "another order" in fault(popped(), [{1, 2}], "final_score")


def test_the_order_of_moves_from_a_set_is_no_fault():
    class Pairs(LastMoveWins):
        def moves(self, state):
            return itertools.combinations(state, 2)

        def play(self, state, move):
            return state.difference(move)

        def key(self, state):
            return tuple(state)

    assert check_game(Pick(), NUMBERS) == Coverage(32, complete=True)
    assert check_game(Pairs(), frozenset(range(5))) == Coverage(16, complete=True)
    # 0 and 8 collide in a set's table, so whichever goes in first comes out first.
    moves = ticking(lambda tick, state: set([0, 8][:: 1 if tick % 2 else -1]) if state else set())
    assert check_game(variant(Take, moves=moves, play=lambda state, move: state - 1)(), 2).complete


class Altered:
    def __init__(self, key=lambda key: key, entry=lambda entry: entry):
        self.entries, self.key, self.entry = {}, key, entry

    def get(self, key):
        return self.entries.get(self.key(key))

    def __setitem__(self, key, bounds):
        self.entries[self.key(key)] = self.entry(bounds)


class RaisesOnAMiss(Altered):
    def get(self, key):
        return self.entries[key]


@pytest.mark.parametrize(
    ("cache", "says"),
    [
        (Altered(key=hash), "get gave"),
        (Altered(key=id), "get gave"),
        (Altered(key=lambda key: key[1]), "get gave"),
        (Altered(key=lambda key: (key[0], str(key[1]))), "get gave"),
        (Altered(key=json.dumps), "get raised TypeError"),
        (Altered(entry=lambda entry: entry[::-1]), "get gave"),
        (Altered(entry=lambda entry: (entry[0] or 0, entry[1] or 0)), "get gave"),
        (Altered(entry=lambda entry: [side and int(float(side)) for side in entry]), "get gave"),
        (Altered(entry=lambda entry: entry[0]), "expected None or"),
        (Altered(entry=lambda entry: 1 / 0), "__setitem__ raised"),
        (RaisesOnAMiss(), "get raised KeyError"),
        ([], "no get method"),
    ],
)
def test_check_cache_names_the_fault(cache, says):
    with pytest.raises(RulesError, match=says) as caught:
        check_cache(lambda: cache)
    assert isinstance(caught.value, CacheError)


def test_check_cache_allows_forgetting_and_closes_the_cache():
    closed = []
    cache = Altered(entry=lambda entry: [entry[0], None])
    cache.close = lambda: closed.append(True)
    check_cache(lambda: cache)
    assert closed


def test_check_cache_wants_a_factory():
    with pytest.raises(InputError, match="makes a cache"):
        check_cache({})


@dataclasses.dataclass(frozen=True)
class DataclassTurn:
    left: int
    turn: int = dataclasses.field(compare=False)


@attrs.frozen
class AttrsTurn:
    left: int
    turn: int = attrs.field(eq=False)


@pytest.mark.parametrize("cls", [DataclassTurn, AttrsTurn])
def test_a_field_that_is_not_compared_must_not_change_the_game(cls):
    class Take(LastMoveWins):
        def __init__(self, *takes):
            self.takes = takes

        def moves(self, state):
            return [n for n in self.takes[state.turn] if n <= state.left]

        def play(self, state, move):
            return cls(state.left - move, 1 - state.turn)

    game = Take((1, 2), (1, 3))

    def minimax(state):
        return max((-minimax(game.play(state, move)) for move in game.moves(state)), default=-1)

    for left in range(13):
        assert reference_value(game, cls(left, 0)) == minimax(cls(left, 0))
    with pytest.raises(RulesError, match="are equal but are different games"):
        check_game(game, cls(9, 0))
    check_game(Take((1, 2), (1, 2)), cls(9, 0))
