import contextlib
import csv
import os
import pkgutil
import re
import signal
import subprocess
import sys
import tomllib
from concurrent.futures import Executor
from pathlib import Path

import pytest
from commands import assert_refused
from internals import lines, pool

from gamesolve import InputError, __version__
from gamesolve.games.connect_four import ConnectFour
from gamesolve.testing import reference_value

COMMAND = [sys.executable, "-m", "gamesolve"]
SAMPLE = "AH JH 7S\n3H TD 5H\n"  # The sample of Codeforces Gym 104531 G, whose answer is No.
WON = "2H 3H\n4H 5H\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")

with (Path(__file__).parent / "games" / "data" / "hearts.tsv").open() as table:
    DEALS = [row for row in csv.DictReader(table, delimiter="\t") if len(row["alice"].split()) <= 6]


@contextlib.contextmanager
def started(*arguments, command=COMMAND, **options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with subprocess.Popen([*command, *arguments], text=True, env=environment, **pipes | options) as process:
        try:
            yield process
        finally:
            process.kill()


def ask(process, text):
    process.stdin.write(text)
    process.stdin.flush()
    return process.stdout.readline()


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_hearts_agrees_with_the_reference_deals(run, jobs):
    text = "".join(f"{row['alice']}\n{row['bob']}\n" for row in DEALS)
    answers = ["Yes\n" if 2 * int(row["alice_hearts"]) <= int(row["all_hearts"]) else "No\n" for row in DEALS]
    assert len(set(answers)) == 2
    assert run("hearts", "--jobs", jobs, file=text) == (0, "".join(answers), "")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_explain_gives_the_reference_worth_of_each_lead(run, jobs):
    text = "".join(f"{row['alice']}\n{row['bob']}\n" for row in DEALS)
    status, out, _ = run("hearts", "--explain", "--jobs", jobs, file=text)
    assert status == 0 and out.isascii()
    for row, explanation in zip(DEALS, re.split(r"(?m)^(?:Yes|No)$", out)[1:], strict=True):
        worths = re.findall(r"\d+", row["alice_hearts_after_each_lead"])
        leads = dict(re.findall(r"  (\w\w): Alice (\d+)", explanation))
        assert leads == dict(zip(row["alice"].split(), worths, strict=True))
        assert explanation.count("Trick") == len(leads)
        taken = sum(map(int, re.findall(r"Alice takes it, with (\d)", explanation)))
        assert taken == int(row["alice_hearts"])


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\x85", "\u2028"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings_and_line_ends(run, monkeypatch, encoding, line_end):
    data = f"A♥ 🂻 7♠\n3H TD 5H\n\n{WON}AH\nZZ".replace("\n", line_end).encode(encoding)
    assert_refused(run("hearts", file=data), "line 7: .*'ZZ'", out="No\nYes\n")
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 1)  # As from a slow pipe.
    assert_refused(run("hearts", file=data), "line 7: .*'ZZ'", out="No\nYes\n")


@pytest.mark.parametrize(
    "data",
    [
        "♥A ♥J ♠7\n3H TD 5H".encode("utf-16-le"),
        "♥A ♥J ♠7\n3H TD 5H".encode("utf-16-be"),
        f"\ufeff{SAMPLE}".encode("utf-32-be"),
        pytest.param(("# a comment\u2028" * 1000 + SAMPLE), id="long without a newline"),
        "# donn\xe9e\nAH\xa0JH\xa07S\n3H TD 5H\n".encode("cp1252"),
        b"sep=;\r\nAH;JH;7S\r\n3H;TD;5H\r\n\x1a",
        f"```text\n{SAMPLE}```\n",
        "\x1b[31mAH JH\x1b[0m 7S\n\ufeff3H TD 5H",
    ],
)
def test_what_other_programs_add(run, data):
    assert run("hearts", file=data) == (0, "No\n", "")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no deal"),
        ("AH\n", "line 1: half a deal"),
        ("AH\nAH\n", "AH cannot be in both"),
        ("AH KH\n2C\n", "equally many"),
        ("AH\n#REF!,2C\nKH\n", "line 2: .*#REF!"),
        ("AH\n#ERROR!\nKH\n", "line 2: .*#ERROR!"),
        (b"PK\x03\x04\x14\0\x06\0\x08\0\0\0", "line 1: .* is not text"),
        pytest.param("AH\n" + "x" * 10_001, "line 2: .*longer than 10,000", id="long"),
    ],
)
def test_bad_hearts_input(run, data, message):
    assert_refused(run("hearts", file=data), message)


