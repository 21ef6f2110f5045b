"""Compresses the columns of work files, at a few nanoseconds a number.

A column is an array of integers, of rows of integers, of byte strings, or of Python's own integers or text.
Most are sorted or nearly so, and are stored as their differences.
"""

import marshal
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = dict[str, Array]
"""Columns of one length, by name."""

_FEW = 128  # Fewer numbers than this are not worth compressing.
_MOST_WORD_BYTES = 32  # Longer byte strings are left to zlib.


class Block(Mapping[str, Array]):
    """Rows whose columns are decoded when they are first used."""

    def __init__(self, encoded: Mapping[str, tuple[Any, ...]]) -> None:
        self._encoded, self._decoded = encoded, Rows()

    def __getitem__(self, name: str) -> Array:
        if name not in self._decoded:
            self._decoded[name] = decode(self._encoded[name])
        return self._decoded[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._encoded)

    def __len__(self) -> int:
        return len(self._encoded)


def joined(parts: Sequence[Rows]) -> Rows:
    """The rows of one or more parts, one after another."""
    if len(parts) == 1:
        return parts[0]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def taken(rows: Mapping[str, Array], index: Array | slice) -> Rows:
    return {name: column[index] for name, column in rows.items()}


def sorted_by(rows: Rows, name: str) -> Rows:
    return rows if _is_sorted(rows[name]) else taken(rows, order_of(rows[name]))


def order_of(column: Array) -> Array:
    """The places of a column's items, in their order.

    NumPy sorts words several times faster than it finds their order. So each item's highest bits that vary
    share a word with its place, and a sort that is quick on nearly sorted items does the rest.
    """
    if len(column) < 8 * _FEW or (column.dtype.kind == "S" and column.itemsize % 8):
        return np.argsort(column, kind="stable")
    heads = column
    if column.dtype.kind == "S":
        words = np.ascontiguousarray(column).view(">u8").reshape(len(column), -1).T
        heads = next((each for each in words if each.min() < each.max()), words[0])
    low, place_bits = heads.min(), len(column).bit_length()
    dropped = max(0, (int(heads.max()) - int(low)).bit_length() + place_bits - 64)
    order = (heads - low).astype(np.uint64, copy=False)
    order >>= dropped
    order <<= place_bits
    order |= np.arange(len(column), dtype=np.uint64)
    order.sort()
    order &= (1 << place_bits) - 1
    places: Array = order.view(np.int64)
    if (dropped or heads is not column) and not _is_sorted(nearly := column.take(places)):
        return places.take(np.argsort(nearly, kind="stable"))
    return places


def _is_sorted(column: Array) -> bool:
    return bool((column[:-1] <= column[1:]).all())


def encode(column: Array, *, is_quick: bool) -> tuple[Any, ...]:
    """The column as values that `marshal` takes. The quick way only drops unused high bytes."""
    dtype, size = column.dtype, column.dtype.itemsize
    if dtype.kind == "O":
        return "objects", zlib.compress(marshal.dumps(column.tolist()), int(not is_quick))
    if len(column) < _FEW:
        return "plain", dtype.str, column.shape, column.tobytes()
    if dtype.kind == "S" and (size % 8 or size > _MOST_WORD_BYTES):
        return "deflated", dtype.str, zlib.compress(column.tobytes(), 1)
    table = np.ascontiguousarray(column).view(">i8") if dtype.kind == "S" else column
    numbers = [
        _encoded(each.astype(np.int64, copy=False), is_quick) for each in table.reshape(len(column), -1).T
    ]
    return "numbers", dtype.str, column.shape, numbers


