"""Reads the bytecode of Python 3.11 to 3.15 into one small instruction set. Only this knows the versions."""

import dis
import itertools
import sys
import types
from typing import Any, NamedTuple

from gamesolve._compiler.types.shapes import UnsupportedError

NULL = object()
"""The marker that CPython pushes beside a callable."""
JUMPS = frozenset(("jump", "jump_if", "jump_unless", "next", "delegate"))

_Step = tuple[str, Any]

_VERSION = sys.version_info[:2]
_NULL: list[_Step] = [("const", NULL)]
_POP: list[_Step] = [("pop", None)]
_ITERATOR_SLOTS = 2 if _VERSION >= (3, 15) else 1  # An index, which we leave NULL, lies above the iterator.
_INDEX = _ITERATOR_SLOTS - 1

_IGNORED = frozenset(
    ("CACHE", "COPY_FREE_VARS", "END_SEND", "EXTENDED_ARG", "NOP", "NOT_TAKEN", "PRECALL", "RESUME")
)
_WITH_ARGUMENT = {
    "RAISE_VARARGS": "raise",
    "BUILD_CONST_KEY_MAP": "build_keyed_dict",
    "BUILD_LIST": "build_list",
    "BUILD_MAP": "build_dict",
    "BUILD_SET": "build_set",
    "BUILD_SLICE": "build_slice",
    "BUILD_STRING": "build_string",
    "BUILD_TUPLE": "build_tuple",
    "COPY": "copy",
    "DELETE_FAST": "delete",
    "DICT_UPDATE": "update",
    "LIST_APPEND": "append",
    "LIST_EXTEND": "extend",
    "LOAD_CLOSURE": "capture",
    "LOAD_CONST": "const",
    "LOAD_DEREF": "load_cell",
    "LOAD_FAST_CHECK": "load",
    "LOAD_SMALL_INT": "const",
    "MAKE_CELL": "make_cell",
    "MAKE_FUNCTION": "function",
    "MAP_ADD": "add_pair",
    "MATCH_CLASS": "match_class",
    "SET_ADD": "add_member",
    "SET_FUNCTION_ATTRIBUTE": "function_attribute",
    "SET_UPDATE": "update",
    "STORE_ATTR": "store_attribute",
    "STORE_DEREF": "store_cell",
    "STORE_FAST": "store",
    "SWAP": "swap",
    "UNPACK_EX": "unpack_starred",
    "UNPACK_SEQUENCE": "unpack",
}
_FIXED: dict[str, list[_Step]] = {
    "BINARY_SLICE": [("build_slice", 2), ("binary", "[]")],
    "BINARY_SUBSCR": [("binary", "[]")],
    "DELETE_SUBSCR": [("delete_item", None)],
    "END_FOR": _NULL * _ITERATOR_SLOTS if _VERSION >= (3, 13) else [],
    "FORMAT_SIMPLE": [("const", ""), ("format", None)],
    "FORMAT_WITH_SPEC": [("format", None)],
    "GET_ITER": [("unary", "iter"), *_NULL * _INDEX],
    "GET_LEN": [("copy", 1), ("unary", "len")],
    "GET_YIELD_FROM_ITER": [("unary", "iter")],
    "INTRINSIC_LIST_TO_TUPLE": [("unary", "freeze")],
    "INTRINSIC_UNARY_POSITIVE": [("unary", "+")],
    "LIST_TO_TUPLE": [("unary", "freeze")],
    "LOAD_ASSERTION_ERROR": [("raise", None)],
    "MATCH_SEQUENCE": [("copy", 1), ("unary", "is_sequence")],
    "POP_EXCEPT": _POP,
    "PUSH_EXC_INFO": [("const", None), ("swap", 2)],
    "CHECK_EXC_MATCH": [("match_exception", None)],
    "POP_ITER": _POP * _ITERATOR_SLOTS,
    "POP_TOP": _POP,
    "PUSH_NULL": _NULL,
    "RERAISE": [("reraise", None)],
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
_REFUSED = {
    "an assignment to a global; return the value instead": ("STORE_GLOBAL", "DELETE_GLOBAL"),
    "an import inside a function; move it to the top of the module": ("IMPORT_NAME",),
    "a with statement": ("BEFORE_WITH", "LOAD_SPECIAL"),
    "a mapping pattern; test the keys with if": ("MATCH_MAPPING",),
    "a call with **keywords; name each one": ("DICT_MERGE", "CALL_FUNCTION_EX"),
    "a class inside a function; move it to the top of the module": ("LOAD_BUILD_CLASS",),
    "a del of an attribute or of a captured variable": ("DELETE_ATTR", "DELETE_DEREF"),
}
_NEVER_RAISING = frozenset(
    ("const", "copy", "delete", "jump", "load", "pop", "return", "store", "swap", "take", "yield")
)
_CONVERSIONS = None, str, repr, ascii


class Instruction(NamedTuple):
    op: str
    argument: Any
    line: int


class Handler(NamedTuple):
    """Where an exception goes: the index of an `except` or a `finally`, and the height of the stack there."""

    target: int
    depth: int


def decode(code: types.CodeType) -> tuple[list[Instruction], dict[int, Handler]]:
    """Give the instructions, and the handler of each that is in a `try` and may raise.

    The argument of each of the `JUMPS` is an index into the list.
    """
    if not (3, 11) <= _VERSION <= (3, 15):
        raise UnsupportedError("the bytecode of this Python; use Python 3.11 to 3.15")
    raws = list(dis.get_instructions(code))
    instructions: list[Instruction] = []
    starts: dict[int, int] = {}
    keywords: tuple[str, ...] = ()
    line, entries = code.co_firstlineno, _handlers(code, raws)
    # CPython builds (a, *b) as a list. Built as a tuple, it keeps a length that is known at compile time.
    displays = {
        raw.positions
        for raw in raws
        if "LIST_TO_TUPLE" in (raw.opname, raw.argrepr.removeprefix("INTRINSIC_"))
        and raw.positions is not None
        and raw.positions.col_offset is not None
    }
    for raw in raws:
        starts[raw.offset] = len(instructions)
        line = (raw.positions and raw.positions.lineno) or line
        steps: list[_Step] = []
        if raw.opname == "KW_NAMES":
            keywords = code.co_consts[raw.arg or 0]
        elif raw.opname == "CALL":
            count = raw.argval
            if count == 0 and instructions[-1][:2] == ("global", "super") and code.co_argcount:
                steps, count = [("load_cell", "__class__"), ("load_cell", code.co_varnames[0])], 2
            steps.append(("call", (count, keywords)))
            keywords = ()
        elif raw.opname == "BUILD_LIST" and raw.positions in displays:
            steps = [("build_tuple", raw.argval)]
        elif raw.opname == "CALL_KW":
            steps = [*_POP, ("call", (raw.argval, instructions[-1].argument))]
        elif raw.opname == "YIELD_VALUE" and raw.offset in entries:
            steps = [("may_close", None), *_steps(raw, code)]
        else:
            steps = _steps(raw, code)
        instructions += [Instruction(op, argument, line) for op, argument in steps]
    instructions = [
        Instruction(op, starts[arg] if op in JUMPS else arg, line) for op, arg, line in instructions
    ]
    spans = dict(zip(starts, itertools.pairwise([*starts.values(), len(instructions)]), strict=True))
    handlers = {
        index: Handler(starts[entry.target], entry.depth)
        for offset, entry in entries.items()
        for index in range(*spans[offset])
        if instructions[index].op not in _NEVER_RAISING
    }
    return instructions, handlers


def _handlers(code: types.CodeType, raws: list[dis.Instruction]) -> dict[int, Any]:
    """The entry of the exception table that leads to an `except` or a `finally`, for each offset with one.

    CPython's own handlers only tidy up and raise again, so they are passed through.
    """
    names = {raw.offset: raw.opname for raw in raws}
    if "PUSH_EXC_INFO" not in names.values():
        return {}
    entries: Any = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]

    def entry_at(offset: int) -> Any:
        entry = next((each for each in entries if each.start <= offset < each.end), None)
        if entry is None or names[entry.target] == "PUSH_EXC_INFO":
            return None if entry is None or entry.lasti else entry
        if names[entry.target] == "CLEANUP_THROW":  # It is the handler of a `yield from`.
            return entry_at(entry.target)
        return entry_at(next(at for at, name in names.items() if at >= entry.target and name == "RERAISE"))

    return {offset: entry for offset in names if (entry := entry_at(offset))}


