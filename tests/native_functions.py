"""Runs a function of two integers through the translator, to compare it with Python."""

import itertools

from gamesolve._compiler.llvm import NativeCode
from gamesolve._compiler.translator import translate
from gamesolve._native.kernel.intrinsics import load, store, use_arena
from gamesolve._native.memory import Block

FAULT = "fault"


def _entry(function, address):
    use_arena(load(address, 3), load(address, 4))
    store(address, 2, function(load(address, 0), load(address, 1)))
    return 0


def compile_function(function):
    """The function in machine code. It gives `FAULT` where the code stops with one."""
    code = NativeCode(translate(_entry, function, {}).text)
    block = Block(2**20)
    block.words[3], block.words[4] = block.address + 64, block.end

    def call(x, y):
        block.words[0], block.words[1] = x, y
        return FAULT if code.call(block.address) else block.words[2]

    return call


def in_python(function, x, y):
    try:
        return function(x, y)
    except Exception:
        return FAULT


def assert_same_as_python(function):
    native, results = compile_function(function), set()
    for x, y in itertools.product(range(-3, 7), repeat=2):
        results.add(in_python(function, x, y))
        assert native(x, y) == in_python(function, x, y), (x, y)
    assert len(results - {FAULT}) > 2
