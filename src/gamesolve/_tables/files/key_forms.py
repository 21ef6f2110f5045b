"""A key as one unsigned number, by a form that is plain JSON. See docs/file-formats.md.

A form names classes but holds none, and goes by equality as a dict does: `True` has the number of 1, and a
NamedTuple that of a tuple. Files hold forms, so what one means never changes.
"""

import enum
import functools
import numbers
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from gamesolve._core.records import declared_fields
from gamesolve._identity.naming import full_name
from gamesolve._packing.layouts import Fields, Integer, Layout, MisfitError, Series, Symbol, Union, bits_for
from gamesolve.caches._encoding import KeyEncoder
from gamesolve.errors import CacheError

Form = list[Any]


class KeyPacker(NamedTuple):
    bits: int
    pack: Callable[[Any], int]
    """Raises `MisfitError` for a key that has no number."""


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
    items = [form_of(item) for item in layout.items]
    if issubclass(layout.cls, tuple):
        return ["tuple", items]
    return ["record", full_name(layout.cls), list(declared_fields(layout.cls) or ()), items]


def text_form(keys: Collection[Any]) -> Form:
    """A form for any keys that a `SqliteCache` can store."""
    return ["text", max(map(len, map(KeyEncoder().encode, keys)))]


def is_ambiguous(layout: Layout) -> bool:
    """Whether the layout may give two numbers to equal values, such as 1 and `True`."""
    if isinstance(layout, Union):
        families = {_family(variant.cls) for variant in layout.variants}
        return len(families) < len(layout.variants) or any(map(is_ambiguous, layout.variants))
    if isinstance(layout, Fields):
        return any(map(is_ambiguous, layout.items))
    return isinstance(layout, Series) and is_ambiguous(layout.item)


def packer_of(form: Form) -> KeyPacker:
    kind, *details = form
    return _PACKERS[kind](*details)


@functools.lru_cache(maxsize=256)
def _family(cls: type) -> str:
    """Values of different families are never equal."""
    owner = next(base for base in cls.__mro__ if "__eq__" in vars(base))
    if issubclass(cls, numbers.Number) or (cls.__module__, cls.__name__) == ("numpy", "bool"):
        return "int"
    return owner.__name__ if owner in (str, tuple, frozenset) else full_name(cls)


def _expect(family: str, value: Any) -> None:
    cls: Any = type(value)
    if _family(cls) != family:
        raise MisfitError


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


def _integers(low: int, bits: int) -> KeyPacker:
    def pack(value: Any) -> int:
        code = (value if type(value) is int else _whole(value)) - low
        if code >> bits:
            raise MisfitError
        return code

    return KeyPacker(bits, pack)


def _constants(constants: list[Any]) -> KeyPacker:
    codes = {tuple(each) if type(each) is list else each: code for code, each in enumerate(constants)}

    def pack(value: Any) -> int:
        code = codes.get(value if type(value) is str else _constant(value))
        if code is None:
            raise MisfitError
        return code

    return KeyPacker(bits_for(len(constants)), pack)


def _tuples(forms: list[Form]) -> KeyPacker:
    items = [packer_of(form) for form in forms][::-1]

    def pack(value: Any) -> int:
        if type(value) is not tuple:
            _expect("tuple", value)
        if len(value) != len(items):
            raise MisfitError
        code = 0
        for (bits, pack_item), item in zip(items, reversed(value), strict=False):
            code = code << bits | pack_item(item)
        return code

    return KeyPacker(sum(item.bits for item in items), pack)


def _records(name: str, fields: list[str], forms: list[Form]) -> KeyPacker:
    bits, pack_fields = _tuples(forms)
    met: set[type] = set()

    def pack(value: Any) -> int:
        if type(value) not in met:
            _expect(name, value)
            if declared_fields(type(value)) != tuple(fields):
                raise MisfitError
            met.add(type(value))
        return pack_fields(tuple([getattr(value, field) for field in fields]))

    return KeyPacker(bits, pack)


def _series(family: str, form: Form, shortest: int, longest: int) -> KeyPacker:
    (bits, pack_item), length_bits = packer_of(form), bits_for(longest - shortest + 1)

    def pack(value: Any) -> int:
        _expect(family, value)
        if not shortest <= len(value) <= longest:
            raise MisfitError
        codes, total = list(map(pack_item, value)), 0
        for code in reversed(sorted(codes) if family == "frozenset" else codes):
            total = total << bits | code
        return total << length_bits | len(value) - shortest

    return KeyPacker(length_bits + longest * bits, pack)


def _bitmasks(form: Form) -> KeyPacker:
    bits, pack_item = packer_of(form)

    def pack(value: Any) -> int:
        _expect("frozenset", value)
        return sum(1 << pack_item(item) for item in value)

    return KeyPacker(1 << bits, pack)


def _unions(forms: list[Form]) -> KeyPacker:
    variants, tag_bits = [packer_of(form) for form in forms], bits_for(len(forms))

    def pack(value: Any) -> int:
        for tag, variant in enumerate(variants):
            try:
                return variant.pack(value) << tag_bits | tag
            except MisfitError:
                continue
        raise MisfitError

    return KeyPacker(tag_bits + max((variant.bits for variant in variants), default=0), pack)


class _EqualityEncoder(KeyEncoder):
    """It also writes a number such as 5.0 as the int that it equals."""

    def __missing__(self, cls: type) -> Callable[[Any], str]:
        return (lambda number: f"{_whole(number):x}") if _family(cls) == "int" else super().__missing__(cls)


def _texts(longest: int) -> KeyPacker:
    encode = _EqualityEncoder().encode

    def pack(value: Any) -> int:
        try:
            text = encode(value).encode()
        except CacheError:
            raise MisfitError from None
        if len(text) > longest:
            raise MisfitError
        return int.from_bytes(text.ljust(longest, b"\0"), "big")

    return KeyPacker(8 * longest, pack)


_PACKERS: dict[str, Callable[..., KeyPacker]] = {
    "int": _integers,
    "constant": _constants,
    "tuple": _tuples,
    "record": _records,
    "series": _series,
    "bitmask": _bitmasks,
    "union": _unions,
    "text": _texts,
}
