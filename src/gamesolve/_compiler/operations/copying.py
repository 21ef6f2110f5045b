"""`copy.copy` and `copy.deepcopy`. A deep copy shares its parts just as the original does."""

import collections
import enum
from collections.abc import Callable, Hashable
from typing import Any

from gamesolve._compiler.backend.builder import DeadEndError
from gamesolve._compiler.interpreter.context import CHANGES_STATE, Context
from gamesolve._compiler.operations import boxes, lists, sequences
from gamesolve._compiler.operations.containers import lifted
from gamesolve._compiler.operations.identities import Memo
from gamesolve._compiler.types.markers import IDENTITY, CopyMemo
from gamesolve._compiler.types.shapes import (
    NONE,
    Array,
    Buffer,
    Known,
    Record,
    Shape,
    TaggedUnion,
    UnsupportedError,
    Value,
    as_record,
    describe,
    is_stand_in,
    items_of,
    known,
    python_class,
    record,
)
from gamesolve._packing.mutables import COLLECTIONS, attributes_of, is_instance_class
from gamesolve._packing.records import is_number_type

_ATOMS = str, bytes, float, range, type(None), frozenset
_PICKLING = "__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__"
_TWICE = "deepcopy meets one constant twice; build a new one for each place"
_NESTING = "a deepcopy of values that may nest to any depth; copy each part by hand"
_COPYABLE = COLLECTIONS | {collections.defaultdict}


def _has_hook(b: Context, cls: type) -> bool:
    return any(b.member(cls, hook) for hook in ("__copy__", "__deepcopy__"))


def _is_value(b: Context, shape: Shape, *, is_deep: bool) -> bool:
    """Whether a copy of a value of this shape could not be told from the value itself."""
    cls = python_class(shape)
    if isinstance(shape, TaggedUnion):
        return all(_is_value(b, variant, is_deep=is_deep) for variant in shape.variants)
    if not isinstance(cls, type):
        return False
    if cls in _ATOMS or is_number_type(cls) or issubclass(cls, enum.Enum | type):
        return True
    if cls is tuple and isinstance(shape, Array | Buffer):
        item = shape.item if isinstance(shape, Array) else b.assumptions.shape_at(shape.site)
        return not is_deep or item is None or _is_value(b, item, is_deep=True)
    fields = as_record(shape)
    if fields is None or cls is not shape.cls or _has_hook(b, cls):
        return False
    if isinstance(shape, Known) and is_instance_class(cls):
        return False
    return not is_deep or all(_is_value(b, item, is_deep=True) for item in fields.items)


def _attribute_names(instance: object) -> tuple[str, ...]:
    return tuple(attributes_of(instance))


def _fill(b: Context, source: Value, target: Value, convert: Callable[[Value], Value]) -> Value:
    """Give a new box the attributes of another, or those of a constant."""
    for name in _PICKLING:
        method = b.member(source.cls, name)
        is_generated = getattr(method, "__module__", None) in ("attr._make", "dataclasses")
        if method is not vars(object).get(name) and not is_generated:
            raise UnsupportedError(f"a copy of {describe(source.shape)}, which has its own {name}")
    if source.is_known:
        for name in b.fold(_attribute_names, source).constant:
            boxes.put(b, target, name, convert(b.fold(getattr, source, known(name))))
    else:
        boxes.copy_attributes(b, source, target, convert)
    return target


def _is_instance(value: Value) -> bool:
    return boxes.is_box(value) or (value.is_known and is_instance_class(value.cls))


def _refusal(value: Value, function: str = "deepcopy") -> UnsupportedError:
    return UnsupportedError(f"a {function} of {describe(value.shape)}; build a new value from its parts")


def copy(b: Context, x: Value) -> Value:
    def one(case: Value) -> Value:
        if _is_value(b, case.shape, is_deep=False):
            return case
        if case.cls is list:
            return b.run(list, case)
        if _is_instance(case):
            hook = b.member(case.cls, "__copy__")
            return (
                b.run(hook, case) if hook else _fill(b, case, boxes.new_box(b, case.cls), lambda part: part)
            )
        if python_class(case.shape) in _COPYABLE:
            case = lifted(b, case)
            if is_stand_in(case.cls):
                return b.run(case.cls.copy, case)
        raise _refusal(case, "copy")

    return b.split(one, x)


def _is_tree(b: Context, value: Value) -> bool:
    """Whether no part can be met twice: it is one part of a state that is as it was unpacked."""
    if isinstance(value.shape, Record) and value.cls is tuple:
        mutable = [item for item in items_of(value) if not _is_value(b, item.shape, is_deep=True)]
        return len(mutable) == 1 and _is_tree(b, mutable[0])
    first = items_of(value)[0] if isinstance(value.shape, Record) and is_stand_in(value.cls) else value
    return lists.is_of_state(b, first) and not b.assumptions.holds(CHANGES_STATE)


def deepcopy(b: Context, x: Value, memo: Value = NONE) -> Value:
    if isinstance(memo.cls, CopyMemo):
        return memo.cls.copier.going_on(x)  # type: ignore[no-any-return]
    if memo != NONE:
        raise UnsupportedError("a deepcopy with a memo, other than the one that __deepcopy__ is given")
    call = b.calls[-1]
    name, counts = b.new_site(), (call.sites_made, call.copies_made)

    def attempt() -> Value:
        call.sites_made, call.copies_made = counts
        return _DeepCopy(b, name, is_tree=_is_tree(b, x)).of(x)

    return b.to_fixed_point(attempt)


def identity(b: Context, x: Value, /) -> Value:
    """Translate the `id` in `memo[id(self)] = copied`."""
    if b.calls[-1].routine.code.co_name != "__deepcopy__":
        raise UnsupportedError("a call to id; compare objects with is")
    return record(IDENTITY, [x])


