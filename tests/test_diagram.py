import json
import shutil
import sys
from xml.etree import ElementTree

import pytest

from gamesolve import InputError, LastMoveWins, LimitError, tabulate
from gamesolve.diagram import game_tree
from gamesolve.games.candy import Boxes, Candy
from gamesolve.games.hearts import Hearts, deal
from gamesolve.games.mu_torere import MuTorere
from gamesolve.testing import reference_value

needs_dot = pytest.mark.skipif(shutil.which("dot") is None, reason="Graphviz's dot is not installed")


class Take(LastMoveWins):
    def moves(self, state):
        return [n for n in (1, 3, 4) if n <= state]

    def play(self, state, move):
        return state - move


class Echo(LastMoveWins):
    """The state is its own only move."""

    def moves(self, state):
        return [state] if state else []

    def play(self, state, move):
        return ""


def drawn(picture):
    """The boxes and arrows, as dot reads them."""
    graph = json.loads(picture.pipe("json0"))
    return graph["objects"], graph.get("edges", [])


@needs_dot
def test_boxes_colours_and_bold_moves():
    game = Take()
    boxes, arrows = drawn(game_tree(game, 8))
    piles = [int(box["label"].partition("\\l")[0]) for box in boxes]
    assert sorted(piles) == list(range(9))
    values = [reference_value(game, pile) for pile in piles]
    colours = {(value, box["fillcolor"]) for value, box in zip(values, boxes, strict=True)}
    assert len(colours) == len(dict(colours)) == len({colour for _, colour in colours}) == 2
    assert len(arrows) == 12
    for arrow in arrows:
        assert piles[arrow["tail"]] - int(arrow["label"]) == piles[arrow["head"]]
        assert (arrow.get("style") == "bold") == (values[arrow["tail"]] == -values[arrow["head"]])


@needs_dot
def test_depth_zero_and_a_depth_past_the_end():
    assert [len(part) for part in drawn(game_tree(Take(), 8, depth=0))] == [1, 0]
    assert [len(part) for part in drawn(game_tree(Take(), 2, depth=10**9))] == [3, 2]


@needs_dot
def test_rewards_and_extra_turns_are_on_the_arrows():
    _, arrows = drawn(game_tree(Hearts(), deal("2H", "3H")))
    assert [arrow["label"] for arrow in arrows] == ["2H", "3H (-2, again)"]


@needs_dot
def test_a_game_with_repetition():
    game = MuTorere()
    boxes, _ = drawn(game_tree(game, game.start(), depth=4))
    table = tabulate(game, game.start())
    expected = {
        game.show(state).replace("\\", "\\\\").replace("\n", "\\l"): table.value(state) for state in table
    }
    assert len(boxes) > 5
    for box in boxes:
        board, _, value = box["label"].removesuffix("\\l").rpartition("\\lvalue ")
        assert int(value) == expected[board]


@needs_dot
@pytest.mark.parametrize(
    "text",
    [
        'say "hi"',
        "<b>bold</b>",
        "<>",
        "end\\",
        '\\"',
        '\\\\"',
        r"\N \G \l \n",
        "&amp; &#65; &",
        "{a|b}",
        "♥ é",
    ],
)
def test_text_stays_text(text):
    svg = ElementTree.fromstring(game_tree(Echo(), text).pipe("svg"))
    shown = [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert shown.count(text) == 2


@needs_dot
def test_control_characters_are_spelled_out():
    svg = ElementTree.fromstring(game_tree(Echo(), "a\0\x1b\ud800").pipe("svg"))
    assert r"a\x00\x1b\ud800" in svg.itertext()


def test_pictures_too_large_to_read():
    with pytest.raises(LimitError, match="depth=124 is the most that fits"):
        game_tree(Take(), 10**6, depth=1000)
    with pytest.raises(LimitError, match="depth=0 is the most that fits"):
        game_tree(Candy(), Boxes(10**100, 3, 5))
    with pytest.raises(LimitError, match="label of 5,000 characters"):
        game_tree(Echo(), "x" * 5000)


@pytest.mark.parametrize("depth", [-1, 1.0, True, None])
def test_bad_depths(depth):
    with pytest.raises(InputError, match=r"^depth is"):
        game_tree(Take(), 3, depth=depth)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(ImportError, match=r"gamesolve\[viz\]"):
        game_tree(Take(), 3)
