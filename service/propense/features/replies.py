"""An answer as bytes: JSON, or a table with the columns that batch scoring writes too."""

from collections.abc import Callable
from itertools import repeat, starmap
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
import polars as pl

from propense.decisions.policies import Selection
from propense.errors import InvalidInputError
from propense.features.questions import Question
from propense.features.serving import Answer, LoadedVersion
from propense.learning.explain import contributions
from propense.schemas.signature import Signature
from propense.tables import writers

ReplyFormat: TypeAlias = Literal["json", "csv", "parquet", "arrow", "jsonl"]

_encode = msgspec.json.Encoder().encode
_TABLE_WRITERS: dict[ReplyFormat, Callable[[pl.DataFrame], bytes]] = {
    "csv": writers.write_csv,
    "parquet": writers.write_parquet,
    "arrow": writers.write_arrow,
    "jsonl": writers.write_jsonl,
}


def write_reply(version: LoadedVersion, question: Question, answer: Answer, form: ReplyFormat) -> bytes:
    if form == "json":
        return _json_reply(version, question, answer)
    if question.explain:
        raise InvalidInputError("Explanations come only in a JSON reply. Accept application/json.")
    numbers = pl.int_range(len(question.rows), eager=True)
    return _TABLE_WRITERS[form](answer_frame(version.signature, answer, numbers, _id_series(question.ids)))


def answer_frame(
    signature: Signature, answer: Answer, row_numbers: pl.Series, ids: pl.Series | None
) -> pl.DataFrame:
    """`row`, the id column, `score:<output>` for each output, and `selected` as a list."""
    names = signature.outputs.names
    # The network computes in float32, so a probability has no more digits than that.
    scores = answer.scores if signature.outputs.task == "regression" else answer.scores.astype(np.float32)
    columns = {f"score:{name}": pl.Series(own) for name, own in zip(names, scores.T, strict=True)}
    if answer.selection:
        columns["selected"] = _selected_series(answer.selection, names)
    id_columns = {} if ids is None else {id_heading(signature, ("row", *columns)): ids}
    return pl.DataFrame({"row": row_numbers, **id_columns, **columns})


def id_heading(signature: Signature, other_headings: tuple[str, ...]) -> str:
    """The id column's own name, unless a result column has it."""
    name = signature.id_column or "id"
    return f"id:{name}" if name in other_headings else name


def _id_series(ids: list[Any] | pl.Series | None) -> pl.Series | None:
    if not isinstance(ids, list):
        return ids
    if all(each is None or (type(each) is int and abs(each) < 2**63) for each in ids):
        return pl.Series(ids, dtype=pl.Int64)
    return pl.Series([None if each is None else str(each) for each in ids], dtype=pl.String)


def _selected_series(selection: Selection, names: list[str]) -> pl.Series:
    depth = max(1, int(selection.counts.max(initial=0)))
    ranked = pl.Series(names).gather(selection.order[:, :depth].ravel()).reshape((-1, depth)).arr.to_list()
    if (selection.counts == depth).all():
        return ranked
    frame = pl.DataFrame({"ranked": ranked, "count": selection.counts})
    return frame.select(pl.col("ranked").list.head(pl.col("count"))).to_series()


def _json_reply(version: LoadedVersion, question: Question, answer: Answer) -> bytes:
    scores = starmap(version.named_scores, answer.scores.tolist())
    ids = question.ids.to_list() if isinstance(question.ids, pl.Series) else question.ids
    absent = repeat(msgspec.UNSET)
    selected = None
    if selection := answer.selection:
        selected, counts = version.output_names.take(selection.order).tolist(), selection.counts.tolist()
        if min(counts) < len(selected[0]):
            selected = [row[:count] for row, count in zip(selected, counts, strict=True)]
    explanations = _explain(version, question, selected) if question.explain else None
    predictions = list(map(_Prediction, ids or absent, scores, selected or absent, explanations or absent))
    return _encode(_Reply(version.name, version.number, question.warnings, predictions))


class _Reply(msgspec.Struct, gc=False):
    model: str
    version: int
    warnings: list[str]
    predictions: list[Any]


class _Prediction(msgspec.Struct, gc=False):
    """An UNSET field is left out of the JSON."""

    id: Any
    scores: Any
    selected: Any
    explanations: Any


def _explain(
    version: LoadedVersion, question: Question, selected: list[list[str]] | None
) -> list[dict[str, Any]]:
    signature, names = version.signature, version.outputs.names
    baseline, moves = contributions(
        version.predictor.score, signature, version.reference.typical, question.rows
    )

    def explanation(row: int, output: int) -> dict[str, Any]:
        pushes = moves[row, :, output]
        largest_first = np.argsort(-np.abs(pushes), kind="stable")
        by_column = {signature.inputs[column].name: float(pushes[column]) for column in largest_first}
        return {"baseline": float(baseline[output]), "contributions": by_column}

    return [
        {name: explanation(row, names.index(name)) for name in (names if selected is None else selected[row])}
        for row in range(len(moves))
    ]
