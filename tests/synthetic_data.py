"""Generators of small synthetic data sets with known parameters."""

from functools import cache

import numpy as np
from scipy import signal

from noisetrack._common.arrays import to_float32
from noisetrack.noise_estimation.speech_prior import SpeechPrior
from noisetrack.recognizers.hmm.training import Training

STATE_MEANS = {"up": [(4, 0, 1), (4, 3, -2), (4, -3, 2)], "down": [(5, -3, -3), (5, 0, 3), (3, 3, 3)]}
SILENCE_MEAN = (-4, 0, 0)


def generate_utterance(words, rng, *, deviation=0.5):
    """Return (frames, 3) features, and each frame's word or None. A state lasts 3 to 7 frames."""
    means = [SILENCE_MEAN] * 8
    labels = [None] * 8
    for word in words:
        word_means = [mean for mean in STATE_MEANS[word] for _ in range(rng.integers(3, 8))]
        pause_length = int(rng.choice([0, 6]))
        means += word_means + [SILENCE_MEAN] * pause_length
        labels += [word] * len(word_means) + [None] * pause_length
    means += [SILENCE_MEAN] * 6
    labels += [None] * 6
    return to_float32(means + deviation * rng.standard_normal((len(means), 3))), labels


def generate_corpus(rng, utterance_count):
    """Return the features and the transcripts of utterances of 1 to 4 words."""
    transcripts = [tuple(map(str, rng.choice(list(STATE_MEANS), rng.integers(1, 5)))) for _ in range(utterance_count)]
    return [generate_utterance(words, rng)[0] for words in transcripts], transcripts


@cache
def train_recognizer(gaussians=2):
    """Return a model of both words. It is shared between tests, so copy it before changing it."""
    return Training(states=3, gaussians=gaussians, variance_floor=0.001).fit(
        *generate_corpus(np.random.default_rng(1), 60)
    )


def generate_prior(rng, gaussians=6, bands=8):
    """Return a log-mel speech prior whose first Gaussian models silence."""
    means = rng.normal(1, 2, (gaussians, bands))
    means[0] = -7
    weights = np.r_[0.4, np.full(gaussians - 1, 0.6 / (gaussians - 1))]
    return SpeechPrior(to_float32(np.log(weights)), to_float32(means), to_float32(rng.uniform(0.3, 0.6, means.shape)))


def sample_speech(prior, frames, rng):
    """Return (frames, bands) independent draws from `prior`."""
    weights = np.exp(prior.log_weights.astype(float))
    components = rng.choice(len(prior.means), frames, p=weights / weights.sum())
    return to_float32(rng.normal(prior.means[components], np.sqrt(prior.variances[components])))


def generate_drifting_noise(frames, bands, rng, level=-1.0, memory=0.97, jitter=0.3):
    """Return (frames, bands) log-mel noise with mean `level`.

    It is a unit-variance AR(1) process with coefficient `memory`, common to all bands, plus white noise with
    standard deviation `jitter`.
    """
    drift = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.standard_normal(frames))
    return to_float32(level + drift[:, None] + jitter * rng.standard_normal((frames, bands)))


def generate_bursts(rng, seconds=3.0, rate=8000):
    """Return a speech-like (samples,) waveform: one harmonic burst per second, with pauses between."""
    times = np.arange(round(seconds * rate)) / rate
    harmonics = sum(np.sin(2 * np.pi * 150 * k * times + rng.uniform(0, 6)) / k for k in range(3, 20))
    return to_float32(0.1 * harmonics * np.maximum(np.sin(2 * np.pi * (times - 0.4)), 0) ** 2)
