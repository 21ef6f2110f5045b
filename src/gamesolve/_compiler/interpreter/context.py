"""What every part of the translator may ask of the whole: calls, constants, sites and assumptions."""

import abc
import enum
import operator
import types
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeVar

import attrs

from gamesolve._compiler.backend.ir import Block, Word
from gamesolve._compiler.backend.pool import Lift, common_shape
from gamesolve._compiler.backend.values import Edge, ValueBuilder
from gamesolve._compiler.interpreter.observations import Raised, outcome
from gamesolve._compiler.interpreter.reads import Read, Reads, member_ids
from gamesolve._compiler.types.assumptions import Assumptions
from gamesolve._compiler.types.markers import PythonRoutine
from gamesolve._compiler.types.shapes import Known, Shape, TaggedUnion, UnsupportedError, Value, known, within
from gamesolve._compiler.types.trust import is_own
from gamesolve._core.naming import IMMUTABLE_TYPE
from gamesolve._packing.records import member_of, mixed_in_type, without_enum

_Function = TypeVar("_Function", bound=Callable[..., Any])

_Result = TypeVar("_Result")
MISSING = object()
CHANGES_STATE = "a rule changes its state"
_STATE, _PINNED = 2, 3  # Words of `arena`.
_BUILT_IN = types.BuiltinFunctionType, types.MethodDescriptorType


class Step(NamedTuple):
    """The outcomes of one step of an iterator."""

    more: list[Edge]
    """Each of these edges passes on the item, the iterator, and whether the item came in an arbitrary order.
    """
    done: list[Block]


@attrs.frozen
class Primitive:
    """A function that the translator carries out itself: `emit(context, *values, **values)`."""

    emit: Any
    in_python: Any = None
    """The same function on plain objects, for a primitive that Python is to call too."""

    if TYPE_CHECKING:

        def __call__(self, *arguments: Any) -> Any: ...

    else:  # Drivers call these for every word that they touch, so no frame comes between.
        __call__ = property(operator.attrgetter("in_python"))


def primitive(emit: Callable[..., Value]) -> Callable[..., Any]:
    """Make a function on values callable from the Python that compiles."""
    return Primitive(emit)


def any_order(function: _Function) -> _Function:
    """Marks a function of the prelude whose loops give one result in any order, or check for themselves."""
    ANY_ORDER.add(function.__code__)
    return function


def outlined(function: _Function) -> _Function:
    """Marks a function of the prelude that is large and seldom run, so that its callers share one copy."""
    OUTLINED.add(function.__code__)
    return function


ANY_ORDER: set[types.CodeType] = set()
OUTLINED: set[types.CodeType] = set()


@attrs.define(eq=False)
class UnorderedLoop:
    """A loop that is being translated, and that may take its items in an arbitrary order."""

    name: Hashable
    call: "Activation | None" = None
    assigned: frozenset[str] = frozenset()
    """The variables of the loop's own call that the loop assigns."""
    first_register: int = 0
    is_repeated: bool = False
    """Whether a `while` loop repeats this loop until it no longer sets a flag."""
    log: Value | None = None
    """A dict in which the machine code lists the keys that the iterations use, if it needs one."""
    start: Word = 0
    """The arena's top at the start of this iteration, or 0 if the order turns out not to be arbitrary."""
    private_sites: set[Hashable] = attrs.Factory(set)
    """The sites of the lists that each iteration makes for itself, and that of a work list."""

    def may_vary(self, call: "Activation", name: str, value: Value) -> bool:
        """Whether a variable of this call may differ between iterations."""
        if call is self.call or self.call is None:
            return name in self.assigned
        return any(str(word)[:2] == "%v" and int(str(word)[2:]) > self.first_register for word in value.words)


@attrs.define(eq=False)
class Activation:
    """A call that is being translated."""

    routine: PythonRoutine
    site: int
    copy: int
    is_users: bool
    index: int = 0
    line: int = 0
    sites_made: int = 0
    copies_made: int = 0
    """The counts of the sites and of the copies that the current instruction has asked for."""
    iteration_start: Word = 0
    """Inside a loop whose order is arbitrary, the arena's top at the start of this iteration. Otherwise 0."""
    unordered: list[UnorderedLoop] = attrs.Factory(list)
    """The call's loops around the current instruction whose order may be arbitrary."""
    unrolled: dict[range, int] = attrs.Factory(dict)
    """The instructions of each of the call's unrolled loops, and the number of times that they are copied."""
    is_resumed: bool = False
    """Whether the call is one step of a generator."""
    is_in_while: bool = False
    """Whether the instruction is in a `while` loop, or in a helper with one that a loop over a set calls."""
    own_sites: set[Hashable] = attrs.Factory(set)
    """The sites of the lists that the call has made, which matter if it is the prelude's."""
    made_now: set[Hashable] = attrs.Factory(set)
    """The sites of the lists that the current instruction has made, if the call is a user's."""
    is_building: bool = False
    """Whether the current instruction adds to a display or a comprehension."""
    late_cells: frozenset[str] = frozenset()
    """The call's variables that may be assigned after a closure has captured them."""
    is_outlined: bool = False
    """Whether this is the start of a function of its own, which no exception leaves."""
    has_handlers: bool = False
    """Whether the call's code has a `try` statement."""
    catch: Callable[[type], None] | None = None
    """If the current instruction is inside a `try`, this goes on in its handler with an exception's class."""


