"""The exact values of one component of a game with chance, by strategy iteration (Hoffman and Karp).

A position may be met with either player on turn, so it has an unknown for each: twice its place in the
component, plus the player. With both players' moves fixed, the values solve linear equations. The second
player improves until that is no longer possible, and then the first does once. Improving both at once can go
round in circles.
"""

import heapq
from collections.abc import Callable
from fractions import Fraction

from gamesolve._tables.graph import Graph

Spend = Callable[[int], None]
"""A function that is told the cost of each step, in operations on small fractions, and may raise."""

_CONSTANT = -1
_BITS_AN_OPERATION = 1000

_Sum = dict[int, Fraction]
"""The coefficient of each unknown, and of `_CONSTANT`, which stands for 1."""


def exact_values(
    graph: Graph, members: range, value_of: Callable[[int], Fraction], spend: Spend
) -> list[Fraction]:
    """Solve a component whose `members` all have moves. `value_of` knows the other positions they lead to."""
    options: dict[int, list[_Sum]] = {}
    waiting = [0]
    while waiting:
        unknown = waiting.pop()
        if unknown != _CONSTANT and unknown not in options:
            options[unknown] = _options(graph, members[unknown >> 1], unknown & 1, members, value_of)
            spend(2 * len(graph.moves_of(members[unknown >> 1])))
            waiting += (other for option in options[unknown] for other in option)
    chosen = {unknown: options[unknown][0] for unknown in sorted(options)}
    while True:
        values = _solved(chosen, spend)
        if not (_improve(chosen, options, values, 1, spend) or _improve(chosen, options, values, 0, spend)):
            return [values[2 * place + (2 * place not in values)] for place in range(len(members))]


def _options(
    graph: Graph,
    position: int,
    player: int,
    members: range,
    value_of: Callable[[int], Fraction],
) -> list[_Sum]:
    """What each move is worth. A chance state has only the mean."""
    worths: list[_Sum] = []
    for move in graph.moves_of(position):
        child, again = divmod(graph.targets[move], 2)
        reward, sign = Fraction(0 if graph.rewards is None else graph.rewards[move]), 2 * again - 1
        if child in members:
            worths.append(
                {_CONSTANT: reward, 2 * members.index(child) + (player ^ 1 ^ again): Fraction(sign)}
            )
        else:
            worths.append({_CONSTANT: reward + sign * value_of(child)})
    if weights := graph.weights_of(position):
        mean: _Sum = {}
        total = sum(weights)
        for weight, worth in zip(weights, worths, strict=True):
            _add(mean, Fraction(weight, total), worth)
        return [mean]
    return worths


def _improve(
    chosen: dict[int, _Sum], options: dict[int, list[_Sum]], values: _Sum, player: int, spend: Spend
) -> bool:
    """Have one player switch to the best move wherever it is better. Tells whether any was."""
    has_improved = False
    for unknown, choices in options.items():
        if unknown & 1 == player and len(choices) > 1:
            spend(len(choices) * _cost(values[unknown]))
            worths = [_evaluated(choice, values) for choice in choices]
            if (best := max(worths)) > values[unknown]:
                chosen[unknown], has_improved = choices[worths.index(best)], True
    return has_improved


def _solved(equations: dict[int, _Sum], spend: Spend) -> _Sum:
    """Gaussian elimination, in ascending order. Since play ends, no unknown equals itself alone."""
    reduced: dict[int, _Sum] = {}  # Each in terms of later unknowns.
    for unknown, equation in equations.items():
        row = dict(equation)
        earlier = sorted(other for other in row if other in reduced)
        while earlier:
            other = heapq.heappop(earlier)
            for new in reduced[other]:
                if new in reduced and new not in row:
                    heapq.heappush(earlier, new)
            spend(len(reduced[other]) * _cost(row[other]))
            _add(row, row.pop(other), reduced[other])
        if own := row.pop(unknown, 0):
            row = {other: coefficient / (1 - own) for other, coefficient in row.items()}
        reduced[unknown] = row
    values = {_CONSTANT: Fraction(1)}
    for unknown, row in reversed(reduced.items()):
        values[unknown] = _evaluated(row, values)
        spend(len(row) * _cost(values[unknown]))
    return values


def _add(total: _Sum, factor: Fraction, more: _Sum) -> None:
    for unknown, coefficient in more.items():
        total[unknown] = total.get(unknown, 0) + factor * coefficient


def _evaluated(terms: _Sum, values: _Sum) -> Fraction:
    return sum((coefficient * values[unknown] for unknown, coefficient in terms.items()), Fraction(0))


def _cost(number: Fraction) -> int:
    return (1 + number.denominator.bit_length() // _BITS_AN_OPERATION) ** 2
