import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from propense.learning.drift import Tally, drift_report, make_reference
from propense.learning.histograms import Counter
from propense.schemas.drift import DriftReference
from tests.assessment.tables import describe, outputs_of, rows_of, sigmoid


def traffic(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": random.normal(size=rows),
            "region": random.choice(list("abcd"), rows, p=[0.6, 0.3, 0.09, 0.01]),
            "spend": random.lognormal(size=rows) * (random.random(rows) < 0.1),
            "active": random.random(rows) < 0.97,
            "age": np.where(random.random(rows) < 0.05, np.nan, random.integers(18, 90, rows)),
            "street": (random.zipf(1.1, rows) % 50_000).astype(str),
            "day": pd.to_datetime(random.integers(19_000, 19_365, rows), unit="D"),
            "constant": 7.0,
            "empty": np.nan,
        }
    )


class Watch:
    def __init__(self, frame):
        self.signature = describe(frame, outputs_of("multilabel", 2))
        made = make_reference(self.signature, *self.scored(frame))
        self.reference = DriftReference.model_validate_json(made.model_dump_json())
        self.tally = Tally(self.reference)

    def scored(self, frame):
        rows = rows_of(frame, self.signature)
        return rows, sigmoid(rows.numbers[:, :1] * [1, 0])

    def report(self, frame):
        return drift_report(self.reference, self.tally.count(*self.scored(frame)))


@pytest.fixture(scope="module")
def watch():
    return Watch(traffic(5_000))


def drifted(report):
    return [column.name for column in report.columns if column.drifted]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.sets(st.integers(-3, 3)), min_size=1, max_size=4), st.integers(0, 300))
def test_counting_agrees_with_a_binary_search(edge_sets, rows):
    edges = [sorted(own) for own in edge_sets]
    matrix = np.random.default_rng(rows).choice([np.nan, *range(-4, 5)], (rows, len(edges)))
    expected = [
        np.bincount(np.where(np.isnan(values), 0, 1 + np.searchsorted(own, values)), minlength=len(own) + 2)
        for own, values in zip(edges, matrix.T, strict=True)
    ]
    assert Counter(edges).count(matrix).tolist() == np.concatenate(expected).tolist()


def test_counts_add_up_exactly(watch):
    frame = traffic(40_000, 1)
    parts = [watch.tally.count(*watch.scored(part)) for part in (frame[:0], frame[:1], frame[1:])]
    assert (sum(parts) == watch.tally.count(*watch.scored(frame))).all()
    assert (parts[0] == np.zeros(watch.tally.size)).all()


@pytest.mark.parametrize("trained_on", [30, 300, 5_000])
def test_more_of_the_same_raises_no_alarm_at_any_size(trained_on):
    fresh = traffic(30_000, 99)
    for seed in range(6):
        training = traffic(trained_on, seed)
        watch = Watch(training)
        for rows in (50, 100, 500, 30_000):
            for source in (training, fresh):
                report = watch.report(source.sample(rows, replace=True, random_state=seed))
                assert not report.drifted, report.summary


def test_many_columns_raise_no_alarm():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 1_000)))
    assert drifted(Watch(frame[:340]).report(frame[340:])) == []


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("spend", lambda values: values * 1_000),
        ("age", lambda values: values + 15),
        ("age", lambda values: values.where(values.index % 3 > 0)),
        ("active", lambda values: values & (values.index % 3 > 0)),
        ("region", lambda values: values.replace({"b": "new"})),
        ("region", lambda values: values.replace({"a": "c"})),
        ("street", lambda values: values + " Road"),
        ("constant", lambda values: values + 1),
        ("empty", lambda values: values.fillna(1)),
        ("day", lambda values: values - pd.Timedelta(days=400)),
        ("day", lambda values: (values + pd.Timedelta(days=400)).where(values.index % 2 > 0)),
    ],
)
def test_a_real_shift_is_found_in_its_column_alone(watch, column, change):
    frame = traffic(500, 1)
    report = watch.report(frame.assign(**{column: change(frame[column])}))
    assert report.drifted
    assert drifted(report) == [column]
    assert repr(column) in report.summary


def test_psi_and_rates_of_a_known_case():
    watch = Watch(pd.DataFrame({"x": np.repeat([0.0, 1], 500), "plan": np.repeat(["a", "b"], 500)}))
    later = pd.DataFrame({"x": np.repeat([0.0, 1], [80, 20]), "plan": ["a", "b", "c", None, None] * 20})
    number, category = watch.report(later).columns
    assert number.psi == pytest.approx(0.3 * np.log(0.8 / 0.5) - 0.3 * np.log(0.2 / 0.5))
    assert (category.missing_rate, category.unknown_rate, category.reference_missing_rate) == (0.4, 0.2, 0)


def test_the_shift_in_scores_is_reported_per_output(watch):
    frame = traffic(500, 1).assign(income=lambda frame: frame.income + 1)
    moved, still = watch.report(frame).scores
    assert (moved.drifted, still.drifted) == (True, False)
    assert moved.mean == pytest.approx(sigmoid(frame.income).mean(), abs=1e-5)
    assert (moved.shift, still.shift) == pytest.approx((moved.mean - 0.5, 0), abs=0.01)


def test_rounding_noise_in_scores_is_no_drift():
    frame = pd.DataFrame({"x": np.arange(1_000.0) % 2})
    watch = Watch(frame + np.arange(1_000)[:, None] // 500 * 1e-7 * frame)
    assert not watch.report(frame).scores[0].drifted


def test_a_date_that_moves_forward_raises_no_alarm(watch):
    report = watch.report(traffic(500, 1).assign(day=pd.Timestamp("2030-01-01")))
    assert not report.drifted
    assert [column.name for column in report.columns if column.moved_forward] == ["day"]


@pytest.mark.parametrize("rows", [0, 1, 49])
def test_too_few_rows_says_so(watch, rows):
    report = watch.report(traffic(100).assign(income=1e9)[:rows])
    assert (report.rows, report.enough_rows, report.drifted) == (rows, False, False)
    assert "Too few rows" in report.summary
    assert report.columns[0].psi is None


def test_fifty_thousand_levels_make_a_small_histogram_that_still_sees_a_shift():
    frame = pd.DataFrame({"x": 0.0, "street": (np.arange(300_000) % 50_000).astype(str)})
    watch = Watch(frame)
    assert len(watch.reference.categories[0].counts) <= 23
    assert not watch.report(frame.sample(2_000, random_state=0)).drifted
    assert watch.report(frame[:2_000].assign(street="17")).drifted
