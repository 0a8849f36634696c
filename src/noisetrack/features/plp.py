"""Hermansky's perceptual linear prediction, alone and with RASTA (Leiner, Section 2.4)."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Interval

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._common.constraints import Decibels, Positive
from noisetrack._kernels.numerics import kernel
from noisetrack.features.mfcc import Cepstra
from noisetrack.features.rasta import RastaFilter
from noisetrack.features.spectrum import POWER_FLOOR, FrontEnd
from noisetrack.features.stages import CepstralExtractor


@dataclass(frozen=True)
class Plp(CepstralExtractor):
    """Cepstra of an all-pole model of the auditory spectrum."""

    cepstra: Cepstra = 13
    order: Annotated[int, Interval(ge=2, le=40)] = 12
    """The order of the all-pole model."""
    bark_step: Annotated[float, Interval(ge=0.2, le=2)] = 0.4
    """The spacing of the critical bands, in Bark."""
    compression: Annotated[float, Interval(gt=0, le=1)] = 0.33
    """The exponent from intensity to loudness."""

    reads_power: ClassVar[bool] = True

    def compute_static(self, power: Frames, log_mel: Frames, front_end: FrontEnd) -> Frames:
        filters, loudness = get_critical_bands(front_end, self.bark_step)
        auditory = (loudness * self.filter_trajectories(power @ filters + POWER_FLOOR)) ** self.compression
        # The edge bands reach outside the signal's band, so they repeat their neighbors.
        auditory[:, 0] = auditory[:, 1]
        auditory[:, -1] = auditory[:, -2]
        lag_count = min(self.order, len(loudness) - 1) + 1
        autocorrelations = np.fft.irfft(auditory.astype(np.float64))[:, :lag_count]
        return compute_all_pole_cepstra(np.ascontiguousarray(autocorrelations), self.cepstra)

    def filter_trajectories(self, bands: Frames) -> Frames:
        """Filter (frames, bands) critical-band powers along time. Plain PLP has no such filter."""
        return bands


@dataclass(frozen=True)
class RastaPlp(RastaFilter, Plp):
    """PLP with the RASTA filter on the log critical-band powers."""

    def filter_trajectories(self, bands: Frames) -> Frames:
        return np.exp(self.apply_rasta(np.log(bands)))


@dataclass(frozen=True)
class JRastaPlp(RastaFilter, Plp):
    """RASTA on log(1 + J x), which is linear in the noise and logarithmic in the speech."""

    noise_multiple: Positive = 1.0
    """J = 1 / (noise_multiple * the noise's band power)."""
    highest_snr_db: Decibels = 15.0
    """Caps the estimated SNR, so that clean training speech and noisy test speech get a similar J."""

    def filter_trajectories(self, bands: Frames) -> Frames:
        power = np.sort(bands.mean(axis=1))
        quartile_size = 1 + len(power) // 4
        noise = max(power[:quartile_size].mean(), power[-quartile_size:].mean() * 10 ** (-self.highest_snr_db / 10))
        return np.exp(self.apply_rasta(np.log1p(bands / (self.noise_multiple * noise))))


@cache
def get_critical_bands(front_end: FrontEnd, bark_step: float) -> tuple[Array, Array]:
    """Return the (bins, bands) masking curves and (bands,) equal-loudness weights of Hermansky 1990."""
    low_bark, high_bark = 6 * np.arcsinh(np.array(front_end.band) / 600)
    centers_bark = np.linspace(low_bark, high_bark, max(round((high_bark - low_bark) / bark_step), 3) + 1)
    distance_bark = 6 * np.arcsinh(front_end.frequencies / 600)[:, None] - centers_bark
    curves = 10 ** np.minimum(0, np.minimum(distance_bark + 0.5, -2.5 * (distance_bark - 0.5)))
    curves[(distance_bark < -2.5) | (distance_bark > 1.3)] = 0
    omega_squared = (2 * np.pi * 600 * np.sinh(centers_bark / 6)) ** 2
    loudness = (omega_squared + 56.8e6) * omega_squared**2 / ((omega_squared + 6.3e6) ** 2 * (omega_squared + 0.38e9))
    return to_float32(curves), to_float32(loudness)


@kernel
def compute_all_pole_cepstra(autocorrelations: Array, count: int) -> Frames:
    """Return (frames, count) cepstra from (frames, order + 1) autocorrelations, by the Levinson-Durbin recursion."""
    order = autocorrelations.shape[1] - 1
    cepstra = np.empty((len(autocorrelations), count), np.float32)
    predictor = np.empty(max(order + 1, count))
    previous = np.empty(order + 1)
    for t, lags in enumerate(autocorrelations):
        predictor[:] = 0.0
        error = lags[0] * (1 + 1e-9)
        for i in range(1, order + 1):
            residual = lags[i]
            for j in range(1, i):
                residual -= predictor[j] * lags[i - j]
                previous[j] = predictor[j]
            predictor[i] = residual / error
            for j in range(1, i):
                predictor[j] -= predictor[i] * previous[i - j]
            error *= 1 - predictor[i] ** 2
        cepstra[t, 0] = np.log(error)
        for n in range(1, count):
            total = predictor[n]
            for k in range(1, n):
                total += k / n * cepstra[t, k] * predictor[n - k]
            cepstra[t, n] = total
    return cepstra
