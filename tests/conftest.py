import functools
import gc
import os
import signal

import pytest
from internals import History, main

_unoptimised_history = functools.cache(History)


def pytest_addoption(parser):
    parser.addoption(
        "--programs", type=int, default=2, help="how many random programs of each theme to compile"
    )
    parser.addoption("--optimise-all", action="store_true", help="run LLVM's optimiser in every test")


def pytest_sessionstart():
    """A process that a shell starts in the background ignores Ctrl-C, which some tests rely on."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """Searches and translations make many objects and few cycles, so there is little to collect."""
    gc.freeze()
    gc.set_threshold(100_000, 20, 20)


@pytest.fixture(scope="session", autouse=True)
def private_code_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of compiled code. The workers of one run share theirs."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAMESOLVE_CACHE_DIR", str(folder / "compiled"))
        patch.setenv("PYTHONPATH", os.path.dirname(__file__), prepend=os.pathsep)  # Scripts use `internals`.
        yield


@pytest.fixture
def unoptimised(request, monkeypatch):
    """For a test whose code runs only briefly. LLVM's optimiser would take most of its time."""
    if not request.config.getoption("optimise_all"):
        monkeypatch.setattr("internals.llvm.LEVEL", 0)
        # Other tests must not come upon these slow programs.
        monkeypatch.setattr("internals.jit.history_of", _unoptimised_history)


@pytest.fixture(params=["python", "compiled"])
def engine(request):
    return request.param


@pytest.fixture
def run(capsys, tmp_path):
    """Runs a command in this process, and gives its status, its output and its errors."""

    def run(*arguments, file=None):
        if file is not None:
            (tmp_path / "input").write_bytes(file.encode() if isinstance(file, str) else file)
            arguments += (str(tmp_path / "input"),)
        return main(arguments), *capsys.readouterr()

    return run
