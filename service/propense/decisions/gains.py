"""What an offer is worth: the one formula behind expected value, the contest's profit and campaigns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from propense.decisions.names import output_mask, per_output
from propense.schemas.arrays import Floats, Mask
from propense.schemas.policies import Economics
from propense.schemas.signature import Outputs

UPLIFT_ASSUMED = (
    "`uplift` is 1, which credits an offer with every purchase that the score foresees. "
    "Measure it with a campaign's holdout, and pass it in."
)


@dataclass(frozen=True, slots=True)
class Tariff:
    """`Economics` as one entry per output."""

    margin: Floats
    uplift: Floats
    cost: Floats
    offered: Mask
    """False where the output is excluded, or is the unnamed negative label of a binary target."""

    @property
    def assumes_uplift(self) -> bool:
        return bool((self.uplift[self.offered] == 1).all())

    def gains(self, scores: NDArray[Any]) -> Floats:
        """Of scores, the expected gains; of true targets, the realised ones."""
        gains: Floats = scores * self.uplift
        gains *= self.margin
        gains -= self.cost
        return gains


def make_tariff(economics: Economics, exclude: Sequence[str], outputs: Outputs) -> Tariff:
    offered = ~output_mask(exclude, outputs, "exclude")
    if outputs.task == "binary" and outputs.names[0] not in economics.values:
        offered[0] = False
    return Tariff(
        margin=per_output(economics.values, outputs, "values", default=0, required=offered),
        uplift=per_output(economics.uplift, outputs, "uplift", default=1),
        cost=per_output(economics.cost, outputs, "cost", default=0, required=offered),
        offered=offered,
    )
