"""Turns settings that name outputs into arrays in the order of the scores."""

from collections.abc import Iterable, Mapping

import numpy as np

from propense.errors import InvalidInputError
from propense.schemas.arrays import Floats, Mask
from propense.schemas.signature import Outputs
from propense.schemas.wording import hint, listed, quoted


def output_positions(names: Iterable[str], outputs: Outputs, setting: str) -> list[int]:
    positions = {name: position for position, name in enumerate(outputs.names)}
    try:
        return [positions[name] for name in names]
    except KeyError as error:
        raise _unknown_output(error.args[0], outputs, setting) from None


def output_mask(names: Iterable[str], outputs: Outputs, setting: str) -> Mask:
    mask = np.zeros(len(outputs.names), np.bool_)
    mask[output_positions(names, outputs, setting)] = True
    return mask


def per_output(
    given: float | Mapping[str, float],
    outputs: Outputs,
    setting: str,
    *,
    default: float,
    required: Mask | None = None,
) -> Floats:
    """One value per output. A mapping must name the `required` ones; the others get `default`."""
    if not isinstance(given, Mapping):
        return np.full(len(outputs.names), given, np.float64)
    if required is not None:
        absent = np.flatnonzero(required & ~output_mask(given, outputs, setting))
        if len(absent):
            raise InvalidInputError(
                f"`{setting}` has no entry for {listed([outputs.names[at] for at in absent])}. "
                "Give one for each output, or list those in `exclude`."
            )
    values = np.full(len(outputs.names), default, np.float64)
    values[output_positions(given, outputs, setting)] = list(given.values())
    return values


def _unknown_output(name: str, outputs: Outputs, setting: str) -> InvalidInputError:
    advice = hint(name, outputs.names, "outputs")
    return InvalidInputError(f"`{setting}` names {quoted(name)}, which is no output of this model. {advice}")
