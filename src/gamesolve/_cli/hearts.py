"""`hearts`: does Alice win, and how did they play?"""

import argparse
from collections.abc import Iterable, Iterator
from itertools import islice

from gamesolve import InputError, Outcome, ReviewedMove, Solver
from gamesolve._cli.answers import answers
from gamesolve._cli.deal_file import read_deals
from gamesolve._cli.lines import read_lines
from gamesolve._cli.output import Output
from gamesolve.games.hearts import Card, Hearts, HeartsState, Player, Suit
from gamesolve.games.hearts._spelling import card_names

_GAME = Hearts()

_Solver = Solver[HeartsState, Card]


def run(options: argparse.Namespace) -> None:
    deals = read_deals(read_lines(options.file))
    with Output(options.file) as output:
        solver = Solver(_GAME, engine=options.engine, progress=output.progress)
        if options.played is not None:
            output.answer(_review(solver, deals, options.played))
        elif options.jobs == 1 and not options.explain:
            for state in deals:  # The outcome alone is quicker to prove than the value.
                output.answer(_yes_or_no(solver.outcome(state) is not Outcome.LOSS))
        else:
            tagged = ((state, state) for state in deals)
            with answers(_GAME, solver, options.jobs) as asked:
                if options.explain:
                    for state, worths in asked.move_values(tagged):
                        output.answer(_explanation(solver, state, worths))
                else:
                    for _, value in asked.values(tagged):
                        output.answer(_yes_or_no(value >= 0))


def _yes_or_no(alice_wins: bool) -> str:
    return "Yes" if alice_wins else "No"


def _explanation(solver: _Solver, state: HeartsState, worths: dict[Card, int]) -> str:
    best = max(worths.values())
    lines = [
        f"Hearts taken under best play: {_shares(state, best)}",
        *(
            f"  {_told(number, *trick)}"
            for number, trick in enumerate(_tricks(state, solver.best_line(state)), 1)
        ),
        "Hearts taken after each opening lead:",
        *(
            f"  {card}: {_shares(state, value)}{' (best)' if value == best else ''}"
            for card, value in sorted(worths.items(), key=lambda lead: -lead[1])
        ),
    ]
    return "\n  ".join([_yes_or_no(best >= 0), *lines])


def _review(solver: _Solver, deals: Iterable[HeartsState], played: str) -> str:
    start, *others = islice(deals, 2)
    if others:
        raise InputError("--played reviews one deal, but the input has more")
    try:
        reviewed = solver.review(start, card_names(played))
    except InputError as error:
        raise InputError(f"in --played, {error}") from None
    best = solver.value(start)
    lines = [_yes_or_no(best >= 0), f"Hearts taken under best play: {_shares(start, best)}"]
    taken = dict.fromkeys(Player, 0)
    for number, (leader, cards, taker) in enumerate(_tricks(start, [each.move for each in reviewed]), 1):
        line = f"  {_told(number, leader, cards, taker)}"
        if len(cards) == 2:
            taken[taker] += _hearts_among(cards)
            line += f" ({_score(*taken.values())})"
        lines += [
            line,
            *(f"    {_blunder(each)}" for each in reviewed[2 * number - 2 : 2 * number] if each.loss),
        ]
    value = best + sum(each.loss if each.state.turn is Player.BOB else -each.loss for each in reviewed)
    rest = "" if len(reviewed) == 2 * len(start.hand(Player.ALICE)) else ", with best play from here"
    lines.append(
        f"Hearts taken as played{rest}: {_shares(start, value)}; {'Alice' if value >= 0 else 'Bob'} wins"
    )
    return "\n  ".join(lines)


def _blunder(reviewed: ReviewedMove[HeartsState, Card]) -> str:
    cost = _hearts(reviewed.loss // 2)  # A heart that changes hands moves the margin by 2.
    better = " or ".join(map(str, reviewed.best_moves))
    return f"Blunder: {reviewed.move} costs {_name(reviewed.state.turn)} {cost}; {better} was better"


def _tricks(state: HeartsState, line: Iterable[Card]) -> Iterator[tuple[Player, tuple[Card, ...], Player]]:
    """The leader and the cards of each trick, and who is on turn after them. The last may have one card."""
    rest = iter(line)
    while cards := tuple(islice(rest, 2)):
        leader, state = state.turn, _GAME.replay(state, cards)
        yield leader, cards, state.turn


def _told(number: int, leader: Player, cards: tuple[Card, ...], taker: Player) -> str:
    lead = f"Trick {number}: {_name(leader)} leads {cards[0]}"
    if len(cards) == 1:
        return lead
    haul = _hearts(_hearts_among(cards))
    return f"{lead}, {_name(Player(1 - leader))} plays {cards[1]}; {_name(taker)} takes it, with {haul}"


def _shares(start: HeartsState, value: int) -> str:
    hearts = _hearts_among(start.hand(Player.ALICE) + start.hand(Player.BOB))
    return _score((hearts - value) // 2, (hearts + value) // 2)


def _score(alices: int, bobs: int) -> str:
    return f"Alice {alices}, Bob {bobs}"


def _name(player: Player) -> str:
    return player.name.title()


def _hearts(count: int) -> str:
    return "1 heart" if count == 1 else f"{count or 'no'} hearts"


def _hearts_among(cards: Iterable[Card]) -> int:
    return sum(card.suit is Suit.HEARTS for card in cards)
