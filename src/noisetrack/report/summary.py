"""The study's summary: which method has the lowest WER, by how much, and whether paired tests confirm it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from noisetrack._common.formatting import format_count, format_list
from noisetrack._common.rounding import format_number
from noisetrack.report.figure_plan import find_baseline
from noisetrack.scoring.bootstrap import MIN_UTTERANCE_COUNT, Estimate
from noisetrack.scoring.ranking import rank_by_wer
from noisetrack.scoring.results import Results

_MAX_LISTED_SNRS = 8


@dataclass(frozen=True)
class Ranking:
    """The method with the lowest WER, and the other methods' differences from it."""

    best_method: str
    best_wer: Estimate
    differences: dict[str, Estimate]
    """Each other method's WER minus `best_wer`, smallest first, with Bonferroni-corrected intervals."""
    is_testable: bool
    """Whether the test set has enough utterances to resample."""

    @property
    def tied_methods(self) -> list[str]:
        return [
            method for method, difference in self.differences.items() if difference.low <= 0 or not self.is_testable
        ]


def sort_methods(
    results: Results, methods: Sequence[str], *, noise: str | None = None, upper_bounds: Collection[str] = ()
) -> list[str]:
    """Return `methods` in ascending order of WER in `noise`, or in all noises. `upper_bounds` come last."""
    return list(rank_by_wer({method: results.compute_wer(method, noise) for method in methods}, excluded=upper_bounds))


def compute_ranking(results: Results, methods: Sequence[str], *, noise: str | None = None) -> Ranking:
    """Compare the best of `methods` with each other one, in `noise` or in all noises."""
    best_method, *other_methods = sort_methods(results, methods, noise=noise)
    differences = {
        method: results.estimate_change(method, best_method, noise, comparison_count=len(other_methods))
        for method in other_methods
    }
    return Ranking(best_method, results.estimate_wer(best_method, noise), differences, results.is_testable)


def list_candidates(results: Results, *, upper_bounds: Collection[str]) -> list[str]:
    """Return the methods that are not `upper_bounds`, or all methods if there is no other."""
    return [method for method in results.methods if method not in upper_bounds] or results.methods


def format_headline(ranking: Ranking, *, upper_bounds: Collection[str]) -> str:
    """Return the report's title, which calls a method best only if it differs significantly from all others."""
    method = ranking.best_method
    wer = f"{format_number(ranking.best_wer.value)}%"
    if method in upper_bounds:
        return f"No method wins: the study has only upper bounds, and {method} reaches a word error rate of {wer}"
    if not ranking.differences:
        return f"{method} has a word error rate of {wer}, with no other method to compare with"
    if not ranking.is_testable:
        return f"Too few utterances to name a winner: {method} has the lowest word error rate, {wer}"
    if ranking.tied_methods:
        return f"No clear winner: {method} has the lowest word error rate, {wer}"
    return f"{method} is best, with a word error rate of {wer}"


def format_findings(
    results: Results, ranking: Ranking, *, upper_bounds: Collection[str], noise_trained: Collection[str]
) -> list[str]:
    """Return the sentences on the best method. `noise_trained` lists the methods trained on noisy speech."""
    findings = [_describe_significance(ranking)] if ranking.differences else []
    runner_up = next(iter(ranking.differences), None)
    baseline = find_baseline(list(ranking.differences))
    if runner_up and runner_up != baseline:
        findings.append(_describe_difference(results, ranking, runner_up, role="The runner-up"))
    if baseline:
        findings.append(_describe_difference(results, ranking, baseline, role="The uncompensated baseline"))

    candidates = list_candidates(results, upper_bounds=upper_bounds)
    clean_trained = [method for method in candidates if method not in noise_trained]
    if ranking.best_method in noise_trained and clean_trained:
        clean_ranking = compute_ranking(results, clean_trained)
        tie_clause = f", tied with {format_list(clean_ranking.tied_methods)}" if clean_ranking.tied_methods else ""
        findings.append(
            f"{ranking.best_method} is trained on noisy speech. Of the methods that are not, "
            f"{clean_ranking.best_method} is lowest, at {format_number(clean_ranking.best_wer.value)}%{tie_clause}."
        )
    if upper_bounds:
        wers = (f"{method} at {format_number(results.compute_wer(method))}%" for method in upper_bounds)
        findings.append(f"Upper bounds are given what no real system knows, and are not ranked: {format_list(wers)}.")
    return findings


def format_interval(estimate: Estimate, *, decimals: int = 1, signed: bool = False) -> str:
    return " to ".join(format_number(limit, decimals, signed=signed) for limit in (estimate.low, estimate.high))


def format_difference(results: Results, difference: Estimate, *, signed: bool = False) -> str:
    """Return a difference in points, with as many decimals as show on which side of zero its interval ends."""
    decimals = difference.choose_decimals()
    points = f"{format_number(difference.value, decimals, signed=signed)} points"
    interval = format_interval(difference, decimals=decimals, signed=signed)
    return f"{points} (interval {interval})" if results.is_testable else points


def describe_conditions(results: Results) -> str:
    """Return the test conditions as a phrase, such as 'in babble and music at an SNR of 0 and 5 dB'."""
    noises = [noise for noise in results.noises if results.list_snrs(noise)]
    other_conditions = [noise for noise in results.noises if noise not in noises]
    phrases = []
    if noises:
        snrs = format_list(results.snrs)
        if len(results.snrs) > _MAX_LISTED_SNRS:
            snrs = f"{results.snrs[0]} to {results.snrs[-1]}"
        phrases.append(
            f"in {format_count(len(noises), 'noise')} ({format_list(noises)}) "
            f"at a signal-to-noise ratio (SNR) of {snrs} dB"
        )
    if other_conditions:
        phrases.append(
            f"in {format_count(len(other_conditions), 'condition')} with no added noise "
            f"({format_list(other_conditions)})"
        )
    return ", and ".join(phrases) or "with no noise added"


def describe_mean(results: Results) -> str:
    """Return what a method's one WER averages."""
    return "mean over all conditions but clean" if results.noises else "on the recordings as they are"


def describe_whiskers(results: Results) -> str:
    """Return the sentences under a figure of WERs."""
    unit_note = " WER counts characters." if counts_characters(results) else ""
    return f"Whiskers are 95% intervals. {results.describe_resampling()}{unit_note}"


def counts_characters(results: Results) -> bool:
    return results.scoring.startswith("characters")


def get_unit(results: Results) -> str:
    return "character" if counts_characters(results) else "word"


def _describe_significance(ranking: Ranking) -> str:
    method = ranking.best_method
    if not ranking.is_testable:
        return f"The lead of {method} is not tested: a paired test requires {MIN_UTTERANCE_COUNT} utterances or more."
    if ranking.tied_methods:
        return f"The lead of {method} is not significant: it is tied with {format_list(ranking.tied_methods)}."
    return f"The lead of {method} over every other ranked method is significant."


def _describe_difference(results: Results, ranking: Ranking, method: str, *, role: str) -> str:
    difference = ranking.differences[method]
    wer = results.compute_wer(method)
    sentence = f"{role}, {method}, has {format_number(wer)}%: higher by {format_difference(results, difference)}"
    if method in ranking.tied_methods:
        return f"{sentence}, which may be chance."
    return f"{sentence}. {ranking.best_method} makes {format_number(100 * difference.value / wer, 0)}% fewer errors."
