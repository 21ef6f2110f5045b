"""Exceptions that rules raise and catch. Compiled code keeps only the class of one."""

from typing import Any

from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.types.markers import EXCEPTION
from gamesolve._compiler.types.shapes import Value, known, record

_BASES = ArithmeticError, Exception, IndexError, KeyError, LookupError, RuntimeError, TypeError, ValueError
_CONSTRUCTORS = "__new__", "__init__"


def is_plain(b: Context, cls: Any) -> bool:
    """Whether it is a class of exception that takes any arguments, and runs no code when it is called."""
    if type(cls) is not type or not issubclass(cls, Exception):
        return False
    b.guard_class(cls)
    own = (base for base in cls.__mro__ if base not in (*_BASES, BaseException, object))
    return all(vars(base).keys().isdisjoint(_CONSTRUCTORS) for base in own)


def new_exception(cls: type) -> Value:
    return record(EXCEPTION, [known(cls)])


@primitive
def throw(b: Context, cls: Value) -> Value:
    """Raise from the prelude an exception of just the class that Python raises, which rules may catch."""
    b.throw(cls.constant, "this raises an exception")