def test_an_endless_line_is_refused_without_reading_on(monkeypatch):
    monkeypatch.setattr(lines, "_blocks", lambda path: iter(lambda: b"AH " * 100, None))
    with pytest.raises(InputError, match="longer than"):
        next(lines.read_lines("-"))


def test_answers_before_a_bad_line_are_printed_with_jobs_too(run):
    assert_refused(run("hearts", "--jobs", "2", file=SAMPLE + WON + "AH\n1S\n"), "line 6", out="No\nYes\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "required"),
        (("chess",), "'chess'"),
        (("hearts", "no-such-file"), "cannot read 'no-such-file'"),
        (("connect-four", "."), "cannot read '.'"),
        (("hearts", "--jobs", "0"), "--jobs: '0'"),
        (("hearts", "--jobs", "5000"), "--jobs is 5000"),
        (("connect-four", "--threads", "999"), "threads is 999"),
        (("candy", "7", "0", "17"), "holds 0"),
        (("candy", "7", "-8", "17"), "holds -8"),
        (("candy", "7", "8.5", "17"), "holds '8.5'"),
        (("candy", "7,,17"), "holds ''"),
        (("candy", "7", "8"), "three boxes"),
        (("candy", "1,200", "3"), "ambiguous"),
    ],
)
def test_bad_arguments(run, arguments, message):
    assert_refused(run(*arguments), message)


@pytest.mark.parametrize("boxes", [("7", "8", "17"), ("7,8,17",), ("(7, 8, 17)",), ("[7,", "8,", "17]")])
def test_candy_names_a_winning_move(run, boxes):
    out = "The first player wins: empty box 3, then move 1 from box 2 into it, leaving (7, 7, 1).\n"
    assert run("candy", *boxes) == (0, out, "")


@pytest.mark.parametrize("boxes", ["1 1 1", "2 6 10", "100,300,500", "3 5 " + "7" * 5000], ids=len)
def test_candy_knows_a_lost_start(run, boxes):
    status, out, _ = run("candy", boxes)
    assert status == 0 and out.startswith("The second player wins")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_connect_four_agrees_with_minimax(run, jobs):
    game, openings = ConnectFour(4, 4), ["1122334", "112233", "2233441", "12341", "44321"]
    out = "".join(f"{moves} {reference_value(game, game.parse(moves))}\n" for moves in openings)
    arguments = "connect-four", "--width", "4", "--height", "4", "--memory-mb", "8", "--jobs", jobs
    assert run(*arguments, file="\n".join(openings)) == (0, out, "")


def test_connect_four_takes_scored_lines_and_the_empty_board(run):
    # A win with the fourth stone scores 22 - 4. No line of four fits a board of 3 by 2.
    text = '# openings\nmoves,score\n\n445566 -3\n"445566",18\n'
    assert run("connect-four", file=text) == (0, "445566 18\n" * 2, "")
    assert run("connect-four", "--width", "3", "--height", "2", file="-\n") == (0, "- 0\n", "")


def test_connect_four_does_not_read_a_score_as_moves(run):
    assert_refused(run("connect-four", file="moves,score\n,12\n"), "line 2: ',12' has nothing in the column")


