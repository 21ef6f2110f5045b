"""Shares one move's time, or its nodes, among the searches."""

import math
import random
from collections.abc import Callable
from time import perf_counter

from gamesolve._bot import whole_game
from gamesolve._bot.player import SearchPlayer
from gamesolve._bot.root import Root
from gamesolve._bot.searches.space import ALL, PAUSED, START
from gamesolve._bot.tasks import Deepening, Proving, Sampling, SearchTask
from gamesolve._bot.whole_game import FULL_SHARE, WholeGame
from gamesolve._core.meter import Meter

_MAIN_SHARE, _SHORT_WINS_SHARE, _TIES_SHARE = 10, 2, 5
_HOPEFUL_SHARE, _HOPELESS_SHARE = 30, 2  # Of the search for a proof.
_NODES_A_SECOND = {"python": 30_000, "compiled": 2_000_000}
_PROOF_EXPONENT = 0.4  # A proof takes roughly this power of the number of lines of play.
_SIZING_SHARE = 0.02
_FEW_NODES = 100
_SOLO_NODES = 2000  # Before other threads join in.
_ENDLESS = 2**60
_GROWTH = 8  # Each attempt to tabulate starts afresh, so it is allowed this many times the states.
_TABULATING_MARGIN = 0.015  # Seconds. Tables are built in longer slices than searches.


