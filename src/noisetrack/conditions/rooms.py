"""Reverberation by a measured room impulse response."""

import numpy as np
lazy import soxr

from noisetrack._common.arrays import Array, Waveform, to_float32
from noisetrack._common.seeding import create_rng
from noisetrack.conditions.channel import convolve_aligned
from noisetrack.conditions.gain import scale_to_rms_level
from noisetrack.conditions.level import compute_rms_level, db_to_amplitude

_ONSET_DB = -20
"""Relative to the response's peak: the level at which sound counts as having arrived."""
_DIRECT_PATH_SECONDS = 0.001
_RESAMPLER_MARGIN_SECONDS = 0.02


def prepare_room_response(channels: Array, *, source_rate: int, rate: int) -> Waveform:
    """Return one channel of a (samples, channels) response at `source_rate` Hz, as (samples,) at `rate` Hz.

    It is the first channel whose peak is within 20 dB of the loudest's: a mean of microphones would be a comb
    filter. Raise `ValueError` if the response is silent.
    """
    peaks = np.abs(channels).max(axis=0, initial=0)
    if not peaks.max() > 0:
        raise ValueError("the impulse response is silent")
    response = to_float32(channels[:, _find_onset(peaks)] / peaks.max())
    if source_rate == rate:
        return response
    # Without a margin, a direct path at index 0 would lose half of the resampler's ringing, which colours it.
    return soxr.resample(np.pad(response, round(_RESAMPLER_MARGIN_SECONDS * source_rate)), source_rate, rate)


def find_direct_path(response: Waveform, rate: int) -> int:
    """Return the index of the first arrival's peak. A later reflection may be larger."""
    magnitudes = np.abs(response)
    onset = _find_onset(magnitudes)
    return onset + int(magnitudes[onset : onset + round(_DIRECT_PATH_SECONDS * rate) + 1].argmax())


def _find_onset(magnitudes: Array) -> int:
    return int(np.argmax(magnitudes >= db_to_amplitude(_ONSET_DB) * magnitudes.max()))


def apply_room(samples: Waveform, response: Waveform, rate: int) -> Waveform:
    """Return reverberant speech with the length, timing and RMS level of `samples`. Both inputs are at `rate` Hz.

    Reverberation fills pauses, which changes the active level. To set an SNR, call `compute_active_level` on the
    result, and do not reuse the level of `samples`.
    """
    reverberant = convolve_aligned(samples, response, delay=find_direct_path(response, rate))
    return scale_to_rms_level(reverberant, compute_rms_level(samples))


def choose_room_index(room_count: int, *, seed: int, utterance_id: str) -> int:
    """Return the index of an utterance's room, which does not depend on the other utterances or on the SNR."""
    return int(create_rng(seed, "room", utterance_id).integers(room_count))
