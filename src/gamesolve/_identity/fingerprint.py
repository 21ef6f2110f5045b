"""Writes out values, and the code and constants that they reach, as words that are the same in any process.

Leaving something out may serve a stale answer, while putting too much in only costs a cache miss.
What cannot be written out at all is reported, never skipped.
"""

import contextlib
import copyreg
import enum
import hashlib
import importlib
import operator
import re
import sys
import types
import weakref
from collections.abc import Collection, Container, Iterable, Iterator
from typing import Any, get_args

from gamesolve._core.bases import is_game_class
from gamesolve._core.contents import ContentsKey
from gamesolve._core.naming import full_name, is_findable, is_library_class, is_library_module
from gamesolve._core.records import is_from_attrs
from gamesolve._identity.anatomy import (
    ABSENT,
    ATOMS,
    attributes_of,
    cached_values,
    factory_arguments,
    game_classes,
    hints_in,
    is_enums_own,
    is_memo,
    is_plain,
    is_plain_data,
    is_sentinel,
    may_be_piece,
    patches_of,
    version_of,
)
from gamesolve._identity.indirect import REFERENCES, target_of
from gamesolve._identity.pieces import bears_on_rules
from gamesolve._identity.revisions import revision_of
from gamesolve._identity.walk import Walk

_LAZY_IMPORT = getattr(types, "LazyImportType", None)  # From Python 3.15.
_FEW_ITEMS = 64
_set_texts: dict[int, str] = {}


