import pytest

from gamesolve._cli import main


def pytest_addoption(parser):
    parser.addoption(
        "--programs", type=int, default=3, help="how many random programs of each theme to compile"
    )


@pytest.fixture(scope="session", autouse=True)
def private_code_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of compiled code."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GAMESOLVE_CACHE_DIR", str(tmp_path_factory.mktemp("compiled")))
        yield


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
