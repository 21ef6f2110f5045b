"""A key as one unsigned number, by a form that is plain JSON. See docs/file-formats.md.

A form names classes but holds none, and goes by equality as a dict does: `True` has the number of 1, and a
NamedTuple that of a tuple. Files hold forms, so what one means never changes.
"""

import enum
import functools
import numbers
from collections.abc import Callable, Collection, Iterable
from typing import Any

import attrs

from gamesolve._core.naming import full_name
from gamesolve._core.objects import equality_owner
from gamesolve._core.records import declared_fields
from gamesolve._packing.layouts import (
    Fields,
    Integer,
    Layout,
    MisfitError,
    Series,
    Symbol,
    Union,
    is_mutable,
    layouts_in,
)
from gamesolve.caches._encoding import KeyEncoder
from gamesolve.errors import CacheError

Form = list[Any]

_MOST_COLUMNS = 100
_NESTED = (tuple, frozenset)
_SERIES = {cls.__name__: cls for cls in (str, tuple, frozenset)}


def has_form(layout: Layout) -> bool:
    """Whether a file can hold keys in this layout. Any others are written as text."""
    return not is_mutable(layout) and all(
        getattr(inner, "cls", None) is not bytes for inner in layouts_in(layout)
    )


def form_of(layout: Layout) -> Form:
    """The form that gives the layout's own numbers, unless `is_ambiguous`."""
    if isinstance(layout, Integer):
        return ["int", layout.low, layout.bits]
    if isinstance(layout, Symbol):
        return ["constant", [_constant(value) for value in layout.values]]
    if isinstance(layout, Union):
        return ["union", [form_of(variant) for variant in layout.variants]]
    if isinstance(layout, Series):
        if layout.is_bitmask:
            return ["bitmask", form_of(layout.item)]
        return ["series", layout.cls.__name__, form_of(layout.item), layout.shortest, layout.longest]
    assert isinstance(layout, Fields)
    items = [form_of(item) for item in layout.items]
    if issubclass(layout.cls, tuple):
        return ["tuple", items]
    return ["record", full_name(layout.cls), list(declared_fields(layout.cls) or ()), items]


def text_form(keys: Collection[Any]) -> Form:
    """A form for any keys that a `SqliteCache` can store."""
    return ["text", max(map(len, map(text_encoder(), keys)))]


def contents_form(nodes: Iterable[Any]) -> Form:
    """A form for keys of contents, or their nodes. The names in them take no bits where they never vary."""
    groups: dict[object, list[Any]] = {}
    for node in dict.fromkeys(nodes):
        is_named = (
            type(node) is tuple and len(node) > 1 and type(node[0]) is str and type(node[-1]) in _NESTED
        )
        family = "constant" if node is None or isinstance(node, str | enum.Enum) else type(node)
        groups.setdefault((node[0], len(node)) if is_named else int if family is bool else family, []).append(
            node
        )
    forms = [_form_of_group(family, group) for family, group in groups.items()]
    return forms[0] if len(forms) == 1 else ["union", forms]


def _form_of_group(family: object, nodes: list[Any]) -> Form:
    if family == "constant":
        return ["constant", list(map(_constant, nodes))]
    if family is int:
        return ["int", int(min(nodes)), (max(nodes) - min(nodes)).bit_length()]
    if type(nodes[0]) not in _NESTED:
        raise MisfitError
    lengths = set(map(len, nodes))
    if type(nodes[0]) is tuple and len(lengths) == 1 and max(lengths) <= _MOST_COLUMNS:
        return ["tuple", [contents_form(column) for column in zip(*nodes, strict=True)]]
    item = contents_form(item for node in nodes for item in node)
    if family is frozenset and (bits := packer_of(item).bits) < 16 and 1 << bits <= bits * max(lengths):
        return ["bitmask", item]
    return ["series", type(nodes[0]).__name__, item, min(lengths), max(lengths)]


def is_ambiguous(layout: Layout) -> bool:
    """Whether the layout may give two numbers to equal values, such as 1 and `True`."""
    unions = (inner for inner in layouts_in(layout) if isinstance(inner, Union))
    return any(
        len({_family(variant.cls) for variant in each.variants}) < len(each.variants) for each in unions
    )


