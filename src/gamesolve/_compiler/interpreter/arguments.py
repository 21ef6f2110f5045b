"""Matches a call's arguments to a function's parameters."""

import inspect
import types
from typing import Any

from gamesolve._compiler.types.shapes import UnsupportedError, Value, known, record


def argument_names(code: types.CodeType) -> tuple[str, ...]:
    """List what a call gives a function: its parameters, then the variables that it has captured."""
    count = code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & inspect.CO_VARARGS)
    return code.co_varnames[:count] + code.co_freevars


def bind_arguments(
    code: types.CodeType,
    arguments: list[Value],
    keywords: dict[str, Value],
    defaults: list[Value],
    keyword_defaults: dict[str, Any],
) -> list[Value]:
    """Put a call's arguments in the order of the function's parameters."""
    count, flags = code.co_argcount, code.co_flags
    is_plain = not flags & (inspect.CO_VARKEYWORDS | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
    if (
        is_plain
        and len(arguments) == count
        and not (keywords or code.co_kwonlyargcount or flags & inspect.CO_VARARGS)
    ):
        return arguments.copy()
    names = code.co_varnames[: count + code.co_kwonlyargcount]
    given = dict(zip(names[:count], arguments, strict=False))
    variables = dict(zip(reversed(names[:count]), reversed(defaults), strict=False))
    variables |= {name: known(value) for name, value in keyword_defaults.items()} | given | keywords
    if (
        not is_plain
        or given.keys() & keywords.keys()
        or keywords.keys() - names[code.co_posonlyargcount :]
        or variables.keys() != set(names)
        or (len(arguments) > count and not flags & inspect.CO_VARARGS)
    ):
        raise UnsupportedError(f"a call to {code.co_name.rstrip('_')} with these arguments")
    return [variables[name] for name in names] + [record(tuple, arguments[count:])] * bool(
        flags & inspect.CO_VARARGS
    )
