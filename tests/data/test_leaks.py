from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from scipy import signal

from noisetrack.data.custom_corpus import find_audio_problems
from noisetrack.data.leaks import measure_shared_seconds
from noisetrack.data.manifest_entry import ManifestEntry
from noisetrack.data.noise_files import check_length, split_noise
from noisetrack.errors import InputError
from noisetrack.features.spectrum import FrontEnd

RATE = 8000


def synthesize_take(seed):
    """Return a take of one word: the same formants and pitch contour each time, with its own jitter and breath."""
    rng = np.random.default_rng(seed)
    pitch = np.linspace(140, 100, 4800) * (1 + 0.02 * rng.standard_normal(24).repeat(200))
    samples = np.diff(np.floor(np.cumsum(pitch) / RATE), prepend=0) + 0.02 * rng.standard_normal(len(pitch))
    samples = sum(signal.lfilter(*signal.iirpeak(formant, 5, fs=RATE), samples) for formant in (600, 1200, 2500))
    return 0.5 * np.hanning(len(samples)) * samples / abs(samples).max()


def create_entry(path, **options):
    return ManifestEntry(path.name, "ana", "one", ("one",), path, f"list of {path.name}", **options)


def write_take(path, samples, rate=RATE, subtype=None):
    soundfile.write(path, samples, rate, subtype)
    return create_entry(path)


@pytest.fixture
def takes(tmp_path):
    return [write_take(tmp_path / f"take-{seed}.wav", synthesize_take(seed)) for seed in range(30)]


def test_takes_of_one_word_are_not_copies(takes):
    assert list(find_audio_problems({"train": takes[:20], "dev": takes[20:25], "test": takes[25:]}, RATE)) == []


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "alter"),
    [
        ("gain.wav", 8000, None, lambda samples: -0.3 * samples),
        ("shifted.wav", 8000, None, lambda samples: np.pad(samples, (9001, 12_000))),
        ("trimmed.wav", 8000, None, lambda samples: samples[1111:-700]),
        ("resampled.flac", 44_100, None, np.copy),
        ("mu-law.wav", 8000, "ULAW", np.copy),
        ("coded.mp3", 16_000, None, np.copy),
        ("coded.ogg", 48_000, "OPUS", np.copy),
    ],
)
@pytest.mark.parametrize(("first_part", "second_part"), [("train", "test"), ("dev", "test"), ("train", "dev")])
def test_altered_copy_is_refused_with_both_files(tmp_path, takes, name, rate, subtype, alter, first_part, second_part):
    copy = write_take(tmp_path / name, soxr.resample(alter(synthesize_take(0)), RATE, rate), rate, subtype)
    (problem,) = find_audio_problems({second_part: takes[:2], first_part: [*takes[2:6], copy]}, 16_000)
    assert f"take-0.wav is in {second_part}, and the same audio is in {first_part}" in problem
    assert name in problem


@pytest.mark.parametrize(
    ("span", "channel", "problem_count"), [((0.9, 1.8), 0, 1), ((1.15, 1.8), 0, 0), ((0, 1.2), 1, 0)]
)
def test_overlapping_spans_of_one_channel_are_refused(tmp_path, span, channel, problem_count):
    path = tmp_path / "call.wav"
    write_take(path, np.concatenate([synthesize_take(seed) for seed in range(6)]).reshape(2, -1).T)
    parts = {
        "train": [create_entry(path, span=(0, 1.2), channel=0)],
        "test": [create_entry(path, span=span, channel=channel)],
    }
    assert len(list(find_audio_problems(parts, RATE))) == problem_count


def test_shared_noise_is_measured_across_gain_rate_and_shift(rng):
    noise = signal.lfilter([1], [1, -0.9], rng.standard_normal(30 * 16_000))
    learned = soxr.resample(soxr.resample(noise[37 : 20 * 16_000], 16_000, 11_025), 11_025, 16_000)
    assert measure_shared_seconds(0.1 * noise[13 * 16_000 :], learned, 16_000) == pytest.approx(7, abs=1)
    assert measure_shared_seconds(noise[20 * 16_000 :], learned, 16_000) == 0


@pytest.mark.parametrize("hiss_level", [0, 0.01])
@pytest.mark.parametrize(("frequency", "harmonic_count"), [(1000, 1), (50, 70), (59.97, 10), (50, 1), (60, 3)])
def test_steady_hum_is_not_shared_noise(rng, frequency, harmonic_count, hiss_level):
    phases = 2 * np.pi * frequency * np.arange(8 * RATE) / RATE
    hum = sum(np.sin(number * phases) / number for number in range(1, harmonic_count + 1))
    assert measure_shared_seconds(*np.split(hum + hiss_level * rng.standard_normal(len(hum)), 2), RATE) == 0


def test_split_noise_refuses_loop_and_silence(rng):
    def split_samples(samples, check_repeats=True):
        pieces = [samples.astype(np.float32)]
        return split_noise(pieces, FrontEnd(), train_seconds=8, check_repeats=check_repeats, name="fan", files=[])

    noise = 0.1 * rng.standard_normal(20 * RATE)
    loop = np.resize(noise[:50_001], len(noise))
    assert len(split_samples(noise).test) == len(split_samples(loop, check_repeats=False).test) == 12 * RATE
    with pytest.raises(InputError, match=r"loops: (9\d|100)%"):
        split_samples(loop)
    with pytest.raises(InputError, match="silent in its training part"):
        split_samples(0 * noise)


def test_short_test_noise_is_refused_with_usable_train_seconds():
    with pytest.raises(InputError, match=r"short\.flac is too short.*lower train_seconds to 52 "):
        check_length(62, train_seconds=60, name="short", files=[Path("short.flac")])
    check_length(62, train_seconds=52, name="short", files=[])
