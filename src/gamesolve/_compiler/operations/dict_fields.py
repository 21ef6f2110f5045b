"""Tells apart the values of a state's dict that is used as a record, such as {"board": ..., "turn": ...}.

All of a dict's values have one shape. So `state["turn"]` is narrowed to the kinds of value that have been
seen under that key, and any other is a fault.
"""

from collections.abc import Hashable

from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.operations.lists import origin_of
from gamesolve._compiler.types.shapes import Buffer, Shape, TaggedUnion, Value, python_class, variants_of


def declare(b: Context, key: str, shape: Shape) -> None:
    """Note that a state has a value of this shape under this key."""
    for variant in variants_of(shape):
        b.assumptions.add(("under", key), python_class(variant))
        b.assumptions.add(("under", key), _kind(b, variant))


def _kind(b: Context, shape: Shape) -> Hashable:
    """The class, or for a list or a box of a state's, which one it is."""
    if isinstance(shape, Buffer) and b.assumptions.holds(("unpacked", origin_of(shape.site))):
        return origin_of(shape.site)
    return python_class(shape)  # type: ignore[no-any-return]


def _kinds_under(b: Context, key: Value) -> list[Hashable]:
    return b.assumptions.members(("under", key.constant)) if key.is_known and key.cls is str else []


def note_store(b: Context, key: Value, value: Value) -> None:
    if _kinds_under(b, key):
        declare(b, key.constant, value.shape)


def narrowed(b: Context, key: Value, value: Value) -> Value:
    kinds = _kinds_under(b, key) if isinstance(value.shape, TaggedUnion) else []
    if not any(_kind(b, variant) in kinds for variant in variants_of(value.shape)):
        return value
    complaint = f"a dict has a new kind of value under {key.constant!r}"
    return b.split(lambda case: case if _kind(b, case.shape) in kinds else b.fail(complaint), value)
