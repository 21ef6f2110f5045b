"""Local lists, which live in the arena.

    header: | length | capacity in words | address of the items | flags | ...room for the first items

The lowest flag says that the order is arbitrary, since items were added in a loop over a set. The others
count changes to a dict, a set or a deque, which its iterators watch.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from gamesolve._compiler.backend.ir import Register, Word
from gamesolve._compiler.interpreter.context import Context, primitive
from gamesolve._compiler.operations.arithmetic import from_flag, word_of
from gamesolve._compiler.types.markers import Closure, Suspended, holds_iterator, routines_in
from gamesolve._compiler.types.shapes import (
    CHAR,
    INT,
    NONE,
    TEXT,
    Array,
    Buffer,
    Record,
    Shape,
    TaggedUnion,
    UnsupportedError,
    Value,
    describe,
    known,
    loosen,
    number,
)
from gamesolve._compiler.types.trust import is_own_module

OUT_OF_RANGE = "an index is out of range"
ORDER_MATTERS = "the result may depend on the order of a set's members, which is arbitrary; sort them first"
INTEGERS = "integers"
"""The one site of the prelude's lists of plain ints."""

_LENGTH, _CAPACITY, _ITEMS, _FLAGS, _HEADER = range(5)
_FIRST_CAPACITY = 28


class CopySite(NamedTuple):
    """The site of what one call of `deepcopy` makes of the objects from another site."""

    call: int
    origin: Hashable


def origin_of(site: Hashable) -> Hashable:
    return site.origin if isinstance(site, CopySite) else site


def _site(target: Value) -> Hashable:
    assert isinstance(target.shape, Buffer)
    return target.shape.site


def _get(b: Context, target: Value, field: int) -> Register:
    """Load a field of the header. Each is a region of memory, so a store to an item leaves it known."""
    return b.load(b.pointer(target.words[0]), field, (_site(target), field))


def _set(b: Context, target: Value, field: int, word: Word) -> None:
    b.store(b.pointer(target.words[0]), field, word, (_site(target), field))


def new_list(b: Context, items: Sequence[Value] = (), site: Hashable = None, room: Word = 0) -> Value:
    """Make a list of these items, which need not move until it holds more than `room` words."""
    capacity = b.extreme("max", room, _FIRST_CAPACITY)
    address = b.allocate(b.binary("add", capacity, _HEADER))
    made = Value(Buffer(list, site or b.new_site()), (address,))
    for field, word in enumerate((0, capacity, b.binary("add", address, 8 * _HEADER), 0)):
        _set(b, made, field, word)
    b.own(_site(made))
    if b.calls:
        b.calls[-1].own_sites.add(_site(made))
    if b.last_users is not None:
        b.last_users.made_now.add(_site(made))
    for each in items:
        _open_for(b, made, each.shape)
    for each in items:
        append(b, made, each, is_ordered=True)
    return made


def clone(b: Context, source: Value, site: Hashable, convert: Callable[[Value], Value] | None) -> Value:
    """Make a list of another's items, or of what `convert` makes of each. It is unordered if that is."""
    element, array = b.assumptions.shape_at(_site(source)), view(b, source)
    address, count = array.words

    def add(index: Word) -> None:
        assert convert is not None and element is not None
        item = b.read(b.at(b.pointer(address), b.binary("mul", index, element.width)), element)
        push_item(b, made, convert(item))

    if element is not None and convert is None:
        made = list_of(b, site, array)
    else:
        made = new_list(b, site=site)
        b.repeat(0 if element is None else count, add)
    _mark_unordered(b, made, is_unordered(b, source))
    return Value(Buffer(source.cls, site), made.words)


def list_of(b: Context, site: Hashable, array: Value) -> Value:
    assert isinstance(array.shape, Array)
    made, start, element = filled(b, site, array.shape.item, array.words[1])
    _copy_items(b, b.pointer(start), array, element)
    return made


def filled(b: Context, site: Hashable, item: Shape | None, count: Word) -> tuple[Value, Word, Shape]:
    """Make a list of this many items, and give the address and the shape in which to write them."""
    element = b.assumptions.widen(site, loosen(item)) if item else INT
    made = new_list(b, site=site, room=b.binary("mul", count, element.width))
    _set(b, made, _LENGTH, count)
    return made, b.binary("add", made.words[0], 8 * _HEADER), element


