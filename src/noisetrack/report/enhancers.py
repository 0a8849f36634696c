"""What each enhancer does to its recognizer's WER, beside what it does to the signal."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from noisetrack._common.rounding import format_number
from noisetrack.conditions.labels import CLEAN
from noisetrack.report.summary import format_difference
from noisetrack.scoring.bootstrap import Estimate
from noisetrack.scoring.results import Results

GAIN_COLUMNS = ["si_sdr_gain_db", "stoi_gain"]
_SWITCHED_OFF = "switched off"


class EnhancedMethod(NamedTuple):
    method: str
    enhancer: str
    bare_method: str
    """The same recognizer with no enhancer."""


def list_enhanced_methods(methods: pd.DataFrame) -> list[EnhancedMethod]:
    """Return the rows of methods.csv that have an enhancer."""
    rows = methods.to_dict("records")
    return [EnhancedMethod(row["method"], row["enhancer"], row["baseline"]) for row in rows if row.get("enhancer")]


def parse_gains(enhancement: pd.DataFrame) -> pd.DataFrame:
    """Return enhancement.csv with numbers for its gains. Clean speech has none, and gets NaN."""
    return enhancement.assign(**{column: pd.to_numeric(enhancement[column]) for column in GAIN_COLUMNS})


def list_input_weights(tuning: pd.DataFrame | None, method: str, noises: Sequence[str]) -> list[float]:
    """Return the distinct input weights that tuning.csv gives `method` in `noises`, in ascending order."""
    if tuning is None or "input_weight" not in tuning:
        return []
    cells = tuning.loc[(tuning["method"] == method) & tuning["noise"].isin(noises), "input_weight"]
    return sorted({float(cell) for cell in cells if cell})


def estimate_effect(results: Results, enhanced: EnhancedMethod, *, noise: str | None, pair_count: int) -> Estimate:
    """Return the WER with the enhancer minus that without, with an interval corrected for `pair_count` comparisons."""
    return results.estimate_change(enhanced.method, enhanced.bare_method, noise, comparison_count=pair_count)


def judge_effect(results: Results, effect: Estimate, input_weights: Sequence[float]) -> str:
    if list(input_weights) == [1]:
        return _SWITCHED_OFF
    if not results.is_testable:
        return "not tested"
    if effect.high < 0:
        return "helps"
    return "hurts" if effect.low > 0 else "no clear effect"


def format_enhancer_findings(
    results: Results, enhanced_methods: Sequence[EnhancedMethod], tuning: pd.DataFrame | None
) -> list[str]:
    """Return a sentence for each enhancer and recognizer, from the largest gain to the largest loss."""
    effects = {
        enhanced: estimate_effect(results, enhanced, noise=None, pair_count=len(enhanced_methods))
        for enhanced in enhanced_methods
    }
    sentences = []
    for enhanced, effect in sorted(effects.items(), key=lambda item: item[1].value):
        input_weights = list_input_weights(tuning, enhanced.method, results.noises or [CLEAN])
        sentences.append(_describe_effect(results, enhanced, effect, judge_effect(results, effect, input_weights)))
    return sentences


def _describe_effect(results: Results, enhanced: EnhancedMethod, effect: Estimate, verdict: str) -> str:
    method, enhancer, bare_method = enhanced
    bare_wer = format_number(results.compute_wer(bare_method))
    if verdict == _SWITCHED_OFF:
        return (
            f"{enhancer} does not help {bare_method}: no amount of it lowered the WER on the speech kept for tuning, "
            f"so it was switched off, and WER stays at {bare_wer}%."
        )
    verbs = {"no clear effect": "has no clear effect on", "not tested": "is not tested for significance with"}
    return (
        f"{enhancer} {verbs.get(verdict, verdict)} {bare_method}: WER goes from {bare_wer}% to "
        f"{format_number(results.compute_wer(method))}%, a change of {format_difference(results, effect, signed=True)}."
    )
