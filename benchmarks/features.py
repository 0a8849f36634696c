"""Time feature extraction and its peers."""

import kaldi_native_fbank as kaldi
import librosa
import numpy as np
from fixture import FRONT, time_per_frame

from noisetrack.features.cepstra import append_deltas, compute_cepstra


def extract_with_noisetrack(samples):
    return append_deltas(compute_cepstra(FRONT.log_mel(samples), 13))


def extract_with_librosa(samples):
    framing = {"n_fft": 256, "win_length": 200, "hop_length": 80, "window": "hamming", "center": False}
    static = librosa.feature.mfcc(y=samples, sr=8000, n_mfcc=13, n_mels=32, fmin=300, fmax=3400, htk=True, **framing)
    delta = librosa.feature.delta(static, width=5, mode="nearest")
    return np.vstack([static, delta, librosa.feature.delta(delta, width=5, mode="nearest")])


def extract_with_kaldi(samples):
    """Compute only the filter bank, without cepstra, deltas or a copy of the frames into an array."""
    options = kaldi.FbankOptions()
    options.frame_opts.samp_freq = 8000
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 32
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(8000, samples)
    bank.input_finished()


def compare_with_peers(fixture):
    """Yield (task, noisetrack's time, peer, peer's time), in microseconds per frame."""
    for name, clips in (("strings", fixture.noisy), ("one long clip", [np.concatenate(fixture.noisy)])):
        yield (
            f"Features, {name}",
            time_per_frame(extract_with_noisetrack, clips),
            "librosa `mfcc` and `delta`",
            time_per_frame(extract_with_librosa, clips),
        )
        yield (
            f"Features, {name}",
            time_per_frame(extract_with_noisetrack, clips),
            "`kaldi-native-fbank`",
            time_per_frame(extract_with_kaldi, clips),
        )
