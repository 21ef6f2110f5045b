"""What code, classes and objects are made of, as far as it may bear on a game's rules."""

import contextlib
import dis
import enum
import functools
import hashlib
import sys
import types
from abc import ABC
from collections.abc import Iterator
from typing import Any, Generic, NamedTuple, Protocol

from gamesolve._core.records import is_from_attrs
from gamesolve._identity.naming import is_library_class
from gamesolve.game import Game

_BASES_WITHOUT_DATA: tuple[Any, ...] = (ABC, Generic, Protocol)
_BOOKKEEPING = frozenset(
    ("_abc_impl", "_attrs_cached_hash", "__orig_class__", "__getstate__", "__setstate__")
)
_CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__")
_METHODS = (types.FunctionType, functools.partialmethod, functools.singledispatchmethod)


class Code(NamedTuple):
    digest: str
    names: frozenset[str]
    """Every word that the code might use as the name of an attribute."""
    global_names: tuple[str, ...]
    imports: tuple[tuple[Any, ...], ...]


@functools.lru_cache(maxsize=4096)
def read_code(code: types.CodeType) -> Code:
    """What a function's code is and mentions, its inner functions included. Line numbers do not count."""
    inner = [read_code(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    body = (
        (sys.implementation.cache_tag, code.co_code, code.co_exceptiontable, code.co_flags),
        (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars),
        (code.co_argcount, code.co_kwonlyargcount, code.co_posonlyargcount),
        code.co_consts,
    )
    digest = hashlib.sha256(_literal(body).encode()).hexdigest()

    names = {*code.co_names, *(word for word in code.co_consts if isinstance(word, str))}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    global_names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    imports = [
        (step.argval, steps[at - 1].argval, steps[at - 2].argval)
        for at, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    for part in inner:
        names |= part.names
        global_names += part.global_names
        imports += part.imports
    return Code(digest, frozenset(names), tuple(dict.fromkeys(global_names)), tuple(imports))


def _literal(constant: object) -> str:
    if isinstance(constant, types.CodeType):
        return read_code(constant).digest
    if isinstance(constant, tuple):
        return f"({','.join(map(_literal, constant))})"
    if isinstance(constant, frozenset):
        return f"{{{','.join(sorted(map(_literal, constant)))}}}"
    return hex(constant) if type(constant) is int else ascii(constant)


def game_classes(cls: type) -> list[type]:
    """The classes that a game's rules may come from, mixins included."""
    return [base for base in cls.__mro__[:-1] if base not in _BASES_WITHOUT_DATA]


def version_of(cls: type) -> int | None:
    """The integer `version` that a class itself sets."""
    version = vars(cls).get("version")
    return version if type(version) is int else None


def attributes_of(instance: object) -> tuple[tuple[str, Any], ...]:
    """An object's own attributes, less those that cached properties fill in as they are used."""
    cls = type(instance)
    found = {
        name: value
        for name, value in getattr(instance, "__dict__", {}).items()
        if not isinstance(getattr(cls, name, None), functools.cached_property) or _is_set_at_birth(cls, name)
    }
    for owner in cls.__mro__[:-1]:
        members = vars(owner)
        if members.get("__slots__"):
            fields = [field.name for field in members.get("__attrs_attrs__", ())]
            for name, slot in members.items():
                if type(slot) is types.MemberDescriptorType and (
                    "__attrs_attrs__" not in members or name in fields or _is_set_at_birth(cls, name)
                ):
                    with contextlib.suppress(AttributeError):
                        found[name] = slot.__get__(instance)
    return tuple(sorted(pair for pair in found.items() if pair[0] not in _BOOKKEEPING))


def _is_set_at_birth(cls: type, name: str) -> bool:
    """Whether a constructor may have stored its own value in place of a cached property's."""
    methods = (vars(base).get(constructor) for base in cls.__mro__[:-1] for constructor in _CONSTRUCTORS)
    codes = (method.__code__ for method in methods if isinstance(method, types.FunctionType))
    return any(name in read_code(code).names for code in codes)


def closure_of(function: Any) -> Iterator[Any]:
    for cell in getattr(function, "__closure__", None) or ():
        with contextlib.suppress(ValueError):  # An empty cell.
            yield cell.cell_contents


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
    for name, member in sorted(vars(cls).items()):
        if name in _BOOKKEEPING or (name == "__hash__" and is_from_attrs(member)):  # That one is salted.
            continue
        is_special = is_enums_own(name) if issubclass(cls, enum.Enum) else _is_special(name)
        if not is_special or isinstance(member, _METHODS) or hasattr(member, "__wrapped__"):
            yield name, member


def is_enums_own(name: str) -> bool:
    return name[0] == "_" == name[-1]


def _is_special(name: str) -> bool:
    return name[:2] == "__" == name[-2:]


def is_plain(cls: type) -> bool:
    """Whether an object's attributes are all that it holds, which is not so of an int or a `Path`."""
    return not any(
        "__new__" in vars(base) or (is_library_class(base) and not base.__module__.startswith("gamesolve."))
        for base in cls.__mro__[:-1]
        if base not in _BASES_WITHOUT_DATA
    )


def is_sentinel(value: object) -> bool:
    """Whether nothing but its identity tells an object from the next one of its class."""
    members = {name for base in type(value).__mro__[:-1] for name in vars(base)}
    return all(map(_is_special, members)) and not (members & {"__call__", "__eq__"} or attributes_of(value))


def lends(cls: Any, names: set[str]) -> bool:
    """Whether a class could be part of a state, and has behaviour that goes by one of these names."""
    if cls.__hash__ in (None, object.__hash__) or Game in cls.__mro__ or is_library_class(cls):
        return False
    if issubclass(cls, enum.Enum) and "value" in names:
        return True
    return any(
        not _is_special(name) and type(vars(base)[name]) is not types.MemberDescriptorType
        for base in cls.__mro__
        if not is_library_class(base)
        for name in names & vars(base).keys()
    )