class Fingerprint(Walk):
    """A hash of all that is added to it, which goes depth first."""

    def __init__(
        self, *, trust_versions: bool, skip_class_code: bool = False, skip_cached: bool = False
    ) -> None:
        super().__init__()
        self._skip_cached = skip_cached
        self._trust_versions = trust_versions
        self._skip_class_code = skip_class_code
        self._words: list[str] = []
        self._hash = hashlib.sha256()
        self._separator = ""
        self._reads_by_name = False
        self._in_attribute = False
        self.merges_scripts = False
        """Whether a script counts the same in a worker that has imported it. No id in a file does."""

    def hexdigest(self) -> str:
        self._absorb()
        return self._hash.hexdigest()[:32]

    def branch(self) -> "Fingerprint":
        """A copy of this fingerprint, to which more can be added."""
        self._absorb()
        clone = object.__new__(Fingerprint)
        vars(clone).update(
            {name: part.copy() if hasattr(part, "copy") else part for name, part in vars(self).items()}
        )
        return clone

    def _absorb(self) -> None:
        if self._words:
            if self.merges_scripts:
                self._words = [word.replace("__mp_main__", "__main__") for word in self._words]
            self._hash.update((self._separator + "\0".join(self._words)).encode(errors="surrogatepass"))
            self._words, self._separator = [], "\0"

    @contextlib.contextmanager
    def unless_too_deep(self) -> Iterator[None]:
        try:
            yield
        except RecursionError:
            self.unrecognisable = "data that is nested too deeply"

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind is int:
            self._words.append(hex(value))
        elif kind in ATOMS:
            self._words.append(repr(value))
        elif kind is tuple:
            self._words.append(f"({len(value)}")
            if len(value) > _FEW_ITEMS and (words := _words_of_atoms(value)):
                self._words += words
            else:
                for item in value:
                    self.add(item)
        elif kind is frozenset and len(value) > _FEW_ITEMS and (text := self._text_of_plain_set(value)):
            self._words.append(text)
        elif kind is frozenset:
            self._add_parts(kind, self._in_order(value))
        elif isinstance(value, type):
            self._add_class(value)
        elif kind is _LAZY_IMPORT:
            with contextlib.suppress(Exception):  # The rules will meet the same failure, if they get there.
                self.add(value.resolve())
        elif self._is_new(value):
            self._reads_by_name |= kind in (operator.attrgetter, operator.methodcaller)
            if not self._add_if_code(value):
                self._add_data(value)

    def _add_parts(self, *parts: Any) -> None:
        self._words.append(f"({len(parts)}")
        for part in parts:
            self.add(part)

    def _add_named(self, pairs: Collection[tuple[str, Any]]) -> None:
        self._words.append(f"({len(pairs)}")
        for name, value in pairs:
            self._words += "(2", repr(name)
            self.add(value)

    def add_parameters(self, game: object) -> None:
        """Add a game's own attributes. Unlike its code, they may hold things that no name identifies."""
        self._is_new(game)
        self._in_attribute = True
        self.add(self._attributes(game))
        self._add_revision(type(game), getattr(game, "__dict__", {}))
        self._in_attribute = False

    def add_mentions(self) -> None:
        """Add all that the names in the code so far might stand for, until that brings no new names."""
        size = -1
        while size < len(self._words):
            size = len(self._words)
            self._add_mentioned()
            # Rules may call a method of a piece inside a state without ever naming the piece's class.
            for namespace in tuple(self._namespaces.values()):
                classes = [value for value in tuple(namespace.values()) if isinstance(value, type)]
                for cls in sorted(classes, key=lambda cls: cls.__qualname__):
                    if id(cls) not in self._seen and may_be_piece(cls, self._names):
                        self._add_class(cls)

    def add_pieces(self, pieces: Iterable[Any]) -> None:
        """Add the classes and functions inside a state that the rules use and have not named."""
        waiting = self._in_order([piece for piece in pieces if id(piece) not in self._seen])
        size = -1
        while size < len(self._words):
            size = len(self._words)
            for piece in waiting:
                if id(piece) not in self._seen and self._is_used(piece):
                    self.add(piece)
                    self.add_mentions()

    def _is_used(self, piece: Any) -> bool:
        names = self._names | {"getattr"} if self._reads_by_name else self._names
        # `isinstance` tells whether it derives from a class that the rules name.
        bases = getattr(piece, "__mro__", ())
        return bears_on_rules(piece, names) or any(id(base) in self._seen for base in bases)

    def _attributes(self, instance: object) -> tuple[tuple[str, Any], ...]:
        attributes = attributes_of(instance)
        assigned = None if self._skip_cached else assigned_over_cached(instance, dict(attributes))
        return (*attributes, *sorted(assigned.items())) if assigned else attributes

    def _add_revision(self, cls: type, own: dict[str, Any]) -> None:
        if (revision := revision_of(cls, own)) is not None:
            self._words.append(revision)

    def _is_new(self, value: object) -> bool:
        if id(value) in self._seen:
            self._words.append(f"@{self._seen[id(value)][0]}")
            return False
        self._seen[id(value)] = len(self._seen), value  # Holding the value keeps its id from being reused.
        return True

    def _add_unrecognisable(self, what: str, value: object) -> None:
        self._words.append(f"#{id(value)}")
        super()._add_unrecognisable(what, value)

    @contextlib.contextmanager
    def _as_code(self) -> Iterator[None]:
        in_attribute, self._in_attribute = self._in_attribute, False
        yield
        self._in_attribute = in_attribute

    def _in_order(self, items: Iterable[Any]) -> tuple[Any, ...]:
        """A set's items in an order that does not depend on their hashes."""

        def words(item: Any) -> list[str]:
            alone = Fingerprint(trust_versions=self._trust_versions, skip_class_code=True)
            alone.add(item)
            return alone._words

        kinds = set(map(type, items))
        return tuple(sorted(items, key=None if kinds <= {int} else repr if kinds == {str} else words))

    def _text_of_plain_set(self, items: frozenset[Any]) -> str | None:
        """The joined words of a frozenset of plain data. Sorting is slow, so they last as long as it."""
        if id(items) not in _set_texts:
            if not is_plain_data(items):
                return None
            alone = Fingerprint(trust_versions=True)
            alone._add_parts(frozenset, alone._in_order(items))
            weakref.finalize(items, _set_texts.pop, id(items), None)
            _set_texts[id(items)] = "\0".join(alone._words)
        return _set_texts[id(items)]

    def _add_data(self, value: Any) -> None:
        kind = type(value)
        if kind is list:
            self.add((kind, tuple(value)))
        elif kind is ContentsKey:  # It follows from the rules, and holds addresses.
            self.add(kind)
        elif kind in (dict, types.MappingProxyType):
            self.add((kind, tuple(value.items())))
        elif isinstance(value, set | frozenset):
            self.add((kind, self._in_order(value), attributes_of(value)))
        elif isinstance(value, enum.Enum):
            extras = tuple(pair for pair in attributes_of(value) if not is_enums_own(pair[0]))
            name = None if isinstance(value, enum.Flag) else value._name_
            self.add((kind, name, value._value_, extras))
        elif self._in_attribute and is_plain(kind) and is_sentinel(value):
            self._add_unrecognisable(f"a sentinel of type {kind.__qualname__}", value)
        elif is_plain(kind):
            self.add((kind, self._attributes(value)))
        else:
            self._add_reduced(value)

    def _add_reduced(self, value: Any) -> None:
        """Add an object of any other kind as the parts that pickle would rebuild it from."""
        kind = type(value)
        try:
            reducer = copyreg.dispatch_table.get(kind)
            reduced: Any = value.__reduce_ex__(4) if reducer is None else reducer(value)
        except Exception:
            self._add_unrecognisable(f"a value of type {kind.__qualname__}", value)
            if issubclass(kind, REFERENCES) and (target := target_of(value)) is not ABSENT:
                self.add(target)
            return
        if isinstance(reduced, str):  # A global's name, such as a builtin function's.
            self.add((kind, getattr(value, "__module__", None), reduced))
            return
        with self._as_code():
            self.add((kind, reduced[0]))
        self.add(tuple(tuple(part) if isinstance(part, Iterator) else part for part in reduced[1:]))
        if not is_library_class(kind):  # A `__reduce__` inherited from a library may know nothing of these.
            self.add(attributes_of(value))

    def _add_class(self, cls: type) -> None:
        is_game = is_game_class(cls)
        if not is_game and is_library_class(cls):
            package = cls.__module__.partition(".")[0]  # Classes move between private modules.
            self._words.append(f"class {package}:{cls.__qualname__}")
        elif not is_game and self._skip_class_code and is_findable(cls):
            self._words.append(f"class {full_name(cls)}")
        elif self._is_new(cls):
            with self._as_code():
                if is_game:
                    self._add_game_class(cls)
                else:
                    self._add_class_body(cls)
                    self.add((type(cls), cls.__bases__))

    def _add_game_class(self, cls: type) -> None:
        bases = game_classes(cls)
        self._words.append(f"game {len(bases)}")
        for base in bases:
            version = version_of(base)
            # Our own code changes only with a release, which raises its versions if need be.
            if version is None or not (self._trust_versions or is_library_class(base)):
                self._add_class_body(base)
                continue
            self.add((full_name(base), version))
            if not is_findable(base):
                self.add(tuple(factory_arguments(base)))
            if patches := patches_of(base):
                self.add(patches)
        self._add_revision(cls, {})

    def _add_class_body(self, cls: type) -> None:
        self._words.append(f"class {cls.__module__}:{cls.__qualname__}")
        self._add_members(cls)
        namespace = getattr(sys.modules.get(cls.__module__), "__dict__", {})
        self._add_hints(vars(cls).get("__orig_bases__", ()), namespace)
        self._add_hints(hints_in(cls), namespace)

    def _add_hints(self, hints: Iterable[Any], namespace: dict[str, Any]) -> None:
        """Add the user's classes in some type hints, since the rules may call their methods unnamed."""
        for hint in hints:
            hint = getattr(hint, "__forward_arg__", hint)
            if isinstance(hint, str):
                for first, *rest in (dotted.split(".") for dotted in re.findall(r"[\w.]+", hint)):
                    named = namespace.get(first)
                    if type(named) is _LAZY_IMPORT:  # A hint is no reason to import it.
                        continue
                    for name in rest:
                        named = getattr(named, name, None)
                    self._add_hints([] if isinstance(named, str) else [named], {})
            elif not isinstance(hint, type):
                self._add_hints(get_args(hint), namespace)
            elif not is_library_class(hint):
                self.add(hint)

    def _add_function(self, function: Any) -> None:
        if self._in_attribute and not is_findable(function):
            self._add_unrecognisable(f"the function {function.__qualname__}", function)
        self._words.append(f"def {function.__module__}:{function.__qualname__}")
        with self._as_code():
            # Code that attrs generates for a user's class is the user's.
            if is_from_attrs(function) or not is_library_module(function.__globals__.get("__name__")):
                self._add_code(function)
                self._add_hints(hints_in(function), function.__globals__)
            elif "registry" in vars(function):  # The closure of `singledispatch` holds a cache.
                self.add(function.registry)
                return
            self._add_closure(function)

    def _add_import(self, name: str, namespace: dict[str, Any], members: Any, level: int) -> None:
        with contextlib.suppress(Exception):  # The rules will meet the same failure, if they get there.
            self.add(importlib.__import__(name, namespace, None, members or (), level))


