"""The entry to a bot's searches: it dispatches on a command."""

from gamesolve._bot.searches.alpha_beta import alpha_beta
from gamesolve._bot.searches.monte_carlo import monte_carlo
from gamesolve._bot.searches.proofs import start
from gamesolve._bot.searches.space import ALPHA_BETA, DONE, START, SearchJob, Space


def carry_out(space: Space, job: SearchJob, command: int) -> int:
    if command == START:
        start(space, job.node)
        return DONE
    if command == ALPHA_BETA or (space.has_evaluate and space.has_chance):
        return alpha_beta(space, job)
    return monte_carlo(space, job)
