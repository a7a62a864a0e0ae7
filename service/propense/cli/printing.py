"""Reports on a terminal or in a pipe. Users' text is printed as text: never as markup or control codes."""

import json
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import IO, TypeAlias

_UNWRAPPED_WIDTH = 1_000_000


@dataclass(frozen=True)
class Grid:
    headings: Sequence[str]
    rows: Iterable[Sequence[object]]


Block: TypeAlias = str | Grid


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in text)


def cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, datetime):
        return value.astimezone().strftime("%Y-%m-%d %H:%M")
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return printable(str(value))


def print_json(value: object, file: IO[str] = sys.stdout) -> None:
    from pydantic_core import to_jsonable_python

    # ASCII escapes keep control codes out of a terminal, and read the same in any locale.
    print(json.dumps(to_jsonable_python(value), indent=2 if file.isatty() else None), file=file)


def print_blocks(blocks: Iterable[Block], file: IO[str] = sys.stdout) -> None:
    for block in blocks:
        if isinstance(block, str):
            print(printable(block), file=file)
        elif rows := list(block.rows):
            _print_grid(block.headings, rows, file)


def _print_grid(headings: Sequence[str], rows: list[Sequence[object]], file: IO[str]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD if file.isatty() else None, pad_edge=False)
    for heading, values in zip(headings, zip(*rows, strict=True), strict=True):
        are_numbers = any(type(value) in (int, float) for value in values)
        table.add_column(
            Text(printable(heading)), justify="right" if are_numbers else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(cell(value)) for value in row))
    Console(file=file, width=None if file.isatty() else _UNWRAPPED_WIDTH).print(table)
