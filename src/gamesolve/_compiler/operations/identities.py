"""A record, kept by the machine code, of the lists and boxes that one walk through a value has met."""

from gamesolve._compiler.backend.ir import Word
from gamesolve._compiler.interpreter.context import Context

_COUNT, _HIGHEST, _FILTER, _LAST = range(4)


class Memo:
    """Maps addresses to words, as a linked list in the arena.

    A walk mostly meets objects in the order in which they were made, and an address above all the others
    needs no search. Nor does one that a Bloom filter rules out, which has a bit for each 256 bytes.
    """

    def __init__(self, b: Context) -> None:
        self._b, self._head, self._found = b, b.variable(4), b.variable(2)
        for field in _COUNT, _HIGHEST, _FILTER, _LAST:
            b.store(self._head, field, 0)

    def find(self, address: Word) -> Word:
        """Give the word that was added for an address, or 0."""
        b, head, found = self._b, self._head, self._found

        def compare(_: Word) -> None:
            entry = b.pointer(b.load(found, 1))
            is_same = b.compare("eq", b.load(entry), address)
            b.store(found, 0, b.select(is_same, b.load(entry, 1), b.load(found)))
            b.store(found, 1, b.load(entry, 2))

        b.store(found, 0, 0)
        b.store(found, 1, b.load(head, _LAST))
        is_new = b.either(
            b.compare("sgt", address, b.load(head, _HIGHEST)),
            b.compare("eq", b.binary("and", self._bit(address), b.load(head, _FILTER)), 0),
        )
        b.repeat(b.select(is_new, 0, b.load(head, _COUNT)), compare)
        return b.load(found)

    def add(self, address: Word, word: Word) -> None:
        b, head = self._b, self._head
        entry = b.allocate(3)
        for index, each in enumerate((address, word, b.load(head, _LAST))):
            b.store(b.pointer(entry), index, each)
        b.store(head, _COUNT, b.binary("add", b.load(head, _COUNT), 1))
        b.store(head, _HIGHEST, b.extreme("max", b.load(head, _HIGHEST), address))
        b.store(head, _FILTER, b.binary("or", b.load(head, _FILTER), self._bit(address)))
        b.store(head, _LAST, entry)

    def _bit(self, address: Word) -> Word:
        b = self._b
        return b.binary("shl", 1, b.binary("and", b.binary("lshr", address, 8), 63))

    def add_once(self, address: Word, complaint: str) -> None:
        """Add an address, with a fault if it has been met before."""
        self._b.fail_if(self._b.compare("ne", self.find(address), 0), complaint)
        self.add(address, 1)
