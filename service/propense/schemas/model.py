"""All that a trained model is, apart from its weights."""

from typing import Final, Literal, TypeAlias

from propense.schemas.base import Shape
from propense.schemas.encoding import EncoderSpec
from propense.schemas.engine import Activation, Widths
from propense.schemas.signature import Signature

FORMAT: Final = 1

Link: TypeAlias = Literal["linear", "logistic", "softmax"]


class NetworkShape(Shape):
    hidden: Widths
    activation: Activation
    skip: bool


class OutputSpec(Shape):
    """From the members' mean raw output to scores: link(gain * raw + shift), then the targets' own units.

    A binary target has one output unit, for its positive label."""

    link: Link
    gain: float = 1
    shift: list[float]
    """One per output unit. With `gain`, it holds the calibration."""
    center: list[float] = []
    spread: list[float] = []
    """Per numeric target, a score is center + spread * output."""
    non_negative: list[bool] = []
    """Per numeric target, or empty: whether the answer is kept from falling below zero."""
    trends: list[list[float]] = []
    """[targets, numeric inputs], or empty: the slope that is followed beyond an input's training range."""


class ModelSpec(Shape):
    format: int = FORMAT
    signature: Signature
    encoder: EncoderSpec
    network: NetworkShape
    output: OutputSpec
