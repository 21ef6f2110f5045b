"""`python -m gamesolve`."""

import sys

from gamesolve._cli import main

__all__: list[str] = []

if __name__ == "__main__":
    sys.exit(main())
