"""Loading is checking: by the library, and by the manual's stand-alone checker."""

import ast
import collections
import itertools
import json
import os
import pickle
import random
import re
import sys
from pathlib import Path

import attrs
import pytest
from plain_hex import Hex
from processes import printed_by
from small_games import Graph, Take, random_graph
from strategy_games import CHECKER, Echo, cyclic_graph, judged

from gamesolve import CacheError, Game, Solver, Strategy, tabulate

DATA = Path(__file__).parent / "data"
exec(CHECKER, _checker := {})
check = _checker["check"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "strategy.jsonl"


def save(path, game, start, **options):
    strategy = Solver(game, engine="python").strategy(start, **options)
    strategy.save(path)
    return strategy


def write(path, nodes, /, **header):
    usual = {"format": "gamesolve strategy", "version": 1, "on_turn": True, "score": 1, "nodes": len(nodes)}
    path.write_text("".join(json.dumps(record) + "\n" for record in [usual | header, *nodes]))


def read(path):
    header, *nodes = map(json.loads, path.read_text().splitlines())
    return header, nodes


def both_refuse(path, game, start, message):
    with pytest.raises(CacheError, match=re.escape(message)):
        Strategy.load(path, game, start)
    with pytest.raises(ValueError):
        check(path, game, start)


def both_judge(path, game, start, on_turn):
    """Whether the file holds. The two checkers must agree, and the judge with any that they accept."""
    try:
        loaded = Strategy.load(path, game, start, on_turn=on_turn)
    except CacheError as error:
        assert "does not hold" in str(error)
        with pytest.raises(ValueError):
            check(path, game, start)
        return False
    assert check(path, game, start) == (on_turn, loaded.score)
    score, plies, asked = judged(game, start, loaded)
    assert score >= loaded.score and (plies, asked) == (loaded.plies, set(loaded))
    return True


def test_the_checker_is_short_and_stands_alone():
    tree = ast.parse(CHECKER)
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert {alias.name for node in imports for alias in node.names} <= sys.stdlib_module_names
    assert len(CHECKER.splitlines()) < 100


def random_strategies(path):
    for seed in range(120):
        game, on_turn = cyclic_graph(seed) if seed % 2 else random_graph(seed, size=14), seed % 4 < 2
        if game.edges[13]:
            tabulate(game, 13, engine="python").strategy(13, on_turn=on_turn).save(path)
            assert both_judge(path, game, 13, on_turn)
            yield game, on_turn, random.Random(seed)


def test_altered_files(path):
    verdicts = collections.Counter()
    for game, on_turn, rng in random_strategies(path):
        header, nodes = read(path)
        write(path, nodes, **header | {"score": header["score"] + 1})
        assert not both_judge(path, game, 13, on_turn)
        for _ in range(5):
            altered = [dict(node) for node in nodes]
            node = rng.choice([node for node in altered if node])
            target = node.pop(name := rng.choice(list(node)))
            node.update(rng.choice([{}, {name: rng.randrange(len(nodes))}, {str(rng.randrange(3)): target}]))
            named = itertools.accumulate((max(node.values(), default=0) for node in altered), max)
            if all(highest > number for number, highest in enumerate(list(named)[:-1])):  # It is well formed.
                write(path, altered, **header)
                verdicts[both_judge(path, game, 13, on_turn)] += 1
    assert min(verdicts[True], verdicts[False]) > 30


def test_edited_rules(path):
    verdicts = collections.Counter()
    for game, on_turn, rng in random_strategies(path):
        for _ in range(5):
            edges, scores = [list(moves) for moves in game.edges], list(game.scores)
            moves = rng.choice([moves for moves in edges if moves])
            target, reward, again = moves.pop()
            edits = [(target, reward - 1, again)], [(target, reward, not again)], [(0, 0, False)] * 2, []
            moves += rng.choice(edits)
            scores[rng.randrange(14)] += rng.choice((-1, 1))
            verdicts[both_judge(path, Graph(tuple(edges), tuple(scores)), 13, on_turn)] += 1
    assert min(verdicts[True], verdicts[False]) > 50


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([{"2": 0}], "at the start, its move '2' is not legal"),
        ([{}], "at the start, its player is on turn, and it gives 0 moves"),
        ([{"3": 0, "1": 0}], "gives 2 moves in place of one"),
        ([{"1": 1}, {"1": 2, "3": 2}, {"1": 2}], "after the moves [1], it has no answer to the move 4"),
        ([{"4": 1}, {"1": 1}], "after the moves [4, 1], the game is over with a score of -1, short of 1"),
    ],
)
def test_the_line_that_breaks_a_file(path, nodes, message):
    write(path, nodes)
    both_refuse(path, Take(), 5, message)


