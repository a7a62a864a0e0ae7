"""What each preset means for a table of a given size, and how a request's own settings override it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from propense.errors import InvalidInputError
from propense.learning.encoders.planning import most_features
from propense.learning.model import build_network, output_units
from propense.schemas.encoding import InputSettings
from propense.schemas.engine import NetworkSettings, TrainingSettings, resolve_settings
from propense.schemas.model import NetworkShape
from propense.schemas.recipe import Choices, Preset, Recipe, Resolved
from propense.schemas.signature import Signature, Task

Values = dict[str, Any]

_TUNED_OPTIMIZERS: Final = ("adam", "muon")


@dataclass(frozen=True, slots=True)
class Size:
    rows: int
    numeric: int
    levels: Sequence[int]
    units: int
    task: Task | None

    @classmethod
    def of(cls, signature: Signature, rows: int) -> "Size":
        levels = [len(column.levels) for column in signature.categorical]
        outputs = signature.outputs
        return cls(rows, len(signature.numeric), levels, output_units(outputs), outputs.task)


def _tuned(preset: Preset, size: Size) -> tuple[Values, Values, Values]:
    batch = min(256, max(32, size.rows // 32))
    inputs = {"scaling": "robust", "bins": 16}
    network = {"hidden": [128, 64], "activation": "silu", "dropout": 0.1, "members": 1}
    training = {"optimizer": "adam", "learning_rate": 0.015, "beta2": 0.95, "weight_decay": 0.2}
    training |= {"schedule": "cosine", "epochs": 10, "min_steps": 250, "batch_size": batch, "averaging": 0.1}
    if preset != "fast":
        network["members"] = 3 if preset == "balanced" else 8
    return inputs, network, training


def _is_textbook(recipe: Recipe) -> bool:
    """Whoever asks for a linear model or gives the weights wants just that network."""
    return recipe.preset == "classic" or not recipe.network.hidden or bool(recipe.network.initial_weights)


def drops_outliers(recipe: Recipe) -> bool:
    return not _is_textbook(recipe) if recipe.drop_outliers is None else recipe.drop_outliers


def _defaults(recipe: Recipe, size: Size) -> tuple[Values, Values, Values]:
    if _is_textbook(recipe):
        return {}, {}, {}
    if recipe.training.optimizer not in _TUNED_OPTIMIZERS:
        return {"scaling": "robust"}, {}, {}
    inputs, network, training = _tuned(recipe.preset, size)
    if recipe.inputs.pca is not None:
        inputs["bins"] = 0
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
