"""Positions of the games in this folder, as name: (game, state, value). The values are those of rival.py."""

import random

import can_i_win
import chomp
import deque_game
import hex_game
import hexapawn
import nim_square
import othello
import quarto
import stone_game
import stones
import toads_and_frogs


def after_random_play(game, plies):
    rng, state = random.Random(1), game.start()
    for _ in range(plies):
        state = game.play(state, rng.choice(list(game.moves(state))))
    return game, state


_ = None
CASES = {
    "Othello": (*after_random_play(othello.Othello(8, 8), 49), 20),
    "Hex": (*after_random_play(hex_game.Hex(4), 5), 1),
    "Quarto": (quarto.Quarto(), quarto.Position((0, _, _, 7, _, 13, _, _, 6, _, 10, 3, 14, _, 9, _), 5), 1),
    "Hexapawn": (*after_random_play(hexapawn.Hexapawn(4, 6), 0), -1),
    "Chomp": (chomp.Chomp(), (10,) * 10, 1),
    "Can I win": (can_i_win.CanIWin(), (frozenset(range(1, 19)), 125), -1),
    "Toads and Frogs": (toads_and_frogs.ToadsFrogs(), ("TTTTTT....FFFFFF", "T"), 1),
    "Stone game": (stone_game.StoneGame7(deque_game.row(1000, 1000)), (0, 1000), 258676),
    "Deque": (deque_game.Deque(deque_game.row(1500)), (0, 1500), 7149304874),
    "Stones": (stones.Stones(stones.TAKES), 100_000, 1),
    "Nim square": (nim_square.NimSquare(), 40_000, 1),
}
