"""A multilayer perceptron that trains on hone's low-precision matrix product."""

import os
import pathlib
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, TypeAlias, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _frames, _hone
from ._arrays import Array, columns, matrix, numbers, readable

__all__ = [
    "Column",
    "Evaluation",
    "Layer",
    "Memory",
    "Mlp",
    "RangeReport",
    "Schema",
    "Step",
    "Training",
]

Path: TypeAlias = str | os.PathLike[str]


class Training(TypedDict, total=False):
    """How to train. Each is a keyword of `Mlp`, which describes it."""

    precision: Literal["bf16", "fp16", "tf32", "fp21", "int16", "fp32"]
    optimizer: Literal["adamw", "sgd", "lamb"]
    learning_rate: float
    warmup_steps: int
    total_steps: int
    decay: Literal["cosine", "linear"]
    momentum: float
    beta2: float
    epsilon: float
    weight_decay: float
    loss_scaling: Literal["automatic", "none", "fixed", "dynamic"]
    loss_scale: float
    growth_interval: int
    clip_norm: float
    accumulate: int
    recompute: bool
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


class Column(NamedTuple):
    """One column of a table, and the inputs that it becomes.

    Attributes
    ----------
    marks_gaps
        Whether one more input follows, which is 1 for a gap.
    """

    name: str
    kind: Literal["number", "truth", "category", "label", "ignored"] = "number"
    categories: Sequence[str] = ()
    marks_gaps: bool = False


class Schema(NamedTuple):
    """What a model knows of its table. The network sees (value - offset) * gain.

    Attributes
    ----------
    target_offsets
        For regression. `predict` undoes this scaling.
    input_names
        For a table of plain numbers.
    columns
        For any other table.
    """

    input_offsets: Sequence[float] = ()
    input_gains: Sequence[float] = ()
    target_offsets: Sequence[float] = ()
    target_gains: Sequence[float] = ()
    class_names: Sequence[str] = ()
    input_names: Sequence[str] = ()
    columns: Sequence[Column] = ()


class Memory(NamedTuple):
    """In bytes, for the largest batch so far."""

    parameters: int
    saved_activations: int
    workspace: int


class RangeReport(NamedTuple):
    """How many values would be lost in a format, and how many have each binary exponent.

    Attributes
    ----------
    scale_exponent
        Multiply by 2 to this power for the best fit.
    """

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


