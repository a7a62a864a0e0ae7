import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from propense.learning.engine import examples
from propense.learning.engine.examples import Examples


def numbered_rows(count, held_bytes, asked):
    def encode(rows):
        asked.append(len(rows))
        return rows[:, None], -rows[:, None]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(examples, "_BLOCK_BYTES", 12 * 10)
        return Examples.encoded_by(encode, count, held_bytes)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 90), st.integers(1, 12), st.sampled_from([0, 10**6]))
def test_an_epoch_has_each_row_of_a_subset_once_in_whole_batches(count, batch, held_bytes):
    chosen = np.arange(0, count, 2)
    blocks = list(numbered_rows(count, held_bytes, []).subset(chosen).blocks(batch, np.random.default_rng(0)))
    seen = np.vstack([np.hstack([block.features[order], block.targets[order]]) for block, order in blocks])
    assert sorted(seen.tolist()) == [[1, row, -row] for row in chosen]
    assert all(len(order) % batch == 0 for _, order in blocks[:-1])


@pytest.mark.parametrize(("held_bytes", "encodings"), [(0, 3), (10**6, 1)])
def test_rows_are_encoded_a_block_at_a_time_and_once_if_they_fit(held_bytes, encodings):
    asked = []
    rows = numbered_rows(100, held_bytes, asked)
    for _ in range(3):
        list(rows.blocks(5))
    assert max(asked) == 10
    assert sum(asked) // 100 == encodings
