"""Reads the bytecode of Python 3.11 to 3.13 into one small instruction set, and analyses its flow."""

import dis
import functools
import sys
import types
from typing import Any, NamedTuple

import attrs

from gamesolve._compiler.shapes import UnsupportedError

NULL = object()
"""The marker that CPython pushes beside a callable."""

Step = tuple[str, Any]

_IGNORED = frozenset(
    (
        "CACHE",
        "COPY_FREE_VARS",
        "END_SEND",
        "EXTENDED_ARG",
        "MAKE_CELL",
        "NOP",
        "PRECALL",
        "RESUME",
    )
)
_WITH_ARGUMENT = {
    "BUILD_LIST": "build_list",
    "BUILD_SLICE": "build_slice",
    "BUILD_TUPLE": "build_tuple",
    "COPY": "copy",
    "DELETE_FAST": "delete",
    "LIST_APPEND": "append",
    "LIST_EXTEND": "extend",
    "LOAD_CLOSURE": "take",
    "LOAD_CONST": "const",
    "LOAD_DEREF": "load",
    "LOAD_FAST_CHECK": "load",
    "MAKE_FUNCTION": "function",
    "SET_FUNCTION_ATTRIBUTE": "function_attribute",
    "STORE_DEREF": "store",
    "STORE_FAST": "store",
    "SWAP": "swap",
    "UNPACK_EX": "unpack_starred",
    "UNPACK_SEQUENCE": "unpack",
}
_FIXED: dict[str, list[Step]] = {
    "BINARY_SLICE": [("build_slice", 2), ("binary", "[]")],
    "BINARY_SUBSCR": [("binary", "[]")],
    "DELETE_SUBSCR": [("delete_item", None)],
    "END_FOR": [("const", None)] if sys.version_info >= (3, 13) else [],
    "GET_ITER": [("unary", "iter")],
    "GET_LEN": [("copy", 1), ("unary", "len")],
    "GET_YIELD_FROM_ITER": [("unary", "iter")],
    "INTRINSIC_LIST_TO_TUPLE": [("unary", "freeze")],
    "INTRINSIC_UNARY_POSITIVE": [("unary", "+")],
    "LIST_TO_TUPLE": [("unary", "freeze")],
    "LOAD_ASSERTION_ERROR": [("raise", None)],
    "MATCH_SEQUENCE": [("copy", 1), ("unary", "is_sequence")],
    "POP_TOP": [("pop", None)],
    "PUSH_NULL": [("const", NULL)],
    "RAISE_VARARGS": [("raise", None)],
    "RERAISE": [("raise", None)],
    "RETURN_GENERATOR": [("const", None)],
    "RETURN_VALUE": [("return", None)],
    "STORE_SLICE": [("build_slice", 2), ("store_item", None)],
    "STORE_SUBSCR": [("store_item", None)],
    "TO_BOOL": [("unary", "bool")],
    "UNARY_INVERT": [("unary", "~")],
    "UNARY_NEGATIVE": [("unary", "-")],
    "UNARY_NOT": [("unary", "not")],
    "UNARY_POSITIVE": [("unary", "+")],
    "YIELD_VALUE": [("yield", None), ("const", None)],
}
_IN_WORDS = {
    "a dict that is built here; make it a constant, or use a tuple": (
        "BUILD_MAP",
        "BUILD_CONST_KEY_MAP",
        "MAP_ADD",
    ),
    "a set that is built here; use a bitmask or a list": ("BUILD_SET", "SET_ADD"),
    "an f-string": ("FORMAT_VALUE", "FORMAT_SIMPLE", "FORMAT_WITH_SPEC", "CONVERT_VALUE", "BUILD_STRING"),
    "an assignment to an attribute": ("STORE_ATTR",),
    "an assignment to a global": ("STORE_GLOBAL",),
    "an import inside a function": ("IMPORT_NAME",),
    "a with statement": ("BEFORE_WITH",),
    "a class pattern; test the fields with if": ("MATCH_CLASS",),
}
_JUMPS = ("jump", "jump_if", "jump_unless", "next", "delegate")


class Instruction(NamedTuple):
    op: str
    argument: Any
    line: int


@attrs.frozen
class Listing:
    """A function's instructions, whose jumps name indexes, and what flows where."""

    instructions: list[Instruction]
    targets: frozenset[int]
    loops: dict[int, frozenset[str]]
    """The head of each loop, and the variables assigned in it."""
    live: list[tuple[str, ...]]
    """Before each instruction, the variables that may still be read."""
    doomed: frozenset[int]
    """The instructions from which every path raises."""


@functools.lru_cache(maxsize=1024)
def _listing(code: types.CodeType, _: int) -> Listing:
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        raise UnsupportedError("the bytecode of this Python; use Python 3.11 to 3.13")
    instructions = _read(code)
    successors = [_successors(index, instruction) for index, instruction in enumerate(instructions)]
    loops: dict[int, frozenset[str]] = {}
    for index, following in enumerate(successors):
        for head in following:
            if head <= index:
                loops[head] = frozenset(arg for op, arg, _ in instructions[head:index] if op == "store")

    live: list[frozenset[str]] = [frozenset()] * len(instructions)
    doomed: set[int] = set()
    changed = True
    while changed:
        changed = False
        for index in reversed(range(len(instructions))):
            op, argument, _ = instructions[index]
            following = successors[index]
            names = frozenset().union(*(live[successor] for successor in following))
            if op in ("load", "take"):
                names |= {argument}
            elif op in ("store", "delete"):
                names -= {argument}
            raises = op == "raise" or (op not in ("return", "yield") and doomed.issuperset(following))
            changed |= names != live[index] or raises != (index in doomed)
            live[index] = names
            if raises:
                doomed.add(index)
    targets = frozenset(argument for op, argument, _ in instructions if op in _JUMPS)
    return Listing(instructions, targets, loops, [tuple(sorted(names)) for names in live], frozenset(doomed))


