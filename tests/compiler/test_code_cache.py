"""A write to the cache of machine code that fails leaves nothing behind."""

import contextlib
import os
import sys

import pytest
from internals import code_cache
from processes import printed_by


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files")
def test_a_full_disk_leaves_no_file_and_the_answer_stands(tmp_path):
    script = """
        import resource, sys
        from small_games import Take
        from gamesolve import solve
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        sys.dont_write_bytecode = True
        print(solve(Take(), 7, engine="compiled").value)
    """
    assert printed_by(script, tmp_path) == ["-1"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("error", [PermissionError, KeyboardInterrupt])
def test_a_failed_replace_leaves_no_file(error, tmp_path, monkeypatch):
    def replace(*_):
        raise error

    monkeypatch.setenv("GAMESOLVE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(error) if error is KeyboardInterrupt else contextlib.nullcontext():
        code_cache.write(code_cache.name_for("text"), b"code")
    assert list(tmp_path.iterdir()) == []