def _load(name: str, code: types.CodeType) -> _Step:
    """Decode a load. Since 3.13, loading a cell itself is spelled like loading a variable."""
    return "capture" if name in code.co_cellvars or name in code.co_freevars else "load", name


def _steps(raw: dis.Instruction, code: types.CodeType) -> list[_Step]:
    name, argument, flags = raw.opname.replace("_BORROW", ""), raw.argval, raw.arg or 0
    if name == "CALL_INTRINSIC_1":
        name = raw.argrepr
    if name in _IGNORED:
        return []
    if name in _FIXED:
        return _FIXED[name]
    if name in _WITH_ARGUMENT:
        return [(_WITH_ARGUMENT[name], argument)]
    if name.startswith("POP_JUMP_"):
        test: list[_Step] = [("const", None), ("binary", "is")] if name.endswith("NONE") else []
        return [*test, ("jump_unless" if name.endswith(("FALSE", "NOT_NONE")) else "jump_if", argument)]
    match name:
        case "LOAD_FAST":
            return [_load(argument, code)]
        case "LOAD_FAST_LOAD_FAST":
            return [_load(argument[0], code), _load(argument[1], code)]
        case "STORE_FAST_LOAD_FAST":
            return [("store", argument[0]), _load(argument[1], code)]
        case "STORE_FAST_STORE_FAST":
            return [("store", argument[0]), ("store", argument[1])]
        case "LOAD_FAST_AND_CLEAR":
            return [("take", argument), ("delete", argument)]
        case "LOAD_COMMON_CONSTANT":
            # A built-in is loaded only to test for an inlined copy of it. The test fails, so it is called.
            constant = dis._common_constants[flags]  # type: ignore[attr-defined]
            return [("const", Ellipsis if callable(constant) else constant)]
        case "LOAD_GLOBAL":
            return [*_NULL * (flags & 1), ("global", argument)]
        case "LOAD_ATTR":
            return [("attribute", argument), *_NULL * (flags & 1 if _VERSION >= (3, 12) else 0)]
        case "LOAD_METHOD":
            return [("attribute", argument), *_NULL]
        case "LOAD_SUPER_ATTR":
            return [*_NULL, ("call", (2, ())), ("attribute", argument), *_NULL * (flags & 1)]
        case "CALL_FUNCTION_EX" if not flags & 1:
            return [("call_starred", 4 if _VERSION >= (3, 14) else 3)]
        case "CONVERT_VALUE":
            return [("convert", _CONVERSIONS[flags])]
        case "FORMAT_VALUE":
            return [*[("const", "")] * (not flags & 4), ("format", _CONVERSIONS[flags & 3])]
        case "RETURN_CONST":
            return [("const", argument), ("return", None)]
        case "BINARY_OP":
            return [("binary", raw.argrepr)]
        case "COMPARE_OP":  # Since 3.13 it may take in a TO_BOOL.
            return [("binary", argument), *[("unary", "bool")] * raw.argrepr.startswith("bool(")]
        case "IS_OP" | "CONTAINS_OP":
            return [("binary", "is" if name == "IS_OP" else "in"), *[("unary", "not")] * flags]
        case "JUMP_FORWARD" | "JUMP_BACKWARD" | "JUMP_BACKWARD_NO_INTERRUPT":
            return [("jump", argument)]
        case "JUMP_IF_FALSE_OR_POP" | "JUMP_IF_TRUE_OR_POP":
            return [("copy", 1), ("jump_if" if "TRUE" in name else "jump_unless", argument), *_POP]
        case "FOR_ITER" | "SEND":
            step: list[_Step] = (
                [("next", argument)] if name == "FOR_ITER" else [*_POP, ("delegate", argument)]
            )
            return [*_POP * _INDEX, *step, *[*_NULL, ("swap", 2)] * _INDEX]
    words = next((words for words, names in _REFUSED.items() if name in names), f"this statement ({name})")
    return [("refuse", words)]
