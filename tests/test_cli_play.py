"""`gamesolve play`."""

import contextlib
import dataclasses
import enum
import io
import os
import pkgutil
import re
import select
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import attrs
import pytest
from commands import assert_refused
from internals import Menu

import gamesolve.games

PILE = """
from gamesolve import LastMoveWins

class Pile(LastMoveWins):
    def __init__(self, size=5):
        self.size = size

    def start(self):
        return self.size

    def moves(self, pile):
        return [count for count in (1, 2) if count <= pile]

    def play(self, pile, count):
        return pile - count

    def show(self, pile):
        return f"<{pile}>"
"""
GAMES = {
    "candy": "candy 3 4 5",
    "connect_four": "connect-four width=3 height=3",
    "domineering": "domineering 3 3",
    "dots_and_boxes": "dots-and-boxes 1 2",
    "heaps": "octal code=0.137 5",
    "hearts": "hearts cards=3 trumps=S",
    "kalah": "kalah pits=3 seeds=2",
    "mnk": "tic-tac-toe",
    "mu_torere": "mu_torere",
    "othello": "othello 4 4",
    "pig": "pig goal=8",
    "ur": "ur pieces=1",
}


@pytest.fixture
def play(run, monkeypatch, tmp_path):
    """Plays with these lines typed. The bot has time to prove the small games, and stops when it has."""
    (tmp_path / "my_pile.py").write_text(PILE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delitem(sys.modules, "my_pile", raising=False)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def play(arguments, typed=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed.replace("|", "\n")))
        return run("play", "--time", "30", *(arguments.split() if isinstance(arguments, str) else arguments))

    return play


def test_a_users_game_with_a_mistake_an_undo_and_a_hint(play):
    # A pile of a multiple of 3 is lost.
    status, out, errors = play("my_pile:Pile", "undo|3||1|UNDO|hint|2|unread|")
    assert (status, errors) == (0, "")
    assert out.split("\n")[1:21] == [
        "",
        "<5>",
        "Moves: 1 2",
        "Your move: undo",
        "There is nothing to undo.",
        "Your move: 3",
        "'3' is not legal here. Type help for the commands.",
        "Moves: 1 2",
        "Your move: ",
        "Your move: 1",
        "You play 1.",
        "",
        "<4>",
        "The bot plays 1.",
        "Proved: with best play the bot wins in 2 plies.",
        "",
        "<3>",
        "Moves: 1 2",
        "Your move: UNDO",
        "",
    ]
    assert "<5>\nMoves: 1 2\nYour move: hint\nHint: 2\nProved: with best play you win in 3 plies.\n" in out


def test_the_bot_makes_a_forced_move_without_thinking(play, monkeypatch):
    asked, choose = [], gamesolve.Bot.choose
    monkeypatch.setattr(
        gamesolve.Bot, "choose", lambda bot, pile, **limits: asked.append(pile) or choose(bot, pile, **limits)
    )
    _, out, _ = play("my_pile:Pile 4 --first bot", "2")
    assert asked == [4] and out.endswith("<1>\nThe bot plays 1.\n\n<0>\nThe bot wins.\n")


@pytest.mark.parametrize(
    ("arguments", "typed", "end"),
    [
        ("my_pile:Pile size=2", "2", "<0>\nYou win.\n"),
        ("my_pile.py:Pile 2 --first bot", "", "The bot plays 2.\n\n<0>\nThe bot wins.\n"),
        ("my_pile:Pile", "quit|1", "Your move: quit\n"),
        ("my_pile:Pile", "", "Your move: \n"),
        ("mnk 1 2 2", "(0, 1)", "\n  0 1\n0 O X\nIt is a draw.\n"),
        ("domineering 2,1", "0 0", "\n  0\n0 #\n1 #\nHorizontal to move\nYou win.\n"),
        ("nim 0,2", "exit|1", "Your move: exit\n"),
        ("nim 2", "0 0", "You win.\n"),
        ("nim 2", "Move(heap=0, left=0, right=0)", "You win.\n"),
        # The seed ends in the store, and then the opponent banks the one that is left.
        ("kalah 1 1", "1", "Score: you 1, the bot 1\nIt is a draw.\n"),
        (["hearts", "AH 2S", "3H 4S"], "♥a|2s", "Score: you 0, the bot 2\nThe bot wins by 2.\n"),
        (["hearts", "2S", "4S"], "2S", "Score: you 0, the bot 0\nYou win.\n"),
        (["hearts", "2S", "4S", "--first", "bot"], "4S", "The bot wins.\n"),
    ],
)
def test_how_a_game_ends(play, arguments, typed, end):
    status, out, _ = play(arguments, typed)
    assert status == 0 and out.endswith(end)


def test_an_extra_turn_stays_with_its_player_and_the_verdict_counts_the_score(play):
    # Pit 2 ends in the store, and Kalah(3, 2) is won by 4 after it.
    out = play("kalah 3 2", "2|hint")[1]
    assert "The bot plays" not in out and "Score: you 1, the bot 0" in out
    assert "Proved: with best play you win by 4." in out


