"""A portfolio of two searches: null-window alpha-beta, and plain minimax for where pruning does not pay.

A test against a threshold prunes well, but where scores are many, each state is asked about many thresholds.
Plain minimax is then far quicker if all the states can be visited, which only trying can tell. So the two
take turns, with budgets that double. They share one table, so neither loses its work.
"""

import math
from typing import Any

from gamesolve._core.meter import Meter
from gamesolve._core.rules import Rules
from gamesolve._core.sampling import score_scale
from gamesolve._search.engine import Searcher
from gamesolve._search.python import PythonEngine
from gamesolve.errors import CycleError, LimitError

_FIRST_NODES = 3000
# In Python, nodes with many moves are slow. So there the first turn may end at any multiple of this many
# nodes, once there are more than `_WIDE` cache hits for each.
_GLANCE_NODES, _WIDE = 250, 20
_MANY_SCORES = 2000
_FAVOUR = 16  # Minimax gets this many times the nodes of the tests, until its memory is full.


class _TurnError(Exception):
    """Unwinds one search of the portfolio, since it is the other's turn."""


class Portfolio:
    """An engine that runs both searches by turns. Minimax loses its larger share after `most_nodes`."""

    def __init__(self, searcher: Searcher, rules: Rules, meter: Meter, most_nodes: float) -> None:
        self._searcher = searcher
        self._rules = rules
        self._meter = meter
        self._most_nodes = most_nodes
        self._turn = self._nodes_left = _FIRST_NODES
        if isinstance(searcher, PythonEngine):
            self._nodes_left = min(_GLANCE_NODES, _FIRST_NODES)
        self._is_testing = True
        self._has_many_scores: bool | None = None
        self._tested = self._revisits = self._hits = self._evaluated = 0
        self._may_evaluate = True

    def test(self, state: Any, threshold: int) -> int:
        meter, self._root = self._meter, state
        while self._may_evaluate:
            self._counted = meter.nodes, meter.revisits, meter.cache_hits
            meter.set_node_alarm(self._nodes_left, self._end_turn)
            try:
                return (
                    self._searcher.test(state, threshold)
                    if self._is_testing
                    else self._searcher.evaluate(state)
                )
            except _TurnError:
                continue
            except (CycleError, LimitError):
                # Minimax goes where pruning need not, so only the limits of the query count against it.
                if self._is_testing:
                    raise
                meter.set_node_alarm(math.inf, None)
                meter.check()
                self._may_evaluate = False
            finally:
                meter.set_node_alarm(math.inf, None)
                self._count()
        return self._searcher.test(state, threshold)

    def _count(self) -> None:
        meter, (nodes, revisits, hits) = self._meter, self._counted
        self._counted = meter.nodes, meter.revisits, meter.cache_hits
        self._nodes_left -= meter.nodes - nodes
        if self._is_testing:
            self._tested += meter.nodes - nodes
            self._revisits += meter.revisits - revisits
            self._hits += meter.cache_hits - hits
        else:
            self._evaluated += meter.nodes - nodes

    def _end_turn(self) -> None:
        self._count()
        was_testing = self._is_testing
        is_early = not self._evaluated and self._tested < _FIRST_NODES
        may_yield = was_testing and (not is_early or self._hits > _WIDE * self._tested)
        share = self._share_for_minimax(self._root) if may_yield else 0
        if is_early and not share:
            self._nodes_left = min(_GLANCE_NODES, _FIRST_NODES - self._tested)
        else:
            self._turn *= 1 if share else 2
            self._is_testing, self._nodes_left = not share, (share or 1) * self._turn
        if self._is_testing != was_testing:
            raise _TurnError
        self._meter.set_node_alarm(self._nodes_left, self._end_turn)

    def _share_for_minimax(self, state: Any) -> int:
        is_repeating = 5 * self._revisits > 3 * self._tested
        if self._evaluated > self._most_nodes:
            return int(is_repeating)
        if self._has_many_scores is None:
            self._has_many_scores = score_scale(self._rules, state) > _MANY_SCORES
        is_dense = 4 * self._hits > self._tested
        return _FAVOUR if is_repeating or (self._has_many_scores and is_dense) else 0
