"""A short-time Fourier transform that inverts exactly, for stages that return audio."""

import numpy as np
from scipy import fft

from noisetrack._common.arrays import Array, Waveform, to_float32

_HOP_SECONDS = 0.016


def _create_window(hop: int) -> Array:
    """Return a (2 * hop,) sine window, whose square sums to 1 at 50% overlap."""
    return to_float32(np.sin(np.pi * (np.arange(2 * hop) + 0.5) / (2 * hop)))


def get_hop_size(rate: int) -> int:
    """Return the hop in samples at `rate` Hz."""
    return round(_HOP_SECONDS * rate)


def stft(samples: Waveform, hop: int) -> Array:
    """Return (frames, hop + 1) complex spectra. Frame t has 2 * hop samples, centered on sample t * hop."""
    blocks = np.pad(to_float32(samples), (hop, hop + -len(samples) % hop), mode="reflect").reshape(-1, hop)
    return fft.rfft(np.hstack([blocks[:-1], blocks[1:]]) * _create_window(hop))


def istft(spectra: Array, length: int) -> Waveform:
    """Invert `stft` by overlap-add, and return the first `length` samples."""
    hop = spectra.shape[1] - 1
    frames = fft.irfft(spectra) * _create_window(hop)
    return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[:length]
