"""The child process that generates code: where it cannot run, when it fails, and when it is interrupted."""

import gc
import os
import signal
import subprocess
import sys
import tempfile
import time
import warnings

import pytest
from internals import Compilation, llvm, machine_code
from processes import printed_by

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runs shell scripts, and reads /proc")


def adding(number):
    return f"define i64 @gamesolve_entry(i64 %x, ptr %data) {{ %sum = add i64 %x, {number} ret i64 %sum }}"


def wait_for(compilation):
    while (code := compilation.result()) is None:
        time.sleep(0.005)
    return code


@pytest.fixture(autouse=True)
def children(tmp_path, monkeypatch):
    """The processes that a test starts. All must have been reaped by its end, and no file left open."""
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setenv("GAMESOLVE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(Compilation, "_child_has_failed", False)
    monkeypatch.setattr(subprocess, "Popen", Recorded)
    gc.collect()
    open_files = set(os.listdir("/proc/self/fd"))
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always", ResourceWarning)
        yield started
    assert [warning for warning in warned if warning.category is ResourceWarning] == []
    assert set(os.listdir("/proc/self/fd")) <= open_files
    assert not any(os.path.exists(f"/proc/{child.pid}") for child in started)


@pytest.fixture
def fake_python(tmp_path, monkeypatch):
    def install(commands):
        path = tmp_path / "python3"
        path.write_text(f"#!/bin/sh\n{commands}\n")
        path.chmod(0o700)
        monkeypatch.setattr(sys, "executable", str(path))

    return install


def assert_all_compile():
    assert [wait_for(Compilation(adding(number))).call(10, 0) for number in range(3)] == [10, 11, 12]


def test_a_child_does_the_work_where_it_can(children, monkeypatch):
    machine_code.NativeCode(adding(-1))
    monkeypatch.delattr(llvm, "object_code")
    assert_all_compile()
    assert_all_compile()  # From the cache.
    assert len(children) == 3


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (sys, "executable", None),
        (sys, "executable", ""),
        (sys, "executable", "/missing/python3"),
        (sys, "executable", "/bin/true"),
        (sys, "frozen", True),
        (llvm, "__file__", "app.pyz/llvm.py"),
        (tempfile, "tempdir", "/missing"),
    ],
)
def test_code_is_generated_here_where_no_child_can_run(owner, name, value, children, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(owner, name, value, raising=False)
        assert_all_compile()
    assert children == []


@pytest.mark.parametrize(
    "commands",
    [
        "exit 1",
        "echo something else",
        "kill -KILL $$",
        f'{sys.executable} "$@" | head -c -1',
        f'exec {sys.executable} "$1" "$2" "$3" 1',
    ],
    ids=["error", "nonsense", "killed", "cut short", "other settings"],
)
def test_a_child_that_fails_is_the_last(commands, fake_python, children):
    fake_python(commands)
    assert_all_compile()
    assert len(children) == 1


def test_a_child_that_hangs_is_the_last(fake_python, children, monkeypatch):
    fake_python("exec sleep 1000")
    monkeypatch.setattr(machine_code, "_SECONDS_TO_START", 0)
    assert_all_compile()
    assert len(children) == 1


def test_a_child_killed_by_ctrl_c_has_not_failed(fake_python, children, monkeypatch):
    python = sys.executable
    fake_python("exec sleep 1000")
    compilation = Compilation(adding(1))
    children[0].send_signal(signal.SIGINT)
    with pytest.raises(InterruptedError):
        wait_for(compilation)
    monkeypatch.setattr(sys, "executable", python)
    assert wait_for(Compilation(adding(1))).call(10, 0) == 11
    assert len(children) == 2


def test_a_child_ends_with_its_compilation(fake_python, children):
    fake_python("exec sleep 1000")
    assert Compilation(adding(1)).result() is None
    assert children[0].returncode == -signal.SIGKILL


def test_a_child_ended_by_the_exit_of_python_has_not_failed(tmp_path):
    """A daemon thread may still ask for the result then."""
    script = f"""
        import atexit

        @atexit.register
        def ask():
            try:
                compilation.result()
            except InterruptedError:
                print("interrupted")

        from internals import Compilation
        compilation = Compilation({adding(1)!r})
    """
    assert printed_by(script, tmp_path) == ["interrupted"]
