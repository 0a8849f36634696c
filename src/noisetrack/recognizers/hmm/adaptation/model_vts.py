"""VTS compensation of the recognizer, with noise and channel re-estimated from its own posteriors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import NonNegative, Rounds, Sharpness
from noisetrack._kernels.numerics import kernel
from noisetrack.recognizers.hmm.adaptation.initialization import (
    ModelCompensation,
    floor_noise_variance,
    initialize_cepstral_distortion,
)
from noisetrack.recognizers.hmm.adaptation.occupation import compute_occupation
from noisetrack.recognizers.hmm.adaptation.taylor import CepstralDistortion, TaylorModel
from noisetrack.recognizers.hmm.gaussians import Gaussians
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.stages import StageContext


class Segment(NamedTuple):
    """A range of an utterance's frames, and the distortion in it."""

    span: slice
    distortion: CepstralDistortion


class Residuals(NamedTuple):
    """The linearization of the noisy model, with an entry for each Gaussian that frames occupy."""

    densities: Array
    """(entries,)"""
    components: Array
    """(entries,)"""
    counts: Array
    """(entries, 1) expected frame counts."""
    error_sums: Array
    """(entries, features) posterior-weighted sums of the frame minus the noisy Gaussian's mean."""
    squared_error_sums: Array
    """(entries, features)"""
    precisions: Array
    """(entries, features) of the noisy Gaussian."""
    jacobians: Array
    """(entries, cepstra, cepstra) dy/dx."""


def compute_residuals(
    taylor_model: TaylorModel, distortion: CepstralDistortion, noisy: Gaussians, features: Frames, alignment: Array
) -> Residuals:
    """Compare (frames, features) with `noisy`, the model under `distortion`, along the (frames,) densities."""
    occupation = compute_occupation(noisy, features, alignment)
    component_count = noisy.weights.shape[1]
    gaussians, entries = np.unique(occupation.densities * component_count + occupation.components, return_inverse=True)
    densities, components = np.divmod(gaussians, component_count)
    errors = to_float32(features[occupation.frames] - noisy.means[densities, components][entries])
    counts, error_sums, squared_error_sums = _sum_errors(errors, occupation.posteriors, entries, len(gaussians))
    return Residuals(
        densities,
        components,
        counts,
        error_sums,
        squared_error_sums,
        precisions=1 / noisy.variances[densities, components],
        jacobians=taylor_model.compute_jacobians(distortion, densities, components),
    )


@kernel
def _sum_errors(errors: Array, posteriors: Array, entries: Array, entry_count: int) -> tuple[Array, Array, Array]:
    """Return the sums of 1, `errors` and their squares, weighted by `posteriors` and grouped by `entries`."""
    counts = np.zeros((entry_count, 1), np.float32)
    sums = np.zeros((entry_count, errors.shape[1]), np.float32)
    squared_sums = np.zeros_like(sums)
    for row, entry in enumerate(entries):
        counts[entry, 0] += posteriors[row]
        for d in range(errors.shape[1]):
            sums[entry, d] += posteriors[row] * errors[row, d]
            squared_sums[entry, d] += posteriors[row] * errors[row, d] ** 2
    return counts, sums, squared_sums


