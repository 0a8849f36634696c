"""Log-mel spectra compensated from a noise track that is smoothed over the whole utterance."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Frames
from noisetrack._common.constraints import NonNegative, Positive
from noisetrack._common.stage import Stage
from noisetrack.compensation.vts import NoiseCompensator, StationaryEstimation
from noisetrack.noise_estimation.smoother import SlowNoise, estimate_clean_speech, fit_slow_noise, smooth_noise
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import LogMelDistortion
from noisetrack.stages import StageContext


@dataclass(frozen=True)
class SmootherSettings(Stage):
    """The settings of the noise smoother."""

    directions: Annotated[int, Interval(ge=1, le=128)] = 8
    """The spectral directions in which the noise's track moves."""
    track_rounds: Annotated[int, Interval(ge=1, le=20)] = 2
    """Newton steps of the smoother."""
    evidence_weight: Positive = 0.3
    """The weight of each frame's likelihood against the track's dynamics."""
    generic_motion: NonNegative = 0.05
    """The variance of smooth motion that is allowed beyond the noise sample's."""

    requirements: ClassVar[tuple[str, ...]] = ("a noise sample",)

    def fit_slow_noise_model(self, noise_log_mel: Frames) -> SlowNoise:
        """Fit the noise dynamics to the (frames, bands) log-mel spectra of a noise sample."""
        return fit_slow_noise(noise_log_mel, direction_count=self.directions, generic_variance=self.generic_motion)

    def estimate_noise_track(
        self, log_mel: Frames, prior: SpeechPrior, distortion: LogMelDistortion, model: SlowNoise
    ) -> Frames:
        """Return the (frames, bands) log-mel noise track, initialized from the stationary `distortion`."""
        return smooth_noise(
            log_mel, prior, distortion, model, iterations=self.track_rounds, evidence_weight=self.evidence_weight
        )


@dataclass(frozen=True)
class Smoothing(SmootherSettings, StationaryEstimation):
    """The noise smoother, with the stationary estimate that initializes it."""


@dataclass(frozen=True)
class SmoothedVts(Smoothing, NoiseCompensator):
    """VTS compensation with a separate noise estimate for each frame."""

    @property
    def estimator_name(self) -> str:
        return "smoother"

    def prepare_noise_estimation(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        model = self.fit_slow_noise_model(context.noise_log_mel)
        return lambda log_mel, _: self.estimate_noise_track(
            log_mel, prior, self.estimate_stationary(log_mel, prior), model
        )

    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        model = self.fit_slow_noise_model(context.noise_log_mel)

        def compensate_log_mel(log_mel: Frames, _: np.random.Generator) -> Frames:
            distortion = self.estimate_stationary(log_mel, prior)
            track = self.estimate_noise_track(log_mel, prior, distortion, model)
            return estimate_clean_speech(log_mel, track, model.jitter, prior.apply_channel(distortion.channel))

        return compensate_log_mel
