"""How to read a file, and how much of one is read at most."""

from typing import Annotated, Literal, get_args

from pydantic import Field, field_validator

from propense.schemas.base import Shape
from propense.schemas.columns import ColumnType, DateOrder, DecimalMark

_DELIMITER_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_TYPES: dict[str, ColumnType] = {name: name for name in get_args(ColumnType)}

_Words = Annotated[str, Field(max_length=1000)]


class ReadOptions(Shape):
    """Each option is worked out from the file unless it is given."""

    delimiter: _Words | None = None
    """One character, or `comma`, `semicolon`, `tab`, `bar` or `space`."""
    encoding: _Words | None = None
    """Needed for text that is not UTF-8, UTF-16 or cp1252, such as `cp1251` or `shift_jis`."""
    decimal: DecimalMark | None = None
    """The decimal mark, which settles a number such as `1.234`."""
    date_order: DateOrder | None = None
    """Day, month or year first, which settles a date such as `01/02/2024`."""
    sheet: _Words | None = None
    """A workbook's sheet, by name or by number from 1."""
    header: Annotated[str, Field(pattern=r"^(none|[1-9][0-9]{0,8})$")] | None = None
    """The row of column names, counted from 1, or `none`, which names the columns `column_1`..."""
    missing: list[_Words] = Field(default=[], max_length=100)
    """Values that stand for a gap, such as `-200`."""
    type: list[_Words] = Field(default=[], max_length=10_000)
    """Column types, such as `zip:category`."""
    ragged: Literal["pad", "skip"] | None = None
    """For rows with the wrong number of cells: fill short ones with gaps, or leave them all out."""
    duplicates: Literal["rename"] | None = None
    """For columns with one name: call the later ones `name_2`, `name_3`..."""

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        if given is None:
            return None
        delimiter = _DELIMITER_NAMES.get(given, given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise ValueError("give one ASCII character, or comma, semicolon, tab, bar or space")
        return delimiter

    @field_validator("type")
    @classmethod
    def _name_and_type(cls, entries: list[str]) -> list[str]:
        for entry in entries:
            name, _, kind = entry.rpartition(":")
            if not name or kind not in _TYPES:
                raise ValueError(f"write {entry!r} as COLUMN:TYPE, with one of {', '.join(_TYPES)}")
        return entries

    def declared_types(self) -> dict[str, ColumnType]:
        pairs = (entry.rpartition(":") for entry in self.type)
        return {name.strip(): _TYPES[kind] for name, _, kind in pairs}


class ReadLimits(Shape):
    max_unpacked_bytes: int = Field(default=4 << 30, ge=1)
    """The size of a file once it is decompressed."""
    max_columns: int = Field(default=5000, ge=1)
    max_nesting: int = Field(default=16, ge=1, le=200)
    """How deep objects and lists may lie in a JSON record, the record included."""
