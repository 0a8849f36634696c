"""What a model receives, with the network replaced by a recorder."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisetrack.recognizers.interface import SpeakerBatch
from noisetrack.recognizers.pretrained.recognizer import PretrainedRecognizer
from noisetrack.recognizers.pretrained.whisper import WhisperModel
from noisetrack.recognizers.pretrained.windows import plan_chunks, split_at_pauses
from noisetrack.stages import Recording

RATE = 16000


class RecordingDecoder:
    def __init__(self):
        self.windows = []
        self.token_limits = []

    def decode_window(self, samples, *, max_token_count):
        self.windows.append(samples)
        self.token_limits.append(max_token_count)
        return f" w{len(self.windows)}"


def transcribe_waveforms(waveforms, *, rate=RATE, language="en"):
    decoder = RecordingDecoder()
    batch = SpeakerBatch("speaker", [Recording(str(index), samples) for index, samples in enumerate(waveforms)])
    return PretrainedRecognizer(WhisperModel(decoder, language), rate).transcribe(batch), decoder


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_audio_is_resampled_to_model_rate(rate):
    _, decoder = transcribe_waveforms([0.25 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)], rate=rate)
    [samples] = decoder.windows
    expected = 0.25 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)
    assert samples.dtype == np.float32
    np.testing.assert_allclose(samples[500:-500], expected[500:-500], atol=1e-3)


def test_audio_above_full_scale_is_scaled_without_clipping():
    _, decoder = transcribe_waveforms([np.array([16384, -32768, 8192], np.int16)])
    np.testing.assert_array_equal(decoder.windows[0], [0.5, -1, 0.25])


def test_each_recording_is_decoded_alone_and_whole(rng):
    waveforms = [rng.uniform(-0.1, 0.1, 100).astype(np.float32), np.zeros(0), np.zeros(RATE)]
    texts, decoder = transcribe_waveforms(waveforms)
    assert texts == ["w1", "", "w2"]
    np.testing.assert_array_equal(decoder.windows[0], waveforms[0])
    assert len(decoder.windows[1]) == RATE


def test_long_audio_is_cut_in_pauses(rng):
    samples = rng.uniform(-0.1, 0.1, 70 * RATE).astype(np.float32)
    for pause_start in (22, 49):
        samples[pause_start * RATE : (pause_start + 1) * RATE] *= 0.1
    texts, decoder = transcribe_waveforms([samples])
    assert texts == ["w1 w2 w3"]
    assert list(np.cumsum([len(window) for window in decoder.windows]) // RATE) == [22, 49, 70]


def test_token_limit_grows_with_duration():
    waveforms = [np.zeros(seconds * RATE) for seconds in (1, 10, 30)]
    assert transcribe_waveforms(waveforms)[1].token_limits == [22, 112, 312]
    assert transcribe_waveforms(waveforms, language="hi")[1].token_limits == [52, 412, 444]


@given(st.integers(1, 20_000) | st.integers(2990, 3010), st.integers(0, 100))
def test_windows_partition_audio(sample_count, seed):
    samples = np.random.default_rng(seed).standard_normal(sample_count)
    windows = list(split_at_pauses(samples, 100, max_length=3000))
    np.testing.assert_array_equal(np.concatenate(windows), samples)
    assert all(min(500, sample_count) <= len(window) <= 3000 for window in windows)


@given(st.integers(1, 500))
def test_chunks_keep_each_sample_once_with_context(sample_count):
    chunks = list(plan_chunks(sample_count, max_length=36, context_length=3))
    kept_indices = [index for chunk in chunks for index in range(chunk.keep_start, chunk.keep_stop)]
    assert kept_indices == list(range(sample_count))
    for chunk in chunks:
        assert chunk.stop - chunk.start <= 36
        assert chunk.start == max(0, chunk.keep_start - 3)
        assert chunk.stop == min(sample_count, chunk.keep_stop + 3)
