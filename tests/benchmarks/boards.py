"""The board games: against BitBully and OpenSpiel, and published results too slow for a test."""

import contextlib
import csv
import random
import statistics
from pathlib import Path

from report import median_seconds, row, timed

from gamesolve import LimitError, Solver
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.domineering import Domineering
from gamesolve.games.dots_and_boxes import DotsAndBoxes
from gamesolve.games.kalah import Kalah
from gamesolve.games.mnk import MNK
from gamesolve.games.othello import Othello

GAME = ConnectFour()


def random_games(count, plies):
    """Lists of columns that lead to unfinished positions, `plies(rng)` long."""
    rng, games = random.Random(0), []
    while len(games) < count:
        state, moves, length = GAME.start(), [], plies(rng)
        while len(moves) < length and GAME.moves(state):
            moves.append(rng.choice(GAME.moves(state)))
            state = GAME.play(state, moves[-1])
        if GAME.moves(state):
            games.append(moves)
    return games


def compiled_solver(**options):
    solver = Solver(GAME, engine="compiled", **options)
    solver.value(GAME.parse("4455"))
    return solver


def against_bitbully(options):
    import bitbully

    peer, seconds = bitbully.BitBully(opening_book=None), {"peer": 0, 1: 0, 2: 0}
    games = random_games(10 if options.quick else 30, lambda rng: 9)
    compiled_solver()
    for moves in games:
        board, state = bitbully.Board([column - 1 for column in moves]), GAME.replay(GAME.start(), moves)
        peer.reset_transposition_table()
        expected, taken = timed(lambda: peer.mtdf(board))  # noqa: B023
        seconds["peer"] += taken
        for threads in (1, 2):
            value, taken = timed(lambda: Solver(GAME, engine="compiled", threads=threads).value(state))  # noqa: B023
            assert value == expected
            seconds[threads] += taken
    work = f"Connect Four, {len(games)} positions 9 plies in, one thread, against BitBully"
    for name, threads, target in (work, 1, 1.0), ("The same, two threads", 2, 0.65):
        note = f"{seconds[threads]:.2g} s and {seconds['peer']:.2g} s"
        row(name, seconds[threads] / seconds["peer"], "times its time", at_most=target, note=note)


def late_positions(options):
    sets = {
        "random play": [GAME.replay(GAME.start(), m) for m in random_games(500, lambda r: r.randint(25, 36))]
    }
    if options.pons is not None:
        lines = [line.split()[0] for path in Path(options.pons).glob("Test_L[23]_*") for line in path.open()]
        sets["Pons' sets"] = [GAME.parse(moves) for moves in lines if len(moves) >= 25]
    for source, states in sets.items():
        for query in ("value", "solve"):
            ask = getattr(compiled_solver(), query)
            mean = statistics.mean(timed(lambda: ask(state))[1] for state in states)  # noqa: B023
            row(
                f"Connect Four, 25 or more plies in ({source}), mean `{query}`", 1e6 * mean, "µs", at_most=200
            )


def empty_board(options):
    if not options.quick:
        solver = compiled_solver(threads=2, memory_mb=2048)
        value, seconds = timed(lambda: solver.value(GAME.start()))
        assert value == 1
        note = f"{solver.stats.nodes:,} nodes"
        row(
            "Connect Four, the empty board, two threads, `memory_mb=2048`",
            seconds,
            "s",
            at_most=60,
            note=note,
        )


def against_openspiel(options):
    import pyspiel
    from open_spiel.python.algorithms.minimax import alpha_beta_search

    for work, game, name, value in (
        ("Dots and Boxes 2x2", DotsAndBoxes(2, 2), "dots_and_boxes(num_rows=2,num_cols=2)", 2),
        ("Connect Four 4x5", ConnectFour(4, 5), "connect_four(rows=5,columns=4)", 0),
    )[: 1 if options.quick else 2]:
        (outcome, _), peer = timed(lambda: alpha_beta_search(pyspiel.load_game(name)))  # noqa: B023
        assert outcome == min(value, 1)
        ours = median_seconds(lambda: Solver(game, engine="compiled").value(game.start()), value)  # noqa: B023
        note = f"{1000 * ours:.2g} ms and {peer:.2g} s"
        row(f"{work}, against OpenSpiel's alpha-beta", peer / ours, "times as fast", at_least=100, note=note)


