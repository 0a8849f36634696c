"""The mixture of Gaussians over clean log-mel spectra (Raj et al., Eq. 8)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
lazy from sklearn.cluster import kmeans_plusplus

from noisetrack._common.arrays import Array, Frames, expand_quadratic, to_float32
from noisetrack._common.seeding import create_rng
from noisetrack._kernels.numerics import softmax_rows
from noisetrack.stages import StageContext, Trainable, TrainingData

_VARIANCE_FLOOR = 0.05
_MAX_FRAMES = 200_000


class SpeechPrior(NamedTuple):
    """A diagonal float32 GMM of log-mel speech spectra whose `estimate_speech_level` is 0."""

    log_weights: Array
    """(gaussians,)"""
    means: Array
    """(gaussians, bands)"""
    variances: Array
    """(gaussians, bands)"""

    def apply_channel(self, channel: Array) -> SpeechPrior:
        """Return the prior after adding the (bands,) `channel`, in natural-log power."""
        return self._replace(means=to_float32(self.means + channel))

    def compute_coefficients(self) -> Array:
        """Return the (2 * bands + 1, gaussians) matrix that maps [x, x^2, 1] to weighted log densities."""
        precisions = 1 / self.variances
        normalizers = (self.means**2 * precisions + np.log(2 * np.pi * self.variances)).sum(axis=1)
        return to_float32(
            np.vstack([(self.means * precisions).T, -0.5 * precisions.T, self.log_weights - normalizers / 2])
        )

    def compute_posteriors(self, expanded_frames: Array) -> Array:
        """Return (frames, gaussians) posteriors, from the output of `expand_quadratic`."""
        scores = expanded_frames @ self.compute_coefficients()
        softmax_rows(scores)
        return scores


def estimate_speech_level(log_mel: Frames, *, noise: Array | float = -np.inf) -> float:
    """Return the log mean band power of the loudest quarter of the frames, after subtracting the log-mel `noise`."""
    power = np.sort(np.exp(log_mel).mean(axis=1))
    loud_power = power[3 * len(power) // 4 :].mean()
    return float(np.log(max(loud_power - np.exp(noise).mean(), 0.2 * loud_power)))


def fit_speech_prior(utterances: Sequence[Frames], gaussians: int, rng: np.random.Generator) -> SpeechPrior:
    """Fit the GMM to level-normalized (frames, bands) log-mel `utterances`, by k-means++ initialization and EM."""
    frames = np.concatenate([log_mel - estimate_speech_level(log_mel) for log_mel in utterances])
    frames = frames[rng.permutation(len(frames))[:_MAX_FRAMES]]
    gaussians = min(gaussians, len(frames))
    means, _ = kmeans_plusplus(frames[: 40 * gaussians], gaussians, random_state=int(rng.integers(2**31)))
    prior = SpeechPrior(np.zeros(gaussians, np.float32), to_float32(means), np.ones_like(means))
    blocks = np.array_split(expand_quadratic(frames), len(frames) // 1024 + 1)
    for _ in range(15):
        moments = np.asarray(sum(prior.compute_posteriors(block).T @ block for block in blocks), np.float64)
        counts = moments[:, -1:] + 1e-6
        means, second_moments = np.hsplit(moments[:, :-1] / counts, 2)
        variances = np.maximum(second_moments - means**2, _VARIANCE_FLOOR)
        prior = SpeechPrior(to_float32(np.log(counts[:, 0] / counts.sum())), to_float32(means), to_float32(variances))
    return prior


@dataclass(frozen=True)
class SpeechPriorTrainer(Trainable):
    """Fits a `SpeechPrior` to a sample of the clean training speech."""

    gaussians: int

    kind: ClassVar[str] = "prior"
    follows: ClassVar[str] = "enhance"

    def fit_parameters(self, training_data: TrainingData) -> dict[str, Any]:
        rng = create_rng(training_data.context.seed, "prior")
        utterances = training_data.load_clean()
        indices = np.sort(np.concatenate(training_data.draw_batches(0)[:2]))
        return fit_speech_prior([utterances[index].log_mel for index in indices], self.gaussians, rng)._asdict()

    def load_parameters(self, context: StageContext) -> SpeechPrior:
        return SpeechPrior(**context.parameters[self])
