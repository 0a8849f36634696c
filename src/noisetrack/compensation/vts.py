"""Moreno's VTS compensation of log-mel spectra, for a noise that is stationary over the utterance."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Frames, expand_quadratic
from noisetrack._common.constraints import Count, Rounds
from noisetrack._common.stage import Stage
from noisetrack.noise_estimation.speech_prior import SpeechPrior, SpeechPriorTrainer
from noisetrack.noise_estimation.stationary import LogMelDistortion, compute_noisy_prior, estimate_distortion
from noisetrack.stages import Compensator, StageContext


@dataclass(frozen=True)
class StationaryEstimation(Stage):
    """The settings of the speech prior and of the stationary noise estimate, which also initializes the trackers."""

    gaussians: Count = 256
    """The size of the speech prior, a GMM of clean log-mel spectra."""
    rounds: Rounds = 3
    """Rounds of EM for the utterance's noise and channel."""
    channel_order: Annotated[int, Interval(ge=0, le=8)] = 1
    """Cosines along the bands in the speech's channel: 1 is a gain alone."""

    @property
    def trainables(self) -> tuple[Any, ...]:
        return (SpeechPriorTrainer(self.gaussians),)

    def estimate_stationary(self, log_mel: Frames, prior: SpeechPrior) -> LogMelDistortion:
        """Estimate one noise and one channel from (frames, bands) log-mel spectra."""
        return estimate_distortion(log_mel, prior, iterations=self.rounds, channel_order=self.channel_order)


class NoiseCompensator(StationaryEstimation, Compensator):
    """A compensation that estimates the noise, which can be scored against the true noise."""

    @property
    @abstractmethod
    def estimator_name(self) -> str:
        """The name in the `estimator` column of noise_error.csv."""

    @abstractmethod
    def prepare_noise_estimation(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        """Return the function that gives the (frames, bands) noise that `prepare`'s removes, at the mixture's level."""


@dataclass(frozen=True)
class Vts(NoiseCompensator):
    """Vector Taylor series compensation."""

    estimate_order: Annotated[int, Interval(ge=0, le=1)] = 1
    """0 removes each Gaussian's shift, as Raj et al., Eq. 19. 1 takes its conditional mean."""

    @property
    def estimator_name(self) -> str:
        return "stationary"

    def prepare_noise_estimation(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        return lambda log_mel, _: np.tile(self.estimate_stationary(log_mel, prior).noise, (len(log_mel), 1))

    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        return lambda log_mel, _: compensate_vts(
            log_mel, prior, self.estimate_stationary(log_mel, prior), order=self.estimate_order
        )


def compensate_vts(log_mel: Frames, prior: SpeechPrior, distortion: LogMelDistortion, *, order: int) -> Frames:
    """Return the MMSE estimate of the (frames, bands) clean log-mel spectra, at the level of `prior`.

    Order 0 removes each Gaussian's expected shift, as Raj et al., Eq. 19. Order 1 uses its conditional mean.
    """
    noisy_prior, jacobians = compute_noisy_prior(prior, distortion)
    posteriors = noisy_prior.compute_posteriors(expand_quadratic(log_mel))
    if order == 0:
        return log_mel - posteriors @ (noisy_prior.means - prior.means)
    gains = jacobians * prior.variances / noisy_prior.variances
    return posteriors @ (prior.means - gains * noisy_prior.means) + (posteriors @ gains) * log_mel