def packer_of(form: Form) -> Any:
    """The layout that a form describes. It has `bits` and `pack`, but cannot unpack."""
    match form:
        case ["int", low, bits]:
            return _Integer(int, low, bits)
        case ["constant", constants]:
            return _Symbol(str, tuple(tuple(each) if type(each) is list else each for each in constants))
        case ["tuple", forms]:
            return _Tuple(tuple, tuple(map(packer_of, forms)))
        case ["record", name, fields, forms]:
            return _Record(None, tuple(map(packer_of, forms)), name=name, fields=tuple(fields))
        case ["series", family, item, shortest, longest]:
            return _Series(_SERIES[family], packer_of(item), shortest, longest)
        case ["bitmask", item]:
            return _Bitmask(frozenset, packer_of(item), 0, 0)
        case ["union", forms]:
            return _Union(tuple(map(packer_of, forms)))
        case ["text", longest]:
            return _Text(longest)
    raise ValueError(f"{form!r} is not a form")


@functools.lru_cache(maxsize=256)
def _family(cls: type) -> str:
    """Name a class's family for equality. Values of different families are never equal."""
    owner = equality_owner(cls)
    if issubclass(cls, numbers.Number) or (cls.__module__, cls.__name__) == ("numpy", "bool"):
        return "int"
    return owner.__name__ if owner in (str, tuple, frozenset) else full_name(cls)


def _expect(family: str, value: Any) -> Any:
    cls: Any = type(value)
    if _family(cls) != family:
        raise MisfitError
    return value


def _whole(value: Any) -> int:
    _expect("int", value)
    try:
        if (whole := int(value.real)) == value:
            return whole
    except (ValueError, OverflowError):  # Not a number, or infinite.
        pass
    raise MisfitError


def _constant(value: Any) -> Any:
    cls: Any = type(value)
    if value is None:
        return None
    family = _family(cls)
    if family == "str":
        return str.__str__(value)
    if family == "int" and not (isinstance(value, enum.Enum) and value.value % 1):
        return _whole(value)
    if isinstance(value, enum.Enum):
        return full_name(cls), value.value if isinstance(value, enum.Flag) else value.name
    raise MisfitError


class _Integer(Integer):
    coerce = staticmethod(_whole)


class _Symbol(Symbol):
    coerce = staticmethod(_constant)


class _Tuple(Fields):
    def coerce(self, value: Any) -> Any:
        return _expect("tuple", value)


@attrs.frozen(eq=False)
class _Record(Fields):
    name: str = attrs.field(kw_only=True)
    fields: tuple[str, ...] = attrs.field(kw_only=True)
    _accepted: set[type] = attrs.Factory(set)

    def coerce(self, value: Any) -> Any:
        if type(value) not in self._accepted:
            if declared_fields(type(_expect(self.name, value))) != self.fields:
                raise MisfitError
            self._accepted.add(type(value))
        return [getattr(value, field) for field in self.fields]


class _Series(Series):
    def suits_bitmask(self) -> bool:
        return isinstance(self, _Bitmask)

    def coerce(self, value: Any) -> Any:
        return _expect(self.cls.__name__, value)


class _Bitmask(_Series):
    pass


class _Union(Union):
    coerces = True


class _EqualityEncoder(KeyEncoder):
    """A key encoder that also writes a number such as 5.0 as the int that it equals."""

    def __missing__(self, cls: type) -> Callable[[Any], str]:
        return (lambda number: f"{_whole(number):x}") if _family(cls) == "int" else super().__missing__(cls)


def text_encoder() -> Callable[[Any], bytes]:
    """A function from a key to what the form "text" holds of it. It raises `CacheError` for other values."""
    encode = KeyEncoder().encode

    def text_of(key: Any) -> bytes:
        try:
            return encode(key).encode()
        except CacheError as error:
            raise CacheError(str(error).replace("SqliteCache", "a table's file")) from None

    return text_of


class _Text:
    def __init__(self, longest: int) -> None:
        self.bits, self._longest, self._encode = 8 * longest, longest, _EqualityEncoder().encode

    def pack(self, value: Any) -> int:
        try:
            text = self._encode(value).encode()
        except CacheError:
            raise MisfitError from None
        if len(text) > self._longest:
            raise MisfitError
        return int.from_bytes(text.ljust(self._longest, b"\0"), "big")
