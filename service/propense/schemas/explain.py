"""Which inputs matter to a model, and the row that explanations start from."""

from propense.schemas.base import Shape


class Importance(Shape):
    column: str
    importance: float
    """How much the loss rises when the column is shuffled: log loss, or RMSE for numbers (relative to the
    average's, for several). Near or below 0, the model makes no use of the column."""
    share: float
    """Its part of all the rises, from 0 to 1."""


class TypicalRow(Shape):
    """Each number's median and each category's most frequent level in the training rows."""

    numbers: list[float | None]
    codes: list[int]
    record: dict[str, bool | int | float | str | None]
    """The same row as a client would send it."""