@pytest.mark.parametrize("line", ["448", "4x", "1111111", "12121212", "4 4 5 5", "44 55"])
def test_connect_four_names_a_bad_line(run, line):
    assert_refused(run("connect-four", file=f"445566\n{line}\n"), f"line 2: .*'{line}'", out="445566 18\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "utf-32"])
def test_a_line_is_given_before_more_is_read(monkeypatch, encoding):
    blocks = iter(["4\r\n".encode(encoding), b"unread"])
    monkeypatch.setattr(lines, "_blocks", lambda path: blocks)
    assert next(lines.read_lines("-")) == "4"
    assert list(blocks) == [b"unread"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_each_answer_comes_while_the_input_is_open(jobs):
    with started("hearts", "--jobs", jobs) as process:
        assert ask(process, SAMPLE) == "No\n"
        assert ask(process, WON) == "Yes\n"
        assert process.communicate(timeout=60) == ("", "")
        assert process.returncode == 0


@posix_only
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_closed_pipe_ends_quietly(jobs):
    with started("hearts", "--jobs", jobs) as process:
        assert ask(process, SAMPLE) == "No\n"
        process.stdout.close()
        process.stdin.write(SAMPLE)
        process.stdin.flush()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@posix_only
@pytest.mark.parametrize(
    ("jobs", "stop", "status"), [("1", "SIGINT", 130), ("2", "SIGINT", 130), ("2", "SIGKILL", -9)]
)
def test_stopping_a_long_search_leaves_no_traceback_and_no_worker(jobs, stop, status):
    def listen():  # A test run in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with started("connect-four", "--jobs", jobs, start_new_session=True, preexec_fn=listen) as process:
        assert ask(process, "445566\n" + "-\n" * 20) == "445566 18\n"
        # Ctrl-C goes to the whole group, and a kill to the parent alone.
        (os.killpg if stop == "SIGINT" else os.kill)(process.pid, getattr(signal, stop))
        out, errors = process.communicate(timeout=60)  # A worker left behind would hold the pipes open.
        assert (process.returncode, out) == (status, "")
        assert "Traceback" not in errors


# Like Ctrl-C on Windows, `interrupt_main` does not wake a thread that is waiting.
CTRL_C_ON_WINDOWS = """
import _thread, signal, sys, threading
from internals import main
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, _thread.interrupt_main).start()
sys.exit(main(["connect-four", "--jobs", "2", "--engine", "python"]))
"""


@pytest.mark.parametrize("text", [b"", b"-\n"], ids=["waiting for input", "waiting for a worker"])
def test_ctrl_c_on_windows_ends_a_wait(text):
    with started(command=[sys.executable, "-c", CTRL_C_ON_WINDOWS]) as process:
        os.write(process.stdin.fileno(), text)
        assert (process.wait(timeout=60), process.stderr.read()) == (130, "")


def test_windows_gets_no_more_processes_than_it_can_wait_on(monkeypatch):
    sizes = []

    def record(size, *_, **__):
        sizes.append(size)
        return Executor()

    monkeypatch.setattr("internals.jobs._Pool", record)
    for platform, size in ("win32", 61), ("win32", 62), ("win32", 2), ("linux", 62):
        monkeypatch.setattr(sys, "platform", platform)
        with pool(size):
            pass
    assert sizes == [61, 61, 2, 62]


@posix_only
def test_progress_shows_on_a_terminal_and_is_wiped():
    screen, terminal = os.openpty()
    with started("hearts", stderr=terminal) as process:
        assert process.communicate(SAMPLE, timeout=60)[0] == "No\n"
    shown = os.read(screen, 4096).decode()
    os.close(terminal)
    os.close(screen)
    assert re.fullmatch(r"\r1 solved in \d+ s\r +\r", shown)


def test_an_ascii_terminal():
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C", "PYTHONUTF8": "0"}
    data = "A♥\n2♥\n🂼\n2C\n".encode()
    result = subprocess.run(
        [*COMMAND, "hearts", "--explain"], input=data, env=ascii_only, capture_output=True
    )
    assert result.returncode == 2 and result.stdout.startswith(b"No")
    assert rb"'\U0001f0bc' is not a card" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "text", "games"),
    [
        ("--version", "", set()),
        ("candy 7 8 17", "", {"candy"}),
        ("hearts", SAMPLE, {"hearts"}),
        ("connect-four", "445566", {"connect_four"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, text, games):
    script = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from internals import cli"
    command = [sys.executable, "-c", f"{script}; sys.exit(cli.main())", *arguments.split()]
    modules = set(subprocess.check_output(command, input=text, text=True).splitlines()[-1].split())
    assert set(re.findall(r"gamesolve\.games\.([a-z]\w*)", " ".join(modules))) == games
    unwanted = {"llvmlite", "numpy", "sqlite3", "multiprocessing", "concurrent.futures", "importlib.metadata"}
    unwanted |= {f"gamesolve.{name}" for name in ("_batch", "_compiler", "_native", "testing", "diagram")}
    assert not unwanted & modules


def test_the_console_script_gives_the_version(capsys):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    with pytest.raises(SystemExit) as ended:
        pkgutil.resolve_name(project["scripts"]["gamesolve"])(["--version"])
    assert (ended.value.code, capsys.readouterr().out) == (0, f"gamesolve {__version__}\n")


def test_the_engine_can_be_chosen(run):
    assert run("hearts", "--engine", "compiled", file="AH JH 7S\n3H TD 5H\n") == (0, "No\n", "")
    status, _, error = run(
        "connect-four", "--engine", "compiled", "--width", "9", "--height", "70", file="7788\n"
    )
    assert (status, "512 bits" in error) == (1, True)
