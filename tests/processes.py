"""Runs a script in a new Python process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path


def printed_by(script, code_cache):
    """Return the words that the script prints. It must succeed, and warn of nothing."""
    done = subprocess.run(
        [sys.executable, "-W", "always::ResourceWarning", "-c", textwrap.dedent(script)],
        cwd=Path(__file__).parent,
        env={**os.environ, "GAMESOLVE_CACHE_DIR": str(code_cache)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()