def remember(memo: Value, key: Value) -> bool:
    """Translate a store into the memo of a `__deepcopy__`, and tell whether it was one.

    It needs no code, since meeting that object again is a fault.
    """
    if not isinstance(memo.cls, CopyMemo):
        return False
    if key.cls != IDENTITY or items_of(key) != memo.cls.copier.hooked[-1:]:
        raise UnsupportedError("a store into the memo of __deepcopy__, other than under id(self)")
    return True


class _DeepCopy:
    """One call of `deepcopy`. The copies of one site's objects get one site, so an address tells a copy."""

    def __init__(self, b: Context, name: int, *, is_tree: bool) -> None:
        self._b, self._name, self._memo = b, name, Memo(b)
        self._is_tree = is_tree
        self._open: list[Hashable] = []
        self._constants: set[int] = set()
        self._function = b.function
        self.hooked: list[Value] = []
        """The objects whose `__deepcopy__` is running."""

    def going_on(self, value: Value) -> Value:
        """Copy a part for a `__deepcopy__`."""
        if not self.hooked or self._b.function is not self._function:
            raise UnsupportedError("the memo of __deepcopy__, outside that method")
        return self.of(value)

    def of(self, value: Value) -> Value:
        return value if _is_value(self._b, value.shape, is_deep=True) else self._b.split(self._one, value)

    def _one(self, value: Value) -> Value:
        b = self._b
        if _is_value(b, value.shape, is_deep=True):
            return value
        if _is_instance(value):
            return self._instance(value)
        if isinstance(value.shape, Buffer) and value.cls in (list, tuple):
            return self._once(value, lambda site: lists.clone(b, value, site, self._converter(value)))
        if value.cls is list or isinstance(value.shape, Array):
            return self._constant_sequence(value)
        if python_class(value.shape) in _COPYABLE and is_stand_in((value := lifted(b, value)).cls):
            return self._collection(value)
        if as_record(value.shape) is None or not isinstance(value.cls, type) or is_stand_in(value.cls):
            raise _refusal(value)
        if _has_hook(b, value.cls) or is_instance_class(value.cls):
            raise _refusal(value)
        return record(value.cls, map(self.of, items_of(value)))

    def _converter(self, items: Value) -> Callable[[Value], Value] | None:
        item = sequences.item_shape(sequences.as_array(self._b, items))
        return None if _is_value(self._b, item, is_deep=True) else self.of

    def _once(self, value: Value, make: Callable[[Hashable], Value]) -> Value:
        b, old = self._b, boxes.site_of(value)
        if old in self._open:
            raise UnsupportedError(_NESTING)
        if b.assumptions.holds(("cached", old)):  # Python's calls share what compiled ones each make anew.
            raise UnsupportedError("a deepcopy of what a cached function gives; copy each part by hand")
        site = old if old == lists.INTEGERS else lists.CopySite(self._name, lists.origin_of(old))
        if self._is_tree:
            return make(site)
        earlier = self._memo.find(value.words[0])
        met, b.block = b.branch(b.compare("ne", earlier, 0), rarely=True)
        self._open.append(old)
        try:
            made = make(site)
        except DeadEndError:
            b.block = met
            b.fail("a part cannot be copied")
        finally:
            self._open.pop()
        self._memo.add(value.words[0], made.words[0])
        return b.merge([(b.block, made), (met, Value(made.shape, (earlier,)))])

    def _instance(self, value: Value) -> Value:
        b, hook = self._b, self._b.member(value.cls, "__deepcopy__")
        if value.is_known:
            if id(value.constant) in self._constants:
                raise UnsupportedError("a deepcopy that meets one constant twice")
            self._constants.add(id(value.constant))
            self._memo.add_once(-b.site_for(value.shape), _TWICE)
        elif hook:
            self._memo.add_once(value.words[0], "deepcopy meets one object twice, which has a __deepcopy__")
        else:
            return self._once(value, lambda site: _fill(b, value, boxes.new_box(b, value.cls, site), self.of))
        if hook:
            return self._by_hook(hook, value)
        return _fill(b, value, boxes.new_box(b, value.cls), self.of)

    def _by_hook(self, hook: Any, value: Value) -> Value:
        if any(each.shape == value.shape for each in self.hooked):
            raise UnsupportedError(_NESTING)
        was_tree, self._is_tree = self._is_tree, False  # The method may copy one part twice.
        self.hooked.append(value)
        try:
            return self._b.run(hook, value, record(CopyMemo(self), ()))
        finally:
            self._is_tree = was_tree
            self.hooked.pop()

    def _constant_sequence(self, value: Value, site: Hashable = None) -> Value:
        b = self._b
        if value.cls not in (list, tuple):
            raise _refusal(value)
        array, made = sequences.as_array(b, value), lists.new_list(b, site=site)
        if value.cls is list and site is None:
            self._memo.add_once(array.words[0], _TWICE)
        if array.words[1] != 0:
            b.repeat(
                array.words[1],
                lambda at: lists.push_item(b, made, self.of(sequences.item_within(b, array, at))),
            )
        return made if value.cls is list else lists.freeze(b, made)

    def _collection(self, value: Value) -> Value:
        assert isinstance(value.shape, Record)

        def field(name: str, part: Value) -> Value:
            if name == "slots" and not isinstance(part.shape, Buffer):
                return self._b.split(lambda case: self._constant_sequence(case, lists.INTEGERS), part)
            return part if name == "factory" else self.of(part)

        names: Any = value.cls.__match_args__
        return record(value.cls, map(field, names, items_of(value)))
