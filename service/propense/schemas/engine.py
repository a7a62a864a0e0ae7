"""The `network` and `training` settings.

Every field may be left out. `resolve_settings` fills those that were, from a preset and from the
optimiser's own defaults, so keep the difference when storing a request: `model_dump(exclude_unset=True)`.
"""

from typing import Annotated, Any, Final, Literal, TypeAlias

from pydantic import ConfigDict, Field

from propense.errors import InvalidInputError
from propense.schemas.base import Shape
from propense.schemas.signature import Task

Activation: TypeAlias = Literal["logistic", "tanh", "relu", "silu"]
OutputUnit: TypeAlias = Literal["linear", "logistic", "tanh"]
Optimizer: TypeAlias = Literal[
    "perceptron", "backprop", "adam", "muon", "conjugate_gradient", "lbfgs", "hill_climbing", "annealing"
]
StoppedBy: TypeAlias = Literal["epochs", "validation", "converged_error", "converged_weights", "time"]

WHOLE_BATCH_OPTIMIZERS: Final = ("conjugate_gradient", "lbfgs", "hill_climbing", "annealing")
"""Each of their iterations looks at every training row."""

MAX_HIDDEN_LAYERS: Final = 32
MAX_WIDTH: Final = 100_000

Widths: TypeAlias = Annotated[
    list[Annotated[int, Field(ge=1, le=MAX_WIDTH)]], Field(max_length=MAX_HIDDEN_LAYERS)
]
_UnitWeights: TypeAlias = Annotated[
    list[Annotated[float, Field(ge=-1e6, le=1e6)]], Field(max_length=2 * MAX_WIDTH)
]
LayerWeights: TypeAlias = Annotated[
    list[Annotated[list[_UnitWeights], Field(max_length=MAX_WIDTH)]], Field(max_length=MAX_HIDDEN_LAYERS + 1)
]