def listing_of(code: types.CodeType) -> Listing:
    return _listing(code, id(code))  # Code objects that differ only in their files are equal.


def _successors(index: int, instruction: Instruction) -> list[int]:
    op, argument, _ = instruction
    if op in ("return", "raise"):
        return []
    return [argument] if op == "jump" else [index + 1, argument] if op in _JUMPS else [index + 1]


def _read(code: types.CodeType) -> list[Instruction]:
    instructions: list[Instruction] = []
    starts: dict[int, int] = {}
    keywords: tuple[str, ...] = ()
    line = code.co_firstlineno
    # CPython builds (a, *b) as a list. Built as a tuple, it keeps a length that is known at compile time.
    displays = {
        raw.positions
        for raw in dis.get_instructions(code)
        if "LIST_TO_TUPLE" in (raw.opname, raw.argrepr.removeprefix("INTRINSIC_"))
        and raw.positions is not None
        and raw.positions.col_offset is not None
    }
    for raw in dis.get_instructions(code):
        starts[raw.offset] = len(instructions)
        line = (raw.positions and raw.positions.lineno) or line
        steps: list[Step] = []
        if raw.opname == "KW_NAMES":
            keywords = code.co_consts[raw.arg or 0]
        elif raw.opname == "CALL":
            count = raw.argval
            if count == 0 and instructions[-1][:2] == ("global", "super") and code.co_argcount:
                steps, count = [("load", "__class__"), ("load", code.co_varnames[0])], 2
            steps.append(("call", (count, keywords)))
            keywords = ()
        elif raw.opname == "BUILD_LIST" and raw.positions in displays:
            steps = [("build_tuple", raw.argval)]
        elif raw.opname == "CALL_KW":
            steps = [("pop", None), ("call", (raw.argval, instructions[-1].argument))]
        else:
            steps = _steps(raw, code)
        instructions += [Instruction(op, argument, line) for op, argument in steps]
    return [Instruction(op, starts[arg] if op in _JUMPS else arg, line) for op, arg, line in instructions]


def _steps(raw: dis.Instruction, code: types.CodeType) -> list[Step]:
    name, argument, flags = raw.opname, raw.argval, raw.arg or 0
    null: list[Step] = [("const", NULL)]
    if name == "CALL_INTRINSIC_1":
        name = raw.argrepr
    if name in _IGNORED:
        return []
    if name in _FIXED:
        return _FIXED[name]
    if name in ("STORE_DEREF", "DELETE_DEREF") and argument in code.co_freevars:
        return [("refuse", "an assignment to a nonlocal variable")]
    if name in _WITH_ARGUMENT:
        return [(_WITH_ARGUMENT[name], argument)]
    if name.startswith("POP_JUMP_"):
        test: list[Step] = [("const", None), ("binary", "is")] if name.endswith("NONE") else []
        return [*test, ("jump_unless" if name.endswith(("FALSE", "NOT_NONE")) else "jump_if", argument)]
    match name:
        case "LOAD_FAST" if argument in code.co_cellvars:  # Python 3.13 spells LOAD_CLOSURE so.
            return [("take", argument)]
        case "LOAD_FAST":
            return [("load", argument)]
        case "LOAD_FAST_LOAD_FAST":
            return [("load", argument[0]), ("load", argument[1])]
        case "STORE_FAST_LOAD_FAST":
            return [("store", argument[0]), ("load", argument[1])]
        case "STORE_FAST_STORE_FAST":
            return [("store", argument[0]), ("store", argument[1])]
        case "LOAD_FAST_AND_CLEAR":
            return [("take", argument), ("delete", argument)]
        case "LOAD_GLOBAL":
            return [*null * (flags & 1), ("global", argument)]
        case "LOAD_ATTR":
            return [("attribute", argument), *null * (flags & 1 if sys.version_info >= (3, 12) else 0)]
        case "LOAD_METHOD":
            return [("attribute", argument), *null]
        case "LOAD_SUPER_ATTR":
            return [*null, ("call", (2, ())), ("attribute", argument), *null * (flags & 1)]
        case "CALL_FUNCTION_EX" if not flags & 1:
            return [("call_starred", None)]
        case "RETURN_CONST":
            return [("const", argument), ("return", None)]
        case "BINARY_OP":
            return [("binary", raw.argrepr)]
        case "COMPARE_OP":
            return [("binary", argument)]
        case "IS_OP" | "CONTAINS_OP":
            return [("binary", "is" if name == "IS_OP" else "in"), *[("unary", "not")] * flags]
        case "JUMP_FORWARD" | "JUMP_BACKWARD" | "JUMP_BACKWARD_NO_INTERRUPT":
            return [("jump", argument)]
        case "JUMP_IF_FALSE_OR_POP" | "JUMP_IF_TRUE_OR_POP":
            return [("copy", 1), ("jump_if" if "TRUE" in name else "jump_unless", argument), ("pop", None)]
        case "FOR_ITER":
            return [("next", argument)]
        case "SEND":
            return [("pop", None), ("delegate", argument)]
    words = next((words for words, names in _IN_WORDS.items() if name in names), f"this statement ({name})")
    return [("refuse", words)]
