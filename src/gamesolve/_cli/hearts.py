"""`hearts`: does Alice win?"""

import argparse
from collections.abc import Iterable, Iterator

from gamesolve import Outcome, Solver
from gamesolve._cli.lines import read_lines
from gamesolve._cli.output import Output
from gamesolve.games.hearts import Card, Hearts, HeartsState, Player, Suit
from gamesolve.games.hearts._deal_file import read_deals

_GAME = Hearts()


def run(options: argparse.Namespace) -> None:
    deals = read_deals(read_lines(options.file))
    with Output(options.file) as output:
        solver = Solver(_GAME, engine=options.engine, progress=output.progress)
        if options.jobs > 1:
            _run_on_pool(solver, deals, options, output)
            return
        for state in deals:
            if options.explain:
                output.answer(_explanation(solver, state, solver.move_values(state)))
            else:
                output.answer(_yes_or_no(solver.outcome(state) is not Outcome.LOSS))


def _run_on_pool(
    solver: Solver[HeartsState, Card],
    deals: Iterable[HeartsState],
    options: argparse.Namespace,
    output: Output,
) -> None:
    from gamesolve._cli import jobs

    with jobs.pool(options.jobs) as executor:
        if not options.explain:
            for _, value in jobs.values(solver, ((None, state) for state in deals), executor):
                output.answer(_yes_or_no(value >= 0))
            return
        leads = (((state, card), _GAME.play(state, card)) for state in deals for card in _GAME.moves(state))
        worths: dict[Card, int] = {}
        for (state, card), value in jobs.values(solver, leads, executor):
            worths[card] = -value  # A lead scores nothing and puts Bob on turn.
            if len(worths) == len(state.hand(Player.ALICE)):
                output.answer(_explanation(solver, state, worths))
                worths = {}


def _yes_or_no(alice_wins: bool) -> str:
    return "Yes" if alice_wins else "No"


def _explanation(solver: Solver[HeartsState, Card], state: HeartsState, worths: dict[Card, int]) -> str:
    hearts = _hearts_among(state.hand(Player.ALICE) + state.hand(Player.BOB))
    best = max(worths.values())

    def shares(value: int) -> str:
        return f"Alice {(hearts - value) // 2}, Bob {(hearts + value) // 2}"

    lines = [
        f"Hearts taken under best play: {shares(best)}",
        *_tricks(state, solver.best_line(state)),
        "Hearts taken after each opening lead:",
        *(
            f"  {card}: {shares(value)}{' (best)' if value == best else ''}"
            for card, value in sorted(worths.items(), key=lambda lead: -lead[1])
        ),
    ]
    return "\n  ".join([_yes_or_no(best >= 0), *lines])


def _tricks(state: HeartsState, line: tuple[Card, ...]) -> Iterator[str]:
    for number, trick in enumerate(zip(line[::2], line[1::2], strict=True), 1):
        leader, follower = state.turn.name.title(), Player(1 - state.turn).name.title()
        state = _GAME.replay(state, trick)
        haul = ("no hearts", "1 heart", "2 hearts")[_hearts_among(trick)]
        yield (
            f"  Trick {number}: {leader} leads {trick[0]}, {follower} plays {trick[1]}; "
            f"{state.turn.name.title()} takes it, with {haul}"
        )


def _hearts_among(cards: Iterable[Card]) -> int:
    return sum(card.suit is Suit.HEARTS for card in cards)
