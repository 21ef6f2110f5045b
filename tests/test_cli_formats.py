"""Positions as people keep them, and the commands' longer answers."""

import json
import random

import pytest
from commands import assert_refused
from internals import read_deals, read_positions

from gamesolve import InputError
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.hearts import deal
from gamesolve.testing import reference_value

GAME = ConnectFour()
MOVES = "44533261"  # The first player makes four in column 7, with the fifth stone: 22 - 5.
GRID = [".......", ".......", ".......", ".......", "..XO...", "OOOXXX."]
NUMBERS = [".XO".index(mark) for mark in "".join(GRID)]
UCI = ",".join(row[column] for column in range(7) for row in GRID[::-1]).lower().replace(".", "b")
SQUARES = ",".join(column + row for column in "abcdefg" for row in "123456")
PBN = '[Deal "N:.K9.4.2 Q7.3.J. - -"]'
DEAL = deal("KH 9H 4D 2C", "QS 7S 3H JD")


def test_a_grid_is_the_position_that_its_moves_give():
    assert GAME.from_grid(GRID) == GAME.parse(MOVES)
    rng = random.Random(0)
    for game in GAME, ConnectFour(4, 3), ConnectFour(9, 8), ConnectFour(1, 1):
        state = game.start()
        while game.moves(state):
            state = game.play(state, rng.choice(game.moves(state)))
            rows = game.show(state).split("\n")[:-1]
            assert game.from_grid(rows) == game.from_grid(map(str.split, rows)) == state


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (GRID[::-1], "floats above an empty cell in column 1"),
        ([*GRID[:4], "......X", "O......"], "column 7"),
        ([*GRID[:4], ".......", "XX....."], "has 2 stones and the second 0"),
        ([*GRID[:4], ".......", "O......"], "has 0 stones and the second 1"),
        ([*GRID[:4], "OO.....", "XXXX.OO"], "X has four"),
        ([*GRID[:5], "OOOXXX "], "expected 7 cells"),
        (GRID[1:], "expected 6 rows"),
        ([*GRID[:5], "OOOXXX?"], r"row 6 holds '\?'"),
    ],
)
def test_impossible_grids(rows, message):
    with pytest.raises(InputError, match=message):
        GAME.from_grid(rows)


@pytest.mark.parametrize(
    "text",
    [
        f"{UCI},win",
        UCI,
        f"Club games,,\n,,\n{UCI},win",
        f"7,win,{UCI},quick",
        json.dumps({"board": list(map(float, NUMBERS))}),
        f"moves,score\n{MOVES}.0,17",
        f"{UCI.upper()},1".replace(",", ";"),
        f"{SQUARES},class\n{UCI},draw",
        f"id,class,{SQUARES}\n7,loss,{UCI}",
        json.dumps({"id": "#1", "board": NUMBERS, "score": -2, "move score": [1, None]}),
        json.dumps({"board": GRID}) + ",",
        json.dumps(NUMBERS),
        json.dumps({"moves": MOVES}),
        f"score,moves,remarks\n3,{MOVES},quick",
        f'Remarks;Score; Moves\n"game #3; won,\nat last";3;{MOVES}\n;;\n# the end',
        f"#\tmoves\tscore\n#1\t{MOVES}",
        f"moves,remarks\n#44,out\n{MOVES},moves # a, b\nmoves,remarks",
        f",moves,score\n0,{MOVES},17",
        f"Club games,,\n,,\nid,moves,score\n1,{MOVES},17",
        f"Club games\nmoves score\n{MOVES} 17",
        f"{'/'.join(GRID)} 17",
        json.dumps({"board": None, "moves": MOVES}),
        f"id,moves\n  # round 1,12\n1,{MOVES}",
    ],
    ids=range(23),
)
def test_every_form_of_one_position_scores_17(run, text):
    assert [state for _, state in read_positions(GAME, text.split("\n"))] == [GAME.parse(MOVES)]
    assert run("connect-four", file=text) == (0, f"{MOVES if MOVES in text else '/'.join(GRID)} 17\n", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{UCI[2:]},win", "line 1: the board has 41 cells"),
        (f"{UCI},b", "line 1: the board has 43 cells"),
        (f"b,{UCI[:-2]},win", "line 1: a stone floats"),
        (json.dumps({"board": NUMBERS[1:]}), "line 1: .*42 numbers.* not 41 cells"),
        (json.dumps({"board": [3] * 42}), "line 1: row 1 holds 3"),
        ('{"grid": []}', 'line 1: expected a "board"'),
        ('{"board": [', "line 1: .* is not JSON"),
        ("[" * 5000, "line 1: .* is not JSON"),
        (json.dumps({"board": NUMBERS}) * 2, "line 1: .* follows the JSON"),
        ("score,moves,remarks\n12,,lost", "line 2: .*the empty board is -"),
        ("remarks,moves\nwon in,12,4455", "line 2: .*more cells than the header"),
        ('moves,remarks\n4455,"good\n4456,bad', "line 2: the quotes"),
        ("moves,id,moves\n1,2,3", "line 1: two columns are named 'moves'"),
        ("Club games\n4455", "line 1: .*'Club games'"),
        ("remarks,moves\ngame #1,2,4455", "line 2: .*more cells than the header"),
        ('{"moves": [3, 3]}', 'line 1: .*"moves" as text'),
        (json.dumps([{"board": NUMBERS}]), "line 1: .*a list of objects"),
        (",".join(map(str, NUMBERS)), "line 1: .*by rows or by columns"),
    ],
    ids=range(18),
)
def test_bad_positions_are_named(run, text, message):
    assert_refused(run("connect-four", file=text), message)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_analyze_scores_each_column(run, jobs):
    game, out = ConnectFour(4, 4), ""
    for moves in "1122334", "11112233", "2233441":
        legal = game.moves(game.parse(moves))
        scores = [
            -reference_value(game, game.parse(f"{moves}{n}")) if n in legal else "-" for n in (1, 2, 3, 4)
        ]
        out += f"{moves} {' '.join(map(str, scores))}\n"
    arguments = "connect-four", "--analyze", "--width", "4", "--height", "4", "--jobs", jobs
    assert run(*arguments, file="1122334\n11112233\n2233441") == (0, out, "")


