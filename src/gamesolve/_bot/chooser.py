"""Chooses one move after another for a bot, and keeps what it has learnt while the rules stay as they are."""

import contextlib
import math
import random
import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextvars import copy_context
from fractions import Fraction
from typing import Any, cast

import attrs

from gamesolve._bot.engines import PLAY, Engines
from gamesolve._bot.knowledge import Knowledge
from gamesolve._bot.root import Root, RootMove
from gamesolve._bot.rules import PlayRules, with_evaluate
from gamesolve._bot.searches.scale import FAR, GAP, PARTS, distance_of
from gamesolve._bot.thinking import Thinking
from gamesolve._bot.whole_game import WholeGame
from gamesolve._core.bases import AnyGame
from gamesolve._core.cache import Cache
from gamesolve._core.limits import MAX_MOVES, out_of_memory
from gamesolve._core.meter import Meter, running_meter
from gamesolve._core.options import EngineName, bytes_in
from gamesolve._core.rules import bound_rules
from gamesolve._core.text import brief
from gamesolve._identity.keying import Keying
from gamesolve._identity.pieces import pieces_in
from gamesolve._identity.watch import watch_of
from gamesolve._results import Decision, Stats
from gamesolve._runtime.faults import FaultError, MismatchError
from gamesolve._runtime.jit import Jit
from gamesolve._search.share import Shares
from gamesolve._tables.table import SolvedTable, is_table_of
from gamesolve.errors import InputError, LimitError, RulesError

_LINE_BYTES = 4000  # Of a move at the root, in all the searches.
_SECONDS_A_LINE = 1.2e-5  # To gather what the searches have found about it.
_MOST_WRITTEN = 100  # To the book, after the time is up.
_REMEMBERED_WINS = 10_000
_LEAST_SECONDS = 0.002  # Enough to look up what is already known.


@attrs.frozen
class BotOptions:
    evaluate: Callable[[Any], int] | None
    cache: Cache | None
    table: SolvedTable[Any] | None
    seed: int | None
    engine: EngineName
    threads: int
    memory_mb: float


