import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import logsumexp
from scipy.stats import multivariate_normal, multivariate_t

from noisetrack._common.arrays import to_float32
from noisetrack.features.cepstra import get_dct_matrix
from noisetrack.recognizers.hmm.adaptation.model_vts import compute_residuals, reestimate_distortion
from noisetrack.recognizers.hmm.adaptation.pmc import LogNormalModel
from noisetrack.recognizers.hmm.adaptation.taylor import CepstralDistortion, TaylorModel
from noisetrack.recognizers.hmm.adaptation.voice import adapt_clean_means
from noisetrack.recognizers.hmm.gaussians import Gaussians

BANDS = 12
CEPSTRA = 5
DCT = get_dct_matrix(BANDS, CEPSTRA).astype(float)
STEP = 1e-6


def generate_model_and_distortion(rng, *, density_count=4):
    shape = (density_count, 2, 3 * CEPSTRA)
    clean = Gaussians(rng.dirichlet([5, 5], density_count), rng.normal(0, 3, shape), rng.uniform(0.3, 1, shape))
    noise = DCT @ rng.normal(0, 1, CEPSTRA)
    noise_deltas = rng.normal(0, 0.2, (2, BANDS))
    return clean, CepstralDistortion(noise, np.full(BANDS, 0.4), rng.uniform(0.3, 0.6, 3 * CEPSTRA), noise_deltas)


def sample_frames(gaussians, rng):
    """Return features drawn from two-component `gaussians`, and each frame's density."""
    alignment = rng.integers(len(gaussians.weights), size=20_000)
    components = (rng.random(len(alignment)) < gaussians.weights[alignment, 1]).astype(int)
    deviations = np.sqrt(gaussians.variances[alignment, components])
    return to_float32(rng.normal(gaussians.means[alignment, components], deviations)), alignment


def linearize_numerically(mean, variance, distortion, *, sharpness):
    """Return one Gaussian's noisy mean and covariance in each stream, with Jacobians by finite differences."""

    def add_noise(speech_offset=0, noise_offset=0):
        speech = DCT @ (mean[:CEPSTRA] + speech_offset) + distortion.channel
        return np.logaddexp(sharpness * speech, sharpness * (distortion.noise + noise_offset)) @ DCT / sharpness

    def compute_derivative(speech_direction, noise_direction):
        return (add_noise(STEP * speech_direction, STEP * noise_direction) - add_noise()) / STEP

    speech_jacobian = np.array([compute_derivative(direction, 0) for direction in np.eye(CEPSTRA)]).T
    noise_jacobian = np.array([compute_derivative(0, direction) for direction in DCT.T]).T
    means = [add_noise(), *map(compute_derivative, mean.reshape(3, -1)[1:], distortion.noise_deltas, strict=True)]
    covariances = [
        speech_jacobian * speech @ speech_jacobian.T + noise_jacobian * noise @ noise_jacobian.T
        for speech, noise in zip(variance.reshape(3, -1), distortion.noise_variance.reshape(3, -1), strict=True)
    ]
    return means, covariances


@pytest.mark.parametrize("sharpness", [0.5, 1])
def test_taylor_moments_match_finite_differences(rng, sharpness):
    clean, distortion = generate_model_and_distortion(rng)
    noisy = TaylorModel(clean, BANDS, sharpness=sharpness).apply_distortion(distortion)
    for index in np.ndindex(4, 2):
        means, covariances = linearize_numerically(
            clean.means[index], clean.variances[index], distortion, sharpness=sharpness
        )
        np.testing.assert_allclose(noisy.means[index], np.ravel(means), atol=1e-3)
        np.testing.assert_allclose(
            noisy.variances[index], np.diagonal(covariances, axis1=1, axis2=2).ravel(), atol=1e-3
        )


