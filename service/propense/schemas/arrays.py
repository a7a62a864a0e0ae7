"""The arrays that pass between the layers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

Scores: TypeAlias = NDArray[np.float64]
"""[rows, outputs]: probabilities, or numbers in the targets' own units. Always finite."""

Targets: TypeAlias = NDArray[Any]
"""Binary and multiclass: int32 [rows], the output's index. Multilabel: bool [rows, outputs].
Regression: float64 [rows, outputs]."""

Keys: TypeAlias = NDArray[np.uint64]
"""[rows]: a stable hash of each row's group, id or content. Rows with one key stay together."""

MISSING_CODE: Final = 0
UNKNOWN_CODE: Final = 1
FIRST_LEVEL_CODE: Final = 2


@dataclass(slots=True)
class Rows:
    """Input rows as every format delivers them. Either memory order is allowed."""

    numbers: Floats
    """[rows, `Signature.numeric`]. A boolean is 0 or 1, a date is days since 1970, a gap is NaN."""
    codes: NDArray[np.int32]
    """[rows, `Signature.categorical`]. Level i of a column has the code `FIRST_LEVEL_CODE + i`."""

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, index: slice | Indices | Mask) -> "Rows":
        return Rows(self.numbers[index], self.codes[index])

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        return Rows(
            np.concatenate([part.numbers for part in parts]), np.concatenate([part.codes for part in parts])
        )


@dataclass(frozen=True, slots=True)
class Sides:
    """Which rows train, validate and test, as ascending indices. Only `train` is never empty."""

    train: Indices
    validation: Indices
    test: Indices