def length(b: Context, target: Value) -> Word:
    return _get(b, target, _LENGTH)


def view(b: Context, target: Value) -> Value:
    element = b.assumptions.shape_at(_site(target)) or INT
    return Value(Array(target.cls, element), (_get(b, target, _ITEMS), _get(b, target, _LENGTH)))


def freeze(b: Context, target: Value) -> Value:
    """Turn a list that nothing else refers to into a tuple."""
    element = b.assumptions.shape_at(_site(target))
    if element is None:
        return known(())
    if b.assumptions.holds(("unordered", _site(target))):
        return Value(Buffer(tuple, _site(target)), target.words)
    return Value(Array(tuple, element), view(b, target).words)


def as_text(b: Context, target: Value) -> Value:
    """Turn a list of characters that nothing else refers to into a string."""
    assert b.assumptions.shape_at(_site(target)) in (None, CHAR)
    require_order(b, target)
    return Value(TEXT, view(b, target).words)


def checked_index(b: Context, place: Word, size: Word) -> Word:
    if (is_negative := b.compare("slt", place, 0)) != 0:
        place = b.select(is_negative, b.binary("add", place, size), place)
    is_outside = b.compare("uge", place, size)
    is_exact = b.calls[-1].is_users or b.calls[-1].routine.code.co_name in ("__getitem__", "__setitem__")
    if is_outside != 0 and is_exact and b.is_in_try:
        b.when(is_outside, lambda: b.throw(IndexError, OUT_OF_RANGE))
    elif is_outside != 1:
        b.fail_if(is_outside, OUT_OF_RANGE)
    if is_outside == 1:
        b.fail(OUT_OF_RANGE)
    return place


def attribute_shapes(b: Context, site: Hashable) -> dict[str, Shape]:
    """The shape of each attribute of the boxes from a site."""
    names = b.assumptions.members(("attributes", site))
    return {name: b.assumptions.shape_at(("attribute", site, name)) or INT for name in names}


def sites_in(b: Context, shape: Shape, *, with_closures: bool = False) -> Iterator[Hashable]:
    """The sites of the lists, boxes and cells that a value of this shape leads to, apart from `INTEGERS`."""
    waiting, met = [shape], set[Hashable]([INTEGERS])
    while waiting:
        shape = waiting.pop()
        if isinstance(shape, Buffer) and shape.site not in met:
            met.add(shape.site)
            yield shape.site
            waiting.append(b.assumptions.shape_at(shape.site) or INT)
            waiting += attribute_shapes(b, shape.site).values()
        elif isinstance(shape, Record):
            is_code = isinstance(shape.cls, Closure | Suspended)
            if with_closures or not is_code or is_own_module(shape.cls.routine.namespace.get("__name__")):
                waiting += shape.items
        elif isinstance(shape, TaggedUnion | Array):
            waiting += shape.variants if isinstance(shape, TaggedUnion) else [shape.item]


# Order


def is_unordered(b: Context, value: Value) -> Word:
    """Emit a flag that tells whether the value is a list or a tuple whose order is arbitrary."""
    if not isinstance(value.shape, Buffer) or not b.assumptions.holds(("unordered", value.shape.site)):
        return 0
    is_marked = b.compare("ne", b.binary("and", _get(b, value, _FLAGS), 1), 0)
    return b.both(is_marked, b.compare("sgt", length(b, value), 1))


def require_order(b: Context, value: Value) -> None:
    b.fail_if(is_unordered(b, value), ORDER_MATTERS)


def _mark_unordered(b: Context, target: Value, flag: Word) -> None:
    if flag != 0:
        b.assumptions.note(("unordered", _site(target)))
        _set(b, target, _FLAGS, b.binary("or", _get(b, target, _FLAGS), b.widened(flag)))


def _note_addition(b: Context, target: Value) -> None:
    """Mark a list as unordered if it is older than the current iteration of a loop over a set."""
    below = b.iteration_start
    if below == 0:
        return
    for caller, call in zip(reversed(b.calls[:-1]), reversed(b.calls), strict=False):
        if caller.iteration_start != below:
            break
        if not call.is_users and _site(target) in call.own_sites:
            return
    _mark_unordered(b, target, b.compare("ult", target.words[0], below))


