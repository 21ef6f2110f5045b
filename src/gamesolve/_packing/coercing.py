"""Finds the value in a layout that equals one of other classes, such as [1] for [True]."""

import contextlib
from typing import Any

from gamesolve._packing.layouts import Fields, Integer, Keyed, Layout, MisfitError, Symbol, Union
from gamesolve._packing.mutables import DICTS


def nearest_code(layout: Layout, value: Any) -> int | None:
    """The number of the one value that might equal this one, if any. The caller must compare the two."""
    with contextlib.suppress(MisfitError):
        return layout.pack(value)
    with contextlib.suppress(ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return layout.pack(_coerced(layout, value))
    return None


def _coerced(layout: Layout, value: Any) -> Any:
    if isinstance(layout, Union):
        for variant in sorted(layout.variants, key=lambda each: each.cls is not type(value)):
            if (code := nearest_code(variant, value)) is not None:
                return variant.unpack(code)
        raise MisfitError
    if isinstance(layout, Integer):
        return layout.cls(value + 0)
    if isinstance(layout, Symbol):
        return layout.values[layout.values.index(value)]
    if isinstance(layout, Keyed):
        values = _coerced(layout.values, tuple(value[name] for name in layout.names))
        return layout.cls(dict(zip(layout.names, values, strict=True)))
    if isinstance(layout, Fields):
        parts = value if isinstance(value, tuple) else layout.coerce(value)
        return layout.assemble([_coerced(*pair) for pair in zip(layout.items, parts, strict=True)])
    if layout.cls is str:
        return str.__str__(value)
    items = [_coerced(layout.item, item) for item in (value.items() if layout.cls in DICTS else value)]
    return layout.cls(dict(items) if layout.cls in DICTS else items)
