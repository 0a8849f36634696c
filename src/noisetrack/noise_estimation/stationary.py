"""One noise spectrum and one channel for a whole utterance, by Moreno's vector Taylor series and EM."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, expand_quadratic, to_float32
from noisetrack._kernels.numerics import exp, f32, inline, kernel, log
from noisetrack.features.cepstra import get_dct_matrix
from noisetrack.noise_estimation.speech_prior import SpeechPrior, estimate_speech_level

_NOISE_VARIANCE_RANGE = (0.05, 6.0)
_MAX_STEP = 2.0
_DAMPING = 1.0


class LogMelDistortion(NamedTuple):
    """The additive noise and the channel of an utterance. Each is (bands,), in natural-log power."""

    noise: Array
    noise_variance: Array
    channel: Array


@inline
def compute_softplus_and_jacobian(difference: float) -> tuple[float, float]:
    """Return log(1 + exp(n - x)) of Raj et al., Eq. 7, and the Jacobian dy/dx, from `difference` = n - x."""
    total = f32(1) + exp(min(difference, f32(60)))
    return log(total), f32(1) / total


@kernel
def _linearize_gaussians(means: Array, variances: Array, noise: Array, noise_variance: Array) -> tuple[Array, ...]:
    """Return the (gaussians, bands) means, variances and Jacobians of the first-order expansion."""
    noisy_means = np.empty_like(means)
    noisy_variances = np.empty_like(means)
    jacobians = np.empty_like(means)
    for k in range(len(means)):
        for d in range(len(noise)):
            shift, jacobian = compute_softplus_and_jacobian(noise[d] - means[k, d])
            noisy_means[k, d] = means[k, d] + shift
            jacobians[k, d] = jacobian
            noisy_variances[k, d] = jacobian**2 * variances[k, d] + (f32(1) - jacobian) ** 2 * noise_variance[d]
    return noisy_means, noisy_variances, jacobians


def compute_noisy_prior(prior: SpeechPrior, distortion: LogMelDistortion) -> tuple[SpeechPrior, Array]:
    """Return the prior of the noisy spectra to first order, and the (gaussians, bands) Jacobians dy/dx."""
    noise, noise_variance, channel = map(to_float32, distortion)
    means, variances, jacobians = _linearize_gaussians(prior.means + channel, prior.variances, noise, noise_variance)
    return SpeechPrior(prior.log_weights, means, variances), jacobians


def initialize_distortion(log_mel: Frames) -> LogMelDistortion:
    """Estimate the noise from the quietest third of (frames, bands) `log_mel`, and the gain from the loudest frames."""
    quiet_frames = log_mel[np.argsort(log_mel.mean(axis=1))[: 1 + len(log_mel) // 3]]
    noise = quiet_frames.mean(axis=0)
    variance = np.clip(quiet_frames.var(axis=0), 0.3, _NOISE_VARIANCE_RANGE[1])
    return LogMelDistortion(noise, variance, np.full_like(noise, estimate_speech_level(log_mel, noise=noise)))


def estimate_distortion(
    log_mel: Frames, prior: SpeechPrior, *, iterations: int, channel_order: int, stride: int = 2
) -> LogMelDistortion:
    """Estimate the noise n and the channel h of (frames, bands) `log_mel`.

    Each iteration computes Gaussian posteriors, and then takes a Gauss-Newton step on n and h. The channel is a
    sum of `channel_order` cosines along the bands: 1 is a gain alone. Overlapping frames are correlated, so only
    one in `stride` is used.
    """
    distortion = initialize_distortion(log_mel)
    expanded_frames = expand_quadratic(log_mel[::stride])
    basis = get_dct_matrix(log_mel.shape[1], channel_order)
    for _ in range(iterations):
        noisy_prior, jacobians = compute_noisy_prior(prior, distortion)
        moments = noisy_prior.compute_posteriors(expanded_frames).T @ expanded_frames
        derivatives = _accumulate_derivatives(moments, noisy_prior.means, noisy_prior.variances, jacobians)
        gradient_n, gradient_h, hessian_nn, hessian_nh, hessian_hh, scatter = derivatives
        # The noise's bands are independent given the channel, so they are eliminated first.
        variance = distortion.noise_variance * (scatter + 1) / (hessian_nn + 1)
        hessian_nn += _DAMPING
        curvature = (basis.T * (hessian_hh - hessian_nh**2 / hessian_nn + _DAMPING)) @ basis
        channel_step = basis @ np.linalg.solve(curvature, basis.T @ (gradient_h - hessian_nh * gradient_n / hessian_nn))
        noise_step = (gradient_n - hessian_nh * channel_step) / hessian_nn
        distortion = LogMelDistortion(
            distortion.noise + noise_step.clip(-_MAX_STEP, _MAX_STEP),
            variance.clip(*_NOISE_VARIANCE_RANGE),
            distortion.channel + channel_step / max(1, np.abs(channel_step).max() / _MAX_STEP),
        )
    return distortion


@kernel
def _accumulate_derivatives(moments: Array, means: Array, variances: Array, jacobians: Array) -> Array:
    """Return (6, bands): the gradients in n and h, the Hessian terms nn, nh and hh, and the noise scatter."""
    band_count = means.shape[1]
    sums = np.zeros((6, band_count), np.float32)
    for k in range(len(means)):
        count = moments[k, -1]
        if count > 1e-3:
            for d in range(band_count):
                speech_jacobian = jacobians[k, d]
                noise_jacobian = f32(1) - jacobians[k, d]
                precision = f32(1) / variances[k, d]
                error = moments[k, d] - count * means[k, d]
                scatter = moments[k, band_count + d] - means[k, d] * (moments[k, d] + error)
                sums[0, d] += noise_jacobian * precision * error
                sums[1, d] += speech_jacobian * precision * error
                sums[2, d] += noise_jacobian * noise_jacobian * precision * count
                sums[3, d] += noise_jacobian * speech_jacobian * precision * count
                sums[4, d] += speech_jacobian * speech_jacobian * precision * count
                sums[5, d] += noise_jacobian * noise_jacobian * precision * precision * scatter
    return sums
