"""What all of the prelude shares."""

from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.types.shapes import UnsupportedError, Value, known

NOTHING = object()
"""This marks an argument that was not given, or a result that has not been found yet."""


@primitive
def present(b: Context, value: Value) -> Value:
    """Give a value back with `NOTHING` ruled out of its shape."""
    return b.split(lambda case: b.fail("a value is missing") if case == known(NOTHING) else case, value)


@primitive
def plain(b: Context, value: Value) -> Value:
    """Convert a member of a `StrEnum` or the like to its string or number, and leave any other value."""
    return b.plain(value)


@primitive
def refuse(b: Context, what: Value) -> Value:
    raise UnsupportedError(what.constant)


@primitive
def fault(b: Context, message: Value) -> Value:
    b.fail(message.constant)


@primitive
def by_variant(b: Context, function: Value, value: Value, *rest: Value) -> Value:
    """Call a function on each shape that the value may have, so that its tests of the class are settled."""
    return b.split(lambda case: b.call(function, [case, *rest], {}), value)
