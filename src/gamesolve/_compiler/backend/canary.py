"""A loop that LLVM 22 miscompiles unless its early tail duplication is off, to tell that the guard works."""

from collections.abc import Callable, Iterator

from gamesolve._compiler.interpreter.translator import translate


def _pausing(items: tuple[int, int]) -> Iterator[int]:
    for item in items:
        if item == -1:
            continue
        yield item
        if item > -1:
            yield -1
    yield from range(2)


def _swapping(_: None, x: int) -> int:
    """One variable takes another's old value, in a loop whose head is a jump table."""
    a, b = x, 1
    for a in _pausing((x, 3 ^ x)):
        a, b = b, a
    return 100 * a + b + x


def text() -> str:
    return translate(_swapping, None).text


def passes(compiled: Callable[[int, int], int]) -> bool:
    return all(compiled(x, 0) == _swapping(None, x) for x in range(-2, 3))
