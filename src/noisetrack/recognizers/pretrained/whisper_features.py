"""Whisper's input. transformers' extractor is the oracle: it is not used, because its import takes seconds."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
lazy import scipy.fft

from noisetrack._common.arrays import Array, Waveform

RATE = 16000
WINDOW_LENGTH = 30 * RATE
_FRAME_LENGTH = 400
_HOP_LENGTH = 160
_FRAME_COUNT = WINDOW_LENGTH // _HOP_LENGTH
_POWER_FLOOR = 1e-10
_DYNAMIC_RANGE_BELS = 8


def compute_whisper_features(samples: Waveform, mel_filters: Array) -> Array:
    """Return float32 (bands, 3000) features of at most 30 s at 16 kHz. `mel_filters` is (201, bands)."""
    padded = np.pad(np.pad(samples, (0, WINDOW_LENGTH - len(samples))), _FRAME_LENGTH // 2, mode="reflect")
    nonzero_frame_count = min(_FRAME_COUNT, (len(samples) + _FRAME_LENGTH) // _HOP_LENGTH)
    frames = sliding_window_view(padded, _FRAME_LENGTH)[::_HOP_LENGTH][:nonzero_frame_count]
    periodic_window = np.hanning(_FRAME_LENGTH + 1)[:-1].astype(np.float32)
    powers = np.abs(scipy.fft.rfft(frames * periodic_window)) ** 2

    mel_powers = np.zeros((mel_filters.shape[1], _FRAME_COUNT), np.float32)
    mel_powers[:, :nonzero_frame_count] = (powers @ mel_filters).T
    log_mel = np.log10(np.maximum(mel_powers, _POWER_FLOOR))
    return (np.maximum(log_mel, log_mel.max() - _DYNAMIC_RANGE_BELS) + 4) / 4
