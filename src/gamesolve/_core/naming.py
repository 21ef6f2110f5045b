"""Which classes and functions another process would know by their names."""

import os
import sys
from typing import Any

_STANDARD_DIRECTORY = os.path.dirname(os.__file__) + os.sep
_LIBRARIES = frozenset(("attr", "attrs", "gamesolve", "numpy", "typing_extensions"))
IMMUTABLE_TYPE = 1 << 8  # The flag of a class written in C.


def is_findable(named: Any) -> bool:
    """Whether a class's or function's name leads back to it. One made inside a function has no such name."""
    found: object = sys.modules.get(named.__module__)
    for name in named.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is named


def full_name(named: Any) -> str:
    """A class's or function's `module:qualname`. A script goes by the name it is imported under."""
    module = named.__module__
    if module in ("__main__", "__mp_main__"):
        script = sys.modules.get(module)
        stem = os.path.splitext(os.path.basename(getattr(script, "__file__", None) or "__main__"))[0]
        module = getattr(getattr(script, "__spec__", None), "name", stem)
    return f"{module}:{named.__qualname__}"


def is_library_module(name: str | None) -> bool:
    """Whether a module is one that users do not edit: Python's, ours, or one of a few others."""
    top = (name or "").partition(".")[0]
    if top in sys.stdlib_module_names and top in sys.modules:
        # A user's own code.py or queue.py may hide the standard one.
        path = getattr(sys.modules[top], "__file__", None) or ""
        return not path.endswith(".py") or path.startswith(_STANDARD_DIRECTORY)
    return top in _LIBRARIES


def is_library_class(cls: type) -> bool:
    # A user's class made by a call, such as type(...), may claim to come from `abc` or `types`.
    return bool(cls.__flags__ & IMMUTABLE_TYPE) or (is_library_module(cls.__module__) and is_findable(cls))
