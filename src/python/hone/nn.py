"""A multilayer perceptron that trains on hone's low-precision matrix product."""

import os
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _hone
from ._arrays import Array, columns, matrix, numbers, readable

__all__ = ["Evaluation", "Layer", "Memory", "Mlp", "RangeReport", "Schema", "Step", "Training"]

Path: TypeAlias = str | os.PathLike[str]


class Training(TypedDict, total=False):
    """How to train. Each is a keyword of `Mlp`, and the first value listed is its default."""

    precision: Literal["bf16", "fp16", "tf32", "fp21", "int16", "fp32"]
    """Of the products' operands and the saved activations."""
    optimizer: Literal["adamw", "sgd", "lamb"]
    learning_rate: float
    """0.001 by default."""
    warmup_steps: int
    """The rate rises linearly over this many updates."""
    total_steps: int
    """It then decays, to zero after this many updates in all. Zero keeps it constant."""
    decay: Literal["cosine", "linear"]
    momentum: float
    """SGD's momentum, or Adam's β₁."""
    beta2: float
    epsilon: float
    weight_decay: float
    loss_scaling: Literal["automatic", "none", "fixed", "dynamic"]
    loss_scale: float
    growth_interval: int
    clip_norm: float
    """A gradient with a larger 2-norm is scaled down to this."""
    accumulate: int
    """The batches that make one update."""
    recompute: bool
    """Save only some layers' activations, and compute the others again."""
    weights: Literal["master", "nearest", "stochastic"]
    seed: int
    threads: int


class Step(NamedTuple):
    """What one batch did."""

    outcome: Literal["updated", "accumulated", "skipped", "stuck"]
    loss: float
    gradient_norm: float
    learning_rate: float
    loss_scale: float
    samples: int


class Evaluation(NamedTuple):
    """The mean loss, and for cross-entropy the share of the samples that are classed right."""

    loss: float
    accuracy: float


class Layer(NamedTuple):
    """y = weight @ x + bias, or the gradient of those."""

    weight: Array
    bias: Array


class Schema(NamedTuple):
    """What a model knows of its table. The network sees (value - offset) * gain."""

    input_offsets: Sequence[float] = ()
    input_gains: Sequence[float] = ()
    target_offsets: Sequence[float] = ()
    """For regression. `predict` undoes this scaling."""
    target_gains: Sequence[float] = ()
    class_names: Sequence[str] = ()
    input_names: Sequence[str] = ()


class Memory(NamedTuple):
    """In bytes, for the largest batch so far."""

    parameters: int
    saved_activations: int
    workspace: int


class RangeReport(NamedTuple):
    """How many values would be lost in a format, and how many have each binary exponent."""

    values: int
    zero: int
    non_finite: int
    overflow: int
    vanish: int
    subnormal: int
    histogram: dict[int, int]
    min_exponent: int
    max_exponent: int
    scale_exponent: int
    """Multiply by 2 to this power for the best fit."""


