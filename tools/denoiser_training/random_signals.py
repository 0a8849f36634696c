"""Random values, curves and filters, from which training mixtures are built."""

import numpy as np
from scipy import fft


def draw_log_uniform(rng, low, high, shape=None):
    return low * (high / low) ** rng.random(shape)


def draw_curve(rng, length, knot_count):
    """Return (length,) values that interpolate about `knot_count` standard normal knots."""
    knots = rng.standard_normal(int(knot_count) + 2)
    return np.interp(np.linspace(0, knot_count, length), np.arange(len(knots)), knots).astype(np.float32)


def draw_equalizer(rng, bin_count, deviation_db):
    """Return (bin_count,) amplitude gains: a smooth curve and a tilt, on a warped frequency axis."""
    warped = np.linspace(0, 1, 96)
    orders = np.arange(1, 13)[:, None]
    ripples = rng.standard_normal((12, 1)) * np.cos(np.pi * orders * warped) / orders**0.8
    gains = 10 ** (deviation_db * ripples.sum(axis=0) / 20)
    return np.interp(np.linspace(0, 60, bin_count), 61**warped - 1, gains).astype(np.float32)


def normalize_rms(samples):
    return (samples / np.sqrt(np.mean(samples**2) + 1e-8)).astype(np.float32)


def apply_response(samples, response):
    """Filter `samples` circularly by a (len(samples) // 2 + 1,) frequency response."""
    return fft.irfft(fft.rfft(samples) * response)
