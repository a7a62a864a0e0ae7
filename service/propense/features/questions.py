"""A prediction's body, in any format, as arrays that are ready to score."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

import msgspec
import polars as pl

from propense.decisions.policies import Selector, exclusion_mask
from propense.errors import InvalidInputError, TooLargeError
from propense.features.datasets import read_limits
from propense.features.serving import LoadedVersion
from propense.schemas.arrays import Mask, Rows
from propense.schemas.predictions import MAX_EXPLAINED_ROWS, PredictOptions
from propense.settings import Settings
from propense.tables.arrays import Converted, ids, to_rows, unknown_warnings
from propense.tables.bodies import read_body
from propense.tables.records import refuse_cell

BATCH_ADVICE = "Upload the rows as a dataset and use batch scoring: POST /v1/models/{ref}/score."
_ABSENT = msgspec.Raw(b"null")


_Row = TypeVar("_Row")


class _JsonBody(msgspec.Struct, Generic[_Row], forbid_unknown_fields=True, gc=False):
    rows: list[_Row]
    policy: msgspec.Raw = _ABSENT
    exclude: list[list[str]] | None = None
    explain: bool = False


_decode = msgspec.json.Decoder(_JsonBody[dict[str, Any]]).decode


@lru_cache(maxsize=64)
def _quick_decoder(row: Any) -> Callable[[bytes], _JsonBody[Any]]:
    return msgspec.json.Decoder(_JsonBody[row]).decode


@dataclass(slots=True)
class Question:
    rows: Rows
    ids: list[Any] | pl.Series | None
    selector: Selector | None
    excluded: Mask | None
    explain: bool
    warnings: list[str]


def read_question(
    version: LoadedVersion,
    stored_policy: bytes,
    body: bytes,
    is_json: bool,
    options: PredictOptions,
    settings: Settings,
) -> Question:
    policy = options.policy.encode() if options.policy else stored_policy
    if is_json:
        return _from_json(version, policy, body, options.explain, settings.max_predict_rows)
    frame = read_body(body, version.signature, options, read_limits(settings), settings.max_predict_rows)
    id_column = version.signature.id_column
    row_ids = ids(frame, id_column) if id_column and id_column in frame.columns else None
    return _ask(version, to_rows(frame, version.signature), row_ids, policy, None, options.explain)


def question_from_columns(version: LoadedVersion, columns: dict[str, list[Any]], policy: bytes) -> Question:
    return _ask(version, version.record_reader.read_columns(columns), None, policy, None, explain=False)


def check_row_count(count: int, most: int) -> None:
    if count > most:
        raise TooLargeError(f"The request has {count} rows, and the limit is {most}. {BATCH_ADVICE}")


def _decoded(body: bytes, struct: type[msgspec.Struct] | None) -> tuple[_JsonBody[Any], bool]:
    """Rows as structs where they are as the model expects them; else as dicts, which can be anything."""
    try:
        if struct is not None:
            try:
                return _quick_decoder(struct)(body), True
            except msgspec.ValidationError:
                pass
        return _decode(body), False
    except msgspec.ValidationError as error:
        raise InvalidInputError(f'{error}. The body must be {{"rows": [{{"column": value}}]}}.') from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        hint = " JSON has no NaN or Infinity: send a gap as null." if b"NaN" in body or b"Inf" in body else ""
        raise InvalidInputError(f"The body cannot be read: {error}.{hint}") from None


def _from_json(version: LoadedVersion, policy: bytes, body: bytes, explain: bool, max_rows: int) -> Question:
    reader, id_column = version.record_reader, version.signature.id_column
    sent, are_structs = _decoded(body, reader.struct)
    check_row_count(len(sent.rows), max_rows)
    if sent.policy != _ABSENT:
        policy = bytes(sent.policy)
    excluded = None
    if sent.exclude is not None:
        if len(sent.exclude) != len(sent.rows):
            raise InvalidInputError(
                f"`exclude` has {len(sent.exclude)} lists for {len(sent.rows)} rows. Give one list per row."
            )
        excluded = exclusion_mask(sent.exclude, version.outputs)
    if are_structs:
        converted, row_ids = reader.read_structs(sent.rows)
    else:
        converted, row_ids = reader.read(sent.rows), [row.get(id_column) for row in sent.rows]
    return _ask(version, converted, row_ids if id_column else None, policy, excluded, explain or sent.explain)


def _ask(
    version: LoadedVersion,
    converted: Converted,
    row_ids: list[Any] | pl.Series | None,
    policy: bytes,
    excluded: Mask | None,
    explain: bool,
) -> Question:
    if converted.problems:
        raise refuse_cell(converted.problems[0])
    count = len(converted.rows)
    if not count:
        raise InvalidInputError("The request has no rows. Send at least one.")
    if explain and count > MAX_EXPLAINED_ROWS:
        raise InvalidInputError(f"`explain` takes at most {MAX_EXPLAINED_ROWS} rows, and there are {count}.")
    warnings = unknown_warnings(converted.unknown) if converted.unknown else []
    return Question(converted.rows, row_ids, version.selector_from_json(policy), excluded, explain, warnings)