def published_results(options):
    for game, expected in (
        (DotsAndBoxes(3, 3), -3),
        (Domineering(7, 7), 1),
        (MNK(5, 5, 4), 0),
        (Kalah(6, 4, empty_capture=True), 10),
    )[: 3 if options.quick else 4]:
        value, seconds = timed(lambda: Solver(game, engine="compiled").value(game.start()))  # noqa: B023
        assert value == expected
        row(f"`{game!r}` is {value}, compiling included", seconds, "s", at_most=120)


def stopping(options):
    game = Kalah(6, 6)
    Solver(game, engine="compiled").outcome(game.start(), lead=100)
    for engine, threads in ("python", 1), ("compiled", 1), ("compiled", 2):
        lateness = []
        for limit in (0.1, 0.5, 1) if options.quick else (0.1, 0.5, 1, 2, 4, 8):
            solver = Solver(game, engine=engine, threads=threads, time_limit=limit, memory_mb=2048)
            with contextlib.suppress(LimitError):
                solver.value(game.start())
            lateness.append(solver.stats.seconds - limit)
        row(
            f"Stopping after `time_limit`, {engine} engine, `threads={threads}`, worst",
            max(lateness),
            "s",
            at_most=0.1,
        )


def pons_test_sets(options):
    if options.pons is not None and not options.quick:
        solver = compiled_solver(threads=2, memory_mb=2048)
        for path in sorted(Path(options.pons).glob("Test_L*"), reverse=True):
            lines = [line.split() for line in path.open()]
            values, seconds = timed(lambda: [solver.value(GAME.parse(moves)) for moves, _ in lines])  # noqa: B023
            assert values == [int(score) for _, score in lines]
            row(f"Pons' {path.name}, {len(lines)} positions, all right, two threads", seconds, "s")


def wide_boards(options):
    def nodes_a_second(game):
        solver = Solver(game, engine="compiled", node_limit=1_000_000 if options.quick else 5_000_000)
        solver.value(game.parse("4455"))
        with contextlib.suppress(LimitError):
            solver.value(game.start())
        return solver.stats.nodes / solver.stats.seconds

    rates = [(nodes_a_second(ConnectFour(8, 8)), nodes_a_second(GAME)) for _ in range(3)]
    ratio = statistics.median(wide / narrow for wide, narrow in rates)
    row("Connect Four 8x8 against 7x6, nodes a second", ratio, "times as many", at_least=0.5)


def endgame_of(game, endgame):
    rows = [endgame["board"][first : first + 8] for first in range(0, 64, 8)]
    return game.from_grid(rows, turn="XO".index(endgame["mover"]))


def othello_endgames(options):
    if options.ffo is None:
        return
    game = Othello()
    with open(options.ffo) as file:
        endgames = list(csv.DictReader(file, delimiter="\t"))

    def value_of(endgame):
        solver = Solver(game, engine="compiled")
        assert solver.value(endgame_of(game, endgame)) == int(endgame["value"])
        return solver.stats.nodes

    value_of(endgames[0])
    for first, last, target in ((1, 19, 2), (40, 44, 100), (20, 39, None))[: 1 if options.quick else 3]:
        nodes, seconds = timed(lambda: sum(map(value_of, endgames[first - 1 : last])))  # noqa: B023
        row(
            f"Othello endgames {first} to {last}, one thread",
            seconds,
            "s",
            at_most=target,
            note=f"{nodes:,} nodes",
        )
