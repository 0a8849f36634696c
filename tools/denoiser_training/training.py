"""The loss, the optimizer's loop and the validation."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from denoiser_training.mixing import SEGMENT_SAMPLE_COUNT, ExampleGenerator
from denoiser_training.model import HOP, compute_stft, denoise_segment, initialize_weights
from noisetrack.enhancement.mask_network import BIN_COUNT, PROFILE_FEATURE_COUNT, compute_noise_profile

BATCH_SIZE = 4
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.05
MAGNITUDE_LOSS_WEIGHT = 0.3
ATTENUATION_PENALTY = 3.0
"""A magnitude under the speech's costs this many times as much as one over it, because recognizers need the speech."""
PROFILE_PROBABILITY = 0.2
WRONG_PROFILE_PROBABILITY = 0.15
NO_PROFILE = np.zeros((BIN_COUNT, PROFILE_FEATURE_COUNT), np.float32)
DEV_SNR_DB = 5
REPORT_COUNT = 2


def compress_magnitudes(samples):
    spectra = compute_stft(samples)
    return jnp.sqrt(jnp.sqrt(spectra.real**2 + spectra.imag**2 + 1e-4))


def compute_error_db(estimate, speech, mixture):
    """Return the waveform's error plus the asymmetric error of the compressed magnitudes, both in dB.

    The floors, which are relative to `mixture`, keep nearly clean examples from dominating the gradient.
    """
    waveform_error = jnp.mean((estimate - speech) ** 2) / jnp.mean(mixture**2) + 2e-3
    differences = compress_magnitudes(estimate) - compress_magnitudes(speech)
    penalties = jnp.where(differences < 0, ATTENUATION_PENALTY, 1)
    magnitude_error = jnp.mean(penalties * differences**2) / jnp.mean(compress_magnitudes(mixture) ** 2) + 5e-3
    return 10 * (jnp.log10(waveform_error) + MAGNITUDE_LOSS_WEIGHT * jnp.log10(magnitude_error))


@jax.jit
def compute_sample_profile(noise_sample):
    return compute_noise_profile(compute_stft(noise_sample))


def draw_batch(generator, rng):
    """Return the speech and the mixtures, (BATCH_SIZE, samples) with the mixtures at unit RMS, and noise profiles."""
    speech, noise, noise_samples = np.stack([generator.draw_example() for _ in range(BATCH_SIZE)], axis=1)
    profiles = np.stack([NO_PROFILE] * BATCH_SIZE)
    for index in np.flatnonzero(rng.random(BATCH_SIZE) < PROFILE_PROBABILITY):
        is_wrong = rng.random() < WRONG_PROFILE_PROBABILITY
        profiles[index] = compute_sample_profile(noise_samples[index - is_wrong])
    mixtures = speech + noise
    levels = mixtures.std(axis=1, keepdims=True) + 1e-12
    return speech / levels, mixtures / levels, profiles


def compute_loss(weights, speech, mixture, profile):
    return compute_error_db(denoise_segment(weights, mixture, profile), speech[HOP:-HOP], mixture[HOP:-HOP])


def create_dev_mixtures(recordings):
    """Return the held-out speech as (segments, samples), and its mixtures by noise name."""
    segment_count = len(recordings["dev_speech"]) // SEGMENT_SAMPLE_COUNT
    speech = np.resize(recordings["dev_speech"], (segment_count, SEGMENT_SAMPLE_COUNT))
    mixtures = {"clean": speech}
    for name in sorted(recordings):
        if name.startswith("dev_noise_"):
            noise = np.resize(recordings[name], speech.shape)
            gains = speech.std(axis=1, keepdims=True) / noise.std(axis=1, keepdims=True) * 10 ** (-DEV_SNR_DB / 20)
            mixtures[name.removeprefix("dev_noise_")] = speech + gains * noise
    return speech, mixtures


@jax.jit
def denoise_batch(weights, mixtures):
    return jax.lax.map(lambda mixture: denoise_segment(weights, mixture, NO_PROFILE), mixtures)


def compute_mean_si_sdr(estimates, speech):
    targets = speech * np.vecdot(estimates, speech, keepdims=True) / np.vecdot(speech, speech, keepdims=True)
    return np.mean(10 * np.log10(targets.var(axis=1) / (estimates - targets).var(axis=1)))


def format_dev_scores(weights, speech, mixtures):
    return ", ".join(
        f"{name} {compute_mean_si_sdr(np.asarray(denoise_batch(weights, noisy)), speech[:, HOP:-HOP]):.2f}"
        for name, noisy in mixtures.items()
    )


def create_optimizer(step_count):
    """Return Muon for the matrices and Adam for the rest, with a warm-up, a plateau and a linear decay."""

    def get_learning_rate(step):
        return LEARNING_RATE * jnp.minimum((step + 1) / 40, (1 - step / step_count) / 0.8).clip(0, 1)

    muon = optax.contrib.muon(get_learning_rate, weight_decay=WEIGHT_DECAY, consistent_rms=0.2, adam_b2=0.98)
    return optax.chain(optax.zero_nans(), optax.clip_by_global_norm(5), muon)


def train_network(recordings, step_count):
    """Yield the weights REPORT_COUNT times in `step_count` batches, and print the SI-SDR of the dev mixtures."""
    rng = np.random.default_rng(0)
    generator = ExampleGenerator(recordings, rng)
    dev_speech, dev_mixtures = create_dev_mixtures(recordings)
    optimizer = create_optimizer(step_count)
    weights = initialize_weights(rng)
    state = optimizer.init(weights)

    @jax.jit
    def update_weights(weights, state, batch):
        # One example at a time, so that its activations stay in the cache.
        gradients = jax.lax.map(lambda example: jax.grad(compute_loss)(weights, *example), batch)
        updates, state = optimizer.update(jax.tree.map(lambda x: x.mean(axis=0), gradients), state, weights)
        return optax.apply_updates(weights, updates), state

    for steps in np.array_split(np.arange(step_count), REPORT_COUNT):
        for _ in steps:
            weights, state = update_weights(weights, state, draw_batch(generator, rng))
        print(f"step {steps[-1] + 1}, SI-SDR in dB: {format_dev_scores(weights, dev_speech, dev_mixtures)}", flush=True)
        yield weights
