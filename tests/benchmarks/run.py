"""Runs the benchmarks and prints a Markdown table. It needs Linux and the extra `bench`."""

import argparse
import os
import platform
import sys
from pathlib import Path

sys.path.extend(str(Path(__file__).parents[1] / folder) for folder in ("ordinary", "plain", "."))

import batch
import boards
import caches
import chance
import disk
import hearts_speed
import newcomer
import objects
import opponents
import ordinary
import pages
import plain
import strategies
import whole_games

BENCHMARKS = [
    newcomer.compile_times,
    newcomer.domineering,
    ordinary.against_the_rival,
    objects.object_states,
    plain.plain_games,
    plain.large_plain_games,
    plain.tuned_games,
    plain.wins_and_sums,
    plain.checkpoints,
    hearts_speed.as_a_process,
    hearts_speed.against_plain_c,
    hearts_speed.as_hands_grow,
    hearts_speed.variants,
    boards.against_bitbully,
    boards.wide_boards,
    boards.othello_endgames,
    boards.late_positions,
    boards.empty_board,
    boards.against_openspiel,
    boards.published_results,
    boards.pons_test_sets,
    caches.sqlite,
    boards.stopping,
    whole_games.tablebases,
    whole_games.dobutsu_shogi,
    whole_games.heap_games,
    chance.dice_games,
    disk.connect_four_on_disk,
    disk.huge_connect_four,
    disk.dobutsu_on_disk,
    disk.ur_on_disk,
    disk.whole_ur,
    strategies.strategies,
    pages.large_pages,
    opponents.connect_four_match,
    opponents.othello_match,
    opponents.othello_match_with_evaluate,
    opponents.hexapawn_match,
    opponents.cold_bots,
    batch.two_workers,
    batch.flat_memory,
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = [benchmark.__name__ for benchmark in BENCHMARKS]
    parser.add_argument("--quick", action="store_true", help="smaller work")
    parser.add_argument(
        "--only", nargs="+", choices=names, default=names, metavar="NAME", help=", ".join(names)
    )
    parser.add_argument("--games", type=int, default=100, help="the length of a match")
    parser.add_argument("--plain-hearts", metavar="FILE", help="the source of a plain Hearts solver in C")
    parser.add_argument("--pons", metavar="DIRECTORY", help="Pascal Pons' Connect Four test sets")
    parser.add_argument("--ffo", metavar="FILE", help="the FFO Othello endgames, as tab-separated values")
    parser.add_argument(
        "--beside", metavar="DIRECTORY", help="a checkout of another version, to compare with"
    )
    options = parser.parse_args()
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}\n")
    print("| Work | Measured | Target |\n|---|---|---|")
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in options.only:
            benchmark(options)


if __name__ == "__main__":
    main()
