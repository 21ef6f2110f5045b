"""Moves packed values from one layout to another."""

from gamesolve._compiler import pack, unpack
from gamesolve._packing.layouts import Layout
from gamesolve._runtime.kernel.intrinsics import use_arena
from gamesolve._runtime.kernel.views import View, word


class Repacking(View):
    """The arena follows these words."""

    count: int = word()
    source: int = word()
    source_bytes: int = word()
    target: int = word()
    target_bytes: int = word()
    arena_end: int = word()


def repack(layouts: tuple[Layout, Layout], address: int) -> int:
    """Carry out the `Repacking` at this address. A value that does not fit is a fault."""
    job = Repacking(address)
    for place in range(job.count):
        use_arena(address + Repacking.size, job.arena_end)
        value = unpack(layouts[0], job.source + place * job.source_bytes)
        pack(layouts[1], job.target + place * job.target_bytes, value)
    return 0
