"""Mixtures of diagonal Gaussians: their likelihoods as one matrix product, and their sufficient statistics."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from noisetrack._common.arrays import Array, Frames, expand_quadratic
from noisetrack._kernels.integer_lanes import HAS_PAIR_PRODUCT_INSTRUCTION
from noisetrack._kernels.numerics import exp, find_maximum, kernel, log
from noisetrack.recognizers.hmm.quantized import QuantizedGaussians, quantize_gaussians, score_quantized

_MIN_POSTERIOR = 1e-4
_BLOCK_FRAMES = 256
"""Frames scored at a time, which bounds the memory for a long utterance."""
_SPLIT_OFFSET = 0.2
"""How far each half of a split component moves, in standard deviations."""


@dataclass(frozen=True)
class Gaussians:
    """The output densities of a recognizer. They are evaluated at the precision of the features."""

    weights: Array
    """(densities, components)"""
    means: Array
    """(densities, components, features)"""
    variances: Array
    """(densities, components, features)"""

    @cached_property
    def are_finite(self) -> bool:
        """Whether all means and variances are finite."""
        return bool(np.isfinite(self.means.sum() + self.variances.sum()))

    @cached_property
    def centre(self) -> Array:
        """(features,) offset that is subtracted before squaring, to preserve float32 precision."""
        return self.means[:, 0].mean(axis=0).astype(np.float32)

    @cached_property
    def _coefficient_cache(self) -> dict[np.dtype, Array]:
        return {}

    def compute_coefficients(self, dtype: DTypeLike) -> Array:
        """Return the (2 features + 1, components, densities) coefficients of [x, x^2, 1], for x less `centre`."""
        parameters = (self.weights[..., None], self.means, self.variances)
        flattened = [np.ascontiguousarray(array.T, dtype).reshape(array.shape[2], -1) for array in parameters]
        return _compute_coefficients(*flattened, self.centre).reshape(-1, *self.weights.T.shape)

    def score_components(self, features: Frames, *, densities: Array | None = None) -> Array:
        """Return the (frames, components, densities) log weight plus log density, for `densities` or for all."""
        if features.dtype not in self._coefficient_cache:
            self._coefficient_cache[features.dtype] = self.compute_coefficients(features.dtype)
        coefficients = self._coefficient_cache[features.dtype]
        if densities is not None:
            coefficients = coefficients.take(densities, axis=2)
        scores = expand_quadratic(features - self.centre) @ coefficients.reshape(len(coefficients), -1)
        return scores.reshape(len(features), *coefficients.shape[1:])

    def log_likelihoods(self, features: Frames, *, densities: Array | None = None) -> Array:
        """Return the (frames, densities) log-likelihoods of (frames, features), for `densities` or for all."""
        blocks = (features[start : start + _BLOCK_FRAMES] for start in range(0, len(features), _BLOCK_FRAMES))
        return np.concatenate([sum_components(self.score_components(block, densities=densities)) for block in blocks])

    @cached_property
    def _quantized(self) -> QuantizedGaussians:
        deviations = np.sqrt(self.means[:, 0].var(axis=0) + self.variances[:, 0].mean(axis=0)).astype(np.float32)
        return quantize_gaussians(self.compute_coefficients(np.float32), self.centre, deviations)

    def estimate_log_likelihoods(self, features: Frames, *, densities: Array | None = None) -> Array:
        """Return `log_likelihoods`, in faster 16-bit arithmetic if the features are float32 and the processor suits."""
        if features.dtype != np.float32 or not HAS_PAIR_PRODUCT_INSTRUCTION:
            return self.log_likelihoods(features, densities=densities)
        if features.shape[1:] != self.means.shape[2:]:
            raise ValueError(f"features must have shape (frames, {self.means.shape[2]}), got {features.shape}")
        indices = np.arange(len(self.weights), dtype=np.uint32)
        if densities is not None:
            indices = indices[densities]
        return score_quantized(self._quantized, np.ascontiguousarray(features), indices)


@kernel
def _compute_coefficients(weights: Array, means: Array, variances: Array, centre: Array) -> Array:
    """Return (2 features + 1, gaussians) from (1, gaussians) weights and (features, gaussians) parameters."""
    feature_count, gaussian_count = means.shape
    coefficients = np.empty((2 * feature_count + 1, gaussian_count), means.dtype)
    half = means.dtype.type(0.5)
    constants = coefficients[-1]
    for g in range(gaussian_count):
        constants[g] = log(weights[0, g]) - half * feature_count * math.log(2 * math.pi)
    for d in range(feature_count):
        linear = coefficients[d]
        quadratic = coefficients[feature_count + d]
        offset = centre[d]
        for g in range(gaussian_count):
            mean = means[d, g] - offset
            half_precision = half / variances[d, g]
            linear[g] = (mean + mean) * half_precision
            quadratic[g] = -half_precision
            constants[g] -= mean * mean * half_precision + half * log(variances[d, g])
    return coefficients


def split_components(gaussians: Gaussians, component_count: int) -> Gaussians:
    """Grow each mixture to `component_count`, at most double, by splitting the components of largest weight."""
    weights = gaussians.weights.copy()
    means = gaussians.means.copy()
    variances = gaussians.variances
    largest = np.argsort(-weights, axis=1, kind="stable")[:, : component_count - weights.shape[1]]
    split_indices = (np.arange(len(weights))[:, None], largest)
    offsets = _SPLIT_OFFSET * np.sqrt(variances[split_indices])
    weights[split_indices] /= 2
    means[split_indices] -= offsets
    return Gaussians(
        np.hstack([weights, weights[split_indices]]),
        np.hstack([means, means[split_indices] + 2 * offsets]),
        np.hstack([variances, variances[split_indices]]),
    )


@kernel
def sum_components(scores: Array) -> Array:
    """Return the (frames, densities) log-sum-exp of (frames, components, densities) scores."""
    frame_count, component_count, density_count = scores.shape
    log_sums = np.empty((frame_count, density_count), scores.dtype)
    totals = np.empty(density_count, scores.dtype)
    for t in range(frame_count):
        maxima = log_sums[t]
        for s in range(density_count):
            maxima[s] = scores[t, 0, s]
            totals[s] = 0
        for m in range(1, component_count):
            row = scores[t, m]
            for s in range(density_count):
                maxima[s] = max(maxima[s], row[s])
        for m in range(component_count):
            row = scores[t, m]
            for s in range(density_count):
                totals[s] += exp(row[s] - maxima[s])
        for s in range(density_count):
            maxima[s] += log(totals[s])
    return log_sums


class Moments:
    """Posterior-weighted sums of x, x^2 and 1 for each Gaussian."""

    def __init__(self, gaussians: Gaussians) -> None:
        self._gaussians = gaussians
        density_count, component_count, self._feature_count = gaussians.means.shape
        self.totals = np.zeros((density_count, component_count, 2 * self._feature_count + 1))
        """(densities, components, 2 features + 1) sums of [x, x^2, 1]."""

    @cached_property
    def _coefficients(self) -> Array:
        """(densities, components, 2 features + 1)"""
        return np.ascontiguousarray(self._gaussians.compute_coefficients(np.float64).T)

    def add_utterance(self, features: Frames, *, occupancy: Array, densities: Array) -> None:
        """Accumulate (frames, features), given the (frames, len(densities)) posteriors of the indices `densities`."""
        _accumulate_moments(self.totals, features, self._gaussians.centre, self._coefficients, occupancy, densities)

    @property
    def counts(self) -> Array:
        """(densities, components) expected frame counts."""
        return self.totals[..., -1]

    @property
    def sums(self) -> Array:
        """(densities, components, features) sums of x."""
        return self.totals[..., : self._feature_count]

    @property
    def squares(self) -> Array:
        """(densities, components, features) sums of x^2."""
        return self.totals[..., self._feature_count : -1]


@kernel
def _accumulate_moments(
    totals: Array, features: Frames, centre: Array, coefficients: Array, occupancy: Array, densities: Array
) -> None:
    """Few densities occupy a frame, so only their components are scored."""
    feature_count = features.shape[1]
    component_count = totals.shape[1]
    expanded = np.ones(2 * feature_count + 1)
    centred = np.ones(2 * feature_count + 1)
    likelihoods = np.ones(component_count)
    for t in range(len(features)):
        for d in range(feature_count):
            value = np.float64(features[t, d])
            expanded[d] = value
            expanded[feature_count + d] = value**2
            centred[d] = value - centre[d]
            centred[feature_count + d] = (value - centre[d]) ** 2
        for s in range(len(densities)):
            if occupancy[t, s] <= _MIN_POSTERIOR:
                continue
            density = np.uint32(densities[s])
            total_likelihood = 1.0
            if component_count > 1:
                for m in range(component_count):
                    score = 0.0
                    for d in range(len(centred)):
                        score += coefficients[density, m, d] * centred[d]
                    likelihoods[m] = score
                maximum = find_maximum(likelihoods)
                total_likelihood = 0.0
                for m in range(component_count):
                    likelihoods[m] = exp(features.dtype.type(likelihoods[m] - maximum))
                    total_likelihood += likelihoods[m]
            for m in range(component_count):
                posterior = occupancy[t, s] * likelihoods[m] / total_likelihood
                if posterior > _MIN_POSTERIOR:
                    for d in range(len(expanded)):
                        totals[density, m, d] += posterior * expanded[d]
