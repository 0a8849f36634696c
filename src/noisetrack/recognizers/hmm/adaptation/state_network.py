"""The acoustic network: it learns the clean speech's alignment from noisy copies, and scores each density."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import Layers, TrainNoises, TrainSnrs
from noisetrack._common.progress import progress_logger
from noisetrack._common.seeding import create_rng
from noisetrack.networks.convolutional import STEP_FRAMES, compute_logits, cut_patches, initialize_weights
from noisetrack.recognizers.hmm.adaptation.network_inputs import augment_utterance, compute_network_inputs
from noisetrack.stages import NoisyTrainable, TrainingData
lazy from noisetrack.networks.optimizer import create_classification_optimizer

_BATCH_SEQUENCES = 20
_SEQUENCE_STEPS = 40
_LEARNING_RATE = 6e-3
_CONTINUED_LEARNING_RATE = 2e-3
_WARMUP_BATCHES = 30
_DECAY_FRACTION = 0.8
"""The learning rate falls linearly to zero over this last part of the training."""
_WEIGHT_DECAY = 0.05
_DEFAULT_TOTAL_FRAMES = 4_800_000
_DEFAULT_COPY_RANGE = (4, 100)
_CONTINUED_COPY_FRACTION = 1 / 6


def compute_frame_logits(arrays: Mapping[str, Array], log_mel: Frames) -> Array:
    """Return the (frames, densities) logits of (frames, bands) `log_mel`, interpolated between the network's steps."""
    patches = cut_patches(compute_network_inputs(log_mel), np.arange(0, len(log_mel), STEP_FRAMES))
    logits = compute_logits(arrays, patches[None])[0]
    positions = ((np.arange(len(log_mel)) - STEP_FRAMES // 2) / STEP_FRAMES).clip(0, len(logits) - 1)
    earlier = logits[np.floor(positions).astype(int)]
    later = logits[np.ceil(positions).astype(int)]
    return earlier + to_float32(positions % 1)[:, None] * (later - earlier)


@dataclass(frozen=True)
class StateNetwork(NoisyTrainable):
    """Trains from random weights in one pass over each of `copies`, or from those of `base` on a sixth as many."""

    hidden: Layers
    copies: int | None
    train_noises: TrainNoises
    train_snrs: TrainSnrs
    varied: float
    base: StateNetwork | None = None

    kind: ClassVar[str] = "network"
    follows: ClassVar[str] = "train"

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        if not training_data.has_noise:
            return {}  # A network that is trained on clean speech alone is overconfident in noise.
        context = training_data.context
        rng = create_rng(context.seed, "network")
        counts = np.ones(context.recognizer.n_components)
        peak_learning_rate = _CONTINUED_LEARNING_RATE if self.base else _LEARNING_RATE
        for batch, (patches, labels, progress) in enumerate(self._generate_batches(training_data, rng)):
            if batch == 0:
                if self.base:
                    weights = dict(context.parameters[self.base])
                    del weights["log_priors"]
                else:
                    weights = initialize_weights(patches.shape[2:], self.hidden, len(counts), rng)
                optimizer = create_classification_optimizer(compute_logits, weights, weight_decay=_WEIGHT_DECAY)
            schedule = min((batch + 1) / _WARMUP_BATCHES, 1, (1 - progress) / _DECAY_FRACTION)
            optimizer.train_batch(patches, labels, learning_rate=peak_learning_rate * schedule)
            counts += np.bincount(labels.ravel(), minlength=len(counts))
        return optimizer.get_parameters() | {"log_priors": to_float32(np.log(counts / counts.sum()))}

    def _count_copies(self, *, frame_count: int) -> int:
        copy_count = self.copies or int(np.clip(round(_DEFAULT_TOTAL_FRAMES / frame_count), *_DEFAULT_COPY_RANGE))
        return math.ceil(_CONTINUED_COPY_FRACTION * copy_count) if self.base else copy_count

    def _generate_batches(
        self, training_data: TrainingData, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Array, float]]:
        """Yield patches, (sequences, steps, STEP_FRAMES) densities, and the fraction of the training that is done."""
        context = training_data.context
        centres_hz = context.front_end.mel_edges[1:-1]
        clean_features = (utterance.features for utterance in training_data.load_clean())
        alignments = context.recognizer.align_transcripts(clean_features, training_data.transcripts)
        copy_count = self._count_copies(frame_count=sum(map(len, alignments)))
        for copy in range(copy_count):
            progress_logger.info("copy %d of %d", copy + 1, copy_count)
            utterances = training_data.mix_noisy(copy, augmented_fraction=self.varied)
            groups = training_data.draw_batches(copy)
            for group_index, group in enumerate(groups):
                examples = [augment_utterance(utterances[i].log_mel, alignments[i], centres_hz, rng) for i in group]
                inputs, labels = map(np.concatenate, zip(*examples, strict=True))
                batches = _draw_step_starts(len(labels), rng)
                for index, step_starts in enumerate(batches):
                    frames = np.minimum(step_starts[..., None] + np.arange(STEP_FRAMES), len(labels) - 1)
                    progress = (copy + (group_index + index / len(batches)) / len(groups)) / copy_count
                    yield cut_patches(inputs, step_starts), labels[frames].astype(np.int32), progress


def _draw_step_starts(frame_count: int, rng: np.random.Generator) -> Array:
    """Return (batches, sequences, steps) first frames. The sequences are shuffled, and wrap around to fill a batch."""
    sequence_frames = _SEQUENCE_STEPS * STEP_FRAMES
    batch_count = math.ceil(frame_count / (_BATCH_SEQUENCES * sequence_frames))
    sequence_starts = sequence_frames * rng.permutation(batch_count * _BATCH_SEQUENCES).reshape(batch_count, -1, 1)
    return (sequence_starts + np.arange(0, sequence_frames, STEP_FRAMES)) % frame_count