@pytest.mark.parametrize("header", [{"on_turn": 1}, {"on_turn": "no"}, {"on_turn": None}, {"score": 0.5}])
def test_a_side_or_a_score_of_another_type(path, header):
    write(path, nodes := [{"1": 1}, {}])
    assert both_judge(path, Take(), 1, True)
    write(path, nodes, **header)
    both_refuse(path, Take(), 1, "its header needs on_turn")


def test_the_line_is_the_best_defence(path):
    # The second reply costs the most, although the first ends worse.
    game = Graph((((1, 0, False),), ((2, 0, False), (3, 9, False)), (), ()), (0, 0, -2, 1))
    write(path, [{"0": 1}, {"0": 2, "1": 2}, {}], score=-2)
    both_refuse(path, game, 0, "after the moves [0, 1], the game is over with a score of -8")


@pytest.mark.parametrize(
    ("reward", "score", "message"),
    [(0, 1, "[0, 0], a position repeats, and play can go on for ever"), (1, 0, "cycle has a reward")],
)
def test_cycles(path, reward, score, message):
    write(path, [{"0": 1}, {"0": 0}], score=score)
    both_refuse(path, Graph((((1, reward, False),), ((0, reward, False),)), (0, 0)), 0, message)


def test_a_gain_before_endless_play_counts(path):
    write(path, [{"0": 1}, {"0": 1}], score=2)
    assert both_judge(path, Graph((((1, 2, False),), ((1, 0, True),)), (0, 0)), 0, True)


def test_nodes_that_repeat_while_states_do_not(path):
    write(path, [{"-1": 0}], score=0)

    class Growing(Take):
        def moves(self, state):
            return [-1]

    with pytest.raises(CacheError, match=r"more moves \.\.\., -1.*nodes repeat, but no state does"):
        Strategy.load(path, Growing(), 0)


def test_loading_uses_no_hint(path):
    def fail(self, *arguments):
        raise AssertionError("a hint was used")

    strategy = save(path, Take(), 20)
    game = type("Hinted", (Take,), dict.fromkeys(("key", "bounds", "candidates", "priority"), fail))()
    assert list(Strategy.load(path, game, 20).items()) == list(strategy.items())


class Recorded(Game):
    """Hex whose state is the list of the moves so far, and which lists moves backwards."""

    def moves(self, cells):
        return Hex(3).moves(Hex(3).replay(Hex(3).start(), cells))[::-1]

    def play(self, cells, cell):
        return [*cells, cell]

    def final_score(self, cells):
        return -1


@attrs.frozen
class RecordedTake(Game):
    def moves(self, taken):
        return Take().moves(13 - sum(taken))

    def play(self, taken, count):
        return (*taken, count)

    def final_score(self, taken):
        return -1


def test_rules_that_tell_more_states_apart(path):
    strategy = save(path, Hex(3), Hex(3).start())
    loaded = Strategy.load(path, Recorded(), [])
    assert judged(Recorded(), [], loaded, tuple)[:2] == (1, strategy.plies)
    assert len(loaded) > len(strategy)
    assert check(path, Recorded(), [], pickle.dumps) == (True, 1)


def test_rules_that_tell_fewer_states_apart(path):
    strategy = save(path, RecordedTake(), ())
    assert both_judge(path, Take(), 13, True)
    assert len(Strategy.load(path, Take(), 13)) < len(strategy)


def test_a_position_with_two_nodes_gets_the_better_move(path):
    # After the reply that gives a point away, the file is content with less.
    game = Graph((((1, -1, False), (1, 0, False)), ((2, 0, False), (2, 1, False)), ()), (0, 0, 0))
    for targets in (1, 2), (2, 1):
        nodes = {targets[0]: {"0": 3}, targets[1]: {"1": 3}}
        write(path, [dict(zip("01", targets, strict=True)), nodes[1], nodes[2], {}], on_turn=False)
        assert dict(Strategy.load(path, game, 0, on_turn=False).items()) == {1: 1}


def test_stored_files_open_for_good():
    game = Echo()
    loaded = Strategy.load(DATA / "echo-1.jsonl", game, (), on_turn=False)
    assert [loaded.move((place,)) for place in range(len(game.options))] == list(game.options)
    assert check(DATA / "echo-1.jsonl", game, ()) == (False, 1)
    assert both_judge(DATA / "hex-1.jsonl", Hex(3), Hex(3).start(), True)


