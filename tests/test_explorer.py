"""Pages, as a reader sees them in headless Chromium, and what `explore` refuses."""

import json
import random
import re
from fractions import Fraction

import attrs
import pytest
from browser import CHROMIUM, Browser
from commands import assert_refused
from small_games import Graph, Take, minimax, random_graph

from gamesolve import CacheError, CycleError, InputError, LastMoveWins, LimitError, Solver, expect, tabulate
from gamesolve.explorer import explore
from gamesolve.games.candy import Boxes, Candy
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.games.kalah import Kalah
from gamesolve.games.mnk import MNK
from gamesolve.games.mu_torere import MuTorere
from gamesolve.games.othello import Othello
from gamesolve.games.pig import Pig


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    with Browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def view(browser, tmp_path):
    """Opens the page of a source, and gives the browser."""

    def view(source, state, max_states=500, **screen):
        explore(source, state, max_states=max_states).save(tmp_path / "page.html")
        browser.open((tmp_path / "page.html").as_uri(), **screen)
        return browser

    return view


def solver(game, **options):
    return Solver(game, engine="python", **options)


def table(game, state):
    return tabulate(game, state, engine="python")


def rows(page, *parts):
    """For each listed move, the texts of these of its parts."""
    texts = f"row => {json.dumps(parts)}.map(part => row.querySelector('.' + part)?.textContent ?? null)"
    return list(map(tuple, page.run(f"[...document.querySelectorAll('#moves button')].map({texts})")))


def signed(number):
    return f"{number:+}".replace("-", "\N{MINUS SIGN}") if number else "0"


def disabled(page):
    return page.texts("nav [aria-disabled=true]")


@attrs.frozen
class Drawn(Take):
    """A pile that is shown as one of these pictures."""

    pictures: tuple = ()

    def show(self, state):
        return self.pictures[state]


@pytest.mark.parametrize("scale", [1, 10**30])
@pytest.mark.parametrize("make", [lambda game, _: solver(game), table], ids=["solver", "table"])
def test_values_scores_and_verdicts_are_those_of_minimax(view, make, scale):
    game, rng = random_graph(3, scale=scale), random.Random(scale)
    analyse, start = minimax(game), max(at for at, edges in enumerate(game.edges) if len(edges) > 3)
    page = view(make(game, start), start)
    for _ in range(3):
        page.click("#restart")
        state, side, points = start, 0, [0, 0]
        while True:
            (value, worths), lead = analyse(state), points[side] - points[1 - side]
            assert rows(page, "name", "value", "result", "tag") == [
                (
                    str(move),
                    signed(worth),
                    "Win" if lead + worth > 0 else "Loss" if lead + worth < 0 else "Draw",
                    "best" if worth == value else None,
                )
                for move, worth in sorted(worths.items(), key=lambda pair: -pair[1])
            ]
            winner = side if lead + value > 0 else 1 - side
            ending = f"Player {winner + 1} wins by {abs(lead + value)}." if lead + value else "t is a draw."
            assert page.text("#verdict").endswith(ending)
            assert page.text("#turn") == (f"Player {side + 1} to move" if worths else "The game is over")
            move = rng.choice(list(worths)) if worths else None
            if move is None:
                points[side if value > 0 else 1 - side] += abs(value)
            assert [int(part.split()[2]) for part in page.text("#score").split("·")] == points
            if move is None:
                break
            page.play(move)
            state, reward, again = game.edges[state][move]
            points[side if reward > 0 else 1 - side] += abs(reward)
            side = side if again else 1 - side


def test_the_quickest_win_and_the_slowest_loss_come_first(view):
    page = view(table(Take((1, 3, 4)), 6), 6)
    assert page.text("#verdict") == "With best play, Player 1 wins in 3 plies."
    assert rows(page, "name", "distance", "tag") == [
        ("4", "3 plies", "best"),
        ("1", "4 plies", None),
        ("3", "2 plies", None),
    ]
    page = view(table(Take((1, 3)), 3), 3)
    assert rows(page, "name", "distance", "tag") == [("3", "1 ply", "best"), ("1", "3 plies", None)]
    page.play(3)
    assert page.text("#verdict") == "Player 1 wins."


