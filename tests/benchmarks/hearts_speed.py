"""Hearts: against a plain solver in C, as a whole process, and as the hands grow."""

import csv
import itertools
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import internals
from report import row, timed

from gamesolve import Solver
from gamesolve.games.hearts import Card, Hearts, Player, Variant, deal, verdict

SOLVED_DEALS = Path(__file__).parents[1] / "games" / "data" / "hearts.tsv"
WITHOUT_LLVMLITE = """
import atexit, runpy, sys
sys.modules["llvmlite"] = None
atexit.register(lambda: print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]))
runpy.run_module("gamesolve", run_name="__main__")
"""


def random_deals(cards_each, seed=0):
    rng, deck = random.Random(seed), list(Card)
    while True:
        cards = rng.sample(deck, 2 * cards_each)
        yield deal(cards[:cards_each], cards[cards_each:])


def some_deals(cards_each, count):
    return list(itertools.islice(random_deals(cards_each), count))


def as_a_process(options):
    with SOLVED_DEALS.open() as file:
        deals = [each for each in csv.DictReader(file, delimiter="\t") if len(each["alice"].split()) == 13]
    seconds, megabytes = [], []
    for each in deals[-8:] if options.quick else deals:
        command, text = (
            [sys.executable, "-c", WITHOUT_LLVMLITE, "hearts"],
            f"{each['alice']}\n{each['bob']}\n",
        )
        output, taken = timed(lambda: subprocess.check_output(command, input=text, text=True))  # noqa: B023
        answer, kilobytes = output.split()
        assert (answer == "Yes") == (2 * int(each["alice_hearts"]) <= int(each["all_hearts"]))
        seconds.append(taken)
        megabytes.append(int(kilobytes) / 1024)
    work = f"Hearts, the worst of {len(seconds)} deals of 13 cards, as a process without llvmlite"
    row(f"{work}: time", max(seconds), "s", at_most=2)
    row("The same: memory", max(megabytes), "MB", at_most=512)


def against_plain_c(options):
    if options.plain_hearts is None:
        return
    deals = some_deals(13, 5 if options.quick else 20)
    text = "".join(" ".join(map(str, state.hand(player))) + "\n" for state in deals for player in Player)
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory, "plain_hearts")
        subprocess.run(["cc", "-O2", "-o", program, options.plain_hearts], check=True)
        output, peer = timed(lambda: subprocess.check_output([program], input=text, text=True))
    expected = [int(line.split()[0]) for line in output.splitlines()]
    verdict(deals[0], engine="compiled")
    for engine, target in ("python", 15), ("compiled", 1000):
        found, seconds = timed(lambda: [verdict(state, engine=engine).alice_hearts for state in deals])  # noqa: B023
        assert found == expected
        work = (
            f"Hearts, {len(deals)} deals of 13 cards, a new `Solver` each, {engine} engine, against plain C"
        )
        note = f"{1000 * seconds / len(deals):.2g} ms and {peer / len(deals):.2g} s a deal"
        row(work, peer / seconds, "times as fast", at_least=target, note=note)


def as_hands_grow(options):
    verdict(some_deals(3, 1)[0], engine="compiled")
    for cards in (13, 16, 20) if options.quick else (13, 16, 20, 23, 26):
        seconds, nodes, megabytes = [], [], []
        for state in some_deals(cards, 10):
            solver = Solver(Hearts(), engine="compiled", threads=2, memory_mb=1024)
            seconds.append(timed(lambda: solver.value(state))[1])  # noqa: B023
            nodes.append(solver.stats.nodes)
            megabytes.append(internals.table_bytes_of(solver) / 2**20)
        note = (
            f"{statistics.median(nodes):,.0f} nodes; worst {max(seconds):.2g} s, {max(megabytes):g} MB table"
        )
        work = f"Hearts, {cards} cards each, median of 10 deals, two threads"
        row(work, statistics.median(seconds), "s", at_most=5 if cards == 26 else None, note=note)


def variants(options):
    deals = some_deals(13, 10 if options.quick else 50)

    def seconds(game, engine):
        def solve_all():
            return [Solver(game, engine=engine).value(state) for state in deals]

        values = solve_all() if engine == "compiled" else None  # A later deal may need wider keys.
        found, taken = timed(solve_all)
        assert values in (None, found)
        return taken

    for engine in "python", "compiled":
        plain = seconds(Hearts(), engine)
        for name, game in (
            ("13 points for the queen of spades", Variant(points={"QS": 13})),
            ("spades as trumps", Variant(trumps="S")),
            ("both", Variant(points={"QS": 13}, trumps="S")),
        ):
            work = f"Hearts with {name}, {len(deals)} deals of 13 cards, {engine} engine, against `Hearts`"
            row(work, seconds(game, engine) / plain, "times as long", at_most=10)
