"""`copy.copy` and `copy.deepcopy`."""

import collections
import enum
from typing import Any

from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations.lists import address_of
from gamesolve._compiler.prelude.support import by_variant, fault, refuse
from gamesolve._compiler.types.shapes import Buffer, Known, Value, as_record, known, python_class, within
from gamesolve._packing.records import is_number_type

_COLLECTIONS = list, set, dict, collections.deque
_HOOKS = "__copy__", "__deepcopy__"


@primitive
def _is_value(b: Context, value: Value, is_deep: Value) -> Value:
    """Whether a copy of the value could not be told from the value itself."""

    def is_value(shape: Any) -> bool:
        cls = python_class(shape)
        if cls in (None, str, float, range, type(None), frozenset) or (
            cls is tuple and not isinstance(shape, Known | Buffer)
        ):
            return True
        if not isinstance(cls, type) or is_number_type(cls) or issubclass(cls, enum.Enum):
            return isinstance(cls, type)
        fields = as_record(shape)
        if fields is None or cls is not shape.cls or any(b.member(cls, hook) for hook in _HOOKS):
            return False
        return not (isinstance(shape, Known) and is_deep.constant) or all(map(is_value, fields.items))

    def one(case: Value) -> Value:
        is_whole = python_class(case.shape) is frozenset or not is_deep.constant
        return known(all(map(is_value, [case.shape] if is_whole else within(case.shape))))

    return b.split(one, value)


def copy(x: Any) -> Any:
    return by_variant(_shallow, x)


def _shallow(x: Any) -> Any:
    if isinstance(x, _COLLECTIONS):
        return x.copy()
    if not _is_value(x, False):
        refuse("a copy of an object; use a tuple, a NamedTuple or a frozen class")
    return x


def deepcopy(x: Any) -> Any:
    return by_variant(_deep, x, set())


def _deep(value: Any, seen: set[int]) -> Any:
    if _is_value(value, True):
        return value
    if type(value) is tuple:
        return tuple([by_variant(_deep, item, seen) for item in value])
    if type(value) not in (list, set, dict):
        refuse("a deepcopy of anything but lists, tuples, sets, dicts and values that never change")
    inside: Any = value
    address = address_of(
        value if type(value) is list else inside.members if type(value) is set else inside.ordered
    )
    if address in seen:
        fault("deepcopy meets one collection twice; build a new one for each place")
    seen.add(address)
    if type(value) is list:
        return [by_variant(_deep, item, seen) for item in value]
    return (
        value.copy()
        if type(value) is set
        else {key: by_variant(_deep, item, seen) for key, item in value.items()}
    )
