"""Noisy features mapped to clean ones, learned from pairs (Leiner, Section 2.3)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import Layers, Rounds, TrainNoises, TrainSnrs
from noisetrack.networks.perceptron import Perceptron, Schedule, stack_context, train_perceptron
from noisetrack.stages import Mapper, NoisyTrainable, StageContext, TrainingData


@dataclass(frozen=True)
class _Mapping(Mapper, NoisyTrainable):
    """Predicts an additive correction of the features. Without training noise it is the identity."""

    context: Annotated[int, Interval(ge=0, le=20)] = 4
    """Frames on each side in the mapping's window."""
    spacing: Annotated[int, Interval(ge=1, le=20)] = 4
    """The step between the window's frames."""
    copies: Annotated[Rounds, Interval(ge=1)] = 2
    """Times that the training speech is mixed anew."""
    train_noises: TrainNoises = ("tested",)
    train_snrs: TrainSnrs = ("clean", 20.0, 15.0, 10.0, 5.0, 0.0)

    kind: ClassVar[str] = "mapping"
    follows: ClassVar[str] = "normalize"

    @property
    def trainables(self) -> tuple[Any]:
        return (self,)

    def _stack_window(self, features: Frames) -> Array:
        """Return (frames, (2 * context + 1) * features) network inputs."""
        return stack_context(features, self.spacing * np.arange(-self.context, self.context + 1))

    def _generate_pairs(self, training_data: TrainingData) -> Iterator[tuple[Array, Array]]:
        """Yield the noisy windows and their target corrections for each batch of each copy of the training speech."""
        clean = training_data.load_clean()
        for copy in range(self.copies):
            noisy = training_data.mix_noisy(copy)
            for batch in training_data.draw_batches(copy):
                features = [noisy[index].features for index in batch]
                corrections = np.concatenate([clean[index].features for index in batch]) - np.concatenate(features)
                yield np.concatenate([self._stack_window(utterance) for utterance in features]), corrections

    def prepare(self, context: StageContext) -> Callable[[Frames], Frames]:
        arrays = context.parameters[self]
        if not arrays:
            return lambda features: features
        network = Perceptron.from_arrays(arrays)
        return lambda features: features + network(self._stack_window(features))


@dataclass(frozen=True)
class LinearMapping(_Mapping):
    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        """Fit the affine map of Leiner, Eq. 9 by ridge regression."""
        if not training_data.has_noise:
            return {}
        gram_matrix = np.zeros(())
        cross_products = np.zeros(())
        for inputs, targets in self._generate_pairs(training_data):
            inputs = np.pad(inputs, ((0, 0), (0, 1)), constant_values=1)
            gram_matrix = gram_matrix + inputs.T @ inputs
            cross_products = cross_products + inputs.T @ targets
        # The ridge is required: deltas are linear combinations of neighboring static features.
        solution = to_float32(np.linalg.solve(gram_matrix + 1e-4 * np.diag(np.diag(gram_matrix) + 1), cross_products))
        return Perceptron([solution[:-1]], [solution[-1]]).to_arrays()


@dataclass(frozen=True)
class NeuralMapping(_Mapping):
    context: Annotated[int, Interval(ge=0, le=20)] = 3
    copies: Annotated[Rounds, Interval(ge=1)] = 5
    hidden: Layers = (256, 256)
    """The width of each hidden layer."""

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        """Train the network in one pass over each copy, so that no mixture is repeated."""
        if not training_data.has_noise:
            return {}
        epoch_count = self.copies * len(training_data.draw_batches(0))
        schedule = Schedule(hidden=self.hidden, epochs=epoch_count, seed=training_data.context.seed)
        return train_perceptron(self._generate_pairs(training_data), schedule).to_arrays()
