"""A noise spectrum that adapts in the pauses of speech (Boll 1979)."""

import numpy as np

from noisetrack._common.arrays import Array, Frames
from noisetrack._kernels.numerics import f32, kernel

_POWER_FLOOR = f32(1e-14)


def estimate_noise_in_pauses(power: Frames, *, threshold_db: float, memory: float) -> Frames:
    """Return the noise under (frames, bins) `power`. The quietest frames initialize it, so no leading pause is needed.

    A frame is a pause if its bins are on average within `threshold_db` of the estimate, which is then updated
    by an exponential moving average with the coefficient `memory`.
    """
    quiet_indices = np.argsort(np.log(power + _POWER_FLOOR).sum(axis=1))[: 1 + len(power) // 3]
    return _track_noise(
        power, power[quiet_indices].mean(axis=0) + _POWER_FLOOR, f32(10 ** (threshold_db / 10)), f32(memory)
    )


@kernel
def _track_noise(power: Frames, noise: Array, threshold: float, memory: float) -> Frames:
    track = np.empty_like(power)
    for t in range(len(power)):
        ratio_sum = f32(0)
        for k in range(len(noise)):
            ratio_sum += power[t, k] / noise[k]
        update_rate = f32(1) - memory if ratio_sum < threshold * len(noise) else f32(0)
        for k in range(len(noise)):
            noise[k] += update_rate * (power[t, k] + _POWER_FLOOR - noise[k])
            track[t, k] = noise[k]
    return track
