import numpy as np
import pytest
import scipy
import soxr
from synthetic_speech import call_in_new_process, speak_texts

import noisetrack
from noisetrack.api.denoising import make_denoiser


@pytest.fixture(scope="module")
def speech():
    """Twelve seconds of synthetic speech at 16 kHz, with pauses."""
    phrases = call_in_new_process(speak_texts, ["hola, buenos días a todos"] * 7, "m3", 16000)
    phrases = [np.pad(phrase, 5000) for phrase in phrases]
    return np.concatenate(phrases)[:192_001]


def make_rumble(rng, length):
    """Noise under 4 kHz whose level is modulated by 12 dB."""
    low = soxr.resample(rng.standard_normal(length // 2 + 9), 8000, 16000)[:length]
    return (0.015 * low * 2 ** np.sin(np.arange(length) / 9000)).astype(np.float32)


def test_enhance_attenuates_modulated_noise(speech, rng):
    noise = make_rumble(rng, len(speech))
    for sample in (None, make_rumble(rng, 160_000)):
        assert np.var(noisetrack.enhance(speech + noise, 16000, noise=sample) - speech) < 0.4 * noise.var()


def test_track_follows_noise_level(speech, rng):
    track = noisetrack.track_noise(speech + make_rumble(rng, len(speech)), 16000)
    assert track.noise.shape == (len(track.times), len(track.frequencies))
    assert np.corrcoef(track.noise.mean(axis=1), np.sin(track.times * 16000 / 9000))[0, 1] > 0.9


def compute_attenuation_db(before, after):
    return 10 * np.log10(np.sum(np.abs(before) ** 2) / np.sum(np.abs(after) ** 2))


@pytest.mark.parametrize("length", [1, 300, 81_920, 114_687, 114_688])
def test_length_is_preserved(rng, length):
    enhanced = noisetrack.enhance(make_rumble(rng, length), 16000)
    assert enhanced.shape == (length,)
    assert np.isfinite(enhanced).all()


def test_high_band_loses_noise_and_keeps_fricatives(speech, rng):
    def select_high_band(samples):
        return scipy.signal.sosfiltfilt(scipy.signal.butter(12, 4300, "highpass", fs=16000, output="sos"), samples)

    noise = 0.005 * rng.standard_normal(len(speech))
    enhanced = select_high_band(noisetrack.enhance(speech + noise, 16000))
    high_speech = select_high_band(speech)
    high_noise = select_high_band(noise)
    assert compute_attenuation_db(high_noise[speech == 0], enhanced[speech == 0]) > 10
    assert compute_attenuation_db(high_noise, enhanced - high_speech) > 4
    assert enhanced @ high_speech > 0.75 * high_speech @ high_speech


@pytest.mark.parametrize("position", [0, 30_000, 64_000])
@pytest.mark.parametrize("dither", [0, 1])
def test_digital_silence_is_not_taken_for_the_noise(speech, rng, position, dither):
    clean = speech[:64_000]
    noisy = clean + 0.02 * rng.standard_normal(len(clean))
    silence = dither * rng.integers(-1, 2, 16_000) / 32768
    enhanced = noisetrack.enhance(np.insert(noisy, position, silence), 16000)
    enhanced = np.delete(enhanced, slice(position, position + len(silence)))
    expected_db = compute_attenuation_db(noisy[clean == 0], noisetrack.enhance(noisy, 16000)[clean == 0])
    assert expected_db > 12
    assert compute_attenuation_db(noisy[clean == 0], enhanced[clean == 0]) == pytest.approx(expected_db, abs=1)


def test_clean_speech_between_digital_silences_is_preserved(speech):
    assert compute_attenuation_db(speech, noisetrack.enhance(speech, 16000) - speech) > 15


@pytest.mark.parametrize("rate", [8000, 11025, 16001, 44100, 384_000])
def test_white_noise_is_attenuated_at_any_rate(speech, rng, rate):
    clean = soxr.resample(speech[:32_000], 16000, rate)
    noise = 0.5 * clean.std() * rng.standard_normal(len(clean))
    assert compute_attenuation_db(noise, noisetrack.enhance(clean + noise, rate) - clean) > 5


def test_signal_over_8_khz_is_kept_during_speech(speech, rng):
    wide_speech = soxr.resample(speech[:64_000], 16000, 48000)
    high_pass = scipy.signal.butter(12, 9000, "highpass", fs=48000, output="sos")
    high_speech = scipy.signal.sosfiltfilt(high_pass, wide_speech * np.cos(np.arange(len(wide_speech)) * np.pi * 0.75))
    noise = 0.005 * rng.standard_normal(len(wide_speech))
    enhanced = scipy.signal.sosfiltfilt(high_pass, noisetrack.enhance(wide_speech + 0.3 * high_speech + noise, 48000))
    assert compute_attenuation_db(scipy.signal.sosfiltfilt(high_pass, noise), enhanced - 0.3 * high_speech) > 5


def test_notes_that_change_too_fast_to_track_are_attenuated(speech, rng):
    times = np.arange(4000) / 16000
    pitches = 220 * 2 ** (rng.integers(0, 24, (16, 1)) / 12)
    notes = sum(np.sin(2 * np.pi * order * pitches * times) / order for order in (1, 2, 3)) * np.exp(-8 * times)
    clean = speech[: notes.size]
    noise = notes.ravel() * 0.5 * clean.std() / notes.std()
    assert compute_attenuation_db(noise, noisetrack.enhance(clean + noise, 16000) - clean) > 6


def test_noise_without_speech_is_attenuated(rng):
    noise = make_rumble(rng, 48_000)
    assert compute_attenuation_db(noise, noisetrack.enhance(noise, 16000)) > 20


@pytest.mark.parametrize("scale", [1e-6, 1e4])
def test_output_is_proportional_to_the_input_level(speech, rng, scale):
    noisy = speech[:32_000] + make_rumble(rng, 32_000)
    expected = noisetrack.enhance(noisy, 16000)
    np.testing.assert_allclose(noisetrack.enhance(scale * noisy, 16000) / scale, expected, atol=1e-4)


def test_noise_sample_changes_the_output_but_its_level_does_not(speech, rng):
    noisy = speech[:32_000] + make_rumble(rng, 32_000)
    sample = make_rumble(rng, 32_000)
    expected = noisetrack.enhance(noisy, 16000, noise=sample)
    np.testing.assert_allclose(noisetrack.enhance(noisy, 16000, noise=30 * sample), expected, atol=1e-4)
    assert not np.allclose(noisetrack.enhance(noisy, 16000), expected, atol=1e-3)


def test_stream_is_independent_of_block_sizes_and_its_spectra_match_the_track(speech, rng):
    noisy = speech + make_rumble(rng, len(speech))
    blocks = list(make_denoiser(16000).denoise_stream(np.array_split(noisy[:, None], 37)))
    samples = np.concatenate([block.samples[:, 0] for block in blocks])
    np.testing.assert_allclose(samples, noisetrack.enhance(noisy, 16000), atol=1e-6)
    _, noise, _ = np.concatenate([block.compute_spectra() for block in blocks], axis=1)
    np.testing.assert_allclose(10 * np.log10(np.e) * noise, noisetrack.track_noise(noisy, 16000).noise, atol=1e-3)


def test_channels_are_independent(speech, rng):
    channels = np.column_stack([speech[:40_000], 0.05 * speech[40_000:80_000]]) + 0.001 * rng.standard_normal(
        (40_000, 2)
    )
    expected = np.column_stack([noisetrack.enhance(channel, 16000) for channel in channels.T])
    np.testing.assert_allclose(noisetrack.enhance(channels, 16000), expected, atol=1e-6)


@pytest.mark.parametrize(("dtype", "zero", "scale"), [("int16", 0, 2**15), ("int32", 0, 2**31), ("uint8", 128, 128)])
def test_integer_arrays_keep_their_type_and_scale(speech, rng, dtype, zero, scale):
    integers = ((0.5 * speech[:20_000] + 0.02 * rng.standard_normal(20_000)) * scale + zero).astype(dtype)
    enhanced = noisetrack.enhance(integers, 16000)
    assert enhanced.dtype == dtype
    expected = noisetrack.enhance((integers.astype(float) - zero) / scale, 16000)
    np.testing.assert_allclose((enhanced.astype(float) - zero) / scale, expected, atol=0.5 / scale + 1e-6)


def test_zero_input_gives_zero_output():
    assert not noisetrack.enhance(np.zeros((9000, 2)), 8000).any()


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (np.ones((2, 999)), 8000, "transpose"),
        ([0.0, np.nan], 8000, "NaN"),
        ([], 8000, "array of samples"),
        ([0.1], 8, "Resample"),
    ],
)
def test_invalid_arrays_raise_input_error(samples, rate, message):
    with pytest.raises(noisetrack.InputError, match=message):
        noisetrack.enhance(samples, rate)
