"""Pictures of the first plies of a game. Needs the extra `viz`."""

import unicodedata
from collections import Counter
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from gamesolve._core.rules import Rules, bound_rules
from gamesolve._core.text import brief
from gamesolve._identity.keying import run_from
from gamesolve.analysis.tablebase import Tablebase, tabulate
from gamesolve.chance import Expectations, expect
from gamesolve.errors import CycleError, InputError, LimitError
from gamesolve.game import ChanceGame, Game, Move, State
from gamesolve.solver import Solver

if TYPE_CHECKING:
    import graphviz

__all__ = ["game_tree"]

_MAX_POSITIONS = 500
_MAX_MOVES = 2000
_MAX_LABEL = 2000
_DECIMALS = 4
_TOLERANCE = 1e-7

# Blue and orange stay apart for readers who confuse red and green.
_WON, _DRAWN, _LOST = "#cfe5fa", "#eeeeee", "#fcd9b0"
_LEGEND = "For the player on turn: blue wins, grey draws, orange loses. Best moves are bold."
_CHANCE_LEGEND = (
    "For the player on turn: blue is ahead, grey level, orange behind. Best moves are bold, outcomes dashed."
)


class _Arrow(NamedTuple):
    source: int
    move: Any
    target: int
    reward: int
    again: bool
    probability: Fraction | None
    """Of an outcome."""


_Judgement = tuple[list[float], dict[int, tuple[Any, ...]]]
"""The value of each state, and the best moves of those whose moves are drawn."""


def game_tree(
    game: Game[State, Move] | ChanceGame[State, Move], state: State, *, depth: int = 2
) -> "graphviz.Digraph":
    """Draw every position within `depth` plies of `state`, with its exact value and its best moves.

    For a `ChanceGame` the values are those of `expect`, rounded.
    A picture too large to read gets `LimitError` before anything is solved.
    """
    try:
        import graphviz
    except ImportError as error:
        raise ImportError('game_tree needs the extra "viz": pip install "gamesolve[viz]"') from error
    if type(depth) is not int or depth < 0:
        raise InputError(f"depth is {brief(depth)}; expected an integer of 0 or more")
    rules = bound_rules(game)
    states, arrows = run_from(rules, state, lambda keyed: _first_plies(keyed.guarded(state), state, depth))
    texts = [_literal(game.show(each)) for each in states]
    if isinstance(game, ChanceGame):
        values, best = _judge(expect(game, state, tolerance=_TOLERANCE), states, arrows)
        values = [round(value, _DECIMALS) for value in values]
    else:
        values, best = _judge_exactly(game, states, arrows)
    legend = _LEGEND if rules.chances is None else _CHANCE_LEGEND

    picture = graphviz.Digraph(
        graph_attr={"label": legend, "fontname": "Helvetica", "fontsize": "11", "rankdir": "LR"},
        node_attr={"shape": "box", "style": "filled,rounded", "fontname": "Courier", "fontsize": "11"},
        edge_attr={"fontname": "Helvetica", "fontsize": "10", "arrowsize": "0.7"},
    )
    for number, value in enumerate(values):
        picture.node(
            f"p{number}",
            graphviz.nohtml(rf"{texts[number]}\lvalue {_signed(value)}\l"),
            fillcolor=_WON if value > 0 else _LOST if value < 0 else _DRAWN,
        )
    for arrow in arrows:
        bold = arrow.move in best[arrow.source]
        look = {"style": "bold", "penwidth": "2.5"} if bold else {"color": "#888888"}
        if arrow.probability is not None:
            look["style"] = "dashed"
        picture.edge(f"p{arrow.source}", f"p{arrow.target}", graphviz.nohtml(_caption(arrow)), **look)
    return picture


def _first_plies(rules: Rules, start: Any, depth: int) -> tuple[list[Any], list[_Arrow]]:
    """The states, and the moves between their numbers.

    Only equal states share a box. Merging by `key` would point a move at a board that it does not produce.
    """
    states, numbers = [start], {rules.position(start): 0}
    arrows: list[_Arrow] = []
    level = range(1)
    ply = 0
    while level and ply < depth:
        for source in level:
            state = states[source]
            for move, probability in _branches(rules, state):
                child, reward, again = rules.step(state, move)
                target = numbers.setdefault(rules.position(child), len(states))
                arrows.append(_Arrow(source, move, target, reward, again, probability))
                if target == len(states):
                    states.append(child)
                if len(states) > _MAX_POSITIONS or len(arrows) > _MAX_MOVES:
                    raise LimitError(
                        f"a picture of more than {_MAX_POSITIONS} positions or {_MAX_MOVES:,} moves is too "
                        f"large to read; from this state depth={ply} is the most that fits"
                    )
        level = range(level.stop, len(states))
        ply += 1
    return states, arrows


def _branches(rules: Rules, state: Any) -> list[tuple[Any, Fraction | None]]:
    """The first moves, or the outcomes, each once with its probability."""
    weights = Counter[Any]()
    for outcome, weight in rules.outcomes(state):
        weights[outcome] += weight
    if total := weights.total():
        return [(outcome, Fraction(weight, total)) for outcome, weight in weights.items()]
    return [(move, None) for move in rules.first_moves(state, _MAX_MOVES + 1)]


def _judge_exactly(game: Game[Any, Any], states: list[Any], arrows: list[_Arrow]) -> _Judgement:
    try:
        return _judge(Solver(game), states, arrows)
    except CycleError:
        return _judge(tabulate(game, states[0]), states, arrows)


def _judge(
    oracle: Solver[Any, Any] | Tablebase[Any, Any] | Expectations[Any, Any],
    states: list[Any],
    arrows: list[_Arrow],
) -> _Judgement:
    values = [oracle.value(state) for state in states]
    sources = dict.fromkeys(arrow.source for arrow in arrows)
    return values, {source: oracle.best_moves(states[source]) for source in sources}


def _caption(arrow: _Arrow) -> str:
    notes = [] if arrow.probability is None else [str(arrow.probability)]
    if arrow.reward:
        notes.append(_signed(arrow.reward))
    if arrow.again:
        notes.append("again")
    return _literal(str(arrow.move) + (f" ({', '.join(notes)})" if notes else ""))


def _signed(number: float) -> str:
    return f"+{brief(number)}" if number > 0 else brief(number or 0)


def _literal(text: str) -> str:
    """Text as a label in which Graphviz finds no escape or entity, with its lines flush left."""
    if len(text) > _MAX_LABEL:
        raise LimitError(f"a label of {len(text):,} characters is too large to read: {brief(text)}")
    lines = ("".join(map(_visible, line)) for line in text.expandtabs().splitlines())
    return r"\l".join(line.replace("\\", "\\\\").replace("&", "&amp;") for line in lines)


def _visible(character: str) -> str:
    """Control characters and lone surrogates have no place in SVG, so they are spelled out."""
    banned = unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff"
    return ascii(character)[1:-1] if banned else character
