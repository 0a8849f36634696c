"""Full-matrix autoregressive models of a noise's spectra (Raj et al., Eq. 1-6)."""

from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Array, Frames


class Autoregression(NamedTuple):
    """A vector autoregressive model of order M."""

    mean: Array
    """(bands,) removed first, so that order 0 predicts the mean."""
    coefficients: Array
    """(bands, order * bands): A' = [A_1 ... A_M]."""
    innovation_covariance: Array
    """(bands, bands): the covariance of the prediction error."""
    marginal_covariance: Array
    """(bands, bands): the covariance of the noise itself, the P(n) of Eq. 17."""

    @property
    def order(self) -> int:
        return self.coefficients.shape[1] // len(self.mean)

    def predict(self, frames: Frames) -> Array:
        """Return the (frames - order, bands) one-step predictions of Raj et al., Eq. 1, from frame `order` on."""
        return self.mean + _stack_histories(frames - self.mean, self.order) @ self.coefficients.T


def _stack_histories(frames: Array, order: int) -> Array:
    """Return (frames - order, order * bands), where row i is [n_(t-1), ..., n_(t-M)] for t = M + i."""
    lagged = [frames[order - lag : len(frames) - lag] for lag in range(1, order + 1)]
    return np.hstack([frames[order:, :0], *lagged])


def fit_autoregression(frames: Frames, *, order: int) -> Autoregression:
    """Fit (frames, bands) spectra by least squares (Raj et al., Eq. 2), with a small ridge for constant bands."""
    mean = frames.mean(axis=0, dtype=np.float64)
    centered = frames - mean
    histories = _stack_histories(centered, order)
    targets = centered[order:]
    gram_matrix = histories.T @ histories
    gram_matrix += np.diag(1e-9 * np.diag(gram_matrix) + 1e-30)
    coefficients = np.linalg.solve(gram_matrix, histories.T @ targets).T
    errors = targets - histories @ coefficients.T
    return Autoregression(mean, coefficients, errors.T @ errors / len(errors), centered.T @ centered / len(frames))
