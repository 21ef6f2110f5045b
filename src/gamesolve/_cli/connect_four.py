"""`connect-four`: lines of moves in, `moves score` out."""

import argparse

from gamesolve import Solver
from gamesolve._cli.lines import read_lines
from gamesolve._cli.output import Output
from gamesolve._cli.position_file import read_positions
from gamesolve.games.connect_four import ConnectFour


def run(options: argparse.Namespace) -> None:
    game = ConnectFour(options.width, options.height)
    positions = read_positions(game, read_lines(options.file))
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
