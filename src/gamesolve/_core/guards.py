"""A quick test that nothing has changed since it was read. It runs before every query."""

import functools
import operator
import sys
from collections.abc import Callable, Collection, Mapping
from itertools import chain
from typing import Any

_FEW = 200


class Guards:
    """Conditions that all held when they were added.

    `hold` maps built-ins over them, so that each costs some tens of nanoseconds.
    """

    def __init__(self) -> None:
        self._reads: list[Callable[[], object]] = []
        self._results: list[object] = []
        self._equal_reads: list[Callable[[], object]] = []
        self._equal_results: list[object] = []
        self._containers: list[Any] = []
        self._copies: list[Any] = []
        self._collections: list[Collection[Any]] = []
        self._sizes: list[int] = []
        self._items: list[object] = []

    def add_read(self, read: Callable[[], object], result: object) -> None:
        """`read()` must go on giving this very object. A `functools.partial` of a built-in is quickest."""
        self._reads.append(read)
        self._results.append(result)

    def add_equal_read(self, read: Callable[[], object], result: object) -> None:
        """`read()` must go on giving an object that equals this one."""
        self._equal_reads.append(read)
        self._equal_results.append(result)

    def add_contents(self, container: Any) -> None:
        """A list, set or dict must keep the very objects that it has now, in their order.

        It does the work of `add_items` several times as fast, for a large container.
        """
        for view in (container, container.values()) if isinstance(container, Mapping) else (container,):
            if sys.implementation.name == "cpython" and len(view) > _FEW:
                self.add_read(_compare_addresses(view), True)
            else:
                self.add_items(view)

    def add_members(self, cls: type, matters: Callable[[str, object], bool]) -> None:
        """A class must keep equal members, and the very same ones where `matters(name, member)`."""
        members = vars(cls)
        self._containers.append(members)
        self._copies.append(members.copy())
        for name, member in members.items():
            kind: Any = type(member)  # Most members are equal only to themselves.
            if kind.__eq__ is not object.__eq__ and matters(name, member):
                self.add_read(functools.partial(members.get, name), member)

    def add_items(self, collection: Collection[Any]) -> None:
        """A collection, such as a dict's `values()`, must go on giving these very objects."""
        items = list(collection)
        self._collections.append(collection)
        self._sizes.append(len(items))
        self._items += items

    def hold(self) -> bool:
        try:
            return (
                all(map(operator.is_, map(operator.call, self._reads), self._results))
                and self._containers == self._copies
                and (not self._equal_reads or [*map(operator.call, self._equal_reads)] == self._equal_results)
                and (not self._collections or self._have_same_items())
            )
        except Exception:  # What was read is gone.
            return False

    def _have_same_items(self) -> bool:
        items = chain.from_iterable(self._collections)
        return [*map(len, self._collections)] == self._sizes and all(map(operator.is_, items, self._items))


def _compare_addresses(collection: Collection[Any]) -> Callable[[], bool]:
    """Make a test that a collection keeps its items, by comparing CPython's array of their addresses."""
    import ctypes

    def addresses(items: tuple[object, ...]) -> bytes:
        return ctypes.string_at(id(items) + tuple.__basicsize__, len(items) * tuple.__itemsize__)

    kept = tuple(collection)  # While the items live, no other object can take one of their addresses.
    before = addresses(kept)
    if type(collection) is not list or not getattr(sys, "_is_gil_enabled", lambda: True)():
        return lambda: len(collection) == len(kept) and addresses(tuple(collection)) == before
    # A list's header ends with its size and the address of its array, which can be read with no copy.
    size = ctypes.c_ssize_t.from_address(id(collection) + object.__basicsize__)
    array = ctypes.POINTER(ctypes.c_char * len(before)).from_address(
        ctypes.addressof(size) + ctypes.sizeof(size)
    )
    # No call comes between reading the size and the array, so no other thread gets a turn to move it.
    return lambda: len(collection) == len(kept) == size.value and array.contents.raw == before
