import os
import re
import subprocess
import sys

import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from noisetrack.features import mel_filters
from noisetrack.features.cepstra import append_deltas, compute_cepstra
from noisetrack.features.spectrum import FrontEnd
from noisetrack.features.stft import istft, stft


@pytest.mark.parametrize("front_end", [FrontEnd(), FrontEnd(16000, (100, 7000), 40)])
def test_log_mel_matches_librosa(rng, front_end):
    samples = rng.standard_normal(front_end.rate).astype(np.float32)
    expected = librosa.feature.melspectrogram(
        y=np.pad(samples, (front_end.fft_size - front_end.frame) // 2),
        sr=front_end.rate,
        n_fft=front_end.fft_size,
        hop_length=front_end.hop,
        win_length=front_end.frame,
        window=np.hamming(front_end.frame),
        center=False,
        n_mels=front_end.mel_bands,
        fmin=front_end.band[0],
        fmax=front_end.band[1],
        htk=True,
        norm=None,
    )
    np.testing.assert_allclose(front_end.log_mel(samples), np.log(expected.T), atol=1e-3)


@pytest.mark.parametrize("bin_spacing", [31.25, 44100 / 1412])
def test_mel_filters_are_triangles_between_edges(bin_spacing):
    front_end = FrontEnd(band=(100, 4000))
    frequencies = np.arange(0, 4000.1, bin_spacing)
    expected = [np.interp(frequencies, front_end.mel_edges[i : i + 3], (0, 1, 0)) for i in range(front_end.mel_bands)]
    np.testing.assert_allclose(front_end.get_mel_filters_at(frequencies).T, expected, atol=1e-6)


def test_cached_mel_filters_do_not_import_librosa(tmp_path, monkeypatch):
    monkeypatch.setattr(mel_filters, "ensure_writable_cache", lambda: tmp_path / "noisetrack")
    expected_sum = FrontEnd().mel_filters.sum()
    script = """
import sys
from noisetrack.features.spectrum import FrontEnd
print(FrontEnd().mel_filters.sum(), "librosa" in sys.modules)
"""
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == [str(expected_sum), "False"]


@pytest.mark.parametrize("byte_count", [0, 20, 500])
def test_truncated_mel_filter_cache_is_recomputed(tmp_path, monkeypatch, byte_count):
    monkeypatch.setattr(mel_filters, "ensure_writable_cache", lambda: tmp_path)
    expected = FrontEnd().mel_filters
    [cache_path] = tmp_path.rglob("*.npy")
    os.truncate(cache_path, byte_count)
    np.testing.assert_array_equal(FrontEnd().mel_filters, expected)
    np.testing.assert_array_equal(np.load(cache_path), expected)


def test_front_end_rejects_empty_mel_filters():
    with pytest.raises(ValueError, match=re.escape("mel_bands=128 leaves empty filters in band=[300, 3400]")):
        FrontEnd(mel_bands=128)


def test_cepstra_match_orthonormal_dct_definition(rng):
    log_mel = rng.standard_normal((5, 32)).astype(np.float32)
    basis = np.cos(np.pi * np.outer(np.arange(32) + 0.5, np.arange(13)) / 32)
    np.testing.assert_allclose(compute_cepstra(log_mel, 13), log_mel @ basis / np.linalg.norm(basis, axis=0), atol=1e-5)


@pytest.mark.parametrize("frame_count", [1, 3, 40])
def test_deltas_match_librosa(rng, frame_count):
    static = rng.standard_normal((frame_count, 4)).astype(np.float32)
    delta = librosa.feature.delta(static, width=5, mode="nearest", axis=0)
    delta_delta = librosa.feature.delta(delta, width=5, mode="nearest", axis=0)
    np.testing.assert_allclose(append_deltas(static), np.hstack([static, delta, delta_delta]), atol=1e-5)


def test_loud_frames_do_not_affect_other_frames(rng):
    quiet = 1e-4 * rng.standard_normal(4000).astype(np.float32)
    np.testing.assert_allclose(FrontEnd().log_mel(np.r_[quiet, 1e5 * quiet])[:48], FrontEnd().log_mel(quiet), atol=1e-5)


@given(st.integers(1, 900))
def test_istft_inverts_stft_at_any_length(length):
    samples = np.random.default_rng(length).standard_normal(length).astype(np.float32)
    np.testing.assert_allclose(istft(stft(samples, 128), length), samples, atol=1e-5)
