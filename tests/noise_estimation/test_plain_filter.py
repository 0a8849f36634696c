from types import SimpleNamespace

import numpy as np
import oracles
import pytest
import synthetic_data

from noisetrack.compensation import vts
from noisetrack.compensation.particle import ParticleFilter
from noisetrack.noise_estimation import plain_filter
from noisetrack.noise_estimation.autoregression import fit_autoregression
from noisetrack.noise_estimation.particle_filter import Dynamics

FRAME_COUNT = 60
PARTICLE_COUNT = 25


@pytest.mark.parametrize("order", [0, 1, 3])
@pytest.mark.parametrize("block_frames", [FRAME_COUNT, 20])
def test_filter_equals_printed_equations_for_same_random_numbers(rng, monkeypatch, order, block_frames):
    band_count = 8
    prior = synthetic_data.generate_prior(rng, bands=band_count)
    model = fit_autoregression(synthetic_data.generate_drifting_noise(3000, band_count, rng), order=order)
    noise = synthetic_data.generate_drifting_noise(FRAME_COUNT, band_count, rng)
    noisy = np.logaddexp(synthetic_data.sample_speech(prior, FRAME_COUNT, rng), noise)
    noise_mean = np.full(band_count, -1.0)
    covariances = np.stack([model.innovation_covariance, model.marginal_covariance])
    dynamics = Dynamics.from_autoregression(model)._replace(
        cholesky_factors=np.float32(np.linalg.cholesky(covariances))
    )
    normals = rng.standard_normal((FRAME_COUNT, PARTICLE_COUNT, band_count), np.float32)
    uniforms = rng.random((FRAME_COUNT, PARTICLE_COUNT), np.float32)
    normal_blocks = iter(np.split(normals, FRAME_COUNT // block_frames))
    uniform_blocks = iter(np.split(uniforms, FRAME_COUNT // block_frames))
    replay = SimpleNamespace(standard_normal=lambda *_: next(normal_blocks), random=lambda *_: next(uniform_blocks))
    monkeypatch.setattr(plain_filter, "_DRAWS_PER_BLOCK", (block_frames - 1) * PARTICLE_COUNT * band_count)

    result = plain_filter.filter_noise_plainly(noisy, prior, dynamics, noise_mean, replay)

    speech, noise, dropout = oracles.run_plain_filter(noisy, prior, model, noise_mean, normals, uniforms)
    np.testing.assert_allclose(result.speech, speech, atol=0.02)
    np.testing.assert_allclose(result.noise, noise, atol=0.02)
    np.testing.assert_array_equal(result.dropout, dropout)
    assert order == 0 or 0 < dropout.mean() < 1


def test_printed_filter_uses_no_vts_estimate_and_follows_the_level(rng, monkeypatch):
    monkeypatch.delattr(vts, "estimate_distortion")
    prior = synthetic_data.generate_prior(rng)
    stage = ParticleFilter(likelihood="exact", plain_draws=True, noise_mean="sample")
    sample = synthetic_data.generate_drifting_noise(3000, 8, rng, level=5)
    context = SimpleNamespace(noise_log_mel=sample, parameters={stage.trainables[0]: prior._asdict()})
    noise = synthetic_data.generate_drifting_noise(FRAME_COUNT, 8, rng)
    noisy = np.logaddexp(synthetic_data.sample_speech(prior, FRAME_COUNT, rng), noise)
    estimate_noise = stage.prepare_noise_estimation(context)
    quiet, loud = (estimate_noise(noisy + gain, np.random.default_rng(0)) for gain in (0, 3))
    np.testing.assert_allclose(loud - quiet, 3, atol=0.05)
    assert abs(np.mean(quiet - noise)) < 1.5