def test_the_buttons_the_line_and_the_link(view):
    page = view(solver(Candy()), Boxes(1, 2, 5))
    assert disabled(page) == ["Restart", "Back", "Forward"]
    line = ["empty=0, split=2, take=2", "empty=1, split=2, take=1"]
    page.play(*line)
    link = page.run("document.querySelector('#link').href")
    assert link == page.run("location.href")
    page.click("#back")
    assert (page.text("#board"), disabled(page)) == ("(2, 2, 3)\n", [])
    page.click("#forward")
    assert page.text("#board") == "(2, 1, 2)\n"
    page.click("#restart")
    assert (page.text("#board"), page.texts("#line .undone")) == ("(1, 2, 5)\n", line)
    page.click("#line li:nth-child(2) button")
    assert page.text("#board") == "(2, 2, 3)\n"
    best = page.texts("#moves .best .name")[0]
    page.click("#best")
    assert page.texts("#line button") == ["Start", line[0], best]
    page.open(link)
    assert (page.text("#board"), page.texts("#line button")) == ("(2, 1, 2)\n", ["Start", *line])
    wrong = json.dumps(link.rpartition("/")[0] + "/%E0%A4%A")
    page.run(f"new Promise(done => (addEventListener('hashchange', () => done()), location = {wrong}))")
    assert page.text("#board") == "(2, 2, 3)\n"
    assert "not in this page" in page.text("#notice")


def test_the_keyboard(view):
    page = view(table(Take(), 6), 6)
    for keys, pile in [
        (["ArrowDown", "ArrowDown", "Enter"], 5),
        (["Enter"], 2),
        (["ArrowLeft"], 5),
        (["ArrowRight"], 2),
        (["Home"], 6),
        (["b"], 2),
        (["Home", "ArrowUp", "Enter"], 3),
    ]:
        page.press(*keys)
        assert page.text("#board") == f"{pile}\n"


def test_it_says_where_it_ends(view):
    page = view(solver(Take()), 20, max_states=3)
    assert "the 3 positions nearest" in page.text("#about")
    assert page.text("#edge").startswith("The page ends here")
    assert page.texts("#moves [aria-disabled=true] .name") == ["4"]
    page.play(4)
    assert page.text("#board") == "20\n"
    page.play(3)
    assert dict(rows(page, "name", "result")) == {"1": "Win", "3": "Win", "4": "Loss"}
    assert "Best move" in disabled(page)
    page = view(solver(Take()), 20, max_states=21)
    assert ("that can come up" in page.text("#about"), page.text("#edge")) == (True, "")


def test_dice(view):
    game = Pig(6)
    exact = expect(game, game.start(), exact=True)
    for source in exact, expect(game, game.start(), engine="python"):
        page = view(source, game.start())
        value = exact.value(game.start())
        assert f"Player 1 is ahead, and expects a score of {float(value):+.4f}." in page.text("#verdict")
        page.play("roll")
        assert page.text("#turn") == "Player 1 to roll"
        assert rows(page, "name", "chance") == [(str(face), "1/6 (16.7%)") for face in range(1, 7)]
        assert rows(page, "value", "result")[0] == (signed(round(-float(value), 4)), "Behind")
        page.run("Math.random = () => 0.4")
        page.click("#best")
        assert page.text("#last") == "Player 1 rolled 3."
        best = exact.best_moves(game.replay(game.start(), ["roll", 3]))
        assert tuple(page.texts(".best .name")) == best
        page.play("roll", 6)
        assert page.text("#verdict") == "Player 1 wins."


def test_outcomes_that_are_listed_twice_add_up(view):
    class Loaded(Pig):
        def chances(self, state):
            return [(1, 1), (2, Fraction(1, 2)), (1, 2), (3, 0)] if state.rolling else []

    page = view(expect(Loaded(2), Loaded(2).start(), engine="python"), Loaded(2).start())
    page.play("roll")
    assert rows(page, "name", "chance") == [("1", "6/7 (85.7%)"), ("2", "1/7 (14.3%)")]


