"""What code, classes and objects are made of, as far as it may bear on a game's rules."""

import enum
import functools
import gc
import inspect
import sys
import types
from abc import ABC
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Generic, Protocol

from gamesolve._core.bases import is_game_class
from gamesolve._core.naming import is_library_class, is_library_module
from gamesolve._core.records import cached_getters, is_from_attrs
from gamesolve._identity.mentions import filled_attributes, read_code

ATOMS = frozenset((int, bool, float, complex, str, bytes, type(None), type(Ellipsis)))
PLAIN_DATA = ATOMS | {tuple, frozenset}
VIEWS: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
ABSENT: Any = object()
"""This marker stands for the value of a name that has none."""

_BASES_WITHOUT_DATA: tuple[Any, ...] = (ABC, Generic, Protocol)
_BOOKKEEPING = frozenset(
    ("_abc_impl", "_attrs_cached_hash", "__orig_class__", "__getstate__", "__setstate__")
) | {"__annotate__", "__annotate_func__"}
_CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__")
_SET_BY_ENUM = frozenset(("__new__", "__new_member__", "__repr__", "__str__", "__format__", "__reduce_ex__"))
_METHODS = (types.FunctionType, functools.partialmethod, functools.singledispatchmethod)


def game_classes(cls: type) -> list[type]:
    """The classes that a game's rules may come from, mixins included."""
    return [base for base in cls.__mro__[:-1] if base not in _BASES_WITHOUT_DATA]


def version_of(cls: type) -> int | None:
    """The integer `version` that a class itself sets."""
    version = vars(cls).get("version")
    return version if type(version) is int else None


def is_pinned(cls: type) -> bool:
    """Whether all of a game's classes have a `version`, so that none of its code is in its id."""
    return all(version_of(base) is not None for base in game_classes(cls))


def attributes_of(instance: object) -> tuple[tuple[str, Any], ...]:
    """An object's own attributes, less those that cached properties fill in as they are used."""
    cls = type(instance)
    found = {
        name: value
        for name, value in getattr(instance, "__dict__", {}).items()
        if not isinstance(getattr(cls, name, None), functools.cached_property) or _is_set_by_init(cls, name)
    }
    for owner in cls.__mro__[:-1]:
        members = vars(owner)
        if members.get("__slots__"):
            fields = [field.name for field in members.get("__attrs_attrs__", ())]
            for name, slot in members.items():
                if type(slot) is types.MemberDescriptorType and (
                    "__attrs_attrs__" not in members or name in fields or _is_set_by_init(cls, name)
                ):
                    value = read_slot(slot, instance)
                    if value is not ABSENT:
                        found[name] = value
    return tuple(sorted(pair for pair in found.items() if pair[0] not in _BOOKKEEPING))


def cached_values(instance: object) -> Iterator[tuple[str, Any, Callable[[Any], Any]]]:
    """What an object holds under its cached properties: each name, value and getter."""
    cls, own = type(instance), own_dict(instance)
    getters = dict(pair for base in game_classes(cls)[::-1] for pair in cached_getters(base).items())
    for name, getter in getters.items():
        slot = getattr(cls, name, None)
        value = (
            read_slot(slot, instance) if type(slot) is types.MemberDescriptorType else own.get(name, ABSENT)
        )
        if value is not ABSENT:
            yield name, value, getter


def own_dict(instance: object) -> Any:
    """An object's `__dict__`, or else an empty one. A `__getattr__` of the user's is not asked."""
    try:
        return object.__getattribute__(instance, "__dict__")
    except AttributeError:
        return {}


@functools.lru_cache(maxsize=1024)
def slots_of(cls: type) -> tuple[tuple[str, Any], ...]:
    members = (pair for base in cls.__mro__ if vars(base).get("__slots__") for pair in members_of(base))
    return tuple(pair for pair in members if type(pair[1]) is types.MemberDescriptorType)


def read_slot(slot: Any, instance: object) -> object:
    """The value in a slot, or `ABSENT`. Unlike `getattr`, this does not fill a cached property."""
    try:
        return slot.__get__(instance)
    except AttributeError:
        return ABSENT


def is_memo(cls: type, name: str, called: Callable[[str], bool] = bool) -> bool:
    """Whether a method of the class whose name passes `called` fills the object under an attribute."""
    methods = (
        inspect.unwrap(member)
        for base in cls.__mro__[:-1]
        for method_name, member in vars(base).items()
        if type(member) is types.FunctionType and called(method_name)
    )
    return any(
        name in filled_attributes(method.__code__) for method in methods if hasattr(method, "__code__")
    )


def _is_set_by_init(cls: type, name: str) -> bool:
    """Whether a constructor may have stored its own value in place of a cached property's."""
    methods = (vars(base).get(constructor) for base in cls.__mro__[:-1] for constructor in _CONSTRUCTORS)
    codes = (method.__code__ for method in methods if isinstance(method, types.FunctionType))
    return any(name in read_code(code).names for code in codes)


