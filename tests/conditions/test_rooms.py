import numpy as np
import pytest
import soundfile
import soxr

from noisetrack.conditions.level import compute_active_level, compute_rms_level
from noisetrack.conditions.mixing import Mixer, add_noise
from noisetrack.conditions.rooms import apply_room, choose_room_index, prepare_room_response
from noisetrack.data.room_files import list_room_files, read_room_response
from noisetrack.errors import InputError

RATE = 16000


def make_signal(length=4000):
    """Noise under 4 kHz, so that resampling does not change it."""
    return soxr.resample(np.random.default_rng(0).normal(0, 0.1, length).astype(np.float32), RATE // 2, RATE)[:length]


@pytest.mark.parametrize("length", [1, 50, 4000])
def test_aligns_on_first_arrival_and_restores_level(length):
    samples = make_signal(length)
    response = np.zeros(2000, np.float32)
    response[[300, 500, 1900]] = 4, 10, -3
    expected = np.convolve(samples, response)[300 : 300 + length]
    expected *= np.linalg.norm(samples) / np.linalg.norm(expected)
    np.testing.assert_allclose(apply_room(samples, response, RATE), expected, atol=1e-5)


@pytest.mark.parametrize(("source_rate", "leading_length"), [(48000, 0), (96000, 6000), (44100, 441), (16000, 7)])
def test_response_file_is_resampled_and_channels_are_not_mixed(tmp_path, source_rate, leading_length):
    channels = np.zeros((source_rate // 4, 3))
    channels[leading_length, 1:] = 0.5, -0.6
    channels[leading_length + source_rate // 100, 1] = 0.25
    soundfile.write(tmp_path / "room.wav", channels, source_rate, "PCM_24")
    samples = make_signal()
    expected = samples + 0.5 * np.pad(samples, (RATE // 100, 0))[: len(samples)]
    reverberant = apply_room(samples, read_room_response(tmp_path / "room.wav", RATE), RATE)
    assert np.corrcoef(reverberant, expected)[0, 1] > 0.9999


def test_snr_is_set_on_reverberant_speech():
    rng = np.random.default_rng(1)
    samples = np.pad(make_signal(), (0, RATE))
    response = rng.normal(size=(RATE, 1)) * np.exp(-np.arange(RATE) / 4000)[:, None]
    reverberant = apply_room(samples, prepare_room_response(response, source_rate=RATE, rate=RATE), RATE)
    level = compute_active_level(reverberant, RATE)
    assert level < compute_active_level(samples, RATE) - 1
    noise = make_signal(2 * RATE)
    mixture = add_noise(reverberant, noise, Mixer(noise).draw_placement(len(samples), level, 5, rng))
    assert level - compute_rms_level(mixture - reverberant) == pytest.approx(5, abs=0.01)


def test_silence_stays_silent():
    assert not apply_room(np.zeros(99, np.float32), make_signal(), RATE).any()


def test_room_choice_is_repeatable_and_uses_all_rooms():
    def choose_rooms(seed):
        return [choose_room_index(4, seed=seed, utterance_id=str(number)) for number in range(40)]

    assert choose_rooms(1) == choose_rooms(1) != choose_rooms(2)
    assert set(choose_rooms(1)) == {0, 1, 2, 3}


@pytest.mark.parametrize(
    ("names", "dev_names", "test_names"),
    [("a b", "a b", "a b"), ("a b c d", "b", "a c d"), ("a/1 a/2 b/1 b/2 c/1", "b/1 b/2", "a/1 a/2 c/1")],
)
def test_dev_and_test_use_different_rooms(tmp_path, names, dev_names, test_names):
    for name in names.split():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.wav").touch()
    for part, expected in (("dev", dev_names), ("train", dev_names), ("test", test_names)):
        assert list_room_files(tmp_path, part) == [tmp_path / f"{name}.wav" for name in expected.split()]


def test_unusable_rooms_are_input_errors(tmp_path):
    with pytest.raises(InputError, match="no audio files"):
        list_room_files(tmp_path, "test")
    soundfile.write(tmp_path / "silent.wav", np.zeros(99), RATE)
    with pytest.raises(InputError, match=r"silent\.wav: the impulse response is silent"):
        read_room_response(tmp_path / "silent.wav", RATE)
    soundfile.write(tmp_path / "long.wav", np.ones(61 * 8000) / 2, 8000)
    with pytest.raises(InputError, match="at most 60 s"):
        read_room_response(tmp_path / "long.wav", RATE)
