"""The one fixture through which tests reach the library's private parts, so a move edits only this file.

Import a name from it, or patch through it: `monkeypatch.setattr("internals.meter._REPORT_SECONDS", 0)`.
It is a module because kernels and scripts need it outside any test. Names are imported on demand.
"""

# Each module with the members and submodules that tests use. `alias=member` gives one another name.
_PLACES = {
    "": "cli=_cli",
    "_bot": "whole_game",
    "_bot.compiled_player": "CompiledPlayer",
    "_cli": "jobs lines main",
    "_cli.deal_file": "read_deals",
    "_cli.jobs": "pool",
    "_cli.menu": "Menu",
    "_cli.position_file": "read_positions",
    "_compiler.backend": "code_cache llvm machine_code",
    "_compiler.backend.machine_code": "Compilation NativeCode",
    "_compiler.interpreter": "translator",
    "_compiler.interpreter.translator": "translate",
    "_compiler.operations.arithmetic": "Overflow",
    "_compiler.operations.packing": "MISFIT pack",
    "_compiler.operations.unpacking": "unpack",
    "_core": "meter rules",
    "_core.guards": "Guards",
    "_core.rules": "bound_rules rules_of",
    "_identity": "LocalId code_id fingerprint rules_id watch",
    "_packing.fitting": "fit with_room",
    "_packing.layouts": "MisfitError from_bytes to_bytes word_count",
    "_runtime": "headroom jit registry spot_checks",
    "_runtime.future": "Future",
    "_runtime.jit": "History history_of",
    "_runtime.kernel.intrinsics": "load store use_arena",
    "_runtime.kernel.plan": "OPEN",
    "_runtime.memory": "Pages",
    "_runtime.registry": "Registry",
    "_search": "checkpoints choice compiled memo memory nim_values paths portfolio",
    "_search.choice": "SEARCH",
    "_search.kernel.table": "Geometry Table",
    "_search.memory": "TableMemory",
    "_search.share": "Share",
    "_tables": "building tables_compiled=compiled entries explorer graph packed_table retrograde",
    "_tables.building": "TABLES",
    "_tables.chance": "expectation expectimax kernel_runner ordering",
    "_tables.disk": (
        "backward columns disk_checkpoints=checkpoints disk_engines=engines disk_folder=folder forward "
        "joins recoding runs stages"
    ),
    "_tables.files": "file",
    "_tables.files.file": "open_table",
    "_tables.files.key_forms": "form_of packer_of",
    "_tables.kernel": "sorting",
    "_tables.kernel.jobs": "PAUSED",
    "_tables.table": "is_table_of",
    "caches": "database=_database caches_store=_store",
    "caches._encoding": "KeyEncoder decode_bounds encode_bounds",
    "testing": "clock=_clock survey=_survey",
}
_NAMES = {
    entry.split("=")[0]: (f"gamesolve.{module}".rstrip("."), entry.split("=")[-1])
    for module, entries in _PLACES.items()
    for entry in entries.split()
}


def __getattr__(name):
    if name not in _NAMES:
        raise AttributeError(name)
    module, member = _NAMES[name]
    return getattr(__import__(module, fromlist=[member]), member)


def searcher_of(solver):
    """The engine that does a solver's searching."""
    engine = solver._runner.engine._engine()
    return getattr(engine, "_searcher", engine)


def stack_bytes_of(solver):
    return searcher_of(solver)._memories[0]._stack.size


def table_bytes_of(solver):
    return searcher_of(solver)._table.pages.size


def lift_node_limit(solver):
    solver._runner.meter._node_limit = None


def store_of(sqlite_cache):
    return sqlite_cache._store


def connection_of(sqlite_cache):
    return sqlite_cache._store._file._connection
