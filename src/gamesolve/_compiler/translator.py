"""Calls, constant folding, and the passes that translate a whole program."""

import contextlib
import enum
import inspect
import sys
import types
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import attrs

from gamesolve._compiler import functions, objects, prelude
from gamesolve._compiler.arithmetic import word_of
from gamesolve._compiler.builder import Builder, DeadEndError, Edge, Findings
from gamesolve._compiler.bytecode import listing_of
from gamesolve._compiler.frames import UNBOUND, Frame
from gamesolve._compiler.iteration import Steps
from gamesolve._compiler.markers import FRAME, METHOD, Closure, Paused, Routine
from gamesolve._compiler.objects import Primitive
from gamesolve._compiler.shapes import (
    Choice,
    Known,
    Shape,
    UnsupportedError,
    Value,
    class_of,
    describe,
    items_of,
    known,
    number,
    record,
)
from gamesolve._packing.records import field_names, is_number_type, take_apart
from gamesolve.errors import CompileError

ENTRY = "gamesolve_entry"
_OWN_CODE = ("gamesolve._compiler.", "gamesolve._native.")
_KERNEL = "gamesolve._native.kernel."
_MAX_PASSES = 40
_MAX_SIZE = 200_000
_MAX_NESTING = 4  # How often one function may be inlined inside itself.
ADVICE = 'See "What compiles" in the manual, or use engine="python"'


@attrs.frozen
class Translation:
    text: str
    faults: list[str]
    """The message of each fault that the code may stop with."""


def translate(function: Callable[..., int], constant: object, shapes: dict[Hashable, Shape]) -> Translation:
    """LLVM for `lambda argument: function(constant, argument)`. It widens `shapes` as it needs."""
    findings = Findings(shapes)
    for _ in range(_MAX_PASSES):
        b = Translator(findings)
        try:
            with contextlib.suppress(DeadEndError):
                b.do(f"ret i64 {word_of(b, b.run(function, known(constant), number('%argument')))}")
        except UnsupportedError as refusal:
            if not b.stale:
                raise CompileError(f"{b.place}: cannot compile {refusal}. {ADVICE}") from None
        except RecursionError:
            break
        except Exception as error:  # A gap in the translator must not stop `auto` from going on in Python.
            raise CompileError(f"{b.place}: cannot compile this ({error!r}). {ADVICE}") from error
        if not b.stale:
            return Translation(b.text(ENTRY), list(b.faults))
    raise CompileError(f"{b.place}: cannot compile a value whose form keeps changing or nesting. {ADVICE}")


