"""What rules can reach by way of Python's own objects, which keep it in no attribute."""

import builtins
import contextvars
import functools
import gc
import sys
import threading
import types
import weakref
from collections.abc import Container, Iterator
from itertools import islice
from typing import Any

from gamesolve._core.naming import is_library_class
from gamesolve._core.records import field_objects
from gamesolve._identity.anatomy import ABSENT, is_special

REFERENCES = (threading.local, contextvars.ContextVar, weakref.ref, *weakref.ProxyTypes)
CACHED_FUNCTION = type(functools.cache(len))


def target_of(reference: Any) -> object:
    """What one of `REFERENCES` stands for, in this thread and at this moment."""
    kind = type(reference)
    try:
        if issubclass(kind, threading.local):
            return reference.__dict__
        if kind is contextvars.ContextVar:
            return reference.get()
        return reference() if issubclass(kind, weakref.ref) else reference.__getattribute__.__self__
    except (LookupError, ReferenceError, AttributeError):
        return ABSENT


def cache_of(function: Any, count: int) -> tuple[dict[Any, Any], list[Any]]:
    """The table of a `functools.cache` or `lru_cache`, and some of its results. Only `gc` shows them."""
    parts = gc.get_referents(function)
    table = next(part for part in reversed(parts) if type(part) is dict and part is not vars(function))
    if function.cache_info().maxsize is None:
        return table, [*islice(table.values(), count)]
    # The function's class comes first, and then the key, the result and the class of each entry.
    return table, parts[2 : 3 * min(count, len(table)) : 3]


def added_builtin(name: str) -> object:
    """What the user has set on `builtins` under this name, or else `ABSENT`."""
    value = vars(builtins).get(name, ABSENT)
    if isinstance(value, type):
        is_own = is_library_class(value) and (value.__name__ == name or value is OSError)
    elif isinstance(value, types.BuiltinFunctionType):
        is_own = value.__name__ == name
    else:
        is_own = value is Ellipsis or value is NotImplemented or type(value).__module__ == "_sitebuiltins"
    return ABSENT if is_own or is_special(name) else value


def reflected(cls: type, names: Container[str]) -> Iterator[tuple[str, Any]]:
    """What code that mentions these names can learn from a user's class, besides its members."""
    if "__subclasses__" in names and type.__subclasses__(cls):
        yield "__subclasses__", tuple(type.__subclasses__(cls))
    if "metadata" in names:
        yield from ((field.name, field.metadata) for field in field_objects(cls) or () if field.metadata)


def subclass_ids(cls: type) -> str:
    """The ids of a class's subclasses, as text that is interned because guards compare by identity."""
    return sys.intern(str([*map(id, type.__subclasses__(cls))]))
