"""Imports point down the layers, with no circle, wherever in a file they stand."""

import ast
import graphlib
import importlib.util
import re
from pathlib import Path

import pytest

# From the top down. The parts in one row may import each other, in one direction.
LAYERS = [
    "__main__",
    "_cli",
    "games adapters testing diagram explorer",
    "__init__",
    "solver bot chance strategy analysis",
    "_batch _bot _strategies",
    "_search _tables",
    "_runtime",
    "_compiler",
    "caches _identity _packing",
    "_core",
    "game errors _results",
]
DEPTH = {part: depth for depth, row in enumerate(LAYERS) for part in row.split()}


def imports_under(root):
    """The package's modules, each with those of them that it imports."""
    paths = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.rglob("*.py")
    }

    def imported(path):
        package = ".".join(path.relative_to(root.parent).parent.parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                names = (f"{source}.{alias.name}" for alias in node.names)
                yield from (name if name in paths else source for name in names)

    return {module: set(imported(path)) & paths.keys() for module, path in paths.items()}


def part_of(module):
    return [*module.split("."), "__init__"][1]


def circle_in(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


SOURCE = Path(__file__).parents[1] / "src" / "gamesolve"
IMPORTS = imports_under(SOURCE)
PARTS = sorted(set(map(part_of, IMPORTS)))


def test_imports_point_down():
    assert set(PARTS) <= DEPTH.keys()
    upward = [
        (module, other)
        for module, others in IMPORTS.items()
        for other in others
        if DEPTH[part_of(other)] < DEPTH[part_of(module)]
    ]
    assert upward == []


def test_games_use_only_the_public_api():
    used = {other for module, others in IMPORTS.items() if part_of(module) == "games" for other in others}
    assert {other for other in used if part_of(other) != "games"} == {"gamesolve"}


def test_the_compiler_has_one_way_in():
    used = {other for module, others in IMPORTS.items() if part_of(module) != "_compiler" for other in others}
    assert {other for other in used if part_of(other) == "_compiler"} == {"gamesolve._compiler"}


def test_no_circle_runs_between_the_parts():
    graph = {part: set() for part in PARTS}
    for module, others in IMPORTS.items():
        graph[part_of(module)] |= set(map(part_of, others)) - {part_of(module)}
    assert circle_in(graph) == []


@pytest.mark.parametrize("part", PARTS)
def test_no_circle_runs_within_a_part(part):
    assert circle_in({module: others for module, others in IMPORTS.items() if part_of(module) == part}) == []


def test_hidden_imports_are_seen(tmp_path):
    sources = {
        "__init__": "import os, top.a",
        "a": "if TYPE_CHECKING:\n    from top.b import B",
        "b": "def f():\n    from . import c",
        "c": "from top import name",
    }
    (tmp_path / "top").mkdir()
    for name, source in sources.items():
        (tmp_path / "top" / f"{name}.py").write_text(source)
    assert set(circle_in(imports_under(tmp_path / "top"))) == {"top", "top.a", "top.b", "top.c"}


def test_no_engine_is_imported_by_a_computed_name():
    """PyInstaller and its like see only import statements."""
    files = [path for path in SOURCE.rglob("*.py") if "import_module" in path.read_text()]
    assert {path.relative_to(SOURCE).parts[0] for path in files} == {"_cli", "adapters"}


def test_tests_reach_private_parts_through_one_fixture():
    reaching = re.compile(r"(from|import|setattr\(\s*f?.)\s*gamesolve(\.\w+)*(\.| import )_[a-z]|\._runner")
    files = [path for path in Path(__file__).parent.rglob("*.py") if reaching.search(path.read_text())]
    assert {path.name for path in files} == {"internals.py", Path(__file__).name}