class Translator(Builder):
    def arrive(self, routine: Routine, line: int, site: tuple[Hashable, ...]) -> None:
        """Note which instruction is being translated."""
        self.site = site
        path = routine.code.co_filename
        self.trusted = routine.namespace.get("__name__", "").startswith(_KERNEL)
        if not routine.namespace.get("__name__", "").startswith(_OWN_CODE) and not _is_library(
            routine.namespace
        ):
            self.place = f"{path}, line {line}"
        if self.size > _MAX_SIZE:
            raise UnsupportedError("rules that are this large once every call is inlined")

    def fold(self, function: Callable[..., Any], /, *arguments: Value, **keywords: Value) -> Value:
        """Have Python work out a call on constants, once. If it raises, so does this path."""
        key = (Known(function), *(value.shape for value in (*arguments, *keywords.values())), *keywords)
        constants = self.findings.constants
        if key not in constants:
            try:
                values = {name: _constant(value) for name, value in keywords.items()}
                constants[key] = known(function(*map(_constant, arguments), **values))
            except Exception as error:
                constants[key] = f"this raises {type(error).__name__}"
        if isinstance(constants[key], str):
            self.fail(constants[key])
        return constants[key]  # type: ignore[no-any-return]

    def run(self, function: Any, *arguments: Value) -> Value:
        return self.call(known(function), list(arguments), {})

    def call(self, function: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(function.shape, Choice):
            return self.split(lambda case: self.call(case, arguments, keywords), function)
        if isinstance(function.shape, Known):
            return self._call_constant(function.shape.value, arguments, keywords)
        kind = class_of(function.shape)
        if kind == METHOD:
            method, owner = items_of(function)
            return self.call(method, [owner, *arguments], keywords)
        if isinstance(kind, Closure):
            defaults, cells = map(items_of, items_of(function))
            return self._inline(kind.routine, arguments, keywords, defaults, {}, cells)
        return self._call_instance(function, arguments, keywords)

    def _call_instance(self, instance: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        method = inspect.getattr_static(class_of(instance.shape), "__call__", None)
        if isinstance(method, types.FunctionType):
            return self._call_constant(method, [instance, *arguments], keywords)
        name = getattr(_constant(instance), "__qualname__", "") if isinstance(instance.shape, Known) else ""
        raise UnsupportedError(f"a call to {name or describe(instance.shape)}")

    def _call_constant(self, function: Any, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(function, types.MethodType):
            return self._call_constant(function.__func__, [known(function.__self__), *arguments], keywords)
        is_cached = isinstance(function, objects.CACHED_FUNCTION)
        if is_cached:
            function = function.__wrapped__
        if _may_fold(function) and all(isinstance(v.shape, Known) for v in (*arguments, *keywords.values())):
            result = self.fold(function, *arguments, **keywords)
            made = _constant(result)
            # All callers of a cached function share one result, as they share a module constant.
            if _is_unchanging(made) or (is_cached and not isinstance(made, Iterator)):
                return result
            if type(made) is list and all(map(_is_unchanging, made)):
                is_shared = self.fold(_gives, known(function), result, *arguments, **keywords) == known(True)
                return result if is_shared else self._call_constant(prelude.list_, [result], {})
        if is_cached:
            return self._call_constant(function, arguments, keywords)
        function = functions.stand_in(function) or function
        if isinstance(function, Primitive):
            try:
                inspect.signature(function.emit).bind(self, *arguments, **keywords)
            except TypeError:
                raise UnsupportedError("this built-in function with these arguments") from None
            return function.emit(self, *arguments, **keywords)  # type: ignore[no-any-return]
        if isinstance(function, types.FunctionType):
            return self._inline(
                Routine(function.__code__, function.__globals__),
                arguments,
                keywords,
                [known(default) for default in function.__defaults__ or ()],
                {name: known(default) for name, default in (function.__kwdefaults__ or {}).items()},
                [_contents(cell) for cell in function.__closure__ or ()],
            )
        if isinstance(function, type):
            if is_number_type(function) and len(arguments) == 1 and not keywords:
                return self.split(lambda value: objects.enum_member(self, function, value), arguments[0])
            if function.__module__ in ("builtins", "itertools", "functools", "operator", "collections"):
                raise UnsupportedError(f"a call to {function.__name__}")
            return objects.construct(self, function, arguments, keywords)
        return self._call_instance(known(function), arguments, keywords)

    def _inline(
        self,
        routine: Routine,
        arguments: list[Value],
        keywords: dict[str, Value],
        defaults: list[Value],
        keyword_defaults: dict[str, Value],
        cells: list[Value],
    ) -> Value:
        code = routine.code
        variables = _bind(code, arguments, keywords, defaults, keyword_defaults)
        if variables is None or code.co_flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR):
            raise UnsupportedError(f"a call to {code.co_name.rstrip('_')} with these arguments")
        variables.update(zip(code.co_freevars, cells, strict=True))
        state = [variables.get(name, UNBOUND) for name in listing_of(code).live[0]]
        if code.co_flags & inspect.CO_GENERATOR:
            return record(Paused(routine, 0), state)
        return self.merge(self._run_frame(routine, [(0, (self.block, record(FRAME, state)))]).returns)

    def resume(self, routine: Routine, generators: list[Edge]) -> Steps:
        """One step of a generator, from each of the places where it may be paused."""
        frame = self._run_frame(routine, [(class_of(edge[1].shape).index, edge) for edge in generators])
        return frame.yields, [block for block, _ in frame.returns]

    def _run_frame(self, routine: Routine, entries: list[tuple[int, Edge]]) -> Frame:
        site, trusted, place = self.site, self.trusted, self.place
        if site.count(id(routine.code)) >= _MAX_NESTING and not routine.namespace.get(
            "__name__", ""
        ).startswith(_OWN_CODE):
            raise UnsupportedError(f"the recursion in {routine.code.co_name}; use a loop")
        frame = Frame(self, routine)
        frame.run(entries)
        self.site, self.trusted = site, trusted
        if not trusted:  # The search has no line of the user's to go back to.
            self.place = place
        return frame


def _bind(
    code: types.CodeType,
    arguments: list[Value],
    keywords: dict[str, Value],
    defaults: list[Value],
    keyword_defaults: dict[str, Value],
) -> dict[str, Value] | None:
    """A call's arguments by name, or `None` if they do not fit."""
    count = code.co_argcount
    names = code.co_varnames[: count + code.co_kwonlyargcount]
    given = dict(zip(names[:count], arguments, strict=False))
    if given.keys() & keywords.keys() or keywords.keys() - names[code.co_posonlyargcount :]:
        return None
    fallbacks = dict(zip(reversed(names[:count]), reversed(defaults), strict=False)) | keyword_defaults
    variables = fallbacks | given | keywords
    if variables.keys() != set(names) or code.co_flags & inspect.CO_VARKEYWORDS:
        return None
    if code.co_flags & inspect.CO_VARARGS:
        variables[code.co_varnames[len(names)]] = record(tuple, arguments[count:])
    elif len(arguments) > count:
        return None
    return variables


def _constant(value: Value) -> Any:
    assert isinstance(value.shape, Known)
    return value.shape.value


def _gives(function: Any, result: Any, /, *arguments: Any, **keywords: Any) -> bool:
    """Whether a second call gives the same object as the first."""
    return function(*arguments, **keywords) is result


def _contents(cell: types.CellType) -> Value:
    try:
        return known(cell.cell_contents)
    except ValueError:
        return UNBOUND


def _is_library(namespace: dict[str, Any]) -> bool:
    package = str(namespace.get("__name__")).partition(".")[0]
    path = namespace.get("__file__") or ""
    return package in ("attr", "attrs") or (
        package in sys.stdlib_module_names and path.startswith(sys.base_prefix)
    )


def _may_fold(function: Any) -> bool:
    """Rules are pure by contract. A library function, such as `random.choice`, need not be."""
    if isinstance(function, types.FunctionType) and not _is_library(function.__globals__):
        return not function.__globals__.get("__name__", "").startswith(_OWN_CODE)
    if isinstance(function, type) and (issubclass(function, enum.Enum) or field_names(function) is not None):
        return True
    return functions.is_pure(function)


def _is_unchanging(value: Any) -> bool:
    if value is None or isinstance(value, int | str | float | range | enum.Enum | type | super | frozenset):
        return True
    items = take_apart(value)
    return items is not None and all(map(_is_unchanging, items))
