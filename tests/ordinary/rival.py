"""The solver that people write for themselves: the same rules, recursively, under functools.cache."""

import functools
import sys

from gamesolve import LastMoveWins


def value(game, start):
    sys.setrecursionlimit(10**7)
    memo = functools.cache

    @memo
    def wins(state):
        for move in game.moves(state):
            if not wins(game.play(state, move)):
                return True
        return False

    @memo
    def score(state):
        best = None
        for move in game.moves(state):
            after = score(game.play(state, move))
            worth = game.reward(state, move) + (after if game.plays_again(state, move) else -after)
            best = worth if best is None else max(best, worth)
        return game.final_score(state) if best is None else best

    return (1 if wins(start) else -1) if isinstance(game, LastMoveWins) else score(start)
