"""A campaign's terms as arrays, and the lot that holds customers out."""

import numpy as np

from propense.decisions.gains import Tariff, make_tariff
from propense.decisions.names import per_output
from propense.errors import InvalidInputError
from propense.schemas.arrays import Floats, Keys, Mask
from propense.schemas.campaigns import CampaignTerms
from propense.schemas.signature import Outputs


def read_terms(terms: CampaignTerms, outputs: Outputs) -> tuple[Tariff, Floats]:
    """The tariff, and each output's capacity (inf without a limit)."""
    tariff = make_tariff(terms, terms.exclude, outputs)
    if not tariff.offered.any():
        raise InvalidInputError("`exclude` leaves no output to offer. Remove some from it.")
    if terms.budget is not None and not tariff.cost.any():
        raise InvalidInputError("A `budget` limits nothing while offers are free. Give the `cost` of one.")
    return tariff, per_output(terms.capacity, outputs, "capacity", default=np.inf)


def draw_holdout(keys: Keys, share: float, seed: int) -> Mask:
    """A customer's lot depends on their key and the seed alone, and lots under two seeds are unrelated."""
    salt, factor = np.random.SeedSequence(seed).generate_state(2, np.uint64)
    # Keys are hashes already, and a random odd factor shuffles them anew.
    return np.asarray((keys ^ salt) * (factor | 1) < share * 2.0**64)
