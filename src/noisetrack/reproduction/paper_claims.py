"""The claims of Raj, Singh and Stern, evaluated for one family of particle filters."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from noisetrack._common.arrays import Array
from noisetrack._common.rounding import format_number
from noisetrack.reproduction.verdicts import ClaimResult, PairedComparison, create_not_run_result, decide_verdict

FILTER_FAMILIES = ("pf-paper", "pf-exact", "pf")
HIGH_SNR_DB = 15
_FILTER_ORDERS = range(4)
_MAX_ERROR_DECIMALS = 6


def judge_prediction_claims(prediction_errors: pd.DataFrame, noise: str) -> Iterator[tuple[str, ClaimResult]]:
    """Yield the text and result of each claim about predicting `noise`. None if it has no prediction errors.

    `prediction_errors` has the columns noise, domain, split, order and error. The errors of both the log and the
    power predictors are measured in the log domain.
    """
    train_errors = _get_error_curve(prediction_errors, noise, split="train")
    test_errors = _get_error_curve(prediction_errors, noise)
    power_errors = _get_error_curve(prediction_errors, noise, domain="power")
    if len(test_errors) < 2:
        return
    yield "1a. Prediction error falls with order on training noise", _judge_decrease("train", train_errors)
    yield "1b. Prediction error falls with order on held-out noise", _judge_decrease("test", test_errors)
    yield "2a. Most of the fall on training noise is from order 0 to 1", _judge_first_order("train", train_errors)
    yield "2b. Most of the fall on held-out noise is from order 0 to 1", _judge_first_order("test", test_errors)
    yield "3. Log spectra are predicted better than power spectra", _judge_log_domain(test_errors[1:], power_errors[1:])


def judge_filter_claims(
    comparison: PairedComparison, prediction_errors: pd.DataFrame, family: str
) -> Iterator[tuple[str, ClaimResult]]:
    """Yield the text and result of each claim about the WER of the filters of `family`."""
    filters = [f"{family}-ar{order}" for order in _FILTER_ORDERS]
    yield (
        "4. The filter has fewer errors than the uncompensated baseline",
        comparison.judge_superiority(filters[1], "cmn"),
    )
    yield (
        "5a. AR 1 has fewer errors than VTS with the same speech estimator",
        comparison.judge_superiority(filters[1], "vts-order0"),
    )
    yield "5b. AR 1 has fewer errors than AR 0", comparison.judge_superiority(filters[1], filters[0])
    yield "5c. AR 1 has fewer errors than the best VTS", comparison.judge_superiority(filters[1], "vts")
    yield "6a. Order 2 adds nothing to order 1", comparison.judge_equivalence(filters[2], filters[1])
    yield "6b. Order 3 adds nothing to order 1", comparison.judge_equivalence(filters[3], filters[1])
    yield "7a. VTS stops helping at high SNR", _judge_high_snr(comparison, "vts")
    yield "7b. AR 0 stops helping at high SNR", _judge_high_snr(comparison, filters[0])
    yield (
        "8. The fall in prediction error predicts the fall in WER",
        _judge_wer_slope(comparison, filters, prediction_errors),
    )


def _get_error_curve(prediction_errors: pd.DataFrame, noise: str, *, domain: str = "log", split: str = "test") -> Array:
    """Return the prediction errors in ascending order of the AR order."""
    is_selected = (prediction_errors[["noise", "domain", "split"]] == [noise, domain, split]).all(axis=1)
    return prediction_errors[is_selected].sort_values("order")["error"].to_numpy(float)


def _format_errors(errors: Array) -> str:
    """Return `errors` with enough decimals that different values print differently."""
    decimals = 3
    while decimals < _MAX_ERROR_DECIMALS and len(set(errors.round(decimals))) < len(set(errors)):
        decimals += 1
    return " ".join(format_number(error, decimals) for error in errors)


def _judge_decrease(split: str, errors: Array) -> ClaimResult:
    is_decreasing = bool((np.diff(errors) < 0).all())
    return decide_verdict(f"{split} error by order: {_format_errors(errors)}", holds=is_decreasing, fails=True)


def _judge_first_order(split: str, errors: Array) -> ClaimResult:
    """Holds if order 1 accounts for over half of the total decrease in `errors`."""
    total_decrease = errors[0] - errors.min()
    if total_decrease <= 0:
        return ClaimResult("fails", f"{split} error does not fall")
    fraction = (errors[0] - errors[1]) / total_decrease
    return decide_verdict(
        f"{format_number(100 * fraction)}% of the fall in {split} error", holds=fraction > 0.5, fails=True
    )


def _judge_log_domain(log_errors: Array, power_errors: Array) -> ClaimResult:
    evidence = (
        "test error in the log domain from order 1: "
        f"log {_format_errors(log_errors)}, power {_format_errors(power_errors)}"
    )
    return decide_verdict(evidence, holds=all(log_errors < power_errors), fails=all(log_errors >= power_errors))


def _judge_high_snr(comparison: PairedComparison, method: str) -> ClaimResult:
    """Test whether `method`, which takes the noise as stationary, gains nothing on cmn at the highest SNR."""
    highest_snrs = comparison.snrs[-1:]
    if not highest_snrs or float(highest_snrs[0]) < HIGH_SNR_DB:
        return create_not_run_result(f"an SNR of {HIGH_SNR_DB} dB or more")
    return comparison.judge_non_superiority(method, "cmn", snrs=highest_snrs)


def _judge_wer_slope(comparison: PairedComparison, filters: list[str], prediction_errors: pd.DataFrame) -> ClaimResult:
    """Test the least-squares slope of WER on prediction error, which is a linear contrast of the filters' errors.

    Over several noises, the contrast is the mean of each noise's own.
    """
    if untestable_result := comparison.check_requirements(*filters):
        return untestable_result
    results = comparison.results
    contrasted_errors = []
    for noise in comparison.noises:
        errors = _get_error_curve(prediction_errors, noise)[: len(filters)]
        if len(errors) == len(filters) and np.ptp(errors) > 0:
            centred_errors = errors - errors.mean()
            contrast = centred_errors / (centred_errors @ centred_errors) * np.ptp(errors)
            contrasted_errors.append(contrast @ [results.compute_utterance_errors(method, noise) for method in filters])
    if not contrasted_errors:
        return create_not_run_result("prediction errors that differ between orders 0-3")
    slope = results.bootstrap.estimate_difference(np.mean(contrasted_errors, axis=0))
    evidence = f"WER falls {slope} points over the fall in error, orders 0-3"
    return decide_verdict(evidence, holds=slope.low > 0, fails=slope.high < 0)._replace(difference=slope, margin=0)
