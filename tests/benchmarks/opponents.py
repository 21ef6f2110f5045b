"""`Bot` in matches against OpenSpiel and easyAI, and how late its moves are."""

import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from hexapawn import Hexapawn
from report import row, timed

from gamesolve import Bot
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.othello import Othello

SECONDS = 0.1
COLD_PROCESS = """
import sys, time
sys.path.append(sys.argv[1])
from gamesolve import Bot
from hex_game import Hex
from hexapawn import Hexapawn
from othello import Othello
from gamesolve.games.connect_four import ConnectFour
game = [ConnectFour(), Hex(7), Hexapawn(7, 7), Othello(8, 8)][int(sys.argv[2]) % 4]
bot, state = Bot(game), game.start()
for _ in range(int(sys.argv[3])):
    started = time.perf_counter()
    move = bot.choose(state, time_limit=0.1).move
    print(time.perf_counter() - started - 0.1)
    state = game.start() if move is None else game.play(state, move)
"""


def match(options, work, game, evaluate, new_peer, opening_plies, target):
    """Each random opening is played twice, once from each side. A peer maps the moves so far to its own."""
    Bot(game, evaluate=evaluate, engine="compiled").choose(game.start(), time_limit=1)
    games, points, lateness, peer_seconds = 4 if options.quick else options.games, 0, [], []
    for number in range(games):
        rng, state, moves = random.Random(number // 2), game.start(), []
        bot, peer = Bot(game, evaluate=evaluate, seed=number), new_peer(number)
        while legal := list(game.moves(state)):
            if len(moves) < opening_plies:
                move = rng.choice(legal)
            elif len(moves) % 2 == number % 2:
                decision, seconds = timed(lambda: bot.choose(state, time_limit=SECONDS))  # noqa: B023
                move = decision.move
                lateness.append(seconds - SECONDS)
            else:
                move, seconds = timed(lambda: peer(moves))  # noqa: B023
                peer_seconds.append(seconds)
            state = game.replay(state, [move])
            moves.append(move)
        score = game.final_score(state) * (1 if len(moves) % 2 == number % 2 else -1)
        points += 1 if score > 0 else 0.5 if score == 0 else 0
    note = f"{games} games; the peer's median move took {statistics.median(peer_seconds):.2f} s"
    row(work, 100 * points / games, "% of the points", at_least=target, note=note)
    late("Its time past the limit", lateness)


def late(work, lateness):
    figure = statistics.quantiles(lateness, n=100, method="inclusive")[-1]
    note = f"{len(lateness):,} moves, the latest by {1000 * max(lateness):.1f} ms"
    row(f"{work}, 99th percentile", 1000 * figure, "ms", at_most=10, note=note)


def open_spiel_mcts(name, to_action, to_move):
    import pyspiel

    game = pyspiel.load_game(name)

    def new_peer(seed):
        rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(game, rollouts, 2, 10**9, 256, True, seed, False, max_wall_clock_time=SECONDS)

        def peer(moves):
            state = game.new_initial_state()
            for move in moves:
                state.apply_action(to_action(state, move))
            return to_move(state, bot.step(state))

        return peer

    return new_peer


def connect_four_match(options):
    peer = open_spiel_mcts("connect_four", lambda _, move: move - 1, lambda _, action: action + 1)
    match(options, "`Bot` at Connect Four, against OpenSpiel's `MCTSBot`", ConnectFour(), None, peer, 2, 80)


def othello_peer():
    return open_spiel_mcts(
        "othello",
        lambda state, move: state.string_to_action(move),
        lambda state, a: state.action_to_string(a),
    )


def othello_match(options):
    match(options, "`Bot` at Othello, against OpenSpiel's `MCTSBot`", Othello(), None, othello_peer(), 4, 55)


def othello_match_with_evaluate(options):
    page, names = (Path(__file__).parents[2] / "docs" / "opponent.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    work = "`Bot` at Othello with the manual's `evaluate`, against the same"
    match(options, work, names["othello"], names["evaluate"], othello_peer(), 4, 85)


def pawns(state):
    board, turn = state
    return (board.count("W") - board.count("B")) * (1 if turn == "W" else -1)


def hexapawn_match(options):
    from easyAI import Negamax, TwoPlayerGame

    game = Hexapawn(7, 7)

    class Board(TwoPlayerGame):
        def __init__(self, moves):
            self.players, self.current_player = [None, None], 1
            self.states = [game.replay(game.start(), moves)]

        def possible_moves(self):
            return game.moves(self.states[-1])

        def make_move(self, move):
            self.states.append(game.play(self.states[-1], move))

        def unmake_move(self, move):
            self.states.pop()

        def is_over(self):
            return not self.possible_moves()

        def scoring(self):
            return -100 if self.is_over() else pawns(self.states[-1])

    def median_seconds(depth):
        moves, times = [], []
        while len(moves) < 24 and not Board(moves).is_over():
            move, seconds = timed(lambda: Negamax(depth)(Board(moves)))
            moves.append(move)
            times.append(seconds)
        return statistics.median(times)

    depth = next(depth for depth in range(2, 20) if median_seconds(depth + 1) > SECONDS)
    work = f"`Bot` at an ordinary Hexapawn 7x7, against easyAI's `Negamax({depth})`, both counting pawns"
    match(options, work, game, pawns, lambda _: lambda moves: Negamax(depth)(Board(moves)), 4, 70)


def cold_bots(options):
    """Four games, each from a new process with an empty code cache until well after it has been compiled."""
    ordinary, first, lateness = str(Path(__file__).parents[1] / "ordinary"), [], []
    for number in range(4 if options.quick else 24):
        with tempfile.TemporaryDirectory() as directory:
            command = [
                sys.executable,
                "-c",
                COLD_PROCESS,
                ordinary,
                str(number),
                str(80 if number < 4 else 1),
            ]
            output = subprocess.check_output(command, env={**os.environ, "GAMESOLVE_CACHE_DIR": directory})
        first.append(float(output.split()[0]))
        lateness += map(float, output.split())
    late("`Bot` in a new process, through its compilation: time past the limit", lateness)
    late("The same, first moves alone", first)