def test_bounds_hold_where_the_solver_meets_its_limit(view):
    game = random_graph(5, hinted=True)
    analyse, stopped = minimax(game), 0
    for start in [at for at, edges in enumerate(game.edges) if len(edges) > 3][-5:]:
        page = view(solver(game, node_limit=3), start, max_states=4)
        value, worths = analyse(start)
        stopped += "The solver met its limit" in page.text("#verdict")
        for name, text, tag in rows(page, "name", "value", "tag"):
            worth, ends = worths[int(name)], text.replace("\N{MINUS SIGN}", "-").split()
            assert text == "?" or ends[0] == "≤" or int(ends[ends[0] == "≥"]) <= worth
            assert text == "?" or ends[0] == "≥" or worth <= int(ends[-1])
            assert tag is None or worth == value
    assert stopped


def test_what_is_proved_of_the_moves_settles_their_position(view):
    page = view(solver(Take(), time_limit=0), 9)
    assert page.text("#verdict") == "With best play, Player 2 wins."
    page = view(solver(Take(), time_limit=0), 9, max_states=1)
    assert page.text("#verdict").endswith(f"its limit: the value for Player 1 is {signed(-1)} to +1.")
    assert {result for (result,) in rows(page, "result")} == {"Unsolved"}


@pytest.mark.parametrize("on_turn", [True, False])
def test_a_strategy_answers_at_once(view, on_turn):
    game, rng = MNK(), random.Random(1)
    strategy = table(game, game.start()).strategy(game.start(), on_turn=on_turn)
    page = view(strategy, game.start(), max_states=5000)
    for _ in range(2):
        state, is_readers = game.start(), not on_turn
        page.click("#restart")
        assert page.text("#verdict") == "With your best play, it is a draw."
        while moves := list(game.moves(state)):
            if is_readers:
                assert (page.text("#turn"), page.texts(".cell")) == ("Your move", game.show(state).split())
                assert "Win" not in page.texts(".result")
                page.play(move := rng.choice(moves))
                chosen_in = state
            else:
                move = strategy.move(state)
            state, is_readers = game.play(state, move), not is_readers
        assert page.text("#verdict") == ("The opponent wins." if game.final_score(state) else "It is a draw.")
        page.click("#back")
        assert page.texts(".cell") == game.show(chosen_in).split()


def test_a_strategy_with_scores_and_extra_turns(view):
    game = Kalah(3, 2)
    strategy = table(game, game.start()).strategy(game.start(), on_turn=False)
    page = view(strategy, game.start(), max_states=5000)
    while page.text("#turn") == "Your move":
        page.click("#best")
    yours, its = (int(part.split()[-2]) for part in page.text("#score").split("·"))
    assert its - yours == strategy.score == -minimax(game)(game.start())[0]


def test_an_opponent_that_plays_on_for_ever_stops_at_a_repeat(view):
    game = Graph((((1, 0, True),), ((0, 0, True),)), (0, 0))
    page = view(table(game, 0).strategy(0), 0)
    assert page.texts("#line button") == ["Start", "0", "0"]


def test_a_strategy_from_a_later_position(view):
    strategy = table(Take((1, 2)), 7).strategy(7)
    assert view(strategy, 3).text("#verdict") == "With your best play, the opponent wins in 2 plies."
    assert view(strategy, 4).text("#last") == "The opponent played 1."


class Mirrored(tuple):
    """Equal to its mirror image."""

    def __eq__(self, other):
        return sorted(self) == sorted(other)

    def __hash__(self):
        return hash(sum(self))


@pytest.mark.parametrize("kind", [Mirrored, list])
def test_states_with_another_equality_are_shown_as_played(view, kind):
    class Piles(Take):
        def moves(self, state):
            return [at for at in (0, 1) if state[at]]

        def play(self, state, move):
            return kind(count - (at == move) for at, count in enumerate(state))

        def show(self, state):
            return f"{state[0]} and {state[1]}"

    page = view(solver(Piles()), kind([2, 2]))
    page.play(1)
    assert (page.text("#board"), page.texts("mark")) == ("2 and 1\n", ["1"])


@pytest.mark.parametrize("has_key", [False, True])
def test_objects_in_a_tuple_are_known_by_their_contents(view, has_key):
    class Countdown(Take):
        def moves(self, state):
            return super().moves(state[0].size)

        def play(self, state, move):
            return Heap(state[0].size - move), "tag"

        if has_key:

            def key(self, state):
                return state[0].size

    start = Heap(9), "tag"
    assert repr(explore(solver(Countdown()), start)).startswith("<Page of 10 positions")
    assert view(solver(Countdown()), start).text("#board") == "size = 9\n'tag'\n"


