"""The compensation that every `noise_estimator` feeds: VTS with a separate noise for each frame."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from noisetrack._common.arrays import Frames
from noisetrack.compensation.interfaces import EstimatorCompensator, OracleCompensator
from noisetrack.compensation.noise_estimators import Oracle
from noisetrack.compensation.vts import Vts
from noisetrack.noise_estimation.estimator import NoiseEstimate, NoiseEstimator
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import LogMelDistortion
from noisetrack.noise_estimation.track_likelihood import compute_posterior_means
from noisetrack.stages import StageContext


def compensate_track(
    log_mel: Frames, estimate: NoiseEstimate, prior: SpeechPrior, distortion: LogMelDistortion, *, order: int
) -> Frames:
    """Return what `compensate_vts` does, for the noise of `estimate`.

    The stationary `distortion` gives the channel, and the noise's variance if `estimate` has none.
    """
    variance = distortion.noise_variance if estimate.variance is None else estimate.variance
    means = compute_posterior_means(log_mel, estimate.noise, variance, prior.apply_channel(distortion.channel))
    speech = means.speech if order else log_mel - means.shift
    return speech - distortion.channel


@dataclass(frozen=True)
class TrackVts(Vts, EstimatorCompensator):
    """`vts` with a `noise_estimator`."""

    noise_estimator: NoiseEstimator = field(kw_only=True)

    @property
    def estimator_name(self) -> str:
        return self.noise_estimator.name

    def prepare_noise_estimation(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        estimate_noise = self.noise_estimator.prepare(context, prior)
        return lambda log_mel, rng: estimate_noise(log_mel, self.estimate_stationary(log_mel, prior), rng).noise

    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        estimate_noise = self.noise_estimator.prepare(context, prior)

        def compensate_log_mel(log_mel: Frames, rng: np.random.Generator) -> Frames:
            distortion = self.estimate_stationary(log_mel, prior)
            estimate = estimate_noise(log_mel, distortion, rng)
            return compensate_track(log_mel, estimate, prior, distortion, order=self.estimate_order)

        return compensate_log_mel


@dataclass(frozen=True)
class OracleVts(Vts, OracleCompensator):
    """`vts` with the true noise: an upper bound, which runs through `prepare_with_true_noise` only."""

    noise_estimator: Oracle = field(kw_only=True)

    @property
    def estimator_name(self) -> str:
        return f"oracle ({1000 * self.noise_estimator.smoothing:g} ms)"

    def prepare_with_true_noise(self, context: StageContext) -> Callable[[Frames, Frames], Frames]:
        prior = self.trainables[0].load_parameters(context)

        def compensate_log_mel(log_mel: Frames, true_noise: Frames) -> Frames:
            estimate = self.noise_estimator.smooth_true_noise(true_noise)
            distortion = self.estimate_stationary(log_mel, prior)
            return compensate_track(log_mel, estimate, prior, distortion, order=self.estimate_order)

        return compensate_log_mel

    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        raise TypeError("OracleVts requires the true noise. Call prepare_with_true_noise.")

    prepare_noise_estimation = prepare
