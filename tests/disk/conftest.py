import os

import pytest


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """Tiny builds make thousands of files, and no test cuts the power."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
