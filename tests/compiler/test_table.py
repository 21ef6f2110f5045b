"""Threads that fight over one bucket never believe a torn entry."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from internals import OPEN, Geometry, NativeCode, Pages, Table, load, store, translate

BUCKET, SEED, HITS, LIES, KEY = range(5)


def hammer(geometry, row):
    """Save and look up nine keys of two words, each with bounds of its own."""
    table, seed, key = Table(geometry, load(row, BUCKET), 1), load(row, SEED), row + 8 * KEY
    for _ in range(3_000_000):
        seed = seed * 48_271 % 2_147_483_647
        first, second = seed % 3, seed // 3 % 3
        store(key, 0, first)
        store(key, 1, second)
        true_bounds = 10 * first + second, 100 + 10 * first + second
        if seed & 1024:
            table.save(0, key, true_bounds[0], true_bounds[1], 1, True)
        elif (found := table.look_up(0, key)) != (-OPEN, OPEN):
            counter = HITS if found == true_bounds else LIES
            store(row, counter, load(row, counter) + 1)
    return 0


@pytest.mark.parametrize("wide", [False, True])
def test_every_entry_that_is_believed_is_whole(wide):
    code = NativeCode(translate(hammer, Geometry(2, wide)).text)
    bucket, rows = Pages(4096), [Pages(4096) for _ in range(4)]
    for seed, row in enumerate(rows, 1):
        row.words[BUCKET], row.words[SEED] = bucket.address, seed
    with ThreadPoolExecutor(len(rows)) as pool:
        assert set(pool.map(code.call, [row.address for row in rows], [0] * len(rows))) == {0}
    assert sum(row.words[HITS] for row in rows) > 10_000
    assert [row.words[LIES] for row in rows] == [0] * len(rows)
