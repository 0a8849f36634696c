"""Verify that two waveforms are copies of one recording, and measure how much noise two recordings share."""

import numpy as np
from scipy import fft, ndimage

from noisetrack._common.arrays import Array, Waveform
from noisetrack.data.fingerprints import (
    ANALYSIS_BAND,
    ANALYSIS_RATE,
    FingerprintIndex,
    compute_fingerprint,
    resample_for_analysis,
)

_WHITENING_EXPONENT = 0.7
_WHITENING_FLOOR = 1e-6
"""Relative to the strongest bin. Weaker ones may hold only the window's leakage, which is alike in any two blocks."""
_MIN_CORRELATION = 0.6
_MIN_CORRELATION_OF_THIRD = 0.42
_MAX_RELATIVE_SIDELOBE = 0.75
_MAX_RESIDUAL_LAG = 160
"""In samples: the error of a fingerprint's alignment."""
_MIN_SIDELOBE_LAG = 120
_MIN_BLOCK_LENGTH = 200
_LEVEL_WINDOW_LENGTH = 160
_NOISE_BLOCK_SECONDS = 1


def align_overlap(samples: Waveform, reference: Waveform, lag: int) -> tuple[Waveform, Waveform]:
    """Return the equally long stretches that coincide when samples[0] is at reference[lag]."""
    samples = samples[max(-lag, 0) :]
    reference = reference[max(lag, 0) :]
    return samples[: len(reference)], reference[: len(samples)]


def is_copy(block: Waveform, reference_block: Waveform) -> bool:
    """Return whether two roughly aligned blocks of up to a second, at ANALYSIS_RATE, are one recording."""
    if len(block) < _MIN_BLOCK_LENGTH or not _has_energy_in_band(block):
        return False
    block = _compress_level(block)
    reference_block = _compress_level(reference_block)
    lags, envelope = _correlate_whitened(block, reference_block)
    if envelope.max() < _MIN_CORRELATION / 2:  # Exact alignment could not double it.
        return False
    best_lag = int(lags[np.argmax(envelope * (abs(lags) <= _MAX_RESIDUAL_LAG))])
    block, reference_block = align_overlap(block, reference_block, best_lag)
    lags, envelope = _correlate_whitened(block, reference_block)
    peak = envelope[abs(lags) <= 1].max()
    # A steady hum correlates at every period, and a copy at one lag only.
    if peak < _MIN_CORRELATION or envelope[abs(lags) >= _MIN_SIDELOBE_LAG].max() > _MAX_RELATIVE_SIDELOBE * peak:
        return False
    # Two takes of a word can stay in phase for some pitch periods, but not in every third of the block's energy.
    energy = np.cumsum(block**2)
    boundaries = np.searchsorted(energy, energy[-1] * np.array([1 / 3, 2 / 3]))
    for third, reference_third in zip(np.split(block, boundaries), np.split(reference_block, boundaries), strict=True):
        lags, envelope = _correlate_whitened(third, reference_third)
        if envelope[abs(lags) <= 1].max() < _MIN_CORRELATION_OF_THIRD:
            return False
    return True


def _select_band_bins(fft_size: int) -> Array:
    frequencies = fft.rfftfreq(fft_size, 1 / ANALYSIS_RATE)
    return (frequencies >= ANALYSIS_BAND[0]) & (frequencies <= ANALYSIS_BAND[1])


def _has_energy_in_band(block: Waveform) -> bool:
    """Return False for silence and for a pure hum outside the band, of which only leakage would be compared."""
    powers = abs(fft.rfft(block * np.hanning(len(block)))) ** 2
    return powers[_select_band_bins(len(block))].sum() > _WHITENING_FLOOR * powers.sum()


def _compress_level(block: Waveform) -> Array:
    """Reduce level differences to a fifth in dB, down to 40 dB under the mean, so that quiet sounds count too."""
    samples = block - block.mean(dtype=np.float64)
    power = ndimage.uniform_filter1d(samples**2, _LEVEL_WINDOW_LENGTH)
    return samples / (power + 1e-4 * samples.var() + 1e-30) ** 0.4


def _correlate_whitened(block: Waveform, reference_block: Waveform) -> tuple[Array, Array]:
    """Return lags in samples, and the envelope of the generalized cross-correlation (Knapp and Carter 1976).

    Two takes of a word can agree in their few loudest harmonics, so the spectrum is partly whitened. The envelope
    ignores polarity, a codec's phase shift and a delay of a fraction of a sample.
    """
    size = fft.next_fast_len(len(block) + 4 * _MAX_RESIDUAL_LAG, real=True)
    window = np.sqrt(np.hanning(len(block)))
    cross_spectrum = fft.rfft(reference_block * window, size) * fft.rfft(block * window, size).conj()
    cross_spectrum *= _select_band_bins(size)
    magnitudes = abs(cross_spectrum)
    lags = np.round(fft.fftfreq(size, 1 / size))
    if not magnitudes.any():
        return lags, np.zeros(size)
    cross_spectrum /= (magnitudes + _WHITENING_FLOOR * magnitudes.max()) ** _WHITENING_EXPONENT
    envelope = abs(fft.ifft(cross_spectrum, size, norm="forward")) / abs(cross_spectrum).sum()
    return lags, envelope


def measure_shared_seconds(tested: Waveform, learned: Waveform, rate: int) -> float:
    """Return the seconds of `tested` that are copies of `learned`, at any gain, shift or encoding.

    Both are (samples,) at `rate` Hz. The result is accurate to about a second for each shared stretch.
    """
    tested = resample_for_analysis(tested, rate)
    learned = resample_for_analysis(learned, rate)
    index = FingerprintIndex([compute_fingerprint(learned)])
    shared_length = 0
    for block in np.array_split(tested, max(1, len(tested) // (_NOISE_BLOCK_SECONDS * ANALYSIS_RATE))):
        for match in index.find_matches(block):
            overlap, learned_overlap = align_overlap(block, learned, match.lag)
            if 2 * len(overlap) >= len(block) and is_copy(overlap, learned_overlap):
                shared_length += len(overlap)
                break
    return shared_length / ANALYSIS_RATE
