"""The noise power estimator of Gerkmann and Hendriks (2012), which is based on the speech presence probability."""

import math

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._kernels.numerics import kernel

_INITIAL_SECONDS = 0.064
_PROBABILITY_SECONDS = 0.152
_MAX_PROBABILITY = 0.99


def estimate_by_presence_probability(
    power: Frames, *, hop_seconds: float, time_constant: float = 0.0717, speech_snr_db: float = 15.0
) -> Frames:
    """Return the causal estimate of the noise under the positive (frames, bands) `power`. Defaults are the paper's.

    Args:
        hop_seconds: The time between frames.
        time_constant: Of the estimate's exponential moving average, in seconds.
        speech_snr_db: The SNR that is assumed where speech is present.
    """
    power = np.ascontiguousarray(power, np.float64)
    initial_noise = 0.5 * power[: round(1 + _INITIAL_SECONDS / hop_seconds)].mean(axis=0)
    noise_memory = math.exp(-hop_seconds / time_constant)
    probability_memory = math.exp(-hop_seconds / _PROBABILITY_SECONDS)
    return _track_noise(power, initial_noise, 10 ** (speech_snr_db / 10), noise_memory, probability_memory)


@kernel
def _track_noise(
    power: Frames, noise: Array, speech_snr: float, noise_memory: float, probability_memory: float
) -> Frames:
    track = np.empty_like(power)
    mean_probability = np.full(len(noise), 0.5)
    for t in range(len(power)):
        for d in range(len(noise)):
            exponent = -power[t, d] / noise[d] * speech_snr / (1 + speech_snr)
            probability = 1 / (1 + (1 + speech_snr) * math.exp(max(exponent, -100.0)))
            mean_probability[d] += (1 - probability_memory) * (probability - mean_probability[d])
            if mean_probability[d] > _MAX_PROBABILITY:  # Otherwise a sudden rise would count as speech forever.
                probability = min(probability, _MAX_PROBABILITY)
            noise[d] += (1 - noise_memory) * (1 - probability) * (power[t, d] - noise[d])
            track[t, d] = noise[d]
    return track
