import numpy as np
import oracles
import pytest
import synthetic_data
from scipy.linalg import toeplitz
from scipy.special import softmax

from noisetrack._common.arrays import to_float32
from noisetrack.compensation.vts import compensate_vts
from noisetrack.noise_estimation.masked_bands import fill_masked_bands
from noisetrack.noise_estimation.pauses import estimate_noise_in_pauses
from noisetrack.noise_estimation.smoother import Evidence, SlowNoise, fit_slow_noise, smooth_noise, update_deviation
from noisetrack.noise_estimation.speech_prior import fit_speech_prior
from noisetrack.noise_estimation.stationary import LogMelDistortion, estimate_distortion


def test_prior_recovers_clusters_under_random_gains(rng):
    def generate_utterance():
        means = np.repeat([[0.0, 0.0], [-8, -5]], [30, 70], axis=0)
        return to_float32(means + rng.normal(0, 0.3, (100, 2)) + rng.uniform(-5, 5))

    prior = fit_speech_prior([generate_utterance() for _ in range(30)], 2, rng)
    order = np.argsort(prior.log_weights)
    np.testing.assert_allclose(np.exp(prior.log_weights[order]), [0.3, 0.7], atol=0.01)
    np.testing.assert_allclose(prior.means[order], [[0, 0], [-8, -5]], atol=0.15)


def test_em_recovers_noise_and_gain(rng):
    prior = synthetic_data.generate_prior(rng)
    noise = np.linspace(-2, 2, 8)
    speech = synthetic_data.sample_speech(prior, 3000, rng)
    noisy = to_float32(np.logaddexp(speech + 1.5, rng.normal(noise, 0.5, (3000, 8))))
    distortion = estimate_distortion(noisy, prior, iterations=10, channel_order=1)
    np.testing.assert_allclose(distortion.noise, noise, atol=0.1)
    np.testing.assert_allclose(distortion.channel, 1.5, atol=0.1)
    np.testing.assert_allclose(distortion.noise_variance, 0.25, atol=0.06)


@pytest.mark.parametrize("order", [0, 1])
def test_vts_matches_moreno_equations(rng, order):
    prior = synthetic_data.generate_prior(rng)
    n = np.linspace(-2, 2, 8)
    h = np.full(8, 0.7)
    noise_variance = np.full(8, 0.3)
    y = to_float32(np.logaddexp(synthetic_data.sample_speech(prior, 40, rng) + h, n))
    shift = h + np.log1p(np.exp(n - prior.means - h))
    jacobian = 1 / (1 + np.exp(n - prior.means - h))
    variance = jacobian**2 * prior.variances + (1 - jacobian) ** 2 * noise_variance
    log_densities = oracles.compute_log_normal(y[:, None], prior.means + shift, variance).sum(axis=2)
    posteriors = softmax(prior.log_weights + log_densities, axis=1)
    conditional_means = prior.means + jacobian * prior.variances / variance * (y[:, None] - prior.means - shift)
    expected = np.einsum("tk,tkd->td", posteriors, conditional_means if order else y[:, None] - shift)
    actual = compensate_vts(y, prior, LogMelDistortion(n, noise_variance, h), order=order)
    np.testing.assert_allclose(actual, expected, atol=2e-3)


def test_banded_solve_matches_dense_gaussian_posterior(rng):
    frame_count = 12
    model = SlowNoise(to_float32(rng.standard_normal((4, 2))), np.array([0.9, 0.6]), np.ones(4))
    gradient = rng.standard_normal((frame_count, 4))
    curvature = rng.uniform(0, 3, (frame_count, 4))
    deviation = rng.standard_normal((frame_count, 4))
    covariance = sum(
        np.kron(toeplitz(coefficient ** np.arange(frame_count)), np.outer(direction, direction))
        for coefficient, direction in zip(model.ar_coefficients, model.directions.T, strict=True)
    )
    expected = covariance @ np.linalg.solve(
        covariance + np.diag(1 / (0.5 * curvature.ravel())), (deviation + gradient / curvature).ravel()
    )
    actual = update_deviation(deviation, Evidence(gradient, curvature), model, evidence_weight=0.5)
    np.testing.assert_allclose(actual.ravel(), expected, atol=1e-4)


def test_smoother_tracks_drifting_noise_under_speech(rng):
    prior = synthetic_data.generate_prior(rng)
    noise = synthetic_data.generate_drifting_noise(400, 8, rng)
    noisy = np.logaddexp(synthetic_data.sample_speech(prior, 400, rng), noise)
    model = fit_slow_noise(synthetic_data.generate_drifting_noise(4000, 8, rng), direction_count=3, generic_variance=0)
    distortion = estimate_distortion(noisy, prior, iterations=4, channel_order=1)
    track = smooth_noise(noisy, prior, distortion, model, iterations=3, evidence_weight=0.5)
    assert np.std(track - noise) < 0.5 * np.std(distortion.noise - noise)


def test_noise_estimate_updates_only_in_pauses():
    power = to_float32(np.repeat([1.0, 1.8, 100.0], 200)[:, None] * np.ones(5))
    noise = estimate_noise_in_pauses(power, threshold_db=4, memory=0.9)
    np.testing.assert_allclose(noise[[199, 399, 599], 0], [1, 1.8, 1.8], rtol=1e-3)


def test_masked_bands_take_the_sample_shape_at_the_level_of_the_visible_ones():
    noise = np.float32([2, 3, -9])
    log_mel = np.tile(np.float32([2, 3, 5]), (100, 1))
    filled = fill_masked_bands(log_mel, noise, np.float32([10, 10, 4]), masked_fraction=0.1)
    np.testing.assert_allclose(filled, [2, 3, -3.5], atol=0.01)
    np.testing.assert_allclose(fill_masked_bands(log_mel, noise, np.zeros(3), masked_fraction=0), noise)
