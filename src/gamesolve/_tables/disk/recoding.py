"""Rewrites the keys and states of a build in another coding, so that outgrowing one loses no work.

Ids stay as they are, and so does every file that holds only ids.
"""

import enum
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from gamesolve._core.naming import full_name, is_findable
from gamesolve._packing import layouts
from gamesolve._packing.layouts import Layout, word_count
from gamesolve._runtime.memory import ARENA_BYTES, Pages
from gamesolve._runtime.program import routine_for
from gamesolve._runtime.specialisation import Specialisation
from gamesolve._tables.disk.codings import PackedCoding, TextCoding, keys_of, words_of
from gamesolve._tables.disk.columns import Array, sorted_by
from gamesolve._tables.disk.expanding import bytes_each
from gamesolve._tables.disk.job import Context
from gamesolve._tables.disk.kernel.repacking import Repacking, repack
from gamesolve._tables.disk.manifest import Extent
from gamesolve._tables.disk.merging import frontier_file, index_rows
from gamesolve._tables.disk.runs import Range
from gamesolve._tables.disk.steps import Steps
from gamesolve._tables.files.starts import find_imported, unfindable
from gamesolve.errors import CacheError, CompileError

_TEXT_ROWS = 2**14  # Python converts this many in about a second.
_FEW = 1000  # Fewer values than this are not worth compiling for.
_KEPT_BYTES = 2000  # The room for a value as text, until one has been seen.


def recode(steps: Steps, old: Specialisation) -> None:
    """Bring the index and the frontier from this specialisation to the coding of the current context.

    It raises `MisfitError`, and changes nothing, if that has no room for some value.
    """
    manifest, new = steps.manifest, steps.context.job.specialisation
    name = repr(specialisation_to_json(new))
    if manifest.done.get("recoding") != {"to": name}:
        steps.advance()
        manifest.done["recoding"] = {"to": name}
    rows = min(_TEXT_ROWS, steps.most_rows(_KEPT_BYTES)) if new is None else steps.rows_each(manifest.count)
    ranges, block = steps.index_ranges(manifest.index, rows), steps.index_block()
    index = steps.run("repacking keys", recode_index, [(*each, old, block) for each in ranges])
    spans = [
        (each, start, min(each["stop"], start + rows), old)
        for each in manifest.frontier
        for start in range(each["start"], each["stop"], rows)
    ]
    frontier = steps.run("repacking states", recode_frontier, spans)
    manifest.index, manifest.frontier = [{file: 0} for file, _ in index], [each for each, _ in frontier]
    manifest.key_bytes = max((size for _, size in index), default=0)
    manifest.state_bytes = max((size for _, size in frontier), default=0)
    manifest.specialisation, manifest.seconds_each = specialisation_to_json(new), 0.0
    steps.advance()


def recode_index(
    context: Context, keys: Range, bases: Mapping[str, int], old: Specialisation, block: int
) -> tuple[str, int]:
    rows, plan, coding = index_rows(context, keys, bases), old.plan(context.rules), context.coding
    words = words_of(rows["key"])
    if isinstance(coding, TextCoding):
        with context.lock:
            rows["key"] = coding.keys_column(list(map(plan.key_of, _codes(words))))
    else:
        rows["key"] = keys_of(_repacked(words, plan.key, coding.plan.key))
    return context.writer().add("index", sorted_by(rows, "key"), block).finish(), rows["key"].itemsize


def recode_frontier(
    context: Context, extent: Extent, start: int, stop: int, old: Specialisation
) -> tuple[Extent, int]:
    rows = context.run(extent["file"], "frontier").read(start - extent["start"], stop - extent["start"])
    plan, coding, rows["id"] = old.plan(context.rules), context.coding, np.arange(stop - start)
    if isinstance(coding, PackedCoding):
        rows["state"] = _repacked(rows["state"], plan.state, coding.plan.state)
    else:
        rows["state"] = coding.column_of(
            [plan.form.wrap(plan.state.unpack(c)) for c in _codes(rows["state"])]
        )
    return Extent(file=frontier_file(context, rows), start=start, stop=stop), bytes_each(rows["state"])


def _codes(words: Array) -> list[int]:
    return [int.from_bytes(row.tobytes(), "little") for row in words]


def _repacked(words: Array, old: Layout, new: Layout) -> Array:
    if old == new:
        return words
    size = 8 * word_count(new)
    if len(words) >= _FEW and (routine := _routine(old, new)) is not None:
        source, target = np.ascontiguousarray(words), np.empty((len(words), size // 8), np.int64)
        job = Repacking((pages := Pages(ARENA_BYTES)).address)
        job.count, job.source, job.source_bytes = len(words), source.ctypes.data, source[0].nbytes
        job.target, job.target_bytes, job.arena_end = target.ctypes.data, size, pages.end
        if routine.call(job.address) == 0:
            return target
    data = b"".join(new.pack(old.unpack(code)).to_bytes(size, "little") for code in _codes(words))
    return np.frombuffer(data, np.int64).reshape(len(words), size // 8)


def _routine(old: Layout, new: Layout) -> Any:
    try:
        return routine_for(repack, (old, new))
    except CompileError:
        return None


def specialisation_to_json(value: Any) -> Any:
    """A specialisation, or a part of one, as JSON. Classes go by their names."""
    if isinstance(value, enum.Enum):
        return {
            "member": value.value if isinstance(value, enum.Flag) else value.name,
            "of": _name(type(value)),
        }
    if isinstance(value, type):
        return {"class": None if value is type(None) else _name(value)}
    if isinstance(value, tuple):
        return list(map(specialisation_to_json, value))
    if attrs.has(type(value)):
        fields = {
            f.name: specialisation_to_json(getattr(value, f.name))
            for f in attrs.fields(type(value))
            if f.init
        }
        return {"layout": type(value).__name__, "fields": fields}
    return value


def specialisation_from_json(item: Any) -> Any:
    match item:
        case {"member": member, "of": name}:
            return _named(name)(member) if isinstance(member, int) else _named(name)[member]
        case {"class": name}:
            return type(None) if name is None else _named(name)
        case {"layout": name, "fields": fields}:
            cls = Specialisation if name == "Specialisation" else getattr(layouts, name)
            return cls(**{field: specialisation_from_json(value) for field, value in fields.items()})
        case list():
            return tuple(map(specialisation_from_json, item))
    return item


def _name(cls: type) -> str:
    if not is_findable(cls):
        raise unfindable(cls.__qualname__)
    return full_name(cls)


def _named(name: str) -> Any:
    if (cls := find_imported(name)) is None:
        raise CacheError(f"the build's states hold a {name}, which is in no module imported so far")
    return cls
