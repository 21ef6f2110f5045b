"""`play`: a game against the bot."""

import argparse
import contextlib
import io
import random
import shutil
import sys
import textwrap
from typing import Any

import attrs

from gamesolve import Bot, Decision, InputError
from gamesolve._cli.menu import Menu, spell, words_in
from gamesolve._cli.setups import Setup, set_up
from gamesolve._core.rules import bound_rules
from gamesolve._core.text import brief

_COMMANDS = ("help", "hint", "moves", "quit", "undo")
_HELP = "Type a move, or: hint, undo, moves (to list them all), help, quit."
_MAX_MOVES = 100_000
_MOVES_SHOWN = 60


def run(options: argparse.Namespace) -> None:
    rng = random.Random(options.seed)
    setup = set_up(options.game, options.settings, rng)
    setup.game.validate(setup.start)
    if not sys.stdin:
        raise InputError("cannot read standard input: it is closed")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(errors="replace")
    if sys.stdin.isatty() and sys.stdout.isatty():
        with contextlib.suppress(ImportError):
            import readline  # noqa: F401  Importing it gives `input` editing keys and a history.
    try:
        _Match(setup, options, rng).play()
    except EOFError:
        print()
    except KeyboardInterrupt:
        print()
        raise


@attrs.frozen
class _Turn:
    """A position with the mover and the points so far. A negative reward counts for the opponent."""

    state: Any
    is_yours: bool
    your_points: int = 0
    bots_points: int = 0

    @property
    def lead(self) -> int:
        """The margin of the player on turn."""
        margin = self.your_points - self.bots_points
        return margin if self.is_yours else -margin

    def scoring(self, gain: int) -> "_Turn":
        if (gain > 0) == self.is_yours:
            return attrs.evolve(self, your_points=self.your_points + abs(gain))
        return attrs.evolve(self, bots_points=self.bots_points + abs(gain))


