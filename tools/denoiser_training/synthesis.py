"""Synthetic music and noise, so that the network meets more kinds of noise than the recordings hold."""

import numpy as np

from denoiser_training.random_signals import apply_response, draw_curve, draw_equalizer, draw_log_uniform, normalize_rms
from noisetrack.enhancement.mask_network import RATE_HZ

CLIP_SAMPLE_COUNT = 2**17
PARTIAL_COUNT = 24
NOTE_COUNT = 128
MAX_VOICE_COUNT = 6
MAJOR_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])


def draw_colored_noise(rng):
    equalizer = draw_equalizer(rng, CLIP_SAMPLE_COUNT // 2 + 1, rng.uniform(0, 10))
    tilt = np.linspace(1, 80, len(equalizer), dtype=np.float32) ** rng.uniform(-1.2, 0.3)
    return normalize_rms(apply_response(rng.standard_normal(CLIP_SAMPLE_COUNT, np.float32), equalizer * tilt))


def draw_notes(rng, step_seconds, onset_probability):
    """Return each sample's note index, and the seconds since that note's onset."""
    times = np.arange(CLIP_SAMPLE_COUNT) / RATE_HZ
    has_onset = rng.random(NOTE_COUNT) < onset_probability
    onset_steps = np.maximum.accumulate(np.where(has_onset, np.arange(NOTE_COUNT), 0))
    notes = onset_steps[(times / step_seconds).astype(int)]
    return notes, np.maximum(times - notes * step_seconds, 0).astype(np.float32)


def synthesize_partial(rng, cycles, pitches, ratio):
    """Return a sinusoid at `ratio` times the fundamental, which has completed `cycles`, muted where it would alias."""
    phases = np.float32(2 * np.pi * ratio) * cycles + np.float32(rng.uniform(0, 2 * np.pi))
    return np.sin(phases) * (pitches < RATE_HZ / 2 / ratio)


def synthesize_voice(rng, step_seconds, tonic_hz):
    """Return one instrument: plucked, struck or sustained notes of a scale, with random partials."""
    notes, ages = draw_notes(rng, step_seconds, draw_log_uniform(rng, 0.1, 0.9))
    degrees = (rng.uniform(0, 30) + rng.uniform(0, 9, NOTE_COUNT)).astype(int)
    pitches = (tonic_hz * 2 ** (degrees // 7 + MAJOR_SCALE[degrees % 7] / 12)).astype(np.float32)[notes]
    vibrato_depth = (rng.random() < 0.3) * rng.uniform(0, 0.02)
    cycles = pitches * (ages + vibrato_depth * np.sin(35 * ages) / 35)

    stretch = 1 + (rng.random() < 0.25) * draw_log_uniform(rng, 0.003, 0.8)
    rolloff = rng.uniform(-2.2, -0.3)
    decay_rate = draw_log_uniform(rng, 0.3, 12)
    decay_exponent = rng.uniform(0, 0.7)
    samples = np.zeros_like(ages)
    for order in range(1, PARTIAL_COUNT + 1):
        envelope = order**rolloff * np.exp(
            0.8 * rng.normal() - np.minimum(decay_rate * order**decay_exponent * ages, 30)
        )
        samples += envelope * synthesize_partial(rng, cycles, pitches, order**stretch)
    attack = 1 - np.exp(-ages / draw_log_uniform(rng, 0.001, 0.08))
    return normalize_rms(samples * attack * rng.uniform(0.3, 1, NOTE_COUNT)[notes])


def synthesize_impacts(rng, step_seconds):
    """Return decaying bursts of coloured noise, such as drums, steps or cutlery."""
    notes, ages = draw_notes(rng, step_seconds, draw_log_uniform(rng, 0.08, 0.9))
    velocities = np.exp(0.6 * rng.standard_normal(NOTE_COUNT))[notes]
    decay = np.exp(-np.minimum(ages * draw_log_uniform(rng, 6, 150), 30))
    return normalize_rms(draw_colored_noise(rng) * velocities * decay)


def synthesize_music(rng):
    """Return (CLIP_SAMPLE_COUNT,) of several instruments, with or without drums, in one key and tempo."""
    step_seconds = rng.uniform(0.09, 0.35)
    tonic_hz = draw_log_uniform(rng, 40, 80)
    tracks = [synthesize_voice(rng, step_seconds, tonic_hz) for _ in range(rng.integers(2, MAX_VOICE_COUNT + 1))]
    if rng.random() < 0.5:
        tracks += [0.6 * synthesize_impacts(rng, step_seconds) for _ in range(2)]
    return normalize_rms(draw_log_uniform(rng, 0.1, 1, len(tracks)) @ tracks)


def synthesize_machine(rng):
    """Return a hum or a siren: harmonics of a fundamental that is constant or drifts."""
    drift = draw_log_uniform(rng, 0.0003, 0.2) * draw_curve(rng, CLIP_SAMPLE_COUNT, rng.uniform(1, 8))
    pitches = draw_log_uniform(rng, 25, 1500) * np.exp(drift)
    cycles = (np.cumsum(pitches, dtype=float) / RATE_HZ % 1).astype(np.float32)
    orders = np.arange(1, 2 * PARTIAL_COUNT + 1)
    amplitudes = orders ** rng.uniform(-1.8, 0) * np.exp(rng.standard_normal(len(orders)))
    return normalize_rms(
        amplitudes.astype(np.float32) @ [synthesize_partial(rng, cycles, pitches, order) for order in orders]
    )


def synthesize_ambience(rng):
    """Return (CLIP_SAMPLE_COUNT,) of steady noise, modulated noise, impacts and a machine, at random levels."""
    modulation = rng.uniform(0, 1.2) * draw_curve(rng, CLIP_SAMPLE_COUNT, draw_log_uniform(rng, 2, 150))
    tracks = [
        draw_colored_noise(rng),
        normalize_rms(draw_colored_noise(rng) * np.exp(modulation)),
        synthesize_impacts(rng, rng.uniform(0.07, 0.3)),
        synthesize_machine(rng),
    ]
    return normalize_rms(draw_log_uniform(rng, 0.02, 1, len(tracks)) @ tracks)
