"""The acoustic network's inputs, and their augmentation in training."""

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack.features.cepstra import get_dct_matrix
from noisetrack.noise_estimation.stationary import initialize_distortion
from noisetrack.recognizers.hmm.lexicon import SILENCE_STATES

_INPUT_SCALE = 0.4
_MAX_LOG_WARP = 0.1
_MAX_LOG_TEMPO = 0.15
_EQUALIZER_ORDER = 4
_EQUALIZER_DEVIATION = 0.3
"""Of each cosine's amplitude, in nats."""
_SILENCE_FRAMES = (3, 30)
"""The range of the silence that is kept before and after the speech."""
_MASK_FRAMES = 60
_MAX_MASKED_FRACTION = 0.16


def compute_network_inputs(log_mel: Frames) -> Array:
    """Return (frames, bands, 2): `log_mel` relative to the utterance's noise, and to its speech's mean spectrum."""
    noise, _, gain = initialize_distortion(log_mel)
    power = np.exp(log_mel - gain).mean(axis=1)
    frame_weights = np.minimum(power, np.quantile(power, 0.8)) + 1e-12
    speech = frame_weights @ log_mel / frame_weights.sum()
    return to_float32(_INPUT_SCALE * np.stack([log_mel - noise - 1, log_mel - speech + 1], axis=-1))


def augment_utterance(
    log_mel: Frames, alignment: Array, centres_hz: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return `compute_network_inputs` and the (frames,) densities, as if another speaker had said the utterance.

    The frequency axis and the tempo are scaled, the channel is changed, and bands are masked. `centres_hz` is (bands,).
    """
    band_count = len(centres_hz)
    bands = np.arange(band_count)
    sources = np.interp(centres_hz * np.exp(rng.uniform(-_MAX_LOG_WARP, _MAX_LOG_WARP)), centres_hz, bands)
    inputs = compute_network_inputs(log_mel @ to_float32(np.maximum(1 - np.abs(bands[:, None] - sources), 0)))

    cosines = get_dct_matrix(band_count, _EQUALIZER_ORDER + 1)[:, 1:] * np.sqrt(band_count / 2)
    inputs[..., 1] += _INPUT_SCALE * cosines @ rng.normal(0, _EQUALIZER_DEVIATION, cosines.shape[1])

    frames = _draw_frame_indices(alignment, rng)
    inputs = inputs[frames]
    for start in range(0, len(inputs), _MASK_FRAMES):
        width = rng.integers(round(_MAX_MASKED_FRACTION * band_count) + 1)
        first_band = rng.integers(band_count - width + 1)
        inputs[start : start + _MASK_FRAMES, first_band : first_band + width] = 0
    return inputs, alignment[frames]


def _draw_frame_indices(alignment: Array, rng: np.random.Generator) -> Array:
    """Return the frames at a random tempo, without most of the silence at both ends."""
    is_speech = alignment >= SILENCE_STATES
    start = max(int(is_speech.argmax() - rng.integers(*_SILENCE_FRAMES)), 0)
    stop = len(alignment) - max(int(is_speech[::-1].argmax() - rng.integers(*_SILENCE_FRAMES)), 0)
    tempo = np.exp(rng.uniform(-_MAX_LOG_TEMPO, _MAX_LOG_TEMPO))
    return np.arange(start, stop - 0.5, tempo).astype(int)
