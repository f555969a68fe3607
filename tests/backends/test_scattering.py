import numpy as np
import pytest

from stakes.backends.numpy.grouping import Scatter


@pytest.mark.parametrize("crowded", [0, 0.9, 1])
@pytest.mark.parametrize("size", [3, 20_000])
def test_each_slot_gets_just_its_own_rows(crowded, size):
    random = np.random.default_rng(0)
    slots = np.where(random.random(6000) < crowded, 1, random.integers(0, size, 6000)).astype(np.uint16)
    values = np.where(slots == 1, -1, 1e12) * random.integers(1, 9, 6000)  # Whole numbers, so sums are exact.
    counts, sums, lows, highs = np.zeros(size, np.int64), np.zeros(size), np.full(size, np.inf), np.full(size, -np.inf)
    scatter = Scatter(slots)
    scatter.count(counts)
    scatter.add(sums, values)
    scatter.widen(lows, highs, values)

    by_slot = {}
    for slot, value in zip(slots.tolist(), values.tolist(), strict=True):
        by_slot.setdefault(slot, []).append(value)
    found = {slot: (counts[slot], sums[slot], lows[slot], highs[slot]) for slot in np.flatnonzero(counts)}
    assert found == {slot: (len(own), sum(own), min(own), max(own)) for slot, own in by_slot.items()}
