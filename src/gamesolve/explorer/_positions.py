"""The positions that a page holds, with their moves ranked, in the form that `page.js` reads.

    positions  [text, lower, upper, distance, kind, target, kind, target, ...], nearest first
    kinds      [name, reward, again, lower, upper, distance, is best, chance], shared by equal moves

A target past the last position is not in the page. Scores are integers, in units of 10 ** -decimals, and
are written as strings, since a JavaScript number would round a long one.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from gamesolve.explorer._sources import Number, Source, Step, Verdict

_MOVES_PER_STATE = 100  # A page with more than this many moves for each of `max_states` ends sooner.
_DECIMALS = 4


def positions_of(source: Source, max_states: int, show: Callable[[Any], str]) -> dict[str, Any]:
    found, held = _nearest(source, max_states)
    verdicts = [source.verdict(position) for position in found]
    decimals = 0 if source.rules.chances is None else _DECIMALS

    def score(number: Number | None) -> str | None:
        if number is None:
            return None
        return str(Decimal(round(Fraction(number) * 10**decimals) if decimals else int(number)))

    kinds: dict[tuple[Any, ...], int] = {}
    rows: list[list[Any]] = [[] for _ in held]
    # In this order, what a stopped solver has proved of a position narrows the bounds of those before it.
    for number in _postorder(held):
        steps = held[number]
        worths = [_worth(step, verdicts[step.target]) for step in steps]
        if steps and steps[0].chance is None:
            verdicts[number], worths = _narrowed(verdicts[number], worths)
            order = sorted(range(len(steps)), key=lambda at: _rank(worths[at]))
            best = _best(verdicts[number], worths, source.error)
        else:
            order, best = list(range(len(steps))), set()
        lower, upper, distance = verdicts[number]
        row = [str(show(source.state(found[number]))).expandtabs(), score(lower), score(upper), distance]
        names = _names([step.move for step in steps])
        for at in order:
            _, target, reward, again, chance = steps[at]
            kind = names[at], reward, again, *worths[at], at in best, chance
            row += kinds.setdefault(kind, len(kinds)), target
        rows[number] = row
    return {
        "positions": rows,
        "kinds": [
            [
                name,
                score(reward),
                +again,
                score(lower),
                score(upper),
                distance,
                +is_best,
                chance and str(chance),
            ]
            for name, reward, again, lower, upper, distance, is_best, chance in kinds
        ],
        "decimals": decimals,
        "isWhole": len(held) == len(found),
        "keepsScore": source.rules.reward is not None,
        "opponent": source.opponent,
    }


def _nearest(source: Source, max_states: int) -> tuple[list[Any], list[list[Step]]]:
    """Search breadth first. Give the positions found, and the steps of those held, with numbered targets."""
    found, numbers = [source.start], {source.identity(source.start): 0}
    held: list[list[Step]] = []
    room = max_states * _MOVES_PER_STATE
    while len(held) < min(len(found), max_states) and room > 0:
        steps = []
        for move, target, reward, again, chance in source.steps(found[len(held)]):
            number = numbers.setdefault(source.identity(target), len(found))
            if number == len(found):
                found.append(target)
            steps.append(Step(move, number, reward, again, chance))
        held.append(steps)
        room -= len(steps)
    return found, held


def _postorder(held: list[list[Step]]) -> Iterator[int]:
    """Each position that is held, after those that it leads to, as far as cycles allow."""
    path, seen = [(0, iter(held[0]))], {0}
    while path:
        for step in path[-1][1]:
            if step.target < len(held) and step.target not in seen:
                seen.add(step.target)
                path.append((step.target, iter(held[step.target])))
                break
        else:
            yield path.pop()[0]


def _worth(step: Step, after: Verdict) -> Verdict:
    """What a move is worth to the mover, from what is known of the position that it leads to."""
    sign, ends = (1, (after.lower, after.upper)) if step.again else (-1, (after.upper, after.lower))
    lower, upper = (None if end is None else step.reward + sign * end for end in ends)
    return Verdict(lower, upper, None if after.distance is None else after.distance + 1)


def _narrowed(verdict: Verdict, worths: list[Verdict]) -> tuple[Verdict, list[Verdict]]:
    """Apply the fact that a position is worth as much as its best move, to bounds on either."""
    if verdict.lower is None or verdict.lower != verdict.upper:
        lower = max([verdict, *worths], key=_least).lower
        upper = min(verdict, max(worths, key=_most), key=_most).upper
        verdict = Verdict(lower, upper)
    return verdict, [
        worth if worth.lower == _most(worth) else worth._replace(upper=min(worth, verdict, key=_most).upper)
        for worth in worths
    ]


def _rank(worth: Verdict) -> tuple[Number, Number, Number]:
    """A key that sorts the best move first. The winner is in a hurry, and the loser is not."""
    plies = math.inf if worth.distance is None else worth.distance
    return -_least(worth), -_most(worth), plies if _least(worth) > 0 else -plies


def _best(verdict: Verdict, worths: list[Verdict], error: float) -> set[int]:
    """The moves that are proved optimal, and are the quickest or slowest where there is a distance."""
    if len(worths) == 1:
        return {0}
    top, second, *_ = sorted(map(_most, worths), reverse=True)
    slack = 2 * error or 0  # Even 0.0 would round a fraction.
    return {
        at
        for at, worth in enumerate(worths)
        if _least(worth) + slack >= (second if _most(worth) == top else top)
        and verdict.distance in (None, worth.distance)
    }


def _least(verdict: Verdict) -> Number:
    return -math.inf if verdict.lower is None else verdict.lower


def _most(verdict: Verdict) -> Number:
    return math.inf if verdict.upper is None else verdict.upper


def _names(moves: Sequence[Any]) -> list[str]:
    """A different name for each move, since a link to a position is made of them."""
    names = [_name(move) for move in moves]
    if len(set(names)) == len(names):
        return names
    uses = Counter(names)
    return [f"{name} #{at}" if uses[name] > 1 else name for at, name in enumerate(names, 1)]


def _name(move: Any) -> str:
    """The move as it prints, but `Move(row=1, column=2)` is `row=1, column=2`."""
    text, opening = str(move), f"{type(move).__name__}("
    if text.startswith(opening) and text.endswith(")"):
        text = text[len(opening) : -1]
    return (text if text.strip() else repr(move)).encode(errors="backslashreplace").decode()