class Chooser:
    def __init__(self, game: AnyGame, options: BotOptions) -> None:
        self._game, self._options, self._cache = game, options, options.cache
        self._meter, self._chance = Meter(), random.Random(options.seed)
        self._lock, self._is_busy = threading.RLock(), False
        self._memory_bytes = bytes_in(options.memory_mb)
        self._bind()
        self._watch = watch_of(game)
        self._watch.look(frozenset(), at_any_cost=self._cache is not None)  # Now, and not on the clock.
        self._edits = self._watch.edits, self._watch.hidden_edits

    def _bind(self, keying: Keying | None = None) -> None:
        """Take the game's rules as they are now, or as `keying` has them, with nothing learnt."""
        options, plain = self._options, bound_rules(self._game)
        if options.table is not None and not is_table_of(options.table, plain):
            raise InputError(
                f"the table, {options.table!r}, was made by other rules than those of {brief(self._game)}"
            )
        self._keying = keying or Keying(with_evaluate(plain, options.evaluate))
        rules = self._rules = cast(PlayRules, self._keying.rules)
        part = self._memory_bytes / (2 + rules.has_sum_rule)
        self._engines = Engines(
            Jit(PLAY, rules, self._meter, options.engine, self._cache),
            rules,
            self._meter,
            part,
            options.threads,
        )
        self._whole = WholeGame(rules, part)
        self._knowledge = Knowledge(rules.paced_by(self._meter), options.table, self._meter, part)
        self._shares = (
            None if self._cache is None or rules.chances is not None else Shares(plain, self._cache)
        )
        self._wins: Counter[Any] = Counter()
        """How often the bot has moved in each position that is won by no known distance."""
        self._is_winning = False

    def choose(
        self, state: Any, seconds: float | None, nodes: int | None, depth: int | None
    ) -> Decision[Any]:
        with self._lock:
            if self._is_busy:
                raise InputError("this Bot is in the middle of choosing a move; ask another Bot")
            meter, pieces = self._meter, pieces_in(state)
            meter.restart(seconds if seconds is None else max(seconds, _LEAST_SECONDS), nodes)
            try:
                self._is_busy = True
                return copy_context().run(self._choose, state, pieces, depth)
            finally:
                self._is_busy = False
                self._watch.end(meter)

    def _choose(self, state: Any, pieces: frozenset[Any], depth: int | None) -> Decision[Any]:
        running_meter.set(self._meter)
        self._watch.begin(self._meter, pieces, at_any_cost=self._cache is not None)
        self._follow_rules()
        return self._keying.run(state, pieces, self._bind, self._choose_by_key, state, pieces, depth)

    def _choose_by_key(self, state: Any, pieces: frozenset[Any], depth: int | None) -> Decision[Any]:
        self._knowledge.book = self._shares.find_book(type(state), pieces, self) if self._shares else None
        with contextlib.suppress(MemoryError):
            while True:
                try:
                    return self._decide(state, depth)
                except MismatchError as mismatch:
                    self._cache = self._shares = self._knowledge.book = None
                    self._forget()
                    self._engines.jit.recover(mismatch)
        self._forget()
        raise out_of_memory()

    def _forget(self) -> None:
        """Let go of what the searches have learnt, and of its memory."""
        self._engines.forget()
        self._whole.forget()
        self._is_winning = False

    def _follow_rules(self) -> None:
        edits = self._watch.edits, self._watch.hidden_edits
        if edits != self._edits:
            if edits[1] != self._edits[1]:
                self._cache = None  # The new rules may have the old ones' id.
            table = self._options.table
            if table and self._watch.has_side_effects and not is_table_of(table, bound_rules(self._game)):
                self._options = attrs.evolve(self._options, table=None)  # It may be only a counter.
            self._bind()
            self._edits = edits

    def _decide(self, state: Any, depth: int | None) -> Decision[Any]:
        rules, meter = self._rules.guarded(state), self._meter
        if rules.outcomes(state):
            raise InputError(
                f"nobody chooses in {brief(state)}, where chance decides; play one of its chances"
            )
        guess = 0 if rules.evaluate is None or rules.is_over(state) else rules.evaluation_of(state)
        self._engines.begin(state, may_change=not self._is_winning)
        root = Root(rules, state)
        root.list_moves(meter, int(min(MAX_MOVES, 1000 + self._memory_bytes / _LINE_BYTES)), self._chance)
        if not root.lines:
            score = rules.score_of(state)
            return self._decision(root, None, root.lower, score)
        if values := self._knowledge.tabled_moves(state):
            move = max(values, key=values.__getitem__)
            return self._decision(root, move, root.lower, values[move])
        meter.keep_back(len(root.lines) * _SECONDS_A_LINE)
        if self._knowledge.book is not None:
            self._engines.jit.check(state)  # Now, so that the one before writing costs nothing as a rule.
        try:
            with contextlib.suppress(LimitError):
                self._think(root, depth)
        except RulesError:
            self._engines.jit.check(state)  # A contradiction may be no fault of the rules.
            raise
        line = root.choice(lambda: self._times_in(state))
        lower = line.low
        self._is_winning = root.counts_plies and lower > GAP and distance_of(lower) < FAR
        if self._knowledge.book is not None:
            self._engines.jit.check(state)
            nodes: list[Any] = [root, line, *root.lines]
            for node in nodes[:_MOST_WRITTEN]:
                self._knowledge.write(node.state, node.lower, node.upper)
        return self._decision(root, line.move, lower, self._estimate(root, line, guess))

    def _think(self, root: Root, depth: int | None) -> None:
        meter, engines, knowledge = self._meter, self._engines, self._knowledge
        if self._whole.has(root.state):
            root.learn(self._whole.bounds, lambda: None)
        if not knowledge.is_empty and not root.is_settled:
            root.learn(knowledge.bounds, meter.check_time)
        if root.is_settled:
            return
        halfway = meter.seconds_left / 2

        def has_changed() -> bool:
            nonlocal halfway
            if meter.seconds_left < halfway:
                # Rules that fill tables when first run are read again now, and not once the time is up.
                halfway = -math.inf
                self._watch.look(frozenset(), at_any_cost=False)
            return engines.advance_compiling()

        while True:
            executable = engines.jit.executable
            try:
                engines.player().begin(None if knowledge.is_empty else knowledge.bounds)
                Thinking(root, engines.player(), self._whole, meter, self._chance, depth).run(has_changed)
                if engines.jit.executable is executable:
                    return
            except (FaultError, MemoryError) as error:
                if executable is None:
                    raise
                engines.forget()
                engines.jit.recover(error)

    def _times_in(self, state: Any) -> int:
        if len(self._wins) > _REMEMBERED_WINS:
            self._wins.clear()
        key = self._rules.checked_key(state)
        self._wins[key] += 1
        return self._wins[key] - 1

    def _estimate(self, root: Root, line: RootMove, guess: int) -> Any:
        least, most = line.low, line.high
        estimate: Any = guess if line.estimate is None else line.estimate
        if root.has_chance:
            return Fraction(least, PARTS) if least == most else estimate
        lower, upper = root.unscaled(least, most)
        if root.has_evaluate and root.counts_plies and most >= -GAP and least <= GAP and lower != upper:
            return estimate  # Its units are not those of the scores.
        return min(max(estimate, -math.inf if lower is None else lower), math.inf if upper is None else upper)

    def _decision(self, root: Root, move: Any, secured: int, estimate: Any) -> Decision[Any]:
        meter, engines = self._meter, self._engines
        lower, upper = (None, None) if root.has_chance else root.unscaled(secured, root.upper)
        is_counted = root.counts_plies and secured == root.upper and secured and distance_of(secured) < FAR
        estimate = lower if lower is not None and lower == upper else estimate
        return Decision(
            move,
            lower,
            upper,
            distance_of(secured) if is_counted else None,
            float(max(-sys.float_info.max, min(estimate, sys.float_info.max))),
            Stats(meter.nodes, meter.cache_hits, meter.seconds, engines.jit.engine, engines.jit.note),
        )
