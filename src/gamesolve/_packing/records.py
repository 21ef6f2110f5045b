"""Which classes can be taken apart into fields: tuples, NamedTuples, attrs classes and dataclasses."""

import contextlib
import dataclasses
import enum
import functools
import types
from typing import Any

import attrs

from gamesolve._core.bases import is_game_class
from gamesolve._core.records import cached_getters, declared_fields, is_from_attrs, is_from_dataclasses

_OPERATORS = frozenset(
    f"__{prefix}{name}__"
    for name in "add sub mul floordiv mod divmod pow lshift rshift and or xor".split()  # noqa: SIM905
    for prefix in ("", "r", "i")
) | frozenset(
    f"__{name}__"
    for name in (  # noqa: SIM905
        "eq ne lt le gt ge neg pos abs invert bool int index len iter reversed getitem contains getattribute"
    ).split()
)

_NUMPY_NUMBERS = frozenset(("bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))))
_BOOKKEEPING = frozenset(("_attrs_cached_hash", "__orig_class__"))


def _owner(cls: type, name: str) -> type:
    return next(owner for owner in cls.__mro__ if name in vars(owner))


def _is_by_attrs(method: object) -> bool:
    return bool(getattr(method, "__globals__", {}).get("__name__") == "attr._make")


def _overridden(cls: type, names: frozenset[str]) -> str | None:
    for owner in cls.__mro__:
        if owner.__module__ not in ("builtins", "enum"):
            for name in sorted(names & vars(owner).keys()):
                if not _is_by_attrs(vars(owner)[name]):
                    return name
    return None


@functools.lru_cache(maxsize=256)
def is_number_type(cls: type) -> bool:
    """Whether the class's values behave as plain integers do."""
    if not issubclass(cls, enum.IntEnum):
        return cls in (int, bool) or (cls.__module__ == "numpy" and cls.__name__ in _NUMPY_NUMBERS)
    plain = all(type(member.value) is int and member.value == int(member) for member in cls)
    return plain and not _overridden(cls, _OPERATORS)


@functools.lru_cache(maxsize=256)
def mixed_in_type(cls: type) -> type | None:
    """The `str`, `int` or `float` that an enum class mixes in, if its members behave as plain ones do."""
    if not issubclass(cls, enum.Enum) or issubclass(cls, enum.Flag) or is_number_type(cls):
        return None
    base = next((base for base in (str, int, float) if issubclass(cls, base)), None)
    return None if _overridden(cls, _OPERATORS | {"__hash__", "__truediv__", "__rtruediv__"}) else base


def without_enum(value: Any) -> Any:
    """Convert a member of a class with a `mixed_in_type` to that type, and give any other value back."""
    cls: Any = type(value)
    base: Any = mixed_in_type(cls)
    return value if base is None else str.__str__(value) if base is str else base.__pos__(value)


@functools.lru_cache(maxsize=256)
def _field_names(cls: Any) -> tuple[str, ...] | None:
    return declared_fields(cls) if objection(cls) is None else None


def forget_classes() -> None:
    """Drop what is remembered of classes, since one may have been patched since it was examined."""
    for remembered in is_number_type, mixed_in_type, _field_names, _cached_names:
        remembered.cache_clear()


def field_names(cls: object) -> tuple[str, ...] | None:
    """The fields of a class whose instances are nothing but their fields, otherwise `None`."""
    return _field_names(cls) if isinstance(cls, type) else None


def objection(cls: Any) -> str | None:
    """Why the class cannot be compiled as a record, if it cannot."""
    names = declared_fields(cls)
    if cls.__module__ == "numpy":
        return "is a class of NumPy's; convert it with int() or tolist()"
    if names is None or is_game_class(cls):
        return "is not an int, a string, a tuple, a frozenset, or a frozen attrs class or dataclass"
    if _owner(type(cls), "__call__") is not type:
        return "has a metaclass that builds its instances"
    if any(_is_computed(member_of(cls, name)) for name in names):
        return "hides a field behind a property"
    if issubclass(cls, tuple):
        method = _overridden(cls, _OPERATORS | {"__init__"})
        if "_fields" not in vars(_owner(cls, "__new__")):
            method = "__new__"
        return method and f"has its own {method}"
    method = _overridden(cls, frozenset(("__new__", "__getattribute__", "__ne__", "__attrs_pre_init__")))
    for name in ("__init__", "__eq__"):
        if not _is_generated(cls, name):
            method = name
    if method:
        return f"has its own {method}" if method != "__eq__" else "has its own equality"
    if attrs.has(cls):
        plain = all(field.init and field.eq and field.eq_key is None for field in attrs.fields(cls))
    else:
        plain = all(field.init and field.compare for field in dataclasses.fields(cls))
    return None if plain else "has a field that is left out of its constructor or its equality"


def member_of(cls: type, name: str) -> Any:
    """What the class or a base defines under this name, with no descriptor applied, or `None`."""
    for owner in cls.__mro__:
        if name in vars(owner):
            return vars(owner)[name]
    return None


def _is_computed(member: object) -> bool:
    is_storage = type(member).__name__ in ("member_descriptor", "_tuplegetter")
    return hasattr(type(member), "__set__") and not is_storage


def _is_generated(cls: type, name: str) -> bool:
    """Whether attrs or dataclasses wrote this method, for the fields that the class has."""
    owner = _owner(cls, name)
    method = vars(owner)[name]
    generated = is_from_attrs(method) or is_from_dataclasses(method)
    return generated and declared_fields(owner) == declared_fields(cls)


def orders_by_fields(cls: Any, name: str) -> bool:
    """Whether a method such as `__lt__` is the generated one, which compares all the fields as a tuple."""
    if field_names(cls) is None:
        return False
    if not attrs.has(cls):
        return _is_generated(cls, name)
    owner = _owner(cls, name)
    return (
        _is_by_attrs(vars(owner)[name])
        and declared_fields(owner) == declared_fields(cls)
        and all(field.order and field.order_key is None for field in attrs.fields(owner))
    )


def cached_getter(cls: Any, name: str) -> Any:
    """The function under a cached property, otherwise `None`."""
    owner = next((owner for owner in cls.__mro__ if name in vars(owner)), object)
    member = vars(owner).get(name)
    is_plain = type(member) in (functools.cached_property, types.MemberDescriptorType)
    return cached_getters(owner).get(name) if is_plain else None


def take_apart(value: Any) -> tuple[Any, ...] | None:
    """The items of a tuple or the fields of a record, otherwise `None`."""
    if type(value) is tuple:
        return value
    names = field_names(type(value))
    if names is None or not is_only_fields(value, names):
        return None
    return tuple([getattr(value, name) for name in names])


@functools.lru_cache(maxsize=256)
def _cached_names(cls: type) -> tuple[str, ...]:
    return tuple(
        name for owner in cls.__mro__[:-1] for name in cached_getters(owner) if cached_getter(cls, name)
    )


def is_only_fields(value: Any, names: tuple[str, ...]) -> bool:
    """Whether the instance holds nothing but its fields, and cached properties' own results."""
    cls: Any = type(value)
    own, cached = getattr(value, "__dict__", ()), _cached_names(cls)
    if own and any(name not in names and name not in cached and name not in _BOOKKEEPING for name in own):
        return False
    for name in cached:
        if name in own or isinstance(member_of(cls, name), types.MemberDescriptorType):
            with contextlib.suppress(AttributeError):  # An empty slot.
                if object.__getattribute__(value, name) != cached_getter(cls, name)(value):
                    return False
    return True


def put_together(cls: Any, items: list[Any]) -> Any:
    """Rebuild a record from what `take_apart` gave, without running the class's converters again."""
    if issubclass(cls, tuple):
        return tuple.__new__(cls, items)
    record = object.__new__(cls)
    for name, item in zip(field_names(cls) or declared_fields(cls) or (), items, strict=True):
        object.__setattr__(record, name, item)
    if "_attrs_cached_hash" in cls.__init__.__code__.co_consts:
        object.__setattr__(record, "_attrs_cached_hash", None)
    return record
