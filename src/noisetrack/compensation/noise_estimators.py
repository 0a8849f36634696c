"""The shipped algorithms of `noise_estimator`. docs/noise-estimators.md describes their settings."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Interval
from scipy.ndimage import uniform_filter1d

from noisetrack._common.arrays import Frames, to_float32
from noisetrack._common.constraints import Decibels, Fraction, NonNegative, Positive
from noisetrack._common.stage import Stage
from noisetrack.compensation.particle import FilterSettings
from noisetrack.compensation.smoothed import SmootherSettings
from noisetrack.features.spectrum import DECIBELS_PER_NAT, HOP_SECONDS
from noisetrack.noise_estimation.estimator import NoiseEstimate, NoiseEstimation, NoiseEstimator
from noisetrack.noise_estimation.masked_bands import fill_masked_bands
from noisetrack.noise_estimation.minimum_statistics import estimate_by_minimum_statistics
from noisetrack.noise_estimation.presence_probability import estimate_by_presence_probability
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import LogMelDistortion
from noisetrack.noise_estimation.track_likelihood import compute_posterior_means
from noisetrack.stages import StageContext

Seconds = Annotated[float, Interval(ge=0.01, le=60)]
_NOISE_CANDIDATE_COUNT = 16
"""Masked Gaussians imply the same noise, so few are needed."""


@dataclass(frozen=True)
class Stationary(NoiseEstimator):
    """VTS's own estimate: one spectrum for the utterance."""

    @property
    def name(self) -> str:
        return "stationary"

    def prepare(self, context: StageContext, prior: SpeechPrior) -> NoiseEstimation:
        return lambda log_mel, distortion, _: NoiseEstimate(np.broadcast_to(distortion.noise, log_mel.shape))


@dataclass(frozen=True)
class ParticleFilterEstimator(FilterSettings, NoiseEstimator):
    """The mean of the particles (Raj et al., Eq. 18). The defaults are those of pf-ar1."""

    innovation_scale: Annotated[float, Interval(ge=0.01, le=10)] = 0.6
    directions: Annotated[int, Interval(ge=0, le=128)] = 16

    @property
    def name(self) -> str:
        return "particle-filter"

    def prepare(self, context: StageContext, prior: SpeechPrior) -> NoiseEstimation:
        run_filter = self.create_filter(context, prior)
        jitter = SmootherSettings().fit_slow_noise_model(self.select_training_frames(context)).jitter
        return lambda log_mel, distortion, rng: NoiseEstimate(
            run_filter(log_mel, distortion, rng).noise + distortion.channel, jitter
        )


@dataclass(frozen=True)
class Smoother(SmootherSettings, NoiseEstimator):
    """A slow track that is smoothed over the whole utterance."""

    directions: Annotated[int, Interval(ge=1, le=128)] = 16
    evidence_weight: Positive = 0.1
    generic_motion: NonNegative = 0.02
    masked_fraction: Fraction = 0.1
    """A band whose noise is visible in fewer of the frames starts from the noise sample's spectral shape."""
    per_frame: bool = True
    """Add each frame's posterior deviation from the track, which is visible wherever the noise exceeds the speech."""

    @property
    def name(self) -> str:
        return "smoother"

    def prepare(self, context: StageContext, prior: SpeechPrior) -> NoiseEstimation:
        model = self.fit_slow_noise_model(context.noise_log_mel)
        sample_mean = context.noise_log_mel.mean(axis=0)

        def estimate_noise(log_mel: Frames, distortion: LogMelDistortion, _: np.random.Generator) -> NoiseEstimate:
            mean = fill_masked_bands(log_mel, distortion.noise, sample_mean, masked_fraction=self.masked_fraction)
            track = self.estimate_noise_track(log_mel, prior, distortion._replace(noise=mean), model)
            if self.per_frame:
                channel_prior = prior.apply_channel(distortion.channel)
                means = compute_posterior_means(
                    log_mel, track, model.jitter, channel_prior, candidate_count=_NOISE_CANDIDATE_COUNT
                )
                track = np.minimum(means.noise, log_mel)
            return NoiseEstimate(track, model.jitter)

        return estimate_noise


@dataclass(frozen=True)
class _PowerEstimator(NoiseEstimator):
    """A causal estimator of mel powers that requires no training, with the advantages that `Smoother` has."""

    bidirectional: bool = True
    """Average a forward and a backward pass, each initialized by a pass in the other direction."""
    capped: bool = True
    """Limit the estimate to the mixture."""
    offset_db: Decibels = 1.0
    """Added to the estimate, before the cap."""

    @abstractmethod
    def estimate_power(self, power: Frames) -> Frames:
        """Return the noise under the (frames, bands) `power`."""

    def estimate_noise(self, log_mel: Frames) -> Frames:
        power = np.exp(log_mel, dtype=np.float64)
        if self.bidirectional:
            passes = np.log(self.estimate_power(np.concatenate([power[::-1], power, power[::-1]])))
            _, forward, backward = np.split(passes, 3)
            noise = (forward + backward[::-1]) / 2
        else:
            noise = np.log(self.estimate_power(power))
        noise += self.offset_db / DECIBELS_PER_NAT
        return to_float32(np.minimum(noise, log_mel) if self.capped else noise)

    def prepare(self, context: StageContext, prior: SpeechPrior) -> NoiseEstimation:
        return lambda log_mel, *_: NoiseEstimate(self.estimate_noise(log_mel))


@dataclass(frozen=True)
class MinimumStatistics(_PowerEstimator):
    """Martin 2001."""

    window_seconds: Seconds = 0.7
    """The length over which the minimum is taken."""
    time_constant: Seconds = 0.392
    """The longest smoothing of the power, in seconds."""

    @property
    def name(self) -> str:
        return "minimum-statistics"

    def estimate_power(self, power: Frames) -> Frames:
        return estimate_by_minimum_statistics(
            power, hop_seconds=HOP_SECONDS, window_seconds=self.window_seconds, time_constant=self.time_constant
        )


@dataclass(frozen=True)
class SppMmse(_PowerEstimator):
    """Gerkmann and Hendriks 2012."""

    time_constant: Seconds = 0.15
    """The smoothing of the noise estimate, in seconds."""
    speech_snr_db: Decibels = 10.0
    """The SNR that is assumed where speech is present."""

    @property
    def name(self) -> str:
        return "spp-mmse"

    def estimate_power(self, power: Frames) -> Frames:
        return estimate_by_presence_probability(
            power, hop_seconds=HOP_SECONDS, time_constant=self.time_constant, speech_snr_db=self.speech_snr_db
        )


@dataclass(frozen=True)
class Oracle(Stage):
    """The true noise: an upper bound. It is no `NoiseEstimator`, whose interface cannot receive that."""

    smoothing: Seconds = 0.11
    """The length of the moving average of the log-mel spectra, in seconds. 0.01 is each frame itself."""

    def smooth_true_noise(self, true_noise: Frames) -> NoiseEstimate:
        """Return the moving average of the (frames, bands) log-mel `true_noise`, and the variance around it."""
        track = uniform_filter1d(true_noise, round(self.smoothing / HOP_SECONDS), axis=0, mode="reflect")
        return NoiseEstimate(track, np.mean((true_noise - track) ** 2, axis=0))
