"""A value scores alike however it is spelled, and labels come back as the data spelled them."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.server import new_name, ok, refused

RANDOM = np.random.default_rng(0)
COUNT = 400
AGES = RANDOM.integers(18, 80, COUNT)
TABLE = pl.DataFrame(
    {
        "id": 9007199254740993 + np.arange(COUNT),
        "age": AGES,
        "size": RANDOM.choice(["1", "2", "3", "4+"], COUNT),
        "town": RANDOM.choice(["Lyon", "Köln", ""], COUNT),
        "member": RANDOM.choice(["yes", "no"], COUNT),
        "joined": [
            f"{date(2023, 1, 1) + timedelta(int(day)):%d/%m/%Y}" for day in RANDOM.integers(700, size=COUNT)
        ],
        "spend": [
            f"{value:,.2f}".translate(str.maketrans(",.", ".,")) for value in RANDOM.gamma(2, 900, COUNT)
        ],
        "left": np.where(AGES + RANDOM.normal(0, 15, COUNT) > 50, "Yes", "No"),
    }
)
ROW = {"age": 40, "size": "3", "town": "Köln", "member": True, "joined": "2024-01-31", "spend": 1234.5}
PREDICT = "/v1/models/spelled/predict"


@pytest.fixture(scope="module")
def expected(server):
    dataset = server.upload(TABLE.write_csv(separator=";"))
    server.train("spelled", dataset, ["left"], id_column="id", preset="classic", training={"epochs": 5})
    return server.predict("spelled", [ROW])


@pytest.mark.parametrize(
    "change",
    [
        *({"age": value} for value in (40.0, "40", " 40 ")),
        *({"size": value} for value in (3, 3.0)),
        *({"member": value} for value in ("TRUE", "yes", 1)),
        *({"town": value} for value in ("KÖLN", " köln ")),
        *({"spend": value} for value in ("1.234,50", "1234,5", "1234.5")),
        {"joined": "31/01/2024"},
        {"left": "No", "unheard_of": [1]},
    ],
    ids=str,
)
def test_a_value_scores_alike_in_each_spelling(server, expected, change):
    assert server.predict("spelled", [dict(reversed((ROW | change).items()))]) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"spend": "1.234"}, "two readings"),
        ({"age": "forty"}, "not a number"),
        ({"age": 1e39}, "finite"),
        ({"member": "maybe"}, "true or false"),
        ({"joined": "31/31/2024"}, "not a date"),
        ({"town": ["Lyon"]}, "one value"),
    ],
    ids=str,
)
def test_a_value_without_one_reading_is_refused_by_row_and_column(server, expected, change, cause):
    detail = refused(server.http.post(PREDICT, json={"rows": [ROW, ROW | change]}))

    assert cause in detail and f"Row 1, column '{next(iter(change))}'" in detail


def test_a_file_is_read_by_the_models_types_and_may_settle_a_number(server, expected):
    def scores(text):
        reply = ok(server.http.post(PREDICT, content=text, headers={"Content-Type": "text/csv"}))
        return [each["scores"]["Yes"] for each in reply["predictions"]]

    rows = [ROW | {"joined": "2024-02-01", "town": None, "spend": spend} for spend in (1234, 2.5)]
    wanted = [each["scores"]["Yes"] for each in server.predict("spelled", rows)["predictions"]]
    text = "spend;town;age;size;member;joined\n1.234;;40;3;yes;01/02/2024\n2,50;;40;3;yes;01/02/2024\n"

    assert scores(text) == pytest.approx(wanted, abs=1e-5)


def test_every_training_row_can_be_scored_and_keeps_its_id(server, expected):
    as_records = server.predict("spelled", json.loads(TABLE.write_json()))
    as_file = ok(server.http.post(PREDICT, content=TABLE.write_csv(separator=";")))

    assert as_records == as_file and not as_file["warnings"]
    assert [each["id"] for each in as_file["predictions"]] == TABLE["id"].to_list()


def test_an_unknown_level_is_scored_and_named(server, expected):
    [warning] = server.predict("spelled", [ROW | {"town": "Oslo"}])["warnings"]

    assert "town" in warning and "Oslo" in warning


@pytest.mark.parametrize("labels", [("0", "1"), ("-1", "1"), ("No", "Yes"), ("false", "true")], ids=str)
def test_labels_come_back_as_spelled_and_rows_without_one_are_counted(server, labels):
    target = [None] * 7 + [labels[int(age > 50)] for age in AGES[7:]]
    name, dataset = new_name(), server.upload(pl.DataFrame({"age": AGES, "y": target}))
    result = server.train(name, dataset, ["y"], preset="fast")
    [young, old] = server.predict(name, [{"age": 20}, {"age": 75}])["predictions"]

    assert (tuple(old["scores"]), young["selected"], old["selected"]) == (labels, [labels[0]], [labels[1]])
    assert result["rows"]["without_target"] == 7


def test_a_class_with_one_row_has_null_metrics_with_a_reason(server):
    target = ["lone", *np.where(AGES[1:] > 50, "old", "young")]
    table = pl.DataFrame({"row": np.arange(COUNT), "age": AGES, "y": target}).sort("y")
    name = new_name()
    server.train(name, server.upload(table.with_columns(row=np.arange(COUNT))), ["y"], preset="fast")
    model = server.model(name)
    lone = next(each for each in model["metrics"]["test"]["per_output"] if each["name"] == "lone")

    assert model["inputs"] == ["age"]
    assert lone["auc"] is None and lone["reasons"]["auc"]
