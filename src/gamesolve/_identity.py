"""Names for a game's rules, so that nothing proved or compiled for one game is used for another."""

import builtins
import contextlib
import dis
import enum
import functools
import hashlib
import importlib
import re
import sys
import types
import uuid
import weakref
from collections.abc import Iterator
from typing import Any, get_args

from gamesolve._rules import Rules

_ATOMS = (bool, float, complex, str, bytes, range, type(None), type(Ellipsis))
_LIBRARIES = sys.stdlib_module_names | {"attr", "attrs", "gamesolve", "numpy", "typing_extensions"}
# These differ between processes and say nothing about the rules.
_NOISE = frozenset(
    ("__hash__", "__repr__", "__getstate__", "__setstate__", "_abc_impl", "_value2member_map_")
)


class LocalId:
    """The id of rules that cannot be encoded. It belongs to one game object in one process."""

    def __init__(self, token: str, reason: str) -> None:
        self.token = token
        self.reason = reason

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LocalId) and self.token == other.token

    def __hash__(self) -> int:
        return hash(self.token)


def rules_id(rules: Rules, state_type: type) -> str | LocalId:
    """The prefix of a game's keys in a user's cache. A class's own `version` stands for its code."""
    return _identify(rules, state_type, trust_versions=True)


def code_id(rules: Rules, state_type: type) -> str | LocalId:
    """Like `rules_id`, but it changes with the code whatever `version` says."""
    return _identify(rules, state_type, trust_versions=False)


def _identify(rules: Rules, state_type: type, *, trust_versions: bool) -> str | LocalId:
    digest = _Digest(trust_versions)
    try:
        digest.add_game(rules, state_type)
    except RecursionError:
        digest.opaque = "data that is nested too deeply"
    text = hashlib.sha256("\0".join(digest.words).encode(errors="surrogatepass")).hexdigest()[:32]
    return text if digest.opaque is None else LocalId(text + _nonce(rules.game), digest.opaque)


_nonces: dict[int, str] = {}


def _nonce(game: object) -> str:
    if id(game) not in _nonces:
        _nonces[id(game)] = uuid.uuid4().hex
        weakref.finalize(game, _nonces.pop, id(game), None)
    return _nonces[id(game)]


def _is_library(module: str | None) -> bool:
    """Whether a module's contents are known by name alone."""
    top = (module or "").partition(".")[0]
    if top in sys.stdlib_module_names:  # A user's own code.py or queue.py may hide the standard one.
        path = getattr(sys.modules.get(top), "__file__", None)
        return path is None or path.startswith((sys.base_prefix, sys.base_exec_prefix))
    return top in _LIBRARIES


@functools.lru_cache(maxsize=4096)
def _read_code(code: types.CodeType) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """A digest of the code without its line numbers, the names it mentions, and the modules it imports."""
    digest = _Digest(trust_versions=False)
    digest.add((code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, code.co_freevars))
    digest.add((code.co_argcount, code.co_kwonlyargcount, code.co_posonlyargcount))
    names = list(code.co_names)
    instructions = list(dis.get_instructions(code))
    imports = [
        "." * instructions[at - 2].argval + instruction.argval
        for at, instruction in enumerate(instructions)
        if instruction.opname == "IMPORT_NAME" and isinstance(instructions[at - 2].argval, int)
    ]
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            text, inner_names, inner_imports = _read_code(constant)
            digest.add(text)
            names += inner_names
            imports += inner_imports
        else:
            digest.add(constant)
            if isinstance(constant, str) and constant.isidentifier():  # As in getattr(config, "LIMIT").
                names.append(constant)
    text = hashlib.sha256("\0".join(digest.words).encode(errors="surrogatepass")).hexdigest()
    return text, tuple(dict.fromkeys(names)), tuple(imports)