def stamp(b: Context, target: Value) -> Word:
    """Emit a word that changes whenever a collection's keys do, so that its iterators can tell."""
    if not isinstance(target.shape, Buffer):
        return 0
    changes = b.binary("shl", b.binary("lshr", _get(b, target, _FLAGS), 1), 32)
    return b.binary("or", changes, length(b, target))


# Changes


def require_local(target: Value) -> None:
    if not isinstance(target.shape, Buffer) or target.cls is not list:
        what = "collection" if target.cls is list else describe(target.shape)
        raise UnsupportedError(
            f"a change to a {what} that the rules did not make in this call; change a copy"
        )


def _note_change(b: Context, target: Value) -> None:
    """Note that a list changes. Building one, in a display, a comprehension or a built-in, does not count."""
    call = b.last_users
    b.changes.append(_site(target))
    if call in b.calls and not call.is_building and _site(target) not in call.made_now:
        b.assumptions.add(("changed", _site(target)), b.cache_depth)


def without_cache(b: Context, name: str, arguments: list[Value], call: Callable[[], Value]) -> Value:
    """Compile a cached function or property as a plain call, unless the rules could tell the difference."""
    b.cache_depth += 1
    try:
        result = call()
    finally:
        b.cache_depth -= 1
    given = [site for value in arguments for site in sites_in(b, value.shape, with_closures=True)]
    made = list(sites_in(b, result.shape, with_closures=True))
    if (
        holds_iterator(result.shape)
        or any(b.assumptions.members(("changed", site)) for site in given)
        or any(depth <= b.cache_depth for site in made for depth in b.assumptions.members(("changed", site)))
    ):
        raise UnsupportedError(f"{name}, which is cached, but whose data changes; work on a copy")
    for site in made:
        b.assumptions.note(("cached", site))
    return result


def _open_for(b: Context, target: Value, shape: Shape) -> Shape:
    """Widen the shape of a local list's items to hold this shape too, and give the result."""
    require_local(target)
    _note_change(b, target)
    if holds_iterator(shape) or routines_in(shape):
        raise UnsupportedError("a list of iterators or functions")
    return b.assumptions.widen(_site(target), loosen(shape))


def _lengthen(b: Context, target: Value, count: Word, width: int) -> Register:
    """Make room for more items, and give the address of the first."""
    size = _get(b, target, _LENGTH)
    used, longer = b.binary("mul", size, width), b.binary("add", size, count)
    needed = b.binary("mul", longer, width)

    def move() -> None:
        capacity = b.binary("mul", needed, 2)
        moved = b.allocate(capacity)
        b.copy(b.pointer(moved), b.pointer(_get(b, target, _ITEMS)), used)
        _set(b, target, _CAPACITY, capacity)
        _set(b, target, _ITEMS, moved)

    b.when(b.compare("ugt", needed, _get(b, target, _CAPACITY)), move, rarely=True)
    _set(b, target, _LENGTH, longer)
    return b.at(b.pointer(_get(b, target, _ITEMS)), used)


def append(b: Context, target: Value, value: Value, *, is_ordered: bool = False) -> Value:
    _open_for(b, target, value.shape)
    push_item(b, target, value)
    if not is_ordered:
        _note_addition(b, target)
    return NONE


def add_array(b: Context, target: Value, array: Value, is_arbitrary: Word) -> None:
    assert isinstance(array.shape, Array)
    element = _open_for(b, target, array.shape.item)
    _copy_items(b, _lengthen(b, target, array.words[1], element.width), array, element)
    _mark_unordered(b, target, is_arbitrary)
    _note_addition(b, target)


def push_item(b: Context, target: Value, value: Value) -> None:
    """Append to a list that is being built, which counts as no change."""
    element = b.assumptions.widen(_site(target), loosen(value.shape))
    stored = Value(element, b.conform(value, element))
    b.write(_lengthen(b, target, 1, element.width), stored, element)


def _copy_items(b: Context, start: Register, array: Value, element: Shape) -> None:
    assert isinstance(array.shape, Array)
    (address, count), given = array.words, array.shape.item
    source = b.pointer(address)

    def convert(index: Word) -> None:
        each = b.read(b.at(source, b.binary("mul", index, given.width)), given)
        b.write(b.at(start, b.binary("mul", index, element.width)), each, element)

    if given == element:
        b.copy(start, source, b.binary("mul", count, element.width))
    else:
        b.repeat(count, convert)


