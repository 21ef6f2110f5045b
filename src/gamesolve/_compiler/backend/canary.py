"""A loop that LLVM 22 miscompiles unless early tail duplication is off. It tests that workaround."""

from collections.abc import Callable, Iterator

from gamesolve._compiler.interpreter.translator import translate


def _generator(items: tuple[int, int]) -> Iterator[int]:
    """Yield from several places, so that resuming the generator compiles to a jump table."""
    for item in items:
        if item == -1:
            continue
        yield item
        if item > -1:
            yield -1
    yield from range(2)


def _swap_in_loop(_: None, x: int) -> int:
    """Give one variable another's old value, in a loop whose head is a jump table."""
    a, b = x, 1
    for a in _generator((x, 3 ^ x)):
        a, b = b, a
    return 100 * a + b + x


def text() -> str:
    """Return the LLVM text of the loop."""
    return translate(_swap_in_loop, None).text


def passes(compiled: Callable[[int, int], int]) -> bool:
    """Tell whether the compiled loop gives the same results as Python."""
    return all(compiled(x, 0) == _swap_in_loop(None, x) for x in range(-2, 3))
