"""The compiled engine, and the only place that knows Numba. Importing this package imports nothing more."""

from typing import TYPE_CHECKING

from gamesolve.errors import CompileError

if TYPE_CHECKING:
    from gamesolve.engines.compiled.engine import CompiledEngine


def engine_class() -> "type[CompiledEngine]":
    try:
        import numba  # noqa: F401

        from gamesolve.engines.compiled.engine import CompiledEngine
    except ImportError as error:
        raise CompileError(
            f'the compiled engine needs Numba, from the extra "fast": pip install "gamesolve[fast]" ({error})'
        ) from error
    return CompiledEngine
