"""Media types."""

from propense.features.replies import ReplyFormat

MEDIA_TYPES: dict[ReplyFormat, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
    "arrow": "application/vnd.apache.arrow.stream",
    "jsonl": "application/x-ndjson",
}
_FORMATS: dict[str, ReplyFormat] = {
    **{media_type: form for form, media_type in MEDIA_TYPES.items()},
    "application/parquet": "parquet",
    "application/x-parquet": "parquet",
    "application/jsonl": "jsonl",
}
BINARY = {"schema": {"type": "string", "format": "binary"}}


def preferred_format(header: bytes) -> ReplyFormat | None:
    """The one of our formats that an Accept or Content-Type header gives the most weight, if any."""
    best, best_weight = None, 0.0
    for choice in header.decode("latin-1").lower().replace(" ", "").split(","):
        media_type, *parameters = choice.split(";")
        try:
            weight = next((float(each[2:]) for each in parameters if each.startswith("q=")), 1.0)
        except ValueError:
            continue
        if media_type in _FORMATS and weight > best_weight:
            best, best_weight = _FORMATS[media_type], weight
    return best
