"""The walk over the code and data that a game's rules can reach.

It has two users. `Fingerprint` hashes what the walk meets into the rules' id, and `Snapshot` guards it
against edits. Ids are inside users' files, so neither the order of the walk nor what it adds may change.
"""

import builtins
import enum
import functools
import sys
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any, ForwardRef, get_args, get_origin

from gamesolve._core.naming import is_library_class, is_library_module
from gamesolve._identity.anatomy import ABSENT, borrowed_operators, closure_of, members_of, read_cell
from gamesolve._identity.indirect import added_builtin, reflected
from gamesolve._identity.mentions import DYNAMIC_LOOKUPS, read_code


class Walk(ABC):
    """Finds the parts of functions, classes, modules and wrappers. A subclass says what becomes of them."""

    def __init__(self) -> None:
        self.unrecognisable: str | None = None
        """The first thing met that no other process could recognise."""
        self._seen: dict[int, tuple[int, Any]] = {}
        """Each object met so far and its number, by `id`. Holding it keeps that from being reused."""
        self._names = {"__getattr__"}
        """Every word that the code met so far might use as the name of an attribute."""
        self._modules: list[types.ModuleType] = []
        self._namespaces: dict[int, dict[str, Any]] = {}
        """The globals of the functions met so far, by `id`."""
        self._followed: set[tuple[int, str]] = set()

    @abstractmethod
    def add(self, value: Any) -> None:
        """Take in a value and all that it reaches."""

    @abstractmethod
    def _add_parts(self, *parts: Any) -> None:
        """Take in some values that belong together."""

    @abstractmethod
    def _add_named(self, pairs: Collection[tuple[str, Any]]) -> None:
        """Take in some values that each come with a name."""

    @abstractmethod
    def _add_function(self, function: Any) -> None:
        """Take in a function, whether it is the user's, a library's or generated."""

    @abstractmethod
    def _add_import(self, name: str, namespace: dict[str, Any], members: Any, level: int) -> None:
        """Take in the module that an `import` statement inside a function gives."""

    def _add_unrecognisable(self, what: str, value: object) -> None:
        """Note something that no other process could recognise."""
        self.unrecognisable = self.unrecognisable or what

    def _read(self, owner: object, name: str, read: Callable[..., Any], *arguments: Any) -> Any:
        """Read a variable that the user could assign to. `owner` and `name` tell it from all others."""
        return read(*arguments)

    def _look_up(self, namespace: dict[str, Any], name: str) -> Any:
        return self._read(namespace, name, namespace.get, name, ABSENT)

    def _add_if_code(self, value: Any) -> bool:
        """Take in a function, a module, a type hint or a wrapper around one. It is false for mere data."""
        kind = type(value)
        if kind is types.FunctionType:
            self._add_function(value)
        elif kind is types.MethodType:
            self._add_parts(kind, value.__func__, value.__self__)
        elif isinstance(value, types.ModuleType):
            self._add_parts(kind, value.__name__)
            if not is_library_module(value.__name__):
                self._modules.append(value)
        elif kind in (property, enum.property, types.DynamicClassAttribute):
            self._add_parts(kind, value.fget)
        elif kind in (functools.cached_property, functools.singledispatchmethod):
            self._add_parts(kind, getattr(value, "dispatcher", value.func))
        elif kind in (types.MemberDescriptorType, types.GetSetDescriptorType):
            self._add_parts(kind, value.__name__)
        elif kind is ForwardRef and sys.version_info >= (3, 14):  # The rest of it is a scope.
            self._add_parts(kind, value.__forward_arg__)
        elif get_origin(value) is not None:
            self._add_parts(kind, get_origin(value), get_args(value))
        elif is_library_class(kind) and hasattr(value, "__wrapped__"):
            self._add_parts(kind, value.__wrapped__)
        else:
            return False
        return True

    def _add_members(self, cls: type) -> None:
        self._add_named(members := tuple(members_of(cls)))
        if operators := borrowed_operators(cls, members):
            self._add_named(operators)
        if issubclass(cls, enum.Enum):
            self._add_named(cls.__members__.items())

    def _add_code(self, function: Any) -> None:
        """Take in a function's bytecode, its defaults, and the globals and modules that it names."""
        code = read_code(self._read(function, "__code__", getattr, function, "__code__"))
        defaults = [  # Where there are none, no call would be changed by new ones.
            getattr(function, name) and self._read(function, name, getattr, function, name)
            for name in ("__defaults__", "__kwdefaults__")
        ]
        self._add_parts(code.digest, *defaults)
        self._names.update(code.names)
        namespace = self._namespaces[id(function.__globals__)] = function.__globals__
        found = [(name, self._look_up(namespace, name)) for name in code.global_names]
        self._add_named([(name, value) for name, value in found if name in namespace])
        for name in code.global_names:
            if name not in namespace and added_builtin(name) is not ABSENT:
                self._add_parts(name, self._look_up(vars(builtins), name))
        for name in DYNAMIC_LOOKUPS.intersection(code.global_names).difference(namespace):
            self._add_unrecognisable(f"a call of {name} in {function.__qualname__}", function)
            self._add_parts(*[self._look_up(namespace, key) for key in sorted(code.names & namespace.keys())])
        for name, members, level in code.imports:
            self._add_import(name, namespace, members, level)

    def _add_closure(self, function: Any) -> None:
        """Take in a function's attributes and the variables that it closes over."""
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if name != "__class__":  # Only Python sets that one.
                self._read(cell, name, read_cell, cell)
        self._add_parts(vars(function) or None, tuple(closure_of(function)))

    def _add_mentioned(self) -> None:
        """Follow `thing.name` for each name in the code so far, where `thing` is a user's module or class."""
        for namespace in map(vars, tuple(self._modules)):
            for name in sorted(self._names & namespace.keys()):
                if (id(namespace), name) not in self._followed:
                    self._followed.add((id(namespace), name))
                    self._add_parts(name, self._look_up(namespace, name))
        for cls in self._users_classes() if self._names & {"__subclasses__", "metadata"} else ():
            for name, value in reflected(cls, self._names):
                if (id(cls), name) not in self._followed:
                    self._followed.add((id(cls), name))
                    self._add_parts(name, value)

    def _users_classes(self) -> list[type]:
        classes = (value for _, value in self._seen.values() if issubclass(type(value), type))
        return [cls for cls in classes if not is_library_class(cls)]
