"""What a version's inputs and scores looked like in training, and how later rows differ."""

from propense.schemas.base import Shape


class Histogram(Shape):
    edges: list[float]
    """Ascending; 21 at most. A bin holds the values above one edge, up to and including the next."""
    counts: list[int]
    """The gaps, then the bins. A category's first two bins are its gaps and its unknown levels."""


class InputReference(Histogram):
    name: str
    is_date: bool = False
    usual_unknown: float = 0
    """The share of unknown levels to expect without drift, because many levels were seen only once."""


class ScoreReference(Histogram):
    name: str
    mean: float
    step: float
    """Scores are summed as whole steps from the mean, so that counts stay integers and add up exactly."""


class DriftReference(Shape):
    numbers: list[InputReference]
    categories: list[InputReference]
    scores: list[ScoreReference]
    inputs: list[str]
    """The inputs' names, in the model's order."""


class Shift(Shape):
    name: str
    psi: float | None
    """The population stability index against training: under 0.1 is stable, and 0.2 or more is a real
    shift. Few rows inflate it, and under 50 it is null."""
    drifted: bool
    """PSI is at least 0.2, and more than sampling noise explains. Over all columns together, noise passes
    that test about once in 10,000 reports."""


class ColumnDrift(Shift):
    missing_rate: float | None
    reference_missing_rate: float
    unknown_rate: float | None = None
    """For a category: the share of rows with a level that training never saw."""
    moved_forward: bool = False
    """A date has drifted only by being later, as dates do. It does not raise the overall alarm."""


class ScoreDrift(Shift):
    mean: float | None
    reference_mean: float
    shift: float | None
    """`mean` minus `reference_mean`."""


class DriftReport(Shape):
    rows: int
    enough_rows: bool
    """With fewer than 50 rows nothing is judged."""
    drifted: bool
    """An input or an output's scores drifted."""
    summary: str
    columns: list[ColumnDrift]
    scores: list[ScoreDrift]