@pytest.mark.parametrize(
    "text",
    [
        f'% PBN 2.1\n[Event "Club; night {{1"]\n[Board "1"]\n{PBN}\n[Auction "N"]\n1NT Pass\n',
        f'; From the club\n{{A comment,\n[Deal "N:A... K... - -"]\nover}} [Dealer "N"] {PBN} ; {PBN}',
        '[Deal "W:- .K9.4.2 - Q7.3.J."]',
        '[Deal "N:S.HK9.D4.C2 SQ7.H3.DJ.C - -"]',
        "N:.K9.4.2 Q7.3.J. - -",
        "S.HK9.D4.C2\nSQ7.H3.DJ.C",
        "alice,bob\nKH 9H 4D 2C,QS 7S 3H JD",
        'Club deals\n\nid;Bob\'s hand;winner;ALICE;leader\n1;"QS;7S;3H;JD";bob;.K9.4.2;alice\n;;;;',
        f'{PBN}\nAnd so... on ...\n[Play "N"]\nC2 DJ\n[Note "1:"]\nHK H3\n[ScoreTable "Lead"]\nC2',
    ],
    ids=range(9),
)
def test_every_form_of_one_deal_is_lost(run, text):
    assert list(read_deals(text.split("\n"))) == [DEAL]
    assert run("hearts", file=text) == (0, "No\n", "")


def test_a_pbn_deal_may_repeat_the_last(run):
    assert run("hearts", file=f'{PBN}\n\n[Deal "#"]') == (0, "No\nNo\n", "")


@pytest.mark.parametrize(
    "stray", ["AH\n2H", "Bob: 2H", ".K9.4.2 Q7.3.J. - -", PBN[1:], "[Dael N:...2 ...3 - -]"]
)
def test_cards_outside_a_pbn_tag_are_not_passed_over(run, stray):
    assert_refused(run("hearts", file=f"{PBN}\n{stray}"), "line 2: .*cards outside a tag", out="No\n")


def test_a_table_has_a_deal_on_each_row(run):
    assert run("hearts", file="bob,alice\n3H TD 5H,AH JH 7S\n4H 5H,2H 3H") == (0, "No\nYes\n", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[Event ""]\n[Deal "N:A... K... Q... J..."]', "line 2: the deal has 4 known hands"),
        ('[Deal "N:A... - - -"]', "line 1: the deal has 1 known"),
        ('[Event ""]\n[Deal N:A... K... - -]', "line 2: .* is not a tag"),
        (f'[Event ""]\n{{ Unclosed\n{PBN}', "line 2: the comment .* is never closed"),
        ('[Event ""]', "no deal"),
        ("alice,bob\n", "line 1: .*no deal"),
        ("alice,bob\nAH KH,", "line 2: .*equally many"),
        ("id,alice,bob\n1,,", "line 2: .*no card"),
        ("alice,bob\nAH,KH,2C,3C", "line 2: .*more cells than the header"),
    ],
    ids=range(9),
)
def test_bad_deals_are_named(run, text, message):
    assert_refused(run("hearts", file=text), message)


def test_played_marks_each_blunder_and_keeps_the_score(run):
    # After 4C, a spade from Bob would leave Alice to lead her ace. His diamond lets her throw it.
    assert run("hearts", "--played", "4c 8C QD AH 6S", file="KS 4C AH\n8C QD 6S")[1].split("\n") == [
        "Yes",
        "  Hearts taken under best play: Alice 0, Bob 1",
        "    Trick 1: Alice leads 4C, Bob plays 8C; Bob takes it, with no hearts (Alice 0, Bob 0)",
        "      Blunder: 4C costs Alice 1 heart; KS was better",
        "    Trick 2: Bob leads QD, Alice plays AH; Bob takes it, with 1 heart (Alice 0, Bob 1)",
        "      Blunder: QD costs Bob 1 heart; 6S was better",
        "    Trick 3: Bob leads 6S",
        "  Hearts taken as played, with best play from here: Alice 0, Bob 1; Alice wins",
        "",
    ]


@pytest.mark.parametrize(
    ("played", "more", "message"),
    [
        ("4C QD", "", "in --played, move 2, QD, is not legal; the legal moves are 8C(?!:)"),
        ("4C 8X", "", "in --played, '8X' is not a card"),
        ("4C", "2H\n3H", "one deal"),
    ],
)
def test_a_bad_record_is_named(run, played, more, message):
    assert_refused(run("hearts", "--played", played, file=f"KS 4C AH\n8C QD 6S\n{more}"), message)


@pytest.mark.parametrize(
    ("total", "says"),
    [
        ("32", "wins every start with 32 candies.\nAlways leave"),
        ("4", "wins every start"),
        ("3", "does not win every start with 3 candies: (1, 1, 1) loses"),
        ("14", "(2, 2, 10) loses"),
        ("1" * 5000, "(1, 1, 111"),
    ],
    ids=range(5),
)
def test_candy_answers_for_a_total(run, total, says):
    status, out, _ = run("candy", "--total", total)
    assert status == 0 and says in out


@pytest.mark.parametrize("arguments", ["--total 2", "--total 3.5", "--total 1,024", "--total 8 1 3 4", ""])
def test_a_bad_total(run, arguments):
    assert_refused(run("candy", *arguments.split()), "total")
