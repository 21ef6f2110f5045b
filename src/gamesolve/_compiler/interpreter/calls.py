"""Calls: which are worked out by Python, which are inlined, and which get a function of their own."""

import enum
import functools
import inspect
import operator
import types
import typing
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

from gamesolve._compiler.backend.builder import DeadEndError
from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.backend.pool import Lift
from gamesolve._compiler.backend.values import Edge
from gamesolve._compiler.interpreter import outlining
from gamesolve._compiler.interpreter.arguments import argument_names, bind_arguments
from gamesolve._compiler.interpreter.context import (
    OUTLINED,
    Activation,
    Context,
    Primitive,
    Step,
    UnorderedLoop,
)
from gamesolve._compiler.interpreter.folding import fold_call, is_users, may_fold
from gamesolve._compiler.interpreter.frames import CallFrame
from gamesolve._compiler.interpreter.observations import Raised
from gamesolve._compiler.interpreter.reads import Reads
from gamesolve._compiler.interpreter.uses import UNBOUND
from gamesolve._compiler.operations import (
    boxes,
    built_ins,
    construction,
    exceptions,
    functions,
    hashing,
    lists,
    objects,
    operators,
)
from gamesolve._compiler.prelude.dicts import Dict
from gamesolve._compiler.types.assumptions import Assumptions
from gamesolve._compiler.types.markers import (
    METHOD,
    Closure,
    PythonRoutine,
    Suspended,
)
from gamesolve._compiler.types.pacing import check_time
from gamesolve._compiler.types.shapes import (
    Buffer,
    TaggedUnion,
    UnsupportedError,
    Value,
    describe,
    is_stand_in,
    items_of,
    known,
    loosen,
    record,
    within,
)
from gamesolve._compiler.types.trust import is_own, is_own_module
from gamesolve._core.naming import is_library_class
from gamesolve._identity.indirect import CACHED_FUNCTION
from gamesolve._packing.mutables import is_instance_class
from gamesolve._packing.records import is_number_type

_Result = TypeVar("_Result")

_MAX_ATTEMPTS = 40
_MAX_NESTING = 4  # How often one generator may be stepped inside itself.
_HAVE_METHODS = str, tuple, list, dict, set, frozenset
_REMEDIES = {
    "re": "; regular expressions stay in Python, so use a string's own methods",
    "random": "; rules must give the same answer each time",
    "numpy": "; a NumPy array compiles only as a constant table that is indexed",
    "math": "; build a table of its results",
}


