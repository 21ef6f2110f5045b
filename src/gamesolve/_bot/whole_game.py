"""Tries to tabulate all that a state reaches. Only that proves a draw by repetition."""

import math
from typing import Any

import attrs

from gamesolve._bot.player import SearchPlayer
from gamesolve._bot.python_scale import OPEN, PythonScale
from gamesolve._bot.rules import PlayRules
from gamesolve._bot.searches.scale import FAR, ending
from gamesolve._core.meter import Meter
from gamesolve._core.mutation import is_state_error
from gamesolve._core.rules import UnhashableError
from gamesolve._search.memo import bytes_held
from gamesolve._tables.entries import Entries
from gamesolve._tables.graph import explore
from gamesolve._tables.retrograde import Minimax
from gamesolve.errors import LimitError, RulesError

FIRST_STATES = 512
FULL_SHARE = 8

_PYTHON_STATE_BYTES, _COMPILED_STATE_BYTES, _MOVE_BYTES = 150, 40, 8


class WholeGame:
    """Keeps the bot's last table, and remembers how much time it is worth giving the next attempt."""

    def __init__(self, rules: PlayRules, memory_bytes: float) -> None:
        self._rules, self._scale, self._memory_bytes = rules, PythonScale(rules), memory_bytes
        self._entries: Entries | None = None
        self._shares = {"python": float(FULL_SHARE), "compiled": float(FULL_SHARE)}

    def forget(self) -> None:
        self._entries = None

    def has(self, state: Any) -> bool:
        return (
            self._entries is not None and self._entries.get(self._rules.checked_key(state), state) is not None
        )

    def bounds(self, state: Any) -> tuple[int, int]:
        entry = None if self._entries is None else self._entries.get(self._rules.checked_key(state), state)
        if entry is None:
            return -OPEN, OPEN
        value = ending(self._scale.space, entry["value"], entry.get("distance", FAR))
        return value, value

    def share_on(self, player: SearchPlayer) -> float:
        return self._shares[player.name]

    def note_failure(self, player: SearchPlayer) -> None:
        """Give the next attempt less time, since its position is likely to be too large as well."""
        self._shares[player.name] = max(1, self._shares[player.name] / 2)

    def most_states(self, player: Any, state: Any, width: int) -> int:
        """How many states like this one, with `width` moves each, the memory holds."""
        if player.name == "python":
            each = _PYTHON_STATE_BYTES + bytes_held(state) + _MOVE_BYTES * width
        else:
            plan = player.executable.program.plan
            each = _COMPILED_STATE_BYTES + 8 * (plan.key_words + plan.has_key * plan.state_words)
        return int(self._memory_bytes // 2 // each)

    def attempt(self, player: SearchPlayer, state: Any, max_states: int, seconds: float) -> tuple[bool, int]:
        """Try to tabulate from a state. Return whether that succeeded, and how many positions were met."""
        if max_states > FIRST_STATES:  # The memory may not hold both tables.
            self._entries = None
        meter = Meter(None if seconds == math.inf else seconds)
        try:
            entries = (self._in_python if player.name == "python" else self._compiled)(
                player, state, max_states, meter
            )
        except (LimitError, MemoryError):
            return False, max_states if meter.seconds_left > 0 else meter.nodes
        except RulesError as error:
            if self._rules.reward is None or is_state_error(error) or isinstance(error, UnhashableError):
                raise
            entries = None  # Rewards on a cycle. A search finds any other fault for itself.
        entry = entries and entries.get(self._rules.checked_key(state), state)
        # A table that has distances paid no reward, and may have been settled through a cycle.
        if not entries or not entry or (self._rules.reward is not None and "distance" in entry):
            return False, meter.nodes
        self._entries, self._shares[player.name] = entries, FULL_SHARE
        return True, len(entries)

    def _in_python(self, player: Any, state: Any, max_states: int, meter: Meter) -> Entries | None:
        rules = self._rules.paced_by(meter).guarded(state)
        play = rules.play

        def timed_play(state: Any, move: Any) -> Any:
            meter.check_time()
            return play(state, move)

        graph = explore(attrs.evolve(rules, play=timed_play), [state], max_states, meter)
        return Minimax(self._rules, meter).of_graph(graph, None)

    def _compiled(self, player: Any, state: Any, max_states: int, meter: Meter) -> Entries | None:
        from gamesolve._tables.compiled import counts_keys_once, entries_of
        from gamesolve._tables.explorer import explore_compiled

        program = player.executable.program
        if not counts_keys_once(program):  # Its table would hold some positions twice.
            return self._in_python(player, state, max_states // 4 + 1, meter)
        most_moves = self._memory_bytes / 2 / (_MOVE_BYTES + 4 * (self._rules.reward is not None))
        start = bytearray(program.pack(state))
        table = explore_compiled(player.executable, start, max_states, most_moves, meter, player.threads)
        if table is None:
            raise LimitError("the moves outgrew memory_mb")
        Minimax(attrs.evolve(self._rules, impartial=False), meter).of_table(table)
        return entries_of(table, program)