def decode(encoded: tuple[Any, ...]) -> Array:
    match encoded:
        case "objects", data:
            return np.array(marshal.loads(zlib.decompress(data)), object)
        case "plain", dtype, shape, data:
            return np.frombuffer(data, dtype).reshape(shape).copy()
        case "deflated", dtype, data:
            return np.frombuffer(zlib.decompress(data), dtype)
    _, dtype, shape, parts = encoded
    numbers = [_decoded(part, shape[0]) for part in parts]
    table = numbers[0] if len(numbers) == 1 else np.stack(numbers, axis=1)
    column: Array = table.astype(">i8").view(dtype) if dtype[1] == "S" else table.astype(dtype, copy=False)
    return column.reshape(shape)


def _encoded(numbers: Array, is_quick: bool) -> tuple[Any, ...]:
    """Encode signed words. Their arithmetic wraps around, and wraps back when they are decoded."""
    low, high = int(numbers.min()), int(numbers.max())
    if high - low < 2:
        return "bits", low, np.packbits(numbers != low).tobytes() if high > low else b""
    if high - low < 256 or (is_quick and (numbers[0], numbers[-1]) != (low, high)):
        narrow = np.min_scalar_type(high - low)
        return "offsets", low, narrow.str, (numbers - low).astype(narrow).tobytes()
    steps = numbers[1:] - numbers[:-1]
    if is_quick:
        narrow = np.min_scalar_type(steps.view(np.uint64).max())
        return "sums", low, narrow.str, np.append(0, steps).astype(narrow).tobytes()
    if is_signed := bool(steps.min() < 0):
        steps = steps << 1 ^ steps >> 63
    return "steps", int(numbers[0]), is_signed, _layered(steps.view(np.uint64))


def _decoded(encoded: tuple[Any, ...], count: int) -> Array:
    match encoded:
        case "bits", low, data:
            return np.add(_bits(data, count), low, dtype=np.int64) if data else np.full(count, low, np.int64)
        case "offsets", low, narrow, data:
            offsets = np.frombuffer(data, narrow).astype(np.int64)
            offsets += low
            return offsets
        case "sums", low, narrow, data:
            sums = np.frombuffer(data, narrow).astype(np.int64)
            sums[0] = low
            return np.cumsum(sums, out=sums)
    _, first, is_signed, layers = encoded
    steps = _unlayered(layers, count - 1)
    numbers = np.empty(count, np.int64)
    numbers[0], numbers[1:] = first, (steps >> 1 ^ -(steps & 1) if is_signed else steps).view(np.int64)
    return np.cumsum(numbers, out=numbers)


def _layered(numbers: Array) -> tuple[Any, ...]:
    """Unsigned words in layers, so that small ones take few bits, as with varints.

    A layer is either the low byte of every number, or a bit for each that says whether it is above 0.
    The next layer holds what is left.
    """
    count, is_left = len(numbers), numbers != 0
    left = np.count_nonzero(is_left)
    if not left:
        return ()
    if count < _FEW:
        return "plain", numbers.tobytes()
    if 4 * left <= 3 * count or 2 * np.count_nonzero(numbers > 1) <= count:
        rest = numbers if left == count else numbers.take(np.flatnonzero(is_left))
        return "bit", np.packbits(is_left).tobytes() if left < count else b"", _layered(rest - 1)
    return "byte", numbers.astype(np.uint8).tobytes(), _layered(numbers >> 8)


def _unlayered(layers: tuple[Any, ...], count: int) -> Array:
    match layers:
        case "plain", data:
            return np.frombuffer(data, np.uint64).copy()
        case "byte", data, rest:
            numbers = _unlayered(rest, count)
            numbers <<= 8
            numbers |= np.frombuffer(data, np.uint8)
            return numbers
        case "bit", b"", rest:
            return _unlayered(rest, count) + 1
    numbers = np.zeros(count, np.uint64)
    if layers:
        places = np.flatnonzero(_bits(layers[1], count))
        numbers[places] = _unlayered(layers[2], len(places)) + 1
    return numbers


def _bits(data: bytes, count: int) -> Array:
    return np.unpackbits(np.frombuffer(data, np.uint8), count=count).view(bool)
