from itertools import islice

import numpy as np
import pydantic
import pytest
import soundfile
import soxr

from noisetrack.conditions.codecs import CODEC_NAMES, Codec, encode_waveform

BITRATES = {"opus": 48000, "mp3": 32000, "mp2": 64000, "aac": 32000, "ac3": 96000, "eac3": 96000, "g726": 32000}
CODECS = [Codec(name, BITRATES.get(name)) for name in CODEC_NAMES]


def make_signal(rate, seconds=0.4):
    """Noise under 2 kHz, which every codec passes."""
    noise = np.random.default_rng(0).normal(0, 0.1, round(4000 * seconds))
    return soxr.resample(noise.astype(np.float32), 4000, rate)


@pytest.mark.parametrize("codec", CODECS, ids=CODEC_NAMES)
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_round_trip_keeps_timing_length_and_level(codec, rate):
    samples = make_signal(rate)
    decoded = codec.apply(samples, rate)
    assert (decoded.shape, decoded.dtype) == (samples.shape, np.float32)
    assert np.linalg.norm(decoded) == pytest.approx(np.linalg.norm(samples), rel=1e-4)
    correlation = np.fft.irfft(np.fft.rfft(decoded) * np.fft.rfft(samples).conj())
    lag = min(correlation.argmax(), len(correlation) - correlation.argmax())
    assert lag <= (1e-4 * rate if codec.name == "opus" else 0)  # Opus's speech mode is not linear-phase.
    assert np.corrcoef(decoded[-rate // 50 :], samples[-rate // 50 :])[0, 1] > 0.6
    assert np.abs(decoded - samples).max() > 1e-4


@pytest.mark.parametrize("codec", CODECS, ids=CODEC_NAMES)
def test_short_and_silent_clips_and_repeatability(codec):
    for length in (0, 1, 161):
        samples = make_signal(16000)[:length]
        decoded = codec.apply(samples, 16000)
        assert len(decoded) == length
        assert np.isfinite(decoded).all()
        np.testing.assert_array_equal(decoded, codec.apply(samples, 16000))
    assert not codec.apply(np.zeros(99, np.float32), 16000).any()


@pytest.mark.parametrize(("name", "subtype"), [("G.711", "ULAW"), ("μ-law", "ULAW"), ("PCMA", "ALAW")])
def test_g711_agrees_with_libsndfile(tmp_path, name, subtype):
    samples = make_signal(8000)
    soundfile.write(tmp_path / "a.wav", samples, 8000, subtype)
    expected, _ = soundfile.read(tmp_path / "a.wav")
    # The libraries round differently at the boundaries between code words.
    assert np.mean(np.isclose(Codec(name).apply(samples, 8000), expected, rtol=0.003, atol=0)) > 0.8


def test_peaks_over_full_scale_are_not_clipped():
    samples = 30 * make_signal(8000)
    np.testing.assert_allclose(Codec("alaw").apply(samples, 8000), samples, rtol=0.04, atol=0.02)


@pytest.mark.parametrize(
    ("name", "bitrate"),
    [("mp3", 8000), ("mp3", 144000), ("mp3", 320000), ("opus", 24000), ("opus", 256000), ("g726", 24000)],
)
@pytest.mark.parametrize("rate", [8000, 48000])
def test_packets_have_the_requested_bitrate(name, bitrate, rate):
    encoder = Codec(name, bitrate).open_encoder(rate)
    packet_count = encoder.sample_rate // encoder.frame_size
    packets = islice(encode_waveform(make_signal(encoder.sample_rate, 1), encoder), packet_count)
    seconds = packet_count * encoder.frame_size / encoder.sample_rate
    assert 8 * sum(packet.size for packet in packets) / seconds == pytest.approx(
        bitrate, rel=0.2 if name == "opus" else 0.01
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": "amr"}, "Use one of opus, mp3"),
        ({"name": "opus"}, "requires a bitrate"),
        ({"name": "opus", "bitrate": 12}, "from 6000 to 256000"),
        ({"name": "mp3", "bitrate": 12000}, "8000 or 16000"),
        ({"name": "ulaw", "bitrate": 32000}, "to 64000"),
    ],
)
def test_invalid_settings_name_the_valid_values(settings, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        pydantic.TypeAdapter(Codec).validate_python(settings)
