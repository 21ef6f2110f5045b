"""Positions and games as people paste them from other programs."""

import random

import pytest
from internals import rules_of

from gamesolve import Bot, InputError, Solver, solve
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.kalah import Kalah
from gamesolve.games.othello import Othello

OTHELLO = Othello()
OPENING = "-" * 27 + "OX------XO" + "-" * 27


def random_game(game, seed):
    """The moves, and the states from the start to the end."""
    rng, moves, states = random.Random(seed), [], [game.start()]
    while legal := list(game.moves(states[-1])):
        moves.append(rng.choice(legal))
        states.append(game.play(states[-1], moves[-1]))
    return moves, states


def transcripts(moves):
    for passed in "pass", "PA", "ps", None:
        written = list(filter(None, (passed if move == "pass" else move for move in moves)))
        for gap in "", " ", ",", ", ", "\r\n", "\t", "\xa0":
            yield from (gap.join(written), f"\ufeff {gap.join(written).upper()}\n")
        yield " ".join(f"{number}. {move}" for number, move in enumerate(written, 1))


@pytest.mark.parametrize("game", [OTHELLO, Othello(4, 4), Othello(4, 8)], ids=repr)
def test_transcripts(game):
    games = (random_game(game, seed) for seed in range(100))
    moves, states = next(each for each in games if "pass" in each[0])
    for text in transcripts(moves):
        assert game.parse(text) == game.replay(game.start(), text) == states[-1]
    assert game.replay(game.start(), (move.upper() for move in moves if move != "pass")) == states[-1]
    # A pass that is still to come is not played.
    forced = moves.index("pass")
    assert game.parse("".join(moves[:forced])) == states[forced]
    assert game.parse("".join(moves[:forced]) + "PA") == states[forced + 1]
    assert game.parse(" ") == game.start()


def test_review_takes_the_same_transcripts():
    game = Othello(4, 4)
    moves = next(moves for moves, _ in (random_game(game, seed) for seed in range(100)) if "pass" in moves)
    solver = Solver(game, engine="python")
    reviewed = solver.review(game.start(), moves)
    assert [each.move for each in reviewed] == moves
    for record in *transcripts(moves), (move for move in moves if move != "pass"):
        assert solver.review(game.start(), record) == reviewed
    with pytest.raises(InputError, match="move 2, 'D4', is not legal"):
        solver.review(game.start(), "B1D4")


@pytest.mark.parametrize(
    ("text", "turn"),
    [
        (f"{OPENING} X", 0),
        (f"{OPENING} O;\r\n", 1),
        (f"\ufeff{OPENING.replace('X', '*')}*", 0),
        (f" {OPENING.lower().replace('-', '.')}\to; G8:+18; H1:+12;", 1),
    ],
)
def test_obf(text, turn):
    assert OTHELLO.parse(text) == OTHELLO.from_grid(OTHELLO.show(OTHELLO.start()).split("\n")[:-1], turn=turn)


def test_obf_goes_row_by_row():
    game = Othello(2, 4)
    assert game.parse("XXO-O--- O") == game.from_grid(["XXO.", "O..."], turn=1)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("f5d6a1", "move 3, 'a1', is not legal; the legal moves are 'c3', "),
        ("f5 PA d6", "move 2, 'PA', is not legal"),
        ("f5d", "move 2, 'd', is not legal"),
        ("f5d66", "move 3, '6', is not legal"),
        ("f5 ?? d6", r"move 2, '\?\?', is not legal"),
        (OPENING, "has 64 marks.*expected 64 squares and then the side to move"),
        (f"{OPENING}- X", "has 66 marks"),
        (f"{OPENING} -", "the last of them '-'"),
        (f"{OPENING[:-1]}? X", r"row 8 holds '\?'"),
        (f"{OPENING} X;\n{OPENING} O;", "one position at a time"),
        (b"f5", "expected a transcript"),
    ],
)
def test_bad_othello_text(text, says):
    with pytest.raises(InputError, match=says):
        OTHELLO.parse(text)


@pytest.mark.parametrize(
    "game", [OTHELLO, Othello(2, 4), ConnectFour(), ConnectFour(2, 2), ConnectFour(11, 3)], ids=repr
)
def test_from_grid_reads_what_show_prints(game):
    for state in random_game(game, 0)[1]:
        text = game.show(state)
        indented = "\ufeff\r\n" + "".join(f"\t {line} \r\n" for line in text.split("\n")) + "\r\n"
        for grid in text, text.split("\n"), indented:
            assert game.from_grid(grid) == state


@pytest.mark.parametrize("game", [Kalah(), Kalah(1, 3), Kalah(9, 20)], ids=repr)
def test_from_pits_and_back(game):
    for state in random_game(game, 0)[1]:
        assert game.from_pits(state.mine, iter(state.theirs), turn=state.turn) == state


def test_pits_are_in_the_order_of_sowing():
    game = Kalah(3, 2)
    state = game.from_pits([0, 1, 3], [4, 0, 2], turn=1)
    assert game.show(state) == " 3  1  0  to move\n 4  0  2"
    after = game.play(state, 3)
    assert (after.mine, after.theirs, after.turn) == ((5, 1, 2), (0, 1, 0), 0)
    assert solve(game, game.from_pits([0, 0, 0], [0, 12, 0])).value == -12


def test_a_compiled_evaluation_reads_the_pits(unoptimised):
    def evaluate(state):
        return sum(state.mine) - state.theirs[0]

    game = Kalah()
    python, compiled = (
        Bot(game, evaluate=evaluate, engine=engine).choose(game.start(), depth=2)
        for engine in ("python", "compiled")
    )
    assert python.estimate == compiled.estimate


@pytest.mark.parametrize(
    ("mine", "turn", "says"),
    [
        *(
            (row, 0, "mine is .*3 pits")
            for row in ([1, 1], [1] * 4, [1, -1, 1], [1, 1.0, 1], "111", 3, {0, 1, 2})
        ),
        ([4, 4, 2], 0, "hold 13 seeds, and .* has only 12"),
        ([1, 1, 1], 2, "turn is 2"),
    ],
)
def test_bad_pits(mine, turn, says):
    with pytest.raises(InputError, match=says):
        Kalah(3, 2).from_pits(mine, [1, 1, 1], turn=turn)


@pytest.mark.parametrize(("base", "name"), [(Othello, "parse"), (Kalah, "from_pits")])
def test_a_subclass_with_its_own_reader_keeps_its_hints(base, name):
    own = type("Own", (base,), {name: lambda game, text: game.start()})
    assert rules_of(own()).hints == rules_of(base()).hints != ()
