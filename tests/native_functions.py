"""Runs a function of two integers through the compiler, to compare it with Python."""

import itertools

from internals import NativeCode, Overflow, Pages, load, store, translate, use_arena

FAULT = "fault"


def _entry(function, address):
    use_arena(load(address, 3), load(address, 4))
    store(address, 2, function(load(address, 0), load(address, 1)))
    return 0


def translated(function, **options):
    return translate(_entry, function, **options)


class Native:
    """The function in machine code. It gives `FAULT` where the code stops with one, and keeps its message.

    With `widening`, it is compiled again with wider integers after an overflow, as a game is.
    """

    def __init__(self, function, *, widening=False, widths=()):
        self.function, self.widening, self.widths, self.message = function, widening, dict(widths), None
        self.pages = Pages(2**26)
        self.pages.words[3], self.pages.words[4] = self.pages.address + 64, self.pages.end
        self.compile()

    def compile(self):
        self.translation = translated(self.function, widths=self.widths)
        self.code, self.binding = NativeCode(self.translation.text), self.translation.bind(None)

    def __call__(self, x, y):
        self.pages.words[0], self.pages.words[1] = x, y
        status = self.code.call(self.pages.address, self.binding.address)
        if not status:
            return self.pages.words[2]
        _, self.message, cause = self.translation.faults[-1 - status]
        if self.widening and isinstance(cause, Overflow) and cause.bits < 512:
            self.widths[cause.symbol] = 2 * cause.bits
            self.compile()
            return self(x, y)
        return FAULT


compile_function = Native


def in_python(function, x, y):
    try:
        return function(x, y)
    except Exception:
        return FAULT


def assert_same_as_python(function, **options):
    native, results = compile_function(function, **options), set()
    for x, y in itertools.product(range(-3, 7), repeat=2):
        results.add(in_python(function, x, y))
        assert native(x, y) == in_python(function, x, y), (x, y, native.message)
    assert len(results - {FAULT}) > 2


def digest(value):
    """A number that depends on all of a value, its classes included, but not on the order within a set."""
    if value is None:
        return 1
    if isinstance(value, int | float):
        whole = int(value * 2**40) if isinstance(value, float) else value
        return whole % 1_000_003 + 2 * isinstance(value, bool)
    if isinstance(value, str):
        return _mixed(3, map(ord, value))
    if isinstance(value, set | frozenset):
        return (sum(digest(member) ** 2 for member in value) + isinstance(value, set)) % 1_000_003
    if isinstance(value, dict):
        return _mixed(5, map(digest, value.items()))
    return _mixed(7 + isinstance(value, list), map(digest, value))


def _mixed(total, numbers):
    for number in numbers:
        total = (total * 31 + number) % 1_000_003
    return total
