"""The content of claims.csv: every claim's verdict in every noise, and in the mean over noises."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from noisetrack._common.rounding import format_number
from noisetrack.reproduction.paper_claims import FILTER_FAMILIES, judge_filter_claims, judge_prediction_claims
from noisetrack.reproduction.survey_claims import judge_survey_claims
from noisetrack.reproduction.verdicts import ClaimResult, PairedComparison, list_thresholds
from noisetrack.scoring.method_traits import MethodTraits
from noisetrack.scoring.results import Results

SURVEY_FAMILY = "survey"
CLAIM_COLUMNS = [
    *("claim", "family", "noise", "verdict", "evidence"),
    *("title", "measure", "margin", "difference", "ci_low", "ci_high", "method", "baseline", "resampled"),
]
"""`measure` is 'wer' or 'prediction error'. `margin` and the interval are in points, rounded as in `evidence`."""
_WER_MEASURE = "wer"


class VerdictSummary(NamedTuple):
    """Counts of the verdicts on WER."""

    holds: int
    fails: int
    inconclusive: int
    not_run: int

    @property
    def decided_count(self) -> int:
        return self.holds + self.fails

    @property
    def tested_count(self) -> int:
        return self.decided_count + self.inconclusive

    @property
    def decided_fraction(self) -> float:
        """The fraction of the tested verdicts that hold or fail. NaN if none was tested."""
        return self.decided_count / self.tested_count if self.tested_count else float("nan")


def summarize_verdicts(claims: pd.DataFrame) -> VerdictSummary:
    """Count the verdicts on WER among rows of claims.csv. A test that several families share counts once."""
    wer_rows = claims[claims["measure"] == _WER_MEASURE].drop_duplicates(["claim", "noise", "evidence"])
    counts = Counter(wer_rows["verdict"])
    return VerdictSummary(counts["holds"], counts["fails"], counts["inconclusive"], counts["not run"])


def get_mean_label(noises: Sequence[str]) -> str:
    """Return the `noise` of the rows for the mean over `noises`: 'all', unless a noise has that name."""
    return "all noises" if "all" in noises else "all"


def build_claim_table(
    results: Results,
    *,
    traits: Mapping[str, MethodTraits],
    prediction_errors: pd.DataFrame,
    distortions: Mapping[str, Mapping[str, float]],
    clean_trained: Sequence[str],
) -> pd.DataFrame:
    """Return the rows of claims.csv, by claim, family and noise. A study without noises has none.

    `distortions` has each method's mean log-mel error by noise, and then by method.
    """
    comparisons = {noise: PairedComparison(results, noise, traits) for noise in results.noises}
    if comparisons:
        comparisons[get_mean_label(results.noises)] = PairedComparison(results, None, traits)
    rows: list[dict[str, str]] = []

    def add_rows(claims: Iterable[tuple[str, ClaimResult]], *, family: str, noise: str, measure: str) -> None:
        for claim, result in claims:
            labels = {"claim": claim, "title": claim.partition(". ")[2], "family": family, "noise": noise}
            rows.append(labels | {"measure": measure} | _format_result(result, results.resampled_unit))

    for family in FILTER_FAMILIES:
        for noise in results.noises:
            claims = judge_prediction_claims(prediction_errors, noise)
            add_rows(claims, family=family, noise=noise, measure="prediction error")
        for label, comparison in comparisons.items():
            claims = judge_filter_claims(comparison, prediction_errors, family)
            add_rows(claims, family=family, noise=label, measure=_WER_MEASURE)
    for label, comparison in comparisons.items():
        claims = judge_survey_claims(comparison, _average_distortions(distortions, comparison.noises), clean_trained)
        add_rows(claims, family=SURVEY_FAMILY, noise=label, measure=_WER_MEASURE)
    rows.sort(key=lambda row: _parse_claim_number(row["claim"]))
    return pd.DataFrame([dict.fromkeys(CLAIM_COLUMNS, "") | row for row in rows], columns=CLAIM_COLUMNS)


def _format_result(result: ClaimResult, resampled_unit: str) -> dict[str, str]:
    cells = {
        "verdict": result.verdict,
        "evidence": result.evidence,
        "method": result.method,
        "baseline": result.baseline,
    }
    if result.difference is None:
        return cells
    decimals = result.difference.choose_decimals(thresholds=list_thresholds(result.margin))
    numbers = (format_number(number, decimals) for number in result.difference)
    cells |= zip(("difference", "ci_low", "ci_high"), numbers, strict=True)
    return cells | {"margin": f"{result.margin:g}", "resampled": resampled_unit}


def _average_distortions(distortions: Mapping[str, Mapping[str, float]], noises: Sequence[str]) -> dict[str, float]:
    measured = [distortions[noise] for noise in noises if noise in distortions]
    return {method: fmean(by_method[method] for by_method in measured) for method in next(iter(measured), {})}


def _parse_claim_number(claim: str) -> tuple[int, int, str]:
    """Return the sort key of a claim such as '12b. ...'."""
    number, letters = re.findall(r"^(\d+)([a-z]*)", claim)[0]
    return int(number), len(letters), letters