def _hide_defaults(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        field.pop("default", None)


class _PresetFilled(Shape):
    # The preset and the optimiser decide what an absent field means, so the API's schema states no default.
    model_config = ConfigDict(json_schema_extra=_hide_defaults)


class NetworkSettings(_PresetFilled):
    """The shape of the network and where it starts."""

    hidden: Widths | Literal["eigen"] = Field(default_factory=lambda: [64])
    """Widths of the hidden layers; `[]` for none; `eigen` for one unit per significant eigenvector."""
    activation: Activation = "tanh"
    """The hidden units' function."""
    output: OutputUnit = "linear"
    """The output units' function under squared error. Classes are coded -1/+1 for `tanh`, else 0/1."""
    skip: bool = False
    """Also connects the inputs directly to the outputs."""
    members: int = Field(1, ge=1, le=32)
    """How many networks are trained and averaged."""
    dropout: float = Field(0.0, ge=0, le=0.9)
    """The share of hidden units switched off for each training row."""
    initial_range: float | None = Field(None, gt=0, le=100)
    """Starting weights are uniform within plus and minus this. By default it follows each layer's size."""
    initial_weights: LayerWeights | None = None
    """Starting weights per layer and unit: the bias, then the inputs, then an output's skip weights."""


class TrainingSettings(_PresetFilled):
    """How the weights are found, and when to stop."""

    optimizer: Optimizer = "adam"
    """The method that changes the weights."""
    loss: Literal["cross_entropy", "squared", "huber"] | None = None
    """By default cross-entropy for classes on `linear` outputs, else half the squared error."""
    label_smoothing: float = Field(0.0, ge=0, le=0.5)
    """The share of each label that cross-entropy spreads evenly over the classes."""
    huber_delta: float = Field(1.0, gt=0, le=1000)
    """The error, in scaled units, past which the Huber loss is linear."""
    epochs: int = Field(200, ge=1, le=10_000_000)
    """Passes over the training rows, or iterations of an optimiser that uses all rows at once."""
    min_steps: int = Field(0, ge=0, le=10_000_000)
    """Adds epochs until a small table gets this many updates."""
    batch_size: Annotated[int, Field(ge=1, le=16_384)] | Literal["full"] = 32
    """Rows per update: 1 is case updating and `full` is batch updating."""
    shuffle: bool = True
    """Takes the rows in a new random order in each epoch."""
    learning_rate: float = Field(0.003, gt=0, le=1e6)
    """The step size. For optimisers that choose their own steps, the size of the first."""
    adam_learning_rate: float = Field(0.01, gt=0, le=1e6)
    """Muon only: the rate of the output layer, which Adam trains."""
    schedule: Literal["constant", "cosine"] = "constant"
    """`cosine` raises the rate over the first tenth of the run, then lowers it to zero."""
    momentum: float = Field(0.9, ge=0, le=0.999)
    """The share of the last update that carries over; Adam's first beta."""
    beta2: float = Field(0.999, ge=0.8, le=0.99999)
    """Adam's second beta: how slowly it forgets the size of past gradients."""
    weight_decay: float = Field(0.0, ge=0, le=1000)
    """Shrinks weights by rate times this in each step; an L2 penalty where all rows are used at once."""
    averaging: float = Field(0.0, ge=0, le=1)
    """Keeps a moving average of the weights that remembers this share of the run; 0 for none."""
    temperature: float = Field(0.1, gt=0, le=1000)
    """Annealing only: the starting temperature, as the extra loss that the walk tolerates."""
    early_stopping: bool = True
    """Stops on validation loss or convergence and restores the best epoch. `false` runs every epoch."""
    patience: int = Field(20, ge=1, le=10_000_000)
    """Epochs without improvement before training stops."""
    tolerance: float = Field(1e-5, ge=0, le=1000)
    """The error has converged when the training loss falls by less than this in `patience` epochs."""
    weight_tolerance: float = Field(1e-7, ge=0, le=1000)
    """The weights have converged when none moves by more than this in an epoch."""
    max_seconds: float | None = Field(None, gt=0, le=604_800)
    """Stops training after this long."""
    seed: int = Field(0, ge=0, le=2**32 - 1)
    """The same data, settings and seed give the same weights."""


_ALL_ROWS: Final = {"batch_size": "full", "momentum": 0.0}
_LINE_SEARCH: Final = _ALL_ROWS | {"learning_rate": 1.0, "epochs": 500, "patience": 30, "tolerance": 1e-7}
_RANDOM_SEARCH: Final = _ALL_ROWS | {"epochs": 5000, "patience": 1000}
_TRAINING_DEFAULTS: Final[dict[Optimizer, dict[str, Any]]] = {
    "perceptron": {"learning_rate": 0.1, "momentum": 0.0, "batch_size": 1, "epochs": 100},
    "backprop": {"learning_rate": 0.03, "epochs": 300, "min_steps": 5000, "patience": 30},
    "adam": {"min_steps": 2000},
    "muon": {"learning_rate": 0.03, "batch_size": 256, "epochs": 30, "min_steps": 250, "schedule": "cosine"},
    "conjugate_gradient": _LINE_SEARCH,
    "lbfgs": _LINE_SEARCH,
    "hill_climbing": _RANDOM_SEARCH | {"learning_rate": 0.05},
    "annealing": _RANDOM_SEARCH | {"learning_rate": 0.3},
}
# A random search needs more trials the more weights there are, so it starts from a small network.
_NETWORK_DEFAULTS: Final[dict[Optimizer, dict[str, Any]]] = {
    "perceptron": {"hidden": [], "dropout": 0.0},
    "conjugate_gradient": {"dropout": 0.0},
    "lbfgs": {"dropout": 0.0},
    "hill_climbing": {"hidden": [8], "dropout": 0.0},
    "annealing": {"hidden": [8], "dropout": 0.0},
}


def resolve_settings(
    network: NetworkSettings,
    training: TrainingSettings,
    task: Task | None,
    preset_network: NetworkSettings | None = None,
    preset_training: TrainingSettings | None = None,
) -> tuple[NetworkSettings, TrainingSettings]:
    """Fills every field that was left out, and refuses settings that cannot work together.

    A preset's training settings are tuned for its optimiser, so they hold only while that one is used.
    """
    asked, preset = _given(training), _given(preset_training)
    optimizer = (preset | asked).get("optimizer", training.optimizer)
    if preset.get("optimizer", optimizer) != optimizer:
        preset = {}
    filled = _TRAINING_DEFAULTS[optimizer] | preset
    if "epochs" in asked:
        filled["min_steps"] = 0
    if network.output != "linear":
        filled["loss"] = None
    if network.output != "linear" or asked.get("loss") in ("squared", "huber"):
        filled["label_smoothing"] = 0.0
    shape = _given(preset_network) | _NETWORK_DEFAULTS.get(optimizer, {}) | _given(network)
    network, training = NetworkSettings(**shape), TrainingSettings(**filled | asked)
    if problem := _optimizer_conflict(network, training, task) or _loss_conflict(network, training, task):
        raise InvalidInputError(problem)
    # Marks every field as given, so that the result survives `exclude_unset`.
    return NetworkSettings(**dict(network)), TrainingSettings(**dict(training))


def _given(settings: Shape | None) -> dict[str, Any]:
    return {} if settings is None else settings.model_dump(exclude_unset=True)


def _optimizer_conflict(
    network: NetworkSettings, training: TrainingSettings, task: Task | None
) -> str | None:
    name = training.optimizer
    if name in WHOLE_BATCH_OPTIMIZERS:
        values = dict(network) | dict(training)
        for field, needed in (_ALL_ROWS | {"dropout": 0, "averaging": 0, "schedule": "constant"}).items():
            if values[field] != needed:
                return (
                    f"{name} chooses its own steps from all rows at once, so it cannot work with "
                    f"{field} {values[field]}. Leave {field} out, or use adam or backprop."
                )
    elif training.learning_rate * training.weight_decay >= 1:
        return "learning_rate times weight_decay must be below 1, or each step erases the weights. Lower one."
    if name in ("adam", "muon") and training.momentum**2 >= training.beta2:
        return (
            f"{name} is unstable unless beta2 ({training.beta2}) is above the square of momentum "
            f"({training.momentum}). Lower momentum or raise beta2."
        )
    if name == "perceptron" and network.hidden:
        return "The perceptron rule cannot train hidden layers. Set hidden to [], or use backprop."
    if name == "perceptron" and task == "regression":
        return "The perceptron rule learns classes, not numbers. Use backprop for a numeric target."
    if name == "perceptron" and (network.output != "linear" or training.loss or training.label_smoothing):
        return "The perceptron rule has its own threshold units. Leave out output, loss and label_smoothing."
    return None


def _loss_conflict(network: NetworkSettings, training: TrainingSettings, task: Task | None) -> str | None:
    if training.loss == "cross_entropy" and task == "regression":
        return "cross_entropy is a loss for classes. Use squared or huber for a numeric target."
    if training.loss == "cross_entropy" and network.output != "linear":
        return f"cross_entropy brings its own output function. Leave out output {network.output}, or loss."
    by_error = task == "regression" or network.output != "linear" or training.loss in ("squared", "huber")
    if training.label_smoothing and by_error:
        return "label_smoothing works only with classes and the cross_entropy loss. Leave it out."
    if network.initial_weights is not None and network.initial_range is not None:
        return "initial_weights and initial_range both set the starting weights. Give only one."
    return None
