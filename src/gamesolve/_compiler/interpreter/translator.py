"""Translates a whole program, and tells later whether the translation still holds."""

import contextlib
import threading
from array import array
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs

from gamesolve._compiler.backend.builder import DeadEndError, Fault
from gamesolve._compiler.backend.ir import Register
from gamesolve._compiler.backend.pool import Image
from gamesolve._compiler.interpreter import outlining
from gamesolve._compiler.interpreter.calls import Translator
from gamesolve._compiler.interpreter.context import CHANGES_STATE
from gamesolve._compiler.interpreter.reads import Read, Reads
from gamesolve._compiler.operations.arithmetic import word_of
from gamesolve._compiler.operations.containers import Lifter
from gamesolve._compiler.types.assumptions import Assumptions
from gamesolve._compiler.types.pacing import InterruptionError, time_check
from gamesolve._compiler.types.shapes import Shape, TooLargeError, UnsupportedError, known, number
from gamesolve._core.guards import Guards
from gamesolve._core.thread_stack import stack_addresses
from gamesolve._packing.layouts import MisfitError
from gamesolve._packing.records import forget_classes
from gamesolve.errors import CompileError


@attrs.frozen
class Linkage:
    """What the machine code needs to run for one root, for as long as the guards hold."""

    guards: Guards
    constants: Mapping[int, object]
    """If the code changes states, the objects that it takes to be constant, by id. No state may hold one."""
    _data: "array[int]"
    """The address of each large constant and each setting, after a word for the limit of the stack."""
    _memory: "list[array[int]]"
    _stack_reserve: int | None
    """The bytes of stack that the code must leave free, or `None` if it never checks."""
    _threads: threading.local = attrs.field(factory=threading.local, init=False)

    @property
    def address(self) -> int:
        """The second argument of the entry function, for a call on the current thread."""
        data = self._data
        if self._stack_reserve is not None:
            if not hasattr(self._threads, "data"):
                self._threads.data = array("q", [stack_addresses().start + self._stack_reserve]) + data[1:]
            data = self._threads.data
        return data.buffer_info()[0] + 8


class Translation:
    def __init__(self, b: Translator) -> None:
        self._stack_reserve = outlining.guard_stack(b)
        self.text = "\n".join(
            [
                *b.declarations.values(),
                *b.constants,
                *(f.text() for f in b.functions.values()),
                *b.alias_tags(),
            ]
        )
        self.faults: list[Fault] = [fault._replace(message=b.with_cause(fault.message)) for fault in b.faults]
        self._reads, self._changes_state = b.reads, b.assumptions.holds(CHANGES_STATE)
        self._data: list[tuple[Read, Shape] | tuple[array[int], int]] = [
            (source.in_memory(), detail) if isinstance(source, Image) else (source, detail)
            for source, detail in b.data
        ]
        self.has_settings = any(isinstance(source, Read) for source, _ in self._data)

    def bind(self, root: object) -> Linkage | None:
        """Link the code to a root, or give `None` unless all that the translator read holds from that root
        too.
        """
        replayed = self._reads.replay(root)
        if replayed is None:
            return None
        guards, settings, counterparts = replayed
        memories, addresses, lift = [], array("q", [0] * (len(self._data) + 1)), Lifter()
        for index, entry in enumerate(self._data, 1):
            memory, words = entry
            if isinstance(memory, Read):
                image = Image(lift)
                try:
                    value = image.encode(settings[memory], words)  # type: ignore[arg-type]
                except (MisfitError, UnsupportedError):
                    return None
                image.words += [0, *value]
                memory, words = image.in_memory(), len(value)
            memories.append(memory)
            addresses[index] = memory.buffer_info()[0] + 8 * (len(memory) - words)  # type: ignore[operator]
        aliases = {id(each): each for each in counterparts.values()} if self._changes_state else {}
        return Linkage(guards, aliases, addresses, memories, self._stack_reserve)


def translate(
    function: Callable[..., int],
    constant: object,
    *,
    root: object = None,
    others: Iterable[object] = (),
    widths: Mapping[str, int] = {},
    check_time: Callable[[], None] = lambda: None,
) -> Translation:
    """Translate `lambda argument: function(constant, argument)` to LLVM's text.

    `root` is the object, within the constant, that other objects may later take the place of. Whatever
    data differs between it and the `others` is left out of the code, so that `bind` takes any values for it.
    `check_time` is called every few milliseconds, and what it raises passes through.
    """
    forget_classes()
    b = Translator(Lifter(), Reads(root, others), Assumptions(), widths)

    def whole() -> None:
        with contextlib.suppress(DeadEndError):
            result: Any = b.run(function, known(constant), number(Register("%argument")))
            b.block.end(f"ret i64 {word_of(b, result)}")

    outer = time_check.set(check_time)
    try:
        b.to_fixed_point(whole)
        unstable, translation = b.reads.unstable(), Translation(b)
    except InterruptionError as interruption:
        raise interruption.args[0] from None
    except UnsupportedError as refusal:
        raise CompileError(f"{b.place}: cannot compile {b.with_cause(str(refusal))}") from None
    except TooLargeError as error:
        raise CompileError(
            f"{b.place}: cannot compile rules this large, or values that nest so freely"
        ) from error
    except RecursionError:
        raise CompileError(f"{b.place}: cannot compile a value or a call that nests this deeply") from None
    except MisfitError:
        raise CompileError(f"{b.place}: cannot compile a constant that fits no machine type") from None
    except Exception as error:  # A gap in the translator must not stop `auto` from going on in Python.
        raise CompileError(f"{b.place}: cannot compile this ({error!r})") from error
    finally:
        time_check.reset(outer)
    if unstable is not None:
        raise CompileError(
            f"{unstable.place}: cannot compile rules that change what they read; keep such data in the state"
        )
    return translation