@dataclass(frozen=True)
class ModelVts(ModelCompensation, Adapter):
    """Compensates the model for each utterance's stationary noise and channel."""

    passes: Rounds = 2
    """The number of decoding passes from which the distortion is re-estimated."""
    sharpness: Sharpness = 0.65
    """The exponent of the power spectrum in which speech and noise add: 0.5 adds magnitudes."""
    channel_stiffness: NonNegative = 500.0
    """The precision of a zero-mean prior on the channel's cepstra, except the first, which is the gain."""

    def refine_segments(
        self, trial: Trial, taylor_model: TaylorModel, segments: Sequence[Segment], weights: DecoderWeights
    ) -> tuple[list[Segment], list[Residuals]]:
        """Decode `trial` once. Return its re-estimated segments, and their residuals before the update."""
        features = trial.heard.features
        model = trial.model
        noisy_models = [taylor_model.apply_distortion(segment.distortion) for segment in segments]
        pairs = list(zip(segments, noisy_models, strict=True))
        emissions = np.concatenate([noisy.estimate_log_likelihoods(features[segment.span]) for segment, noisy in pairs])
        alignment = model.network.densities[model.search(emissions, weights).states]
        refined_segments = []
        segment_residuals = []
        for (span, distortion), noisy in pairs:
            residuals = compute_residuals(taylor_model, distortion, noisy, features[span], alignment[span])
            refined = reestimate_distortion(taylor_model, distortion, residuals, prior_precision=self.channel_stiffness)
            refined_segments.append(Segment(span, refined))
            segment_residuals.append(residuals)
        return refined_segments, segment_residuals

    def prepare(self, context: StageContext) -> Adaptation:
        prior = self.trainables[0].load_parameters(context)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            clean_model = trials[0].model
            taylor_model = TaylorModel(clean_model.gaussians_, context.front_end.mel_bands, sharpness=self.sharpness)
            adapted_trials = []
            for trial in trials:
                stationary = self.estimate_stationary(trial.heard.log_mel, prior)
                distortion = initialize_cepstral_distortion(trial.heard.log_mel, trial.heard.features, stationary)
                segments = [Segment(slice(None), distortion)]
                for _ in range(self.passes):
                    segments, _ = self.refine_segments(trial, taylor_model, segments, weights)
                gaussians = taylor_model.apply_distortion(segments[0].distortion)
                adapted_trials.append(replace(trial, model=clean_model.with_gaussians(gaussians)))
            return adapted_trials

        return adapt_trials


def reestimate_distortion(
    taylor_model: TaylorModel, previous: CepstralDistortion, residuals: Residuals, *, prior_precision: float
) -> CepstralDistortion:
    """Take a Gauss-Newton step on the noise and the channel, and a fixed-point step on the noise's variances.

    `prior_precision` is that of a zero-mean prior on the channel's cepstra, except the first.
    """
    precisions = residuals.precisions
    speech_jacobians = residuals.jacobians
    cepstrum_count = taylor_model.cepstrum_count
    dct = taylor_model.dct
    weights = residuals.counts * precisions
    noise_jacobians = np.eye(cepstrum_count, dtype=np.float32) - speech_jacobians

    # The parameter vector is the noise's cepstra followed by the channel's.
    jacobian = np.concatenate([noise_jacobians, speech_jacobians], axis=2).reshape(-1, 2 * cepstrum_count)
    weighted_jacobian = jacobian * weights[:, :cepstrum_count].reshape(-1, 1)
    prior_precisions = np.r_[np.zeros(cepstrum_count + 1), np.full(cepstrum_count - 1, prior_precision)]
    prior_gradient = prior_precisions * np.tile(previous.channel @ dct, 2)
    gradient = jacobian.T @ (precisions * residuals.error_sums)[:, :cepstrum_count].ravel() - prior_gradient
    damped_hessian = weighted_jacobian.T @ jacobian + np.diag(prior_precisions + 0.5)
    step = np.linalg.solve(damped_hessian, gradient).reshape(2, cepstrum_count) @ dct.T
    step /= max(1, np.abs(step).max() / 2)  # No band changes by more than 2 nats.

    # Scale each variance by the ratio of the observed to the expected squared errors that depend on it.
    terms = np.stack([precisions**2 * residuals.squared_error_sums, weights], axis=1).reshape(-1, 6, cepstrum_count)
    totals = np.tensordot(terms, noise_jacobians**2, ([0, 2], [0, 1])).reshape(2, -1)
    observed, expected = totals + 1 / previous.noise_variance
    noise_variance = floor_noise_variance(previous.noise_variance * (observed / expected).clip(1 / 3, 3))
    return CepstralDistortion(previous.noise + step[0], previous.channel + step[1], noise_variance)
