"""How good a model's scores are on some rows, and the data for charts of it."""

from propense.schemas.base import Shape


class Figures(Shape):
    """A figure is null where the task does not have it, or where `reasons` says why it has no value.

    Over all outputs, a figure is the positive class's for a binary target, and otherwise the plain mean over
    the outputs that have it, unless its description says more.
    """

    log_loss: float | None = None
    """Minus the mean log of the probability given to what happened; lower is better. For classes it is per
    row, and for flags per (row, output) pair."""
    accuracy: float | None = None
    """The share of right answers. A row's class is its highest score; a flag is set above 0.5."""
    auc: float | None = None
    """The chance that a positive row scores above a negative one: 0.5 is guessing, and 1 is perfect."""
    average_precision: float | None = None
    """The area under the precision-recall curve."""
    precision: float | None = None
    """The share of positive answers that were right."""
    recall: float | None = None
    """The share of positive rows that got a positive answer."""
    f1: float | None = None
    """The harmonic mean of precision and recall."""
    brier: float | None = None
    """The mean squared error of the probabilities."""
    calibration_error: float | None = None
    """The mean gap between the score and the observed rate, over the bins of the reliability curve."""
    rmse: float | None = None
    """The root of the mean squared error, in the target's units."""
    mae: float | None = None
    """The mean absolute error, in the target's units."""
    r2: float | None = None
    """The share of the target's variance that the scores explain."""
    reasons: dict[str, str] = {}
    """By figure: why it is null, or which outputs it leaves out."""


class CalibrationPoint(Shape):
    """One of up to ten bins of about equal size, by score."""

    score: float
    """The bin's mean score."""
    actual: float
    """The bin's rate of positives, or its mean target."""
    rows: int


class GainsPoint(Shape):
    depth: float
    """The share of rows taken, from the highest score down."""
    gain: float
    """The share of all positives among them."""
    lift: float
    """`gain` over `depth`: how many times better than choosing at random."""


class Scatter(Shape):
    """Predicted against actual values, for up to 300 rows spread evenly over the predictions."""

    predicted: list[float]
    actual: list[float]


class Confusion(Shape):
    labels: list[str]
    """Up to 30 classes, the most frequent ones, in the outputs' order."""
    counts: list[list[int]]
    """[actual][predicted]."""
    pooled: int
    """How many further classes share one last row and column; 0 where there is no such row."""


class OutputMetrics(Figures):
    """One output against the rest. Only the 50 outputs with the most positives have charts."""

    name: str
    positives: int | None = None
    calibration: list[CalibrationPoint] | None = None
    """The reliability curve."""
    gains: list[GainsPoint] | None = None
    """Gains and lift at every twentieth of the rows."""
    scatter: Scatter | None = None


class Metrics(Figures):
    rows: int
    baseline: Figures
    """The same figures for always answering the training rows' average."""
    per_output: list[OutputMetrics]
    confusion: Confusion | None = None