@pytest.mark.parametrize("module", GAMES)
def test_every_bundled_game_can_be_played_by_its_hints(module, run, monkeypatch, capsys):
    shown, questions = [], iter(range(40))

    def follow_hints(_):
        shown.append(capsys.readouterr().out)
        hint = re.search("Hint: (.*)", shown[-1])
        return hint[1] if hint else "quit" if next(questions, None) is None else "hint"

    monkeypatch.setattr("builtins.input", follow_hints)
    status, last, errors = run("play", *GAMES[module].split(), "--time", "0.003", "--seed", "1")
    assert (status, errors) == (0, "")
    assert re.search("You (play|choose)", "".join(shown) + last) and "not legal" not in "".join(shown)
    assert module == "mu_torere" or re.search(r"\n(You win|The bot wins|It is a draw).*\n$", last)


def test_no_game_is_left_out():
    assert GAMES.keys() == {
        m.name for m in pkgutil.iter_modules(gamesolve.games.__path__) if m.name[0] != "_"
    }


def test_a_seed_repeats_the_dice(play):
    def first_roll(seed):
        return int(re.search(r"You roll (\d)", play(f"pig --time 0 --seed {seed}", "roll")[1])[1])

    rolls = [first_roll(seed) for seed in range(30)]
    assert set(rolls) == {1, 2, 3, 4, 5, 6} and rolls[:8] == [first_roll(seed) for seed in range(8)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("chess", "no game is called 'chess'.*connect-four"),
        ("no_such_module:Game", "cannot import 'no_such_module'"),
        (":Pile", "names no module"),
        ("elsewhere/my_pile.py:Pile", "there is no file 'elsewhere/my_pile.py'"),
        ("enum:Enum", "expected a Game"),
        ("my_pile:Heap", "has nothing called 'Heap'"),
        ("my_pile:LastMoveWins", "lacks moves, play"),
        ("fractions:Fraction", "expected a Game"),
        ("gamesolve.games.candy:Candy", r"no method start\(\)"),
        ("connect-four depth=3", "ConnectFour takes width, height"),
        ("connect-four width=wide", "width is 'wide'"),
        ("hearts AH", "two hands"),
        ("hearts cards=27", "cards is 27"),
        ("nim --time -1", "not a number of seconds"),
        ("nim --time nan", "not a number of seconds"),
    ],
)
def test_bad_arguments(play, arguments, message):
    assert_refused(play(arguments), message)


def test_a_file_is_not_taken_for_the_module_of_its_name(play, tmp_path):
    (tmp_path / "random.py").write_text(PILE)
    assert_refused(play("random.py:Pile"), "name of another module.*rename")


class Step(NamedTuple):
    start: tuple
    end: tuple


@attrs.frozen
class Drop:
    column: int
    piece: str


@dataclasses.dataclass(frozen=True)
class Jump:
    over: frozenset


class Way(enum.IntEnum):
    LEFT = 1


@pytest.mark.parametrize(
    ("moves", "entries", "typed"),
    [
        ([1, -1, 11], "1|-1|11", "1|-1| 11"),
        ([(1, 11), (11, 1)], "1,11|11,1", "1 11|(11, 1)"),
        ([(None, 4), (4, 5)], "4|4,5", "4|4 5"),
        ([(None, 4), (4, None)], "1: (None, 4)|2: (4, None)", "1|2"),
        (["d3", "pass"], "d3|pass", "D3|'pass'"),
        ([Step((0, 1), (2, 3))], "(0,1),(2,3)", "0 1 2 3"),
        (
            [Drop(1, "x"), Jump(frozenset("ba")), Way.LEFT],
            "1,x|(a,b)|LEFT",
            "Drop(column=1, piece='x')|a b|left",
        ),
        ([2, "2"], "1: 2|2: '2'", "1|2"),
        (["K", "k"], "1: K|2: k", "1|2"),
        ([((1, 2), 3), (1, (2, 3))], "1: (1,2),3|2: 1,(2,3)", "1|2"),
        ([2, "undo"], "1: 2|2: undo", "1|2"),
        (["", ()], "1: ''|2: ()", "1|2"),
        (["♞"], "1: ♞", "1"),
    ],
)
def test_each_move_has_words_of_its_own(moves, entries, typed):
    menu = Menu(moves, ["undo"])
    assert menu.entries == entries.split("|")
    assert [menu.find(words) for words in typed.split("|")] == moves
    assert [menu.find(words) for words in ("", "0", "undo", "1 1 1")] == [None] * 4


@pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
@pytest.mark.parametrize(("leave", "status"), [(b"\x04", 0), (b"\x03", 130)], ids=["Ctrl-D", "Ctrl-C"])
def test_in_a_terminal_through_the_console_script(tmp_path, leave, status):
    (tmp_path / "my_pile.py").write_text(PILE)
    screen, terminal = os.openpty()

    def log_in():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.login_tty(terminal)

    def read_until(end):
        shown = b""
        while not shown.endswith(end):
            assert select.select([screen], [], [], 60)[0]
            shown += os.read(screen, 4096)
        return shown

    # As for a console script, -P keeps the current folder off the path.
    script = "import sys; from internals import main; sys.exit(main())"
    command = [sys.executable, "-P", "-c", script, "play", "my_pile:Pile"]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=log_in, pass_fds=[terminal]) as process:
        try:
            read_until(b"Your move: ")
            os.write(screen, b"1\n")
            assert b"The bot plays" in read_until(b"Your move: ")
            time.sleep(0.1)
            for _ in range(20):  # Python's readline misses a signal that comes right after the prompt.
                os.write(screen, leave)
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(3)
                    break
            assert process.returncode == status
            assert b"Traceback" not in read_until(b"\n")
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
