"""`collections.deque`, on a list whose first item is cheap to drop."""

import collections
from operator import index
from typing import Any

from gamesolve._compiler.operations.iteration import keys_of
from gamesolve._compiler.operations.lists import touch
from gamesolve._compiler.prelude import arrays
from gamesolve._compiler.prelude.support import refuse
from gamesolve._compiler.types.shapes import StandIn


def new_deque(iterable: Any = (), maxlen: int | None = None) -> Any:
    if maxlen is not None:
        refuse("a deque with a maxlen")
    return Deque(list(iterable))


class Deque(StandIn):
    imitates = collections.deque
    __match_args__ = ("queued",)
    queued: Any

    def changing(self) -> Any:
        touch(self.queued)
        return self.queued

    def __len__(self) -> int:
        return len(self.queued)

    def __iter__(self) -> Any:
        return keys_of(self.queued)

    def __contains__(self, item: Any) -> bool:
        return item in self.queued

    def __getitem__(self, place: int) -> Any:
        return self.queued[index(place)]

    def __setitem__(self, place: int, item: Any) -> None:
        self.queued[index(place)] = item

    def __eq__(self, other: Any) -> bool:
        return self.queued == other.queued  # type: ignore[no-any-return]

    def append(self, item: Any, /) -> None:
        self.queued.append(item)

    def appendleft(self, item: Any, /) -> None:
        self.queued.insert(0, item)

    def extend(self, items: Any, /) -> None:
        self.queued.extend(items.queued if isinstance(items, collections.deque) else items)  # type: ignore[attr-defined]

    def extendleft(self, items: Any, /) -> None:
        for item in list(items) if isinstance(items, collections.deque) else items:
            self.appendleft(item)

    def pop(self) -> Any:
        return self.changing().pop()

    def popleft(self) -> Any:
        return self.changing().pop(0)

    def rotate(self, steps: int = 1, /) -> None:
        size, steps = len(self.queued), index(steps)
        if size > 1:
            cut = -steps % size
            self.changing()[:] = self.queued[cut:] + self.queued[:cut]

    def reverse(self) -> None:
        self.changing().reverse()

    def remove(self, item: Any, /) -> None:
        self.changing().remove(item)

    def clear(self) -> None:
        self.changing().clear()

    def count(self, item: Any, /) -> int:
        return arrays.count(self.queued, item)

    def index(self, item: Any, /) -> int:
        return arrays.index(self.queued, item)

    def copy(self) -> Any:
        return Deque(list(self.queued))


def take_work(work: Any, name: str, place: int = -1) -> Any:
    """Do `pop` or `popleft` on a work list, whose loop is checked as a loop over a set is."""
    if isinstance(work, collections.deque):
        if place != -1:
            raise TypeError
        return arrays.take_out(work.changing(), 0 if name == "popleft" else -1)  # type: ignore[attr-defined]
    if name == "popleft":
        raise AttributeError
    return arrays.take_out(work, place)
