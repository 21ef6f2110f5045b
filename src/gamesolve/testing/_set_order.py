"""Sets that are iterated in another order, as an equal set may be in Python, and is in compiled code."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

Order = Callable[[list[Any]], list[Any]]


def _reversed(items: list[Any]) -> list[Any]:
    return items[::-1]


def _rotated(items: list[Any]) -> list[Any]:
    return items[1:] + items[:1]


ORDERS: tuple[Order, ...] = _reversed, _rotated
"""The orders to try. Reversing swaps every pair, and rotating moves the middle item too."""


class _Reordered:
    """A mixin that gives a set a chosen order. A real set of small integers is always sorted."""

    order: Order

    def __iter__(self) -> Iterator[Any]:
        return iter(self.order(list(plain_class(type(self)).__iter__(self))))  # type: ignore[attr-defined]

    def __repr__(self) -> str:
        return f"{plain_class(type(self)).__name__}({list(self)})"


class _ReorderedFrozenset(_Reordered, frozenset[Any]):
    pass


class _ReorderedSet(_Reordered, set[Any]):
    def pop(self) -> Any:
        for item in self:
            self.remove(item)
            return item
        return super().pop()


_PLAIN: dict[type, type] = {_ReorderedFrozenset: frozenset, _ReorderedSet: set}


def plain_class(kind: type) -> type:
    return _PLAIN.get(kind, kind)


def reordered(kind: type, items: Iterable[Any], order: Order) -> Any:
    """A `set` or `frozenset` of these items. The sets that are made from it keep its order."""
    result = (_ReorderedSet if kind is set else _ReorderedFrozenset)(items)
    result.order = order
    return result


def _keeping_order(name: str) -> Callable[..., Any]:
    def method(self: Any, *others: Any) -> Any:
        kind = plain_class(type(self))
        result = getattr(kind, name)(self, *others)
        return result if result is NotImplemented else reordered(kind, result, self.order)

    return method


for _name in (
    *("copy", "difference", "intersection", "symmetric_difference", "union"),
    *(f"__{side}{operator}__" for operator in ("and", "or", "sub", "xor") for side in ("", "r")),
):
    setattr(_Reordered, _name, _keeping_order(_name))