@pytest.mark.parametrize(
    "game", [ConnectFour(4, 4), Othello(4, 4), Kalah(3, 3), DotsAndBoxes(1, 2)], ids=repr
)
def test_the_board_is_the_one_played_and_its_changes_are_marked(view, game):
    def cells(state):
        return re.sub("([XO] )?to move", "", game.show(state)).split()

    page, state = view(solver(game, node_limit=0), game.start(), max_states=300), game.start()
    for _ in range(4):
        page.play(move := list(game.moves(state))[-1])
        old, new = cells(state), cells(state := game.play(state, move))
        assert [text for text in page.texts(".cell") if text] == new
        assert page.texts(".changed") == [now for now, then in zip(new, old, strict=True) if now != then]


@pytest.mark.parametrize(
    "before, after, tiles, marked",
    [
        ("X..\n.O.", "X.X\n.O.", "X.X.O.", "X"),
        (" X | \n---+---\n   | ", " X | \n---+---\n   | O", "XO", "O"),
        ("|X| |\r\n|O| |", "|X|X|\r\n|O| |", "XXO", "X"),
        ("  a b\n1 . .\n2 . .\nWhite", "  a b\n1 . .\n2 W .\nWhite", "..W.", "W"),
        ("10 0\n 2 3", "9 0\n2 4", "9024", "94"),
        ("Ann: 2C 3C 4C\nBob: 5C", "Ann: 2C 4C\nBob: 5C", "", "3C"),
        ("Alice\nCarol", "Alice\nDavid", "", "David"),
        ("[1, 2]\n[3, 4]", "[1, 2]\n[3, 0]", "", "0"),
        ("xx.o", "x.xo", "", ".x"),
        ("|||||\n|||||||", "|||||\n||||||", "", "|"),
    ],
)
def test_what_is_drawn_as_a_grid(view, before, after, tiles, marked):
    page = view(solver(Drawn((1,), (after, before))), 1)
    page.play(1)
    assert ("".join(page.texts(".tile")), "".join(page.texts(".changed, mark, del"))) == (tiles, marked)


class Heap:
    def __init__(self, size):
        self.size = size


class OfHeap(LastMoveWins):
    def moves(self, heap):
        return [take for take in (1, 2, 3) if take <= heap.size]

    def play(self, heap, take):
        return Heap(heap.size - take)


class OfHeapWithKey(OfHeap):
    def key(self, heap):
        return heap.size


@pytest.mark.parametrize("game", [OfHeap(), OfHeapWithKey()])
def test_plain_objects_merge_and_show_their_attributes(game):
    page = explore(table(game, Heap(30)), Heap(30))
    assert repr(page).startswith("<Page of 31 positions") and "size = 29" in page._repr_html_()


NASTY = "</script><!--<script><img src=x onerror=alert(1)> &amp; $data ${x} \"'\\ \u2028/#%é😀"


class Nasty(Take):
    def moves(self, state):
        return [NASTY, "1", 1, " ", "\ud800"] if state else []

    def play(self, state, move):
        return state - 1

    def show(self, state):
        return NASTY


Nasty.__name__ = "</title><b>&lt;"


def test_text_stays_text_and_nothing_is_fetched(view):
    page = view(solver(Nasty()), 4)
    assert (page.run("document.title"), page.text("h1")) == (Nasty.__name__, Nasty.__name__)
    names = page.texts("#moves .name")
    assert names == [NASTY, "1 #2", "1 #3", "' '", r"\ud800"]
    page.play(*names[:2], *names[3:])
    assert (page.text("#board"), page.texts("img, b")) == (NASTY + "\n", [])
    page.open(link := page.run("location.href"))
    assert page.texts("#line button")[1:] == [*names[:2], *names[3:]]
    asked = [each["params"]["request"]["url"] for each in page.events if "request" in each["params"]]
    assert set(asked) == {link.partition("#")[0]}


