"""How long a large page takes to make and to open. It needs Chromium."""

import statistics
import tempfile
from pathlib import Path

from browser import Browser
from report import row, timed

from gamesolve import expect, tabulate
from gamesolve.explorer import explore
from gamesolve.games.connect_four import ConnectFour
from gamesolve.games.pig import Pig

POSITIONS = 50_000
ROUNDS = 5
# The page's own clock starts with the navigation, and the second frame follows the first one's painting.
PAINTED = (
    "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
)


def seconds_to_open(path):
    """In a new browser, so that nothing is cached."""
    with tempfile.TemporaryDirectory() as profile, Browser(profile) as browser:
        browser.open(path.as_uri())
        seconds = browser.run(PAINTED) / 1000
        assert f"{POSITIONS:,} positions" in browser.text("#about")
        assert browser.texts("#moves button")
    return seconds


def large_pages(options):
    for name, game, build in (
        ("Connect Four 5x4", ConnectFour(5, 4), tabulate),
        ("Pig to 50", Pig(50), expect),
    ):
        with build(game, game.start()) as table, tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "page.html")
            _, making = timed(lambda: explore(table, game.start(), max_states=POSITIONS).save(path))  # noqa: B023
            seconds = statistics.median(seconds_to_open(path) for _ in range(1 if options.quick else ROUNDS))
            note = f"{path.stat().st_size / 1e6:.1f} MB, made in {making:.1f} s"
        row(f"Opening a page of {POSITIONS:,} positions of {name}", seconds, "s", at_most=1, note=note)
