"""One set of settings applied to one table: the encoded rows, and the training of a network on a fold."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from propense.learning.encoders.components import count_significant
from propense.learning.encoders.encoder import Encoder
from propense.learning.encoders.planning import plan_encoder, sample_of
from propense.learning.engine.examples import Examples
from propense.learning.engine.program import Array
from propense.learning.engine.training import Report, Trained, train
from propense.learning.folds import Fold
from propense.learning.model import Model, build_network, output_units
from propense.learning.target_coding import TargetCoding, standardised
from propense.schemas.arrays import Indices, Keys, Rows, Targets
from propense.schemas.encoding import EncoderSpec, InputSettings
from propense.schemas.model import ModelSpec, NetworkShape
from propense.schemas.recipe import Resolved
from propense.schemas.signature import Signature

_SAMPLE_ROWS: Final = 50_000
_SAMPLE_VALUES: Final = 4_000_000
_MIN_SAMPLE_ROWS: Final = 2000
_ENCODED_AT_ONCE: Final = 256


@dataclass(frozen=True)
class Table:
    """All rows, of which only those of `given` may be looked at."""

    signature: Signature
    rows: Rows
    targets: Targets
    keys: Keys
    given: Fold

    @cached_property
    def sample(self) -> Indices:
        """Enough of the training rows for any statistic."""
        width = len(self.signature.inputs) + len(self.signature.outputs.names)
        size = min(_SAMPLE_ROWS, max(_MIN_SAMPLE_ROWS, _SAMPLE_VALUES // width))
        return sample_of(self.given.learning, size)

    def plan_encoder(self, settings: InputSettings) -> EncoderSpec:
        answers = standardised(self.signature.outputs, self.targets[self.sample])
        return plan_encoder(self.signature, self.rows, self.given.learning, self.sample, answers, settings)


class Course:
    def __init__(self, table: Table, settings: Resolved) -> None:
        self._table, self.settings = table, settings
        outputs, network = table.signature.outputs, settings.network
        encoder = table.plan_encoder(settings.inputs)
        self._encoder = Encoder(encoder)
        if network.hidden == "eigen":
            network = network.model_copy(update={"hidden": [self._significant_components()]})
            self.settings = settings.model_copy(update={"network": network})
        shape = NetworkShape(hidden=network.hidden, activation=network.activation, skip=network.skip)
        self.network = build_network(shape, self._encoder.width, output_units(outputs))
        self._coding = TargetCoding(outputs, table.targets[table.given.learning], network, settings.training)
        self.spec = ModelSpec(
            signature=table.signature, encoder=encoder, network=shape, output=self._coding.spec
        )
        self._usable = np.concatenate([table.given.learning, table.given.held_out])
        self._position = np.empty(len(table.rows), np.intp)
        self._position[self._usable] = np.arange(len(self._usable))
        self._examples = Examples.encoded_by(self._encode, len(self._usable))

    def train(self, fold: Fold, member: int, report: Report) -> Trained:
        rng = np.random.default_rng([self.settings.training.seed, member])
        return train(
            self.network,
            self._coding.loss,
            self._start(rng),
            self._examples.subset(self._position[fold.learning]),
            self.settings.training,
            validation=self._examples.subset(self._position[fold.held_out]),
            dropout=self.settings.network.dropout,
            rng=rng,
            report=report,
        )

    def model(self, *members: Trained) -> Model:
        return Model(self.spec, np.stack([member.weights for member in members]))

    def _significant_components(self) -> int:
        plain = self._table.plan_encoder(self.settings.inputs.model_copy(update={"bins": 0}))
        return count_significant(Encoder(plain).encode(self._table.rows.take(self._table.sample)))

    def _start(self, rng: np.random.Generator) -> Array:
        network, training = self.settings.network, self.settings.training
        if network.initial_weights is not None:
            return self.network.from_lists(network.initial_weights)
        # A scheduled run is short, and would spend much of it on unlearning random output weights.
        from_prior = training.schedule == "cosine" and not network.initial_range
        prior = self._coding.prior(self._table.targets[self._table.sample]) if from_prior else None
        return self.network.random_weights(rng, network.initial_range, prior)

    def _encode(self, positions: Indices) -> tuple[NDArray[Any], NDArray[Any]]:
        chosen = self._usable[positions]
        rows = self._table.rows.take(chosen)
        features = np.empty((len(rows), self._encoder.width), np.float32)
        for start in range(0, len(rows), _ENCODED_AT_ONCE):
            block = slice(start, start + _ENCODED_AT_ONCE)
            features[block] = self._encoder.encode(rows.take(block)).T
        return features, self._coding.code(self._table.targets[chosen])
