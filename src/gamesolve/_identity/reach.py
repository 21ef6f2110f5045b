"""Finds the objects that a game's rules can reach without a state, whose identity may therefore matter."""

import contextlib
import enum
import gc
import importlib.util
import operator
import sys
import types
from collections.abc import Collection, Iterable, MutableMapping, MutableSequence, MutableSet, Sized
from typing import Any

import attrs

from gamesolve._core.bases import is_game_class
from gamesolve._core.contents import Doubt
from gamesolve._core.naming import is_library_class, is_library_module
from gamesolve._core.objects import stored_attributes
from gamesolve._core.records import is_from_attrs, is_from_dataclasses
from gamesolve._core.rules import Rules
from gamesolve._identity.anatomy import ABSENT, ATOMS, closure_of, is_plain_data, is_special, read_cell
from gamesolve._identity.indirect import REFERENCES, target_of
from gamesolve._identity.mentions import REFLECTION, filled_attributes, filled_variables, read_code
from gamesolve._identity.walk import Walk

_BOOKKEEPERS = ("__deepcopy__", "__hash__", "__repr__", "__str__")  # Their use of `id` decides nothing.
_CONSTRUCTORS = ("__init__", "__post_init__", "__attrs_post_init__")


class Reach(Walk):
    """A walk from the rules' methods. Of a game or a class, it takes only the members that some code names.

    So a start that only `start` uses is not reached.
    """

    def __init__(self, rules: Rules, pieces: Iterable[Any]) -> None:
        super().__init__()
        self.doubt = Doubt.NONE
        """How far the rules may tell objects apart in ways that the walk cannot follow."""
        self._waiting: list[Any] = [*filter(callable, attrs.astuple(rules, recurse=False)), *pieces]
        self._unnamed: list[tuple[str, Any]] = []
        self._variables: list[tuple[str, Any]] = []
        self._filled: set[str] = set()
        while self._waiting:
            while self._waiting:
                self._take(self._waiting.pop())
            self._add_mentioned()
            reflects = not REFLECTION.isdisjoint(self._names)
            members, self._unnamed = self._unnamed, []
            for pair in members:
                if reflects or pair[0] in self._names or is_special(pair[0]):
                    self._variables.append(pair)
                    self.add(pair[1])
                else:
                    self._unnamed.append(pair)
        self.objects = {address: value for address, (_, value) in self._seen.items()}
        """All that was reached, by `id`."""
        if self.unrecognisable is not None:
            self.doubt = max(self.doubt, Doubt.OBJECTS)

    @property
    def stores(self) -> list[Sized]:
        """The containers that the rules have code to fill."""
        found = (value for name, value in self._variables if name in self._filled)
        return [value for value in found if isinstance(value, MutableMapping | MutableSet | MutableSequence)]

    def add(self, value: Any) -> None:
        self._waiting.append(value)

    def _add_parts(self, *parts: Any) -> None:
        self._waiting += parts

    def _add_named(self, pairs: Collection[tuple[str, Any]]) -> None:
        self._variables += pairs
        self._waiting += [value for _, value in pairs]

    def _take(self, value: Any) -> None:
        kind = type(value)
        if kind in ATOMS or id(value) in self._seen or value is ABSENT:
            return
        self._seen[id(value)] = 0, value
        if issubclass(kind, type):
            if not is_library_class(value):
                skipped = _CONSTRUCTORS if is_game_class(value) else ()
                self._unnamed += [pair for pair in vars(value).items() if pair[0] not in skipped]
                self._add_parts(kind, *value.__bases__, *(value if issubclass(value, enum.Enum) else ()))
        elif is_game_class(kind):
            self._unnamed += stored_attributes(value).items()
            self.add(kind)
        elif issubclass(kind, REFERENCES):
            self.add(target_of(value))
        elif kind in (operator.attrgetter, operator.methodcaller):
            self._names.add(kind.__name__)
            self._waiting += gc.get_referents(value)
        elif kind is property:
            self._add_parts(value.fget, value.fset)
        elif kind in (types.FunctionType, types.MethodType) or issubclass(kind, types.ModuleType):
            self._add_if_code(value)
        elif kind is not types.FrameType and not kind.__module__.startswith("gamesolve._"):
            parts = gc.get_referents(value)
            if kind.__dictoffset__ > 0 or not is_library_class(kind):
                self._variables += stored_attributes(value).items()
            if getattr(kind, "__name__", "") == "ndarray" and value.dtype == "object":
                parts = value.ravel().tolist()
            self._waiting += () if is_plain_data(parts) else parts

    def _add_function(self, function: Any) -> None:
        code, namespace = function.__code__, function.__globals__
        if is_from_attrs(function):  # It may call the user's converters, validators and factories.
            self._add_parts(function.__defaults__, *[namespace[n] for n in namespace if "__attr_" in n])
        elif is_from_dataclasses(function) or is_library_module(namespace.get("__name__")):
            self._add_parts(function.__defaults__, vars(function), *closure_of(function))
        else:
            self._add_code(function)
            self._add_closure(function)
            self._variables += zip(code.co_freevars, map(read_cell, function.__closure__ or ()), strict=True)
            self._filled |= filled_attributes(code) | filled_variables(code)
            built_ins = set(read_code(code).global_names).difference(namespace)
            if function.__name__ not in _BOOKKEEPERS:
                doubt = (
                    Doubt.ALL if "id" in built_ins else Doubt.OBJECTS if "hash" in built_ins else Doubt.NONE
                )
                self.doubt = max(self.doubt, doubt)

    def _add_import(self, name: str, namespace: dict[str, Any], members: Any, level: int) -> None:
        with contextlib.suppress(ImportError):
            name = importlib.util.resolve_name("." * level + name, namespace.get("__package__"))
            self.add(sys.modules.get(name if members else name.partition(".")[0]))
