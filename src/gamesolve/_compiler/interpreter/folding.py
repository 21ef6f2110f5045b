"""Which calls on constants Python may work out while translating, and what their results stand for."""

import collections
import copy
import enum
import inspect
import operator
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from gamesolve._compiler.backend.pool import is_array
from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.interpreter.observations import Raised, is_library_value, outcome
from gamesolve._compiler.types.pacing import paced
from gamesolve._compiler.types.shapes import Value
from gamesolve._compiler.types.trust import is_own
from gamesolve._core.naming import is_library_module
from gamesolve._core.records import is_frozen
from gamesolve._identity.anatomy import VIEWS
from gamesolve._packing.records import field_names, is_number_type, take_apart

_VALUES = int, str, slice, enum.Enum, type, super, Raised
_GETTERS = (operator.itemgetter, operator.attrgetter)
_COLLECTIONS = (list, set, dict, collections.Counter, collections.deque)


def is_users(function: Any) -> bool:
    """Whether a function is part of somebody's rules, those of the bundled games included."""
    module = function.__globals__.get("__name__") or ""
    is_rules = module.startswith("gamesolve.games.") or not is_library_module(module)
    return is_rules and not function.__code__.co_filename.startswith("<attrs generated")


def may_fold(function: Any) -> bool:
    """Whether Python may evaluate a call while translating.

    Rules are pure by contract, but a library function, such as `random.choice`, need not be.
    """
    if isinstance(function, types.FunctionType):
        return is_users(function) and not inspect.isgeneratorfunction(function)
    if isinstance(function, type) and not is_own(function):
        return issubclass(function, enum.Enum) or field_names(function) is not None
    return False


def is_unchanging(value: Any) -> bool:
    cls: Any = type(value)
    if value is None or issubclass(cls, (*_VALUES, *_GETTERS, *VIEWS)) or is_number_type(cls):
        return True
    items = take_apart(value)
    if items is None:
        return is_library_value(value) and not isinstance(value, types.MethodType | types.BuiltinMethodType)
    return is_frozen(cls) and all(map(is_unchanging, paced(items)))


def fold_call(
    b: Context,
    function: Callable[..., Any],
    arguments: Sequence[Value],
    keywords: dict[str, Value] | None = None,
    *,
    is_cached: bool = False,
) -> Value | None:
    """Constant-fold a call, or give `None` if the call has to be compiled.

    A collection that each call makes anew is copied as the code runs, since its owner may change it.
    """
    read = b.try_call(function, arguments, keywords or {})
    made = read.result
    # All callers of a cached function share one result, as they share a module constant.
    if is_unchanging(made) or (is_cached and not isinstance(made, Iterator)):
        return b.keep(read, may_vary=True)
    if is_array(type(made)) and function is operator.getitem and made.base is not None:
        return b.keep(read)
    if type(made) not in _COLLECTIONS or getattr(made, "maxlen", None) is not None:
        return None
    if outcome(read.bound({})) is made:
        return b.keep(read, may_vary=True)
    if not all(map(is_unchanging, paced(made.items() if isinstance(made, dict) else made))):
        return None
    return b.run(copy.copy, b.keep(read, may_vary=True))