def test_it_works_in_a_notebook(browser, tmp_path):
    frame = explore(solver(Nasty()), 2)._repr_html_()
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8><p id=board>cell</p>{frame}", "utf-8")
    browser.open((tmp_path / "notebook.html").as_uri())
    assert browser.texts("#board") == ["cell"]
    browser.enter_frame()
    browser.click("#best")
    assert (browser.text("#board"), browser.text("#turn")) == (NASTY + "\n", "Player 2 to move")
    assert browser.run("document.querySelector('#link').hidden")


@pytest.mark.parametrize("game, state", [(Othello(), Othello().start()), (Nasty(), 2)], ids=["board", "text"])
def test_it_fits_a_phone_in_light_and_dark(view, game, state):
    papers = []
    for scheme in "light", "dark":
        page = view(solver(game, node_limit=0), state, max_states=5, width=320, scheme=scheme)
        page.click("#moves button")
        wide = "[...document.querySelectorAll('html, section, #board, #moves, nav button')]"
        assert page.run(f"{wide}.filter(each => each.scrollWidth > each.clientWidth).length") == 0
        papers.append(page.run("+getComputedStyle(document.body).backgroundColor.match(/\\d+/)"))
    assert papers[0] > 200 > 50 > papers[1]


def test_what_explore_refuses(tmp_path):
    solved = table(Take(), 5)
    for source, state, options, message in [
        (Take(), 5, {}, "expected a Solver, a Tablebase"),
        (solved, 6, {}, "6 is not in the table"),
        (solved.strategy(5), 6, {}, "6 does not come up"),
        (solved.strategy(5), [5], {}, r"\[5\] does not come up"),
        (solver(Candy()), 5, {}, "expected boxes"),
        (solved, 5, {"max_states": 0}, "max_states is 0"),
    ]:
        with pytest.raises(InputError, match=message):
            explore(source, state, **options)
    with pytest.raises(LimitError, match="more than 20,000 moves"):
        explore(solver(Candy()), Boxes(10**30, 1, 1))
    with pytest.raises(CycleError):
        explore(solver(MuTorere()), MuTorere().start())
    with pytest.raises(CacheError, match="missing"):
        explore(solved, 5).save(tmp_path / "missing" / "page.html")
    solved.close()
    with pytest.raises(CacheError, match="closed"):
        explore(solved, 5)


def test_a_page_of_positions_with_very_many_moves_holds_fewer():
    assert repr(explore(solver(Candy()), Boxes(1, 1, 300), max_states=5)) == "<Page of 1 position of Candy>"


@pytest.mark.parametrize(
    "words, turn, verdict",
    [
        (["hearts", "2C", "3D"], "Alice to move", "With best play, Alice wins the tie."),
        (["nim", "1", "2"], "Player 1 to move", "With best play, Player 1 wins in 3 plies."),
        (["nim", "1", "2", "--strategy"], "Your move", "the opponent wins in 2 plies."),
        (["nim", "2", "2", "--strategy"], "Your move", "the opponent wins in 4 plies."),
        (["pig", "goal=2"], "X to move", "X is ahead, and expects a score of +0.7143."),
        (["othello", "--time", "0", "--max-states", "3"], "X to move", f"for X is {signed(-64)} to +64."),
    ],
)
def test_the_command(run, browser, tmp_path, words, turn, verdict):
    out = tmp_path / "game.html"
    assert run("explore", *words, "--out", str(out)) == (0, f"Wrote {out}\n", "")
    browser.open(out.as_uri())
    assert browser.text("#turn") == turn
    assert browser.text("#verdict").endswith(verdict)


def test_the_command_warns_a_terminal_of_a_long_search(run, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    words = "othello", "--time", "0.01", "--max-states", "1", "--out", str(tmp_path / "game.html")
    assert "Searching it may take 0.2 s" in run("explore", *words)[2]


def test_what_the_command_refuses(run, tmp_path):
    out = str(tmp_path / "game.html")
    assert_refused(run("explore", "nim"), "required: --out")
    assert_refused(run("explore", "chess", "--out", out), "no game is called")
    assert_refused(run("explore", "pig", "--strategy", "--out", out), "a game without dice")
    for place in tmp_path, tmp_path / "missing" / "game.html", "":
        assert_refused(run("explore", "nim", "--out", str(place)), "expected the name of a file")
    assert list(tmp_path.iterdir()) == []
