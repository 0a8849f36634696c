"""Noise reduction for audio of any rate and length, by a network's mask on the spectrogram."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from noisetrack._common.arrays import Array, Frames, Waveform
from noisetrack.enhancement.mask_network import BIN_COUNT, PROFILE_FEATURE_COUNT, compute_mask, compute_noise_profile
from noisetrack.enhancement.network_inference import convolve_depthwise, load_weights
from noisetrack.enhancement.tracked_gain import NoiseTracker, compute_high_band_gains, compute_normalized_power
from noisetrack.features.spectrum import FrontEnd, compute_log_bands
from noisetrack.features.stft import get_hop_size, istft, stft
from noisetrack.noise_estimation.speech_prior import SpeechPrior

MIN_GAIN = 0.05
"""This fraction of the input is mixed back, which masks the artifacts in pauses."""
_MASK_EXPONENT = 1.5
"""The network is trained to spare the speech, and leaves noise in pauses. Its mask's magnitude is raised to this."""
_BLOCK_HOPS = 256
_MARGIN_HOPS = 32
_DITHER_VARIANCE = 2e-9
"""Two quantization steps of 16-bit audio, squared."""


class DenoisedBlock(NamedTuple):
    """A part of the recording."""

    samples: Array
    """(samples, channels)"""
    compute_spectra: Callable[[], Array]
    """Runs the noise tracker. Returns (3, hops, bands): the log-mel input, noise and output, of the channels' mean."""


class _Window(NamedTuple):
    """(samples, channels), of which the part from `start` to `stop` is output. The rest is context."""

    samples: Array
    start: int
    stop: int

    def get_frame_slice(self, hop: int) -> slice:
        return slice(self.start // hop, -(-self.stop // hop))


class Denoiser:
    """Attenuates the noise of each channel independently."""

    def __init__(
        self,
        prior: SpeechPrior,
        front_end: FrontEnd,
        rate: int,
        noise_sample: Waveform | None,
        *,
        tracker_weight: float = 0,
    ) -> None:
        """`front_end` is that of `prior`. `tracker_weight` is the weight of the tracker's gain in the mask."""
        self.hop = get_hop_size(rate)
        self._tracker_weight = tracker_weight
        self._noise_profile = np.zeros((BIN_COUNT, PROFILE_FEATURE_COUNT), np.float32)
        sample_spectra = None
        if noise_sample is not None:
            sample_spectra = stft(noise_sample, self.hop)[_find_active_frames(noise_sample, self.hop)]
            self._noise_profile = compute_noise_profile(_select_network_bins(sample_spectra))
        self._tracker = NoiseTracker(prior, front_end, rate, sample_spectra)
        self.centres = self._tracker.centres

    def denoise_block(self, channels: Array) -> DenoisedBlock:
        """Denoise a few seconds of (samples, channels) as one window."""
        return self._denoise_window(_Window(channels, 0, len(channels)))[0]

    def denoise_stream(self, blocks: Iterable[Array]) -> Iterator[DenoisedBlock]:
        """Denoise consecutive (samples, channels) blocks of any size, in overlapping windows."""
        overlap = None
        for window in _split_windows(blocks, self.hop):
            block, next_overlap = self._denoise_window(window)
            if overlap is not None:
                crossfade = block.samples[: self.hop]
                crossfade += np.linspace(1, 0, self.hop)[:, None] * (overlap - crossfade)
            overlap = next_overlap
            yield block

    def track_stream(self, blocks: Iterable[Array]) -> Iterator[Array]:
        """Yield (2, hops, bands): the log-mel input and noise of the windows that `denoise_stream` uses."""
        return map(self._track_window, _split_windows(blocks, self.hop))

    def _denoise_window(self, window: _Window) -> tuple[DenoisedBlock, Array]:
        """Return the window's output, and the hop of samples that follows it."""
        denoised = np.column_stack([self._denoise_channel(samples) for samples in window.samples.T])

        def compute_spectra() -> Array:
            levels = [self._compute_log_mel(stft(samples, self.hop)) for samples in denoised.T]
            output = _average_channels(levels)[window.get_frame_slice(self.hop)]
            return np.stack([*self._track_window(window), output])

        block = DenoisedBlock(denoised[window.start : window.stop], compute_spectra)
        return block, denoised[window.stop : window.stop + self.hop]

    def _denoise_channel(self, samples: Waveform) -> Waveform:
        spectra = stft(samples, self.hop)
        # Digital silence would be mistaken for the noise level. Its frames take the nearest active frame's mask.
        is_active = _find_active_frames(samples, self.hop)
        spectra *= self._compute_mask(spectra[is_active])[_find_nearest_active_frames(is_active)]
        return istft(spectra, len(samples))

    def _compute_mask(self, spectra: Array) -> Array:
        """Return the complex mask for complex (frames, bins) spectra."""
        mask = compute_mask(load_weights(), _select_network_bins(spectra), self._noise_profile, convolve_depthwise)
        mask = (mask * np.abs(mask) ** (_MASK_EXPONENT - 1))[:, : spectra.shape[1]]
        if spectra.shape[1] > BIN_COUNT:
            octave = slice(BIN_COUNT // 2, BIN_COUNT)
            high_gains = compute_high_band_gains(spectra[:, BIN_COUNT:], spectra[:, octave], np.abs(mask[:, octave]))
            mask = np.hstack([mask, high_gains])
        if self._tracker_weight:
            low_band = slice(self._tracker.bin_count)
            tracker_gains = self._tracker.compute_gains(spectra[:, low_band])
            mask[:, low_band] += self._tracker_weight * (tracker_gains - mask[:, low_band])
        return MIN_GAIN + (1 - MIN_GAIN) * mask

    def _track_window(self, window: _Window) -> Array:
        levels = [self._track_channel(samples) for samples in window.samples.T]
        return _average_channels(levels)[:, window.get_frame_slice(self.hop)]

    def _track_channel(self, samples: Waveform) -> Array:
        """Return (2, frames, bands): the log-mel input and noise. In digital silence the two are equal."""
        power, scale = compute_normalized_power(stft(samples, self.hop)[:, : self._tracker.bin_count])
        is_active = _find_active_frames(samples, self.hop)
        noise = power.copy()
        noise[is_active], _ = self._tracker.estimate_noise(power[is_active])
        levels = np.stack([compute_log_bands(part, self._tracker.filters) for part in (power, noise)])
        return levels + np.float32(np.log(scale))

    def _compute_log_mel(self, spectra: Array) -> Frames:
        power, scale = compute_normalized_power(spectra[:, : self._tracker.bin_count])
        return compute_log_bands(power, self._tracker.filters) + np.float32(np.log(scale))


def _split_windows(blocks: Iterable[Array], hop: int) -> Iterator[_Window]:
    """Regroup consecutive (samples, channels) blocks into overlapping windows, whose outputs are consecutive."""
    step = _BLOCK_HOPS * hop
    margin = _MARGIN_HOPS * hop
    window_size = step + 2 * margin
    start = 0
    pending = None
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending, block])
        # The last window takes the remainder, because a short one could not estimate its own noise.
        while len(pending) >= window_size + step // 2:
            yield _Window(pending[:window_size], start, step + margin)
            pending = pending[step:]
            start = margin
    if pending is not None:
        yield _Window(pending, start, len(pending))


