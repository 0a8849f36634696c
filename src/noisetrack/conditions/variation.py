"""Noise augmentation, which keeps a model from overfitting a short noise sample."""

import numpy as np
import soxr

from noisetrack._common.arrays import Waveform, to_float32
from noisetrack.conditions.channel import apply_impulse_response, design_impulse_response
from noisetrack.conditions.filtering import Band, apply_band_pass
from noisetrack.conditions.level import compute_rms_level, db_to_amplitude


def augment_noise(noise: Waveform, rate: int, band: Band, rng: np.random.Generator) -> Waveform:
    """Return the sum of one or two copies of `noise`, each with a random speed, offset, equalizer and level."""
    layers = []
    for _ in range(rng.integers(1, 3)):
        layer = soxr.resample(noise, rate * 2 ** rng.uniform(-0.4, 1.0), rate, "LQ")
        gains = [(frequency, rng.normal(0, 6)) for frequency in np.geomspace(*band, 6)]
        layer = np.resize(np.roll(layer, rng.integers(len(layer))), len(noise))
        layer = apply_impulse_response(layer, design_impulse_response(gains, rate))
        layer = apply_band_pass(layer, rate, band)
        layers.append(layer * db_to_amplitude(rng.uniform(-6, 0) - compute_rms_level(layer)))
    return to_float32(np.sum(layers, axis=0))
