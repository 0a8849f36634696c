"""An index that finds where a waveform may have been copied from, whatever its gain, rate, encoding or shift.

Each frame is hashed to the signs of its band energies' differences in time and frequency, after Haitsma and
Kalker (2002), "A highly robust audio fingerprinting system". A look-up costs the same however large the index is,
but for a binary search.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from noisetrack._common.arrays import Array, Waveform, to_float32

ANALYSIS_RATE = 8000
ANALYSIS_BAND = (200, 3400)
"""In Hz: what every codec and telephone channel keeps."""

_WINDOW_LENGTH = 512
_HOP_LENGTH = 64
_DIFFERENCE_FRAMES = 4
_FRAMES_PER_BATCH = 4096
_BIT_COUNT = 28
_FLIPPED_BIT_COUNT = 8
"""A look-up tries every value of this many of a frame's least reliable bits."""
_MAX_HITS_PER_HASH = 4
_CONTEXT_FRAMES = np.arange(-16, 17, 2)
_MAX_BIT_ERROR_RATE = 0.33
_MAX_MATCHES = 3

_WINDOW = to_float32(np.hanning(_WINDOW_LENGTH))
_BAND_EDGES = np.round(np.geomspace(250, 3200, _BIT_COUNT + 2) * _WINDOW_LENGTH / ANALYSIS_RATE).astype(int)
_BIT_VALUES = np.uint32(1) << np.arange(_BIT_COUNT, dtype=np.uint32)
_FLIP_PATTERNS = (np.arange(1 << _FLIPPED_BIT_COUNT) >> np.arange(_FLIPPED_BIT_COUNT)[:, None] & 1).astype(np.uint32)


@dataclass(frozen=True)
class FingerprintMatch:
    clip_index: int
    lag: int
    """Sample 0 of the query is near this sample of the clip, at ANALYSIS_RATE. It may be negative."""


def resample_for_analysis(samples: Waveform, rate: int) -> Waveform:
    samples = to_float32(samples)
    return samples if rate == ANALYSIS_RATE else soxr.resample(samples, rate, ANALYSIS_RATE)


def compute_fingerprint(samples: Waveform) -> Array:
    """Return uint32 (frames,) hashes of a waveform at ANALYSIS_RATE, one every 8 ms. Digital silence hashes to 0."""
    return _pack_signs(_compute_energy_differences(samples))


def _pack_signs(differences: Array) -> Array:
    return (differences > 0) @ _BIT_VALUES


def _compute_energy_differences(samples: Waveform) -> Array:
    """Return (frames, bits) differences of log energy, which neither a gain nor a smooth filter changes."""
    padded_samples = np.pad(samples, (_WINDOW_LENGTH + _DIFFERENCE_FRAMES * _HOP_LENGTH) // 2)
    frames = sliding_window_view(padded_samples, _WINDOW_LENGTH)[::_HOP_LENGTH]
    batches = []
    for start in range(0, len(frames), _FRAMES_PER_BATCH):
        spectra = fft.rfft(frames[start : start + _FRAMES_PER_BATCH] * _WINDOW)[:, : _BAND_EDGES[-1]]
        batches.append(np.add.reduceat(spectra.real**2 + spectra.imag**2, _BAND_EDGES[:-1], axis=1))
    slopes = np.diff(np.log(np.concatenate(batches) + np.float32(1e-20)), axis=1)
    return slopes[_DIFFERENCE_FRAMES:] - slopes[:-_DIFFERENCE_FRAMES]


class FingerprintIndex:
    """The fingerprints of many clips, sorted by hash."""

    def __init__(self, fingerprints: Sequence[Array]) -> None:
        # Silence separates the clips, so that a frame's context never reaches into another clip.
        gap = np.zeros(_CONTEXT_FRAMES[-1], np.uint32)
        self._hashes = np.concatenate([gap, *(piece for hashes in fingerprints for piece in (hashes, gap))])
        self._clip_starts = np.cumsum([len(gap), *(len(hashes) + len(gap) for hashes in fingerprints)])
        self._positions = np.argsort(self._hashes, kind="stable").astype(np.int32)
        self._sorted_hashes = self._hashes[self._positions]
        # Most probes miss. This table rejects most of those in one memory access, without a binary search.
        self._is_occupied = np.zeros(8 * len(self._hashes) + 1, bool)
        self._is_occupied[self._hashes % len(self._is_occupied)] = True

    def find_matches(self, samples: Waveform) -> list[FingerprintMatch]:
        """Return a few alignments at which `samples` resembles a clip, best first. They still need verifying."""
        differences = _compute_energy_differences(samples)
        hashes = _pack_signs(differences)
        frames, positions = self._look_up(hashes, differences)
        scores = self._score_hits(hashes, frames, positions)
        clip_indices = np.searchsorted(self._clip_starts, positions, side="right") - 1
        lags = (positions - self._clip_starts[clip_indices] - frames) * _HOP_LENGTH
        matches: list[FingerprintMatch] = []
        while len(matches) < _MAX_MATCHES and scores.any():
            best = scores.argmax()
            matches.append(FingerprintMatch(int(clip_indices[best]), int(lags[best])))
            scores[(clip_indices == clip_indices[best]) & (abs(lags - lags[best]) <= 2 * _HOP_LENGTH)] = 0
        return matches

    def _look_up(self, hashes: Array, differences: Array) -> tuple[Array, Array]:
        """Return the query's frame and the index's position for each hit."""
        weakest_bits = np.argpartition(abs(differences), _FLIPPED_BIT_COUNT, axis=1)[:, :_FLIPPED_BIT_COUNT]
        probes = (hashes[:, None] ^ (_BIT_VALUES[weakest_bits] @ _FLIP_PATTERNS)).ravel()
        probe_indices = np.flatnonzero(self._is_occupied[probes % len(self._is_occupied)] & (probes != 0))
        slots = np.searchsorted(self._sorted_hashes, probes[probe_indices])
        frames = []
        positions = []
        for _ in range(_MAX_HITS_PER_HASH):
            is_hit = self._sorted_hashes.take(slots, mode="clip") == probes[probe_indices]
            is_hit &= slots < len(self._sorted_hashes)
            probe_indices = probe_indices[is_hit]
            frames.append(probe_indices >> _FLIPPED_BIT_COUNT)
            positions.append(self._positions[slots[is_hit]])
            slots = slots[is_hit] + 1
        return np.concatenate(frames), np.concatenate(positions)

    def _score_hits(self, hashes: Array, frames: Array, positions: Array) -> Array:
        """Return how far above chance the bits around each hit agree, or 0 where too many differ."""
        margin = _CONTEXT_FRAMES[-1]
        query_context = np.pad(hashes, margin)[frames[:, None] + margin + _CONTEXT_FRAMES]
        clip_context = self._hashes[positions[:, None] + _CONTEXT_FRAMES]
        is_audible = (query_context != 0) & (clip_context != 0)
        bit_counts = _BIT_COUNT * np.maximum(is_audible.sum(axis=1), 1)
        error_rates = (np.bitwise_count(query_context ^ clip_context) * is_audible).sum(axis=1) / bit_counts
        is_close = is_audible.any(axis=1) & (error_rates < _MAX_BIT_ERROR_RATE)
        return is_close * (0.5 - error_rates) * np.sqrt(bit_counts)
