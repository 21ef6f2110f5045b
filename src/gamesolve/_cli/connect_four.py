"""`connect-four`: positions in, each with its score out."""

import argparse

from gamesolve import Solver
from gamesolve._cli.answers import answers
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
        with answers(game, solver, options.jobs) as asked:
            if not options.analyze:
                for text, value in asked.values(positions):
                    output.answer(f"{text} {value}")
                return
            for text, scores in asked.move_values(positions):
                columns = (str(scores.get(column, "-")) for column in range(1, game.width + 1))
                output.answer(f"{text} {' '.join(columns)}")
