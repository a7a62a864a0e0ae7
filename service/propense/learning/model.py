"""A trained model as a value: its checks and its descriptions."""

from dataclasses import dataclass
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from propense.errors import InvalidInputError
from propense.learning.encoders.encoder import FARTHEST, unprojected_width
from propense.learning.engine.network import Network
from propense.schemas.encoding import CategoryCoding, EncoderSpec, NumberCoding
from propense.schemas.model import FORMAT, ModelSpec, NetworkShape
from propense.schemas.signature import InputColumn, Outputs

MAX_MEMBERS: Final = 32
_LARGEST_VALUE: Final = 1e100
_MAX_LEVEL_TABLE: Final = 20_000_000


@dataclass(frozen=True, slots=True)
class Model:
    spec: ModelSpec
    weights: NDArray[np.float32]
    """[members, parameters]"""


def output_units(outputs: Outputs) -> int:
    return 1 if outputs.task == "binary" else len(outputs.names)


def build_network(shape: NetworkShape, features: int, units: int) -> Network:
    return Network(features, tuple(shape.hidden), units, shape.activation, shape.skip)


def network_of(spec: ModelSpec) -> Network:
    projection = spec.encoder.projection
    features = len(projection.components) if projection else unprojected_width(spec.encoder)
    return build_network(spec.network, features, output_units(spec.signature.outputs))


def check_model(model: Model) -> None:
    """Guards imports and stored rows: a model that passes can score any row."""
    spec = model.spec
    if spec.format != FORMAT:
        raise InvalidInputError(
            f"The model has format {spec.format}, but this release reads format {FORMAT}. "
            "Use the release that wrote it, or a newer one."
        )
    for find_fault in (_signature_fault, _encoder_fault, _output_fault, _weights_fault):
        if fault := find_fault(model):
            raise InvalidInputError(f"The model is not sound: {fault}. Export or train it again.")


def _signature_fault(model: Model) -> str | None:
    signature = model.spec.signature
    outputs = signature.outputs
    lists = [[column.name for column in signature.inputs], outputs.names, outputs.columns]
    if not all(lists):
        return "it needs at least one input and one output"
    if any(len(set(names)) < len(names) for names in (*lists, *(c.levels for c in signature.inputs))):
        return "an input, an output or a level is named twice"
    if outputs.are_classes:
        fits = len(outputs.columns) == 1 and len(outputs.names) > 1
        fits &= outputs.task != "binary" or len(outputs.names) == 2
    else:
        fits = len(outputs.columns) == len(outputs.names)
    if not fits or len(outputs.spellings) not in (0, len(outputs.columns)):
        return f"its outputs do not fit a {outputs.task} task"
    return None


def _encoder_fault(model: Model) -> str | None:
    signature, encoder = model.spec.signature, model.spec.encoder
    count = len(signature.numeric)
    plain = [(coding.column, coding.part) for coding in encoder.numbers[:count]]
    if plain != [(at, None) for at in range(count)] or not all(
        coding.part and coding.column < count for coding in encoder.numbers[count:]
    ):
        return "the scaling does not match the numeric inputs"
    if not all(map(_is_sound, encoder.numbers)):
        return "a number's scaling is out of range"
    if len(encoder.categories) != len(signature.categorical) or any(
        len(coding.shares) > len(column.levels)
        for coding, column in zip(encoder.categories, signature.categorical, strict=True)
    ):
        return "the coding does not match the categorical inputs"
    if sum(len(coding.shares) ** 2 for coding in encoder.categories) > _MAX_LEVEL_TABLE:
        return "too many levels have a feature of their own"
    if not unprojected_width(encoder):
        return "it has no features"
    if projection := encoder.projection:
        vectors = [projection.mean, *projection.components]
        if not _is_matrix(vectors, len(vectors), unprojected_width(encoder), FARTHEST):
            return "the principal components do not match the features"
    return None


def _is_sound(coding: NumberCoding) -> bool:
    ranges = [(coding.low, coding.fill), (coding.fill, coding.high), *coding.ramps]
    return (
        all(-_LARGEST_VALUE < low <= high < _LARGEST_VALUE for low, high in ranges)
        and abs(coding.center) < _LARGEST_VALUE
        and 1 / _LARGEST_VALUE <= coding.spread < _LARGEST_VALUE
    )


