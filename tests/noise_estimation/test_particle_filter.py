from types import SimpleNamespace

import numpy as np
import oracles
import pytest
import synthetic_data
from scipy.special import logsumexp, ndtri

from noisetrack._common.arrays import to_float32
from noisetrack.noise_estimation.autoregression import Autoregression, fit_autoregression
from noisetrack.noise_estimation.draws import Draws, draw_pairs, draw_unconstrained, draw_uniform_integers
from noisetrack.noise_estimation.particle_filter import Dynamics, filter_noise
from noisetrack.noise_estimation.shortlist import select_highest
from noisetrack.noise_estimation.smoother import estimate_clean_speech
from noisetrack.noise_estimation.speech_prior import SpeechPrior


def compute_rms(values):
    return np.sqrt(np.mean(np.square(values)))


def simulate_mixture(rng, *, order, band_count=8, frame_count=150):
    """Return noisy log-mel spectra, with the true noise and the models that generated them."""
    prior = synthetic_data.generate_prior(rng, bands=band_count)
    noise = synthetic_data.generate_drifting_noise(frame_count, band_count, rng)
    model = fit_autoregression(synthetic_data.generate_drifting_noise(3000, band_count, rng), order=order)
    noisy = np.logaddexp(synthetic_data.sample_speech(prior, frame_count, rng), noise)
    return SimpleNamespace(prior=prior, model=model, noise=noise, noisy=noisy, noise_mean=np.full(band_count, -1.0))


def filter_mixture(mixture, rng, **options):
    dynamics = Dynamics.from_autoregression(mixture.model)
    return filter_noise(mixture.noisy, mixture.prior, dynamics, mixture.noise_mean, rng, **options)


@pytest.mark.parametrize(("exact", "order"), [(False, 0), (False, 1), (False, 3), (True, 2)])
def test_filter_converges_to_oracle(rng, exact, order):
    mixture = simulate_mixture(rng, order=order, band_count=3, frame_count=60)
    if exact:  # Unguided draws converge only where Eq. 12 has no narrow peak.
        log_weights, means, variances = mixture.prior
        mixture.prior = SpeechPrior(log_weights[1:], abs(means[1:]) - 1, variances[1:])
        speech = synthetic_data.sample_speech(mixture.prior, 60, rng)
        mixture.noisy = np.logaddexp(speech, synthetic_data.generate_drifting_noise(60, 3, rng))
    expected_speech, expected_noise = oracles.run_particle_filter(
        mixture.noisy, mixture.prior, mixture.model, mixture.noise_mean, rng, exact=exact, particles=15_000
    )
    for guided in {False, exact}:
        result = filter_mixture(mixture, rng, exact=exact, guided=guided, particles=15_000)
        assert compute_rms(result.noise - expected_noise) < 0.06
        assert compute_rms(result.speech - expected_speech) < 0.06
    assert compute_rms(expected_noise - mixture.noise_mean) > 0.4


def test_unconstrained_draws_match_normal_quantiles():
    uniforms = np.stack([np.arange(1 << 16, dtype=np.uint16)] * 2)
    uniforms[1] *= 40_503
    cholesky = to_float32([[0.5, 0], [-1, 2]])
    noise = np.ones(uniforms.shape, np.float32)
    draw_unconstrained(noise, cholesky, uniforms, np.empty_like(noise), noise)
    np.testing.assert_allclose(noise, 1 + cholesky @ ndtri((uniforms + 0.5) / (1 << 16)), atol=1e-3)


@pytest.mark.parametrize("particles", [1, 25, 33])
def test_padding_columns_have_zero_weight(rng, particles):
    mixture = simulate_mixture(rng, order=1)
    # The speech masks the noise, so all particles have equal weights.
    mixture.prior = mixture.prior.apply_channel(20)
    mixture.noisy += 20
    result = filter_mixture(mixture, rng, exact=False, particles=particles)
    np.testing.assert_allclose(result.sample_size, particles, rtol=0.01)


