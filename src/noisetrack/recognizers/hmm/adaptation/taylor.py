"""Compensation of the recognizer's Gaussians for noise and channel, by a first-order vector Taylor series (VTS)."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames, to_float32
from noisetrack._kernels.numerics import f32
from noisetrack._kernels.tiles import split_into_tiles
from noisetrack.features.cepstra import get_dct_matrix
from noisetrack.recognizers.hmm.adaptation.linearization import Expansion, compute_noisy_gaussians, get_cosine_basis
from noisetrack.recognizers.hmm.adaptation.student_t import score_student_t
from noisetrack.recognizers.hmm.gaussians import Gaussians, sum_components


class CepstralDistortion(NamedTuple):
    """The additive noise and the channel that map clean speech to the observed features."""

    noise: Array
    """(bands,) log-mel mean."""
    channel: Array
    """(bands,) log gain."""
    noise_variance: Array
    """(features,) variances of the noise's cepstra, deltas and delta-deltas."""
    noise_deltas: Array | None = None
    """(2, bands) means of the noise's log-mel deltas and delta-deltas; None for zero."""


class TaylorModel:
    """A clean model, stored with the Gaussians along the last axis so that the kernels vectorize."""

    def __init__(self, clean: Gaussians, band_count: int, *, sharpness: float) -> None:
        self.clean = clean
        self.sharpness = f32(sharpness)
        self.cepstrum_count = clean.means.shape[2] // 3
        self.dct = get_dct_matrix(band_count, self.cepstrum_count)
        """(bands, cepstra)"""
        self._transposed_dct = to_float32(self.dct.T)
        self._weights = to_float32(clean.weights.T)
        stream_means = to_float32(clean.means.T).reshape(3, self.cepstrum_count, -1)
        self.spectra = (self.dct @ stream_means).reshape(3, band_count, *self._weights.shape)
        """(3, bands, components, densities): the log-mel means, their deltas and their delta-deltas."""
        parameters = (self.spectra, to_float32(clean.variances.T))
        self._tiles = split_into_tiles(np.vstack([array.reshape(-1, self._weights.size) for array in parameters]))

    @cached_property
    def _gaussian_rows(self) -> Array:
        """The tiles' columns as rows, so that a few Gaussians are quick to select."""
        return to_float32(self._tiles.swapaxes(1, 2)).reshape(-1, self._tiles.shape[1])

    def _create_expansion(self, distortion: CepstralDistortion) -> Expansion:
        band_count = len(self.dct)
        noise = np.zeros((3, band_count), f32)
        noise[0] = distortion.noise
        if distortion.noise_deltas is not None:
            noise[1:] = distortion.noise_deltas
        return Expansion(
            noise=noise,
            channel=to_float32(distortion.channel),
            noise_variance=to_float32(distortion.noise_variance),
            sharpness=self.sharpness,
            dct=self._transposed_dct,
            cosines=get_cosine_basis(band_count, self.cepstrum_count),
        )

    def apply_distortion(self, distortion: CepstralDistortion) -> Gaussians:
        """Return the Gaussians of the noisy speech, with diagonal covariances."""
        means, variances = compute_noisy_gaussians(self._tiles, self._weights.size, self._create_expansion(distortion))
        shape = (-1, *self._weights.shape)
        return Gaussians(self._weights.T, means.reshape(shape).T, variances.reshape(shape).T)

    def score_densities(
        self, features: Frames, distortion: CepstralDistortion, densities: Array, *, degrees_of_freedom: float
    ) -> Array:
        """Return the (frames, len(densities)) log-likelihoods, with the heavy tails of `score_student_t`."""
        component_count, density_count = self._weights.shape
        indices = density_count * np.arange(component_count)[:, None] + densities
        weights = self._weights.take(indices)
        scores = score_student_t(
            to_float32(features),
            self._gaussian_rows,
            indices.ravel(),
            self._create_expansion(distortion),
            f32(degrees_of_freedom),
        )
        return sum_components(scores.reshape(-1, *weights.shape) + np.log(weights))

    def compute_jacobians(self, distortion: CepstralDistortion, densities: Array, components: Array) -> Array:
        """Return the (entries, cepstra, cepstra) dy/dx of the Gaussians at the (entries,) indices.

        The noise's Jacobian dy/dn is the identity minus this one.
        """
        difference = distortion.noise - distortion.channel - self.spectra[0][:, components, densities].T
        derivatives = to_float32(1 / (1 + np.exp(np.minimum(self.sharpness * difference, 50))))
        outer_products = (self.dct[:, :, None] * self.dct[:, None, :]).reshape(len(self.dct), -1)
        return (derivatives @ outer_products).reshape(-1, self.cepstrum_count, self.cepstrum_count)
