"""How rows are divided between training, validation and testing."""

from typing import Literal, Self

from pydantic import Field, model_validator

from propense.schemas.base import Shape

MAX_HELD_OUT = 0.9


class SplitSettings(Shape):
    test: float = Field(0.15, ge=0, le=MAX_HELD_OUT)
    """The share of rows kept for the final metrics and the promotion gate. It may be 0."""
    validation: float = Field(0.1, ge=0, le=MAX_HELD_OUT)
    """The share of rows kept for early stopping, calibration and tuning policies. It may be 0."""
    group_by: str | None = Field(None, min_length=1, max_length=1000)
    """Rows with one value in this column stay on one side. By default it is the id column."""
    time: str | None = Field(None, min_length=1, max_length=1000)
    """A date or number column: the oldest rows train, later ones validate and the newest test."""
    refit: bool | None = None
    """After a time split is judged, train again on all rows, so that the newest are learned too."""

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if round(self.test + self.validation, 9) > MAX_HELD_OUT:
            raise ValueError(
                f"test ({self.test}) and validation ({self.validation}) leave too few rows for training; "
                f"together they may be {MAX_HELD_OUT} at most"
            )
        if self.group_by is not None and self.time is not None:
            raise ValueError("a split is by group or by time; give only one of group_by and time")
        return self


class SplitSummary(Shape):
    method: Literal["hash", "stratified", "time", "none"]
    """`hash`: each row's side follows from its key alone. `stratified`: that left a side or a class too
    small, so some rows were dealt again. `time`: oldest to newest. `none`: every row trains."""
    train: int
    validation: int
    test: int
    groups: int
    """Distinct keys. It is below the number of rows where rows share a group or an id, or are copies."""
    train_until: float | None = None
    """In a time split, the last time that trains. Dates are days since 1970."""
    validation_until: float | None = None
    """In a time split, the last time before the test rows."""
    test_until: float | None = None
    """In a time split, the last time of all."""
    notes: list[str] = []
    """Where and why the sides differ from what was asked."""
