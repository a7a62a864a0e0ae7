"""A file as people save it gives the clean file's table, or a message that names what is unclear."""

import gzip
import io
import json
from datetime import date

import openpyxl
import polars as pl
import pytest

from propense.errors import InvalidInputError, TooLargeError
from tests.tables.reading import read

TABLE = pl.DataFrame(
    {
        "town": ["Zürich", "São Paulo", 'The 12" pan', "Zürich", "Lyon, Rhône", "Köln"],
        "joined": [date(2024, 1, 31), date(2024, 2, 1), None, date(2023, 12, 25), date(2024, 3, 4), None],
        "spend": [1234.5, 20.25, None, -3.0, 1_000_000.0, 0.5],
        "visits": [3, 14, 7, 0, 21, 5],
        "member": [True, False, True, None, False, True],
    }
)
CLEAN = TABLE.write_csv()
HEADER, BODY = CLEAN.split("\n", 1)


def respelled(separator=",", **spellings):
    columns = [
        pl.Series(name, [None if value is None else spell(value) for value in TABLE[name]], pl.String)
        for name, spell in spellings.items()
    ]
    return TABLE.with_columns(columns).write_csv(separator=separator)


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def workbook(*above, sheets=1):
    book = openpyxl.Workbook()
    for sheet in [book.active, *(book.create_sheet() for _ in range(sheets - 1))]:
        for row in (*above, TABLE.columns, *TABLE.iter_rows()):
            sheet.append(row)
    return written(book.save)


SAME = {
    "semicolons": TABLE.write_csv(separator=";"),
    "tabs": TABLE.write_csv(separator="\t"),
    "bars": TABLE.write_csv(separator="|"),
    "a sep line": "sep=;\n" + TABLE.write_csv(separator=";"),
    "a byte order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "a bare quote": CLEAN.replace('"The 12"" pan"', 'The 12" pan'),
    "every cell quoted": TABLE.write_csv(quote_style="always"),
    "titles": "Customer report\nMade on Monday,,,,\n\n" + CLEAN,
    "a second header": "X1,X2,X3,X4,X5\n" + CLEAN,
    "empty rows": f"{HEADER}\n\n,,,,\n{BODY},,,,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "a totals row": CLEAN + "Total,,1001252.25,50,\n",
    "padding": respelled(town=" {} ".format, visits="  {}".format).replace("spend", " spend\xa0"),
    "decimal commas": respelled(";", spend=european),
    "thousands": respelled(spend="{:,.2f}".format),
    "dollars": respelled(spend=lambda value: f"{'-' * (value < 0)}${abs(value):,.2f}"),
    "euros": respelled(";", spend=lambda value: f"{european(value)} €"),
    "percent signs": respelled(visits="{}%".format),
    "day first": respelled(joined="{:%d/%m/%Y}".format),
    "month first": respelled(joined="{:%m/%d/%Y}".format),
    "dotted dates": respelled(joined="{:%d.%m.%Y}".format),
    "month names": respelled(joined="{:%d %b %Y}".format),
    "yes and no": respelled(member=lambda value: "Yes" if value else "no"),
    "Y and N": respelled(member=lambda value: "NY"[value]),
    **{
        f"{gap} for gaps": TABLE.write_csv(null_value=gap)
        for gap in ("NA", "N/A", "null", "NaN", "?", "#N/A")
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "JSON": TABLE.write_json(),
    "JSON Lines": TABLE.write_ndjson(),
    "Parquet": written(TABLE.write_parquet),
    "Arrow": written(TABLE.write_ipc_stream),
    "xlsx": workbook(),
    "xlsx with a title": workbook(["Customer report"], []),
}


@pytest.mark.parametrize("way", SAME)
def test_it_is_the_same_table(way):
    table = read(SAME[way])

    assert table.rows == json.loads(TABLE.write_json())
    assert list(table.types.values()) == ["category", "date", "number", "number", "boolean"]


@pytest.mark.parametrize(
    ("way", "word"),
    [
        ("titles", "above"),
        ("empty rows", "empty"),
        ("empty columns", "empty"),
        ("a totals row", "total"),
        ("cp1252", "cp1252"),
        ("decimal commas", "decimal comma"),
        ("day first", "day first"),
        ("percent signs", "%"),
    ],
)
def test_the_notes_say_what_was_assumed_or_skipped(way, word):
    assert word in read(SAME[way]).notes


def test_a_workbook_of_several_sheets_names_the_others():
    assert "Sheet1" in read(workbook(sheets=2)).notes


def test_a_file_without_a_header_keeps_its_first_row():
    table = read(BODY)

    assert (len(table.rows), list(table.columns)) == (6, [f"column_{place}" for place in range(1, 6)])


@pytest.mark.parametrize(
    ("content", "named", "settled", "rows"),
    [
        ("day,n\n01/02/2024,1\n03/04/2024,2\n", "'day'", {"date_order": "dmy"}, 2),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "ine 4", {"ragged": "skip"}, 3),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "ine 3", {"ragged": "pad"}, 3),
        ("a,b,a\n1,2,3\n", "'a'", {"duplicates": "rename"}, 1),
        ("price;n\n1.234;1\n2.500;2\n", "'price'", {"decimal": ","}, 2),
        (CLEAN + "\nshop,staff,opened,size,rent\nNorth,3,2020-01-01,50,900\n", "ine 9", {"header": "9"}, 1),
    ],
    ids=["dates", "a long row", "a short row", "names", "marks", "a second table"],
)
def test_an_ambiguous_file_names_the_place_and_the_option_that_settles_it(content, named, settled, rows):
    with pytest.raises(InvalidInputError) as refusal:
        read(content)
    [option] = settled

    assert named in refusal.value.message and option in refusal.value.message
    assert len(read(content, **settled).rows) == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ('a,b\n1,"never closed\n2,3\n', "quote"),
        (gzip.compress(CLEAN.encode())[:-20], "cut short"),
        (written(TABLE.write_parquet)[:-20], "cut short"),
        ("%PDF-1.7\n", "known format"),
    ],
    ids=range(6),
)
def test_a_file_that_is_no_table_is_refused(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read(content)


ZEROS = pl.DataFrame({"a": [0] * 500_000})


@pytest.mark.parametrize(
    ("content", "limits"),
    [
        (gzip.compress(ZEROS.write_csv().encode()), {"max_unpacked_bytes": 100_000}),
        (written(ZEROS.write_parquet), {"max_unpacked_bytes": 100_000}),
        (
            written(lambda file: ZEROS.write_ipc_stream(file, compression="zstd")),
            {"max_unpacked_bytes": 100_000},
        ),
        (workbook(), {"max_unpacked_bytes": 6000}),
        (CLEAN, {"max_columns": 4}),
        ('[{"n": 1, "a": {"b": {"c": 1}}}]', {"max_nesting": 2}),
        ("[" * 100_000, {}),
    ],
    ids=["gzip", "Parquet", "Arrow", "xlsx", "columns", "nesting", "endless nesting"],
)
def test_a_file_past_a_limit_is_refused(content, limits):
    with pytest.raises((TooLargeError, InvalidInputError), match=r"limit|more than|deep"):
        read(content, limits)
