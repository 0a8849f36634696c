"""The equations of Raj, Singh and Stern in plain vectorized NumPy. The benchmarks also time them."""

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtri_exp, softmax


def compute_log_normal(x, mean, variance):
    """Return the elementwise Gaussian log density."""
    return -0.5 * ((x - mean) ** 2 / variance + np.log(2 * np.pi * variance))


def draw_truncated(y, predicted, cholesky, rng):
    """Return (particles, bands) GHK draws below `y`, and the (particles,) log masses of the truncation."""
    normals = np.zeros_like(predicted)
    log_mass = np.zeros(len(predicted))
    for d in range(len(y)):
        band_log_mass = log_ndtr((y[d] - 1e-9 - predicted[:, d] - normals @ cholesky[d]) / cholesky[d, d])
        normals[:, d] = ndtri_exp(band_log_mass + np.log(rng.random(len(predicted))))
        log_mass += band_log_mass
    return predicted + normals @ cholesky.T, log_mass


def run_particle_filter(log_mel, prior, model, noise_mean, rng, *, exact, particles=25, innovation_scale=1.0):
    """Return the clean speech of Eq. 21 and the mean noise of Eq. 18, both (frames, bands)."""
    log_c, mu, sigma = (array.astype(float) for array in prior)
    state_size = model.order * len(noise_mean)
    initial_cholesky = innovation_scale * np.linalg.cholesky(model.marginal_covariance)
    innovation_cholesky = innovation_scale * np.linalg.cholesky(model.innovation_covariance)
    state = np.zeros((particles, state_size))
    speech = []
    noise = []
    for t, y in enumerate(log_mel):
        predicted = noise_mean + state @ model.coefficients.T  # Eq. 1
        cholesky = innovation_cholesky if t else initial_cholesky
        if exact:
            n, log_mass = draw_truncated(y, predicted, cholesky, rng)
            log_jacobian = np.log(-np.expm1(n - y))[:, None]
            log_densities = compute_log_normal(y + log_jacobian, mu, sigma) - log_jacobian  # Eq. 12
            shift = np.log1p(np.exp(n[:, None] - mu))
        else:
            n = predicted + rng.standard_normal(predicted.shape) @ cholesky.T  # Eq. 13
            log_mass = 0
            shift = np.log1p(np.exp(n[:, None] - mu))
            log_densities = compute_log_normal(y, mu + shift, sigma)
        log_joint = log_c + log_densities.sum(axis=2)
        weights = softmax(logsumexp(log_joint, axis=1) + log_mass)  # Eq. 11 and 15
        speech.append(y - np.einsum("p,pk,pkd->d", weights, softmax(log_joint, axis=1), shift))  # Eq. 20 and 21
        noise.append(weights @ n)
        deviation = n - noise_mean
        state = np.hstack([deviation, state])[:, :state_size] if t else np.tile(deviation, model.order)  # Eq. 5, 17
        state = state[np.searchsorted(np.cumsum(weights)[:-1], (rng.random() + np.arange(particles)) / particles)]
    return np.array(speech), np.array(noise)


def run_plain_filter(log_mel, prior, model, noise_mean, normals, uniforms):
    """Return Eq. 21, the mean of Eq. 18, and whether Eq. 12 was zero for all particles, from given random numbers.

    `normals` is (frames, particles, bands) and `uniforms` (frames, particles). A band's zero density is exp(-1e7).
    """
    log_c, mu, sigma = (array.astype(float) for array in prior)
    state_size = model.order * len(noise_mean)
    state = np.zeros((uniforms.shape[1], state_size))
    weights = np.ones(1)
    frames = []
    for t, y in enumerate(log_mel):
        state = state[np.searchsorted(np.cumsum(weights)[:-1], uniforms[t], side="right")]  # Eq. 16
        cholesky = np.linalg.cholesky(model.innovation_covariance if t else model.marginal_covariance)
        deviation = state @ model.coefficients.T + normals[t] @ cholesky.T  # Eq. 6 and 13
        n = (noise_mean + deviation)[:, None]
        log_jacobian = np.log(np.abs(np.expm1(n - y)))
        log_densities = np.where(n <= y, compute_log_normal(y + log_jacobian, mu, sigma) - log_jacobian, -1e7)  # Eq. 12
        log_joint = log_c + log_densities.sum(axis=2)
        weights = softmax(logsumexp(log_joint, axis=1))  # Eq. 11 and 15
        shift = np.einsum("p,pk,pkd->d", weights, softmax(log_joint, axis=1), np.log1p(np.exp(n - mu)))  # Eq. 20, 21
        frames.append((y - shift, weights @ n[:, 0], (n > y).any(axis=2).all()))
        state = np.hstack([deviation, state])[:, :state_size] if t else np.tile(deviation, model.order)  # Eq. 5, 17
    return tuple(map(np.array, zip(*frames, strict=True)))
