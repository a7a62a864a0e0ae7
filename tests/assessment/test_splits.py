import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from propense.errors import InvalidInputError
from propense.learning.dealing import scramble
from propense.learning.repeats import separate_chance_repeats
from propense.learning.splits import split_rows
from propense.schemas.arrays import Rows
from propense.schemas.splits import SplitSettings
from tests.assessment.tables import outputs_of, own_keys

DEFAULT = SplitSettings()
BY_TIME = SplitSettings(time="day")


def split_numbers(keys, split=DEFAULT, **more):
    return split_rows(keys, outputs_of("regression", 1), np.zeros((len(keys), 1)), split, **more)


def split_classes(keys, labels, split=DEFAULT, **more):
    return split_rows(
        keys, outputs_of("multiclass", labels.max() + 1), labels.astype(np.int32), split, **more
    )


def side_of(sides):
    parts = (sides.train, sides.validation, sides.test)
    rows = np.concatenate(parts)
    assert sorted(rows) == list(range(len(rows)))
    return np.repeat([0, 1, 2], list(map(len, parts)))[np.argsort(rows)]


def test_the_mixing_step_never_changes():
    assert scramble(np.zeros(1, np.uint64)).tolist() == [0xE220A8397B1DCDAF]


def test_a_row_keeps_its_side_as_the_data_grows():
    labels = np.arange(20_000) % 3
    small, _ = split_classes(own_keys(2_000), labels[:2_000])
    large, summary = split_classes(own_keys(20_000), labels)
    assert (side_of(large)[:2_000] == side_of(small)).all()
    assert summary.method == "hash"
    assert (summary.test, summary.validation) == pytest.approx((3_000, 2_000), rel=0.06)


def test_a_rare_class_moves_no_row_of_another():
    before, _ = split_classes(own_keys(2_000), np.arange(2_000) % 2)
    labels = np.arange(2_000) % 2
    labels[before.test[:10]] = 2
    after, summary = split_classes(own_keys(2_000), labels)
    assert summary.method == "stratified"
    assert (side_of(after) == side_of(before))[labels < 2].all()
    assert np.bincount(side_of(after)[labels == 2]).min() >= 1


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    seed=st.integers(0, 2**32),
    rows=st.integers(20, 300),
    groups=st.integers(1, 300),
    task=st.sampled_from(["multiclass", "multilabel"]),
    shares=st.tuples(*[st.sampled_from([0, 0.01, 0.15, 0.45])] * 2),
)
def test_groups_stay_whole_classes_train_and_order_is_irrelevant(seed, rows, groups, task, shares):
    random, outputs = np.random.default_rng(seed), outputs_of(task, 6)
    keys = (random.zipf(1.3, rows) % groups + seed).astype(np.uint64)
    labels = (random.zipf(2, rows) % 6).astype(np.int32)
    targets = labels if task == "multiclass" else random.random((rows, 6)) < 0.02
    split = SplitSettings(test=shares[0], validation=shares[1])
    matrix = outputs.as_matrix(targets)
    try:
        sides, summary = split_rows(keys, outputs, targets, split)
    except InvalidInputError:
        assert len(set(keys)) <= 6
        return
    side, order = side_of(sides), random.permutation(rows)
    assert len(set(zip(keys, side, strict=True))) == summary.groups
    assert (matrix[sides.train].any(axis=0) == matrix.any(axis=0)).all()
    assert (side_of(split_rows(keys[order], outputs, targets[order], split)[0]) == side[order]).all()
    for share, count in zip(shares, (summary.test, summary.validation), strict=True):
        assert bool(count) == bool(share) or summary.notes


@pytest.mark.parametrize("rows", [20, 25, 40, 100])
def test_small_tables_get_sides_near_their_shares(rows):
    for first in range(0, 20_000, 500):
        _, summary = split_classes(own_keys(rows) + first, np.arange(rows) % 2)
        assert summary.test >= 0.075 * rows
        assert summary.validation >= 0.05 * rows


def test_a_thousand_small_classes_still_fill_the_held_out_sides():
    sides, summary = split_classes(own_keys(3_000), np.arange(3_000) % 1_000)
    assert len(set(sides.train % 1_000)) == 1_000
    assert summary.test >= 0.075 * 3_000
    assert summary.validation >= 0.05 * 3_000


