"""Shares one move's time, or its nodes, among the searches."""

import math
import random
from collections.abc import Callable
from time import perf_counter

from gamesolve._core.meter import Meter
from gamesolve._native.play.player import Player
from gamesolve._native.play.space import ALL, PAUSED, START
from gamesolve._playing import whole_game
from gamesolve._playing.root import Root
from gamesolve._playing.tasks import Deepening, Proving, Sampling, Task
from gamesolve._playing.whole_game import WholeGame

_MAIN_SHARE, _PROVING_SHARE, _SHORT_WINS_SHARE = 10, 3, 2
_SOLO_NODES = 2000  # Before other threads join in.
_TABULATING_MARGIN = 0.02  # Seconds. Tables are built in longer slices than searches.


class Thinking:
    """With no time limit everything is counted in nodes, so that a seed gives the same move every time."""

    def __init__(
        self,
        root: Root,
        player: Player,
        whole: WholeGame,
        meter: Meter,
        chance: random.Random,
        depth: int | None,
    ) -> None:
        self._root, self._player, self._whole, self._meter, self._depth = root, player, whole, meter, depth
        self._is_timed = meter.seconds_left < math.inf
        self._budget = meter.seconds_left if self._is_timed else meter.max_nodes - meter.nodes
        self._tasks: list[Task] = []
        self._make_tasks(chance)
        self._all = tuple(self._tasks)
        self._states = whole_game.FIRST_STATES if whole.is_possible and root.coverage == ALL else 0
        """The size of the next attempt on the whole game, or 0 if there is to be none."""
        self._tabulating = 0.0

    def _make_tasks(self, chance: random.Random) -> None:
        root, player, tasks = self._root, self._player, self._tasks

        def arguments(share: float) -> tuple[Root, Player, int, int, float]:
            return root, player, len(tasks), chance.getrandbits(62), share

        for _ in range(player.threads):
            main = arguments(_MAIN_SHARE)
            tasks.append(Deepening(*main, self._depth) if root.has_evaluate else Sampling(*main))
        if self._depth is None and not root.has_chance:
            tasks.append(Proving(*arguments(_PROVING_SHARE)))
            if root.counts_plies and not root.has_evaluate:
                tasks.append(Deepening(*arguments(_SHORT_WINS_SHARE), None))

    def run(self, should_stop: Callable[[], bool]) -> None:
        """It ends with `LimitError`, unless there is nothing left to do."""
        is_finished = self._root.is_settled
        try:
            while not is_finished and (self._tasks or self._states) and not should_stop():
                self._tasks.sort(
                    key=lambda task: (
                        task.search.command != START,
                        not task.is_urgent,
                        task.charged / task.share,
                    )
                )
                if self._is_tabulating_due():
                    self._tabulate()
                elif not self._search():
                    continue
                self._tasks = [task for task in self._tasks if not task.is_over and task.is_wanted]
                is_finished = self._root.is_settled
        finally:
            for task in self._all:
                task.report()
            if self._tabulating and not is_finished:  # The next position is likely to be too large as well.
                self._whole.share = max(1, self._whole.share / 2)

    def _search(self) -> bool:
        """One slice. It tells whether a round has ended."""
        meter, first = self._meter, self._tasks[0]
        team = self._tasks[: self._player.threads if meter.nodes > _SOLO_NODES else 1]
        room = min(meter.max_nodes - meter.nodes, 2**60)
        team = team if room >= len(team) else [first]
        (meter.check_time if first.search.command == START else meter.check)()
        for task in team:
            search = task.search
            if team[1:] or search.stop <= search.job.nodes:
                search.stop = search.job.nodes + (2**60 if team[1:] else task.quantum)
            search.stop = min(search.stop, search.job.nodes + int(room) // len(team))
        counts, started = [task.search.job.nodes for task in team], perf_counter()
        self._player.run([task.search for task in team])
        seconds, has_ended = perf_counter() - started, False
        for task, count in zip(team, counts, strict=True):
            search = task.search
            task.pending += seconds if self._is_timed else search.job.nodes - count
            if team[1:] or search.job.nodes >= search.stop or search.status != PAUSED:
                task.charged, task.pending, search.stop = task.charged + task.pending, 0, 0
            if search.status != PAUSED:
                has_ended = True
                task.end_round()
                if task.is_over and isinstance(task, Deepening) and self._depth is not None:
                    self._tasks = []
        return has_ended

    @property
    def _whole_share(self) -> float:
        """Where play repeats, a table is the only way to a full proof."""
        return self._whole.share * (3 if any(task.search.job.has_repeated for task in self._all) else 1)

    def _is_tabulating_due(self) -> bool:
        if not self._states or not self._tasks:
            return bool(self._states)
        first = self._tasks[0]
        is_paused = first.search.stop > first.search.job.nodes
        return (
            not (first.is_urgent or is_paused)
            and self._tabulating / self._whole_share <= first.charged / first.share
        )

    def _tabulate(self) -> None:
        """Each attempt starts afresh, so it is allowed several times the states of the last."""
        root, meter, whole = self._root, self._meter, self._whole
        shares = self._whole_share + sum(task.share for task in self._tasks) / self._player.threads
        allowance = self._budget * self._whole_share / shares - self._tabulating
        seconds = min(allowance if self._is_timed else math.inf, meter.seconds_left - _TABULATING_MARGIN)
        most = min(
            whole.most_states(self._player, root.state, len(root.lines)),
            meter.max_nodes - meter.nodes,
            math.inf if self._is_timed else allowance,
            self._depth or math.inf,  # No line of play then needs more plies than that.
        )
        states, started = int(min(self._states, most)), perf_counter()
        self._states = 0
        if states > len(root.lines) and seconds > 0:
            is_done, nodes = whole.attempt(self._player, root.state, states, seconds)
            meter.nodes += nodes
            self._tabulating += perf_counter() - started if self._is_timed else nodes
            if is_done:
                root.learn(whole.bounds, lambda: None)
            elif states < most and nodes == states and whole.is_possible:
                self._states = states * whole_game.GROWTH
