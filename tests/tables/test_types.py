"""A column's type follows from all of its values."""

import numpy as np
import pytest

from tests.tables.reading import read, read_column

RANDOM = np.random.default_rng(0)


def test_a_padded_code_on_the_last_row_keeps_every_code_as_written():
    codes = [*map(str, RANDOM.integers(500, 520, 49_999)), "00501"]
    table = read_column(codes, "zip")

    assert (table.types["zip"], table.values("zip")) == ("category", codes)


def test_a_long_id_keeps_its_digits():
    assert read_column([9007199254740993, 1, 2], "id").values("id") == [9007199254740993, 1, 2]


def test_na_is_a_gap_among_numbers_and_a_level_among_codes():
    table = read("region,spend\n" + "EU,1.5\nNA,NA\nAPAC,2.5\n" * 20)

    assert table.rows[1] == {"region": "NA", "spend": None}


def test_a_stray_word_does_not_turn_numbers_into_categories():
    table = read_column([*RANDOM.normal(size=3000).round(3), "pending"])

    assert (table.types["value"], table.columns["value"].strays) == ("number", 1)
    assert "pending" in table.notes


def test_a_scale_with_an_open_end_loses_no_value():
    values = ["1", "2", "3+"] * 50 + ["1"] * 5000
    table = read_column(values)

    assert (table.types["value"], table.values("value")) == ("category", values)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("instant", np.arange(1, 501), "id"),
        ("n", RANDOM.permutation(500) + 1000, "id"),
        ("CustomerNo", RANDOM.integers(10**6, size=500), "id"),
        ("key", [f"C-{number:05}" for number in range(500)], "id"),
        ("balance", RANDOM.choice(100_000, 500, replace=False), "number"),
        ("reading", RANDOM.normal(size=500), "number"),
        ("store_id", RANDOM.integers(5, size=500), "category"),
        ("remark", [f"called about order {number} again" for number in range(500)], "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ids_are_told_from_measurements(name, values, expected):
    assert read_column(values, name).types[name] == expected


def test_options_set_a_type_and_a_marker_for_gaps():
    table = read("zip;co\n501;-200,0\n502;2,6\n503;-200\n", type=["zip:category"], missing=["-200"])

    assert (table.values("zip"), table.values("co")) == (["501", "502", "503"], [None, 2.6, None])