def has_mixin(shape: Shape) -> bool:
    """Whether the value may be a member of an enum that mixes in a string or a number."""
    if type(shape) is Known:
        return type(shape.cls) is not type and mixed_in_type(shape.cls) is not None
    return type(shape) is TaggedUnion and any(map(has_mixin, shape.variants))


class Context(ValueBuilder, abc.ABC):
    def __init__(self, lift: Lift, reads: Reads, assumptions: Assumptions, widths: Mapping[str, int]) -> None:
        super().__init__(lift)
        self.reads = reads
        self.assumptions = assumptions
        self.widths = widths
        """The bits that the results of "+", "*" and "<<" get at least, where that is more than 64."""
        self.calls: list[Activation] = []
        self.last_users: Activation | None = None
        self.has_numpy_state = self.is_recursive = False
        self.cache_depth = 0
        """How many cached functions and properties the current instruction is inside."""
        self.changes: list[Hashable] = []
        """The site of each list or box that the code so far changes, and each attribute's name."""
        self._sites: dict[Hashable, int] = {}
        self._folds: dict[Hashable, Read] = {}
        self._kept: dict[Read, tuple[int, Shape] | None] = {}
        self._classes: set[type] = set()

    @abc.abstractmethod
    def call(self, function: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value: ...

    @abc.abstractmethod
    def resume(self, routine: PythonRoutine, generators: list[Edge]) -> Step:
        """Translate one step of a generator, from each of the places where it may be suspended."""

    @abc.abstractmethod
    def to_fixed_point(self, work: Callable[[], _Result]) -> _Result: ...

    @property
    def is_in_try(self) -> bool:
        return any(call.catch for call in self.calls)

    def throw(self, cls: type, message: str) -> NoReturn:
        """Raise an exception where Python raises just that class. Outside a `try` it is a fault."""
        for call in reversed(self.calls):
            if call.catch is not None:
                call.catch(cls)
            if call.is_outlined:
                break
        self.fail(message)

    def run(self, function: Any, *arguments: Value) -> Value:
        return self.call(known(function), list(arguments), {})

    @property
    def place(self) -> str:
        call = self.last_users
        return "" if call is None else f"{call.routine.code.co_filename}, line {call.line}"

    def with_cause(self, message: str) -> str:
        """Add the remedy to a message that is about NumPy's integers, if a state holds some."""
        is_from_state = self.has_numpy_state and "NumPy's" in message
        return (
            message
            + "; the state holds NumPy integers, so convert them with int() or tolist()" * is_from_state
        )

    @property
    def iteration_start(self) -> Word:
        return self.calls[-1].iteration_start if self.calls else 0

    def new_site(self) -> int:
        """Name an allocation site by the calls that lead to it, so that each attempt gives the same name.

        The variants of a tagged union share their sites, or a loop could make a new one in each attempt.
        """
        if not self.calls:
            return 0
        call = self.calls[-1]
        call.sites_made += 1
        return self.site_for((call.site, call.index, call.sites_made))

    def new_copy(self) -> int:
        """Name this point as `new_site` does, but tell apart the copies of it that a union's variants get."""
        if not self.calls:
            return 0
        call = self.calls[-1]
        call.copies_made += 1
        return self.site_for(("copy", call.copy, call.index, call.copies_made))

    def each(self, cases: Sequence[Edge], operation: Callable[[Value], Value]) -> list[Edge]:
        call = self.calls[-1]
        counts = [call.sites_made]

        def from_the_same_site(case: Value) -> Value:
            call.sites_made = counts[0]
            try:
                return operation(case)
            finally:
                counts.append(call.sites_made)

        edges = super().each(cases, from_the_same_site)
        call.sites_made = max(counts)
        return edges

    def own(self, site: Hashable) -> None:
        """Note that the current instruction allocates a list or a cell at this site."""
        for call in self.calls:
            for loop in call.unordered:
                loop.private_sites.add(site)

    def site_for(self, key: Hashable) -> int:
        return self._sites.setdefault(key, len(self._sites) + 1)

    # The arena. A rule that changes its state for a while may move parts of it to the arena's top.

    def begin_state(self) -> None:
        """Note that a mutable state is about to be built."""
        if self.assumptions.holds(CHANGES_STATE):
            base = self.load(self.arena, _STATE)
            self.store(
                self.arena, _STATE, self.select(self.compare("eq", base, 0), self.load(self.arena), base)
            )

    def pin(self) -> None:
        """Keep all that the arena now holds for as long as the state."""
        self.assumptions.note(CHANGES_STATE)
        self.store(self.arena, _PINNED, self.load(self.arena))

    def reset_arena(self, start: Word, end: Word) -> None:
        if self.assumptions.holds(CHANGES_STATE):
            is_kept = self.compare("ugt", start, self.load(self.arena, _STATE))
            for field in _STATE, _PINNED:
                self.store(self.arena, field, self.select(is_kept, self.load(self.arena, field), 0))
            start = self.extreme("max", start, self.load(self.arena, _PINNED))
        super().reset_arena(start, end)

    # Constants

    def fold(self, function: Callable[..., Any], /, *arguments: Value, **keywords: Value) -> Value:
        """Have Python work out a call on constants, once. If it raises, so does this path."""
        return self.keep(self.try_call(function, arguments, keywords))

    def try_call(
        self, function: Callable[..., Any], arguments: Sequence[Value], keywords: dict[str, Value]
    ) -> Read:
        """Make a call on constants. The code may depend on the result only through `keep`."""
        key = (Known(function), *[value.shape for value in (*arguments, *keywords.values())], *keywords)
        read = self._folds.get(key)
        if read is None:
            named = {name: value.constant for name, value in keywords.items()}
            read = self._folds[key] = Read(function, tuple([value.constant for value in arguments]), named)
            read.result = outcome(read.bound({}))
        return read

    def keep(self, read: Read, *, may_vary: bool = False) -> Value:
        """Give a read's result, and guard it.

        With `may_vary`, data that differs between roots is loaded as the code runs.
        """
        if read not in self._kept:
            is_pure = isinstance(read.function, _BUILT_IN) or read.function in (bool, tuple, slice, range)
            is_settled = is_pure and all(map(self.reads.is_plain, (*read.arguments, *read.keywords.values())))
            read.place = self.place
            others = [] if is_settled else self.reads.add(read)
            shape = self._setting_shape([read.result, *others]) if others and may_vary else None
            self._kept[read] = None if shape is None else (len(self.data), shape)
            if shape is not None:
                read.observation = None
                self.data.append((read, shape))
        if setting := self._kept[read]:
            return self.read_data(*setting)
        if isinstance(read.result, Raised):
            message = f"this raises {read.result.cls.__name__}"
            if read.result.cls in (IndexError, KeyError) and self.calls and self.calls[-1].is_users:
                self.throw(read.result.cls, message)
            self.fail(message)
        return known(read.result)

    def _setting_shape(self, samples: list[Any]) -> Shape | None:
        if any(isinstance(sample, Raised) for sample in samples):
            return None
        try:
            shape = common_shape(samples, self.lift)
        except UnsupportedError:
            return None
        constants = [inner.value for inner in within(shape) if isinstance(inner, Known)]
        return shape if all(each is None or isinstance(each, enum.Enum) for each in constants) else None

    def get(self, owner: Any, name: str) -> Any:
        return self.fold(getattr, known(owner), known(name)).constant

    def look_up(self, namespace: dict[str, Any], name: str) -> Any:
        """Read a global and guard it, or give `MISSING` if there is none."""
        key = id(namespace), name
        if key not in self._folds:
            read = self._folds[key] = Read(namespace.get, (name, MISSING), {}, namespace.get(name, MISSING))
            read.place = self.place
            self.reads.add(read)
        return self._folds[key].result

    def guard_class(self, cls: object) -> None:
        """Guard the members of a class and its bases, so that the code is not reused once one is patched."""
        if isinstance(cls, type) and cls not in self._classes:
            self._classes.add(cls)
            for base in cls.__mro__:
                if not base.__flags__ & IMMUTABLE_TYPE and not is_own(base):
                    self.fold(member_ids, known(base))

    def plain(self, value: Value) -> Value:
        """Convert a member of a `StrEnum` or the like to its string or number, and leave any other value."""
        if not has_mixin(value.shape):
            return value
        if not value.is_known:
            return self.split(self.plain, value)
        self.guard_class(value.cls)
        return known(without_enum(value.constant))

    def member(self, cls: object, name: str) -> Any:
        self.guard_class(cls)
        return member_of(cls, name) if isinstance(cls, type) else None
