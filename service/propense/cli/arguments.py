"""Arguments that several commands take, and how their text becomes a request."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from propense.errors import InvalidInputError

Name = Annotated[str, Argument(metavar="MODEL", help="The model's name.")]
Ref = Annotated[str, Argument(metavar="MODEL", help="NAME (the live version), NAME@3 or NAME@ALIAS.")]
_DATA = Argument(metavar="DATA", help="A file to upload, or a dataset's id or name.")
Data = Annotated[str, _DATA]
OptionalData = Annotated[str | None, _DATA]
File = Annotated[str, Argument(metavar="FILE")]
JobId = Annotated[str, Argument(metavar="JOB", help="The job's id.")]

Where = Annotated[
    list[str] | None,
    Option(
        metavar="TEST", help="Use only some rows, such as 'cutoff<2017-12-03'. Also = <= > >=. Repeatable."
    ),
]
IdColumn = Annotated[str | None, Option("--id", metavar="COLUMN", help="The column that names a customer.")]
NoWait = Annotated[bool, Option("--no-wait", help="Start the job, print its id, and return.")]
Output = Annotated[
    str | None,
    Option("--output", "-o", metavar="FILE", help="A .csv, .parquet or .jsonl file; - for CSV on stdout."),
]
Read = Annotated[
    list[str] | None,
    Option(metavar="OPTION=VALUE", help="How to read the file: decimal=, missing=-200 type=zip:category..."),
]
Reason = Annotated[str | None, Option(help="Kept in the model's history.")]
Limit = Annotated[int, Option(min=1, help="The most lines to list.")]
Top = Annotated[int | None, Option(metavar="K", help="Select the K highest scores.")]
Threshold = Annotated[float | None, Option(metavar="SCORE", help="Select all scores above this.")]
Policy = Annotated[str | None, Option(metavar="JSON", help="Any policy, as JSON or a .json file.")]

_COMPARISONS = {"<=": "lte", ">=": "gte", "<": "lt", ">": "gt", "=": "in", "==": "in"}
_CONDITION = re.compile(r"(.*?[^!<>=])(<=|>=|==|<|>|=)(.+)", re.DOTALL)


def read_where(tests: list[str] | None) -> dict[str, Any] | None:
    """Several `=` on one column mean any of those values. Values stay text, for the column's type to read."""
    if not tests:
        return None
    where: dict[str, Any] = {}
    for test in tests:
        match = _CONDITION.match(test)
        if not match or "!=" in test[: match.end(2)]:
            raise InvalidInputError(f"Write --where {test!r} as COLUMN<VALUE, with one of = < <= > >=.")
        column, sign, value = (part.strip() for part in match.groups())
        condition, comparison = where.setdefault(column, {}), _COMPARISONS[sign]
        if comparison == "in":
            condition.setdefault("in", []).append(value)
        elif condition.setdefault(comparison, value) != value:
            raise InvalidInputError(f"--where has {column}{sign} twice. Keep one.")
    return where


def read_pairs(entries: Iterable[str] | None, flag: str) -> list[tuple[str, str]]:
    pairs = []
    for entry in entries or ():
        name, sign, value = entry.partition("=")
        if not (name and sign):
            raise InvalidInputError(f"Write {flag} {entry!r} as NAME=VALUE.")
        pairs.append((name, value))
    return pairs


def read_options(entries: list[str] | None) -> dict[str, Any]:
    from propense.client.options import ReadOptions
    from propense.schemas.wording import hint

    options: dict[str, Any] = {}
    for name, value in read_pairs(entries, "--read"):
        if name not in (known := list(ReadOptions.__annotations__)):
            raise InvalidInputError(f"--read has no option {name!r}. {hint(name, known, 'options')}")
        options.setdefault(name, []).append(value)
    return options


def read_settings(entries: list[str] | None, request: dict[str, Any]) -> dict[str, Any]:
    """Lays `training.epochs=20` over the request. A value is JSON, or else text."""
    for path, text in read_pairs(entries, "--set"):
        *groups, name = path.split(".")
        inner = request
        for group in groups:
            inner = inner.setdefault(group, {})
            if not isinstance(inner, dict):
                raise InvalidInputError(f"--set {path}: {group!r} already has a value of its own.")
        try:
            inner[name] = json.loads(text)
        except ValueError:
            inner[name] = text
    return request


def read_object(text: str, flag: str) -> dict[str, Any]:
    """A JSON object, or the name of a file that holds one."""
    try:
        value = json.loads(text if text.lstrip().startswith("{") else Path(text).read_bytes())
    except ValueError as error:
        raise InvalidInputError(f"{flag} {text!r} is not valid JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InvalidInputError(f"{flag} {text!r} must hold a JSON object.")
    return value


def read_policy(policy: str | None, top: int | None, threshold: float | None) -> dict[str, Any] | None:
    if sum(each is not None for each in (policy, top, threshold)) > 1:
        raise InvalidInputError("Give only one of --policy, --top and --threshold.")
    if top is not None:
        return {"type": "top_k", "k": top}
    if threshold is not None:
        return {"type": "threshold", "value": threshold}
    return None if policy is None else read_object(policy, "--policy")


def read_amounts(entries: list[str] | None, flag: str, outputs: Sequence[str], offers: Sequence[str]) -> Any:
    """Each entry is a number for all `offers`, PATTERN=NUMBER, or JSON. A later one overrides."""
    from propense.client.patterns import expand

    amounts: dict[str, Any] = {}
    for entry in entries or ():
        if entry.lstrip().startswith("{") or entry.lower().endswith(".json"):
            for pattern, amount in read_object(entry, flag).items():
                amounts |= dict.fromkeys(expand(pattern, outputs, "output"), amount)
            continue
        pattern, sign, number = entry.rpartition("=")
        try:
            amount = float(number)
        except ValueError:
            raise InvalidInputError(
                f"Write {flag} {entry!r} as NUMBER, OUTPUT=NUMBER or a .json file."
            ) from None
        amounts |= dict.fromkeys(expand(pattern, outputs, "output") if sign else offers, amount)
    return amounts or None