def _attributes(instance: object) -> Iterator[tuple[str, Any]]:
    """An object's own attributes, less those that cached properties fill in as they are used."""
    cls = type(instance)
    for name, value in getattr(instance, "__dict__", {}).items():
        if name != "__orig_class__" and not isinstance(getattr(cls, name, None), functools.cached_property):
            yield name, value
    for owner in cls.__mro__[:-1]:
        members = vars(owner)
        if not members.get("__slots__"):
            continue
        fields = [field.name for field in members.get("__attrs_attrs__", ())]
        for name, slot in members.items():
            if isinstance(slot, types.MemberDescriptorType) and (
                "__attrs_attrs__" not in members or name in fields
            ):
                with contextlib.suppress(AttributeError):
                    yield name, slot.__get__(instance)


class _Digest:
    """Writes out values, and the code and constants that they reach, as a list of words."""

    def __init__(self, trust_versions: bool) -> None:
        self.trust_versions = trust_versions
        self.words: list[str] = []
        self.opaque: str | None = None
        """The first thing met that could not be written out."""
        self.seen: dict[int, tuple[int, object]] = {}
        self.modules: list[types.ModuleType] = []
        self.names: set[str] = set()
        self.in_attribute = False

    def add_game(self, rules: Rules, state_type: type) -> None:
        classes = [cls for cls in type(rules.game).__mro__ if not _is_standard(cls)]
        for cls in classes:
            self.add_class(cls, open_up=True)
        # Rules may call a state's methods without ever naming its class.
        if any(self.version_of(cls) is None for cls in classes) and not _is_library(state_type.__module__):
            self.add(state_type)
        self.add(rules.hints)
        self.first_visit(rules.game)
        self.in_attribute = True
        self.add(sorted(dict(_attributes(rules.game)).items()))
        self.in_attribute = False
        self.add_module_members()

    def version_of(self, cls: type) -> int | None:
        version = vars(cls).get("version")
        return version if self.trust_versions and type(version) is int else None

    def first_visit(self, value: object) -> bool:
        if id(value) in self.seen:
            self.words.append(f"@{self.seen[id(value)][0]}")
            return False
        self.seen[id(value)] = len(self.seen), value
        return True

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind is int:
            self.words.append(hex(value))
        elif kind in _ATOMS:
            self.words.append(repr(value))
        elif kind is tuple:
            self.words.append(f"({len(value)}")
            for item in value:
                self.add(item)
        elif kind in (set, frozenset):
            self.add_set(value)
        elif isinstance(value, type):
            self.add_class(value)
        elif isinstance(value, enum.Enum):
            self.add((kind, value.name, value.value))
        elif isinstance(value, tuple):
            self.add((kind, tuple(value), getattr(value, "__dict__", None)))
        elif self.first_visit(value):
            self.add_object(value)

    def add_set(self, items: set[Any] | frozenset[Any]) -> None:
        def text(item: Any) -> list[str]:
            alone = _Digest(self.trust_versions)
            alone.seen = {key: (0, value) for key, (_, value) in self.seen.items()}
            alone.add(item)
            return alone.words

        plain = all(type(item) is int for item in items)
        self.add((type(items), tuple(sorted(items) if plain else sorted(items, key=text))))

    def add_object(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self.add((list, tuple(value)))
        elif kind in (dict, types.MappingProxyType):
            self.add((dict, tuple(value.items())))
        elif isinstance(value, types.ModuleType):
            self.add(value.__name__)
            if not _is_library(value.__name__):
                self.modules.append(value)
        elif isinstance(value, types.FunctionType):
            if self.in_attribute:
                self.give_up(value)
            self.add_function(value)
        elif isinstance(value, types.MethodType):
            self.add((kind, value.__func__, value.__self__))
        elif isinstance(value, property):
            self.add((kind, value.fget))
        elif isinstance(value, functools.cached_property):
            self.add((kind, value.func))
        elif isinstance(value, types.MemberDescriptorType | types.GetSetDescriptorType):
            self.add(value.__name__)
        elif callable(value) and hasattr(value, "__wrapped__") and _is_standard(kind):
            self.add((kind, value.__wrapped__))
        elif isinstance(value, classmethod):
            self.add((kind, value.__func__))
        elif kind.__module__ in ("typing", "types", "collections") and not hasattr(value, "__dict__"):
            self.add_reduced(value) if kind.__name__ == "deque" else self.add((kind, get_args(value)))
        elif all(not _is_standard(cls) or not hasattr(cls, "__len__") for cls in kind.__mro__) and (
            not _is_library(kind.__module__) or hasattr(kind, "__attrs_attrs__")
        ):
            self.add_instance(value)
        else:
            self.add_reduced(value)

    def add_instance(self, value: Any) -> None:
        if all("__new__" not in vars(cls) for cls in type(value).__mro__[:-1]):
            self.add((type(value), tuple(sorted(dict(_attributes(value)).items()))))
        else:  # It may hold data that no attribute shows, as a subclass of int does.
            self.add_reduced(value)

    def add_reduced(self, value: Any) -> None:
        """Anything else is what pickle would rebuild it from."""
        try:
            recipe = value.__reduce_ex__(4)
        except Exception:
            self.give_up(value)
            return
        in_attribute, self.in_attribute = self.in_attribute, False
        self.add((type(value), recipe if isinstance(recipe, str) else recipe[0]))
        self.in_attribute = in_attribute
        if not isinstance(recipe, str):
            self.add(tuple(tuple(part) if isinstance(part, Iterator) else part for part in recipe[1:]))

    def give_up(self, value: object) -> None:
        self.words.append(f"#{id(value)}")
        self.opaque = self.opaque or f"a value of type {type(value).__name__}"

    def add_class(self, cls: type, *, open_up: bool = False) -> None:
        self.words.append(f"class {cls.__module__}.{cls.__qualname__}")
        if (_is_library(cls.__module__) and not open_up) or not self.first_visit(cls):
            return
        version = self.version_of(cls)
        if version is not None:
            self.add(version)
            return
        in_attribute, self.in_attribute = self.in_attribute, False
        for name, member in sorted(vars(cls).items()):
            special = name[:2] == "__" == name[-2:]
            if name not in _NOISE and (not special or isinstance(member, types.FunctionType | staticmethod)):
                self.add((name, member))
        if not open_up:
            self.add(cls.__bases__)
        if not _is_library(cls.__module__):
            self.add(tuple(get_args(base) for base in vars(cls).get("__orig_bases__", ())))
            self.add_annotations(cls, getattr(sys.modules.get(cls.__module__), "__dict__", {}))
        self.in_attribute = in_attribute

    def add_annotations(self, owner: Any, namespace: dict[str, Any]) -> None:
        """Classes named only in annotations still lend their methods to the rules."""
        for name in re.findall(r"\w+", str(list(getattr(owner, "__annotations__", {}).values()))):
            if isinstance(namespace.get(name), type):
                self.add(namespace[name])

    def add_function(self, function: types.FunctionType) -> None:
        namespace = function.__globals__
        in_attribute, self.in_attribute = self.in_attribute, False
        self.words.append(f"def {function.__module__}.{function.__qualname__}")
        # Code that a library generates for a user's class, as attrs does, is the user's.
        if function.__code__.co_filename.startswith("<attrs") or not _is_library(namespace.get("__name__")):
            text, names, imports = _read_code(function.__code__)
            self.add((text, function.__defaults__, function.__kwdefaults__, function.__dict__ or None))
            self.names.update(names)
            for name in names:
                if name in namespace and namespace[name] is not getattr(builtins, name, self):
                    self.add((name, namespace[name]))
            for name in imports:
                with contextlib.suppress(ImportError, TypeError):
                    self.add(importlib.import_module(name, namespace.get("__package__")))
            self.add_annotations(function, namespace)
        elif hasattr(function, "__wrapped__"):
            self.add(function.__wrapped__)
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # An empty cell.
                self.add(cell.cell_contents)
        self.in_attribute = in_attribute

    def add_module_members(self) -> None:
        """Add each member of a user's module that any code reached mentions by name."""
        done: set[tuple[str, str]] = set()
        while found := [
            (module, name)
            for module in self.modules
            for name in sorted(self.names & vars(module).keys())
            if (module.__name__, name) not in done
        ]:
            for module, name in found:
                done.add((module.__name__, name))
                self.add((name, vars(module)[name]))


def _is_standard(cls: type) -> bool:
    return cls.__module__.partition(".")[0] in sys.stdlib_module_names and _is_library(cls.__module__)