@pytest.mark.parametrize("seed", ["1", "2"])
def test_names_are_the_same_under_any_hash_seed(path, monkeypatch, seed):
    monkeypatch.setenv("PYTHONHASHSEED", seed)
    script = f"""
        from gamesolve import Solver
        from strategy_games import Echo
        Solver(Echo()).strategy((), on_turn=False).save({str(path)!r})
    """
    printed_by(script, path.parent)
    assert path.read_text() == (DATA / "echo-1.jsonl").read_text()


def test_rarer_moves(path):
    moves = max, Hex, range(3), object(), 1j
    save(path, Echo(moves), (), on_turn=False)
    names = "builtin_function_or_method('max')", "ABCMeta('Hex')", "range('range(0, 3)')", "object()"
    assert list(read(path)[1][0]) == [*names, "complex('1j')"]
    assert Strategy.load(path, Echo(moves), (), on_turn=False).move((3,)) is moves[3]


def test_moves_that_cannot_be_named_leave_the_old_file(path):
    class Room:
        def __init__(self):
            self.door = self

    path.write_text("old")
    for message, moves in {"cannot tell": (object(), object()), "holds itself": (Room(),)}.items():
        with pytest.raises(CacheError, match=message):
            save(path, Echo(moves), (), on_turn=False)
    assert (path.read_text(), os.listdir(path.parent)) == ("old", [path.name])


def test_a_move_that_is_listed_twice(path):
    save(path, Take((1, 1, 2)), 7)
    assert both_judge(path, Take((1, 1, 2)), 7, True)


def test_nothing_in_a_file_is_run(path):
    write(path, [{f"__import__('os').mkdir({str(path.parent / 'made')!r})": 0}])
    both_refuse(path, Take(), 5, "is not legal")
    assert os.listdir(path.parent) == [path.name]


def test_the_wrong_side_or_start(path):
    save(path, Take(), 14, on_turn=False)
    with pytest.raises(CacheError, match="load it with on_turn=False"):
        Strategy.load(path, Take(), 14)
    assert not both_judge(path, Take(), 13, False)


def test_a_file_as_an_editor_saves_it(path):
    strategy = save(path, Take(), 20)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert both_judge(path, Take(), 20, True)
    assert list(Strategy.load(path, Take(), 20).items()) == list(strategy.items())


def test_every_cut_and_changed_byte(path):
    save(path, Take(), 11)
    data = path.read_bytes()
    for place in range(len(data) - 1):
        for damaged in data[:place], data[:place] + b"\xff" + data[place + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(CacheError, match="damaged"):
                Strategy.load(path, Take(), 11)


@pytest.mark.parametrize(
    ("nodes", "header", "message"),
    [
        ([{"1": 0}], {"format": "table"}, "is not a gamesolve strategy"),
        ([{"1": 0}], {"version": 2}, "from a newer gamesolve"),
        *[([{"1": 0}], {name: "1"}, "its header needs") for name in ("version", "on_turn", "score")],
        ([{"1": 0}], {"score": 0.5}, "its header needs"),
        *[([{"1": 0}], {"nodes": count}, "nodes, not 1 to 5,000,000") for count in (0, 10**12, None)],
        *[([node], {}, "node 0 is missing or") for node in ([], {"1": 1}, {"1": -1}, {"1": False})],
        ([{"1": 0}, {}], {}, "no move leads as far as node 1"),
        ([{"1": 0}, {}], {"nodes": 1}, "goes on after its 1 nodes"),
    ],
)
def test_malformed_files(path, nodes, header, message):
    write(path, nodes, **header)
    with pytest.raises(CacheError, match=message):
        Strategy.load(path, Take(), 1)


@pytest.mark.parametrize(
    "line",
    ["[" * 100_000, '{"1":' + "9" * 100_000 + "}", "\n" * 101 + "{}", None],
    ids=["deep", "huge", "blank", "long"],
)
def test_outsize_lines(path, line):
    write(path, [{}])
    path.write_text(path.read_text().replace("{}", line or " " * 20_000_000 + "{}"))
    with pytest.raises(CacheError, match="node 0"):
        Strategy.load(path, Take(), 0)


def test_an_outsize_file_is_not_read(path):
    save(path, Take(), 11)
    os.truncate(path, 500_000_001)
    with pytest.raises(CacheError, match="at most 500,000,000"):
        Strategy.load(path, Take(), 11)


def test_paths_that_are_no_files(tmp_path):
    strategy = Solver(Take()).strategy(11)
    for path in tmp_path, tmp_path / "no" / "such":
        with pytest.raises(CacheError, match="cannot open"):
            Strategy.load(path, Take(), 11)
        with pytest.raises(CacheError, match="cannot save"):
            strategy.save(path)
