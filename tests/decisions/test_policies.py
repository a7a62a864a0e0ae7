import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from propense.decisions.policies import Selector, exclusion_mask
from propense.errors import InvalidInputError
from propense.schemas.policies import POLICY
from tests.decisions.samples import BINARY, outputs_of

# Few distinct values, so that ties and scores exactly at a bar are common.
LEVELS = [-2.0, -0.5, 0.0, 0.25, 0.5, 0.75, 1.0, 4.0]


def selected(policy, outputs, scores, exclude=None):
    excluded = None if exclude is None else exclusion_mask(exclude, outputs)
    selection = Selector(POLICY.validate_python(policy), outputs).select(np.array(scores, float), excluded)
    lists = [order[:count].tolist() for order, count in zip(selection.order, selection.counts, strict=True)]
    assert [sorted(row) for row in lists] == [np.flatnonzero(row).tolist() for row in selection.mask()]
    return [[outputs.names[at] for at in row] for row in lists]


def plainly(policy, scores, excluded):
    """The documented rule, for one row of {output: score}."""

    def of(setting, name):
        return policy[setting][name] if isinstance(policy[setting], dict) else policy[setting]

    def gain(name):
        return scores[name] * of("uplift", name) * of("values", name) - of("cost", name)

    names = [name for name in scores if name not in excluded + policy.get("exclude", [])]
    ranked = sorted(names, key=lambda name: -scores[name])
    if not ranked or scores[ranked[0]] < policy.get("min_score", -np.inf):
        return []
    best = scores[ranked[0]]
    if len(ranked) > 1 and best - scores[ranked[1]] < policy.get("min_margin", 0):
        return []
    match policy["type"]:
        case "max":
            chosen = ranked[:1]
        case "top_k":
            chosen = ranked[: policy["k"]]
        case "threshold":
            chosen = [name for name in ranked if scores[name] > of("value", name)]
        case "percent_of_max":
            chosen = [name for name in ranked if scores[name] >= min(best, best * policy["percent"] / 100)]
        case "expected_value":
            chosen = sorted((name for name in names if gain(name) > 0), key=lambda name: -gain(name))
    return chosen[: policy.get("limit")]


def policies(names):
    def each(values):
        return st.fixed_dictionaries(dict.fromkeys(names, values))

    level, cost = st.sampled_from(LEVELS), st.sampled_from([0, 0.25, 1])
    own = {
        "max": {},
        "top_k": {"k": st.integers(1, 10)},
        "threshold": {"value": level | each(level)},
        "percent_of_max": {"percent": st.sampled_from([0, 25, 50, 80, 100])},
        "expected_value": {"values": each(level), "cost": cost | each(cost), "uplift": level | each(level)},
    }
    shared = {
        "limit": st.integers(0, 4),
        "exclude": st.lists(st.sampled_from(names), max_size=3),
        "min_score": level,
        "min_margin": cost,
    }
    return st.one_of(
        st.fixed_dictionaries({"type": st.just(kind), **fields}, optional=shared)
        for kind, fields in own.items()
    )


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=400)
@given(
    st.data(),
    st.sampled_from([1, 2, 3, 9]),
    st.sampled_from([0, 1, 5, 70]),
    st.booleans(),
    st.integers(0, 99),
)
def test_every_policy_follows_its_plain_rule(data, width, rows, excludes, seed):
    outputs, random = outputs_of(width, "regression"), np.random.default_rng(seed)
    policy = data.draw(policies(outputs.names))
    scores = random.choice(LEVELS, (rows, width))
    lists = [[name for name in outputs.names if excludes and random.random() < 0.4] for _ in range(rows)]
    expected = [
        plainly(policy, dict(zip(outputs.names, row, strict=True)), excluded)
        for row, excluded in zip(scores.tolist(), lists, strict=True)
    ]
    assert selected(policy, outputs, scores, lists if excludes else None) == expected


@pytest.mark.parametrize("value", [0.3, {"Yes": 0.3}])
def test_a_binary_threshold_is_the_cutoff(value):
    scores = [[0.6, 0.4], [0.7, 0.3], [0.9, 0.1]]
    policy = {"type": "threshold", "value": value}
    assert selected(policy, BINARY, scores) == [["Yes"], ["No"], ["No"]]
    assert selected({**policy, "exclude": ["No"]}, BINARY, scores) == [["Yes"], [], []]


def test_a_binary_model_needs_only_the_positive_labels_value():
    policy = {"type": "expected_value", "values": {"Yes": 10}, "cost": {"Yes": 2}}
    assert selected(policy, BINARY, [[0.7, 0.3], [0.9, 0.1]]) == [["Yes"], []]


def test_percent_of_a_negative_maximum_selects_the_best():
    policy = {"type": "percent_of_max", "percent": 80}
    assert selected(policy, outputs_of(3, "regression"), [[-11, -10, -30]]) == [["d1"]]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"type": "max", "exclude": ["d11"]}, "Did you mean 'd1'"),
        ({"type": "threshold", "value": {"d0": 0.5}}, "`value` has no entry for 'd1'"),
        ({"type": "expected_value", "values": {"d1": 1}}, "`values` has no entry for 'd0'"),
        ({"type": "expected_value", "values": {"d0": 1, "d1": 1}, "cost": {"d0": 1}}, "`cost` has no entry"),
        ({"type": "expected_value", "values": {"d0": 1, "d1": 1}, "uplift": {"toys": 1}}, "'toys'"),
    ],
)
def test_wrong_names_are_refused(policy, cause):
    with pytest.raises(InvalidInputError, match=cause):
        Selector(POLICY.validate_python(policy), outputs_of(2))


@pytest.mark.parametrize(
    "policy",
    [
        {"type": "top_k", "k": 0},
        {"type": "max", "k": 1},
        {"type": "percent_of_max", "percent": 101},
        {"type": "threshold", "value": float("nan")},
        {"type": "expected_value", "values": {"d0": 1e300}},
    ],
)
def test_settings_out_of_bounds_are_refused(policy):
    with pytest.raises(ValidationError):
        POLICY.validate_python(policy)


def test_a_policy_is_echoed_as_it_was_written():
    for written in ({"type": "top_k", "k": 3}, {"type": "max", "limit": 0, "min_score": 0.0}):
        assert POLICY.dump_python(POLICY.validate_python(written)) == written
