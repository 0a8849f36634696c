"""The noise power estimator of Martin (2001): the bias-corrected minimum of an optimally smoothed periodogram."""

import math
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._kernels.numerics import inline, kernel

_SUBWINDOW_COUNT = 8
_MIN_SUBWINDOW_FRAMES = 4
_BIAS_TERMS = {
    1: 0, 2: 0.26, 5: 0.48, 8: 0.58, 10: 0.61, 15: 0.668, 20: 0.705, 30: 0.762, 40: 0.8,
    60: 0.841, 80: 0.865, 120: 0.89, 140: 0.9, 160: 0.91, 180: 0.92, 220: 0.93, 260: 0.935, 300: 0.94,
}  # fmt: skip
"""Martin's M(D), by the number of frames D."""
_INVERSE_DOF_THRESHOLDS = (0.03, 0.05, 0.06)
_RISES_DB_PER_SECOND = np.array([47, 31.4, 15.7, 4.1])
"""How fast the estimate may follow a local minimum upwards, under each threshold and above the last."""


class _Constants(NamedTuple):
    """The paper's constants, converted to the frame rate."""

    correction_memory: float
    max_memory: float
    min_memory: float
    snr_exponent: float
    max_moment_memory: float
    subwindow_frames: int
    subwindow_count: int
    window_bias_term: float
    subwindow_bias_term: float
    max_rises: Array


class _Smoother(NamedTuple):
    """The (bands,) state of the optimal smoothing."""

    power: Array
    first_moment: Array
    second_moment: Array
    inverse_dof: Array
    """The inverse of the equivalent degrees of freedom of `power`."""


def estimate_by_minimum_statistics(
    power: Frames, *, hop_seconds: float, window_seconds: float = 1.536, time_constant: float = 0.392
) -> Frames:
    """Return the causal estimate of the noise under the positive (frames, bands) `power`. Defaults are the paper's.

    Args:
        hop_seconds: The time between frames.
        window_seconds: The length of the search for the minimum.
        time_constant: The longest time constant of the smoothing, in seconds.
    """
    window_frames = window_seconds / hop_seconds
    subwindow_frames = round(window_frames / _SUBWINDOW_COUNT)
    subwindow_count = _SUBWINDOW_COUNT
    if subwindow_frames < _MIN_SUBWINDOW_FRAMES:
        subwindow_frames = _MIN_SUBWINDOW_FRAMES
        subwindow_count = max(round(window_frames / subwindow_frames), 1)
    constants = _Constants(
        correction_memory=math.exp(-hop_seconds / 0.0449),
        max_memory=math.exp(-hop_seconds / time_constant),
        min_memory=math.exp(-hop_seconds / 0.0133),
        snr_exponent=-hop_seconds / 0.064,
        max_moment_memory=math.exp(-hop_seconds / 0.0717),
        subwindow_frames=subwindow_frames,
        subwindow_count=subwindow_count,
        window_bias_term=_interpolate_bias_term(subwindow_count * subwindow_frames),
        subwindow_bias_term=_interpolate_bias_term(subwindow_frames),
        max_rises=10 ** (_RISES_DB_PER_SECOND * subwindow_frames * hop_seconds / 10),
    )
    return _track_noise(np.ascontiguousarray(power, np.float64), constants)


def _interpolate_bias_term(frame_count: int) -> float:
    """M(D) is nearly linear in 1 / sqrt(D)."""
    return float(np.interp(-(frame_count**-0.5), [-(count**-0.5) for count in _BIAS_TERMS], [*_BIAS_TERMS.values()]))


@inline
def _compute_bias(inverse_dof: float, frame_count: int, bias_term: float) -> float:
    """Return the ratio of the mean to the expected minimum of `frame_count` frames (Martin, Eq. 17)."""
    return 1 + 2 * (frame_count - 1) * (1 - bias_term) / (1 / inverse_dof - 2 * bias_term)