class Translator(Context):
    def __init__(self, lift: Lift, reads: Reads, assumptions: Assumptions, widths: Mapping[str, int]) -> None:
        super().__init__(lift, reads, assumptions, widths)
        self._recursive: dict[int, Hashable] = {}
        """The key of the function that is being written for each recursive code object."""
        self._inlined_from = 0
        """The index in `calls` of the first call that is inlined into the current LLVM function."""
        self._cached: list[types.CodeType] = []
        self._lasting: set[Hashable] = set()
        """The functions that rely on nothing outside them, and so are never stale."""

    def to_fixed_point(self, work: Callable[[], _Result]) -> _Result:
        """Translate `work` again and again, until no assumption that only it relied on has had to widen."""
        block, lines, before = self.block, len(self.block.lines), set(self.functions)
        for _ in range(_MAX_ATTEMPTS):
            checkpoint = self.assumptions.checkpoint()
            try:
                result = work()
                if not self.assumptions.roll_back(checkpoint):
                    return result
            except (DeadEndError, UnsupportedError):
                if not self.assumptions.roll_back(checkpoint):
                    raise
            self.block = block
            del block.lines[lines:]
            for key in self.functions.keys() - before - self._lasting:
                del self.functions[key]
        raise UnsupportedError("a value whose form keeps changing or nesting")

    def call(self, function: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if function.is_known:
            return self._call_constant(function.constant, arguments, keywords)
        if isinstance(function.shape, TaggedUnion):
            return self.split(lambda case: self.call(case, arguments, keywords), function)
        if function.cls == METHOD:
            method, owner = items_of(function)
            return self.call(method, [owner, *arguments], keywords)
        if isinstance(function.cls, Closure):
            defaults, cells = map(items_of, items_of(function))
            code = function.cls.routine.code
            return self._enter(
                function.cls.routine, bind_arguments(code, arguments, keywords, defaults, {}) + cells
            )
        return self._call_instance(function, arguments, keywords)

    def _call_instance(self, instance: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if method := operators.special_method(self, instance, "__call__"):
            return self._call_constant(method, [instance, *arguments], keywords)
        if instance.cls is functools.partial:
            function, first, named = (
                self.get(instance.constant, name) for name in ("func", "args", "keywords")
            )
            keywords = {name: known(value) for name, value in named.items()} | keywords
            return self._call_constant(function, [*map(known, first), *arguments], keywords)
        if len(arguments) == 1 and not keywords:
            if instance.cls is typing.NewType:
                return arguments[0]
            if instance.cls in (operator.itemgetter, operator.attrgetter):
                return self.split(functools.partial(self._get_parts, instance), arguments[0])
        raise _unknown(instance.constant if instance.is_known else describe(instance.shape))

    def _get_parts(self, getter: Value, owner: Value) -> Value:
        names = self.fold(_getter_names, getter).constant
        if getter.cls is operator.itemgetter:
            parts = [operators.binary(self, "[]", owner, known(name)) for name in names]
        else:
            parts = [objects.attribute(self, owner, name) for name in names]
        return parts[0] if len(parts) == 1 else record(tuple, parts)

    def _call_constant(self, function: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(function, Primitive):
            return self._emit(function, arguments, keywords)
        if isinstance(function, types.MethodType):
            return self._call_constant(function.__func__, [known(function.__self__), *arguments], keywords)
        if isinstance(function, types.BuiltinMethodType) and type(function.__self__) in _HAVE_METHODS:
            method = getattr(type(function.__self__), function.__name__)
            return self._call_constant(method, [known(function.__self__), *arguments], keywords)
        is_cached = isinstance(function, CACHED_FUNCTION)
        inner = self.get(function, "__wrapped__") if is_cached else function
        is_constant = all(value.is_known for value in (*arguments, *keywords.values()))
        is_folded = is_constant and (functions.is_pure(inner) or may_fold(inner))
        if is_folded and (result := fold_call(self, function, arguments, keywords, is_cached=is_cached)):
            return result
        if is_cached:
            return lists.without_cache(
                self, inner.__name__, arguments, lambda: self._call_cached(inner, arguments, keywords)
            )
        arguments = arguments.copy()
        if typing.is_typeddict(function):
            function = dict
        elif function is Dict.update and keywords:
            return built_ins.update_by_name(self, *arguments, **keywords)
        function = functions.stand_in(self, function, arguments) or function
        if isinstance(function, Primitive):
            return self._emit(function, arguments, keywords)
        if isinstance(function, types.FunctionType):
            return self._call_function(function, arguments, keywords)
        if not isinstance(function, type):
            return self._call_instance(known(function), arguments, keywords)
        if is_stand_in(function):
            return record(function, arguments)
        if not keywords and exceptions.is_plain(self, function):
            return exceptions.new_exception(function)
        if issubclass(function, enum.Enum) and len(arguments) == 1 and not keywords:
            if not is_number_type(function):
                return construction.member_by_value(self, function, arguments[0])
            return self.split(lambda value: construction.enum_member(self, function, value), arguments[0])
        if is_library_class(function) and not function.__module__.startswith("gamesolve."):
            raise _unknown(function)
        if is_instance_class(function) and not is_own(function):
            return boxes.instantiate(self, function, arguments, keywords)
        return construction.construct(self, function, arguments, keywords)

    def _emit(self, function: Primitive, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        try:
            return function.emit(self, *arguments, **keywords)  # type: ignore[no-any-return]
        except TypeError as error:
            if error.__traceback__ is None or error.__traceback__.tb_next is not None:
                raise
            raise UnsupportedError("this built-in function with these arguments") from None

    def _call_cached(self, function: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        """Compile a cached function without its cache, or refuse it if it is recursive and so needs one."""
        code = getattr(function, "__code__", None)
        if any(code is each for each in self._cached):
            raise UnsupportedError(
                f"the recursion in {function.__name__}, which relies on its cache; build a table"
            )
        for value in (*arguments, *keywords.values()):
            hashing.require_hashable(self, value)
        self._cached.append(code)  # type: ignore[arg-type]
        try:
            return self._call_constant(function, arguments, keywords)
        finally:
            self._cached.pop()

    def _call_function(self, function: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        get = getattr if is_own(function) and not is_users(function) else self.get
        code, cells = get(function, "__code__"), []
        defaults = get(function, "__defaults__") if len(arguments) < code.co_argcount else None
        named = get(function, "__kwdefaults__") if code.co_kwonlyargcount else None
        for cell in get(function, "__closure__") if code.co_freevars else ():
            read = self.try_call(getattr, (known(cell), known("cell_contents")), {})
            is_empty = isinstance(read.result, Raised)
            cells.append(UNBOUND if is_empty else known(read.result) if get is getattr else self.keep(read))
        routine = PythonRoutine(code, function.__globals__)
        try:
            is_library = get is not getattr and not is_users(function)
            if is_library and code.co_exceptiontable:
                raise _unknown(function)
            given = bind_arguments(code, arguments, keywords, list(map(known, defaults or ())), named or {})
            return self._enter(routine, given + cells)
        except UnsupportedError:
            if is_library and self.calls and self.calls[-1].is_users:
                raise _unknown(function) from None
            raise

    # Entering Python code

    def _enter(self, routine: PythonRoutine, given: list[Value]) -> Value:
        """Translate a call of Python code. `given` has a value for each of the code's `argument_names`."""
        code = routine.code
        if code in OUTLINED:
            return self._call_shared(routine, given)
        inlined = [call for call in self.calls[self._inlined_from :] if call.routine.code is code]
        if id(code) in self._recursive or (inlined and not _is_own(routine) and code.co_name[0] != "<"):
            key = self._recursive.get(id(code)) or ("recursion", inlined[0].site)
            self.assumptions.note(("recursive", id(code)))
            return self._call_recursive(key, routine, given)
        return self._inline(routine, given)

    def _inline(self, routine: PythonRoutine, given: list[Value]) -> Value:
        code = routine.code
        if code.co_flags & inspect.CO_GENERATOR:
            if code.co_varnames[:1] == (".0",):  # A generator expression calls `iter` at once.
                given[0] = operators.unary(self, "iter", given[0])
            return record(Suspended(routine, 0), given)
        names, variables = (
            (self.new_site(), self.new_copy()),
            dict(zip(argument_names(code), given, strict=True)),
        )

        def attempt() -> Value:
            return self.merge(
                self._run_frame(routine, names, lambda frame: frame.start(variables.copy())).returns
            )

        return self.to_fixed_point(attempt)

    def resume(self, routine: PythonRoutine, generators: list[Edge]) -> Step:
        nesting = sum(call.routine.code is routine.code for call in self.calls[self._inlined_from :])
        if nesting >= _MAX_NESTING and not _is_own(routine):
            raise UnsupportedError(f"the recursion in {routine.code.co_name}; return a list")
        frame = self._run_frame(
            routine, (self.new_site(), self.new_copy()), lambda frame: frame.resume(generators)
        )
        return Step(frame.yields, [block for block, _ in frame.returns])

    def _run_frame(
        self, routine: PythonRoutine, names: tuple[int, int], run: Callable[[CallFrame], None]
    ) -> CallFrame:
        check_time()
        call = Activation(routine, *names, _is_users(routine), iteration_start=self.iteration_start)
        frame = CallFrame(self, call)
        self.calls.append(call)
        try:
            run(frame)
        finally:
            self.calls.pop()
        # The search has no line of the user's to go back to, so the last one stays.
        self.last_users = next((each for each in reversed(self.calls) if each.is_users), self.last_users)
        return frame

    # Real functions

    def _define(
        self, key: Hashable, routine: PythonRoutine, body: Callable[[list[Value]], Value], is_rare: bool
    ) -> None:
        def inside(arguments: list[Value], order: Word) -> Value:
            site = self.site_for(key)
            outer, self._inlined_from = self._inlined_from, len(self.calls)
            loops = [loop for call in self.calls for loop in call.unordered]
            outside = [(call, call.unordered) for call in self.calls]
            for call in self.calls:
                call.unordered = []
            # Inside the function, one operand stands for the iterations of all its callers' loops.
            names = dict.fromkeys([key, *(loop.name for loop in loops)] if order != 0 else ())
            unordered = [UnorderedLoop(name, start=order) for name in names]
            self.calls.append(
                Activation(
                    _OUTLINE, site, site, False, iteration_start=order, unordered=unordered, is_outlined=True
                )
            )
            try:
                return body(arguments)
            finally:
                self.calls.pop()
                self._inlined_from = outer
                for call, own in outside:
                    call.unordered = own

        self.to_fixed_point(lambda: outlining.define(self, key, inside, is_rare=is_rare))

    def _call_shared(self, routine: PythonRoutine, given: list[Value]) -> Value:
        given = [
            Value(loose, self.conform(value, loose)) for value in given for loose in [loosen(value.shape)]
        ]
        key = id(routine.code), *[value.shape for value in given]

        def define(key: Hashable) -> None:
            self._define(key, routine, lambda arguments: self._inline(routine, arguments), is_rare=True)
            sites = {
                inner.site for value in given for inner in within(value.shape) if isinstance(inner, Buffer)
            }
            if sites <= {lists.INTEGERS} and not self.assumptions.is_stale:
                self._lasting.add(key)

        return outlining.call(self, key, given, 0, define)

    def _call_recursive(self, key: Hashable, routine: PythonRoutine, given: list[Value]) -> Value:
        def body(arguments: list[Value]) -> Value:
            self._recursive[id(routine.code)] = key
            try:
                result = self._inline(routine, arguments)
                return (
                    self._run_to_end(routine, result)
                    if routine.code.co_flags & inspect.CO_GENERATOR
                    else result
                )
            finally:
                del self._recursive[id(routine.code)]

        result = outlining.call(
            self,
            key,
            given,
            self.iteration_start,
            lambda key: self._define(key, routine, body, False),
            is_recursive=True,
        )
        return (
            operators.unary(self, "iter", result) if routine.code.co_flags & inspect.CO_GENERATOR else result
        )

    def _run_to_end(self, routine: PythonRoutine, generator: Value) -> Value:
        """Collect all the items of a recursive generator at once.

        It is refused if anything that it can reach changes, since that would show.
        """
        items = self.run(list, generator)
        shared = record(tuple, (generator, items)).shape
        if any(
            self.assumptions.members(("changed", site))
            for site in lists.sites_in(self, shared, with_closures=True)
        ):
            name = routine.code.co_name
            raise UnsupportedError(f"the recursive generator {name}, whose data changes; return a list")
        return items


_OUTLINE = PythonRoutine(Translator.call.__code__, globals())


def _is_own(routine: PythonRoutine) -> bool:
    return is_own_module(routine.namespace.get("__name__"))


def _is_users(routine: PythonRoutine) -> bool:
    return is_users(types.SimpleNamespace(__globals__=routine.namespace, __code__=routine.code))


def _getter_names(getter: Any) -> Any:
    return getter.__reduce__()[1]


def _unknown(function: Any) -> UnsupportedError:
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or type(function if owner is None else owner).__module__
    package = module.partition(".")[0].lstrip("_")
    name = getattr(function, "__qualname__", None) or getattr(function, "__name__", None) or str(function)
    prefix = "" if package in ("builtins", "") or "." in name else f"{package}."
    return UnsupportedError(f"a call to {prefix}{name}{_REMEDIES.get(package, '')}")
