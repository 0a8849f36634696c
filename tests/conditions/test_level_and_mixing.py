import numpy as np
import pytest
import synthetic_data
from hypothesis import given
from hypothesis import strategies as st
from pyvoicebox import v_activlev

from noisetrack.conditions.channel import apply_impulse_response, design_impulse_response
from noisetrack.conditions.filtering import apply_band_pass
from noisetrack.conditions.level import compute_active_level, compute_rms_level
from noisetrack.conditions.mixing import Mixer, add_noise


def generate_tone(frequency, seconds=2.0):
    return np.sin(2 * np.pi * frequency * np.arange(round(8000 * seconds)) / 8000).astype(np.float32)


def test_active_level_of_steady_tone_equals_rms():
    assert compute_active_level(0.1 * generate_tone(1000, 10), 8000) == pytest.approx(-23.01, abs=0.05)


def test_active_level_ignores_pauses():
    padded = np.pad(0.1 * generate_tone(1000, 10), 80_000)
    assert compute_active_level(padded, 8000) == pytest.approx(-23.01, abs=0.15)
    assert compute_rms_level(padded) < -27


def test_active_level_agrees_with_voicebox(rng):
    speech = np.pad(synthetic_data.generate_bursts(rng, 6), 4000) + 1e-4 * rng.standard_normal(56_000)
    expected = np.ravel(v_activlev(speech, 8000, "0d")[0])[0]
    assert compute_active_level(speech, 8000) == pytest.approx(expected, abs=0.1)


@given(snr=st.floats(-20, 60), seconds=st.floats(0.5, 8), gain=st.floats(1e-3, 30))
def test_measured_snr_matches_target(snr, seconds, gain):
    """Covers noise that is shorter than the speech, and mixtures above full scale."""
    rng = np.random.default_rng(1)
    speech = np.float32(gain) * synthetic_data.generate_bursts(rng)
    noise_length = round(8000 * seconds)
    noise = (rng.standard_normal(noise_length) * np.linspace(0.1, 2, noise_length)).astype(np.float32)
    placement = Mixer(noise).draw_placement(len(speech), compute_active_level(speech, 8000), snr, rng)
    added_noise = add_noise(speech, noise, placement).astype(float) - speech
    assert compute_active_level(speech, 8000) - 10 * np.log10(np.mean(added_noise**2)) == pytest.approx(snr, abs=0.01)


def test_mixer_skips_silent_segments(rng):
    noise = np.zeros(400_000, np.float32)
    noise[300_000:300_500] = rng.standard_normal(500)
    for _ in range(20):
        placement = Mixer(noise).draw_placement(800, -26, 4, rng)
        assert compute_rms_level(add_noise(np.zeros(800, np.float32), noise, placement)) == pytest.approx(-30)


@pytest.mark.parametrize(
    ("frequency", "min_gain_db", "max_gain_db"),
    [(1000, -0.1, 0.1), (300, -3.2, -2.8), (3400, -3.2, -2.8), (100, -99, -35)],
)
def test_band_pass_gain_in_telephone_band(frequency, min_gain_db, max_gain_db):
    samples = generate_tone(frequency)
    filtered = apply_band_pass(samples + 0.5, 8000, (300, 3400))
    assert min_gain_db < compute_rms_level(filtered[800:]) - compute_rms_level(samples) < max_gain_db


def test_channel_applies_gains_without_delay():
    response = design_impulse_response([(500, -12), (2500, 6)], 8000)
    samples = generate_tone(1500)
    expected = 10 ** (-3 / 20) * samples
    np.testing.assert_allclose(apply_impulse_response(samples, response)[99:-99], expected[99:-99], atol=0.01)
