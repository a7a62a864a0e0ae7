"""Seeded fuzzing of the readers."""

import contextlib
import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from propense.errors import InvalidInputError, TooLargeError
from tests.tables.reading import read
from tests.tables.test_files import CLEAN, SAME

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)

WORDS = st.text("ab é,;|\t\n\"'", max_size=6).map("w{}z".format)
ROWS = st.lists(
    st.tuples(
        WORDS, st.integers(-(10**8), 10**8) | st.none(), st.dates().filter(lambda day: day.year > 1900)
    ),
    min_size=2,
    max_size=12,
)


@seeded
@given(
    ROWS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["{:.2f}", "{:,.2f}", "$ {:,.2f}"]),
    st.booleans(),
)
def test_a_table_comes_back_whatever_its_dialect(
    rows, delimiter, line_end, encoding, form, has_decimal_commas
):
    marks = str.maketrans(",.", ".," if has_decimal_commas else ",.")
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, lineterminator=line_end)
    writer.writerow(["word", "amount", "day"])
    for word, cents, day in rows:
        writer.writerow([word, "" if cents is None else form.format(cents / 100).translate(marks), day])

    assert read(text.getvalue().encode(encoding)).rows == [
        {"word": word, "amount": None if cents is None else cents / 100, "day": str(day)}
        for word, cents, day in rows
    ]


@seeded
@given(ROWS, st.sampled_from([None, 2]), st.booleans())
def test_json_records_come_back_whatever_their_layout(rows, indent, as_lines):
    records = [{"word": word, "amount": cents, "day": str(day)} for word, cents, day in rows]
    text = "\n".join(map(json.dumps, records)) if as_lines else json.dumps(records, indent=indent)

    assert read(text).rows == records


@seeded
@given(st.text('01a.,;-"\n\r {}[]:%/\0', max_size=60))
def test_any_text_is_a_table_or_a_refusal(text):
    try:
        assert read(text).rows
    except InvalidInputError as refusal:
        assert refusal.message


@pytest.mark.parametrize("way", ["CRLF", "UTF-16", "gzip", "JSON", "JSON Lines", "Parquet", "Arrow", "xlsx"])
def test_a_damaged_file_is_a_table_or_a_refusal(way):
    whole, random = SAME[way].encode() if isinstance(SAME[way], str) else SAME[way], np.random.default_rng(0)
    tables = []
    for _ in range(40):
        damaged = bytearray(whole[: random.choice([len(whole), len(whole), random.integers(9, len(whole))])])
        for place in random.integers(len(damaged), size=2):
            damaged[place] = random.integers(256)
        with contextlib.suppress(InvalidInputError, TooLargeError):
            tables.append(read(bytes(damaged)))

    assert len(tables) < 40 and all(len(table.rows) <= len(CLEAN.splitlines()) + 2 for table in tables)
