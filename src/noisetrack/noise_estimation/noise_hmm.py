"""An ergodic HMM of the deviation of a noise from its local mean."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d
lazy from hmmlearn.hmm import GaussianHMM

from noisetrack._common.arrays import Array, Frames
from noisetrack.features.cepstra import append_deltas, compute_cepstra, get_dct_matrix

_LOCAL_MEAN_FRAMES = 250
"""About one utterance, whose own mean is estimated at test time."""


class NoiseHmm(NamedTuple):
    log_transitions: Array
    """(states + 1, states), with the initial distribution in the last row."""
    spectra: Array
    """(states, 3, bands): each state's log-mel offset, delta and delta-delta."""
    variances: Array
    """(states, features), in cepstra."""


def remove_local_mean(log_mel: Frames) -> Frames:
    """Subtract a moving average along time from (frames, bands) spectra."""
    return log_mel - uniform_filter1d(log_mel, _LOCAL_MEAN_FRAMES, axis=0, mode="reflect")


def fit_noise_hmm(log_mel: Frames, state_count: int, cepstrum_count: int, seed: int) -> NoiseHmm:
    """Fit an HMM with `state_count` states to the cepstra and deltas of a noise's (frames, bands) `log_mel`."""
    features = append_deltas(compute_cepstra(remove_local_mean(log_mel), cepstrum_count)).astype(np.float64)
    model = GaussianHMM(
        state_count,
        transmat_prior=1.1,
        means_weight=1.0,
        covars_prior=features.var(axis=0),
        covars_weight=2.0,
        n_iter=15,
        random_state=seed % 2**32,
        init_params="mc",
    )
    model.startprob_ = np.full(state_count, 1 / state_count)
    model.transmat_ = 0.8 * np.eye(state_count) + 0.2 / state_count
    model.fit(features)
    spectra = model.means_.reshape(state_count, 3, cepstrum_count) @ get_dct_matrix(log_mel.shape[1], cepstrum_count).T
    transitions = np.vstack([model.transmat_, model.get_stationary_distribution()])
    return NoiseHmm(np.log(transitions), spectra, np.diagonal(model.covars_, axis1=1, axis2=2))