def _is_matrix(rows: list[list[float]], height: int, width: int, largest: float) -> bool:
    return len(rows) == height and all(len(row) == width and max(map(abs, row)) <= largest for row in rows)


def _output_fault(model: Model) -> str | None:
    signature, output = model.spec.signature, model.spec.output
    units = output_units(signature.outputs)
    if not _is_matrix([output.shift], 1, units, FARTHEST) or not 0 < output.gain <= FARTHEST:
        return "the calibration does not match the outputs"
    if output.link == "softmax" and signature.outputs.task != "multiclass":
        return "only a multiclass target can have a softmax"
    if signature.outputs.task != "regression":
        scaled = output.center or output.spread or output.non_negative or output.trends
        return "only numeric targets can have a scale or trends" if scaled else None
    if not _is_matrix([output.center, output.spread], 2, units, _LARGEST_VALUE):
        return "the targets' scales do not match the outputs"
    if len(output.non_negative) not in (0, units):
        return "the targets' signs do not match the outputs"
    numeric = len(signature.numeric)
    if output.trends and not (numeric and _is_matrix(output.trends, units, numeric, _LARGEST_VALUE**2)):
        return "the trends do not match the inputs and outputs"
    return None


def _weights_fault(model: Model) -> str | None:
    weights, parameters = model.weights, network_of(model.spec).parameters
    if weights.ndim != 2 or weights.shape[1] != parameters or not 1 <= len(weights) <= MAX_MEMBERS:
        return f"it needs 1 to {MAX_MEMBERS} members of {parameters} weights each, not {weights.shape}"
    if weights.dtype != np.float32 or not np.abs(weights).max() <= FARTHEST:
        return f"every weight must be a finite float32 within {FARTHEST:g} of zero"
    return None


def layer_weights(model: Model) -> list[list[list[float]]]:
    """Of the first member, per layer and unit: the bias, then the weights of its inputs."""
    return network_of(model.spec).to_lists(model.weights[0])


def feature_names(spec: ModelSpec) -> list[str]:
    """What the first layer reads, in order."""
    encoder, signature = spec.encoder, spec.signature
    if encoder.projection:
        return [f"component {number + 1}" for number in range(len(encoder.projection.components))]
    numbers = [
        (signature.numeric[coding.column].name + (f": {coding.part}" if coding.part else ""), coding)
        for coding in encoder.numbers
    ]
    names = [name for name, _ in numbers]
    names += [f"{name}: missing" for name, coding in numbers if coding.flagged]
    names += [f"{name}: {low:g} to {high:g}" for name, coding in numbers for low, high in coding.ramps]
    for column, category in zip(signature.categorical, encoder.categories, strict=True):
        names += [f"{column.name} = {level}" for level in column.levels[: len(category.shares)]]
        names += [f"{column.name}: other"] * bool(category.pooled)
        names += [f"{column.name}: missing"] * bool(category.missing)
    return names


def describe_scaling(spec: ModelSpec) -> dict[str, dict[str, Any]]:
    signature, encoder = spec.signature, spec.encoder
    described = {
        column.name: _describe_number(column, coding, encoder)
        for column, coding in zip(signature.numeric, encoder.numbers, strict=False)
    } | {
        column.name: _describe_category(column, coding)
        for column, coding in zip(signature.categorical, encoder.categories, strict=True)
    }
    return {column.name: described[column.name] for column in signature.inputs}


def _describe_number(column: InputColumn, coding: NumberCoding, encoder: EncoderSpec) -> dict[str, Any]:
    described: dict[str, Any] = {
        "type": column.type,
        "method": encoder.scaling,
        "min": coding.low,
        "max": coding.high,
        "center": coding.center,
        "spread": coding.spread,
        "fill": coding.fill,
        "bins": len(coding.ramps),
    }
    if column.type == "date":
        described["calendar"] = [c.part for c in encoder.numbers if c.part and c.column == coding.column]
    return described


def _describe_category(column: InputColumn, coding: CategoryCoding) -> dict[str, Any]:
    return {
        "type": column.type,
        "method": "one_hot",
        "levels": column.levels[: len(coding.shares)],
        "pooled_levels": len(column.levels) - len(coding.shares),
    }
