"""Gales and Young's parallel model combination, with the log-normal approximation (Leiner, Section 3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, to_float32
from noisetrack._common.constraints import Sharpness
from noisetrack._kernels.lanes import LANE_COUNT, load_lanes, store_lanes
from noisetrack._kernels.numerics import f32, kernel, log
from noisetrack._kernels.tiles import copy_tile, multiply_tile, split_into_tiles
from noisetrack.recognizers.hmm.adaptation.initialization import ModelCompensation, initialize_cepstral_distortion
from noisetrack.recognizers.hmm.adaptation.taylor import CepstralDistortion, TaylorModel
from noisetrack.recognizers.hmm.gaussians import Gaussians
from noisetrack.recognizers.hmm.search.viterbi import DecoderWeights
from noisetrack.recognizers.hmm.stages import Adaptation, Adapter, Trial
from noisetrack.stages import StageContext

if TYPE_CHECKING:
    from noisetrack.recognizers.hmm.model import GmmHmm

_MIN_VARIANCE = 1e-3


@dataclass(frozen=True)
class Pmc(ModelCompensation, Adapter):
    """Combines the clean model with each utterance's stationary noise."""

    sharpness: Sharpness = 0.5
    """The exponent of the power spectrum in which speech and noise add: 0.5 adds magnitudes."""

    def prepare(self, context: StageContext) -> Adaptation:
        prior = self.trainables[0].load_parameters(context)

        @lru_cache(maxsize=1)  # Most speakers have the same model.
        def convert_model(model: GmmHmm) -> LogNormalModel:
            return LogNormalModel(model.gaussians_, context.front_end.mel_bands, sharpness=self.sharpness)

        def adapt_trials(trials: Sequence[Trial], speaker: str, weights: DecoderWeights) -> list[Trial]:
            clean_model = trials[0].model
            log_normal = convert_model(clean_model)
            adapted_trials = []
            for trial in trials:
                stationary = self.estimate_stationary(trial.heard.log_mel, prior)
                distortion = initialize_cepstral_distortion(trial.heard.log_mel, trial.heard.features, stationary)
                gaussians = log_normal.apply_distortion(distortion)
                adapted_trials.append(replace(trial, model=clean_model.with_gaussians(gaussians)))
            return adapted_trials

        return adapt_trials


class _LinearMoments(NamedTuple):
    """The moments of spectra in the linear domain. The pairs of bands are those of the lower triangle."""

    means: Array
    """One row per band."""
    covariances: Array
    """One row per pair, divided by the product of the pair's means."""


class LogNormalModel:
    """Adds the statics in the linear spectrum, where means and covariances sum, and matches the moments.

    Deltas have no such form. They use the continuous-time approximation of `TaylorModel`.
    """

    def __init__(self, clean: Gaussians, band_count: int, *, sharpness: float) -> None:
        self._taylor_model = TaylorModel(clean, band_count, sharpness=sharpness)
        dct = self._taylor_model.dct
        self._cepstrum_count = self._taylor_model.cepstrum_count
        self._sharpness = self._taylor_model.sharpness
        rows, columns = np.tril_indices(band_count)
        self._diagonal_indices = np.flatnonzero(rows == columns)
        self._cepstra_to_pairs = dct[rows] * dct[columns]
        """(pairs, cepstra): maps cepstral variances to the lower triangle of the log-mel covariance."""
        multiplicities = np.where(rows == columns, 1, 2)
        self._pairs_to_cepstra = to_float32((self._cepstra_to_pairs * multiplicities[:, None]).T / self._sharpness**2)
        self._bands_to_cepstra = to_float32(dct.T / self._sharpness)
        log_mel_means = self._taylor_model.spectra[0].reshape(band_count, -1)
        static_variances = clean.variances.T[: self._cepstrum_count].reshape(self._cepstrum_count, -1)
        self._speech = self._compute_linear_moments(split_into_tiles(log_mel_means), split_into_tiles(static_variances))

    def _compute_linear_moments(self, log_mel_means: Array, cepstral_variances: Array) -> _LinearMoments:
        """Convert (..., bands, columns) means and (..., cepstra, columns) variances."""
        covariances = np.minimum(self._sharpness**2 * self._cepstra_to_pairs @ cepstral_variances, 30)
        means = np.exp(self._sharpness * log_mel_means + covariances[..., self._diagonal_indices, :] / 2)
        return _LinearMoments(to_float32(means), to_float32(np.expm1(covariances)))

    def apply_distortion(self, distortion: CepstralDistortion) -> Gaussians:
        """Return the Gaussians of the noisy speech."""
        statics = slice(self._cepstrum_count)
        noise = self._compute_linear_moments(distortion.noise[:, None], distortion.noise_variance[statics, None])
        gains = to_float32(np.exp(self._sharpness * distortion.channel))
        gaussians = self._taylor_model.apply_distortion(distortion)
        means, variances = _combine_statics(
            self._speech, gains, noise, self._bands_to_cepstra, self._pairs_to_cepstra, gaussians.weights.size
        )
        shape = (self._cepstrum_count, *gaussians.weights.T.shape)
        gaussians.means.T[statics] = means.reshape(shape)
        gaussians.variances.T[statics] = np.maximum(variances, _MIN_VARIANCE).reshape(shape)
        return gaussians


@kernel
def _combine_statics(
    speech: _LinearMoments,
    gains: Array,
    noise: _LinearMoments,
    bands_to_cepstra: Array,
    pairs_to_cepstra: Array,
    gaussian_count: int,
) -> tuple[Array, Array]:
    """Return the (cepstra, gaussians) means and variances of the tiles of `speech`, times `gains`, plus `noise`."""
    cepstrum_count, band_count = bands_to_cepstra.shape
    means = np.empty((cepstrum_count, gaussian_count), f32)
    variances = np.empty((cepstrum_count, gaussian_count), f32)
    speech_fractions = np.empty((band_count, LANE_COUNT), f32)
    log_means = np.empty((band_count, LANE_COUNT), f32)
    log_covariances = np.empty((pairs_to_cepstra.shape[1], LANE_COUNT), f32)
    cepstra = np.empty((cepstrum_count, LANE_COUNT), f32)
    for index in range(len(speech.means)):
        speech_means = speech.means[index]
        speech_covariances = speech.covariances[index]
        pair = 0
        for i in range(band_count):
            speech_mean = load_lanes(speech_means, i, 0) * gains[i]
            noisy_mean = speech_mean + noise.means[i, 0]
            a = speech_mean / noisy_mean
            store_lanes(speech_fractions, i, 0, a)
            for j in range(i + 1):
                b = load_lanes(speech_fractions, j, 0)
                speech_term = a * b * load_lanes(speech_covariances, pair, 0)
                noise_term = (f32(1) - a) * (f32(1) - b) * noise.covariances[pair, 0]
                store_lanes(log_covariances, pair, 0, log(f32(1) + speech_term + noise_term))
                pair += 1
            store_lanes(log_means, i, 0, log(noisy_mean) - f32(0.5) * load_lanes(log_covariances, pair - 1, 0))
        multiply_tile(bands_to_cepstra, log_means, cepstra)
        copy_tile(cepstra, means, index * LANE_COUNT)
        multiply_tile(pairs_to_cepstra, log_covariances, cepstra)
        copy_tile(cepstra, variances, index * LANE_COUNT)
    return means, variances
