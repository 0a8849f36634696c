"""Short-time power spectra and their mel bands."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from noisetrack._common.arrays import Array, Frames, Waveform, to_float32
from noisetrack._kernels.numerics import kernel
from noisetrack.features.mel_filters import load_mel_filters

FRAME_SECONDS = 0.025
HOP_SECONDS = 0.010
DECIBELS_PER_NAT = 10 / np.log(10)
"""Converts natural-log power to dB."""
POWER_FLOOR = 1e-10
"""Keeps the log of digital silence finite. It is about 40 dB below the noise floor of the quietest utterance."""


@dataclass(frozen=True)
class FrontEnd:
    """The sample rate and band of a study, in Hz, and the spectral analysis that all its methods share."""

    rate: int = 8000
    band: tuple[float, float] = (300.0, 3400.0)
    mel_bands: int = 32

    def __post_init__(self) -> None:
        low, high = self.band
        band_text = f"[{low:g}, {high:g}]"
        if not 8000 <= self.rate <= 48000:
            raise ValueError(f"rate must be from 8000 to 48000 Hz, got {self.rate}")
        if not 0 < low < high <= self.rate / 2:
            raise ValueError(f"band must satisfy 0 < low < high <= {self.rate / 2:g} (rate / 2), got {band_text}")
        if not 8 <= self.mel_bands <= 128:
            raise ValueError(f"mel_bands must be from 8 to 128, got {self.mel_bands}")
        if self._has_empty_filter():
            raise ValueError(
                f"mel_bands={self.mel_bands} leaves empty filters in band={band_text}. Lower mel_bands or widen band."
            )

    def _has_empty_filter(self) -> bool:
        """Test the edges and not `mel_filters`, so that validating a study never imports librosa."""
        frequencies = self.frequencies[:, None]
        is_inside = (self.mel_edges[:-2] < frequencies) & (frequencies < self.mel_edges[2:])
        return not is_inside.any(axis=0).all()

    @property
    def frame(self) -> int:
        """The frame length in samples."""
        return round(FRAME_SECONDS * self.rate)

    @property
    def hop(self) -> int:
        """The frame shift in samples."""
        return round(HOP_SECONDS * self.rate)

    @property
    def fft_size(self) -> int:
        """The smallest power of two that holds a frame."""
        return 1 << (self.frame - 1).bit_length()

    @cached_property
    def window(self) -> Array:
        """(frame,) Hamming window."""
        return to_float32(np.hamming(self.frame))

    @cached_property
    def frequencies(self) -> Array:
        """(bins,) center frequencies of the FFT bins, in Hz."""
        return np.fft.rfftfreq(self.fft_size, 1 / self.rate)

    @cached_property
    def mel_filters(self) -> Array:
        """(bins, bands) triangular filters."""
        return load_mel_filters(rate=self.rate, fft_size=self.fft_size, band=self.band, band_count=self.mel_bands)

    @property
    def mel_edges(self) -> Array:
        """(bands + 2,) frequencies in Hz. Filter i starts at edge i, peaks at edge i + 1, and ends at edge i + 2."""
        return np.geomspace(700 + self.band[0], 700 + self.band[1], self.mel_bands + 2) - 700

    def get_mel_filters_at(self, frequencies: Array) -> Array:
        """Return the (bins, bands) filters for another FFT, whose (bins,) `frequencies` are uniform from 0 Hz."""
        fft_size = 2 * (len(frequencies) - 1)
        return load_mel_filters(rate=2 * frequencies[-1], fft_size=fft_size, band=self.band, band_count=self.mel_bands)

    def power(self, samples: Waveform, *, overlap: bool = True) -> Frames:
        """Return (frames, bins) power spectra. Audio shorter than a frame is zero-padded to one frame."""
        hop = self.hop if overlap else self.frame
        frames = _extract_frames(to_float32(samples), self.window, hop, self.fft_size)
        return _compute_squared_magnitude(fft.rfft(frames))

    def log_mel(self, samples: Waveform, *, overlap: bool = True) -> Frames:
        """Return (frames, bands) mel spectra in natural-log power."""
        return compute_log_bands(self.power(samples, overlap=overlap), self.mel_filters)


def compute_log_bands(power: Frames, filters: Array) -> Frames:
    """Return (frames, bands) natural-log powers from (frames, bins) `power` and (bins, bands) `filters`."""
    return np.log(power @ filters + np.float32(POWER_FLOOR))


@kernel
def _extract_frames(samples: Array, window: Array, hop: int, fft_size: int) -> Array:
    """Return (frames, fft_size) windowed, zero-padded frames."""
    frames = np.zeros((1 + max(len(samples) - len(window), 0) // hop, fft_size), np.float32)
    for t in range(len(frames)):
        source = samples[t * hop : t * hop + len(window)]
        frame = frames[t]
        for i in range(len(source)):
            frame[i] = source[i] * window[i]
    return frames


@kernel
def _compute_squared_magnitude(spectra: Array) -> Array:
    return spectra.real**2 + spectra.imag**2
