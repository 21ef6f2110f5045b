"""What a function's code is, and what it mentions."""

import dis
import functools
import hashlib
import itertools
import sys
import types
from typing import Any, NamedTuple

DYNAMIC_LOOKUPS = frozenset(("eval", "exec", "globals"))
"""With one of these built-ins, code can read a global that it does not name."""
REFLECTION = frozenset(
    ("getattr", "hasattr", "vars", "dir", "__dict__", "__getattribute__", "attrgetter", "methodcaller")
)
"""With one of these names, code can read a member that it does not name."""

_FILLING_METHODS = frozenset(("add", "append", "extend", "setdefault", "update"))


class Code(NamedTuple):
    digest: str
    names: frozenset[str]
    """Every word that the code might use as the name of an attribute."""
    global_names: tuple[str, ...]
    imports: tuple[tuple[Any, ...], ...]


@functools.lru_cache(maxsize=4096)
def read_code(code: types.CodeType) -> Code:
    """What a function's code is and mentions, its inner functions included. Line numbers do not count."""
    inner = [read_code(constant) for constant in code.co_consts if isinstance(constant, types.CodeType)]
    body = (
        (sys.implementation.cache_tag, code.co_code, code.co_exceptiontable, code.co_flags),
        (code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars),
        (code.co_argcount, code.co_kwonlyargcount, code.co_posonlyargcount),
        code.co_consts,
    )
    digest = hashlib.sha256(_literal(body).encode()).hexdigest()

    names = {*code.co_names, *(word for word in code.co_consts if isinstance(word, str))}
    steps = _steps(code)
    global_names = [step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    # pytest rewrites an `assert` to call its own reporting, under names that no program can spell.
    global_names = [name for name in global_names if name.isidentifier()]
    imports = [
        (step.argval, steps[at - 1].argval, steps[at - 2].argval)
        for at, step in enumerate(steps)
        if step.opname == "IMPORT_NAME"
    ]
    for part in inner:
        names |= part.names
        global_names += part.global_names
        imports += part.imports
    return Code(digest, frozenset(names), tuple(dict.fromkeys(global_names)), tuple(imports))


@functools.lru_cache(maxsize=4096)
def names_read(code: types.CodeType) -> frozenset[str]:
    """The variables, attributes and strings that the code loads, other than to do `name += constant`."""
    steps = _steps(code)
    names = {
        step.argval
        for step, operand, operation in zip(steps, steps[1:], [*steps[2:], steps[0]], strict=False)
        if step.opname.startswith(("LOAD", "IMPORT"))
        and step.opname != "LOAD_CLOSURE"
        and isinstance(step.argval, str)
        and not (operand.opname in ("LOAD_CONST", "LOAD_SMALL_INT") and operation.argrepr == "+=")
    }
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return frozenset(names).union(*map(names_read, inner))


def _literal(constant: object) -> str:
    if isinstance(constant, types.CodeType):
        return read_code(constant).digest
    if isinstance(constant, tuple):
        return f"({','.join(map(_literal, constant))})"
    if isinstance(constant, frozenset):
        return f"{{{','.join(sorted(map(_literal, constant)))}}}"
    return hex(constant) if type(constant) is int else ascii(constant)


def _steps(code: types.CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


@functools.lru_cache(maxsize=4096)
def filled_attributes(code: types.CodeType) -> frozenset[str]:
    """Each `name` for which the code has `thing.name[key] = value`, `thing.name.add(item)` or the like."""
    steps = _steps(code)
    aliases = {
        store.argval: load.argval
        for load, store in itertools.pairwise(steps)
        if load.opname == "LOAD_ATTR" and store.opname in ("STORE_FAST", "STORE_DEREF")
    }
    filled = set()
    for at, step in enumerate(steps):
        if step.opname == "LOAD_ATTR" and _is_filled(steps[at + 1 :], 0):
            filled.add(step.argval)
        elif step.opname.startswith(("LOAD_FAST", "LOAD_DEREF")):
            loaded = step.argval if isinstance(step.argval, tuple) else (step.argval,)
            for above, name in enumerate(reversed(loaded)):
                if name in aliases and _is_filled(steps[at + 1 :], above):
                    filled.add(aliases[name])
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return frozenset(filled).union(*map(filled_attributes, inner))


@functools.lru_cache(maxsize=4096)
def filled_variables(code: types.CodeType) -> frozenset[str]:
    """The same as `filled_attributes`, for globals and for the variables of a closure."""
    steps = _steps(code)
    loads = ((at, step) for at, step in enumerate(steps) if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"))
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    filled = frozenset(step.argval for at, step in loads if _is_filled(steps[at + 1 :], 0))
    return filled.union(*map(filled_variables, inner))


def _is_filled(steps: list[dis.Instruction], above: int) -> bool:
    """Whether these steps store into the object that lies on the stack under `above` others."""
    if not above and steps[0].opname in ("LOAD_ATTR", "LOAD_METHOD"):
        return steps[0].argval in _FILLING_METHODS
    for step in steps:
        if step.opname == "STORE_SUBSCR":
            return above in (1, 2)  # The key, and the value too in `thing[key] += 1`.
        above += dis.stack_effect(step.opcode, step.arg, jump=False)
        if above <= 0 or step.opname.startswith(("STORE", "RETURN")):
            break
    return False
