"""Instances of ordinary classes, each of which is a box in the arena.

    | a bit for each attribute that has been assigned | first attribute | second attribute | ...

All boxes from one allocation site have room for every attribute that any of them is given.
"""

import inspect
from collections.abc import Callable, Hashable
from typing import Any

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.interpreter.context import Context
from gamesolve._compiler.operations import lists
from gamesolve._compiler.types.markers import holds_iterator, routines_in
from gamesolve._compiler.types.shapes import (
    NONE,
    Buffer,
    Shape,
    UnsupportedError,
    Value,
    known,
    loosen,
)
from gamesolve._packing.mutables import MOST_ATTRIBUTES, instance_objection, is_instance_class


def is_box(value: Value) -> bool:
    cls = value.cls
    return isinstance(value.shape, Buffer) and isinstance(cls, type) and cls not in (list, tuple)


def site_of(box: Value) -> Hashable:
    assert isinstance(box.shape, Buffer)
    return box.shape.site


def names_in(b: Context, box: Value) -> list[str]:
    """The attributes that the box may have, in the order of their bits."""
    return list(lists.attribute_shapes(b, site_of(box)))


def _place(b: Context, box: Value, name: str) -> tuple[int, int, Shape]:
    """Give an attribute's bit, the index of its first word, and its shape."""
    shapes = lists.attribute_shapes(b, site_of(box))
    index = list(shapes).index(name)
    return 1 << index, 1 + sum(shape.width for shape in list(shapes.values())[:index]), shapes[name]


def new_box(b: Context, cls: type, site: Hashable = None) -> Value:
    """Make an instance that has no attributes yet."""
    b.guard_class(cls)
    site = site or (b.new_site(), cls)
    address = b.allocate(1 + sum(shape.width for shape in lists.attribute_shapes(b, site).values()))
    b.store(b.pointer(address), 0, 0, (site, None))
    b.own(site)
    return Value(Buffer(cls, site), (address,))


def blank(b: Context, cls: Value, /) -> Value:
    """Translate `object.__new__(cls)`."""

    def one(case: Value) -> Value:
        if not case.is_known or not is_instance_class(case.constant):
            reason = instance_objection(case.constant) if case.is_known else None
            raise UnsupportedError(f"__new__ of a class that {reason or 'is frozen'}")
        if b.fold(inspect.isabstract, case).constant:
            b.fail("an abstract class is called")
        return new_box(b, case.constant)

    return b.split(one, cls)


def instantiate(b: Context, cls: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    """Call an ordinary class."""
    call, initialise = b.calls[-1], b.member(cls, "__init__")
    counts = call.sites_made, call.copies_made

    def attempt() -> Value:
        call.sites_made, call.copies_made = counts
        box = blank(b, known(cls))
        if initialise is not vars(object)["__init__"]:
            result = b.call(known(initialise), [box, *arguments], keywords)
            b.split(lambda case: case if case == NONE else b.fail("__init__ gives a result"), result)
        elif arguments or keywords:
            b.fail(f"{cls.__name__} is called with the wrong arguments")
        return box

    return b.to_fixed_point(attempt)


def has(b: Context, box: Value, name: str) -> Word:
    """Emit a flag that tells whether the box has been given this attribute."""
    if name not in names_in(b, box):
        return 0
    assigned = b.load(b.pointer(box.words[0]), 0, (site_of(box), None))
    return b.compare("ne", b.binary("and", assigned, _place(b, box, name)[0]), 0)


def load(b: Context, box: Value, name: str) -> Value:
    """Load an attribute that the box `has`."""
    _, first, shape = _place(b, box, name)
    pointer, region = b.pointer(box.words[0]), (site_of(box), name)
    return Value(shape, tuple([b.load(pointer, first + index, region) for index in range(shape.width)]))


def declare(b: Context, site: Hashable, name: str, shape: Shape) -> None:
    """Make room in the boxes of a site for an attribute of this shape."""
    if holds_iterator(shape) or routines_in(shape):
        raise UnsupportedError("an iterator or a function in an attribute; use a list or a method")
    b.assumptions.widen(("attribute", site, name), loosen(shape))
    b.assumptions.add(("attributes", site), name)
    if len(b.assumptions.members(("attributes", site))) > MOST_ATTRIBUTES:
        raise UnsupportedError(f"an object with more than {MOST_ATTRIBUTES} attributes")


def put(b: Context, box: Value, name: str, value: Value) -> None:
    """Give an attribute to a box that is being built."""
    site = site_of(box)
    declare(b, site, name, value.shape)
    bit, first, shape = _place(b, box, name)
    words, pointer = b.conform(value, shape), b.pointer(box.words[0])
    for index, word in enumerate(words):
        b.store(pointer, first + index, word, (site, name))
    b.store(pointer, 0, b.binary("or", b.load(pointer, 0, (site, None)), bit), (site, None))


def assign(b: Context, box: Value, name: str, value: Value) -> Value:
    """Translate an assignment. In a loop over a set, an iteration may assign only to its own objects."""
    if b.iteration_start != 0:
        b.fail_if(b.compare("ult", box.words[0], b.iteration_start), lists.ORDER_MATTERS)
    b.assumptions.add(("changed", site_of(box)), b.cache_depth)
    b.changes += [site_of(box), name]
    put(b, box, name, value)
    return NONE


def copy_attributes(b: Context, source: Value, target: Value, convert: Callable[[Value], Value]) -> None:
    for name in names_in(b, source):
        b.when(has(b, source, name), lambda name=name: put(b, target, name, convert(load(b, source, name))))  # type: ignore[misc]