def _select_network_bins(spectra: Array) -> Array:
    """Return the first BIN_COUNT bins. Under 16 kHz, the missing ones are zeros."""
    return np.pad(spectra[:, :BIN_COUNT], ((0, 0), (0, max(BIN_COUNT - spectra.shape[1], 0))))


def _average_channels(log_powers: list[Array]) -> Array:
    return np.logaddexp.reduce(log_powers) - np.float32(np.log(len(log_powers)))


def _find_nearest_active_frames(is_active: Array) -> Array:
    """Return, for each frame, the index among the active frames of the nearest one."""
    nearest_frames = ndimage.distance_transform_edt(~is_active, return_distances=False, return_indices=True)[0]
    return (np.cumsum(is_active) - 1)[nearest_frames]


def _find_active_frames(samples: Waveform, hop: int) -> Array:
    """Return a mask of the STFT frames that overlap no digital silence, or of all frames if none qualifies."""
    variances = np.pad(samples, (hop, hop + -len(samples) % hop), mode="reflect").reshape(-1, hop).var(axis=1)
    audible_variances = variances[variances > _DITHER_VARIANCE]
    # Dither counts as silence only if it is 20 dB under the rest. Otherwise it is the recording's noise floor.
    threshold = min(_DITHER_VARIANCE, 0.01 * np.percentile(audible_variances, 10)) if len(audible_variances) else 0
    has_signal = variances > threshold
    is_active = has_signal[:-1] & has_signal[1:]
    return is_active if is_active.any() else np.ones_like(is_active)
