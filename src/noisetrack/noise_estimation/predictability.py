"""How well AR models predict a noise (Raj et al., Section 2 and Fig. 2)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from noisetrack._common.arrays import Frames
from noisetrack.noise_estimation.autoregression import fit_autoregression

_MAX_ORDER = 5


class PredictionError(NamedTuple):
    """The one-step prediction error of one AR model on one split."""

    domain: str
    split: str
    order: int
    error: float
    """Mean squared error per band, in the predictor's domain. The training noise's mean band power is 1."""
    error_in_log: float
    """Mean squared error of the log of the prediction, so that the domains can be compared."""


def compute_prediction_errors(train: Frames, test: Frames) -> Iterator[PredictionError]:
    """Yield the errors of models fitted to `train`. Both splits are (frames, bands) log-mel spectra.

    Every order is scored on the same frames.
    """
    level = np.log(np.exp(train, dtype=np.float64).mean())
    splits = {"train": train - level, "test": test - level}
    power_floor = np.exp(splits["train"]).min(axis=0)  # A linear predictor of power can go negative.
    for domain, transform in (("log", np.asarray), ("power", np.exp)):
        models = [fit_autoregression(transform(splits["train"]), order=order) for order in range(_MAX_ORDER + 1)]
        for split, frames in splits.items():
            targets = frames[_MAX_ORDER:]
            for order, model in enumerate(models):
                predicted = model.predict(transform(frames))[_MAX_ORDER - order :]
                log_predicted = predicted if domain == "log" else np.log(np.maximum(predicted, power_floor))
                error = float(np.mean((predicted - transform(targets)) ** 2))
                error_in_log = float(np.mean((log_predicted - targets) ** 2))
                yield PredictionError(domain, split, order, error, error_in_log)