class _Match:
    def __init__(self, setup: Setup, options: argparse.Namespace, rng: random.Random) -> None:
        self._setup = setup
        self._rules = bound_rules(setup.game)
        self._bot: Bot[Any, Any] = Bot(setup.game, seed=options.seed)
        self._seconds = options.time
        self._you_start = options.first == "you"
        self._tie = (1 if self._you_start else -1) * setup.first_wins_ties
        """The result for the human player when the margin is 0."""
        self._rng = rng
        self._keeps_score = self._rules.reward is not None
        self._verb = "play" if self._rules.chances is None else "choose"
        self._earlier: list[_Turn] = []
        """The turns at which the human player has chosen, for `undo`."""

    def play(self) -> None:
        first = "You move first." if self._you_start else "The bot moves first."
        print(*filter(None, (self._setup.note, f"{first} {_HELP}")), sep="\n")
        turn: _Turn | None = _Turn(self._setup.start, self._you_start)
        while turn is not None:
            turn = self._advance(turn)

    def _advance(self, turn: _Turn) -> _Turn | None:
        """The next turn, or `None` once the game has ended or the player has left."""
        rules, state = self._rules, turn.state
        if chances := rules.outcomes(state):
            (outcome,) = self._rng.choices([each for each, _ in chances], [weight for _, weight in chances])
            return self._after(turn, outcome, "roll")
        moves = rules.first_moves(state, _MAX_MOVES + 1)
        if len(moves) > _MAX_MOVES:
            raise InputError(f"{brief(state)} has more than {_MAX_MOVES:,} moves, too many to choose from")
        if not moves:
            self._finish(turn.scoring(rules.score_of(state)))
            return None
        if turn.is_yours:
            return self._ask(turn, Menu(moves, _COMMANDS, self._setup.parse))
        if rules.chances is None:  # With dice the bot has many small turns, whose rolls would scroll away.
            self._show(turn)
        if len(moves) == 1:
            return self._after(turn, moves[0], self._verb)
        decision = self._think(turn)
        after = self._after(turn, decision.move, self._verb)
        self._tell_verdict(turn, decision, plies_made=1)
        return after

    def _ask(self, turn: _Turn, menu: Menu) -> _Turn | None:
        self._show(turn)
        _list(menu, _MOVES_SHOWN)
        while True:
            typed = _read_line()
            command = words_in(typed)
            if command == "quit":
                return None
            if command == "undo" and self._earlier:
                return self._earlier.pop()
            if command == "undo":
                print("There is nothing to undo.")
            elif command == "hint":
                decision = self._think(turn)
                print(f"Hint: {menu.entry_of(decision.move)}")
                self._tell_verdict(turn, decision, plies_made=0)
            elif command == "moves":
                _list(menu, _MAX_MOVES)
            elif (move := menu.find(typed)) is not None:
                self._earlier.append(turn)
                return self._after(turn, move, self._verb)
            elif command in ("q", "exit"):
                return None
            elif command in ("help", "?"):
                print(*filter(None, (self._setup.note, _HELP)), sep="\n")
            elif typed:
                print(f"{brief(typed)} is not legal here. Type help for the commands.")
                _list(menu, _MOVES_SHOWN)

    def _think(self, turn: _Turn) -> Decision[Any]:
        sys.stdout.flush()
        return self._bot.choose(turn.state, time_limit=self._seconds)

    def _after(self, turn: _Turn, move: Any, verb: str) -> _Turn:
        state, reward, again = self._rules.guarded(turn.state).step(turn.state, move)
        print(f"You {verb} {spell(move)}." if turn.is_yours else f"The bot {verb}s {spell(move)}.")
        return attrs.evolve(turn.scoring(reward), state=state, is_yours=turn.is_yours == again)

    def _show(self, turn: _Turn) -> None:
        print(f"\n{self._setup.show(turn.state)}")
        if self._keeps_score:
            print(f"Score: you {turn.your_points}, the bot {turn.bots_points}")

    def _tell_verdict(self, turn: _Turn, decision: Decision[Any], plies_made: int) -> None:
        if decision.distance == plies_made:  # The result itself comes next.
            return
        # From here on, the bounds are on the margin with which you end.
        ends = [None if bound is None else turn.lead + bound for bound in (decision.lower, decision.upper)]
        lower, upper = ends if turn.is_yours else [None if end is None else -end for end in reversed(ends)]
        if lower is not None and (lower or self._tie) > 0:
            verdict = "you win"
        elif upper is not None and (upper or self._tie) < 0:
            verdict = "the bot wins"
        elif lower == upper == 0:
            verdict = "it is a draw"
        else:
            return
        if lower and lower == upper and self._keeps_score:
            verdict += f" by {abs(lower)}"
        if lower != 0 and decision.distance is not None:
            plies = decision.distance - plies_made
            verdict += f" in {plies} {'ply' if plies == 1 else 'plies'}"
        print(f"Proved: with best play {verdict}.")

    def _finish(self, turn: _Turn) -> None:
        self._show(turn)
        margin = turn.your_points - turn.bots_points
        winner = margin or self._tie
        result = "You win" if winner > 0 else "The bot wins" if winner < 0 else "It is a draw"
        print(
            f"{result} by {abs(margin)}." if abs(margin) > (not self._keeps_score) else f"{result}.",
            flush=True,
        )


def _list(menu: Menu, most: int) -> None:
    entries = menu.entries
    shown = entries[:most] + [f"and {len(entries) - most:,} more"] * (len(entries) > most)
    title = f"Moves ({menu.legend})" if menu.legend else "Moves"
    if menu.is_numbered:
        print(f"{title}; type a number:", *shown, sep="\n  ")
        return
    # Lines break only between moves, and two spaces part moves that have a space of their own.
    gap = "  " if any(" " in entry for entry in shown[:most]) else " "
    text = f"{title}: " + gap.join(entry.replace(" ", "\0") for entry in shown)
    width = shutil.get_terminal_size().columns - 1
    print(
        textwrap.fill(text, max(width, 40), subsequent_indent="  ", break_on_hyphens=False).replace("\0", " ")
    )


def _read_line() -> str:
    typed = input("Your move: ").replace("\ufeff", "").strip()
    if not sys.stdin.isatty():
        print(typed)
    return typed