def test_guided_draws_integrate_eq_12_at_narrow_peak(rng):
    """In two bands, the mean weight must equal the marginal likelihood by quadrature over r = n - x."""
    y = np.array([0.3, 1.0])
    covariance = np.array([[0.5, 0.3], [0.3, 0.6]])
    speech_mean = np.array([-7.0, 0.5])
    speech_std = np.array([0.7, 0.8])
    r = np.stack(np.meshgrid(*[np.linspace(-14, 14, 561)] * 2), axis=-1).reshape(-1, 2)
    n = y - np.logaddexp(0, -r)
    x = y - np.logaddexp(0, r)
    log_density = -0.5 * np.einsum("pi,ij,pj->p", n, np.linalg.inv(covariance), n)
    log_density -= 0.5 * np.linalg.slogdet(2 * np.pi * covariance)[1]
    log_density += oracles.compute_log_normal(x, speech_mean, speech_std**2).sum(axis=1)
    expected = logsumexp(log_density) + 2 * np.log(0.05)

    width = 32 * 2000
    draws = Draws(
        noise=np.zeros((2, width), np.float32),
        speech=to_float32(np.tile(speech_mean[:, None], width)),
        speech_stds=to_float32(np.tile(speech_std[:, None], width)),
        normals=np.empty((2, width), np.float32),
    )
    log_weights = np.zeros((1, width), np.float32)
    cholesky = to_float32(np.linalg.cholesky(covariance))
    draw_pairs(to_float32(y), cholesky, draw_uniform_integers(rng, (2, width)), draws, log_weights, guided=True)
    assert logsumexp(log_weights) - np.log(width) == pytest.approx(expected, abs=0.02)
    np.testing.assert_allclose(np.logaddexp(draws.noise, draws.speech).T - y, 0, atol=1e-3)


@pytest.mark.parametrize("exact", [False, True])
def test_order_1_has_lower_error_than_noise_mean(rng, exact):
    mixture = simulate_mixture(rng, order=1, frame_count=600)
    result = filter_mixture(mixture, rng, exact=exact)
    assert compute_rms(result.noise - mixture.noise) < 0.6 * compute_rms(mixture.noise - mixture.noise_mean)
    assert 1 <= result.sample_size.min() <= result.sample_size.max() <= 25.001


def test_dropout_matches_probability_of_no_feasible_draw(rng):
    """With the observation at the noise mean, a draw is feasible in five independent bands with probability 1/32."""
    dynamics = Dynamics.from_autoregression(Autoregression(np.zeros(5), np.zeros((5, 0)), np.eye(5), np.eye(5)))
    prior = synthetic_data.generate_prior(rng, bands=5)
    result = filter_noise(np.zeros((4000, 5)), prior, dynamics, np.zeros(5), rng, exact=True)
    assert result.dropout.mean() == pytest.approx((31 / 32) ** 25, abs=0.03)
    assert np.isfinite(result.speech).all()
    assert (result.noise <= 1e-4).all()


def test_shortlist_approximates_full_sum(rng):
    prior = synthetic_data.generate_prior(rng, gaussians=128, bands=16)
    dynamics = Dynamics.from_autoregression(
        fit_autoregression(synthetic_data.generate_drifting_noise(3000, 16, rng), order=1)
    )
    noisy = np.logaddexp(
        synthetic_data.sample_speech(prior, 200, rng), synthetic_data.generate_drifting_noise(200, 16, rng)
    )

    def estimate_speech(candidates):
        filter_rng = np.random.default_rng(1)
        return filter_noise(
            noisy, prior, dynamics, np.full(16, -1.0), filter_rng, exact=False, candidates=candidates
        ).speech

    expected = estimate_speech(128)
    assert compute_rms(estimate_speech(16) - expected) < 0.03 * compute_rms(noisy - expected)


def test_masked_speech_estimate_averages_all_masked_gaussians(rng):
    """Sixty Gaussians lie far below the noise. The 16 with the highest weights would give an estimate of -18.7."""
    means = np.r_[np.linspace(-20, -10, 60), np.linspace(10, 20, 196)][:, None].repeat(8, axis=1)
    prior = SpeechPrior(to_float32(-1e-3 * np.arange(256)), to_float32(means), np.ones((256, 8), np.float32))
    model = Autoregression(np.zeros(8), np.zeros((8, 0)), 0.1 * np.eye(8), 0.1 * np.eye(8))
    noisy = np.zeros((20, 8), np.float32)
    result = filter_noise(noisy, prior, Dynamics.from_autoregression(model), np.zeros(8), rng, exact=False)
    np.testing.assert_allclose(result.speech, -15.05, atol=0.25)
    np.testing.assert_allclose(estimate_clean_speech(noisy, noisy, np.ones(8, np.float32), prior), -15.05, atol=0.1)


@pytest.mark.parametrize(
    "values", [np.arange(40), np.zeros(40), -1e3 * np.arange(40), np.r_[np.zeros(30), np.ones(10)]]
)
def test_shortlist_contains_maximum_without_duplicates(values):
    indices = np.empty(8, np.uint32)
    select_highest(to_float32(values), indices)
    assert len(set(indices)) == 8
    assert values[indices].max() == values.max()
