"""Live predictions: records give the API's reply, and a frame gives a frame."""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Unpack, overload

import httpx

from propense.client import frames
from propense.client.connection import Connection, parse
from propense.client.datasets import Record, Table, as_records
from propense.client.encoding import given, route, to_json
from propense.client.files import Destination, FilePath, TableFormat, table_format, writing
from propense.client.options import AnyPolicy, ReadOptions
from propense.errors import InvalidInputError, TooLargeError
from propense.schemas.predictions import PredictReply

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

ARROW = "application/vnd.apache.arrow.stream"
MEDIA_TYPES = {
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "jsonl": "application/x-ndjson",
}
ARROW_FROM_ROWS = 400
"""Below this a frame is quicker as JSON: Arrow costs both sides a little for each column."""
ROWS_PER_REQUEST = 100_000

_Body: TypeAlias = Callable[[slice], tuple[bytes, str]]
"""Some of the rows as a request's body, and its media type."""


class PredictionWarning(UserWarning):
    """The server's warning about a frame's rows, such as a category that training never saw."""


class PredictOptions(ReadOptions, total=False):
    """The reader's options are for a file."""

    policy: AnyPolicy | None
    exclude: Sequence[Sequence[str]]
    """For each row, the outputs that must not be selected."""
    trial: bool


class PredictionCalls(Connection):
    @overload
    def predict(
        self, ref: str, rows: Record | Sequence[Record] | FilePath, **options: Unpack[PredictOptions]
    ) -> PredictReply: ...
    @overload
    def predict(
        self, ref: str, rows: "pl.DataFrame", **options: Unpack[PredictOptions]
    ) -> "pl.DataFrame": ...
    @overload
    def predict(
        self, ref: str, rows: "pd.DataFrame", **options: Unpack[PredictOptions]
    ) -> "pd.DataFrame": ...
    def predict(self, ref: str, rows: Any, **options: Unpack[PredictOptions]) -> Any:
        """A frame's answer has its index, the id column, `score:<output>` for each output, and `selected`."""
        if not frames.is_frame(rows):
            return self._reply(ref, rows, dict(options))
        query: dict[str, Any] = dict(options)
        exclude = query.pop("exclude", None)
        if exclude is None and len(rows) >= ARROW_FROM_ROWS:
            body = _arrow_body(frames.to_polars(rows))
        else:
            body = _json_body(frames.to_records(rows), exclude, query.pop("policy", None))
        responses = list(self._in_parts(ref, len(rows), body, query, ARROW))
        for message in dict.fromkeys(each for response in responses for each in _warnings(response)):
            warnings.warn(message, PredictionWarning, stacklevel=2)
        return frames.answer_like(rows, [response.content for response in responses])

    def explain(self, ref: str, rows: "Record | Table", **options: Unpack[PredictOptions]) -> PredictReply:
        """Predictions, with the columns that pushed each selected output up or down. For up to 100 rows."""
        records = frames.to_records(rows) if frames.is_frame(rows) else rows
        return self._reply(ref, records, {**options, "explain": True})

    def predict_file(
        self,
        ref: str,
        file: FilePath,
        destination: Destination,
        *,
        policy: AnyPolicy | None = None,
        format: TableFormat | None = None,
        **options: Unpack[ReadOptions],
    ) -> list[str]:
        """File to file, within the server's limit on a request's rows. Returns the server's warnings."""
        accept, query = MEDIA_TYPES[table_format(destination, format)], {"policy": policy, **options}
        with writing(destination) as sink:
            response = self._send_table(ref, file, query, accept)
            sink.write(response.content)
        return _warnings(response)

    def _send_table(self, ref: str, file: FilePath, query: dict[str, Any], accept: str) -> httpx.Response:
        # Any table's media type will do: the server tells the format from the content.
        headers = {"Accept": accept, "Content-Type": "text/csv"}
        with self._post_file(route("models", ref, "predict"), file, query, **headers) as response:
            response.read()
        return response

    def _reply(self, ref: str, rows: Any, query: dict[str, Any]) -> PredictReply:
        exclude = query.pop("exclude", None)
        if isinstance(rows, str | os.PathLike):
            if exclude is not None:
                raise InvalidInputError("`exclude` by row needs records or a frame, not a file.")
            return parse(PredictReply, self._send_table(ref, rows, query, "application/json"))
        records = [rows] if isinstance(rows, Mapping) else as_records(rows)
        body = _json_body(records, exclude, query.pop("policy", None))
        responses = self._in_parts(ref, len(records), body, query, "application/json")
        first, *later = (parse(PredictReply, response) for response in responses)
        for reply in later:
            first.predictions.extend(reply.predictions)
            first.warnings.extend(each for each in reply.warnings if each not in first.warnings)
        return first

    def _in_parts(
        self, ref: str, count: int, body: _Body, query: dict[str, Any], accept: str
    ) -> Iterator[httpx.Response]:
        """Halves the parts until the server takes them. The version that scores the first scores all."""
        start, size = 0, min(count, ROWS_PER_REQUEST)
        while True:
            content, media_type = body(slice(start, start + size))
            headers = {"Content-Type": media_type, "Accept": accept}
            try:
                response = self._send(
                    "POST", route("models", ref, "predict"), query, content=content, headers=headers
                )
            except TooLargeError:
                if size <= 1:
                    raise
                size = (size + 1) // 2
                continue
            except InvalidInputError as error:
                raise _renumbered(error, start) from None
            yield response
            if start + size >= count:
                return
            if not start:
                version = response.headers.get("Propense-Version") or response.json()["version"]
                ref = f"{ref.partition('@')[0]}@{version}"
            start += size


def _json_body(records: Sequence[Record], exclude: Sequence[Sequence[str]] | None, policy: object) -> _Body:
    if exclude is not None and len(exclude) != len(records):
        raise InvalidInputError(
            f"`exclude` has {len(exclude)} lists for {len(records)} rows. Give one per row."
        )

    def body(part: slice) -> tuple[bytes, str]:
        fields = given(rows=records[part], exclude=None if exclude is None else exclude[part], policy=policy)
        return to_json(fields), "application/json"

    return body


def _arrow_body(table: "pl.DataFrame") -> _Body:
    return lambda part: (frames.to_arrow(table[part]), ARROW)


def _warnings(response: httpx.Response) -> list[str]:
    return list(json.loads(response.headers.get("Propense-Warnings", "[]")))


def _renumbered(error: InvalidInputError, start: int) -> InvalidInputError:
    """The server counts rows within a part, and the caller within the whole."""
    row = error.facts.get("row")
    if not isinstance(row, int):
        return error
    message = re.sub(rf"^Row {row}\b", f"Row {row + start}", error.message)
    return InvalidInputError(message, **error.facts | {"row": row + start})
