"""What each preset means for a table of a given size, and how a request's own settings override it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from propense.errors import InvalidInputError
from propense.learning.encoders.planning import most_features
from propense.learning.model import build_network, output_units
from propense.schemas.encoding import InputSettings
from propense.schemas.engine import NetworkSettings, Optimizer, TrainingSettings, resolve_settings
from propense.schemas.model import NetworkShape
from propense.schemas.recipe import Choices, Preset, Recipe, Resolved
from propense.schemas.signature import Signature, Task

Values = dict[str, Any]

_CLEAN: Final = 0.55
_NOISY: Final = 0.8
_USUAL_ROWS: Final = 25_000
_MANY_CLASS_EPOCHS: Final = 14


@dataclass(frozen=True, slots=True)
class _Effort:
    members: int
    hidden: list[int]
    epochs: int
    """For a clean table of up to the usual number of rows."""
    min_steps: int


_EFFORTS: Final[dict[Preset, _Effort]] = {
    "fast": _Effort(1, [64, 64], 7, 130),
    "balanced": _Effort(4, [64, 64, 64], 20, 250),
    "best": _Effort(12, [192, 128, 128], 40, 600),
}


@dataclass(frozen=True, slots=True)
class Size:
    rows: int
    numeric: int
    levels: Sequence[int]
    units: int
    task: Task | None
    noise: float = 0.0
    """See `measure_noise`."""

    @classmethod
    def of(cls, signature: Signature, rows: int) -> "Size":
        levels = [len(column.levels) for column in signature.categorical]
        outputs = signature.outputs
        return cls(rows, len(signature.numeric), levels, output_units(outputs), outputs.task)


def _tuned(effort: _Effort, size: Size, optimizer: Optimizer) -> tuple[Values, Values, Values]:
    noisy = min(1, max(0, (size.noise - _CLEAN) / (_NOISY - _CLEAN)))
    # More rows need less decay and fewer passes, and can afford larger batches.
    growth = math.sqrt(max(1, size.rows / _USUAL_ROWS))
    epochs = max(effort.epochs / 4, effort.epochs / growth) / 2**noisy
    if size.task == "multiclass":
        # Many classes take longer to tell apart than the shortest runs last.
        epochs = max(epochs, min(size.units / 2, _MANY_CLASS_EPOCHS) / growth / 2**noisy)
    inputs = {"scaling": "robust", "bins": 12}
    hidden = effort.hidden[:1] if noisy > 0.75 else effort.hidden
    network = {"hidden": hidden, "activation": "silu", "skip": True, "members": effort.members}
    training: Values = {
        "optimizer": optimizer,
        "schedule": "cosine",
        "epochs": math.ceil(epochs),
        "min_steps": round(effort.min_steps / 2**noisy),
        "batch_size": min(max(64, size.rows // 32), 256 * min(4, round(growth))),
        "beta2": 0.95,
        "averaging": 0.1,
        "weight_decay": round(0.1 * 2**noisy / growth, 4),
        "learning_rate": round(0.08 / math.sqrt(growth), 4) if optimizer == "muon" else 0.01,
        "adam_learning_rate": round(0.02 / 3**noisy / growth, 5),
    }
    return inputs, network, training


def _optimizer(recipe: Recipe) -> Optimizer:
    """A rate or a batch size that comes without an optimiser is meant for the familiar one."""
    given = recipe.training.model_fields_set
    return recipe.training.optimizer if given & {"optimizer", "learning_rate", "batch_size"} else "muon"


def _is_tuned(recipe: Recipe) -> bool:
    return not _is_textbook(recipe) and _optimizer(recipe) in ("adam", "muon")


def adapts_to_noise(recipe: Recipe) -> bool:
    return recipe.preset != "fast" and _is_tuned(recipe)


def _is_textbook(recipe: Recipe) -> bool:
    """Whoever asks for a linear model or gives the weights wants just that network."""
    return recipe.preset == "classic" or not recipe.network.hidden or bool(recipe.network.initial_weights)


def drops_outliers(recipe: Recipe) -> bool:
    return not _is_textbook(recipe) if recipe.drop_outliers is None else recipe.drop_outliers


def _defaults(recipe: Recipe, size: Size) -> tuple[Values, Values, Values]:
    if _is_textbook(recipe):
        return {}, {}, {}
    if not _is_tuned(recipe):
        return {"scaling": "robust"}, {}, {}
    inputs, network, training = _tuned(_EFFORTS[recipe.preset], size, _optimizer(recipe))
    if recipe.inputs.pca is not None:
        inputs["bins"] = 0
    if recipe.training.momentum**2 >= training["beta2"]:
        del training["beta2"]
    return inputs, network, training


def resolve(recipe: Recipe, size: Size) -> Resolved:
    inputs, network, training = _defaults(recipe, size)
    shape, settings = resolve_settings(
        recipe.network, recipe.training, size.task, NetworkSettings(**network), TrainingSettings(**training)
    )
    return Resolved(
        preset=recipe.preset,
        inputs=InputSettings(**dict(InputSettings()) | inputs | recipe.inputs.model_dump(exclude_unset=True)),
        network=shape,
        training=settings,
        calibrate=not _is_textbook(recipe) if recipe.calibrate is None else recipe.calibrate,
        drop_outliers=drops_outliers(recipe),
    )


def overlay(recipe: Recipe, candidate: Choices) -> Recipe:
    merged = {
        name: type(own)(
            **getattr(recipe, name).model_dump(exclude_unset=True) | own.model_dump(exclude_unset=True)
        )
        for name, own in candidate
    }
    return recipe.model_copy(update=merged)


def check_recipe(
    recipe: Recipe,
    *,
    numeric: int,
    levels: Sequence[int],
    outputs: int,
    task: Task | None,
    rows: int,
    max_parameters: int,
) -> None:
    """Refuses settings that cannot work together, and a network past the size limit."""
    size = Size(rows, numeric, levels, 1 if task == "binary" else outputs, task)
    if not (recipe.search and recipe.search.candidates):
        _check_size(resolve(recipe, size), size, max_parameters)
        return
    for number, candidate in enumerate(recipe.search.candidates, start=1):
        try:
            _check_size(resolve(overlay(recipe, candidate), size), size, max_parameters)
        except InvalidInputError as error:
            raise InvalidInputError(f"Search candidate {number}: {error.message}", **error.facts) from error


def _check_size(settings: Resolved, size: Size, limit: int) -> None:
    asked, pca = settings.network, settings.inputs.pca
    features = most_features(settings.inputs, size.numeric, size.levels)
    if pca and pca > 1:
        features = min(features, int(pca))
    hidden = [max(1, features)] if asked.hidden == "eigen" else asked.hidden
    shape = NetworkShape(hidden=hidden, activation=asked.activation, skip=asked.skip)
    count = asked.members * build_network(shape, features, size.units).parameters
    if count > limit:
        raise InvalidInputError(
            f"The network would have about {count:,} weights, and the limit is {limit:,}. "
            "Use narrower hidden layers, fewer members or fewer inputs.",
            parameters=count,
            limit=limit,
        )
