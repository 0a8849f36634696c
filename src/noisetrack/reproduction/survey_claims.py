"""The testable claims of Leiner's survey."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase

from noisetrack._common.rounding import format_number
from noisetrack.reproduction.verdicts import ClaimResult, PairedComparison, Verdict, create_not_run_result

MAX_DISTORTION_RATIO = 0.95
"""A spectrum counts as cleaner than another if the ratio of their errors is below this."""
DEFAULT_COMBINATIONS = ("pf-ar1+mllr", "mmse-stsa+cmllr", "pmc+mllr")
_OPPOSITE_VERDICTS: dict[Verdict, Verdict] = {"holds": "fails", "fails": "holds"}


def judge_survey_claims(
    comparison: PairedComparison, distortions: Mapping[str, float], clean_trained: Sequence[str]
) -> Iterator[tuple[str, ClaimResult]]:
    """Yield each claim's text and result.

    `distortions` has the mean log-mel error of each method that estimates the clean spectrum.
    `clean_trained` lists the methods whose recognizer is trained on clean speech.
    """
    pmc_baseline = _select_noisy_baseline(is_adaptive=comparison.adapts_to_speaker("pmc"))
    yield "9. PMC comes near noisy training", comparison.judge_non_inferiority("pmc", pmc_baseline)
    yield (
        "10. The network has fewer errors than the linear map",
        comparison.judge_superiority("ann-mapping", "linear-mapping"),
    )
    yield "11. E-CMN has fewer errors than CMN", comparison.judge_superiority("e-cmn-paper", "cmn")
    yield from _judge_combinations(comparison)
    yield "13. A cleaner spectrum need not lower WER", _judge_distortion_mismatch(comparison, distortions)
    yield (
        "14a. No compensation method matches noisy training",
        _judge_noisy_training(comparison, clean_trained, is_adaptive=False),
    )
    yield (
        "14b. No method that adapts to the speaker matches noisy training with MLLR",
        _judge_noisy_training(comparison, clean_trained, is_adaptive=True),
    )


def _select_noisy_baseline(*, is_adaptive: bool) -> str:
    """A method that adapts to the speaker is compared with a baseline that does."""
    return "noisy-training+mllr" if is_adaptive else "noisy-training"


def _judge_combinations(comparison: PairedComparison) -> Iterator[tuple[str, ClaimResult]]:
    """Yield a claim for each combined method against each of its parts."""
    combinations = [method for method in comparison.methods if "+" in method] or DEFAULT_COMBINATIONS
    pairs = [(method, part) for method in combinations for part in method.split("+")]
    suffixes = ("".join(letters) for length in count(1) for letters in product(ascii_lowercase, repeat=length))
    for (method, part), suffix in zip(pairs, suffixes, strict=False):
        yield (
            f"12{suffix}. The combination {method} has fewer errors than {part}",
            comparison.judge_superiority(method, part),
        )


def _judge_distortion_mismatch(comparison: PairedComparison, distortions: Mapping[str, float]) -> ClaimResult:
    """Holds if, in any pair of methods, the one with less distortion has a significantly higher WER."""
    methods = [method for method in distortions if method in comparison.methods]
    pairs = [
        (cleaner, other)
        for cleaner, other in product(methods, repeat=2)
        if distortions[cleaner] < MAX_DISTORTION_RATIO * distortions[other]
    ]
    if not pairs:
        return create_not_run_result("cmn, or a method that differs from it by a cleaner spectrum")
    # The claim is the negation of: every cleaner spectrum has fewer errors.
    result = comparison.judge_joint_superiority(pairs)
    if result.difference is None:
        return result
    errors = (f"{format_number(distortions[method], 2)} for {method}" for method in (result.method, result.baseline))
    return result._replace(
        verdict=_OPPOSITE_VERDICTS.get(result.verdict, result.verdict),
        evidence=f"log-mel error {' and '.join(errors)}; {result.evidence}",
    )


def _judge_noisy_training(
    comparison: PairedComparison, clean_trained: Sequence[str], *, is_adaptive: bool
) -> ClaimResult:
    """Holds if noisy training has a significantly lower WER than every clean-trained method that adapts alike."""
    methods = [
        method
        for method in clean_trained
        if method in comparison.methods and comparison.adapts_to_speaker(method) == is_adaptive
    ]
    if not methods:
        return create_not_run_result(
            f"a method with clean training that {'adapts' if is_adaptive else 'does not adapt'} to the speaker"
        )
    baseline = _select_noisy_baseline(is_adaptive=is_adaptive)
    return comparison.judge_joint_superiority([(baseline, method) for method in methods])