class Mlp:
    """Dense layers with these widths, from the input to the output, and their optimizer.

    Samples are rows. Targets have a column for each output, or for cross-entropy may be labels
    counted from zero. Inputs of float32, float64 or uint8 are read where they are.
    """

    def __init__(
        self,
        widths: Sequence[int],
        activation: Literal["relu", "gelu", "tanh"] = "relu",
        loss: Literal["cross_entropy", "mean_squared_error"] = "cross_entropy",
        **training: Unpack[Training],
    ):
        design = {"widths": list(widths), "activation": activation, "loss": loss, **training}
        self._model = _hone.Model(design)

    @classmethod
    def open(cls, path: Path, threads: int = 0) -> Self:
        """The model in a file, with its `schema`, so that it takes raw rows."""
        return cls._around(_hone.Model.open(os.fspath(path), threads))

    def fit(
        self, inputs: ArrayLike, targets: ArrayLike, epochs: int = 1, batch_size: int = 256
    ) -> list[float]:
        """Trains for this many more epochs, and returns the mean loss of each.

        Raises FloatingPointError once the gradient stays non-finite.
        """
        samples = _inputs(inputs), _targets(targets)
        return [self._train_epoch(*samples, batch_size) for _ in range(epochs)]

    def train(self, inputs: ArrayLike, targets: ArrayLike) -> Step:
        """Trains on these samples as one batch."""
        return Step(*self._model.train(_inputs(inputs), _targets(targets)))

    def train_next(self, inputs: ArrayLike, targets: ArrayLike, batch_size: int) -> Step:
        """Trains on the next batch of a whole data set, which is shuffled anew for each epoch."""
        return Step(*self._model.train_next(_inputs(inputs), _targets(targets), batch_size))

    def predict(self, inputs: ArrayLike) -> Array:
        """A row of outputs for each sample, before any softmax."""
        rows = _inputs(inputs)
        outputs = np.empty((len(rows), self.widths[-1]), np.float32)
        self._model.predict(rows, outputs)
        return outputs

    def classify(self, inputs: ArrayLike) -> list[str]:
        """The name of each sample's class. It is empty if the sample's outputs are not finite."""
        return self._model.classify(_inputs(inputs))

    def to_int8(self) -> Self:
        """A copy with 8-bit weights, which predicts quickly and cannot be trained."""
        return self._around(self._model.to_int8())

    def share_weights(
        self, bits: int = 4, learning_rate: float = 1e-4, total_steps: int = 0
    ) -> None:
        """Leaves each layer 2**bits different weights, and starts a run that fine-tunes them."""
        self._model.share_weights(bits, learning_rate, total_steps)

    def evaluate(self, inputs: ArrayLike, targets: ArrayLike) -> Evaluation:
        """Training is not affected."""
        return Evaluation(*self._model.evaluate(_inputs(inputs), _targets(targets)))

    def gradient_range(self, inputs: ArrayLike, targets: ArrayLike) -> RangeReport:
        """How the gradients of this batch's activations, at the loss scale, fit the precision."""
        return RangeReport(*self._model.gradient_range(_inputs(inputs), _targets(targets)))

    def layer(self, number: int) -> Layer:
        """A copy of one layer. They count from zero."""
        return self._read_layer(number, gradient=False)

    def gradient(self, number: int) -> Layer:
        """Of the last batch's loss, unscaled and not clipped."""
        return self._read_layer(number, gradient=True)

    def set_layer(self, number: int, weight: ArrayLike, bias: ArrayLike) -> None:
        """The weight has a row for each output."""
        parts = _real(matrix(weight, "weight")), _targets(bias)
        self._model.set_layer(number, *(readable(part, np.float32) for part in parts))

    def save(self, path: Path, notes: Mapping[str, str] | None = None) -> None:
        """Writes a safetensors checkpoint, which is either complete or as it was before."""
        self._model.save(os.fspath(path), dict(notes or {}))

    def load(self, path: Path) -> dict[str, str]:
        """Carries on a saved run, and returns its notes. A file that does not fit is an OSError."""
        return self._model.load(os.fspath(path))

    def load_weights(self, path: Path) -> None:
        """The same for the weights alone, which may be PyTorch's."""
        self._model.load_weights(os.fspath(path))

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the input, each hidden layer, and the output."""
        return tuple(self._model.widths())

    @property
    def schema(self) -> Schema:
        """Once set, it applies to every call, and is saved with the model."""
        return Schema(*self._model.schema())

    @schema.setter
    def schema(self, schema: Schema) -> None:
        scalings = ([float(value) for value in part] for part in schema[:4])
        self._model.set_schema(*scalings, list(schema.class_names), list(schema.input_names))

    @property
    def notes(self) -> dict[str, str]:
        """Those of the file that it was opened from."""
        return self._model.notes()

    @property
    def storage(self) -> str:
        """What the weights are: "fp32", "int8" or "shared"."""
        return self._model.storage()

    @property
    def epochs(self) -> int:
        """Those that `fit` and `train_next` have finished."""
        return self._model.epochs()

    @property
    def updates(self) -> int:
        """Those that moved the weights."""
        return self._model.updates()

    @property
    def skipped_updates(self) -> int:
        """Those whose gradient was not finite."""
        return self._model.skipped_updates()

    @property
    def loss_scale(self) -> float:
        """The one that the next batch will have."""
        return self._model.loss_scale()

    @property
    def memory(self) -> Memory:
        """What the network holds."""
        return Memory(*self._model.memory())

    @property
    def kernel(self) -> str:
        """The instruction set and the format of its products."""
        return self._model.kernel()

    @classmethod
    def _around(cls, model: _hone.Model) -> Self:
        made = cls.__new__(cls)
        made._model = model
        return made

    def _train_epoch(self, inputs: Array, targets: Array, batch_size: int) -> float:
        epoch = self.epochs
        steps = []
        while self.epochs == epoch:
            steps.append(self.train_next(inputs, targets, batch_size))
            if steps[-1].outcome == "stuck":
                raise FloatingPointError("the gradient is not finite: check the data and the rate")
        return sum(step.loss * step.samples for step in steps) / sum(step.samples for step in steps)

    def _read_layer(self, number: int, gradient: bool) -> Layer:
        if not 0 <= number < len(self.widths) - 1:
            raise IndexError(f"there is no layer {number} among {len(self.widths) - 1}")
        inputs, outputs = self.widths[number : number + 2]
        layer = Layer(np.empty((outputs, inputs), np.float32), np.empty(outputs, np.float32))
        self._model.read_layer(number, gradient, layer.weight, columns(layer.bias))
        return layer


def _real(array: Array) -> Array:
    if array.dtype.kind == "c":
        raise TypeError("a network takes real numbers")
    return array


def _inputs(values: ArrayLike) -> Array:
    array = _real(matrix(values, "the inputs"))
    return readable(array, array.dtype.char if array.dtype.char in "dB" else np.float32)


def _targets(values: ArrayLike) -> Array:
    array = _real(matrix(columns(numbers(values)), "the targets"))
    return readable(array, np.float32 if array.dtype == np.float32 else np.float64)
