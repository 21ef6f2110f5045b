"""The library works inside a program that is shipped as one file."""

import shutil
import subprocess
import sys
import zipapp
from pathlib import Path

import gamesolve

PACKAGE = Path(gamesolve.__file__).parent

MAIN = """
import gamesolve
from gamesolve.games.connect_four import ConnectFour
game = ConnectFour(6, 5)
solution = gamesolve.solve(game, game.start(), time_limit=200)
print(solution.value, solution.stats.engine, ".pyz" in gamesolve.__file__)
"""


def test_auto_compiles_in_a_zipapp(tmp_path, monkeypatch):
    """Connect Four on 6 by 5 is a draw, and takes far too long in Python."""
    shutil.copytree(PACKAGE, tmp_path / "app" / "gamesolve", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "app" / "__main__.py").write_text(MAIN)
    zipapp.create_archive(tmp_path / "app", tmp_path / "app.pyz")
    monkeypatch.setenv("GAMESOLVE_CACHE_DIR", str(tmp_path / "cache"))
    printed = subprocess.check_output([sys.executable, tmp_path / "app.pyz"], text=True)
    assert printed.split() == ["0", "compiled", "True"]
