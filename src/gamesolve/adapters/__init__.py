"""Games written for easyAI or OpenSpiel, as they stand. They are searched in Python."""

from gamesolve.adapters._easy_ai import EasyAI
from gamesolve.adapters._open_spiel import OpenSpiel

__all__ = ["EasyAI", "OpenSpiel"]
