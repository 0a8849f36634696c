"""The denoiser's parts that need no network: the noise track under 4 kHz, and gains from a noise estimate."""

import numpy as np
from scipy import ndimage

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.seeding import create_rng
from noisetrack.compensation.smoothed import Smoothing
from noisetrack.enhancement.mmse_stsa import MmseStsa
from noisetrack.features.spectrum import FrontEnd, compute_log_bands
from noisetrack.features.stft import get_hop_size, stft
from noisetrack.noise_estimation.smoother import estimate_clean_speech
from noisetrack.noise_estimation.speech_prior import SpeechPrior

MAX_FREQUENCY_HZ = 4000
"""The upper edge of the band that the speech prior covers."""
SMOOTHING = Smoothing(rounds=2, channel_order=6, evidence_weight=0.08, generic_motion=0.15)
BIN_GAIN = MmseStsa(smoothing=0.9, least_prior_snr_db=-20)
BAND_WEIGHT = 0.35
"""The gain is a geometric mean of each bin's MMSE-STSA gain and, with this weight, its band's Wiener gain."""
_POWER_FLOOR = 1e-9
_HIGH_BAND_NEIGHBOURHOOD = (3, 15)
"""The frames and bins over which the high band's SNR is averaged: 48 ms by 470 Hz."""
_ENVELOPE_FRAME_COUNT = 15


class NoiseTracker:
    """Tracks the noise in the first `bin_count` bins of a spectrogram, with the smoother and a speech prior."""

    def __init__(self, prior: SpeechPrior, front_end: FrontEnd, rate: int, sample_spectra: Array | None) -> None:
        """`front_end` is that of `prior`. Without a noise sample's complex spectra, the dynamics are generic."""
        hop = get_hop_size(rate)
        frequencies = np.fft.rfftfreq(2 * hop, 1 / rate)
        frequencies = frequencies[frequencies <= MAX_FREQUENCY_HZ]
        self.bin_count = len(frequencies)
        self.centres = front_end.mel_edges[1:-1]
        self.filters = front_end.get_mel_filters_at(frequencies)
        self._prior = prior
        unit_bands = np.eye(len(self.centres))
        self._bands_to_bins = to_float32([np.interp(frequencies, self.centres, band) for band in unit_bands])
        if sample_spectra is None:
            sample_spectra = stft(create_rng(0, "no sample").standard_normal(8 * rate), hop)
        power, _ = compute_normalized_power(sample_spectra[:, : self.bin_count])
        self._noise_model = SMOOTHING.fit_slow_noise_model(compute_log_bands(power, self.filters))

    def estimate_noise(self, power: Frames) -> tuple[Frames, Frames]:
        """Return the noise's power and its mel band's SNR for normalized `power`, each (frames, bin_count)."""
        noisy = compute_log_bands(power, self.filters)
        distortion = SMOOTHING.estimate_stationary(noisy, self._prior)
        track = SMOOTHING.estimate_noise_track(noisy, self._prior, distortion, self._noise_model)
        adapted_prior = self._prior.apply_channel(distortion.channel)
        speech = estimate_clean_speech(noisy, track, self._noise_model.jitter, adapted_prior)
        # The track gives the noise's dynamics, and the pauses its fine structure, such as the harmonics of a hum.
        snr = np.exp(speech - track) @ self._bands_to_bins
        envelope = np.exp(track @ self._bands_to_bins)
        return envelope * _average_frames(power, 1 / (1 + snr) ** 2, envelope), snr

    def compute_gains(self, spectra: Array) -> Frames:
        """Return the amplitude gains for complex (frames, bin_count) spectra."""
        power, _ = compute_normalized_power(spectra)
        return _combine_gains(power, *self.estimate_noise(power))


def compute_high_band_gains(spectra: Array, octave_spectra: Array, octave_gains: Frames) -> Frames:
    """Return amplitude gains for complex (frames, bins) `spectra`, from the pauses found in the octave under them."""
    power, _ = compute_normalized_power(spectra)
    octave_power, _ = compute_normalized_power(octave_spectra)
    bin_weights = (1 - octave_gains) ** 2 + np.float32(1e-12)
    pause_weights = bin_weights.mean(axis=1, keepdims=True)

    # The noise follows the octave's noise level as far as a regression in the pauses supports it.
    window = np.ones(_ENVELOPE_FRAME_COUNT)
    track = np.log(
        ndimage.convolve1d((bin_weights * octave_power).mean(axis=1, keepdims=True), window, axis=0)
        / ndimage.convolve1d(pause_weights, window, axis=0)
    )
    track -= _average_frames(track, pause_weights)
    level = np.log(power).mean(axis=1, keepdims=True)
    slope = _average_frames(level * track, pause_weights) / (_average_frames(track**2, pause_weights) + 1e-3)
    envelope = np.exp(slope.clip(0, 1) * track)

    # Fricatives may look like pauses in the octave. A geometric mean is robust to them, and they are then excluded.
    noise = envelope * np.exp(_average_frames(np.log(power / envelope), pause_weights) + np.float32(np.euler_gamma))
    for _ in range(2):
        is_noise = ndimage.uniform_filter(power / noise, _HIGH_BAND_NEIGHBOURHOOD) < 2
        noise = envelope * _average_frames(power, pause_weights * (is_noise + np.float32(1e-6)), envelope)
    snr = np.maximum(ndimage.uniform_filter(power / noise, _HIGH_BAND_NEIGHBOURHOOD) - 1, 0)

    # A transient that is removed from the octave has a high SNR here, and would remain without this limit.
    return np.minimum(_combine_gains(power, noise, snr), 2 * octave_gains.max(axis=1, keepdims=True))


def _average_frames(values: Frames, weights: Frames, envelope: Frames | float = 1.0) -> Array:
    """Return the weighted mean over frames of `values / envelope`."""
    return (weights * values / envelope).sum(axis=0) / weights.sum(axis=0)


def _combine_gains(power: Frames, noise: Frames, band_snr: Frames) -> Frames:
    wiener_gains = band_snr / (1 + band_snr)
    return np.minimum(BIN_GAIN.compute_gains(power, noise) ** (1 - BAND_WEIGHT) * wiener_gains**BAND_WEIGHT, 1)


def compute_normalized_power(spectra: Array) -> tuple[Frames, float]:
    """Return the power of complex (frames, bins) divided by its mean, and that mean."""
    power = spectra.real**2 + spectra.imag**2
    scale = float(power.mean()) + 1e-30
    return power / scale + _POWER_FLOOR, scale
