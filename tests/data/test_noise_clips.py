import shutil

import numpy as np
import pytest
import soundfile

from noisetrack.data import noise_clips
from noisetrack.errors import InputError

RATE = 8000


def write_tone(path, frequency, *, seconds=3, amplitude=0.1, padding_seconds=0):
    path.parent.mkdir(exist_ok=True)
    tone = amplitude * np.cos(2 * np.pi * frequency * np.arange(seconds * RATE) / RATE)
    soundfile.write(path, np.pad(tone, padding_seconds * RATE), RATE)


def read_clips(directory, train_seconds=60):
    return noise_clips.read_noise_clips(directory, rate=RATE, band=(50, 4000), train_seconds=train_seconds, name="n")


def find_frequencies(samples):
    """Return the multiples of 50 Hz that hold energy, even that of 10 ms of a tone."""
    powers = np.abs(np.fft.rfft(samples)) ** 2
    energies = np.bincount(np.rint(np.fft.rfftfreq(len(samples), 1 / RATE) / 50).astype(int), powers)
    return set(50 * np.flatnonzero(energies > 0.003 * energies.max()))


@pytest.mark.parametrize(
    "template",
    [
        "class{label}/1-{recording}-{letter}.ogg",
        "audio/1-{recording}-{letter}-{label}.wav",
        "fold1/{recording}-{label}-0-{take}.wav",
        "class{label}/ROOM{recording}/ch0{take}.wav",
        "class{label}/noise-free-sound-{recording}.{suffix}",
    ],
)
def test_takes_stay_together_and_classes_are_spread(tmp_path, template):
    origins = {}
    for recording in range(15):
        for take, suffix in enumerate(("wav", "flac")):
            name = template.format(
                label=recording % 3, recording=recording, take=take, letter="AB"[take], suffix=suffix
            )
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            origins[path] = recording
    parts = noise_clips.split_recordings(tmp_path)
    assert {part: len(recordings) for part, recordings in parts.items()} == {"train": 6, "dev": 3, "test": 6}
    for recordings in parts.values():
        assert all(origins[first] == origins[second] for first, second in recordings)
        assert {origins[recording[0]] % 3 for recording in recordings[:3]} == {0, 1, 2}


def test_parts_are_disjoint_levelled_and_continuous(tmp_path):
    for index in range(10):
        options = {"seconds": 3 + index % 3, "amplitude": 0.5 / (1 + 9 * index), "padding_seconds": index % 3}
        write_tone(tmp_path / f"{index}.wav", 100 + 50 * index, **options)
    parts = read_clips(tmp_path)
    signals = [parts.get_training_samples("dev"), parts.get_mixing_samples("dev"), parts.test]
    train, dev, test = map(find_frequencies, signals)
    assert len(train) + len(dev) + len(test) == len(train | dev | test) >= 9
    for samples in signals:
        assert samples[0] == pytest.approx(0, abs=1e-6) == samples[-1]
        blocks = samples[: len(samples) // 800 * 800].reshape(-1, 800)
        np.testing.assert_allclose(20 * np.log10(blocks.std(axis=1)), noise_clips.CLIP_LEVEL_DBOV, atol=1)
        # The highest tone's second difference is 0.19 of its amplitude; that of a step would be about 1.
        assert np.abs(np.diff(samples, 2)).max() < 0.3 * np.sqrt(2) * samples.std()


def test_lengths_are_bounded_and_long_recordings_share_a_part(tmp_path, monkeypatch):
    monkeypatch.setattr(noise_clips, "MAX_TEST_SECONDS", 12)
    for index in range(5):
        write_tone(tmp_path / f"{index}.wav", 200 + 200 * index, seconds=20)
    parts = read_clips(tmp_path, train_seconds=9)
    assert (len(parts.train) / RATE, len(parts.test) / RATE) == pytest.approx((9, 12), abs=0.1)
    assert len(find_frequencies(parts.test)) == 2


def test_too_few_recordings_and_identical_copies_are_refused(tmp_path):
    with pytest.raises(InputError, match="is not a directory"):
        read_clips(tmp_path / "missing")
    write_tone(tmp_path / "a.wav", 200, seconds=20)
    with pytest.raises(InputError, match=r"noises\.n: .* too few recordings.* Add recordings"):
        read_clips(tmp_path)
    for name in "bcde":
        shutil.copy(tmp_path / "a.wav", tmp_path / f"{name}.wav")
    with pytest.raises(InputError, match="too few recordings"):
        read_clips(tmp_path)
