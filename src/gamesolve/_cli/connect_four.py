"""`connect-four`: lines of moves in, `moves score` out."""

import argparse
import re
import unicodedata
from collections.abc import Iterable, Iterator

from gamesolve import InputError, Solver
from gamesolve._cli.lines import read_lines
from gamesolve._cli.output import Output
from gamesolve._core.text import brief
from gamesolve.games.connect_four import ConnectFour, Position

_EMPTY_BOARD = "-"
_FIELD = re.compile(r"""[^\s,;"'\u2018\u2019\u201c\u201d\u200b]+""")
_SCORE = re.compile(r"[-+\u2212]?([0-9]{1,9})")
_HEADERS = (["moves"], ["moves", "score"])


def run(options: argparse.Namespace) -> None:
    game = ConnectFour(options.width, options.height)
    positions = _read_positions(game, read_lines(options.file))
    with Output(options.file) as output:
        solver = Solver(
            game,
            engine=options.engine,
            threads=options.threads,
            memory_mb=options.memory_mb,
            progress=output.progress,
        )
        if options.jobs == 1:
            for moves, state in positions:
                output.answer(f"{moves} {solver.value(state)}")
            return
        from gamesolve._cli import jobs

        with jobs.pool(options.jobs) as executor:
            for moves, value in jobs.values(solver, positions, executor):
                output.answer(f"{moves} {value}")


def _read_positions(game: ConnectFour, lines: Iterable[str]) -> Iterator[tuple[str, Position]]:
    for number, line in enumerate(lines, 1):
        text = unicodedata.normalize("NFKC", line.partition("#")[0]).strip()
        fields = _FIELD.findall(text)
        if not fields or [field.lower() for field in fields] in _HEADERS:
            continue
        moves, *rest = fields
        try:
            if rest and not (len(rest) == 1 and _is_score(game, rest[0])):
                raise InputError(
                    f"in {brief(text)}, expected columns with nothing between them, "
                    "such as 4455, and at most a score"
                )
            state = game.start() if moves == _EMPTY_BOARD else game.parse(moves)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
        yield moves, state


def _is_score(game: ConnectFour, field: str) -> bool:
    match = _SCORE.fullmatch(field)
    return match is not None and int(match[1]) <= game.width * game.height // 2
