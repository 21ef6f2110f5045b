import os

import pytest


def pytest_addoption(parser):
    parser.addoption("--programs", type=int, default=24, help="how many random programs to compile")


@pytest.fixture(scope="session", autouse=True)
def private_code_cache(tmp_path_factory):
    """Tests neither read nor fill the user's cache of compiled code."""
    before = os.environ.get("NUMBA_CACHE_DIR")
    os.environ["NUMBA_CACHE_DIR"] = str(tmp_path_factory.mktemp("compiled"))
    yield
    del os.environ["NUMBA_CACHE_DIR"]
    if before is not None:
        os.environ["NUMBA_CACHE_DIR"] = before


@pytest.fixture(params=["python", "compiled"])
def engine(request):
    return request.param