@inline
def _smooth_power(
    frame: Array, noise: Array, correction: float, frame_number: int, smoother: _Smoother, constants: _Constants
) -> None:
    """Update `smoother` with a (bands,) `frame`, and estimate its variance (Martin, Eq. 11, 12 and 20-23)."""
    min_memory = min(constants.min_memory, (smoother.power.sum() / noise.sum()) ** constants.snr_exponent)
    for d in range(len(frame)):
        memory = max(constants.max_memory * correction / (1 + (smoother.power[d] / noise[d] - 1) ** 2), min_memory)
        smoother.power[d] += (1 - memory) * (frame[d] - smoother.power[d])
        update_rate = 1 - min(memory**2, constants.max_moment_memory)
        smoother.first_moment[d] += update_rate * (smoother.power[d] - smoother.first_moment[d])
        smoother.second_moment[d] += update_rate * (smoother.power[d] ** 2 - smoother.second_moment[d])
        variance = smoother.second_moment[d] - smoother.first_moment[d] ** 2
        smoother.inverse_dof[d] = min(max(variance / (2 * noise[d] ** 2), 1 / (14 * frame_number)), 0.5)


@kernel
def _track_noise(power: Frames, constants: _Constants) -> Frames:
    band_count = power.shape[1]
    subwindow_frames = constants.subwindow_frames
    window_frames = subwindow_frames * constants.subwindow_count
    smoother = _Smoother(power[0].copy(), power[0].copy(), power[0] * power[0], np.empty(band_count))
    noise = power[0].copy()
    window_minimum = power[0].copy()
    # The current subwindow's minimum, corrected for the length of the window and for that of the subwindow.
    current_minimum = np.full(band_count, np.inf)
    local_minimum = np.full(band_count, np.inf)
    past_minima = np.full((band_count, constants.subwindow_count), np.inf)
    has_local_minimum = np.zeros(band_count, np.bool_)
    track = np.empty_like(power)
    correction = 1.0
    for t in range(len(power)):
        mismatch = 1 / (1 + (smoother.power.sum() / power[t].sum() - 1) ** 2)  # Eq. 9 and 10
        correction += (1 - constants.correction_memory) * (max(mismatch, constants.correction_memory) - correction)
        _smooth_power(power[t], noise, correction, t + 1, smoother, constants)
        mean_inverse_dof = smoother.inverse_dof.sum() / band_count
        rise_index = 0
        for threshold in _INVERSE_DOF_THRESHOLDS:
            rise_index += mean_inverse_dof >= threshold
        subwindow, position = divmod(t, subwindow_frames)
        for d in range(band_count):
            level = (1 + 2.12 * math.sqrt(mean_inverse_dof)) * smoother.power[d]
            inverse_dof = smoother.inverse_dof[d]
            corrected_level = level * _compute_bias(inverse_dof, window_frames, constants.window_bias_term)
            is_new_minimum = corrected_level < current_minimum[d]
            if is_new_minimum:
                current_minimum[d] = corrected_level
                local_minimum[d] = level * _compute_bias(inverse_dof, subwindow_frames, constants.subwindow_bias_term)
            if position == 0:  # The last frame of a subwindow. The first subwindow has one frame.
                past_minima[d, subwindow % constants.subwindow_count] = current_minimum[d]
                window_minimum[d] = past_minima[d].min()
                rise = local_minimum[d] / window_minimum[d]
                if has_local_minimum[d] and not is_new_minimum and 1 < rise < constants.max_rises[rise_index]:
                    window_minimum[d] = local_minimum[d]
                    past_minima[d] = local_minimum[d]
                has_local_minimum[d] = False
                current_minimum[d] = np.inf
            elif position > 1:
                has_local_minimum[d] |= is_new_minimum
                window_minimum[d] = min(local_minimum[d], window_minimum[d])
                noise[d] = window_minimum[d]
            track[t, d] = noise[d]
    return track