@pytest.mark.parametrize("degrees_of_freedom", [6, 300])
def test_student_t_scores_match_scipy(rng, degrees_of_freedom):
    clean, distortion = generate_model_and_distortion(rng, density_count=40)
    features = to_float32(rng.normal(0, 1, (3, 3 * CEPSTRA)))
    densities = np.arange(2, 37)
    expected = np.zeros((3, 35, 2))
    for column, component in np.ndindex(35, 2):
        index = (densities[column], component)
        means, covariances = linearize_numerically(clean.means[index], clean.variances[index], distortion, sharpness=1)
        for stream, mean, covariance in zip(np.hsplit(features, 3), means, covariances, strict=True):
            scale_matrix = np.diag(np.diag(covariance))
            student = multivariate_t(mean, scale_matrix, degrees_of_freedom)
            log_normalizer = multivariate_normal(mean, scale_matrix).logpdf(mean)
            expected[:, column, component] += student.logpdf(stream) - student.logpdf(mean) + log_normalizer
    actual = TaylorModel(clean, BANDS, sharpness=1).score_densities(
        features, distortion, densities, degrees_of_freedom=degrees_of_freedom
    )
    np.testing.assert_allclose(actual, logsumexp(expected, axis=2, b=clean.weights[densities]), rtol=1e-3)


def test_pmc_matches_monte_carlo_moments(rng):
    clean, distortion = generate_model_and_distortion(rng)
    noisy = LogNormalModel(clean, BANDS, sharpness=1.0).apply_distortion(distortion)
    for index in np.ndindex(4, 2):
        speech = rng.normal(clean.means[index][:CEPSTRA], np.sqrt(clean.variances[index][:CEPSTRA]), (50_000, CEPSTRA))
        noise = rng.normal(0, np.sqrt(distortion.noise_variance[:CEPSTRA]), speech.shape)
        mixtures = np.logaddexp(speech @ DCT.T + distortion.channel, noise @ DCT.T + distortion.noise) @ DCT
        np.testing.assert_allclose(noisy.means[index][:CEPSTRA], mixtures.mean(axis=0), atol=0.04)
        np.testing.assert_allclose(noisy.variances[index][:CEPSTRA], mixtures.var(axis=0), rtol=0.08)


def test_pmc_without_noise_returns_clean_model(rng):
    clean, distortion = generate_model_and_distortion(rng)
    negligible = CepstralDistortion(np.full(BANDS, -40.0), np.zeros(BANDS), distortion.noise_variance)
    noisy = LogNormalModel(clean, BANDS, sharpness=0.5).apply_distortion(negligible)
    np.testing.assert_allclose(noisy.means, clean.means, atol=1e-3)
    np.testing.assert_allclose(noisy.variances, clean.variances, atol=1e-3)


def test_reestimation_recovers_noise_channel_and_variances(rng):
    clean, expected = generate_model_and_distortion(rng, density_count=60)
    expected = expected._replace(noise_deltas=None)
    taylor_model = TaylorModel(clean, BANDS, sharpness=1)
    features, alignment = sample_frames(taylor_model.apply_distortion(expected), rng)
    estimate = CepstralDistortion(expected.noise + 0.6, np.zeros(BANDS), 2 * expected.noise_variance)
    for _ in range(10):
        noisy = taylor_model.apply_distortion(estimate)
        residuals = compute_residuals(taylor_model, estimate, noisy, features, alignment)
        estimate = reestimate_distortion(taylor_model, estimate, residuals, prior_precision=0)
    np.testing.assert_allclose(estimate.noise, expected.noise, atol=0.04)
    np.testing.assert_allclose(estimate.channel, expected.channel, atol=0.04)
    np.testing.assert_allclose(estimate.noise_variance, expected.noise_variance, rtol=0.12)


def test_mean_adaptation_recovers_speaker_transform_in_noise(rng):
    clean, distortion = generate_model_and_distortion(rng, density_count=60)
    matrix = block_diag(*np.eye(CEPSTRA) + rng.normal(0, 0.05, (3, CEPSTRA, CEPSTRA)))
    expected_means = np.concatenate([clean.means[:3], clean.means[3:] @ matrix + 0.3])
    speaker_model = TaylorModel(Gaussians(clean.weights, expected_means, clean.variances), BANDS, sharpness=1)
    features, alignment = sample_frames(speaker_model.apply_distortion(distortion), rng)
    estimate = clean
    for _ in range(4):
        taylor_model = TaylorModel(estimate, BANDS, sharpness=1)
        noisy = taylor_model.apply_distortion(distortion)
        residuals = compute_residuals(taylor_model, distortion, noisy, features, alignment)
        estimate = adapt_clean_means(estimate, [residuals], prior_frames=1)
    assert np.std(estimate.means - expected_means) < 0.1 * np.std(clean.means - expected_means)


def test_mean_adaptation_without_data_is_identity(rng):
    clean, _ = generate_model_and_distortion(rng)
    np.testing.assert_array_equal(adapt_clean_means(clean, [], prior_frames=1).means, clean.means)
