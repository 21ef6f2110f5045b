"""The way into the searches."""

from gamesolve._native.play.alpha_beta import alpha_beta
from gamesolve._native.play.monte_carlo import monte_carlo
from gamesolve._native.play.proofs import start
from gamesolve._native.play.space import ALPHA_BETA, DONE, START, SearchJob, Space


def carry_out(space: Space, job: SearchJob, command: int) -> int:
    if command == START:
        start(space, job.node)
        return DONE
    if command == ALPHA_BETA or (space.has_evaluate and space.has_chance):
        return alpha_beta(space, job)
    return monte_carlo(space, job)
