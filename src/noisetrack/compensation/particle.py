"""Log-mel spectra compensated by the particle filter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Frames
from noisetrack._common.constraints import Count
from noisetrack._common.stage import Stage
from noisetrack.compensation.vts import NoiseCompensator
from noisetrack.features.spectrum import HOP_SECONDS
from noisetrack.noise_estimation.autoregression import fit_autoregression
from noisetrack.noise_estimation.particle_filter import Dynamics, FilterResult, filter_noise
from noisetrack.noise_estimation.plain_filter import filter_noise_plainly
from noisetrack.noise_estimation.slow_autoregression import fit_slow_autoregression
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.noise_estimation.stationary import LogMelDistortion, initialize_distortion
from noisetrack.stages import StageContext

type Filter = Callable[[Frames, LogMelDistortion, np.random.Generator], FilterResult]


@dataclass(frozen=True)
class FilterSettings(Stage):
    """The settings of the particle filter."""

    order: Annotated[int, Interval(ge=0, le=10)] = 1
    """The order of the noise's AR model."""
    likelihood: Literal["taylor", "exact"] = "taylor"
    """`exact` is Raj et al., Eq. 12, and `taylor` its Gaussian approximation."""
    particles: Count = 25
    """The number of particles."""
    noise_seconds: Annotated[float, Interval(ge=1, le=36000)] = 30
    """How much of the noise sample the AR model is fitted to."""
    innovation_scale: Annotated[float, Interval(ge=0.01, le=10)] = 1.0
    """Multiplies the learned spread of the innovation and of the start."""
    guided: bool = True
    """Under the exact likelihood, draw the weaker of speech and noise in each band, and solve for the other."""
    candidates: Count | None = None
    """The prior's best Gaussians that each frame keeps. By default 64, or 16 under the exact likelihood."""
    plain_draws: bool = False
    """Under the exact likelihood, draw from Eq. 13 without regard to the observation, as the paper does."""
    directions: Annotated[int, Interval(ge=0, le=128)] = 0
    """The state is the noise's slow part, in at most so many spectral directions. With 0 it is the frame, by Eq. 2."""

    requirements: ClassVar[tuple[str, ...]] = ("a noise sample",)

    def select_training_frames(self, context: StageContext) -> Frames:
        return context.noise_log_mel[: round(self.noise_seconds / HOP_SECONDS)]

    def create_filter(self, context: StageContext, prior: SpeechPrior) -> Filter:
        """Fit the AR model, and return a function that filters (frames, bands) log-mel spectra.

        The process is centered on the utterance's stationary noise. Results are at the level of `prior`.
        """
        frames = self.select_training_frames(context)
        if self.directions:
            model = fit_slow_autoregression(frames, order=self.order, direction_count=self.directions)
        else:
            model = fit_autoregression(frames, order=self.order)
        dynamics = Dynamics.from_autoregression(model, innovation_scale=self.innovation_scale)
        is_exact = self.likelihood == "exact"
        run_filter = (
            filter_noise_plainly
            if is_exact and self.plain_draws
            else partial(filter_noise, exact=is_exact, guided=self.guided, candidates=self.candidates)
        )
        return lambda log_mel, distortion, rng: run_filter(
            log_mel - distortion.channel,
            prior,
            dynamics,
            distortion.noise - distortion.channel,
            rng,
            particles=self.particles,
        )


@dataclass(frozen=True)
class ParticleFilter(FilterSettings, NoiseCompensator):
    """The compensation of Raj, Singh and Stern."""

    noise_mean: Literal["vts", "sample"] = "vts"
    """The AR process's mean: VTS's estimate, or the noise sample's mean at the level of the quietest frames."""

    @property
    def estimator_name(self) -> str:
        return "particle-filter"

    def estimate_stationary(self, log_mel: Frames, prior: SpeechPrior) -> LogMelDistortion:
        if self.noise_mean == "sample":
            return initialize_distortion(log_mel)
        return super().estimate_stationary(log_mel, prior)

    def create_filter(self, context: StageContext, prior: SpeechPrior) -> Filter:
        run_filter = super().create_filter(context, prior)
        if self.noise_mean == "vts":
            return run_filter
        sample_mean = self.select_training_frames(context).mean(axis=0)
        spectral_shape = sample_mean - sample_mean.mean()
        return lambda log_mel, distortion, rng: run_filter(
            log_mel, distortion._replace(noise=spectral_shape + distortion.noise.mean()), rng
        )

    def prepare_noise_estimation(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        run_filter = self.create_filter(context, prior)

        def estimate_noise(log_mel: Frames, rng: np.random.Generator) -> Frames:
            distortion = self.estimate_stationary(log_mel, prior)
            return run_filter(log_mel, distortion, rng).noise + distortion.channel

        return estimate_noise

    def prepare(self, context: StageContext) -> Callable[[Frames, np.random.Generator], Frames]:
        prior = self.trainables[0].load_parameters(context)
        run_filter = self.create_filter(context, prior)

        def compensate_log_mel(log_mel: Frames, rng: np.random.Generator) -> Frames:
            result = run_filter(log_mel, self.estimate_stationary(log_mel, prior), rng)
            context.diagnostics["effective_sample_size"].append(result.sample_size)
            if self.likelihood == "exact":
                context.diagnostics["plain_dropout"].append(result.dropout)
            return result.speech

        return compensate_log_mel
