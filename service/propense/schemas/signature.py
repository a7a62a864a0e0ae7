"""What a model takes and gives."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from propense.schemas.base import Shape
from propense.schemas.columns import Spelling

# The client reads replies with these shapes, and loads no numpy.
if TYPE_CHECKING:
    from numpy.typing import NDArray

    from propense.schemas.arrays import Targets

Task: TypeAlias = Literal["regression", "binary", "multiclass", "multilabel"]


class InputColumn(Shape):
    name: str
    type: Literal["number", "category", "boolean", "date"]
    levels: list[str] = []
    """A category's levels in the training rows, the most frequent first."""
    spelling: Spelling = Spelling()


class Outputs(Shape):
    task: Task
    columns: list[str]
    """The target columns."""
    names: list[str]
    """One per score: the labels as the data spelled them (a binary target's positive one last), or the
    target columns."""
    spellings: list[Spelling] = []
    """One per target column."""

    @property
    def are_classes(self) -> bool:
        return self.task in ("binary", "multiclass")

    @property
    def are_selectable(self) -> bool:
        """A single number leaves nothing to choose between."""
        return self.task != "regression" or len(self.names) > 1

    def as_matrix(self, targets: "Targets") -> "NDArray[Any]":
        """The targets in the shape of the scores: bool for classes and flags, else float64."""
        if self.are_classes:
            is_class: NDArray[Any] = targets[:, None] == range(len(self.names))
            return is_class
        return targets


class Signature(Shape):
    inputs: list[InputColumn]
    outputs: Outputs
    id_column: str | None = None

    @cached_property
    def numeric(self) -> list[InputColumn]:
        """The columns of `Rows.numbers`."""
        return [column for column in self.inputs if column.type != "category"]

    @cached_property
    def categorical(self) -> list[InputColumn]:
        """The columns of `Rows.codes`."""
        return [column for column in self.inputs if column.type == "category"]
