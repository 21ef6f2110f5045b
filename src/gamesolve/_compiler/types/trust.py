"""Which code is the library's own, as its module's name tells. Moving such code changes what compiles."""

import re

_KERNEL = r"gamesolve\..*\.kernel\."
_is_kernel = re.compile(_KERNEL).match
_is_own = re.compile(rf"{_KERNEL}|gamesolve\.(_compiler|_packing|_bot\.searches)\.").match


def is_own_module(name: object) -> bool:
    """Whether nobody edits or patches the module, so that what is read from it needs no guard."""
    return _is_own(str(name)) is not None


def is_own(thing: object) -> bool:
    """Whether a class or a function comes from a module that `is_own_module`."""
    return is_own_module(getattr(thing, "__module__", ""))


def is_kernel_module(name: object) -> bool:
    """Whether the module is in a package named `kernel`, whose own arithmetic wraps around unchecked."""
    return _is_kernel(str(name)) is not None