class Mlp:
    """Dense layers with these widths, from the input to the output, and their optimizer.

    Samples are rows. Targets have a column for each output, or for cross-entropy may be labels
    counted from zero. Inputs of float32, float64 or uint8 are read where they are.

    A pandas frame may have text and gaps, and labels may be text. The first `fit` gives a new model
    the `schema` for them, and its first and last width if those are None. From then on, columns are
    found by name, and labels by their spelling.

    Parameters
    ----------
    widths : sequence of int
    activation : {"relu", "gelu", "tanh"}
    loss : {"cross_entropy", "mean_squared_error"}
    **training
        precision : {"bf16", "fp16", "tf32", "fp21", "int16", "fp32"}
            Of the products' operands and the saved activations.
        optimizer : {"adamw", "sgd", "lamb"}
        learning_rate : float, default 0.001
        warmup_steps : int
            The rate rises linearly over this many updates.
        total_steps : int
            It then decays, to zero after this many updates in all. Zero keeps it constant.
        decay : {"cosine", "linear"}
        momentum, beta2, epsilon, weight_decay : float
            Of the optimizer. For Adam, `momentum` is β₁.
        loss_scaling : {"automatic", "none", "fixed", "dynamic"}
        loss_scale : float
            The fixed or the first scale.
        growth_interval : int
            A dynamic scale doubles after this many good updates.
        clip_norm : float
            A gradient with a larger 2-norm is scaled down to this.
        accumulate : int
            The batches that make one update.
        recompute : bool
            Save only some layers' activations, and compute the others again.
        weights : {"master", "nearest", "stochastic"}
            Keep FP32 weights, or round them to `precision` after each update.
        seed, threads : int

    Raises
    ------
    ValueError
        For a width or a value that is out of range.

    Examples
    --------
    >>> net = hone.nn.Mlp([1, 8, 2], learning_rate=0.1)
    >>> losses = net.fit([[-1], [1]], [0, 1], epochs=50)
    >>> net.predict([[-1], [1]]).argmax(axis=1)
    array([0, 1])
    """

    def __init__(
        self,
        widths: Sequence[int | None],
        activation: Literal["relu", "gelu", "tanh"] = "relu",
        loss: Literal["cross_entropy", "mean_squared_error"] = "cross_entropy",
        **training: Unpack[Training],
    ):
        self._design: dict[str, Any] = {
            "widths": list(widths),
            "activation": activation,
            "loss": loss,
            **training,
        }
        if None in self._design["widths"][1:-1]:
            raise ValueError("only the first and the last width can be None")
        self._threads = training.get("threads", 0)
        model = self._build(2, 2)
        self._built = None if None in widths else model

    @classmethod
    def open(cls, path: Path, threads: int = 0) -> Self:
        """The model in a file, with its `schema`, so that it takes raw rows.

        Parameters
        ----------
        path : str or PathLike
        threads : int
            Zero means OpenMP's number.

        Raises
        ------
        OSError
            For a file that cannot be read, or does not fit.

        Examples
        --------
        >>> hone.nn.Mlp([1, 8, 2]).save("net.safetensors")
        >>> hone.nn.Mlp.open("net.safetensors").widths
        (1, 8, 2)
        """
        return cls._around(_hone.Model.open(os.fspath(path), threads), threads)

    def __getstate__(self) -> dict[str, Any]:
        """A model is pickled and copied as its file, which every later release opens."""
        if self._built is None:
            return dict(vars(self))
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "model")
            self.save(path, self.notes)
            return {**vars(self), "_built": path.read_bytes()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_built"] is not None:
            with tempfile.TemporaryDirectory() as folder:
                path = pathlib.Path(folder, "model")
                path.write_bytes(state["_built"])
                self._built = _hone.Model.open(os.fspath(path), self._threads)

    def fit(
        self,
        inputs: ArrayLike,
        targets: ArrayLike,
        epochs: int = 1,
        batch_size: int = 256,
        keep: Sequence[str] = (),
    ) -> list[float]:
        """Trains for more epochs, and returns the mean loss of each.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.
        targets : array_like
            Labels, or a column for each output.
        epochs, batch_size : int
        keep : sequence of str
            A frame's column that looks like an ID is left out, with a warning, unless named here.

        Raises
        ------
        ValueError
            For samples that do not fit the model.
        FloatingPointError
            Once the gradient stays non-finite.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> len(net.fit([[-1], [1]], [0, 1], epochs=3))
        3
        """
        samples = self._samples(inputs, targets, [keep] if isinstance(keep, str) else keep)
        for name, array in zip(("inputs", "targets"), samples, strict=True):
            if not (finite := np.isfinite(array).all(axis=1)).all():
                raise ValueError(f"row {finite.argmin()} of the {name} is not finite")
        return [self._train_epoch(*samples, batch_size) for _ in range(epochs)]

    def train(self, inputs: ArrayLike, targets: ArrayLike) -> Step:
        """Trains on these samples as one batch.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.
        targets : array_like
            Labels, or a column for each output.

        Raises
        ------
        ValueError
            For samples that do not fit the model.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.train([[-1], [1]], [0, 1]).outcome
        'updated'
        """
        return Step(*self._model.train(*self._samples(inputs, targets)))

    def train_next(self, inputs: ArrayLike, targets: ArrayLike, batch_size: int) -> Step:
        """Trains on the next batch of a whole data set, which is shuffled anew for each epoch.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.
        targets : array_like
            Labels, or a column for each output.
        batch_size : int

        Raises
        ------
        ValueError
            For samples that do not fit the model.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.train_next([[-1], [1]], [0, 1], batch_size=1).samples
        1
        """
        return Step(*self._model.train_next(*self._samples(inputs, targets, ()), batch_size))

    def predict(self, inputs: ArrayLike) -> Array:
        """A row of outputs for each sample, before any softmax.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.

        Raises
        ------
        ValueError
            For samples that do not fit the model.

        Examples
        --------
        >>> hone.nn.Mlp([1, 8, 2]).predict([[-1], [0], [1]]).shape
        (3, 2)
        """
        rows = self._encoded(inputs)
        outputs = np.empty((len(rows), self.widths[-1]), np.float64)
        self._model.predict(rows, outputs)
        return outputs

    def classify(self, inputs: ArrayLike) -> list[str]:
        """The name of each sample's class. It is empty if the sample's outputs are not finite.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.

        Raises
        ------
        ValueError
            For samples that do not fit the model.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2], learning_rate=0.1)
        >>> losses = net.fit([[-1], [1]], ["low", "high"], epochs=50)
        >>> net.classify([[1]])
        ['high']
        """
        return self._model.classify(self._encoded(inputs))

    def to_int8(self) -> Self:
        """A copy with 8-bit weights, which predicts quickly and cannot be trained.

        Examples
        --------
        >>> hone.nn.Mlp([1, 8, 2]).to_int8().storage
        'int8'
        """
        return self._around(self._model.to_int8(), self._threads)

    def share_weights(
        self, bits: int = 4, learning_rate: float = 1e-4, total_steps: int = 0
    ) -> None:
        """Leaves each layer 2**bits different weights, and starts a run that fine-tunes them.

        Parameters
        ----------
        bits : int
        learning_rate : float
        total_steps : int
            The rate decays to zero over this many updates. Zero keeps it constant.

        Raises
        ------
        ValueError
            For a number that is out of range.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.share_weights(bits=2)
        >>> net.storage
        'shared'
        """
        self._model.share_weights(bits, learning_rate, total_steps)

    def evaluate(self, inputs: ArrayLike, targets: ArrayLike) -> Evaluation:
        """The loss and the accuracy on these samples. Training is not affected.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.
        targets : array_like
            Labels, or a column for each output.

        Raises
        ------
        ValueError
            For samples that do not fit the model.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.evaluate([[1], [1]], [0, 1]).accuracy
        0.5
        """
        return Evaluation(*self._model.evaluate(*self._samples(inputs, targets)))

    def gradient_range(self, inputs: ArrayLike, targets: ArrayLike) -> RangeReport:
        """How the gradients of this batch's activations, at the loss scale, fit the precision.

        Parameters
        ----------
        inputs : array_like or DataFrame
            A row for each sample.
        targets : array_like
            Labels, or a column for each output.

        Raises
        ------
        ValueError
            For samples that do not fit the model.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.gradient_range([[-1], [1]], [0, 1]).overflow
        0
        """
        return RangeReport(*self._model.gradient_range(*self._samples(inputs, targets)))

    def layer(self, number: int) -> Layer:
        """A copy of one layer. They count from zero.

        Parameters
        ----------
        number : int

        Raises
        ------
        IndexError
            If there is no such layer.

        Examples
        --------
        >>> hone.nn.Mlp([1, 8, 2]).layer(0).weight.shape
        (8, 1)
        """
        return self._read_layer(number, gradient=False)

    def gradient(self, number: int) -> Layer:
        """A layer's gradient of the last batch's loss, unscaled and not clipped.

        Parameters
        ----------
        number : int

        Raises
        ------
        IndexError
            If there is no such layer.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> step = net.train([[-1], [1]], [0, 1])
        >>> net.gradient(1).bias.shape
        (2,)
        """
        return self._read_layer(number, gradient=True)

    def set_layer(self, number: int, weight: ArrayLike, bias: ArrayLike) -> None:
        """Replaces the weights of one layer.

        Parameters
        ----------
        number : int
        weight : array_like, shape (outputs, inputs)
        bias : array_like, shape (outputs,)

        Raises
        ------
        ValueError
            For a wrong shape.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 1], loss="mean_squared_error")
        >>> net.set_layer(0, [[2]], [1])
        >>> net.predict([[3]])
        array([[7.]])
        """
        parts = _real(matrix(weight, "weight")), _targets(bias)
        self._model.set_layer(number, *(readable(part, np.float32) for part in parts))

    def save(self, path: Path, notes: Mapping[str, str] | None = None) -> None:
        """Writes a safetensors checkpoint, which is either complete or as it was before.

        Parameters
        ----------
        path : str or PathLike
        notes : mapping of str to str, optional
            Kept in the file.

        Raises
        ------
        OSError
            If it cannot be written.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.save("net.safetensors", {"data": "demo"})
        >>> hone.nn.Mlp.open("net.safetensors").notes
        {'data': 'demo'}
        """
        self._model.save(os.fspath(path), dict(notes or {}))

    def load(self, path: Path) -> dict[str, str]:
        """Carries on a saved run, and returns its notes.

        Parameters
        ----------
        path : str or PathLike

        Raises
        ------
        OSError
            For a file that cannot be read, or does not fit.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.save("net.safetensors", {"data": "demo"})
        >>> net.load("net.safetensors")
        {'data': 'demo'}
        """
        return self._model.load(os.fspath(path))

    def load_weights(self, path: Path) -> None:
        """Takes only the weights from a file, which may be PyTorch's.

        Parameters
        ----------
        path : str or PathLike

        Raises
        ------
        OSError
            For a file that cannot be read, or does not fit.

        Examples
        --------
        >>> net = hone.nn.Mlp([1, 8, 2])
        >>> net.save("net.safetensors")
        >>> hone.nn.Mlp([1, 8, 2], seed=1).load_weights("net.safetensors")
        """
        self._model.load_weights(os.fspath(path))

    @property
    def widths(self) -> tuple[int, ...]:
        """Of the input, each hidden layer, and the output."""
        return tuple(self._model.widths())

    @property
    def schema(self) -> Schema:
        """Once set, it applies to every call, and is saved with the model."""
        return _schema_of(self._model.schema())

    @schema.setter
    def schema(self, schema: Schema) -> None:
        scalings = ([float(value) for value in part] for part in schema[:4])
        named = [(name, kind, list(values), gaps) for name, kind, values, gaps in schema.columns]
        self._model.set_schema(
            (*scalings, list(schema.class_names), list(schema.input_names), named)
        )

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
    def _around(cls, model: _hone.Model, threads: int) -> Self:
        made = cls.__new__(cls)
        made._built, made._threads = model, threads
        made._design = {"widths": model.widths(), "loss": model.loss()}
        return made

    @property
    def _model(self) -> _hone.Model:
        if self._built is None:
            raise ValueError("the model has a width of None until the first fit")
        return self._built

    def _build(self, inputs: int, outputs: int) -> _hone.Model:
        widths = list(self._design["widths"])
        for end, width in ((0, inputs), (-1, outputs)):
            if widths and widths[end] is None:
                widths[end] = width
        return _hone.Model({**self._design, "widths": widths})

    def _encoded(self, inputs: ArrayLike) -> Array:
        if not _frames.is_frame(inputs):
            return _inputs(inputs)
        schema = self.schema
        known = [*schema.input_names, *(column.name for column in schema.columns)]
        rows = np.empty((np.shape(inputs)[0], self.widths[0]))
        self._model.encode(_frames.table_of(inputs, known), rows)
        return rows

    def _samples(
        self, inputs: Any, targets: Any, keep: Sequence[str] | None = None
    ) -> tuple[Array, Array]:
        """With `keep`, they are a whole training set, from which a new model takes its schema."""
        is_frame, is_text = _frames.is_frame(inputs), _frames.is_text(targets)
        schema = self.schema if self._built else Schema()
        is_new = keep is not None and not (self._built and (self.updates or any(schema)))
        classes = list(schema.class_names)
        finds_classes = self._design["widths"][-1] is None
        by_spelling = self._design["loss"] == "cross_entropy" and (
            is_text
            or (is_new and finds_classes)
            or _frames.spells_classes(targets, classes, is_frame or finds_classes)
        )
        if self._built and not is_frame and not by_spelling:
            return _inputs(inputs), _targets(targets)
        _frames.require_same_rows(inputs, targets)
        if np.size(targets) == len(targets):
            texts = _frames.texts_of(targets)
            rows = _frames.labels_of(texts).labelled(classes)
            if len(rows) < len(texts):
                warnings.warn(
                    f"rows left out for having no label: {len(texts) - len(rows)}", stacklevel=3
                )
                inputs = inputs.iloc[rows] if is_frame else np.asarray(inputs)[rows]
            labels = _frames.labels_of([texts[row] for row in rows])
            classes = labels.classes() if by_spelling and is_new else classes
            targets = labels.targets(classes if by_spelling else [])
        values = _targets(targets)
        if is_new:
            self._adopt(inputs, values, classes, keep or ())
        return self._encoded(inputs), values

    def _adopt(self, inputs: Any, targets: Array, classes: list[str], keep: Sequence[str]) -> None:
        schema = Schema(class_names=classes)
        if _frames.is_frame(inputs):
            fields = _hone.describe(_frames.table_of(inputs), [str(name) for name in keep])
            schema = _schema_of(fields)._replace(class_names=classes)
            if self._design["loss"] == "mean_squared_error":
                offsets, gains = _hone.standardising(readable(targets, np.float64))
                schema = schema._replace(target_offsets=offsets, target_gains=gains)
        if ignored := [column.name for column in schema.columns if column.kind == "ignored"]:
            message = f"columns left out, as empty or like IDs: {ignored}; keep= takes an ID's name"
            warnings.warn(message, stacklevel=4)
        width = len(schema.input_gains) or _inputs(inputs).shape[1]
        model = self._built or self._build(width, len(classes) or targets.shape[1])
        first, *_, last = model.widths()
        if first != width or len(classes) not in (0, last):
            raise ValueError(
                f"the table makes {width} inputs and {len(classes) or last} outputs, but the "
                f"widths are {first} and {last}: give None for them"
            )
        self._built = model
        self.schema = schema

    def _train_epoch(self, inputs: Array, targets: Array, batch_size: int) -> float:
        epoch = self.epochs
        steps = []
        while self.epochs == epoch:
            steps.append(Step(*self._model.train_next(inputs, targets, batch_size)))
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


def _schema_of(fields: tuple[Any, ...]) -> Schema:
    return Schema(*fields)._replace(columns=[Column(*column) for column in fields[-1]])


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
