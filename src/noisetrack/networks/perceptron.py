"""Feed-forward networks, stored and evaluated as NumPy arrays. Only training imports JAX."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.progress import progress_logger
from noisetrack._common.seeding import create_rng
lazy from noisetrack.networks.optimizer import create_regression_optimizer

_STD_FLOOR = 1e-6
_WARMUP_LEARNING_RATE = 1e-3
_BATCHES_PER_INTERVAL = 32
"""The learning rate is constant over at most this many batches. The first interval is the warm-up."""


def stack_context(frames: Frames, offsets: Array) -> Array:
    """Concatenate the frames at `offsets` from each frame, repeating the first and last frames at the edges.

    `frames` is (frames, features), and the result (frames, offsets * features).
    """
    indices = (np.arange(len(frames))[:, None] + offsets).clip(0, len(frames) - 1)
    return frames[indices].reshape(len(indices), len(offsets) * frames.shape[1])


@dataclass(frozen=True)
class Perceptron:
    """A multilayer perceptron with ReLU hidden layers and a linear output layer."""

    weights: Sequence[Array]
    """(inputs, outputs) for each layer."""
    biases: Sequence[Array]
    """(outputs,) for each layer."""

    def __call__(self, inputs: Array) -> Array:
        """Map (examples, inputs) to (examples, outputs), as NumPy or JAX arrays."""
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            inputs = inputs @ weights + biases
            inputs = inputs * (inputs > 0)
        return inputs @ self.weights[-1] + self.biases[-1]

    def to_arrays(self) -> dict[str, Any]:
        """Return the parameters under their stored names, `weights_<layer>` and `biases_<layer>`."""
        weights = {f"weights_{index}": array for index, array in enumerate(self.weights)}
        biases = {f"biases_{index}": array for index, array in enumerate(self.biases)}
        return weights | biases

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Perceptron:
        """Invert `to_arrays`. Arrays with other names are ignored."""
        layer_count = sum(name.startswith("weights_") for name in arrays)
        weights = [arrays[f"weights_{index}"] for index in range(layer_count)]
        biases = [arrays[f"biases_{index}"] for index in range(layer_count)]
        return cls(weights, biases)


@dataclass(frozen=True)
class Schedule:
    """The architecture and the optimizer's settings."""

    hidden: Sequence[int]
    """The width of each hidden layer."""
    epochs: int
    seed: int
    rate: float = 2e-3
    """The learning rate after the warm-up. It then decays linearly toward zero."""
    batch: int = 256
    """Examples per gradient step."""


def train_perceptron(epochs: Iterable[tuple[Array, Array]], schedule: Schedule) -> Perceptron:
    """Minimize the squared error, on one pair of (examples, inputs) and (examples, outputs) per epoch.

    The first epoch's statistics standardize the data.
    """
    rng = create_rng(schedule.seed, "perceptron")
    learning_rate = _WARMUP_LEARNING_RATE
    for epoch, (inputs, targets) in enumerate(epochs):
        progress_logger.info("batch %d of %d", epoch + 1, schedule.epochs)
        if epoch == 0:
            input_mean = inputs.mean(axis=0)
            input_std = inputs.std(axis=0) + _STD_FLOOR
            target_std = targets.std(axis=0) + _STD_FLOOR
            layer_sizes = [inputs.shape[1], *schedule.hidden, targets.shape[1]]
            optimizer = create_regression_optimizer(_apply_layers, _initialize_layers(layer_sizes, rng))
        batches = _draw_batches(len(inputs), schedule.batch, rng)
        intervals = np.array_split(batches, 1 + len(batches) // _BATCHES_PER_INTERVAL)
        for interval_index, interval in enumerate(intervals):
            for rows in interval:
                batch_inputs = to_float32((inputs[rows] - input_mean) / input_std)
                batch_targets = to_float32(targets[rows] / target_std)
                optimizer.train_batch(batch_inputs, batch_targets, learning_rate=learning_rate)
            learning_rate = schedule.rate * (1 - (epoch + interval_index / len(intervals)) / schedule.epochs)

    # Fold the standardization into the first and last layers.
    weights, biases = map(list, zip(*optimizer.get_parameters(), strict=True))
    biases[0] = biases[0] - (input_mean / input_std) @ weights[0]
    weights[0] = weights[0] / input_std[:, None]
    biases[-1] = biases[-1] * target_std
    weights[-1] = weights[-1] * target_std
    return Perceptron([to_float32(array) for array in weights], [to_float32(array) for array in biases])


def _apply_layers(layers: Sequence[tuple[Array, Array]], inputs: Array) -> Array:
    return Perceptron(*zip(*layers, strict=True))(inputs)


def _initialize_layers(layer_sizes: Sequence[int], rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Return each layer's weights and biases, drawn from Glorot and Bengio's uniform distribution."""
    layers = []
    for input_count, output_count in pairwise(layer_sizes):
        bound = np.sqrt(6 / (input_count + output_count))
        weights = rng.uniform(-bound, bound, (input_count, output_count))
        biases = rng.uniform(-bound, bound, output_count)
        layers.append((to_float32(weights), to_float32(biases)))
    return layers


def _draw_batches(example_count: int, batch_size: int, rng: np.random.Generator) -> Array:
    """Return (batches, batch_size) shuffled indices. The remainder is dropped: its gradient would be too noisy."""
    batch_size = min(batch_size, example_count)
    return rng.permutation(example_count)[: example_count - example_count % batch_size].reshape(-1, batch_size)