class Thinking:
    """The scheduler of one move. It counts seconds or nodes, whichever will run out first. Nodes are
    repeatable.
    """

    def __init__(
        self,
        root: Root,
        player: SearchPlayer,
        whole: WholeGame,
        meter: Meter,
        chance: random.Random,
        depth: int | None,
    ) -> None:
        self._root, self._player, self._whole, self._meter, self._depth = root, player, whole, meter, depth
        nodes_in_time = max(0, meter.seconds_left) * _NODES_A_SECOND[player.name]
        self._is_timed = nodes_in_time < meter.max_nodes - meter.nodes
        self._budget = meter.seconds_left if self._is_timed else self._nodes_left
        self._tasks: list[SearchTask] = []
        self._expected_nodes = min(nodes_in_time, self._nodes_left)
        self._make_tasks(chance)
        self._all = tuple(self._tasks)
        self._states = whole_game.FIRST_STATES if not root.has_chance and root.coverage == ALL else 0
        """The size of the next attempt to tabulate, or 0 if there is to be none."""
        self._tabulating = self._too_little = 0.0
        """What the attempts have cost, and an allowance that did not suffice."""

    @property
    def _nodes_left(self) -> int:
        return int(min(self._meter.max_nodes - self._meter.nodes, _ENDLESS))

    def _make_tasks(self, chance: random.Random) -> None:
        root, player, tasks = self._root, self._player, self._tasks

        def arguments(share: float) -> tuple[Root, SearchPlayer, int, int, float]:
            return root, player, len(tasks), chance.getrandbits(62), share

        for _ in range(player.threads):
            main = arguments(_MAIN_SHARE)
            tasks.append(Deepening(*main, self._depth) if root.has_evaluate else Sampling(*main))
        if self._depth is None and not root.has_chance:
            tasks.append(Proving(*arguments(_HOPEFUL_SHARE if self._may_prove(chance) else _HOPELESS_SHARE)))
            if root.counts_plies and not root.has_evaluate:
                tasks.append(Deepening(*arguments(_SHORT_WINS_SHARE), None))
            elif root.has_evaluate and root.is_evaluated_alike():
                tasks.append(Sampling(*arguments(_TIES_SHARE)))
            deepening = tasks[0 if root.has_evaluate else -1]
            if root.counts_plies and isinstance(deepening, Deepening):
                deepening.sees_every_reply = len(root.lines) ** 2 <= max(_FEW_NODES, self._expected_nodes / 8)

    def _may_prove(self, chance: random.Random) -> bool:
        lines = self._expected_nodes ** (1 / _PROOF_EXPONENT)
        return self._root.has_fewer_lines_than(lines, chance, self._meter.seconds_left * _SIZING_SHARE)

    def run(self, should_stop: Callable[[], bool]) -> None:
        """Run the searches until nothing is left to do, `should_stop` says so, or `LimitError` comes."""
        is_settled = False
        try:
            while not is_settled and not should_stop():
                self._tasks.sort(key=lambda task: task.turn)
                if self._is_tabulating_due():
                    self._tabulate()
                elif not self._tasks:
                    break
                elif not self._search():
                    continue
                self._tasks = [task for task in self._tasks if not task.is_over and task.is_wanted]
                is_settled = self._root.is_settled
        finally:
            for task in self._all:
                task.report()
            if self._tabulating and not is_settled:
                self._whole.note_failure(self._player)

    def _search(self) -> bool:
        """Run one slice, and tell whether a round has ended."""
        meter, room = self._meter, self._nodes_left
        is_shared = meter.nodes > _SOLO_NODES and room >= self._player.threads
        team = self._tasks[: self._player.threads if is_shared else 1]
        if team[0].search.command == START:  # It takes no node.
            meter.check_time()
        else:
            meter.check()
        counts = [task.search.job.nodes for task in team]
        for task, count in zip(team, counts, strict=True):
            if team[1:] or not task.is_in_quantum:
                task.search.stop = count + min(_ENDLESS if team[1:] else task.quantum, room // len(team))
        started = perf_counter()
        self._player.run([task.search for task in team])
        seconds, has_ended = perf_counter() - started, False
        for task, count in zip(team, counts, strict=True):
            search = task.search
            task.charged += seconds if self._is_timed else search.job.nodes - count
            if team[1:] or search.status != PAUSED:
                search.stop = 0
            if search.status != PAUSED:
                has_ended = True
                task.end_round()
                if task.is_over and self._depth is not None:  # The other threads would only repeat it.
                    self._tasks = []
            elif not task.is_in_quantum:
                task.end_quantum()
        return has_ended

    @property
    def _whole_share(self) -> float:
        """The share of the time for tabulating. It is larger where play repeats, as only a table proves a
        draw.
        """
        has_repeated = any(task.has_repeated for task in self._all)
        return self._whole.share_on(self._player) * (4 if has_repeated else 1)

    @property
    def _allowance(self) -> float:
        """What tabulating may still cost. A first, small attempt is worth more than its share."""
        others = sum(task.share for task in self._tasks) / self._player.threads
        if not self._tabulating:
            others = min(others, FULL_SHARE)
        return self._budget * self._whole_share / (self._whole_share + others) - self._tabulating

    def _is_tabulating_due(self) -> bool:
        if not self._states or self._allowance <= 2 * self._too_little:
            return False
        if not self._tasks:
            return True
        first = self._tasks[0]
        is_affordable = _GROWTH / 2 * self._tabulating / self._whole_share <= first.charged / first.share
        return is_affordable and not first.is_urgent and not first.is_in_quantum

    def _tabulate(self) -> None:
        root, meter, whole, allowance = self._root, self._meter, self._whole, self._allowance
        most = min(
            whole.most_states(self._player, root.state, len(root.lines)),
            self._nodes_left,
            self._depth or _ENDLESS,  # No line of play then needs more plies than that.
        )
        states = int(min(self._states, most, math.inf if self._is_timed else allowance))
        margin = _TABULATING_MARGIN * (states > whole_game.FIRST_STATES)
        seconds = min(meter.seconds_left - margin, allowance if self._is_timed else math.inf)
        is_done, nodes, started = False, 0, perf_counter()
        if states > 0 and seconds > 0:
            is_done, nodes = whole.attempt(self._player, root.state, states, seconds)
        meter.nodes += nodes
        self._tabulating += perf_counter() - started if self._is_timed else nodes
        if is_done:
            root.learn(whole.bounds, lambda: None)
        if is_done or nodes == most:
            self._states = 0
        elif nodes == self._states:
            self._states *= _GROWTH
        else:
            self._too_little = allowance