def _words_of_atoms(items: tuple[Any, ...]) -> Iterable[str] | None:
    """The words for a table of only ints, or only of other atoms, without a call in Python for each."""
    kinds = set(map(type, items))
    return map(hex, items) if kinds == {int} else map(repr, items) if kinds <= ATOMS - {int} else None


def assigned_over_cached(instance: object, besides: Container[str] = ()) -> dict[str, Any]:
    """The values under an object's cached properties that are not what those properties give.

    Nothing marks a value as assigned, so each is worked out again and compared.
    """
    assigned = {}
    for name, value, getter in tuple(cached_values(instance)):
        if name not in besides:
            try:
                fresh = getter(instance)
            except Exception:
                fresh = ABSENT
            if type(fresh) is not type(value) or not (
                is_memo(type(instance), name) or _looks_same(value, fresh, instance)
            ):
                assigned[name] = value
    return assigned


def _looks_same(first: object, second: object, owner: object) -> bool:
    """Whether no fingerprint tells two values apart, as none does two locks. `owner` is left out of both."""
    options = {"trust_versions": True, "skip_class_code": True, "skip_cached": True}
    one, other = (_fingerprint_of(value, [owner], **options) for value in (first, second))
    return (one.unrecognisable or one.hexdigest()) == (other.unrecognisable or other.hexdigest())


def is_same_code(first: object, second: object, owners: Collection[type]) -> bool:
    """Whether two values, and all that they reach short of the classes in `owners`, are known to be alike."""
    one, other = (_fingerprint_of(value, owners, trust_versions=False) for value in (first, second))
    for fingerprint in (one, other):
        with fingerprint.unless_too_deep():
            fingerprint.add_mentions()
    return one.unrecognisable is other.unrecognisable is None and one.hexdigest() == other.hexdigest()


def _fingerprint_of(value: object, left_out: Iterable[object], **options: bool) -> Fingerprint:
    fingerprint = Fingerprint(**options)
    for owner in left_out:
        fingerprint._is_new(owner)
    with fingerprint.unless_too_deep():
        fingerprint.add(value)
    return fingerprint