def test_a_tiny_table_trains_on_every_row_and_says_so():
    sides, summary = split_classes(own_keys(4), np.array([0, 1, 1, 0]))
    assert (len(sides.train), summary.method) == (4, "none")
    assert "all 4 were used for training" in summary.notes[0]


@pytest.mark.parametrize("first", range(0, 3_000, 300))
def test_one_huge_group_trains(first):
    _, summary = split_numbers(np.append(np.zeros(800, np.uint64), own_keys(200) + 1) + first)
    assert summary.train >= 800
    assert min(summary.test, summary.validation) >= 35


def test_a_handful_of_groups_fill_the_sides_that_they_can():
    _, three = split_numbers(own_keys(300) % 3)
    _, two = split_numbers(own_keys(300) % 2)
    assert (three.train, three.validation, three.test) == (100, 100, 100)
    assert (two.train, two.validation, two.test) == (150, 0, 150)
    assert "no validation rows" in two.notes[0]
    with pytest.raises(InvalidInputError, match="only 1 values of 'shop'"):
        split_numbers(own_keys(300) % 1, SplitSettings(group_by="shop"))


def test_rows_alike_by_chance_reach_every_side_and_keep_their_keys():
    codes = np.random.default_rng(0).integers(2, 5, (3_000, 2), dtype=np.int32)
    rows, content = Rows(np.empty((3_000, 0)), codes), (codes @ [10, 1]).astype(np.uint64)
    keys = separate_chance_repeats(content, [*rows.numbers.T, *rows.codes.T])
    sides, _ = split_numbers(keys)
    assert set(content[sides.train]) == set(content[sides.test]) == set(content)
    assert (
        separate_chance_repeats(content[:1_000], [*rows.numbers[:1_000].T, *rows.codes[:1_000].T])
        == keys[:1_000]
    ).all()


def test_copies_of_a_record_keep_one_key():
    numbers = np.tile(np.random.default_rng(0).normal(size=(200, 3)), (10, 1))
    keys = np.tile(own_keys(200), 10)
    assert (separate_chance_repeats(keys, numbers.T) == keys).all()


def test_a_time_split_cuts_between_distinct_times():
    times = np.random.default_rng(0).permutation(1_000) // 50 * 1.0
    sides, summary = split_numbers(own_keys(1_000), BY_TIME, times=times)
    assert (summary.train_until, summary.validation_until, summary.test_until) == (14, 16, 19)
    assert (side_of(sides) == np.digitize(times, [14.5, 16.5])).all()


@pytest.mark.parametrize(("after", "first_tested"), [(3, 17), (18, 19), (17.5, 18), (19, 17), (40, 17)])
def test_the_test_side_can_be_moved_later(after, first_tested):
    times = np.arange(1_000) // 50 * 1.0
    sides, summary = split_numbers(own_keys(1_000), BY_TIME, times=times, test_after=after)
    assert times[sides.test].min() == first_tested
    assert summary.validation == 100


@pytest.mark.parametrize(("test", "validation", "counts"), [(0, 0.1, (90, 10, 0)), (0.2, 0, (80, 0, 20))])
def test_a_time_share_may_be_zero(test, validation, counts):
    split = SplitSettings(time="day", test=test, validation=validation)
    _, summary = split_numbers(own_keys(100), split, times=np.arange(100.0), test_after=50)
    assert (summary.train, summary.validation, summary.test) == counts


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (np.append(np.arange(98.0), [np.nan] * 2), "'day' is empty in 2 of 100 rows"),
        (np.arange(100.0) % 2, "needs 3 distinct times"),
    ],
)
def test_unusable_times_are_refused(times, message):
    with pytest.raises(InvalidInputError, match=message):
        split_numbers(own_keys(100), BY_TIME, times=times)


def test_time_order_is_kept_for_a_class_that_comes_late():
    labels, times = np.append(np.arange(95) % 2, [2] * 5), np.arange(100.0)
    sides, summary = split_classes(own_keys(100), labels, BY_TIME, times=times)
    assert sides.train.max() < sides.test.min()
    assert "'y2'" in summary.notes[0]
    with pytest.raises(InvalidInputError, match="is always 'y0'"):
        split_classes(own_keys(100), labels // 2, BY_TIME, times=times)


@pytest.mark.parametrize(
    "given", [{"test": 0.6, "validation": 0.4}, {"test": -1}, {"time": "a", "group_by": "b"}]
)
def test_impossible_settings_are_refused(given):
    with pytest.raises(ValidationError):
        SplitSettings(**given)