def set_item(b: Context, target: Value, index: Value, value: Value) -> Value:
    require_local(target)
    require_order(b, target)
    return _put(b, target, number(checked_index(b, word_of(b, index), length(b, target))), value)


def _put(b: Context, target: Value, index: Value, value: Value) -> Value:
    element = _open_for(b, target, value.shape)
    start = b.pointer(_get(b, target, _ITEMS))
    b.write(b.at(start, b.binary("mul", word_of(b, index), element.width)), value, element)
    return NONE


# For the prelude


def _on_list(emit: Callable[..., Value]) -> Callable[..., Any]:
    def each_variant(b: Context, target: Value, *rest: Value) -> Value:
        def one(case: Value) -> Value:
            require_local(case)
            _note_change(b, case)
            return emit(b, case, *rest)

        return b.split(one, target)

    return primitive(each_variant)


put = _on_list(_put)
"""Replace the item at an index that is in range, even if the list is unordered."""
push = _on_list(lambda b, target, value: append(b, target, value, is_ordered=True))
"""Append to a list without marking it as unordered."""
frozen = _on_list(freeze)
joined = _on_list(as_text)


@_on_list
def set_length(b: Context, target: Value, size: Value) -> Value:
    """Set a list's length, to no more than it has had before."""
    _set(b, target, _LENGTH, word_of(b, size))
    return NONE


@_on_list
def set_zeros(b: Context, target: Value, count: Value) -> Value:
    """Replace the items of a list of `integers` with this many zeros."""
    _set(b, target, _LENGTH, 0)
    start, size = _lengthen(b, target, word_of(b, count), 1), b.binary("mul", word_of(b, count), 8)
    b.intrinsic("void", "memset.p0.i64", ("ptr", start), ("i8", 0), ("i64", size), ("i1", 0))
    return NONE


@_on_list
def drop_first(b: Context, target: Value) -> Value:
    width = (b.assumptions.shape_at(_site(target)) or INT).width
    for field, change in (_LENGTH, -1), (_CAPACITY, -width), (_ITEMS, 8 * width):
        _set(b, target, field, b.binary("add", _get(b, target, field), change))
    return NONE


@_on_list
def touch(b: Context, target: Value) -> Value:
    """Count a change that may leave the length as it was."""
    _set(b, target, _FLAGS, b.binary("add", _get(b, target, _FLAGS), 2))
    return NONE


@_on_list
def set_unordered(b: Context, target: Value, flag: Value) -> Value:
    _set(b, target, _FLAGS, b.binary("and", _get(b, target, _FLAGS), -2))
    _mark_unordered(b, target, b.compare("ne", word_of(b, flag), 0))
    return NONE


@primitive
def shuffled(b: Context, value: Value) -> Value:
    return b.split(lambda case: from_flag(b, is_unordered(b, case)), value)


@primitive
def in_unordered_loop(b: Context) -> Value:
    """Whether the caller's loop is going through its items in an arbitrary order."""
    outer = b.calls[-2].iteration_start if len(b.calls) > 1 else 0
    return from_flag(b, 0 if b.iteration_start == outer else b.compare("ne", b.iteration_start, outer))


@primitive
def order_matters(b: Context) -> Value:
    b.fail(ORDER_MATTERS)


@primitive
def integers(b: Context) -> Value:
    """Make a list for plain ints. All such lists have one site, so that outlined functions can share them."""
    b.assumptions.widen(INTEGERS, INT)
    return new_list(b, site=INTEGERS)


@primitive
def is_local(b: Context, value: Value) -> Value:
    return b.split(lambda case: known(isinstance(case.shape, Buffer)), value)


def is_of_state(b: Context, value: Value) -> bool:
    """Whether the value is a list or a box that was made by unpacking a state."""
    return isinstance(value.shape, Buffer) and b.assumptions.holds(("unpacked", value.shape.site))


is_unpacked = primitive(lambda b, value: known(is_of_state(b, value)))


@primitive
def in_any_unordered_loop(b: Context) -> Value:
    return from_flag(b, b.compare("ne", b.iteration_start, 0))