def read_cell(cell: types.CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return ABSENT


def closure_of(function: Any) -> list[Any]:
    return [value for value in map(read_cell, function.__closure__ or ()) if value is not ABSENT]


def hints_in(annotated: Any) -> Iterable[Any]:
    """The type hints of a class or a function. Those that Python has not evaluated come as text."""
    if sys.version_info >= (3, 14) and annotated.__annotate__ is not None:
        import annotationlib

        try:
            return annotationlib.get_annotations(annotated, format=annotationlib.Format.STRING).values()
        except Exception:  # Not every expression can be turned back into text.
            return ()
    return annotated.__annotations__.values()  # type: ignore[no-any-return]


def factory_arguments(cls: type) -> Iterator[tuple[str, Any]]:
    """What may tell apart the classes that one function makes, which share a name and a `version`."""
    for name, member in members_of(cls):
        if type(member) is types.MemberDescriptorType or is_from_attrs(member):
            continue
        if type(member) is types.FunctionType and member.__qualname__.startswith(f"{cls.__qualname__}."):
            member = member.__defaults__, member.__kwdefaults__, tuple(closure_of(member))
            if member == (None, None, ()):
                continue
        yield name, member


def members_of(cls: type) -> Iterator[tuple[str, Any]]:
    """The members of a class that may bear on the rules. Of the special ones, only methods do."""
    is_reserved = is_enums_own if issubclass(cls, enum.Enum) else is_special
    for name, member in sorted(vars(cls).items()):
        if name in _BOOKKEEPING or (name == "__hash__" and is_from_attrs(member)):  # That one is salted.
            continue
        if not is_reserved(name) or isinstance(member, _METHODS) or hasattr(member, "__wrapped__"):
            yield name, member


def borrowed_operators(cls: type, members: Iterable[tuple[str, Any]]) -> tuple[tuple[str, Any], ...]:
    """The special methods that `members_of` leaves out for not being functions: `__lt__ = int.__gt__`."""
    others = sorted(vars(cls).keys() - dict(members).keys() - _BOOKKEEPING - _SET_BY_ENUM - {"__hash__"})
    return tuple((name, vars(cls)[name]) for name in others if is_special(name) and callable(vars(cls)[name]))


def patches_of(cls: type) -> tuple[tuple[str, Any], ...]:
    """The user's code that has been put into one of our own classes, for which no `version` stands."""
    return tuple(pair for pair in members_of(cls) if _is_foreign(pair[1])) if is_library_class(cls) else ()


def _is_foreign(member: Any) -> bool:
    if type(member) in PLAIN_DATA:
        return False
    for wrapped in () if type(member) is types.FunctionType else ("__func__", "fget", "func"):
        member = getattr(member, wrapped, member) if is_library_class(type(member)) else member
    if type(member) is types.FunctionType:
        return not is_library_module(member.__globals__.get("__name__")) and not is_from_attrs(member)
    return callable(member) and not is_library_class(type(member))


def is_bookkeeping(owner: object, name: str, value: object) -> bool:
    """Whether an attribute is one that Python and its libraries keep, and may add at any time."""
    is_reserved = is_special(name) or (
        issubclass(type(owner), enum.Enum | enum.EnumType) and is_enums_own(name) and name != "_value_"
    )
    return name in _BOOKKEEPING or (
        is_reserved and not (callable(value) or hasattr(value, "__wrapped__") or value is ABSENT)
    )


def is_enums_own(name: str) -> bool:
    return name[0] == "_" == name[-1]


@functools.lru_cache(maxsize=4096)
def is_special(name: str) -> bool:
    return name[:2] == "__" == name[-2:]


def is_plain(cls: type) -> bool:
    """Whether an object's attributes are all that it holds, which is not so of an int or a `Path`."""
    return not any(
        "__new__" in vars(base) or (is_library_class(base) and not base.__module__.startswith("gamesolve."))
        for base in cls.__mro__[:-1]
        if base not in _BASES_WITHOUT_DATA
    )


def is_plain_data(items: Collection[Any], on_layer: Callable[[Collection[Any]], object] = len) -> bool:
    """Whether some values are all numbers, strings, and tuples and frozensets of them.

    Tables are large, so this goes a layer at a time and leaves the loops to built-ins.
    """
    while not (kinds := set(map(type, items))) <= ATOMS:
        on_layer(items)
        if not kinds <= PLAIN_DATA:
            return False
        items = gc.get_referents(*items)
    return True


def is_sentinel(value: object) -> bool:
    """Whether nothing but its identity tells an object from the next one of its class."""
    members = {name for base in type(value).__mro__[:-1] for name in vars(base)}
    return all(map(is_special, members)) and not (members & {"__call__", "__eq__"} or attributes_of(value))


def may_be_piece(cls: Any, names: set[str]) -> bool:
    """Whether a class's values could be inside a state, and it has a member with one of these names."""
    if cls.__hash__ in (None, object.__hash__) or is_game_class(cls) or is_library_class(cls):
        return False
    if issubclass(cls, enum.Enum) and "value" in names:
        return True
    return any(
        not is_special(name) and type(vars(base)[name]) is not types.MemberDescriptorType
        for base in cls.__mro__
        if not is_library_class(base)
        for name in names & vars(base).keys()
    )
